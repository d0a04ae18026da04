//! The 2026-07-28 revision, in which a grant's callers share one relay.

use toolbooth_tests::*;

use crate::http::*;

const SUBSCRIPTION: &str = "io.modelcontextprotocol/subscriptionId";

/// The headers and the body that a correct client would send.
fn dressed(own: &Http, mut request: Value) -> (Http, Value) {
    request["params"]["_meta"]["io.modelcontextprotocol/protocolVersion"] = "2026-07-28".into();
    request["params"]["_meta"]["io.modelcontextprotocol/clientCapabilities"] = json!({});
    let own = own.with(VERSION, "2026-07-28").with("Mcp-Method", request["method"].as_str().unwrap());
    (request["params"]["name"].as_str().map_or(own.clone(), |name| own.with("Mcp-Name", name)), request)
}

fn start(own: &Http, request: Value) -> Sent {
    let (own, request) = dressed(own, request);
    own.start(request)
}

/// As the server got it.
fn arrived(script: &Script, holding: &str) -> Value {
    serde_json::from_str(&until("it arrives", || script.received(holding).pop())).unwrap()
}

#[test]
fn headers_must_agree_with_the_body() {
    let booth = Booth::started();
    let script = booth.script(&[], &[]);
    let marked = |kind, name| json!({"type": kind, "x-mcp-header": name});
    let schema = json!({"type": "object", "properties": {"s": marked("string", "S"), "n": marked("integer", "N")}});
    script.offer(json!([{"name": "a", "inputSchema": schema}]));
    let script = booth.register(script, allow_all());
    let (own, mut body) = dressed(&grant(&booth, &script, "x"), call(1, "a", json!({})));
    body["params"]["arguments"] = json!({"s": "é", "n": 40});
    let own = own.with("Mcp-Param-S", "=?base64?w6k=?=").with("Mcp-Param-N", "40");
    for header in [VERSION, "Mcp-Method", "Mcp-Name", "Mcp-Param-S", "Mcp-Param-N"] {
        for wrong in [own.without(header), own.with(header, "4"), own.and(header, "4")] {
            assert_eq!(wrong.post(&body).refusal(), (400, -32020), "{:?}", wrong.headers);
        }
    }
    assert_eq!(
        own.post(dressed(&own, call(1, "a", json!({}))).1).refusal(),
        (400, -32020),
        "headers without arguments"
    );
    assert_eq!(own.post(call(1, "a", json!({}))).refusal(), (400, -32602), "no `_meta`");
    for (old, new) in [(r#""id":1"#, r#""id":1,"id":1"#), (r#""id":1"#, r#""id":1,"ID":2"#), ("{}", r#"{"k":1,"k":2}"#)]
    {
        assert_eq!(own.post(body.to_string().replacen(old, new, 1)).refusal(), (400, -32600), "{new}");
    }
    assert_eq!(script.ran(), 0);
    assert_eq!(text(&own.with("Mcp-Param-N", "40.0").with("Mcp-Name", "=?base64?YQ==?=").post(&body).reply()), "done");
}

#[test]
fn errors_have_their_statuses_and_a_failed_probe_leaves_no_process() {
    let booth = Booth::started();
    let own = grant(&booth, &booth.add(&["a"], allow_all()), "x");
    let probe = request(1, "server/discover", json!({"_meta": {"act": {"error": -32601}}}));
    assert_eq!(start(&own, probe).response().refusal(), (400, -32601));
    eventually("no connection is left", || booth.rows(&["status"])[0]["connections"] == 0);
    assert_eq!(start(&own, request(1, "server/discover", json!({}))).response().status, 200);
    for (status, code) in [(400, -32021), (400, -32022), (404, -32601), (200, -32602), (200, -32603)] {
        let (own, body) = dressed(&own, call(1, "a", json!({"error": code})));
        assert_eq!(own.with("Accept", "application/json").post(body).refusal(), (status, code));
    }
    for dropped in ["initialize", "resources/subscribe"] {
        assert_eq!(start(&own, request(1, dropped, json!({}))).response().refusal(), (404, -32601));
    }
}

#[test]
fn callers_may_use_the_same_ids_and_tokens_at_once() {
    let booth = Booth::started();
    let script = booth.add(&["a"], allow_all());
    let own = grant(&booth, &script, "x");
    let callers = ["first", "second"].map(|name| {
        let mut request = call("same", "a", json!({"wait": "go", "text": name}));
        request["params"]["_meta"]["progressToken"] = "token".into();
        let sent = start(&own, request);
        let token = arrived(&script, name)["params"]["_meta"]["progressToken"].take();
        (name, sent, notice("notifications/progress", json!({"progressToken": token, "message": name})))
    });
    let (cancelling, _) = dressed(&own, request(0, "notifications/cancelled", json!({})));
    assert_eq!(cancelling.post(notice("notifications/cancelled", json!({"requestId": "same"}))).status, 202);
    let third = start(&own, call("same", "a", json!({"send": [callers[1].2, callers[0].2]}))).response().rest();
    assert_eq!((third.len(), &third[0]["id"]), (1, &json!("same")));
    std::fs::write(script.folder.join("go"), "").unwrap();
    for (name, sent, _) in callers {
        let [progress, reply] = &sent.response().rest()[..] else { panic!("not two messages") };
        assert_eq!(progress["params"], json!({"progressToken": "token", "message": name}));
        assert_eq!((&reply["id"], text(reply)), (&json!("same"), name.into()));
    }
}

#[test]
fn closing_the_response_cancels() {
    let booth = Booth::started();
    let script = booth.add(&["a", "held"], policy("allow", json!({"held": {"action": "ask"}})));
    let own = grant(&booth, &script, "x");
    let held = start(&own, call(1, "held", json!({}))).response();
    booth.question();
    drop(held);
    eventually("the question is withdrawn", || booth.rows(&["approvals", "list"]).is_empty());
    let running = start(&own, call(1, "a", json!({"silent": true})));
    let id = arrived(&script, "silent")["id"].take();
    drop(running);
    assert_eq!(arrived(&script, "notifications/cancelled")["params"]["requestId"], id);
    booth.recorded("outcome", "cancelled");
    assert_eq!(text(&start(&own, call(1, "a", json!({}))).response().reply()), "done");
    assert!(script.received("held").is_empty());
}

#[test]
fn a_subscription_hears_under_its_own_id_until_the_server_ends_it() {
    let booth = Booth::started();
    let script = booth.add(&["a", "b"], allow_all());
    let own = grant(&booth, &script, "x");
    let wanted = json!({"notifications": {"toolsListChanged": true}, "_meta": {"act": {"silent": true}}});
    let listening = start(&own, request("mine", "subscriptions/listen", wanted));
    let id = arrived(&script, "subscriptions/listen")["id"].take();
    let have_sent = |method: &str, params: Value| {
        let beside = start(&own, call(1, "a", json!({"send": [notice(method, params)]}))).response().rest();
        assert_eq!(beside.len(), 1);
    };
    have_sent("notifications/subscriptions/acknowledged", json!({"_meta": {SUBSCRIPTION: id}}));
    booth.set_policy(&script.name, &json!({"version": "1", "default": "allow", "hide": ["b"]}));
    let mut stream = listening.response();
    for method in ["notifications/subscriptions/acknowledged", "notifications/tools/list_changed"] {
        let heard = stream.message().unwrap();
        assert_eq!((&heard["method"], &heard["params"]["_meta"][SUBSCRIPTION]), (&json!(method), &json!("mine")));
    }
    have_sent("notifications/cancelled", json!({"requestId": id}));
    assert_eq!(stream.rest(), [notice("notifications/cancelled", json!({"requestId": "mine"}))]);
}

#[test]
fn a_call_in_rounds_counts_once_and_its_state_serves_one_grant_once() {
    let booth = Booth::started();
    let script = booth.add(&["a"], policy("deny", json!({"a": {"rate_limit": {"max": 1, "window": 600}}})));
    let (own, other) = (grant(&booth, &script, "x"), grant(&booth, &script, "y"));
    let asking = json!({"result": {"resultType": "input_required", "requestState": "server's"}});
    let mut retry = call(2, "a", json!({}));
    retry["params"]["requestState"] =
        start(&own, call(1, "a", asking)).response().reply()["result"]["requestState"].take();
    let passes = |own: &Http, request: &Value| !failed(&start(own, request.clone()).response().reply());
    assert_eq!([passes(&other, &retry), passes(&own, &retry), passes(&own, &retry)], [false, true, false]);
    assert!(!passes(&own, &call(3, "a", json!({}))));
    assert_eq!(script.ran(), 2);
}
