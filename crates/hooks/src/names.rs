//! Tells which MCP server a client means by its name for a tool.

/// What a protected server has in common with the one that a call goes to.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fit {
    None,
    Tool,
    Name,
    Both,
}

/// `server` and `tools` are the protected server's names. `given` is the client's name for the one that it calls.
pub fn fit<'a>(server: &str, tools: impl Iterator<Item = &'a str>, given: &str, client_tool: &str) -> Fit {
    let (name, called) = (words(server), words(client_tool));
    let prefixes: Vec<_> = tools.filter_map(|tool| called.strip_suffix(&words(tool))).collect();
    // A server is numbered if another had its name first.
    let unnumbered = name.trim_end_matches(|letter: char| letter.is_ascii_digit()).strip_suffix('_');
    let is_named =
        |name: &str| prefixes.iter().any(|prefix| *prefix == name || prefix.strip_prefix("_mcp") == Some(name));
    if is_named(&name) {
        Fit::Both
    } else if words(given) == name || unnumbered.is_some_and(is_named) {
        Fit::Name
    } else if prefixes.is_empty() {
        Fit::None
    } else {
        Fit::Tool
    }
}

/// Each after an underscore, since every client joins and replaces signs in its own way.
fn words(name: &str) -> String {
    let words = name.split(|letter: char| !letter.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    words.flat_map(|word| ["_", word]).collect::<String>().to_lowercase()
}
