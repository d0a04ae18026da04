//! Carrying servers, policies and settings to another machine, and backing the whole state up.

use crate::{methods, types};

methods! {
    "setup.export": ExportSetup => ExportedSetup,
    "setup.preview": PreviewImport => ImportPlan,
    "setup.import": ImportSetup => (),
    "backup": BackUp => (),
}

types! {
    pub struct ExportSetup {
        /// The policies that go as they are, though a rule of theirs seems to hold a secret.
        pub as_written: Vec<String>,
    }

    pub struct ExportedSetup {
        /// The file's content.
        pub text: String,
        pub servers: usize,
        pub policies: usize,
        pub notes: Vec<String>,
    }

    pub struct PreviewImport {
        pub text: String,
    }

    /// All or nothing. Fails with `conflict` unless it would make exactly the changes that were shown.
    pub struct ImportSetup {
        pub text: String,
        pub shown: Vec<ImportChange>,
    }

    #[derive(Default)]
    pub struct ImportPlan {
        pub changes: Vec<ImportChange>,
        /// Those that must be given again, each with how.
        pub secrets: Vec<String>,
        pub notes: Vec<String>,
    }

    pub struct ImportChange {
        /// Such as "the server `files`".
        pub what: String,
        /// It takes the place of something that the user has here.
        pub replaces: bool,
        /// It has the history sent to a collector, which needs a yes even if nothing is replaced.
        pub sends_history: bool,
        pub details: Vec<String>,
        /// Unified, for a policy that is here already.
        pub diff: Option<String>,
    }

    pub struct BackUp {
        /// The whole path of a folder that does not exist yet.
        pub folder: String,
    }
}
