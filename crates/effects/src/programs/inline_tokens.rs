//! The strings, names and brackets of a few lines of code, and the text of simple expressions.

use std::collections::HashMap;

use crate::names::among;
use crate::path;
use crate::shell::unescape;
use crate::word::UNKNOWN;

/// No more of a call's arguments is looked at, which keeps the time linear.
pub const WINDOW: usize = 48;
const LONGEST_VALUE: usize = 4096;
/// Names that add nothing to a path.
const PASSED_OVER: &str = "Path join resolve expanduser expand_path abspath absolute realpath dirname str require environ getenv get ENV glob";

#[derive(PartialEq)]
pub enum Token<'a> {
    Name(&'a str),
    Text(String),
    Sign(char),
}
use Token::{Name, Sign, Text};

pub fn tokens(code: &str) -> Vec<Token<'_>> {
    let (mut rest, mut tokens) = (code, Vec::new());
    while let Some(first) = rest.chars().next() {
        let starts_line = matches!(tokens.last(), None | Some(Sign('\n')));
        let length = if first.is_alphanumeric() || first == '_' {
            let length = rest.find(|letter: char| !letter.is_alphanumeric() && letter != '_').unwrap_or(rest.len());
            tokens.push(Name(&rest[..length]));
            length
        } else if rest.starts_with("# ")
            || rest.starts_with("// ")
            || starts_line && (first == '#' || rest.starts_with("//"))
        {
            rest.find('\n').unwrap_or(rest.len())
        } else if matches!(first, '\'' | '"' | '`') {
            let quote = ["'''", "\"\"\""].into_iter().find(|triple| rest.starts_with(triple)).unwrap_or(&rest[..1]);
            let (body, mut is_escaped) = (&rest[quote.len()..], false);
            let end = body.char_indices().find(|&(at, letter)| {
                let closes =
                    !is_escaped && body[at..].starts_with(quote) || letter == '\n' && quote.len() == 1 && first != '`';
                is_escaped = letter == '\\' && !is_escaped;
                closes
            });
            let end = end.map_or(body.len(), |(end, _)| end);
            let is_template =
                tokens.pop_if(|last| matches!(last, Name("f" | "rf" | "r" | "b"))).is_some_and(|it| it == Name("f"));
            let text = unescape(&body[..end]);
            tokens.push(Text(if is_template || first == '`' { with_holes(&text) } else { text }));
            quote.len() + end + if body[end..].starts_with(quote) { quote.len() } else { 0 }
        } else {
            tokens.extend((first == '\n' || !first.is_whitespace()).then_some(Sign(first)));
            first.len_utf8()
        };
        rest = &rest[length..];
    }
    tokens
}

fn with_holes(template: &str) -> String {
    let mut pieces = template.split('{');
    let mut text = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        text.truncate(text.trim_end_matches('$').len());
        text.push(UNKNOWN);
        text.push_str(piece.split_once('}').map_or(piece, |(_, after)| after));
    }
    text
}

/// The tokens of each argument, or of an assignment's right side, from the start of `tokens`.
pub fn arguments<'t, 'a>(tokens: &'t [Token<'a>], ends_with_line: bool) -> Vec<&'t [Token<'a>]> {
    let (tokens, mut found, mut start, mut depth) = (&tokens[..tokens.len().min(WINDOW)], Vec::new(), 0, 0);
    for (at, token) in tokens.iter().enumerate() {
        match token {
            Sign('(' | '[' | '{') => depth += 1,
            Sign(')' | ']' | '}') if depth > 0 => depth -= 1,
            Sign(',') if depth == 0 => found.push(&tokens[std::mem::replace(&mut start, at + 1)..at]),
            Sign(')' | ']' | '}' | ';') | Sign('\n') if depth == 0 && (ends_with_line || *token != Sign('\n')) => {
                found.push(&tokens[start..at]);
                return found;
            }
            _ => {}
        }
    }
    found.push(&tokens[start..]);
    found
}

pub struct Values<'a> {
    pub names: HashMap<&'a str, String>,
    pub home: String,
}

impl Values<'_> {
    /// The text of an expression that only puts strings and paths together.
    pub fn of(&self, tokens: &[Token]) -> String {
        let (mut text, mut is_added) = (String::new(), false);
        // For each open bracket, whether it is `dirname`'s.
        let mut brackets = Vec::new();
        for (at, token) in tokens.iter().enumerate() {
            let before = at.checked_sub(1).map(|before| &tokens[before]);
            let climbs = match (token, tokens.get(at + 1..at + 3)) {
                (Name("parent"), _) if before == Some(&Sign('.')) => 1,
                (Name("parents"), Some([Sign('['), Name(number)])) => {
                    number.parse().map_or(0, |number: u8| usize::from(number) + 1)
                }
                (Sign('('), _) => {
                    brackets.push(before == Some(&Name("dirname")));
                    0
                }
                (Sign(')'), _) => usize::from(brackets.pop() == Some(true)),
                (Name(_), _) if at > 1 && tokens[at - 2] == Name("parents") => continue,
                _ => 0,
            };
            if climbs > 0 {
                let above = path::ancestors(&text).nth(climbs).filter(|_| !text.contains("..")).map(String::from);
                text = above.unwrap_or_else(|| UNKNOWN.into());
                continue;
            }
            let is_owner = matches!(tokens.get(at + 1), Some(Sign('.')));
            let piece = match token {
                Text(piece) if piece == "HOME" || piece == "USERPROFILE" => &self.home,
                Text(piece) if among(piece, "os path fs") && at > 1 && tokens[at - 2] == Name("require") => continue,
                Text(piece) => piece,
                Name("home" | "homedir" | "HOME") => &self.home,
                Name("__dirname") if self.names.contains_key("__dirname") => &self.names["__dirname"],
                Name("cwd" | "getcwd" | "__dirname") => ".",
                Name("tmpdir" | "gettempdir" | "mkdtemp" | "mkdtempSync" | "TemporaryDirectory") => "/tmp/\u{1}",
                Name(name) if self.names.contains_key(name) => &self.names[name],
                Name(name) if is_owner || among(name, PASSED_OVER) => {
                    continue;
                }
                Name(_) => "\u{1}",
                Sign(sign) => {
                    is_added |= *sign == '+';
                    continue;
                }
            };
            if !text.is_empty() && !std::mem::take(&mut is_added) {
                text.push('/');
            }
            text.push_str(if text.len() + piece.len() > LONGEST_VALUE { "\u{1}" } else { piece });
        }
        if text.is_empty() { UNKNOWN.into() } else { path::with_home(&text, &self.home) }
    }
}
