use std::path::Path;
use std::time::Duration;

use serde_json::{Value, json};
use toolbooth_api::{Effect, LineChange, Preview};
use toolbooth_disk::RealDisk;
use toolbooth_effects::{Made, Reading, Server, Tool};
use toolbooth_policy::{Call, Counters, Decision, Facts, Owners, Place, Stage};
use toolbooth_preview::{Scope, Subject, preview, scopes};

fn reading(tool: &str, arguments: &Value, project: &Path) -> Reading {
    let declared = arguments.as_object().unwrap().keys().map(|key| (key.clone(), json!({})));
    let tool = Tool::new(tool, &json!({"inputSchema": {"properties": Value::Object(declared.collect())}}));
    let call =
        toolbooth_effects::Call::Mcp { tool: &tool, arguments: &arguments.to_string(), server: &Server::default() };
    let place = toolbooth_effects::Place::new(project, &std::env::home_dir().unwrap());
    toolbooth_effects::read(call, &place, &Made::default(), &RealDisk::new(Duration::from_secs(60)))
}

/// The tool declares the given arguments, and the `optional` ones.
fn with<T>(tool: &str, arguments: &Value, optional: &[&str], project: &Path, then: impl Fn(&Subject) -> T) -> T {
    let properties: serde_json::Map<_, _> =
        optional.iter().map(|key| (key.to_string(), json!({"type": "string"}))).collect();
    let definition = json!({"name": tool, "inputSchema": {"properties": properties}});
    let assessment = toolbooth_risk::classify(&definition);
    then(&Subject {
        tool,
        arguments: &arguments.to_string(),
        definition: Some(&definition),
        assessment: &assessment,
        project: &[project.into()],
        directory: Some(project),
        own_disk: true,
        reading: &reading(tool, arguments, project),
    })
}

fn shown(tool: &str, arguments: Value, project: &Path) -> Preview {
    with(tool, &arguments, &[], project, |subject| preview(subject, &|text| text.replace("hunter2", "[redacted]")))
}

/// The headline, the counts, the note and the lines.
fn diff_of(tool: &str, arguments: Value, project: &Path) -> String {
    let Preview { headline, effects, .. } = shown(tool, arguments, project);
    let [Effect::Diff { path, added, removed, lines, note }] = &effects[..] else { panic!("{effects:?}") };
    let mark = |change| match change {
        LineChange::Added => "+",
        LineChange::Removed => "-",
        _ => "",
    };
    let lines: Vec<_> = lines.iter().map(|line| format!("{}{}", mark(line.change), line.text)).collect();
    format!("{headline} {path} +{added} -{removed} {}{}", note.as_deref().unwrap_or(""), lines.join("|"))
}

#[test]
fn a_write_or_an_edit_is_compared_with_the_file_on_disk() {
    let folder = tempfile::tempdir().unwrap();
    let (root, file) = (folder.path(), folder.path().join("a.txt"));
    std::fs::write(&file, "one\nhunter2\nthree\n").unwrap();
    let edit = |old| json!({"path": file, "edits": [{"oldText": old, "newText": "1"}]});
    for (tool, arguments, wanted) in [
        (
            "write_file",
            json!({"path": file, "content": "one\nthree\n"}),
            "overwrite a file a.txt +0 -1 one|-[redacted]|three",
        ),
        ("write_file", json!({"path": "b.txt", "content": "a\u{202e}"}), "create a file b.txt +1 -0 +a\\u{202e}"),
        ("append_file", json!({"path": file, "content": "x"}), "add to a file a.txt +1 -0 [redacted]|three|+x"),
        ("edit_file", edit("one"), "edit a file a.txt +1 -1 -one|+1|[redacted]|three"),
        (
            "edit_file",
            edit("e"),
            "edit a file a.txt +1 -1 The text to replace was not found exactly once in the file.-e|+1",
        ),
    ] {
        assert_eq!(diff_of(tool, arguments, root), wanted);
    }
    assert_eq!(std::fs::read_to_string(file).unwrap(), "one\nhunter2\nthree\n");
}

