//! Keeping one client's large input from holding up the others.

use tokio::runtime::{Handle, RuntimeFlavor};

/// Work on less than this takes well under a millisecond, and a change of thread would cost more than it saves.
const LARGE: usize = 64 << 10;

/// Runs `work`, which takes time in proportion to `bytes`. If they are many, other tasks move to another thread
/// meanwhile. The work must hold no lock that they need.
pub fn aside<T>(bytes: usize, work: impl FnOnce() -> T) -> T {
    // A program with a single thread serves a single client.
    let has_others =
        || Handle::try_current().is_ok_and(|runtime| runtime.runtime_flavor() == RuntimeFlavor::MultiThread);
    if bytes >= LARGE && has_others() { tokio::task::block_in_place(work) } else { work() }
}

#[test]
fn other_tasks_run_during_large_work() {
    let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(1).build().unwrap();
    let waiting = runtime.spawn(async {
        let (sender, receiver) = std::sync::mpsc::channel();
        tokio::spawn(async move { sender.send("ran") });
        aside(LARGE, || receiver.recv_timeout(std::time::Duration::from_secs(40)))
    });
    assert_eq!(runtime.block_on(waiting).unwrap(), Ok("ran"));
}
