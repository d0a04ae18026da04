//! SQL's words. Databases disagree on where a string or a comment ends, so there is one way to read for each.

use std::ops::Range;

#[derive(Clone, Copy, PartialEq)]
pub enum Dialect {
    Postgres,
    MySql,
    Sqlite,
    SqlServer,
}

#[derive(Clone, PartialEq)]
pub enum Kind {
    /// In lower case.
    Word(String),
    /// A name in quotes, in lower case.
    Quoted(String),
    Text,
    Number,
    Sign(u8),
}

pub struct Token {
    pub kind: Kind,
    pub range: Range<usize>,
}

impl Token {
    pub fn word(&self) -> &str {
        if let Kind::Word(word) = &self.kind { word } else { "" }
    }

    pub fn name(&self) -> Option<&str> {
        if let Kind::Word(name) | Kind::Quoted(name) = &self.kind { Some(name) } else { None }
    }

    pub fn is(&self, sign: u8) -> bool {
        self.kind == Kind::Sign(sign)
    }
}

/// The tokens, and whether the last string or comment was closed.
pub fn tokens(sql: &str, dialect: Dialect) -> (Vec<Token>, bool) {
    let (bytes, mut at, mut tokens) = (sql.as_bytes(), 0, Vec::<Token>::new());
    let is_letter = |byte: u8| byte.is_ascii_alphanumeric() || byte == b'_' || byte >= 0x80;
    while let Some(&byte) = bytes.get(at) {
        let rest = &sql[at..];
        let line =
            || Some(rest.find(|end| end == '\n' || end == '\r' && dialect == Dialect::Postgres).unwrap_or(rest.len()));
        let (length, kind) = match byte {
            _ if byte.is_ascii_whitespace() => (Some(1), None),
            b'-' if rest.starts_with("--")
                && (dialect != Dialect::MySql || bytes.get(at + 2).is_none_or(|&next| next <= b' ')) =>
            {
                (line(), None)
            }
            b'#' if dialect == Dialect::MySql => (line(), None),
            // MySQL runs what is inside these.
            b'/' if dialect == Dialect::MySql && (rest.starts_with("/*!") || rest.starts_with("/*M!")) => (
                Some(rest.len() - rest[2..].trim_start_matches(['M', '!']).trim_start_matches(char::is_numeric).len()),
                None,
            ),
            b'/' if rest.starts_with("/*") => {
                (comment(rest, matches!(dialect, Dialect::Postgres | Dialect::SqlServer)), None)
            }
            b'\'' => {
                let is_escaped = tokens.last().is_some_and(|last| last.word() == "e" && last.range.end == at);
                (
                    quoted(rest, b'\'', dialect == Dialect::MySql || dialect == Dialect::Postgres && is_escaped),
                    Some(Kind::Text),
                )
            }
            b'"' | b'`' | b'[' if is_quote(byte, dialect) => {
                let length =
                    quoted(rest, if byte == b'[' { b']' } else { byte }, dialect == Dialect::MySql && byte == b'"');
                (length, length.map(|length| Kind::Quoted(rest[1..length - 1].to_lowercase())))
            }
            b'$' if dialect == Dialect::Postgres && dollar_tag(rest).is_some() => {
                let tag = dollar_tag(rest).unwrap_or_default();
                (rest[tag.len()..].find(tag).map(|end| end + 2 * tag.len()), Some(Kind::Text))
            }
            // `1delete` is two words to some databases.
            b'0'..=b'9' => (Some(number(rest)), Some(Kind::Number)),
            _ if is_letter(byte) => {
                let length = rest.bytes().take_while(|&byte| is_letter(byte) || byte == b'$').count();
                (Some(length), Some(Kind::Word(rest[..length].to_lowercase())))
            }
            _ => (Some(1), Some(Kind::Sign(byte))),
        };
        let Some(length) = length else { return (tokens, false) };
        tokens.extend(kind.map(|kind| Token { kind, range: at..at + length }));
        at += length;
    }
    (tokens, true)
}

fn is_quote(byte: u8, dialect: Dialect) -> bool {
    match byte {
        b'`' => matches!(dialect, Dialect::MySql | Dialect::Sqlite),
        b'[' => matches!(dialect, Dialect::SqlServer | Dialect::Sqlite),
        _ => true,
    }
}

fn number(rest: &str) -> usize {
    let digits =
        |from: usize| from + rest[from..].bytes().take_while(|byte| byte.is_ascii_digit() || *byte == b'.').count();
    let whole = digits(0);
    let is_exponent =
        matches!(rest.as_bytes()[whole..], [b'e' | b'E', ..]) && !rest[whole + 1..].starts_with(['x', 'X']);
    if is_exponent { digits(whole + 1) } else { whole }
}

fn quoted(rest: &str, end: u8, has_escapes: bool) -> Option<usize> {
    let (bytes, mut at) = (rest.as_bytes(), 1);
    loop {
        at += match *bytes.get(at)? {
            b'\\' if has_escapes => 2,
            byte if byte == end && bytes.get(at + 1) == Some(&end) => 2,
            byte if byte == end => return Some(at + 1),
            _ => 1,
        };
    }
}

fn comment(rest: &str, nests: bool) -> Option<usize> {
    let (bytes, mut at, mut depth) = (rest.as_bytes(), 2, 1usize);
    while depth > 0 {
        (at, depth) = match bytes.get(at..at + 2)? {
            b"*/" => (at + 2, depth - 1),
            b"/*" if nests => (at + 2, depth + 1),
            _ => (at + 1, depth),
        };
    }
    Some(at)
}

fn dollar_tag(rest: &str) -> Option<&str> {
    let name =
        rest[1..].bytes().take_while(|&byte| byte.is_ascii_alphanumeric() || byte == b'_' || byte >= 0x80).count();
    (rest[1 + name..].starts_with('$') && !rest[1..].starts_with(|first: char| first.is_ascii_digit()))
        .then(|| &rest[..name + 2])
}
