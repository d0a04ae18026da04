//! What control methods have begun and the user has yet to finish.

use std::collections::HashMap;
use std::sync::Mutex;

use tokio::sync::{oneshot, watch};
use tokio::task::JoinHandle;
use toolbooth_api::{LockRequest, Result};

/// The commands that wait for the user to confirm them in the app.
pub type LockRequests = Mutex<Vec<(LockRequest, oneshot::Sender<bool>)>>;

/// The sign-ins that are under way or have ended, by server id.
pub type Logins = Mutex<HashMap<String, Attempt>>;

pub struct Attempt {
    pub task: JoinHandle<()>,
    pub outcome: watch::Receiver<Option<Result<()>>>,
}
