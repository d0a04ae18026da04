//! What a call's effects tell before it runs: what to save, and what its question may promise.

mod beyond;
mod commands;
mod outlook;
mod scope;

pub use beyond::beyond_files;
pub use outlook::{cannot_be_undone, outlook};
pub use scope::scope;
