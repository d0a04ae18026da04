//! The crate against real files in scratch homes.

mod drift;
mod files;
mod generated;
mod hooks;
mod identity;
mod keychain;
mod paste;
mod places;
mod restrictions;
mod round_trip;
mod shadows;
mod together;
mod upgrade;

use std::fs;
use std::path::{Path, PathBuf};

use toolbooth_clients::{ClientEntry, Clients, FileChange, Machine, Mode, Platform, Selection};

/// A home folder with a launcher in it.
struct Laptop {
    clients: Clients,
    launcher: String,
    _folder: tempfile::TempDir,
}

impl Laptop {
    fn new() -> Self {
        Self::on(Platform::Linux)
    }

    fn on(platform: Platform) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let home = folder.path().canonicalize().unwrap();
        let (state_folder, launcher) = (home.join("state"), home.join("toolbooth"));
        fs::write(&launcher, "").unwrap();
        let machine = Machine { platform, root: home.join("system"), home, variables: Default::default() };
        let clients = Clients { machine, state_folder, proxy_port: None };
        Self { clients, launcher: launcher.to_str().unwrap().into(), _folder: folder }
    }

    fn path(&self, below_home: &str) -> PathBuf {
        self.clients.machine.home.join(below_home)
    }

    fn write(&self, below_home: &str, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(below_home);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, content).unwrap();
        path
    }

    /// With `TOOLBOOTH` for the launcher's path.
    fn read(&self, path: &Path) -> String {
        fs::read_to_string(path).unwrap().replace(&self.launcher, "TOOLBOOTH")
    }

    fn edit(&self, path: &Path, from: &str, to: &str) {
        let text = self.read(path);
        assert!(text.contains(from), "{from} is not in {text}");
        fs::write(path, text.replacen(from, to, 1).replace("TOOLBOOTH", &self.launcher)).unwrap();
    }

    fn protect_some(&self, selection: &Selection, mode: Mode) -> Vec<FileChange> {
        let candidates = self.clients.candidates(selection, &[]).unwrap();
        self.clients.protect(selection, &candidates, std::slice::from_ref(&self.launcher), mode).unwrap()
    }

    fn protect(&self) -> Vec<FileChange> {
        self.protect_some(&Selection::default(), Mode::Write)
    }

    fn restore(&self) -> Vec<FileChange> {
        self.clients.restore(&Selection::default(), &Default::default(), Mode::Write).unwrap()
    }

    fn entries(&self) -> Vec<ClientEntry> {
        self.clients.list(&Selection::default()).unwrap().into_iter().flat_map(|file| file.entries).collect()
    }

    fn servers(&self) -> Vec<String> {
        self.entries().into_iter().filter_map(|entry| entry.server).collect()
    }

    /// Has git track all that is in the folder.
    fn track(&self, below_home: &str) {
        for words in [&["init", "-q"][..], &["add", "-f", "."]] {
            let git = std::process::Command::new("git").args(words).current_dir(self.path(below_home)).status();
            assert!(git.unwrap().success());
        }
    }

    /// As if the command ran in this folder.
    fn work_in(&mut self, below_home: &str) {
        fs::create_dir_all(self.path(below_home)).unwrap();
        self.clients.machine.variables.insert("PWD".into(), self.path(below_home).to_str().unwrap().into());
    }

    fn lose_state(&self) {
        fs::remove_dir_all(&self.clients.state_folder).unwrap();
    }
}

const CURSOR: &str = ".cursor/mcp.json";
const GEMINI: &str = ".gemini/settings.json";

/// A file in the commonest shape.
fn servers(entries: &str) -> String {
    format!("{{\"mcpServers\": {{{entries}}}}}\n")
}

fn file(path: &Path) -> Selection {
    Selection { file: Some(path.to_str().unwrap().into()), ..Selection::default() }
}

fn only(server: &str) -> Selection {
    Selection { server: Some(server.into()), ..Selection::default() }
}

#[track_caller]
fn assert_complete(changes: &[FileChange]) {
    assert!(changes.iter().all(|change| change.problem.is_none() && change.left.is_empty()), "{changes:#?}");
}
