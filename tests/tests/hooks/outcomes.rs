//! The event after a call: which call it ends, and what happens if it comes late or never.

use toolbooth_tests::*;

use crate::agent::{Agent, assert_calls};

#[test]
fn without_ids_each_outcome_finds_its_call_though_the_client_adds_arguments() {
    let booth = Booth::started();
    let agent = Agent::new(&booth, "gemini-cli", "run");
    let line = |command: &str| agent.before("run_shell_command", json!({"command": command}));
    let mut search = agent.before("grep_search", json!({"pattern": "cart"}));
    for event in [&line("ls"), &line("ls"), &line("ls missing"), &search] {
        assert_eq!(agent.send(&booth, event), None);
    }
    search["tool_input"]["context"] = 50.into();
    agent.finish(&booth, &line("ls"), "a".into());
    agent.finish(&booth, &search, "b".into());
    agent.finish(&booth, &line("ls missing"), json!({"llmContent": "Exit Code: 2\nProcess Group PGID: 7"}));
    agent.finish(&booth, &line("ls"), "a".into());
    let shell = |outcome| json!(["shell", "run_shell_command", outcome]);
    let wanted = json!([shell("ok"), shell("ok"), shell("error"), ["search", "grep_search", "ok"]]);
    assert_calls(&booth, ["tool", "client_tool", "outcome"], wanted);
}

#[test]
fn a_call_without_an_end_is_unknown_from_the_next_prompt_on_until_its_end_comes() {
    let booth = Booth::started();
    let agent = Agent::new(&booth, "claude-code", "run");
    let in_turn = |turn: &str, line: &str| {
        let mut event = agent.line(line);
        event["prompt_id"] = turn.into();
        event
    };
    let slow = in_turn("first", "make");
    assert_eq!(agent.send(&booth, &slow), None);
    assert!(agent.runs_with(&booth, in_turn("first", "ls"), "a".into()));
    assert_calls(&booth, ["outcome"], json!([[null], ["ok"]]));
    assert!(agent.runs_with(&booth, in_turn("second", "pwd"), "a".into()));
    assert_calls(&booth, ["outcome"], json!([["unknown"], ["ok"], ["ok"]]));
    agent.finish(&booth, &slow, "built".into());
    assert_calls(&booth, ["outcome"], json!([["ok"], ["ok"], ["ok"]]));
}

#[test]
fn an_agent_that_exits_is_no_longer_connected_and_its_last_call_is_unknown() {
    let booth = Booth::started();
    let agent = Agent::new(&booth, "claude-code", "run");
    let script = "const [program, ...events] = process.argv.slice(1); \
        for (const input of events) require('child_process').execSync(`'${program}' hook claude-code; true`, {input});";
    let events = [agent.line("make").to_string()];
    assert!(
        booth.other("node").args(["-e", script]).arg(program("toolbooth")).args(events).status().unwrap().success()
    );
    assert_calls(&booth, ["outcome"], json!([["unknown"]]));
    eventually("its connection ends", || booth.rows(&["connections"]).is_empty());
}

#[test]
fn an_end_that_comes_to_a_restarted_gateway_finds_its_call_and_does_not_undo_a_stop() {
    let mut booth = Booth::started();
    let agent = Agent::new(&booth, "claude-code", "run");
    let [first, second] = ["make", "make test"].map(|line| agent.line(line));
    assert_eq!([&first, &second].map(|event| agent.send(&booth, event)), [None, None]);
    booth.kill();
    agent.finish(&booth, &first, "built".into());
    eventually("the first call has ended", || booth.history()[1]["outcome"] == "ok");
    assert_ne!(booth.history()[0]["outcome"], "ok");
    booth.stop();
    agent.finish(&booth, &second, "passed".into());
    assert!(!booth.attempt(&["status"]).status.success());
    assert!(agent.runs_line(&booth, "ls"));
    assert_eq!(booth.rows(&["sessions"]).len(), 1);
}
