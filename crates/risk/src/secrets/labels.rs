//! Finds secrets by the label before them: `DB_PASSWORD=…`, `"apiKey": "…"`, `--token …`, `<password>…`.
//!
//! The search goes from one separator to the next and looks back for a name. What it finds is redacted, but is too
//! uncertain to stop a call for.

use std::ops::Range;

use super::names::{Class, classify, is_among, is_capitals};
use super::span::Span;
use super::values::{Form, bare_length, before_command, is_secret};

const LONGEST_NAME: usize = 64;
const LONGEST_COMMAND: usize = 256;
const LONGEST_GAP: usize = 40;
/// A value without quotes is judged by so many bytes, which keeps the search linear.
const SAMPLE: usize = 96;

/// A name that announces a secret, with its place.
struct Label {
    name: Range<usize>,
    class: Class,
}

pub(super) fn search(text: &[u8]) -> Vec<Span> {
    let mut spans = Vec::new();
    let mut at = 0;
    while let Some(separator) = memchr::memchr3(b'=', b':', b'>', &text[at..]).map(|offset| at + offset) {
        at = separator + 1;
        if let Some(label) = label_before(text, separator) {
            let values = match label.class {
                Class::Cookies => cookies(text, at),
                _ => Vec::from_iter(after_separator(text, &label, separator)),
            };
            at = values.last().map_or(at, |value| value.end);
            spans.extend(values.into_iter().map(|value| span(value, label.class)));
        }
    }
    let mut taken = 0;
    for dash in memchr::memchr_iter(b'-', text) {
        if dash >= taken
            && (dash == 0 || b" \t\n\"'".contains(&text[dash - 1]))
            && let Some(found) = after_flag(text, dash).or_else(|| mysql_password(text, dash))
        {
            taken = found.end;
            spans.push(found);
        }
    }
    spans.extend(memchr::memchr_iter(b'@', text).filter_map(|at| dsn_password(text, at)));
    spans
}

fn span(value: Range<usize>, class: Class) -> Span {
    let kind = if class == Class::Password { "password" } else { "credential" };
    Span { start: value.start, end: value.end, kind, certain: false }
}

fn is_name_part(byte: &u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-' | b'.')
}

fn skip(text: &[u8], from: usize, bytes: &[u8]) -> usize {
    from + text[from..].iter().take(LONGEST_GAP).take_while(|byte| bytes.contains(byte)).count()
}

fn skip_back(text: &[u8], from: usize, bytes: &[u8]) -> usize {
    from - text[..from].iter().rev().take(LONGEST_GAP).take_while(|byte| bytes.contains(byte)).count()
}

fn name_ending(text: &[u8], end: usize) -> Range<usize> {
    end - text[..end].iter().rev().take(LONGEST_NAME).take_while(|byte| is_name_part(byte)).count()..end
}

fn label_before(text: &[u8], separator: usize) -> Option<Label> {
    let name = name_ending(text, skip_back(text, separator, b" \t\"']*`"));
    let word = &text[name.clone()];
    let class = classify(word).or_else(|| {
        // A pair, as in `name: DB_PASSWORD` and then `value: …`, or `<add key="Password" value="…"/>`.
        word.eq_ignore_ascii_case(b"value").then_some(())?;
        let named = name_ending(text, skip_back(text, name.start, b" \t\r\n\"',"));
        let key = name_ending(text, skip_back(text, named.start, b" \"':="));
        classify(&text[named]).filter(|_| is_among(&text[key], "name key"))
    })?;
    // `/etc/passwd: …` is a file's name. npm's `//host/:_password=…` has a colon there.
    let is_file = text[..name.start].ends_with(b"/") && text[separator] != b'=';
    (!is_file).then_some(Label { name, class })
}

