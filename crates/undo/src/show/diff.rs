//! The lines that changed in one file.

use std::time::Duration;

use similar::{ChangeTag, TextDiff};
use toolbooth_api::{DiffLine, FileDiff, LineChange};

use crate::{Change, Node, Result, Store};

const MOST_BYTES: u64 = 2 << 20;
const MOST_LINES: usize = 5000;
const LONGEST_LINE: usize = 2000;
/// After this, the diff is still right but no longer the shortest.
const PATIENCE: Duration = Duration::from_secs(1);

pub fn diff(store: &Store, change: &Change, redact: &dyn Fn(&str) -> String) -> Result<FileDiff> {
    let only = |note: &str| Ok(FileDiff { note: Some(note.into()), ..FileDiff::default() });
    let mut texts = Vec::new();
    for node in [&change.before, &change.after] {
        texts.push(match node {
            Node::Unsaved { .. } => return only("It was not saved, so it cannot be compared."),
            Node::File(file) if file.size > MOST_BYTES => return only("It is too large to compare."),
            Node::File(file) => {
                let bytes = store.read(file)?;
                match toolbooth_core::text::decode(&bytes) {
                    Some((text, _)) => text,
                    None if bytes.contains(&0) => return only("It is not text."),
                    None => String::from_utf8_lossy(&bytes).into_owned(),
                }
            }
            _ => String::new(),
        });
    }
    // A private key spans lines, so it is redacted before the text is split into them.
    let (old, new) = (redact(&texts[0]), redact(&texts[1]));
    if old == new {
        return only(match () {
            () if texts[0] != texts[1] => "Only secrets changed, and they are not shown.",
            () if old.is_empty() => "It is empty.",
            () => "Only its encoding changed.",
        });
    } else if old.lines().eq(new.lines()) {
        return only("Only the ends of its lines changed.");
    }
    let (mut shown, diff) = (FileDiff::default(), TextDiff::configure().timeout(PATIENCE).diff_lines(&old, &new));
    for group in diff.grouped_ops(3) {
        if let Some(start) = group.first().map(|first| first.new_range().start).filter(|&start| start > 0) {
            shown.lines.push(DiffLine { change: LineChange::Gap, text: format!("Line {}", start + 1) });
        }
        for line in group.iter().flat_map(|operation| diff.iter_changes(operation)) {
            let change = match line.tag() {
                ChangeTag::Equal => LineChange::Same,
                ChangeTag::Insert => LineChange::Added,
                ChangeTag::Delete => LineChange::Removed,
            };
            shown.added += u32::from(change == LineChange::Added);
            shown.removed += u32::from(change == LineChange::Removed);
            if shown.lines.len() <= MOST_LINES {
                let text = line.value().trim_end_matches(['\r', '\n']);
                let (start, rest) = text.split_at(text.floor_char_boundary(LONGEST_LINE));
                shown
                    .lines
                    .push(DiffLine { change, text: start.to_owned() + if rest.is_empty() { "" } else { "…" } });
            }
        }
    }
    if shown.lines.len() > MOST_LINES {
        shown.lines.truncate(MOST_LINES);
        shown.note = Some("Only the first 5,000 lines are shown.".into());
    }
    Ok(shown)
}
