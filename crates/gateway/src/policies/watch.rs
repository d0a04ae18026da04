//! Applies saves of the policy files. A broken, empty or missing file leaves the last good revision in force.
//!
//! Half of a YAML file is a valid policy too, without the rules of the other half. So a save that may loosen waits
//! until the file has settled, and meanwhile a call must get past both the old policy and the new.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use notify::{RecommendedWatcher, RecursiveMode, Watcher};
use tokio::sync::Notify;
use tokio::time::Instant;
use toolbooth_api::Problem;
use toolbooth_mcp::lock;
use toolbooth_policy::{Parsed, loosenings};
use toolbooth_store::PolicyRow;

use super::problems::whole_file;
use super::{Active, files, parse, problems};
use crate::registry::Turn;
use crate::{Gateway, log};

/// An editor may save in several steps.
const AFTER_EVENT: Duration = Duration::from_millis(80);
/// How long a file must stay the same before what it loosens is in force.
const SETTLING: Duration = Duration::from_secs(2);

/// Some file systems send no events, so the files' times are looked at now and then as well.
const BACKUP: Duration = Duration::from_secs(5);
const WITHOUT_EVENTS: Duration = Duration::from_millis(700);

/// Applies what is in the files now, and goes on doing so.
pub async fn watch(gateway: &Arc<Gateway>) {
    let touched = Arc::new(Notify::new());
    let waker = touched.clone();
    let watcher = notify::recommended_watcher(move |event: notify::Result<notify::Event>| {
        if !event.is_ok_and(|event| event.kind.is_access()) {
            waker.notify_one();
        }
    });
    let mut files = Files { watcher: watcher.ok(), folders: HashSet::new(), stamps: HashMap::new() };
    let mut complete = files.look(gateway, true).await;
    if !lock(&gateway.unsettled).is_empty() {
        tokio::time::sleep(SETTLING).await;
        complete = files.look(gateway, true).await;
    }
    let gateway = gateway.clone();
    tokio::spawn(async move {
        loop {
            let usual = if complete { BACKUP } else { WITHOUT_EVENTS };
            let wait = gateway.settles_in().map_or(usual, |left| left.min(usual));
            let touched = tokio::time::timeout(wait, touched.notified()).await.is_ok();
            if touched {
                tokio::time::sleep(AFTER_EVENT).await;
            } else {
                lock(&gateway.counters).forget_expired(gateway.store.clock() - 24 * 3_600_000);
            }
            complete = files.look(&gateway, touched).await;
        }
    });
}

struct Files {
    watcher: Option<RecommendedWatcher>,
    folders: HashSet<PathBuf>,
    stamps: HashMap<PathBuf, Option<(SystemTime, u64)>>,
}

impl Files {
    /// Returns whether every folder is being watched.
    async fn look(&mut self, gateway: &Gateway, touched: bool) -> bool {
        gateway.find_own_places().await;
        let turn = gateway.turn().await;
        let policies: Vec<_> = gateway.registry().policies.values().cloned().collect();
        lock(&gateway.unsettled).retain(|id, _| policies.iter().any(|active| active.row.id == *id));
        // Folders and not files, since many editors save by renaming. A linked file is saved where it really is.
        let targets = policies.iter().filter_map(|active| gateway.policy_path(&active.row).canonicalize().ok());
        let folders = targets.filter_map(|target| target.parent().map(Path::to_owned));
        let complete = self.follow(folders.chain(gateway.home.policies().canonicalize()).collect(), touched);
        let mut stamps = HashMap::new();
        for active in policies {
            let path = gateway.policy_path(&active.row);
            let stamp = path.metadata().ok().and_then(|file| Some((file.modified().ok()?, file.len())));
            if (!touched && self.stamps.get(&path) == Some(&stamp)) || gateway.look_at_file(&turn, &active).await {
                stamps.insert(path, stamp);
            }
        }
        self.stamps = stamps;
        complete
    }

