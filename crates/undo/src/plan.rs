//! Works out what an undo would do, and what it must leave. It changes no file.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};

use crate::change::{Change, Kind};
use crate::git;
use crate::node::{File, Folder, Gap, Hash, Node};
use crate::records::{Record, RecordId};
use crate::saver::Saver;
use crate::store::{Lease, Limits, Result, SMALL, Store};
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
}

/// Why a change is not taken back.
#[derive(Clone, Debug, PartialEq)]
pub enum Left {
    /// It has changed since, and the two changes cannot be merged.
    Edited,
    /// It has been deleted or moved since.
    Gone,
    /// What was there before was not saved.
    NotSaved(Gap),
    /// What is there now cannot be saved, so it would be lost.
    CannotKeep(Gap),
    /// The call's end was not seen, so the change may be the user's.
    Unsure,
    /// It was changed before the call began to run.
    Early,
    OnlyCopy,
    /// It came with a checkout or a clone, which cannot be taken back.
    FollowsGit,
    /// It holds what was at this path, which does not come back.
    MovedFrom(PathBuf),
    /// This, on the way to it, is no folder now.
    NoFolder(PathBuf),
    /// The call made the folder, which now holds something else too.
    NotEmpty,
    /// Git has been used since, or is in use.
    GitMovedOn,
    /// It was tried, with this error.
    Failed(String),
}

impl Left {
    /// Whether the change could be taken back, but perhaps should not be.
    pub fn is_caution(&self) -> bool {
        matches!(self, Self::Unsure | Self::Early | Self::OnlyCopy | Self::FollowsGit)
    }
}

#[derive(Clone, PartialEq)]
enum Verdict {
    /// Not asked for, or undone before.
    Skip,
    /// It is as it was before the call.
    Done,
    Set(Node),
    Merge(Node),
    Leave(Left),
}

impl Verdict {
    fn node(&self) -> Option<&Node> {
        if let Self::Set(node) | Self::Merge(node) = self { Some(node) } else { None }
    }
}

struct Planner<'a> {
    store: &'a Store,
    view: View<'a>,
    request: &'a Request,
    stranded: Stranded,
    /// When a file that was not saved was last deleted. What earlier calls made may be an archive of it.
    last_loss: Option<i64>,
    outcomes: BTreeMap<PathBuf, Outcome>,
    settled: Vec<(RecordId, PathBuf)>,
}

/// One record's changes, and what is to become of each.
struct Round {
    changes: Vec<Change>,
    verdicts: Vec<Verdict>,
}

impl Round {
    fn verdict(&self, path: &Path) -> Option<&Verdict> {
        self.changes.binary_search_by(|change| change.path.as_path().cmp(path)).ok().map(|at| &self.verdicts[at])
    }

    fn all(&self) -> impl Iterator<Item = (&Change, &Verdict)> {
        self.changes.iter().zip(&self.verdicts)
    }
}

impl Store {
    pub fn plan(&self, request: &Request, limits: &Limits) -> Result<Plan> {
        let view = View::new(Saver::for_undo(self, limits)?);
        let last_loss = request.records.first().map(|record| self.last_loss(record.id)).transpose()?.flatten();
        let mut planner = Planner {
            store: self,
            view,
            request,
            stranded: Stranded::default(),
            last_loss,
            outcomes: BTreeMap::new(),
            settled: Vec::new(),
        };
        for record in request.records.iter().rev().filter(|record| record.ended.is_some()) {
            planner.take_back(record)?;
        }
        let Planner { mut view, outcomes, settled, .. } = planner;
        view.saver.flush()?;
        let matters = |outcome: &Outcome| outcome.left.is_some() || !outcome.step.is_condition();
        Ok(Plan { outcomes: outcomes.into_values().filter(matters).collect(), settled, _lease: view.saver.lease })
    }
}

