//! Go's RE2 syntax, in which PolicyLayer's patterns are written, respelled for the `regex` crate.

use regex_automata::meta::{Config, Regex};
use regex_automata::nfa::thompson::WhichCaptures;

use super::verdict::Verdict;

/// A pattern as short as `\pL{1,100}` compiles to megabytes. A policy keeps this much of its patterns compiled.
const MAX_KEPT_BYTES: usize = 32 << 20;
/// Bounds the time that reading a policy takes.
const MAX_BUILT_BYTES: usize = 512 << 20;

#[derive(Debug)]
pub(crate) enum Pattern {
    Compiled(Regex),
    /// Valid, but past what its policy keeps, so it is compiled for each use.
    Source(String),
}

/// How many bytes one policy's patterns have compiled to so far.
#[derive(Default)]
pub(crate) struct Budget {
    kept: usize,
    built: usize,
}

impl Budget {
    pub fn is_spent(&self) -> bool {
        self.built > MAX_BUILT_BYTES
    }
}

impl Pattern {
    pub fn compile(pattern: &str, budget: &mut Budget) -> Result<Pattern, String> {
        let source = translate(pattern);
        let regex = build(&source)?;
        let bytes = regex.memory_usage();
        budget.built += bytes;
        if budget.kept + bytes > MAX_KEPT_BYTES {
            return Ok(Pattern::Source(source));
        }
        budget.kept += bytes;
        Ok(Pattern::Compiled(regex))
    }

    pub fn judge(&self, text: &str) -> Verdict {
        match self {
            Pattern::Compiled(regex) => regex.is_match(text).into(),
            Pattern::Source(source) => {
                build(source).map_or(Verdict::Unclear("the pattern is too large"), |regex| regex.is_match(text).into())
            }
        }
    }
}

fn build(source: &str) -> Result<Regex, String> {
    let config = Config::new().which_captures(WhichCaptures::Implicit);
    Regex::builder().configure(config).build(source).map_err(|error| {
        // The crate's message quotes the respelled pattern; only its last line names the cause.
        let message = error.syntax_error().map_or_else(|| "it is too large once compiled".into(), ToString::to_string);
        message.lines().last().unwrap_or_default().trim_start_matches("error: ").to_owned()
    })
}

/// Takes one character off the front.
fn take(rest: &mut &str) -> Option<char> {
    let mut chars = rest.chars();
    let c = chars.next()?;
    *rest = chars.as_str();
    Some(c)
}

fn skip(rest: &mut &str, prefix: &str) -> bool {
    rest.strip_prefix(prefix).map(|after| *rest = after).is_some()
}

fn literal(c: char) -> String {
    format!("\\x{{{:x}}}", u32::from(c))
}

fn translate(mut rest: &str) -> String {
    let mut out = String::new();
    loop {
        if skip(&mut rest, "\\Q") {
            let (quoted, after) = rest.split_once("\\E").unwrap_or((rest, ""));
            out.extend(quoted.chars().map(literal));
            rest = after;
            continue;
        }
        match take(&mut rest) {
            None => return out,
            Some('\\') => out += &escape(&mut rest),
            Some('[') => out += &class(&mut rest),
            // A brace that starts no count is itself.
            Some('{') if !starts_count(rest) => out += "\\{",
            Some(c) => out.push(c),
        }
    }
}

fn starts_count(rest: &str) -> bool {
    let is_digit = |c: char| c.is_ascii_digit();
    let after = rest.trim_start_matches(is_digit);
    rest.starts_with(is_digit) && after.strip_prefix(',').unwrap_or(after).trim_start_matches(is_digit).starts_with('}')
}

/// What follows a backslash. RE2's Perl classes and word boundaries know only ASCII.
fn escape(rest: &mut &str) -> String {
    let Some(c) = take(rest) else { return "\\".into() };
    let is_octal = |c: char| c.is_digit(8);
    match c {
        'd' => "[0-9]".into(),
        'D' => "[^0-9]".into(),
        'w' => "[0-9A-Za-z_]".into(),
        'W' => "[^0-9A-Za-z_]".into(),
        's' => r"[\t\n\f\r ]".into(),
        'S' => r"[^\t\n\f\r ]".into(),
        'b' | 'B' => format!("(?-u:\\{c})"),
        'p' | 'P' | 'x' if rest.starts_with('{') => {
            let (name, after) = rest.split_at(rest.find('}').map_or(rest.len(), |end| end + 1));
            *rest = after;
            match name.strip_prefix("{^") {
                Some(name) if c != 'x' => format!("[^\\{c}{{{name}]"),
                _ => format!("\\{c}{name}"),
            }
        }
        'p' | 'P' => format!("\\{c}{}", String::from_iter(take(rest))),
        'x' => format!("\\x{}", String::from_iter([take(rest), take(rest)].into_iter().flatten())),
        // A lone digit other than 0 would be a backreference.
        _ if c == '0' || (is_octal(c) && rest.starts_with(is_octal)) => {
            let mut code = c.to_digit(8).unwrap_or(0);
            for _ in 0..2 {
                if rest.starts_with(is_octal) {
                    code = code * 8 + take(rest).and_then(|digit| digit.to_digit(8)).unwrap_or(0);
                }
            }
            format!("\\x{{{code:x}}}")
        }
        _ if c.is_ascii_alphanumeric() => format!("\\{c}"),
        _ => literal(c),
    }
}

/// What follows `[`. In RE2 classes do not nest, and `&&`, `--` and `~~` are no operators.
fn class(rest: &mut &str) -> String {
    let mut out = String::from(if skip(rest, "^") { "[^" } else { "[" });
    let mut first = true;
    while first || !skip(rest, "]") {
        first = false;
        if let Some((name, after)) = rest.strip_prefix("[:").and_then(|inside| inside.split_once(":]")) {
            out += &format!("[:{name}:]");
            *rest = after;
            continue;
        }
        let Some(low) = class_item(rest) else { return out };
        out += &low;
        let is_one_character = !low.starts_with('[') && !low.starts_with("\\p") && !low.starts_with("\\P");
        if is_one_character && !rest.starts_with("-]") && skip(rest, "-") {
            out += &format!("-{}", class_item(rest).unwrap_or_default());
        }
    }
    out + "]"
}

fn class_item(rest: &mut &str) -> Option<String> {
    take(rest).map(|c| if c == '\\' { escape(rest) } else { literal(c) })
}
