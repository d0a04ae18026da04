//! The policy language, through the crate's public interface.

mod arguments;
mod booth;
mod decisions;
mod diagnostics;
mod dialects;
mod edits;
mod entries;
mod generated;
#[cfg(unix)]
mod learning;
mod limits;
mod manual;
mod operators;
#[cfg(unix)]
mod paths;
mod properties;
#[cfg(unix)]
mod ready;
mod schema;
mod stricter;
mod strictness;
mod typed;
