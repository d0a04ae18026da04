//! What a write or an edit would make of a file.

use std::io::{ErrorKind, Read};
use std::path::Path;
use std::time::Duration;

use serde_json::Value;
use similar::{ChangeTag, TextDiff};
use toolbooth_api::{DiffLine, Effect, LineChange};
use toolbooth_effects::Action;
use toolbooth_risk::{Role, Trait};

use super::arguments::{Arguments, CONTENT, NEW, OLD, absolute, followed, plain};
use super::display::Display;
use super::subject::Subject;

const MOST_BYTES: usize = 1 << 20;
const MOST_LINES: usize = 400;
const MOST_EDITS: usize = 100;
/// After this, the diff is still right but no longer the shortest.
const PATIENCE: Duration = Duration::from_millis(300);

/// The headline and the diff, for a call that writes text to one file.
pub fn of(subject: &Subject, arguments: &Arguments, display: &Display) -> Option<(&'static str, Effect)> {
    let mut paths = arguments.with_role(Role::Path);
    let (path, None) = (paths.next()?, paths.next()) else { return None };
    let (content, edits) = (member(&arguments.tree, CONTENT), edits(&arguments.tree));
    if content.is_none() && edits.is_empty() {
        return None;
    }
    let on_disk = match absolute(&path.text()) {
        _ if !subject.own_disk || !path.is_local => Err("The file is not on this computer."),
        Some(path) => read(&path),
        None => read_relative(subject, &path.text()),
    };
    let says = |word| subject.tool.to_lowercase().contains(word) || arguments.named(&["mode"]).any(|m| m.value == word);
    let appends = says("append") || arguments.named(&["append"]).any(|flag| flag.value == true);
    let replaces = ["write", "create", "save", "put", "update"].into_iter().any(says);
    if edits.is_empty() && !replaces && !appends && !subject.assessment.has(Trait::EditsFiles) {
        return None;
    }
    let is_partial = !replaces && !appends || arguments.values.iter().any(|value| value.name.contains("line"));
    let pieces = |note| {
        let side = |pick: fn(&Edit) -> String| edits.iter().map(pick).collect();
        ("edit a file", side(|edit| format!("{}\n", edit.old)), side(|edit| format!("{}\n", edit.new)), Some(note))
    };
    let (headline, before, after, mut note): (_, String, String, _) = match (on_disk, content) {
        (Ok(Some(old)), _) if !edits.is_empty() => match apply(&old, &edits) {
            Some(new) => ("edit a file", old, new, None),
            None => pieces("The text to replace was not found exactly once in the file."),
        },
        (Ok(None), _) if !edits.is_empty() => pieces("The file does not exist."),
        (Err(why), _) if !edits.is_empty() => pieces(why),
        (_, None) => return None,
        (_, Some(new)) if is_partial => ("edit a file", String::new(), new.into(), Some("Only the new text is shown.")),
        (Ok(Some(old)), Some(new)) if appends => ("add to a file", old.clone(), old + new, None),
        (Ok(Some(old)), Some(new)) => ("overwrite a file", old, new.into(), None),
        (Ok(None), Some(new)) => ("create a file", String::new(), new.into(), None),
        (Err(why), Some(new)) => ("write a file", String::new(), new.into(), Some(why)),
    };
    // A private key spans lines, so it is redacted before the text is split into them.
    let (old, new) = ((display.redact)(&before), (display.redact)(&after));
    if old == new && before != after {
        note = Some("Only secrets change, and they are not shown.");
    }
    let (lines, added, removed) = compare(&old, &new, display);
    let path = display.path(&path.text(), subject);
    Some((headline, Effect::Diff { path, added, removed, lines, note: note.map(String::from) }))
}

/// Whether a diff shows all that this argument says.
pub fn shows(name: &str, value: &Value) -> bool {
    let is_text = |name: &str| [CONTENT, OLD, NEW].iter().any(|names| names.contains(&plain(name).as_str()));
    let is_edit = |item: &Value| item.as_object().is_some_and(|edit| edit.keys().all(|key| is_text(key)));
    value.is_string() && is_text(name) || value.as_array().is_some_and(|items| items.iter().all(is_edit))
}

