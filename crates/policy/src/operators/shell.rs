//! `command_is`: the simple commands of a POSIX shell line, if all its words are literal.

use brush_parser::ast::{AndOr, Command, CommandPrefixOrSuffixItem, CompoundCommand, CompoundList};
use brush_parser::{ParserOptions, Token};

use super::options;
use super::verdict::{Need, Verdict};

const MAX_BYTES: usize = 32 * 1024;
/// The parser recurses and backtracks at each of these, so a line may hold only a few.
const OPENERS: [&str; 6] = ["(", "{", "if", "while", "until", "[["];
const MAX_OPENERS: usize = 8;

const NOT_SHELL: &str = "it does not parse as a shell command";
const EXPANSION: &str = "it uses substitution or expansion";
const REDIRECTION: &str = "it uses redirection";
const ASSIGNMENT: &str = "it assigns a variable";
const TOO_COMPLEX: &str = "it is too long or too complex a script";

/// Programs whose commands come from text that we do not see as commands.
const SHELLS: &[&str] =
    &["sh", "bash", "zsh", "dash", "ksh", "fish", "pwsh", "powershell", "cmd", "eval", "source", ".", "xargs", "trap"];
/// Programs that run their arguments.
const WRAPPERS: &[&str] = &[
    "sudo", "doas", "su", "env", "exec", "command", "builtin", "nohup", "nice", "time", "timeout", "watch", "setsid",
    "stdbuf", "busybox", "find", "ssh", "npx", "uvx", "bunx",
];
const TAKE_VARIABLES: &[&str] =
    &["test", "[", "printf", "read", "unset", "let", "wait", "mapfile", "readarray", "getopts"];
const INTERPRETERS: &[&str] = &["python", "node", "deno", "bun", "perl", "ruby", "php", "lua", "awk", "osascript"];

/// The words of each simple command in a shell line, or why they cannot be known.
pub fn shell_commands(line: &str) -> Result<Vec<Vec<String>>, &'static str> {
    if line.len() > MAX_BYTES {
        return Err(TOO_COMPLEX);
    }
    refuse_substitution(line)?;
    // The parser unwraps inside, and a panic here would take every connection down.
    let commands = std::panic::catch_unwind(|| stacker::maybe_grow(1 << 20, 4 << 20, || parse(line)));
    let commands = commands.unwrap_or(Err(NOT_SHELL))?;
    if commands.is_empty() { Err("it holds no command") } else { Ok(commands) }
}

/// Runs before the tokenizer, which recurses into substitutions.
fn refuse_substitution(line: &str) -> Result<(), &'static str> {
    // `cmd.exe` gives these other meanings, and we cannot tell which shell a server uses.
    let foreign = cfg!(windows) && (line.contains(['\'', '%', '^', '#']) || line.contains('\\'));
    if foreign || line.contains(|c: char| c.is_control() && !matches!(c, '\n' | '\t')) {
        return Err("it holds characters that shells read differently");
    }
    let mut chars = line.chars().peekable();
    let (mut quote, mut starts_word) = (None, true);
    while let Some(c) = chars.next() {
        match (quote, c) {
            (Some(open), _) if c == open => quote = None,
            (Some('\''), _) => {}
            (_, '\\') if chars.next() == Some('\n') => continue,
            (_, '\\') => {}
            (_, '$' | '`') => return Err(EXPANSION),
            (None, '\'' | '"') => quote = Some(c),
            (None, '<' | '>') => return Err(REDIRECTION),
            (None, '(') if !starts_word || chars.peek() == Some(&'(') => return Err(EXPANSION),
            (None, '#') if starts_word => while chars.next_if(|c| *c != '\n').is_some() {},
            _ => {}
        }
        starts_word = quote.is_none() && matches!(c, ' ' | '\t' | '\n' | ';' | '&' | '|' | '(' | ')');
    }
    Ok(())
}

