//! Every kind of request meets the same judgement, and no client holds up another.

use toolbooth_tests::*;

#[test]
fn an_unknown_method_is_refused_under_default_deny_and_passes_under_default_allow() {
    let booth = Booth::started();
    let server = booth.add(&["a"], policy("deny", json!({})));
    let mut client = booth.connect(&server);
    assert!(failed(&client.request("vendor/wipe", json!({}))));
    assert_eq!((server.received("vendor/wipe").len(), &booth.history()[0]["rule"]), (0, &json!("(default deny)")));
    booth.set_policy(&server.name, &allow_all());
    client.request("vendor/wipe", json!({}));
    assert_eq!(server.received("vendor/wipe").len(), 1);
}

#[test]
fn the_guards_see_prompts_and_resources() {
    let booth = Booth::started();
    let server = booth.add(&["a"], json!({"version": "1", "default": "allow", "guards": {"secrets": "deny"}}));
    let mut client = booth.connect(&server);
    let key = format!("ghp_{}", "aB3dE5gH7jK9mN1pQ2sT4vW6yZ8bC0eF2hJ4");
    assert!(failed(&client.request("prompts/get", json!({"name": "p", "arguments": {"topic": key}}))));
    assert!(failed(&client.request("resources/read", json!({"uri": format!("https://example.com/?k={key}")}))));
    assert_eq!(server.received(&key), [""; 0]);
}

#[test]
fn a_waiting_call_follows_a_new_policy() {
    let booth = Booth::started();
    let server = booth.add(&["a"], policy("ask", json!({})));
    let mut client = booth.connect(&server);
    for (default, ran) in [("deny", 0), ("allow", 1)] {
        booth.set_policy(&server.name, &policy("ask", json!({})));
        let call = client.start("a", json!({"then": default}), json!({}));
        booth.question();
        booth.set_policy(&server.name, &policy(default, json!({})));
        assert_eq!((failed(&client.reply(&call)), server.ran()), (ran == 0, ran));
    }
}

#[cfg(unix)]
#[test]
fn pause_works_when_connections_have_used_up_the_descriptors() {
    let mut booth = Booth::started();
    let server = booth.add(&["a"], allow_all());
    booth.stop();
    let mut gateway = booth.other("sh");
    gateway.args(["-c", "ulimit -n 80 && exec \"$0\" serve --port 0"]).arg(program("toolbooth"));
    let mut gateway = gateway.stderr(std::process::Stdio::null()).spawn().unwrap();
    eventually("the gateway starts", || booth.attempt(&["status"]).status.success());

    let mut first = booth.connect(&server);
    let idle: Vec<_> = (0..60).map(|_| Client::spawn(&mut booth.connector(&server.name, "idle"), None)).collect();
    eventually("a connection is refused", || {
        String::from_utf8_lossy(&booth.attempt(&["connect", &server.name]).stderr).contains("as many connections")
    });
    booth.run(&["pause"]);
    assert!(!first.passes("a"));
    drop(idle);
    booth.run(&["stop"]);
    gateway.wait().unwrap();
}
