//! The file is the user's: what stays, what is refused, and what comes back.

use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};
use std::process::Command;

use toolbooth_os::origin;

use super::*;

const A: &str = r#""a": {"command": "run", "args": ["x"]}"#;
const B: &str = r#""b": {"command": "other"}"#;

fn mode(path: &Path) -> u32 {
    path.metadata().unwrap().mode() & 0o777
}

#[test]
fn a_file_that_does_not_parse_is_reported_with_its_line_and_the_others_are_done() {
    let laptop = Laptop::new();
    let broken = [
        (CURSOR, "{\n  \"mcpServers\": {\n    \"a\": {\"command\": \"x\" \"hunter2\": 1}}}", "JSON at line 3"),
        (".codex/config.toml", "a = 1\r\nkey = hunter2\r\n", "TOML at line 2"),
        (".config/goose/config.yaml", "# é\nextensions:\n  a: b: hunter2\n", "YAML at line 3"),
        (".config/zed/settings.json", "\"context_servers\": {\"a\": {\"command\": \"hunter2\"}}", "JSON at line 1"),
        (".claude.json", &format!("{{\"a\": {}", "[".repeat(100_000)), "JSON at line 1"),
    ];
    broken.iter().for_each(|(place, text, _)| drop(laptop.write(place, text)));
    laptop.write(GEMINI, servers(A));
    let changes = laptop.protect();
    for (place, text, position) in broken {
        let problem = changes.iter().find(|change| change.path.ends_with(place)).unwrap().problem.as_ref().unwrap();
        assert!(problem.contains(position) && !problem.contains("hunter2"), "{problem}");
        assert_eq!(laptop.read(&laptop.path(place)), text);
    }
    assert_eq!(laptop.servers(), ["a"]);
}

#[test]
fn a_common_slip_is_named_with_its_fix() {
    for (name, text, fix) in [
        ("a.toml", "[mcp_servers.a]\ncommand = npx\n", "Put text in double quotes"),
        ("a.toml", "[mcp_servers.a]\nargs = [\"-y\", /srv/app]\n", "Put text in double quotes"),
        ("b.toml", "[mcp_servers.a]\ncommand = \"C:\\Program Files\"\n", "Write it twice"),
        ("c.toml", "[mcp_servers.a]\ncommand = \"C:\\Users\"\n", "Write it twice"),
        ("d.toml", "[mcp_servers.a]\ncommand\u{a0}= 'npx'\n", "no-break space"),
        ("d.yaml", "extensions:\n  a: *.js\n", "needs quotes"),
    ] {
        let laptop = Laptop::new();
        let problem = laptop.protect_some(&file(&laptop.write(name, text)), Mode::Write).remove(0).problem.unwrap();
        assert!(problem.contains("line 2") && problem.contains(fix), "{problem}");
    }
}

#[test]
fn a_pipe_or_a_folder_in_a_files_place_is_reported() {
    let laptop = Laptop::new();
    fs::create_dir_all(laptop.path(CURSOR)).unwrap();
    assert!(Command::new("mkfifo").arg(laptop.path(".claude.json")).status().unwrap().success());
    let problems = laptop.protect().into_iter().filter_map(|change| change.problem);
    assert_eq!(problems.filter(|problem| problem.contains("not an ordinary file")).count(), 2);
}

#[test]
fn links_and_permissions_stay_and_backups_are_private() {
    let laptop = Laptop::new();
    let (target, hard) = (laptop.write("dotfiles/mcp.json", servers(A)), laptop.write(GEMINI, servers(B)));
    fs::set_permissions(&target, fs::Permissions::from_mode(0o640)).unwrap();
    fs::create_dir(laptop.path(".cursor")).unwrap();
    symlink("../dotfiles/mcp.json", laptop.path(CURSOR)).unwrap();
    fs::hard_link(&hard, laptop.path("twin")).unwrap();
    let inode = target.metadata().unwrap().ino();

    let backup = PathBuf::from(laptop.protect()[0].backup.clone().unwrap());
    assert!(laptop.path(CURSOR).is_symlink() && laptop.read(&target).contains("connect"));
    assert_ne!(target.metadata().unwrap().ino(), inode, "the file was not replaced in one step");
    assert!(laptop.read(&laptop.path("twin")).contains("connect"));
    assert_eq!(laptop.read(&backup), servers(A));
    assert_eq!([&target, &backup, backup.parent().unwrap()].map(mode), [0o640, 0o600, 0o700]);

    laptop.restore();
    assert!(laptop.path(CURSOR).is_symlink());
    assert_eq!((laptop.read(&target), mode(&target)), (servers(A), 0o640));
    assert_eq!(laptop.read(&laptop.path("twin")), servers(B));
}

