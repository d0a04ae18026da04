//! Picks the secrets out of a server's variables, headers, command line and URL, so that they are known elsewhere.

use std::collections::BTreeSet;

use super::encodings::Escape;
use super::names::{Class, classify, hints_at_secret, is_among};
use super::values::{has_random_piece, is_no_value};
use super::{formats, labels};

/// A shorter stored value, such as `true` or `8080`, would be found in ordinary text.
pub(super) const SHORTEST_KNOWN: usize = 8;
/// Hiding these wherever they occur would hide ordinary words, and protect nothing.
const STOCK: &str = "password passwd secret changeme example postgres mysql mariadb redis mongodb admin default \
    testing development production localhost credential";
const LONGEST: usize = 64 << 10;
const SHORTEST_OPAQUE: usize = 24;

/// The secrets among these named values and the words of a command line, each once. A URL is one word.
pub fn in_entry<'a>(named: impl IntoIterator<Item = (&'a str, &'a str)>, words: &[String]) -> Vec<String> {
    let mut found = BTreeSet::new();
    named.into_iter().for_each(|(name, value)| gather(name, value, &mut found));
    let mut flag = "";
    for word in words {
        gather(if word.starts_with('-') { "" } else { flag }, word, &mut found);
        // `--env=API_KEY=abc` has its name in the middle.
        let mut rest = word.as_str();
        for _ in 0..2 {
            let Some((name, value)) = rest.split_once(['=', ':']).filter(|(name, _)| !name.contains(' ')) else {
                break;
            };
            gather(name, value, &mut found);
            rest = value;
        }
        flag = if word.starts_with('-') && !word.contains('=') { word } else { "" };
    }
    // What a flag means can depend on the program before it.
    let line = words.iter().map(|word| word.replace(' ', "\n")).collect::<Vec<_>>().join(" ");
    let spans = labels::search(line.as_bytes());
    found.extend(spans.iter().filter_map(|span| line.get(span.start..span.end)).map(String::from));
    found.retain(|value| is_distinctive(value));
    found.into_iter().collect()
}

fn gather(name: &str, value: &str, found: &mut BTreeSet<String>) {
    // The default of `${KEY:-abc}` is in the file.
    let default = value.strip_prefix("${").and_then(|rest| rest.strip_suffix('}')?.split_once(":-"));
    let value = credential(default.map_or(value, |(_, default)| default));
    let bytes = value.as_bytes();
    if bytes.len() > LONGEST {
        return;
    }
    let is_named = match classify(name.as_bytes()) {
        Some(Class::Password | Class::Key) => true,
        Some(Class::Vague | Class::Cookies) => value.len() >= SHORTEST_KNOWN,
        None => hints_at_secret(name.as_bytes()) && value.len() >= SHORTEST_KNOWN && is_mixed(value),
    };
    if is_named && !is_no_value(bytes) {
        found.insert(value.into());
        // A log shows a key line by line.
        found.extend(value.lines().map(str::trim).filter(|line| is_opaque(line)).map(String::from));
    }
    let inside = formats::search(bytes, false).into_iter().chain(labels::search(bytes));
    for part in inside.filter_map(|span| value.get(span.start..span.end)) {
        found.extend(Escape::Url.decode(part.as_bytes()).and_then(|decoded| String::from_utf8(decoded).ok()));
        found.insert(part.into());
    }
    // A connection string without a scheme, as in `user:password@host`.
    let login = value.rsplit_once('@').and_then(|(login, _)| login.split_once(':'));
    let password = login.filter(|_| hints_at_secret(name.as_bytes()) && !value.contains("://"));
    found.extend(password.map(|(_, password)| password.to_owned()).filter(|text| !is_no_value(text.as_bytes())));
    // Some services put the key in the URL's path or in place of the user.
    if let Some(url) = url::Url::parse(value).ok().filter(url::Url::has_host) {
        let parts = url.path().split('/').chain([url.username()]);
        found.extend(parts.filter(|part| is_opaque(part)).map(String::from));
        for (name, value) in url.query_pairs() {
            let is_key = hints_at_secret(name.as_bytes()) && value.len() >= SHORTEST_KNOWN;
            found.extend((is_key && !is_no_value(value.as_bytes()) || is_opaque(&value)).then(|| value.into()));
        }
    }
}

/// Without a header's scheme, such as `Bearer`.
pub(super) fn credential(value: &str) -> &str {
    match value.trim().split_once(' ') {
        Some((scheme, rest)) if ["bearer", "basic", "token", "bot"].iter().any(|s| scheme.eq_ignore_ascii_case(s)) => {
            rest.trim()
        }
        _ => value.trim(),
    }
}

fn is_mixed(value: &str) -> bool {
    value.contains(|letter: char| letter.is_ascii_digit()) && value.contains(char::is_alphabetic)
        || has_random_piece(value.as_bytes())
}

fn is_opaque(word: &str) -> bool {
    word.len() >= SHORTEST_OPAQUE && !word.contains([' ', '.']) && has_random_piece(word.as_bytes())
}

fn is_distinctive(value: &str) -> bool {
    (value.len() >= 6 || value.len() >= 4 && is_mixed(value)) && !is_among(value.as_bytes(), STOCK)
}