#[test]
fn only_a_bounded_amount_of_an_ordinary_file_is_read_or_shown() {
    let folder = tempfile::tempdir().unwrap();
    let root = folder.path();
    assert!(std::process::Command::new("mkfifo").arg(root.join("pipe")).status().unwrap().success());
    std::fs::write(root.join("large"), "x\n".repeat(600_000)).unwrap();
    std::fs::write(root.join("binary"), [0xff, 0xfe, b'a', 0]).unwrap();
    for (name, why) in [("pipe", "not an ordinary file"), ("large", "too large"), ("binary", "not UTF-8")] {
        let diff = diff_of("write_file", json!({"path": root.join(name), "content": "new"}), root);
        assert!(diff.starts_with("write a file") && diff.contains(why), "{diff}");
    }
    let long = shown("write_file", json!({"path": root.join("new"), "content": "x\n".repeat(5000)}), root);
    assert!(long.cut && matches!(&long.effects[0], Effect::Diff { added: 5000, lines, .. } if lines.len() == 400));
}

#[test]
fn other_effects_come_from_the_reading() {
    let piece = |text: &str, is_marked: bool| json!({"text": text, "is_marked": is_marked});
    let command = |pieces: &[Value]| json!({"kind": "command", "line": pieces});
    let paths = json!([{"kind": "paths", "paths": ["a"]}]);
    for (tool, arguments, headline, effects) in [
        (
            "run_command",
            json!({"command": "make hunter2 && git push -f > log; ls"}),
            "run a command",
            json!([command(&[
                piece("make [redacted] && ", false),
                piece("git push -f > log", true),
                piece("; ls", false)
            ])]),
        ),
        ("run_command", json!({"command": "echo 'a"}), "run a command", json!([command(&[piece("echo 'a", false)])])),
        (
            "run_command",
            json!({"command": "git", "args": ["push", "-f", "a b"]}),
            "run a command",
            json!([command(&[piece("git push -f 'a b'", true)])]),
        ),
        (
            "run_command",
            json!({"command": "wc", "stdin": "hunter2"}),
            "run a command",
            json!([command(&[piece("wc", false)]), {"kind": "input", "text": "[redacted]"}]),
        ),
        (
            "run_commands",
            json!({"steps": [{"command": "ls"}, {"command": "rm a"}]}),
            "run commands",
            json!([command(&[piece("ls", false)]), command(&[piece("rm a", false)])]),
        ),
        (
            "query",
            json!({"sql": "SELECT 1; DELETE FROM orders"}),
            "wipe data in a database",
            json!([{"kind": "sql", "statement": [piece("SELECT 1; ", false), piece("DELETE FROM orders", true)], "kinds": ["read", "wipe"]}]),
        ),
        (
            "fetch",
            json!({"url": "https://bank.test@evil.test/"}),
            "contact evil.test",
            json!([{"kind": "host", "host": "evil.test", "url": "https://bank.test@evil.test/"}]),
        ),
        (
            "create_refund",
            json!({"amount": 1250, "currency": "eur"}),
            "move money",
            json!([{"kind": "amount", "argument": "amount", "amount": "1250", "currency": "eur"}]),
        ),
        (
            "send_email",
            json!({"to": ["a@x.test"], "cc": "c@x.test", "bcc": "b@y.test"}),
            "send a message",
            json!([{"kind": "recipients", "recipients": ["a@x.test"], "cc": ["c@x.test"], "bcc": ["b@y.test"]}]),
        ),
        ("delete_file", json!({"path": "/srv/app/a"}), "delete a file", paths.clone()),
        ("upload_file", json!({"path": "/srv/app/a", "text": "A caption"}), "use upload_file", paths.clone()),
        ("frobnicate", json!({}), "use frobnicate", json!([])),
    ] {
        let preview = shown(tool, arguments, Path::new("/srv/app"));
        assert_eq!((preview.headline.as_str(), json!(preview.effects)), (headline, effects));
    }
}

