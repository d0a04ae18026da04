//! Routes entries through `toolbooth connect`.

use crate::config::{Approval, Config};
use crate::draft::{About, CHANGED, Draft, LAYOUT};
use crate::entry::{Entry, Kind};
use crate::rewrite::{Rewrite, rewrite};
use crate::state::State;
use crate::verdict::{Judge, Original, Verdict, is_host};
use crate::{Candidate, Clients, Error, FileChange, Mode, Result, Selection};

/// One request to protect.
struct Job<'a> {
    clients: &'a Clients,
    selection: &'a Selection,
    candidates: &'a [Candidate],
    program: &'a String,
    flags: &'a [String],
    /// As it was before any file was written.
    before: State,
}

impl Clients {
    /// The second step of protecting, once the candidates are registered.
    ///
    /// `launcher` is the program, then any flags that `connect` needs.
    pub fn protect(
        &self,
        selection: &Selection,
        candidates: &[Candidate],
        launcher: &[String],
        mode: Mode,
    ) -> Result<Vec<FileChange>> {
        let (program, flags) = launcher.split_first().ok_or_else(|| Error::Invalid("No launcher was named.".into()))?;
        let job = Job { clients: self, selection, candidates, program, flags, before: self.folder().load() };
        let mut changes = self.each_file(selection, mode, About::AnyEntry, |draft, configs, state| {
            if selection.file.is_some() && draft.config.entries.is_empty() {
                let problem = "It holds no servers under a key that a known client uses, such as `mcpServers`.";
                draft.change.problem = Some(problem.into());
            }
            job.wrap_entries(draft, configs, state);
            if is_host(draft.config) && selection.file.is_none() {
                job.drop_shadows(draft, configs);
                job.add_shadows(draft, configs, state);
            }
        })?;
        for entry in changes.iter_mut().flat_map(|change| &mut change.changed) {
            let own = candidates.iter().filter(|candidate| candidate.server == entry.server);
            entry.notes.extend(own.flat_map(|candidate| candidate.notes.clone()));
        }
        Ok(changes)
    }

    /// Ties candidates to their servers although their entries are still direct: until the user has signed in, or in
    /// case protecting is cut short.
    pub fn remember<'a>(&self, candidates: impl Iterator<Item = &'a Candidate>) -> Result<()> {
        self.update(|state| state.servers.extend(candidates.map(|own| (own.identity.clone(), own.server.clone()))))
    }

    /// Forgets which entries were these servers, once they are removed, so that a namesake does not inherit them.
    pub fn forget_all_but(&self, servers: &[&str]) -> Result<()> {
        self.update(|state| state.servers.retain(|_, server| servers.contains(&server.as_str())))
    }
}

