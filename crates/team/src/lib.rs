//! A team's signed baseline, and the limits that its members share. It decides no call: it gives the checkpoint the
//! layer `@team`, with the counters behind it.
//!
//! `membership` holds what is in force and every change to it. `managed` reads what an administrator has prescribed,
//! `source` fetches, `signed` checks, `record` is what survives a restart, and `limits` counts in Redis.

mod limits;
mod managed;
mod membership;
mod record;
mod signed;
mod source;

pub use membership::Membership;
