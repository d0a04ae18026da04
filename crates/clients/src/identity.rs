//! Decides which server each entry becomes: the same entry the same server, and a different entry another one.

use std::collections::{BTreeMap, BTreeSet};

use crate::entry::{Entry, Kind, Remote, SignIn, Surroundings};
use crate::search::Search;
use crate::secrets::{has_placeholder, without_secrets};
use crate::target::same_words;
use crate::verdict::{Judge, Verdict};
use crate::{Clients, Result, Selection};

const LONGEST_NAME: usize = 100;

/// A server that the gateway already has.
pub struct Registered {
    pub name: String,
    /// Its command line, or its URL alone.
    pub target: Vec<String>,
    pub remote: bool,
    pub has_secrets: bool,
}

/// A server that entries would connect to once they are protected.
pub struct Candidate {
    pub server: String,
    pub reach: Reach,
    /// Set by the caller to leave its entries as they are, with this reason.
    pub refusal: Option<String>,
    /// Set by the caller: what the user should know of its server.
    pub notes: Vec<String>,
    /// Servers that an entry of this name had, in the client with this label, and that no entry there has now.
    pub replaces: Vec<(String, &'static str)>,
    pub(crate) identity: String,
}

pub enum Reach {
    /// The command line, without its secrets. Its variables stay in the client's file.
    Local {
        command: Vec<String>,
        redacted: bool,
    },
    Remote {
        url: String,
        headers: BTreeMap<String, String>,
        sign_in: SignIn,
    },
}

impl Clients {
    /// The first step of protecting. It writes nothing and starts nothing.
    pub fn candidates(&self, selection: &Selection, registered: &[Registered]) -> Result<Vec<Candidate>> {
        let state = self.folder().load();
        let search = Search::including(self, &state, selection);
        // Protected entries say what they are, even if the state is lost.
        let entries = search.configs.iter().flat_map(|config| &config.entries);
        let mut names = Names { bound: BTreeMap::new(), in_use: BTreeSet::new(), registered };
        for (entry, connect) in entries.filter_map(|entry| Some((entry, entry.connect()?))) {
            names.in_use.insert(connect.server.clone());
            if !connect.command.is_empty() {
                names.bound.insert(entry.identity.clone(), connect.server.clone());
            }
        }
        names.bound.extend(state.servers.clone());

        let mut candidates: Vec<Candidate> = Vec::new();
        for config in search.chosen(selection)? {
            let judge = Judge::new(self, config, &search.configs, &state);
            let is_due =
                |entry: &&Entry| matches!(judge.verdict(entry, selection), Verdict::Wrap(_) | Verdict::Shadow(_));
            for entry in config.chosen(selection).filter(is_due) {
                if candidates.iter().all(|candidate| candidate.identity != entry.identity) {
                    candidates.extend(names.candidate(entry));
                }
                let same_client = search.configs.iter().filter(|other| other.client.label == config.client.label);
                let orphans = names.left_behind(entry, same_client.flat_map(|config| &config.entries));
                if let Some(own) = candidates.iter_mut().find(|candidate| candidate.identity == entry.identity) {
                    own.replaces.extend(orphans.into_iter().map(|server| (server, config.client.label)));
                }
            }
        }
        Ok(candidates)
    }
}

struct Names<'a> {
    /// From identity to server.
    bound: BTreeMap<String, String>,
    /// Names that entries connect to, or are about to.
    in_use: BTreeSet<String>,
    registered: &'a [Registered],
}

