//! What the user is shown when asked: a call's effect, and the scopes for which the answer can be remembered.
//!
//! Nothing here runs anything. It reads a bounded amount from the disk, and so blocks.

mod arguments;
mod diff;
mod scopes;

use std::cell::Cell;
use std::path::{Component, Path, PathBuf};

use arguments::{Argument, Arguments, absolute, short};
pub use scopes::{Scope, scopes};
use serde_json::Value;
use toolbooth_api::{Effect, Preview};
use toolbooth_core::visible;
use toolbooth_effects::Reading;
use toolbooth_policy::{SqlKind, shell_commands, sql_kinds};
use toolbooth_risk::{Assessment, Category, Role, Trait};

const LONGEST_TEXT: usize = 2000;
const MOST_ITEMS: usize = 50;
const RECIPIENTS: &[&str] =
    &["to", "cc", "bcc", "recipient", "recipients", "attendees", "channel", "channelid", "chatid", "phonenumber"];
const AMOUNTS: &[&str] = &["amount", "unitamount", "amountcents", "price", "total"];

pub struct Subject<'a> {
    pub tool: &'a str,
    /// JSON text.
    pub arguments: &'a str,
    pub definition: Option<&'a Value>,
    pub assessment: &'a Assessment,
    pub project: &'a [PathBuf],
    pub directory: Option<&'a Path>,
    /// False for a server in a container or on another machine.
    pub own_disk: bool,
    pub reading: &'a Reading,
}

/// Makes an agent's text fit to show, and notes whether any was left out.
struct Display<'a> {
    redact: &'a dyn Fn(&str) -> String,
    cut: Cell<bool>,
}

impl Display<'_> {
    fn text(&self, text: &str) -> String {
        self.line(&(self.redact)(text))
    }

    /// Of text that is already redacted.
    fn line(&self, text: &str) -> String {
        let (start, rest) = text.split_at(text.floor_char_boundary(LONGEST_TEXT));
        self.cut.set(self.cut.get() || !rest.is_empty());
        format!("{}{}", visible(start), if rest.is_empty() { "" } else { "…" })
    }

    fn list<T>(&self, mut items: impl Iterator<Item = T>) -> Vec<T> {
        let shown = items.by_ref().take(MOST_ITEMS).collect();
        self.cut.set(self.cut.get() || items.next().is_some());
        shown
    }

    /// From the project where it is inside. A link is shown with where it leads.
    fn path(&self, text: &str, subject: &Subject) -> String {
        let Some(path) = absolute(text) else { return self.text(text) };
        let name = |path: &Path| {
            let inside = subject.project.iter().find_map(|root| path.strip_prefix(root).ok());
            let is_plain = |rest: &&Path| rest.components().next().is_some_and(|c| matches!(c, Component::Normal(_)));
            inside.filter(is_plain).map_or_else(|| short(path), |rest| rest.display().to_string())
        };
        let real = subject.own_disk.then(|| scopes::real(&path)).filter(|real| *real != path);
        self.text(&real.map_or_else(|| name(&path), |real| format!("{} → {}", name(&path), name(&real))))
    }
}

pub fn preview(subject: &Subject, redact: &dyn Fn(&str) -> String) -> Preview {
    let display = Display { redact, cut: Cell::new(false) };
    let unknown = format!("use {}", display.text(subject.tool));
    let Some(arguments) = Arguments::read(subject) else {
        return Preview { headline: unknown, effects: Vec::new(), cut: true };
    };
    let changes = subject.assessment.category != Category::Read;
    let (said, diff) = changes.then(|| diff::of(subject, &arguments, &display)).flatten().unzip();
    let paths = display.list(arguments.with_role(Role::Path).map(|path| display.path(&path.text(), subject)));
    let paths = (diff.is_none() && !paths.is_empty()).then_some(Effect::Paths { paths });
    let recipients = display.list(arguments.named(RECIPIENTS).filter(|to| to.role.is_none()));
    let recipients: Vec<_> = recipients.iter().map(|recipient| display.text(&recipient.text())).collect();
    let currency = arguments.named(&["currency"]).next().map(|currency| display.text(&currency.text()));
    let amount = |amount: &Argument| Effect::Amount {
        argument: display.text(amount.path.trim_start_matches("args.")),
        amount: display.text(&amount.text()),
        currency: currency.clone(),
    };
    let host = |argument: &Argument| {
        Some(Effect::Host { host: display.text(argument.url()?.host_str()?), url: display.text(&argument.text()) })
    };
    let effects = (diff.into_iter())
        .chain(commands(&arguments, &display))
        .chain(arguments.with_role(Role::Code).map(|code| Effect::Code { code: display.text(&code.text()) }))
        .chain(arguments.with_role(Role::Sql).map(|statement| sql(&statement.text(), &display)))
        .chain(arguments.named(AMOUNTS).map(amount))
        .chain((!recipients.is_empty()).then_some(Effect::Recipients { recipients }))
        .chain(arguments.values.iter().filter_map(host))
        .chain(paths);
    let effects = display.list(effects);
    let headline = said.map(String::from).or_else(|| headline(subject, &effects)).unwrap_or(unknown);
    Preview { headline, effects, cut: display.cut.get() }
}

