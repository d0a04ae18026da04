//! Hooks that are whole files of ours: opencode's plugin and Cline's scripts.

use std::path::{Path, PathBuf};

use serde_json::json;

use super::command::{AFTER_TIME, BEFORE_TIME, Command, UNCHECKED};
use crate::platform::Platform;

const MARK: &str = "Toolbooth wrote this file, and `toolbooth clients restore` removes it.";
const ASIDE: &str = "before-toolbooth";

pub(super) fn is_ours(bytes: &[u8]) -> bool {
    String::from_utf8_lossy(bytes).lines().take(2).any(|line| line.contains(MARK))
}

/// Cline runs one file for each event. The user's own moves here, and ours runs it.
pub(super) fn aside(path: &Path) -> PathBuf {
    let is_powershell = path.extension().is_some();
    path.with_extension(if is_powershell { format!("{ASIDE}.ps1") } else { ASIDE.into() })
}

pub(super) fn plugin(command: &Command) -> String {
    let settings = json!({
        "folder": command.folder,
        "program": command.program,
        "args": command.arguments,
        "beforeMs": BEFORE_TIME * 1000,
        "afterMs": AFTER_TIME * 1000,
        "unchecked": UNCHECKED,
    });
    include_str!("opencode.js").replacen("SETTINGS", &format!("{settings:#}"), 1)
}

pub(super) fn for_cline(command: &Command, path: &Path, is_before: bool) -> String {
    let on_failure =
        if is_before { json!({ "cancel": true, "errorMessage": UNCHECKED }).to_string() } else { String::new() };
    let (folder, run) = (command.quote(&command.folder), command.run());
    let own = command.quote(&aside(path).to_string_lossy());
    if command.platform == Platform::Windows {
        // Without the mark, Windows PowerShell reads the paths in the system's code page.
        return format!(
            r#"{bom}# {MARK}
$OutputEncoding = [Console]::InputEncoding = [Console]::OutputEncoding = [Text.UTF8Encoding]::new($false)
$payload = [Console]::In.ReadToEnd()
if (Test-Path -LiteralPath {folder}) {{
    $reply = $payload | {run}
    if ($LASTEXITCODE -ne 0) {{ $reply = '{on_failure}' }}
    if ($reply -match '"cancel":true') {{ $reply; exit 0 }}
}}
if (Test-Path -LiteralPath {own}) {{
    $payload | powershell -NoProfile -ExecutionPolicy Bypass -File {own}
    exit $LASTEXITCODE
}}
'{{"cancel":false}}'
"#,
            bom = '\u{feff}'
        );
    }
    format!(
        r#"#!/bin/sh
# {MARK}
payload=$(cat)
if test -d {folder}; then
    reply=$(printf '%s' "$payload" | {run}) || reply='{on_failure}'
    case $reply in *'"cancel":true'*) printf '%s\n' "$reply"; exit 0;; esac
fi
# Your own hook for this event, if you had one.
if test -x {own}; then
    printf '%s' "$payload" | {own}
    exit
fi
echo '{{"cancel":false}}'
"#
    )
}
