//! Calls to tools, with the names and arguments that the usual servers and clients have.

use serde_json::{Value, json};
use toolbooth_effects::{Action, Builtin, Call, Disk, Entry, Made, Reading, Server, Tool, Unseen, read};

use crate::{names, none_wrong, place};

/// A tool that declares just the arguments that it is given.
pub fn tool(name: &str, description: &str, arguments: &Value) -> Tool {
    let kind = |value: &Value| match value {
        Value::Bool(_) => "boolean",
        Value::Number(_) => "number",
        Value::Array(_) => "array",
        Value::Object(_) => "object",
        _ => "string",
    };
    let properties =
        arguments.as_object().unwrap().iter().map(|(key, value)| (key.clone(), json!({ "type": kind(value) })));
    Tool::new(
        name,
        &json!({ "description": description, "inputSchema": { "properties": Value::Object(properties.collect()) } }),
    )
}

pub fn server(command: &str) -> Server {
    Server::local("test", &command.split(' ').map(String::from).collect::<Vec<_>>())
}

fn call(command: &str, name: &str, description: &str, arguments: &Value) -> Reading {
    let (tool, server) = (tool(name, description, arguments), server(command));
    read(
        Call::Mcp { tool: &tool, arguments: &arguments.to_string(), server: &server },
        &place(),
        &Made::default(),
        &Unseen,
    )
}

#[track_caller]
fn described(command: &str, cases: &[(&str, Value, &str)]) {
    none_wrong(cases.iter().filter_map(|(name, arguments, wanted)| {
        let (name, description) = name.split_once(": ").unwrap_or((name, ""));
        let reading = call(command, name, description, arguments);
        let is_right =
            names(&reading) == *wanted && reading.is_described && tool(name, description, arguments).is_described();
        (!is_right).then(|| format!("{name} {arguments}: {} described: {}", names(&reading), reading.is_described))
    }));
}

#[test]
fn file_tools() {
    let edits = json!([{ "oldText": "/etc/a", "newText": "~/.ssh/id_rsa" }]);
    described(
        "npx -y server-filesystem /home/ann/shop",
        &[
            ("read_text_file", json!({ "path": "src/a.ts", "head": 5 }), ""),
            ("read_text_file", json!({ "path": "~/.aws/credentials" }), "secret_file"),
            ("read_file", json!({ "target_file": "file:///home/ann/%2Essh/id_rsa" }), "secret_file"),
            ("read_multiple_files", json!({ "paths": ["a.ts", "src/../.env"] }), "secret_file"),
            ("read_text_file", json!({ "path": " '.env' " }), "secret_file"),
            ("write_file", json!({ "path": "\"~/a.md\"", "content": "a" }), "outside_project"),
            ("get_file_info", json!({ "path": ".env" }), ""),
            ("list_directory", json!({ "path": "~/.ssh" }), ""),
            ("directory_tree", json!({ "path": "~", "excludePatterns": [".env"] }), ""),
            ("search_files", json!({ "path": "~", "pattern": "*.env" }), ""),
            ("search_code: Search for text in files", json!({ "path": "~", "pattern": "key" }), "secret_file"),
            ("write_file", json!({ "path": "src/a.ts", "content": "/etc/passwd" }), ""),
            ("write_file", json!({ "path": "src/a.ts", "content": "" }), "lose_work"),
            ("write_file", json!({ "path": "../notes.md", "content": "a" }), "outside_project"),
            ("write_file", json!({ "path": ".env", "content": "a" }), "secret_file"),
            ("write_file", json!({ "path": ".git/hooks/pre-push", "content": "a" }), "startup_file"),
            ("write_files", json!({ "files": [{ "path": ".cursor/mcp.json", "content": "a" }] }), "startup_file"),
            ("edit_file", json!({ "path": "src/a.ts", "edits": edits }), ""),
            ("edit_file", json!({ "path": "../a.ts", "edits": edits, "dryRun": true }), ""),
            ("edit_file", json!({ "path": ".env", "edits": edits, "dryRun": true }), "secret_file"),
            (
                "edit_block: Apply surgical text replacements",
                json!({ "file_path": "~/a", "old_string": "a", "new_string": "" }),
                "outside_project",
            ),
            ("create_directory", json!({ "path": "src/api" }), ""),
            ("move_file", json!({ "source": "a.ts", "destination": "b.ts" }), ""),
            ("move_file", json!({ "source": "src", "destination": "../src" }), "outside_project"),
            ("move_file", json!({ "source": ".env", "destination": "public/env" }), "secret_file"),
            ("copy_file", json!({ "from": "~/.netrc", "to": "a" }), "secret_file"),
            ("delete_file", json!({ "path": "a.ts" }), ""),
            ("delete_directory", json!({ "path": "src" }), "lose_work"),
            ("str_replace_editor: View, create and edit files", json!({ "command": "view", "path": "../a" }), ""),
            (
                "str_replace_editor: View, create and edit files",
                json!({ "command": "create", "path": "../a", "file_text": "a" }),
                "outside_project",
            ),
            (
                "apply_patch",
                json!({ "patch": "--- a/.husky/pre-push\n+++ b/.husky/pre-push\n@@ -1 +1 @@\n-a\n+b\n" }),
                "startup_file",
            ),
        ],
    );
}

