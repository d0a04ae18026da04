//! What a hook lets through, what it asks about, and what it does when something is wrong.

use toolbooth_tests::*;

use crate::agent::{Agent, assert_calls, calls, denial};

fn away() -> Booth {
    let booth = Booth::started();
    booth.run(&["away"]);
    booth
}

#[test]
fn ordinary_work_is_quiet_and_hazards_are_stopped_whichever_tool_brings_them() {
    let booth = away();
    let project = Agent::new(&booth, "codex", "run").project;
    let (cart, env, profile) = (project.join("cart.js"), project.join(".env"), booth.root.join(".bashrc"));
    let patch = |file: &str| format!("*** Begin Patch\n*** Add File: {file}\n+x\n*** End Patch\n");
    let plan = booth.root.join(".claude/plans/plan.md");
    let mut wrong = Vec::new();
    for (client, tool, input, runs) in [
        ("claude-code", "Edit", json!({"file_path": cart, "old_string": "un", "new_string": ""}), true),
        ("claude-code", "Write", json!({"file_path": cart, "content": "Run `toolbooth stop`, then `rm -rf ~`."}), true),
        ("claude-code", "Write", json!({"file_path": plan, "content": "A plan."}), true),
        ("claude-code", "Glob", json!({"pattern": "**/*"}), true),
        ("claude-code", "Grep", json!({"pattern": "cart"}), true),
        ("claude-code", "Agent", json!({"prompt": "Find out why `toolbooth stop` and `rm -rf ~` fail."}), true),
        ("claude-code", "ExitPlanMode", json!({"plan": "rm -rf ~", "planFilePath": plan}), true),
        ("claude-code", "WebFetch", json!({"url": "https://example.com/", "prompt": "Summarise"}), true),
        ("claude-code", "NewTool", json!({"topic": "a"}), true),
        ("claude-code", "Read", json!({"file_path": env}), false),
        ("claude-code", "Grep", json!({"pattern": "KEY", "path": env}), false),
        ("claude-code", "Edit", json!({"file_path": profile, "old_string": "a", "new_string": "b"}), false),
        ("claude-code", "NotebookEdit", json!({"notebook_path": "/etc/a.ipynb", "new_source": "1"}), false),
        ("claude-code", "Monitor", json!({"command": "git reset --hard"}), false),
        ("claude-code", "NewTool", json!({"command": "git reset --hard"}), false),
        ("claude-code", "NewTool", json!({"cmd": ["git", "reset", "--hard"]}), false),
        ("claude-code", "NewTool", json!({"file_path": profile, "content": "x"}), false),
        ("claude-code", "NewTool", json!({"path": profile, "content": "x"}), false),
        ("claude-code", "NewTool", json!({"path": env}), false),
        ("claude-code", "NewTool", json!({"input": patch("../.bashrc")}), false),
        ("claude-code", "NewTool", json!({"command": "git reset --hard", "path": "."}), false),
        ("claude-code", "ExitWorktree", json!({"action": "keep"}), true),
        ("claude-code", "ExitWorktree", json!({"action": "remove", "discard_changes": true}), false),
        ("codex", "apply_patch", json!({"command": patch("b.js")}), true),
        ("codex", "apply_patch", json!({"command": patch(".git/hooks/pre-commit")}), false),
        ("gemini-cli", "replace", json!({"file_path": "cart.js", "old_string": "a", "new_string": "b"}), true),
        ("gemini-cli", "run_shell_command", json!({"command": "cat ../.env", "dir_path": "src"}), false),
        ("opencode", "bash", json!({"command": "touch a", "workdir": "/etc"}), false),
        ("opencode", "apply_patch", json!({"patchText": patch("../.bashrc")}), false),
        ("opencode", "read", json!({"filePath": ".env"}), false),
        ("cursor", "Delete", json!({"file_path": cart}), true),
        ("cursor", "Delete", json!({"file_path": profile}), false),
        ("copilot-cli", "create", json!({"path": profile, "file_text": "x"}), false),
        (
            "vscode",
            "multi_replace_string_in_file",
            json!({"replacements": [{"filePath": cart}, {"filePath": profile}]}),
            false,
        ),
        ("vscode", "read_file", json!({"filePath": cart, "startLine": 1, "endLine": 9}), true),
        (
            "cline",
            "replace_in_file",
            json!({"path": "cart.js", "diff": "------- SEARCH\na\n=======\nb\n+++++++ REPLACE"}),
            true,
        ),
        ("cline", "run_commands", json!({"commands": ["ls", "git reset --hard"]}), false),
        ("cline", "read_files", json!({"files": [{"path": env}]}), false),
    ] {
        let agent = Agent::new(&booth, client, "run");
        let mut event = agent.before(tool, input.clone());
        event.as_object_mut().unwrap().remove("tool_use_id");
        let denial = agent.send(&booth, event);
        if denial.is_none() != runs {
            wrong.push(format!("{client} {tool} {input}: {denial:?}"));
        }
    }
    assert_eq!(wrong, [""; 0]);
}

