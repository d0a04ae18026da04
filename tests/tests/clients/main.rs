//! Protecting and restoring clients with the real program. The files' layouts are tested in `crates/clients`.

mod moved_secrets;
mod uninstalling;

use std::fs;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use toolbooth_tests::*;

const CURSOR: &str = ".cursor/mcp.json";
const GEMINI: &str = ".gemini/settings.json";

fn write(booth: &Booth, place: &str, servers: Value) -> PathBuf {
    let path = booth.root.join(place);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(&path, format!("{:#}\n", json!({ "mcpServers": servers }))).unwrap();
    path
}

fn entry(script: &Script) -> Value {
    json!({"command": script.command[0], "args": script.command[1..]})
}

fn read(path: &Path) -> String {
    fs::read_to_string(path).unwrap()
}

/// Starts the entry as a client would, which passes `HOME` on but not `TOOLBOOTH_HOME`.
fn launch(booth: &Booth, path: &Path, name: &str, script: Option<&Script>) -> Client {
    let entry = &read(path).parse::<Value>().unwrap()["mcpServers"][name];
    let mut command = booth.other(entry["command"].as_str().unwrap());
    command.args(entry["args"].as_array().unwrap().iter().map(|word| word.as_str().unwrap()));
    Client::spawn(command.env_remove("TOOLBOOTH_HOME"), script).initialize()
}

fn column(booth: &Booth, words: &[&str], field: &str) -> Value {
    booth.rows(words).iter().map(|row| row[field].clone()).collect()
}

#[test]
fn one_entry_in_two_clients_is_one_server_with_two_grants_and_one_policy() {
    let booth = Booth::started();
    let script = booth.script(&["a", "b"], &[]);
    let files = [CURSOR, GEMINI].map(|place| write(&booth, place, json!({"db": entry(&script)})));
    assert_eq!(column(&booth, &["clients", "list"], "protected"), json!([false, false]));
    let said = booth.run(&["clients", "protect"]);
    ["Restart Cursor", "new Gemini CLI session", "built-in tools"].iter().for_each(|words| assert_has(&said, words));
    assert_eq!(column(&booth, &["server", "list"], "clients"), json!([["cursor", "gemini-cli"]]));
    assert_eq!(column(&booth, &["clients", "list"], "last_connected"), json!([null, null]));

    booth.set_policy("db", &policy("deny", json!({"a": {}})));
    for file in &files {
        let mut client = launch(&booth, file, "db", Some(&script));
        assert_eq!((client.passes("a"), client.passes("b")), (true, false));
    }
    booth.recorded("client", "gemini-cli");
    assert!(booth.rows(&["clients", "list"]).iter().all(|row| row["last_connected"].is_string()));
}

#[test]
fn neither_a_preview_nor_protecting_starts_a_command() {
    let booth = Booth::started();
    let marker = booth.root.join("marker");
    let path = write(&booth, CURSOR, json!({"a": {"command": "touch", "args": [marker]}}));
    let original = read(&path);
    assert_has(&booth.run(&["clients", "protect", "--dry-run"]), "\n-      \"command\": \"touch\",\n");
    assert_eq!((read(&path), booth.rows(&["server", "list"])), (original, vec![]));
    booth.run(&["clients", "protect"]);
    assert_eq!(column(&booth, &["clients", "list"], "protected"), json!([true]));
    assert!(!marker.exists());
}

#[test]
fn secrets_are_pointed_out_never_printed_and_kept_only_in_backups() {
    let booth = Booth::started();
    let script = booth.script(&["a"], &["--password", "planted-1"]);
    let mut entry = entry(&script);
    entry["env"] = json!({"API_KEY": "planted-2"});
    let path = write(&booth, CURSOR, json!({"db": entry}));
    for words in [&["clients", "list"][..], &["clients", "protect", "--dry-run"], &["clients", "protect"]] {
        let said = booth.run(words);
        assert_has(&said, "secret in plain text: variable API_KEY, argument 3");
        assert!(!said.contains("planted"), "{said}");
    }
    assert_eq!(launch(&booth, &path, "db", Some(&script)).tools(), ["a"]);
    let holders = booth.files_holding("planted");
    assert!(holders.len() == 1 && holders[0].contains("/clients/backups/"), "{holders:?}");
}