    fn follow(&mut self, wanted: HashSet<PathBuf>, renew: bool) -> bool {
        let Some(watcher) = &mut self.watcher else { return false };
        for folder in self.folders.difference(&wanted) {
            let _ = watcher.unwatch(folder);
        }
        // A folder that was replaced needs a new watch under its old name.
        let mut is_watched = |folder: &&PathBuf| {
            (!renew && self.folders.contains(*folder)) || watcher.watch(folder, RecursiveMode::NonRecursive).is_ok()
        };
        self.folders = wanted.iter().filter(|folder| is_watched(folder)).cloned().collect();
        !wanted.is_empty() && self.folders.len() == wanted.len()
    }
}

impl Gateway {
    /// Takes in a save that the watcher has not applied yet, and waits for it to settle if need be.
    pub async fn apply_file(&self, turn: &Turn<'_>, active: &Active) {
        self.look_at_file(turn, active).await;
        let Some((since, _)) = lock(&self.unsettled).get(&active.row.id).cloned() else { return };
        tokio::time::sleep_until(since + SETTLING).await;
        if !self.look_at_file(turn, active).await && active.problems().is_empty() {
            self.set_problems(active, vec![being_written(&self.policy_path(&active.row).display().to_string())]);
        }
    }

    /// The saved policy that is not in force yet. What it forbids is forbidden already.
    pub fn unsettled(&self, active: &Active) -> Option<Arc<Active>> {
        let saved = lock(&self.unsettled).get(&active.row.id)?.1.clone();
        // An edit through the gateway has replaced the file since.
        (saved.row.revision == active.row.revision).then_some(saved)
    }

    /// When to look again at the files that have not settled.
    fn settles_in(&self) -> Option<Duration> {
        let left = |(since, _): &(Instant, _)| SETTLING.checked_sub(since.elapsed()).unwrap_or(WITHOUT_EVENTS);
        lock(&self.unsettled).values().map(left).min()
    }

    /// Makes a revision of the file, if it is valid, differs and has settled. False if that should be tried again later.
    async fn look_at_file(&self, turn: &Turn<'_>, active: &Active) -> bool {
        let path = self.policy_path(&active.row);
        let label = path.display().to_string();
        let (found, settled) = match files::read(&path) {
            Ok(content) if content == active.content => (Vec::new(), true),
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
            Err(error) => {
                let help = "save it again, or restore one of its revisions";
                (vec![whole_file(&label, &format!("the file cannot be read: {error}"), help)], true)
            }
        };
        if let Some(first) = found.first().filter(|_| active.problems() != found) {
            log::note(&format!("{label}:{} is not in force: {}", first.line, first.message));
        }
        lock(&self.unsettled).remove(&active.row.id);
        self.set_problems(active, found);
        self.set_held(active, None);
        settled
    }

    /// Gives the policy back if this content may be taken for the whole file. If not, it is kept as unsettled.
    async fn once_settled(&self, active: &Active, content: &[u8], new: Parsed) -> Option<Parsed> {
        if lock(&active.held).as_ref().is_some_and(|held| held.hash == blake3::hash(content).to_string()) {
            return Some(new);
        }
        let seen = lock(&self.unsettled).get(&active.row.id).cloned();
        let since = seen.filter(|(_, saved)| saved.content == content).map_or_else(Instant::now, |(since, _)| since);
        let is_quiet = since.elapsed() >= SETTLING;
        let (path, old) = (self.policy_path(&active.row), active.content.clone());
        let label = path.display().to_string();
        let looking = tokio::task::spawn_blocking(move || {
            let only_tightens = || toolbooth_policy::parse(&old).is_ok_and(|old| loosenings(&old, &new).is_empty());
            ((is_quiet || only_tightens()) && !toolbooth_os::is_being_written(&path), new)
        });
        let (has_settled, new) = looking.await.ok()?;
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
