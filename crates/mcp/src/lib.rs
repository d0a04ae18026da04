//! MCP as an intermediary meets it: frames, transports, server processes and the relay between them.
//!
//! Messages stay the text that their sender wrote, and are parsed only to route them. Nothing here knows a policy:
//! the relay is handed a checkpoint.

pub mod checkpoint;
pub mod frame;
pub mod json;
pub mod link;
pub mod message;
mod method;
pub mod probe;
pub mod process;
pub mod queue;
pub mod relay;
pub mod remote;
pub mod shell;
mod skim;
pub mod stream;
pub mod upstream;

use std::sync::{Mutex, MutexGuard, PoisonError};

/// That many random bytes, in hexadecimal.
pub fn random_id(bytes: usize) -> String {
    let mut random = vec![0; bytes];
    getrandom::fill(&mut random).expect("the system provides random numbers");
    random.iter().map(|byte| format!("{byte:02x}")).collect()
}

/// At most `limit` bytes of the text. It is cut between words, since half a secret would not be redacted.
fn whole_words(text: &str, limit: usize) -> &str {
    if text.len() <= limit {
        return text;
    }
    let start = &text[..text.floor_char_boundary(limit)];
    &start[..start.rfind([' ', '\n']).unwrap_or(0)]
}

/// A panic in one task must not lock every other out.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
