use toolbooth_tests::*;

use crate::{Mock, add, booth, client, free_port};

const KEY: &str = "planted-key-of-the-user";

fn serving(path: &str) -> (Booth, Mock) {
    let mut booth = booth();
    booth.start();
    let mock = Mock::start(&booth, "remote-server", json!({}));
    add(&booth, &mock.url(path), &["--header", &format!("X-Api-Key: {KEY}")]);
    (booth, mock)
}

fn work(client: &mut Client, wish: &str) -> String {
    text(&client.call("work", json!({"do": wish})))
}

#[test]
fn the_official_server_works_over_both_transports() {
    for (transport, path) in [("streamableHttp", "mcp"), ("sse", "sse")] {
        let (mut booth, port) = (booth(), free_port());
        booth.start();
        let mut node = booth.other("node");
        node.arg(in_tests("node_modules/@modelcontextprotocol/server-everything/dist/index.js")).arg(transport);
        node.env("PORT", port.to_string()).stdout(std::process::Stdio::null()).stderr(std::process::Stdio::null());
        let server = Mock { port, folder: booth.root.clone(), process: node.spawn().unwrap() };
        eventually("it listens", || std::net::TcpStream::connect(("127.0.0.1", port)).is_ok());
        add(&booth, &server.url(&format!("/{path}")), &[]);

        let mut client = client(&booth).initialize_with("2025-11-25", json!({"sampling": {}}));
        assert_has(&text(&client.call("echo", json!({"message": "é😀"}))), "é😀");
        let slow = json!({"duration": 0.2, "steps": 2});
        let slow = json!({"name": "trigger-long-running-operation", "arguments": slow, "_meta": {"progressToken": 7}});
        assert!(!failed(&client.request("tools/call", slow)));
        assert_eq!(client.incoming("notifications/progress")["params"]["progressToken"], 7);

        let call = client.start("trigger-sampling-request", json!({"prompt": "Say it."}), json!({}));
        let sampled = json!({"role": "assistant", "model": "m", "content": {"type": "text", "text": "sampled words"}});
        let asked = client.incoming("sampling/createMessage");
        client.write(json!({"jsonrpc": "2.0", "id": asked["id"], "result": sampled}));
        assert_has(&text(&client.reply(&call)), "sampled words");
    }
}

#[test]
fn a_strict_server_gets_the_handshake_in_order_its_headers_and_a_farewell() {
    let (booth, mock) = serving("/legacy");
    let mut client = client(&booth);
    let meta = json!({"io.modelcontextprotocol/protocolVersion": "2026-07-28"});
    assert!(client.request("server/discover", json!({"_meta": meta})).get("error").is_some());
    client.send("initialize", json!({"protocolVersion": "2025-11-25", "capabilities": {}}));
    client.notify("notifications/initialized", json!({}));
    assert_eq!(client.tools(), ["work"]);
    eventually("the session's stream opens", || {
        mock.all().iter().any(|got| got["verb"] == "GET" && got["headers"]["mcp-session-id"] == "s2")
    });
    assert_eq!(work(&mut client, "announce"), "done");
    assert_eq!(client.incoming("notifications/message")["params"]["data"], "news");
    drop(client);
    eventually("both sessions are ended", || mock.all().iter().filter(|got| got["verb"] == "DELETE").count() == 2);
    assert!(mock.all().iter().all(|got| got["headers"]["x-api-key"] == KEY));
}

#[test]
fn a_stateless_server_gets_headers_that_follow_its_schemas() {
    let (booth, mock) = serving("/stateless");
    let mut client = client(&booth).stateless();
    assert_eq!(text(&client.call("work", json!({"region": "Zürich\r\n"}))), "done");
    assert_eq!(mock.received("tools/call").len(), 1);
    mock.set(json!({"mark": "Place"}));
    assert_eq!(text(&client.call("work", json!({"region": "north"}))), "done");
    assert_eq!(mock.received("tools/call").pop().unwrap()["headers"]["mcp-param-place"], "north");
    assert_eq!(client.tools(), ["work"]);
}

