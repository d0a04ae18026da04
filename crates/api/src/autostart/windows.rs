//! A value under the user's `Run` key.

use windows_registry::CURRENT_USER;

use crate::{Error, Result};

const RUN: &str = r"Software\Microsoft\Windows\CurrentVersion\Run";
/// Task Manager switches an entry off here, with an odd first byte.
const APPROVED: &str = r"Software\Microsoft\Windows\CurrentVersion\Explorer\StartupApproved\Run";
/// The product's name, under which the setup program's uninstaller looks for it too.
const NAME: &str = "Toolbooth";
/// Windows runs no longer command from there.
const MAX_COMMAND: usize = 260;

pub fn is_on() -> Result<bool> {
    let approval = CURRENT_USER.open(APPROVED).and_then(|key| key.get_bytes(NAME)).unwrap_or_default();
    Ok(exists(RUN) && approval.first().is_none_or(|first| first.is_multiple_of(2)))
}

/// `words` are the program and its arguments.
pub fn turn_on(words: &[String]) -> Result<()> {
    let command = words.iter().map(|word| quoted(word)).collect::<Vec<_>>().join(" ");
    if command.encode_utf16().count() > MAX_COMMAND {
        return Err(Error::invalid(format!(
            "Windows starts no command of over {MAX_COMMAND} characters at login. Give the state folder a shorter path."
        )));
    }
    CURRENT_USER.create(RUN).and_then(|key| key.set_string(NAME, command)).map_err(|error| unchanged(RUN, &error))?;
    remove(APPROVED).map(drop)
}

/// Returns whether there was an entry.
pub fn turn_off() -> Result<bool> {
    let found = remove(RUN)?;
    remove(APPROVED).map(|_| found)
}

fn exists(key: &str) -> bool {
    CURRENT_USER.open(key).and_then(|key| key.get_type(NAME)).is_ok()
}

fn remove(key: &str) -> Result<bool> {
    if !exists(key) {
        return Ok(false);
    }
    let removed = CURRENT_USER.create(key).and_then(|key| key.remove_value(NAME));
    removed.map(|()| true).map_err(|error| unchanged(key, &error))
}

/// No path holds a quote, but a drive's root ends in a backslash, which would escape the closing one.
fn quoted(word: &str) -> String {
    format!("\"{word}{}\"", if word.ends_with('\\') { "\\" } else { "" })
}

fn unchanged(key: &str, error: &dyn std::fmt::Display) -> Error {
    Error::failed(format!(r"HKEY_CURRENT_USER\{key} cannot be changed: {error}. Ask whoever manages this computer."))
}
