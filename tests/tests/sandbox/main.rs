//! Confined servers, through the real program. Every folder, socket and host that is withheld is the test's own, and is
//! first shown to be within reach without the sandbox.
#![cfg(target_os = "linux")]

mod holding;
mod home;
mod reach;
mod real_servers;
mod runners;
mod scene;
mod site;
mod users;