fn parse(line: &str) -> Result<Vec<Vec<String>>, &'static str> {
    let options = ParserOptions { enable_extended_globbing: false, ..ParserOptions::default() };
    let tokens = brush_parser::uncached_tokenize_str(line, &options.tokenizer_options()).map_err(|_| NOT_SHELL)?;
    let (mut openers, mut previous) = (0, "");
    for token in &tokens {
        let (Token::Word(text, _) | Token::Operator(text, _)) = token;
        openers += usize::from(
            OPENERS.contains(&text.as_str()) || ["case", "for", "coproc", "function"].contains(&text.as_str()),
        );
        if openers > MAX_OPENERS || (previous == "!" && text == "!") {
            return Err(TOO_COMPLEX);
        }
        if matches!(token, Token::Word(..)) && !["[", "]"].contains(&text.as_str()) {
            // Refused here, since the parser would also recurse into an index such as `a[b[c]]=1`.
            unquote(text)?;
        }
        previous = text;
    }
    let program = brush_parser::parse_tokens(&tokens, &options).map_err(|_| NOT_SHELL)?;
    let mut commands = Vec::new();
    program.complete_commands.iter().try_for_each(|list| collect(list, &mut commands))?;
    Ok(commands)
}

fn collect(list: &CompoundList, commands: &mut Vec<Vec<String>>) -> Result<(), &'static str> {
    let pipelines = list.0.iter().flat_map(|item| {
        let more = item.0.additional.iter().map(|(AndOr::And(pipeline) | AndOr::Or(pipeline))| pipeline);
        [&item.0.first].into_iter().chain(more)
    });
    for command in pipelines.flat_map(|pipeline| &pipeline.seq) {
        match command {
            Command::Simple(simple) => {
                let name = simple.word_or_name.as_ref().filter(|_| simple.prefix.is_none()).ok_or(ASSIGNMENT)?;
                let name = unquote(&name.value)?;
                let assigns = ["export", "declare", "typeset", "local", "readonly", "alias"].contains(&name.as_str());
                if assigns || name.contains('=') {
                    return Err(ASSIGNMENT);
                }
                let mut words = vec![name];
                for item in simple.suffix.iter().flat_map(|suffix| &suffix.0) {
                    use CommandPrefixOrSuffixItem::{AssignmentWord, Word};
                    let (Word(word) | AssignmentWord(_, word)) = item else { return Err(REDIRECTION) };
                    words.push(unquote(&word.value)?);
                }
                commands.push(words);
            }
            Command::Compound(CompoundCommand::Subshell(group), None) => collect(&group.list, commands)?,
            Command::Compound(CompoundCommand::BraceGroup(group), None) => collect(&group.list, commands)?,
            Command::Compound(CompoundCommand::IfClause(clause), None) => {
                let elses = clause.elses.iter().flatten().flat_map(|other| other.condition.iter().chain([&other.body]));
                [&clause.condition, &clause.then]
                    .into_iter()
                    .chain(elses)
                    .try_for_each(|list| collect(list, commands))?;
            }
            Command::Compound(CompoundCommand::WhileClause(clause) | CompoundCommand::UntilClause(clause), None) => {
                [&clause.0, &clause.1.list].into_iter().try_for_each(|list| collect(list, commands))?;
            }
            _ => return Err(TOO_COMPLEX),
        }
    }
    Ok(())
}

/// A word as the program receives it, unless the shell would expand it.
fn unquote(word: &str) -> Result<String, &'static str> {
    let (mut out, mut quote, mut in_braces) = (String::new(), None, false);
    let mut chars = word.chars().peekable();
    while let Some(c) = chars.next() {
        match (quote, c) {
            (Some(open), _) if c == open => quote = None,
            (Some('\''), _) => out.push(c),
            (Some(_), '\\') if !matches!(chars.peek(), Some('$' | '`' | '"' | '\\' | '\n')) => out.push(c),
            (_, '\\') => out.extend(chars.next().filter(|c| *c != '\n')),
            (_, '$' | '`') | (None, '*' | '?') => return Err(EXPANSION),
            (None, '\'' | '"') => quote = Some(c),
            (None, '[') if word != "[" => return Err(EXPANSION),
            (None, '~') if out.is_empty() || out.ends_with(['=', ':']) => return Err(EXPANSION),
            // Braces expand only around a comma or a range, so `HEAD@{1}` is literal.
            (None, ',' | '.') if in_braces && (c == ',' || out.ends_with('.')) && word.contains('}') => {
                return Err(EXPANSION);
            }
            _ => {
                in_braces |= quote.is_none() && c == '{';
                out.push(c);
            }
        }
    }
    Ok(out)
}

