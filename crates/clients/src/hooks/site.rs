//! The files that hooks go in on this machine.

use std::path::PathBuf;

use super::command::Command;
use super::script;
use super::table::{AGENTS, Agent, Form};
use crate::document::{Document, Format};
use crate::platform::Platform;
use crate::state::State;
use crate::table::{self, Client, OTHER};
use crate::{Clients, disk};

pub(super) struct Site {
    pub agent: &'static Agent,
    pub client: &'static Client,
    pub path: PathBuf,
    /// The client is in use here, or has had its hooks put here.
    pub is_used: bool,
    pub command: Command,
}

impl Clients {
    /// Every place of every client, in use or not.
    pub(super) fn sites(&self, state: &State) -> Vec<Site> {
        let machine = self.machine.remembering(state);
        let is_our_folder = |path: &PathBuf| state.hooks.values().any(|record| record.folders.contains(path));
        let mut sites: Vec<Site> = Vec::new();
        for agent in &AGENTS {
            let mut found = Vec::new();
            for (place, signs) in agent.sites {
                let mut signs = signs.iter().flat_map(|sign| machine.expand(sign));
                let is_used = signs.any(|sign| sign.exists() && !is_our_folder(&sign));
                let paths = machine.expand(place).into_iter().flat_map(|path| files_at(agent, path, machine.platform));
                found.extend(paths.map(|path| (path, is_used)));
            }
            // The variable that led to one of these may not be set now.
            let recorded = state.hooks.iter().filter(|(_, record)| record.client == agent.label);
            found.extend(recorded.map(|(path, _)| (path.into(), true)));
            for (path, is_used) in found {
                let is_same = |site: &&mut Site| site.agent.label == agent.label && disk::same_place(&site.path, &path);
                match sites.iter_mut().find(is_same) {
                    Some(known) => known.is_used |= is_used,
                    None => sites.push(Site {
                        agent,
                        client: table::client(agent.label).unwrap_or(&OTHER),
                        path,
                        is_used,
                        command: Command::new(self, agent.runs_as.unwrap_or(agent.label)),
                    }),
                }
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