/// The lines to show, and how many were added and removed in all.
fn compare(old: &str, new: &str, display: &Display) -> (Vec<DiffLine>, u32, u32) {
    let (mut lines, mut added, mut removed) = (Vec::new(), 0, 0);
    let diff = TextDiff::configure().timeout(PATIENCE).diff_lines(old, new);
    for group in diff.grouped_ops(2) {
        if (1..MOST_LINES).contains(&lines.len()) {
            lines.push(DiffLine { change: LineChange::Gap, text: String::new() });
        }
        for line in group.iter().flat_map(|operation| diff.iter_changes(operation)) {
            let change = match line.tag() {
                ChangeTag::Equal => LineChange::Same,
                ChangeTag::Insert => LineChange::Added,
                ChangeTag::Delete => LineChange::Removed,
            };
            added += u32::from(change == LineChange::Added);
            removed += u32::from(change == LineChange::Removed);
            if lines.len() < MOST_LINES {
                lines.push(DiffLine { change, text: display.line(line.value().trim_end_matches(['\r', '\n'])) });
            } else {
                display.cut.set(true);
            }
        }
    }
    (lines, added, removed)
}

struct Edit<'a> {
    old: &'a str,
    new: &'a str,
}

fn member<'a>(object: &'a Value, names: &[&str]) -> Option<&'a str> {
    object.as_object()?.iter().find(|(key, _)| names.contains(&plain(key).as_str()))?.1.as_str()
}

/// At the top, or in a list.
fn edits(tree: &Value) -> Vec<Edit<'_>> {
    let lists = tree.as_object().into_iter().flatten().filter_map(|(_, value)| value.as_array());
    let objects = [tree].into_iter().chain(lists.flatten());
    objects.filter_map(|object| Some(Edit { old: member(object, OLD)?, new: member(object, NEW)? })).collect()
}

/// Servers differ on text that is there twice, or only nearly.
fn apply(text: &str, edits: &[Edit]) -> Option<String> {
    let mut text = (edits.len() <= MOST_EDITS).then(|| text.to_owned())?;
    for Edit { old, new } in edits {
        let old = if text.contains(old) { old.to_string() } else { old.replace('\n', "\r\n") };
        if text.matches(&old).take(2).count() != 1 {
            return None;
        }
        text = text.replacen(&old, new, 1);
    }
    Some(text)
}

/// A file server may start from a folder of its own, which the effects have tried too.
fn read_relative(subject: &Subject, written: &str) -> Result<Option<String>, &'static str> {
    let tried = subject.reading.effects.iter().filter_map(|effect| match &effect.action {
        Action::Path { path: Some(path), written: same, .. } if same == written => Some(path.into()),
        _ => None,
    });
    let mut found =
        subject.directory.map(|base| base.join(written)).into_iter().chain(tried).map(|path| read(&path)).peekable();
    found.peek().ok_or("The file could not be found.")?;
    found.find(|found| *found != Ok(None)).unwrap_or(Ok(None))
}

/// `Ok(None)` when there is no such file.
fn read(path: &Path) -> Result<Option<String>, &'static str> {
    const UNREADABLE: &str = "The file that is there could not be read.";
    const SPECIAL: &str = "What is there is not an ordinary file.";
    let real = match followed(path).ok_or(UNREADABLE)?.canonicalize() {
        Err(error) if error.kind() == ErrorKind::NotFound && !path.is_symlink() => return Ok(None),
        real => real.map_err(|_| UNREADABLE)?,
    };
    // Reading one of the kernel's files can act or block.
    if !real.is_file() || real.starts_with("/proc") || real.starts_with("/sys") {
        return Err(SPECIAL);
    }
    let file = toolbooth_os::open_plain(&real).map_err(|_| UNREADABLE)?;
    let mut bytes = Vec::new();
    file.take(MOST_BYTES as u64 + 1).read_to_end(&mut bytes).map_err(|_| UNREADABLE)?;
    if bytes.len() > MOST_BYTES {
        return Err("The file that is there is too large to compare.");
    }
    let text = String::from_utf8(bytes).ok().filter(|text| !text.contains('\0'));
    text.map(Some).ok_or("The file that is there is not UTF-8 text.")
}
