//! Tools that read and change files.

use std::collections::HashSet;

use super::arguments::{Arguments, Given};
use super::definition::{Role, Verb, verb_of};
use super::server::Server;
use crate::files::{Search, Touch, is_credential_name};
use crate::names::{among, words_of};
use crate::reader::Reader;
use crate::word::{Word, shown};
use crate::{Entry, Hazard, Target, path};

/// Whatever its argument is called.
fn looks_like_a_path(text: &str, home: &str, is_file_tool: bool) -> bool {
    let is_plain = text.len() < 1024 && !text.contains('\n');
    let is_personal = text.starts_with("~/")
        || text.starts_with("~\\")
        || text.starts_with("file://")
        || text.len() < 1024 && path::is_within(&text.replace('\\', "/"), home);
    is_plain
        && (is_personal
            || is_file_tool
                && (path::is_absolute(text)
                    || text.starts_with("../")
                    || !text.contains(' ') && is_credential_name(text)))
}

fn bare(text: &str) -> &str {
    text.trim_matches(|letter: char| letter.is_whitespace() || matches!(letter, '"' | '\'' | '\u{feff}'))
}

impl Reader<'_> {
    pub(super) fn file_tool(&mut self, arguments: &Arguments, server: &Server, covered: &mut HashSet<String>) {
        let tool = arguments.tool;
        let runs = arguments.first(Role::Command).is_some();
        let is_path = |given: &&Given| match given.role {
            Role::Path | Role::Destination => {
                !given.text().is_empty() && (!given.text().contains("://") || given.text().starts_with("file:"))
            }
            Role::Other | Role::Url if !runs => looks_like_a_path(
                bare(given.text()),
                &self.place.home,
                tool.works_on_files() && given.role == Role::Other,
            ),
            _ => false,
        };
        let paths: Vec<&Given> = arguments.given.iter().filter(is_path).collect();
        covered.extend(paths.iter().map(|given| given.pointer.clone()));
        for given in arguments.all(Role::Path).filter(|given| given.text().starts_with("http")) {
            self.request(given.text());
        }
        // A file server may take a relative path from its own first folder.
        let is_relative = |given: &&Given| {
            !path::is_absolute(given.text()) && !given.text().starts_with('~') && !given.text().starts_with("file:")
        };
        let other_start = server
            .folders(self.place)
            .into_iter()
            .next()
            .filter(|first| Some(&**first) != self.scope.folder.as_deref());
        self.files_in_each_spelling(arguments, &paths);
        if let Some(start) =
            other_start.filter(|start| self.disk().entry(start) != Entry::Absent && paths.iter().any(is_relative))
        {
            self.apart(|this| {
                this.scope.folder = Some(start.into());
                this.files_in_each_spelling(arguments, &paths);
            });
        }
    }

    /// A file in a repository or a bucket is not on this disk, but its credentials are as real.
    pub(super) fn hosted_files(&mut self, arguments: &Arguments) {
        let verb = match arguments.tool.verb {
            _ if !arguments.tool.is_hosted => return,
            Verb::Read | Verb::Search => "reads",
            Verb::Write | Verb::Edit | Verb::Append => "stores",
            _ => return,
        };
        let is_named = |given: &Given, keys: &str| words_of(given.key).last().is_some_and(|last| among(last, keys));
        let store = arguments.given.iter().filter(|given| {
            given.role == Role::At("repository") || given.key.starts_with("project") || is_named(given, "owner bucket")
        });
        let store = store.take(3).map(Given::plain).collect::<Vec<_>>().join("/");
        let keys =
            if arguments.tool.names("object s3") { "path paths file key" } else { "path paths file filename filepath" };
        for given in
            arguments.all(Role::Other).filter(|given| is_named(given, keys) && is_credential_name(given.text()))
        {
            self.point(given);
            let name = shown(&if store.is_empty() { given.plain() } else { format!("{} of {store}", given.text()) });
            let target = Target::new("file", &format!("{store}:{}", given.text()), &name).only(verb);
            self.flag(Hazard::SecretFile, &format!("{verb} the credentials in {name}"), target);
        }
    }

    /// Some servers take blanks and quotes off a path, and some do not.
    fn files_in_each_spelling(&mut self, arguments: &Arguments, paths: &[&Given]) {
        self.files_from_here(arguments, paths, |text| text);
        if paths.iter().any(|given| bare(given.text()) != given.text()) {
            self.files_from_here(arguments, paths, bare);
        }
    }

    fn files_from_here(&mut self, arguments: &Arguments, paths: &[&Given], spell: fn(&str) -> &str) {
        let tool = arguments.tool;
        let chosen = arguments
            .all(Role::Selector)
            .find_map(|given| words_of(given.text()).iter().find_map(|word| verb_of(word)));
        let is_trial = arguments.is_on("dryrun preview");
        let verb = match chosen.unwrap_or(tool.verb) {
            Verb::Edit if is_trial => Verb::Read,
            Verb::Write if arguments.is_on("append") => Verb::Append,
            Verb::Write
                if arguments.given.iter().any(|given| given.role == Role::Content && given.key.starts_with("old")) =>
            {
                Verb::Edit
            }
            Verb::Search
                if arguments.given.iter().any(|given| among(given.text(), "files_with_matches count files")) =>
            {
                Verb::List
            }
            // `kubectl_delete`, `delete_lines` and `create_issue` do not do that to the file itself.
            Verb::Delete if !tool.works_on_files() && tool.words.len() > 1 => Verb::Unknown,
            Verb::Delete
                if !tool.names("file files directory dir folder path rm")
                    && chosen.is_none()
                    && tool.words.len() > 1 =>
            {
                Verb::Edit
            }
            Verb::Write | Verb::Edit
                if !tool.works_on_files()
                    && arguments.first(Role::Content).is_none()
                    && !tool.names("save write download export edit") =>
            {
                Verb::Unknown
            }
            verb => verb,
        };
        let home = self.home().to_owned();
        let word = |given: &Given| {
            let text = path::with_home(&path::without_scheme(spell(given.text())), &home);
            Word { is_pattern: text.contains('*'), text }
        };
        let is_blank = arguments.all(Role::Content).next().is_some()
            && arguments.all(Role::Content).all(|given| given.text().trim().is_empty());
        let has_two = matches!(verb, Verb::Move | Verb::Copy) && paths.len() == 2;
        let landing = paths.iter().position(|given| given.role == Role::Destination).or(has_two.then_some(1));
        let search = Search {
            patterns: arguments.all(Role::Pattern).map(|given| given.text().into()).collect(),
            only: arguments
                .all(Role::Filter)
                .map(|given| if given.key == "type" { format!("*.{}", given.text()) } else { given.text().into() })
                .collect(),
            skips_ignored: tool.names("ripgrep rg"),
            ..Search::default()
        };
        let is_recursive = arguments.is_on("recursive");
        for (index, given) in paths.iter().enumerate() {
            self.point(given);
            let file = word(given);
            let how = match verb {
                Verb::Move if Some(index) == landing => continue,
                _ if given.role == Role::Destination || Some(index) == landing => Touch::Write,
                _ if !tool.works_on_files() && given.role != Role::Path => Touch::Read,
                Verb::Move => {
                    self.moves(&file, &landing.map_or_else(Word::unknown, |landing| word(paths[landing])));
                    continue;
                }
                Verb::Search => {
                    self.search("searches", &file, &search);
                    continue;
                }
                Verb::List if is_recursive || tool.names("tree find search glob") => Touch::ListAll,
                Verb::List => Touch::List,
                Verb::Read | Verb::Unknown => Touch::Read,
                Verb::Write if landing.is_some() => Touch::Read,
                Verb::Send => Touch::Send,
                Verb::Copy => Touch::Copy,
                Verb::Create => Touch::Create,
                Verb::Write if is_blank => Touch::Empty,
                Verb::Write => Touch::Write,
                Verb::Append => Touch::Append,
                Verb::Edit => Touch::Edit,
                Verb::Delete
                    if tool.names("file")
                        && !is_recursive
                        && self.locate(&file).is_none_or(|full| self.disk().entry(&full) != Entry::Folder) =>
                {
                    Touch::Delete
                }
                Verb::Delete => Touch::DeleteAll,
            };
            self.touch(how, &file);
        }
        if paths.is_empty() && verb == Verb::Search && tool.works_on_files() {
            self.search("searches", &Word::new("."), &search);
        }
        for given in arguments.all(Role::Patch).filter(|_| !is_trial) {
            self.point(given);
            self.out.is_described &= self.patch(given.text()) || !paths.is_empty();
        }
        let has_work = [Role::Command, Role::Words, Role::Sql, Role::Patch]
            .into_iter()
            .any(|role| arguments.all(role).next().is_some());
        self.out.is_described &= has_work
            || verb != Verb::Unknown
                && tool.changes_only_files()
                && (!paths.is_empty() || matches!(verb, Verb::List | Verb::Search));
    }
}
