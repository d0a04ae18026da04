//! Finds the config files of AI clients, routes their servers through `toolbooth connect`, installs the hooks
//! for their built-in tools, and undoes both.
//!
//! It never knows the gateway. Protecting therefore takes two steps, between which the caller registers servers:
//! [`Clients::candidates`], then [`Clients::protect`]. Everything here blocks.

mod clients;
mod config;
mod diff;
mod disk;
mod document;
mod draft;
mod drift;
mod entry;
mod fill;
mod hooks;
mod identity;
mod keychain;
mod launcher;
mod list;
mod machine;
mod movable;
mod paste;
mod patient;
mod platform;
mod plugins;
mod projects;
mod protect;
mod restore;
mod restrictions;
mod rewrite;
mod search;
mod secrets;
mod setup;
mod snippet;
mod state;
mod table;
mod target;
mod together;
mod upgrade;
mod vanished;
mod verdict;

pub use clients::Clients;
pub use draft::{Mode, add_change};
pub use drift::Drift;
pub use entry::SignIn;
pub use hooks::Hooks;
pub use identity::{Candidate, Reach, Registered};
pub use keychain::{Marks, Move, Stored};
pub use machine::{MOVING_VARIABLES, Machine};
pub use movable::Staying;
pub use paste::{Paste, Pasted, read_pasted};
pub use platform::Platform;
pub use secrets::{MOVED, without_secrets};
pub use setup::{Launching, Setup, Source};
pub use snippet::{Snippet, snippets};
pub use state::Moved;
pub use table::{approval_hold, display_name};
pub use target::{is_masked, same_target, same_words};
pub use together::ServerChange;
pub use toolbooth_core::clients::{ChangedEntry, ClientEntry, ClientFile, Error, FileChange, LeftEntry, Selection};
pub use toolbooth_core::clients::{ClientHooks, HookState, Part};
pub use vanished::Vanished;

pub type Result<T, E = Error> = std::result::Result<T, E>;
