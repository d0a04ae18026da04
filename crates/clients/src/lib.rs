//! Finds and edits the config files of AI clients.

mod machine;
mod snippet;
mod table;

pub use machine::{Machine, Platform};
pub use snippet::{Snippet, snippets};
pub use table::{approval_hold, display_name};