impl Names<'_> {
    fn candidate(&mut self, entry: &Entry) -> Option<Candidate> {
        let (reach, before, needs_help) = match &entry.kind {
            Kind::Local(command) => {
                let shown = without_secrets(command);
                let is_local = |name: &&String| self.find(name).is_none_or(|server| !server.remote);
                let before = self.bound.get(&entry.identity).filter(is_local);
                (Reach::Local { redacted: shown != *command, command: shown }, before, false)
            }
            Kind::Remote(remote) if !entry.disabled => {
                let is_same = |name: &&String| self.find(name).is_some_and(|server| leads_to(server, remote));
                let before = self.bound.get(&entry.identity).filter(is_same);
                let reach = Reach::Remote {
                    url: remote.url.clone(),
                    headers: remote.headers.clone(),
                    sign_in: remote.sign_in.clone(),
                };
                (reach, before, remote.needs_client)
            }
            _ => return None,
        };
        let wish = server_name(entry.name());
        let mut names = std::iter::once(wish.clone()).chain((2_u64..).map(|number| format!("{wish}-{number}")));
        let server = before.cloned().or_else(|| {
            names.find(|name| {
                self.find(name).map_or(!self.in_use.contains(name), |server| self.may_adopt(entry, server))
            })
        })?;
        let refusal = (needs_help && self.find(&server).is_none()).then(|| needs_client(&server));
        self.in_use.insert(server.clone());
        if !needs_help {
            self.bound.insert(entry.identity.clone(), server.clone());
        }
        Some(Candidate {
            server,
            reach,
            refusal,
            notes: Vec::new(),
            replaces: Vec::new(),
            identity: entry.identity.clone(),
        })
    }

    /// The servers that are named after this entry, and that none of `entries` leads to.
    fn left_behind<'e>(&self, entry: &Entry, entries: impl Iterator<Item = &'e Entry>) -> Vec<String> {
        let server_of = |entry: &'e Entry| entry.connect().map(|own| &own.server).or(self.bound.get(&entry.identity));
        let reached: BTreeSet<_> = entries.filter_map(server_of).collect();
        let wish = server_name(entry.name());
        let is_number = |rest: &str| rest.strip_prefix('-').is_some_and(|number| number.parse::<u64>().is_ok());
        let is_named_so =
            |name: &&String| name.strip_prefix(&wish).is_some_and(|rest| rest.is_empty() || is_number(rest));
        let names = self.registered.iter().map(|server| &server.name);
        names.filter(is_named_so).filter(|name| !reached.contains(name)).cloned().collect()
    }

    /// Whether a server that was added by hand does what the entry does, with no other credentials than its own.
    fn may_adopt(&self, entry: &Entry, server: &Registered) -> bool {
        self.is_unclaimed(&server.name)
            && match &entry.kind {
                Kind::Local(command) => {
                    // A variable may be all that tells a production database from the one that was added.
                    let is_bare = entry.surroundings == Surroundings::default();
                    is_bare && !server.remote && !server.has_secrets && same_words(&server.target, command)
                }
                Kind::Remote(remote) => {
                    let has_credentials = !entry.secrets.is_empty() || !remote.headers.is_empty();
                    leads_to(server, remote) && (remote.needs_client || !has_credentials)
                }
                Kind::Connect(_) | Kind::Unsupported(_) => false,
            }
    }

    fn find(&self, name: &str) -> Option<&Registered> {
        self.registered.iter().find(|server| server.name == name)
    }

    fn is_unclaimed(&self, name: &str) -> bool {
        self.bound.values().all(|bound| bound != name)
    }
}

/// A remote entry loses its URL, so its server must have the very same one.
fn leads_to(server: &Registered, remote: &Remote) -> bool {
    server.remote && (has_placeholder(&remote.url) || same_words(&server.target, std::slice::from_ref(&remote.url)))
}

/// The entry's own name, unless it would not reach `connect` as it stands.
pub(crate) fn server_name(key: &str) -> String {
    let expands = |letter| "${}%".contains(letter) && (has_placeholder(key) || key.contains('$'));
    let safe = key.trim().chars().map(|letter| if letter.is_control() || expands(letter) { '_' } else { letter });
    let name: String = safe.take(LONGEST_NAME).collect();
    match name.strip_prefix('@') {
        // Such names are Toolbooth's own.
        Some(rest) => format!("_{rest}"),
        None if name.is_empty() => "server".into(),
        None => name,
    }
}

pub(crate) fn needs_client(name: &str) -> String {
    let quoted = shlex::try_quote(name).unwrap_or_default();
    format!(
        "Only the client can fill in its URL or credentials. \
         Add a server called `{name}` with its URL and headers, then protect it again. \
         In a terminal, run `toolbooth server add {quoted} --url URL --header 'NAME: VALUE'`."
    )
}
