//! Looks at places on the disk without waiting for ever on a drive that does not answer.
//!
//! Such a look cannot be interrupted, so it runs on a thread that is left behind. Until that thread returns, its
//! place is not looked at again.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, mpsc};
use std::time::Duration;

use toolbooth_core::lock;

use crate::disk::Seen;

const PATIENCE: Duration = Duration::from_secs(2);

pub(crate) const UNANSWERED: &str = "Its drive does not answer. Reconnect it and try again.";

static STUCK: Mutex<BTreeSet<PathBuf>> = Mutex::new(BTreeSet::new());

/// The result of `look` for each item, or none where its place did not answer. It takes at most twice the patience
/// longer than the places that do answer.
pub(crate) fn each<I, T>(items: &[I], look: impl Fn(&I) -> T + Send + Sync + 'static) -> Vec<Option<T>>
where
    I: AsRef<Path> + Clone + Send + Sync + 'static,
    T: Send + 'static,
{
    let due: Arc<[(usize, I)]> = {
        let stuck = lock(&STUCK);
        items.iter().cloned().enumerate().filter(|(_, item)| !stuck.contains(item.as_ref())).collect()
    };
    let (next, look) = (Arc::new(AtomicUsize::new(0)), Arc::new(look));
    let (sender, answers) = mpsc::channel();
    let start_worker = || {
        let (due, next, look, sender) = (due.clone(), next.clone(), look.clone(), sender.clone());
        let _ = std::thread::Builder::new().spawn(move || {
            while let Some((at, item)) = due.get(next.fetch_add(1, Ordering::Relaxed)) {
                let found = look(item);
                let mut stuck = lock(&STUCK);
                if sender.send((*at, found)).is_err() {
                    stuck.remove(item.as_ref());
                }
            }
        });
    };
    let mut results: Vec<_> = items.iter().map(|_| None).collect();
    let mut keep = |(at, found): (usize, T)| results.get_mut(at).map(|slot: &mut Option<T>| *slot = Some(found));
    let mut missing = due.len();
    // One thread does them all. If it stalls, each of the rest gets its own, since they may be on the same drive.
    for workers in [1, usize::MAX] {
        (0..workers.min(due.len().saturating_sub(next.load(Ordering::Relaxed)))).for_each(|_| start_worker());
        while missing > 0 && answers.recv_timeout(PATIENCE).map(&mut keep).is_ok() {
            missing -= 1;
        }
    }
    // Under the lock, a late answer is either taken here or finds its place marked.
    let mut stuck = lock(&STUCK);
    for answer in answers.try_iter() {
        keep(answer);
    }
    drop(answers);
    let unanswered = due.iter().filter(|(at, _)| results.get(*at).is_some_and(Option::is_none));
    stuck.extend(unanswered.map(|(_, item)| item.as_ref().to_owned()));
    results
}

/// The file at each path that answers.
pub(crate) fn read(paths: &[PathBuf]) -> impl Iterator<Item = Seen> + use<> {
    each(paths, |path| Seen::at(path.clone())).into_iter().flatten()
}

#[test]
fn a_place_that_hangs_holds_up_no_other_and_is_tried_again_once_it_answers() {
    let places = ["/one", "/dead/a", "/dead/b", "/two"].map(PathBuf::from);
    let drive = Arc::new(std::sync::RwLock::new(()));
    let looks = Arc::new(AtomicUsize::new(0));
    let look_at_all = || {
        let (drive, looks) = (drive.clone(), looks.clone());
        each(&places, move |place| {
            looks.fetch_add(1, Ordering::Relaxed);
            drop(place.starts_with("/dead").then(|| drive.read()));
        })
    };
    let hanging = drive.write();
    assert_eq!(look_at_all(), [Some(()), None, None, Some(())]);
    assert_eq!(look_at_all(), [Some(()), None, None, Some(())]);
    assert_eq!(looks.load(Ordering::Relaxed), 6, "a thread was spent on a place that still hangs");
    drop(hanging);
    while look_at_all().contains(&None) {
        std::thread::yield_now();
    }
}
