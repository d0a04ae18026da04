//! The guard on Toolbooth's own files: a call that would change them or a protected client's config, read Toolbooth's
//! secrets, or run a command that loosens it.
//!
//! It goes by the call's effects, and by what else its arguments name. A program can build a path that neither shows,
//! which is what the lock is for.

mod arguments;
mod commands;

use std::collections::BTreeSet;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

pub use commands::Commands;
use toolbooth_core::visible;
use toolbooth_effects::{Access, Action, Mention, Place, Reach, Reading};
use toolbooth_policy::Resolved;

use crate::alarm::{Alarm, Seen};

/// Further paths are compared as they are written.
const MOST_RESOLVED: usize = 2048;

/// What is guarded. The paths are real ones, and a folder covers its content.
#[derive(Clone)]
pub struct OwnFiles {
    pub places: Arc<Places>,
    /// Of the protected clients.
    pub configs: Arc<[PathBuf]>,
    /// While none is stored, a search of the home folder is harmless.
    pub has_secrets: bool,
}

pub struct Places {
    /// What a call must not change unasked.
    pub files: Vec<PathBuf>,
    /// What it must not read unasked.
    pub private: Vec<PathBuf>,
    /// The folder of stored secrets, which a search of a folder above it must not reach.
    pub secrets: PathBuf,
    pub commands: Arc<Commands>,
}

/// What one call names.
#[derive(Default)]
pub struct Named {
    to_resolve: BTreeSet<Reach>,
    changed: BTreeSet<String>,
    read: BTreeSet<String>,
    /// Why the call asks, whatever its paths are.
    suspect: Option<String>,
    has_paths: bool,
    may_change: bool,
}

impl Named {
    pub fn find(call: &Seen, directory: Option<&Path>, own: &OwnFiles) -> Self {
        let mut named = Self { may_change: arguments::may_change(call), ..Self::default() };
        arguments::each_mention(call, directory, &mut |mention| {
            named.note(&mention, own);
            if let Mention::Path(reach) = mention
                && named.to_resolve.len() < MOST_RESOLVED
            {
                named.to_resolve.insert(reach);
            }
        });
        named
    }

    pub fn with_effects(mut self, reading: &Reading, own: &OwnFiles) -> Self {
        for effect in &reading.effects {
            match &effect.action {
                Action::Path { access, path: Some(path), elsewhere: None, .. } if *access != Access::List => {
                    let changes = *access != Access::Read;
                    self.note_path(&Reach { path: path.clone(), pattern: String::new(), changes, is_deep: false }, own);
                }
                Action::Command { words, .. }
                    if Path::new(&words[0]).file_stem().is_some_and(|name| name.eq_ignore_ascii_case("toolbooth")) =>
                {
                    self.note_command(&words[1..], true, own);
                }
                _ => {}
            }
        }
        for mention in &reading.mentions {
            match mention {
                Mention::Path(reach) if !self.may_change => {
                    self.note_path(&Reach { changes: false, ..reach.clone() }, own)
                }
                _ => self.note(mention, own),
            }
        }
        self
    }

    /// The paths whose real paths `check` needs.
    pub fn paths(&self) -> impl Iterator<Item = PathBuf> {
        self.to_resolve.iter().map(|reach| reach.path.as_str().into())
    }

    /// Without `resolved`, the disk has not answered, and any of the paths may be a link.
    pub fn check(mut self, call: &Seen, resolved: Option<&Resolved>, own: &OwnFiles) -> Option<Alarm> {
        for reach in std::mem::take(&mut self.to_resolve) {
            if let Some(real) = resolved.and_then(|resolved| resolved.get(Path::new(&reach.path))) {
                self.note_path(&Reach { path: Place::spell(real), ..reach }, own);
            }
        }
        let Self { changed, read, suspect, has_paths, .. } = self;
        let is_unseen = has_paths && resolved.is_none();
        let unseen = || "Its paths could not be looked up in time, so it may reach Toolbooth's own files.".into();
        if let Some(message) = is_unseen.then(unseen).or(suspect) {
            let key = format!("call {}", blake3::hash(call.arguments.as_bytes()));
            return Some(Alarm { message, key, calls: Vec::new() });
        }
        let message = match visible(changed.first().or(read.first())?) {
            file if changed.is_empty() => format!("It may read {file}, where Toolbooth keeps secrets or your history."),
            file => format!("It may change {file}, which Toolbooth's protection depends on."),
        };
        // A yes to reading a file must not cover changing it.
        let read = read.difference(&changed).map(|path| format!("read {path}"));
        let files: Vec<_> = changed.iter().cloned().chain(read).collect();
        Some(Alarm { message, key: files.join("\n"), calls: Vec::new() })
    }

    fn note(&mut self, mention: &Mention, own: &OwnFiles) {
        match mention {
            Mention::Path(reach) => self.note_path(reach, own),
            Mention::Toolbooth(words) => self.note_command(words, false, own),
            Mention::StateVariable => self.suspect = Some("It may read or change Toolbooth's own files.".into()),
            Mention::TooLong => {
                let why = "This script is so long that Toolbooth cannot tell whether it changes Toolbooth's own files.";
                self.suspect = Some(why.into());
            }
        }
    }

    fn note_command(&mut self, words: &[String], is_program: bool, own: &OwnFiles) {
        let words: Vec<&str> = words.iter().map(String::as_str).collect();
        if let Some(command) = own.places.commands.guarded(&words, is_program) {
            let copies = command == "export" || command == "backup";
            let what = if copies { "copies out what Toolbooth keeps" } else { "can change what agents may do" };
            self.suspect = Some(format!("It runs `toolbooth {command:.60}`, which {what}."));
        }
    }

    /// Notes what is guarded of all that it reaches.
    fn note_path(&mut self, reach: &Reach, own: &OwnFiles) {
        self.has_paths = true;
        let (touched, folders, configs) = match reach.changes {
            true => (&mut self.changed, &own.places.files, &*own.configs),
            false => (&mut self.read, &own.places.private, &[][..]),
        };
        for (at, guarded) in folders.iter().chain(configs).enumerate() {
            let counts_from_above =
                reach.changes || !reach.pattern.is_empty() || own.has_secrets && *guarded == own.places.secrets;
            let guarded = Place::spell(guarded);
            // A spelling with `..` comes with one without it.
            if reach.is_within(&guarded) && !reach.path.contains("/../") && touched.len() < MOST_RESOLVED {
                touched.insert(reach.path.clone());
            } else if counts_from_above && reach.comes_down_to(&guarded, at < folders.len()) {
                touched.insert(guarded);
            }
        }
    }
}

/// Takes each `..` out with the name before it, and follows no link.
pub fn without_dots(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for component in path.components() {
        match component {
            Component::ParentDir => drop(plain.pop()),
            _ => plain.push(component),
        }
    }
    plain
}