#[test]
fn any_name_connects() {
    let booth = Booth::started();
    for name in ["--help", "--", "../x", "My \"DB\" 数据", "a\u{1b}[2J\nb"] {
        let script = booth.script(&["a"], &[]);
        let path = write(&booth, CURSOR, json!({name: entry(&script)}));
        assert!(!booth.run(&["clients", "protect", "--server", name]).contains('\u{1b}'));
        assert_eq!(launch(&booth, &path, name, Some(&script)).tools(), ["a"], "{name}");
    }
    assert_eq!(booth.rows(&["server", "list"]).len(), 5);
}

#[test]
fn merged_servers_share_a_policy_and_keep_their_commands() {
    let booth = Booth::started();
    let (test, production) = (booth.script(&["a", "b"], &[]), booth.script(&["a", "b"], &[]));
    write(&booth, CURSOR, json!({"db": entry(&test)}));
    let path = write(&booth, GEMINI, json!({"db": entry(&production)}));
    assert_has(&booth.run(&["clients", "protect"]), "as server `db-2`");
    booth.set_policy("db", &policy("deny", json!({"a": {}})));
    assert_has(&booth.fail(&["clients", "merge", "db", "db"]), "one server already");
    booth.run(&["clients", "merge", "db-2", "db"]);

    assert_eq!(column(&booth, &["server", "list"], "clients"), json!([["cursor", "gemini-cli"]]));
    let mut client = launch(&booth, &path, "db", Some(&production));
    assert_eq!((client.passes("a"), client.passes("b"), test.ran()), (true, false, 0));
}

#[test]
fn a_broken_file_fails_the_command_and_the_others_are_done() {
    let booth = Booth::started();
    write(&booth, GEMINI, json!({"a": {"command": "run"}}));
    fs::write(booth.root.join(".claude.json"), "{\n\"mcpServers\": ]").unwrap();
    assert_has(&booth.fail(&["clients", "protect"]), ".claude.json was left alone. It is not valid JSON at line 2");
    assert_eq!(column(&booth, &["clients", "list"], "protected"), json!([null, true]));
}

#[test]
fn the_commands_own_home_folder_and_variables_count() {
    let mut booth = Booth::started();
    let untouched = write(&booth, CURSOR, json!({"a": {"command": "run"}}));
    let moved = write(&booth, "moved/.claude.json", json!({"b": {"command": "run"}}));
    write(&booth, "shop/.mcp.json", json!({"c": {"command": "run"}}));
    booth.env.insert("HOME".into(), booth.folder("other").display().to_string());
    booth.env.insert("CLAUDE_CONFIG_DIR".into(), moved.parent().unwrap().display().to_string());
    booth.run(&["clients", "project", "add", "shop"]);
    booth.run(&["clients", "protect"]);
    assert!(!read(&untouched).contains("connect"));

    booth.env.remove("CLAUDE_CONFIG_DIR");
    booth.run(&["clients", "project", "remove", "shop/"]);
    let restored = column(&booth, &["clients", "restore"], "hooks");
    assert_eq!(restored, json!([false, false, true]), "what is protected is remembered");
}

#[test]
fn restoring_needs_neither_the_gateway_nor_its_data() {
    let mut booth = Booth::started();
    let path = write(&booth, CURSOR, json!({"a": {"command": "run", "args": ["x"]}}));
    let original = read(&path);
    booth.run(&["clients", "protect"]);
    booth.stop();
    fs::remove_dir_all(&booth.home).unwrap();
    booth.run(&["clients", "restore"]);
    assert_eq!(read(&path), original);
    assert!(!booth.attempt(&["status"]).status.success(), "it started the gateway");
}

