//! The clients' own tools, as definitions that fit every client's spelling of their input.

use std::sync::LazyLock;

use serde_json::json;

use super::definition::{Role, Tool};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Builtin {
    /// Bash, or a shell like it.
    Shell,
    PowerShell,
    Cmd,
    Read,
    /// Writes a whole file, or edits one.
    Write,
    Delete,
    /// `apply_patch`.
    Patch,
    /// Searches contents.
    Search,
    /// Lists or finds names.
    List,
    Fetch,
    Other,
}

impl Builtin {
    pub(crate) fn definition(self) -> &'static Tool {
        static TOOLS: LazyLock<[Tool; 11]> = LazyLock::new(|| {
            let tool = |name: &str| Tool::new(name, &json!({}));
            let with_path = |name: &str| tool(name).with_role("path", Role::Path);
            let shell = |name: &str| tool(name).with_role("command", Role::Command).with_role("chars", Role::Typed);
            [
                shell("bash"),
                shell("powershell"),
                shell("windows_cmd"),
                with_path("read_file"),
                with_path("write_file"),
                with_path("delete_file"),
                tool("apply_patch").with_role("command", Role::Patch),
                with_path("ripgrep_files").with_role("type", Role::Filter),
                with_path("find_files"),
                tool("fetch").with_role("prompt", Role::Prose),
                tool("other"),
            ]
        });
        &TOOLS[self as usize]
    }
}
