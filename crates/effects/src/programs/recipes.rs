//! Makefiles and justfiles: the lines that a target and those it needs would run.

use std::collections::{HashMap, HashSet};

use super::run::{Handler, Run};
use crate::reader::Reader;
use crate::shell::{Stream, is_name};
use crate::word::UNKNOWN;

pub const HANDLERS: &[(&str, Handler)] = &[("make", make)];

const MAX_TARGETS: usize = 64;
/// For the values of variables, in all.
const MAX_FILLED: usize = 128 * 1024;

#[derive(Default)]
struct Recipes<'a> {
    first: Option<&'a str>,
    variables: HashMap<&'a str, &'a str>,
    /// What each target needs, and its lines.
    targets: HashMap<&'a str, (Vec<&'a str>, Vec<&'a str>)>,
}

impl<'a> Recipes<'a> {
    fn parse(text: &'a str, is_just: bool) -> Self {
        let (mut recipes, mut current) = (Self::default(), Vec::<&str>::new());
        for line in text.lines().filter(|line| !line.trim().is_empty() && !line.trim_start().starts_with('#')) {
            if line.starts_with('\t') || is_just && line.starts_with(' ') {
                current.iter().for_each(|name| recipes.targets.entry(name).or_default().1.push(line.trim()));
            } else if let Some((name, value)) =
                line.split_once('=').filter(|(name, _)| is_name(name.trim_end_matches([':', '?', ' ', '\t'])))
            {
                recipes.variables.insert(name.trim_end_matches([':', '?', ' ', '\t']), value.trim().trim_matches('"'));
            } else if let Some((names, needs)) = line.split_once(':') {
                current = names
                    .split_whitespace()
                    .take(if is_just { 1 } else { 8 })
                    .map(|name| name.trim_start_matches('@'))
                    .collect();
                recipes.first = recipes.first.or(current.first().copied().filter(|name| !name.starts_with('.')));
                let needs = needs.split('#').next().unwrap_or_default();
                let (needs, inline) = needs.split_once(';').unwrap_or((needs, ""));
                for name in &current {
                    let target = recipes.targets.entry(name).or_default();
                    target.0.extend(needs.split_whitespace());
                    target.1.extend(Some(inline.trim()).filter(|inline| !inline.is_empty()));
                }
            }
        }
        recipes
    }

    /// The line with the runner's own variables filled in.
    fn fill(&self, line: &str, depth: usize, room: &mut usize) -> String {
        let (mut filled, mut rest) = (String::new(), line);
        while let Some(at) = rest.find(['$', '{']).filter(|_| *room > 0) {
            filled.push_str(&rest[..at]);
            rest = &rest[at..];
            let closing =
                [("$(", ")"), ("${", "}"), ("{{", "}}")].into_iter().find(|(opening, _)| rest.starts_with(opening));
            let Some((name, after)) =
                closing.map(|(_, closing)| rest[2..].split_once(closing).unwrap_or((&rest[2..], "")))
            else {
                let is_automatic = rest.starts_with('$') && rest[1..].starts_with(['@', '<', '^', '*', '?']);
                filled.push(if is_automatic { UNKNOWN } else { rest.as_bytes()[0] as char });
                rest = &rest[if is_automatic || rest.starts_with("$$") { 2 } else { 1 }..];
                continue;
            };
            let value = match (self.variables.get(name.trim()), name) {
                (Some(value), _) if depth < 4 => self.fill(value, depth + 1, room),
                (_, "MAKE") => "make".into(),
                (_, "RM") => "rm -f".into(),
                (_, "CURDIR") => "$PWD".into(),
                _ if is_name(name) => format!("${{{name}}}"),
                _ => UNKNOWN.into(),
            };
            *room = room.saturating_sub(value.len() + 16);
            filled.push_str(&value);
            rest = after;
        }
        filled + rest
    }
}

/// Also `just`.
fn make(reader: &mut Reader, run: &Run) -> Stream {
    reader.out.only_reads = false;
    let is_just = run.name == "just";
    let (settings, mut wanted): (Vec<&str>, Vec<&str>) =
        run.operands().iter().map(|word| word.text.as_str()).partition(|word| word.contains('='));
    let text = match run.values("-f --file --makefile --justfile").next() {
        _ if run.is_rehearsal() => return Stream::Unknown,
        Some(file) => reader.text_of(file),
        None => {
            reader.nearest(if is_just { &["justfile", "Justfile"] } else { &["Makefile", "makefile", "GNUmakefile"] })
        }
    };
    let Some(text) = text.map(|text| text.replace("\\\n", " ")) else {
        // `make release` is as often a build.
        wanted.iter().filter(|name| **name != "release").for_each(|name| reader.by_name(name, &[]));
        return Stream::Unknown;
    };
    let mut recipes = Recipes::parse(&text, is_just);
    recipes.variables.extend(settings.iter().filter_map(|setting| setting.split_once('=')));
    wanted.extend(recipes.first.filter(|_| wanted.is_empty()));
    let (mut done, mut room) = (HashSet::new(), MAX_FILLED);
    while let Some(name) = wanted.pop().filter(|_| done.len() < MAX_TARGETS) {
        let Some((needs, lines)) = recipes.targets.get(name).filter(|_| done.insert(name)) else { continue };
        wanted.extend(needs);
        for line in lines {
            let line = recipes.fill(line, 0, &mut room);
            reader.apart(|reader| reader.script_line(line.trim_start_matches(['@', '-', '+', ' ']), &Stream::Nothing));
        }
    }
    Stream::Unknown
}
