//! What a tool's arguments named, and the conditions that cover all of it. An argument's name says
//! which operator might fit, and its values say whether it does.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use toolbooth_effects::shell_commands;

use super::folders::{self, Folders};
use super::past::{Fared, PastCall, Resolve};
use crate::call::Raw;
use crate::number::{MAX_UNITS, UNIT, round_up};
use crate::operators::host::{HostPattern, host_of};
use crate::operators::path::Folder;
use crate::operators::shell::runs_anything;
use crate::operators::sql::{SqlKind, sql_kinds};
use crate::operators::{MAX_PARSED_BYTES, MIN_PARSE_COST};
use crate::read::json;

const MAX_ARGUMENTS: usize = 16;
/// Longer lists are no longer read by anyone.
const MAX_LISTED: usize = 40;
const MAX_EXACT: usize = 12;
const MAX_EXACT_BYTES: usize = 200;
const MAX_ITEMS: usize = 1000;
const MAX_SHAPES: usize = 64;
const MAX_ENTRIES: usize = 6;

/// Programs whose next word says what they do.
const HAVE_SUBCOMMANDS: &[&str] = &[
    "git",
    "gh",
    "npm",
    "pnpm",
    "yarn",
    "cargo",
    "go",
    "pip",
    "pip3",
    "uv",
    "poetry",
    "docker",
    "podman",
    "kubectl",
    "helm",
    "terraform",
    "aws",
    "gcloud",
    "az",
    "make",
    "just",
    "brew",
    "apt",
    "systemctl",
    "dotnet",
    "mvn",
    "gradle",
];

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    Path,
    Host,
    Sql,
    Command,
    Amount,
}

pub(super) fn kind_of(name: &str) -> Option<Kind> {
    const ENDINGS: [(Kind, &str); 5] = [
        (Kind::Host, "url uri link href endpoint website"),
        (Kind::Path, "path file filename dir directory directories folder cwd root source destination src dst dest"),
        (Kind::Sql, "sql query queries statement"),
        (Kind::Command, "command cmd commandline command_line cmdline"),
        (Kind::Amount, "amount amount_cents total price cost"),
    ];
    let is_plain = name.len() <= 64 && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte));
    let name = is_plain.then(|| name.to_ascii_lowercase())?;
    let fits = |ending: &str| name.ends_with(ending) || name.strip_suffix('s').is_some_and(|one| one.ends_with(ending));
    ENDINGS.iter().find(|(_, endings)| endings.split(' ').any(fits)).map(|(kind, _)| *kind)
}

enum Item {
    Folder(Folder, Option<PathBuf>),
    /// A host, a kind of SQL or the start of a command.
    Word(String),
    Amount(i128),
}

/// One argument of one call.
pub(super) struct Value {
    /// After `args.`: its name, with `.*` if it is a list.
    subject: String,
    kind: Kind,
    /// Nothing if the operator cannot judge it; empty if it is null or an empty list.
    items: Option<Vec<Item>>,
    /// As JSON, if it is short text.
    exact: Option<String>,
}

pub(super) fn read(past: &PastCall, relative_to: Option<&Folder>, resolve: Resolve) -> Vec<Value> {
    let members = Raw(past.call.arguments).members().map(|members| members.0).unwrap_or_default();
    let value = |name: &str, raw: Raw| {
        let (kind, list) = (kind_of(name)?, raw.items());
        let subject = if list.is_some() { format!("{name}.*") } else { name.to_owned() };
        let all = list.unwrap_or_else(|| Vec::from_iter(Some(raw).filter(|raw| raw.0 != "null")));
        let cost: usize = all.iter().map(|item| item.0.len().max(MIN_PARSE_COST)).sum();
        let is_small = all.len() <= MAX_ITEMS && (kind == Kind::Path || cost <= MAX_PARSED_BYTES);
        // A URL's host comes before whatever was cut or redacted, or else it no longer parses.
        let is_known = !past.has_lost(name) || (kind == Kind::Host && !raw.0.ends_with("…\""));
        let read = || all.iter().map(|item| items(kind, *item, past, relative_to, resolve)).collect::<Option<Vec<_>>>();
        let items = (is_small && is_known).then(read).flatten().map(|items| items.into_iter().flatten().collect());
        let exact = raw.text().filter(|text| text.len() <= MAX_EXACT_BYTES && !past.has_lost(name));
        Some(Value { subject, kind, items, exact: exact.map(|text| json::string(&text)) })
    };
    members.iter().filter_map(|(name, raw)| value(name, *raw)).collect()
}

