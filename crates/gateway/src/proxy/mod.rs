//! The proxy URL: Streamable HTTP on loopback, with one endpoint for each server.
//!
//! This only translates between HTTP and a relay, which parses, asks the checkpoint and supervises the server.
//! A request passes `door` and `endpoint` to its `session`; what the relay sends finds its `response` through the
//! session's `switchboard`.

mod door;
mod endpoint;
mod grants;
mod mirror;
mod port;
mod response;
mod session;
mod spans;
mod switchboard;

use std::sync::Mutex;

use toolbooth_mcp::lock;

pub use grants::routes;
pub use port::start;

#[derive(Default)]
pub struct Proxy {
    port: Mutex<port::State>,
    sessions: session::Sessions,
}

impl Proxy {
    /// Or else why it cannot be opened.
    pub fn port(&self) -> Result<u16, String> {
        let port = lock(&self.port);
        port.fault.clone().map_or(Ok(port.number), Err)
    }
}
