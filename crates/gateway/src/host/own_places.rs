//! Where Toolbooth's own files really are. A user may keep some of them elsewhere, behind links.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use toolbooth_api::Home;
use toolbooth_api::access::harmless_commands;
use toolbooth_core::lock;
use toolbooth_disk::resolve;
use toolbooth_effects::Place;
use toolbooth_guards::own_files::{Commands, OwnFiles, Places};

/// How the names begin, in the state folder, of what holds secrets or the history.
const PRIVATE: [&str; 5] = ["secrets", "clients", "digests.json", "toolbooth.db", "undo"];
/// A link may lead to a drive that does not answer.
const PATIENCE: Duration = Duration::from_secs(3);

pub struct OwnPlaces {
    /// The state folder, with its links resolved.
    home: PathBuf,
    private: Arc<[String]>,
    found: Mutex<Arc<Places>>,
    /// Held while the disk is being looked at, so that a dead drive takes one thread.
    looking: Arc<tokio::sync::Mutex<()>>,
}

impl OwnPlaces {
    /// `commands` are the command line's, each as its words after `toolbooth`.
    pub fn new(home: &Home, commands: Vec<String>) -> std::io::Result<Self> {
        let home = home.path().canonicalize()?;
        let private = PRIVATE.map(|name| home.join(name));
        let found = Places {
            files: vec![home.clone()],
            secrets: home.join("secrets"),
            commands: Commands::new(commands, harmless_commands()).into(),
            private: private.to_vec(),
        };
        let private = private.iter().map(|path| Place::spell(path)).collect();
        Ok(Self { home, private, found: Mutex::new(found.into()), looking: Arc::default() })
    }

    /// `configs` are the clients' files that hold a protected entry.
    pub fn guarded(&self, configs: Arc<[PathBuf]>, has_secrets: bool) -> OwnFiles {
        OwnFiles { places: lock(&self.found).clone(), configs, has_secrets }
    }

    /// What holds secrets or the history, as the hazards name paths.
    pub fn state(&self) -> Arc<[String]> {
        self.private.clone()
    }

    /// Follows the links in the state folder. If that takes too long, what was found before stays guarded.
    pub async fn refresh(&self) {
        let Ok(turn) = self.looking.clone().try_lock_owned() else { return };
        let (home, commands) = (self.home.clone(), lock(&self.found).commands.clone());
        let looking = tokio::task::spawn_blocking(move || {
            let _turn = turn;
            find(&home, commands)
        });
        if let Ok(Ok(found)) = tokio::time::timeout(PATIENCE, looking).await {
            *lock(&self.found) = found.into();
        }
    }
}

/// A link that leads nowhere counts too, since a call could make its target.
fn find(home: &Path, commands: Arc<Commands>) -> Places {
    let entries = |folder: &Path| folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
    let is_private = |path: &PathBuf| {
        path.file_name().is_some_and(|name| PRIVATE.iter().any(|own| name.to_string_lossy().starts_with(own)))
    };
    let mut private: Vec<_> =
        PRIVATE.map(|name| home.join(name)).into_iter().chain(entries(home).filter(is_private)).collect();
    private.sort();
    private.dedup();
    let policies = home.join("policies");
    let links =
        private.iter().cloned().chain(entries(&policies)).chain([policies.clone()]).filter(|path| path.is_symlink());
    let targets = resolve(links.collect(), true);
    let real = |path: &PathBuf| targets.get(path).unwrap_or(path).clone();
    Places {
        files: [home.into()].into_iter().chain(targets.values().cloned()).collect(),
        private: private.iter().map(real).collect(),
        secrets: real(&home.join("secrets")),
        commands,
    }
}
