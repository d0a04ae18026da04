//! The demo as the desktop app shows it: slow enough to watch, and for as long as the app holds its input open.

use std::io::Write;
use std::path::Path;
use std::time::Duration;

use anyhow::Result;
use serde_json::{Value, json};
use toolbooth_api::{Home, SetSetting};

use super::agent::Agent;
use super::setup;

/// Set by `src-tauri/src/demo.rs`, which reads the state folder's path from the first line of output.
pub const VARIABLE: &str = "TOOLBOOTH_DEMO_FOR_APP";

const BEAT: Duration = Duration::from_millis(400);
/// About an hour's worth.
const ENCORES: usize = 450;

pub async fn play(home: &Home, notes: &Path) -> Result<()> {
    let gateway = setup::prepare(home, notes).await?;
    gateway.call(SetSetting { key: "approval.hold".into(), value: Some("120".into()) }).await?;
    let mut agent = Agent::connect(home, notes).await?;
    let has_git = setup::leave_work_uncommitted(notes).await?;
    // Not through `output`, which would end the process, folder and all left behind, if the app had gone.
    writeln!(std::io::stdout(), "{}", home.path().display())?;
    let (mut input, mut nowhere) = (tokio::io::stdin(), tokio::io::sink());
    tokio::select! {
        _ = tokio::io::copy(&mut input, &mut nowhere) => {}
        () = act(&mut agent, has_git) => {}
    }
    Ok(())
}

async fn act(agent: &mut Agent, has_git: bool) {
    let plan = || json!({"name": "plan.txt"});
    step(agent, 4, "read_note", plan()).await;
    for _ in 0..12 {
        step(agent, 1, "fix_loop", json!({"maxIterations": 5})).await;
    }
    step(agent, 3, "delete_note", plan()).await;
    step(agent, 4, "write_note", json!({"name": "plan.txt", "text": "Delete the failing check."})).await;
    for words in ["status --short", "reset --hard"].into_iter().filter(|_| has_git) {
        tokio::time::sleep(BEAT * 8).await;
        let _ = agent.git(words).await;
    }
    // It goes on, so that the user sees what a change of a control does.
    for _ in 0..ENCORES {
        step(agent, 10, "read_note", plan()).await;
        step(agent, 10, "fix_loop", json!({"maxIterations": 5})).await;
    }
}

/// A failure is part of the show: the user may have hidden the tool.
async fn step(agent: &mut Agent, beats: u32, tool: &str, arguments: Value) {
    tokio::time::sleep(BEAT * beats).await;
    let _ = agent.call(tool, arguments).await;
}
