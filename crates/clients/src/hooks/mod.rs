//! The hooks that take a client's built-in tools to `toolbooth hook`: putting them in, taking them out, and their state.

mod command;
mod install;
mod script;
mod settings;
mod site;
mod status;
mod table;
mod trust;

pub use status::Hooks;
