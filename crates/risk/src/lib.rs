//! Classifies tools, fingerprints their definitions and spots secrets.

mod arguments;
mod assessment;
mod classify;
mod fingerprint;
mod hidden;
pub mod secrets;
mod tool;
mod vocabulary;

pub use assessment::{Assessment, Category, Confidence, Evidence, EvidenceSource, Severity, Trait};
pub use classify::classify;
pub use fingerprint::{diff, fingerprint};
pub use hidden::visible;
