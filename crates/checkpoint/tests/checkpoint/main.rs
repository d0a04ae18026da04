//! The checkpoint in one process, on a paused clock. A call has run if and only if it got a permit.

mod admitting;
mod asking;
mod hazards;
mod sharing;
mod world;
