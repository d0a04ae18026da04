//! The lock: while it is on, only the desktop app may say yes or loosen anything.

use crate::{methods, types};

methods! {
    "lock.set": SetLock => (),
    "lock.changes": ListHeldChanges => Vec<HeldChange>,
    "lock.answer": AnswerHeldChange => (),
}

types! {
    pub struct SetLock {
        pub locked: bool,
    }

    pub struct ListHeldChanges {}

    /// A no puts the revision in force back in the file, and keeps the edit beside it.
    pub struct AnswerHeldChange {
        pub policy: String,
        /// That of the change which was shown. The answer is refused if the file has changed again.
        pub hash: String,
        pub accept: bool,
    }

    /// An edit of a policy's file that is not provably stricter, and waits for the user.
    pub struct HeldChange {
        pub policy: String,
        pub hash: String,
        /// What it may loosen, in words.
        pub reasons: Vec<String>,
        /// Unified, from the revision in force.
        pub diff: String,
    }
}
