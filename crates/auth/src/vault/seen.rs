//! Secrets that were seen in servers' entries. The values stay in memory, and the disk gets only salted digests.
//!
//! After a restart the digests stand in for the values that cannot be read again: one that has been changed since,
//! or that came from the environment of a client that has yet to reconnect.

use std::collections::{HashSet, VecDeque};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use serde::{Deserialize, Serialize};
use toolbooth_api::Home;
use toolbooth_core::lock;
use toolbooth_risk::secrets::{Digest, Salt, Secrets as Redactor};

const FILE: &str = "digests.json";
/// Past these, the oldest go. A value that leaves memory is still known by its digest.
const MOST_VALUES: usize = 256;
const MOST_DIGESTS: usize = 2048;

pub struct Seen {
    /// Oldest first.
    values: VecDeque<String>,
    file: Arc<DigestFile>,
}

pub struct DigestFile {
    path: PathBuf,
    content: Mutex<Content>,
    writing: Mutex<()>,
}

/// This is a stored format.
#[derive(Serialize, Deserialize)]
struct Content {
    salt: Salt,
    /// Oldest first.
    digests: VecDeque<Digest>,
}

impl Seen {
    /// A file that cannot be read is begun again.
    pub fn read(home: &Home) -> Self {
        let path = home.path().join(FILE);
        let stored = std::fs::read(&path).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok());
        let fresh = || Salt(blake3::hash(toolbooth_core::random_id(32).as_bytes()).into());
        let content = stored.unwrap_or_else(|| Content { salt: fresh(), digests: VecDeque::new() });
        Self {
            values: VecDeque::new(),
            file: Arc::new(DigestFile { path, content: content.into(), writing: ().into() }),
        }
    }

    /// Returns whether any is new.
    pub fn add(&mut self, mut values: Vec<String>) -> bool {
        values.sort_unstable();
        values.dedup();
        values.retain(|value| !value.is_empty() && !self.values.contains(value));
        let is_news = !values.is_empty();
        self.values.extend(values);
        self.values.drain(..self.values.len().saturating_sub(MOST_VALUES));
        is_news
    }

    /// Keeps their digests. Returns the file, if it must now be saved.
    pub fn remember(&self, values: &[String]) -> Option<Arc<DigestFile>> {
        let Content { salt, digests } = &mut *lock(&self.file.content);
        let mut new: HashSet<_> = values.iter().filter_map(|value| salt.digest(value.as_bytes())).collect();
        digests.iter().for_each(|digest| _ = new.remove(digest));
        digests.extend(&new);
        digests.drain(..digests.len().saturating_sub(MOST_DIGESTS));
        (!new.is_empty()).then(|| self.file.clone())
    }

    pub fn extend(&self, redactor: Redactor) -> Redactor {
        let Content { salt, digests } = &*lock(&self.file.content);
        let at_hand: HashSet<_> = self.values.iter().filter_map(|value| salt.digest(value.as_bytes())).collect();
        let others = digests.iter().filter(|digest| !at_hand.contains(digest)).copied().collect();
        redactor.with_seen(&self.values.iter().map(String::as_str).collect::<Vec<_>>()).with_digests(*salt, others)
    }
}

impl DigestFile {
    pub async fn save(self: Arc<Self>) {
        if let Ok(Err(error)) = tokio::task::spawn_blocking(move || self.write()).await {
            tracing::warn!("{FILE} could not be saved, so a restart forgets the secrets seen since: {error}.");
        }
    }

    fn write(&self) -> io::Result<()> {
        let _in_order = lock(&self.writing);
        let bytes = serde_json::to_vec(&*lock(&self.content))?;
        // It is made for its owner alone.
        let mut draft = tempfile::NamedTempFile::new_in(self.path.parent().unwrap_or(Path::new(".")))?;
        draft.write_all(&bytes)?;
        draft.as_file().sync_all()?;
        draft.persist(&self.path)?;
        Ok(())
    }
}
