//! Whether a call could be undone, as its question says beforehand. When in doubt, it claims less.

use std::collections::BTreeSet;
use std::path::Path;

use toolbooth_api::{Extent, Undoable, spell_path};
use toolbooth_core::Hazard;
use toolbooth_effects::{Access, Action, Reading, SqlKind};
use toolbooth_undo::{Gap, Result, Scope, Snapshot, Store};

use super::scope::{commands, git_command, is_shared, program};
use super::words::not_saved;

/// Programs that act on nothing but the files that the hazards see them name. What a wrapper runs is judged by itself.
const FILE_PROGRAMS: &str = "rm rmdir unlink mv cp ln mkdir touch chmod truncate tee sed patch find xargs env timeout \
    cd pushd popd pwd export set true false test [ : echo printf cat ls head tail grep rg sort uniq cut tr \
    wc diff stat du basename dirname date sleep jq";
/// Git's commands that change nothing but the repository and its work tree.
const LOCAL_GIT: &str = "add am apply branch checkout checkout-index cherry-pick clean commit config diff fetch \
    gc init log ls-files merge mv prune pull read-tree rebase remote reset restore rev-parse revert rm \
    show stash status switch tag update-ref";

pub fn nothing(why: &str) -> Undoable {
    Undoable { extent: Extent::Nothing, headline: "Cannot be undone".into(), detail: Some(why.into()) }
}

fn part(why: String) -> Undoable {
    Undoable { extent: Extent::Part, headline: "May not be undone in full".into(), detail: Some(why) }
}

fn among(word: &str, list: &str) -> bool {
    list.split_whitespace().any(|known| known == word)
}

/// What the call does that no file can take back.
pub fn beyond_files(reading: &Reading) -> Option<&'static str> {
    const DATABASE: &str = "It changes a database.";
    const OUTSIDE: &str = "It changes something outside the files that are saved.";
    let by_effect = reading.effects.iter().find_map(|effect| match &effect.action {
        Action::Sql { statement, .. } if statement.kind > SqlKind::Session => Some(DATABASE),
        Action::Message { .. } => Some("It sends a message."),
        Action::Payment { .. } => Some("It moves money."),
        Action::Path { access: Access::Write | Access::Delete, elsewhere: Some(_), .. } => {
            Some("It changes files that are not on this computer's disk.")
        }
        Action::Command { words, .. } => match git_command(words)? {
            "push" => Some("It pushes to another repository."),
            "config" if words.iter().any(|word| word == "--global" || word == "--system") => Some(OUTSIDE),
            _ => None,
        },
        _ => None,
    });
    by_effect.or_else(|| {
        reading.findings.iter().find_map(|finding| match finding.hazard {
            Hazard::WipeData | Hazard::ChangeData => Some(DATABASE),
            Hazard::RewriteRemote => Some("It changes a remote repository."),
            Hazard::Infrastructure => Some("It changes a cloud or a cluster."),
            Hazard::Publish => Some("It publishes or deploys."),
            Hazard::System => Some("It changes this computer."),
            Hazard::OutsideProject if finding.target.key.starts_with("command:") => Some(OUTSIDE),
            _ => None,
        })
    })
}

/// For a call that does nothing [`beyond_files`], and whose scope has been saved. It blocks.
pub fn of(store: &Store, reading: &Reading, scope: &Scope, saved: &Snapshot) -> Result<Undoable> {
    let name = |path: &Path| {
        let inner = reading.project.iter().find_map(|project| path.strip_prefix(project).ok());
        spell_path(inner.filter(|inner| *inner != Path::new("")).unwrap_or(path))
    };
    let (mut written, mut is_unresolved) = (BTreeSet::new(), false);
    for effect in &reading.effects {
        if let Action::Path { access: Access::Write | Access::Delete, path, within, .. } = &effect.action {
            let path = path.as_ref().or(within.as_ref());
            is_unresolved |= path.is_none_or(|path| is_shared(path));
            written.extend(path.map(Path::new));
        }
    }
    let doubt = doubt(reading, is_unresolved);
    if doubt.is_some() {
        written.extend(scope.targets.iter().map(|target| target.path.as_path()));
    }
    let mut gaps = Vec::new();
    for path in &written {
        gaps.extend(store.gaps(saved, path)?);
    }
    // Git's packs are deleted only by a call that had them saved.
    let is_doomed = |path: &Path| scope.doomed.iter().any(|doomed| path.starts_with(doomed));
    gaps.retain(|(path, gap)| *gap != Gap::Special && (is_doomed(path) || !path.iter().any(|part| part == ".git")));
    gaps.sort_by_key(|(path, gap)| (*gap == Gap::Rebuilt && !written.contains(path.as_path()), path.clone()));
    gaps.dedup();

    let told = |(path, gap): &(std::path::PathBuf, Gap)| format!("{} {}.", name(path), not_saved(*gap));
    let lost = gaps.first().filter(|(path, gap)| *gap != Gap::Rebuilt || written.contains(path.as_path()));
    Ok(match (lost, doubt) {
        (Some(lost), _) if written.iter().all(|path| gaps.iter().any(|(gap, _)| gap == path)) => nothing(&told(lost)),
        (Some(lost), None) => part(told(lost)),
        (Some(lost), Some(doubt)) => part(format!("{doubt} {}", told(lost))),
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