/// Where the effect alone does not say what is done, the tool's name says it better than a guess.
fn headline(subject: &Subject, effects: &[Effect]) -> Option<String> {
    let (assessment, tool) = (subject.assessment, subject.tool.to_lowercase());
    let has_kind = |kind: &str| {
        effects.iter().any(|effect| matches!(effect, Effect::Sql { kinds, .. } if kinds.iter().any(|k| k == kind)))
    };
    let all_read = effects.iter().all(|effect| !matches!(effect, Effect::Sql { kinds, .. } if kinds != &["read"]));
    let is_named = |verb| tool.starts_with(verb);
    Some(String::from(match effects.first()? {
        Effect::Commands { commands, .. } if commands.len() > 1 => "run commands",
        Effect::Commands { .. } => "run a command",
        Effect::Code { .. } => "run code",
        Effect::Sql { .. } if has_kind("schema") => "change a database's structure",
        Effect::Sql { .. } if has_kind("write") => "change data in a database",
        Effect::Sql { .. } if all_read => "read from a database",
        Effect::Sql { .. } => "run SQL",
        Effect::Amount { .. } if assessment.category == Category::Financial => "move money",
        Effect::Recipients { .. } if assessment.has(Trait::ActsOnPeople) => "send a message",
        Effect::Host { host, .. } if assessment.category <= Category::Other || tool.contains("navigate") => {
            return Some(format!("contact {host}"));
        }
        Effect::Paths { paths } if paths.len() == 1 && is_named("delete_file") => "delete a file",
        Effect::Paths { .. } if is_named("move_file") => "move a file",
        Effect::Paths { paths } if is_named("read") => ["read a file", "read files"][usize::from(paths.len() > 1)],
        _ => return None,
    }))
}

fn commands(arguments: &Arguments, display: &Display) -> Option<Effect> {
    // Only what could not be told apart otherwise is quoted.
    let quoted = |word: &str| {
        let is_plain = !word.is_empty() && !word.contains(|c: char| c.is_whitespace() || "'\"\\;&|$`<>()".contains(c));
        if is_plain { word.into() } else { format!("'{}'", word.replace('\'', r"'\''")) }
    };
    let mut lines: Vec<String> = Vec::new();
    let mut previous = "";
    for argument in arguments.with_role(Role::Command).chain(arguments.named(&["args", "arguments"])) {
        let continues = argument.role.is_none()
            || argument.path == previous && previous.ends_with('*') && argument.name != "commands";
        match lines.last_mut() {
            Some(line) if continues && argument.path.ends_with('*') => {
                *line += &format!(" {}", quoted(&argument.text()))
            }
            Some(line) if continues => *line += &format!(" {}", argument.text()),
            None if continues => return None,
            _ => lines.push(argument.text()),
        }
        previous = &argument.path;
    }
    let (mut commands, mut note) = (Vec::new(), None);
    for line in display.list(lines.iter()) {
        match shell_commands(line) {
            Ok(all) => {
                commands.extend(all.iter().map(|words| Vec::from_iter(words.iter().map(|w| quoted(w))).join(" ")))
            }
            Err(why) => {
                commands.push(line.clone());
                note = Some(format!("Shown whole, since {why}."));
            }
        }
    }
    let commands = display.list(commands.iter().map(|command| display.text(command)));
    (!commands.is_empty()).then_some(Effect::Commands { commands, note })
}

fn sql(statement: &str, display: &Display) -> Effect {
    let name = |kind: &SqlKind| match kind {
        SqlKind::Read => "read".into(),
        SqlKind::Write => "write".into(),
        SqlKind::Schema => "schema".into(),
    };
    let kinds = sql_kinds(statement);
    Effect::Sql {
        statement: display.text(statement),
        kinds: kinds.iter().flatten().map(name).collect(),
        tables: display.list(tables(statement).into_iter().map(|table| display.text(&table))),
        note: kinds.err().map(|why| format!("Its kind is unknown, since {why}.")),
    }
}

/// The names that follow `FROM`, `INTO` and their like, outside strings. No decision rests on them.
fn tables(statement: &str) -> Vec<String> {
    let is_among = |list: &str, word: &str| list.split(' ').any(|known| known.eq_ignore_ascii_case(word));
    let code = statement.split('\'').step_by(2).flat_map(str::lines).filter_map(|line| line.split("--").next());
    let words = code.flat_map(|line| line.split(|letter: char| letter.is_whitespace() || "();".contains(letter)));
    let (mut tables, mut expected) = (Vec::new(), false);
    for word in words.flat_map(|word| word.split_inclusive(',')) {
        if is_among("from join into update table truncate", word) {
            expected = true;
        } else if expected && !is_among("if not exists only lateral", word) {
            let name = word.replace(['"', '`', '[', ']', ','], "");
            if !is_among("select values set", &name) && !tables.contains(&name) && tables.len() <= MOST_ITEMS {
                tables.push(name);
            }
            expected = word.ends_with(',');
        }
    }
    tables
}
