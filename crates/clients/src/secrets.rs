//! Tells which values in an entry are secrets, by their form or by the name that they stand under, and hides them.

use toolbooth_risk::secrets::redact;

pub(crate) const HIDDEN: &str = "[hidden]";

/// Stands in an entry for a variable's value that is stored. No format needs quotes around it.
pub const MOVED: &str = "moved-to-the-keychain-by-toolbooth";

const SECRET_ENDINGS: [&str; 9] =
    ["token", "secret", "password", "passwd", "passphrase", "credential", "credentials", "apikey", "authorization"];
const SECRET_WORDS: [&str; 11] = ["key", "pat", "pass", "pwd", "pw", "auth", "bearer", "cookie", "sig", "dsn", "jwt"];
/// `TOKEN_FILE` says where a secret is, and `AUTH_MODE` how it is used.
const HARMLESS_LAST_WORDS: [&str; 12] =
    ["file", "path", "dir", "url", "endpoint", "id", "name", "type", "mode", "method", "var", "timeout"];

/// Whether a variable, header, flag or key of this name holds a secret: `GITHUB_TOKEN`, `--api-key`, `apiKey`.
pub(crate) fn is_secret_name(name: &str) -> bool {
    let mut spaced = String::new();
    for (before, letter) in std::iter::once(' ').chain(name.chars()).zip(name.chars()) {
        spaced.extend((before.is_lowercase() && letter.is_uppercase()).then_some(' '));
        spaced.push(if letter.is_alphanumeric() { letter.to_ascii_lowercase() } else { ' ' });
    }
    let mut words = spaced.split_whitespace();
    let harmless = words.clone().next_back().is_some_and(|last| HARMLESS_LAST_WORDS.contains(&last));
    !harmless && words.any(|word| SECRET_WORDS.contains(&word) || SECRET_ENDINGS.iter().any(|end| word.ends_with(end)))
}

/// Whether the client puts something in: `${…}`, `{env:…}`, `{file:…}`, `$NAME` or `%NAME%`.
pub(crate) fn has_placeholder(text: &str) -> bool {
    let bracketed = ["${", "{env:", "{file:"].iter().any(|opening| text.contains(opening));
    bracketed || text.split([' ', '/', '\\', '=', ':', '?', '&', '@']).any(is_placeholder)
}

/// Whether the text is one placeholder and nothing else, not even a default.
pub(crate) fn is_placeholder(text: &str) -> bool {
    let text = ["Bearer ", "Basic ", "Token "].iter().find_map(|scheme| text.strip_prefix(scheme)).unwrap_or(text);
    let between = |open: &str, close: &str| text.strip_prefix(open)?.strip_suffix(close);
    let variable = |name: &str| {
        name.len() > 2
            && !name.starts_with(|letter: char| letter.is_ascii_digit())
            && name.chars().all(|letter| letter.is_ascii_uppercase() || letter.is_ascii_digit() || letter == '_')
    };
    let bracketed = between("${", "}").or(between("{env:", "}")).or(between("{file:", "}"));
    bracketed.is_some_and(|name| !name.contains('}') && !name.contains(":-"))
        || between("%", "%").or(between("$", "")).is_some_and(variable)
}

/// A named value as it may be shown or stored.
pub(crate) fn hide_value(name: &str, value: &str) -> String {
    if is_named_secret(name, value) {
        return HIDDEN.into();
    }
    let is_url = value.contains("://");
    let hide_part = |part: &str| {
        // `--env=API_KEY=abc` has its name in the middle.
        let mut start = 0;
        for (at, _) in part.match_indices('=').take(4) {
            let (name, rest) = (part.get(start..at).unwrap_or_default(), part.get(at + 1..).unwrap_or_default());
            if is_named_secret(name, rest) {
                return format!("{}={HIDDEN}", part.get(..at).unwrap_or_default());
            }
            start = at + 1;
        }
        let hide_opaque = |word: &str| if is_url && is_opaque(word) { HIDDEN.into() } else { word.into() };
        each_part(part, &['/', '='], hide_opaque)
    };
    redact(&each_part(value, &['?', '&', ';', ' '], hide_part)).into_owned()
}

fn is_named_secret(name: &str, value: &str) -> bool {
    let says_nothing = ["", "true", "false", "null", "none", "0", "1", MOVED].contains(&value) || is_placeholder(value);
    let is_path = value.starts_with(['/', '~', '.']) && (value.contains('.') || value.starts_with("/run/"));
    is_secret_name(name) && !says_nothing && !is_path
}