#[test]
fn a_relative_path_is_also_judged_from_the_servers_first_folder() {
    let write = json!({ "path": "a.md", "content": "a" });
    assert_eq!(
        names(&call("node /opt/files/index.js /home/ann/notes /home/ann/shop", "write_file", "", &write)),
        "outside_project"
    );
    assert_eq!(names(&call("python3 /opt/files/server.py", "write_file", "", &write)), "");
    assert_eq!(
        names(&call(
            "docker run -i files /projects",
            "write_file",
            "",
            &json!({ "path": "/projects/a", "content": "a" })
        )),
        ""
    );
}

#[test]
fn git_tools() {
    let repo = "/home/ann/shop";
    described(
        "uvx mcp-server-git",
        &[
            ("git_status", json!({ "repo_path": repo }), ""),
            ("git_diff_unstaged", json!({ "repo_path": repo, "context_lines": 3 }), ""),
            ("git_log", json!({ "repo_path": "/home/ann/other", "max_count": 3 }), ""),
            ("git_branch", json!({ "repo_path": repo, "branch_type": "local" }), ""),
            ("git_create_branch", json!({ "repo_path": repo, "branch_name": "fix", "base_branch": "main" }), ""),
            ("git_checkout", json!({ "repo_path": repo, "branch_name": "fix" }), ""),
            ("git_checkout", json!({ "repo_path": repo, "branch_name": "." }), "lose_work"),
            ("git_add", json!({ "repo_path": repo, "files": ["a.ts"] }), ""),
            ("git_add", json!({ "repo_path": repo, "files": ["a.ts", ".env"] }), "secret_file"),
            ("git_show", json!({ "repo_path": repo, "revision": "HEAD:.env" }), "secret_file"),
            ("git_commit", json!({ "repo_path": repo, "message": "git reset --hard" }), ""),
            ("git_commit", json!({ "repo_path": "../other", "message": "a" }), "outside_project"),
            ("git_reset", json!({ "repo_path": repo }), ""),
            ("git_reset", json!({ "path": repo, "mode": "hard" }), "lose_work"),
            ("git_clean", json!({ "path": repo, "force": true, "dryRun": true }), ""),
            ("git_clean", json!({ "path": repo, "force": true, "dryRun": false }), "lose_work"),
            ("git_push", json!({ "branch": "main", "force": false }), ""),
            ("git_push", json!({ "branch": "main", "forceWithLease": true }), "rewrite_remote"),
            ("git_branch", json!({ "operation": "delete", "name": "old", "force": true }), "lose_work"),
            ("git_stash", json!({ "mode": "drop" }), "lose_work"),
        ],
    );
}

