//! Changes to policies. The database holds every revision; the file is the editable copy of the newest.

mod activate;
mod files;
mod held;
mod problems;
mod saves;
mod summary;
mod upgrade;
mod watch;

pub use activate::{Draft, UndoPoint, locked};
pub use files::{read_bounded, write as write_file};
pub use problems::{problem, problems};