fn after_separator(text: &[u8], Label { name, class }: &Label, separator: usize) -> Option<Range<usize>> {
    let before = &text[..name.start];
    let after = match text[separator..] {
        [b'>', ..] if name.end == separator && (before.ends_with(b"<") || before.ends_with(b":")) => {
            let value = enclosed(text, separator + 1, b'<', *class, false)?;
            return text[value.end..].starts_with(b"</").then_some(value);
        }
        [b'>', ..] | [b'=', b'=' | b'~', ..] | [b':', b':', ..] => return None,
        [b'=', b'>', ..] | [b':', b'=', ..] => separator + 2,
        // Markdown's `**Password:** …`.
        [b':', b'*', b'*', b' ', ..] => separator + 3,
        _ => separator + 1,
    };
    let start = skip(text, after, b" \t");
    if let Some(quote @ (b'"' | b'\'')) = text.get(start) {
        let is_key = text[name.end..separator].contains(quote);
        return enclosed(text, start + 1, *quote, *class, is_key);
    }
    let is_assignment = text[separator] == b'=' && name.end == separator;
    // To a shell, `PASSWORD= rm x` is an empty variable and a command.
    if is_assignment && start > after {
        return None;
    }
    let word = &text[name.clone()];
    let indent = skip_back(text, name.start, b" \t-");
    let starts_line = indent == 0 || b"\n\r\"'".contains(&text[indent - 1]);
    // Code is indented and has objects, which an INI file has not.
    let is_setting = text[separator] == b':' && after == separator + 1
        || text[separator] == b'='
            && indent == name.start
            && !word.starts_with(b"self.")
            && !word.starts_with(b"this.");
    bare(text, start, *class, |rest| {
        let is_argument = before.ends_with(b"(") || before.ends_with(b", ") || matches!(rest, [b',' | b')', ..]);
        let ends_line = matches!(rest, [] | [b'\n' | b'\r' | b'"' | b'\'', ..] | [b' ', b'#', ..]);
        match () {
            () if is_assignment && (is_capitals(word) || !is_argument) => Form::Tight,
            () if starts_line && ends_line && is_setting => Form::Line,
            () => Form::Loose,
        }
    })
}

/// Past `Bearer ` and its like.
fn after_scheme(text: &[u8], start: usize) -> usize {
    let length = text[start..].iter().take(8).position(|byte| *byte == b' ');
    let is_scheme = |length: &usize| is_among(&text[start..start + length], "bearer basic token bot apikey");
    length.filter(is_scheme).map_or(start, |length| start + length + 1)
}

/// `form` is given what follows the value.
fn bare(text: &[u8], start: usize, class: Class, form: impl Fn(&[u8]) -> Form) -> Option<Range<usize>> {
    let start = after_scheme(text, start);
    let rest = &text[start..];
    let sample = bare_length(rest.get(..SAMPLE).unwrap_or(rest));
    // `Option<String>` is a type.
    let is_generic = matches!(rest[sample..], [b'<', next, ..] if next.is_ascii_alphabetic() || next == b'&');
    let is_found = is_secret(&rest[..sample], class, if is_generic { Form::Loose } else { form(&rest[sample..]) });
    is_found.then(|| start..start + bare_length(rest))
}

/// A value up to `closer`. `is_key` says that the label had quotes of its own, so this one surely opens a value.
fn enclosed(text: &[u8], start: usize, closer: u8, class: Class, is_key: bool) -> Option<Range<usize>> {
    let start = after_scheme(text, start);
    let rest = &text[start..];
    let mut escaped = false;
    let length = rest.iter().position(|byte| {
        let ends = *byte == closer && !escaped || matches!(byte, b'\n' | b'\r');
        escaped = *byte == b'\\' && !escaped;
        ends
    });
    let (whole, after) = rest.split_at(length.unwrap_or(rest.len()));
    // As in `ask("Password: ")` and `"password=" + given + "&"`, where the quote closes a string.
    let is_code = !is_key && matches!(whole, [b',' | b')' | b']' | b'}' | b';', ..] | [b'+' | b'.', .., b'+' | b'.']);
    let is_closed = after.first() == Some(&closer) && !after.get(1).is_some_and(u8::is_ascii_alphanumeric);
    if is_code || !is_closed && whole.iter().any(u8::is_ascii_whitespace) {
        return None;
    }
    let value = &whole[..before_command(whole)];
    is_secret(value, class, Form::Quoted).then_some(start..start + value.len())
}

