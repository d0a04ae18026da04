//! What a server seems to need, from its command line, its variables and its past calls. It only suggests.

use std::path::{Path, PathBuf};

use crate::host::Host;
use crate::profile::{Access, Profile};
use crate::runtime::Runtime;
use crate::site::{Site, absolute, home, real};
use crate::start::{Start, is_among, name_of};

/// A server that has fetched from more sites than this is one for fetching from anywhere.
const MANY_HOSTS: usize = 12;
const MAX_NEEDS: usize = 40;
/// Everyone's, so a file in one is proposed by itself.
const SHARED: &str = "/tmp /var/tmp /var /opt /srv /mnt /media /run";

#[derive(Clone, Debug, PartialEq)]
pub enum Right {
    Path(Access, PathBuf),
    Host(Host),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Need {
    pub right: Right,
    /// A few words, for the user.
    pub why: String,
    /// It cannot start without it.
    pub is_essential: bool,
}

pub struct Proposal<'a> {
    start: &'a Start,
    site: &'a Site,
    profile: &'a Profile,
    runtime: Runtime<'a>,
    needs: Vec<Need>,
    called_hosts: Vec<Host>,
    /// What it names and is not proposed, each with the reason.
    passed_over: Vec<(PathBuf, String)>,
    is_git: bool,
}

impl<'a> Proposal<'a> {
    /// `named` are the variables that were set for this server. `access` is what its tools would need of a folder.
    pub fn new(start: &'a Start, named: &[String], access: Access, site: &'a Site, profile: &'a Profile) -> Self {
        let runtime = Runtime::of(start, profile);
        let mut proposal = Self {
            start,
            site,
            profile,
            runtime,
            needs: Vec::new(),
            called_hosts: Vec::new(),
            passed_over: Vec::new(),
            is_git: false,
        };
        proposal.see_own_code();
        let words = start.words();
        for (before, word) in words.iter().zip(words.iter().skip(1)) {
            let value =
                word.split_once('=').filter(|(name, _)| !name.contains('/')).map_or(word.as_str(), |(_, value)| value);
            // `uv run` keeps an environment in its project.
            let is_project = start.runs(&["uv"]).is_some() && is_among(before, "--directory --project");
            let why = if is_project { "Its own code" } else { "In its command" };
            proposal.see_value(value, if is_project { Access::Write } else { access }, why, is_project);
        }
        for (name, value) in named.iter().filter_map(|name| start.environment.get_key_value(name)) {
            let is_secret = ["CRED", "KEY", "CERT", "CONFIG", "TOKEN"].iter().any(|sign| name.contains(sign));
            let is_ignored = name.ends_with("PATH") && value.contains(':') || name.to_lowercase().ends_with("_proxy");
            if !is_ignored && name != "PATH" && (value.starts_with(['/', '~']) || value.contains("://")) {
                proposal.see_value(
                    value,
                    if is_secret { Access::Read } else { access },
                    &format!("In its variable {name}"),
                    false,
                );
            }
        }
        proposal.is_git = words.iter().any(|word| {
            is_among(
                name_of(Path::new(word)).split(['@', '=']).next().unwrap_or_default(),
                "mcp-server-git mcp_server_git",
            )
        });
        if proposal.is_git {
            for settings in
                [".gitconfig", ".config/git/config"].map(|name| home().join(name)).iter().filter(|path| path.is_file())
            {
                proposal.add(Right::Path(Access::Read, settings.clone()), "Your name, for its commits", false);
            }
        }
        proposal
    }

    pub fn see_registry(&mut self, host: Host) {
        self.add(Right::Host(host), "Where its package comes from", true);
    }

    /// A path that a call used, in a client's project.
    pub fn see_call_path(&mut self, path: &Path, access: Access, project: Option<&Path>) {
        let is_repository = |folder: &&Path| folder.join(".git").exists();
        let around = [project.filter(|project| path.starts_with(project)), path.ancestors().find(is_repository)];
        let nearest = if path.is_dir() { Some(path) } else { path.parent() };
        let mut places = around.into_iter().chain([nearest, Some(path)]).flatten().filter(|place| place.exists());
        // An agent chose these, so the user's keys and settings are never among them.
        let is_private = |place: &Path| {
            place.starts_with("/etc")
                || place.strip_prefix(home()).is_ok_and(|rest| rest.to_string_lossy().starts_with('.'))
        };
        if let Some(place) = places.find(|place| !is_wide(&real(place))).filter(|place| !is_private(&real(place))) {
            let why =
                if access == Access::Write { "Its calls changed files here" } else { "Its calls read files here" };
            self.add(Right::Path(access, place.into()), why, false);
        }
    }

    pub fn see_call_host(&mut self, host: Host) {
        if self.called_hosts.len() <= MANY_HOSTS && !self.called_hosts.contains(&host) {
            self.called_hosts.push(host);
        }
    }

