//! The policy language, through the crate's public interface.

mod arguments;
mod booth;
mod decisions;
mod diagnostics;
mod dialects;
mod edits;
#[cfg(unix)]
mod effects;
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
mod sizes;
mod stricter;
mod strictness;
mod typed;
