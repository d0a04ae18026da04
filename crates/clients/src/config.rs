//! One client's file, and the servers in it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::Selection;
use crate::disk::{Seen, same_place};
use crate::document::{Document, Format, Node};
use crate::entry::{Entry, Kind, SETTINGS_KEYS, entries, pairs};
use crate::state::State;
use crate::table::{CLIENTS, Client, OTHER, Origin, Sections};

/// As it was when it was read.
pub(crate) struct Config {
    pub client: &'static Client,
    pub path: PathBuf,
    /// The file that the path leads to.
    pub real: PathBuf,
    pub project: Option<PathBuf>,
    pub origin: Origin,
    /// Or else why it cannot be read.
    pub document: Result<Document, String>,
    pub entries: Vec<Entry>,
    /// What other files and the client's own rules mean for an entry, by its keys.
    pub remarks: BTreeMap<Vec<String>, Remark>,
    sections: Vec<&'static [&'static str]>,
    /// The text of a file that was read and does not parse, in lower case.
    unparsed: Option<String>,
}

#[derive(Clone, Default)]
pub(crate) struct Remark {
    /// Why wrapping it would break it or lift a restriction.
    pub obstacle: Option<String>,
    /// What wrapping it gives up. It is wrapped only if the user names it or its file.
    pub price: Option<String>,
    /// It is wrapped, and the client reaches its server directly all the same, for this reason.
    pub leak: Option<String>,
    /// It is wrapped, and should not be, for this reason.
    pub harm: Option<String>,
    /// How the user stands to a server in a project's `.mcp.json`.
    pub approval: Approval,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum Approval {
    #[default]
    Pending,
    Given,
    Refused,
}

impl Config {
    /// Absent if there is no such file.
    pub fn read(
        client: &'static Client,
        seen: Seen,
        origin: Origin,
        sections: &[&'static [&'static str]],
    ) -> Option<Self> {
        let Seen { path, real, bytes } = seen;
        let bytes = bytes.transpose()?;
        let document = bytes.as_ref().map_err(String::clone).and_then(|bytes| {
            Document::read(bytes, Format::of(&path)).map_err(|problem| match path.extension() {
                Some(suffix) if suffix == "json" || suffix == "jsonc" || Format::of(&path) != Format::Json => problem,
                _ => format!("{problem} If it is TOML or YAML, its name must end in .toml or .yaml."),
            })
        });
        let mut sections = sections.to_vec();
        if document.as_ref().is_ok_and(|document| document.root.get("mcpServers").is_some()) {
            sections.retain(|keys| !keys.is_empty());
        }
        let entries = document.as_ref().map(|document| entries(document, &sections)).unwrap_or_default();
        // Without its zero bytes, UTF-16 is close enough.
        let text = |bytes: Vec<u8>| String::from_utf8_lossy(&bytes).replace('\0', "").to_lowercase();
        let (unparsed, remarks) = (bytes.ok().filter(|_| document.is_err()).map(text), BTreeMap::new());
        Some(Self { client, path, real, project: None, origin, document, entries, remarks, sections, unparsed })
    }

    /// Whether it does not parse, and its text shows that it has nothing to do with this word.
    pub fn is_broken_without(&self, word: &str) -> bool {
        let word = word.to_lowercase();
        // Any other name may be written with escapes.
        let is_plain = word.chars().all(|letter| letter.is_ascii_alphanumeric() || " -_.".contains(letter));
        self.unparsed.as_ref().filter(|_| is_plain).is_some_and(|text| {
            !text.match_indices(&word).any(|(at, _)| {
                let (before, after) =
                    (text.get(..at).unwrap_or_default(), text.get(at + word.len()..).unwrap_or_default());
                !before.ends_with(char::is_alphanumeric) && !after.starts_with(char::is_alphanumeric)
            })
        })
    }

    /// Whether it does not parse, and could hold none of the selected entries if it did.
    pub fn is_broken_beside(&self, selection: &Selection) -> bool {
        let may_be_in = |folder: &String| match &self.project {
            Some(own) => same_place(own, Path::new(folder)),
            None => self.sections.iter().any(|keys| keys.first() == Some(&"projects")),
        };
        selection.server.as_ref().is_some_and(|name| self.is_broken_without(name))
            || (self.unparsed.is_some() && !selection.project.as_ref().is_none_or(may_be_in))
    }

