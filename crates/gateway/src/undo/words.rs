//! Why something cannot be undone, in the user's words.

use std::path::Path;

use toolbooth_undo::{Gap, Left};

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
        Left::FollowsGit => "It belongs to a checkout that has been worked in since.".into(),
        Left::OnlyCopy => "It may be all that is left of a file that was not saved.".into(),
        Left::MovedFrom(path) => format!("It holds the text of {}, which does not come back.", name(path)),
        Left::NoFolder(path) => format!("{} is no longer a folder.", name(path)),
        Left::NotEmpty => "It now holds other files too.".into(),
        Left::GitMovedOn => "Git has been used here since, or is running now.".into(),
        Left::Failed(error) => format!("It could not be changed: {error}."),
    }
}
