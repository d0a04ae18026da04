//! The few edits that protecting and restoring need, each in the style of the text around it.
//!
//! `remove_first` undoes `prepend` and `remove` undoes `insert_after`, to the byte.

use std::ops::Range;

use toolbooth_core::hidden::is_invisible;

use super::{Document, Format, Layout, Member, Node, Value};

/// Text to put in place of a span.
pub(crate) struct Splice(pub Range<usize>, pub String);

/// A value to write.
#[derive(Clone, Copy)]
pub(crate) enum New<'a> {
    Text(&'a str),
    /// A node of this or another version of the file, spelled as it was.
    Copy(&'a Document, &'a Node),
    List(&'a [New<'a>]),
}

impl Document {
    /// Absent if the splices overlap, or if what they make does not parse.
    pub fn edited(&self, splices: Vec<Splice>) -> Option<Self> {
        Self::parse(self.spliced(splices)?, self.format, self.encoding).ok()
    }

    pub fn spliced(&self, mut splices: Vec<Splice>) -> Option<String> {
        splices.sort_by_key(|splice| (splice.0.start, splice.0.end));
        let (mut text, mut done) = (String::new(), 0);
        for Splice(span, new) in splices {
            text += self.text.get(done..span.start)?;
            text += &new;
            done = span.end;
        }
        Some(text + self.text.get(done..)?)
    }

    pub fn replace(&self, node: &Node, new: New) -> Splice {
        Splice(node.span.clone(), self.spell(new))
    }

    /// Keeps the scalar's kind of quotes where the text allows, so that putting the old text back gives the old bytes.
    pub fn replace_in_style(&self, node: &Node, text: &str) -> Splice {
        let written = self.slice(node.span.clone());
        let is_plain = text.chars().all(|letter| letter.is_ascii_alphanumeric() || "/._-~+=:@".contains(letter));
        match node.scalar() {
            _ if written.starts_with('\'') && !text.contains(|letter: char| letter == '\'' || letter.is_control()) => {
                Splice(node.span.clone(), format!("'{text}'"))
            }
            Some(old) if old == written && is_plain && matches!(self.format, Format::Yaml | Format::Markdown) => {
                Splice(node.span.clone(), text.into())
            }
            _ => self.replace(node, New::Text(text)),
        }
    }

    pub fn prepend(&self, list: &Node, words: &[New]) -> Splice {
        let words = words.iter().map(|word| self.spell(*word));
        let items = list.items().unwrap_or_default();
        let Some(first) = items.first() else {
            let inside = list.span.start + 1;
            return Splice(inside..inside, words.collect::<Vec<_>>().join(", "));
        };
        let separator = match (list.layout, self.own_line(first.span.start)) {
            (Layout::Lines, _) => self.line_break_and_lead(first.span.start),
            (_, Some(lead)) => format!(",{lead}"),
            _ if items.get(1).is_some_and(|second| self.slice(first.span.end..second.span.start) == ",") => ",".into(),
            _ => ", ".into(),
        };
        Splice(first.span.start..first.span.start, words.map(|word| word + &separator).collect())
    }

    /// Removes the first items of a member's list, but not the comments between them.
    pub fn remove_first(&self, list: &Member, count: usize) -> Option<Splice> {
        let items = list.node.items()?;
        let (first, last) = (items.first()?, items.get(count.checked_sub(1)?)?);
        let gaps = items.iter().zip(items.iter().skip(1)).map(|(a, b)| self.slice(a.span.end..b.span.start));
        let comments = gaps.take(count).filter(|gap| has_comment(gap)).map(|gap| {
            let comment = gap.trim_start().trim_start_matches(',').trim_start();
            match comment.trim_end().strip_suffix('-').filter(|_| list.node.layout == Layout::Lines) {
                Some(before_dash) => format!("{before_dash}  "),
                None => comment.into(),
            }
        });
        let comments: String = comments.collect();
        if let Some(kept) = items.get(count) {
            return Some(Splice(first.span.start..kept.span.start, comments));
        }
        if list.node.layout == Layout::Lines {
            return Some(Splice(list.key_span.end..last.span.end, ": []".into()));
        }
        let (before, after) = (list.node.span.start + 1..first.span.start, last.span.end..list.node.span.end - 1);
        let before = Some(self.slice(before)).filter(|gap| has_comment(gap)).unwrap_or_default();
        let after = self.slice(after);
        let after = if has_comment(after) || first.span.start == list.node.span.start + 1 { after } else { "" };
        let after = after.trim_start().strip_prefix(',').unwrap_or(after);
        Some(Splice(list.node.span.clone(), format!("[{before}{comments}{after}]")))
    }

