//! `export`, `import` and `backup`.

use std::fs;
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::process::Stdio;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use toolbooth_tests::*;

const TOKEN: &str = "Aspen2Raven9Birch";

fn exported(booth: &Booth) -> String {
    booth.run(&["export", "mine", "--force"]);
    booth.root.join("mine").display().to_string()
}

/// All that an export carries of it.
fn setup(booth: &Booth) -> Value {
    let mut setup: Value = serde_json::from_slice(&fs::read(exported(booth)).unwrap()).unwrap();
    setup["home"].take();
    setup
}

fn set_text(booth: &Booth, policy: &str, text: &str) {
    booth.run(&["policy", "set", policy, &booth.file(text)]);
}

#[test]
fn servers_policies_and_settings_move_and_are_in_force() {
    let (old, mut new) = (Booth::started(), Booth::started());
    let server = old.add(&["a", "b"], policy("deny", json!({"a": {}})));
    let texts = [
        (
            "@all",
            "// Für alle.\r\n{\"version\": \"1\", \"default\": \"allow\", \"hazards\": {\"publish\": \"deny\"}}\r\n",
        ),
        ("@builtin", "{\"version\": \"1\", /* No shell. */ \"default\": \"deny\"}\n"),
        ("guests", "# Nothing for guests.\nversion: \"1\"\ndefault: deny\n"),
    ];
    texts.iter().for_each(|(name, text)| set_text(&old, name, text));
    old.run(&["grant", "add", &server.name, "--client", "guest", "--policy", "guests"]);
    let off = old.add(&["a"], allow_all());
    old.run(&["server", "disable", &off.name]);
    let unlisted = old.script(&["read_file"], &[]);
    old.run(&[&["server", "add", &unlisted.name, "--no-check", "--"], &unlisted.words()[..]].concat());
    old.run(&["config", "set", "history.days", "30"]);
    old.run(&["pause", "--client", "guest"]);
    assert!(old.connect(&server).passes_with("a", json!({"text": "merger"})));

    let file = exported(&old);
    assert_eq!(fs::metadata(&file).unwrap().permissions().mode() & 0o777, 0o600);
    assert!(!fs::read_to_string(&file).unwrap().contains("merger"));
    assert_has(&old.fail(&["export", "mine"]), "--force");
    assert_has(&new.run(&["import", &file, "--yes"]), &format!("Adds the server `{}`", server.name));
    assert!(!new.connect_as(&server, "guest").passes("a"));
    new.kill();
    new.start();
    assert_eq!(setup(&new), setup(&old));
    for (name, text) in texts {
        assert_eq!(fs::read_to_string(new.run(&["policy", "path", name]).trim_end()).unwrap(), text);
    }
    let mut client = new.connect(&server);
    assert_eq!([client.passes("a"), client.passes("b"), new.connect(&off).passes("a")], [true, false, false]);
    assert!(!new.connect_as(&server, "guest").passes("a"));
    assert!(new.connect(&unlisted).passes("read_file"), "it still gets its preset");
    assert_eq!(new.rows(&["status"])[0]["pauses"], json!([]));
    assert_has(&new.run(&["import", &file]), "It would change nothing here.");

    // The new file is watched as the old one was.
    fs::write(new.run(&["policy", "path", "@all"]).trim_end(), policy("deny", json!({})).to_string()).unwrap();
    eventually("a save is in force", || !client.passes("a"));
}

#[test]
#[cfg(target_os = "linux")]
fn a_sandbox_moves_unless_it_would_confine_nothing_there() {
    let (old, new) = (Booth::started(), Booth::started());
    let server = old.add(&["a"], allow_all());
    let folder = server.folder.to_str().unwrap();
    old.run(&["server", "sandbox", &server.name, "--write", folder, "--host", "api.invalid"]);
    let mut wider = setup(&old);
    wider["servers"][0]["sandbox"]["write"] = json!([new.root]);
    assert_has(&new.fail(&["import", &new.file(wider.to_string())]), "start-up files");

    let shown = new.run(&["import", &exported(&old)]);
    assert_has(&shown, &format!("in a sandbox, where it may write {folder}, reach api.invalid"));
    assert_has(&shown, &format!("The other machine's home folder, {}, is named in", old.root.display()));
    assert_eq!(new.rows(&["server", "list"])[0]["sandbox"], "confined");
    old.run(&["server", "sandbox", &server.name, "--off"]);
    assert_has(&new.run(&["import", &exported(&old), "--dry-run"]), "taken out of its sandbox");
}

