//! Adding, editing, merging and removing servers, with the entries that launch them.

mod dead_drive;
mod entries;
mod inheritance;
mod interruptions;
mod upgrade;

use std::fs;
use std::path::{Path, PathBuf};

use toolbooth_tests::*;

const CURSOR: &str = ".cursor/mcp.json";
const GEMINI: &str = ".gemini/settings.json";

/// A call that must ask is soon refused.
fn booth() -> Booth {
    let booth = Booth::started();
    booth.run(&["config", "set", "approval.hold", "1"]);
    booth
}

/// Under the Balanced preset, the first two of its tools run and the third asks.
fn database(booth: &Booth) -> Script {
    let script = booth.script(&[], &[]);
    let tool = |name, description| json!({"name": name, "description": description, "inputSchema": {"type": "object"}});
    script.offer(json!([
        tool("list_records", "Lists the records."),
        tool("update_record", "Updates a record."),
        tool("delete_project", "Deletes a project for good."),
    ]));
    script
}

fn add(booth: &Booth, name: &str, script: &Script, flags: &[&str]) -> String {
    warnings(booth, &[&["server", "add", name], flags, &["--"], &script.words()[..]].concat())
}

/// What a command that must succeed says on standard error.
#[track_caller]
fn warnings(booth: &Booth, words: &[&str]) -> String {
    let done = booth.attempt(words);
    assert!(done.status.success(), "{words:?}: {done:?}");
    String::from_utf8(done.stderr).unwrap()
}

fn entry(script: &Script, env: Value) -> Value {
    json!({"command": script.command[0], "args": script.command[1..], "env": env})
}

fn write(booth: &Booth, place: &str, servers: Value) -> PathBuf {
    let path = booth.root.join(place);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(&path, format!("{:#}\n", json!({ "mcpServers": servers }))).unwrap();
    path
}

fn read(path: &Path) -> String {
    fs::read_to_string(path).unwrap()
}

fn entries_in(path: &Path) -> Value {
    read(path).parse::<Value>().unwrap()["mcpServers"].take()
}

/// Starts the entry as its client would.
fn launch(booth: &Booth, entry: &Value, script: &Script) -> Client {
    let mut command = booth.other(entry["command"].as_str().unwrap());
    command.args(entry["args"].as_array().unwrap().iter().map(|word| word.as_str().unwrap()));
    let variables = entry["env"].as_object().into_iter().flatten();
    Client::spawn(command.envs(variables.map(|(name, value)| (name, value.as_str().unwrap()))), Some(script))
        .initialize()
}

/// Connects as a snippet does, with no command.
fn connect(booth: &Booth, name: &str, script: &Script) -> Client {
    Client::spawn(&mut booth.connector(name, "agent"), Some(script)).initialize()
}

/// The error that a client gets in place of a handshake.
fn refusal(booth: &Booth, name: &str) -> String {
    let mut client = Client::spawn(&mut booth.connector(name, "agent"), None);
    let reply = client.request("initialize", json!({"protocolVersion": "2025-11-25", "capabilities": {}}));
    assert!(failed(&reply), "{reply}");
    text(&reply)
}

fn server(booth: &Booth, name: &str) -> Value {
    booth.rows(&["server", "list"]).into_iter().find(|server| server["name"] == name).unwrap_or_default()
}