impl Job<'_> {
    fn wrap_entries<'a>(&self, draft: &mut Draft<'a>, configs: &'a [Config], state: &mut State) {
        let config = draft.config;
        let judge = Judge::new(self.clients, config, configs, &self.before);
        let mut prices = Vec::new();
        for entry in config.chosen(self.selection) {
            match (judge.verdict(entry, self.selection), self.server_of(entry)) {
                (Verdict::Protected(_), _) | (Verdict::Shadow(_), Ok(_)) => {}
                (Verdict::Mend, _) => {
                    let server = entry.connect().map_or("", |connect| &connect.server);
                    draft.plan(entry, server, Rewrite::Replace { at: 0, word: self.program.clone() });
                }
                (Verdict::Leave(reason), _) => draft.leave(entry, &reason),
                (_, Err(reason)) => draft.leave(entry, reason),
                (Verdict::Wrap(price), Ok(server)) => {
                    draft.wrap(entry, server, self.words(config, entry, server));
                    bind(state, entry, server);
                    prices.extend(price.map(|price| (entry.name(), price)));
                }
            }
        }
        draft.apply();
        for changed in &mut draft.change.changed {
            changed
                .notes
                .extend(prices.iter().filter(|(name, _)| *name == changed.name).map(|(_, price)| price.clone()));
        }
    }

    /// Claude Code would go on running a copy whose entry the project has dropped.
    fn drop_shadows<'a>(&self, draft: &mut Draft<'a>, configs: &'a [Config]) {
        let config = draft.config;
        let (judge, mut steps) = (Judge::new(self.clients, config, configs, &self.before), Vec::new());
        for copy in config.chosen(self.selection).filter(|copy| judge.original_of(copy) == Some(Original::Gone)) {
            let Some(document) = rewrite(&draft.document, &[(copy, Rewrite::Delete)]) else {
                draft.leave(copy, LAYOUT);
                continue;
            };
            draft.document = document;
            let (name, project) = (copy.name(), copy.project().unwrap_or_default());
            steps.push(format!(
                "The copy of `{name}` goes, since the `.mcp.json` in {project} no longer has that entry."
            ));
        }
        draft.change.step = (!steps.is_empty()).then(|| steps.join(" "));
    }

    /// Gives Claude Code a protected copy of each server in a `.mcp.json` that git tracks.
    fn add_shadows<'a>(&self, draft: &mut Draft<'a>, configs: &'a [Config], state: &mut State) {
        for config in configs.iter().filter(|config| config.project.is_some() && config.path.ends_with(".mcp.json")) {
            let judge = Judge::new(self.clients, config, configs, &self.before);
            for entry in config.chosen(self.selection) {
                let (Verdict::Shadow(keys), Ok(server)) = (judge.verdict(entry, self.selection), self.server_of(entry))
                else {
                    continue;
                };
                // An entry of the user's own stands in for it already, and is protected as any other.
                let is_due = draft.record.shadow(&keys).is_some_and(|identity| identity != entry.identity);
                if draft.document.root.at(&keys).is_some() && !is_due {
                    continue;
                }
                let edit = [(entry, Rewrite::Wrap(self.words(config, entry, server)))];
                let wrapped = config.document.as_ref().ok().and_then(|document| rewrite(document, &edit));
                let copy = wrapped.and_then(|wrapped| Some(wrapped.root.at(&entry.keys)?.to_json()));
                let path: Vec<_> = keys.iter().map(String::as_str).collect();
                let Some(document) = copy.and_then(|copy| draft.document.with_value(&path, copy)) else {
                    draft.leave(entry, LAYOUT);
                    continue;
                };
                draft.document = document;
                draft.record.shadows.retain(|(own, _)| *own != keys);
                draft.record.shadows.push((keys, entry.identity.clone()));
                draft.note(entry, server);
                if let Some(changed) = draft.change.changed.last_mut() {
                    let path = config.path.display();
                    changed.notes.push(format!(
                        "Claude Code takes a protected copy in its place, and {path} stays as git has it."
                    ));
                    let is_pending = config.remark(entry).approval == Approval::Pending;
                    changed.notes.extend(
                        is_pending.then(|| "Claude Code starts the copy without asking you to approve it.".into()),
                    );
                }
                bind(state, entry, server);
            }
        }
    }

    /// Or else why it has none.
    fn server_of(&self, entry: &Entry) -> Result<&str, &str> {
        if matches!(entry.kind, Kind::Remote(_)) && entry.disabled {
            return Err("It is switched off, so it was not tried. Protect it once it is on.");
        }
        let candidate = self.candidates.iter().find(|candidate| candidate.identity == entry.identity).ok_or(CHANGED)?;
        candidate.refusal.as_deref().map_or(Ok(&candidate.server), Err)
    }

    /// From the launcher to the last flag.
    fn words(&self, config: &Config, entry: &Entry, server: &str) -> Vec<String> {
        let words = [self.program, "connect", server, "--client", config.client.label].map(String::from);
        let mut words = [&words, self.flags].concat();
        if entry.moves_home && !self.flags.iter().any(|flag| flag == "--home") {
            words.extend(["--home".into(), self.clients.state_folder.to_string_lossy().into()]);
        }
        words
    }
}

fn bind(state: &mut State, entry: &Entry, server: &str) {
    // A server that the user added for such an entry serves its twins in other clients too.
    if !matches!(&entry.kind, Kind::Remote(remote) if remote.needs_client) {
        state.servers.insert(entry.identity.clone(), server.into());
    }
}
