//! Notices saves of the policy files. Each policy has a task of its own, so a file that hangs holds up no other.

use std::collections::HashMap;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::time::{Duration, SystemTime};

use notify::{RecommendedWatcher, RecursiveMode, Watcher};
use tokio::sync::{Notify, watch};
use tokio::task::JoinHandle;
use tokio::time::{sleep, timeout};
use toolbooth_core::{Topic, lock};

use crate::catalogue::Catalogue;
use crate::disk::READING;

/// An editor may save in several steps.
const AFTER_EVENT: Duration = Duration::from_millis(80);
/// Some file systems send no events, so the files' times are looked at now and then as well.
const BACKUP: Duration = Duration::from_secs(5);
/// Also for a file behind a link. Asking for events from a dead drive would stop those of every other folder.
const WITHOUT_EVENTS: Duration = Duration::from_millis(400);
/// How long a start waits for the files, which is enough to read one and to let it settle.
const AT_START: Duration = Duration::from_secs(8);

/// The events of the policies' folder.
struct Folder {
    watcher: Option<Mutex<RecommendedWatcher>>,
    touched: Arc<Notify>,
    has_events: AtomicBool,
}

/// What tells that a file has changed, without reading it.
#[derive(Clone, Copy, PartialEq)]
struct Stamp {
    /// Its time and its length, if it is there.
    file: Option<(SystemTime, u64)>,
    is_link: bool,
}

impl Catalogue {
    /// Applies what is in the files now, and goes on doing so.
    pub async fn watch_policies(self: &Arc<Self>) {
        let touched = Arc::new(Notify::new());
        let waker = touched.clone();
        let watcher = notify::recommended_watcher(move |event: notify::Result<notify::Event>| {
            if !event.is_ok_and(|event| event.kind.is_access()) {
                waker.notify_one();
            }
        });
        let folder = Arc::new(Folder { watcher: watcher.ok().map(Mutex::new), touched, has_events: false.into() });
        if let Err(error) = self.store_reserved().await {
            tracing::warn!("The policies `@all` and `@builtin` could not be stored yet. {error}");
        }
        self.ask_for_events(&folder).await;
        self.apply_files(AT_START).await;
        tokio::spawn(self.clone().follow_all(folder));
    }

    /// Changes whenever something in the policies' folder does.
    pub fn policy_folder_changes(&self) -> watch::Receiver<()> {
        self.folder_changes.subscribe()
    }

    /// It is done again after each event, since a folder that was replaced needs a new watch under its old name.
    async fn ask_for_events(&self, folder: &Arc<Folder>) {
        let shared = folder.clone();
        let ask = move |path: &Path| {
            let path = path.canonicalize()?;
            Ok(shared.watcher.iter().any(|watcher| lock(watcher).watch(&path, RecursiveMode::NonRecursive).is_ok()))
        };
        folder.has_events.store(self.disk.run(&self.home.policies(), READING, ask).await.unwrap_or(false), Relaxed);
    }

    /// Keeps a task running for each policy, and passes the folder's events on to them.
    async fn follow_all(self: Arc<Self>, folder: Arc<Folder>) {
        let rules = self.feed.subscribe_to(Topic::Rules);
        let mut tasks = HashMap::<String, JoinHandle<()>>::new();
        loop {
            tasks.retain(|_, task| !task.is_finished());
            let ids: Vec<_> = self.registry().policies.keys().cloned().collect();
            for id in ids {
                tasks.entry(id.clone()).or_insert_with(|| tokio::spawn(self.clone().follow(id, folder.clone())));
            }
            tokio::select! {
                _ = rules.next() => {}
                () = sleep(BACKUP), if !folder.has_events.load(Relaxed) => self.ask_for_events(&folder).await,
                () = folder.touched.notified() => {
                    sleep(AFTER_EVENT).await;
                    self.ask_for_events(&folder).await;
                    self.folder_changes.send_replace(());
                }
            }
        }
    }

    /// Ends when the policy is removed.
    async fn follow(self: Arc<Self>, policy_id: String, folder: Arc<Folder>) {
        let current = || self.registry().policies.get(&policy_id).cloned();
        let mut changes = self.folder_changes.subscribe();
        // The stamp of the file when it was last dealt with. Without one, the file is read.
        let mut done = None;
        while let Some(active) = current() {
            let stamp = self.disk.run(&self.policy_path(&active.row), READING, |path| Ok(Stamp::of(path))).await.ok();
            if stamp.is_none() || stamp != done {
                let turn = self.policy_turn(&active.row.name).await;
                let Some(active) = current() else { break };
                done = if self.look_at_file(&turn, &active).await { stamp } else { None };
            }
            let has_events = folder.has_events.load(Relaxed) && stamp.is_some_and(|stamp| !stamp.is_link);
            let usual = if has_events && done.is_some() { BACKUP } else { WITHOUT_EVENTS };
            let wait = self.settles_in(&policy_id).filter(|left| !left.is_zero()).map_or(usual, |left| left.min(usual));
            if timeout(wait, changes.changed()).await.is_ok() {
                done = None;
            }
        }
        lock(&self.unsettled).remove(&policy_id);
    }
}

impl Stamp {
    fn of(path: &Path) -> Self {
        let file = path.metadata().ok().and_then(|file| Some((file.modified().ok()?, file.len())));
        Self { file, is_link: path.is_symlink() }
    }
}
