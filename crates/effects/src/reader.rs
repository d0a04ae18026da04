//! The state of one reading: where the call has got to, what was found, and how much work is left.

use std::cell::Cell;
use std::collections::{BTreeSet, HashMap, HashSet};
use std::rc::Rc;

use crate::dialect::Dialect;
use crate::mention::Mention;
use crate::shell::Node;
use crate::site::Site;
use crate::word::{Word, is_mark, shown};
use crate::{
    Action, Change, Disk, Effect, Finding, Hazard, Location, Made, Place, Reading, Server, Span, Target, Unseen, path,
};

/// Of commands within commands, whether by brackets, wrappers, functions or scripts.
const MAX_DEPTH: usize = 48;
/// Work is counted in bytes handled: this much for any call, and some more for each of its bytes.
const BASE_FUEL: usize = 2 << 20;
const FUEL_PER_BYTE: usize = 32;
const MOST_AT_STAKE: usize = 100;
const MAX_LOOKS: usize = 8000;
const MENTIONS_ROOM: usize = 16 << 20;
/// The home folder of another machine, whose real name is not known.
pub const FOREIGN_HOME: &str = "/~";

/// What a subshell inherits and cannot change for its parent.
#[derive(Clone, Default)]
pub struct Scope {
    pub folder: Option<Rc<str>>,
    pub site: Site,
    pub variables: Rc<HashMap<Rc<str>, Rc<[Word]>>>,
    pub functions: Rc<HashMap<Rc<str>, Rc<Node>>>,
    /// `$0`, `$1` and so on. There are none for a line.
    pub arguments: Rc<[Word]>,
    /// How many of the project's own scripts this is inside.
    pub scripts: usize,
    /// In text that is not the call's own, a range would point at the wrong thing.
    pub is_quoted: bool,
    /// Its output goes to another program's arguments, and not to the agent.
    pub is_captured: bool,
    /// What it reads becomes variables, and is not shown.
    pub is_loading: bool,
    /// It runs once for each of several values.
    pub is_repeated: bool,
    /// The first effect of the pipe that this is a stage of.
    pub pipe_start: Option<usize>,
}

pub struct Reader<'a> {
    text: &'a str,
    pub place: &'a Place,
    pub made: &'a Made,
    disk: &'a dyn Disk,
    /// With its links followed.
    pub home: String,
    pub out: Reading,
    pub scope: Scope,
    pub span: Span,
    /// Ends each sentence while a variable is tried as empty.
    pub caveat: &'static str,
    /// Files whose whole text the call has itself written by now.
    pub written: HashMap<String, Rc<str>>,
    pub created: HashSet<String>,
    /// What the call has made sure is a folder.
    pub folders: HashSet<String>,
    /// The folders around `out.moves_to`.
    pub filled: HashSet<String>,
    /// Files that may hold work and were deleted one by one.
    pub deleted: usize,
    /// The last variable of the current command that the line does not set.
    pub unset: Option<String>,
    pub changes: HashMap<String, Option<Rc<[Change]>>>,
    /// The branches that the call has made, and that hold no work of their own.
    pub branches: HashSet<(String, String)>,
    /// The shell that the current line was written for, if a command shows that it is not Bash.
    pub meant_for: Option<Dialect>,
    pub mentions: BTreeSet<Mention>,
    /// How much more may be searched for mentions.
    pub room: usize,
    /// Here-documents, which a later program may take for its code.
    pub documents: Vec<Rc<str>>,
    found: HashSet<(Hazard, String)>,
    located: HashSet<Location>,
    depth: usize,
    fuel: usize,
    looks: Cell<usize>,
    gave_up: bool,
    call: Option<Target>,
}

impl<'a> Reader<'a> {
    pub fn new(text: &'a str, place: &'a Place, server: &Server, made: &'a Made, disk: &'a dyn Disk) -> Self {
        let home = disk.real(&place.home).unwrap_or_else(|| path::normal(&place.home));
        let project = place.projects(&home, &server.folders(place), disk);
        let is_absent = |folder: &String| disk.entry(folder) == crate::Entry::Absent;
        Self {
            text,
            place,
            made,
            disk: if !project.is_empty() && project.iter().all(is_absent) { &Unseen } else { disk },
            home,
            out: Reading { project, is_described: true, only_reads: true, ..Reading::default() },
            scope: Scope {
                folder: path::is_absolute(&place.folder).then(|| place.folder.as_str().into()),
                ..Scope::default()
            },
            span: Span::default(),
            caveat: "",
            written: HashMap::new(),
            created: HashSet::new(),
            folders: HashSet::new(),
            filled: HashSet::new(),
            deleted: 0,
            unset: None,
            changes: HashMap::new(),
            branches: HashSet::new(),
            meant_for: None,
            mentions: BTreeSet::new(),
            room: MENTIONS_ROOM,
            documents: Vec::new(),
            found: HashSet::new(),
            located: HashSet::new(),
            depth: 0,
            fuel: BASE_FUEL.saturating_add(text.len().saturating_mul(FUEL_PER_BYTE)),
            looks: Cell::new(0),
            gave_up: false,
            call: None,
        }
    }

    /// Whether some of the call could not be read.
    pub fn is_lost(&self) -> bool {
        self.gave_up || self.out.findings.iter().any(|finding| finding.hazard == Hazard::Opaque)
    }

    pub fn finish(mut self) -> Reading {
        if self.gave_up {
            self.scope = Scope::default();
            self.opaque("is too long or too deeply nested to be read in full");
        }
        self.out.findings.sort_by_key(|finding| finding.hazard);
        self.out
    }

