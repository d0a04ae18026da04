//! The files that calls changed, and taking those changes back.

use std::path::Path;

use toolbooth_api::{
    ChangedFiles, Changer, CountChangedFiles, Error, ErrorCode, FileDiff, GetFileDiff, ListChangedFiles, PreviewUndo,
    Result, RunUndo, Topic, UndoReport, UndoRequest, spell_path,
};
use toolbooth_core::lock;
use toolbooth_undo::{Record, Request, Store, show};

use super::context::Context;
use super::routes::Routes;
use super::sessions;
use crate::Gateway;

const MAX_COUNTED: usize = 500;

pub fn routes(routes: &mut Routes) {
    routes.add(changes);
    routes.add(counts);
    routes.add(diff);
    routes.add(preview);
    routes.add(run);
}

fn failed(error: toolbooth_undo::Error) -> Error {
    Error::failed(format!("The saved files cannot be used: {error}."))
}

/// Oldest first.
async fn records(gateway: &Gateway, of: &Changer) -> Result<Vec<Record>> {
    let (call, session) = match of {
        Changer::Call { id } => {
            let detail = gateway.catalogue.store.call(*id).await.map_err(Error::failed)?.ok_or_else(|| {
                Error::not_found(format!(
                    "The history has no call {id}. In a terminal, `toolbooth history` lists the calls with their ids."
                ))
            })?;
            (Some(*id), detail.call.session)
        }
        Changer::Session { id } => (None, sessions::find(gateway, id).await?),
        Changer::Undo { .. } if !gateway.undo.is_used() => return Ok(Vec::new()),
        &Changer::Undo { id } => {
            let found = gateway.undo.with(move |store, _| id.map_or_else(|| store.last_undo(), |id| store.undo(id)));
            return Ok(found.await.map_err(failed)?.into_iter().collect());
        }
    };
    let mut skipped = gateway.undo.skipped();
    skipped.retain(|skipped| call.map_or(skipped.session == session, |call| skipped.call == call));
    let mut records = Vec::new();
    if gateway.undo.is_used() {
        let found = gateway.undo.with(move |store, _| store.session(&session, call));
        records = found.await.map_err(failed)?;
    }
    skipped.retain(|skipped| records.iter().all(|record| record.call != Some(skipped.call)));
    records.extend(skipped.into_iter().map(|skipped| Record {
        call: Some(skipped.call),
        ended: Some(0),
        failure: Some(skipped.why),
        ..Record::default()
    }));
    Ok(records)
}

async fn changes(gateway: Context, ListChangedFiles { of }: ListChangedFiles) -> Result<ChangedFiles> {
    let records = records(&gateway, &of).await?;
    if records.is_empty() {
        return Ok(ChangedFiles::default());
    }
    let listing = gateway.undo.with(move |store, limits| {
        records.iter().try_for_each(|record| store.catch_up(record, limits))?;
        show::changed_files(store, &records)
    });
    listing.await.map_err(failed)
}

async fn counts(gateway: Context, CountChangedFiles { sessions }: CountChangedFiles) -> Result<Vec<usize>> {
    if sessions.len() > MAX_COUNTED {
        return Err(Error::invalid(format!("Ask about {MAX_COUNTED} sessions at most.")));
    } else if !gateway.undo.is_used() {
        return Ok(vec![0; sessions.len()]);
    }
    let keeper = gateway.undo.clone();
    let count = move |store: &Store, session: &String| {
        let records = store.session(session, None)?;
        let ended = records.iter().filter(|record| record.ended.is_some()).count();
        let state = [ended, records.iter().filter(|record| record.failure.is_some()).count()];
        if let Some(&(_, count)) = lock(&keeper.counts).get(session).filter(|(counted, _)| *counted == state) {
            return Ok(count);
        }
        let count = show::count(store, &records)?;
        let mut counts = lock(&keeper.counts);
        if counts.len() > 2 * MAX_COUNTED {
            counts.clear();
        }
        counts.insert(session.clone(), (state, count));
        Ok(count)
    };
    gateway
        .undo
        .with(move |store, _| sessions.iter().map(|session| count(store, session)).collect())
        .await
        .map_err(failed)
}

