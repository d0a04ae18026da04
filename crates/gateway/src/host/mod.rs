//! The gateway as the checkpoint sees it: a host for each caller, and the history as a ledger.

mod connection;
mod ledger;
mod own_places;
mod paths;
mod payload;
mod program;
mod prompt;

pub use connection::{Connection, Connections, layer};
pub use ledger::History;
pub use own_places::{OwnPlaces, PROTECTED_FILES};
pub use payload::is_whole;
pub use program::Program;
