//! Confinement on Linux.
//!
//! Whoever starts a server makes a `plan`, and sends it over a `channel` to the `launcher`, which is Toolbooth's own
//! program. The launcher builds the server's `root` and `network` in namespaces, gives up its `rights`, and starts the
//! server. It hands back the network's sockets, which `way_out` then serves. Its `keeper` renews the mounts
//! that a change from outside has dropped.

mod channel;
mod dial;
mod keeper;
mod launch;
mod launcher;
mod names;
mod network;
mod plan;
mod rights;
mod room;
mod root;
mod sys;
mod way_out;

pub use launch::{Launch, obstacle};
pub use launcher::run_as_launcher;
pub use room::make_room;
pub use way_out::WayOut;
