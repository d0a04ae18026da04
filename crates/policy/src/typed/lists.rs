//! Where one item of a list ends and the next begins.

use super::numbers;
use crate::diagnostic::quoted;

pub(super) const QUOTES: [(char, char); 4] = [('"', '"'), ('\'', '\''), ('“', '”'), ('‘', '’')];

/// Cuts at each character that `separates`, given the item so far and what follows, outside quotes and a glob's brackets.
fn cut(text: &str, separates: impl Fn(&str, char, &str) -> bool) -> Vec<&str> {
    let (mut items, mut start, mut closing, mut previous) = (Vec::new(), 0, None, ' ');
    for (at, c) in text.char_indices() {
        let (before, after) =
            (text.get(start..at).unwrap_or_default(), text.get(at + c.len_utf8()..).unwrap_or_default());
        // An apostrophe inside a word opens nothing.
        let quotes = QUOTES.iter().filter(|_| matches!(previous, ' ' | ',' | '=' | '\n'));
        let opened = quotes.chain(&[('{', '}'), ('[', ']')]).find(|(open, _)| *open == c);
        if closing.is_some() {
            closing = closing.filter(|close| *close != c);
        } else if let Some((_, close)) = opened {
            closing = Some(*close);
        } else if previous != '\\' && separates(before.trim_start(), c, after) {
            items.push(before);
            start = at + c.len_utf8();
        }
        previous = c;
    }
    items.extend(text.get(start..));
    items.into_iter().map(trimmed).filter(|item| !item.is_empty()).collect()
}

/// The commands, hosts, folders or globs in what should be one of them.
pub(crate) fn items<'a>(op: &str, text: &'a str) -> Vec<&'a str> {
    let starts_folder = |text: &str| {
        let text = text.trim_start().trim_start_matches(['"', '\'']);
        text.is_empty() || text.starts_with(['/', '~', '$']) || text.get(1..3) == Some(":\\")
    };
    cut(text, |before, c, after| match (op, c) {
        // `ps -o pid,user` is one command, and so is `cut -d,`.
        ("command_is", ',') if [" -d", " -t", " -F"].iter().any(|option| before.ends_with(option)) => false,
        ("command_is", ',') => after.is_empty() || after.starts_with(' ') || !before.contains(' '),
        ("path_within", ',' | ';') => starts_folder(after),
        ("path_matches", ' ') => after.starts_with("*.") && before.starts_with("*."),
        ("host_in" | "sql_is", ' ') | (_, ',' | ';') => true,
        _ => false,
    })
}

/// An error follows the argument's name.
pub(super) fn typed_items<'a>(op: &str, typed: &'a str) -> Result<Vec<&'a str>, String> {
    let mut all = Vec::new();
    for line in typed.lines() {
        if !matches!(op, "in" | "not_in") {
            let joins = |item: &&str| matches!(op, "host_in" | "sql_is") && matches!(*item, "or" | "and");
            let is_prose = |item: &str| op == "command_is" && !item.contains(['"', '\'']);
            for item in items(op, line).into_iter().filter(|item| !joins(item)) {
                let item = item.strip_prefix("or ").filter(|item| is_prose(item)).unwrap_or(item);
                all.extend(if is_prose(item) { item.split(" or ").map(trimmed).collect() } else { vec![item] });
            }
            continue;
        }
        let spaced = cut(line, |_, c, after| c == ',' && after.starts_with(' '));
        for &item in &spaced {
            match numbers::grouped(item) {
                Some(number) if spaced.len() == 1 && item.contains(',') && !item.contains(",0") => {
                    let (item, several) = (quoted(item), item.replace(',', ", "));
                    return Err(format!("cannot tell if {item} is one value or several: write {number}, or {several}"));
                }
                Some(_) => all.push(item),
                None => all.extend(cut(item, |_, c, _| c == ',')),
            }
        }
    }
    Ok(all)
}

/// Single words with commas between them, such as `main, master`.
pub(crate) fn looks_like_several(text: &str) -> bool {
    let is_word = |piece: &str| {
        let piece = piece.trim();
        !piece.is_empty() && piece.chars().all(|c| c.is_alphanumeric() || "-_./@:".contains(c))
    };
    let is_amount = text.chars().all(|c| c.is_ascii_digit() || ",.-".contains(c));
    text.contains(',') && !is_amount && text.split(',').all(is_word)
}

/// Without the spaces and invisible marks that come along with a pasted value.
pub(crate) fn trimmed(text: &str) -> &str {
    text.trim_matches(|c: char| c.is_whitespace() || matches!(c, '\u{200b}' | '\u{200e}' | '\u{200f}' | '\u{feff}'))
}
