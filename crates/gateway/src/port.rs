//! The state of the proxy URL's port.

use std::sync::Mutex;

use toolbooth_core::lock;

#[derive(Default)]
pub struct Port {
    /// Its number, and if it is not open, why not and what to do.
    state: Mutex<(u16, Option<String>)>,
    pub http: toolbooth_mcp::proxy::Proxy,
}

impl Port {
    /// The port in the URLs, whether or not it is open.
    pub fn number(&self) -> u16 {
        lock(&self.state).0
    }

    /// The open port, or why it cannot be opened.
    pub fn port(&self) -> Result<u16, String> {
        let (number, fault) = lock(&self.state).clone();
        fault.map_or(Ok(number), Err)
    }

    pub fn set(&self, number: u16, fault: Option<String>) {
        *lock(&self.state) = (number, fault);
    }
}
