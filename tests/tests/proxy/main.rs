//! The proxy URL, from a bare socket.

mod door;
mod grants;
mod http;
mod sessions;
mod stateless;
