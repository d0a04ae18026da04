//! Reads the servers in a client's file. An entry's own keys tell its shape, whichever client it belongs to.

use std::collections::{BTreeMap, HashSet};
use std::path::Path;

use serde_json::json;

use crate::disk::same_place;
use crate::document::{Document, Layout, Member, Node};
use crate::secrets::{MOVED, has_placeholder, hide_value, without_secrets};
use crate::state::digest;
use crate::target::is_masked;

pub(crate) const URL_KEYS: [&str; 4] = ["httpUrl", "url", "serverUrl", "uri"];
pub(crate) const HEADER_KEYS: [&str; 2] = ["headers", "http_headers"];
pub(crate) const ENVIRONMENT_KEYS: [&str; 3] = ["env", "environment", "envs"];
/// Besides the command and its variables, these decide what a local server reaches.
const SURROUNDING_KEYS: [&str; 4] = ["envFile", "env_vars", "env_keys", "cwd"];
/// Zed's extensions have `settings`, and some clients take an OAuth app's secret.
pub(crate) const SETTINGS_KEYS: [&str; 3] = ["settings", "oauth", "auth"];
const HOME_VARIABLES: [&str; 3] = ["HOME", "XDG_DATA_HOME", "TOOLBOOTH_HOME"];
/// With these the client fetches a remote server's credentials itself.
pub(crate) const CLIENT_CREDENTIAL_KEYS: [&str; 4] =
    ["bearer_token_env_var", "env_http_headers", "headersHelper", "authProviderType"];
/// So does Codex with these. They are apart because the stored identities were made without them.
pub(crate) const HELPER_KEYS: [&str; 2] = ["http_headers_helper", "http_headers_helper_env_vars"];

#[derive(Clone, PartialEq)]
pub(crate) struct Entry {
    /// The keys that lead to it. The last is its name.
    pub keys: Vec<String>,
    pub kind: Kind,
    pub disabled: bool,
    /// A digest of what it reaches, the same before and after protecting a local server. It is stored.
    pub identity: String,
    /// Where it holds secrets in plain text.
    pub secrets: Vec<String>,
    /// Its variables would lead `connect` to another state folder, and so past its policy.
    pub moves_home: bool,
    pub surroundings: Surroundings,
}

/// What a client gives a local server beside its command, with placeholders as they are written.
#[derive(Clone, Default, PartialEq)]
pub(crate) struct Surroundings {
    pub variables: BTreeMap<String, String>,
    pub directory: Option<String>,
    /// The names of the variables that the client passes on from its own.
    pub passed_on: Vec<String>,
    /// More variables are in a file.
    pub has_file: bool,
}

#[derive(Clone, PartialEq)]
pub(crate) enum Kind {
    Local(Vec<String>),
    Remote(Remote),
    Connect(Connect),
    Unsupported(&'static str),
}

#[derive(Clone, PartialEq)]
pub(crate) struct Remote {
    pub url: String,
    pub headers: BTreeMap<String, String>,
    /// Its URL or credentials depend on something that only the client can look up.
    pub needs_client: bool,
    pub sign_in: SignIn,
}

/// What a remote entry says of its sign-in, which Toolbooth's must keep to.
#[derive(Clone, Default, PartialEq)]
pub struct SignIn {
    pub scopes: Vec<String>,
    pub client_id: Option<String>,
}

/// `PROGRAM connect SERVER [FLAGS] [-- COMMAND…]`. Users' files hold this for ever, so it may only grow flags.
#[derive(Clone, PartialEq)]
pub(crate) struct Connect {
    pub program: String,
    pub server: String,
    /// Where the server's name stands among the words.
    pub server_at: usize,
    /// Empty for a server that the gateway reaches by itself.
    pub command: Vec<String>,
    /// The state folder that it names.
    pub home: Option<String>,
}

impl Connect {
    /// False if it leads to another state folder, whose servers may have the same names as this one's.
    pub fn leads_to(&self, state_folder: &Path) -> bool {
        let launcher = Path::new(&self.program);
        // Without the flag it leads to the usual folder, whose own launcher tells where that is.
        let usual = launcher.ancestors().nth(2).filter(|_| launcher.with_file_name("").ends_with("toolbooth/bin"));
        self.home.as_deref().map(Path::new).or(usual).is_none_or(|home| same_place(home, state_folder))
    }
}

/// The members that hold a command line: a program and its arguments, or one list of both.
pub(crate) struct CommandLine<'a> {
    pub map: &'a Node,
    pub program: Option<&'a Member>,
    pub list: Option<&'a Member>,
}

