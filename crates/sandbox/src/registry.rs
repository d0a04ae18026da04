//! Where `npx` or `uvx` would download a server from. The user's own npm and uv are asked, since they may be set to a
//! mirror, and an index may keep its files on another host. No code of the package runs.

use std::collections::BTreeSet;
use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

use tokio::io::AsyncWriteExt;
use tokio::process::Command;

use crate::host::Host;
use crate::start::Start;

const PATIENCE: Duration = Duration::from_secs(20);

/// Empty if the server has no package runner, or that does not tell.
pub async fn registries(start: &Start, package: &str) -> BTreeSet<Host> {
    let said = if start.runs(&["npx", "pnpx", "pnpm", "bunx", "yarn", "npm"]).is_some() {
        let scoped =
            package.split_once('/').filter(|_| package.starts_with('@')).map(|(scope, _)| format!("{scope}:registry"));
        let keys = ["config", "get", "registry"].into_iter().chain(scoped.as_deref());
        ask(start, start.find("npm").as_deref(), &keys.collect::<Vec<_>>(), "").await
    } else if let Some(runner) = start.runs(&["uvx", "uv"]) {
        let uv = Some(runner.with_file_name("uv")).filter(|uv| uv.is_file()).or_else(|| start.find("uv"));
        // A server that comes from a repository still needs the index, for the SDK at least.
        let is_plain = package.starts_with(char::is_alphanumeric)
            && package.chars().all(|letter| letter.is_alphanumeric() || "-_".contains(letter));
        let package = if is_plain && start.runs(&["uvx"]).is_some() { package } else { "mcp" };
        let resolve = async |output| {
            let words =
                ["pip", "compile", "-", "--no-deps", "--no-build", "--no-header", "--no-python-downloads", output];
            ask(start, uv.as_deref(), &words, package).await
        };
        let (index, files) = tokio::join!(resolve("--emit-index-url"), resolve("--format=pylock.toml"));
        index + &files
    } else {
        String::new()
    };
    let words = said.split(|letter: char| letter.is_whitespace() || "\"=".contains(letter));
    words.filter(|word| word.starts_with("http")).filter_map(Host::of_url).collect()
}

async fn ask(start: &Start, program: Option<&Path>, words: &[&str], input: &str) -> String {
    let run = async {
        let mut command = Command::new(program?);
        // In no project, whose settings the sandbox would not have.
        command.args(words).env_clear().envs(&start.environment).current_dir("/").kill_on_drop(true);
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().ok()?;
        child.stdin.take()?.write_all(input.as_bytes()).await.ok()?;
        String::from_utf8(child.wait_with_output().await.ok()?.stdout).ok()
    };
    tokio::time::timeout(PATIENCE, run).await.ok().flatten().unwrap_or_default()
}
