//! Tells whether two command lines or URLs, each with or without its secrets, lead to the same thing.

use crate::secrets::{HIDDEN, has_placeholder, without_secrets};

/// These fetch a package, and run it.
const RUNNERS: [&str; 6] = ["npx", "bunx", "pnpm", "yarn", "uvx", "pipx"];

/// Word for word, but for the values of their secrets.
pub fn same_words(one: &[String], other: &[String]) -> bool {
    one == other || masked(one) == masked(other)
}

/// Also if one was written a little differently: with the program's full path, another version of the package, a
/// placeholder that the client fills in, a slash at the end, or more arguments. It errs towards yes, so use it only to tighten.
pub fn same_target(one: &[String], other: &[String]) -> bool {
    let has_arguments = one.len() > 1 || other.len() > 1;
    let mut lines = [one, other].map(|words| essence(words, has_arguments));
    lines.sort_by_key(Vec::len);
    let [shorter, longer] = lines;
    let fits = |pattern: &str, word: &str| {
        has_placeholder(pattern) && word.starts_with(pattern.split(['$', '{', '%']).next().unwrap_or_default())
    };
    let is_alike = |a: &String, b: &String| a == b || fits(a, b) || fits(b, a);
    let mut rest = longer.iter();
    shorter.first().zip(longer.first()).is_some_and(|(a, b)| is_alike(a, b))
        && shorter.iter().all(|word| rest.any(|other| is_alike(word, other)))
}

/// Whether a secret has been taken out of it.
pub fn is_masked(word: &str) -> bool {
    word.contains(HIDDEN) || word.contains("[redacted")
}

/// A secret's mark names its kind, which may change with the secret.
fn masked(words: &[String]) -> Vec<String> {
    let one_mark = |word: String| {
        let mut parts = word.split("[redacted");
        let first = parts.next().unwrap_or_default().to_owned();
        parts.fold(first, |text, part| text + HIDDEN + part.split_once(']').map_or(part, |(_, rest)| rest))
    };
    let marked: Vec<_> = words.iter().cloned().map(one_mark).collect();
    without_secrets(&marked).into_iter().map(one_mark).collect()
}

fn essence(words: &[String], by_name: bool) -> Vec<String> {
    let mut words = masked(words);
    if let Some(program) = words.first_mut().filter(|_| by_name) {
        let name = program.rsplit(['/', '\\']).next().unwrap_or_default();
        *program = name.trim_end_matches(".exe").trim_end_matches(".cmd").to_owned();
    }
    if words.first().is_some_and(|program| RUNNERS.contains(&program.as_str())) {
        words.retain(|word| !["-y", "--yes"].contains(&word.as_str()));
        for word in words.iter_mut().filter(|word| !word.contains(':')) {
            let version = word.find("==").or_else(|| word.rfind('@')).filter(|at| *at > 0);
            word.truncate(version.unwrap_or(word.len()));
        }
    }
    let plain = |word: &String| {
        let word = if word.contains("://") { word.to_lowercase().replace("/?", "?") } else { word.clone() };
        word.trim_end_matches('/').to_owned()
    };
    words.iter().map(plain).collect()
}

#[test]
fn spelling_and_secrets_do_not_make_another_target() {
    let words = |line: &str| line.split(' ').map(String::from).collect::<Vec<_>>();
    for (one, other, same) in [
        ("pg --password hunter2", "pg --password [hidden]", true),
        ("pg postgres://me:hunter2@db/shop", "pg postgres://me:swordfish@db/shop", true),
        ("pg postgres://me:hunter2@db/shop", "pg postgres://me:hunter2@test/shop", false),
        ("npx -y @scope/files@1.2 /a/", "/usr/bin/npx @scope/files@latest /a", true),
        ("npx -y @scope/files /a", "npx -y @scope/files /b", false),
        ("npx -y @scope/files", "npx -y @scope/git", false),
        ("files ${workspaceFolder}", "files /home/me/shop", true),
        ("npx -y files /a", "npx -y files --verbose /a /b", true),
        ("/a/server", "/a/server --verbose", true),
        ("docker run one", "docker run -i two", false),
        ("ssh me@one serve", "ssh me@two serve", false),
        ("/a/server", "/b/server", false),
        ("https://A.example/mcp/?apiKey=one", "https://a.example/mcp?apiKey=two", true),
        ("https://a.example/mcp", "https://b.example/mcp", false),
    ] {
        assert_eq!(same_target(&words(one), &words(other)), same, "{one} and {other}");
    }
}
