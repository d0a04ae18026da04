//! What a call would do, read from its arguments. All its text is redacted, with hidden characters shown as escapes.

use crate::types;

types! {
    #[derive(Default)]
    pub struct Preview {
        /// Completes "Cursor wants to …", as in "overwrite a file".
        pub headline: String,
        pub effects: Vec<Effect>,
        /// Something was left out for length, so only the arguments tell the whole of it.
        pub cut: bool,
    }

    #[serde(tag = "kind", rename_all = "snake_case")]
    pub enum Effect {
        /// `note` says why it is not a comparison with the file on disk, where it is not.
        Diff { path: String, added: u32, removed: u32, lines: Vec<DiffLine>, note: Option<String> },
        /// With a `note`, the line could not be split into commands and is given whole.
        Commands { commands: Vec<String>, note: Option<String> },
        Code { code: String },
        /// `kinds` are among `read`, `write` and `schema`. Without any, `note` says why.
        Sql { statement: String, kinds: Vec<String>, tables: Vec<String>, note: Option<String> },
        Host { host: String, url: String },
        /// As the argument has it: many servers count in cents.
        Amount { argument: String, amount: String, currency: Option<String> },
        Recipients { recipients: Vec<String> },
        Paths { paths: Vec<String> },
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