#[test]
fn no_secret_is_exported_and_each_is_named_for_entering_again() {
    let (old, new) = (Booth::started(), Booth::started());
    let (local, later) = (old.script(&["a"], &["--api-key", "in-argument-1"]), "q8Zr4mWx7Tn2Lk9v");
    // Only the next server shows that this word is a secret.
    old.run(&["server", "add", "early", "--no-check", "--", "run", later]);
    let variables = [format!("TOKEN={TOKEN}"), format!("OTHER_KEY={later}")];
    old.run(
        &[&["server", "add", "local", "--env", &variables[0], "--env", &variables[1], "--"], &local.words()[..]]
            .concat(),
    );
    let url = "https://me:in-password-2@a.invalid/mcp?apiKey=in-query-3";
    old.run(&["server", "add", "remote", "--no-check", "--url", url, "--header", "X-Team: in-header-4"]);
    set_text(&old, "local", &format!("// It was {TOKEN}.\n{}", allow_all()));
    let text = fs::read_to_string(exported(&old)).unwrap();
    for secret in [TOKEN, later, "in-argument-1", "in-password-2", "in-query-3", "in-header-4"] {
        assert!(!text.contains(secret), "{secret} in {text}");
    }

    let shown = new.run(&["import", &exported(&old)]);
    assert_has(&shown, "For `local`, OTHER_KEY, TOKEN, what is hidden in brackets: toolbooth server edit local --env");
    assert_has(&shown, "For `remote`, X-Team, what is hidden in brackets: toolbooth server edit remote --url");
    assert_has(&shown, "For `early`, what is hidden");
    assert_has(&new.fail(&["server", "refresh", "local"]), "secret");
    let edit = ["server", "edit", "local", "--env", "TOKEN=given-again", "--env", "OTHER_KEY=too", "--"];
    new.run(&[&edit[..], &local.words()].concat());
    let environment =
        || Client::spawn(&mut new.connector("local", "agent"), None).initialize().inspect("a")["environment"].take();
    assert_eq!(environment()["TOKEN"], "given-again");

    // Stored secrets neither go to another command nor get lost.
    let mut changed = setup(&old);
    changed["servers"][1]["launch"]["local"]["command"] = json!(["another"]);
    assert_has(&new.run(&["import", &new.file(changed.to_string()), "--yes"]), "keeps its own command");
    assert_eq!(environment()["TOKEN"], "given-again");

    let rule = json!({"a": {"deny_if": [{"conditions": [{"path": "args.text", "op": "eq", "value": TOKEN}]}]}});
    old.set_policy("local", &policy("allow", rule));
    let refusal = old.fail(&["export", "ruled"]);
    assert!(refusal.contains("--as-written local") && !refusal.contains(TOKEN) && !old.root.join("ruled").exists());
    old.run(&["export", "ruled", "--as-written", "local"]);
}

#[test]
fn what_is_here_is_replaced_only_on_request_and_kept() {
    let (old, new) = (Booth::started(), Booth::started());
    let (theirs, ours) = (old.add(&["a"], allow_all()), new.add(&["a"], policy("deny", json!({}))));
    let (file, before) = (exported(&old), setup(&new));
    let former = new.run(&["policy", "path", &ours.name]);
    let shown = new.run(&["import", &file, "--dry-run"]);
    for part in
        ["Replaces the server", "in place of: runs", "Replaces the policy", "may loosen:", "+  \"default\": \"allow\""]
    {
        assert_has(&shown, part);
    }
    assert_has(&new.fail(&["import", &file]), "--yes");
    assert_eq!(setup(&new), before);
    new.run(&["import", &file, "--yes"]);
    assert!(new.connect(&theirs).passes("a"));
    assert_has(&fs::read_to_string(format!("{}.replaced", former.trim_end())).unwrap(), "deny");
    assert_eq!(new.rows(&["policy", "log", &ours.name])[0]["source"], "import");
    new.run(&["history", "verify"]);
}