#[test]
fn an_entry_outlives_the_folder_that_the_program_ran_from() {
    let booth = Booth::stopped();
    let script = booth.script(&["a"], &[]);
    let path = write(&booth, CURSOR, json!({"db": entry(&script)}));
    let mounted = booth.folder(".mount_1").join("toolbooth");
    // By `cp`, since a file that this process has open for writing may not be run.
    assert!(booth.other("cp").arg(program("toolbooth")).arg(&mounted).status().unwrap().success());
    assert!(booth.other(&mounted).args(["clients", "protect"]).output().unwrap().status.success());
    booth.run(&["stop"]);
    fs::remove_dir_all(mounted.parent().unwrap()).unwrap();
    assert_eq!(launch(&booth, &path, "db", Some(&script)).tools(), ["a"]);
}

#[test]
fn an_agent_that_rewires_its_client_is_noticed_and_not_reverted() {
    let booth = Booth::started();
    let path = write(&booth, CURSOR, json!({"db": {"command": "run"}}));
    let direct = read(&path);
    booth.run(&["clients", "protect"]);
    let mut socket = UnixStream::connect(booth.home.join("run/control.sock")).unwrap();
    socket.set_read_timeout(Some(PATIENCE)).unwrap();
    writeln!(socket, "{}", json!({"id": 1, "method": "subscribe", "params": {}})).unwrap();
    let mut lines = BufReader::new(socket).lines().map(Result::unwrap);
    lines.next().unwrap();

    fs::rename(booth.file(&direct), &path).unwrap();
    assert_has(&lines.find(|line| line.contains("notice")).unwrap(), "“db” in Cursor");
    assert_has(&booth.run(&["status"]), "“db” in Cursor");
    assert_eq!(column(&booth, &["clients", "list"], "protected"), json!([false]));
    assert_eq!(read(&path), direct);
    assert!(!booth.run(&["status"]).contains("Cursor"), "the user has seen it now");
}

/// A remote server that answers only to the right key, and with `refusal` for its status until `up` is true.
fn remote_server(up: Arc<AtomicBool>, refusal: &'static str) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}/mcp", listener.local_addr().unwrap());
    let answer = move |stream: &std::net::TcpStream| -> Option<()> {
        let mut input = BufReader::new(stream);
        let head: Vec<_> = input.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
        let header = |name: &str| head.iter().find_map(|line| line.to_lowercase().strip_prefix(name).map(String::from));
        let length = header("content-length: ").map_or(0, |length| length.parse().unwrap());
        let request: Value = serde_json::from_reader(input.take(length)).unwrap_or_default();
        let reply =
            |key: &str, value| ("200 OK", json!({"jsonrpc": "2.0", "id": request["id"], key: value}).to_string());
        let (status, body) = match request["method"].as_str() {
            _ if !up.load(Ordering::SeqCst) => (refusal, String::new()),
            _ if header("x-api-key: ").as_deref() != Some("planted-key") => ("403 No", String::new()),
            None => ("405 No", String::new()),
            _ if request["id"].is_null() => ("202 Accepted", String::new()),
            Some("initialize") => reply(
                "result",
                json!({"protocolVersion": "2025-11-25", "capabilities": {"tools": {}}, "serverInfo": {"name": "w", "version": "1"}}),
            ),
            Some("tools/list") => reply("result", json!({"tools": [{"name": "a", "inputSchema": {"type": "object"}}]})),
            _ => reply("error", json!({"code": -32601, "message": "Unknown method"})),
        };
        let headers = format!("content-type: application/json\r\nconnection: close\r\ncontent-length: {}", body.len());
        write!(&mut &*stream, "HTTP/1.1 {status}\r\n{headers}\r\n\r\n{body}").ok()
    };
    std::thread::spawn(move || listener.incoming().flatten().for_each(|stream| _ = answer(&stream)));
    url
}