fn items(kind: Kind, raw: Raw, past: &PastCall, relative_to: Option<&Folder>, resolve: Resolve) -> Option<Vec<Item>> {
    match kind {
        Kind::Amount => Some(vec![Item::Amount(raw.number()?.units().filter(|(units, _)| *units < MAX_UNITS / 10)?.0)]),
        Kind::Path => {
            let folders = folders::of(&raw.text()?, past.place, relative_to, resolve)?;
            Some(folders.into_iter().map(|folder| Item::Folder(folder, past.place.home.map(PathBuf::from))).collect())
        }
        Kind::Host => {
            let host = host_of(&raw.text()?).ok()?.to_string();
            matches!(HostPattern::parse(&host)?, HostPattern::Exact(_)).then(|| vec![Item::Word(host)])
        }
        Kind::Sql => {
            let kinds = sql_kinds(&raw.text()?).ok()?;
            Some(kinds.into_iter().map(|kind| Item::Word(SqlKind::NAMED[kind as usize].0.into())).collect())
        }
        Kind::Command => shell_commands(&raw.text()?).ok()?.iter().map(|words| start(words).map(Item::Word)).collect(),
    }
}

/// The first words of a command, as many as say what it does.
fn start(words: &[String]) -> Option<String> {
    let names: Vec<&str> = words.iter().map(String::as_str).collect();
    let count = match names.as_slice() {
        _ if runs_anything(words.get(..1)?) => words.len(),
        [program, next, ..] if HAVE_SUBCOMMANDS.contains(program) => match *next {
            "run" | "exec" | "compose" => 3,
            option if option.starts_with(['-', '+']) => words.len(),
            _ => 2,
        },
        _ => 1,
    };
    let words = words.get(..count).unwrap_or(words);
    let quote = |word: &String| match word.chars().all(|c| c.is_alphanumeric() || "-_./:@+".contains(c)) {
        true if !word.is_empty() => word.clone(),
        _ => format!("'{}'", word.replace('\'', r"'\''")),
    };
    let line = words.iter().map(quote).collect::<Vec<_>>().join(" ");
    // A bare `git` or `sh` would stand for everything that they can do.
    let is_open = runs_anything(words) || matches!(names.as_slice(), [program] if HAVE_SUBCOMMANDS.contains(program));
    (!is_open && line.len() <= MAX_EXACT_BYTES && shell_commands(&line).ok()? == [words]).then_some(line)
}

/// All that one argument was seen to hold.
#[derive(Default)]
struct Range {
    kind: Option<Kind>,
    folders: Folders,
    words: BTreeSet<String>,
    largest: Option<i128>,
    /// The values that the operator cannot judge.
    exact: BTreeSet<String>,
    /// No readable condition covers it.
    open: bool,
}

/// Which arguments a call gave, and for each whether the operator could judge it.
type Shape = BTreeMap<String, bool>;

#[derive(Default)]
pub(super) struct Arguments {
    ranges: BTreeMap<String, Range>,
    shapes: BTreeSet<Shape>,
    too_varied: bool,
}

