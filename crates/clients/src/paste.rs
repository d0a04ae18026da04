//! Reads servers from text that the user pasted: a client's whole file, some of its entries, or one entry's body.

use std::collections::BTreeMap;
use std::path::Path;

use crate::document::{Document, Format, Node};
use crate::entry::{self, CommandLine, Kind, URL_KEYS};
use crate::fill::Filler;
use crate::{Error, Result};

/// Where clients keep their servers, from the outside in.
const SECTIONS: [&str; 6] = ["mcp", "mcpServers", "mcp_servers", "context_servers", "extensions", "servers"];
const LONGEST: usize = 1 << 20;

pub enum Pasted {
    Local { command: Vec<String>, variables: BTreeMap<String, String>, directory: Option<String> },
    Remote { url: String, headers: BTreeMap<String, String> },
}

pub struct Paste {
    /// By name.
    pub servers: Vec<(String, Pasted)>,
    /// The placeholders that the user has yet to give a value, as they were written.
    pub blanks: Vec<String>,
}

/// `name` is the user's name for a single server, or empty. No message repeats a value, which may be secret.
pub fn read_pasted(text: &str, name: &str, home: &Path, values: &BTreeMap<String, String>) -> Result<Paste> {
    let invalid = |message: &str| Error::Invalid(message.into());
    let document = document(text).map_err(Error::Invalid)?;
    let mut node = &document.root;
    for key in SECTIONS {
        node = node.get(key).filter(|inner| inner.is_map() && !is_server(inner)).unwrap_or(node);
    }
    let members = node.members().iter().filter(|member| member.node.is_map());
    let entries: Vec<(&str, &Node)> = match is_server(node) {
        true if name.is_empty() => return Err(invalid("This snippet does not name its server. Fill in the name.")),
        true => vec![(name, node)],
        false => members.map(|member| (member.key.as_str(), &member.node)).collect(),
    };
    if !name.is_empty() && entries.len() > 1 {
        return Err(invalid("This snippet names several servers. Leave the name empty."));
    }
    let mut filler = Filler { home, project: None, values, blanks: Default::default() };
    let mut servers = Vec::new();
    for (key, node) in entries {
        let read =
            server(node, &mut filler).map_err(|cause| Error::Invalid(format!("`{key}` cannot be added. {cause}")));
        servers.extend(read?.map(|server| (if name.is_empty() { key } else { name }.to_owned(), server)));
    }
    if servers.is_empty() {
        return Err(invalid("There is no server in this snippet. Each needs a “command” or a “url”."));
    }
    Ok(Paste { servers, blanks: filler.blanks.into_iter().collect() })
}

fn document(text: &str) -> Result<Document, String> {
    if text.trim().is_empty() {
        return Err("Paste a snippet first.".into());
    }
    if text.len() > LONGEST {
        return Err("The snippet is larger than 1 MiB. Paste only its servers.".into());
    }
    // A Markdown fence is blanked and not removed, which keeps the line numbers.
    let lines = text.lines().map(|line| if line.trim_start().starts_with("```") { "" } else { line });
    let bare = lines.collect::<Vec<_>>().join("\n").replace(['\u{feff}', '\u{a0}'], " ");
    let whole = if bare.trim_start().starts_with('"') { format!("{{{bare}\n}}") } else { bare };
    // A snippet has no suffix. If nothing reads it, the complaint is JSON's.
    let read = |format| Document::read(whole.as_bytes(), format);
    let may_be_other = !whole.trim_start().starts_with(['{', '/']);
    let others = [Format::Toml, Format::Yaml].into_iter().filter(|_| may_be_other);
    read(Format::Json).or_else(|problem| others.map(read).find(Result::is_ok).unwrap_or(Err(problem)))
}

fn is_server(node: &Node) -> bool {
    let has_url = URL_KEYS.iter().any(|key| node.get(key).and_then(Node::scalar).is_some());
    has_url || CommandLine::of(node).is_some()
}

/// Absent for a tool that is built into the client.
fn server(node: &Node, filler: &mut Filler) -> Result<Option<Pasted>, String> {
    if !is_server(entry::transport(node)) && node.get("type").is_none() {
        return Err("It has neither a “command” nor a “url”. Add one.".into());
    }
    let Some(entry) = entry::read(Vec::new(), node) else { return Ok(None) };
    let mut fill_all = |pairs: &BTreeMap<String, String>| -> BTreeMap<_, _> {
        pairs.iter().map(|(name, value)| (name.clone(), filler.value(value))).collect()
    };
    let own = entry.surroundings;
    match entry.kind {
        Kind::Unsupported(reason) => Err(reason.into()),
        Kind::Connect(_) => Err("It is an entry that leads to Toolbooth. Paste the server's own snippet.".into()),
        Kind::Remote(mut remote) => {
            let variable = entry::transport(node).get("bearer_token_env_var").and_then(Node::scalar);
            remote.headers.extend(variable.map(|name| ("Authorization".into(), format!("Bearer ${{{name}}}"))));
            let headers = fill_all(&remote.headers);
            Ok(Some(Pasted::Remote { url: filler.value(&remote.url), headers }))
        }
        Kind::Local(_) if own.has_file => {
            Err("It takes variables from an “envFile”. Write them under “env” instead.".into())
        }
        Kind::Local(command) => {
            let passed_on = own.passed_on.iter().map(|name| (name.clone(), format!("${{{name}}}")));
            let variables = fill_all(&passed_on.chain(own.variables).collect());
            let command = command.iter().map(|word| filler.word(word, &variables)).collect();
            Ok(Some(Pasted::Local { command, variables, directory: own.directory.map(|folder| filler.value(&folder)) }))
        }
    }
}
