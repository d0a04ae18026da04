//! `demo`: a scripted runaway agent, through a real gateway, connector and hook in a scratch home.

mod agent;
mod for_app;
mod in_terminal;
pub mod server;
mod setup;

use std::process::Stdio;

use anyhow::{Context, Result};
use tokio::io::AsyncReadExt;
use toolbooth_api::Home;

use setup::own_command;

pub async fn run() -> Result<()> {
    let scratch = tempfile::Builder::new().prefix("toolbooth-demo-").tempdir()?;
    let home = Home::at(scratch.path().join("state"))?;
    let ending = toolbooth_os::ending()?;
    // Our own child, on a port of its own, so that it ends with us and never disturbs the user's gateway.
    let mut command = own_command()?;
    let for_app = std::env::var_os(for_app::VARIABLE).is_some();
    if for_app {
        // The app's screens can ask this gateway anything, so it must find none of the user's clients.
        command.env_clear().envs(["HOME", "USERPROFILE"].map(|name| (name, scratch.path())));
        // Windows opens no socket without the last one.
        command.envs(["PATH", "TZ", "SYSTEMROOT"].into_iter().filter_map(|name| Some((name, std::env::var_os(name)?))));
    }
    command
        .args(["serve", "--background", "--port", "0"])
        .env(Home::VARIABLE, home.path())
        // Its questions are for whoever started the demo, so it must not open an app.
        .env(toolbooth_api::start::NO_APP, "1")
        .stdin(Stdio::null())
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .kill_on_drop(true);
    // With no console at all. Wine's console host would inherit the output, and hold it open after the gateway is ready.
    let mut gateway = toolbooth_os::spawn_detached(&mut command)?;
    let mut complaint = String::new();
    gateway.stdout.take().context("the gateway has no output")?.read_to_string(&mut complaint).await?;
    anyhow::ensure!(complaint.is_empty(), "{complaint}");
    let notes = scratch.path().join("notes");
    let played = tokio::select! {
        played = in_terminal::play(&home, &notes), if !for_app => played,
        played = for_app::play(&home, &notes), if for_app => played,
        () = ending => Ok(()),
    };
    crate::gateway::stop(&home).await?;
    gateway.wait().await?;
    played
}
