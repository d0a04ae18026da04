//! Carries servers, policies and settings to another machine, and backs the whole state up.
//!
//! `setup` is the file's format. `export` fills one in, `check` reads one, `plan` says what it would change, and
//! `import` makes those changes. `backup` copies the state folder, and `history` writes the calls to a file.

mod backup;
mod check;
mod export;
mod history;
mod import;
mod plan;
mod setup;

pub use backup::Backup;
pub use export::export;
pub use history::export_history;
pub use import::{import, preview};