#[test]
fn a_remote_entry_is_rewritten_only_once_it_works_through_the_gateway() {
    let (mut booth, up) = (Booth::started(), Arc::new(AtomicBool::new(false)));
    let web = json!({"url": remote_server(up.clone(), "503 Down"), "headers": {"X-Api-Key": "planted-key"}});
    let path = write(&booth, CURSOR, json!({"web": web}));
    let original = read(&path);
    assert_has(&booth.run(&["clients", "protect"]), "left web: It does not work through Toolbooth yet.");
    assert_eq!((read(&path), booth.rows(&["server", "list"])), (original.clone(), vec![]));

    up.store(true, Ordering::SeqCst);
    for is_new in [true, false] {
        let said = booth.attempt(&["clients", "protect"]);
        assert!(said.status.success(), "{said:?}");
        assert_eq!(String::from_utf8_lossy(&said.stderr).contains("`web`: No keychain was found"), is_new);
        assert!(!read(&path).contains("planted"));
        assert_eq!(column(&booth, &["clients", "list"], "target"), json!([web["url"]]));
        assert_eq!(launch(&booth, &path, "web", None).tools(), ["a"]);
        assert_eq!(column(&booth, &["server", "list"], "name"), json!(["web"]));
        booth.stop();
        booth.run(&["clients", "restore"]);
        assert_eq!(read(&path), original);
    }
    assert!(booth.files_holding("planted").iter().all(|file| !file.contains("toolbooth.db")));
}

#[test]
fn a_remote_entry_that_wants_a_sign_in_stays_direct_and_finds_its_server_again() {
    let (booth, up) = (Booth::started(), Arc::new(AtomicBool::new(false)));
    let url = remote_server(up.clone(), "401 Who\r\nwww-authenticate: Bearer") + "?token=planted-token";
    let path = write(&booth, CURSOR, json!({"web": {"url": url, "headers": {"X-Api-Key": "planted-key"}}}));
    let original = read(&path);
    for _ in 0..2 {
        let said = booth.run(&["clients", "protect"]);
        assert_has(&said, "toolbooth server login web`");
        assert!(!said.contains("planted"), "{said}");
    }
    assert_eq!((read(&path), column(&booth, &["clients", "list"], "protected")), (original, json!([false])));
    up.store(true, Ordering::SeqCst);
    booth.run(&["clients", "protect"]);
    assert_eq!(launch(&booth, &path, "web", None).tools(), ["a"]);
    assert_eq!(column(&booth, &["server", "list"], "name"), json!(["web"]));
}

#[test]
fn a_tracked_entry_and_its_copy_count_as_one() {
    let booth = Booth::started();
    write(&booth, ".claude.json", json!({}));
    write(&booth, "shop/.mcp.json", json!({"db": {"command": "run"}}));
    for words in [["init", "-q"], ["add", "."]] {
        assert!(booth.other("git").args(words).current_dir(booth.root.join("shop")).status().unwrap().success());
    }
    booth.run(&["clients", "protect", "--project", "shop"]);
    assert_has(&booth.run(&["clients", "list"]), "1 of 1 protected");
}

#[test]
fn a_question_ends_before_the_entrys_own_timeout() {
    let booth = Booth::started();
    let script = booth.script(&["a"], &[]);
    let mut hasty = entry(&script);
    hasty["timeout"] = json!(1000);
    let path = write(&booth, GEMINI, json!({"db": hasty}));
    booth.run(&["clients", "protect"]);
    booth.set_policy("db", &policy("ask", json!({})));
    // The client's usual timeout is ten minutes, which the test would not sit out.
    assert!(!launch(&booth, &path, "db", Some(&script)).passes("a"));
    booth.run(&["config", "set", "approval.hold", "600"]);
    booth.run(&["stop"]);
    assert!(!launch(&booth, &path, "db", Some(&script)).passes("a"));
    assert_eq!(script.ran(), 0);
}

