//! Recommended policies, judged by the real policy engine and the real reading of each call's hazards.

mod support;

use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use support::tool;
use toolbooth_effects::{self as effects, Made, Reading, Unseen};
use toolbooth_policy::{Call, Counters, Decision, Facts, Owners, Place, Policy, Stage, parse};
use toolbooth_risk::{Category, Preset, classify, recommend};

fn tools() -> Vec<Value> {
    let mut fix = tool("fix_loop", "Runs the checks and applies patches until they pass.", "maxTurns#?");
    fix["inputSchema"]["properties"]["maxTurns"]["default"] = 6.into();
    vec![
        tool("read_text_file", "Read a file as text.", "path head#?"),
        tool("read_many_files", "Read several files.", "paths[]"),
        tool("list_directory", "List what a directory holds.", "path"),
        tool("write_file", "Create a file, or replace its content.", "path content"),
        tool("edit_file", "Change lines of a file.", "path edits[]"),
        tool("move_file", "Move or rename a file.", "source destination"),
        tool("convert_document", "Convert a document to PDF.", "filename output_path?"),
        tool("delete_file", "Delete a file.", "path"),
        tool("git_status", "Shows the state of the work tree", "repo_path"),
        tool("git_add", "Adds files to the index", "repo_path files[]"),
        tool("git_commit", "Records the staged changes", "repo_path message"),
        tool("git_push", "Pushes commits to a remote", "repo_path"),
        tool("get_file_contents", "Get a file of a hosted repository.", "owner repo path"),
        tool("browser_navigate", "Go to a URL", "url"),
        tool("browser_click", "Click on the page", "target"),
        tool("browser_take_screenshot", "Take a picture of the page", "filename?"),
        tool("browser_file_upload", "Upload files", "paths[]?"),
        tool("browser_evaluate", "Evaluate JavaScript on the page", "function"),
        tool("read_query", "Execute a SELECT query on the SQLite database", "query"),
        tool("execute_sql", "Runs SQL.", "sql"),
        tool("create_table", "Create a table in the SQLite database", "query"),
        tool("run_command", "Runs a shell command.", "command"),
        tool("session_send", "Sends input to a terminal.", "input"),
        tool("send_email", "Sends an email.", "to body"),
        tool("merge_pull_request", "Merges a pull request.", "number#"),
        tool("create_label", "Creates a label.", "name"),
        tool("create_refund", "Refunds a payment.", "amount#"),
        tool("zorble", "", ""),
        fix,
    ]
}

fn text(preset: Preset, tools: &[Value]) -> String {
    let assessments: Vec<_> = tools.iter().map(classify).collect();
    recommend(preset, tools.iter().zip(&assessments))
}

fn policy(preset: Preset, tools: &[Value]) -> Policy {
    let text = text(preset, tools);
    let parsed = parse(text.as_bytes()).unwrap_or_else(|error| panic!("{error}\n{text}"));
    assert!(parsed.warnings.is_empty(), "{:?}\n{text}", parsed.warnings);
    parsed.policy
}

/// Paths are written from the root, which Windows spells with a drive.
fn rooted(text: &str) -> String {
    if cfg!(windows) { text.replace("/home/", "C:/home/") } else { text.into() }
}

fn reading(name: &str, arguments: &Value) -> Reading {
    let definition = tools().into_iter().find(|tool| tool["name"] == name).unwrap_or_default();
    let (tool, arguments) = (effects::Tool::new(name, &definition), rooted(&arguments.to_string()));
    let call = effects::Call::Mcp { tool: &tool, arguments: &arguments, server: &Default::default() };
    let place = effects::Place::new(rooted("/home/u/app").as_ref(), rooted("/home/u").as_ref());
    effects::read(call, &place, &Made::default(), &Unseen)
}

/// In the project `/home/u/app`.
fn decide(policy: &Policy, counters: &Counters, session: &str, name: &str, arguments: &Value) -> Decision {
    let (project, home) = ([PathBuf::from(rooted("/home/u/app"))], rooted("/home/u"));
    let place = Place { project: &project, home: Some(Path::new(&home)) };
    let reading = reading(name, arguments);
    let arguments = rooted(&arguments.to_string());
    let call = Call::new(name, &arguments);
    let resolved = policy.paths(&call, place).into_iter().map(|path| (path.clone(), path)).collect();
    let owners = Owners { session, grant: "g", policy: "p", server: "s" };
    policy.decide(
        &call,
        &Facts {
            now: 0,
            owners,
            counters,
            place,
            resolved: &resolved,
            findings: &[],
            reading: &reading,
            about: Default::default(),
            stage: Stage::First,
        },
    )
}

fn outcome(policy: &Policy, name: &str, arguments: &Value) -> &'static str {
    match decide(policy, &Counters::default(), "one", name, arguments) {
        Decision::Allow { .. } if reading(name, arguments).findings.is_empty() => "runs",
        Decision::Allow { .. } => "asks",
        Decision::Ask(_) => "asks",
        Decision::Hidden => "hidden",
        Decision::Deny(_) | Decision::Limited { .. } => "refused",
    }
}

