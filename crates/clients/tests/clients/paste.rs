//! Reading servers from pasted text.

use serde_json::{Value, json};
use toolbooth_clients::{Pasted, read_pasted};

/// The servers by name, and the blanks.
fn read(text: &str, name: &str, values: &[(&str, &str)]) -> Result<(Value, Vec<String>), String> {
    let values = values.iter().map(|(blank, value)| (blank.to_string(), value.to_string())).collect();
    let paste = read_pasted(text, name, "/home/me".as_ref(), &values).map_err(|error| error.to_string())?;
    let shown = |(name, server)| match server {
        Pasted::Local { command, variables, directory } => (name, json!([command, variables, directory])),
        Pasted::Remote { url, headers } => (name, json!([url, headers])),
    };
    Ok((Value::Object(paste.servers.into_iter().map(shown).collect()), paste.blanks))
}

#[test]
fn a_server_is_found_in_any_shape() {
    let entry = r#"{"command": "npx", "args": ["-y", "files"], "env": {"PORT": 80}}"#;
    for (text, name) in [
        (format!(r#"{{"mcpServers": {{"files": {entry}}}}}"#), ""),
        (format!(r#"{{"mcp": {{"inputs": [], "servers": {{"files": {entry}}}}}}}"#), ""),
        (r#"{"context_servers": {"files": {"command": {"path": "npx", "args": ["-y", "files"], "env": {"PORT": "80"}}}}}"#.into(), ""),
        (format!(r#"{{"other": {entry}}}"#), "files"),
        (format!(r#""files": {entry},"#), ""),
        (format!("\u{feff}{{\r\n// mine\r\n\u{a0}\"mcpServers\": {{\"files\": {entry},}},\r\n}}"), ""),
        (format!("```json\n{{\"mcpServers\": {{\"files\": {entry}}}}}\n```\n"), ""),
        (entry.into(), "files"),
        (r#"{"files": {"command": "npx -y files", "env": {"PORT": "80"}}}"#.into(), ""),
        (r#"{"mcp": {"files": {"type": "local", "command": ["npx", "-y", "files"], "environment": {"PORT": "80"}}}}"#.into(), ""),
        ("[mcp_servers.files]\ncommand = 'npx'\nargs = ['-y', 'files']\nenv = { PORT = '80' }".into(), ""),
    ] {
        let files = json!({"files": [["npx", "-y", "files"], {"PORT": "80"}, null]});
        assert_eq!(read(&text, name, &[]), Ok((files, vec![])), "{text}");
    }
    let remote = read(r#"{"mcp": {"serverUrl": "https://a.example", "headers": {"A": "b"}}}"#, "", &[]);
    assert_eq!(remote.unwrap().0, json!({"mcp": ["https://a.example", {"A": "b"}]}));
}

#[test]
fn what_a_client_would_fill_in_is_filled_in_or_asked_for() {
    let text = r#"{"a": {"command": "~/bin/a", "args": ["${userHome}/b", "${workspaceFolder}", "Key:${KEY}", "a~"],
        "env": {"KEY": "${input:key}", "MODE": "${MODE:-safe}", "TOKEN": "$TOKEN", "PW": "pa$$WORD"}, "cwd": "~/c"}}"#;
    assert_eq!(read(text, "", &[]).unwrap().1, ["$TOKEN", "${input:key}", "${workspaceFolder}"]);
    let values = [("${input:key}", "${k}"), ("${workspaceFolder}", "/w"), ("$TOKEN", "t")];
    let command = ["/home/me/bin/a", "/home/me/b", "/w", "Key:${KEY}", "a~"];
    let variables = json!({"KEY": "${k}", "MODE": "safe", "TOKEN": "t", "PW": "pa$$WORD"});
    assert_eq!(read(text, "", &values), Ok((json!({"a": [command, variables, "/home/me/c"]}), vec![])));
}

#[test]
fn a_mistake_is_named() {
    for (text, cause) in [
        ("{\n\"a\": 1\n\"b\": 2}", "not valid JSON at line"),
        (" ", "Paste a snippet"),
        ("[]", "expected keys and values"),
        (r#"{"mcpServers": {}}"#, "no server"),
        (r#"{"command": "a"}"#, "Fill in the name"),
        (r#"{"a": {"args": []}}"#, "neither a “command” nor a “url”"),
        (r#"{"a": {"command": "x", "args": [{}]}}"#, "not a list of strings"),
        (r#"{"a": {"command": "cd x && y"}}"#, "a whole shell line"),
        (r#"{"a": {"command": "x", "envFile": ".env"}}"#, "envFile"),
        (r#"{"a": {"command": "toolbooth", "args": ["connect", "a"]}}"#, "leads to Toolbooth"),
    ] {
        let error = read(text, "", &[]).unwrap_err();
        assert!(error.contains(cause), "{text}: {error}");
    }
}
