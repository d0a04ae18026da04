//! What may be asked of the disk. Paths are absolute, with `/` between their parts. `None` always means "cannot tell".

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Entry {
    Absent,
    File { bytes: u64 },
    Folder,
    Unknown,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ChangeKind {
    /// A file that git knows. `is_gone` if it was deleted, so that nothing in it can be lost.
    Tracked {
        is_staged: bool,
        is_unstaged: bool,
        is_gone: bool,
    },
    Untracked,
    /// A file, or a whole folder.
    Ignored,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Change {
    pub path: String,
    pub kind: ChangeKind,
}

pub trait Disk {
    /// What is at the path, after links.
    fn entry(&self, _path: &str) -> Entry {
        Entry::Unknown
    }

    /// The path with its links followed and no `..` left. Its end need not exist.
    fn real(&self, _path: &str) -> Option<String> {
        None
    }

    /// Each name in a folder, and whether it is a folder itself. A link is none.
    fn list(&self, _folder: &str) -> Option<Vec<(String, bool)>> {
        None
    }

    /// The whole of a small text file.
    fn text(&self, _file: &str) -> Option<String> {
        None
    }

    /// Whether a settings file has a password, key or token in plain text.
    fn holds_secret(&self, _file: &str) -> Option<bool> {
        None
    }

    /// Everything in a git work tree that differs from its last commit.
    fn changes(&self, _work_tree: &str) -> Option<Vec<Change>> {
        None
    }

    /// How many commits lead to `tip` that are neither in `base` nor on a remote.
    fn commits_beyond(&self, _work_tree: &str, _tip: &str, _base: &str) -> Option<usize> {
        None
    }

    fn has_stashes(&self, _work_tree: &str) -> Option<bool> {
        None
    }

    /// The branch that is checked out.
    fn branch(&self, _work_tree: &str) -> Option<String> {
        None
    }
}

/// A disk on which nothing can be looked at, so that everything is presumed to exist and to hold work.
pub struct Unseen;

impl Disk for Unseen {}
