//! What a span holds, as a real collector reads it.

use std::io::Write;
use std::process::Stdio;

use toolbooth_tests::*;

use crate::collectors::Rotel;

/// A call of each kind, whose arguments and results all hold `merger`.
fn make_calls(booth: &Booth) {
    let rules = json!({"ask": {"action": "ask"}, "no": {"action": "deny"}});
    let mut client = booth.connect(&booth.add(&["yes", "ask", "no"], policy("allow", rules)));
    let arguments = || json!({"url": "https://merger.example/plan"});
    client.act("yes", arguments(), json!({"text": "merger done"}));
    client.act("yes", arguments(), json!({"text": "merger failed", "fail": true}));
    client.act("yes", arguments(), json!({"error": -32602}));
    client.call("no", arguments());
    for answer in [&["allow"][..], &["deny", "--note", "Not the merger."]] {
        let call = client.start("ask", arguments(), json!({}));
        booth.run(&[&["approvals", answer[0], &booth.question()], &answer[1..]].concat());
        client.reply(&call);
    }
    client.request("resources/read", json!({"uri": "notes://merger"}));
    client.request("prompts/get", json!({"name": "summary", "arguments": {"of": "merger"}}));
    booth.run(&["away"]);
    let event = json!({
        "hook_event_name": "PreToolUse", "session_id": "run", "cwd": booth.folder("shop"), "tool_use_id": "1",
        "tool_name": "Bash", "tool_input": {"command": "git push --force origin merger"},
    });
    let mut hook = booth.command(&["hook", "claude-code"]).stdin(Stdio::piped()).stdout(Stdio::null()).spawn().unwrap();
    hook.stdin.take().unwrap().write_all(event.to_string().as_bytes()).unwrap();
    hook.wait().unwrap();
}

#[test]
fn spans_follow_the_conventions_and_quote_no_argument() {
    let (booth, rotel) = (Booth::started(), Rotel::up());
    make_calls(&booth);
    booth.run(&["config", "set", "otlp.endpoint", &rotel.url]);
    let spans = rotel.spans(9);
    let keys = ["name", "kind", "status", "mcp.method.name", "gen_ai.tool.name", "error.type", "toolbooth.decision"];
    let rows: Vec<_> = spans.iter().map(|span| json!(keys.map(|key| &span[key]))).collect();
    let wanted = json!([
        ["tools/call yes", 3, 0, "tools/call", "yes", null, "allowed"],
        ["tools/call yes", 3, 2, "tools/call", "yes", "tool_error", "allowed"],
        ["tools/call yes", 3, 2, "tools/call", "yes", "-32602", "allowed"],
        ["tools/call no", 3, 2, "tools/call", "no", "denied", "denied"],
        ["tools/call ask", 3, 0, "tools/call", "ask", null, "approved"],
        ["tools/call ask", 3, 2, "tools/call", "ask", "rejected", "rejected"],
        ["resources/read", 3, 0, "resources/read", null, null, "allowed"],
        ["prompts/get summary", 3, 0, "prompts/get", null, null, "allowed"],
        ["execute_tool shell", 1, 2, null, "shell", "unanswered", "unanswered"],
    ]);
    assert_eq!(json!(rows), wanted);
    let operations = spans.iter().map(|span| span["gen_ai.operation.name"] == "execute_tool");
    assert!(operations.eq(spans.iter().map(|span| span["gen_ai.tool.name"].is_string())));
    assert_eq!([&spans[2]["rpc.status_code"], &spans[7]["gen_ai.prompt.name"]], ["-32602", "summary"]);
    assert_eq!([&spans[3]["toolbooth.rule"], &spans[8]["toolbooth.client_tool"]], ["/tools/no/action", "Bash"]);
    assert_eq!(spans[8]["gen_ai.conversation.id"], booth.history()[0]["session"]);
    assert_eq!(spans[0]["service.name"], "toolbooth");
    assert!(spans[4]["end"].as_u64() > spans[4]["start"].as_u64(), "it includes the wait for the user");
    assert!(!rotel.text().contains("merger"), "{}", rotel.text());
}

#[test]
fn arguments_are_sent_if_asked_for_but_not_secrets_or_what_was_forgotten() {
    let (booth, rotel) = (Booth::started(), Rotel::up());
    make_calls(&booth);
    let mut client = booth.connect(&booth.add(&["a"], allow_all()));
    client.call("a", json!({"password": "Aspen2Raven9"}));
    client.call("a", json!({"text": "regretted"}));
    booth.recorded("outcome", "ok");
    booth.run(&["history", "forget", &booth.history()[0]["id"].to_string()]);
    booth.run(&["config", "set", "otlp.arguments", "on"]);
    assert_has(&booth.run(&["config", "set", "otlp.endpoint", &rotel.url]), "with arguments and results");
    let spans = rotel.spans(11);
    assert_eq!(spans[0]["gen_ai.tool.call.arguments"], r#"{"url":"https://merger.example/plan"}"#);
    assert_has(spans[0]["gen_ai.tool.call.result"].as_str().unwrap(), "merger done");
    assert_has(spans[5]["toolbooth.message"].as_str().unwrap(), "Not the merger.");
    assert_eq!(spans[6]["mcp.resource.uri"], "notes://merger");
    assert!(!rotel.text().contains("Aspen2Raven9") && !rotel.text().contains("regretted"));
}
