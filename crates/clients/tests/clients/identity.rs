//! Which server an entry becomes.

use toolbooth_clients::{Registered, ServerChange};

use super::*;

const TEST: &str = r#""db": {"command": "pg", "env": {"URL": "test", "A": "b"}}"#;
const PRODUCTION: &str = r#""db": {"command": "pg", "env": {"URL": "production", "A": "b"}}"#;

fn names(laptop: &Laptop, registered: &[Registered]) -> Vec<String> {
    let candidates = laptop.clients.candidates(&Selection::default(), registered).unwrap();
    candidates.into_iter().filter(|candidate| candidate.refusal.is_none()).map(|candidate| candidate.server).collect()
}

fn registered(name: &str, target: &str) -> Registered {
    Registered { name: name.into(), target: vec![target.into()], remote: target.contains("://"), has_secrets: false }
}

#[test]
fn the_same_entry_in_two_clients_is_one_server() {
    let laptop = Laptop::new();
    laptop.write(CURSOR, servers(TEST));
    laptop.protect();
    laptop.lose_state();
    laptop
        .write(".codex/config.toml", "[mcp_servers.pg]\ncommand = 'pg'\nargs = []\nenv = { A = 'b', URL = 'test' }\n");
    laptop.protect();
    assert_eq!(laptop.servers(), ["db", "db"]);
}

#[test]
fn entries_that_differ_are_two_servers_until_they_are_merged() {
    let laptop = Laptop::new();
    laptop.write(CURSOR, servers(TEST));
    let path = laptop.write(GEMINI, servers(PRODUCTION));
    laptop.protect();
    assert_eq!(laptop.servers(), ["db", "db-2"]);
    assert!(laptop.entries().iter().all(|entry| entry.name == "db"));

    let merge = ServerChange::MergeInto("db".into());
    assert_complete(&laptop.clients.change_server("db-2", &merge, "", Mode::Write).unwrap());
    assert_eq!(laptop.servers(), ["db", "db"]);
    laptop.restore();
    assert_eq!(laptop.read(&path), servers(PRODUCTION));
    laptop.protect();
    assert_eq!(laptop.servers(), ["db", "db"]);
}

#[test]
fn an_entry_finds_its_server_again_and_no_other_does() {
    let (laptop, db) = (Laptop::new(), [registered("db", "pg")]);
    let path = laptop.write(CURSOR, servers(TEST));
    laptop.protect();
    laptop.edit(&path, "\"test\"", "\"rotated\"");
    laptop.restore();
    assert_eq!(names(&laptop, &db), ["db"]);
    laptop.write(CURSOR, servers(PRODUCTION));
    assert_eq!(names(&laptop, &db), ["db-2"]);
}

#[test]
fn a_server_added_by_hand_is_used_only_if_it_leads_to_the_same_place() {
    let bare = r#""db": {"command": "pg"}"#;
    let web = r#""db": {"url": "https://a.example"}"#;
    let with_key = r#""db": {"url": "https://a.example", "headers": {"K": "v"}}"#;
    let with_placeholder = r#""db": {"url": "https://a.example", "headers": {"K": "${input:k}"}}"#;
    for (entry, server, name) in [
        (bare, registered("db", "pg"), Some("db")),
        (TEST, registered("db", "pg"), Some("db-2")),
        (bare, registered("db", "mysql"), Some("db-2")),
        (bare, Registered { has_secrets: true, ..registered("db", "pg") }, Some("db-2")),
        (web, registered("db", "https://a.example"), Some("db")),
        (web, registered("db", "https://b.example"), Some("db-2")),
        (with_key, registered("db", "https://a.example"), Some("db-2")),
        (with_placeholder, registered("db", "https://a.example"), Some("db")),
        (with_placeholder, registered("db", "https://b.example"), None),
    ] {
        let laptop = Laptop::new();
        laptop.write(CURSOR, servers(entry));
        assert_eq!(names(&laptop, &[server]).first().map(String::as_str), name, "{entry}");
    }
}

#[test]
fn any_name_works_and_none_becomes_a_path() {
    let long = "n".repeat(5000);
    for (key, server) in [
        ("../../x", "../../x"),
        ("--", "--"),
        ("My \"DB\" 数据 😀", "My \"DB\" 数据 😀"),
        ("${HOME}", "__HOME_"),
        ("a\0\nb", "a__b"),
        ("", "server"),
        (&long, &long[..100]),
    ] {
        let laptop = Laptop::new();
        let text = servers(&format!("{}: {{\"command\": \"run\"}}", serde_json::json!(key)));
        let path = laptop.write(CURSOR, &text);
        assert_complete(&laptop.protect());
        assert_eq!((laptop.entries()[0].name.as_str(), laptop.servers()), (key, vec![server.to_owned()]));
        assert_eq!(laptop.path("").read_dir().unwrap().count(), 3, "something besides the file, launcher and state");
        laptop.restore();
        assert_eq!(laptop.read(&path), text);
    }
}

#[test]
fn a_url_that_leads_to_the_proxy_is_not_wrapped_again() {
    let mut laptop = Laptop::new();
    laptop.clients.proxy_port = Some(4000);
    laptop
        .write(CURSOR, servers(r#""a": {"url": "http://127.0.0.1:4000/a"}, "b": {"url": "http://127.0.0.1:40001/b"}"#));
    assert_eq!(names(&laptop, &[]), ["b"]);
}

#[test]
fn a_wrong_choice_is_an_error_that_names_the_right_ones() {
    let laptop = Laptop::new();
    let error =
        |selection| laptop.clients.restore(&selection, &Default::default(), Mode::DryRun).unwrap_err().to_string();
    assert!(error(Selection { client: Some("curser".into()), ..Selection::default() }).contains("cursor, vscode"));
    assert!(error(only("db")).contains("clients list"));
    assert!(error(file(&laptop.path("none.json"))).contains("no file"));
}

#[test]
fn an_entry_never_borrows_another_entrys_credentials() {
    let laptop = Laptop::new();
    laptop.write(CURSOR, servers(r#""db": {"url": "https://a.example", "headers": {"K": "admin"}}"#));
    laptop.protect();
    laptop.write(GEMINI, servers(r#""db": {"url": "https://a.example", "headers": {"K": "$READER"}}"#));
    let mut known = vec![registered("db", "https://a.example")];
    let candidates = laptop.clients.candidates(&Selection::default(), &known).unwrap();
    assert!(candidates[0].refusal.as_ref().unwrap().contains("server add db-2 --url"));
    known.push(registered("db-2", "https://a.example"));
    assert_eq!(names(&laptop, &known), ["db-2"]);
}