/// The values of `a=…; b=…`.
fn cookies(text: &[u8], after: usize) -> Vec<Range<usize>> {
    const MOST: usize = 32;
    let mut values = Vec::new();
    let mut at = skip(text, after, b" \"'");
    for _ in 0..MOST {
        at += text[at..].iter().take(LONGEST_NAME).take_while(|byte| is_name_part(byte)).count();
        let Some(rest) = text[at..].strip_prefix(b"=") else { break };
        let value = bare(text, at + 1, Class::Cookies, |_| Form::Tight);
        at = value.as_ref().map_or(at + 1 + bare_length(rest.get(..SAMPLE).unwrap_or(rest)), |value| value.end);
        values.extend(value);
        if !text[at..].starts_with(b";") {
            break;
        }
        at = skip(text, at + 1, b" ");
    }
    values
}

/// `--password x`, the same as two items of a list, and curl's `-u user:password`.
fn after_flag(text: &[u8], dash: usize) -> Option<Span> {
    let end = dash + text[dash..].iter().take(LONGEST_NAME).take_while(|byte| is_name_part(byte)).count();
    let flag = &text[dash..end];
    let is_login = matches!(flag, b"-u" | b"--user");
    let class = if is_login { Class::Password } else { classify(flag)? };
    let start = match text[end..] {
        [b'"' | b'\'', b',', ..] => skip(text, end + 2, b" \t\r\n"),
        [b' ' | b'\t', ..] => skip(text, end, b" \t"),
        _ => return None,
    };
    let value = match *text.get(start)? {
        _ if is_login => {
            let user = skip(text, start, b"\"'");
            let colon = user + text[user..].iter().take(LONGEST_NAME).position(|b| !is_name_part(b) && *b != b'@')?;
            // Docker's `-u 1000:1000` and `-u root:root` name a group.
            let is_name = text[colon] == b':' && text[user..colon].iter().any(u8::is_ascii_alphabetic);
            bare(text, colon + 1, class, |_| Form::Loose).filter(|_| is_name)
        }
        _ if text[start..].starts_with(b"-") || text[start + 1..].starts_with(b"--") => None,
        quote @ (b'"' | b'\'') => enclosed(text, start + 1, quote, class, false),
        _ => bare(text, start, class, |_| Form::Tight),
    };
    Some(span(value?, class))
}

/// `-pPASSWORD`, which has that meaning only to MySQL's programs.
fn mysql_password(text: &[u8], dash: usize) -> Option<Span> {
    let start = dash + text[dash..].starts_with(b"-p").then_some(2)?;
    let command = text[dash.saturating_sub(LONGEST_COMMAND)..dash].rsplit(|byte| b";|&\n".contains(byte)).next()?;
    let mut words = command.split(|byte| b" /\"'".contains(byte));
    words.find(|word| word.starts_with(b"mysql") || word.starts_with(b"mariadb"))?;
    let value = match *text.get(start)? {
        quote @ (b'"' | b'\'') => enclosed(text, start + 1, quote, Class::Password, false),
        _ => bare(text, start, Class::Password, |_| Form::Tight),
    }?;
    // Docker publishes ports so.
    let is_ports = text[value.clone()].contains(&b':') && !text[value.clone()].iter().any(u8::is_ascii_alphabetic);
    (!is_ports).then(|| span(value, Class::Password))
}

/// Go's `user:password@tcp(host)/database`.
fn dsn_password(text: &[u8], at: usize) -> Option<Span> {
    (text[at..].starts_with(b"@tcp(") || text[at..].starts_with(b"@unix(")).then_some(())?;
    let login = text[at.saturating_sub(SAMPLE)..at].rsplit(|byte| *byte <= b' ' || b"\"'".contains(byte)).next()?;
    let password = &login[login.iter().position(|byte| *byte == b':')? + 1..];
    let start = at - password.len();
    let value = &password[..before_command(password)];
    is_secret(value, Class::Password, Form::Quoted).then(|| span(start..start + value.len(), Class::Password))
}
