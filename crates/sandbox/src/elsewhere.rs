//! The systems on which no server can be confined. A profile is refused there, and a server that has one is not started.

use std::process::ExitCode;

use tokio::process::{ChildStdin, Command};

use crate::host::Host;
use crate::profile::Terms;
use crate::site::Site;
use crate::start::Start;

pub enum Launch {}

pub enum WayOut {}

fn unsupported() -> String {
    let system = match std::env::consts::OS {
        "macos" => "macOS",
        "windows" => "Windows",
        other => other,
    };
    format!(
        "Toolbooth can confine a server only on Linux, and this is {system}. To limit a server here, run it in a \
         container."
    )
}

pub async fn obstacle(_: &Site) -> Option<String> {
    Some(unsupported())
}

pub fn make_room(_: &Site, _server_id: &str, _last_lines: &str) -> bool {
    false
}

pub fn run_as_launcher() -> Option<ExitCode> {
    None
}

impl Launch {
    pub fn new(_: &Site, _server_id: &str, _: Start, _: Terms) -> Result<(Self, Command), String> {
        Err(unsupported())
    }

    pub async fn finish(
        self,
        _: impl Fn(Host) + Send + Sync,
        _: impl Fn(String) + Send + Sync,
    ) -> Result<(WayOut, ChildStdin), String> {
        match self {}
    }
}

impl WayOut {
    pub fn blocked(&self) -> Vec<Host> {
        match *self {}
    }
}
