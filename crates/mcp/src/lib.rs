//! MCP as an intermediary meets it: frames, the HTTP client and server, and the relay between a client and a server.
//!
//! Messages stay the text that their sender wrote, and are parsed only to route them. Nothing here knows a policy or a
//! process: the relay is given a checkpoint, and a way to start its server.

pub mod checkpoint;
mod cleared;
pub mod frame;
pub mod id;
pub mod link;
pub mod message;
mod method;
pub mod probe;
pub mod proxy;
pub mod queue;
pub mod relay;
pub mod remote;
mod skim;
pub mod stream;
mod text;
pub mod upstream;
