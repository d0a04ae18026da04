//! The files that a call or a session changed.

use std::collections::BTreeMap;
use std::path::PathBuf;

use toolbooth_api::{ChangeKind, ChangedFile, ChangedFiles, spell_path};

use super::names::{self, Names, shown_as};
use crate::left::not_saved;
use crate::{Change, Kind, Node, Record, Result, Store};

const MAX_LISTED: usize = 1000;

/// Each path from before its first change to after its last, and the records that changed anything.
pub fn net_changes<'a>(store: &Store, records: &'a [Record]) -> Result<(Vec<Change>, Vec<&'a Record>)> {
    let (mut all, mut changed) = (BTreeMap::<PathBuf, Change>::new(), Vec::new());
    for record in records {
        let mut changes = store.changes(record.id)?;
        changes.retain(|change| !change.is_condition());
        changed.extend((!changes.is_empty()).then_some(record));
        for change in changes {
            if let Some(earlier) = all.get_mut(&change.path) {
                (earlier.after, earlier.is_undone) = (change.after, earlier.is_undone && change.is_undone);
            } else {
                all.insert(change.path.clone(), change);
            }
        }
    }
    Ok((all.into_values().filter(|change| !change.is_condition()).collect(), changed))
}

/// The changes that make up each row.
fn rows(changes: &[Change]) -> Vec<&[Change]> {
    let all: Vec<_> = changes.chunk_by(|one, other| shown_as(one) == shown_as(other)).collect();
    let is_shown = |at: &usize| !names::is_implied(&all[*at][0], all.get(at + 1).map(|next| &next[0]));
    (0..all.len()).filter(is_shown).map(|at| all[at]).collect()
}

pub fn count(store: &Store, records: &[Record]) -> Result<usize> {
    Ok(rows(&net_changes(store, records)?.0).len())
}

pub fn changed_files(store: &Store, records: &[Record]) -> Result<ChangedFiles> {
    let (changes, changed) = net_changes(store, records)?;
    let (rows, names) = (rows(&changes), Names::new(changes.iter().map(shown_as)));
    let mut undone_by = None;
    for record in &changed {
        undone_by = undone_by.max(store.undone_by(record.id)?);
    }
    let files = rows.iter().map(|row| file(row, &names));
    Ok(ChangedFiles {
        folder: names.folder(),
        total: rows.len(),
        can_undo: files.clone().any(|file| file.is_saved && !file.is_undone),
        files: files.take(MAX_LISTED).collect(),
        calls: changed.iter().filter_map(|record| record.call).collect(),
        notes: names::notes(store, records, &changed)?,
        undone_by,
    })
}

fn file(row: &[Change], names: &Names) -> ChangedFile {
    let first @ Change { before, after, kind, .. } = &row[0];
    let is_part = kind.is_gits() && *kind != Kind::GitFolder;
    let note = match (before, after) {
        _ if kind.is_gits() => Some(format!("Git: {}", names::git_parts(row.iter()))),
        (Node::Unsaved { gap, .. }, _) | (_, Node::Unsaved { gap, .. }) => Some(format!("It {}", not_saved(*gap))),
        (_, Node::Link(target)) | (Node::Link(target), Node::Absent) => {
            Some(format!("A link to {}", String::from_utf8_lossy(target)))
        }
        (Node::File(old), Node::File(new)) if old.mode != new.mode => {
            Some(format!("Mode {:o} to {:o}", old.mode, new.mode))
        }
        (Node::Folder(old), Node::Folder(new)) => Some(format!("Mode {:o} to {:o}", old.mode, new.mode)),
        _ => None,
    };
    let text = |node: &Node| node.file().map(|file| file.hash);
    let is_unsaved = |node: &Node| matches!(node, Node::Unsaved { .. });
    ChangedFile {
        path: spell_path(shown_as(first)),
        name: if kind.is_gits() { names.of(shown_as(first)) } else { names.of_change(first) },
        change: match () {
            () if before.is_absent() && !is_part => ChangeKind::Added,
            () if after.is_absent() && !is_part => ChangeKind::Deleted,
            () => ChangeKind::Changed,
        },
        note,
        has_diff: !kind.is_gits() && text(before) != text(after) && !is_unsaved(before) && !is_unsaved(after),
        is_saved: row.iter().any(|it| !is_unsaved(&it.before) && !matches!(it.after, Node::Unsaved { version: 0, .. })),
        is_undone: row.iter().all(|change| change.is_undone),
    }
}
