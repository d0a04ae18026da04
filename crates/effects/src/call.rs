//! A call as it is handed in, and reading it.

use crate::reader::Reader;
use crate::shell::Stream;
use crate::{Builtin, Disk, Made, Place, Reading, Server, Tool, Unseen};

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
        None => reader.whole_line(text, &Stream::Nothing),
    }
    reader.finish()
}