    /// `anchor` is a member of `map` that is a scalar or a list.
    pub fn insert_after(&self, map: &Node, anchor: &Member, key: &str, new: New) -> Splice {
        let member = self.spell_member(key, &self.spell(new));
        let (start, end) = (anchor.key_span.start, anchor.node.span.end);
        if map.layout == Layout::Lines {
            // What leads to the anchor is its indentation, and in TOML the dotted keys above it.
            let end = self.line_end(end);
            return Splice(end..end, self.line_break_and_lead(start) + &member);
        }
        Splice(end..end, format!(",{}{member}", self.own_line(start).unwrap_or_else(|| " ".into())))
    }

    pub fn remove(&self, map: &Node, member: &Member) -> Vec<Splice> {
        let (start, end) = (member.key_span.start, member.node.span.end);
        let cut = |span| Splice(span, String::new());
        if self.format == Format::Toml && member.node.layout == Layout::Lines {
            // A table's lines need not stand together, and a dotted one has no header.
            let inner = member.node.members().iter().flat_map(|inner| self.remove(&member.node, inner));
            let header = self.slice(self.line_start(start)..start).trim_start().starts_with('[');
            return inner
                .chain(header.then(|| cut(self.line_break_before(start).start..self.line_end(start))))
                .collect();
        }
        if map.layout == Layout::Lines {
            let rest = self.slice(end..self.line_end(end));
            return match has_comment(rest) {
                true => vec![cut(self.line_start(start)..end)],
                false => vec![cut(self.line_break_before(start).start..self.line_end(end))],
            };
        }
        self.remove_between_brackets(map, start..end)
    }

    /// Removes a member of a map or an item of a list, with its comma.
    pub fn remove_between_brackets(&self, container: &Node, Range { start, end }: Range<usize>) -> Vec<Splice> {
        let cut = |span| Splice(span, String::new());
        let values = container.members().iter().map(|member| &member.node).chain(container.items().unwrap_or_default());
        let ends = values.map(|value| value.span.end);
        let around = [container.span.start..start, end..container.span.end];
        if ends.clone().count() == 1 && !around.into_iter().any(|gap| has_comment(self.slice(gap))) {
            return vec![Splice(container.span.clone(), if container.is_map() { "{}" } else { "[]" }.into())];
        }
        let previous = ends.filter(|other| *other <= start).max();
        if let Some(previous) = previous.filter(|previous| !has_comment(self.slice(*previous..start))) {
            return vec![cut(previous..end)];
        }
        let comma_after = |at: usize| {
            let rest = self.slice(at..self.text.len());
            rest.trim_start().strip_prefix(',').map(|after| at + rest.len() - after.len())
        };
        match (comma_after(end), previous.and_then(comma_after)) {
            (Some(end), _) => {
                let rest = self.slice(end..self.text.len());
                let next = if rest.trim_start().starts_with(['/', '#']) { rest } else { rest.trim_start() };
                vec![cut(start..self.text.len() - next.len())]
            }
            (None, comma) => comma.map(|end| cut(end - 1..end)).into_iter().chain([cut(start..end)]).collect(),
        }
    }

