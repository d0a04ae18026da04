//! Searches and copies of whole folders, which may reach credentials without naming them.

use regex::RegexBuilder;

use super::Touch;
use crate::reader::Reader;
use crate::word::{Word, is_mark};
use crate::{ChangeKind, Entry, Hazard, path};

const LONGEST_PATTERN: usize = 2048;
const MAX_FILTERS: usize = 64;
/// As many look-ups as compiling a pattern is worth.
const PATTERN_COST: usize = 200;

#[derive(Default)]
pub struct Search {
    /// Regular expressions or plain text, of which any may match. With none, everything does.
    pub patterns: Vec<String>,
    pub minds_case: bool,
    pub skips_hidden: bool,
    pub skips_ignored: bool,
    /// Patterns for the names of files.
    pub only: Vec<String>,
    pub except: Vec<String>,
}

impl Search {
    pub fn everything() -> Self {
        Self::default()
    }

    fn skips(&self, full: &str) -> bool {
        self.skips_hidden && path::name(full).starts_with('.') && !self.only.iter().any(|glob| fits(glob, full))
            || self.except.iter().take(MAX_FILTERS).any(|glob| fits(glob, full))
    }

    fn wants(&self, full: &str) -> bool {
        self.only.is_empty() || self.only.len() > MAX_FILTERS || self.only.iter().any(|glob| fits(glob, full))
    }

    /// Programs disagree on what a pattern means, so it is tried as text, and in both usual syntaxes.
    fn finds_something_in(&self, text: &str) -> bool {
        let finds = |pattern: &String| {
            let extended = ["|", "(", ")", "+", "?", "{", "}"]
                .iter()
                .fold(pattern.clone(), |it, sign| it.replace(&format!("\\{sign}"), sign));
            let built = [pattern, &extended].map(|pattern| {
                RegexBuilder::new(pattern)
                    .case_insensitive(!self.minds_case)
                    .multi_line(true)
                    .size_limit(1 << 20)
                    .build()
                    .ok()
            });
            // What does not compile here may be plain text, or may use another program's syntax.
            let is_beyond_us = built.iter().all(Option::is_none) && (pattern.contains("(?") || pattern.contains('\\'));
            is_beyond_us
                || pattern.contains(is_mark)
                || text.contains(pattern.as_str())
                || built.iter().flatten().any(|regex| regex.is_match(text))
        };
        let length: usize = self.patterns.iter().map(|pattern| pattern.len() + 64).sum();
        self.patterns.is_empty() || length > LONGEST_PATTERN || self.patterns.iter().any(finds)
    }

    fn seeks_credentials(&self) -> bool {
        let seeks = |pattern: &String| {
            let pattern = pattern.to_lowercase();
            ["password", "passwd", "secret", "api_key", "apikey", "private key", "akia", "sk_live"]
                .iter()
                .any(|word| pattern.contains(word))
        };
        self.patterns.iter().any(seeks)
    }
}

fn fits(glob: &str, full: &str) -> bool {
    let (glob, name) = (path::name(glob.trim_end_matches("/**").trim_end_matches("/*")), path::name(full));
    match glob.split_once('{').and_then(|(before, rest)| Some((before, rest.split_once('}')?))) {
        _ if glob.len() > 256 => false,
        Some((before, (choices, after))) => {
            choices.split(',').any(|choice| path::matches(&format!("{before}{choice}{after}"), name))
        }
        None => path::matches(glob, name),
    }
}

impl Reader<'_> {
    /// Reads a file, or all that is below a folder, and shows or passes on what `search` picks.
    pub fn search(&mut self, verb: &str, root: &Word, search: &Search) {
        let first = self.out.effects.len();
        self.touch(Touch::Scan, root);
        let resolved = self.out.effects[first..].iter().filter_map(|effect| match &effect.action {
            crate::Action::Path { path, .. } => path.clone(),
            _ => None,
        });
        let mut roots: Vec<String> = resolved.collect();
        // A pattern whose files cannot be seen is recorded as its folder, and is judged by its own name.
        let written = self.locate(root).unwrap_or_else(|| root.text.clone());
        if roots.is_empty() || root.is_pattern && roots == [path::split_pattern(&written).0] {
            roots = vec![written];
        }
        for full in roots {
            if !self.is_secret(&full) {
                self.search_below(verb, &full, search);
            } else if !search.except.iter().take(MAX_FILTERS).any(|glob| fits(glob, &full))
                && (!root.is_pattern || self.would_show(search, &full))
            {
                self.uses_secret(verb, &full);
            }
        }
    }

    pub(super) fn search_below(&mut self, verb: &str, root: &str, search: &Search) {
        if !path::is_absolute(root) || matches!(self.disk().entry(root), Entry::File { .. } | Entry::Absent) {
            return;
        }
        let reaches_hidden = !search.skips_hidden && search.only.is_empty();
        let is_store = |store: &&str| path::is_within(&path::join(self.home(), store), root);
        let holds_state = self.is_here() && self.place.state.iter().any(|state| path::is_within(state, root));
        if reaches_hidden
            && (holds_state || [".config/gcloud", ".kube", ".docker", ".local/share/keyrings"].iter().any(is_store))
        {
            let deed = format!("{verb} all of {}, with the credentials in it", self.show(root));
            return self.flag(Hazard::SecretFile, &deed, self.target("folder", root));
        }
        if super::is_rebuilt(self.inner(root).unwrap_or_default()) {
            return;
        }
        let (mut secrets, mut is_seen) = (Vec::new(), false);
        self.walk(root, |this, full, is_folder| {
            is_seen = true;
            let name = path::name(full);
            if !is_folder && this.is_secret(full) && !search.skips(full) && search.wants(full) {
                secrets.push(full.to_owned());
            }
            is_folder && name != ".git" && !super::is_rebuilt(name) && !search.skips(full)
        });
        if !is_seen
            && reaches_hidden
            && !search.skips_ignored
            && self.inner(root) == Some("")
            && search.seeks_credentials()
        {
            let deed = "searches the whole project for credentials, with any .env file in it";
            return self.flag(Hazard::SecretFile, deed, self.target("folder", root));
        }
        for full in secrets {
            if self.would_show(search, &full)
                && !(search.skips_ignored && search.only.is_empty() && self.is_ignored(&full))
            {
                self.uses_secret(verb, &full);
            }
        }
    }

    fn would_show(&self, search: &Search, full: &str) -> bool {
        search.patterns.is_empty()
            || !self.can_look(PATTERN_COST)
            || self.disk().text(full).is_none_or(|text| search.finds_something_in(&text))
    }

    fn is_ignored(&mut self, full: &str) -> bool {
        let changes = self.changes_in(&self.repository_around(path::parent(full).unwrap_or(full))).unwrap_or_default();
        changes.iter().any(|change| change.kind == ChangeKind::Ignored && path::is_within(full, &change.path))
    }
}
