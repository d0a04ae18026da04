//! A collector's credentials, and who may name a collector.

use toolbooth_tests::*;

use crate::collectors::Scripted;
use crate::{all_is_sent, fails_with, status};

const KEY: &str = "maple-harbour";
const IN_URL: &str = "Zm9v1YmFy2YmF6cXV4Zm9v3YmFy";

#[test]
fn a_header_and_a_key_in_the_url_are_secrets_of_one_collector() {
    let (mut booth, collector, other) = (Booth::started(), Scripted::new(), Scripted::new());
    let mut client = booth.connect(&booth.add(&["a"], allow_all()));
    assert_has(&booth.fail(&["config", "set", "otlp.headers", "X-Team: 1"]), "set otlp.endpoint first");
    collector.answer(&[("401 Unauthorized", KEY); 100]);
    booth.run(&["config", "set", "otlp.endpoint", &format!("{}/{IN_URL}", collector.url)]);
    assert!(client.passes("a"));
    fails_with(&booth, "HTTP 401");
    assert_has(&booth.run(&["status"]), "Warning: The history is not being sent.");

    let lines = std::fs::File::open(booth.file(format!("X-Team: {KEY}\r\nX-Set: calls\r\n"))).unwrap();
    assert!(booth.command(&["config", "set", "otlp.headers", "-"]).stdin(lines).output().unwrap().status.success());
    booth.stop();
    collector.answer(&[]);
    booth.start();
    all_is_sent(&booth);
    let head = collector.requests().pop().unwrap().head;
    for part in [&format!("POST /{IN_URL}/v1/traces "), &format!("x-team: {KEY}\r\n"), "x-set: calls"] {
        assert_has(&head, part);
    }
    booth.run(&["export", "mine"]);
    let shown =
        booth.run(&["config"]) + &booth.run(&["status"]) + &std::fs::read_to_string(booth.root.join("mine")).unwrap();
    assert_has(&shown, "X-Set, X-Team");
    for secret in [KEY, IN_URL] {
        assert!(!shown.contains(secret));
        assert_eq!(booth.files_holding(secret), [booth.home.join("secrets/otlp.json").display().to_string()]);
    }

    // An import changes the URL, and leaves the vault as it is.
    let file = booth.file(json!({"toolbooth": 1, "settings": {"otlp.endpoint": other.url}}).to_string());
    booth.run(&["import", &file, "--yes"]);
    assert!(client.passes("a"));
    fails_with(&booth, "is not stored here");
    assert!(other.requests().is_empty());
    booth.run(&["config", "set", "otlp.endpoint", &collector.url]);
    all_is_sent(&booth);
    assert!(!collector.requests().pop().unwrap().head.contains(KEY));
    assert_eq!((status(&booth)["headers"].clone(), booth.files_holding(KEY)), (json!([]), Vec::new()));
}

#[test]
fn a_wrong_value_changes_nothing_and_is_not_repeated() {
    let (booth, collector) = (Booth::started(), Scripted::new());
    booth.run(&["config", "set", "otlp.endpoint", &collector.url]);
    let before = booth.run(&["config"]);
    for (key, value, fix) in [
        ("otlp.endpoint", "maple-harbour:4318", "such as http://localhost:4318"),
        ("otlp.endpoint", "", "such as http://localhost:4318"),
        ("otlp.headers", "Authorization=maple-harbour", "'Name: value'"),
        ("otlp.headers", "Bearer maple-harbour: x", "'Name: value'"),
        ("otlp.arguments", "maple-harbour", "on or off"),
        ("otlp.header", "A: maple-harbour", "otlp.headers"),
    ] {
        let message = booth.fail(&["config", "set", key, value]);
        assert!(message.contains(fix) && !message.contains(KEY), "{message}");
    }
    assert_eq!(booth.run(&["config"]), before);
}

#[test]
fn under_the_lock_only_the_app_names_a_collector() {
    let (booth, collector) = (Booth::started(), Scripted::new());
    let app = booth.lock();
    assert_has(&booth.fail(&["config", "set", "otlp.endpoint", &collector.url]), "lock is on");
    assert_eq!(status(&booth), Value::Null);
    assert!(
        booth.other(app).args(["config", "set", "otlp.endpoint", &collector.url]).output().unwrap().status.success()
    );
    for words in [&["set", "otlp.arguments", "on"][..], &["set", "otlp.headers", "A: b"], &["unset", "otlp.endpoint"]] {
        assert_has(&booth.fail(&[&["config"], words].concat()), "lock is on");
    }
    assert_eq!(status(&booth)["with_arguments"], false);
}
