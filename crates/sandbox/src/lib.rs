//! Confines a local server to the folders and hosts that it was given. It knows neither MCP nor where profiles are kept.
//!
//! `profile` is what a server was given, and `propose` suggests that. At a start, `runtime` and `environment` add what
//! it needs in order to run, and `linux` enforces the whole. Other systems refuse.

#[cfg(target_os = "linux")]
mod environment;
mod host;
mod keys;
mod links;
mod marks;
mod private;
mod profile;
mod propose;
mod registry;
mod runtime;
mod site;
mod start;
#[cfg_attr(target_os = "linux", path = "linux/mod.rs")]
#[cfg_attr(not(target_os = "linux"), path = "elsewhere.rs")]
mod system;

pub use host::Host;
pub use marks::{Mark, Stragglers};
pub use private::{erase, kept_files, stood_in_for, sweep};
pub use profile::{Access, Change, Profile, Terms};
pub use propose::{Need, Proposal, Right};
pub use registry::registries;
pub use runtime::Runtime;
pub use site::Site;
pub use start::{Start, relative_path, unconfinable};
pub use system::{Launch, WayOut, make_room, obstacle, run_as_launcher};