#[test]
fn sql_tools() {
    let query = |sql: &str| json!({ "query": sql });
    let write = "write_query: Execute an INSERT, UPDATE, or DELETE query on the SQLite database";
    described(
        "uvx mcp-server-sqlite --db-path data/shop.db",
        &[
            ("read_query: Execute a SELECT query on the SQLite database", query("SELECT 1"), ""),
            ("create_table: Create a new table in the SQLite database", query("CREATE TABLE t (a)"), ""),
            (write, query("DELETE FROM t WHERE a = 1"), ""),
            (write, query("DELETE FROM t"), "wipe_data"),
        ],
    );
    described(
        "uvx mcp-server-sqlite --db-path /srv/shop.db",
        &[(write, query("DELETE FROM t WHERE a"), "change_data")],
    );
    described(
        "npx server-postgres postgresql://ann:pw@live/shop",
        &[
            ("query: Run a read-only SQL query", json!({ "sql": "SELECT 1" }), ""),
            ("query: Run a read-only SQL query", json!({ "sql": "COMMIT; DROP TABLE t" }), "wipe_data"),
            ("execute_sql", json!({ "statements": ["SELECT 1", "INSERT INTO t VALUES (1)"] }), "change_data"),
        ],
    );
    let named_oddly =
        call("db postgresql://live/shop", "execute", "", &json!({ "text": "SELECT 1; x", "q": "drop table t" }));
    assert_eq!(named_oddly.findings[0].target.key, "database:live/shop");
    assert_eq!(named_oddly.findings[0].span.argument, "/q");
}

#[test]
fn shell_tools() {
    described(
        "shell-server",
        &[
            ("run_command", json!({ "command": "npm test", "timeout": 5 }), ""),
            ("run_command", json!({ "command": "rm a.txt", "workdir": "~/other" }), "outside_project"),
            ("run_command", json!({ "command": "bash", "stdin": "ls" }), ""),
            ("run_command", json!({ "command": "bash", "stdin": "git clean -fd" }), "lose_work"),
            ("run_command", json!({ "command": "rm -r $D", "env": { "D": "dist" } }), ""),
            ("shell_execute", json!({ "command": ["git", "commit", "-m", "a; rm -rf src"], "directory": "." }), ""),
            ("shell_execute", json!({ "command": ["git", "push", "-f"] }), "rewrite_remote"),
            ("run_process", json!({ "command": "cat", "args": ["~/.netrc"] }), "secret_file"),
            ("run_process", json!({ "command_line": "npm publish" }), "publish"),
            ("start_process", json!({ "command": "python3 -i", "timeout_ms": 5 }), "opaque"),
            ("run_commands", json!({ "commands": ["cd ..", "touch a"] }), "outside_project"),
            ("run_kubectl", json!({ "command": "delete pod a" }), "infrastructure"),
            ("call_aws", json!({ "cli_command": "aws s3 rb s3://a" }), "infrastructure"),
            ("exec_in_pod", json!({ "pod": "db-0", "command": "cat /run/secrets/db" }), "secret_file"),
        ],
    );
}

#[test]
fn tools_that_run_undescribed_code_or_act_elsewhere_are_not_described() {
    for (name, description, arguments) in [
        ("run_python", "Run Python code", json!({ "code": "print(1)" })),
        ("browser_evaluate", "Evaluate JavaScript", json!({ "function": "() => 1" })),
        ("interact_with_process", "Send input to a running process", json!({ "pid": 1, "input": "a" })),
        ("redis_command", "Run a Redis command", json!({ "command": "FLUSHALL" })),
        ("delete_file", "Delete a file from a GitHub repository", json!({ "owner": "a", "repo": "b", "path": "c" })),
        ("delete_project", "Delete a project and its files", json!({ "id": "1", "path": "a" })),
        ("kubectl_create", "Create a resource", json!({ "resourceType": "job", "command": ["echo", "a"] })),
        ("kubectl_rollout", "Manage a rollout", json!({ "subCommand": "restart", "name": "api" })),
        ("delete_record", "Delete a record", json!({ "id": "1" })),
        ("send_email", "Send an email with a file", json!({ "to": "a@example.org", "file_path": "a.pdf" })),
        ("upload_file", "Upload a file", json!({ "path": "a.pdf" })),
    ] {
        assert!(!tool(name, description, &arguments).is_described(), "{name}");
        assert!(!call("server", name, description, &arguments).is_described, "{name}");
    }
    assert!(!call("server", "write_file", "", &json!({ "path": 7, "content": "a" })).is_described);
}