impl Entry {
    /// What it leads to, as shown to the user.
    pub fn target(&self) -> String {
        let words = match &self.kind {
            Kind::Local(command) => without_secrets(command),
            Kind::Connect(connect) => without_secrets(&connect.command),
            Kind::Remote(remote) => without_secrets(std::slice::from_ref(&remote.url)),
            Kind::Unsupported(_) => Vec::new(),
        };
        let quote = |word: String| if word.is_empty() || word.contains(' ') { format!("'{word}'") } else { word };
        words.into_iter().map(quote).collect::<Vec<_>>().join(" ")
    }

    pub fn name(&self) -> &str {
        self.keys.last().map_or("", String::as_str)
    }

    /// Claude Code keeps each project's servers in the user's own file.
    pub fn project(&self) -> Option<&str> {
        match self.keys.as_slice() {
            [projects, folder, _, _] if projects == "projects" => Some(folder),
            _ => None,
        }
    }

    /// The command that it runs, protected or not. Empty if it has none.
    pub fn command(&self) -> &[String] {
        match &self.kind {
            Kind::Local(command) | Kind::Connect(Connect { command, .. }) => command,
            Kind::Remote(_) | Kind::Unsupported(_) => &[],
        }
    }

    /// Whether secrets have moved out of it.
    pub fn has_marks(&self) -> bool {
        self.surroundings.variables.values().any(|value| value == MOVED)
            || self.command().iter().any(|word| is_masked(word))
    }

    pub fn connect(&self) -> Option<&Connect> {
        if let Kind::Connect(connect) = &self.kind { Some(connect) } else { None }
    }
}

/// The entries under each of the sections.
pub(crate) fn entries(document: &Document, sections: &[&[&str]]) -> Vec<Entry> {
    let mut found = Vec::new();
    for section in sections {
        let mut level = vec![(Vec::new(), &document.root)];
        for key in section.iter().chain(&["*"]) {
            level = level.iter().flat_map(|(keys, node)| children(keys, node, key)).collect();
        }
        // opencode's `mcp.servers` is a section, not a server of the section `mcp`.
        let is_section = |keys: &[String]| sections.iter().any(|section| keys == *section);
        let entries = level.into_iter().filter_map(|(keys, node)| {
            let mut above = (0..keys.len()).filter_map(|depth| document.root.at(keys.get(..depth)?));
            let is_shared = above.any(|node| node.layout == Layout::Fixed);
            read(keys, node).map(|entry| if is_shared { Entry { kind: SHARED, ..entry } } else { entry })
        });
        found.extend(entries.filter(|entry| !(matches!(entry.kind, Kind::Unsupported(_)) && is_section(&entry.keys))));
    }
    found
}

fn children<'a>(keys: &[String], node: &'a Node, key: &str) -> Vec<(Vec<String>, &'a Node)> {
    if let Some(items) = node.items().filter(|_| key == "#") {
        return items.iter().enumerate().map(|(at, item)| ([keys, &[at.to_string()]].concat(), item)).collect();
    }
    let mut seen = HashSet::new();
    let last_first = node.members().iter().rev().filter(|member| key == "*" || member.key == key);
    let counted = last_first.filter(|member| seen.insert(&member.key));
    let mut found: Vec<_> =
        counted.map(|member| ([keys, std::slice::from_ref(&member.key)].concat(), &member.node)).collect();
    found.reverse();
    found
}

/// The map that says how to reach the server. Cline's command line nests it.
pub(crate) fn transport(entry: &Node) -> &Node {
    entry.get("transport").filter(|nested| nested.is_map()).unwrap_or(entry)
}

impl<'a> CommandLine<'a> {
    pub fn of(entry: &'a Node) -> Option<Self> {
        let map = transport(entry);
        let command = map.given("command").or(map.given("cmd"))?;
        Some(if command.node.is_map() {
            // Zed's older form.
            let map = &command.node;
            Self { map, program: Some(map.given("path")?), list: map.member("args") }
        } else if command.node.items().is_some() {
            Self { map, program: None, list: Some(command) }
        } else {
            Self { map, program: Some(command), list: map.member("args") }
        })
    }

    /// The program, then its arguments.
    pub fn words(&self) -> Vec<&'a Node> {
        let arguments = self.list.and_then(|list| list.node.items()).unwrap_or_default();
        self.program.map(|program| &program.node).into_iter().chain(arguments).collect()
    }
}

