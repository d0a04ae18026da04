//! Decides what protecting does with an entry. Listing, registering and rewriting all go by it.

use std::cell::OnceCell;
use std::path::Path;

use crate::config::{Approval, Config};
use crate::entry::{Entry, Kind};
use crate::restrictions::project_key;
use crate::state::State;
use crate::table::Origin;
use crate::{Clients, Selection, disk, patient};

const BY_ITSELF: &str = "Protect this file by itself to do so anyway. In a terminal, name it with `--file`.";
const TRACKED: &str =
    "Git tracks this file, and Toolbooth's launcher would break it for everyone else who uses the repository.";
const MAYBE_TRACKED: &str = "The file lies in a git repository, and `git` could not say whether it is tracked.";
const SYSTEM: &str =
    "This file is the system's, and Toolbooth's launcher would break it for this computer's other users.";
const PLUGIN: &str = "A plugin or an extension brings it, and its next update would undo the change to this file.";
const REFUSED: &str =
    "You have refused it in Claude Code, which would run a protected copy all the same. Approve it there first.";
const PENDING: &str = "You have not approved it in Claude Code, which would run a protected copy without asking. Approve it \
    there, or protect it by itself. In a terminal, name it with `--server` or `--project`.";

pub(crate) enum Verdict<'a> {
    /// Nothing is left to do. An entry that git tracks comes with the one that Claude Code takes in its place.
    Protected(Option<&'a Entry>),
    /// With what that gives up, if anything.
    Wrap(Option<String>),
    /// Its launcher is gone.
    Mend,
    /// A protected copy goes under these keys in Claude Code's own files, and takes its place.
    Shadow(Vec<String>),
    Leave(String),
}

/// How a protected copy stands to the entry that it was made from.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Original {
    Same,
    Changed,
    Gone,
}

/// Judges the entries of one file.
pub(crate) struct Judge<'a> {
    clients: &'a Clients,
    config: &'a Config,
    configs: &'a [Config],
    state: &'a State,
    /// Asking git takes a while, so it is done at most once.
    tracked: OnceCell<Option<bool>>,
}

impl<'a> Judge<'a> {
    pub fn new(clients: &'a Clients, config: &'a Config, configs: &'a [Config], state: &'a State) -> Self {
        Self { clients, config, configs, state, tracked: OnceCell::new() }
    }

