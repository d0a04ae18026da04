//! The parser's place in the text. `parse` and `parse_word` hold the grammar.

use std::cell::OnceCell;
use std::ops::Range;
use std::rc::Rc;

use super::syntax::Written;

pub const MAX_NESTING: usize = 24;

pub struct Parser<'a> {
    pub text: &'a str,
    pub at: usize,
    pub depth: usize,
    /// In text that was copied out of the line, every command has the range of that whole text.
    pub outer: Option<Range<usize>>,
    pub pending: Vec<Document>,
    /// These two may leave no trace in the tree, as with `$'a'` and `2>&1`.
    pub has_dollar: bool,
    pub copies_descriptor: bool,
}

/// A here-document whose text has yet to come.
pub struct Document {
    pub end: String,
    pub is_quoted: bool,
    pub strips_tabs: bool,
    pub body: Rc<OnceCell<Written>>,
}

impl<'a> Parser<'a> {
    pub fn new(text: &'a str, depth: usize, outer: Option<Range<usize>>) -> Self {
        Self { text, at: 0, depth, outer, pending: Vec::new(), has_dollar: false, copies_descriptor: false }
    }

    pub fn rest(&self) -> &'a str {
        self.text.get(self.at..).unwrap_or_default()
    }

    pub fn eat(&mut self, token: &str) -> bool {
        let found = self.rest().starts_with(token);
        self.at += if found { token.len() } else { 0 };
        found
    }

    pub fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        self.depth += 1;
        let parsed = if self.depth > MAX_NESTING { None } else { parse(self) };
        self.depth -= 1;
        parsed
    }

    pub fn range_from(&self, start: usize) -> Range<usize> {
        self.outer.clone().unwrap_or(start..self.at)
    }
}

pub fn ends_word(letter: char) -> bool {
    matches!(letter, ' ' | '\t' | '\n' | ';' | '&' | '|' | '(' | ')' | '<' | '>')
}