#[test]
fn nothing_is_written_without_a_backup() {
    let laptop = Laptop::new();
    let path = laptop.write(CURSOR, servers(A));
    laptop.write("state/clients/backups", "a file in the folder's place");
    assert!(laptop.protect()[0].problem.as_ref().unwrap().contains("cannot be written"));
    assert_eq!(laptop.read(&path), servers(A));
}

#[test]
fn a_file_that_git_tracks_is_skipped_unless_it_is_named() {
    let laptop = Laptop::new();
    let (tracked, marker) = (laptop.write("shop/.mcp.json", servers(A)), laptop.path("marker"));
    laptop.write("shop/.cursor/mcp.json", servers(B));
    symlink(&tracked, laptop.path(".claude.json")).unwrap();
    let monitor = format!("touch {}", marker.display());
    for words in [&["init", "-q"][..], &["add", ".mcp.json"], &["config", "core.fsmonitor", &monitor]] {
        let mut git = Command::new("git");
        git.args(words).current_dir(laptop.path("shop")).env_clear().env("PATH", std::env::var_os("PATH").unwrap());
        assert!(git.status().unwrap().success());
    }
    laptop.clients.add_project(&laptop.path("shop")).unwrap();

    assert!(laptop.protect()[0].left[0].reason.contains("Git tracks"));
    assert_eq!(laptop.servers(), ["b"]);
    assert!(!marker.exists(), "git ran the repository's program");
    assert_complete(&laptop.protect_some(&file(&tracked), Mode::Write));
    assert_eq!(laptop.servers(), ["a", "b"]);
    laptop.restore();
    assert_eq!(laptop.read(&tracked), servers(A));
}

#[test]
fn a_dry_run_shows_the_change_without_secrets_and_writes_nothing() {
    let laptop = Laptop::new();
    let text = r#"{
  "primaryApiKey": "hunter1",
  "mcpServers": {"auth": {
    // "OLD_TOKEN": "hunter2",
    "command": "run", "args": ["--password", "hunter3", "postgres://me:hunter4@db/shop"],
    "env": {"API_KEY": "hunter5", "ODD": "hunter6", "TOKEN": "${env:TOKEN}"}},
  "web": {"url": "https://a.example/mcp?key=hunter7", "headers": {"Authorization": "Bearer hunter8"}}}
}"#;
    let path = laptop.write(CURSOR, text);
    laptop.write(".codex/config.toml", "[mcp_servers.token]\ncommand = 'c' # password: hunter9\nenv.K = 'hunter0'\n");
    let changes = laptop.protect_some(&Selection::default(), Mode::DryRun);
    assert_eq!(laptop.read(&path), text);
    assert!(!laptop.clients.state_folder.exists());

    let said = format!("{changes:?}{:?}", laptop.entries());
    assert!(!said.contains("hunter"), "{said}");
    assert!(changes[0].diff.contains("\n-    \"command\": \"run\"") && changes[0].diff.contains("${env:TOKEN}"));
    assert!(changes[1].diff.contains(" [mcp_servers.token]\n-command = 'c'"), "{}", changes[1].diff);
    assert_eq!(changes[0].changed[0].secrets, ["variable API_KEY", "argument 2", "argument 3"]);
    assert_eq!(changes[0].changed[1].secrets, ["header Authorization", "URL"]);

    laptop.protect();
    assert!(!laptop.read(&laptop.path("state/clients/state.json")).contains("hunter"));
}

