//! The gateway's own log, on standard error.

use std::io::Write;

pub fn note(message: &str) {
    let message = toolbooth_risk::secrets::redact(message);
    // Unlike `eprintln!`, this survives a full disk and a closed terminal.
    let _ = writeln!(std::io::stderr(), "{:.0} {}", jiff::Timestamp::now(), toolbooth_risk::visible(&message));
}
