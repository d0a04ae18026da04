//! An agent's text and paths, as they are shown.

use std::cell::Cell;
use std::path::{Component, Path};

use toolbooth_core::visible;

use crate::arguments::{absolute, real, short};
use crate::subject::Subject;

const LONGEST_TEXT: usize = 2000;
pub const MOST_ITEMS: usize = 50;

/// Makes an agent's text fit to show, and notes whether any was left out.
pub struct Display<'a> {
    pub redact: &'a dyn Fn(&str) -> String,
    pub cut: Cell<bool>,
}

impl Display<'_> {
    pub fn text(&self, text: &str) -> String {
        self.line(&(self.redact)(text))
    }

    /// Of text that is already redacted.
    pub fn line(&self, text: &str) -> String {
        let (start, rest) = text.split_at(text.floor_char_boundary(LONGEST_TEXT));
        self.cut.set(self.cut.get() || !rest.is_empty());
        format!("{}{}", visible(start), if rest.is_empty() { "" } else { "…" })
    }

    pub fn list<T>(&self, mut items: impl Iterator<Item = T>) -> Vec<T> {
        let shown = items.by_ref().take(MOST_ITEMS).collect();
        self.cut.set(self.cut.get() || items.next().is_some());
        shown
    }

    /// From the project where it is inside. A link is shown with where it leads.
    pub fn path(&self, text: &str, subject: &Subject) -> String {
        let Some(path) = absolute(text) else { return self.text(text) };
        let name = |path: &Path| {
            let inside = subject.project.iter().find_map(|root| path.strip_prefix(root).ok());
            let is_plain = |rest: &&Path| rest.components().next().is_some_and(|c| matches!(c, Component::Normal(_)));
            inside.filter(is_plain).map_or_else(|| short(path), |rest| rest.display().to_string())
        };
        let real = subject.own_disk.then(|| real(&path)).filter(|real| *real != path);
        self.text(&real.map_or_else(|| name(&path), |real| format!("{} → {}", name(&path), name(&real))))
    }
}
