//! The words and small tools that the other crates share. It knows none of them.

mod aside;
pub mod assessment;
mod call;
pub mod clients;
mod feed;
mod hazard;
pub mod hidden;
pub mod history;
pub mod json;
mod pause;
pub mod profile;
mod reason;
mod redacted;
pub mod sessions;
pub mod text;
mod together;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use aside::aside;
pub use call::{CallId, Decision, Outcome, Subject};
pub use feed::{Event, Feed, Subscriber, Topic};
pub use hazard::Hazard;
pub use hidden::visible;
pub use pause::Pause;
pub use reason::{Guard, Reason};
pub use redacted::Redacted;
pub use together::together;

/// That many random bytes, in hexadecimal.
pub fn random_id(bytes: usize) -> String {
    let mut random = vec![0; bytes];
    getrandom::fill(&mut random).expect("the system provides random numbers");
    random.iter().map(|byte| format!("{byte:02x}")).collect()
}

/// A panic in one task must not lock every other out.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
