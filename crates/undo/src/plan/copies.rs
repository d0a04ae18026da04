//! A file that a call made may be the last place that has some text: a moved file, a backup or an archive.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use super::round::{Round, Verdict};
use crate::change::{Change, Kind};
use crate::left::Left;
use crate::node::{Hash, Node};
use crate::records::Record;
use crate::store::{Result, Store};
use crate::view::View;

/// A call that writes less text than this is not taken to have copied a file that was too large to save.
const BULK: u64 = 256 << 10;
const BACKUP_ENDINGS: [&str; 5] = [".bak", ".backup", ".orig", ".old", "~"];

#[derive(Default)]
pub struct Copies {
    /// Where the files were that do not come back, in this record or a later one.
    by_origin: HashMap<u64, PathBuf>,
    by_text: HashMap<Hash, PathBuf>,
    /// When something that was not saved was last lost. What was made until then may be an archive of it.
    last_loss: Option<i64>,
    /// Of the record at hand: whether it ended by then, and whether it wrote much. `split` makes many small files.
    is_before_loss: bool,
    is_bulky: bool,
}

impl Copies {
    pub fn new(store: &Store, records: &[Record]) -> Result<Self> {
        let last_loss = records.iter().find(|record| record.failure.is_none()).map(|record| store.last_loss(record.id));
        Ok(Self { last_loss: last_loss.transpose()?.flatten(), ..Self::default() })
    }

    /// Turns to the next record.
    pub fn weigh(&mut self, record: &Record, changes: &[Change]) {
        let written = changes.iter().filter(|it| !it.kind.is_gits()).filter_map(|it| Some(it.after.file()?.size));
        (self.is_before_loss, self.is_bulky) = (record.ended <= self.last_loss, written.sum::<u64>() > BULK);
    }

    pub fn may_be_only_copy(&self, store: &Store, change: &Change) -> bool {
        let is_archive = || match &change.after {
            Node::File(file) => self.is_bulky || store.read(file).is_ok_and(|text| str::from_utf8(&text).is_err()),
            other => matches!(other, Node::Unsaved { version: 1.., .. }),
        };
        change.kind == Kind::OnlyCopy || change.kind == Kind::File && self.is_before_loss && is_archive()
    }

    /// Leaves a file that was moved or copied from a path that does not come back, since nothing else has its text.
    pub fn leave_moved(&mut self, round: &mut Round) -> bool {
        for (change, verdict) in round.all().filter(|(change, _)| !change.is_undone && !change.is_condition()) {
            let is_left = matches!(verdict, Verdict::Leave(_));
            let Some(file) = change.before.file().filter(|_| is_left || *verdict == Verdict::Skip) else { continue };
            if file.origin != 0 && change.after.file().is_none_or(|after| after.origin != file.origin) {
                self.by_origin.insert(file.origin, change.path.clone());
            }
            if is_left && file.size > 0 && !change.kind.is_gits() {
                self.by_text.insert(file.hash, change.path.clone());
            }
        }
        let returning: HashSet<Hash> = round.verdicts.iter().filter_map(|it| Some(it.node()?.file()?.hash)).collect();
        round.leave(|change| {
            let file =
                change.after.file().filter(|after| change.before.file().is_none_or(|old| old.hash != after.hash))?;
            let by_text = || self.by_text.get(&file.hash).filter(|_| !returning.contains(&file.hash));
            let from = self.by_origin.get(&file.origin).or_else(by_text);
            from.filter(|from| **from != change.path).cloned().map(Left::MovedFrom)
        })
    }
}

/// Leaves `a.bak`, or a file in `src.bak`, if the one that it is named after would not have the same text.
pub fn leave_backups(round: &mut Round, view: &mut View) -> Result<bool> {
    let mut needed = HashMap::new();
    for (change, verdict) in round.all().filter(|(change, _)| change.kind == Kind::File) {
        let (Verdict::Set(Node::Absent), Node::File(copy)) = (verdict, &change.after) else { continue };
        let Some(original) = original_of(round, &change.path) else { continue };
        let planned = round.verdict(&original).and_then(Verdict::node).cloned();
        let then = planned.map_or_else(|| view.get(&original, Kind::File, &Node::Absent), Ok)?;
        let is_calls_own = round.get(&original).is_some_and(|it| it.0.before.is_absent());
        if copy.size > 0 && !is_calls_own && then.file().is_none_or(|it| it.hash != copy.hash) {
            needed.insert(change.path.clone(), original);
        }
    }
    Ok(round.leave(|change| needed.get(&change.path).cloned().map(Left::Backup)))
}

fn original_of(round: &Round, copy: &Path) -> Option<PathBuf> {
    copy.ancestors().take_while(|path| round.verdict(path).is_some()).find_map(|path| {
        let name = path.file_name()?.to_str()?;
        let stem = BACKUP_ENDINGS.iter().find_map(|ending| name.strip_suffix(ending)).filter(|it| !it.is_empty())?;
        Some(path.with_file_name(stem).iter().chain(copy.strip_prefix(path).ok()?).collect())
    })
}
