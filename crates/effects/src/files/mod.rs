//! What it means to touch a path, whichever tool or program does it.

mod deletion;
mod judge;
mod kinds;
mod mentions;
mod search;
mod walk;
mod work_trees;

pub use kinds::{is_credential_name, is_rebuilt, is_rebuilt_if_ignored as is_output_name, is_secret_name};
pub use mentions::followed;
pub use search::Search;

use crate::address::host_of;
use crate::reader::Reader;
use crate::site::Site;
use crate::word::{UNSET, Word, is_mark, is_open_mark, shown, unmarked};
use crate::{Access, Action, Entry, Hazard, Target, path};

/// No system opens a longer one.
const LONGEST_PATH: usize = 4096;

#[derive(Clone, Copy, PartialEq)]
pub enum Touch {
    List,
    ListAll,
    /// A program uses the file, and shows nothing of it.
    Load,
    /// The same, for all that is below a folder.
    Scan,
    Read,
    /// Reads all that is below it too.
    Copy,
    Send,
    Write,
    Edit,
    Append,
    /// Changes a database's file, which the hazards of data cover.
    Rows,
    /// Makes it if it is absent, and otherwise leaves it.
    Create,
    Empty,
    /// Changes things in or below it, and not its text: modes, or what is unpacked there.
    Fill,
    Delete,
    DeleteAll,
    MoveAway,
}

impl Touch {
    fn access(self) -> Access {
        match self {
            Self::List | Self::ListAll => Access::List,
            Self::Load | Self::Scan | Self::Read | Self::Copy | Self::Send => Access::Read,
            Self::Delete | Self::DeleteAll | Self::MoveAway => Access::Delete,
            _ => Access::Write,
        }
    }

    fn changes(self) -> bool {
        matches!(self.access(), Access::Write | Access::Delete)
    }

    fn is_recursive(self) -> bool {
        matches!(
            self,
            Self::ListAll | Self::Scan | Self::Copy | Self::Send | Self::Fill | Self::DeleteAll | Self::MoveAway
        )
    }

    fn verb(self) -> &'static str {
        match self {
            Self::List | Self::ListAll | Self::Load | Self::Scan | Self::Read => "reads",
            Self::Copy => "copies",
            Self::Send => "sends",
            Self::Write => "writes",
            Self::Edit | Self::Fill | Self::Rows => "changes",
            Self::Append => "adds to",
            Self::Create => "creates",
            Self::Empty => "empties",
            Self::Delete | Self::DeleteAll => "deletes",
            Self::MoveAway => "moves",
        }
    }
}

