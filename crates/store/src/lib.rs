//! The database: the catalogue of servers and policies, and the history with the counters that follow from it.
//!
//! `writer` does all the writing, in the order of `queue`. A call waits only for `log`; `index`, `totals`, `counters`,
//! `session_totals` and `search` follow from it in batches, and `prune` trims it. Nothing here knows what a call means.

mod ages;
mod backup;
mod busiest;
mod catalogue;
mod clock;
mod counters;
mod damage;
mod error;
mod files;
mod filter;
mod forget;
mod health;
mod history;
mod index;
mod keys;
mod log;
mod open;
mod outbox;
mod overview;
mod parts;
mod prune;
mod queue;
mod schema;
mod search;
mod session_totals;
mod sessions;
mod sql;
mod store;
mod totals;
mod verify;
mod wal;
mod words;
mod writer;

pub use catalogue::{Catalogue, Changes, FormerServer, GrantRow, Launch, NewRevision, NewServer, PolicyRow, ServerRow};
pub use clock::now;
pub use damage::SET_ASIDE;
pub use error::{Error, Result};
pub use forget::Forgotten;
pub use history::Origin;
pub use keys::session_id;
pub use log::{CallRecord, Event, Forgetting, Pruning, Record, Ruling};
pub use outbox::{Backlog, Batch, Cursor, Finished};
pub use prune::Retention;
pub use store::Store;
