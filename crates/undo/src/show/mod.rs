//! Changes and undos in the user's words, as the app and the command show them.

mod diff;
mod list;
mod names;
mod report;

pub use diff::diff;
pub use list::{changed_files, count, net_changes};
pub use names::unusable;
pub use report::report;
