//! What AI clients' hooks send before and after a tool, and how each client is answered. Nothing here does I/O.
//!
//! [`read`] turns any client's input into one [`Event`]. The gateway gives an [`Answer`], and a [`Reply`] says a
//! denial in the client's own form. No reply allows a call or asks about it: the first would skip the client's own
//! prompt, and Codex takes the second for a yes.

mod client;
mod ending;
mod event;
mod fields;
mod names;
mod read;
mod reply;
mod tools;

pub use client::Client;
pub use event::{Answer, Ended, Event, Stage};
pub use names::{Fit, fit};
pub use read::{Heard, MAX_EVENT, read};
pub use reply::Reply;
pub use tools::{kind_of, policy_tool, policy_tool_for, usual_kind};
