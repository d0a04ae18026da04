//! `command_is`: whether a command is one of those listed.

use super::options;
use super::verdict::{Need, Verdict};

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

fn program(word: &str) -> String {
    let name = word.rsplit(['/', '\\']).next().unwrap_or(word).to_lowercase();
    name.strip_suffix(".exe").map_or_else(|| name.clone(), str::to_owned)
}

/// Whether a command starts with one of the listed ones. One that may be a listed command in
/// disguise is unclear, so that it passes neither an allow-list nor a deny-list.
pub(super) fn judge(words: &[String], listed: &[Vec<String>]) -> Verdict {
    let Some((name, arguments)) = words.split_first() else { return Verdict::Unclear("it holds no command") };
    let name = program(name);
    // Bash runs a substitution in the index of a variable's name, however that is quoted: `test -v 'a[$(cmd)]'`.
    if TAKE_VARIABLES.contains(&name.as_str())
        && arguments.iter().any(|word| word.contains('[') && word.contains(['$', '`']))
    {
        return Verdict::Unclear("it uses substitution or expansion");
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
