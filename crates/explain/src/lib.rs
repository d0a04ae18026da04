//! Says what policies do: to a tool, in words, and to the calls in the history. It changes nothing and runs nothing.
//!
//! Where a call must be decided, that is done by the checkpoint's own `judge`.

pub mod baseline;
pub mod clauses;
mod learn;
mod limits;
mod past;
mod protections;
mod replay;
mod words;

pub use learn::learn;
pub use limits::nearly_spent;
pub use past::{Past, Seen};
pub use protections::{objections, protections};
pub use replay::replay;
pub use words::Wording;