impl Planner<'_> {
    fn take_back(&mut self, record: &Record) -> Result<()> {
        let changes = self.store.changes(record.id)?;
        let verdicts = changes.iter().map(|change| self.judge(record, change)).collect::<Result<_>>()?;
        let mut round = Round { changes, verdicts };
        // Leaving one change may be a reason to leave another.
        while self.leave_blocked(&mut round)?
            | leave_tied(&mut round)
            | self.leave_checked_out(&mut round)
            | leave_moved(&mut round, &mut self.stranded)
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
        let step =
            Change { before: now.clone(), after: now, kind, is_early: false, is_undone: false, ..change.clone() };
        Ok(self.outcomes.entry(change.path.clone()).or_insert(Outcome { step, is_merged: false, left: None }))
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
        Ok(match (before, after, &now) {
            _ if is(before) || *kind == Kind::GitObject && (before.is_absent() || !now.is_absent()) => Verdict::Done,
            (Node::Unsaved { gap: Gap::Rebuilt, .. }, _, Node::Folder(_)) => Verdict::Done,
            (Node::Unsaved { gap, .. }, ..) => Verdict::Leave(Left::NotSaved(*gap)),
            _ if record.is_unsure && !self.request.anyway => Verdict::Leave(Left::Unsure),
            _ if change.is_early && !self.request.anyway => Verdict::Leave(Left::Early),
            _ if !self.request.anyway && self.may_be_only_copy(record, change) => Verdict::Leave(Left::OnlyCopy),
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

    fn may_be_only_copy(&self, record: &Record, change: &Change) -> bool {
        let is_archive = || match &change.after {
            Node::File(file) => {
                file.size > SMALL / 4 || self.store.read(file).is_ok_and(|text| str::from_utf8(&text).is_err())
            }
            other => matches!(other, Node::Unsaved { version: 1.., .. }),
        };
        change.kind == Kind::OnlyCopy || change.kind == Kind::File && record.ended <= self.last_loss && is_archive()
    }

    /// Leaves a branch that is checked out where it would be missed, and the files of a checkout that stays.
    fn leave_checked_out(&self, round: &mut Round) -> bool {
        let (mut in_use, mut work_trees) = (HashSet::new(), Vec::new());
        for (change, verdict) in round.all() {
            let moves = |head: &PathBuf| {
                round.verdict(head).is_some_and(|it| it.node().is_some()) || self.view.planned.contains_key(head)
            };
            let is_switch = change.kind == Kind::GitFile && change.path.ends_with("HEAD") && !change.is_condition();
            match verdict {
                Verdict::Set(_) if change.kind == Kind::GitRef => {
                    let stays = |head: &PathBuf| change.together.as_ref() != Some(head) && !moves(head);
                    in_use.extend(git::heads_on(&change.path).iter().any(stays).then(|| change.path.clone()));
                }
                Verdict::Leave(Left::GitMovedOn)
                    if is_switch && change.after.file().is_some() && !self.request.anyway =>
                {
                    work_trees.extend(change.path.parent().and_then(git::work_tree));
                }
                _ => {}
            }
        }
        leave(round, |change| match change.kind.is_gits() {
            true => in_use.contains(&change.path).then_some(Left::GitMovedOn),
            false => work_trees.iter().any(|tree| change.path.starts_with(tree)).then_some(Left::FollowsGit),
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
        let goes = |path: &PathBuf| round.verdict(path).and_then(Verdict::node).is_some_and(Node::is_absent);
        Ok(self.view.children(&folder.path)?.is_some_and(|children| children.iter().all(goes)))
    }

    /// The objects and logs that go with a repository that the call made. Nothing if it holds anything else.
    fn leftovers(&mut self, round: &Round, repository: &Path, folder: &Path) -> Result<Option<Vec<PathBuf>>> {
        let Some(children) = self.view.children(folder)? else { return Ok(None) };
        let mut found = Vec::new();
        for path in children {
            let goes = round.verdict(&path).and_then(Verdict::node).is_some_and(Node::is_absent);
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

/// Turns each verdict that would change something, and for which there is a reason, to leaving it.
fn leave(round: &mut Round, reason: impl Fn(&Change) -> Option<Left>) -> bool {
    let mut any = false;
    for (change, verdict) in round.changes.iter().zip(&mut round.verdicts) {
        if let Some(why) = verdict.node().and_then(|_| reason(change)) {
            (*verdict, any) = (Verdict::Leave(why), true);
        }
    }
    any
}

/// Leaves what must go back together with something that does not.
fn leave_tied(round: &mut Round) -> bool {
    let stays = |(change, verdict): &(&Change, &Verdict)| match verdict {
        Verdict::Skip => !change.is_undone,
        // A repository without one of its packs is better than none.
        Verdict::Leave(why) => !matches!(why, Left::NotSaved(_)),
        _ => false,
    };
    let broken: HashSet<PathBuf> =
        round.all().filter(stays).filter_map(|(change, _)| change.together.clone()).collect();
    leave(round, |change| change.together.as_ref().is_some_and(|key| broken.contains(key)).then_some(Left::GitMovedOn))
}

/// Where the files were that do not come back, in this record or a later one.
#[derive(Default)]
struct Stranded {
    by_origin: HashMap<u64, PathBuf>,
    by_text: HashMap<Hash, PathBuf>,
}

/// Leaves a file that was moved or copied from a path that does not come back, since nothing else has its text.
fn leave_moved(round: &mut Round, stranded: &mut Stranded) -> bool {
    for (change, verdict) in round.all().filter(|(change, _)| !change.is_undone && !change.is_condition()) {
        let is_left = matches!(verdict, Verdict::Leave(_));
        let Some(file) = change.before.file().filter(|_| is_left || *verdict == Verdict::Skip) else { continue };
        if file.origin != 0 && change.after.file().is_none_or(|after| after.origin != file.origin) {
            stranded.by_origin.insert(file.origin, change.path.clone());
        }
        if is_left && file.size > 0 && !change.kind.is_gits() {
            stranded.by_text.insert(file.hash, change.path.clone());
        }
    }
    let returning: HashSet<Hash> = round.verdicts.iter().filter_map(|it| Some(it.node()?.file()?.hash)).collect();
    leave(round, |change| {
        let file = change.after.file().filter(|after| change.before.file().is_none_or(|old| old.hash != after.hash))?;
        let by_text = || stranded.by_text.get(&file.hash).filter(|_| !returning.contains(&file.hash));
        let from = stranded.by_origin.get(&file.origin).or_else(by_text);
        from.filter(|from| **from != change.path).cloned().map(Left::MovedFrom)
    })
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