#[test]
fn a_first_collector_replaces_nothing_and_still_needs_a_yes() {
    let booth = Booth::started();
    let mut setup = setup(&booth);
    setup["settings"] = json!({"otlp.endpoint": "http://127.0.0.1:1"});
    let file = booth.file(setup.to_string());
    assert_has(&booth.run(&["import", &file, "--dry-run"]), "Adds the setting otlp.endpoint");
    assert_has(&booth.fail(&["import", &file]), "would send the history to a collector");
}

#[test]
fn an_import_is_all_or_nothing() {
    let (old, mut new) = (Booth::started(), Booth::started());
    old.add(&["a"], allow_all());
    old.set_policy("@all", &policy("deny", json!({})));
    old.run(&["config", "set", "history.days", "30"]);
    let (good, before, files) = (setup(&old), setup(&new), || fs::read_dir(new.home.join("policies")).unwrap().count());
    let count = files();
    for (place, value, cause) in [
        ("/toolbooth", json!(2), "newer Toolbooth"),
        ("/settings", json!({"lock": "/bin/sh"}), "no setting `lock`"),
        ("/settings/history.days", json!("0"), "from 1 to"),
        ("/policies/2/lines", json!(["{\"version\": \"1\", \"default\": \"alow\"}"]), "has a mistake"),
        ("/policies/2/name", json!("@team"), "Toolbooth's own"),
        ("/policies/2/name", json!("@all"), "two policies"),
        ("/servers/0/name", json!("other"), "needs a policy named `other`"),
        ("/servers/0/launch/local/command", json!([]), "command is empty"),
        ("/servers/0/launch", json!({"remote": {"url": "ftp://a.invalid"}}), "neither https"),
        ("/servers/0/launch", json!({"local": {"command": ["a"], "jail": true}}), "unknown field `jail`"),
    ] {
        let mut wrong = good.clone();
        *wrong.pointer_mut(place).unwrap() = value;
        assert_has(&new.fail(&["import", &new.file(wrong.to_string()), "--yes"]), cause);
    }
    let text = good.to_string();
    for (bytes, cause) in [(&text.as_bytes()[..200], "cannot be read"), (b"[]", "not written by"), (b"\xe9", "UTF-8")] {
        assert_has(&new.fail(&["import", &new.file(bytes), "--yes"]), cause);
    }
    // The last step of the transaction fails.
    let database = rusqlite::Connection::open(new.home.join("toolbooth.db")).unwrap();
    database
        .execute_batch("CREATE TRIGGER no BEFORE INSERT ON settings BEGIN SELECT raise(ABORT, 'full'); END")
        .unwrap();
    assert_has(&new.fail(&["import", &new.file(&text), "--yes"]), "Nothing was changed");
    database.execute_batch("DROP TRIGGER no").unwrap();
    assert_eq!((setup(&new), files()), (before.clone(), count));
    new.kill();
    new.start();
    assert_eq!(setup(&new), before);

    let as_windows_saves_it: Vec<_> = format!("\u{feff}{text}\r\n").encode_utf16().flat_map(u16::to_le_bytes).collect();
    new.run(&["import", &new.file(as_windows_saves_it), "--yes"]);
    assert_eq!(setup(&new), good);
}

#[test]
fn under_the_lock_an_import_and_a_backup_need_the_app() {
    let (old, new) = (Booth::started(), Booth::started());
    old.add(&["a"], allow_all());
    let (file, before, app) = (exported(&old), setup(&new), new.lock());
    new.run(&["import", &file, "--dry-run"]);
    assert_has(&new.fail(&["import", &file, "--yes"]), "lock is on");
    assert_has(&new.fail(&["backup", "copy"]), "lock is on");
    assert!(setup(&new) == before && !new.root.join("copy").exists());
    assert!(new.other(app).args(["import", &file]).output().unwrap().status.success());
    assert_eq!(setup(&new), setup(&old));
}