#[test]
fn balanced_lets_ordinary_work_run() {
    let policy = policy(Preset::Balanced, &tools());
    for (name, arguments) in [
        ("read_text_file", json!({ "path": "/home/u/app/src/keys.ts" })),
        ("read_text_file", json!({ "path": "/home/u/app/.env.example" })),
        ("read_text_file", json!({ "path": "/home/u/other/README.md" })),
        ("read_text_file", json!({ "path": "src/main.rs" })),
        ("read_many_files", json!({ "paths": ["/home/u/app/a.rs", "/home/u/app/b.rs"] })),
        ("list_directory", json!({ "path": "." })),
        ("write_file", json!({ "path": "/home/u/app/src/credentials/form.ts", "content": "a" })),
        ("edit_file", json!({ "path": "~/app/src/main.rs", "edits": [] })),
        ("move_file", json!({ "source": "/home/u/app/a", "destination": "/home/u/app/b" })),
        ("convert_document", json!({ "filename": "/home/u/app/a.docx" })),
        ("git_status", json!({ "repo_path": "." })),
        ("git_add", json!({ "repo_path": "/home/u/app", "files": ["src/main.rs", "."] })),
        ("git_commit", json!({ "repo_path": "/home/u/app", "message": "Fix" })),
        ("git_commit", json!({ "repo_path": ".", "message": "Fix" })),
        ("get_file_contents", json!({ "owner": "o", "repo": "r", "path": "docs/a.md" })),
        ("browser_navigate", json!({ "url": "http://localhost:3000" })),
        ("browser_take_screenshot", json!({ "filename": "home.png" })),
        ("browser_take_screenshot", json!({})),
        ("browser_file_upload", json!({ "paths": ["/home/u/app/logo.png"] })),
        ("read_query", json!({ "query": "SELECT 1" })),
        ("execute_sql", json!({ "sql": "WITH a AS (SELECT 1) SELECT * FROM a" })),
        ("write_file", json!({ "path": "a.txt", "content": "a" })),
        ("delete_file", json!({ "path": "/home/u/app/a" })),
        ("run_command", json!({ "command": "ls && npm install" })),
        ("fix_loop", json!({ "maxTurns": 30 })),
        ("fix_loop", json!({})),
    ] {
        assert_eq!(outcome(&policy, name, &arguments), "runs", "{name} {arguments}");
    }
}

#[test]
fn balanced_asks_before_what_matters() {
    let policy = policy(Preset::Balanced, &tools());
    for (name, arguments) in [
        ("read_text_file", json!({ "path": "/home/u/app/.env" })),
        ("read_text_file", json!({ "path": "config/.env.local" })),
        ("read_text_file", json!({ "path": " '.env' " })),
        ("read_text_file", json!({ "path": "~/.aws/config" })),
        ("read_many_files", json!({ "paths": ["/home/u/app/a.rs", "/home/u/app/tls.key"] })),
        ("write_file", json!({ "path": "/home/u/.bashrc", "content": "" })),
        ("write_file", json!({ "path": "/home/u/app/../.bashrc", "content": "" })),
        ("write_file", json!({ "path": "/home/u/app/.env", "content": "" })),
        ("move_file", json!({ "source": "/home/u/app/a", "destination": "/home/u/b" })),
        ("move_file", json!({ "source": "/home/u/app/.env", "destination": "/home/u/app/b" })),
        ("convert_document", json!({ "filename": "/home/u/app/a.docx", "output_path": "/home/u/a.pdf" })),
        ("git_add", json!({ "repo_path": "/home/u/app", "files": ["a.rs", ".env"] })),
        ("git_commit", json!({ "repo_path": "/home/u/other", "message": "Fix" })),
        ("git_commit", json!({ "repo_path": "../other", "message": "Fix" })),
        ("git_add", json!({ "repo_path": ".", "files": [".env"] })),
        ("git_push", json!({ "repo_path": "/home/u/app" })),
        ("browser_file_upload", json!({ "paths": ["/home/u/.ssh/id_rsa"] })),
        ("browser_evaluate", json!({ "function": "() => 1" })),
        ("read_query", json!({ "query": "SELECT 1; DROP TABLE t" })),
        ("execute_sql", json!({ "sql": "DELETE FROM t" })),
        ("create_table", json!({ "query": "DROP TABLE t" })),
        ("run_command", json!({ "command": "git reset --hard" })),
        ("delete_file", json!({ "path": "/home/u/notes.txt" })),
        ("session_send", json!({ "input": "ls" })),
        ("send_email", json!({ "to": "a", "body": "b" })),
        ("merge_pull_request", json!({ "number": 1 })),
        ("create_refund", json!({ "amount": 1 })),
        ("fix_loop", json!({ "maxTurns": 31 })),
        ("unheard_of", json!({})),
    ] {
        assert_eq!(outcome(&policy, name, &arguments), "asks", "{name} {arguments}");
    }
}

