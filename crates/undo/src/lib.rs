//! Saves files before a call, notes what the call changed, and takes that back. It knows no policy and no MCP.
//!
//! [`Store::snapshot`] and [`Store::begin`] come before a call, and [`Store::end`] after it. [`Store::plan`] works out
//! an undo without touching a file, and [`Store::apply`] carries it out. Everything here blocks on the disk.
//! [`foresee`] tells from a call's effects what to save, and [`show`] words changes and undos.
//!
//! Two rules keep an undo from losing work. What was not saved is never taken to have been absent. And nothing is
//! replaced or deleted before it has itself been saved.

mod apply;
mod backup;
mod calls;
mod change;
pub mod foresee;
mod git;
mod git_index;
mod left;
mod node;
mod plan;
mod records;
mod saver;
mod scan;
pub mod show;
mod snapshot;
mod store;
mod system;
mod tidy;
mod view;

pub use calls::Testimony;
pub use change::{Change, Kind, Timing};
pub use left::Left;
pub use node::{File, Gap, Node};
pub use plan::{Aside, Outcome, Plan, Request};
pub use records::{Record, RecordId};
pub use snapshot::{Scope, Snapshot, Survey, Target};
pub use store::{Error, Limits, Result, Store};
