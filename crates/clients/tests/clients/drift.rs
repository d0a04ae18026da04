//! What changes after protecting is noticed once, and never reverted.

use super::*;

fn news(laptop: &Laptop) -> Vec<String> {
    laptop.clients.drift().unwrap().unprotected.into_iter().map(|(client, name)| format!("{client}: {name}")).collect()
}

#[test]
fn an_entry_that_is_added_or_unwrapped_is_news_once() {
    let laptop = Laptop::new();
    let direct = servers(r#""a": {"command": "run"}"#);
    let path = laptop.write(CURSOR, &direct);
    laptop.write(GEMINI, servers(r#""left": {"command": "alone"}"#));
    assert_eq!(news(&laptop), [""; 0], "nothing is protected yet");
    laptop.protect_some(&only("a"), Mode::Write);
    assert_eq!(news(&laptop), [""; 0], "the user chose to leave the other");
    assert_eq!(
        [laptop.clients.drift().unwrap().protected, laptop.clients.recorded_files()],
        [[path.clone()], [path.clone()]]
    );

    laptop.write(CURSOR, &direct);
    laptop.write(".codex/config.toml", "[mcp_servers.new]\ncommand = 'x'\n");
    assert_eq!(news(&laptop), ["Cursor: a", "Codex: new"]);
    assert_eq!(news(&laptop), [""; 0]);
    assert_eq!(laptop.read(&path), direct);
    assert!(laptop.entries().iter().all(|entry| !entry.protected));
}

#[test]
fn a_restore_or_a_half_written_file_is_no_news() {
    let laptop = Laptop::new();
    let direct = servers(r#""a": {"command": "run"}"#);
    laptop.write(CURSOR, &direct);
    laptop.protect();
    laptop.restore();
    for content in [&direct, "", "{\"mcpSer", &direct] {
        laptop.write(CURSOR, content);
        assert_eq!(news(&laptop), [""; 0]);
    }
}
