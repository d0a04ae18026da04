//! What must be saved before a call, as its effects tell.

use toolbooth_effects::{Access, Action, Reading};

use super::beyond::{beyond_files, goes_on};
use super::commands::{commands, git_command};
use crate::snapshot::{Scope, Target};

/// Git's commands that may delete objects for good.
const PRUNING: [&str; 7] = ["gc", "prune", "repack", "filter-branch", "filter-repo", "maintenance", "reflog"];
const GOES_ON: &str = "It goes on in the background, and from then on only the paths that it names are looked at.";

/// The paths that the call names, and the project if it may change more than those. Nothing if it changes no file of
/// this computer. `is_for_reading` tells whether the tool is known to be one that only reads.
pub fn scope(reading: &Reading, arguments: &str, is_for_reading: impl FnOnce() -> bool) -> Option<Scope> {
    if reading.only_reads || reading.effects.is_empty() && reading.lines.is_empty() {
        return None;
    }
    let runs = !reading.lines.is_empty() || commands(reading).next().is_some();
    let mut scope = Scope { is_exact: !runs, ..Scope::default() };
    let mut mentioned = Vec::new();
    for effect in &reading.effects {
        let Action::Path { access, path, written, is_recursive, elsewhere: None, within, .. } = &effect.action else {
            continue;
        };
        match (access, path) {
            (Access::Write | Access::Delete, None) => {
                scope.is_exact = false;
                let around = within.iter().filter(|folder| !is_common(folder));
                scope.targets.extend(around.map(|folder| Target { path: folder.into(), is_recursive: true }));
            }
            (Access::Write | Access::Delete, Some(path)) if !is_common(path) => {
                let is_recursive = *is_recursive || *access == Access::Delete || path.ends_with("/.git");
                scope.doomed.extend((*access == Access::Delete).then(|| path.into()));
                scope.targets.push(Target { path: path.into(), is_recursive });
            }
            // The effects do not call this a deletion, since git keeps a work tree that has changes unless forced.
            (_, Some(path)) if !is_common(path) && commands(reading).any(|words| removes_work_tree(words, written)) => {
                scope.targets.push(Target { path: path.into(), is_recursive: true });
            }
            (Access::Read, Some(path)) if !runs && !reading.is_described => mentioned.push(path),
            _ => {}
        }
    }
    // What such a tool does to a file that it is given is not known.
    if !mentioned.is_empty() && !is_for_reading() {
        scope.targets.extend(mentioned.into_iter().map(|path| Target { path: path.into(), is_recursive: false }));
    }
    let goes_on = goes_on(reading, arguments);
    scope.remark = beyond_files(reading).or(goes_on.then_some(GOES_ON)).map(Into::into);
    if goes_on {
        scope.watched = scope.targets.clone();
    }
    if !scope.is_exact {
        // Such as a linked work tree beside the project.
        scope.targets.extend(reading.creates.iter().map(|path| Target { path: path.into(), is_recursive: true }));
        scope.targets.extend(reading.project.iter().map(|folder| Target { path: folder.into(), is_recursive: true }));
        if commands(reading).filter_map(git_command).any(|command| PRUNING.contains(&command)) {
            scope.doomed.extend(reading.project.iter().map(Into::into));
        }
    }
    (!scope.is_exact || !scope.targets.is_empty()).then_some(scope)
}

fn removes_work_tree(words: &[String], folder: &str) -> bool {
    git_command(words) == Some("worktree")
        && words.iter().skip_while(|word| *word != "remove").any(|word| word == folder)
}

/// A folder such as `/tmp`, in which other programs' files come and go.
pub fn is_common(path: &str) -> bool {
    ["/tmp", "/var/tmp", "/private/tmp", "/private/var/tmp", "/dev/shm", "/usr", "/etc", "/var", "/opt"].contains(&path)
}
