//! Applies saves of the policy files. A broken, empty or missing file leaves the last good revision in force.
//!
//! Half of a YAML file is a valid policy too, without the rules of the other half. So a save that may loosen waits
//! until the file has settled, and meanwhile a call must get past both the old policy and the new.

use std::io;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use tokio::time::Instant;
use toolbooth_api::Problem;
use toolbooth_core::lock;
use toolbooth_policy::{Parsed, loosenings};
use toolbooth_store::PolicyRow;

use super::problems::{problems, whole_file};
use crate::active::{Active, parse};
use crate::catalogue::{Catalogue, PolicyTurn};
use crate::disk::{READING, WRITING};

/// How long a file must stay the same before what it loosens is in force.
const SETTLING: Duration = Duration::from_secs(2);

impl Catalogue {
    /// Takes in a save that the watcher has not applied yet, and waits for it to settle if need be.
    pub async fn apply_file(&self, turn: &PolicyTurn, active: &Active) {
        // It may have changed while the caller waited for its turn.
        let Some(active) = self.registry().policies.get(&active.row.id).cloned() else { return };
        self.look_at_file(turn, &active).await;
        let Some(left) = self.settles_in(&active.row.id) else { return };
        tokio::time::sleep(left).await;
        if !self.look_at_file(turn, &active).await && active.problems().is_empty() {
            self.set_problems(&active, vec![being_written(&self.policy_path(&active.row).display().to_string())]);
        }
    }

    /// Does so for every policy at once, and waits at most `patience` for them.
    pub async fn apply_files(self: &Arc<Self>, patience: Duration) {
        let policies: Vec<_> = self.registry().policies.values().cloned().collect();
        let apply = |active: Arc<Active>| {
            let catalogue = self.clone();
            tokio::spawn(
                async move { catalogue.apply_file(&catalogue.policy_turn(&active.row.name).await, &active).await },
            )
        };
        let deadline = Instant::now() + patience;
        for task in policies.into_iter().map(apply).collect::<Vec<_>>() {
            let _ = tokio::time::timeout_at(deadline, task).await;
        }
    }

    /// The saved policy that is not in force yet. What it forbids is forbidden already.
    pub fn unsettled(&self, active: &Active) -> Option<Arc<Active>> {
        let saved = lock(&self.unsettled).get(&active.row.id)?.1.clone();
        // An edit through the gateway has replaced the file since.
        (saved.row.revision == active.row.revision).then_some(saved)
    }

    /// How long the policy's file has yet to stay the same. Absent unless a save is waiting to settle.
    pub(super) fn settles_in(&self, policy_id: &str) -> Option<Duration> {
        lock(&self.unsettled).get(policy_id).map(|(since, _)| SETTLING.saturating_sub(since.elapsed()))
    }

    /// Makes a revision of the file, if it is valid, differs and has settled. False if that should be tried again later.
    pub(super) async fn look_at_file(&self, turn: &PolicyTurn, active: &Active) -> bool {
        let path = self.policy_path(&active.row);
        let label = path.display().to_string();
        let (found, settled) = match self.read_policy_file(&active.row).await {
            Ok(content) if content == active.content => (Vec::new(), true),
            Ok(content) if self.rewrite_as_utf8(active, &content).await => (Vec::new(), true),
            Ok(content) => match parse(content).await {
                (content, Ok(parsed)) => {
                    let Some(parsed) = self.once_settled(active, &content, parsed).await else { return false };
                    // Anyone may have written the file, whoever's turn it is.
                    let held = self.held_by_lock(active, &content).await;
                    if held.is_some() {
                        lock(&self.unsettled).remove(&active.row.id);
                        self.set_problems(active, Vec::new());
                        self.set_held(active, held);
                        return true;
                    }
                    let row = PolicyRow { revision: active.row.revision + 1, ..active.row.clone() };
                    match self.commit(turn, Some(active), Active::new(row, content, parsed), "file").await {
                        Ok(()) => {
                            lock(&self.unsettled).remove(&active.row.id);
                            return true;
                        }
                        Err(error) => (vec![whole_file(&label, "the save could not be stored", &error.message)], false),
                    }
                }
                (_, Err(rejected)) => (problems(&rejected, &label), true),
            },
            // What the file held last still counts, so a save that has not settled keeps forbidding what it forbids.
            Err(error) if error.kind() == io::ErrorKind::TimedOut => {
                let help = "bring the drive back, or replace the link with a file";
                self.set_problems(active, vec![whole_file(&label, &format!("the file cannot be read: {error}"), help)]);
                return false;
            }
            Err(error) => {
                let help = "save it again, or restore one of its revisions";
                (vec![whole_file(&label, &format!("the file cannot be read: {error}"), help)], true)
            }
        };
        if let Some(first) = found.first().filter(|_| active.problems() != found) {
            tracing::warn!("{label}:{} is not in force: {}", first.line, first.message);
        }
        lock(&self.unsettled).remove(&active.row.id);
        self.set_problems(active, found);
        self.set_held(active, None);
        settled
    }

    /// Whether the file held its revision in an encoding that is no longer read, and has been written again.
    async fn rewrite_as_utf8(&self, active: &Active, content: &[u8]) -> bool {
        let content = content.to_vec();
        let revision = active.content.clone();
        let rewrite = move |path: &Path| Ok(super::files::rewrite_as_utf8(path, &content, &revision));
        self.disk.run(&self.policy_path(&active.row), WRITING, rewrite).await.unwrap_or(false)
    }

    /// Gives the policy back if this content may be taken for the whole file. If not, it is kept as unsettled.
    async fn once_settled(&self, active: &Active, content: &[u8], new: Parsed) -> Option<Parsed> {
        if lock(&active.held).as_ref().is_some_and(|held| held.hash == blake3::hash(content).to_string()) {
            return Some(new);
        }
        let seen = lock(&self.unsettled).get(&active.row.id).cloned();
        let since = seen.filter(|(_, saved)| saved.content == content).map_or_else(Instant::now, |(since, _)| since);
        let is_quiet = since.elapsed() >= SETTLING;
        let path = self.policy_path(&active.row);
        let label = path.display().to_string();
        let old = active.content.clone();
        let comparing = tokio::task::spawn_blocking(move || {
            let only_tightens = || toolbooth_policy::parse(&old).is_ok_and(|old| loosenings(&old, &new).is_empty());
            (is_quiet || only_tightens(), new)
        });
        let (is_due, new) = comparing.await.ok()?;
        let is_closed = |path: &Path| Ok(!toolbooth_os::is_being_written(path));
        let has_settled = is_due && self.disk.run(&path, READING, is_closed).await.unwrap_or(false);
        if has_settled {
            return Some(new);
        }
        let saved = Arc::new(Active::new(active.row.clone(), content.to_vec(), new));
        lock(&self.unsettled).insert(active.row.id.clone(), (since, saved));
        self.set_problems(active, is_quiet.then(|| being_written(&label)).into_iter().collect());
        None
    }
}

fn being_written(label: &str) -> Problem {
    whole_file(label, "a program is still writing the file", "let it finish, or close the file there")
}
