//! Applies saves of the policy files. A broken, empty or missing file leaves the last good revision in force.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use notify::{RecommendedWatcher, RecursiveMode, Watcher};
use tokio::sync::Notify;
use toolbooth_mcp::lock;
use toolbooth_store::PolicyRow;

use super::problems::whole_file;
use super::{Active, files, parse, problems};
use crate::registry::Turn;
use crate::{Gateway, log};

/// An editor may save in several steps.
const SETTLING: Duration = Duration::from_millis(80);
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
    let gateway = gateway.clone();
    tokio::spawn(async move {
        loop {
            let touched =
                tokio::time::timeout(if complete { BACKUP } else { WITHOUT_EVENTS }, touched.notified()).await.is_ok();
            if touched {
                tokio::time::sleep(SETTLING).await;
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
        let turn = gateway.turn().await;
        let policies: Vec<_> = gateway.registry().policies.values().cloned().collect();
        // Folders and not files, since many editors save by renaming. A linked file is saved where it really is.
        let targets = policies.iter().filter_map(|active| gateway.policy_path(&active.row).canonicalize().ok());
        let folders = targets.filter_map(|target| target.parent().map(Path::to_owned));
        let complete = self.follow(folders.chain(gateway.home.policies().canonicalize()).collect(), touched);
        let mut stamps = HashMap::new();
        for active in policies {
            let path = gateway.policy_path(&active.row);
            let stamp = path.metadata().ok().and_then(|file| Some((file.modified().ok()?, file.len())));
            if (!touched && self.stamps.get(&path) == Some(&stamp)) || gateway.apply_file(&turn, &active).await {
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
    /// Makes a revision of the file, if it is valid and differs. False if that should be tried again later.
    pub async fn apply_file(&self, turn: &Turn<'_>, active: &Active) -> bool {
        let path = self.policy_path(&active.row);
        let label = path.display().to_string();
        let (found, settled) = match files::read(&path) {
            Ok(content) if content == active.content => (Vec::new(), true),
            Ok(content) => match parse(content).await {
                (content, Ok(parsed)) => {
                    // Anyone may have written the file, whoever's turn it is.
                    let held = self.held_by_lock(active, &content).await;
                    if held.is_some() {
                        self.set_problems(active, Vec::new());
                        self.set_held(active, held);
                        return true;
                    }
                    let row = PolicyRow { revision: active.row.revision + 1, ..active.row.clone() };
                    match self.commit(turn, Some(active), Active::new(row, content, parsed), "file").await {
                        Ok(()) => return true,
                        Err(error) => (vec![whole_file(&label, "the save could not be stored", &error.message)], false),
                    }
                }
                (_, Err(rejected)) => (problems(&rejected, &label), true),
            },
            Err(error) => {
                let help = "save it again, or bring a revision back with `toolbooth policy restore`";
                (vec![whole_file(&label, &format!("the file cannot be read: {error}"), help)], true)
            }
        };
        if let Some(first) = found.first().filter(|_| active.problems() != found) {
            log::note(&format!("{label}:{} is not in force: {}", first.line, first.message));
        }
        self.set_problems(active, found);
        self.set_held(active, None);
        settled
    }
}
