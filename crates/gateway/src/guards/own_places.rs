//! Where Toolbooth's own files really are. A user may keep some of them elsewhere, behind links.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use toolbooth_core::lock;
use toolbooth_store::Launch;

use super::commands::Commands;
use super::own_files::{self, Own};
use super::{Alarm, Seen};
use crate::Gateway;
use crate::checkpoint::resolve;

/// How the names begin, in the state folder, of what holds secrets or the history.
const PRIVATE: [&str; 4] = ["secrets", "clients", "digests.json", "toolbooth.db"];

pub struct OwnPlaces {
    commands: Commands,
    found: Mutex<Arc<Found>>,
}

#[derive(Default)]
struct Found {
    files: Vec<PathBuf>,
    private: Vec<PathBuf>,
    secrets: PathBuf,
}

impl OwnPlaces {
    pub fn new(commands: Vec<String>) -> Self {
        Self { commands: Commands::new(commands), found: Mutex::default() }
    }
}

impl Gateway {
    /// Follows the links in the state folder. One that leads nowhere counts too, since a call could make its target.
    pub async fn find_own_places(&self) {
        let (home, policies) = (self.real_home.clone(), self.catalogue.home.policies());
        let listing = tokio::task::spawn_blocking(move || {
            let entries = |folder: &Path| folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
            let is_private = |path: &PathBuf| {
                path.file_name().is_some_and(|name| PRIVATE.iter().any(|own| name.to_string_lossy().starts_with(own)))
            };
            let private: Vec<_> =
                PRIVATE.map(|name| home.join(name)).into_iter().chain(entries(&home).filter(is_private)).collect();
            let links = private.iter().cloned().chain([policies.clone()]).chain(entries(&policies));
            (links.filter(|path| path.is_symlink()).collect::<Vec<_>>(), private)
        });
        let Ok((links, private)) = listing.await else { return };
        let targets = resolve(links.clone(), None).await;
        let real = |path: &PathBuf| targets.get(path).unwrap_or(path).clone();
        let mut found = lock(&self.own_places.found);
        let mut files: Vec<_> = [self.real_home.clone()].into_iter().chain(targets.values().cloned()).collect();
        let mut private: Vec<_> = private.iter().map(real).collect();
        // A look-up that timed out lifts no guard.
        if targets.len() < links.len() {
            files.extend(found.files.iter().cloned());
            private.extend(found.private.iter().cloned());
        }
        for paths in [&mut files, &mut private] {
            paths.sort();
            paths.dedup();
        }
        *found = Arc::new(Found { files, private, secrets: real(&self.real_home.join("secrets")) });
    }

    pub async fn check_own_files(&self, call: &Seen<'_>, directory: Option<&Path>, launch: &Launch) -> Option<Alarm> {
        let resolved = resolve(own_files::paths(call, directory), Some(launch)).await;
        let (found, configs) = (lock(&self.own_places.found).clone(), crate::clients::protected_files(self));
        let files: Vec<_> = found.files.iter().chain(configs.iter()).cloned().collect();
        let own =
            |secrets| Own { files: &files, private: &found.private, secrets, commands: &self.own_places.commands };
        let alarm = own_files::check(call, directory, &resolved, &own(Some(&found.secrets)))?;
        // A search of the home folder is harmless while no secret is stored. Only a call that would ask looks at that.
        if found.secrets.try_exists().unwrap_or(true) {
            return Some(alarm);
        }
        own_files::check(call, directory, &resolved, &own(None))
    }
}
