//! Whose call it is, and where it is made.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

/// Opaque ids, one for each scope of a counter.
#[derive(Clone, Copy, Debug)]
pub struct Owners<'a> {
    pub session: &'a str,
    pub grant: &'a str,
    pub policy: &'a str,
    pub server: &'a str,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Place<'a> {
    /// What `${project}` stands for. If empty, it cannot be judged.
    pub project: &'a [PathBuf],
    pub home: Option<&'a Path>,
}

/// Each path from `Policy::paths` and its real path. A missing one cannot be judged.
pub type Resolved = HashMap<PathBuf, PathBuf>;
