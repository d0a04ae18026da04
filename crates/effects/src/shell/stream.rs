//! What flows through a pipe.

use std::rc::Rc;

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

impl Stream {
    /// Some of it, or a part of each line.
    pub fn filtered(&self) -> Self {
        match self {
            Self::Paths(_) | Self::Downloaded | Self::Processes { .. } | Self::Environment => self.clone(),
            _ => Self::Unknown,
        }
    }
}
