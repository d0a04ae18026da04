//! What questions have said of their calls, until those run.

use std::collections::VecDeque;
use std::sync::Mutex;

use toolbooth_api::Extent;
use toolbooth_checkpoint::Call;
use toolbooth_core::lock;

const MOST: usize = 512;

/// Newest first.
#[derive(Default)]
pub struct Promises(Mutex<VecDeque<Promise>>);

struct Promise {
    session: String,
    digest: String,
    extent: Extent,
}

impl Promises {
    /// Replaces what was said of the same call before.
    pub fn make(&self, call: &Call, extent: Extent) {
        self.take(call);
        if extent > Extent::Nothing {
            let mut promises = lock(&self.0);
            promises.truncate(MOST);
            promises.push_front(Promise { session: call.session.id.clone(), digest: call.digest().into(), extent });
        }
    }

    pub fn take(&self, call: &Call) -> Option<Extent> {
        // Most calls were never asked about, and need no digest.
        let is_near = lock(&self.0).iter().any(|promise| promise.session == call.session.id);
        let digest = is_near.then(|| call.digest())?;
        let mut promises = lock(&self.0);
        let at = promises.iter().position(|promise| promise.session == call.session.id && promise.digest == digest)?;
        promises.remove(at).map(|promise| promise.extent)
    }
}
