//! The servers, policies, grants, tools and settings in force, and every change to them.
//!
//! It knows no connection and no question. When something changes that decides calls, it publishes `Topic::Rules` on
//! the feed, and whoever depends on that looks again.
//!
//! `catalogue` holds the state, which is made of `registry`, `server`, `active`, `tools` and `settings`. What changes
//! it is in `servers`, `grants`, `policies` and `profile`.

mod active;
mod builtin;
mod builtin_names;
mod catalogue;
mod disk;
mod findings;
mod grants;
mod locks;
mod names;
mod off_thread;
mod policies;
mod profile;
mod registry;
mod reserved;
mod server;
mod servers;
pub mod settings;
mod together;
mod tools;

pub use active::{Active, observing, parse};
pub use builtin_names::misnamed_builtins;
pub use catalogue::{Catalogue, PolicyTurn, Turn};
pub use names::{check_name, near};
pub use policies::{
    Draft, locked, problem, problems, read_bounded, read_draft, read_values, shown_control, shown_entry,
};
pub use profile::{PlainSecrets, Shown, as_markdown, as_text, redacted, version_of};
pub use registry::Registry;
pub use server::{Change, Server, vault_key};
pub use together::{Wanted, WantedServer};
pub use tools::{Listing, Tool, Tools};

pub const ALL: &str = reserved::ALL.name;
pub const BUILTIN: &str = reserved::BUILTIN.name;