    pub fn verdict(&self, entry: &Entry, selection: &Selection) -> Verdict<'a> {
        let remark = self.config.remark(entry);
        if self.clients.is_protected(entry) {
            return remark.leak.map_or(Verdict::Protected(None), Verdict::Leave);
        }
        if let Some(copy) = self.stand_in(entry).filter(|_| selection.file.is_none()) {
            return self
                .hosts()
                .find_map(|host| host.remark(copy).leak)
                .map_or(Verdict::Protected(Some(copy)), Verdict::Leave);
        }
        match (&entry.kind, remark.obstacle) {
            (Kind::Connect(_), None) => return Verdict::Mend,
            (Kind::Unsupported(reason), _) if !matches!(self.config.origin, Origin::Closed(_)) => {
                return Verdict::Leave((*reason).into());
            }
            (_, Some(obstacle)) => return Verdict::Leave(obstacle),
            _ => {}
        }
        let is_named = selection.file.is_some() || selection.server.is_some();
        if let Some(keys) = self.shadow_keys(entry).filter(|_| selection.file.is_none()) {
            return match remark.approval {
                Approval::Refused => Verdict::Leave(REFUSED.into()),
                Approval::Pending if !is_named && selection.project.is_none() => Verdict::Leave(PENDING.into()),
                _ => Verdict::Shadow(keys),
            };
        }
        match (self.caution(), remark.price) {
            (Some(caution), _) if selection.file.is_none() => Verdict::Leave(format!("{caution} {BY_ITSELF}")),
            (_, Some(price)) if !is_named => Verdict::Leave(format!(
                "{price} Protect this entry by itself to accept that. In a terminal, name it with `--server`."
            )),
            (caution, price) => {
                Verdict::Wrap(price.or(caution.filter(|_| self.config.origin != Origin::Own).map(String::from)))
            }
        }
    }

    /// Whether git tracks the file, or may.
    pub fn is_tracked(&self) -> bool {
        self.config.origin == Origin::Own && self.ask_git() != Some(false)
    }

    /// Claude Code keeps one set of its own entries for a whole repository, so only the file at its root fits.
    pub fn can_shadow(&self) -> bool {
        let is_at_root = self
            .config
            .project
            .as_ref()
            .is_some_and(|project| self.config.path == project.join(".mcp.json") && project.join(".git").is_dir());
        is_at_root && self.hosts().next().is_some() && self.is_tracked()
    }

    /// The entry that Claude Code takes in place of one that git tracks, if it is protected and up to date.
    pub fn stand_in(&self, entry: &Entry) -> Option<&'a Entry> {
        let keys = self.local_keys(entry)?;
        let copy_in = |host: &'a Config| {
            let copy = host.entries.iter().find(|copy| copy.keys == keys && self.clients.is_protected(copy))?;
            let made_from = self.state.files.get(&host.key()).and_then(|record| record.shadow(&keys));
            made_from.is_none_or(|identity| identity == entry.identity).then_some(copy)
        };
        self.hosts().map(copy_in).collect::<Option<Vec<_>>>()?.pop().filter(|_| self.is_tracked())
    }

    /// Whether Claude Code takes a copy in its place that was made before it changed.
    pub fn has_stale_copy(&self, entry: &Entry) -> bool {
        let Some(keys) = self.local_keys(entry) else { return false };
        self.hosts().filter(|host| host.entries.iter().any(|copy| copy.keys == keys)).any(|host| {
            let made_from = self.state.files.get(&host.key()).and_then(|record| record.shadow(&keys));
            made_from.is_some_and(|identity| identity != entry.identity)
        })
    }

    /// Absent unless the entry is a copy. What cannot be read just now counts as unchanged.
    pub fn original_of(&self, copy: &Entry) -> Option<Original> {
        let made_from = copy.connect().and(self.state.files.get(&self.config.key()))?.shadow(&copy.keys)?;
        let project = Path::new(copy.project()?);
        let Some(seen) = patient::read(&[project.join(".mcp.json")]).next() else { return Some(Original::Same) };
        Some(match self.configs.iter().find(|config| config.real == seen.real && config.document.is_ok()) {
            Some(config) => match config.entries.iter().find(|entry| entry.name() == copy.name()) {
                Some(entry) if entry.identity == made_from => Original::Same,
                Some(_) => Original::Changed,
                None => Original::Gone,
            },
            None if matches!(seen.bytes, Ok(None)) && project.is_dir() => Original::Gone,
            None => Original::Same,
        })
    }

    /// Why the file is rewritten only if the user names it.
    fn caution(&self) -> Option<&'static str> {
        match self.config.origin {
            Origin::System => Some(SYSTEM),
            Origin::Plugin => Some(PLUGIN),
            _ => self.ask_git().map_or(Some(MAYBE_TRACKED), |tracked| tracked.then_some(TRACKED)),
        }
    }

    fn ask_git(&self) -> Option<bool> {
        *self.tracked.get_or_init(|| disk::is_tracked(&self.config.path))
    }

    fn shadow_keys(&self, entry: &Entry) -> Option<Vec<String>> {
        self.local_keys(entry).filter(|_| self.can_shadow())
    }

    fn local_keys(&self, entry: &Entry) -> Option<Vec<String>> {
        let project = self.config.project.as_ref().filter(|project| self.config.path == project.join(".mcp.json"))?;
        Some(vec!["projects".into(), project_key(&disk::real(project)), "mcpServers".into(), entry.name().into()])
    }

    fn hosts(&self) -> impl Iterator<Item = &'a Config> {
        self.configs.iter().filter(|config| is_host(config))
    }
}

/// Whether it is a file in which Claude Code keeps each project's own servers.
pub(crate) fn is_host(config: &Config) -> bool {
    config.client.label == "claude-code"
        && config.project.is_none()
        && [".claude.json", ".config.json"].iter().any(|name| config.path.ends_with(name))
}

impl Clients {
    /// Whether the entry itself leads to Toolbooth.
    pub(crate) fn is_protected(&self, entry: &Entry) -> bool {
        match &entry.kind {
            Kind::Connect(connect) => {
                !Path::new(&connect.program).is_absolute() || Path::new(&connect.program).exists()
            }
            Kind::Remote(remote) => self.proxy_port.is_some_and(|port| {
                ["127.0.0.1", "localhost", "[::1]"]
                    .iter()
                    .any(|host| remote.url.starts_with(&format!("http://{host}:{port}/")))
            }),
            Kind::Local(_) | Kind::Unsupported(_) => false,
        }
    }
}
