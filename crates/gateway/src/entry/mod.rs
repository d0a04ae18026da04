//! The ways in which calls arrive. Each brings them to the checkpoint through `attend`.

mod attend;
pub mod connector;
pub mod proxy;
mod relay;
mod secrets;