#[test]
fn where_it_acts_and_every_other_argument_are_shown() {
    let facts = |tool, arguments| {
        let Preview { places, others, .. } = shown(tool, arguments, Path::new("/srv/app"));
        [places, others]
            .map(|facts| facts.iter().map(|fact| format!("{}={}", fact.name, fact.value)).collect::<Vec<_>>().join(" "))
    };
    let exec = json!({"pod": "db-0", "namespace": "live", "command": "ls", "env": {"A": "hunter2"}, "user": 9007199254740993_u64});
    assert_eq!(
        facts("exec_in_pod", exec),
        ["pod=db-0 namespace=live", r#"env={"A":"[redacted]"} user=9007199254740993"#]
    );
    assert_eq!(facts("write_file", json!({"path": "a", "content": "a", "mode": 511})), ["", "mode=511"]);
    assert_eq!(facts("send_email", json!({"to": "a@x.test", "body": "Hi"})), ["", "body=Hi"]);
}

#[test]
fn the_marked_part_of_a_long_line_stays_in_view() {
    let preview =
        shown("run_command", json!({"command": format!("{}git push -f", "ls; ".repeat(2000))}), Path::new("/srv/app"));
    let [Effect::Command { line }] = &preview.effects[..] else { panic!("{preview:?}") };
    assert!(preview.cut && line[0].text.len() < 1000);
    assert_eq!((line[1].text.as_str(), line[1].is_marked), ("git push -f", true));
}

/// Whether a tool with these conditions in that list runs the call.
fn runs(list: &str, conditions: &Value, tool: &str, arguments: &Value) -> bool {
    let text = json!({"version": "1", "default": "deny", "tools": {"t": {list: [{"conditions": conditions}]}}});
    let policy = toolbooth_policy::parse(text.to_string().as_bytes()).unwrap().policy;
    let reading = &reading(tool, arguments, Path::new("/srv/app"));
    let (arguments, place) = (arguments.to_string(), Place { project: &[], home: None });
    let call = Call::new("t", &arguments);
    let resolved = &policy.paths(&call, place).into_iter().map(|path| (path.clone(), path)).collect();
    let owners = Owners { session: "", grant: "", policy: "", server: "" };
    let (counters, about) = (&Counters::default(), Default::default());
    let facts = Facts { now: 0, owners, counters, place, resolved, findings: &[], reading, about, stage: Stage::First };
    matches!(policy.decide(&call, &facts), Decision::Allow { .. })
}

#[test]
fn a_yes_needs_every_effect_and_a_no_only_one() {
    let line = |line| json!({"command": line});
    let scope = offered("run_command", &line("git push origin main"), &[]).remove(0);
    for (text, has_yes, has_no) in [
        ("git push 2>&1", true, true),
        ("git add . && git push", false, true),
        ("git push > src/a.ts", false, true),
        ("GIT_SSH_COMMAND=x git push", false, true),
        ("timeout 9 git push", false, true),
        ("ls *.ts", false, false),
        ("> a", false, false),
        ("a=1", false, false),
    ] {
        assert_eq!(runs("require", &scope.conditions, "run_command", &line(text)), has_yes, "{text}");
        assert_eq!(!runs("deny_if", &scope.deny_conditions, "run_command", &line(text)), has_no, "{text}");
    }
    let scope = offered("run_command", &line("git add a"), &[]).remove(0);
    assert!(runs("require", &scope.conditions, "run_command", &line("git add b")));
    assert!(!runs("require", &scope.conditions, "run_command", &line("git add b > src/a.ts")));

    let scope = offered("read_file", &json!({"path": "src/a"}), &[]).remove(0);
    assert_eq!(scope.label, "files in /srv/app/src");
    assert!(runs("require", &scope.conditions, "read_file", &json!({"path": "/srv/app/src/b"})));
    assert!(!runs("require", &scope.conditions, "read_file", &json!({"path": "src/../b"})));
    assert!(!runs("require", &scope.conditions, "read_file", &json!({})));
}

fn offered(tool: &str, arguments: &Value, optional: &[&str]) -> Vec<Scope> {
    with(tool, arguments, optional, Path::new("/srv/app"), scopes)
}

#[test]
fn a_scope_covers_its_call_and_its_like_and_no_more() {
    let moving = |to| json!({"source": "/srv/app/src/a/x", "destination": to});
    let line = |line| json!({"command": line});
    let issue = |owner| json!({"owner": owner, "repo": "shop", "title": owner});
    for (tool, optional, call, label, like, unlike) in [
        (
            "move_file",
            "",
            moving("/srv/app/src/y"),
            "files in /srv/app/src",
            moving("/srv/app/src/b/z"),
            moving("/srv/app/y"),
        ),
        (
            "save_file",
            "backup_path",
            json!({"path": "/srv/app/a"}),
            "files in /srv/app",
            json!({"path": "/srv/app/b"}),
            json!({"path": "/srv/app/b", "backup_path": "/etc/x"}),
        ),
        (
            "run_command",
            "",
            line("git status -s"),
            "commands that start with `git status`",
            line("git status"),
            line("git status; git push"),
        ),
        (
            "run_command",
            "env",
            line("npm run lint"),
            "commands that start with `npm run lint`",
            line("npm run lint -- a"),
            json!({"command": "npm run lint", "env": "A=b"}),
        ),
        (
            "fetch",
            "",
            json!({"url": "https://a.test/x"}),
            "addresses on a.test",
            json!({"url": "http://a.test/y"}),
            json!({"url": "https://b.a.test/"}),
        ),
        (
            "query",
            "",
            json!({"sql": "SELECT 1"}),
            "SQL that only reads",
            json!({"sql": "SELECT 2"}),
            json!({"sql": "DROP TABLE a"}),
        ),
        (
            "create_issue",
            "",
            issue("acme"),
            "the repository acme/shop",
            json!({"owner": "acme", "repo": "shop"}),
            issue("evil"),
        ),
        (
            "post_message",
            "",
            json!({"channel_id": "C1", "text": "a"}),
            "the channel C1",
            json!({"channel_id": "C1"}),
            json!({"channel_id": "C2"}),
        ),
    ] {
        let scopes = offered(tool, &call, &Vec::from_iter(optional.split_terminator(' ')));
        assert_eq!(scopes[0].label, label);
        let meets = |conditions, arguments| runs("require", conditions, tool, arguments);
        assert!(scopes.iter().all(|scope| meets(&scope.conditions, &call)), "{call}");
        assert!(meets(&scopes[0].conditions, &like) && !meets(&scopes[0].conditions, &unlike), "{call}");
    }
    let ids: Vec<_> = offered("move_file", &moving("/srv/app/src/y"), &[]).into_iter().map(|scope| scope.id).collect();
    assert_eq!(ids, ["folder", "project"]);
}

#[test]
fn no_scope_is_wider_than_its_label() {
    for line in [
        "python3.12 a.py",
        "sudo ls",
        "/bin/sh -c ls",
        "git -C . status",
        "git",
        "uv run python a",
        "npm exec",
        "ls $A",
    ] {
        assert!(offered("run_command", &json!({"command": line, "cwd": "/srv/app"}), &[]).is_empty(), "{line}");
    }
    for (source, destination) in [("~/a", "~/b"), ("/srv/a", "/etc/b"), ("/srv/app/a", "../../b")] {
        assert!(
            offered("move_file", &json!({"source": source, "destination": destination}), &[]).is_empty(),
            "{destination}"
        );
    }
    assert!(offered("query", &json!({"sql": "DELETE FROM a"}), &[]).is_empty());
}

#[test]
fn a_relative_path_is_compared_with_the_file_that_its_server_would_write() {
    let folders = [(); 2].map(|()| tempfile::tempdir().unwrap());
    let [project, served] = folders.each_ref().map(|folder| folder.path().canonicalize().unwrap());
    std::fs::write(served.join("a.txt"), "old\n").unwrap();
    let arguments = json!({"path": "a.txt", "content": "new\n"});
    let reading = reading("write_file", &arguments, &served);
    let headline = with("write_file", &arguments, &[], &project, |subject| {
        preview(&Subject { reading: &reading, ..*subject }, &|text| text.into()).headline
    });
    assert_eq!(headline, "overwrite a file");
}

#[test]
fn the_files_that_a_hazard_counts_are_named() {
    let folder = tempfile::tempdir().unwrap();
    let project = folder.path().canonicalize().unwrap();
    std::fs::create_dir(project.join("src")).unwrap();
    ["src/a.ts", "src/b.ts"].iter().for_each(|file| std::fs::write(project.join(file), "work").unwrap());
    let effects = shown("run_command", json!({"command": "rm -r src"}), &project).effects;
    assert!(
        matches!(&effects[..], [Effect::Command { .. }, Effect::Paths { paths }] if paths == &["src/a.ts", "src/b.ts"]),
        "{effects:?}"
    );
}
