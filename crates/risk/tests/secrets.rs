//! Secrets are found however they are wrapped, ordinary text is left alone, and JSON survives.

use std::borrow::Cow;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Value, json};
use toolbooth_risk::secrets::{Secrets, find, redact};

// Built from parts, so that no scanner takes this file for a leak.
const TOKEN: &str = concat!("gh", "p_", "Zq81LmWx27RtKb93VnHc45YdGs60PjFa18Ue");

fn random(seed: &mut u64) -> usize {
    *seed = seed.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
    (*seed >> 33) as usize
}

#[test]
fn only_the_secret_is_replaced() {
    assert_eq!(redact(&format!("é TOKEN={TOKEN}.")), "é TOKEN=[redacted GitHub token].");
    assert_eq!(redact(&format!("Bearer {TOKEN}")), "Bearer [redacted GitHub token]");
    assert_eq!(redact("postgres://app:p@ss-7Qx@db/x"), "postgres://app:[redacted password in a URL]@db/x");
    assert_eq!(redact(&format!("a%20{}%20b", TOKEN.replace('_', "%5F"))), "a%20[redacted GitHub token]%20b");
    let escaped = format!(r#"["é\n\u0067{}\n"]"#, &TOKEN[1..]);
    assert_eq!(redact(&escaped), r#"["é\n[redacted GitHub token]\n"]"#);
}

#[test]
fn ordinary_text_is_borrowed_unchanged() {
    for text in [
        "",
        "commit 9c1185a5c5e9fc54612808977ee8f548b2258d31",
        "sha256:e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855",
        "task-9c1185a5c5e9fc54612808977ee8f548b2258d31",
        "6f1e2d3c-4b5a-4978-8695-a4b3c2d1e0f9",
        "http://localhost:3000/@vite/client and ssh://git@example.com:22/a",
        "postgres://app:${DB_PASSWORD}@db/app",
        "if line == \"-----BEGIN RSA PRIVATE KEY-----\" { parse(line) }",
        "api_key = settings.OPENAI_API_KEY_FALLBACK_2",
        "apiKey: process.env.VITE_S3_UPLOAD_API_KEY",
        "Authorization: Bearer your-access-token-goes-here",
        "npm_config_registry sk-learn-compatible-estimators-and-pipelines",
        concat!("gh", "p_xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx"),
        r#"{"password": {"type": "string"}} 100% C:\users\new"#,
    ] {
        assert_eq!(find(text), None, "{text}");
        assert!(matches!(redact(text), Cow::Borrowed(_)), "{text}");
    }
}

#[test]
fn an_image_is_no_secret() {
    let mut seed = 1;
    let bytes: Vec<u8> = (0..200_000).map(|_| random(&mut seed) as u8).collect();
    assert_eq!(find(&BASE64_STANDARD.encode(bytes)), None);
}

#[test]
fn stock_passwords_are_redacted_but_stop_no_call() {
    for text in ["postgres://postgres:postgres@localhost/dev", r#"{"password":"a\"b"}"#] {
        assert_eq!(find(text), None);
        assert!(redact(text).contains("[redacted password"));
    }
    assert!(find(&json!({ "password": TOKEN }).to_string()).is_some());
}

#[test]
fn wrapped_and_nested_encodings_are_seen_through() {
    let file = BASE64_STANDARD.encode(format!("{} {TOKEN}", "-".repeat(40)));
    let wrapped = format!("{}\r\n{}", &file[..76], &file[76..]);
    let nested = json!({ "body": json!({ "file": wrapped }).to_string() }).to_string();
    for text in [nested, BASE64_STANDARD.encode(&file), BASE64_STANDARD.encode(format!("x{TOKEN}"))] {
        assert_eq!(find(&text).map(|secret| secret.kind), Some("GitHub token"), "{text}");
    }
}

#[test]
fn a_private_key_that_was_cut_short_is_redacted() {
    let line = "Zq81LmWx27RtKb93".repeat(4);
    let text = format!("{}{}\n{line}\n{line}\n{}", "-----BEGIN OPENSSH ", "PRIVATE KEY-----", &line[..12]);
    assert_eq!(redact(&text), "[redacted private key]");
}

#[test]
fn stored_values_are_found_and_never_printed() {
    let secrets = Secrets::new(&["Bearer plum\"tree 42".into(), "true".into()]);
    for text in ["plum\"tree 42", r#""plum\"tree 42""#, "plum%22tree%2042", &BASE64_STANDARD.encode("aplum\"tree 42")] {
        assert_eq!(secrets.find(text).map(|secret| secret.kind), Some("stored secret"), "{text}");
    }
    assert_eq!(secrets.find("true"), None);
    assert!(secrets.find(TOKEN).is_some());
    assert_eq!(format!("{secrets:?}"), "Secrets { .. }");
}

#[test]
fn json_stays_valid_whatever_is_redacted() {
    let known = ["12345678", "nabcdefg", "ab\",\"cd\"", "de00abcd", "éé😀éé"].map(String::from);
    let secrets = Secrets::new(&known);
    let pieces =
        [TOKEN, "\n", "\\", "\"", "abcdefg", "ab", "cd", "%", "%5C", "😀", "éé", "://u:", "@h", "password\":\"", " "];
    let mut seed = 7;
    for _ in 0..2000 {
        let mut text =
            || (0..random(&mut seed) % 7).map(|_| pieces[random(&mut seed) % pieces.len()]).collect::<String>();
        let value =
            json!({ text(): [text(), text(), -9123456789.5], "password": text(), "k": json!([text()]).to_string() });
        let source = value.to_string().replace('😀', "\\ud83d\\ude00");
        let clean = secrets.redact(&source);
        assert!(serde_json::from_str::<Value>(&clean).is_ok(), "{source} became {clean}");
        assert!(!clean.contains(TOKEN) && !clean.contains("12345678"), "{clean}");
    }
}