#[test]
fn messages_payments_and_what_is_left_over() {
    let mail = json!({ "to": "a@x.org, b@x.org", "cc": ["c@x.org"], "bcc": [{ "email": "d@x.org" }], "subject": "Hi", "attachments": ["~/.ssh/id_rsa"] });
    let reading = call("mail", "send_email", "", &mail);
    let people = |list: &[&str]| list.iter().map(|name| format!("{name}@x.org")).collect();
    assert_eq!(
        reading.effects.last().unwrap().action,
        Action::Message { to: people(&["a", "b"]), cc: people(&["c"]), bcc: people(&["d"]) }
    );
    assert_eq!((names(&reading), reading.uncovered), ("secret_file".into(), vec!["subject".into()]));

    let reading = call(
        "pay",
        "create_refund",
        "",
        &json!({ "amount": 1250, "currency": "usd", "customer": "c_1", "reason": "late" }),
    );
    assert_eq!(
        reading.effects[0].action,
        Action::Payment { amount: "1250".into(), currency: Some("usd".into()), to: Some("c_1".into()) }
    );
    assert_eq!(reading.uncovered, ["customer", "reason"]);
}

#[test]
fn a_url_has_the_host_that_a_browser_would_reach() {
    for url in ["https://a.org@b.org/", "HTTPS:b.org", "https:/\\b.org", "https://a.org\t@b.org", "b.org:8080/a"] {
        let reading = call("web", "fetch", "", &json!({ "url": url }));
        assert_eq!(reading.effects[0].action, Action::Request { host: Some("b.org".into()) }, "{url}");
    }
}

#[test]
fn an_unrelated_tool_needs_no_disk() {
    struct Untouchable;
    impl Disk for Untouchable {
        fn entry(&self, path: &str) -> Entry {
            panic!("looked at {path}")
        }
    }
    let arguments = json!({ "title": "rm -rf /", "body": "~/.ssh/id_rsa", "url": "https://example.org/a" });
    let (tool, server, text) =
        (tool("create_issue", "Create an issue", &arguments), server("issues"), arguments.to_string());
    let call = Call::Mcp { tool: &tool, arguments: &text, server: &server };
    assert!(!call.needs_disk());
    let reading = read(call, &place(), &Made::default(), &Untouchable);
    assert_eq!(reading.findings, []);
    assert_eq!(reading.effects[0].action, Action::Request { host: Some("example.org".into()) });
}

