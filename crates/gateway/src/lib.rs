//! The gateway: wires the checkpoint, the catalogue and the store to the sockets. It makes no decision itself.
//!
//! `serve` opens the state folder and the sockets. `entry` brings calls to the checkpoint, and `host` is what the
//! checkpoint sees of the rest. `control` serves the app and the command line.

mod app;
mod control;
mod entry;
mod host;
mod log;
mod port;
mod rules;
mod serve;
mod sockets;
mod state;
mod undo;
mod upkeep;

pub use serve::serve;
use state::Gateway;
