//! What was read from a call.

use serde::Serialize;
use toolbooth_core::Hazard;

use crate::{Finding, Mention, Span, Statement};

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Reading {
    /// In the order in which they would happen.
    pub effects: Vec<Effect>,
    /// The gravest first, and one for each hazard and target.
    pub findings: Vec<Finding>,
    /// Where it acts.
    pub locations: Vec<Location>,
    /// The arguments that were read as shell lines, as JSON pointers.
    pub lines: Vec<String>,
    /// The arguments that no effect accounts for, by name.
    pub uncovered: Vec<String>,
    /// Whether the hazards have seen all that the call asks for. A program that is merely unknown does not undo that.
    pub is_described: bool,
    /// Whether it provably changes nothing.
    pub only_reads: bool,
    /// What it may reach besides its effects.
    #[serde(skip)]
    pub mentions: Vec<Mention>,
    /// The first of the files whose work it would lose, where a hazard only counts them.
    pub at_stake: Vec<String>,
    /// Files and folders that were absent, and that it makes.
    pub creates: Vec<String>,
    /// Where it moves work that was there before.
    pub moves_to: Vec<String>,
    /// The project's folders, as the hazards saw them. A call without effects may have none.
    pub project: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Effect {
    pub action: Action,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Access {
    /// Names and sizes, but no contents.
    List,
    Read,
    Write,
    Delete,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case", tag = "kind")]
pub enum Action {
    /// `path` is absolute, with its links followed, or nothing if it cannot be resolved. `elsewhere` names the host or
    /// container, if it is not on this disk.
    Path {
        access: Access,
        path: Option<String>,
        written: String,
        is_recursive: bool,
        elsewhere: Option<String>,
        /// If it cannot be resolved: a real folder that it surely lies below.
        within: Option<String>,
    },
    /// A wrapper and what it wraps are one each, and a variable that programs may heed is set by an `export`.
    /// A part that is known only when it runs is written `…`.
    Command {
        words: Vec<String>,
        is_resolved: bool,
    },
    /// Nothing if the host is known only when it runs.
    Request {
        host: Option<String>,
    },
    Sql {
        statement: Statement,
        database: String,
    },
    Message {
        to: Vec<String>,
        cc: Vec<String>,
        bcc: Vec<String>,
    },
    Payment {
        amount: String,
        currency: Option<String>,
        to: Option<String>,
    },
    /// What is fed to a command's standard input.
    Input {
        text: String,
    },
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
pub struct Location {
    /// `host`, `container`, `pod`, `database`, `repository`, `branch`, `cluster`, `namespace`, `profile` and the like.
    pub kind: &'static str,
    pub name: String,
}

impl Reading {
    /// Each once, the gravest first.
    pub fn hazards(&self) -> Vec<Hazard> {
        let mut hazards: Vec<_> = self.findings.iter().map(|finding| finding.hazard).collect();
        hazards.dedup();
        hazards
    }
}
