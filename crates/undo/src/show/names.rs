//! The words that the list of changes and an undo's report share.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use toolbooth_api::spell_path;

use crate::{Change, Gap, Kind, Node, Record, Result, Store};

const MAX_NOTES: usize = 6;
const MAX_PARTS: usize = 4;

/// Names paths from the folder that they all lie in.
pub struct Names(PathBuf);

impl Names {
    pub fn new<'a>(paths: impl Iterator<Item = &'a Path>) -> Self {
        let shared =
            |one: &'a Path, other: &'a Path| one.ancestors().find(|it| other.starts_with(it)).unwrap_or("".as_ref());
        Self(paths.filter_map(Path::parent).reduce(shared).unwrap_or("".as_ref()).into())
    }

    pub fn folder(&self) -> String {
        spell_path(&self.0)
    }

    pub fn of(&self, path: &Path) -> String {
        spell_path(path.strip_prefix(&self.0).ok().filter(|inner| *inner != Path::new("")).unwrap_or(path))
    }

    /// A folder's name ends in a slash.
    pub fn of_change(&self, change: &Change) -> String {
        let is_folder = |node: &Node| node.is_folder() || matches!(node, Node::Unsaved { gap: Gap::Rebuilt, .. });
        let shown = if change.after.is_absent() { &change.before } else { &change.after };
        self.of(&change.path) + if is_folder(shown) { "/" } else { "" }
    }
}

/// The path under which the change is shown. All of a repository's records are shown as one.
pub fn shown_as(change: &Change) -> &Path {
    let is_top = |folder: &&Path| folder.as_os_str().as_encoded_bytes().ends_with(b".git");
    change.kind.is_gits().then(|| change.path.ancestors().filter(is_top).last()).flatten().unwrap_or(&change.path)
}

/// Whether the change is only that of a folder which comes or goes with `next`, the change after it.
pub fn is_implied(change: &Change, next: Option<&Change>) -> bool {
    (change.before.is_absent() || change.after.is_absent())
        && next.is_some_and(|next| next.path.starts_with(&change.path))
}

/// What these changes to a repository's records amount to: "the branch main, staged changes".
pub fn git_parts<'a>(changes: impl Iterator<Item = &'a Change>) -> String {
    let mut parts = BTreeSet::new();
    for change in changes {
        let inner = spell_path(change.path.strip_prefix(shown_as(change)).unwrap_or(&change.path)).replace('\\', "/");
        let after = |prefix: &str| inner.split_once(prefix).map(|(_, name)| name);
        parts.insert(match change.kind {
            Kind::GitFolder if inner.is_empty() => return "the whole repository".into(),
            _ if change.before.is_folder() || change.after.is_folder() => continue,
            Kind::GitRef => match (after("refs/heads/"), after("refs/tags/")) {
                (Some(branch), _) if change.after.is_absent() => (0, format!("the branch {branch} is deleted")),
                (Some(branch), _) => (0, format!("the branch {branch}")),
                (_, Some(tag)) if change.after.is_absent() => (1, format!("the tag {tag} is deleted")),
                (_, Some(tag)) => (1, format!("the tag {tag}")),
                _ if inner.ends_with("refs/stash") => (2, "stashes".into()),
                _ => (6, "other references".into()),
            },
            Kind::GitIndex => (3, "staged changes".into()),
            Kind::GitObject => (7, "history".into()),
            _ if inner.ends_with("refs/stash") => (2, "stashes".into()),
            _ if inner == "HEAD" => (0, "what is checked out".into()),
            _ if inner == "config" => (4, "settings".into()),
            _ if inner.starts_with("hooks/") => (5, "hooks".into()),
            _ => (8, "other records".into()),
        });
    }
    let more = parts.len().checked_sub(MAX_PARTS).filter(|&more| more > 0).map(|more| format!("and {more} more"));
    let parts: Vec<_> = parts.into_iter().take(MAX_PARTS).map(|(_, words)| words).chain(more).collect();
    if parts.is_empty() { "other records".into() } else { parts.join(", ") }
}

fn title(record: &Record) -> String {
    record.call.map_or_else(|| format!("Undo u{}", record.id), |call| format!("Call {call}"))
}

/// Why none of the record's changes can be taken back now.
pub fn unusable(record: &Record) -> Option<String> {
    match (&record.failure, record.ended) {
        (Some(why), _) => Some(format!("{} cannot be undone, since {why}.", title(record))),
        (None, None) => Some(format!("{} has not ended, so what it changes is not known yet.", title(record))),
        (None, Some(_)) => None,
    }
}

/// What is missing from these records' changes, or may be among them wrongly. `changed` are those that have any.
pub fn notes(store: &Store, records: &[Record], changed: &[&Record]) -> Result<Vec<String>> {
    let mut notes: Vec<_> = records.iter().filter_map(unusable).collect();
    notes.extend(records.iter().filter_map(|record| {
        Some(format!("{} did more than can be taken back. {}", title(record), record.remark.as_ref()?))
    }));
    let own: BTreeSet<_> = records.iter().map(|record| record.id).collect();
    for record in changed {
        if record.is_unsure {
            notes.push(format!(
                "{} was interrupted, or reported its end late. Its changes may be incomplete, and may include your own.",
                title(record)
            ));
        }
        let others = if record.call.is_some() { store.beside(record)? } else { Vec::new() };
        let is_suspect = |other: &&Record| !own.contains(&other.id) && !other.is_exact && !record.is_exact;
        for other in others.iter().filter(is_suspect) {
            if store.share_a_path(record.id, other.id)? {
                notes.push(format!("{} ran at the same time, so some of these changes may be its own.", title(other)));
            }
        }
    }
    notes.dedup();
    if notes.len() > MAX_NOTES {
        let more = notes.drain(MAX_NOTES - 1..).count();
        notes.push(format!("There are such notes on {more} more calls."));
    }
    Ok(notes)
}
