//! What to paste into each client by hand so that it reaches a server through Toolbooth.

use serde_json::{Value, json};

use crate::platform::Platform;
use crate::table::{CLIENTS, Client, Style};

#[derive(Debug, Clone, PartialEq)]
pub struct Snippet {
    /// The client's display name.
    pub client: String,
    /// Where the text goes, in words.
    pub place: String,
    pub text: String,
}

/// `launcher` is the program, then any flags that `connect` needs, such as `--home DIR`.
pub fn snippets(launcher: &[String], server: &str) -> Vec<Snippet> {
    let Some((program, flags)) = launcher.split_first() else { return Vec::new() };
    let snippet = |client: &Client| {
        let words = ["connect", server, "--client", client.label];
        let args: Vec<&str> = words.into_iter().chain(flags.iter().map(String::as_str)).collect();
        Snippet { client: client.name.into(), place: place(client), text: text(client, server, program, &args) }
    };
    CLIENTS.iter().map(snippet).collect()
}

fn place(client: &Client) -> String {
    let usual = client.places.iter().find(|(platforms, _)| platforms.contains(&Platform::THIS));
    let settings = match Platform::THIS {
        Platform::Linux => "~/.config",
        Platform::MacOs => "~/Library/Application Support",
        Platform::Windows => "%APPDATA%",
    };
    usual.map_or("", |(_, place)| place).replace("$APP", settings).replace("$CONFIG", "~/.config")
}

fn text(client: &Client, server: &str, program: &str, args: &[&str]) -> String {
    let section = client.sections.first().and_then(|keys| keys.first()).copied().unwrap_or_default();
    let in_json = |entry: Value| format!("{:#}\n", json!({ section: { server: entry } }));
    // JSON's strings are TOML's and YAML's too.
    let (name, command) = (json!(server), json!(program));
    let list = args.iter().map(|word| json!(word).to_string()).collect::<Vec<_>>().join(", ");
    // Codex and Goose accept only these characters in a key.
    let key = server.replace(|letter: char| !letter.is_ascii_alphanumeric() && letter != '-', "_");
    match client.style {
        Style::Json => in_json(json!({ "command": program, "args": args })),
        Style::JsonWithType => in_json(json!({ "type": "stdio", "command": program, "args": args })),
        Style::Opencode => in_json(json!({ "type": "local", "command": ([&[program], args].concat()) })),
        Style::Toml => format!("[{section}.{key}]\ncommand = {command}\nargs = [{list}]\n"),
        Style::Goose => format!(
            "{section}:\n  \"{key}\":\n    name: {name}\n    type: stdio\n    enabled: true\n    \
             cmd: {command}\n    args: [{list}]\n    timeout: 300\n"
        ),
    }
}