/// Absent for what is no server of the user's: a setting, or a tool built into the client.
pub(crate) fn read(keys: Vec<String>, node: &Node) -> Option<Entry> {
    let scalar = |key| node.get(key).and_then(Node::scalar);
    let disabled = scalar("disabled") == Some("true") || scalar("enabled") == Some("false");
    let (map, line) = (transport(node), CommandLine::of(node));
    let url = URL_KEYS.iter().find_map(|key| map.given(key)?.node.scalar());
    let says_remote =
        map.given("type").and_then(|kind| kind.node.scalar()).is_some_and(|kind| !["stdio", "local"].contains(&kind));
    let kind = match (&line, url) {
        _ if node.layout == Layout::Fixed || map.layout == Layout::Fixed || node.get("<<").is_some() => SHARED,
        _ if keys == ["mcp", "serverCommand"] && node.scalar().is_some_and(|line| !["", "null"].contains(&line)) => {
            Kind::Unsupported("Gemini CLI starts this line as a server. Move it to an entry under `mcpServers`.")
        }
        _ if !node.is_map() || matches!(scalar("type"), Some("builtin" | "platform" | "frontend")) => return None,
        (Some(_), Some(_)) => Kind::Unsupported("It has both a command and a URL. Remove the one that is not used."),
        (Some(_), None) if says_remote => Kind::Unsupported("Its type does not go with a command. Make it `stdio`."),
        (Some(line), None) => local(line),
        (None, Some(url)) => Kind::Remote(remote(map, url)),
        (None, None) if disabled => return None,
        (None, None) => Kind::Unsupported(
            "It names no command or URL, so the client or one of its extensions starts it. \
             Write its command in the entry to protect it.",
        ),
    };
    let holder = line.as_ref().map_or(map, |line| line.map);
    let variables = pairs(holder, &ENVIRONMENT_KEYS);
    let surroundings: Vec<_> = SURROUNDING_KEYS.iter().map(|key| holder.get(key).map(Node::meaning)).collect();
    let surroundings: Vec<_> =
        surroundings.into_iter().map(|value| value.filter(|value| *value != json!([]))).collect();
    let identity = match &kind {
        Kind::Connect(Connect { command, server, .. }) if command.is_empty() => json!(["connect", server]),
        Kind::Local(command) | Kind::Connect(Connect { command, .. }) => json!([command, variables, surroundings]),
        Kind::Remote(Remote { url, headers, sign_in, .. }) => {
            let helper = HELPER_KEYS.iter().filter_map(|key| map.get(key)).map(Node::meaning);
            let narrowing = sign_in.scopes.iter().chain(&sign_in.client_id).map(|word| json!(word));
            let usual =
                [json!(url), json!(headers), json!(CLIENT_CREDENTIAL_KEYS.map(|key| map.get(key).map(Node::meaning)))];
            usual.into_iter().chain(helper).chain(narrowing).collect()
        }
        Kind::Unsupported(_) => node.meaning(),
    };
    let identity = digest(identity.to_string().as_bytes());
    let moves_home = HOME_VARIABLES.iter().any(|name| variables.contains_key(*name)) || holder.get("envFile").is_some();
    let mut secrets = secrets(&kind, &variables);
    for key in SETTINGS_KEYS {
        secrets.extend(named_secrets("setting", &pairs(node, &[key])));
    }
    let lists = ["env_vars", "env_keys"].into_iter().filter_map(|key| holder.get(key)?.items());
    let surroundings = Surroundings {
        variables,
        directory: holder.given("cwd").and_then(|cwd| cwd.node.scalar()).filter(|cwd| !cwd.is_empty()).map(Into::into),
        passed_on: lists.flatten().filter_map(Node::scalar).map(String::from).collect(),
        has_file: holder.given("envFile").is_some(),
    };
    Some(Entry { secrets, keys, kind, disabled, identity, moves_home, surroundings })
}

/// The identity of an entry that has this command and nothing else.
pub(crate) fn bare_identity(command: &[String]) -> String {
    digest(json!([command, {}, SURROUNDING_KEYS.map(|_| ())]).to_string().as_bytes())
}

const SHARED: Kind = Kind::Unsupported("It uses a YAML anchor, alias, tag or block. Write its command out plainly.");

fn local(line: &CommandLine) -> Kind {
    let nodes = line.words();
    let list = line.list.map(|list| &list.node);
    if nodes.iter().copied().chain(list).any(|node| node.layout == Layout::Fixed) {
        return SHARED;
    }
    let words: Option<Vec<String>> = nodes.iter().map(|node| node.scalar().map(String::from)).collect();
    let Some(words) = words.filter(|_| list.is_none_or(|list| list.items().is_some())) else {
        return Kind::Unsupported("Its arguments are not a list of strings. Write them as one.");
    };
    let Some((program, arguments)) = words.split_first().filter(|(program, _)| !program.trim().is_empty()) else {
        return Kind::Unsupported("Its command is empty. Name the program that starts the server.");
    };
    if line.program.is_none() || !is_whole_line(program) {
        return connect(&words).map_or(Kind::Local(words), Kind::Connect);
    }
    let is_plain = !program.contains(['\\', '|', '&', ';', '<', '>', '`', '(', '#']);
    let words = shlex::split(program).filter(|_| is_plain).map(|first| [&first, arguments].concat());
    match words.filter(|words| connect(words).is_none() && words.first().is_some_and(|first| !first.contains('='))) {
        Some(words) => Kind::Local(words),
        None => Kind::Unsupported("Its command is a whole shell line. Move all but the program to `args`."),
    }
}