    /// In sentences, what the server may need that only the user can name.
    pub fn advice(&self) -> Vec<String> {
        let proposed = self.needs.iter().filter(|need| !need.is_essential).filter_map(|need| match &need.right {
            Right::Path(_, path) => Some(path),
            Right::Host(_) => None,
        });
        let given = || self.profile.read.iter().chain(&self.profile.write);
        let is_open = |(path, _): &&(PathBuf, String)| !given().any(|own| own.is_dir() && own.starts_with(path));
        let mut advice: Vec<_> = self.passed_over.iter().filter(is_open).map(|(_, reason)| reason.clone()).collect();
        if self.is_git && !proposed.chain(given()).any(|path| path.is_dir()) {
            advice.push(
                "It works on the repositories that its calls name, and none is known yet. Give it each one's folder."
                    .into(),
            );
        }
        advice
    }

    /// What the profile does not give yet, each once.
    pub fn finish(mut self) -> Vec<Need> {
        let mut hosts = std::mem::take(&mut self.called_hosts);
        if let Some(any) = "*".parse::<Host>().ok().filter(|_| hosts.len() > MANY_HOSTS) {
            hosts.retain(|host| !any.matches(host.name(), host.ports()[0]));
            self.add(Right::Host(any), "Its calls reached many sites", false);
        }
        hosts.into_iter().for_each(|host| self.add(Right::Host(host), "Its calls reached it", false));
        self.needs
    }

    /// The project that its script or program is part of.
    fn see_own_code(&mut self) {
        let program =
            || self.start.command.first().filter(|word| word.contains('/')).and_then(|word| self.start.find(word));
        let Some(file) = self.start.script().or_else(program).map(|file| real(&file)) else { return };
        let Some(folder) = file.parent().filter(|folder| !self.runtime.has(folder)) else { return };
        let is_package =
            |folder: &&Path| ["package.json", "pyproject.toml"].iter().any(|name| folder.join(name).exists());
        match folder.ancestors().take_while(|folder| !is_wide(folder)).find(is_package) {
            Some(package) => self.add(Right::Path(Access::Read, package.into()), "Its own code", true),
            None if self.start.script().is_some() && !is_wide(folder) => {
                self.add(Right::Path(Access::Read, folder.into()), "Its script's folder", false)
            }
            None => {}
        }
    }

    fn see_value(&mut self, value: &str, access: Access, why: &str, is_essential: bool) {
        if let Some(host) = Host::of_url(value) {
            return self.add(Right::Host(host), why, is_essential);
        }
        let value = ["sqlite:///", "file://"].iter().find_map(|scheme| value.strip_prefix(scheme)).unwrap_or(value);
        let Some(path) = absolute(value, Some(&self.start.directory)).filter(|_| value.contains(['/', '.', '~']))
        else {
            return;
        };
        if self.runtime.has(&real(&path)) {
            return;
        }
        if path.is_dir() && self.pass_over(real(&path), access, why) {
            return;
        }
        let is_data =
            path.extension().is_some_and(|end| is_among(&end.to_string_lossy(), "db sqlite sqlite3 duckdb jsonl log"));
        let folder = path.parent().filter(|folder| folder.is_dir() && !is_wide(&real(folder)));
        let right = match folder {
            _ if path.is_dir() => Some((access, path.clone())),
            // A database keeps a journal beside its file, and may have yet to make both.
            Some(folder)
                if is_data || !path.exists() && value.starts_with(['/', '~']) && path.extension().is_some() =>
            {
                Some((access, folder.into()))
            }
            _ => path.exists().then(|| (if is_data { access } else { Access::Read }, path.clone())),
        };
        right.into_iter().for_each(|(access, path)| self.add(Right::Path(access, path), why, is_essential));
    }

    /// Whether this folder is one that is never proposed.
    fn pass_over(&mut self, folder: PathBuf, access: Access, why: &str) -> bool {
        let reason = match self.site.objection(&folder, access == Access::Write) {
            _ if folder == home() => {
                "is your whole home, and cannot be given for writing. Name the subfolders that it needs"
            }
            Some(objection) => objection,
            None if is_wide(&folder) => "is too wide to propose. Name the subfolders that it needs",
            None => return false,
        };
        if !self.passed_over.iter().any(|(other, _)| *other == folder) {
            let sentence = format!("{why} is {}, which {reason}.", folder.display());
            self.passed_over.push((folder, sentence));
        }
        true
    }

    fn add(&mut self, right: Right, why: &str, is_essential: bool) {
        let is_given = match &right {
            Right::Host(host) => self.profile.allows(host),
            Right::Path(access, path) => {
                let path = real(path);
                self.profile.access(&path) >= Some(*access)
                    || self.runtime.has(&path)
                    || self.site.objection(&path, *access == Access::Write).is_some()
            }
        };
        if is_given || self.needs.len() >= MAX_NEEDS || self.needs.iter().any(|need| need.right.includes(&right)) {
            return;
        }
        // What is essential stays, since the user may decline the rest.
        self.needs.retain(|need| need.is_essential || !right.includes(&need.right));
        self.needs.push(Need { right, why: why.into(), is_essential });
    }
}

impl Right {
    fn includes(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Path(access, path), Self::Path(wanted, inner)) => {
                access >= wanted && real(inner).starts_with(real(path))
            }
            (Self::Host(host), Self::Host(other)) => host.includes(other),
            _ => false,
        }
    }
}

fn is_wide(folder: &Path) -> bool {
    home().starts_with(folder) || is_among(&folder.to_string_lossy(), SHARED)
}
