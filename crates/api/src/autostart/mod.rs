//! Starting the app at login. The app switches it, and `toolbooth uninstall` takes it away.

#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod system;

pub use system::{is_on, turn_off, turn_on};
