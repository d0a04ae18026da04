//! The commands among a call's effects.

use toolbooth_effects::{Action, Reading};

/// Each as its words.
pub fn commands(reading: &Reading) -> impl Iterator<Item = &[String]> {
    reading.effects.iter().filter_map(|effect| match &effect.action {
        Action::Command { words, .. } if !words.is_empty() => Some(&words[..]),
        _ => None,
    })
}

/// Without its folder, if that is the system's.
pub fn program(words: &[String]) -> &str {
    let name = words.first().map_or("", String::as_str);
    ["/usr/bin/", "/bin/"].iter().find_map(|folder| name.strip_prefix(folder)).unwrap_or(name).trim_end_matches(".exe")
}

/// The word that says what git is to do.
pub fn git_command(words: &[String]) -> Option<&str> {
    let mut rest =
        words.iter().skip(1).map(String::as_str).filter(|_| program(words).rsplit('/').next() == Some("git"));
    loop {
        match rest.next()? {
            "-C" | "-c" | "--git-dir" | "--work-tree" | "--namespace" => drop(rest.next()),
            flag if flag.starts_with('-') => {}
            command => return Some(command),
        }
    }
}

pub fn among(word: &str, list: &str) -> bool {
    list.split_whitespace().any(|known| known == word)
}