#[test]
fn restoring_after_the_user_edited_undoes_only_our_entries() {
    let laptop = Laptop::new();
    let path = laptop.write(CURSOR, servers(&format!("{A}, {B}")));
    laptop.protect();
    laptop.edit(&path, "\"x\"]", "\"x\", \"added\"]");
    laptop.edit(&path, "\"--\", \"run\", ", "\"--\", \"run\", /* pinned */ ");
    laptop.edit(&path, "\"b\": {", "\"new\": {\"command\": \"n\"}, \"b\": {");
    assert_complete(&laptop.restore());
    let a = r#""a": {"command": "run", "args": [/* pinned */ "x", "added"]}"#;
    assert_eq!(laptop.read(&path), servers(&format!("{a}, \"new\": {{\"command\": \"n\"}}, {B}")));
}

#[test]
fn restoring_works_after_the_client_wrote_the_file_in_its_own_layout() {
    let laptop = Laptop::new();
    let web = r#""web": {"type": "http", "url": "https://a.example", "headers": {"K": "v"}, "timeout": 5}"#;
    let (text, parse) = (servers(&format!("{A}, {B}, {web}")), |text: &str| text.parse::<serde_json::Value>());
    let path = laptop.write(".claude.json", &text);
    laptop.protect();
    laptop.write(".claude.json", format!("{:#}", parse(&fs::read_to_string(&path).unwrap()).unwrap()));
    assert_complete(&laptop.restore());
    assert_eq!(parse(&laptop.read(&path)).unwrap(), parse(&text).unwrap());

    let yaml = "extensions:\n  a:\n    cmd: LAUNCHER\n    args:\n    - connect\n    - a\n    - --\n    - run\n    type: stdio\n";
    let path = laptop.write(".config/goose/config.yaml", yaml.replace("LAUNCHER", &laptop.launcher));
    assert_complete(&laptop.restore());
    assert_eq!(laptop.read(&path), "extensions:\n  a:\n    cmd: run\n    args: []\n    type: stdio\n");
}

#[test]
fn one_server_at_a_time_still_ends_in_the_original_bytes() {
    let laptop = Laptop::new();
    let text = servers(&format!("{A}, \"web\": {{ \"headers\":{{\"K\":\"v\"}}, \"url\" : \"https://a.example\" }}"));
    let path = laptop.write(CURSOR, &text);
    for (name, protected) in [("web", &["web"][..]), ("a", &["a", "web"])] {
        laptop.protect_some(&only(name), Mode::Write);
        assert_eq!(laptop.servers(), protected);
    }
    laptop.clients.restore(&only("web"), &Default::default(), Mode::Write).unwrap();
    assert_eq!(laptop.servers(), ["a"]);
    laptop.restore();
    assert_eq!(laptop.read(&path), text);
}

#[test]
fn with_the_state_lost_a_local_entry_is_restored_and_a_remote_one_says_why_not() {
    for lose in [Laptop::lose_state, |laptop: &Laptop| drop(laptop.write("state/clients/state.json", "{\"files"))] {
        let laptop = Laptop::new();
        let path = laptop.write(CURSOR, servers(&format!("{A}, \"web\": {{\"url\": \"https://a.example\"}}")));
        laptop.protect();
        lose(&laptop);
        assert!(laptop.restore()[0].left[0].reason.contains("no backup"));
        assert!(laptop.read(&path).contains(A));
    }
}

