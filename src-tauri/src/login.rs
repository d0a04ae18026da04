//! Starting at login.

use tauri::State;
use toolbooth_api::{Result, autostart, start};

use crate::link::Link;
use crate::options::{BACKGROUND, HOME};

#[tauri::command]
pub fn starts_at_login() -> Result<bool> {
    autostart::is_on()
}

#[tauri::command]
pub fn start_at_login(link: State<'_, Link>, on: bool) -> Result<()> {
    if !on {
        return autostart::turn_off().map(drop);
    }
    let mut words = vec![start::own_program()?.display().to_string()];
    if !link.home.is_default() {
        words.extend([HOME.into(), link.home.path().display().to_string()]);
    }
    words.push(BACKGROUND.into());
    autostart::turn_on(&words)
}
