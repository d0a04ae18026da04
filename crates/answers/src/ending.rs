//! The answers that end with their connection.

use std::collections::BTreeSet;

use toolbooth_checkpoint::{Caller, Host};

use crate::answers::Answers;
use crate::{passes, pauses};

/// Ends them in the database too, or they would be listed again after a restart. One that stays there for want of a
/// write still applies to no other connection.
pub async fn end_caller(answers: &Answers<'_, impl Host>, caller: &Caller) {
    let (ended, was_paused) = answers.checkpoint.end_caller(caller);
    for server_id in BTreeSet::from_iter(ended.iter().map(|pass| &pass.server_id)) {
        let _ = passes::save(answers, server_id).await;
    }
    if was_paused {
        let _ = pauses::save(answers).await;
    }
}
