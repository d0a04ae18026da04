//! Each call arrives, whatever happens to the collector or the gateway.

use std::collections::BTreeSet;
use std::net::TcpListener;

use toolbooth_tests::*;

use crate::collectors::{Rotel, Scripted};
use crate::{all_is_sent, fails_with, status};

#[test]
fn after_the_collector_was_down_for_a_thousand_calls_each_arrives() {
    let (mut booth, mut rotel) = (Booth::started(), Rotel::down());
    let mut client = booth.connect(&booth.add(&["a", "b"], policy("deny", json!({"a": {}}))));
    assert_eq!(status(&booth), Value::Null);
    booth.run(&["config", "set", "otlp.endpoint", &rotel.url]);
    for number in 0..1000 {
        assert_eq!(
            failed(&client.call(if number % 10 == 0 { "b" } else { "a" }, json!({"n": number}))),
            number % 10 == 0
        );
    }
    fails_with(&booth, "cannot be reached");
    assert_has(&booth.run(&["status"]), "1000 calls behind, the oldest from");
    assert_eq!(booth.rows(&["status"])[0]["warnings"], json!([]), "being offline is no fault");

    booth.kill();
    rotel.start();
    booth.start();
    let spans = rotel.spans(1000);
    let recorded: Vec<_> = booth.history().iter().rev().map(|call| call["id"].clone()).collect();
    assert_eq!(spans.iter().map(|span| span["toolbooth.call.id"].clone()).collect::<Vec<_>>(), recorded);
    assert_eq!(spans.iter().map(|span| span["id"].to_string()).collect::<BTreeSet<_>>().len(), 1000);
    all_is_sent(&booth);

    // The cursor is stored, so a restart sends only what is new.
    booth.stop();
    booth.start();
    assert!(client.passes("a"));
    rotel.spans(1001);
}

#[test]
fn a_call_is_sent_when_it_ends_and_holds_up_no_later_one() {
    let (mut booth, rotel) = (Booth::started(), Rotel::up());
    let server = booth.add(&["slow", "ask", "quick"], policy("allow", json!({"ask": {"action": "ask"}})));
    booth.run(&["config", "set", "otlp.endpoint", &rotel.url]);
    let mut client = booth.connect(&server);
    let slow = client.start("slow", json!({}), json!({"wait": "go"}));
    client.start("ask", json!({}), json!({}));
    booth.question();
    client.call("quick", json!({}));
    assert_eq!(rotel.spans(1)[0]["name"], "tools/call quick");
    eventually("two are open", || status(&booth)["unsent"] == 2);

    // The question will never be answered, and the slow call's end is unknown until its connector reports it.
    booth.kill();
    booth.start();
    let fate = |span: &Value| json!([span["gen_ai.tool.name"], span["toolbooth.decision"], span["toolbooth.outcome"]]);
    let spans = rotel.spans(3);
    assert_eq!(fate(&spans[0]), json!(["slow", "allowed", "unknown"]));
    assert_eq!(fate(&spans[1]), json!(["ask", "unanswered", null]));
    client.call("quick", json!({}));
    std::fs::write(server.folder.join("go"), "").unwrap();
    client.reply(&slow);
    let again = &rotel.spans(5)[1];
    assert_eq!((fate(again), &again["id"]), (json!(["slow", "allowed", "ok"]), &spans[0]["id"]));
    all_is_sent(&booth);
}

#[test]
fn no_call_waits_for_a_collector_that_never_answers() {
    let (booth, silent) = (Booth::started(), TcpListener::bind("127.0.0.1:0").unwrap());
    let mut client = booth.connect(&booth.add(&["a"], allow_all()));
    booth.run(&["config", "set", "otlp.endpoint", &format!("http://{}", silent.local_addr().unwrap())]);
    assert!(client.passes("a"));
    let _request = silent.accept().unwrap();
    assert!((0..20).all(|_| client.passes("a")));
    let status = status(&booth);
    assert_eq!((&status["unsent"], &status["fault"]), (&json!(21), &Value::Null), "its first request is still open");
}

#[test]
fn the_cursor_moves_only_for_what_a_collector_has_taken() {
    let (booth, collector) = (Booth::started(), Scripted::new());
    let mut client = booth.connect(&booth.add(&["a"], allow_all()));
    assert!(client.passes("a") && client.passes("a"));
    booth.history();
    for (answer, cause) in [
        (("404 Not Found", ""), "Check that the URL"),
        (("400 Bad Request", "{}"), "HTTP 400"),
        (("200 OK\r\ncontent-type: text/html", "<p>Sign in to the hotel's network"), "is no collector"),
        (("302 Found\r\nlocation: /elsewhere", ""), "HTTP 302"),
        (("413 Content Too Large", ""), "One span is too large"),
    ] {
        collector.answer(&[answer; 100]);
        booth.run(&["config", "set", "otlp.endpoint", &collector.url]);
        fails_with(&booth, cause);
        assert_eq!(status(&booth)["unsent"], 2);
        booth.run(&["config", "unset", "otlp.endpoint"]);
    }
    assert_eq!(collector.requests().last().unwrap().spans, 1);

    let collector = Scripted::new();
    let partly = r#"{"partialSuccess": {"rejectedSpans": "1"}}"#;
    collector.answer(&[("429 Too Many Requests\r\nretry-after: 3", ""), ("200 OK", partly)]);
    booth.run(&["config", "set", "otlp.endpoint", &format!("{}/otlp/v1/traces/", collector.url)]);
    all_is_sent(&booth);
    let [first, second] = &collector.requests()[..] else { panic!("a partial success is not sent again") };
    assert_has(&second.head, "POST /otlp/v1/traces HTTP");
    assert!(second.time - first.time >= std::time::Duration::from_secs(3));
    assert_has(&booth.run(&["status"]), "The collector rejected 1 call");
}

#[test]
fn retention_waits_for_the_collector() {
    let (booth, mut rotel) = (Booth::started(), Rotel::down());
    let mut client = booth.connect(&booth.add(&["a"], policy("deny", json!({}))));
    booth.run(&["config", "set", "otlp.endpoint", &rotel.url]);
    booth.run(&["config", "set", "history.megabytes", "2"]);
    // Refused calls are the first that retention takes.
    for number in 0..250 {
        client.call("a", json!({"n": number, "text": ".".repeat(10_000)}));
    }
    fails_with(&booth, "cannot be reached");
    std::thread::sleep(std::time::Duration::from_secs(3));
    assert_eq!(booth.history().len(), 250);
    rotel.start();
    rotel.spans(250);
    eventually("what was sent is pruned", || booth.history().len() < 250);
    assert_eq!(status(&booth)["lost"], 0);
}
