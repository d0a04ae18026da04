//! A tool's call: its arguments by their roles, and the effects that they make together.

mod arguments;
mod builtin;
mod definition;
mod files;
mod git;
mod json;
pub mod plain;
mod server;

use std::collections::HashSet;

use serde_json::Value;

use arguments::{Arguments, Given};
pub use builtin::Builtin;
use definition::Role;
pub use definition::Tool;
pub use server::Server;

use crate::dialect::Dialect;
use crate::files::Touch;
use crate::mention::{Mention, is_command_key, is_words_key};
use crate::names::among;
use crate::programs::is_known_program;
use crate::reader::Reader;
use crate::shell::Stream;
use crate::site::Site;
use crate::sql::{SqlKind, sql_statements};
use crate::word::Word;
use crate::{Action, Span, path};

impl Reader<'_> {
    pub fn tool_call(&mut self, tool: &Tool, text: &str, server: &Server) {
        self.out.is_described = tool.is_described();
        let Some(value) = json::parse(text) else { return self.unread(tool) };
        let arguments = Arguments::new(tool, &value);
        if !server.is_on_this_disk() {
            self.enter(server.site());
            self.out.only_reads = true;
        }
        let acts = tool.needs_disk();
        for given in arguments
            .given
            .iter()
            .filter(|given| acts && !matches!(given.role, Role::Content | Role::Other | Role::Typed))
        {
            self.refuse_marks(given.text());
        }
        self.places(&arguments);
        // Names of the arguments that an effect accounts for, besides those whose role says so.
        let mut covered = HashSet::new();
        if let Some(command) = tool.git_command() {
            self.git_tool(command, &arguments, server, &mut covered);
        } else {
            self.commands(&arguments);
            self.statements(&arguments, server, &mut covered);
            self.file_tool(&arguments, server, &mut covered);
            self.hosted_files(&arguments);
        }
        self.dealings(&arguments);
        self.mention_unread(&arguments);
        if !arguments.is_whole {
            self.unread(tool);
        }
        self.out.is_described &= arguments.all(Role::Code).next().is_none();
        self.out.only_reads &= self.out.is_described;
        self.out.uncovered = self.uncovered(&value, &arguments, &covered);
    }

    /// What is named like a command, and was not read as one.
    fn mention_unread(&mut self, arguments: &Arguments) {
        if arguments.given.iter().any(|given| is_command_key(given.key)) {
            let is_lost = self.is_lost();
            let is_unread = |given: &&Given| is_lost || !matches!(given.role, Role::Command | Role::Words);
            let named = arguments.given.iter().filter(|given| is_command_key(given.key) || is_words_key(given.key));
            self.mention_words(&named.filter(is_unread).map(Given::text).collect::<Vec<_>>());
        }
    }

    /// Some of the arguments cannot be read, so a rule about paths or hosts cannot tell.
    fn unread(&mut self, tool: &Tool) {
        (self.out.is_described, self.span) = (false, Span::default());
        self.touch(Touch::Write, &Word::unknown());
        self.request("");
        if tool.needs_disk() {
            self.mentions.insert(Mention::TooLong);
            self.opaque("has arguments that cannot be read in full");
        }
    }

    fn uncovered(&self, all: &Value, arguments: &Arguments, covered: &HashSet<String>) -> Vec<String> {
        let effects = &self.out.effects;
        let sources = effects.iter().map(|effect| &effect.span.argument).chain(&self.out.lines).chain(covered);
        let sources: HashSet<&String> = sources.collect();
        let has = |is_it: fn(&Action) -> bool| effects.iter().any(|effect| is_it(&effect.action));
        let runs = has(|action| matches!(action, Action::Command { .. })) && arguments.tool.git_command().is_none();
        let writes_to = has(|action| matches!(action, Action::Message { .. }));
        let pays = has(|action| matches!(action, Action::Payment { .. }));
        let (folder, currency) = (arguments.first(Role::Folder), arguments.first(Role::Currency));
        let is_covered = |given: &Given| match given.role {
            // Their effects are a part of what they say.
            Role::Code | Role::Patch | Role::Prose | Role::Variables => false,
            Role::Command | Role::Words if runs => true,
            Role::To | Role::Cc | Role::Bcc => writes_to,
            Role::At(_) => given.value.is_string(),
            Role::Folder => Some(given.text()) == folder,
            Role::Currency => pays && Some(given.text()) == currency,
            _ => sources.contains(&given.pointer),
        };
        let seen: HashSet<&str> = arguments.given.iter().map(|given| given.top).collect();
        let left: HashSet<&str> =
            arguments.given.iter().filter(|given| !is_covered(given)).map(|given| given.top).collect();
        let keys = all.as_object().into_iter().flatten().filter(|(_, value)| !value.is_null()).map(|(key, _)| key);
        keys.filter(|key| left.contains(key.as_str()) || !seen.contains(key.as_str())).cloned().collect()
    }

    fn point(&mut self, given: &Given) {
        self.span = Span { argument: given.pointer.clone(), range: None };
    }

    /// Where the call acts. A command that is given a host or a pod runs there.
    fn places(&mut self, arguments: &Arguments) {
        let runs = arguments.first(Role::Command).is_some();
        for given in &arguments.given {
            let Role::At(kind) = given.role else { continue };
            self.acts_in(kind, given.text());
            match kind {
                _ if !runs || given.text().is_empty() || given.text() == "localhost" => {}
                "host" => self.enter(Site::Host(given.text().into())),
                "pod" | "container" => self.enter(Site::Container(given.text().into())),
                _ => {}
            }
        }
        if runs && self.is_here() && arguments.tool.names("pod container ssh remote vm sandbox") {
            let named = arguments.given.iter().find(|given| given.key == "name").map_or("another machine", Given::text);
            self.acts_in("host", named);
            self.enter(if arguments.tool.names("ssh remote") {
                Site::Host(named.into())
            } else {
                Site::Container(named.into())
            });
        }
        if let Some(folder) = arguments.first(Role::Folder) {
            self.change_folder(&Word::new(path::with_home(folder, self.home())));
            self.acts_in("folder", folder);
        }
    }

    /// The shell that the call or its tool names, or else the system's own.
    fn dialect_of(&self, arguments: &Arguments) -> Dialect {
        let mut named = arguments.given.iter().filter(|given| among(given.key, "shell executable interpreter"));
        let usual = if self.is_windows() { Dialect::Windows } else { Dialect::Bash };
        named.find_map(|given| Dialect::of_program(given.text())).or(arguments.tool.dialect).unwrap_or(usual)
    }

    fn commands(&mut self, arguments: &Arguments) {
        let mut input = Stream::Nothing;
        for given in arguments.all(Role::Input) {
            self.point(given);
            self.fed(given.text());
            input = Stream::Text(given.text().into());
        }
        arguments.all(Role::Variables).for_each(|given| self.set(given.key, vec![Word::new(given.plain())]));
        let words = |role| arguments.all(role).map(|given| Word::new(given.plain())).collect::<Vec<_>>();
        let (lines, more): (Vec<&Given>, _) = (arguments.all(Role::Command).collect(), words(Role::Words));
        let prefix = |first: &str| arguments.tool.program.as_ref().filter(|program| path::name(first) != *program);
        let dialect = self.dialect_of(arguments);
        let is_one_command = lines.len() > 1 && lines[0].is_listed && !lines[0].key.ends_with('s');
        if let Some(first) =
            lines.first().copied().or(arguments.all(Role::Words).next()).filter(|_| is_one_command || !more.is_empty())
        {
            self.point(first);
            let mut command = if is_one_command {
                words(Role::Command)
            } else {
                lines.iter().flat_map(|line| line.text().split_whitespace()).map(Word::new).collect()
            };
            command.extend(more);
            command.splice(..0, prefix(&command[0].text).map(Word::new));
            // Some servers run the words as they are, and some join them for a shell.
            let line = crate::word::joined(&command);
            if dialect != Dialect::Bash
                && !is_known_program(&path::name(&command[0].text).to_lowercase().replace(".exe", ""))
            {
                self.inner_line_in(dialect, &line, &input);
                return;
            }
            self.apart(|this| this.command(&command, &input));
            if !is_one_command
                && line.contains(['~', '$', ';', '|', '&', '>', '*', '`', '\n'])
                && !command.iter().any(|word| word.text == "-c" || word.text == "-m")
            {
                self.inner_line_in(dialect, &line, &input);
            }
            return;
        }
        for given in lines {
            self.point(given);
            self.out.lines.push(given.pointer.clone());
            match prefix(given.text().split_whitespace().next().unwrap_or_default()) {
                Some(program) => {
                    self.apart(|this| this.inner_line_in(dialect, &format!("{program} {}", given.text()), &input));
                    // It may as well be a whole line, as in `docker_exec`.
                    if arguments.tool.names("exec") {
                        self.whole_line(given.text(), &input);
                    }
                }
                None => self.whole_line_in(dialect, given.text(), &input),
            }
        }
        for given in arguments.all(Role::Typed) {
            self.point(given);
            self.typed(&given.text().replace('\r', "\n").replace(|key: char| key.is_control() && key != '\n', " "));
        }
        for given in arguments.all(Role::Code) {
            self.point(given);
            self.apart(|this| this.inline_code(given.text()));
        }
    }

    /// Which program takes it is not known, so it is tried as a line, as code and as SQL. It need not be any of them.
    fn typed(&mut self, text: &str) {
        self.fed(text);
        self.mention_text(text);
        self.apart(|this| {
            this.scope.scripts += 1;
            this.inner_line(text, &Stream::Nothing);
            this.inline_code(text);
            if starts_as_sql(text) {
                this.sql(text, &this.project_database(), false);
            }
        });
    }

    fn statements(&mut self, arguments: &Arguments, server: &Server, covered: &mut HashSet<String>) {
        let database = server.database(arguments.first(Role::Database).or(arguments.first(Role::At("database"))));
        let database = match database {
            crate::sql::Database::File(file) => crate::sql::Database::File(path::with_home(&file, self.home())),
            other => other,
        };
        let runs_sql = arguments.tool.is_named_for_sql && arguments.first(Role::Sql).is_none();
        for given in &arguments.given {
            let changes = |text: &str| {
                sql_statements(text)
                    .iter()
                    .any(|it| matches!(it.kind, SqlKind::Write | SqlKind::Schema | SqlKind::Wipe))
            };
            let is_sql = || {
                runs_sql
                    && matches!(given.role, Role::Other | Role::Content)
                    && starts_as_sql(given.text())
                    && changes(given.text())
            };
            if given.role == Role::Sql || is_sql() {
                self.point(given);
                self.sql(given.text(), &database, true);
                covered.insert(given.pointer.clone());
            }
        }
    }

    /// Requests, messages and payments.
    fn dealings(&mut self, arguments: &Arguments) {
        for given in &arguments.given {
            let text = given.text().trim();
            let is_web = |word: &&str| word.starts_with("https://") || word.starts_with("http://");
            let urls: Vec<String> = match given.role {
                // A URL's reader drops tabs and line breaks.
                Role::Url if !text.is_empty() && !text.starts_with("file:") && !text.starts_with('/') => {
                    vec![text.replace(['\t', '\n', '\r'], "")]
                }
                Role::Prose => text.split_whitespace().filter(is_web).map(Into::into).collect(),
                Role::Other if is_web(&text) && !text.contains(char::is_whitespace) => vec![text.into()],
                _ => continue,
            };
            self.point(given);
            urls.iter().for_each(|url| self.request(url));
        }
        self.span = Span::default();
        let people = |role| -> Vec<String> {
            let each =
                |given: &Given| given.plain().split([',', ';']).map(|one| one.trim().to_owned()).collect::<Vec<_>>();
            arguments.all(role).flat_map(each).filter(|one| !one.is_empty()).collect()
        };
        let (to, cc, bcc) = (people(Role::To), people(Role::Cc), people(Role::Bcc));
        let currency = arguments.first(Role::Currency).map(crate::word::shown);
        // A price may be the name of one.
        for given in arguments.all(Role::Amount).filter(|given| !given.text().starts_with(char::is_alphabetic)) {
            self.point(given);
            self.effect(Action::Payment {
                amount: given.plain(),
                currency: currency.clone(),
                to: to.first().map(|to| crate::word::shown(to)),
            });
        }
        if arguments.all(Role::Amount).next().is_none() && to.len() + cc.len() + bcc.len() > 0 {
            self.effect(Action::Message { to, cc, bcc });
        }
    }
}

fn starts_as_sql(text: &str) -> bool {
    let start = text.split_whitespace().take(3).collect::<Vec<_>>().join(" ").to_lowercase();
    [
        "drop table ",
        "drop database ",
        "drop schema ",
        "delete from ",
        "insert into ",
        "truncate ",
        "alter table ",
        "create table ",
    ]
    .iter()
    .any(|verb| start.starts_with(verb))
        || start.starts_with("update ") && start.ends_with(" set")
}
