//! A reading's effects, as the user is shown them.

use std::collections::{BTreeMap, HashSet};
use std::ops::Range;

use serde_json::Value;
use serde_json::value::RawValue;
use toolbooth_api::{Effect, Fact, Piece, SqlEffect};
use toolbooth_effects::{Action, Reading, SqlKind};

use super::display::{Display, MOST_ITEMS};
use super::subject::Subject;

/// Of a long text, this much is kept on either side of what is marked.
const CONTEXT: usize = 400;

/// Where the call acts.
pub fn places(reading: &Reading, display: &Display) -> Vec<Fact> {
    let place =
        |place: &toolbooth_effects::Location| Fact { name: place.kind.into(), value: display.text(&place.name) };
    display.list(reading.locations.iter().map(place))
}

/// The arguments that neither an effect nor `is_shown` accounts for.
pub fn others(subject: &Subject, is_shown: impl Fn(&str) -> bool, display: &Display) -> Vec<Fact> {
    // Redacted as a whole, since a value may be known for a secret only by its name. Numbers stay as they are written.
    let text = (display.redact)(subject.arguments);
    let all: BTreeMap<String, &RawValue> = serde_json::from_str(&text).unwrap_or_default();
    let fact = |name: &String| {
        let raw = all.get(name).map(|raw| raw.get());
        display.cut.set(display.cut.get() || raw.is_none());
        let value = serde_json::from_str(raw?).unwrap_or_else(|_| raw.unwrap_or_default().to_owned());
        Some(Fact { name: display.line(name), value: display.line(&value) })
    };
    display.list(subject.reading.uncovered.iter().filter(|name| !is_shown(name)).filter_map(fact))
}

/// With `has_diff`, the file is shown already.
pub fn of(subject: &Subject, tree: &Value, has_diff: bool, display: &Display) -> Vec<Effect> {
    let reading = subject.reading;
    let text_at = |pointer: &str| tree.pointer(pointer).and_then(Value::as_str).unwrap_or_default();
    let line = |pointer: &String| Effect::Command { line: marked(text_at(pointer), pointer, reading, display) };
    let mut effects = display.list(reading.lines.iter().map(line));
    // An argument that was shown whole says more than its effects would.
    let mut shown: HashSet<&str> = reading.lines.iter().map(String::as_str).collect();
    let mut paths = Vec::new();
    for effect in &reading.effects {
        let pointer = effect.span.argument.as_str();
        let texts = |all: &[String]| display.list(all.iter().map(|one| display.text(one)));
        let next = match &effect.action {
            Action::Message { to, cc, bcc } => {
                Effect::Recipients { recipients: texts(to), cc: texts(cc), bcc: texts(bcc) }
            }
            _ if shown.contains(pointer) => continue,
            // It stands for a variable, which is among the other arguments.
            Action::Command { words, .. } if words[0] == "export" && text_at(pointer) != "export" => continue,
            Action::Command { words, .. } => {
                shown.insert(pointer);
                let text = display.text(&words.iter().map(|word| quoted(word)).collect::<Vec<_>>().join(" "));
                let is_marked = reading.findings.iter().any(|finding| finding.span.argument == pointer);
                Effect::Command { line: vec![Piece { text, is_marked }] }
            }
            Action::Sql { .. } => {
                shown.insert(pointer);
                let statement = marked(text_at(pointer), pointer, reading, display);
                Effect::Sql { statement, kinds: sql_kinds(reading, pointer) }
            }
            Action::Input { .. } => Effect::Input { text: display.text(text_at(pointer)) },
            Action::Request { host } => Effect::Host {
                host: display.text(host.as_deref().unwrap_or("…")),
                url: display.text(text_at(pointer)),
            },
            Action::Payment { amount, currency, .. } => Effect::Amount {
                argument: display.text(&pointer.trim_start_matches('/').replace('/', ".")),
                amount: display.text(amount),
                currency: currency.as_deref().map(|currency| display.text(currency)),
            },
            Action::Path { written, .. } => {
                paths.extend(
                    (!has_diff && paths.last() != Some(&written) && paths.len() <= MOST_ITEMS).then_some(written),
                );
                continue;
            }
        };
        effects.push(next);
        if effects.len() > MOST_ITEMS {
            break;
        }
    }
    let paths = display.list(paths.into_iter().chain(&reading.at_stake).map(|path| display.path(path, subject)));
    effects.extend((!paths.is_empty()).then_some(Effect::Paths { paths }));
    effects
}

/// Only what could not be told apart otherwise is quoted.
fn quoted(word: &str) -> String {
    let is_plain = !word.is_empty() && !word.contains(|c: char| c.is_whitespace() || "'\"\\;&|$`<>()".contains(c));
    if is_plain { word.into() } else { format!("'{}'", word.replace('\'', r"'\''")) }
}

fn sql_kinds(reading: &Reading, pointer: &str) -> Vec<SqlEffect> {
    let kind = |effect: &toolbooth_effects::Effect| match &effect.action {
        Action::Sql { statement, .. } if effect.span.argument == pointer => Some(statement.kind),
        _ => None,
    };
    let kinds: std::collections::BTreeSet<_> = reading.effects.iter().filter_map(kind).collect();
    let shown = |kind| match kind {
        SqlKind::Read => Some(SqlEffect::Read),
        SqlKind::Session => None,
        SqlKind::Write => Some(SqlEffect::Write),
        SqlKind::Schema => Some(SqlEffect::Schema),
        SqlKind::Unknown => Some(SqlEffect::Unknown),
        SqlKind::Wipe => Some(SqlEffect::Wipe),
    };
    kinds.into_iter().filter_map(shown).collect()
}

/// An argument's text, with the parts that caused a hazard marked. However long the rest is, those stay in view.
fn marked(text: &str, pointer: &str, reading: &Reading, display: &Display) -> Vec<Piece> {
    let spans = reading.findings.iter().map(|finding| &finding.span).filter(|span| span.argument == pointer);
    let mut ranges: Vec<Range<usize>> = spans.filter_map(|span| span.range.clone()).collect();
    ranges.sort_by_key(|range| range.start);
    let (mut pieces, mut at) = (Vec::new(), 0);
    for range in ranges.into_iter().take(MOST_ITEMS).chain(std::iter::once(text.len()..text.len())) {
        let (start, end) = (range.start.max(at), range.end.max(at));
        for (part, is_marked) in [(at..start, false), (start..end, true)] {
            let part = text.get(part).filter(|part| !part.is_empty());
            pieces.extend(part.map(|part| Piece { text: (display.redact)(part), is_marked }));
        }
        at = end;
    }
    // A secret that lies across two pieces is known only in the whole.
    let whole = (display.redact)(text);
    if pieces.iter().map(|piece| piece.text.as_str()).collect::<String>() != whole
        || pieces.len() < 2 && !pieces.iter().any(|piece| piece.is_marked)
    {
        return vec![Piece { text: display.line(&whole), is_marked: false }];
    }
    for Piece { text, is_marked } in &mut pieces {
        if !*is_marked && text.len() > 2 * CONTEXT {
            text.replace_range(text.floor_char_boundary(CONTEXT)..text.ceil_char_boundary(text.len() - CONTEXT), " … ");
            display.cut.set(true);
        }
        *text = display.line(text);
    }
    pieces
}
