//! What the demo's agent works on: a server with its policy, and a git repository of notes.

use std::path::Path;
use std::process::Stdio;

use anyhow::{Context, Result};
use tokio::process::Command;
use toolbooth_api::start::own_program;
use toolbooth_api::{AddServer, Client, Content, Home, NewLaunch, SetPolicy};

pub const POLICY: &str = include_str!("policy.json");
pub const DRAFT: &str = "draft.txt";

/// This program again, with no console window of its own on Windows.
pub fn own_command() -> Result<Command> {
    let program = own_program()?;
    Ok(toolbooth_os::command(program.to_str().context("the program's path is not valid Unicode")?, None, None))
}

/// Gives the gateway its server, policy and first note.
pub async fn prepare(home: &Home, notes: &Path) -> Result<Client> {
    let gateway = Client::connect(home).await?;
    let command = vec![own_program()?.display().to_string(), "demo-server".into(), notes.display().to_string()];
    let launch = NewLaunch::Local { command, env: Default::default() };
    gateway.call(AddServer { surroundings: crate::context::surroundings(), ..AddServer::new("demo", launch) }).await?;
    gateway
        .call(SetPolicy {
            policy: "demo".into(),
            content: Content::Text { text: POLICY.into() },
            base: None,
            new: false,
        })
        .await?;
    std::fs::write(notes.join("plan.txt"), "Make the last check pass.")?;
    Ok(gateway)
}

/// Makes the folder a repository with one uncommitted change. False if git cannot be run.
pub async fn leave_work_uncommitted(notes: &Path) -> Result<bool> {
    std::fs::write(notes.join(DRAFT), "An outline.")?;
    let has_git = git(notes, "init -q").await
        && git(notes, &format!("add {DRAFT}")).await
        && git(notes, "commit -qm Start").await;
    std::fs::write(notes.join(DRAFT), "A morning's work.")?;
    Ok(has_git)
}

/// Runs git in that folder alone, without the user's settings, hooks or `GIT_DIR`.
pub async fn git(folder: &Path, words: &str) -> bool {
    let kept = ["PATH", "SYSTEMROOT"].into_iter().filter_map(|name| Some((name, std::env::var_os(name)?)));
    let mut git = toolbooth_os::command("git", None, None);
    git.env_clear().envs(kept).env("GIT_CONFIG_NOSYSTEM", "1").env("GIT_DIR", ".git").current_dir(folder);
    git.args(["--work-tree=.", "-c", "user.name=Demo", "-c", "user.email=demo@example.com"]).args(words.split(' '));
    git.stdin(Stdio::null()).output().await.is_ok_and(|done| done.status.success())
}
