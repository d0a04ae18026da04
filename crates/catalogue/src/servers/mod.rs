//! Changes to servers.

mod inherit;
mod notes;
mod register;
mod sandbox;
