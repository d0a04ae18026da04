//! A work tree is of no use without git's records of it, nor they without it. So one that is in use stays whole.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::round::{Round, Verdict};
use crate::change::Kind;
use crate::git;
use crate::left::Left;
use crate::node::Node;
use crate::saver::is_rebuilt;
use crate::store::Result;
use crate::view::View;

/// Leaves the records of a clone or a linked work tree that the call made or moved, if that work tree would not go with them.
pub fn leave_work_trees(round: &mut Round, view: &mut View, is_cautious: bool) -> Result<bool> {
    let mut needed = Vec::new();
    for (change, _) in round.all().filter(|(change, verdict)| change.kind.is_gits() && verdict.node().is_some()) {
        let records = match change.kind {
            Kind::GitFolder if round.deletes(&change.path) => Some(&*change.path),
            _ => change.path.parent().filter(|_| change.path.ends_with("gitdir") && change.before.file().is_some()),
        };
        let Some(tree) = records.and_then(git::work_tree) else { continue };
        let link = tree.join(".git");
        let is_out_of_reach = !round.deletes(&link) && !view.get(&link, Kind::File, &Node::Absent)?.is_absent();
        if is_out_of_reach || is_cautious && is_new_and_worked_in(round, view, &tree)? {
            needed.push((change.path.clone(), tree));
        }
    }
    Ok(round.leave(|change| needed.iter().find(|it| it.0 == change.path).map(|it| Left::WorkTree(it.1.clone()))))
}

/// An install or a build in it is no work.
fn is_new_and_worked_in(round: &Round, view: &mut View, tree: &Path) -> Result<bool> {
    if !round.get(tree).is_some_and(|(change, _)| change.before.is_absent()) {
        return Ok(false);
    }
    let is_foreign = |path: &PathBuf| round.verdict(path).is_none() && !is_rebuilt(path);
    for (change, verdict) in round.all().filter(|(change, _)| change.path.starts_with(tree) && !change.kind.is_gits()) {
        let is_work = match verdict {
            Verdict::Leave(Left::Edited) => true,
            Verdict::Leave(Left::NotEmpty) => view.children(&change.path)?.is_none_or(|all| all.iter().any(is_foreign)),
            _ => false,
        };
        if is_work {
            return Ok(true);
        }
    }
    Ok(false)
}

/// Leaves a branch that is checked out where it would be missed, and the files of a checkout that stays.
pub fn leave_checked_out(round: &mut Round, view: &View, is_cautious: bool) -> bool {
    let (mut in_use, mut work_trees) = (HashSet::new(), Vec::new());
    let moves =
        |head: &PathBuf| round.verdict(head).is_some_and(|it| it.node().is_some()) || view.planned.contains_key(head);
    for (change, verdict) in round.all() {
        let is_switch = change.kind == Kind::GitFile && change.path.ends_with("HEAD") && !change.is_condition();
        match verdict {
            Verdict::Set(_) if change.kind == Kind::GitRef => {
                let stays = |head: &PathBuf| change.together.as_ref() != Some(head) && !moves(head);
                in_use.extend(git::heads_on(&change.path).iter().any(stays).then(|| change.path.clone()));
            }
            Verdict::Leave(Left::GitMovedOn) if is_switch && change.after.file().is_some() && is_cautious => {
                work_trees.extend(change.path.parent().and_then(git::work_tree));
            }
            _ => {}
        }
    }
    round.leave(|change| match change.kind.is_gits() {
        true => in_use.contains(&change.path).then_some(Left::GitMovedOn),
        false => work_trees.iter().any(|tree| change.path.starts_with(tree)).then_some(Left::FollowsGit),
    })
}