    /// A file in no usual place. Its name or else its content tells whose it is.
    pub fn named(seen: Seen, client: Option<&'static Client>) -> Option<Self> {
        let own = CLIENTS.iter().map(|client| client.sections);
        let extras = CLIENTS.iter().flat_map(|client| client.extras).filter(|(_, origin, _)| *origin == Origin::Own);
        let all = own.chain(extras.map(|(_, _, sections): &(_, _, Sections)| *sections));
        let mut sections: Vec<_> = all.flatten().copied().collect();
        sections.sort();
        sections.dedup();
        let mut config = Self::read(&OTHER, seen, Origin::Own, &sections)?;
        let by_name = CLIENTS.iter().find(|client| {
            let places = client.places.iter().filter_map(|(_, place)| Some(place.split_once('/')?.1));
            // A name as common as `config.toml` tells nothing by itself.
            let mut places = places.chain(client.project_places.iter().copied());
            places.any(|place| config.path.ends_with(place) && !place.starts_with("config"))
        });
        let section = config.entries.first().and_then(|entry| entry.keys.split_last()).map(|(_, section)| section);
        // Many clients share `mcpServers`, so that tells nothing.
        let mut distinct = CLIENTS.iter().filter(|client| !client.sections.contains(&&["mcpServers"][..]));
        let by_content =
            distinct.find(|client| client.sections.iter().any(|keys| section.is_some_and(|found| found == *keys)));
        config.client = client.or(by_name).or(by_content).unwrap_or(&OTHER);
        Some(config)
    }

    pub fn entries_in(&self, document: &Document) -> Vec<Entry> {
        entries(document, &self.sections)
    }

    /// What stands for the file in the state, whichever link led to it.
    pub fn key(&self) -> String {
        self.real.to_string_lossy().into()
    }

    pub fn root(&self) -> Option<&Node> {
        self.document.as_ref().ok().map(|document| &document.root)
    }

    pub fn node(&self, entry: &Entry) -> Option<&Node> {
        self.root()?.at(&entry.keys)
    }

    pub fn remark(&self, entry: &Entry) -> Remark {
        self.remarks.get(&entry.keys).cloned().unwrap_or_default()
    }

    /// An extension's one server goes by the extension's name.
    pub fn name_of<'a>(&'a self, entry: &'a Entry) -> &'a str {
        self.root()
            .and_then(|root| root.setting("name"))
            .filter(|_| entry.name() == "mcp_config")
            .unwrap_or(entry.name())
    }

    pub fn secret_values(&self) -> Vec<String> {
        let of_entry = |entry: &Entry| {
            let mut named = self.node(entry).map(|node| pairs(node, &SETTINGS_KEYS)).unwrap_or_default();
            named.extend(entry.surroundings.variables.clone());
            let words = match &entry.kind {
                Kind::Remote(remote) => {
                    named.extend(remote.headers.clone());
                    std::slice::from_ref(&remote.url)
                }
                _ => entry.command(),
            };
            toolbooth_risk::secrets::in_entry(named.iter().map(|(name, value)| (name.as_str(), value.as_str())), words)
        };
        self.entries.iter().flat_map(of_entry).collect()
    }

    /// When the client gives up on a call of this entry, if the file says.
    pub fn timeout(&self, entry: &Entry) -> Option<Duration> {
        let own = ["tool_timeout_sec", "timeout"].iter().find_map(|key| self.node(entry)?.setting(key));
        let of_file =
            || ["context_server_timeout", "experimental.mcp_timeout"].iter().find_map(|key| self.root()?.setting(key));
        let amount: f64 = own.or_else(of_file)?.replace('_', "").parse().ok().filter(|amount| *amount > 0.0)?;
        // Nobody means a timeout of under a second, so a small number is seconds.
        let unit = self.client.timeout_unit.unwrap_or(if amount < 1000.0 { 1000 } else { 1 });
        Duration::try_from_secs_f64(amount * unit as f64 / 1000.0).ok()
    }

    pub fn was_protected(&self, state: &State) -> bool {
        state.files.get(&self.key()).is_some_and(|record| !record.released)
    }

    /// A project's or a plugin's file that the user never protected may be a stranger's work.
    pub fn is_users_own(&self, state: &State) -> bool {
        (self.project.is_none() && self.origin == Origin::Own) || state.files.contains_key(&self.key())
    }

    pub fn project_of(&self, entry: &Entry) -> Option<PathBuf> {
        entry.project().map(PathBuf::from).or_else(|| self.project.clone())
    }

    pub fn chosen(&self, selection: &Selection) -> impl Iterator<Item = &Entry> {
        self.entries.iter().filter(|entry| {
            let is_named =
                |name: &String| self.name_of(entry) == name || entry.connect().is_some_and(|c| c.server == *name);
            let is_in = |folder: &String| self.project_of(entry).is_some_and(|own| same_place(&own, Path::new(folder)));
            selection.server.as_ref().is_none_or(is_named) && selection.project.as_ref().is_none_or(is_in)
        })
    }
}
