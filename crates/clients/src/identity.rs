//! Decides which server each entry becomes: the same entry the same server, and a different entry another one.

use std::collections::{BTreeMap, BTreeSet};

use crate::config::Search;
use crate::entry::{Entry, Kind, Remote};
use crate::list::needs_client;
use crate::secrets::{has_placeholder, without_secrets};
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
    pub(crate) identity: String,
}

pub enum Reach {
    /// The command line, without its secrets. Its variables stay in the client's file.
    Local(Vec<String>),
    Remote {
        url: String,
        headers: BTreeMap<String, String>,
    },
}

impl Clients {
    /// The first step of protecting. It writes nothing and starts nothing.
    pub fn candidates(&self, selection: &Selection, registered: &[Registered]) -> Result<Vec<Candidate>> {
        let state = self.folder().load();
        let (chosen, others) = Search::run(&self.machine, &state).split(selection)?;
        // Protected entries say what they are, even if the state is lost.
        let entries = chosen.iter().chain(&others).flat_map(|config| &config.entries);
        let mut names = Names { bound: BTreeMap::new(), in_use: BTreeSet::new(), registered };
        for (entry, connect) in entries.filter_map(|entry| Some((entry, entry.connect()?))) {
            names.in_use.insert(connect.server.clone());
            names.bound.insert(entry.identity.clone(), connect.server.clone());
        }
        names.bound.extend(state.servers);

        let mut candidates: Vec<Candidate> = Vec::new();
        for config in chosen.iter().filter(|config| self.barred(config, selection).is_none()) {
            for entry in config.chosen(selection).filter(|entry| !self.is_protected(entry)) {
                if candidates.iter().all(|candidate| candidate.identity != entry.identity) {
                    candidates.extend(names.candidate(entry));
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
        let wish = server_name(entry.name());
        let (reach, existing, refusal) = match &entry.kind {
            Kind::Local(command) => (Reach::Local(without_secrets(command)), self.local(entry, command, &wish), None),
            Kind::Remote(_) if entry.disabled => return None,
            Kind::Remote(remote) => {
                let existing = self.remote(entry, remote, &wish);
                let refusal = (remote.needs_client && existing.is_none()).then(|| needs_client(&wish));
                (Reach::Remote { url: remote.url.clone(), headers: remote.headers.clone() }, existing, refusal)
            }
            Kind::Connect(_) | Kind::Unsupported(_) => return None,
        };
        let numbered = (2_u64..).map(|number| format!("{wish}-{number}"));
        let is_free = |name: &String| !self.in_use.contains(name) && self.find(name).is_none();
        let server = existing.or_else(|| std::iter::once(wish.clone()).chain(numbered).find(is_free))?;
        if refusal.is_none() {
            self.in_use.insert(server.clone());
            self.bound.insert(entry.identity.clone(), server.clone());
        }
        Some(Candidate { server, reach, refusal, identity: entry.identity.clone() })
    }

    /// The server that it was before, or one of its name and command that no other entry has claimed.
    fn local(&self, entry: &Entry, command: &[String], wish: &str) -> Option<String> {
        if let Some(name) = self.bound.get(&entry.identity) {
            return self.find(name).is_none_or(|server| !server.remote).then(|| name.clone());
        }
        let same = |server: &&Registered| !server.remote && !server.has_secrets && same_words(&server.target, command);
        self.find(wish).filter(same).filter(|_| self.is_unclaimed(wish)).map(|server| server.name.clone())
    }

    /// The entry will lose its URL, so the server must lead to the very same one.
    fn remote(&self, entry: &Entry, remote: &Remote, wish: &str) -> Option<String> {
        let url = std::slice::from_ref(&remote.url);
        let same =
            |server: &&Registered| server.remote && (has_placeholder(&remote.url) || same_words(&server.target, url));
        let before = self.bound.get(&entry.identity).and_then(|name| self.find(name));
        let brings_credentials = !entry.secrets.is_empty() || !remote.headers.is_empty();
        let by_name =
            self.find(wish).filter(|_| remote.needs_client || (!brings_credentials && self.is_unclaimed(wish)));
        before.filter(same).or(by_name.filter(same)).map(|server| server.name.clone())
    }

    fn find(&self, name: &str) -> Option<&Registered> {
        self.registered.iter().find(|server| server.name == name)
    }

    fn is_unclaimed(&self, name: &str) -> bool {
        self.bound.values().all(|bound| bound != name)
    }
}

fn same_words(stored: &[String], own: &[String]) -> bool {
    stored == own || stored == without_secrets(own)
}

/// The entry's own name, unless it would not reach `connect` as it stands.
pub(crate) fn server_name(key: &str) -> String {
    let expands = |letter| "${}%".contains(letter) && (has_placeholder(key) || key.contains('$'));
    let safe = key.trim().chars().map(|letter| if letter.is_control() || expands(letter) { '_' } else { letter });
    let name: String = safe.take(LONGEST_NAME).collect();
    if name.is_empty() { "server".into() } else { name }
}
