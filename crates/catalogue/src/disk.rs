//! Work on files, which may lie on a drive that has stopped answering.
//!
//! It runs on the blocking pool, and its caller waits only so long. A call into a dead drive cannot be interrupted, so
//! each file has one thread at most, and later work on that file does not start until that thread is back.

use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::locks::Locks;

pub const READING: Duration = Duration::from_secs(5);
/// A write also waits for a flush, which takes seconds on a busy disk.
pub const WRITING: Duration = Duration::from_secs(30);

#[derive(Default)]
pub struct Disk(Locks<PathBuf>);

impl Disk {
    /// Fails as `TimedOut` after `patience`. Work that has started may still be done later.
    pub async fn run<T: Send + 'static>(
        &self,
        path: &Path,
        patience: Duration,
        work: impl FnOnce(&Path) -> io::Result<T> + Send + 'static,
    ) -> io::Result<T> {
        let path = path.to_owned();
        let attempt = async {
            let guard = self.0.lock(path.clone()).await;
            let working = tokio::task::spawn_blocking(move || {
                let _only_one = guard;
                work(&path)
            });
            working.await.map_err(io::Error::other)?
        };
        let silent = |_| io::Error::new(io::ErrorKind::TimedOut, "its drive does not answer");
        tokio::time::timeout(patience, attempt).await.map_err(silent)?
    }
}

#[tokio::test]
async fn a_file_that_hangs_holds_up_no_other_and_takes_one_thread() {
    let disk = Disk::default();
    let soon = Duration::from_millis(20);
    let (release, released) = std::sync::mpsc::channel::<()>();
    let hung = disk.run("dead".as_ref(), soon, move |_| Ok(released.recv().is_ok())).await;
    assert_eq!(hung.unwrap_err().kind(), io::ErrorKind::TimedOut);

    let (started, has_started) = std::sync::mpsc::channel();
    assert!(disk.run("dead".as_ref(), soon, move |_| Ok(started.send(()).is_ok())).await.is_err());
    assert_eq!(disk.run("other".as_ref(), WRITING, |_| Ok(1)).await.unwrap(), 1);
    drop(release);
    assert_eq!(disk.run("dead".as_ref(), WRITING, |_| Ok(2)).await.unwrap(), 2);
    assert!(has_started.try_recv().is_err(), "work that was given up on ran after all");
}
