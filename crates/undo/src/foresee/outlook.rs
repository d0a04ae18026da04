//! Whether a call could be undone, as its question says beforehand. When in doubt, it claims less.

use std::collections::{BTreeSet, HashSet};
use std::path::Path;

use toolbooth_api::{Extent, Undoable, spell_path};
use toolbooth_core::Hazard;
use toolbooth_effects::{Access, Action, Reading};

use super::commands::{among, commands, git_command, program};
use super::scope::is_common;
use crate::git;
use crate::left::not_saved;
use crate::node::Gap;
use crate::snapshot::{Scope, Survey};
use crate::store::{Result, Store};

/// Programs that act on nothing but the files that the hazards see them name. What a wrapper runs is judged by itself.
const FILE_PROGRAMS: &str = "rm rmdir unlink mv cp ln mkdir touch chmod truncate tee sed patch find xargs env timeout \
    cd pushd popd pwd export set true false test [ : echo printf cat ls head tail grep rg sort uniq cut tr \
    wc diff stat du basename dirname date sleep jq";
/// Git's commands that change nothing but the repository and its work tree.
const LOCAL_GIT: &str = "add am apply branch checkout checkout-index cherry-pick clean commit config diff fetch \
    gc init log ls-files merge mv prune pull read-tree rebase remote reset restore rev-parse revert rm \
    show stash status switch tag update-ref";

pub fn cannot_be_undone(why: &str) -> Undoable {
    Undoable { extent: Extent::Nothing, headline: "Cannot be undone".into(), detail: Some(why.into()) }
}

fn part(why: String) -> Undoable {
    Undoable { extent: Extent::Part, headline: "May not be undone in full".into(), detail: Some(why) }
}

/// For a call that does nothing [beyond files](super::beyond_files). It blocks.
pub fn outlook(store: &Store, reading: &Reading, scope: &Scope, survey: &Survey) -> Result<Undoable> {
    let name = |path: &Path| {
        let inner = reading.project.iter().find_map(|project| path.strip_prefix(project).ok());
        spell_path(inner.filter(|inner| *inner != Path::new("")).unwrap_or(path))
    };
    let (mut written, mut is_unresolved) = (BTreeSet::new(), false);
    for effect in &reading.effects {
        if let Action::Path { access: Access::Write | Access::Delete, path, within, .. } = &effect.action {
            let path = path.as_ref().or(within.as_ref());
            is_unresolved |= path.is_none_or(|path| is_common(path));
            written.extend(path.map(Path::new));
        }
    }
    let (named, doubt) = (written.clone(), doubt(reading, is_unresolved));
    if doubt.is_some() {
        written.extend(scope.targets.iter().map(|target| target.path.as_path()));
    }
    let doubt = scope.remark.clone().or(doubt);
    let mut gaps = store.gaps(survey, written.iter().copied())?;
    // Git's packs are deleted only by a call that had them saved.
    let is_doomed = |path: &Path| scope.doomed.iter().any(|doomed| path.starts_with(doomed));
    gaps.retain(|(path, gap)| *gap != Gap::Special && (is_doomed(path) || !path.iter().any(|part| part == ".git")));
    if !gaps.is_empty()
        && commands(reading).next().is_some()
        && commands(reading).all(spares_untracked)
        && let [work_tree] = &reading.project[..]
        && written.iter().eq([&Path::new(work_tree)])
        && let Some(tracked) = git::tracked(work_tree.as_ref())
    {
        let folders: HashSet<_> = tracked.iter().flat_map(|file| file.ancestors()).collect();
        gaps.retain(|(path, _)| folders.contains(path.as_path()) || path.ancestors().any(|it| tracked.contains(it)));
    }
    let is_named = |path: &Path| path.ancestors().any(|folder| named.contains(folder));
    gaps.sort_by_key(|(path, gap)| {
        (*gap == Gap::Rebuilt && !written.contains(path.as_path()), !is_named(path), path.clone())
    });
    gaps.dedup();

    let told = |(path, gap): &(std::path::PathBuf, Gap)| format!("{} {}.", name(path), not_saved(*gap));
    let lost = gaps.first().filter(|(path, gap)| *gap != Gap::Rebuilt || written.contains(path.as_path()));
    Ok(match (lost, doubt) {
        (Some(lost), _)
            if written.len() == gaps.iter().filter(|(path, _)| written.contains(path.as_path())).count() =>
        {
            cannot_be_undone(&told(lost))
        }
        (Some(lost), None) => part(told(lost)),
        (Some(lost), Some(doubt)) if is_named(&lost.0) => part(format!("{doubt} {}", told(lost))),
        (Some((path, gap)), Some(doubt)) => {
            part(format!("{doubt} Should it change {}, that one {}.", name(path), not_saved(*gap)))
        }
        (None, Some(doubt)) => part(doubt),
        (None, None) => Undoable {
            extent: Extent::Whole,
            headline: "Can be undone".into(),
            detail: gaps
                .first()
                .map(|(path, _)| format!("Except in folders that are rebuilt, such as {}.", name(path))),
        },
    })
}

/// Why the call may do more than to change what was saved.
fn doubt(reading: &Reading, is_unresolved: bool) -> Option<String> {
    let saved = if reading.project.is_empty() { "Only the files that it names are" } else { "The project's files are" };
    let is_plain = |words: &&[String]| match git_command(words) {
        Some(command) => among(command, LOCAL_GIT),
        // A script may be one that was not read.
        None if among(program(words), "sh bash zsh") => words.get(1).is_some_and(|flag| among(flag, "-c -lc -ec")),
        None => among(program(words), FILE_PROGRAMS),
    };
    let sends = reading.effects.iter().any(|effect| matches!(effect.action, Action::Request { .. }));
    if let Some(words) = commands(reading).find(|words| !is_plain(words)) {
        let name = git_command(words).map_or_else(|| program(words).into(), |command| format!("git {command}"));
        Some(format!("{saved} saved, but `{name:.40}` may do more than change those."))
    } else if sends {
        Some("Its changes to files can be taken back, but not what it sends.".into())
    } else if !reading.is_described || reading.hazards().contains(&Hazard::Opaque) {
        Some(format!("{saved} saved, but it may do more than change those."))
    } else if is_unresolved {
        Some(format!("{saved} saved, but it may change others too."))
    } else {
        None
    }
}

/// Whether the command touches no file that git does not track. Another commit's files could replace such a one.
fn spares_untracked(words: &[String]) -> bool {
    let rest_is_among = |known: &str| words.iter().skip(2).all(|word| among(word, known));
    match git_command(words) {
        Some("status" | "diff" | "log") => true,
        Some("reset" | "checkout" | "restore" | "stash") => rest_is_among("--hard -q --quiet -f -- . HEAD"),
        _ => false,
    }
}
