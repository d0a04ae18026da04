//! Words: quotes, variables and the commands inside them.

use super::expand::unescape;
use super::parser::{Parser, ends_word};
use super::syntax::{Part, Written};

/// Its end is sought before it is parsed, which must not mean reading the whole line again.
const LONGEST_SUM: usize = 512;

#[derive(Clone, Copy, PartialEq)]
pub enum Within {
    Line,
    Quotes,
    Braces,
    Document,
}

impl Parser<'_> {
    pub fn word(&mut self, within: Within) -> Option<Written> {
        let mut parts = Vec::new();
        self.parts(within, &mut parts)?;
        Some(parts)
    }

    fn parts(&mut self, within: Within, parts: &mut Written) -> Option<()> {
        let is_quoted = matches!(within, Within::Quotes | Within::Document);
        while let Some(letter) = self.rest().chars().next() {
            if within == Within::Line && self.is_at_process() {
                self.at += 2;
                parts.push(Part::Process(self.list().filter(|_| self.eat(")"))?));
                continue;
            }
            if within == Within::Line && (ends_word(letter) || self.rest().starts_with("\r\n")) {
                return Some(());
            }
            if let Some(sum) = self.arithmetic("$((") {
                parts.push(sum?);
                continue;
            }
            self.at += letter.len_utf8();
            match letter {
                '"' if within == Within::Quotes => return Some(()),
                '}' if within == Within::Braces => return Some(()),
                '"' if !is_quoted => {
                    push(parts, "", true);
                    self.parts(Within::Quotes, parts)?;
                }
                '\'' if !is_quoted => {
                    let (text, _) = self.rest().split_once('\'')?;
                    self.at += text.len() + 1;
                    push(parts, text, true);
                }
                '\\' => self.escape(within, parts),
                '`' => parts.push(self.backticks(is_quoted)?),
                '$' => self.dollar(is_quoted, parts)?,
                // An extended pattern, such as `!(keep)`, may match anything.
                '!' | '@' | '+' | '?' | '*' if within == Within::Line && self.rest().starts_with('(') => {
                    let (inner, _) = self.rest().split_once(')').filter(|(inner, _)| !inner.contains(['$', '`']))?;
                    self.at += inner.len() + 1;
                    push(parts, "*", false);
                }
                _ => {
                    let run =
                        self.rest().bytes().take_while(|byte| byte.is_ascii_alphanumeric() || b"/.-_".contains(byte));
                    let (start, length) = (self.at - letter.len_utf8(), run.count());
                    self.at += length;
                    push(parts, &self.text[start..self.at], is_quoted);
                }
            }
        }
        matches!(within, Within::Line | Within::Document).then_some(())
    }

    fn escape(&mut self, within: Within, parts: &mut Written) {
        let escapes = |letter: &char| match within {
            Within::Quotes => "$`\\\"\n".contains(*letter),
            Within::Document => "$`\\\n".contains(*letter),
            Within::Line | Within::Braces => true,
        };
        let Some(letter) = self.rest().chars().next().filter(escapes) else { return push(parts, "\\", true) };
        self.at += letter.len_utf8();
        if letter != '\n' {
            push(parts, letter.encode_utf8(&mut [0; 4]), true);
        }
    }

    /// The text up to a closing `quote`, in which a backslash protects the next letter.
    fn escaped_until(&mut self, quote: char) -> Option<&str> {
        let (rest, mut is_escaped) = (self.rest(), false);
        let end = rest.find(|letter| {
            let closes = letter == quote && !is_escaped;
            is_escaped = letter == '\\' && !is_escaped;
            closes
        })?;
        self.at += end + 1;
        Some(&rest[..end])
    }

    fn backticks(&mut self, is_quoted: bool) -> Option<Part> {
        let start = self.at - 1;
        let pieces = self.escaped_until('`')?.split("\\\\").map(|piece| piece.replace("\\`", "`").replace("\\$", "$"));
        let inner = pieces.collect::<Vec<_>>().join("\\");
        let node = Parser::new(&inner, self.depth, Some(self.range_from(start))).whole()?;
        Some(Part::Output { node, is_quoted })
    }

    fn dollar(&mut self, is_quoted: bool, parts: &mut Written) -> Option<()> {
        self.has_dollar = true;
        while self.eat("\\\n") {}
        if self.eat("(") {
            parts.push(Part::Output { node: self.list().filter(|_| self.eat(")"))?, is_quoted });
        } else if !is_quoted && self.eat("'") {
            push(parts, &unescape(self.escaped_until('\'')?), true);
        } else if self.eat("{") {
            let name = self.variable_name(true);
            parts.push(Part::Variable { name, operation: self.nested(|this| this.word(Within::Braces))?, is_quoted });
        } else if self.rest().starts_with('[') {
            // An old spelling of arithmetic.
            parts.push(Part::Arithmetic(vec![Part::Text { text: "[".into(), is_quoted }]));
        } else if is_quoted || !self.rest().starts_with('"') {
            match self.variable_name(false) {
                name if name.is_empty() => push(parts, "$", true),
                name => parts.push(Part::Variable { name, operation: Vec::new(), is_quoted }),
            }
        }
        Some(())
    }

    fn variable_name(&mut self, is_braced: bool) -> String {
        let rest = self.rest();
        let length = match rest.bytes().next() {
            Some(b'@' | b'*' | b'#' | b'?' | b'$' | b'!' | b'-') => 1,
            Some(b'0'..=b'9') if !is_braced => 1,
            _ => rest.bytes().take_while(|byte| byte.is_ascii_alphanumeric() || *byte == b'_').count(),
        };
        self.at += length;
        rest[..length].into()
    }

    /// Nothing if this is no sum, as when `((` opens two subshells.
    pub fn arithmetic(&mut self, opening: &str) -> Option<Option<Part>> {
        let (inner, mut open) = (self.rest().strip_prefix(opening)?, 1usize);
        let end = inner[..inner.floor_char_boundary(LONGEST_SUM)].find(|letter| {
            open = open + usize::from(letter == '(') - usize::from(letter == ')');
            open == 0
        });
        let end = end?;
        inner[end..].starts_with("))").then_some(())?;
        let start = self.at + opening.len();
        self.at = start + end + 2;
        Some(self.nested(|this| {
            let mut sum = Parser::new(&this.text[..start + end], this.depth, this.outer.clone());
            sum.at = start;
            sum.word(Within::Document).map(Part::Arithmetic)
        }))
    }
}

fn push(parts: &mut Written, more: &str, quoted: bool) {
    match parts.last_mut() {
        Some(Part::Text { text, is_quoted }) if *is_quoted == quoted => text.push_str(more),
        _ => parts.push(Part::Text { text: more.into(), is_quoted: quoted }),
    }
}
