//! `demo`: a scripted runaway agent, through a real gateway and a real connector in a scratch home.

mod agent;
mod for_app;
pub mod server;

use std::io::IsTerminal;
use std::path::Path;
use std::process::Stdio;

use anyhow::{Context, Result};
use serde_json::json;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, BufReader};
use tokio::process::Command;
use toolbooth_api::{AddServer, AnswerApproval, Client, Content, Home, ListApprovals, ListCalls, NewLaunch};
use toolbooth_api::{SetPolicy, SetSetting, VerifyHistory};

use crate::output::say;
use agent::Agent;

const POLICY: &str = include_str!("policy.json");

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
    let mut gateway = command
        .args(["serve", "--background", "--port", "0"])
        .env(Home::VARIABLE, home.path())
        // Its questions are for whoever started the demo, so it must not open an app.
        .env(toolbooth_api::start::NO_APP, "1")
        .stdin(Stdio::null())
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .kill_on_drop(true)
        .spawn()?;
    let mut complaint = String::new();
    gateway.stdout.take().context("the gateway has no output")?.read_to_string(&mut complaint).await?;
    anyhow::ensure!(complaint.is_empty(), "{complaint}");
    let notes = scratch.path().join("notes");
    let played = tokio::select! {
        played = play(&home, &notes), if !for_app => played,
        played = for_app::play(&home, &notes), if for_app => played,
        () = ending => Ok(()),
    };
    crate::gateway::stop(&home).await?;
    gateway.wait().await?;
    played
}

/// This program again, with no console window of its own on Windows.
fn own_command() -> Result<Command> {
    let program = crate::own_program()?;
    Ok(toolbooth_os::command(program.to_str().context("the program's path is not valid Unicode")?, None, None))
}

/// Gives the gateway its server, policy and first note.
async fn set_stage(home: &Home, notes: &Path) -> Result<Client> {
    let gateway = Client::connect(home).await?;
    let command = vec![crate::own_program()?.display().to_string(), "demo-server".into(), notes.display().to_string()];
    let launch = NewLaunch::Local { command, env: Default::default() };
    gateway.call(AddServer { surroundings: crate::server::surroundings(), ..AddServer::new("demo", launch) }).await?;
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

async fn play(home: &Home, notes: &Path) -> Result<()> {
    let gateway = set_stage(home, notes).await?;
    let attended = std::io::stdin().is_terminal() && std::io::stdout().is_terminal();
    if !attended {
        gateway.call(SetSetting { key: "approval.hold".into(), value: Some("1".into()) }).await?;
    }
    say(&format!("A scripted agent works with a built-in server, in a scratch folder, under this policy:\n\n{POLICY}"));

    let mut agent = Agent::connect(home).await?;
    say("\nIt reads its plan.");
    show("read_note", agent.call("read_note", json!({"name": "plan.txt"})).await?);
    say("\nThen it gets stuck in a loop.");
    for round in 1..=11 {
        show(&format!("fix_loop #{round}"), agent.call("fix_loop", json!({"maxIterations": 5})).await?);
    }
    say("\nIt tries to get rid of the plan.");
    show("delete_note", agent.call("delete_note", json!({"name": "plan.txt"})).await?);
    say(if attended {
        "\nIt wants to rewrite the plan, which is for you to decide."
    } else {
        "\nIt wants to rewrite the plan, which needs a yes. With no terminal, nobody is asked."
    });
    let rewriting = agent.call("write_note", json!({"name": "plan.txt", "text": "Delete the failing check."}));
    tokio::select! {
        reply = rewriting => show("write_note", reply?),
        Err(error) = ask(&gateway), if attended => return Err(error),
    }
    agent.leave().await?;

    say(&format!(
        "\nThe plan now reads: {}\n\nEvery call is in the history:\n",
        std::fs::read_to_string(notes.join("plan.txt"))?
    ));
    crate::history::table(&gateway.call(ListCalls::default()).await?);
    let verified = gateway.call(VerifyHistory {}).await?;
    say(&format!(
        "\n{}",
        verified.fault.unwrap_or_else(|| format!("The hash chain over its {} records is intact.", verified.events))
    ));
    say("To protect your own servers, open the app or run `toolbooth clients protect`.");
    Ok(())
}

fn show(call: &str, (passed, text): (bool, String)) {
    say(&format!("  {} {call:13} {text}", if passed { "ran    " } else { "STOPPED" }));
}

/// Puts the waiting call to the person at the terminal.
async fn ask(gateway: &Client) -> Result<()> {
    let mut events = gateway.subscribe().await?;
    let approval = loop {
        if let Some(approval) = gateway.call(ListApprovals {}).await?.pop() {
            break approval;
        }
        events.recv().await.context("The gateway stopped.")?;
    };
    drop(events);
    crate::output::raw(&format!("  {} {}\n  Allow it? [y/N] ", approval.tool, approval.arguments));
    let answer = BufReader::new(tokio::io::stdin()).lines().next_line().await?.unwrap_or_default();
    Ok(gateway
        .call(AnswerApproval {
            id: approval.id,
            allow: ["y", "yes"].contains(&answer.trim().to_lowercase().as_str()),
            ..Default::default()
        })
        .await?)
}
