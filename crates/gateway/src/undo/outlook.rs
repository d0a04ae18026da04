//! Whether a call could be undone, as its question says beforehand. When in doubt, it claims less.

use std::collections::{BTreeSet, HashSet};
use std::path::Path;

use toolbooth_api::{Extent, Undoable, spell_path};
use toolbooth_core::Hazard;
use toolbooth_effects::{Access, Action, Reading, SqlKind};
use toolbooth_undo::{Gap, Result, Scope, Store, Survey};

use super::scope::{commands, git_command, is_common, program};
use super::words::not_saved;

/// Programs that act on nothing but the files that the hazards see them name. What a wrapper runs is judged by itself.
const FILE_PROGRAMS: &str = "rm rmdir unlink mv cp ln mkdir touch chmod truncate tee sed patch find xargs env timeout \
    cd pushd popd pwd export set true false test [ : echo printf cat ls head tail grep rg sort uniq cut tr \
    wc diff stat du basename dirname date sleep jq";
/// Git's commands that change nothing but the repository and its work tree.
const LOCAL_GIT: &str = "add am apply branch checkout checkout-index cherry-pick clean commit config diff fetch \
    gc init log ls-files merge mv prune pull read-tree rebase remote reset restore rev-parse revert rm \
    show stash status switch tag update-ref";

const GOES_ON: &str = "It goes on in the background, and what it changes from then on is not noted.";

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

/// For a call that does nothing [`beyond_files`]. It blocks.
pub fn of(store: &Store, reading: &Reading, scope: &Scope, survey: &Survey) -> Result<Undoable> {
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
    let doubt = scope.remark.clone().or_else(|| doubt(reading, is_unresolved));
    if doubt.is_some() {
        written.extend(scope.targets.iter().map(|target| target.path.as_path()));
    }
    let mut gaps = store.gaps(survey, written.iter().copied())?;
    // Git's packs are deleted only by a call that had them saved.
    let is_doomed = |path: &Path| scope.doomed.iter().any(|doomed| path.starts_with(doomed));
    gaps.retain(|(path, gap)| *gap != Gap::Special && (is_doomed(path) || !path.iter().any(|part| part == ".git")));
    if !gaps.is_empty()
        && commands(reading).next().is_some()
        && commands(reading).all(spares_untracked)
        && let [work_tree] = &reading.project[..]
        && written.iter().eq([&Path::new(work_tree)])
        && let Some(tracked) = toolbooth_undo::tracked(work_tree.as_ref())
    {
        let folders: HashSet<_> = tracked.iter().flat_map(|file| file.ancestors()).collect();
        gaps.retain(|(path, _)| folders.contains(path.as_path()) || path.ancestors().any(|it| tracked.contains(it)));
    }
    gaps.sort_by_key(|(path, gap)| (*gap == Gap::Rebuilt && !written.contains(path.as_path()), path.clone()));
    gaps.dedup();

    let told = |(path, gap): &(std::path::PathBuf, Gap)| format!("{} {}.", name(path), not_saved(*gap));
    let lost = gaps.first().filter(|(path, gap)| *gap != Gap::Rebuilt || written.contains(path.as_path()));
    Ok(match (lost, doubt) {
        (Some(lost), _)
            if written.len() == gaps.iter().filter(|(path, _)| written.contains(path.as_path())).count() =>
        {
            nothing(&told(lost))
        }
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

/// Whether the command touches no file that git does not track. Another commit's files could replace such a one.
fn spares_untracked(words: &[String]) -> bool {
    let rest_is_among = |known: &str| words.iter().skip(2).all(|word| among(word, known));
    match git_command(words) {
        Some("status" | "diff" | "log") => true,
        Some("reset" | "checkout" | "restore" | "stash") => rest_is_among("--hard -q --quiet -f -- . HEAD"),
        _ => false,
    }
}

/// What an undo of the call must warn of.
pub fn remark(reading: &Reading, arguments: &str) -> Option<String> {
    beyond_files(reading).or_else(|| goes_on(reading, arguments).then_some(GOES_ON)).map(Into::into)
}

/// Whether it leaves something running in the background.
fn goes_on(reading: &Reading, arguments: &str) -> bool {
    if reading.lines.is_empty()
        || !arguments.contains('&') && !arguments.contains("background") && !arguments.contains("\\u0026")
    {
        return false;
    }
    let arguments: serde_json::Value = serde_json::from_str(arguments).unwrap_or_default();
    let is_told_to = ["run_in_background", "is_background", "background"].iter().any(|key| arguments[key] == true);
    let lines = reading.lines.iter().filter_map(|pointer| arguments.pointer(pointer)?.as_str());
    let inner = commands(reading).filter(|words| among(program(words), "sh bash zsh")).flatten().map(String::as_str);
    is_told_to || lines.chain(inner).any(has_job)
}

/// Whether the line has an `&` by itself, outside quotes.
fn has_job(line: &str) -> bool {
    let (bytes, mut quote, mut is_escaped) = (line.as_bytes(), None, false);
    // The quotes in a here-document need not pair up, and its code is full of `&name`.
    let has_document = line.contains("<<");
    bytes.iter().enumerate().any(|(at, &byte)| {
        match (quote, byte) {
            _ if std::mem::take(&mut is_escaped) => {}
            (None | Some(b'"'), b'\\') => is_escaped = true,
            (None, b'"' | b'\'') if !has_document => quote = Some(byte),
            (Some(open), _) if open == byte => quote = None,
            (None, b'&') => {
                let (previous, next) = (bytes[..at].last().unwrap_or(&b' '), bytes.get(at + 1).unwrap_or(&b' '));
                return !b"&<>|".contains(previous)
                    && !b"&>".contains(next)
                    && (!has_document || b" \n)".contains(next));
            }
            _ => {}
        }
        false
    })
}
