//! The proxy URL: Streamable HTTP on loopback, with one endpoint for each server.
//!
//! This only translates between HTTP and a relay, which parses, asks the checkpoint and supervises the server.
//! A request passes `door` and `endpoint` to its `session`; what the relay sends finds its `response` through the
//! session's `switchboard`.

mod checkup;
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

pub use port::start;

use crate::control::Routes;

#[derive(Default)]
pub struct Proxy {
    port: Mutex<port::State>,
    sessions: session::Sessions,
}

impl Proxy {
    /// Nothing while it cannot be opened.
    pub fn port(&self) -> Option<u16> {
        let port = lock(&self.port);
        port.fault.is_none().then_some(port.number)
    }
}

pub fn routes(routes: &mut Routes) {
    grants::routes(routes);
    routes.add(checkup::run);
}
