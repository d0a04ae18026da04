//! The files that hooks go in on this machine.

use std::path::PathBuf;

use super::command::Command;
use super::script;
use super::table::{AGENTS, Agent, Form};
use crate::document::{Document, Format};
use crate::machine::below;
use crate::platform::Platform;
use crate::state::State;
use crate::table::{self, Client, OTHER};
use crate::{Clients, disk, patient};

pub(super) struct Site {
    pub agent: &'static Agent,
    pub client: &'static Client,
    pub path: PathBuf,
    pub real: PathBuf,
    answers: bool,
    /// The client is in use here, or has had its hooks put here.
    pub is_used: bool,
    pub command: Command,
}

impl Clients {
    /// Every place of every client, in use or not.
    pub(super) fn sites(&self, state: &State) -> Vec<Site> {
        let machine = self.machine.remembering(state);
        let our_folders: Vec<_> = state.hooks.values().flat_map(|record| &record.folders).collect();
        let shows_use = |sign: &&str| {
            let is_ours = |start: &PathBuf| our_folders.contains(&start);
            machine.starts(sign).into_iter().filter(|(start, _)| !is_ours(start)).any(|(start, rest)| {
                let rest = rest.to_owned();
                let exists = move |start: &PathBuf| below(start.clone(), &rest).iter().any(|path| path.exists());
                patient::each(&[start], exists) == [Some(true)]
            })
        };
        let mut found = Vec::new();
        for agent in &AGENTS {
            for (place, signs) in agent.sites {
                let is_used = signs.iter().any(shows_use);
                let paths = machine.expand(place).into_iter().flat_map(|path| files_at(agent, path, machine.platform));
                found.extend(paths.map(|path| (agent, path, is_used)));
            }
            // The variable that led to one of these may not be set now.
            let recorded = state.hooks.iter().filter(|(_, record)| record.client == agent.label);
            found.extend(recorded.map(|(path, _)| (agent, path.into(), true)));
        }
        let paths: Vec<_> = found.iter().map(|(_, path, _)| path.clone()).collect();
        let mut sites: Vec<Site> = Vec::new();
        for ((agent, path, is_used), real) in found.into_iter().zip(patient::each(&paths, |path| disk::real(path))) {
            let answers = real.is_some();
            let real = real.unwrap_or_else(|| path.clone());
            match sites.iter_mut().find(|site| site.agent.label == agent.label && site.real == real) {
                Some(known) => known.is_used |= is_used,
                None => sites.push(Site {
                    agent,
                    client: table::client(agent.label).unwrap_or(&OTHER),
                    path,
                    real,
                    answers,
                    is_used,
                    command: Command::new(self, agent.runs_as.unwrap_or(agent.label)),
                }),
            }
        }
        sites
    }
}

fn files_at(agent: &Agent, place: PathBuf, platform: Platform) -> Vec<PathBuf> {
    if agent.form != Form::Scripts {
        return vec![place];
    }
    let suffix = if platform == Platform::Windows { ".ps1" } else { "" };
    agent.before.iter().chain(agent.after).map(|event| place.join(format!("{event}{suffix}"))).collect()
}

impl Site {
    pub fn key(&self) -> String {
        self.path.to_string_lossy().into()
    }

    /// Absent if there is no such file.
    pub fn read(&self) -> Result<Option<Vec<u8>>, String> {
        if self.answers { disk::read_if_there(&self.path) } else { Err(patient::UNANSWERED.into()) }
    }

    /// Fails too if the client would pass over the file, and every hook in it.
    pub fn settings(&self, bytes: Option<&[u8]>) -> Result<Document, String> {
        let document = Document::read(bytes.unwrap_or_default(), Format::Json)?;
        let is_strict = matches!(self.agent.form, Form::Claude | Form::Codex) && !document.text.trim().is_empty();
        match serde_json::from_str::<serde::de::IgnoredAny>(&document.text) {
            Err(error) if is_strict => Err(format!(
                "It has a comment or a trailing comma near line {}, so {} does not read it. Take that out and try again.",
                error.line(),
                self.client.name
            )),
            _ => Ok(document),
        }
    }

    /// What the file should hold, if all of it is ours.
    pub fn script(&self) -> Option<String> {
        match self.agent.form {
            Form::Plugin => Some(script::plugin(&self.command)),
            Form::Scripts => {
                let is_before = self.agent.before.iter().any(|event| self.path.file_stem() == Some(event.as_ref()));
                Some(script::for_cline(&self.command, &self.path, is_before))
            }
            _ => None,
        }
    }
}
