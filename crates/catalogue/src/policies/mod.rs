//! Changes to policies. The database holds every revision; the file is the editable copy of the newest.

mod activate;
mod edits;
mod entries;
mod files;
mod find;
mod held;
mod problems;
mod saves;
mod summary;
mod texts;
mod upgrade;
mod watch;

pub use activate::{Draft, locked};
pub use entries::{read_values, shown_control, shown_entry};
pub use files::{read_bounded, write as write_file};
pub use find::read_draft;
pub use problems::{problem, problems};
