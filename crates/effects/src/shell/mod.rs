//! Bash: parsed once from left to right, then followed as far as can be done without running it.
//!
//! The parser is our own since it must take linear time, keep each command's place in the line, and never overflow
//! the stack. It accepts a little more than Bash does.

mod builtins;
mod expand;
mod follow;
mod parse;
mod parse_word;
mod redirect;
mod syntax;

use std::rc::Rc;

pub use expand::{unescape, values_of};
pub use syntax::{Node, is_name};

use crate::word::Word;

/// What is known of a command's output, and so of the next one's input.
#[derive(Clone, Default)]
pub enum Stream {
    /// No output, or no input given.
    Nothing,
    #[default]
    Unknown,
    Text(Rc<str>),
    /// The contents of this file.
    File(Word),
    /// Names of files, one a line.
    Paths(Rc<[Word]>),
    /// A file of this name, as a commit has it.
    Committed(Word),
    Downloaded,
    /// A list of processes, and whether it was picked broadly.
    Processes {
        is_broad: bool,
    },
    /// Every environment variable.
    Environment,
}
