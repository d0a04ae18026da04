//! What the end-to-end tests share: a real gateway in a scratch home, a scripted server, and a client on stdio.
//!
//! Whether a call ran is read from the server's own record of what it received, never from the gateway.

mod booth;
mod client;
mod script;

use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::time::{Duration, Instant};

pub use booth::Booth;
pub use client::{Client, failed, text};
pub use script::Script;
pub use serde_json::{Value, json};

/// How long something that must happen may take on a busy machine.
pub const PATIENCE: Duration = Duration::from_secs(40);

/// A program of this workspace, built from the sources as they are now.
pub fn program(name: &str) -> PathBuf {
    let path = std::env::current_exe().unwrap().ancestors().nth(2).unwrap().join(name);
    assert!(path.exists(), "{} is missing: run `cargo build` first", path.display());
    // Testing this package alone does not build another package's program.
    static CHECKED: OnceLock<Option<PathBuf>> = OnceLock::new();
    if name == "toolbooth" && std::env::var_os("ALLOW_STALE_BUILD").is_none() {
        let edited = CHECKED.get_or_init(|| edited_since(&path));
        assert!(edited.is_none(), "{} is older than {edited:?}: run `cargo build` first", path.display());
    }
    path
}

/// A source of the program that is newer than it. Cargo lists them beside the program, as a rule for `make`.
fn edited_since(program: &Path) -> Option<PathBuf> {
    let modified = |path: &Path| path.metadata().and_then(|file| file.modified()).ok();
    let rule = std::fs::read_to_string(program.with_extension("d")).ok()?;
    let sources = rule.split_once(": ")?.1.trim_end().replace("\\ ", "\0");
    let mut sources = sources.split(' ').map(|source| PathBuf::from(source.replace('\0', " ")));
    sources.find(|source| modified(source) > modified(program))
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
    let listed = std::process::Command::new("ps").args(["-o", "stat=", "-p", &pid.to_string()]).output().unwrap();
    // It also exits with 1 for a process that is gone, but then has no complaint.
    assert!(listed.stderr.is_empty(), "ps failed: {listed:?}");
    let state = listed.stdout;
    state.trim_ascii().first().is_some_and(|&state| state != b'Z')
}

pub fn signal(pid: u64, signal: rustix::process::Signal) {
    rustix::process::kill_process(rustix::process::Pid::from_raw(pid as i32).unwrap(), signal).unwrap();
}

pub fn policy(default: &str, tools: Value) -> Value {
    json!({"version": "1", "default": default, "tools": tools})
}

/// Allows all, so that only a guard can stop a call.
pub fn without_hazards() -> Value {
    let names = "secret_file startup_file outside_project lose_work rewrite_remote change_data wipe_data infrastructure publish system opaque";
    let hazards: serde_json::Map<_, _> = names.split(' ').map(|name| (name.into(), "off".into())).collect();
    json!({"version": "1", "default": "allow", "hazards": hazards})
}

pub fn allow_all() -> Value {
    policy("allow", json!({}))
}

#[track_caller]
pub fn assert_has(text: &str, wanted: &str) {
    assert!(text.contains(wanted), "wanted {wanted:?} in {text:.2000?}");
}

#[test]
fn a_program_that_is_older_than_a_source_is_noticed() {
    let folder = tempfile::tempdir().unwrap();
    let [program, old, new] = ["program", "old.rs", "new one.rs"].map(|name| folder.path().join(name));
    let write = |path: &Path, seconds| {
        let time = std::time::UNIX_EPOCH + Duration::from_secs(seconds);
        std::fs::File::create(path).unwrap().set_modified(time).unwrap();
    };
    let sources = [&old, &new].map(|path| path.display().to_string().replace(' ', "\\ ")).join(" ");
    std::fs::write(program.with_extension("d"), format!("program: {sources}\n")).unwrap();
    write(&old, 1);
    write(&new, 3);
    write(&program, 2);
    assert_eq!(edited_since(&program), Some(new));
    write(&program, 4);
    assert_eq!(edited_since(&program), None);
}
