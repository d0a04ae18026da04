//! The servers as they are really reached: started, signed in to, confined, and named by entries in clients' files.
//!
//! The catalogue says what is registered, and this crate keeps the world in step with it. It sees no call.
//! `clients` reads and watches the entries, and `start` starts a server. Every other module is one thing that a user does.

pub mod add;
pub mod checkup;
pub mod clients;
pub mod confine;
pub mod edit;
pub mod list;
pub mod login;
pub mod merge;
pub mod move_secrets;
pub mod pasted;
pub mod propose;
pub mod protect;
pub mod restore;
mod saved;
mod split;
mod standing;
mod start;
mod state;

pub use saved::Saved;
pub use standing::start_sweeping;
pub use start::Setting;
pub use state::Servers;
