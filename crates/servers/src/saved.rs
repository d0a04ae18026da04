//! What adding or editing a server comes to.

use std::sync::Arc;

use toolbooth_api::FileChange;
use toolbooth_catalogue::Server;

pub struct Saved {
    pub server: Arc<Server>,
    /// The clients' files that were changed with it.
    pub files: Vec<FileChange>,
    /// What the user should know.
    pub notes: Vec<String>,
}
