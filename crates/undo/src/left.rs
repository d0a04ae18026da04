//! Why something is not undone, and how that is said.

use std::path::{Path, PathBuf};

use crate::node::Gap;

/// Why a change is not taken back.
#[derive(Clone, Debug, PartialEq)]
pub enum Left {
    /// It has changed since, and the two changes cannot be merged.
    Edited,
    /// It has been deleted or moved since.
    Gone,
    /// What was there before was not saved.
    NotSaved(Gap),
    /// What is there now cannot be saved, so it would be lost.
    CannotKeep(Gap),
    /// The call's end was not seen, so the change may be the user's.
    Unsure,
    /// It was changed before the call began to run.
    Early,
    /// It was changed after the call's end, perhaps by what the call left running.
    Late,
    OnlyCopy,
    /// It is named as a backup of this path, which differs.
    Backup(PathBuf),
    /// It came with a checkout or a clone, which cannot be taken back.
    FollowsGit,
    /// It holds what was at this path, which does not come back.
    MovedFrom(PathBuf),
    /// This, on the way to it, is no folder now.
    NoFolder(PathBuf),
    /// The call made the folder, which now holds something else too.
    NotEmpty,
    /// It is git's record of this work tree, which stays.
    WorkTree(PathBuf),
    /// Git has been used since, or is in use.
    GitMovedOn,
    /// It was tried, with this error.
    Failed(String),
}

impl Left {
    /// Whether the change could be taken back, but perhaps should not be.
    pub fn is_caution(&self) -> bool {
        matches!(self, Self::Unsure | Self::Early | Self::Late | Self::OnlyCopy | Self::Backup(_) | Self::FollowsGit)
    }
}

/// Goes on from a file's name, or from "it".
pub fn not_saved(gap: Gap) -> &'static str {
    match gap {
        Gap::TooLarge => "is too large to save",
        Gap::Rebuilt => "is not saved, since an install or a build makes it",
        Gap::NoRoom => "does not fit in the space for saved files",
        Gap::Unreadable => "could not be read",
        Gap::Special => "is not an ordinary file",
        Gap::OffLimits => "is a folder that is never saved",
    }
}

/// A sentence. `name` words another path.
pub fn why_left(left: &Left, name: impl Fn(&Path) -> String) -> String {
    match left {
        Left::Edited => "It has changed since, and the two changes cannot be merged.".into(),
        Left::Gone => "It has been deleted or moved since.".into(),
        Left::NotSaved(Gap::Rebuilt) => "It was not saved. An install or a build makes it again.".into(),
        Left::NotSaved(gap) => format!("It cannot be brought back: it {}.", not_saved(*gap)),
        Left::CannotKeep(Gap::Rebuilt) => "An install or a build made it, so it is not saved or removed.".into(),
        Left::CannotKeep(gap) => format!("What is there now would be lost: it {}.", not_saved(*gap)),
        Left::Unsure => "It was not looked at when the call ended, so this change may be your own.".into(),
        Left::Early => "It was changed while the call still waited to run, so most likely by you.".into(),
        Left::Late => "It was changed after the call had ended, by its job in the background or by you.".into(),
        Left::Backup(path) => format!("It looks like a backup of {}, which no longer has this text.", name(path)),
        Left::WorkTree(path) => format!("The work tree {} stays, and needs this.", name(path)),
        Left::FollowsGit => "It belongs to a checkout that has been worked in since.".into(),
        Left::OnlyCopy => "It may be all that is left of a file that was not saved.".into(),
        Left::MovedFrom(path) => format!("It holds the text of {}, which does not come back.", name(path)),
        Left::NoFolder(path) => format!("{} is no longer a folder.", name(path)),
        Left::NotEmpty => "It now holds other files too.".into(),
        Left::GitMovedOn => "Git has been used here since, or is running now.".into(),
        Left::Failed(error) => format!("It could not be changed: {error}."),
    }
}
