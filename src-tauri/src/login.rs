//! Starting at login. `toolbooth uninstall` removes the same files.

use std::io::ErrorKind;
use std::path::PathBuf;

use tauri::State;
use toolbooth_api::{Error, Home, Result};

use crate::link::Link;
use crate::notifications::escape;

#[tauri::command]
pub fn starts_at_login() -> Result<bool> {
    // A desktop's own settings switch an entry off with one of these lines.
    let off = |line: &str| ["Hidden=true", "X-GNOME-Autostart-enabled=false"].contains(&line.trim());
    Ok(std::fs::read_to_string(entry()?).is_ok_and(|text| !text.lines().any(off)))
}

#[tauri::command]
pub fn start_at_login(link: State<'_, Link>, on: bool) -> Result<()> {
    let entry = entry()?;
    let changed = if on {
        let words = command(&link.home)?;
        let text = if cfg!(target_os = "macos") { launch_agent(&words) } else { desktop_entry(&words) };
        std::fs::create_dir_all(entry.parent().unwrap_or(&entry)).and_then(|()| std::fs::write(&entry, text))
    } else {
        std::fs::remove_file(&entry)
            .or_else(|error| if error.kind() == ErrorKind::NotFound { Ok(()) } else { Err(error) })
    };
    changed.map_err(|error| {
        Error::failed(format!("{} cannot be changed: {error}. Mend its permissions.", entry.display()))
    })
}

fn entry() -> Result<PathBuf> {
    let home = std::env::home_dir().ok_or_else(|| Error::failed("The home folder is unknown. Set HOME."))?;
    if cfg!(target_os = "macos") {
        return Ok(home.join("Library/LaunchAgents/app.toolbooth.desktop.plist"));
    }
    let moved = std::env::var_os("XDG_CONFIG_HOME").map(PathBuf::from).filter(|folder| folder.is_absolute());
    Ok(moved.unwrap_or_else(|| home.join(".config")).join("autostart/toolbooth.desktop"))
}

fn command(home: &Home) -> Result<Vec<String>> {
    let mut words = vec![toolbooth_api::start::own_program()?.display().to_string(), crate::BACKGROUND.into()];
    if !home.is_default() {
        words.splice(..0, ["/usr/bin/env".into(), format!("{}={}", Home::VARIABLE, home.path().display())]);
    }
    Ok(words)
}

/// `Exec` is unescaped twice: as a string of the file, and then as a quoted word.
fn desktop_entry(words: &[String]) -> String {
    let escaped = |c| match c {
        '"' | '`' | '$' => format!(r"\\{c}"),
        '\\' => r"\\\\".into(),
        '%' => "%%".into(),
        '\n' => r"\n".into(),
        '\r' => r"\r".into(),
        _ => c.to_string(),
    };
    let quoted = |word: &String| {
        let plain = word.chars().all(|c| c.is_ascii_alphanumeric() || "/-_.".contains(c));
        if plain { word.clone() } else { format!("\"{}\"", word.chars().map(escaped).collect::<String>()) }
    };
    let line = words.iter().map(quoted).collect::<Vec<_>>().join(" ");
    format!("[Desktop Entry]\nType=Application\nName=Toolbooth\nIcon=toolbooth\nExec={line}\nTerminal=false\n")
}

fn launch_agent(words: &[String]) -> String {
    let arguments: String = words.iter().map(|word| format!("<string>{}</string>", escape(word))).collect();
    format!(
        r#"<?xml version="1.0" encoding="UTF-8"?>
<plist version="1.0"><dict>
<key>Label</key><string>app.toolbooth.desktop</string>
<key>ProgramArguments</key><array>{arguments}</array>
<key>RunAtLoad</key><true/>
<key>AbandonProcessGroup</key><true/>
</dict></plist>
"#
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_odd_path_stays_one_word() {
        let words = ["/my apps/$5 \"100%\"\\<&\n".into(), "--background".into()];
        let line = r#"Exec="/my apps/\\$5 \\"100%%\\"\\\\<&\n" --background"#;
        assert!(desktop_entry(&words).lines().any(|found| found == line));
        assert!(launch_agent(&words).contains("\\&lt;&amp;\n</string><string>--background</string>"));
    }
}
