//! A command's words, sorted into flags and operands.

use super::rows::{Row, Rule};
use crate::path;
use crate::word::Word;

pub struct Flag {
    pub name: String,
    pub value: Option<Word>,
    /// Its place among the words.
    pub at: usize,
}

#[derive(Default)]
pub struct Options {
    pub flags: Vec<Flag>,
    /// Places among the words.
    pub operands: Vec<usize>,
    /// The place of `--`.
    pub end: Option<usize>,
}

impl Options {
    pub fn parse(words: &[Word], row: &Row) -> Self {
        let (mut options, mut rest) = (Self::default(), words.iter().enumerate());
        while let Some((at, word)) = rest.next() {
            let text = word.text.as_str();
            let mut add = |name: &str, attached: Option<&str>| {
                let following = || row.takes_value(name).then(|| rest.next().map(|(_, value)| value.clone())).flatten();
                let value = attached.map(|value| word.with_text(value)).or_else(following);
                options.flags.push(Flag { name: name.into(), value, at });
            };
            if options.end.is_some() || !text.starts_with('-') || text == "-" {
                options.operands.push(at);
            } else if text == "--" {
                options.end = Some(at);
            } else if text.starts_with("--") || row.has_long_flags || row.takes_value(text) {
                let (name, value) = text.split_once('=').map_or((text, None), |(name, value)| (name, Some(value)));
                add(name, value);
            } else {
                for (index, letter) in text.char_indices().skip(1).take(32) {
                    let (name, after) = (format!("-{letter}"), &text[index + letter.len_utf8()..]);
                    let is_last = row.takes_value(&name) || after.starts_with('=');
                    add(
                        &name,
                        Some(after.strip_prefix('=').filter(|value| !value.is_empty()).unwrap_or(after))
                            .filter(|value| is_last && !value.is_empty()),
                    );
                    if is_last {
                        break;
                    }
                }
            }
        }
        options
    }
}

impl Flag {
    /// Whether the rule's pattern asks for it.
    pub fn is_needed_by(&self, rule: &Rule) -> bool {
        rule.pattern.iter().any(|step| step.starts_with('-') && self.is(step))
    }

    /// `names` is a list with `|` or spaces, each with an optional `=pattern` for the value.
    pub fn is(&self, names: &str) -> bool {
        let value = self.value.as_ref().map_or("", |value| &value.text);
        names.split([' ', '|']).any(|name| match name.split_once('=') {
            Some((name, wanted)) => name == self.name && path::matches(wanted, &value.to_lowercase()),
            None => (name == self.name || name.ends_with('*') && path::matches(name, &self.name)) && value != "false",
        })
    }
}
