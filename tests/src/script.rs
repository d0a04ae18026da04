//! One scripted server's folder: the tools that it offers, and every line that it has received.

use std::path::PathBuf;

use serde_json::{Value, json};

#[derive(Clone)]
pub struct Script {
    pub name: String,
    pub folder: PathBuf,
    pub command: Vec<String>,
}

impl Script {
    pub(crate) fn new(name: String, folder: PathBuf, tools: &[&str], flags: &[&str]) -> Self {
        let mut command = vec![crate::program("scripted-server").display().to_string(), folder.display().to_string()];
        command.extend(flags.iter().map(|&flag| flag.into()));
        let script = Self { name, folder, command };
        script.offer(
            tools
                .iter()
                .map(|name| json!({"name": name, "description": "A tool.", "inputSchema": {"type": "object"}}))
                .collect(),
        );
        script
    }

    /// Replaces its tools with this list of definitions.
    pub fn offer(&self, tools: Value) {
        std::fs::write(self.folder.join("tools.json"), tools.to_string()).unwrap();
    }

    pub fn words(&self) -> Vec<&str> {
        self.command.iter().map(String::as_str).collect()
    }

    /// The lines that it has received which hold this text.
    pub fn received(&self, text: &str) -> Vec<String> {
        let log = std::fs::read(self.folder.join("received")).unwrap_or_default();
        String::from_utf8_lossy(&log).lines().filter(|line| line.contains(text)).map(String::from).collect()
    }

    /// How many calls have reached it.
    pub fn ran(&self) -> usize {
        self.received("tools/call").len()
    }
}
