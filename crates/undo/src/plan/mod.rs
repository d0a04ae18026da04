//! Works out what an undo would do, and what it must leave. It changes no file.

mod checkouts;
mod copies;
mod round;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use self::copies::Copies;
use self::round::{Round, Verdict};
use crate::change::{Change, Kind, Timing};
use crate::git;
use crate::left::Left;
use crate::node::{File, Folder, Gap, Node};
use crate::records::{Record, RecordId};
use crate::saver::Saver;
use crate::store::{Lease, Limits, Result, Store};
use crate::system;
use crate::view::View;

/// A merge takes time that grows with the square of the lines that differ.
const MAX_MERGED_BYTES: u64 = 4 << 20;
const MAX_MERGED_LINES: usize = 30_000;
const FOLDER_MODE: u32 = 0o755;

#[derive(Clone, Default)]
pub struct Request {
    /// Oldest first.
    pub records: Vec<Record>,
    /// Only this path, and what is below it.
    pub only: Option<PathBuf>,
    /// Also takes back what is only left out of caution. See [`Left::is_caution`].
    pub anyway: bool,
}

pub struct Plan {
    /// Sorted by path.
    pub outcomes: Vec<Outcome>,
    /// The changes that no longer stand once it is carried out.
    pub(crate) settled: Vec<(RecordId, PathBuf)>,
    pub(crate) _lease: Lease,
}

/// What becomes of one path. Of several calls' changes to it, some may be taken back and some left.
#[derive(Clone, Debug)]
pub struct Outcome {
    /// From what is there now to what will be. The two are alike if nothing is done.
    pub step: Change,
    /// A later edit is kept in it.
    pub is_merged: bool,
    pub left: Option<Left>,
    /// What the undo does not reach, though the path goes back.
    pub aside: Option<Aside>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Aside {
    /// The file has other names, which keep its present text.
    HardLinked,
    /// This remote-tracking branch is where the branch is now.
    Pushed(PathBuf),
}

struct Planner<'a> {
    store: &'a Store,
    view: View<'a>,
    request: &'a Request,
    copies: Copies,
    outcomes: BTreeMap<PathBuf, Outcome>,
    settled: Vec<(RecordId, PathBuf)>,
}

impl Store {
    pub fn plan(&self, request: &Request, limits: &Limits) -> Result<Plan> {
        let view = View::new(Saver::for_undo(self, limits)?);
        let copies = Copies::new(self, &request.records)?;
        let mut planner =
            Planner { store: self, view, request, copies, outcomes: BTreeMap::new(), settled: Vec::new() };
        for record in request.records.iter().rev().filter(|record| record.ended.is_some()) {
            planner.take_back(record)?;
        }
        let Planner { mut view, outcomes, settled, .. } = planner;
        view.saver.flush()?;
        let matters = |outcome: &Outcome| outcome.left.is_some() || !outcome.step.is_condition();
        let outcomes = outcomes.into_values().filter(matters).map(|it| Outcome { aside: aside(&it.step), ..it });
        Ok(Plan { outcomes: outcomes.collect(), settled, _lease: view.saver.lease })
    }
}

fn aside(step: &Change) -> Option<Aside> {
    let (now, then) = (step.before.file()?, step.after.file()?);
    match step.kind {
        _ if now.hash == then.hash => None,
        Kind::GitRef => git::mirror_of(&step.path, &now.hash).map(Aside::Pushed),
        Kind::File => (system::names(&step.path.symlink_metadata().ok()?) > 1).then_some(Aside::HardLinked),
        _ => None,
    }
}