impl Arguments {
    pub fn add(&mut self, values: &[Value], fared: Fared) {
        // The draft will ask about such a call again, which beats giving up on its argument.
        let is_odd = |value: &Value| value.items.is_none() && matches!(value.kind, Kind::Command);
        if self.too_varied || (fared == Fared::Approved && values.iter().any(is_odd)) {
            return;
        }
        let mut shape = Shape::new();
        for value in values {
            let range = self.ranges.entry(value.subject.clone()).or_default();
            range.kind = Some(value.kind);
            match (&value.items, &value.exact) {
                (Some(items), _) if items.is_empty() => continue,
                (Some(items), _) => items.iter().for_each(|item| range.add(item)),
                (None, Some(exact)) if range.exact.len() < MAX_EXACT => drop(range.exact.insert(exact.clone())),
                (None, exact) => range.open |= exact.as_ref().is_none_or(|exact| !range.exact.contains(exact)),
            }
            shape.insert(value.subject.clone(), value.items.is_some());
        }
        self.shapes.insert(shape);
        self.too_varied = self.ranges.len() > MAX_ARGUMENTS || self.shapes.len() > MAX_SHAPES;
    }

    /// The arguments that conditions can cover.
    fn usable(&self) -> impl Iterator<Item = (&String, &Range)> {
        let name = |subject: &str| subject.trim_end_matches(".*").to_ascii_lowercase();
        let is_alone =
            move |subject: &str| self.ranges.keys().filter(|other| name(other) == name(subject)).count() == 1;
        let fits = |range: &Range| !self.too_varied && !range.open && range.test().is_some();
        self.ranges.iter().filter(move |(subject, range)| fits(range) && is_alone(subject))
    }

    /// Whether its conditions say what a call does, and not only where.
    pub fn names_effects(&self) -> bool {
        self.usable().any(|(_, range)| matches!(range.kind, Some(Kind::Sql | Kind::Command)))
    }

    /// The arguments whose values were of a known kind, and yet fit no short list.
    pub fn left_open(&self) -> impl Iterator<Item = &String> {
        self.ranges.iter().filter(|(_, range)| range.open && range.test().is_some()).map(|(subject, _)| subject)
    }

    /// Lists of conditions, one of which holds for each call seen. None, if nothing can be said.
    pub fn entries(&self) -> Vec<Vec<String>> {
        let entries = |ranges: &[(&String, &Range)]| -> BTreeSet<Vec<String>> {
            let condition = |shape: &Shape, (subject, range): &(&String, &Range)| {
                let (op, value) = match (shape.get(*subject), range.test()) {
                    (Some(true), Some(test)) => test,
                    (Some(_), _) => ("in", list(range.exact.iter().cloned())),
                    (None, _) => ("exists", "false".to_owned()),
                };
                let path = json::string(&format!("args.{subject}"));
                format!(r#"{{ "path": {path}, "op": "{op}", "value": {value} }}"#)
            };
            self.shapes.iter().map(|shape| ranges.iter().map(|range| condition(shape, range)).collect()).collect()
        };
        let mut ranges: Vec<_> = self.usable().collect();
        if entries(&ranges).len() > MAX_ENTRIES {
            ranges.retain(|(subject, _)| self.shapes.iter().all(|shape| shape.get(*subject) == Some(&true)));
        }
        if ranges.is_empty() { Vec::new() } else { entries(&ranges).into_iter().rev().collect() }
    }
}

fn list(items: impl Iterator<Item = String>) -> String {
    format!("[{}]", items.collect::<Vec<_>>().join(", "))
}

impl Range {
    fn add(&mut self, item: &Item) {
        match item {
            _ if self.open => {}
            Item::Folder(folder, home) => self.folders.add(folder.clone(), home.as_deref()),
            Item::Word(word) => drop(self.words.insert(word.clone())),
            Item::Amount(units) => self.largest = self.largest.max(Some(*units)),
        }
        self.open |= self.folders.0.len() + self.words.len() > MAX_LISTED;
    }

    /// The operator and its value.
    fn test(&self) -> Option<(&'static str, String)> {
        let op = match self.kind? {
            Kind::Amount => return Some(("lte", round_up(self.largest? / UNIT + 1).to_string())),
            Kind::Path => "path_within",
            Kind::Host => "host_in",
            Kind::Sql => "sql_is",
            Kind::Command => "command_is",
        };
        let texts: BTreeSet<String> = self.folders.0.iter().map(Folder::written).chain(self.words.clone()).collect();
        (!texts.is_empty()).then(|| (op, list(texts.iter().map(|text| json::string(text)))))
    }
}
