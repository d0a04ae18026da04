//! Classifies tools, fingerprints their definitions and spots secrets.

mod fingerprint;
mod hidden;
pub mod secrets;

pub use fingerprint::{diff, fingerprint};
pub use hidden::visible;
