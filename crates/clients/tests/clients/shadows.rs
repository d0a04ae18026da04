//! A `.mcp.json` that git tracks stays clean, and Claude Code takes a protected copy in its place.

use serde_json::{Value, json};

use super::*;

const TRACKED: &str =
    r#"{"mcpServers": {"db": {"command": "run", "args": ["${DB}"], "env": {"K": "v"}, "timeout": 9000}}}"#;
const LOCAL_SETTINGS: &str = "shop/.claude/settings.local.json";
const APPROVED: &str = r#"{"enabledMcpjsonServers": ["db"]}"#;
const OWN: &str = "{\n  \"tips\": 1\n}";

fn shop(settings: &str) -> (Laptop, PathBuf, PathBuf) {
    let mut laptop = Laptop::new();
    let (own, tracked) = (laptop.write(".claude.json", OWN), laptop.write("shop/.mcp.json", TRACKED));
    laptop.track("shop");
    laptop.write(LOCAL_SETTINGS, settings);
    laptop.work_in("shop/src");
    (laptop, own, tracked)
}

fn copy(laptop: &Laptop) -> Value {
    let own: Value = laptop.read(&laptop.path(".claude.json")).parse().unwrap();
    own["projects"][laptop.path("shop").to_str().unwrap()]["mcpServers"]["db"].clone()
}

#[test]
fn the_copy_is_made_once_and_goes_again() {
    let (laptop, own, tracked) = shop(APPROVED);
    assert_complete(&laptop.protect());
    let args = ["connect", "db", "--client", "claude-code", "--", "run", "${DB}"];
    assert_eq!(copy(&laptop), json!({"command": "TOOLBOOTH", "args": args, "env": {"K": "v"}, "timeout": 9000}));
    assert_eq!((laptop.read(&tracked), laptop.protect()), (TRACKED.into(), vec![]));
    assert!(laptop.entries().iter().all(|entry| entry.protected && entry.note.is_some()));
    assert_eq!(laptop.clients.drift().unwrap().unprotected, []);
    assert_complete(&laptop.restore());
    assert_eq!(laptop.read(&own), OWN);

    // Claude Code writes its file all the time.
    laptop.protect();
    laptop.edit(&own, "\"tips\": 1", "\"tips\": 2");
    assert_complete(&laptop.restore());
    assert_eq!((copy(&laptop), laptop.entries()[0].protected), (Value::Null, false));
}

#[test]
fn the_copy_follows_a_change_when_it_is_protected_again() {
    let (laptop, _, tracked) = shop(APPROVED);
    laptop.protect();
    laptop.edit(&tracked, "${DB}", "other");
    assert!(!laptop.entries()[1].protected);
    assert_complete(&laptop.protect());
    assert_eq!((&copy(&laptop)["args"][6], laptop.entries()[1].protected), (&json!("other"), true));
}

#[test]
fn a_server_that_the_user_has_not_approved_gets_no_copy_unasked() {
    for (settings, cause, is_made_if_named) in [
        ("{}", "not approved", true),
        (r#"{"enableAllProjectMcpServers": true, "disabledMcpjsonServers": ["db"]}"#, "refused", false),
    ] {
        let (laptop, own, _) = shop(settings);
        laptop.write("shop/.claude/settings.json", APPROVED);
        assert!(laptop.protect()[0].left[0].reason.contains(cause));
        assert_eq!(laptop.read(&own), OWN);
        laptop.protect_some(&only("db"), Mode::Write);
        assert_eq!(copy(&laptop).is_object(), is_made_if_named);
    }
}

#[test]
fn the_users_own_entry_of_that_name_is_kept() {
    let (laptop, own, _) = shop(APPROVED);
    let text =
        json!({"projects": {laptop.path("shop").to_str().unwrap(): {"mcpServers": {"db": {"command": "mine"}}}}});
    laptop.write(".claude.json", text.to_string());
    assert_complete(&laptop.protect());
    assert_eq!(copy(&laptop)["args"][5], "mine");
    laptop.restore();
    assert_eq!(laptop.read(&own), text.to_string());
}

#[test]
fn a_file_below_the_repositorys_root_gets_no_copy_for_the_whole_of_it() {
    let (laptop, own, tracked) = shop(APPROVED);
    fs::rename(tracked, laptop.path("shop/src/.mcp.json")).unwrap();
    laptop.track("shop");
    assert!(laptop.protect()[0].left[0].reason.contains("Git tracks"));
    assert_eq!(laptop.read(&own), OWN);
}

#[test]
fn a_copy_that_its_entry_has_left_behind_is_named_and_then_taken_out() {
    let (laptop, _, tracked) = shop(APPROVED);
    let all_say = |words| laptop.entries().iter().all(|entry| entry.note.as_ref().unwrap().contains(words));
    laptop.protect();
    laptop.edit(&tracked, "${DB}", "other");
    assert!(all_say("still runs"));
    fs::write(&tracked, "{").unwrap();
    laptop.protect();
    assert!(copy(&laptop).is_object());
    fs::write(&tracked, servers("")).unwrap();
    assert!(all_say("no longer has"));
    assert!(laptop.protect()[0].step.as_ref().unwrap().contains("`db` goes"));
    assert_eq!((copy(&laptop), laptop.protect()), (Value::Null, vec![]));
}