impl Planner<'_> {
    fn take_back(&mut self, record: &Record) -> Result<()> {
        let changes = self.store.changes(record.id)?;
        self.copies.weigh(record, &changes);
        let verdicts = changes.iter().map(|change| self.judge(record, change)).collect::<Result<_>>()?;
        let (mut round, is_cautious) = (Round { changes, verdicts }, !self.request.anyway);
        // Leaving one change may be a reason to leave another.
        while self.leave_blocked(&mut round)?
            | round.leave_tied()
            | checkouts::leave_work_trees(&mut round, &mut self.view, is_cautious)?
            | checkouts::leave_checked_out(&mut round, &self.view, is_cautious)
            | self.copies.leave_moved(&mut round)
            | (is_cautious && copies::leave_backups(&mut round, &mut self.view)?)
        {}

        for (change, verdict) in round.all() {
            match verdict {
                Verdict::Skip => continue,
                Verdict::Done => {}
                Verdict::Leave(why) => {
                    self.outcome(change)?.left.get_or_insert(why.clone());
                    continue;
                }
                Verdict::Set(node) | Verdict::Merge(node) => {
                    if !node.is_absent() {
                        self.make_parents(change)?;
                    } else if change.kind == Kind::GitFolder {
                        for path in self.leftovers(&round, &change.path, &change.path)?.unwrap_or_default() {
                            let leftover = Change { path, kind: Kind::GitFile, ..change.clone() };
                            self.set(&leftover, Node::Absent)?;
                        }
                    }
                    self.set(change, node.clone())?.is_merged |= matches!(verdict, Verdict::Merge(_));
                }
            }
            self.settled.push((record.id, change.path.clone()));
        }
        Ok(())
    }

    fn outcome(&mut self, change: &Change) -> Result<&mut Outcome> {
        let now = self.view.on_disk(&change.path, change.kind, &change.after)?;
        let kind = if change.kind == Kind::OnlyCopy { Kind::File } else { change.kind };
        let step = Change {
            before: now.clone(),
            after: now,
            kind,
            timing: Timing::During,
            is_undone: false,
            ..change.clone()
        };
        Ok(self.outcomes.entry(change.path.clone()).or_insert(Outcome {
            step,
            is_merged: false,
            left: None,
            aside: None,
        }))
    }

    fn set(&mut self, change: &Change, node: Node) -> Result<&mut Outcome> {
        self.view.planned.insert(change.path.clone(), node.clone());
        let outcome = self.outcome(change)?;
        outcome.step.after = node;
        Ok(outcome)
    }

    fn make_parents(&mut self, change: &Change) -> Result<()> {
        for folder in change.path.ancestors().skip(1) {
            if !self.view.get(folder, Kind::File, &Node::Absent)?.is_absent() {
                break;
            }
            let kind = if change.kind.is_gits() { Kind::GitFile } else { Kind::File };
            let made = Node::Folder(Folder { mode: FOLDER_MODE, ..Folder::default() });
            self.set(&Change::new(folder.into(), Node::Absent, Node::Absent, kind), made)?;
        }
        Ok(())
    }

    fn is_asked_for(&self, change: &Change) -> bool {
        let is_on_the_way = |only: &Path| only.starts_with(&change.path) && !change.after.is_folder();
        self.request.only.as_ref().is_none_or(|only| change.path.starts_with(only) || is_on_the_way(only))
    }

    /// What would become of this change by itself.
    fn judge(&mut self, record: &Record, change: &Change) -> Result<Verdict> {
        let Change { path, before, after, kind, .. } = change;
        if change.is_undone && !change.is_condition() || !self.is_asked_for(change) {
            return Ok(Verdict::Skip);
        }
        let now = self.view.get(path, *kind, after)?;
        if *kind == Kind::GitIndex {
            self.view.saver.flush()?;
        }
        let is = |node: &Node| git::is_same(self.store, *kind, &now, node);
        let is_locked = || kind.is_gits() && path.with_added_extension("lock").exists();
        let is_cautious = !self.request.anyway;
        Ok(match (before, after, &now) {
            _ if is(before) || *kind == Kind::GitObject && (before.is_absent() || !now.is_absent()) => Verdict::Done,
            (Node::Unsaved { gap: Gap::Rebuilt, .. }, _, Node::Folder(_)) => Verdict::Done,
            (Node::Unsaved { gap, .. }, ..) => Verdict::Leave(Left::NotSaved(*gap)),
            _ if record.is_unsure && is_cautious => Verdict::Leave(Left::Unsure),
            _ if change.timing == Timing::Early && is_cautious => Verdict::Leave(Left::Early),
            // To bring a file back loses nothing, whoever deleted it.
            _ if change.timing == Timing::Late && is_cautious && !after.is_absent() => Verdict::Leave(Left::Late),
            _ if is_cautious && self.copies.may_be_only_copy(self.store, change) => Verdict::Leave(Left::OnlyCopy),
            (_, Node::Unsaved { gap, version: 0 }, _) | (_, _, Node::Unsaved { gap, .. }) => {
                Verdict::Leave(Left::CannotKeep(*gap))
            }
            _ if is(after) && !is_locked() => Verdict::Set(before.clone()),
            // A mode that was set since stays.
            (Node::Folder(_), _, Node::Folder(_)) if !after.is_folder() => Verdict::Done,
            (Node::Absent, Node::Folder(_), Node::Folder(_)) => Verdict::Set(Node::Absent),
            _ if kind.is_gits() => Verdict::Leave(Left::GitMovedOn),
            (Node::File(before), Node::File(after), Node::File(now)) => {
                self.merge(before, after, now)?.map_or(Verdict::Leave(Left::Edited), Verdict::Merge)
            }
            (_, _, Node::Absent) => Verdict::Leave(Left::Gone),
            _ => Verdict::Leave(Left::Edited),
        })
    }

    /// The file as it is now, without the call's change. Nothing if the later edit touches the same lines.
    fn merge(&mut self, before: &File, after: &File, now: &File) -> Result<Option<Node>> {
        let mode = if now.mode == after.mode { before.mode } else { now.mode };
        if now.hash == after.hash {
            return Ok(Some(Node::File(File { mode, ..*before })));
        } else if before.hash == after.hash || before.hash == now.hash {
            return Ok(Some(Node::File(File { mode, ..*now })));
        }
        self.view.saver.flush()?;
        let text = |file: &File| {
            let text = (file.size <= MAX_MERGED_BYTES).then(|| self.store.read(file).ok())??;
            (!text.contains(&0) && text.iter().filter(|&&byte| byte == b'\n').count() <= MAX_MERGED_LINES)
                .then_some(text)
        };
        let merged = || diffy::merge_bytes(&text(after)?, &text(now)?, &text(before)?).ok();
        merged().map(|text| self.view.saver.text(text, mode).map(Node::File)).transpose()
    }

    /// Leaves a folder that would not be empty, and what has no folder to go in. Returns whether it left any.
    fn leave_blocked(&mut self, round: &mut Round) -> Result<bool> {
        let mut any = false;
        for at in (0..round.changes.len()).rev() {
            let Some(node) = round.verdicts[at].node() else { continue };
            let change = &round.changes[at];
            let mut why = if node.is_absent() { None } else { self.obstacle(round, &change.path)?.map(Left::NoFolder) };
            if change.after.is_folder() && !node.is_folder() && !self.would_be_empty(round, change)? {
                why = Some(match change.kind {
                    Kind::GitFolder => Left::GitMovedOn,
                    _ if node.is_absent() => Left::NotEmpty,
                    _ => Left::Edited,
                });
            }
            if let Some(why) = why {
                (round.verdicts[at], any) = (Verdict::Leave(why), true);
            }
        }
        Ok(any)
    }

    /// What is on the way to the path, and would be no folder.
    fn obstacle(&mut self, round: &Round, path: &Path) -> Result<Option<PathBuf>> {
        for folder in path.ancestors().skip(1) {
            let planned = round.verdict(folder).and_then(Verdict::node).cloned();
            match planned.map_or_else(|| self.view.get(folder, Kind::File, &Node::Absent), Ok)? {
                Node::Folder(_) => break,
                Node::Absent => {}
                _ => return Ok(Some(folder.into())),
            }
        }
        Ok(None)
    }

    fn would_be_empty(&mut self, round: &Round, folder: &Change) -> Result<bool> {
        let repository =
            folder.together.as_deref().filter(|top| round.verdict(top).is_some() && folder.path.starts_with(top));
        if let Some(repository) = repository {
            return Ok(self.leftovers(round, repository, &folder.path)?.is_some());
        }
        Ok(self.view.children(&folder.path)?.is_some_and(|children| children.iter().all(|child| round.deletes(child))))
    }

    /// The objects and logs that go with a repository that the call made. Nothing if it holds anything else.
    fn leftovers(&mut self, round: &Round, repository: &Path, folder: &Path) -> Result<Option<Vec<PathBuf>>> {
        let Some(children) = self.view.children(folder)? else { return Ok(None) };
        let mut found = Vec::new();
        for path in children {
            let goes = round.deletes(&path);
            let is_bookkeeping = path.strip_prefix(repository).is_ok_and(git::is_bookkeeping);
            match self.view.get(&path, Kind::GitFile, &Node::Absent)? {
                Node::Folder(_) => match self.leftovers(round, repository, &path)? {
                    Some(inner) => found.extend(inner),
                    None => return Ok(None),
                },
                Node::File(_) if is_bookkeeping => {}
                _ if goes => {}
                _ => return Ok(None),
            }
            found.extend((!goes).then_some(path));
        }
        Ok(Some(found))
    }
}

impl Plan {
    /// The same for two plans that would do the same.
    pub fn digest(&self) -> String {
        let mut hasher = blake3::Hasher::new();
        for Outcome { step, .. } in self.outcomes.iter().filter(|outcome| !outcome.step.is_condition()) {
            hasher.update(step.path.as_os_str().as_encoded_bytes()).update(&[0, u8::from(step.after.is_absent())]);
            hasher.update(&step.after.file().map(|file| file.hash).unwrap_or_default());
        }
        hasher.finalize().to_hex()[..32].into()
    }
}
