//! The control interface: every method and event that the app and the command line use, and their client.
//!
//! A method is a struct of parameters that names its reply. How methods are served is the gateway's business.
//! Times are Unix milliseconds. Arguments and results travel as JSON text, so that their numbers stay exact.

pub mod access;
mod approvals;
pub mod autostart;
mod bindings;
mod client;
mod clients;
pub mod desktop;
mod doctor;
mod error;
mod gateway;
mod grants;
mod history;
mod home;
mod lock;
mod login;
mod method;
mod moving;
mod policies;
mod preview;
mod protections;
mod record;
mod sandbox;
mod servers;
mod sessions;
pub mod start;
mod team;
mod tools;
mod typescript;
mod undo;
pub mod wire;

pub use approvals::*;
pub use client::{Client, Events};
pub use clients::*;
pub use doctor::*;
pub use error::*;
pub use gateway::*;
pub use grants::*;
pub use history::*;
pub use home::Home;
pub use lock::*;
pub use login::*;
pub use method::Method;
use method::{methods, types};
pub use moving::*;
pub use policies::*;
pub use preview::*;
pub use protections::*;
pub use record::*;
pub use sandbox::*;
pub use servers::*;
pub use sessions::*;
pub use team::*;
pub use tools::*;
pub use typescript::typescript;
pub use undo::*;

/// What the system knows the app by, as in `src-tauri/tauri.conf.json`.
pub const APP_ID: &str = "app.toolbooth.desktop";