impl Reader<'_> {
    /// The absolute path, as written. Nothing if even its start is unknown.
    pub fn locate(&self, word: &Word) -> Option<String> {
        self.absolute(word).map(|full| path::normal(&full))
    }

    pub(crate) fn absolute(&self, word: &Word) -> Option<String> {
        if word.text.starts_with(is_open_mark) || word.text.len() > LONGEST_PATH {
            return None;
        }
        let here = self.scope.folder.as_deref().unwrap_or(&self.place.folder);
        let text = if self.is_windows() { path::as_on_windows(&word.text, here)? } else { word.text.clone() };
        let full = if path::is_absolute(&text) { text } else { path::join(self.scope.folder.as_deref()?, &text) };
        (full.len() <= LONGEST_PATH).then_some(full)
    }

    pub fn touch(&mut self, how: Touch, word: &Word) {
        if word.text.is_empty() || word.text == "-" || !self.spend(64) {
            return;
        }
        let how = if how == Touch::Read && self.scope.is_loading { Touch::Load } else { how };
        if how.changes() && word.text.contains(UNSET) {
            self.touch_if_empty(how, word);
        }
        let Some(written) = self.absolute(word) else { return self.touch_unresolved(how, word) };
        let full = path::normal(&written);
        if kinds::is_stream(&full)
            || self.is_windows() && path::name(&full).eq_ignore_ascii_case("nul")
            || !self.spend(full.len() * 4)
        {
            return;
        }
        if let Some(socket) = full.strip_prefix("/dev/tcp/").or(full.strip_prefix("/dev/udp/")) {
            return self.request(socket);
        }
        self.out.only_reads &= !how.changes();
        self.mention_reach(how, word, &written);
        if let Site::Fresh(mounts) = self.scope.site.clone() {
            for (inside, ours) in mounts.iter() {
                let Some(rest) = path::below(&full, inside) else { continue };
                self.apart(|this| {
                    this.scope.site = Site::Here;
                    this.touch(how, &word.with_text(path::join(ours, rest)));
                });
            }
        } else if written.contains(is_mark) {
            // A `..` may have taken the unknown part out of `full`, though that part may hold several names.
            self.touch_partly_known(how, word, &full);
        } else if word.is_pattern && path::has_wildcard(&full) {
            self.touch_pattern(how, word, &full);
        } else {
            self.touch_named(how, word, &written);
        }
    }

    /// Where the effect's path does not tell all that may be reached.
    fn mention_reach(&mut self, how: Touch, word: &Word, written: &str) {
        // What is copied or moved to a path may be a folder.
        let is_deep = how.is_recursive() && how != Touch::Fill || how == Touch::Write;
        let is_guess = !self.caveat.is_empty() || self.scope.scripts > 0 && !word.is_known();
        let is_inexact = is_deep || word.is_pattern || written.contains(is_mark) || !self.is_here();
        if is_inexact && !is_guess && how.access() != Access::List {
            self.mention_path(written, how.changes(), is_deep);
        }
    }

    fn touch_named(&mut self, how: Touch, word: &Word, written: &str) {
        let real = self.touch_one(how, word, written);
        if matches!(how, Touch::Delete | Touch::DeleteAll) {
            self.deletes_named(how == Touch::DeleteAll, &real);
        }
    }

    fn touch_if_empty(&mut self, how: Touch, word: &Word) {
        let text = word.text.replace(UNSET, "");
        let moves_to_the_root = word.text.starts_with(UNSET) && text.starts_with('/') && self.scope.scripts == 0;
        if moves_to_the_root || how == Touch::DeleteAll && (text.ends_with('/') || text.ends_with('*')) {
            let outer = std::mem::replace(&mut self.caveat, ", if a variable in it is empty");
            self.touch(how, &word.with_text(text));
            self.caveat = outer;
        }
    }

    pub fn record_unjudged(&mut self, how: Touch, full: &Word) {
        let path = full.is_known().then(|| path::normal(&full.text));
        self.record(how, full, path.as_deref(), how.is_recursive());
    }

    fn record(&mut self, how: Touch, word: &Word, path: Option<&str>, is_recursive: bool) {
        let within = path.is_none().then(|| self.folder_around(word)).flatten();
        let (written, elsewhere) = (unmarked(&word.text), self.elsewhere().map(unmarked));
        self.effect(Action::Path {
            access: how.access(),
            path: path.map(Into::into),
            written,
            is_recursive,
            elsewhere,
            within,
        });
    }

    /// The real folder that a partly known path cannot leave.
    fn folder_around(&self, word: &Word) -> Option<String> {
        let full = self.absolute(word).filter(|full| self.is_here() && !full.contains(is_open_mark))?;
        let (known, rest) =
            full.split_at(full.find(|letter| is_mark(letter) || word.is_pattern && "*?[".contains(letter))?);
        let folder = &known[..=known.rfind('/')?];
        (!rest.contains("..")).then(|| self.disk().real(folder).unwrap_or_else(|| path::normal(folder)))
    }

    fn touch_unresolved(&mut self, how: Touch, word: &Word) {
        self.out.only_reads &= !how.changes();
        self.record(how, word, None, how.is_recursive());
        if word.text.len() > LONGEST_PATH {
            return if how.changes() || word.text.contains("/../") {
                self.opaque("names a path that is too long to be read")
            };
        }
        self.judge_name(how, &word.text);
        let deed = match how {
            Touch::DeleteAll => "deletes a folder whose name is known only when it runs",
            Touch::Delete if self.scope.is_repeated => "deletes files whose names are known only when it runs",
            _ => return,
        };
        if self.scope.scripts == 0 && !kinds::is_rebuilt(&word.text) {
            let target = self.this_call();
            self.flag(Hazard::LoseWork, deed, target);
        }
    }

    fn touch_partly_known(&mut self, how: Touch, word: &Word, full: &str) {
        self.record(how, word, None, how.is_recursive());
        self.judge(how, full);
        if self.scope.scripts == 0 && (how == Touch::DeleteAll || how == Touch::Delete && self.scope.is_repeated) {
            self.deletes_unseen(&full.replace(is_mark, "*"), full);
        }
    }

    fn touch_pattern(&mut self, how: Touch, word: &Word, pattern: &str) {
        let (folder, deletes) = (path::split_pattern(pattern).0, matches!(how, Touch::Delete | Touch::DeleteAll));
        if deletes && self.is_temporary_root(folder) && path::name(pattern).trim_matches(['*', '.']).is_empty() {
            let deed = format!("deletes everything in {folder}, which other programs use too");
            self.flag(Hazard::OutsideProject, &deed, self.target("folder", folder));
        }
        // Neither shows any contents, so the folder says enough. So it does for what a variable only might be.
        let found = if matches!(how, Touch::List | Touch::Load) && pattern.contains("**") || !self.caveat.is_empty() {
            None
        } else {
            self.matching(pattern)
        };
        match found {
            Some(found) if !found.is_empty() => {
                let found: Vec<String> = found.iter().map(|full| self.touch_one(how, word, full)).collect();
                if deletes {
                    self.deletes_many(how == Touch::DeleteAll, pattern, &found);
                }
            }
            // A pattern that fits nothing is a name, as `app/[id]` mostly is.
            Some(_) => self.touch_named(how, word, pattern),
            None if !pattern.contains(['*', '?']) => self.touch_named(how, word, pattern),
            None => {
                let real = self.disk().real(folder);
                self.record(how, word, Some(real.as_deref().unwrap_or(folder)), true);
                self.judge(how, pattern);
                if deletes {
                    self.deletes_unseen(pattern, pattern);
                }
            }
        }
    }

    /// Gives the path with its links followed.
    fn touch_one(&mut self, how: Touch, word: &Word, written: &str) -> String {
        let full = path::normal(written);
        let name = written.rsplit('/').next().unwrap_or_default();
        // Deleting a link leaves what it leads to.
        let real = match path::parent(written)
            .filter(|_| how.access() == Access::Delete && !matches!(name, "" | "." | ".."))
        {
            Some(parent) => self.disk().real(parent).map(|parent| path::join(&parent, name)),
            None => self.disk().real(written),
        };
        let real = real.unwrap_or_else(|| full.clone());
        self.spend(real.len() * 4);
        self.record(how, word, Some(&real), how.is_recursive());
        if real != full && path::name(&real) != path::name(&full) {
            self.judge_name(how, &full);
        }
        self.judge(how, &real);
        // Some servers drop a `..` before the system can follow the link in front of it.
        if let Some(other) =
            written.contains("/../").then(|| self.disk().real(&full)).flatten().filter(|other| *other != real)
        {
            self.judge(how, &other);
        }
        if how == Touch::Empty {
            self.empties(&real);
        }
        if matches!(how, Touch::Write | Touch::Append | Touch::Create | Touch::Empty | Touch::Rows) {
            self.note_new(&real);
        }
        real
    }

    /// If nothing is at the path, it is about to be made, with the folders that lead to it.
    pub fn note_new(&mut self, real: &str) {
        let absent = path::ancestors(real).take(16).take_while(|folder| self.disk().entry(folder) == Entry::Absent);
        for new in absent.collect::<Vec<_>>() {
            if self.created.insert(new.into()) {
                self.out.creates.push(new.into());
            }
        }
    }

    /// `mv`, and the tools like it.
    pub fn moves(&mut self, from: &Word, to: &Word) {
        let source = self.locate(from);
        let is_older = source.as_ref().is_none_or(|source| !self.is_made(source) && !self.is_temporary(source));
        let is_lost = to.text == "/dev/null" || path::name(&from.text) == ".git";
        self.touch(if is_lost { Touch::DeleteAll } else { Touch::MoveAway }, from);
        self.touch(Touch::Write, to);
        if let Some(full) = self.locate(to).filter(|_| is_older) {
            let real = self.disk().real(&full).unwrap_or(full);
            self.filled.extend(path::ancestors(&real).take(64).map(String::from));
            self.out.moves_to.push(real);
        }
    }

    /// A request to the host of a URL, or of `user@host:path`.
    pub fn request(&mut self, address: &str) {
        let host = host_of(address);
        self.acts_in("host", host.as_deref().unwrap_or_default());
        self.out.only_reads = false;
        self.effect(Action::Request { host });
    }

    pub fn shows_secret(&mut self, deed: &str, command: &str) {
        if !self.scope.is_captured && self.scope.scripts == 0 {
            self.flag(Hazard::SecretFile, deed, Target::new("command", command, &shown(command)));
        }
    }
}