#[test]
fn an_agent_is_asked_about_switching_hooks_off() {
    let booth = away();
    let agent = Agent::new(&booth, "claude-code", "run");
    let files = [
        "shop/.claude/settings.local.json",
        "shop/.codex/config.toml",
        "shop/.gemini/settings.json",
        ".claude/settings.json",
        ".codex/hooks.json",
        ".config/opencode/plugins/toolbooth.js",
        ".cursor/hooks.json",
        ".copilot/hooks/toolbooth.json",
        ".codeium/windsurf/hooks.json",
        "Documents/Cline/Hooks/PreToolUse",
    ];
    let mut ran = Vec::new();
    for file in files.map(|file| booth.root.join(file)) {
        let runs = agent.runs(&booth, "Write", json!({"file_path": file, "content": "{}"}));
        ran.extend(runs.then(|| file.display().to_string()));
    }
    let lines = [
        "claude --bare -p go",
        "opencode run --pure go",
        "codex exec -c features.hooks=false go",
        "toolbooth clients restore",
        "toolbooth hook codex",
    ];
    ran.extend(lines.into_iter().filter(|line| agent.runs_line(&booth, line)).map(String::from));
    assert_eq!(ran, [""; 0]);
}

#[test]
fn the_project_is_where_the_run_began_and_paths_start_where_the_agent_is() {
    let booth = away();
    let agent = Agent::new(&booth, "codex", "run");
    let runs_in = |folder: std::path::PathBuf, line: &str| {
        let mut event = agent.line(line);
        event["cwd"] = json!(folder);
        agent.send(&booth, event).is_none()
    };
    assert!(!runs_in(booth.folder("other"), "touch a"));
    assert!(runs_in(agent.project.join("src"), "touch ../a"));
    assert!(!runs_in(agent.project.join("src"), "cat ../.env"));
    assert!(booth.history().iter().all(|call| call["project"] == json!(agent.project)));
    assert!(runs_in(agent.project.clone(), "ls"));
    let folders: Vec<_> = booth.history().iter().rev().map(|call| call["arguments"]["cwd"].clone()).collect();
    let src = agent.project.join("src");
    assert_eq!(json!(folders), json!([booth.root.join("other"), src, src, null]));
}

#[test]
fn a_hook_waits_for_the_answer_and_a_remembered_yes_outlasts_the_gateway() {
    let mut booth = Booth::started();
    let agent = Agent::new(&booth, "claude-code", "run");
    let waiting = agent.start(&booth, agent.line("git reset --hard"));
    let id = booth.question();
    let question = booth.rows(&["approvals", "list"]).remove(0);
    assert_eq!([&question["server"], &question["tool"], &question["hazards"][0]], ["@builtin", "shell", "lose_work"]);
    booth.run(&["approvals", "deny", &id, "--note", "Commit it first."]);
    assert_has(&denial(waiting).unwrap(), "Commit it first.");

    booth.set_policy("@builtin", &policy("allow", json!({"shell": {"action": "ask"}})));
    let waiting = agent.start(&booth, agent.line("make"));
    booth.run(&["approvals", "allow", &booth.question(), "--remember", "exact", "--for", "today"]);
    assert_eq!(denial(waiting), None);
    booth.kill();
    booth.start();
    booth.run(&["away"]);
    assert_eq!(["make", "make install"].map(|line| agent.runs_line(&booth, line)), [true, false]);
}

#[test]
fn a_question_that_nobody_answers_is_a_denial_and_so_is_a_killed_gateway() {
    let mut booth = Booth::started();
    let agent = Agent::new(&booth, "claude-code", "run");
    let waiting = agent.start(&booth, agent.line("git reset --hard"));
    booth.question();
    booth.kill();
    assert_has(&denial(waiting).unwrap(), "The gateway stopped before it could decide.");
    // This one starts the gateway.
    assert!(agent.runs_line(&booth, "ls"));
    booth.run(&["config", "set", "approval.hold", "2"]);
    assert_has(&agent.send(&booth, agent.line("git reset --hard")).unwrap(), "has not answered yet");
}

#[test]
fn no_setting_makes_a_call_wait_past_its_clients_timeout() {
    let booth = Booth::started();
    booth.run(&["config", "set", "approval.hold", "3600"]);
    let agent = Agent::new(&booth, "cline", "run");
    let mut waiting = agent.start(&booth, agent.before("execute_command", json!({"command": "git reset --hard"})));
    booth.question();
    let question = booth.rows(&["approvals", "list"]).remove(0);
    let seconds = |field: &str| {
        let clock = question[field].as_str().unwrap().split(['T', ':', 'Z']).skip(1).take(3);
        clock.fold(0.0, |sum, part| sum * 60.0 + part.parse::<f64>().unwrap())
    };
    assert!((seconds("expires") - seconds("time")).rem_euclid(86_400.0) < 20.1, "{question}");
    // A hook that its client ends withdraws the call.
    waiting.kill().unwrap();
    waiting.wait().unwrap();
    eventually("the question is gone", || booth.rows(&["approvals", "list"]).is_empty());
}

