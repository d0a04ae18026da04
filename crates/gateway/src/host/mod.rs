//! The gateway as the checkpoint sees it: a host for each caller, and the history as a ledger.

mod agent;
mod builtin;
mod connection;
mod ledger;
mod own_places;
mod program;
mod stand_in;

pub use agent::{Agent, Agents, CallState, TrackedCall};
pub use builtin::builtin_call;
pub use connection::{Connection, Connections, layer};
pub use ledger::History;
pub use own_places::OwnPlaces;
pub use program::Program;
