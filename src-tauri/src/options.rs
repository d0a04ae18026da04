//! The app's command line.

pub const BACKGROUND: &str = "--background";
pub const HOME: &str = "--home";
pub const USAGE: &str = "Usage: toolbooth-desktop [--home DIR] [--background]

Opens Toolbooth's window, and starts the gateway if it is not running.

  --home DIR    The state folder, in place of TOOLBOOTH_HOME or the usual one
  --background  Start in the tray, without a window";
