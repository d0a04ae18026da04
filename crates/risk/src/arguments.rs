//! What an argument is for, told from its name and description: a path, SQL, a command, code or a count of rounds.

use crate::tool::{Argument, Tool};
use crate::vocabulary::{DATABASE, FILE, SQL};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// Of a file or a folder.
    Path,
    Sql,
    Command,
    Code,
    /// How many turns or iterations to run.
    Rounds,
}

/// An argument that a definition declares.
pub struct Declared {
    /// As a policy writes it: `args.paths.*`. A policy cannot reach every name.
    pub path: Option<String>,
    pub role: Option<Role>,
    /// A path on this computer, and not in a hosted repository or a bucket.
    pub is_local: bool,
    pub is_text: bool,
}

pub fn declared_arguments(definition: &serde_json::Value) -> Vec<Declared> {
    let tool = Tool::new(definition);
    let local: Vec<_> = tool.local_paths().collect();
    let declared = |argument: &Argument| Declared {
        path: argument.path.clone(),
        role: tool.role(argument),
        is_local: local.iter().any(|path| path.path == argument.path),
        is_text: argument.is_text(),
    };
    tool.arguments.iter().map(declared).collect()
}

impl<'a> Tool<'a> {
    pub fn with_role(&self, role: Role) -> impl Iterator<Item = &Argument<'a>> {
        self.arguments.iter().filter(move |argument| self.role(argument) == Some(role))
    }

    pub fn has_role(&self, role: Role) -> bool {
        self.with_role(role).next().is_some()
    }

    /// Arguments that choose among the tool's actions.
    pub fn selectors(&self) -> impl Iterator<Item = &Argument<'a>> {
        let names = ["action", "operation", "op", "method", "command", "subcommand", "mode"];
        self.arguments
            .iter()
            .filter(move |argument| !argument.nested && argument.name.words.len() == 1 && argument.name.has(&names))
    }

    /// The arguments that name a place on this computer.
    pub fn local_paths(&self) -> impl Iterator<Item = &Argument<'a>> {
        let is_remote = self.is_remote();
        self.with_role(Role::Path)
            .filter(move |path| !is_remote || path.name.has(&["local", "output", "save"]) || path.says(&["local"]))
    }

    /// Whether its paths name files in a hosted repository or a bucket, which cannot be resolved here.
    pub fn is_remote(&self) -> bool {
        let names_a_host = |argument: &Argument| {
            argument.name.has(&["owner", "bucket", "drive", "workspace", "pod", "container", "sandbox", "vault"])
                && !argument.name.ends_with(&["path", "root", "dir"])
                || argument.name.has(&["project", "repo", "repository", "site", "spec", "app"])
                    && argument.name.ends_with(&["id", "slug", "name", "repo"])
        };
        self.arguments.iter().any(names_a_host)
            || self.headline().any(|phrase| phrase.has(&["bucket", "drive", "dropbox", "s3", "sftp"]))
    }

    fn role(&self, argument: &Argument) -> Option<Role> {
        let name = &argument.name;
        if argument.is_number() {
            let counts = name.has(&["turns", "iterations", "rounds", "loops", "cycles", "retries", "attempts"]);
            return (counts || name.has(&["max"]) && name.has(&["steps", "iter", "iters"])).then_some(Role::Rounds);
        }
        if !argument.is_text() {
            return None;
        }
        if name.ends_with(&["sql", "ddl"])
            || name.ends_with(&["query", "queries", "statement", "statements"]) && self.speaks_sql(argument)
        {
            Some(Role::Sql)
        } else if name.ends_with(&["command", "commands", "cmd", "cmdline", "shell", "argv"]) {
            Some(Role::Command)
        } else if name.ends_with(&["script", "javascript", "js", "python", "snippet"])
            || name.ends_with(&["code", "function", "expression", "source"])
                && (argument.says(&["python", "execute", "to run", "evaluat", "=>"])
                    || argument.speaks_of_a_script()
                    || name.words.len() == 1
                        && self.name.has(&["run", "execute", "exec", "eval", "evaluate"])
                        && !argument.says(&["name"]))
        {
            Some(Role::Code)
        } else {
            self.is_path(argument).then_some(Role::Path)
        }
    }

    fn speaks_sql(&self, argument: &Argument) -> bool {
        argument.says(&["sql", "select "])
            || self.sentences.first().is_some_and(|first| first.text.contains("SQL")) && !self.name.has(&["search"])
            || self.is_about(SQL) && !self.name.has(&["search"])
            || self.is_about(DATABASE)
                && self.headline().any(|phrase| phrase.has(&["execute", "executes", "run", "runs"]))
    }

    fn is_path(&self, argument: &Argument) -> bool {
        let name = &argument.name;
        if argument.says(&["json path", "jsonpath", "xpath", "api path", "url path", "endpoint", "base64"]) {
            return false;
        }
        let is_on_disk =
            || self.is_about(FILE) || argument.says(&["file", "director", "folder", "absolute", "repositor"]);
        name.ends_with(&["filepath", "filename", "dir", "directory", "cwd", "workdir"])
            || name.ends_with(&["path", "paths"])
                && (name.is(FILE) || name.has(&["repo", "output", "save", "local", "project"]) || is_on_disk())
            || name.ends_with(&["file", "files", "folder", "root"])
                && (argument.says(&["path"]) || self.takes(&["path"]))
            || name.ends_with(&["source", "destination", "src", "dst", "dest", "target"]) && self.name.is(FILE)
    }
}

impl Argument<'_> {
    /// Of a path: a result is written there.
    pub fn is_output(&self) -> bool {
        self.name.has(&["output", "out", "save", "destination", "dest", "target", "local"])
            || self.says(&["save", "output", "write"])
    }
}