fn program(word: &str) -> String {
    let name = word.rsplit(['/', '\\']).next().unwrap_or(word).to_lowercase();
    name.strip_suffix(".exe").map_or_else(|| name.clone(), str::to_owned)
}

/// Whether a command starts with one of the listed ones. One that may be a listed command in
/// disguise is unclear, so that it passes neither an allow-list nor a deny-list.
pub(super) fn judge(words: &[String], listed: &[Vec<String>]) -> Verdict {
    let Some((name, arguments)) = words.split_first() else { return Verdict::Unclear(NOT_SHELL) };
    let name = program(name);
    // Bash runs a substitution in the index of a variable's name, however that is quoted: `test -v 'a[$(cmd)]'`.
    if TAKE_VARIABLES.contains(&name.as_str())
        && arguments.iter().any(|word| word.contains('[') && word.contains(['$', '`']))
    {
        return Verdict::Unclear(EXPANSION);
    }
    Need::Any.of(listed.iter().map(|start| {
        let wanted = start.first().map(|wanted| program(wanted)).unwrap_or_default();
        let wrapped = || {
            let mut pieces =
                arguments.iter().flat_map(|word| word.split(|c: char| c.is_whitespace() || ";&|()'\"".contains(c)));
            pieces.any(|piece| program(piece) == wanted || (piece != "." && SHELLS.contains(&program(piece).as_str())))
        };
        if words.starts_with(start) {
            Verdict::Yes
        } else if is_respelled(words, start) {
            Verdict::Unclear("it may be a listed command, spelled another way")
        } else if SHELLS.contains(&name.as_str()) || (WRAPPERS.contains(&name.as_str()) && wrapped()) {
            Verdict::Unclear("it runs another command")
        } else {
            Verdict::No
        }
    }))
}

/// As `judge`, for a command among a call's effects. What a wrapper or a shell runs is an effect of its own there.
pub(crate) fn judge_effect(words: &[String], is_resolved: bool, listed: &[Vec<String>], need: Need) -> Verdict {
    let is_unknown = |word: &String| !is_resolved && word.contains('…');
    Need::Any.of(listed.iter().map(|start| {
        // An unknown word may be a listed one, or any number of options.
        let (options, fixed): (Vec<_>, Vec<_>) = start.iter().partition(|word| word.starts_with('-'));
        let differs = words
            .iter()
            .zip(&fixed)
            .enumerate()
            .find(|(at, (word, wanted))| if *at == 0 { program(word) != program(wanted) } else { word != *wanted });
        let may_be = match differs {
            Some((at, (word, _))) if !(at > 0 && word.starts_with('-')) => is_unknown(word),
            Some(_) => words.iter().any(is_unknown),
            None => !options.is_empty() && words.iter().any(is_unknown),
        };
        match words.starts_with(start) || (need == Need::Any && is_respelled(words, start)) {
            false if may_be => Verdict::Unclear("a part of the command is known only when it runs"),
            is_listed => is_listed.into(),
        }
    }))
}

/// The same program by another path, or with options before, among or after the listed words.
fn is_respelled(words: &[String], listed: &[String]) -> bool {
    let (Some((name, given)), Some((wanted, listed))) = (words.split_first(), listed.split_first()) else {
        return false;
    };
    let name = program(name);
    let after_options = || {
        let mut rest = given.iter();
        given.first().is_some_and(|first| first.starts_with(['-', '+']))
            && listed.iter().all(|word| rest.any(|argument| argument == word))
    };
    name == program(wanted)
        && (given.starts_with(listed) || after_options() || options::are_among(&name, listed, given))
}

/// Whether allowing these words allows any program at all.
pub(crate) fn runs_anything(words: &[String]) -> bool {
    let Some((name, arguments)) = words.split_first() else { return false };
    let name = program(name);
    let name = name.trim_end_matches(|c: char| c.is_ascii_digit() || (c == '.' && name != "."));
    [SHELLS, WRAPPERS, INTERPRETERS].iter().any(|names| names.contains(&name))
        && arguments.iter().all(|word| word.starts_with('-') && word != "--version")
}
