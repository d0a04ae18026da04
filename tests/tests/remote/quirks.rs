//! Servers as people really deploy them.

use toolbooth_tests::*;

use crate::{Mock, add, booth, client};

fn serving(path: &str, settings: Value, flags: &[&str]) -> (Booth, Mock) {
    let mut booth = booth();
    booth.start();
    let mock = Mock::start(&booth, "quirky-server", settings);
    add(&booth, &mock.url(path), flags);
    (booth, mock)
}

fn work(client: &mut Client) -> String {
    text(&client.call("work", json!({})))
}

#[test]
fn an_older_sse_server_is_found_however_it_answers_a_post() {
    let (booth, mock) = serving("/sse", json!({"on_post": 200}), &[]);
    for status in [200, 403, 405, 415, 500] {
        mock.set(json!({"on_post": status}));
        let mut client = client(&booth);
        let meta = json!({"io.modelcontextprotocol/protocolVersion": "2026-07-28"});
        assert!(failed(&client.request("server/discover", json!({"_meta": meta}))));
        assert_eq!(work(&mut client.initialize()), "done", "{status}");
    }
    assert_eq!(mock.received("tools/call").len(), 5);
}

#[test]
fn each_session_keeps_its_own_cookies_beside_the_users() {
    for path in ["/mcp", "/sse"] {
        let (booth, mock) = serving(path, json!({"balanced": true, "on_post": 405}), &["--header", "Cookie: user=me"]);
        let mut clients = [client(&booth).initialize(), client(&booth).initialize()];
        assert_eq!(clients.each_mut().map(work), ["done", "done"]);
        let cookies: Vec<_> =
            mock.received("tools/call").iter().map(|call| call["headers"]["cookie"].clone()).collect();
        assert_eq!(cookies, ["user=me; route=node1", "user=me; route=node2"]);
    }
}

#[test]
fn a_reply_that_is_compressed_unasked_is_inflated_or_named() {
    let (booth, mock) = serving("/mcp", json!({"coding": "gzip"}), &["--header", "Accept-Encoding: br"]);
    let mut client = client(&booth).initialize();
    for (coding, streams) in [("gzip", false), ("gzip", true), ("deflate", false)] {
        mock.set(json!({"coding": coding, "streams": streams}));
        assert_eq!(work(&mut client), "done", "{coding}");
    }
    mock.set(json!({"coding": "br"}));
    assert_has(&work(&mut client), "compressed its reply with `br`");
    assert!(mock.all().iter().all(|got| got["headers"]["accept-encoding"] == "identity"));
}

#[test]
fn a_reordered_schema_is_no_change_and_keeps_its_pass() {
    let mut booth = booth();
    booth.start();
    let script = booth.script(&[], &[]);
    let offer = |names: [&str; 2]| {
        let schema = json!({"type": "object", "properties": {"part": {"enum": names}}, "required": names});
        script.offer(json!([{"name": "work", "inputSchema": schema}]));
    };
    offer(["title", "body"]);
    booth.register(script.clone(), policy("ask", json!({})));
    booth.run(&["passes", "add", &script.name, "work", "--client", "agent", "--for", "1h"]);
    booth.stop();
    booth.start();
    offer(["body", "title"]);
    let mut client = booth.connect(&script);
    assert_eq!(client.tools(), ["work"]);
    assert!(client.passes_with("work", json!({"title": "a", "body": "b"})));

    offer(["text", "title"]);
    let mut client = booth.connect(&script);
    client.tools();
    client.start("work", json!({"title": "a", "text": "b"}), json!({}));
    booth.question();
    assert_eq!(script.ran(), 1);
}

#[test]
fn a_server_may_take_only_integer_ids_and_give_them_back_as_text() {
    for (path, streams) in [("/mcp", false), ("/mcp", true), ("/sse", true)] {
        let (booth, _mock) =
            serving(path, json!({"integer_ids": true, "text_ids": true, "streams": streams, "on_post": 405}), &[]);
        assert_eq!(booth.rows(&["server", "list"])[0]["tools"], 1);
        // The call comes before any list, so the relay asks for one itself.
        assert_eq!(work(&mut client(&booth).initialize()), "done");
        booth.recorded("outcome", "ok");
    }
}

#[test]
fn a_stateless_client_is_promised_changes_and_may_not_cache_the_tools() {
    let booth = Booth::started();
    let mut client =
        Client::spawn(&mut booth.connector(&booth.add(&["work"], allow_all()).name, "agent"), None).stateless();
    assert_eq!(client.request("server/discover", json!({}))["result"]["capabilities"]["tools"]["listChanged"], true);
    let page = client.request("tools/list", json!({}))["result"].take();
    assert_eq!(json!([page["tools"][0]["name"], page["ttlMs"], page["cacheScope"]]), json!(["work", 0, "private"]));
}

#[test]
fn listening_to_a_resource_is_recorded_and_paused_like_a_subscription() {
    let booth = Booth::started();
    let script = booth.add(&["work"], allow_all());
    let mut client = Client::spawn(&mut booth.connector(&script.name, "agent"), Some(&script)).stateless();
    let mut listen =
        |uri| client.request("subscriptions/listen", json!({"notifications": {"resourceSubscriptions": [uri]}}));
    listen("note:before");
    booth.recorded("tool", "note:before");
    booth.run(&["pause"]);
    assert_has(&text(&listen("note:after")), "paused");
    booth.recorded("tool", "note:after");
    assert_eq!((script.received("note:before").len(), script.received("note:after").len()), (1, 0));
}
