//! Reads what a call would do, and which of that a careful developer wants to be asked about.
//!
//! Nothing here does I/O or reads the clock: what lies on the disk comes through [`Disk`]. Time and memory are linear
//! in the length of the call, and whatever is too large or too deep to read is the hazard `opaque`.

mod disk;
mod files;
mod finding;
mod names;
mod patch;
mod path;
mod place;
mod programs;
mod reader;
mod reading;
mod shell;
mod sql;
mod target;
mod tools;
mod word;

pub use disk::{Change, ChangeKind, Disk, Entry, Unseen};
pub use finding::Finding;
pub use place::{Made, Place};
pub use reading::{Access, Action, Effect, Location, Reading, Span};
pub use sql::{SqlKind, Statement, sql_only_reads, sql_statements};
pub use target::Target;
pub use toolbooth_core::Hazard;
pub use tools::{Builtin, Server, Tool};

use reader::Reader;

#[derive(Clone, Copy)]
pub enum Call<'a> {
    Shell(&'a str),
    /// `arguments` is JSON text.
    Mcp {
        tool: &'a Tool,
        arguments: &'a str,
        server: &'a Server,
    },
    /// One of a client's own tools, with its input as the client gives it.
    Builtin {
        tool: Builtin,
        arguments: &'a str,
    },
}

impl Call<'_> {
    /// If not, [`read`] never touches the disk that it is given, and cannot block.
    pub fn needs_disk(&self) -> bool {
        match self {
            Self::Shell(_) => true,
            Self::Mcp { tool, server, .. } => tool.needs_disk() && server.is_on_this_disk(),
            Self::Builtin { tool, .. } => tool.definition().needs_disk(),
        }
    }
}

pub fn read(call: Call, place: &Place, made: &Made, disk: &dyn Disk) -> Reading {
    let disk = if call.needs_disk() { disk } else { &Unseen };
    let no_server = Server::default();
    let (tool, text, server) = match call {
        Call::Shell(line) => (None, line, &no_server),
        Call::Mcp { tool, arguments, server } => (Some(tool), arguments, server),
        Call::Builtin { tool, arguments } => (Some(tool.definition()), arguments, &no_server),
    };
    let mut reader = Reader::new(text, place, server, made, disk);
    match tool {
        Some(tool) => reader.tool_call(tool, text, server),
        None => reader.whole_line(text, &shell::Stream::Nothing),
    }
    reader.finish()
}
