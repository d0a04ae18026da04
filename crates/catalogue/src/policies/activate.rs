//! Puts a new revision of a policy in force: in its file, in the database, and then in memory.

use std::io::{self, ErrorKind};
use std::path::Path;

use toolbooth_api::{Activated, Error, ErrorCode, HeldChange, Problem, Result};
use toolbooth_core::{Topic, lock, random_id};
use toolbooth_policy::{Dialect, Parsed};
use toolbooth_store::{NewRevision, PolicyRow};

use super::problems::{problem, problems};
use super::{files, summary};
use crate::active::{Active, observing, parse};
use crate::builtin_names::misnamed_builtins;
use crate::catalogue::{Catalogue, PolicyTurn};
use crate::disk::{READING, WRITING};
use crate::reserved::{ALL, BUILTIN};

/// A revision to be.
pub struct Draft<'a> {
    pub content: Vec<u8>,
    /// What to call it in messages.
    pub label: &'a str,
    pub source: &'static str,
}

/// What `policies.undo` needs to know of a revision. It travels as text.
pub struct UndoPoint {
    /// A policy that is removed and made again has the same name and new revisions.
    pub policy_id: String,
    pub revision: i64,
    /// It changed single rules, not the whole text.
    pub is_edit: bool,
}

impl UndoPoint {
    fn write(&self) -> String {
        format!("{} {} {}", self.is_edit, self.revision, self.policy_id)
    }

    pub fn read(text: &str) -> Option<Self> {
        let mut parts = text.splitn(3, ' ');
        let (is_edit, revision) = (parts.next()?.parse().ok()?, parts.next()?.parse().ok()?);
        Some(Self { policy_id: parts.next()?.into(), revision, is_edit })
    }
}

/// What the lock refuses. `what` starts a sentence. A handler that fails with this must have changed nothing: it is run
/// again if the user confirms the request.
pub fn locked(what: &str) -> Error {
    Error::new(
        ErrorCode::Locked,
        format!("{what} needs your confirmation in the Toolbooth app, because the lock is on."),
    )
}

/// As `locked`, with the diff that the user is then shown.
fn loosening(change: HeldChange) -> Error {
    let what = format!("A change that may loosen the policy ({})", change.reasons.join("; "));
    Error { change: Some(change.into()), ..locked(&what) }
}

impl Catalogue {
    /// What is in the policy's file now.
    pub async fn read_policy_file(&self, row: &PolicyRow) -> io::Result<Vec<u8>> {
        self.disk.run(&self.policy_path(row), READING, files::read).await
    }

    /// Validates a draft, writes it to the policy's file and puts it in force. An unknown name makes a policy.
    pub async fn activate(&self, turn: &PolicyTurn, name: &str, draft: Draft<'_>) -> Result<Activated> {
        let (content, parsed) = parse(draft.content).await;
        let parsed = parsed.map_err(|rejected| {
            let rendered: Vec<_> =
                problems(&rejected, draft.label).into_iter().map(|problem| problem.rendered).collect();
            Error::invalid(format!("The policy has mistakes, so nothing was changed.\n\n{}", rendered.join("\n")))
        })?;
        let old = self.registry().policy(name).ok();
        // The first policy is the preset's, which only the app can choose while the lock is on.
        if !turn.trusted && draft.source != "first" {
            let old = old.as_ref().ok_or_else(|| locked("Making a policy"))?;
            if let Some(change) = self.held_by_lock(old, &content).await {
                return Err(loosening(change));
            }
        }
        let id = old.as_ref().map_or_else(|| random_id(8), |old| old.row.id.clone());
        let warnings = self.policy_warnings(&id, &parsed, draft.label);
        let previous = old.as_ref().map(|old| old.row.revision);
        let file = match &old {
            Some(old) if old.dialect == parsed.dialect => old.row.file.clone(),
            _ => format!("{id}.{}", if parsed.dialect == Dialect::Json { "json" } else { "yaml" }),
        };
        let row = PolicyRow { id, name: name.into(), file, revision: previous.unwrap_or(0) + 1 };

        // The file goes first: after a crash in between, the watcher finishes the job instead of undoing it.
        let path = self.policy_path(&row);
        let unwritable =
            |error| Error::failed(format!("{} cannot be written: {error}. Nothing was changed.", path.display()));
        let kept = match &old {
            Some(old) => self.keep_unsaved(old, &content).await.map_err(unwritable)?,
            None => None,
        };
        let kept_note =
            kept.as_ref().map(|copy| format!("The file held text that was not in force. It is kept as `{copy}`."));
        let observes = observing(self.registry().baseline.is_some());
        let notes = kept_note.iter().cloned().chain(parsed.policy.observes().then(|| format!("{observes}."))).collect();
        self.write_policy_file(&path, &content).await.map_err(|error| match error.kind() {
            ErrorKind::TimedOut => Error::failed(format!(
                "{} cannot be written: {error}. Nothing has changed, but the save may still get through.",
                path.display()
            )),
            _ => unwritable(error),
        })?;
        if let Some(old) = old.as_ref().filter(|old| old.content == content) {
            self.set_problems(old, Vec::new());
            self.set_held(old, None);
            return Ok(Activated { revision: old.row.revision, previous, warnings, kept, notes, undo: None });
        }
        let revision = row.revision;
        let file = row.file.clone();
        let change = UndoPoint { policy_id: row.id.clone(), revision, is_edit: draft.source == "edit" };
        let committed = self.commit(turn, old.as_deref(), Active::new(row, content, parsed), draft.source).await;
        let remove = async |path: &Path| self.disk.run(path, WRITING, |path| std::fs::remove_file(path)).await;
        let _ = match (&old, &committed) {
            (Some(old), Ok(())) if old.row.file != file => remove(&self.policy_path(&old.row)).await,
            (Some(old), Err(_)) if old.row.file == file => self.write_policy_file(&path, &old.content).await,
            (_, Err(_)) => remove(&path).await,
            _ => Ok(()),
        };
        match (committed, kept_note) {
            (Ok(()), _) => {
                Ok(Activated { revision, previous, warnings, kept, notes, undo: previous.map(|_| change.write()) })
            }
            (Err(error), Some(note)) => Err(Error { message: format!("{} {note}", error.message), ..error }),
            (Err(error), None) => Err(error),
        }
    }