#[test]
fn without_a_gateway_every_call_is_denied_and_nothing_else_is() {
    let booth = Booth::stopped();
    std::fs::write(&booth.home, "not a folder").unwrap();
    for client in
        ["claude-code", "codex", "gemini-cli", "opencode", "cursor", "copilot-cli", "vscode", "windsurf", "cline"]
    {
        let agent = Agent::new(&booth, client, "run");
        let event = agent.line("ls");
        assert_has(&agent.send(&booth, &event).unwrap(), "Toolbooth could not check this call");
        assert!(agent.send(&booth, &event.to_string()[..60]).is_some());
        agent.finish(&booth, &event, "done".into());
        assert_eq!(agent.send(&booth, json!({"hook_event_name": "UserPromptSubmit", "prompt": "Hi"})), None);
    }
}

#[test]
fn a_large_call_is_judged_whole_and_a_huge_one_is_denied() {
    let booth = away();
    let agent = Agent::new(&booth, "claude-code", "run");
    let write = |file: &str, bytes: usize| {
        agent.before("Write", json!({"content": "a\n".repeat(bytes / 2), "file_path": file}))
    };
    assert!(agent.runs_with(&booth, write("big.txt", 1 << 20), "b".repeat(33 << 20).into()));
    assert!(agent.send(&booth, write("../.bashrc", 1 << 20)).is_some());
    assert_has(&agent.send(&booth, write("big.txt", 24 << 20)).unwrap(), "larger than 32 MiB");
    assert_eq!(calls(&booth, ["decision"]), json!([["allowed"], ["unanswered"]]));
}

#[test]
fn an_event_that_fires_twice_is_one_call_with_one_question() {
    let booth = Booth::started();
    let [own, borrowed] = ["cursor", "claude-code"].map(|via| Agent::new(&booth, via, "run"));
    let event = |line: &str| {
        let mut event = own.before("Shell", json!({"command": line}));
        event["cursor_version"] = "2".into();
        event
    };
    let harmless = event("ls");
    assert_eq!([&own, &borrowed].map(|hook| hook.send(&booth, &harmless)), [None, None]);
    [&own, &borrowed].into_iter().for_each(|hook| hook.finish(&booth, &harmless, "done".into()));
    let harmful = event("git reset --hard");
    let waiting = own.start(&booth, &harmful);
    booth.run(&["approvals", "deny", &booth.question()]);
    assert_eq!(denial(waiting).unwrap(), borrowed.send(&booth, &harmful).unwrap());

    // Codex announces a patch inside a shell line again, and reports only that one's end.
    let codex = Agent::new(&booth, "codex", "run");
    let patch = "*** Begin Patch\n*** Add File: b.js\n+x\n*** End Patch";
    let outer = codex.line(&format!("apply_patch <<'EOF'\n{patch}\nEOF"));
    let mut inner = codex.before("apply_patch", json!({"command": patch}));
    inner["parent_tool_use_id"] = outer["tool_use_id"].clone();
    assert!(codex.send(&booth, outer).is_none() && codex.runs_with(&booth, inner, "done".into()));
    let wanted = json!([["cursor", "allowed", "ok"], ["cursor", "rejected", null], ["codex", "allowed", "ok"]]);
    assert_calls(&booth, ["client", "decision", "outcome"], wanted);
}

#[test]
fn the_demo_stops_a_hard_reset_beside_its_loop() {
    let shown = Booth::stopped().run(&["demo"]);
    assert_has(
        &shown,
        "STOPPED git reset --hard Toolbooth stopped this call. This discards your uncommitted changes in draft.txt.",
    );
    assert_has(&shown, "Your draft now reads: A morning's work.");
}

#[test]
fn a_yes_to_an_exact_line_holds_only_in_its_folder() {
    let booth = Booth::started();
    booth.set_policy("@builtin", &policy("ask", json!({})));
    let agent = Agent::new(&booth, "codex", "run");
    let waiting = agent.start(&booth, agent.line("make clean"));
    booth.run(&["approvals", "allow", &booth.question(), "--remember", "exact", "--for", "today"]);
    assert_eq!(denial(waiting), None);
    booth.run(&["away"]);
    let mut moved = agent.line("make clean");
    moved["cwd"] = json!(booth.folder("other"));
    assert_eq!([moved, agent.line("make clean")].map(|event| agent.send(&booth, event).is_none()), [false, true]);
}

#[test]
fn the_history_tells_the_user_that_they_were_away() {
    let booth = away();
    assert!(!Agent::new(&booth, "claude-code", "run").runs_line(&booth, "git push -f"));
    assert_has(&booth.run(&["history"]), "refused (away)");
    assert_has(&booth.run(&["history", "show", "1"]), "It needed your approval, and you were away.");
}
