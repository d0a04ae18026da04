//! How long a question may wait where a client's entry has a timeout of its own. The clients' watcher keeps it up.

use std::collections::BTreeMap;
use std::sync::Mutex;
use std::time::Duration;

/// By the client's label and the server's name.
pub static OWN_HOLDS: Mutex<BTreeMap<(String, String), Duration>> = Mutex::new(BTreeMap::new());
