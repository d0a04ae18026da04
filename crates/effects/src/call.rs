//! A call as it is handed in, and reading it.

use crate::files::followed;
use crate::mention::Mention;
use crate::reader::Reader;
use crate::shell::Stream;
use crate::tools::plain;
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
    /// What [`read`] would give, if the call has no effects, so that neither its place nor the disk matters.
    pub fn read_plain(&self) -> Option<Reading> {
        let Self::Mcp { tool, arguments, .. } = self else { return None };
        Some(Reading { uncovered: plain::arguments(tool, arguments)?, ..Reading::default() })
    }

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
    if let Some(reading) = call.read_plain() {
        return reading;
    }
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
    finish(reader, disk)
}

/// The mentions in an argument that no effect describes. Links are left to the caller.
pub fn mentions_in_text(text: &str, place: &Place) -> Vec<Mention> {
    mentions(place, |reader| reader.mention_text(text))
}

/// The same, for an argument that is one path.
pub fn mentions_of_path(text: &str, place: &Place, changes: bool, is_deep: bool) -> Vec<Mention> {
    mentions(place, |reader| reader.mention_named(text, changes, is_deep))
}

fn mentions(place: &Place, find: impl FnOnce(&mut Reader)) -> Vec<Mention> {
    let made = Made::default();
    let mut reader = Reader::new("", place, &Server::default(), &made, &Unseen);
    find(&mut reader);
    finish(reader, &Unseen).mentions
}

fn finish(mut reader: Reader, disk: &dyn Disk) -> Reading {
    reader.out.mentions = followed(std::mem::take(&mut reader.mentions), disk);
    reader.finish()
}
