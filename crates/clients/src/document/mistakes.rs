//! Names what people really get into a config, by pasting or merging, where a parser would only say "unexpected".

use toolbooth_core::hidden::is_invisible;

/// The cause of a mistake at this offset. It never quotes the file, which may hold secrets.
pub(super) fn usual_cause(text: &str, at: usize, is_json: bool) -> Option<String> {
    let (before, after) = text.split_at_checked(at)?;
    let start = before.rfind('\n').map_or(0, |end| end + 1);
    let line = text.get(start..)?.lines().next().unwrap_or_default();
    if is_fence(line) {
        return Some("this line is a Markdown code fence".into());
    }
    if let Some(number) = text.lines().position(|line| line.starts_with("<<<<<<< ")) {
        return Some(format!("line {} starts a merge conflict that was not resolved", number + 1));
    }
    // Inside a string anything may stand.
    let mut outside = line.split('"').step_by(2).flat_map(str::chars);
    if let Some(cause) = outside.find_map(lookalike) {
        return Some(cause);
    }
    if let Some(number) = text.lines().position(is_fence) {
        return Some(format!("line {} is a Markdown code fence", number + 1));
    }
    let at_backslash = before.ends_with('\\') || after.starts_with('\\');
    match after.chars().next() {
        _ if is_json && at_backslash => {
            Some(r"a backslash starts an escape. In a Windows path write it twice (\\)".into())
        }
        Some('\'') if is_json => Some("JSON takes double quotes, not single ones".into()),
        Some('#') if is_json => Some("JSON has no comments that start with #".into()),
        _ => None,
    }
}

/// A parser may pass over a space that a client's does not.
pub(super) fn is_odd_space(letter: char) -> bool {
    !letter.is_ascii() && (letter.is_whitespace() || is_invisible(letter))
}

fn is_fence(line: &str) -> bool {
    ["```", "~~~"].iter().any(|fence| line.trim_start().starts_with(fence))
}

fn lookalike(letter: char) -> Option<String> {
    let (what, instead) = match letter {
        '\u{a0}' | '\u{202f}' | '\u{2007}' => ("a no-break space", " in place of a plain one"),
        _ if letter.is_whitespace() && !letter.is_ascii() => {
            ("a character that looks like a space", " in place of a plain one")
        }
        _ if is_odd_space(letter) => ("an invisible character", ""),
        '“' | '”' | '„' | '‘' | '’' | '«' | '»' | '＂' => {
            ("a curly quote", " in place of a straight one (\")")
        }
        '，' | '：' | '｛' | '｝' | '［' | '］' | '＝' => {
            ("a full-width punctuation mark", " in place of a plain one")
        }
        '…' => ("an ellipsis", ", where an example left something out"),
        _ => return None,
    };
    Some(format!("this line has {what} (U+{:04X}){instead}", u32::from(letter)))
}
