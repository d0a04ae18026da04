//! The official TypeScript and Python clients, through both transports and in both eras.
//!
//! A program in `clients/` is given a plan: its `mode` of negotiation, a `command` or a `url` and `token`, and the
//! `calls` to make. It prints the `revision`, `tools`, `results` and `progress` that it saw.

use toolbooth_tests::*;

#[derive(Clone, Copy)]
enum Sdk {
    TypeScript,
    Python,
}

/// What the client saw through `connect`, and through the proxy URL.
fn both_ways(booth: &Booth, sdk: Sdk, server: &str, mode: &str, calls: Value) -> [Value; 2] {
    let (interpreter, driver) = match sdk {
        Sdk::TypeScript => ("node".into(), "clients/typescript.js"),
        Sdk::Python => (in_tests(".venv/bin/python"), "clients/python.py"),
    };
    let stdio = json!({"command": [program("toolbooth"), "connect", server, "--client", "sdk"]});
    let http = booth.rows(&["grant", "add", server, "--client", mode]).remove(0);
    [stdio, http].map(|mut plan| {
        (plan["mode"], plan["calls"]) = (mode.into(), calls.clone());
        let done = booth.other(&interpreter).arg(in_tests(driver)).arg(plan.to_string()).output();
        let done = done.expect("the client is not installed: run scripts/test");
        assert!(done.status.success(), "{plan}: {}", String::from_utf8_lossy(&done.stderr));
        serde_json::from_slice(&done.stdout).unwrap()
    })
}

fn is_governed(sdk: Sdk) {
    let booth = Booth::started();
    let mut rules = policy("allow", json!({"drop": {"action": "deny", "reason": "Use a migration."}}));
    rules["hide"] = json!(["secret"]);
    let script = booth.script(&[], &[]);
    let marked = json!({"type": "object", "properties": {"region": {"type": "string", "x-mcp-header": "Region"}}});
    script.offer(["read", "drop", "secret"].iter().map(|name| json!({"name": name, "inputSchema": marked})).collect());
    let script = booth.register(script, rules);
    let calls = json!([{"name": "read", "arguments": {"region": "é west"}}, {"name": "drop", "arguments": {}}]);
    for (mode, revision) in [("legacy", "2025-11-25"), ("auto", "2026-07-28")] {
        for seen in both_ways(&booth, sdk, &script.name, mode, calls.clone()) {
            assert_eq!((&seen["revision"], &seen["tools"]), (&json!(revision), &json!(["read", "drop"])));
            assert_eq!(seen["results"][0], json!({"failed": false, "text": "done"}));
            assert_eq!(seen["results"][1]["failed"], true);
            assert_has(seen["results"][1]["text"].as_str().unwrap(), "Use a migration.");
        }
    }
    assert_eq!((script.ran(), script.received("drop").len()), (4, 0));
}

/// The client asks for the stateless era, which this server does not have.
fn falls_back_to_the_handshake(sdk: Sdk) {
    let booth = Booth::started();
    let server = in_tests("node_modules/@modelcontextprotocol/server-everything/dist/index.js");
    booth.run(&["server", "add", "everything", "--", "node", server.to_str().unwrap(), "stdio"]);
    booth.set_policy("everything", &allow_all());
    let calls = json!([{"name": "trigger-long-running-operation", "arguments": {"duration": 2, "steps": 2}}]);
    for seen in both_ways(&booth, sdk, "everything", "auto", calls) {
        assert_eq!((&seen["revision"], &seen["progress"][0]), (&json!("2025-11-25"), &json!(1)), "{seen}");
        assert_has(seen["results"][0]["text"].as_str().unwrap(), "completed");
    }
}

#[test]
fn the_typescript_client_is_governed() {
    is_governed(Sdk::TypeScript);
}

#[test]
fn the_python_client_is_governed() {
    is_governed(Sdk::Python);
}

#[test]
fn the_typescript_client_falls_back_to_the_handshake() {
    falls_back_to_the_handshake(Sdk::TypeScript);
}

#[test]
fn the_python_client_falls_back_to_the_handshake() {
    falls_back_to_the_handshake(Sdk::Python);
}