#[test]
fn a_remote_entry_with_repeated_keys_comes_back_as_its_client_read_it() {
    let laptop = Laptop::new();
    let twice = r#""type": "sse", "url": "https://old.example", "type": "http", "url": "https://a.example""#;
    let path = laptop.write(CURSOR, servers(&format!(r#""web": {{{twice}}}"#)));
    laptop.protect();
    laptop.edit(&path, "{", "{ ");
    assert_complete(&laptop.restore());
    let restored: serde_json::Value = serde_json::from_str(&laptop.read(&path)).unwrap();
    assert_eq!(restored["mcpServers"]["web"], serde_json::json!({"type": "http", "url": "https://a.example"}));
}

#[test]
fn old_backups_go_but_not_those_that_a_restore_needs() {
    let laptop = Laptop::new();
    let text = servers(&format!("{A}, \"web\": {{\"url\":\"https://a.example\"}}"));
    let path = laptop.write(CURSOR, &text);
    laptop.protect();
    for _ in 0..8 {
        laptop.clients.restore(&only("a"), &Default::default(), Mode::Write).unwrap();
        laptop.protect();
    }
    assert_eq!(laptop.path("state/clients/backups").read_dir().unwrap().count(), 11);
    laptop.restore();
    assert_eq!(laptop.read(&path), text);
}

#[test]
fn entries_that_earlier_versions_or_people_wrote_are_ours() {
    for words in [
        r#""toolbooth", "args": ["connect", "a", "--", "run", "x"]"#,
        r#""toolbooth", "args": ["--home", "/h", "connect", "a", "--client", "cursor", "--", "run", "x"]"#,
        r#""C:\\Apps\\Toolbooth.EXE", "args": ["connect", "--", "--client", "cursor", "--home", "/h", "--", "run", "x"]"#,
    ] {
        let laptop = Laptop::new();
        let path = laptop.write(CURSOR, servers(&format!("\"a\": {{\"command\": {words}}}")));
        assert_eq!(laptop.protect(), []);
        laptop.restore();
        assert_eq!(laptop.read(&path), servers(A));
    }
}

#[test]
fn a_whole_line_in_command_is_split_as_the_client_would() {
    let laptop = Laptop::new();
    let text = servers(r#""a": {"command": "npx -y 'my server'"}, "b": {"command": "/My Apps/run"}"#);
    let path = laptop.write(CURSOR, &text);
    laptop.protect();
    let protected = laptop.read(&path);
    assert!(protected.contains(r#""--", "npx", "-y", "my server"]"#) && protected.contains(r#""--", "/My Apps/run"]"#));
    laptop.restore();
    assert_eq!(laptop.read(&path), text);
}

#[test]
fn what_cannot_be_rewritten_is_left_working_with_the_reason() {
    let goose = ".config/goose/config.yaml";
    for (place, text, reason) in [
        (goose, "extensions:\n  a:\n    cmd: run\n    args: &same [x]\nother: *same\n".into(), "YAML anchor"),
        (goose, "extensions: &same\n  a:\n    cmd: run\nother: *same\n".into(), "YAML anchor"),
        (".codex/config.toml", "mcp_servers = { a.command = 'run' }\n".into(), "layout"),
        (
            ".codex/config.toml",
            "[mcp_servers.a]\nurl = 'https://a.example'\nbearer_token_env_var = 'K'\n".into(),
            "Only the client",
        ),
        (CURSOR, servers(r#""a": {"url": "https://a.example", "headers": {"K": "${env:K}"}}"#), "Only the client"),
        (CURSOR, servers(r#""a": {"url": "https://a.example", "disabled": true}"#), "switched off"),
        (CURSOR, servers(r#""a": {"command": null, "args": ["x"]}"#), "names no command"),
        (goose, "extensions:\n  a:\n    cmd:\n    args: [x]\n".into(), "names no command"),
        (CURSOR, servers(r#""a": {"command": "cd x && run"}"#), "shell line"),
        (CURSOR, servers(r#""a": {"command": "run", "args": "x"}"#), "not a list"),
        (CURSOR, servers(r#""a": {"command": "run", "url": "https://a.example"}"#), "both"),
        (".config/zed/settings.json", r#"{"context_servers": {"a": {"settings": {}}}}"#.into(), "extensions"),
    ] {
        let laptop = Laptop::new();
        let path = laptop.write(place, &text);
        let changes = laptop.protect();
        assert!(changes[0].left.first().is_some_and(|left| left.reason.contains(reason)), "{text}: {changes:?}");
        assert_eq!((laptop.read(&path), laptop.entries()[0].protected), (text, false));
    }
}

#[test]
fn of_repeated_keys_the_one_that_clients_use_is_protected() {
    let laptop = Laptop::new();
    let path = laptop.write(CURSOR, servers(&format!(r#"{A}, "a": {{"command": "first", "command": "last"}}"#)));
    assert_complete(&laptop.protect());
    assert!(laptop.read(&path).contains(A) && laptop.read(&path).contains(r#""--", "last"]"#));
}

#[test]
fn the_launcher_outlives_an_appimages_mount_and_follows_an_upgrade() {
    let laptop = Laptop::new();
    let launcher = laptop.clients.launcher(&laptop.write(".mount_a/usr/bin/toolbooth", "1"), Mode::Write).unwrap();
    fs::remove_dir_all(laptop.path(".mount_a")).unwrap();
    assert_eq!(laptop.read(&launcher), "1");
    laptop.clients.refresh_launcher(&laptop.write(".mount_b/usr/bin/toolbooth", "1.1")).unwrap();
    assert_eq!((laptop.read(&launcher).as_str(), origin(&launcher)), ("1.1", None));
}

#[test]
fn the_launcher_leads_to_the_installed_program_and_outlives_it() {
    let laptop = Laptop::new();
    let installed = laptop.path(".local/bin/toolbooth");
    let versioned = laptop.write("Cellar/toolbooth/1.2/bin/toolbooth", "1.2");
    fs::create_dir_all(laptop.path(".local/bin")).unwrap();
    symlink(&versioned, &installed).unwrap();
    let launcher = laptop.clients.launcher(&versioned, Mode::Write).unwrap();
    assert_eq!(origin(&launcher).as_ref(), Some(&installed));

    fs::remove_file(&versioned).unwrap();
    laptop.clients.refresh_launcher(&launcher).unwrap();
    assert_eq!((laptop.read(&launcher).as_str(), origin(&launcher)), ("1.2", None));

    fs::write(&versioned, "1.2.1").unwrap();
    assert_eq!(origin(&launcher), Some(installed), "installed again");
    laptop.clients.refresh_launcher(&laptop.write("build/toolbooth", "2")).unwrap();
    assert_eq!(origin(&launcher), None, "the installed program may not read this one's database");
}

#[test]
fn a_launcher_that_is_gone_shows_and_is_mended() {
    let laptop = Laptop::new();
    let path = laptop.write(CURSOR, servers(A));
    laptop.protect();
    let protected = laptop.read(&path);
    laptop.edit(&path, "TOOLBOOTH", "/gone/toolbooth");
    assert!(laptop.entries()[0].reason.as_ref().unwrap().contains("is gone"));
    assert_complete(&laptop.protect());
    assert_eq!(laptop.read(&path), protected);
}

#[test]
fn an_entry_with_a_home_folder_of_its_own_is_told_the_state_folder() {
    let laptop = Laptop::new();
    let path = laptop.write(CURSOR, servers(r#""a": {"command": "run", "env": {"HOME": "/elsewhere"}}"#));
    laptop.protect();
    assert!(laptop.read(&path).contains(&format!(r#""--home", {:?}, "--", "run""#, laptop.clients.state_folder)));
}

#[test]
fn one_entry_that_cannot_be_edited_does_not_hold_up_the_others() {
    let laptop = Laptop::new();
    laptop.write(".codex/config.toml", "mcp_servers = { a.command = 'run', b = { command = 'other' } }\n");
    assert_eq!(laptop.protect()[0].left[0].name, "a");
    assert_eq!(laptop.servers(), ["b"]);
}

#[test]
fn a_broken_file_stops_only_what_it_may_have_to_do_with() {
    let laptop = Laptop::new();
    laptop.write(CURSOR, servers(r#""a": {"command": "run"}"#));
    let broken = laptop.write(GEMINI, format!("```json\n{}```", servers(r#""b": {"command": "run"}"#)));
    assert_complete(&laptop.protect_some(&only("a"), Mode::Write));
    assert!(laptop.protect_some(&only("b"), Mode::Write)[0].problem.is_some());
    assert_complete(&laptop.restore());
    laptop.edit(&broken, "run", "TOOLBOOTH");
    assert!(laptop.restore()[0].problem.is_some());
}
