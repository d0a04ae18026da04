//! Bash: parsed once from left to right, then followed as far as can be done without running it.
//!
//! The parser is our own since it must take linear time, keep each command's place in the line, and never overflow
//! the stack. It accepts a little more than Bash does.

mod builtins;
mod expand;
mod follow;
mod literal;
mod parse;
mod parse_word;
mod parser;
mod redirect;
mod stream;
mod syntax;

pub use expand::{unescape, values_of};
pub use literal::shell_commands;
pub use stream::Stream;
pub use syntax::{Node, is_name};
