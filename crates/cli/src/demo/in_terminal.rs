//! The demo as a terminal shows it.

use std::io::IsTerminal;
use std::path::Path;

use anyhow::{Context, Result};
use serde_json::json;
use tokio::io::{AsyncBufReadExt, BufReader};
use toolbooth_api::{AnswerApproval, Client, Home, ListApprovals, ListCalls, SetSetting, VerifyHistory};

use super::agent::Agent;
use super::setup::{self, POLICY};
use crate::output::say;

pub async fn play(home: &Home, notes: &Path) -> Result<()> {
    let gateway = setup::prepare(home, notes).await?;
    let attended = std::io::stdin().is_terminal() && std::io::stdout().is_terminal();
    if !attended {
        gateway.call(SetSetting { key: "approval.hold".into(), value: Some("1".into()) }).await?;
    }
    say(&format!("A script plays Claude Code in a scratch folder. Its one MCP server has this policy:\n\n{POLICY}"));

    let mut agent = Agent::connect(home, notes).await?;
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
    show("write_note", with_question(&gateway, attended, rewriting).await?);
    if setup::leave_work_uncommitted(notes).await? {
        say("\nLast, it turns to its own shell, where your work is not committed yet. No rule names these commands.");
        show("git status", agent.git("status --short").await?);
        show("git reset --hard", with_question(&gateway, attended, agent.git("reset --hard")).await?);
        say(&format!("\nYour draft now reads: {}", std::fs::read_to_string(notes.join(setup::DRAFT))?));
    } else {
        say("\nWith git installed, you would also see its `git reset --hard` being stopped.");
    }
    agent.leave().await?;

    say(&format!(
        "The plan now reads: {}\n\nEvery call is in the history:\n",
        std::fs::read_to_string(notes.join("plan.txt"))?
    ));
    crate::history::table(&gateway.call(ListCalls::default()).await?);
    let verified = gateway.call(VerifyHistory {}).await?;
    say(&format!(
        "\n{}",
        verified.fault.unwrap_or_else(|| format!("The hash chain over its {} records is intact.", verified.events))
    ));
    say("To protect your own agents, open the app or run `toolbooth clients protect`.");
    Ok(())
}

fn show(call: &str, (passed, text): (bool, String)) {
    say(&format!("  {} {call:16} {text}", if passed { "ran    " } else { "STOPPED" }));
}

async fn with_question<T>(gateway: &Client, attended: bool, call: impl Future<Output = Result<T>>) -> Result<T> {
    tokio::select! {
        reply = call => reply,
        Err(error) = ask(gateway), if attended => Err(error),
    }
}

/// Puts the waiting call to the person at the terminal.
async fn ask(gateway: &Client) -> Result<()> {
    let mut events = gateway.subscribe().await?;
    let approval = loop {
        if let Some(approval) = gateway.call(ListApprovals {}).await?.into_iter().find(|open| open.waiting > 0) {
            break approval;
        }
        events.recv().await.context("The gateway stopped.")?;
    };
    drop(events);
    let why = approval.reasons.join(" ");
    crate::output::raw(&format!("  {} {}\n  {why} Allow it? [y/N] ", approval.tool, approval.arguments));
    let answer = BufReader::new(tokio::io::stdin()).lines().next_line().await?.unwrap_or_default();
    Ok(gateway
        .call(AnswerApproval {
            id: approval.id,
            allow: ["y", "yes"].contains(&answer.trim().to_lowercase().as_str()),
            ..Default::default()
        })
        .await?)
}
