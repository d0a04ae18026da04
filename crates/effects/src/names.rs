//! A list of names, written as one text and indexed when first used.

use std::collections::HashSet;
use std::sync::OnceLock;

use crate::path;

pub struct Names {
    text: &'static str,
    index: OnceLock<Index>,
}

#[derive(Default)]
struct Index {
    exact: HashSet<&'static str>,
    patterns: Vec<&'static str>,
    /// Those of several parts, such as `.config/gh`.
    paths: Vec<(&'static str, &'static str)>,
}

impl Names {
    /// White space separates the names, which may hold `*`.
    pub const fn new(text: &'static str) -> Self {
        Self { text, index: OnceLock::new() }
    }

    pub fn has(&self, name: &str) -> bool {
        let index = self.index();
        index.exact.contains(name) || index.patterns.iter().any(|pattern| fits(pattern, name))
    }

    /// Whether the path is one of these, or lies below one, wherever that is.
    pub fn hold(&self, path: &str) -> bool {
        let mut parts = path.split('/');
        while let Some(part) = parts.next() {
            let goes_on = |rest: &str| {
                let mut after = parts.clone();
                rest.split('/').all(|wanted| after.next().is_some_and(|part| path::matches(wanted, part)))
            };
            if self.has(part) || self.index().paths.iter().any(|(first, rest)| *first == part && goes_on(rest)) {
                return true;
            }
        }
        false
    }

    fn index(&self) -> &Index {
        self.index.get_or_init(|| {
            let mut index = Index::default();
            for name in self.text.split_whitespace() {
                match name.split_once('/') {
                    Some(parts) => index.paths.push(parts),
                    None if name.contains('*') => index.patterns.push(name),
                    None => drop(index.exact.insert(name)),
                }
            }
            index
        })
    }
}

/// Most names are ruled out by their first or last letter.
fn fits(pattern: &str, name: &str) -> bool {
    let agree = |ours: Option<u8>, theirs: Option<u8>| ours == Some(b'*') || ours == theirs;
    agree(pattern.bytes().next(), name.bytes().next())
        && agree(pattern.bytes().next_back(), name.bytes().next_back())
        && path::matches(pattern, name)
}

/// For a short list, which needs no index.
pub fn among(word: &str, list: &str) -> bool {
    list.split_ascii_whitespace().any(|known| known == word)
}

/// `getHTTPFile_v2` is `get`, `httpfile`, `v2`.
pub fn words_of(name: &str) -> Vec<String> {
    let (mut words, mut after_small) = (vec![String::new()], false);
    for letter in name.chars().take(200) {
        if !letter.is_alphanumeric() || after_small && letter.is_uppercase() {
            words.push(String::new());
        }
        after_small = letter.is_lowercase();
        if let Some(word) = words.last_mut().filter(|_| letter.is_alphanumeric()) {
            word.extend(letter.to_lowercase());
        }
    }
    words.retain(|word| !word.is_empty());
    words
}
