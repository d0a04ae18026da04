//! One owner-only file for each server that has secrets, which names their keychain entry or else holds them.
//!
//! A server without a file has none. So the keychain is never asked about it, and a keychain that is out of reach is
//! never taken for an empty one.

use std::fs;
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use toolbooth_api::Home;

use super::keychain;
use super::secrets::Secrets;
use super::trouble::Trouble;

pub const GIVE_AGAIN: &str = "Edit the server and give them again.";

/// Why secrets cannot be read, with the fix.
pub enum Unreadable {
    /// They will not come back.
    Lost(String),
    ForNow(String),
}

impl From<Unreadable> for String {
    fn from((Unreadable::Lost(cause) | Unreadable::ForNow(cause)): Unreadable) -> Self {
        cause
    }
}

/// How the name of a file begins until it is whole.
const DRAFT: &str = ".tmp";

#[derive(Clone)]
pub struct Storage(PathBuf);

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Place {
    /// Under this account.
    Keychain(String),
    Here(Box<Secrets>),
}

impl Storage {
    pub fn new(home: &Home) -> Self {
        Self(home.path().join("secrets"))
    }

    /// A gateway that was killed while it saved has left secrets in a draft. Call this before any save.
    pub fn remove_drafts(&self) {
        let entries = fs::read_dir(&self.0).into_iter().flatten().flatten();
        for draft in entries.filter(|entry| entry.file_name().to_string_lossy().starts_with(DRAFT)) {
            let _ = fs::remove_file(draft.path());
        }
    }

    pub fn folder(&self) -> &Path {
        &self.0
    }

    /// True also when that cannot be told.
    pub fn has(&self, id: &str) -> bool {
        self.file(id).try_exists().unwrap_or(true)
    }

    /// Whether reading would raise no prompt.
    pub fn is_open(&self, id: &str) -> bool {
        !self.is_in_keychain(id) || keychain::is_unlocked()
    }

    pub fn read(&self, id: &str) -> Result<Secrets, Unreadable> {
        let lost = |what: &str| Unreadable::Lost(format!("The server's secrets are {what} the keychain. {GIVE_AGAIN}"));
        match place(&self.file(id))? {
            None => Ok(Secrets::default()),
            Some(Place::Here(secrets)) => Ok(*secrets),
            Some(Place::Keychain(account)) => {
                let text = keychain::read(&account).map_err(|trouble| Unreadable::ForNow(trouble.into()))?;
                serde_json::from_str(&text.ok_or_else(|| lost("no longer in"))?).map_err(|_| lost("damaged in"))
            }
        }
    }

    pub fn is_in_keychain(&self, id: &str) -> bool {
        matches!(place(&self.file(id)), Ok(Some(Place::Keychain(_))))
    }

    pub fn is_in_file(&self, id: &str) -> bool {
        matches!(place(&self.file(id)), Ok(Some(Place::Here(_))))
    }

    /// Secrets that `were_in_keychain` under another id stay there.
    pub fn write(&self, id: &str, secrets: &Secrets, were_in_keychain: bool) -> Result<(), String> {
        let file = self.file(id);
        let unwritable = |error| format!("{} cannot be written: {error}. Mend that and try again.", file.display());
        let account = match place(&file) {
            Ok(Some(Place::Keychain(account))) => Some(account),
            _ => None,
        };
        if *secrets == Secrets::default() {
            // Emptied first, so that a crash leaves neither a secret that no file names nor a file without its entry.
            account.as_deref().map_or(Ok(()), |account| keychain::write(account, "{}"))?;
            return match fs::remove_file(&file) {
                Err(error) if error.kind() != ErrorKind::NotFound => Err(unwritable(error)),
                _ => Ok(account.as_deref().map_or(Ok(()), keychain::delete)?),
            };
        }
        let text = serde_json::to_string(secrets).map_err(|error| error.to_string())?;
        // What is in the keychain stays there: its absence for a moment must not move secrets to the disk.
        if let Some(account) = account {
            return Ok(keychain::write(&account, &text)?);
        }
        let account = self.account(id);
        let place = match keychain::write(&account, &text) {
            Ok(()) => Place::Keychain(account),
            Err(Trouble::Absent(_)) if !were_in_keychain => Place::Here(Box::new(secrets.clone())),
            Err(refused) => return Err(refused.into()),
        };
        let saved = self.save(&file, &place);
        if let (Err(_), Place::Keychain(account)) = (&saved, &place) {
            let _ = keychain::delete(account);
        }
        saved.map_err(unwritable)
    }

    /// The servers that have secrets.
    pub fn ids(&self) -> Vec<String> {
        let files = fs::read_dir(&self.0).into_iter().flatten().flatten().map(|entry| entry.file_name());
        let id =
            |name: &str| Some(url::form_urlencoded::parse(name.strip_suffix(".json")?.as_bytes()).next()?.0.into());
        files.filter_map(|name| id(name.to_str()?)).collect()
    }

    /// How many servers' secrets are in the keychain, and how many in files.
    pub fn count(&self) -> (usize, usize) {
        let places = self.ids().into_iter().map(|id| place(&self.file(&id)));
        places.flatten().flatten().fold((0, 0), |(chained, filed), place| match place {
            Place::Keychain(_) => (chained + 1, filed),
            Place::Here(_) => (chained, filed + 1),
        })
    }

    pub fn check(&self) -> Result<String, String> {
        let account = self.account("check");
        match keychain::write(&account, "check").and_then(|()| keychain::delete(&account)) {
            Ok(()) => Ok("The system keychain works.".into()),
            Err(Trouble::Absent(_)) if self.count().0 == 0 => {
                Ok(format!("There is no keychain, so secrets are kept in owner-only files in {}.", self.0.display()))
            }
            Err(trouble) => Err(trouble.into()),
        }
    }

    fn file(&self, id: &str) -> PathBuf {
        self.0.join(format!("{}.json", url::form_urlencoded::byte_serialize(id.as_bytes()).collect::<String>()))
    }

    /// Two state folders share the keychain, and may have the same ids.
    fn account(&self, id: &str) -> String {
        format!("{id}-{:.8}", blake3::hash(self.0.as_os_str().as_encoded_bytes()).to_hex())
    }

    fn save(&self, file: &Path, place: &Place) -> io::Result<()> {
        toolbooth_os::make_private(&self.0)?;
        // It is made for its owner alone.
        let mut draft = tempfile::NamedTempFile::with_prefix_in(DRAFT, &self.0)?;
        draft.write_all(&serde_json::to_vec(place)?)?;
        draft.as_file().sync_all()?;
        draft.persist(file)?;
        if cfg!(unix) { fs::File::open(&self.0)?.sync_all() } else { Ok(()) }
    }
}

fn place(file: &Path) -> Result<Option<Place>, Unreadable> {
    let path = file.display();
    match fs::read(file) {
        // The parser's own message could quote a secret.
        Ok(bytes) => serde_json::from_slice(&bytes).map(Some).map_err(|_| {
            Unreadable::Lost(format!("{path}, the record of the server's secrets, is damaged. {GIVE_AGAIN}"))
        }),
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        Err(error) => Err(Unreadable::ForNow(format!("{path} cannot be read: {error}. Mend its permissions."))),
    }
}
