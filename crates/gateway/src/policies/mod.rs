//! Policies in force. The database holds every revision; the file is the editable copy of the newest.

mod files;
mod held;
mod problems;
mod summary;
mod watch;

use std::path::PathBuf;
use std::sync::Mutex;

use toolbooth_api::{Activated, Error, ErrorCode, HeldChange, Problem, Result, Topic};
use toolbooth_mcp::{lock, random_id};
use toolbooth_policy::{Dialect, Parsed, Policy, Rejected};
use toolbooth_store::{NewRevision, PolicyRow};

pub use files::{read as read_file, read_bounded};
pub use problems::{problem, problems};
pub use watch::watch;

use crate::Gateway;
use crate::registry::Turn;

const DENY_ALL: &str =
    r#"{"version": "1", "default": "deny", "resources": "deny", "prompts": "deny", "sampling": "deny"}"#;

/// Said wherever such a policy's rules are shown or changed.
pub const OBSERVING: &str =
    "This policy only observes: every call runs unasked, and the rules only mark it in the history";

/// One revision. What is shown and what is enforced are read from the same one.
pub struct Active {
    pub row: PolicyRow,
    pub policy: Policy,
    pub content: Vec<u8>,
    pub text: String,
    pub dialect: Dialect,
    /// Why the file is not in force, if it is not.
    problems: Mutex<Vec<Problem>>,
    /// An edit of the file that waits for the user.
    held: Mutex<Option<HeldChange>>,
}

/// A revision to be.
pub struct Draft<'a> {
    pub content: Vec<u8>,
    /// What to call it in messages.
    pub label: &'a str,
    pub source: &'static str,
}

/// What `policies.undo` needs to know of a revision. It travels as text.
pub struct Change {
    /// A policy that is removed and made again has the same name and new revisions.
    pub policy_id: String,
    pub revision: i64,
    /// It changed single rules, not the whole text.
    pub is_edit: bool,
}

impl Change {
    fn write(&self) -> String {
        format!("{} {} {}", self.is_edit, self.revision, self.policy_id)
    }

    pub fn read(text: &str) -> Option<Self> {
        let mut parts = text.splitn(3, ' ');
        let (is_edit, revision) = (parts.next()?.parse().ok()?, parts.next()?.parse().ok()?);
        Some(Self { policy_id: parts.next()?.into(), revision, is_edit })
    }
}

impl Active {
    fn new(row: PolicyRow, content: Vec<u8>, Parsed { policy, text, dialect, .. }: Parsed) -> Self {
        Self { row, policy, content, text, dialect, problems: Mutex::default(), held: Mutex::default() }
    }

    /// A stored revision that cannot be read denies everything, and the watcher reports its file.
    pub fn stored(row: PolicyRow, content: Vec<u8>) -> Self {
        match toolbooth_policy::parse(&content) {
            Ok(parsed) => Self::new(row, content, parsed),
            Err(_) => {
                Self::new(row, DENY_ALL.into(), toolbooth_policy::parse(DENY_ALL.as_bytes()).expect("it is valid"))
            }
        }
    }

    pub fn problems(&self) -> Vec<Problem> {
        lock(&self.problems).clone()
    }

    pub fn check_base(&self, base: Option<i64>) -> Result<()> {
        match base {
            Some(base) if base != self.row.revision => Err(Error::new(
                ErrorCode::Conflict,
                format!(
                    "The policy has changed since revision {base}, which this change was based on, so nothing was \
                     changed. Look at revision {} and make the change again.",
                    self.row.revision
                ),
            )),
            _ => Ok(()),
        }
    }
}

/// Off the gateway's thread, since a large policy takes a while and calls must go on.
pub async fn parse(content: Vec<u8>) -> (Vec<u8>, Result<Parsed, Rejected>) {
    let parsing = tokio::task::spawn_blocking(move || {
        let parsed = toolbooth_policy::parse(&content);
        (content, parsed)
    });
    // A panic in a parser leaves an empty file, which is never valid.
    parsing.await.unwrap_or_else(|_| (Vec::new(), toolbooth_policy::parse(b"")))
}

impl Gateway {
    pub fn policy_path(&self, row: &PolicyRow) -> PathBuf {
        self.home.policies().join(&row.file)
    }

