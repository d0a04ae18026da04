//! The policy language and its commands, through the real gateway.

mod commands;
mod edits;
mod enforcement;
mod history;
mod sequences;
mod words;

use std::path::Path;

use toolbooth_tests::*;

fn when(path: &str, op: &str, value: Value) -> Value {
    json!([{"conditions": [{"path": format!("args.{path}"), "op": op, "value": value}]}])
}

/// The policy with one more key.
fn with(mut policy: Value, key: &str, value: Value) -> Value {
    policy[key] = value;
    policy
}

fn connect_in(booth: &Booth, script: &Script, folder: &Path) -> Client {
    Client::spawn(booth.connector(&script.name, "agent").current_dir(folder), Some(script)).initialize()
}

fn file_of(booth: &Booth, policy: &str) -> Vec<u8> {
    std::fs::read(booth.run(&["policy", "path", policy]).trim_end()).unwrap()
}

/// Makes a call that asks, and answers it with `allow` or `deny`.
fn answered(booth: &Booth, client: &mut Client, tool: &str, arguments: Value, answer: &str) {
    let id = client.start(tool, arguments, json!({}));
    booth.run(&["approvals", answer, &booth.question()]);
    assert_eq!(failed(&client.reply(&id)), answer == "deny");
}
