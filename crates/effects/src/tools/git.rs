//! A git server's tools, read as the commands that they stand for.

use std::collections::HashSet;

use serde_json::Value;

use super::arguments::Arguments;
use super::definition::{Role, git_subcommand};
use super::server::Server;
use crate::names::{among, words_of};
use crate::reader::Reader;
use crate::shell::Stream;
use crate::word::Word;
use crate::{Span, path};

impl Reader<'_> {
    pub(super) fn git_tool(
        &mut self,
        name: &[String],
        arguments: &Arguments,
        server: &Server,
        covered: &mut HashSet<String>,
    ) {
        let Some(command) = name.iter().find_map(|word| git_subcommand(word)) else { return };
        let (mut actions, mut flags, mut remotes, mut names, mut files) =
            (Vec::new(), Vec::new(), Vec::new(), Vec::new(), Vec::new());
        actions.extend(name.iter().filter(|word| git_subcommand(word) != Some(command)).cloned());
        let mut folder =
            arguments.first(Role::Folder).is_none().then(|| server.folders(self.place).into_iter().next()).flatten();
        for given in &arguments.given {
            let key = words_of(given.key).join("-");
            match given.value {
                Value::Bool(true) => flags.push(match key.as_str() {
                    "ignored" | "include-ignored" => "-x".into(),
                    _ => format!("--{key}"),
                }),
                Value::String(_) if given.role == Role::Folder => {}
                Value::String(text) if given.role == Role::Selector || key == "type" => {
                    actions.push(text.to_lowercase())
                }
                Value::String(text)
                    if among(&key, "path repo repository directory") && command != "clone" && !text.contains(':') =>
                {
                    folder = Some(text.clone())
                }
                Value::String(text) if among(&key, "files file paths file-path file-paths pathspec") => {
                    files.push(text.clone())
                }
                Value::String(text) if among(&key, "remote remote-name url repository-url") => {
                    remotes.push(text.clone())
                }
                Value::String(text)
                    if key.contains("branch") && key != "branch-type" && key != "base-branch"
                        || among(&key, "target ref refspec revision commit name tag key value target-path") =>
                {
                    names.push(text.clone())
                }
                _ => continue,
            }
            covered.insert(given.pointer.clone());
        }
        let mut words = vec!["git".to_owned(), if command == "cherry" { "cherry-pick" } else { command }.to_owned()];
        for action in actions {
            match command {
                "stash" | "worktree" | "remote" | "reflog" => words.push(action),
                _ if among(&action, "hard force delete staged cached list") => words.push(format!("--{action}")),
                _ => {}
            }
        }
        if command == "push" && remotes.is_empty() {
            remotes.push("origin".into());
        }
        words.extend(flags.into_iter().chain(remotes).chain(names));
        words.extend((!files.is_empty()).then(|| "--".to_owned()).into_iter().chain(files));
        if let Some(folder) = folder {
            self.change_folder(&Word::new(path::with_home(&folder, self.home())));
        }
        self.span = Span::default();
        self.command(&words.into_iter().map(Word::new).collect::<Vec<_>>(), &Stream::Nothing);
    }
}