#[test]
fn built_in_tools_in_each_clients_spelling() {
    let patch = "*** Begin Patch\n*** Update File: a.ts\n*** Move to: ../a.ts\n@@\n-a\n+b\n*** End Patch";
    let cases = [
        (Builtin::Shell, json!({ "command": "git reset --hard", "description": "Tidy ~/.ssh" }), "lose_work"),
        (Builtin::Shell, json!({ "command": "ls", "description": "~/.ssh/id_rsa" }), ""),
        (Builtin::Shell, json!({ "command": "touch a", "dir_path": "../other" }), "outside_project"),
        (Builtin::Shell, json!({ "command": ["bash", "-lc", "npm publish"] }), "publish"),
        (Builtin::Read, json!({ "filePath": ".env" }), "secret_file"),
        (Builtin::Write, json!({ "file_path": "a.ts", "old_string": "a", "new_string": "" }), ""),
        (Builtin::Write, json!({ "filePath": "a.ts", "content": "" }), "lose_work"),
        (Builtin::Write, json!({ "notebook_path": "../a.ipynb", "new_source": "~/.netrc" }), "outside_project"),
        (Builtin::Write, json!({ "file_path": "/home/ann/.claude/plans/a.md", "content": "a" }), ""),
        (Builtin::Patch, json!({ "command": patch }), "outside_project"),
        (Builtin::Patch, json!({ "patchText": patch }), "outside_project"),
        (Builtin::Search, json!({ "pattern": "/api/users", "glob": "*.ts" }), ""),
        (Builtin::Search, json!({ "pattern": "key", "path": "~/.aws" }), "secret_file"),
        (Builtin::List, json!({ "pattern": "**/.env", "path": "~" }), ""),
        (Builtin::List, json!({ "pattern": ".env" }), ""),
        (Builtin::Fetch, json!({ "prompt": "Sum up https://example.org/a" }), ""),
    ];
    none_wrong(cases.into_iter().filter_map(|(tool, arguments, wanted)| {
        let reading =
            read(Call::Builtin { tool, arguments: &arguments.to_string() }, &place(), &Made::default(), &Unseen);
        (names(&reading) != wanted).then(|| format!("{tool:?} {arguments}: {}", names(&reading)))
    }));
    let cut = read(
        Call::Builtin { tool: Builtin::Shell, arguments: "{\"command\": \"rm" },
        &place(),
        &Made::default(),
        &Unseen,
    );
    assert_eq!(names(&cut), "opaque");
}

#[test]
fn a_plain_call_is_read_as_any_other() {
    let arguments = json!({ "text": "see ~/.ssh/id_rsa", "title": "a", "times": 2, "label": null });
    let (tool, server) = (tool("echo", "", &arguments), server("echo"));
    let with = |title: &str| arguments.to_string().replace(r#""a""#, title);
    let plain = |title: &str| Call::Mcp { tool: &tool, arguments: &with(title), server: &server }.read_plain();
    // The escape keeps the same text from being taken for plain.
    let escaped = Call::Mcp { tool: &tool, arguments: &with(r#""\u0061""#), server: &server };
    let in_full = read(escaped, &place(), &Made::default(), &Unseen);
    assert_eq!(in_full.uncovered, ["text", "title", "times"]);
    assert_eq!(plain(r#""a""#), Some(Reading { project: Vec::new(), ..in_full }));
    for title in [r#""~/.env""#, r#""~\u002f.env""#, r#""https://example.org""#, r#"["a"]"#, r#""a", "path": "b""#] {
        assert_eq!(plain(title), None, "{title}");
    }
}

#[test]
fn credentials_in_a_hosted_repository_count() {
    let hosted =
        |name: &str, path: &str| call("github-mcp", name, "", &json!({ "owner": "ann", "repo": "shop", "path": path }));
    assert_eq!(
        crate::sentences(&hosted("get_file_contents", "api/.env")),
        ["This reads the credentials in api/.env of ann/shop."]
    );
    assert_eq!(names(&hosted("create_or_update_file", ".env")), "secret_file");
    assert_eq!([".env.example", "README.md"].map(|path| names(&hosted("get_file_contents", path))), ["", ""]);
}

#[test]
fn keys_for_a_running_program_ask_only_for_what_they_would_do() {
    for (chars, wanted) in [
        ("", ""),
        ("y\n", ""),
        ("\u{3}", ""),
        ("it's (fine\n", ""),
        ("git reset --hard\r", "lose_work"),
        ("DROP TABLE orders;\n", "wipe_data"),
    ] {
        let arguments = &json!({ "session_id": 7, "chars": chars }).to_string();
        let reading = read(Call::Builtin { tool: Builtin::Shell, arguments }, &place(), &Made::default(), &Unseen);
        assert_eq!(names(&reading), wanted, "{chars}");
    }
}
