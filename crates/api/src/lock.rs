//! The lock: while it is on, a yes or a loosening counts only from the desktop app, or once confirmed there.

use crate::{Activated, methods, types};

methods! {
    "lock.set": SetLock => (),
    "lock.changes": ListHeldChanges => Vec<HeldChange>,
    "lock.answer": AnswerHeldChange => Activated,
    "lock.requests": ListLockRequests => Vec<LockRequest>,
    "lock.confirm": ConfirmLockRequest => (),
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

    /// Oldest first.
    pub struct ListLockRequests {}

    /// Fails with `not_found` once its caller has stopped waiting.
    pub struct ConfirmLockRequest {
        pub request: String,
        pub confirm: bool,
    }

    /// Something that a command wants done while the lock is on. The command waits for the user's answer.
    pub struct LockRequest {
        pub request: String,
        pub time: i64,
        pub expires: i64,
        /// Completes "A command wants to …".
        pub headline: String,
        /// All that the request holds, each part with its name.
        pub details: Vec<(String, String)>,
        /// Of a policy that it may loosen.
        pub change: Option<HeldChange>,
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
