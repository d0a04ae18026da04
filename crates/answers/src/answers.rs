//! Where answers take effect and are stored, and who gives them.

use std::sync::Arc;

use toolbooth_api::Result;
use toolbooth_catalogue::{Catalogue, locked};
use toolbooth_checkpoint::{Checkpoint, Host};

pub struct Answers<'a, H: Host> {
    pub catalogue: &'a Arc<Catalogue>,
    pub checkpoint: &'a Checkpoint<H>,
    /// The program that answers, for the history.
    pub by: Option<String>,
    /// The lock lets it say yes.
    pub is_trusted: bool,
}

impl<H: Host> Answers<'_, H> {
    pub(crate) fn note(&self, what: String) {
        self.catalogue.store.note(what, self.by.clone());
    }

    /// `what` starts a sentence.
    pub(crate) fn check_unlocked(&self, what: &str) -> Result<()> {
        if self.is_trusted { Ok(()) } else { Err(locked(what)) }
    }
}