/// Some clients split `npx -y server` into words. A path with spaces in it is one word.
fn is_whole_line(program: &str) -> bool {
    let is_file = || Path::new(program).is_absolute() && Path::new(program).is_file();
    program.split_once(' ').filter(|_| !is_file()).is_some_and(|(first, rest)| {
        let is_name = !first.contains(['/', '\\', '{']);
        // In `Tools -old/serve` the dash is part of a folder's name.
        let is_flag =
            |word: &str| word.len() > 1 && word.starts_with('-') && (word.contains('=') || !word.contains(['/', '\\']));
        let has_flag = rest.split(' ').any(is_flag);
        is_name || has_flag || (Path::new(first).is_absolute() && Path::new(first).is_file())
    })
}

fn connect(words: &[String]) -> Option<Connect> {
    let program = words.first()?;
    let file = program.rsplit(['/', '\\']).next()?.to_lowercase();
    if file.strip_suffix(".exe").unwrap_or(&file) != "toolbooth" {
        return None;
    }
    let server_at = match words.get(1)?.as_str() {
        "--home" => 4,
        flag if flag.starts_with("--home=") => 3,
        _ => 2,
    };
    let [verb, server, rest @ ..] = words.get(server_at - 1..)? else { return None };
    let command = rest.iter().skip_while(|word| *word != "--").skip(1).cloned().collect();
    let own: Vec<_> = words.iter().take_while(|word| *word != "--").collect();
    let flagged = own.iter().skip_while(|word| **word != "--home").nth(1).map(|word| word.as_str());
    let home = flagged.or_else(|| own.iter().find_map(|word| word.strip_prefix("--home="))).map(String::from);
    (verb == "connect").then(|| Connect { program: program.clone(), server: server.clone(), server_at, command, home })
}

fn remote(map: &Node, url: &str) -> Remote {
    let mut headers = pairs(map, &HEADER_KEYS);
    let token = map.given("bearer_token").and_then(|token| token.node.scalar());
    headers.extend(token.map(|token| ("Authorization".into(), format!("Bearer {token}"))));
    let needs_client = CLIENT_CREDENTIAL_KEYS.iter().chain(&HELPER_KEYS).any(|key| map.given(key).is_some())
        || has_placeholder(url)
        || headers.values().any(|value| has_placeholder(value));
    let scopes = ["scopes", "oauth.scopes", "oauth.scope", "auth.scopes"].into_iter();
    let scopes = scopes.flat_map(|key| map.listed(key).chain(map.setting(key).filter(|text| *text != "null")));
    let ids = ["client_id", "oauth.client_id", "oauth.clientId", "auth.CLIENT_ID"];
    let client_id = ids.iter().find_map(|key| map.setting(key)).filter(|id| *id != "null").map(String::from);
    let sign_in = SignIn { scopes: scopes.flat_map(str::split_whitespace).map(String::from).collect(), client_id };
    Remote { url: url.into(), headers, needs_client, sign_in }
}

pub(crate) fn pairs(map: &Node, keys: &[&str]) -> BTreeMap<String, String> {
    let members = keys.iter().filter_map(|key| map.get(key)).flat_map(Node::members);
    let text = |node: &Node| node.scalar().map_or_else(|| node.meaning().to_string(), String::from);
    members.map(|member| (member.key.clone(), text(&member.node))).collect()
}

fn named_secrets(what: &str, pairs: &BTreeMap<String, String>) -> Vec<String> {
    let secret = pairs.iter().filter(|(name, value)| hide_value(name, value) != **value);
    secret.map(|(name, _)| format!("{what} {name}")).collect()
}

fn secrets(kind: &Kind, variables: &BTreeMap<String, String>) -> Vec<String> {
    let mut found = named_secrets("variable", variables);
    match kind {
        Kind::Local(command) | Kind::Connect(Connect { command, .. }) => {
            let changed = without_secrets(command)
                .into_iter()
                .zip(command)
                .map(|(shown, word)| shown != *word && !is_masked(word));
            found.extend(changed.enumerate().filter(|(_, changed)| *changed).map(|(at, _)| format!("argument {at}")));
        }
        Kind::Remote(remote) => {
            found.extend(named_secrets("header", &remote.headers));
            found.extend((hide_value("", &remote.url) != remote.url).then(|| "URL".into()));
        }
        Kind::Unsupported(_) => {}
    }
    found
}
