//! Typed numbers, as JSON text with every digit kept.

use std::sync::LazyLock;

use regex::Regex;

use crate::diagnostic::quoted;

fn matches(pattern: &LazyLock<Option<Regex>>, text: &str) -> bool {
    pattern.as_ref().is_some_and(|pattern| pattern.is_match(text))
}

static PLAIN: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new(r"^-?(0|[1-9][0-9]*)(\.[0-9]+)?([eE][+-]?[0-9]+)?$").ok());
static GROUPED: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new(r"^-?[1-9][0-9]{0,2}((,[0-9]{3})+|([ _'’\u{a0}\u{202f}][0-9]{3})+)(\.[0-9]+)?$").ok());
static LOOSE: LazyLock<Option<Regex>> = LazyLock::new(|| Regex::new(r"^([0-9]+\.?[0-9]*|\.[0-9]+)$").ok());

/// Whether JSON writes it so.
pub(crate) fn is_plain(text: &str) -> bool {
    matches(&PLAIN, text)
}

/// `1000` for `1,000`, `1 000` and the like.
pub(crate) fn grouped(text: &str) -> Option<String> {
    // Most text is turned away here, so that reading a policy builds no pattern.
    let is_grouped = text.ends_with(|c: char| c.is_ascii_digit())
        && text.starts_with(|c: char| c.is_ascii_digit() || c == '-')
        && matches(&GROUPED, text);
    is_grouped.then(|| text.replace(|c: char| !c.is_ascii_digit() && !matches!(c, '-' | '.'), ""))
}

/// An error follows the argument's name.
pub(crate) fn read(typed: &str) -> Result<String, String> {
    let text = typed.strip_prefix('+').unwrap_or(typed).replace('−', "-");
    let (sign, digits) = text.strip_prefix('-').map_or(("", text.as_str()), |digits| ("-", digits));
    // Much of the world writes a thousand so.
    if let Some(whole) = digits.strip_suffix(".000").filter(|whole| (1..=3).contains(&whole.len()) && *whole != "0") {
        return Err(format!("needs a number that reads one way: write {sign}{whole}000 or {sign}{whole}"));
    }
    if is_plain(&text) {
        return Ok(text);
    }
    if matches(&LOOSE, digits) {
        let digits = digits.trim_start_matches('0').trim_end_matches('.');
        let zero = if digits.is_empty() || digits.starts_with('.') { "0" } else { "" };
        return Ok(format!("{sign}{zero}{digits}"));
    }
    grouped(&text).ok_or_else(|| format!("needs a number in digits alone, such as 5000 or 0.5, not {}", quoted(typed)))
}
