//! Says which entries are protected.

use std::collections::BTreeSet;

use crate::config::Config;
use crate::entry::{Entry, Kind};
use crate::identity::needs_client;
use crate::keychain::Marks;
use crate::movable::is_movable;
use crate::search::Search;
use crate::state::State;
use crate::target::same_words;
use crate::verdict::{Judge, Original, Verdict};
use crate::{ClientEntry, ClientFile, Clients, Registered, Result, Selection};

const STANDS_IN: &str =
    "Claude Code takes a protected copy in its place. Another client that reads this file does not.";
const HAS_STALE_COPY: &str = "Claude Code still runs a copy from before this entry changed. Protect it again.";
const IS_COPY: &str = "It stands in for the entry in the project's `.mcp.json`.";
const IS_STALE_COPY: &str = "The entry in the project's `.mcp.json` has changed, and Claude Code still runs this older copy. Protect that entry again.";
const IS_LAST_COPY: &str = "The project's `.mcp.json` no longer has this entry, and Claude Code still runs this copy. \
    Restore it, or protect again, to take it out.";

/// What to say of an entry's marks. Only the gateway knows what is stored for them, and where.
type Explain<'a> = &'a dyn Fn(&Marks) -> Option<String>;

impl Clients {
    pub fn list(&self, selection: &Selection) -> Result<Vec<ClientFile>> {
        self.list_explaining(selection, &|_| None)
    }

    pub fn list_explaining(&self, selection: &Selection, explain: Explain) -> Result<Vec<ClientFile>> {
        let state = self.folder().load();
        let search = Search::including(self, &state, selection);
        // A project's settings file without servers is of no interest. A client without any is.
        let worth_showing = |(config, file): &(&Config, ClientFile)| {
            let is_narrowed = config.project.is_some() || selection.server.is_some() || selection.project.is_some();
            !file.entries.is_empty() || file.problem.is_some() || !is_narrowed
        };
        let files = search
            .chosen(selection)?
            .into_iter()
            .map(|config| (config, self.describe(config, &search.configs, selection, &state, explain)));
        Ok(files.filter(worth_showing).map(|(_, file)| file).collect())
    }

    fn describe(
        &self,
        config: &Config,
        configs: &[Config],
        selection: &Selection,
        state: &State,
        explain: Explain,
    ) -> ClientFile {
        let judge = Judge::new(self, config, configs, state);
        let describe = |entry: &Entry| {
            let verdict = judge.verdict(entry, &Selection::default());
            let stand_in = if let Verdict::Protected(stand_in) = verdict { stand_in } else { None };
            let connect = stand_in.unwrap_or(entry).connect();
            let marks = || {
                let connect = connect.filter(|connect| connect.leads_to(&self.state_folder))?;
                explain(&Marks::of(&connect.server, entry.command(), &entry.surroundings.variables)?)
            };
            let note = match (stand_in, judge.original_of(entry)) {
                (Some(_), _) => Some(STANDS_IN.into()),
                (_, Some(Original::Same)) => Some(IS_COPY.into()),
                (_, Some(Original::Changed)) => Some(IS_STALE_COPY.into()),
                (_, Some(Original::Gone)) => Some(IS_LAST_COPY.into()),
                _ if judge.has_stale_copy(entry) => Some(HAS_STALE_COPY.into()),
                _ => marks(),
            };
            ClientEntry {
                name: config.name_of(entry).into(),
                project: config.project_of(entry).map(|folder| folder.to_string_lossy().into()),
                protected: matches!(verdict, Verdict::Protected(_)),
                orphaned: false,
                former_server: state.servers.get(&entry.identity).cloned(),
                elsewhere: connect.is_some_and(|connect| !connect.leads_to(&self.state_folder)),
                server: connect.map(|connect| connect.server.clone()),
                target: entry.target(),
                disabled: entry.disabled,
                movable: match verdict {
                    Verdict::Wrap(_) => {
                        is_movable(config, entry)
                            || (matches!(&entry.kind, Kind::Remote(remote) if !remote.needs_client)
                                && !entry.secrets.is_empty())
                    }
                    _ => is_movable(config, entry) && self.own_server(config, entry, state).is_some(),
                },
                reason: match verdict {
                    Verdict::Protected(_) => None,
                    Verdict::Mend => connect.map(|connect| {
                        format!("Its launcher, {}, is gone. Protect it again to mend that.", connect.program)
                    }),
                    Verdict::Leave(reason) => Some(reason),
                    Verdict::Wrap(_) | Verdict::Shadow(_) => own_reason(entry),
                },
                note: config.remark(entry).harm.or(note),
                secrets: entry.secrets.clone(),
            }
        };
        let has_direct = config.entries.iter().any(|entry| !self.is_protected(entry));
        ClientFile {
            client: config.client.label.into(),
            client_name: config.client.name.into(),
            path: config.path.to_string_lossy().into(),
            problem: config.document.as_ref().err().cloned(),
            tracked: has_direct && judge.is_tracked(),
            shadowed: has_direct && judge.can_shadow(),
            entries: config.chosen(selection).map(describe).collect(),
        }
    }

    /// The secrets in every entry that is found, chosen or not. They are for redacting, and must never be stored.
    pub fn secret_values(&self, selection: &Selection) -> Result<Vec<String>> {
        let configs = Search::including(self, &self.folder().load(), selection).configs;
        Ok(configs.iter().flat_map(Config::secret_values).collect())
    }

    /// Which servers are also reached around Toolbooth: a server's name, and that of the client that does so.
    pub fn bypasses(&self, registered: &[Registered]) -> Vec<(String, String)> {
        let state = self.folder().load();
        let configs = Search::run(self, &state).configs;
        let routed = configs.iter().flat_map(|config| &config.entries).filter_map(Entry::connect);
        let routed: BTreeSet<_> = routed.map(|connect| &connect.server).collect();
        // A server whose own entries are protected is not the one that a mere lookalike reaches.
        let is_accounted_for = |name: &String| routed.contains(name) && state.servers.values().any(|own| own == name);
        let mut found = BTreeSet::new();
        for config in &configs {
            let judge = Judge::new(self, config, &configs, &state);
            for entry in self.exposed(&config.entries).filter(|entry| judge.stand_in(entry).is_none()) {
                let words = match &entry.kind {
                    Kind::Local(command) => command.as_slice(),
                    Kind::Remote(remote) => std::slice::from_ref(&remote.url),
                    Kind::Connect(_) | Kind::Unsupported(_) => continue,
                };
                let bound = state.servers.get(&entry.identity);
                let reached = registered.iter().filter(|server| match bound {
                    Some(name) => server.name == *name,
                    None => !is_accounted_for(&server.name) && same_words(&server.target, words),
                });
                found.extend(reached.map(|server| (server.name.clone(), config.client.name.to_owned())));
            }
        }
        found.into_iter().collect()
    }
}

fn own_reason(entry: &Entry) -> Option<String> {
    let Kind::Remote(remote) = &entry.kind else { return None };
    remote.needs_client.then(|| needs_client(entry.name()))
}