    /// For one look-up. There is nothing to see on another machine, or after too many.
    pub fn disk(&self) -> &'a dyn Disk {
        if self.is_here() && self.can_look(1) { self.disk } else { &Unseen }
    }

    pub fn can_look(&self, looks: usize) -> bool {
        self.looks.set(self.looks.get() + looks);
        self.looks.get() <= MAX_LOOKS
    }

    pub fn is_here(&self) -> bool {
        self.scope.site == Site::Here
    }

    pub fn is_windows(&self) -> bool {
        self.is_here() && self.place.home.get(1..2) == Some(":")
    }

    pub fn home(&self) -> &str {
        if self.is_here() { &self.home } else { FOREIGN_HOME }
    }

    pub fn elsewhere(&self) -> Option<&str> {
        match &self.scope.site {
            Site::Here => None,
            Site::Host(name) | Site::Container(name) => Some(name),
            Site::Fresh(_) => Some("a new container"),
        }
    }

    /// Whether there is fuel left for this much work.
    pub fn spend(&mut self, work: usize) -> bool {
        self.gave_up |= work > self.fuel;
        self.fuel = self.fuel.saturating_sub(work);
        self.fuel > 0
    }

    pub fn deeper<T: Default>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        if self.depth == MAX_DEPTH || !self.spend(8) {
            self.gave_up = true;
            return T::default();
        }
        self.depth += 1;
        let result = work(self);
        self.depth -= 1;
        result
    }

    /// As in a subshell.
    pub fn apart<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.scope.clone();
        let result = work(self);
        self.scope = outer;
        result
    }

    /// From here on, the scope is another machine's or a container's.
    pub fn enter(&mut self, site: Site) {
        let folder = if matches!(site, Site::Host(_)) { FOREIGN_HOME } else { "/…" };
        self.scope.site = match site {
            Site::Host(name) | Site::Container(name) if name.len() > 255 => Site::Host("\u{1}".into()),
            site => site,
        };
        self.scope.folder = Some(folder.into());
        self.scope.variables = Rc::default();
        self.out.only_reads = false;
    }

    pub fn effect(&mut self, action: Action) {
        self.out.effects.push(Effect { action, span: self.span.clone() });
    }

    pub fn acts_in(&mut self, kind: &'static str, name: &str) {
        let location = Location { kind, name: shown(name) };
        if !name.is_empty() && self.located.insert(location.clone()) {
            self.out.locations.push(location);
        }
    }

    /// `deed` goes on from "This".
    pub fn flag(&mut self, hazard: Hazard, deed: &str, mut target: Target) {
        self.out.only_reads &= hazard == Hazard::SecretFile;
        let mut site = String::new();
        match &self.scope.site {
            Site::Here => {}
            Site::Container(_) | Site::Fresh(_) if matches!(hazard, Hazard::System | Hazard::OutsideProject) => return,
            Site::Fresh(_) if matches!(hazard, Hazard::Opaque | Hazard::StartupFile | Hazard::LoseWork) => return,
            Site::Fresh(_) => {}
            _ if target.names_its_host() => {}
            Site::Host(name) | Site::Container(name) => {
                site =
                    format!(" {} {}", if matches!(self.scope.site, Site::Host(_)) { "on" } else { "in" }, shown(name));
                target.words.push_str(&site);
                target.key = target.key.replacen(':', &format!(":{name}:"), 1);
            }
        }
        // An answer for something unknown must not cover the next unknown thing.
        if target.key.contains(is_mark) || !self.caveat.is_empty() {
            target = self.this_call();
        }
        if self.found.insert((hazard, target.key.clone())) {
            let sentence = format!("This {deed}{site}{}.", self.caveat);
            self.out.findings.push(Finding { hazard, sentence, target, span: self.span.clone() });
        }
    }

    pub fn risks(&mut self, files: &[String]) {
        let room = MOST_AT_STAKE.saturating_sub(self.out.at_stake.len());
        self.out.at_stake.extend(files.iter().take(room).filter(|_| files.len() > 1).cloned());
    }

    /// The project's own scripts compute programs' names all the time, and the agent did not choose that.
    pub fn opaque(&mut self, deed: &str) {
        self.out.only_reads = false;
        if self.scope.scripts == 0 {
            let target = self.this_call();
            self.flag(Hazard::Opaque, deed, target);
        }
    }

    pub fn this_call(&mut self) -> Target {
        self.call.get_or_insert_with(|| Target::call(self.text)).clone()
    }

    /// As a person would name it: from the project, or from the home folder.
    pub fn show(&self, full: &str) -> String {
        let in_project = self.out.project.first().and_then(|project| path::below(full, project));
        shown(&match (in_project.filter(|rest| !rest.is_empty() && self.is_here()), path::below(full, self.home())) {
            (Some(rest), _) => rest.into(),
            (_, Some("")) => "the home folder".into(),
            (_, Some(rest)) => format!("~/{rest}"),
            _ => full.into(),
        })
    }

    pub fn target(&self, kind: &str, full: &str) -> Target {
        Target::new(kind, full, &self.show(full))
    }
}

pub fn command_target(words: &str) -> Target {
    Target::new("command", words, words)
}

pub fn command_in(words: &str, folder: &str) -> Target {
    Target::new("command", &format!("{words} in {folder}"), &format!("{words} in {}", path::name(folder)))
}