    /// Copies the file aside if it holds neither the old revision nor the new content. Returns the copy's path.
    async fn keep_unsaved(&self, old: &Active, new: &[u8]) -> io::Result<Option<String>> {
        let known = [old.content.clone(), new.to_vec()];
        // Reading first finds a dead drive soon, and before anything is changed.
        match self.read_policy_file(&old.row).await {
            Ok(content) if known.contains(&content) => return Ok(None),
            Err(error) if error.kind() == ErrorKind::TimedOut => return Err(error),
            _ => {}
        }
        let keep = move |path: &Path| files::keep_unsaved(path, [&known[0], &known[1]]);
        let copy = self.disk.run(&self.policy_path(&old.row), WRITING, keep).await?;
        Ok(copy.map(|copy| copy.display().to_string()))
    }

    async fn write_policy_file(&self, path: &Path, content: &[u8]) -> io::Result<()> {
        let content = content.to_vec();
        self.disk.run(path, WRITING, move |path| files::write(path, &content)).await
    }

    pub(super) async fn commit(
        &self,
        _: &PolicyTurn,
        old: Option<&Active>,
        new: Active,
        source: &'static str,
    ) -> Result<()> {
        self.store_reserved().await?;
        let _turn = self.turn().await;
        // A server may have been added or removed while the file was being read or written.
        if self.registry().policy(&new.row.name).ok().as_deref().map(std::ptr::from_ref) != old.map(std::ptr::from_ref)
        {
            let message =
                "The policy was made, renamed or removed meanwhile, so nothing was changed. Look at it again.";
            return Err(Error::new(ErrorCode::Conflict, message));
        }
        let servers = self.registry().servers_under(&new.row.id);
        let summary = summary::of(old.map(|old| &*old.policy), &new.policy, &servers);
        let revision = NewRevision { policy: new.row.clone(), source, summary, content: new.content.clone() };
        self.store.add_revision(revision).await.map_err(Error::failed)?;
        self.registry().policies.insert(new.row.id.clone(), new.into());
        self.rules_changed();
        self.feed.changed(Topic::Approvals);
        Ok(())
    }

    /// The parser's warnings, and the names that none of the policy's servers has.
    pub fn policy_warnings(&self, policy_id: &str, parsed: &Parsed, label: &str) -> Vec<Problem> {
        let servers = self.registry().servers_under(policy_id);
        let lists: Vec<_> = servers.iter().map(|server| server.tools()).collect();
        let tools: Vec<_> =
            lists.iter().flat_map(|tools| tools.iter()).map(|tool| (tool.name.as_str(), tool.value())).collect();
        let schemas: Vec<_> = tools.iter().map(|(name, tool)| (*name, &tool["inputSchema"])).collect();
        let mut unknown = if schemas.is_empty() { Vec::new() } else { parsed.policy.check_tools(&schemas) };
        if [ALL.id, BUILTIN.id].contains(&policy_id) {
            let misnamed = misnamed_builtins(&parsed.policy, policy_id == BUILTIN.id);
            unknown.retain(|warning| misnamed.iter().all(|other| other.span != warning.span));
            unknown.extend(misnamed);
        }
        parsed.warnings.iter().chain(&unknown).map(|warning| problem(warning, label, &parsed.text)).collect()
    }

    pub(super) fn set_problems(&self, active: &Active, problems: Vec<Problem>) {
        if std::mem::replace(&mut *lock(&active.problems), problems.clone()) != problems {
            self.feed.changed(Topic::Servers);
            self.feed.changed(Topic::Status);
        }
    }
}
