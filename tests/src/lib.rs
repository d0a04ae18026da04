//! What the end-to-end tests share: a real gateway in a scratch home, a scripted server, and a client on stdio.
//!
//! Whether a call ran is read from the server's own record of what it received, never from the gateway.

mod booth;
mod client;
mod script;

use std::path::PathBuf;
use std::time::{Duration, Instant};

pub use booth::Booth;
pub use client::{Client, failed, text};
pub use script::Script;
pub use serde_json::{Value, json};

/// How long something that must happen may take on a busy machine.
pub const PATIENCE: Duration = Duration::from_secs(40);

/// A program of this workspace, from the same build as the tests.
pub fn program(name: &str) -> PathBuf {
    let path = std::env::current_exe().unwrap().ancestors().nth(2).unwrap().join(name);
    assert!(path.exists(), "{} is missing: run `cargo build` first", path.display());
    path
}

/// A path in the `tests` folder.
pub fn in_tests(path: &str) -> PathBuf {
    PathBuf::from(env!("CARGO_MANIFEST_DIR")).join(path)
}

#[track_caller]
pub fn until<T>(what: &str, mut probe: impl FnMut() -> Option<T>) -> T {
    let deadline = Instant::now() + PATIENCE;
    loop {
        if let Some(found) = probe() {
            return found;
        }
        assert!(Instant::now() < deadline, "never happened: {what}");
        std::thread::sleep(Duration::from_millis(25));
    }
}

#[track_caller]
pub fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    until(what, || holds().then_some(()));
}

/// A zombie counts as gone: in a container, nothing may ever collect it.
pub fn is_alive(pid: u64) -> bool {
    let state = std::process::Command::new("ps").args(["-o", "stat=", "-p", &pid.to_string()]).output().unwrap().stdout;
    state.trim_ascii().first().is_some_and(|&state| state != b'Z')
}

pub fn signal(pid: u64, signal: rustix::process::Signal) {
    rustix::process::kill_process(rustix::process::Pid::from_raw(pid as i32).unwrap(), signal).unwrap();
}

pub fn policy(default: &str, tools: Value) -> Value {
    json!({"version": "1", "default": default, "tools": tools})
}

pub fn allow_all() -> Value {
    policy("allow", json!({}))
}

#[track_caller]
pub fn assert_has(text: &str, wanted: &str) {
    assert!(text.contains(wanted), "wanted {wanted:?} in {text:.2000?}");
}
