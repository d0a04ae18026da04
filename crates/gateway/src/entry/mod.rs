//! The ways in which calls arrive. Each brings them to the checkpoint through `attend`, or `hook` for
//! a client's own tools.

mod attend;
pub mod connector;
mod hook;
pub mod proxy;
mod relay;
