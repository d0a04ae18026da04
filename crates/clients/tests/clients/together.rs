//! Changing all the entries of one server.

use toolbooth_clients::ServerChange;

use super::*;

const CODEX: &str = ".codex/config.toml";
const GOOSE: &str = ".config/goose/config.yaml";
const OPENCODE: &str = ".config/opencode/opencode.json";

/// Each file with the entry `db`, as it is with another command, and as it is without the entry.
const FILES: [[&str; 4]; 4] = [
    [
        CURSOR,
        "{\n  // mine\n  \"mcpServers\": {\n    \"db\": {\"command\": \"pg\", \"args\": [\"old\"]},\n    \"b\": {\"command\": \"b\"}\n  }\n}\n",
        "{\n  // mine\n  \"mcpServers\": {\n    \"db\": {\"command\": \"pg\", \"args\": [\"-v\", \"new\"]},\n    \"b\": {\"command\": \"b\"}\n  }\n}\n",
        "{\n  // mine\n  \"mcpServers\": {\n    \"b\": {\"command\": \"b\"}\n  }\n}\n",
    ],
    [
        CODEX,
        "model = \"m\"\n[mcp_servers.db]\ncommand = \"pg\"\nargs = [\"old\"]\n[mcp_servers.db.env]\n",
        "model = \"m\"\n[mcp_servers.db]\ncommand = \"pg\"\nargs = [\"-v\", \"new\"]\n[mcp_servers.db.env]\n",
        "model = \"m\"\n",
    ],
    [
        GOOSE,
        "extensions:\n  db:\n    cmd: pg\n    args:\n      - old\n  own:\n    type: builtin\n",
        "extensions:\n  db:\n    cmd: \"pg\"\n    args:\n      - \"-v\"\n      - \"new\"\n  own:\n    type: builtin\n",
        "extensions:\n  own:\n    type: builtin\n",
    ],
    [
        OPENCODE,
        "{\"mcp\": {\"db\": {\"type\": \"local\", \"command\": [\"pg\", \"old\"]}}}",
        "{\"mcp\": {\"db\": {\"type\": \"local\", \"command\": [\"pg\", \"-v\", \"new\"]}}}",
        "{\"mcp\": {}}",
    ],
];

fn protected() -> Laptop {
    let laptop = Laptop::new();
    FILES.iter().for_each(|[place, text, ..]| drop(laptop.write(place, text)));
    assert_complete(&laptop.protect());
    laptop
}

fn contents(laptop: &Laptop) -> [String; 4] {
    FILES.map(|[place, ..]| laptop.read(&laptop.path(place)))
}

fn new_command() -> ServerChange {
    let words = |line: &str| line.split(' ').map(String::from).collect();
    ServerChange::Command { old: words("pg old"), new: Some(words("pg -v new")), variables: Default::default() }
}

#[test]
fn a_command_is_changed_and_an_entry_removed_in_every_format() {
    for (change, column) in [(new_command(), 2), (ServerChange::Remove, 3)] {
        let laptop = protected();
        assert_complete(&laptop.clients.change_server("db", &change, "before", Mode::Write).unwrap());
        laptop.clients.settle(|_| false).unwrap();
        laptop.restore();
        assert_eq!(contents(&laptop), FILES.map(|file| file[column]));
    }
}

#[test]
fn a_change_that_the_caller_did_not_finish_is_taken_back() {
    let laptop = protected();
    let before = contents(&laptop);
    laptop.clients.change_server("db", &new_command(), "before", Mode::Write).unwrap();
    assert_ne!(contents(&laptop), before);
    laptop.clients.settle(|stamp| stamp == "before").unwrap();
    assert_eq!(contents(&laptop), before);
    laptop.restore();
    assert_eq!(contents(&laptop), FILES.map(|file| file[1]));
}

#[test]
fn a_protected_file_that_cannot_be_read_stops_the_change() {
    let laptop = protected();
    laptop.write(OPENCODE, "{ half of an edit");
    let before = contents(&laptop);
    let error = laptop.clients.change_server("db", &new_command(), "before", Mode::Write).unwrap_err();
    assert!(error.to_string().contains("opencode.json may hold one of its entries"), "{error}");
    assert_eq!(contents(&laptop), before);
}