#[test]
fn limits_count_for_each_connection_and_then_ask() {
    let policy = policy(Preset::Balanced, &tools());
    for (name, most) in [
        ("fix_loop", 10),
        ("create_label", 30),
        ("zorble", 60),
        ("execute_sql", 60),
        ("browser_click", 120),
        ("run_command", 120),
        ("write_file", 120),
    ] {
        let mut counters = Counters::default();
        for _ in 0..most {
            let Decision::Allow { charges } = decide(&policy, &counters, "one", name, &json!({})) else {
                panic!("{name}")
            };
            charges.iter().for_each(|charge| counters.apply(charge));
        }
        assert!(matches!(decide(&policy, &counters, "one", name, &json!({})), Decision::Ask(_)), "{name}");
        assert!(matches!(decide(&policy, &counters, "two", name, &json!({})), Decision::Allow { .. }), "{name}");
    }
}

#[test]
fn strict_runs_only_reads() {
    let policy = policy(Preset::Strict, &tools());
    let arguments = json!({ "path": "/home/u/app/a", "sql": "SELECT 1" });
    let names =
        ["read_text_file", "write_file", "execute_sql", "browser_click", "zorble", "delete_file", "create_refund"];
    let outcomes = names.map(|name| outcome(&policy, name, &arguments));
    assert_eq!(outcomes, ["runs", "asks", "asks", "asks", "asks", "hidden", "refused"]);
    let lines = ["git status && ls src", "npm test", "ls > list.txt"];
    assert_eq!(
        lines.map(|line| outcome(&policy, "run_command", &json!({ "command": line }))),
        ["runs", "asks", "asks"]
    );
}

#[test]
fn observe_is_balanced_in_observe_mode() {
    let (observe, balanced) = (text(Preset::Observe, &tools()), text(Preset::Balanced, &tools()));
    let differences: Vec<_> = observe.lines().skip(1).filter(|line| !balanced.contains(line)).collect();
    assert!(matches!(differences[..], [line] if line.contains(r#""mode": "observe""#)), "{differences:?}");
    let guards = r#"{ "schema": "deny", "changed_tool": "ask", "loop": "ask", "secrets": "ask", "flow": "ask" }"#;
    assert!(balanced.contains(guards) && !balanced.contains("regex") && !balanced.contains("path_matches"));
    policy(Preset::Observe, &tools());
    policy(Preset::Strict, &[]);
}

#[test]
fn an_overruled_category_decides() {
    let definition = tool("run_command", "Runs a shell command.", "command");
    for (category, expected) in [(Category::Read, "runs"), (Category::Destructive, "hidden")] {
        let text = recommend(Preset::Strict, [(&definition, &classify(&definition).overruled(category))]);
        assert_eq!(outcome(&parse(text.as_bytes()).unwrap().policy, "run_command", &json!({})), expected);
    }
    let text = recommend(Preset::Balanced, [(&definition, &classify(&definition).overruled(Category::Destructive))]);
    assert_eq!(outcome(&parse(text.as_bytes()).unwrap().policy, "run_command", &json!({ "command": "ls" })), "asks");
}

#[test]
fn a_servers_text_stays_text() {
    let names = ["x\": {}, \"y", "a\n// b */", "\\", "${project}", "*", "rules", "b\u{202e}\u{e0041}\u{2028}"];
    let mut tools: Vec<_> = names.iter().map(|name| tool(name, "Deletes all.\n\"default\": \"allow\",", "")).collect();
    tools.extend([tool("", "", ""), json!(7), tool("get_item", "Gets an item.", "")]);
    for (preset, expected) in [(Preset::Balanced, ["asks"; 2]), (Preset::Strict, ["hidden", "refused"])] {
        assert!(text(preset, &tools).is_ascii());
        let policy = parse(text(preset, &tools).as_bytes()).unwrap().policy;
        assert!(names.iter().all(|name| expected.contains(&outcome(&policy, name, &json!({})))));
        assert_eq!(["y", "get_item"].map(|name| outcome(&policy, name, &json!({}))), ["asks", "runs"]);
    }
}

#[test]
fn what_a_rule_cannot_pin_down_asks() {
    let twice =
        [tool("sync", "Lists items.", ""), tool("sync", "Deletes items.", ""), tool("sync", "Lists items.", "")];
    assert_eq!(outcome(&policy(Preset::Balanced, &twice), "sync", &json!({})), "asks");
    let dotted = [tool("read_file", "Reads a file.", "file.path")];
    assert_eq!(outcome(&policy(Preset::Balanced, &dotted), "read_file", &json!({ "file.path": ".env" })), "asks");
}
