//! Fills in what a client would: `${…}`, `{env:…}` and `~`.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{MAIN_SEPARATOR_STR, Path, is_separator};

use crate::secrets::is_placeholder;

pub(crate) struct Filler<'a> {
    pub home: &'a Path,
    pub project: Option<&'a Path>,
    /// By a variable's name, or by a whole placeholder.
    pub values: &'a BTreeMap<String, String>,
    /// The placeholders that had no value, as they were written.
    pub blanks: BTreeSet<String>,
}

impl Filler<'_> {
    /// A placeholder that names one of the entry's `own` variables stays, for the server or its shell to read.
    pub fn word(&mut self, text: &str, own: &BTreeMap<String, String>) -> String {
        let (mut filled, mut rest) = match text.strip_prefix('~') {
            Some(rest) if rest.is_empty() || rest.starts_with(is_separator) => (self.home.display().to_string(), rest),
            _ => (String::new(), text),
        };
        while let Some(start) = ["${", "{env:", "{file:"].iter().filter_map(|opening| rest.find(opening)).min() {
            let Some(length) = rest.get(start..).and_then(|tail| tail.find('}')) else { break };
            let (before, tail) = rest.split_at(start);
            let (written, after) = tail.split_at(length + 1);
            let inside = written.trim_start_matches(['$', '{']).trim_end_matches('}');
            filled += before;
            filled += &if own.contains_key(inside) { written.into() } else { self.value_of(written, inside) };
            rest = after;
        }
        filled + rest
    }

    /// A variable's or a header's value, which may also be `$NAME` or `%NAME%` as a whole.
    pub fn value(&mut self, text: &str) -> String {
        match text.find(['$', '%']).filter(|_| is_placeholder(text) && !text.contains('{')) {
            Some(start) => {
                let (scheme, written) = text.split_at(start);
                scheme.to_owned() + &self.value_of(written, written.trim_matches(['$', '%']))
            }
            None => self.word(text, &BTreeMap::new()),
        }
    }

    fn value_of(&mut self, written: &str, inside: &str) -> String {
        let (name, usual) = inside.split_once(":-").map_or((inside, None), |(name, usual)| (name, Some(usual)));
        let name = name.strip_prefix("env:").unwrap_or(name);
        let built_in = match name {
            "userHome" | "HOME" | "USERPROFILE" => Some(self.home.display().to_string()),
            "workspaceFolder" | "workspaceRoot" => self.project.map(|project| project.display().to_string()),
            "pathSeparator" | "/" => Some(MAIN_SEPARATOR_STR.into()),
            _ => None,
        };
        let given = self.values.get(written).or_else(|| self.values.get(name)).cloned();
        built_in.or(given).or(usual.map(String::from)).unwrap_or_else(|| {
            self.blanks.insert(written.into());
            written.into()
        })
    }
}
