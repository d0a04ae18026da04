//! Who and what is turned away.

use toolbooth_tests::*;

use crate::http::*;

#[test]
fn strangers_are_refused_on_every_route() {
    let booth = Booth::started();
    let script = booth.add(&["a"], allow_all());
    let (own, other) = (grant(&booth, &script, "x").session(), grant(&booth, &booth.add(&["a"], allow_all()), "x"));
    let port = own.address.rsplit(':').next().unwrap();
    let pages = [
        own.with("Host", "site.test"),
        own.with("Host", &format!("localhost.site.test:{port}")),
        own.with("Host", "127.0.0.1:1"),
        own.and("Host", "site.test"),
        own.without("Host"),
        own.with("Origin", "null"),
        own.with("Origin", "https://site.test"),
        own.with("Origin", "http://localhost:1"),
        own.with("Origin", &format!("http://{}", own.address)).and("Origin", "null"),
    ];
    let tokenless = [
        own.without("Authorization"),
        own.with("Authorization", "Bearer "),
        own.with("Authorization", &format!("Basic {}", own.token)),
        own.with("Authorization", &format!("Bearer {}", other.token)),
    ];
    for (strangers, status) in [(&pages[..], 403), (&tokenless[..], 401)] {
        for stranger in strangers {
            assert_eq!(stranger.post(call(1, "a", json!({}))).status, status, "{:?}", stranger.headers);
            for method in ["GET", "DELETE", "OPTIONS"] {
                let response = stranger.bare(method);
                assert_eq!(response.status, status, "{method} {:?}", stranger.headers);
                assert!(!response.headers.keys().any(|name| name.starts_with("access-control")));
            }
        }
    }
    for path in ["/", "/approvals", "/.well-known/oauth-protected-resource"] {
        assert_eq!(Http { path: path.into(), ..pages[0].clone() }.bare("GET").status, 403);
        assert_eq!(Http { path: path.into(), ..own.clone() }.bare("GET").status, 404);
    }
    assert_eq!(script.ran(), 0);
    let local = own.with("Host", &format!("localhost:{port}")).with("Origin", &format!("http://localhost:{port}"));
    assert_eq!(text(&local.post(call(1, "a", json!({}))).reply()), "done");
}

#[test]
fn the_token_is_checked_before_the_body_and_again_after_it() {
    let booth = Booth::started();
    let script = booth.add(&["a"], allow_all());
    let (own, body) = (grant(&booth, &script, "x"), hello("2025-11-25").to_string());
    assert_eq!(own.without("Authorization").head("POST", 1 << 30).response().status, 401);
    let (begun, before) = (own.head("POST", body.len()), script.received("").len());
    booth.run(&["grant", "revoke", &script.name, "--client", "x"]);
    assert_eq!(begun.finish(&body).response().status, 401);
    assert_eq!(script.received("").len(), before);
}

#[test]
fn odd_requests_never_carry_a_denied_call() {
    let booth = Booth::started();
    let script = booth.add(&["a", "forbidden"], policy("deny", json!({"a": {}})));
    let own = grant(&booth, &script, "x").session();
    let denied = call(1, "forbidden", json!({}));
    for kind in ["text/plain", "application/x-www-form-urlencoded", "application/jsonx"] {
        assert_eq!(own.with("Content-Type", kind).post(&denied).status, 415);
    }
    assert_eq!(own.with("Accept", "text/html").post(&denied).status, 406);
    assert_eq!(own.with("Mcp-Name", "a").post(&denied).refusal(), (400, -32020));
    assert_eq!(own.post(json!([denied])).refusal(), (400, -32600));
    assert_eq!(own.post(notice("tools/call", json!({"name": "forbidden"}))).status, 202);
    for body in [
        r#"{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"forbidden","name":"a"}}"#,
        r#"{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"a","Name":"forbidden"}}"#,
        r#"{"jsonrpc":"2.0","id":1,"method":"tools\/call","params":{"name":"forbidden"}}"#,
        r#"{"jsonrpc":"2.0","id":1,"method":"Tools/call","params":{"name":"forbidden"}}"#,
        r#"{"jsonrpc":"2.0","id":null,"method":"tools/call","params":{"name":"forbidden"}}"#,
        &format!("{}\n{denied}", request(2, "ping", json!({}))),
        "",
    ] {
        assert!(failed(&own.post(body).reply()), "{body}");
    }
    let pretty = format!("\u{FEFF}{:#}\r\n", call(1, "a", json!({})));
    assert_eq!(text(&own.with("Content-Type", "Application/JSON; charset=utf-8").post(pretty).reply()), "done");
    assert_eq!(script.received("forbidden"), [""; 0]);
}

#[test]
fn a_message_past_the_limit_is_refused_under_its_id_and_the_session_lives_on() {
    let booth = Booth::started();
    let script = booth.add(&["a"], allow_all());
    let own = grant(&booth, &script, "x").session();
    let padding = "y".repeat(64 << 20);
    let mut response = own.post(format!(r#"{{"method":"tools/call","params":{{"name":"a","x":"{padding}"}},"id":7}}"#));
    let reply = response.reply();
    assert_eq!((response.status, &reply["id"], script.ran()), (413, &json!(7), 0));
    assert_has(&text(&reply), "64 MiB");
    assert_eq!(text(&own.post(call(7, "a", json!({}))).reply()), "done");
}
