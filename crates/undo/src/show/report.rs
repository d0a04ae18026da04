//! What an undo would do, or did, file by file.

use toolbooth_api::{Deed, UndoReport, UndoneFile, spell_path};

use super::list::net_changes;
use super::names::{self, Names, shown_as};
use crate::left::why_left;
use crate::{Aside, Gap, Kind, Left, Outcome, Plan, Request, Result, Store};

pub fn report(store: &Store, request: &Request, plan: &Plan) -> Result<UndoReport> {
    let names = Names::new(plan.outcomes.iter().map(|outcome| shown_as(&outcome.step)));
    let rows: Vec<_> = plan.outcomes.chunk_by(|one, other| shown_as(&one.step) == shown_as(&other.step)).collect();
    let mut files = Vec::new();
    for (at, row) in rows.iter().enumerate() {
        let (first, next) = (&row[0], rows.get(at + 1).map(|next| &next[0].step));
        let holds_next = next.is_some_and(|next| next.path.starts_with(&first.step.path));
        match &first.left {
            _ if first.step.kind.is_gits() => files.extend(of_repository(row, &names)),
            None if names::is_implied(&first.step, next) => {}
            Some(Left::NotEmpty) if holds_next => {}
            _ => files.push(of_file(first, &names)),
        }
    }
    files.sort_by_key(|file| file.deed != Deed::Leave);

    let (changes, changed) = net_changes(store, &request.records)?;
    let mut notes = names::notes(store, &request.records, &changed)?;
    if files.is_empty() {
        let is_all_seen =
            request.records.iter().all(|record| record.remark.is_none() && names::unusable(record).is_none());
        let note = match changes.is_empty() {
            true if is_all_seen => "No files were changed.",
            true => "No change to a file was seen.",
            false => "The files are already as they were.",
        };
        notes.push(note.into());
    }
    let left = || plan.outcomes.iter().filter_map(|outcome| outcome.left.as_ref());
    let is_harmless = |left: &Left| {
        matches!(
            left,
            Left::NotEmpty
                | Left::NotSaved(Gap::Rebuilt | Gap::Special)
                | Left::CannotKeep(Gap::Rebuilt | Gap::Special)
        )
    };
    let is_all_known = request.only.is_some() || request.records.iter().all(|record| names::unusable(record).is_none());
    Ok(UndoReport {
        folder: names.folder(),
        files,
        notes,
        is_whole: is_all_known && left().all(is_harmless),
        can_insist: left().any(Left::is_caution),
        ..UndoReport::default()
    })
}

fn of_file(Outcome { step, is_merged, left, aside }: &Outcome, names: &Names) -> UndoneFile {
    let why = left.as_ref().map(|left| why_left(left, |path| names.of(path)));
    let (deed, note) = match why {
        Some(why) if step.is_condition() => (Deed::Leave, Some(why)),
        _ if step.after.is_absent() && left.is_none() => (Deed::Delete, None),
        None => (if *is_merged { Deed::Merge } else { Deed::Restore }, aside.as_ref().map(told)),
        Some(why) => (Deed::Merge, Some(format!("Only some of the calls' changes to it are taken back. {why}"))),
    };
    UndoneFile { path: spell_path(&step.path), name: names.of_change(step), deed, note }
}

/// One row for what goes back, and one for what does not.
fn of_repository(row: &[Outcome], names: &Names) -> Vec<UndoneFile> {
    let path = shown_as(&row[0].step);
    let file = |deed, note| UndoneFile { path: spell_path(path), name: names.of(path), deed, note: Some(note) };
    let (left, done): (Vec<_>, Vec<_>) = row.iter().partition(|outcome| outcome.left.is_some());
    let parts = |outcomes: &[&Outcome]| names::git_parts(outcomes.iter().map(|outcome| &outcome.step));
    // That git has moved on may only follow from another reason.
    let whys = left.iter().filter_map(|outcome| outcome.left.as_ref());
    let aside =
        done.iter().find_map(|outcome| outcome.aside.as_ref()).map(|it| format!(" {}", told(it))).unwrap_or_default();
    let why = whys.min_by_key(|why| !matches!(why, Left::WorkTree(_))).map(|why| why_left(why, |path| names.of(path)));
    let deed = |first: &Outcome| match first.step.kind {
        Kind::GitFolder if first.step.after.is_absent() && first.step.path == path => Deed::Delete,
        _ => Deed::Restore,
    };
    let left = why.map(|why| file(Deed::Leave, format!("Git: {}. {why}", parts(&left))));
    left.into_iter()
        .chain(done.first().map(|first| file(deed(first), format!("Git: {}.{aside}", parts(&done)))))
        .collect()
}

fn told(aside: &Aside) -> String {
    match aside {
        Aside::HardLinked => {
            "It was a hard link, and is now a file of its own. This does not change its other names.".into()
        }
        Aside::Pushed(mirror) => format!("{} has these commits too, and keeps them.", spell_path(mirror)),
    }
}