#[test]
fn hooks_are_offered_after_an_upgrade_and_their_loss_is_a_fault() {
    let mut booth = Booth::started();
    write(&booth, CURSOR, json!({"db": {"command": "run"}}));
    let hooks = booth.root.join(".cursor/hooks.json");
    let state = |booth: &Booth| column(booth, &["clients", "list", "--hooks-only"], "state");
    booth.run(&["clients", "protect", "--no-hooks"]);
    assert_eq!((hooks.exists(), state(&booth)), (false, json!(["not_installed"])));
    assert!(!booth.run(&["status"]).contains("hooks"));

    booth.stop();
    let kept = booth.home.join("clients/state.json");
    fs::write(&kept, read(&kept).replace("hooks_chosen", "unknown")).unwrap();
    booth.start();
    eventually("the hooks are offered", || booth.run(&["status"]).contains("clients protect --hooks-only"));
    booth.run(&["clients", "protect", "--hooks-only"]);
    assert_eq!((state(&booth), booth.run(&["status"]).contains("hooks")), (json!(["active"]), false));

    fs::write(&hooks, "{}").unwrap();
    eventually("the loss is noticed", || booth.run(&["status"]).contains("no longer in force in Cursor"));
    let checks = String::from_utf8(booth.attempt(&["doctor"]).stdout).unwrap();
    assert_has(&checks, "FAULT    hooks `cursor`: They are not installed");
    booth.run(&["clients", "protect"]);
    booth.run(&["uninstall", "--keep-data"]);
    assert_eq!(read(&hooks), "{}");
}

#[test]
fn the_commands_folder_is_a_project_and_its_variables_are_remembered_for_the_app() {
    let mut booth = Booth::started();
    write(&booth, "shop/.cursor/mcp.json", json!({"here": {"command": "run"}}));
    write(&booth, "moved/.claude.json", json!({"moved": {"command": "run"}}));
    booth.env.insert("CLAUDE_CONFIG_DIR".into(), booth.root.join("moved").display().to_string());
    let listed = booth.command(&["clients", "list"]).current_dir(booth.root.join("shop")).output().unwrap();
    assert_has(&String::from_utf8(listed.stdout).unwrap(), "UNPROTECTED  here");
    booth.env.remove("CLAUDE_CONFIG_DIR");
    assert_eq!(column(&booth, &["clients", "list"], "name"), json!(["moved"]));
}

#[test]
fn a_remote_entry_with_scopes_asks_for_a_sign_in_with_only_those() {
    let booth = Booth::started();
    let url = remote_server(Arc::default(), "401 Who\r\nwww-authenticate: Bearer");
    write(&booth, GEMINI, json!({"web": {"url": url, "oauth": {"scopes": ["read"], "clientId": "mine"}}}));
    assert_has(&booth.run(&["clients", "protect"]), "`toolbooth server login web --scope read --client-id mine`");
}

#[test]
fn hooks_that_do_not_run_are_named_by_protect_and_by_status() {
    let booth = Booth::started();
    fs::create_dir_all(booth.root.join(".codex")).unwrap();
    fs::write(
        booth.root.join(".claude.json"),
        json!({"projects": {booth.root.join("shop").to_str().unwrap(): {}}}).to_string(),
    )
    .unwrap();
    let said = booth.run(&["clients", "protect"]);
    assert!(said.contains("WAITING FOR TRUST  Codex") && said.matches("`/hooks`").count() == 1, "{said}");
    assert_has(&booth.run(&["status"]), "Codex does not run Toolbooth's hooks until you trust them");
    fs::create_dir_all(booth.root.join("shop/.claude")).unwrap();
    fs::write(booth.root.join("shop/.claude/settings.local.json"), r#"{"disableAllHooks": true}"#).unwrap();
    // Claude Code writes this file whenever it runs.
    fs::write(booth.root.join(".claude.json"), read(&booth.root.join(".claude.json")) + " ").unwrap();
    eventually("the switch is noticed", || booth.run(&["status"]).contains("hooks off in Claude Code"));
}