async fn diff(gateway: Context, GetFileDiff { of, path }: GetFileDiff) -> Result<FileDiff> {
    let (records, catalogue) = (records(&gateway, &of).await?, gateway.catalogue.clone());
    let found = gateway.undo.with(move |store, _| {
        let change = show::net_changes(store, &records)?.0.into_iter().find(|change| spell_path(&change.path) == path);
        change.map(|change| show::diff(store, &change, &|text| catalogue.redact(text))).transpose()
    });
    found.await.map_err(failed)?.ok_or_else(|| Error::not_found("No change to that file is kept any more."))
}

async fn preview(gateway: Context, PreviewUndo { request }: PreviewUndo) -> Result<UndoReport> {
    undo(&gateway, request, Run::Preview).await
}

async fn run(gateway: Context, RunUndo { request, previewed }: RunUndo) -> Result<UndoReport> {
    let what = match &request.of {
        Changer::Call { id } => format!("call {id}"),
        Changer::Session { id } => format!("session {id:.16}"),
        Changer::Undo { .. } => "an undo".into(),
    };
    let report = undo(&gateway, request, Run::Real { previewed }).await?;
    if let Some(undo) = report.undo {
        gateway.note(format!("Undo u{undo} took back changes to files by {what}"));
    }
    gateway.catalogue.feed.changed(Topic::History);
    Ok(report)
}

enum Run {
    Preview,
    Real { previewed: Option<String> },
}

async fn undo(gateway: &Gateway, UndoRequest { of, path, anyway }: UndoRequest, run: Run) -> Result<UndoReport> {
    gateway.undo.settled().await;
    let _turn = gateway.undo.turn.lock().await;
    let records = records(gateway, &of).await?;
    if let Some(refusal) = refusal(&of, &records) {
        return Err(refusal);
    }
    let undoing = gateway.undo.with(move |store, limits| {
        records.iter().try_for_each(|record| store.catch_up(record, limits))?;
        let only = match &path {
            Some(path) => match find(store, &records, path)? {
                None => return Ok(Err(Error::not_found(format!("{path} is not among the files that were changed.")))),
                found => found,
            },
            None => None,
        };
        let request = Request { records, only, anyway };
        let mut plan = store.plan(&request, limits)?;
        let digest = plan.digest();
        let undo = match run {
            Run::Preview => None,
            Run::Real { previewed: Some(previewed) } if previewed != digest => {
                let changed = "The files have changed since the preview, so nothing was undone. Check the list again.";
                return Ok(Err(Error::new(ErrorCode::Conflict, changed)));
            }
            Run::Real { .. } => store.apply(&mut plan, limits)?,
        };
        Ok(Ok(UndoReport { digest, undo, ..show::report(store, &request, &plan)? }))
    });
    undoing.await.map_err(failed)?
}

/// Why there is nothing to work from.
fn refusal(of: &Changer, records: &[Record]) -> Option<Error> {
    Some(match (of, records) {
        (Changer::Call { id }, []) => Error::not_found(format!(
            "No files were saved for call {id}. Files are saved only for a call that runs, and that may change some \
             on this computer."
        )),
        (Changer::Session { .. }, []) => Error::not_found("No files were saved for any call of that session."),
        (Changer::Undo { id: Some(id) }, []) => Error::not_found(format!("There is no undo u{id}.")),
        (Changer::Undo { id: None }, []) => Error::not_found("Nothing has been undone."),
        (Changer::Session { .. }, _) => return None,
        (_, [record, ..]) => Error::invalid(show::unusable(record)?),
    })
}

/// The changed path, or the folder of some, that is spelled so.
fn find(store: &Store, records: &[Record], spelled: &str) -> toolbooth_undo::Result<Option<std::path::PathBuf>> {
    for record in records {
        for change in store.changes(record.id)? {
            if let Some(found) = change.path.ancestors().find(|path: &&Path| spell_path(path) == spelled) {
                return Ok(Some(found.into()));
            }
        }
    }
    Ok(None)
}
