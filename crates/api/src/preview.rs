//! What a call would do, read from its arguments. All its text is redacted, with hidden characters shown as escapes.

use crate::types;

types! {
    #[derive(Default)]
    pub struct Preview {
        /// Completes "Cursor wants to …", as in "overwrite a file".
        pub headline: String,
        /// Where it acts: a host, a pod, a database, a repository, a branch.
        #[serde(default)]
        pub places: Vec<Fact>,
        pub effects: Vec<Effect>,
        /// The arguments that no effect shows. Where there is no effect at all, this is empty too.
        #[serde(default)]
        pub others: Vec<Fact>,
        /// Something was left out for length, so only the arguments tell the whole of it.
        pub cut: bool,
    }

    #[serde(tag = "kind", rename_all = "snake_case")]
    pub enum Effect {
        /// `note` says why it is not a comparison with the file on disk, where it is not.
        Diff { path: String, added: u32, removed: u32, lines: Vec<DiffLine>, note: Option<String> },
        Command { line: Vec<Piece> },
        /// What is fed to the command's standard input.
        Input { text: String },
        Code { code: String },
        Sql { statement: Vec<Piece>, kinds: Vec<SqlEffect> },
        Host { host: String, url: String },
        /// As the argument has it: many servers count in cents.
        Amount { argument: String, amount: String, currency: Option<String> },
        Recipients { recipients: Vec<String>, cc: Vec<String>, bcc: Vec<String> },
        Paths { paths: Vec<String> },
    }

    pub struct Fact {
        pub name: String,
        pub value: String,
    }

    /// A part of a text.
    pub struct Piece {
        pub text: String,
        /// It caused a hazard.
        pub is_marked: bool,
    }

    #[derive(Copy, Eq)]
    #[serde(rename_all = "snake_case")]
    pub enum SqlEffect {
        Read,
        Write,
        Schema,
        Unknown,
        Wipe,
    }

    pub struct DiffLine {
        pub change: LineChange,
        pub text: String,
    }

    #[derive(Copy, Eq)]
    #[serde(rename_all = "snake_case")]
    pub enum LineChange {
        Same,
        Added,
        Removed,
        /// Stands for unchanged lines that are left out.
        Gap,
    }
}
