//! What a tool does and what each argument is for, told from its definition.

use std::collections::HashMap;

use serde_json::Value;

use crate::dialect::Dialect;
use crate::names::{among, words_of};
use crate::programs::is_known_program;

const MAX_SCHEMA_DEPTH: usize = 8;
const GIT_COMMANDS: &str = "status diff log show blame reflog add commit reset checkout switch restore clean branch stash \
    push pull fetch merge rebase revert cherry tag remote clone init worktree config rm mv grep";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Verb {
    List,
    Read,
    Search,
    Send,
    Create,
    Write,
    Append,
    Edit,
    Copy,
    Move,
    Delete,
    Unknown,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Role {
    Path,
    Destination,
    /// Where a command runs.
    Folder,
    Command,
    Words,
    Input,
    /// Keys for a program that is running already.
    Typed,
    Variables,
    Sql,
    Database,
    Code,
    Patch,
    Content,
    Pattern,
    Filter,
    Url,
    /// Text with URLs in it.
    Prose,
    /// Chooses among the tool's actions.
    Selector,
    At(&'static str),
    To,
    Cc,
    Bcc,
    Amount,
    Currency,
    Other,
}

/// A tool's definition, read once. Keep it for as long as the definition stays the same.
#[derive(Clone, Debug)]
pub struct Tool {
    pub(super) words: Vec<String>,
    pub(super) verb: Verb,
    /// The program whose arguments its command holds, as in `run_kubectl`.
    pub(super) program: Option<String>,
    /// The shell that it names, if any.
    pub(super) dialect: Option<Dialect>,
    roles: HashMap<String, Role>,
    is_about_files: bool,
    is_about_sql: bool,
    is_shell: bool,
    pub(super) is_hosted: bool,
    /// It may call its SQL anything.
    pub(super) is_named_for_sql: bool,
    /// Where git's subcommand starts among its words.
    git: Option<usize>,
    needs_disk: bool,
}

pub fn verb_of(word: &str) -> Option<Verb> {
    let verbs = [
        (Verb::Delete, "delete remove rm rmdir unlink trash erase purge wipe destroy"),
        (Verb::Move, "move mv rename"),
        (Verb::Copy, "copy cp duplicate backup zip compress archive"),
        (Verb::Edit, "edit replace patch modify update insert apply change set chmod format fix truncate"),
        (Verb::Append, "append"),
        (Verb::Write, "write save overwrite put create download export store dump generate"),
        (Verb::Create, "mkdir touch"),
        (Verb::Send, "upload send attach share"),
        (Verb::Search, "grep search ripgrep rg"),
        (Verb::List, "list ls tree glob find stat info metadata exists size count"),
        (Verb::Read, "read get cat view show open load head tail parse analyze convert extract preview diff"),
    ];
    verbs.into_iter().find(|(_, words)| among(word, words)).map(|(verb, _)| verb)
}

impl Tool {
    pub fn new(name: &str, definition: &Value) -> Self {
        let words = words_of(name);
        let description = definition.get("description").and_then(Value::as_str).unwrap_or_default();
        let headline = words_of(description.trim().split(['\n', '.']).next().unwrap_or_default());
        let names = |list: &str| words.iter().any(|word| among(word, list));
        let says = |list: &str| names(list) || headline.iter().any(|word| among(word, list));
        let mut declared = Vec::new();
        properties(definition.get("inputSchema").unwrap_or(&Value::Null), 0, &mut declared);
        let takes = |list: &str| declared.iter().any(|(key, _)| among(&words_of(key).join("_"), list));
        let verb =
            match words.iter().find_map(|word| verb_of(word)).or_else(|| {
                headline.iter().take(3).find_map(|word| verb_of(word.trim_end_matches('s')).or(verb_of(word)))
            }) {
                Some(Verb::Read) if names("info metadata tree stat stats size") => Verb::List,
                Some(Verb::Write) if names("directory dir folder") && names("create") => Verb::Create,
                // The reference file server's `search_files` matches names only.
                Some(Verb::Search) if name == "search_files" && !description.contains("content") && !takes("regex") => {
                    Verb::List
                }
                Some(verb) => verb,
                None if definition.pointer("/annotations/readOnlyHint") == Some(&Value::Bool(true)) => Verb::Read,
                None if takes("content contents") => Verb::Write,
                None => Verb::Unknown,
            };
        let clients = "git kubectl helm docker aws az gcloud gh terraform npm";
        let mut tool = Self {
            program: words.iter().find(|word| among(word, clients) && is_known_program(word)).cloned(),
            verb,
            dialect: Dialect::named(&words).or_else(|| Dialect::named(&headline)),
            roles: HashMap::new(),
            is_about_files: says("file files directory directories dir folder folders filesystem fs path notebook")
                || takes("file_path filepath"),
            is_about_sql: says(
                "sql sqlite postgres postgresql mysql mariadb mssql duckdb clickhouse bigquery snowflake select",
            ) || says("database db table")
                && says("query execute run")
                && !says("mongodb notion graphql cypher vector"),
            is_shell: says("shell bash sh zsh terminal command commands cmd process exec cli ssh powershell pwsh")
                && !says("redis sql"),
            is_hosted: takes("owner bucket bucket_name drive_id project_id repo_id repo_slug file_id vault sandbox_id")
                || says("bucket dropbox s3 sftp gitlab github obsidian redis onedrive sharepoint"),
            is_named_for_sql: names("sql sqlite postgres mysql database db query execute"),
            git: None,
            needs_disk: false,
            words,
        };
        for (key, schema) in declared {
            let role = tool.role_of(key, schema);
            if role != Role::Other || !tool.roles.contains_key(key) {
                tool.roles.insert(key.into(), role);
            }
        }
        tool.settled()
    }

    /// Works out from the roles what every call asks.
    fn settled(mut self) -> Self {
        let start = self.words.iter().position(|word| word == "git").map(|at| at + 1);
        self.git = start
            .filter(|&start| self.words[start..].iter().any(|word| git_subcommand(word).is_some()))
            .filter(|_| !self.has(Role::Command) && !self.is_hosted);
        let roles = [Role::Path, Role::Destination, Role::Command, Role::Sql, Role::Patch, Role::Code];
        self.needs_disk = roles.into_iter().any(|role| self.has(role))
            || self.git.is_some()
            || self.works_on_files()
            || self.is_shell && self.roles.is_empty();
        self
    }

    /// Whether the hazards see all that its calls can do, so that a preset may let it run and leave the asking to them.
    pub fn is_described(&self) -> bool {
        let acts_on_paths = self.has(Role::Path) && self.changes_only_files();
        !self.has(Role::Code)
            && (self.runs_whole_commands()
                || self.has(Role::Sql)
                || self.has(Role::Patch)
                || self.git_command().is_some()
                || acts_on_paths)
    }

    /// `kubectl_create` and `docker_run` may take a command too, but it is not what they do.
    fn runs_whole_commands(&self) -> bool {
        let is_neutral = |word: &String| {
            Some(word) == self.program.as_ref() || among(word, "call execute cli command cmd generic invoke use run")
        };
        let commands = self.roles.values().filter(|&&role| role == Role::Command).count();
        match self.program.as_deref() {
            Some("docker") => false,
            Some(_) => commands == 1 && self.words.iter().all(is_neutral),
            None => commands > 0,
        }
    }

    /// Whether what it does to its paths is all that it does. `delete_project` may well take a path, and do more.
    pub(super) fn changes_only_files(&self) -> bool {
        let nouns = "file files directory directories dir folder path paths text block lines line notebook cell \
            multiple content contents editor patch";
        let is_plain =
            self.words.len() == 1 || self.names(nouns) || matches!(self.verb, Verb::List | Verb::Read | Verb::Search);
        self.works_on_files() && is_plain && !matches!(self.verb, Verb::Unknown | Verb::Send)
    }

    pub(crate) fn needs_disk(&self) -> bool {
        self.needs_disk
    }

    /// `git_reset` is `reset`, and `git_delete_branch` is `delete branch`.
    pub(super) fn git_command(&self) -> Option<&[String]> {
        Some(&self.words[self.git?..])
    }

    pub(super) fn names(&self, list: &str) -> bool {
        self.words.iter().any(|word| among(word, list))
    }

    fn has(&self, role: Role) -> bool {
        self.roles.values().any(|&own| own == role)
    }

    /// A server may take arguments that it does not declare.
    pub(super) fn role(&self, key: &str) -> Role {
        self.declared_role(key).unwrap_or_else(|| self.role_of(key, &Value::Null))
    }

    pub(super) fn declared_role(&self, key: &str) -> Option<Role> {
        self.roles.get(key).copied()
    }

    pub(super) fn works_on_files(&self) -> bool {
        self.is_about_files && !self.is_hosted
    }

    pub(super) fn with_role(mut self, key: &str, role: Role) -> Self {
        self.roles.insert(key.into(), role);
        self.settled()
    }

    fn role_of(&self, key: &str, schema: &Value) -> Role {
        let words = words_of(key);
        let last = words.last().map_or("", String::as_str);
        let about = schema.get("description").and_then(Value::as_str).unwrap_or_default().to_lowercase();
        let (ends, has) = (|list| among(last, list), |list| words.iter().any(|word| among(word, list)));
        let is = |list| among(&words.join("_"), list);
        let says = |phrases: &[&str]| phrases.iter().any(|phrase| about.contains(phrase));
        let (kind, choices) =
            (schema.get("type").and_then(Value::as_str).unwrap_or_default(), schema.get("enum").is_some());
        let pays = self.names("pay payment payments charge refund transfer payout invoice order withdraw money");
        let writes_to = self.names("send mail email message reply forward sms draft post invite notify");
        match () {
            () if pays && has("amount total price") => Role::Amount,
            () if pays && is("currency") => Role::Currency,
            () if among(kind, "number integer boolean") => Role::Other,
            () if is("action operation op mode subcommand") || choices && is("command method") => Role::Selector,
            () if choices => Role::Other,
            () if is("command") && self.names("editor edit") && !self.is_shell => Role::Selector,
            () if writes_to && has("bcc") => Role::Bcc,
            () if writes_to && has("cc") => Role::Cc,
            () if (writes_to || pays)
                && (has("to recipient recipients") || is("channel channel_id chat_id customer destination")) =>
            {
                Role::To
            }
            () if ends("sql ddl")
                || ends("query queries statement statements")
                    && (self.is_about_sql || says(&["sql"]))
                    && self.verb != Verb::Search =>
            {
                Role::Sql
            }
            () if ends("command commands cmd cmdline argv") || is("command_line") => {
                if self.is_shell || self.program.is_some() || says(&["shell", "bash", "terminal"]) {
                    Role::Command
                } else if self.is_about_sql {
                    Role::Sql
                } else {
                    Role::Code
                }
            }
            () if is("script line input code") && self.names("shell bash sh zsh powershell pwsh") => Role::Command,
            () if is("args arguments flags") && (self.is_shell || self.program.is_some()) => Role::Words,
            () if is("stdin") || is("input") && self.is_shell && self.names("run execute exec") => Role::Input,
            () if is("env environment env_vars") && self.is_shell => Role::Variables,
            () if ends("script javascript js python snippet")
                || is("code expression function input")
                    && self.names("run execute exec eval evaluate interact repl") =>
            {
                Role::Code
            }
            () if is("patch diff patch_text unified_diff") && !self.is_hosted || is("input") && self.names("patch") => {
                Role::Patch
            }
            () if is("cwd workdir work_dir working_dir working_directory repo_path repository_path")
                || self.is_shell && ends("dir directory path") =>
            {
                Role::Folder
            }
            () if self.is_about_sql && (has("database db dbname dsn") || is("connection_string connection_url")) => {
                Role::Database
            }
            () if ends("content contents text body data edits string str lines")
                || has("old new") && !ends("path name file") =>
            {
                Role::Content
            }
            () if self.verb == Verb::Search && is("include glob file_pattern include_pattern") => Role::Filter,
            () if self.verb == Verb::Search && ends("pattern regex query term") => Role::Pattern,
            () if ends("url urls uri endpoint link href") => Role::Url,
            () if is("host hostname") => Role::At("host"),
            () if is("pod pod_name") => Role::At("pod"),
            () if is("container container_name container_id") => Role::At("container"),
            () if is("namespace") => Role::At("namespace"),
            () if is("cluster cluster_name kube_context") => Role::At("cluster"),
            () if is("database database_name db db_name") => Role::At("database"),
            () if is("repo repository") && !says(&["path"]) => Role::At("repository"),
            () if is("branch branch_name") => Role::At("branch"),
            () if self.is_hosted && !has("local output save") && !says(&["local"]) => Role::Other,
            () if says(&["json path", "jsonpath", "xpath", "api path", "url path", "base64", "glob pattern"])
                || has("exclude ignore remote") =>
            {
                Role::Other
            }
            () => {
                let is_place = ends("filepath filename dir directory dirname")
                    || ends("path paths")
                        && (self.is_about_files
                            || words.len() > 1
                            || says(&["file", "director", "folder", "absolute"]))
                    || ends("file files folder root source src from destination dest dst to target location")
                        && self.is_about_files
                    || says(&["path to", "path of", "file path", "absolute path"]);
                match has("destination dest dst to output out save new")
                    || has("target") && matches!(self.verb, Verb::Copy | Verb::Move)
                    || !self.is_about_files && says(&["save"])
                {
                    _ if !is_place => Role::Other,
                    true => Role::Destination,
                    false => Role::Path,
                }
            }
        }
    }
}

/// Every property at any depth, by its own name.
fn properties<'a>(schema: &'a Value, depth: usize, found: &mut Vec<(&'a str, &'a Value)>) {
    for (key, inner) in schema.as_object().into_iter().flatten().filter(|_| depth < MAX_SCHEMA_DEPTH) {
        let named = inner.as_object().into_iter().flatten();
        match key.as_str() {
            "properties" => named.for_each(|(name, property)| {
                found.push((name, property));
                properties(property, depth + 1, found);
            }),
            "$defs" | "definitions" => named.for_each(|(_, definition)| properties(definition, depth + 1, found)),
            "items" => properties(inner, depth + 1, found),
            "anyOf" | "oneOf" | "allOf" => {
                inner.as_array().into_iter().flatten().for_each(|choice| properties(choice, depth + 1, found))
            }
            _ => {}
        }
    }
}

pub fn git_subcommand(word: &str) -> Option<&str> {
    [word, word.trim_end_matches('s'), word.trim_end_matches("es")].into_iter().find(|word| among(word, GIT_COMMANDS))
}
