//! The `PATH` and other variables of the user's shell. A desktop session lacks what `.zshrc` and version managers add.

use std::collections::BTreeMap;
use std::process::Stdio;
use std::time::{Duration, Instant};

use tokio::io::{AsyncBufReadExt, AsyncReadExt, BufReader};
use tokio::process::Command;
use tokio::sync::Mutex;

const PATIENCE: Duration = Duration::from_secs(5);
/// Short, so that a program that the user installs after a failure is found on the next try.
const FRESH: Duration = Duration::from_secs(10);
const MARK: &str = "toolbooth-value-follows";

static FOUND: Mutex<Option<(Instant, Option<String>)>> = Mutex::const_new(None);

pub async fn login_path() -> Option<String> {
    let mut found = FOUND.lock().await;
    if found.as_ref().is_none_or(|(when, _)| when.elapsed() > FRESH) {
        let path = login_variables(&["PATH"]).await.remove("PATH");
        *found = Some((Instant::now(), path));
    }
    found.as_ref().and_then(|(_, path)| path.clone())
}

/// Those of these that the user's shell sets. None if it does not answer in time.
pub async fn login_variables(names: &[&str]) -> BTreeMap<String, String> {
    tokio::time::timeout(PATIENCE, ask_shell(names)).await.ok().flatten().unwrap_or_default()
}

async fn ask_shell(names: &[&str]) -> Option<BTreeMap<String, String>> {
    let mut command = Command::new(std::env::var_os("SHELL").filter(|_| cfg!(unix))?);
    // Start-up files may print anything, hence the mark. `printenv` gives one form in every shell, fish included.
    let questions: String = names.iter().map(|name| format!("echo {MARK}; printenv {name}; echo; ")).collect();
    command.args(["-l", "-i", "-c", &format!("echo; {questions}")]);
    command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null()).kill_on_drop(true);
    // An interactive shell would otherwise take over our terminal.
    let mut shell = toolbooth_os::spawn_detached(&mut command).ok()?;
    let mut lines = BufReader::new(shell.stdout.take()?.take(1 << 20)).split(b'\n');
    let mut found = BTreeMap::new();
    for name in names {
        while lines.next_segment().await.ok()?? != MARK.as_bytes() {}
        let value = String::from_utf8(lines.next_segment().await.ok()??).ok();
        found.extend(value.filter(|value| !value.is_empty()).map(|value| ((*name).to_owned(), value)));
    }
    Some(found)
}
