//! What a session has made so far.

use std::collections::BTreeSet;

use crate::{Reading, path};

/// A session that makes more than this is asked about the rest.
const MAX_MADE: usize = 10_000;

/// The files and folders that a session made, which it may delete unasked.
#[derive(Clone, Debug, Default)]
pub struct Made(BTreeSet<String>);

impl Made {
    /// To be called for each call that ran.
    pub fn note(&mut self, reading: &Reading) {
        let room = MAX_MADE.saturating_sub(self.0.len());
        self.0.extend(reading.creates.iter().take(room).cloned());
        // A folder that older work was moved into is no longer the session's own.
        for folder in reading.moves_to.iter().flat_map(|moved| path::ancestors(moved)) {
            self.0.remove(folder);
        }
    }

    pub(crate) fn has(&self, exactly: &str) -> bool {
        self.0.contains(exactly)
    }
}