    fn spell(&self, new: New) -> String {
        let list = |items: Vec<String>| format!("[{}]", items.join(", "));
        let (source, node) = match new {
            New::Text(text) => return self.quote(text),
            New::List(items) => return list(items.iter().map(|item| self.spell(*item)).collect()),
            New::Copy(source, node) => (source, node),
        };
        let written = source.slice(node.span.clone());
        // YAML without quotes reads differently between brackets, or at another depth.
        let plain = |letter: char| letter.is_alphanumeric() || "/._-~+=\\".contains(letter);
        let movable = !matches!(self.format, Format::Yaml | Format::Markdown)
            || (written.starts_with(['"', '\'']) && !written.contains(['\r', '\n']))
            || (!written.is_empty() && written.chars().all(plain));
        let as_written = movable && source.format == self.format && source.encoding == self.encoding;
        match &node.value {
            Value::Literal(literal) => literal.clone(),
            Value::Text(_) if as_written => written.into(),
            Value::Text(text) => self.quote(text),
            Value::List(items) => list(items.iter().map(|item| self.spell(New::Copy(source, item))).collect()),
            Value::Map(members) => {
                let spell = |inner: &Member| self.spell_member(&inner.key, &self.spell(New::Copy(source, &inner.node)));
                format!("{{ {} }}", members.iter().map(spell).collect::<Vec<_>>().join(", "))
            }
        }
    }

    fn spell_member(&self, key: &str, value: &str) -> String {
        let bare = key.starts_with(|letter: char| letter.is_ascii_alphabetic())
            && key.chars().all(|letter| letter.is_ascii_alphanumeric() || "_-".contains(letter));
        let key = if bare && self.format != Format::Json { key.into() } else { self.quote(key) };
        if self.format == Format::Toml { format!("{key} = {value}") } else { format!("{key}: {value}") }
    }

    fn quote(&self, text: &str) -> String {
        let mut quoted = String::from('"');
        for letter in text.chars() {
            let unprintable = is_invisible(letter) || "\n\t\u{fffe}\u{ffff}".contains(letter);
            match letter {
                '"' | '\\' => quoted.extend(['\\', letter]),
                _ if !unprintable => quoted.push(letter),
                '\u{10000}'.. if self.format != Format::Json => quoted += &format!("\\U{:08x}", u32::from(letter)),
                _ => quoted.extend(letter.encode_utf16(&mut [0; 2]).iter().map(|unit| format!("\\u{unit:04x}"))),
            }
        }
        quoted + "\""
    }

    pub(super) fn line_start(&self, at: usize) -> usize {
        self.slice(0..at).rfind(['\r', '\n']).map_or(0, |before| before + 1)
    }

    fn line_end(&self, at: usize) -> usize {
        self.slice(at..self.text.len()).find(['\r', '\n']).map_or(self.text.len(), |length| at + length)
    }

    /// Empty on the first line.
    fn line_break_before(&self, at: usize) -> Range<usize> {
        let start = self.line_start(at);
        start.saturating_sub(if self.slice(0..start).ends_with("\r\n") { 2 } else { 1 })..start
    }

    /// What starts a new line like the one that `at` is on, up to `at`.
    fn line_break_and_lead(&self, at: usize) -> String {
        let line_break = match self.slice(self.line_break_before(at)) {
            "" if self.text.contains("\r\n") => "\r\n",
            "" => "\n",
            found => found,
        };
        format!("{line_break}{}", self.slice(self.line_start(at)..at))
    }

    /// The same, if only indentation stands before `at`.
    pub(super) fn own_line(&self, at: usize) -> Option<String> {
        self.slice(0..at).trim_end_matches([' ', '\t']).ends_with(['\r', '\n']).then(|| self.line_break_and_lead(at))
    }
}

/// Between two values there is only space, punctuation and comments.
fn has_comment(gap: &str) -> bool {
    gap.contains(['/', '#'])
}
