//! Keeps a connector small. Most of what it ever touches is for its start, its handshake or one large message.

use std::time::Duration;

use tokio::sync::Notify;

const USUAL_SIZE: usize = 4_700_000;
const DELAY: Duration = Duration::from_millis(500);

static WORKED: Notify = Notify::const_new();

pub fn note_work() {
    WORKED.notify_one();
}

/// Never wakes an idle connector.
pub async fn run() {
    loop {
        tokio::time::sleep(DELAY).await;
        toolbooth_os::release_memory_above(USUAL_SIZE);
        WORKED.notified().await;
    }
}
