//! The commands of a line in which every word means just what it says, for a rule that must be sure.

use super::parser::{MAX_NESTING, Parser};
use super::syntax::{Node, Part, Simple};

const MAX_BYTES: usize = 32 * 1024;
/// Less than a reading follows, since a policy may be compiled on a small stack.
const MAX_DEPTH: usize = 9;

const NOT_SHELL: &str = "it does not parse as a shell command";
const EXPANSION: &str = "it uses substitution or expansion";
const REDIRECTION: &str = "it uses redirection";
const ASSIGNMENT: &str = "it assigns a variable";
const TOO_COMPLEX: &str = "it is too long or too complex a script";

/// The words of each simple command in a shell line, or why they cannot be known.
pub fn shell_commands(line: &str) -> Result<Vec<Vec<String>>, &'static str> {
    if line.len() > MAX_BYTES {
        return Err(TOO_COMPLEX);
    }
    // `cmd.exe` gives these other meanings, and we cannot tell which shell a server uses.
    let is_foreign = cfg!(windows) && line.contains(['\'', '%', '^', '#', '\\']);
    if is_foreign || line.contains(|letter: char| letter.is_control() && !matches!(letter, '\n' | '\t')) {
        return Err("it holds characters that shells read differently");
    }
    let mut parser = Parser::new(line, MAX_NESTING - MAX_DEPTH, None);
    let node = parser.list().filter(|_| parser.rest().is_empty()).ok_or(NOT_SHELL)?;
    let mut commands = Vec::new();
    match (parser.has_dollar, parser.copies_descriptor) {
        (true, _) => return Err(EXPANSION),
        (_, true) => return Err(REDIRECTION),
        _ => collect(&node, &mut commands)?,
    }
    if commands.is_empty() { Err("it holds no command") } else { Ok(commands) }
}

fn collect(node: &Node, commands: &mut Vec<Vec<String>>) -> Result<(), &'static str> {
    match node {
        Node::Simple(simple) => words_of(simple).map(|words| commands.push(words)),
        Node::List(items) => items.iter().try_for_each(|(item, _)| collect(item, commands)),
        Node::Pipe(stages) => stages.iter().try_for_each(|stage| collect(stage, commands)),
        Node::Subshell(inner) | Node::While(inner) => collect(inner, commands),
        Node::Redirected(..) => Err(REDIRECTION),
        Node::For { .. } | Node::Case { .. } | Node::Function(..) | Node::Test(_) => Err(TOO_COMPLEX),
    }
}

fn words_of(simple: &Simple) -> Result<Vec<String>, &'static str> {
    let words = simple.words.iter().map(|word| literal(word)).collect::<Result<Vec<_>, _>>()?;
    match words.first().map_or("", String::as_str) {
        _ if !simple.redirects.is_empty() => Err(REDIRECTION),
        name if !simple.assignments.is_empty() || name.contains('=') => Err(ASSIGNMENT),
        "export" | "declare" | "typeset" | "local" | "readonly" | "alias" => Err(ASSIGNMENT),
        // A keyword that was split across lines is one all the same.
        "!" | "coproc" => Err(TOO_COMPLEX),
        _ => Ok(words),
    }
}

/// A word as the program receives it, unless the shell would expand it.
fn literal(word: &[Part]) -> Result<String, &'static str> {
    let (mut out, mut in_braces, mut has_choices) = (String::new(), false, false);
    for part in word {
        let Part::Text { text, is_quoted } = part else { return Err(EXPANSION) };
        for letter in text.chars() {
            match letter {
                _ if *is_quoted => {}
                '*' | '?' => return Err(EXPANSION),
                '[' if text != "[" || word.len() > 1 => return Err(EXPANSION),
                '~' if out.is_empty() || out.ends_with(['=', ':']) => return Err(EXPANSION),
                // Braces expand only around a comma or a range, so `HEAD@{1}` is literal.
                '{' => in_braces = true,
                ',' | '.' => has_choices |= in_braces && (letter == ',' || out.ends_with('.')),
                '}' if has_choices => return Err(EXPANSION),
                _ => {}
            }
            out.push(letter);
        }
    }
    Ok(out)
}
