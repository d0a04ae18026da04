//! The AI clients on this machine. Their files are `toolbooth-clients`' business, and their servers the catalogue's.

mod entries;
pub mod files;
pub(crate) mod keychain;
pub mod marks;
mod watch;

pub use entries::{bypasses, commands_of, preview, registered, settle, source, with_entries};
pub use files::note_connection;
pub use watch::{HOOKS_WARNING, WARNING, learn_holds, learn_secrets, review_hooks, start};