fn hook(booth: &Booth, name: &str, line: &str) {
    let event = json!({
        "hook_event_name": name, "session_id": "run", "cwd": booth.folder("shop"), "tool_use_id": "1",
        "tool_name": "Bash", "tool_input": {"command": line}, "tool_response": "",
    });
    let mut hook = booth.command(&["hook", "claude-code"]).stdin(Stdio::piped()).spawn().unwrap();
    hook.stdin.take().unwrap().write_all(event.to_string().as_bytes()).unwrap();
    assert!(hook.wait().unwrap().success());
}

#[test]
fn a_backup_that_is_made_during_calls_can_be_gone_back_to_as_the_manual_says() {
    let booth = Booth::started();
    let server = booth.script(&["a", "b"], &[]);
    booth.run(
        &[&["server", "add", &server.name, "--env", &format!("TOKEN={TOKEN}"), "--"], &server.words()[..]].concat(),
    );
    booth.set_policy(&server.name, &policy("deny", json!({"a": {}})));
    booth.run(&["config", "set", "undo.free_megabytes", "0"]);
    let (large, text) = (booth.folder("shop").join("large"), "work\n".repeat(300_000));
    fs::write(&large, &text).unwrap();
    hook(&booth, "PreToolUse", "rm large");
    fs::remove_file(&large).unwrap();
    hook(&booth, "PostToolUse", "rm large");
    let removal = booth.history()[0]["id"].to_string();

    let (mut client, done) = (booth.connect(&server), AtomicBool::new(false));
    assert!(client.passes("a"));
    std::thread::scope(|threads| {
        let done = &done;
        threads.spawn(move || {
            while !done.load(SeqCst) {
                assert!(!failed(&client.call("a", json!({}))));
            }
        });
        let made = booth.attempt(&["backup", "toolbooth-backup"]);
        done.store(true, SeqCst);
        assert!(made.status.success(), "{made:?}");
    });
    let open = booth.other("find").args(["toolbooth-backup", "-perm", "/077"]).output().unwrap();
    assert!(open.status.success() && open.stdout.is_empty(), "{open:?}");
    assert_has(&booth.fail(&["backup", "toolbooth-backup"]), "already exists");
    assert_has(&booth.fail(&["backup", "state/policies/copy"]), "own folder");
    assert_has(&booth.fail(&["backup", "absent/copy"]), "cannot be written: the folder above it does not exist");
    assert_has(&booth.fail(&["export", "absent/setup.json"]), "its folder does not exist");
    assert_has(&booth.fail(&["import", "toolbooth-backup"]), "A backup is restored by");
    booth.run(&["server", "remove", &server.name]);
    booth.run(&["config", "set", "undo.megabytes", "0"]);

    let manual = fs::read_to_string(in_tests("../docs/moving.md")).unwrap();
    let steps = manual.split("```sh\n").find(|block| block.starts_with("state=")).unwrap().split("```").next().unwrap();
    let steps = steps.replace("~/.local/share/toolbooth", booth.home.to_str().unwrap());
    let path = format!("{}:{}", program("toolbooth").parent().unwrap().display(), booth.env["PATH"]);
    let restored = booth.other("sh").args(["-ec", &steps]).env("PATH", path).output().unwrap();
    assert!(restored.status.success(), "{restored:?}");
    assert!(booth.history().len() >= 2);
    assert_eq!(booth.rows(&["status"])[0]["warnings"], json!([]));
    let mut client = booth.connect(&server);
    assert!(client.inspect("a")["environment"]["TOKEN"] == TOKEN && !client.passes("b"));
    booth.run(&["undo", &removal]);
    assert!(fs::read_to_string(large).unwrap() == text);
}