#[test]
fn http_errors_are_answered_with_their_cause_and_never_resent() {
    let (booth, mock) = serving("/legacy");
    let mut client = client(&booth).initialize();
    let error = |id: &str, words: &str| {
        format!(r#"{{"jsonrpc":"2.0","id":{id},"error":{{"code":-32050,"message":"{words}"}}}}"#)
    };
    let cases = [
        (403, "text/plain", "KEY may not".into(), "403 Forbidden"),
        (500, "text/html", "<h1>Oops</h1>".into(), "500 Internal Server Error with a web page"),
        (200, "text/html", "<h1>Sign in</h1>".into(), "with a web page"),
        (200, "application/json", "{}".into(), "held no reply"),
        (200, "application/json", error("null", "nameless"), "nameless"),
        (403, "application/json", error("ID", "not for KEY"), "not for"),
        (500, "application/json", error("null", "broken"), "broken"),
        (400, "application/json", error("ID", "The browser session is over"), "browser session"),
        (404, "application/json", error("ID", "No such page"), "No such page"),
    ];
    for (count, (status, kind, body, wanted)) in cases.into_iter().enumerate() {
        let reply = client.call("work", json!({"status": status, "type": kind, "body": body}));
        assert!(failed(&reply) && !reply.to_string().contains(KEY), "{reply}");
        assert_has(&text(&reply), wanted);
        assert_eq!(reply["error"]["code"] == -32050, body.contains("-32050"), "{reply}");
        assert_eq!(mock.received("tools/call").len(), count + 1);
    }
}

#[test]
fn a_lost_reply_is_unknown_and_an_unreachable_server_ran_nothing() {
    let (booth, mock) = serving("/legacy");
    let mut client = client(&booth).initialize();
    for wish in ["drop", "break"] {
        assert_has(&work(&mut client, wish), "may have run");
        booth.recorded("outcome", "unknown");
    }
    assert_eq!(mock.received("tools/call").len(), 2);
    assert_eq!(work(&mut client, "nothing"), "done");
    drop(mock);
    eventually("the server is missed", || work(&mut client, "nothing").contains("nothing ran"));
}

#[test]
fn a_stream_is_read_on_to_the_reply_resumed_and_bounded() {
    let (booth, mock) = serving("/legacy");
    let mut client = client(&booth).initialize();
    assert_eq!(work(&mut client, "ramble"), "done");
    assert_eq!(work(&mut client, "pause"), "done");
    assert_has(&work(&mut client, "flood"), "64 MiB");
    assert_eq!(work(&mut client, "nothing"), "done");
    assert_eq!(mock.received("tools/call").len(), 4);
}

#[test]
fn a_forgotten_session_is_renewed_once_with_its_settings() {
    for path in ["/legacy", "/picky"] {
        let (booth, mock) = serving(path);
        let mut client = client(&booth).initialize();
        client.request("logging/setLevel", json!({"level": "debug"}));
        work(&mut client, "forget");
        let calls: Vec<_> = (0..5).map(|number| client.start("work", json!({"number": number}), json!({}))).collect();
        calls.iter().for_each(|call| assert_eq!(text(&client.reply(call)), "done"));
        let in_new =
            |method| mock.received(method).iter().filter(|got| got["headers"]["mcp-session-id"] == "s3").count();
        assert_eq!((mock.received("initialize").len(), in_new("logging/setLevel"), in_new("tools/call")), (3, 1, 5));
    }
}

#[test]
fn each_era_is_cancelled_in_its_own_way() {
    for (path, notices) in [("/legacy", 1), ("/stateless", 0)] {
        let (booth, mock) = serving(path);
        let mut client = if notices == 1 { client(&booth).initialize() } else { client(&booth).stateless() };
        let call = client.start("work", json!({"do": "hang"}), json!({}));
        eventually("the call arrives", || mock.received("tools/call").len() == 1);
        assert_eq!(work(&mut client, "nothing"), "done");
        client.notify("notifications/cancelled", json!({"requestId": call}));
        eventually("it is cancelled", || {
            mock.received("hung up").len() == 1 && mock.received("notifications/cancelled").len() == notices
        });
    }
}

#[test]
fn credentials_stay_with_their_origin_and_loopback_avoids_the_proxy() {
    let mut booth = booth();
    let mock = Mock::start(&booth, "remote-server", json!({}));
    booth.env.insert("HTTP_PROXY".into(), mock.url(""));
    booth.start();
    for (path, wanted) in
        [("/moved", "It points to http://localhost"), ("/foreign", "another origin"), ("/locked", "other credentials")]
    {
        assert_has(
            &booth.fail(&["server", "add", "remote", "--url", &mock.url(path), "--header", "X-Api-Key: k"]),
            wanted,
        );
    }
    assert!(mock.all().iter().all(|got| got["url"] != "/legacy"));
    add(&booth, &mock.url("/renamed"), &[]);
    assert_eq!(work(&mut client(&booth).initialize(), "nothing"), "done");
    // A proxy is sent the whole URL.
    assert!(mock.all().iter().all(|got| got["url"].as_str().unwrap().starts_with('/')));
}

#[test]
fn bad_urls_and_headers_are_refused_with_the_fix() {
    let mut booth = booth();
    booth.start();
    for (url, header, wanted) in [
        ("127.0.0.1/mcp", "A: b", "Write it like"),
        ("file:///mcp", "A: b", "neither https"),
        ("http://127.0.0.1/", "A B: c", "header's name"),
        ("http://127.0.0.1/", "A: b\r\nC: d", "line break"),
        ("http://127.0.0.1/", "Mcp-Session-Id: 1", "itself"),
    ] {
        assert_has(&booth.fail(&["server", "add", "remote", "--no-check", "--url", url, "--header", header]), wanted);
    }
}
