//! Mistakes in a policy: collected in one pass, shown as a compiler shows them.

use std::fmt::Write;
use std::ops::Range;

use serde::{Deserialize, Serialize};

/// Errors and warnings each stop here, so that a wholly wrong file costs little.
const MOST: usize = 200;
/// How many characters of a line are shown before the underline, and in it.
const CONTEXT: usize = 60;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Error,
    Warning,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Diagnostic {
    pub severity: Severity,
    /// Counted from 1.
    pub line: u32,
    /// In characters, counted from 1.
    pub column: u32,
    /// Bytes of the decoded text.
    pub span: Range<usize>,
    pub message: String,
    pub help: Option<String>,
}

impl Diagnostic {
    /// The message, the place, the underlined line and the fix. Safe to print on a terminal.
    pub fn render(&self, file: &str, text: &str) -> String {
        let label = match self.severity {
            Severity::Error => "error",
            Severity::Warning => "warning",
        };
        let gutter = " ".repeat(self.line.to_string().len());
        let (message, file) = (visible(&self.message), visible(file));
        let mut out = format!("{label}: {message}\n{gutter}--> {file}:{}:{}\n", self.line, self.column);
        if let Some((shown, underline)) = self.excerpt(text) {
            let _ = write!(out, "{gutter} |\n{} | {shown}\n{gutter} | {underline}\n", self.line);
        }
        if let Some(help) = &self.help {
            let _ = writeln!(out, "{gutter} = help: {}", visible(help));
        }
        out
    }

    /// The span as an editor counts it, in UTF-16 code units of `text`.
    pub fn utf16_span(&self, text: &str) -> Range<usize> {
        let length = |part: Option<&str>| part.map_or(0, |part| part.encode_utf16().count());
        let start = length(text.get(..self.span.start));
        start..start + length(text.get(self.span.clone()))
    }

    fn excerpt(&self, text: &str) -> Option<(String, String)> {
        let (before, rest) = text.split_at_checked(self.span.start)?;
        let before = before.rsplit(['\n', '\r']).next()?;
        let rest = rest.split(['\n', '\r']).next()?;
        if before.is_empty() && rest.is_empty() {
            return None;
        }
        let (marked, after) = rest.split_at_checked(self.span.len()).unwrap_or((rest, ""));
        let before = match before.char_indices().rev().nth(CONTEXT) {
            Some((cut, _)) => format!("…{}", visible(before.get(cut..)?)),
            None => visible(before),
        };
        let (marked, after) = (visible(&clip(marked, CONTEXT)), visible(&clip(after, CONTEXT)));
        let underline = " ".repeat(before.chars().count()) + &"^".repeat(marked.chars().count().max(1));
        Some((format!("{before}{marked}{after}"), underline))
    }
}

/// On one line, with whatever a terminal would obey or hide spelled out.
pub(crate) fn visible(text: &str) -> String {
    toolbooth_core::visible(text).replace('\t', "    ").replace('\r', "\\u{d}").replace('\n', "\\u{a}")
}

pub(crate) fn clip(text: &str, most: usize) -> String {
    match text.char_indices().nth(most).and_then(|(cut, _)| text.get(..cut)) {
        Some(start) => format!("{start}…"),
        None => text.to_owned(),
    }
}

/// A name from outside, fit for a message.
pub(crate) fn quoted(name: &str) -> String {
    format!("`{}`", clip(name, 80))
}

/// "did you mean `x`?" when one of `known` is close to `found`.
pub(crate) fn suggest<'a>(found: &str, known: impl IntoIterator<Item = &'a str>) -> Option<String> {
    let found = clip(found, 80).to_lowercase();
    let distances = known.into_iter().map(|name| (strsim::osa_distance(&found, &clip(name, 80).to_lowercase()), name));
    let (distance, name) = distances.min()?;
    (distance <= (found.len() / 3).max(1)).then(|| format!("did you mean {}?", quoted(name)))
}

/// A suggestion, or else every choice.
pub(crate) fn choose(found: &str, known: &[&str]) -> String {
    suggest(found, known.iter().copied()).unwrap_or_else(|| {
        let names: Vec<String> = known.iter().map(|name| quoted(name)).collect();
        match names.split_last() {
            Some((last, rest)) if !rest.is_empty() => format!("write {} or {last}", rest.join(", ")),
            _ => format!("write {}", names.concat()),
        }
    })
}

/// The diagnostics found so far.
#[derive(Default)]
pub(crate) struct Report {
    errors: Vec<Diagnostic>,
    warnings: Vec<Diagnostic>,
}

impl Report {
    pub fn error(&mut self, span: &Range<usize>, message: impl Into<String>, help: impl Into<String>) {
        add(&mut self.errors, Severity::Error, span, message.into(), help.into());
    }

    pub fn warn(&mut self, span: &Range<usize>, message: impl Into<String>, help: impl Into<String>) {
        add(&mut self.warnings, Severity::Warning, span, message.into(), help.into());
    }

    pub fn failed(&self) -> bool {
        !self.errors.is_empty()
    }

    /// False once there are enough, so that no more suggestions need be searched for.
    pub fn takes_errors(&self) -> bool {
        self.errors.len() < MOST
    }

    pub fn takes_warnings(&self) -> bool {
        self.warnings.len() < MOST
    }

    /// The errors in the order of the file, or the warnings if there is no error: a warning about
    /// a rule that was only half read would mislead.
    pub fn finish(self, text: &str) -> Vec<Diagnostic> {
        let mut all = if self.failed() { self.errors } else { self.warnings };
        all.sort_by_key(|diagnostic| diagnostic.span.start);
        let (mut line, mut column) = (1u32, 1u32);
        let mut rest = text.char_indices().peekable();
        for diagnostic in &mut all {
            while let Some((_, c)) = rest.next_if(|(at, _)| *at < diagnostic.span.start) {
                let ends_line = c == '\n' || (c == '\r' && !matches!(rest.peek(), Some((_, '\n'))));
                (line, column) = if ends_line { (line + 1, 1) } else { (line, column + 1) };
            }
            (diagnostic.line, diagnostic.column) = (line, column);
        }
        all
    }
}

fn add(list: &mut Vec<Diagnostic>, severity: Severity, span: &Range<usize>, message: String, help: String) {
    // A YAML alias repeats its anchor's mistakes.
    if list.len() < MOST && !list.iter().any(|known| known.span == *span && known.message == message) {
        let help = Some(help).filter(|help| !help.is_empty());
        list.push(Diagnostic { severity, line: 1, column: 1, span: span.clone(), message, help });
    }
}
