//! The guards: checks that need no rule for each tool. One module a guard; `docs/guards.md` gives their rules.
//!
//! They only raise alarms, and what an alarm leads to is the checkpoint's to say. Nothing here does I/O.

mod alarm;
pub mod changed_tool;
mod flow;
mod loops;
mod memory;
pub mod own_files;
mod recent;
pub mod schema;
pub mod secrets;
mod texts;

use toolbooth_core::Guard;

pub use alarm::{Alarm, Seen};
pub use memory::{Memory, Trace};

/// What the guards found in one call.
#[derive(Default)]
pub struct Alarms {
    pub raised: Vec<(Guard, Alarm)>,
    pub own_files: Option<Alarm>,
    pub review: changed_tool::Review,
}
