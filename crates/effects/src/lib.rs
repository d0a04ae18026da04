//! Reads what a call would do, and which of that a careful developer wants to be asked about.
//!
//! Nothing here does I/O or reads the clock: what lies on the disk comes through [`Disk`]. Time and memory are linear
//! in the length of the call, and whatever is too large or too deep to read is the hazard `opaque`.

mod address;
mod call;
mod dialect;
mod disk;
mod files;
mod finding;
mod made;
mod mention;
mod names;
mod patch;
mod path;
mod place;
mod programs;
mod reader;
mod reading;
mod shell;
mod site;
mod span;
mod sql;
mod target;
mod tools;
mod windows;
mod word;

pub use call::{Call, mentions_in_text, mentions_of_path, read};
pub use disk::{Change, ChangeKind, Disk, Entry, Unseen};
pub use finding::Finding;
pub use made::Made;
pub use mention::{Mention, Reach, is_command_key, is_words_key};
pub use place::Place;
pub use reading::{Access, Action, Effect, Location, Reading};
pub use shell::shell_commands;
pub use span::Span;
pub use sql::{SqlKind, Statement, sql_kinds, sql_only_reads, sql_statements};
pub use target::Target;
pub use toolbooth_core::Hazard;
pub use tools::{Builtin, Server, Tool};