/// Maps what lies between the marks, and keeps the marks.
fn each_part(text: &str, marks: &[char], map: impl Fn(&str) -> String) -> String {
    let piece = |piece: &str| {
        let part = piece.strip_suffix(marks).unwrap_or(piece);
        map(part) + piece.get(part.len()..).unwrap_or_default()
    };
    text.split_inclusive(marks).map(piece).collect()
}

/// Some services put the key in the URL's path.
fn is_opaque(word: &str) -> bool {
    word.len() >= 24
        && word.chars().all(|letter| letter.is_ascii_alphanumeric() || "-_".contains(letter))
        && word.chars().filter(char::is_ascii_digit).count() >= 3
}

/// A command line or a URL as it may be shown or stored.
pub fn without_secrets(words: &[String]) -> Vec<String> {
    let before = std::iter::once("").chain(words.iter().map(String::as_str));
    let glued = toolbooth_risk::secrets::in_entry([], words);
    let hide = |(before, word): (&str, &String)| {
        let is_value = before.starts_with('-') && !before.contains('=') && !word.starts_with('-');
        let header = word.split_once(':').filter(|(name, _)| name.chars().all(|c| c.is_alphanumeric() || c == '-'));
        match header {
            _ if word.strip_prefix("-p").is_some_and(|rest| glued.iter().any(|secret| secret == rest)) => {
                format!("-p{HIDDEN}")
            }
            Some((name, value)) if is_named_secret(name, value.trim()) => format!("{name}: {HIDDEN}"),
            _ if is_value && !before.starts_with("--no-") && is_named_secret(before, word) => HIDDEN.into(),
            // A shell's line holds words of its own.
            _ if word.contains(" -") => {
                without_secrets(&word.split(' ').map(String::from).collect::<Vec<_>>()).join(" ")
            }
            _ => hide_value("", word),
        }
    };
    before.zip(words).map(hide).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn secrets_are_hidden_and_the_rest_is_kept() {
        for (words, shown) in [
            ("mysql|-uroot|-pAspen2Raven", "mysql|-uroot|-p[hidden]"),
            ("npx|-y|@scope/auth-server|--port|8080", "npx|-y|@scope/auth-server|--port|8080"),
            ("x|--api-key|hunter2|--verbose", "x|--api-key|[hidden]|--verbose"),
            ("x|--token=a/b=|--token-file|abc", "x|--token=[hidden]|--token-file|abc"),
            (
                "docker|-e|PGPASSWORD=hunter2|-e|GITHUB_TOKEN|image",
                "docker|-e|PGPASSWORD=[hidden]|-e|GITHUB_TOKEN|image",
            ),
            ("x|--env=API_KEY=hunter2", "x|--env=API_KEY=[hidden]"),
            ("x|--header|Authorization: Bearer hunter2", "x|--header|Authorization: [hidden]"),
            ("x|--header|Authorization:${AUTH}|--key|${env:KEY}", "x|--header|Authorization:${AUTH}|--key|${env:KEY}"),
            ("x|--key|${KEY:-hunter2}|--ssh-key|~/.ssh/id", "x|--key|[hidden]|--ssh-key|~/.ssh/id"),
            ("x|--no-auth|/srv|--max-tokens|100", "x|--no-auth|/srv|--max-tokens|100"),
            ("https://a.example/mcp?profile=x&apiKey=hunter2", "https://a.example/mcp?profile=x&apiKey=[hidden]"),
            ("https://a.example/s/Zm9v1YmFy2YmF6cXV4Zm9v3YmFy/mcp", "https://a.example/s/[hidden]/mcp"),
            ("Server=db;Password=hunter2;User=me", "Server=db;Password=[hidden];User=me"),
            ("sh|-c|run --token hunter2 now", "sh|-c|run --token [hidden] now"),
        ] {
            let words: Vec<String> = words.split('|').map(String::from).collect();
            assert_eq!(without_secrets(&words).join("|"), shown);
        }
        assert!(!hide_value("DATABASE_URL", "postgres://me:hunter2@db/shop").contains("hunter2"));
    }

    #[test]
    fn placeholders_are_told_from_escapes_and_passwords() {
        for text in ["${input:key}", "Bearer $TOKEN", "https://{env:HOST}/mcp", "%APPDATA%\\x", "{file:~/key}"] {
            assert!(has_placeholder(text), "{text}");
        }
        for text in ["https://a.example/%C3%A9%2F", "pa$$WORD", "$5", "{}"] {
            assert!(!has_placeholder(text), "{text}");
        }
    }
}
