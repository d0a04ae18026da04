//! Secrets leave the entries and their backups, and come back to the byte.

use std::collections::BTreeMap;

use super::*;

const SECRET: &str = "Aspen2Raven9Quartz";

fn move_all(
    laptop: &Laptop,
    selection: &Selection,
) -> (Vec<FileChange>, BTreeMap<String, Result<toolbooth_clients::Stored, String>>) {
    let moves = laptop.clients.moves(selection).unwrap();
    let changes = laptop.clients.take_secrets_out(&moves, Mode::Write).unwrap();
    (changes, moves.into_iter().map(|own| (own.server, own.secrets)).collect())
}

#[test]
fn in_each_format_and_place() {
    for (place, text) in [
        (CURSOR, servers(r#""a": {"command": "run", "env": {"API_TOKEN": "SECRET", "MODE": "x"}}"#)),
        (CURSOR, servers(r#""a": {"command": "run", "args": ["postgres://me:SECRET@db/shop"]}"#)),
        (CURSOR, servers(r#""a": {"command": "run --token SECRET"}"#)),
        (
            ".codex/config.toml",
            "[mcp_servers.a]\ncommand = 'run'\nargs = ['--key', 'SECRET']\nenv.PASSWORD = 'SECRET' # mine\n".into(),
        ),
        (".config/goose/config.yaml", "extensions:\n  a:\n    cmd: run\n    envs:\n      API_KEY: SECRET\n".into()),
        (
            ".opencode/opencode.json",
            r#"{"mcp": {"a": {"command": ["run", "--token=SECRET"], "environment": {"KEY": "SECRET"}}}}"#.into(),
        ),
    ] {
        let (laptop, text) = (Laptop::new(), text.replace("SECRET", SECRET));
        let path = laptop.write(place, &text);
        laptop.protect();
        let (changes, stored) = move_all(&laptop, &Selection::default());
        assert_complete(&changes);
        let backups = laptop.path("state/clients/backups").read_dir().unwrap().map(|backup| backup.unwrap().path());
        backups
            .chain([path.clone()])
            .for_each(|file| assert!(!laptop.read(&file).contains(SECRET), "{}", laptop.read(&file)));
        let entry = laptop.entries().remove(0);
        assert!(entry.protected && entry.secrets.is_empty() && !entry.movable, "{entry:?}");

        assert_complete(&laptop.clients.restore(&Selection::default(), &stored, Mode::Write).unwrap());
        assert_eq!(laptop.read(&path), text);
        assert!(laptop.clients.moved()["a"].returned);
    }
}

#[test]
fn only_the_named_servers_move_and_without_them_its_entry_is_not_restored() {
    let laptop = Laptop::new();
    let entry = |name| format!(r#""{name}": {{"command": "{name}", "env": {{"TOKEN": "{SECRET}"}}}}"#);
    let text = servers(&["a", "b"].map(entry).join(", "));
    let path = laptop.write(CURSOR, &text);
    laptop.protect();
    let (_, stored) = move_all(&laptop, &only("a"));
    assert_eq!(laptop.read(&path).matches(SECRET).count(), 1);

    let locked = BTreeMap::from([("a".into(), Err("The keychain is locked.".into()))]);
    let change = laptop.clients.restore(&Selection::default(), &locked, Mode::Write).unwrap().remove(0);
    assert!(change.left[0].reason.contains("locked") && !laptop.clients.moved()["a"].returned);
    assert_eq!(laptop.servers(), ["a"]);
    assert_complete(&laptop.clients.restore(&Selection::default(), &stored, Mode::Write).unwrap());
    assert_eq!(laptop.read(&path), text);
}

#[test]
fn a_secret_stays_where_its_server_would_not_get_it() {
    let entry = |args: &str| {
        servers(&format!(r#""a": {{"command": "run", "args": [{args}], "env": {{"TOKEN": "{SECRET}"}}}}"#))
    };
    for (args, edited, cause) in
        [(r#""${workspaceFolder}""#, false, "fills in"), (r#""x""#, true, "another command or secret")]
    {
        let laptop = Laptop::new();
        let paths = [CURSOR, GEMINI].map(|place| laptop.write(place, entry(args)));
        laptop.protect();
        if edited {
            laptop.edit(&paths[1], SECRET, "Other3Value8Here");
        }
        let (changes, _) = move_all(&laptop, &Selection::default());
        assert!(changes.iter().all(|change| change.changed.is_empty() && change.left[0].reason.contains(cause)));
        assert!(laptop.read(&paths[0]).contains(SECRET));
    }
}

#[test]
fn one_in_an_extensions_settings_is_pointed_out() {
    let laptop = Laptop::new();
    laptop.write(
        ".config/zed/settings.json",
        format!(r#"{{"context_servers": {{"a": {{"settings": {{"token": "{SECRET}"}}}}}}}}"#),
    );
    assert_eq!(laptop.entries()[0].secrets, ["setting token"]);
}

#[test]
fn a_secret_that_is_written_over_one_mark_moves_for_all_the_entries() {
    let laptop = Laptop::new();
    let entry = format!(r#""a": {{"command": "run", "args": ["--key", "{SECRET}"], "env": {{"TOKEN": "{SECRET}"}}}}"#);
    let paths = [CURSOR, GEMINI].map(|place| laptop.write(place, servers(&entry)));
    laptop.protect();
    move_all(&laptop, &Selection::default());
    laptop.edit(&paths[0], toolbooth_clients::MOVED, "Other3Value8Here");
    assert!(laptop.clients.written_over("a").is_empty());
    let (changes, stored) = move_all(&laptop, &Selection::default());
    assert_complete(&changes);
    assert!(changes[0].changed[0].notes[0].contains(GEMINI), "{changes:#?}");
    assert_eq!(stored["a"].as_ref().unwrap().variables["TOKEN"], "Other3Value8Here");
}

#[test]
fn a_value_that_its_client_would_change_stays_with_the_reason() {
    for (place, value, moves) in [
        (GEMINI, r"Xy91kLm22\\$Qz81", false),
        (GEMINI, "pa$$w0rd-Birch4", false),
        (CURSOR, "pa$$w0rd-Birch4", true),
        (CURSOR, "${NOPE:-dflt}", false),
    ] {
        let laptop = Laptop::new();
        let entry = format!(r#""a": {{"command": "run", "env": {{"KEY": "{SECRET}", "TOKEN": "{value}"}}}}"#);
        let path = laptop.write(place, servers(&entry));
        laptop.protect();
        let staying = laptop.clients.staying(&Selection::default()).unwrap();
        let (mut changes, _) = move_all(&laptop, &Selection::default());
        staying.into_iter().for_each(|own| own.tell(&mut changes));
        let moved = &changes[0].changed[0];
        assert_eq!((laptop.read(&path).contains(value), moved.secrets.len() == 2), (!moves, moves), "{value}");
        assert_eq!(moved.notes.iter().any(|note| note.contains("variable TOKEN")), !moves);
    }
}

#[test]
fn a_copy_in_a_comment_is_pointed_out() {
    let laptop = Laptop::new();
    let entry = format!(r#""a": {{"command": "run", "env": {{"TOKEN": "{SECRET}"}}}}"#);
    laptop.write(CURSOR, servers(&format!("\n// {entry},\n{entry}")));
    laptop.protect();
    assert!(move_all(&laptop, &Selection::default()).0[0].changed[0].notes[0].contains("at line 2"));
}

#[test]
fn a_file_that_has_moved_is_owed_its_secrets_until_it_is_restored() {
    let mut laptop = Laptop::new();
    let local = format!(r#""a": {{"command": "run", "env": {{"TOKEN": "{SECRET}"}}}}"#);
    let remote = format!(r#""b": {{"url": "https://b.example/mcp", "headers": {{"Authorization": "{SECRET}"}}}}"#);
    laptop.write(CURSOR, servers(&local));
    laptop.write("shop/.mcp.json", servers(&format!("{local}, {remote}")));
    laptop.work_in("shop");
    laptop.protect();
    let (_, stored) = move_all(&laptop, &Selection::default());
    fs::rename(laptop.path("shop"), laptop.path("store")).unwrap();
    assert_complete(&laptop.clients.restore(&Selection::default(), &stored, Mode::Write).unwrap());
    assert_eq!(Vec::from_iter(laptop.clients.vanished().remove(0).owed), ["a", "b"]);
    assert!(!laptop.clients.moved()["a"].returned);

    let path = laptop.path("store/.mcp.json");
    assert_complete(&laptop.clients.restore(&file(&path), &stored, Mode::Write).unwrap());
    assert_eq!(laptop.read(&path).matches(SECRET).count(), 2);
    assert!(laptop.clients.vanished().is_empty() && laptop.clients.moved()["a"].returned);
}