    /// Validates a draft, writes it to the policy's file and puts it in force. An unknown name makes a policy.
    pub async fn activate(&self, turn: &Turn<'_>, name: &str, draft: Draft<'_>) -> Result<Activated> {
        let (content, parsed) = parse(draft.content).await;
        let parsed = parsed.map_err(|rejected| {
            let rendered: Vec<_> =
                problems(&rejected, draft.label).into_iter().map(|problem| problem.rendered).collect();
            Error::invalid(format!("The policy has mistakes, so nothing was changed.\n\n{}", rendered.join("\n")))
        })?;
        let old = self.registry().policy(name).ok();
        // The first policy is the preset's, which only the app can choose while the lock is on.
        if !turn.trusted && draft.source != "first" {
            let old = old.as_ref().ok_or_else(|| crate::lock::locked("Making a policy"))?;
            if let Some(change) = self.held_by_lock(old, &content).await {
                return Err(crate::lock::loosening(change));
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
        let kept = old.as_ref().map(|old| files::keep_unsaved(&self.policy_path(&old.row), [&old.content, &content]));
        let kept = kept.transpose().map_err(unwritable)?.flatten().map(|copy| copy.display().to_string());
        let kept_note =
            kept.as_ref().map(|copy| format!("The file held text that was not in force. It is kept as `{copy}`."));
        let notes =
            kept_note.iter().cloned().chain(parsed.policy.observes().then(|| format!("{OBSERVING}."))).collect();
        files::write(&path, &content).map_err(unwritable)?;
        if let Some(old) = old.as_ref().filter(|old| old.content == content) {
            self.set_problems(old, Vec::new());
            self.set_held(old, None);
            return Ok(Activated { revision: old.row.revision, previous, warnings, kept, notes, undo: None });
        }
        let (revision, file) = (row.revision, row.file.clone());
        let change = Change { policy_id: row.id.clone(), revision, is_edit: draft.source == "edit" };
        let committed = self.commit(turn, old.as_deref(), Active::new(row, content, parsed), draft.source).await;
        match (&old, &committed) {
            (Some(old), Ok(())) if old.row.file != file => drop(std::fs::remove_file(self.policy_path(&old.row))),
            (Some(old), Err(_)) if old.row.file == file => drop(files::write(&path, &old.content)),
            (_, Err(_)) => drop(std::fs::remove_file(&path)),
            _ => {}
        }
        match (committed, kept_note) {
            (Ok(()), _) => {
                Ok(Activated { revision, previous, warnings, kept, notes, undo: previous.map(|_| change.write()) })
            }
            (Err(error), Some(note)) => Err(Error { message: format!("{} {note}", error.message), ..error }),
            (Err(error), None) => Err(error),
        }
    }

    async fn commit(&self, _: &Turn<'_>, old: Option<&Active>, new: Active, source: &'static str) -> Result<()> {
        let servers = self.registry().servers_under(&new.row.id);
        let summary = summary::of(old.map(|old| &old.policy), &new.policy, &servers);
        let revision = NewRevision { policy: new.row.clone(), source, summary, content: new.content.clone() };
        self.store.add_revision(revision).await.map_err(Error::failed)?;
        self.registry().policies.insert(new.row.id.clone(), new.into());
        self.announce_tool_changes();
        self.events.changed(Topic::Approvals);
        self.events.changed(Topic::Servers);
        self.events.changed(Topic::Status);
        Ok(())
    }

    /// The parser's warnings, and the names that none of the policy's servers has.
    pub fn policy_warnings(&self, policy_id: &str, parsed: &Parsed, label: &str) -> Vec<Problem> {
        let servers = self.registry().servers_under(policy_id);
        let lists: Vec<_> = servers.iter().map(|server| server.tools()).collect();
        let tools: Vec<_> =
            lists.iter().flat_map(|tools| tools.iter()).map(|tool| (tool.name.as_str(), tool.value())).collect();
        let schemas: Vec<_> = tools.iter().map(|(name, tool)| (*name, &tool["inputSchema"])).collect();
        let unknown = if schemas.is_empty() { Vec::new() } else { parsed.policy.check_tools(&schemas) };
        parsed.warnings.iter().chain(&unknown).map(|warning| problem(warning, label, &parsed.text)).collect()
    }

    fn set_problems(&self, active: &Active, problems: Vec<Problem>) {
        if std::mem::replace(&mut *lock(&active.problems), problems.clone()) != problems {
            self.events.changed(Topic::Servers);
            self.events.changed(Topic::Status);
        }
    }

    /// Keeps a removed policy's file aside, since the user may have written it.
    pub fn retire_file(&self, file: &str) {
        let path = self.home.policies().join(file);
        let _ = std::fs::rename(&path, path.with_added_extension("removed"));
    }
}
