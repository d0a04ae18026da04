//! One command, as the functions that know its program see it.

use super::options::Options;
use super::rows::{Act, Row, Rule};
use crate::names::among;
use crate::path;
use crate::reader::Reader;
use crate::shell::Stream;
use crate::word::Word;

/// A function that the table names, for a program whose words need more thought than a rule.
pub type Handler = fn(&mut Reader, &Run) -> Stream;

pub struct Run<'a> {
    pub name: &'a str,
    pub row: &'static Row,
    /// Those after the program.
    pub words: &'a [Word],
    pub options: Options,
    /// How many operands the rule's pattern took.
    pub taken: usize,
    pub input: &'a Stream,
}

impl<'a> Run<'a> {
    pub fn has(&self, names: &str) -> bool {
        self.options.flags.iter().any(|flag| flag.is(names))
    }

    pub fn values(&self, names: &str) -> impl Iterator<Item = &Word> {
        self.options.flags.iter().filter(move |flag| flag.is(names)).filter_map(|flag| flag.value.as_ref())
    }

    pub fn value(&self, names: &str) -> Option<&str> {
        self.options.flags.iter().rfind(|flag| flag.is(names))?.value.as_ref().map(|value| value.text.as_str())
    }

    /// Those that the rule's pattern left.
    pub fn operands(&self) -> Vec<&'a Word> {
        self.options.operands[self.taken..].iter().map(|&at| &self.words[at]).collect()
    }

    /// The same, without the values of flags that take one only in this subcommand.
    pub fn operands_besides(&self, flags: &str) -> Vec<&'a Word> {
        let places = self.options.operands[self.taken..]
            .iter()
            .filter(|&&at| at == 0 || !among(&self.words[at - 1].text, flags));
        places.map(|&at| &self.words[at]).collect()
    }

    pub fn subcommand(&self) -> Vec<&'a Word> {
        self.options.operands[..self.taken].iter().map(|&at| &self.words[at]).collect()
    }

    /// Every word from the first operand that the pattern left.
    pub fn rest(&self) -> &'a [Word] {
        self.options.operands.get(self.taken).map_or(&[], |&at| &self.words[at..])
    }

    /// Forgets the flags from the first such operand on, which are another command's.
    pub fn drop_inner_flags(&mut self) {
        let own = self.words.len() - self.rest().len();
        self.options.flags.retain(|flag| flag.at < own);
    }

    /// How many operands the rule's pattern takes, if the command fits it.
    pub fn taken_by(&self, rule: &Rule) -> Option<usize> {
        let operand = |number: usize| self.options.operands.get(number).map(|&at| self.words[at].text.as_str());
        let fits = |choices: &str, word: &str| {
            let fits =
                |choice: &str| choice.eq_ignore_ascii_case(word) || choice.contains('*') && path::matches(choice, word);
            choices.split('|').any(fits)
        };
        let steps = || rule.pattern.iter().filter(|step| !step.starts_with(['-', '!']));
        let (before, floats) = (steps().take_while(|step| **step != "..").count(), steps().any(|step| *step == ".."));
        let attempt = |skipped: usize| {
            let mut next = 0;
            for &step in steps() {
                match step {
                    ".." => next += skipped,
                    "$" => operand(next).is_none().then_some(())?,
                    _ => next += operand(next).filter(|word| fits(step, word)).map(|_| 1)?,
                }
            }
            Some(next)
        };
        let most = if floats { self.options.operands.len().saturating_sub(before).min(32) } else { 0 };
        let end = (0..=most).find_map(attempt)?;
        // What follows a wrapper's own words is another command's.
        let is_wrapper = matches!(rule.act, Act::Run | Act::Root | Act::Inside(_) | Act::Line);
        let own = self.options.operands.get(end).copied().filter(|_| is_wrapper).unwrap_or(usize::MAX);
        let has = |names: &str| self.options.flags.iter().any(|flag| flag.at < own && flag.is(names));
        let holds = |step: &&str| match step.strip_prefix('!') {
            Some(flags) if flags.starts_with('-') => !has(flags),
            Some(choices) => !(0..self.options.operands.len()).filter_map(operand).any(|word| fits(choices, word)),
            None => !step.starts_with('-') || has(step),
        };
        rule.pattern.iter().all(holds).then_some(end)
    }

    pub fn is_rehearsal(&self) -> bool {
        self.has("--help --dry-run --dryrun --dry --what-if -help") && !self.has("--dry-run=none")
            || self.has(self.row.dry)
    }

    /// Whether nothing in its words can make a reading program write, or run another.
    pub fn is_safe(&self) -> bool {
        self.row.safe == "*"
            || !self.words.iter().any(Word::may_be_a_flag)
                && self.options.flags.iter().all(|flag| flag.is(self.row.safe))
    }
}
