//! The checkpoint: every call, from every entry, is judged, counted and recorded here before it may run.
//!
//! [`Checkpoint::admit`] gathers a call's facts, has [`judge`] decide, asks the user if need be, and gives a [`Permit`]
//! once the call is in the history. It knows no socket, MCP or SQL: an entry brings a [`Host`] for its caller, and the
//! history is a [`Ledger`].

mod admit;
mod call;
mod checkpoint;
mod facts;
mod gather;
mod hold;
mod host;
mod judge;
mod opinion;
mod passes;
mod pauses;
mod permit;
mod questions;
mod ruling;
mod team;

pub use call::{BuiltinCall, Call, Caller, Session, grant_owner, home, project_of};
pub use checkpoint::Checkpoint;
pub use facts::{Address, Facts, Layer, Layers, Round};
pub use gather::Case;
pub use host::{Ending, Host, Ledger, Looked, Row, Saved, Standing, Tool};
pub use judge::{Judgement, judge, shared_limits, steps};
pub use passes::{Pass, Passes, Scope, WrittenRule};
pub use pauses::Pauses;
pub use permit::Permit;
pub use questions::{Answer, LATE, Listed, Question, Questions};
pub use ruling::{Cause, Next, Refusal, Ruling};
pub use team::{Baseline, Counting, Reserved, Shared, Shortfall, Team, TeamCounters};
