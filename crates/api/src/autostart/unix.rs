//! A desktop entry in the autostart folder, or on macOS a launch agent.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use crate::{APP_ID, Error, Result};

pub fn is_on() -> Result<bool> {
    // A desktop's own settings switch an entry off with one of these lines.
    let off = |line: &str| ["Hidden=true", "X-GNOME-Autostart-enabled=false"].contains(&line.trim());
    let [entry, _] = entries()?;
    Ok(fs::read_to_string(entry).is_ok_and(|text| !text.lines().any(off)))
}

/// `words` are the program and its arguments.
pub fn turn_on(words: &[String]) -> Result<()> {
    let [entry, _] = entries()?;
    let text = if cfg!(target_os = "macos") { launch_agent(words) } else { desktop_entry(words) };
    let written = fs::create_dir_all(entry.parent().unwrap_or(&entry)).and_then(|()| fs::write(&entry, text));
    written.map_err(|error| unchanged(&entry, &error))
}

/// Returns whether there was an entry.
pub fn turn_off() -> Result<bool> {
    entries()?.iter().try_fold(false, |found, entry| match fs::remove_file(entry) {
        Ok(()) => Ok(true),
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => Ok(found),
        Err(error) => Err(unchanged(entry, &error)),
    })
}

/// Where the entry belongs, and where it lies if it was made without this process's `XDG_CONFIG_HOME`.
fn entries() -> Result<[PathBuf; 2]> {
    let home = std::env::home_dir().ok_or_else(|| Error::failed("The home folder is unknown. Set HOME."))?;
    if cfg!(target_os = "macos") {
        let agent = home.join(format!("Library/LaunchAgents/{APP_ID}.plist"));
        return Ok([agent.clone(), agent]);
    }
    let usual = home.join(".config");
    let moved = std::env::var_os("XDG_CONFIG_HOME").map(PathBuf::from).filter(|folder| folder.is_absolute());
    Ok([moved.unwrap_or_else(|| usual.clone()), usual].map(|folder| folder.join("autostart/toolbooth.desktop")))
}

fn unchanged(entry: &Path, error: &io::Error) -> Error {
    Error::failed(format!("{} cannot be changed: {error}. Mend its permissions.", entry.display()))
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

/// Unless it is interactive, launchd throttles the app and the gateway that it starts, and unless the process group is
/// abandoned, it ends that gateway with the app.
fn launch_agent(words: &[String]) -> String {
    let escape = |word: &str| word.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
    let arguments: String = words.iter().map(|word| format!("<string>{}</string>", escape(word))).collect();
    format!(
        r#"<?xml version="1.0" encoding="UTF-8"?>
<plist version="1.0"><dict>
<key>Label</key><string>{APP_ID}</string>
<key>AssociatedBundleIdentifiers</key><array><string>{APP_ID}</string></array>
<key>ProgramArguments</key><array>{arguments}</array>
<key>RunAtLoad</key><true/>
<key>LimitLoadToSessionType</key><string>Aqua</string>
<key>ProcessType</key><string>Interactive</string>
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
