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
