//! What calls did to files, and taking that back.

use std::path::Path;

use crate::{DiffLine, methods, types};

methods! {
    "undo.changes": ListChangedFiles => ChangedFiles,
    "undo.counts": CountChangedFiles => Vec<usize>,
    "undo.diff": GetFileDiff => FileDiff,
    "undo.preview": PreviewUndo => UndoReport,
    "undo.run": RunUndo => UndoReport,
}

types! {
    /// Whose changes are meant.
    #[serde(tag = "kind", rename_all = "snake_case")]
    pub enum Changer {
        Call { id: i64 },
        Session { id: String },
        /// An earlier undo. Without an id, the newest.
        Undo { id: Option<i64> },
    }

    /// What a question says of its call beforehand.
    pub struct Undoable {
        pub extent: Extent,
        /// Such as "Can be undone".
        pub headline: String,
        /// Why not, or with which exception.
        pub detail: Option<String>,
    }

    #[derive(Copy, Eq, PartialOrd, Ord)]
    #[serde(rename_all = "snake_case")]
    pub enum Extent {
        Nothing,
        Part,
        Whole,
    }

    pub struct ListChangedFiles {
        pub of: Changer,
    }

    #[derive(Default)]
    pub struct ChangedFiles {
        /// The folder that the files' names start from.
        pub folder: String,
        /// The first thousand, by name.
        pub files: Vec<ChangedFile>,
        pub total: usize,
        /// The calls that changed any.
        pub calls: Vec<i64>,
        /// What is missing from the list, or may be in it wrongly.
        pub notes: Vec<String>,
        /// Whether any change still stands.
        pub can_undo: bool,
        /// The newest undo of any of them, which can itself be undone.
        pub undone_by: Option<i64>,
    }

    /// A file, a link, an empty folder, or all of one repository's records.
    pub struct ChangedFile {
        /// Names it in requests.
        pub path: String,
        pub name: String,
        pub change: ChangeKind,
        pub note: Option<String>,
        pub has_diff: bool,
        /// Whether its earlier state was saved.
        pub is_saved: bool,
        pub is_undone: bool,
    }

    #[derive(Copy, Eq)]
    #[serde(rename_all = "snake_case")]
    pub enum ChangeKind {
        Added,
        Changed,
        Deleted,
    }

    /// For each session, the `total` of its changed files.
    pub struct CountChangedFiles {
        pub sessions: Vec<String>,
    }

    pub struct GetFileDiff {
        pub of: Changer,
        pub path: String,
    }

    /// Redacted, as a question's is.
    #[derive(Default)]
    pub struct FileDiff {
        pub lines: Vec<DiffLine>,
        pub added: u32,
        pub removed: u32,
        /// Why there are no lines, or not all.
        pub note: Option<String>,
    }

    #[ts(optional_fields)]
    pub struct UndoRequest {
        pub of: Changer,
        /// Only this path, and what is below it.
        pub path: Option<String>,
        /// Also takes back what is left out of caution, such as a change that may be the user's own.
        pub anyway: bool,
    }

    /// Changes nothing.
    pub struct PreviewUndo {
        pub request: UndoRequest,
    }

    #[ts(optional_fields)]
    pub struct RunUndo {
        pub request: UndoRequest,
        /// A preview's `digest`. If the undo would now do anything else, it fails with `conflict`.
        pub previewed: Option<String>,
    }

    #[derive(Default)]
    pub struct UndoReport {
        /// The folder that the files' names start from.
        pub folder: String,
        /// Every one, and first those that are left.
        pub files: Vec<UndoneFile>,
        pub notes: Vec<String>,
        /// False if anything that matters is left.
        pub is_whole: bool,
        /// Whether `anyway` would take back more.
        pub can_insist: bool,
        pub digest: String,
        /// The id under which this undo can be undone. Absent if no file was touched.
        pub undo: Option<i64>,
    }

    pub struct UndoneFile {
        pub path: String,
        pub name: String,
        pub deed: Deed,
        /// Why it is left, or what of a repository goes back.
        pub note: Option<String>,
    }

    #[derive(Copy, Eq, PartialOrd, Ord)]
    #[serde(rename_all = "snake_case")]
    pub enum Deed {
        Leave,
        /// The call's change is taken out, and a later edit stays.
        Merge,
        Restore,
        Delete,
    }
}

/// A path as these methods name it. Bytes that are not UTF-8 are written as `\xNN`, so that two such names differ.
pub fn spell_path(path: &Path) -> String {
    let mut text = String::new();
    for chunk in path.as_os_str().as_encoded_bytes().utf8_chunks() {
        text += chunk.valid();
        chunk.invalid().iter().for_each(|byte| text += &format!("\\x{byte:02x}"));
    }
    text.strip_prefix(r"\\?\").map_or(text.clone(), Into::into)
}
