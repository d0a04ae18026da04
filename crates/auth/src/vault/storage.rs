//! One owner-only file for each server that has secrets, which names their keychain entry or else holds them.
//!
//! A server without a file has none. So the keychain is never asked about it, and a keychain that is out of reach is
//! never taken for an empty one.
//!
//! The files are listed once, at the start. After that only `read`, `write` and `check` touch the disk.

use std::collections::HashMap;
use std::fs;
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use serde::{Deserialize, Serialize};
use toolbooth_api::Home;
use toolbooth_core::lock;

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

pub struct Storage {
    folder: PathBuf,
    /// By id, where the secrets were when their file was last read or written.
    index: Mutex<HashMap<String, Kept>>,
    /// The folder could not be listed, so any server may have a file.
    is_unlisted: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Kept {
    InKeychain,
    InFile,
    /// The file cannot be read.
    Unknown,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Place {
    /// Under this account.
    Keychain(String),
    Here(Box<Secrets>),
}

impl Storage {
    pub fn open(home: &Home) -> Self {
        let folder = home.path().join("secrets");
        let files = fs::read_dir(&folder);
        let is_unlisted = files.as_ref().is_err_and(|error| error.kind() != ErrorKind::NotFound);
        let storage = Self { folder, index: Mutex::default(), is_unlisted };
        for file in files.into_iter().flatten().flatten() {
            let name = file.file_name().to_string_lossy().into_owned();
            if name.starts_with(DRAFT) {
                // A gateway that was killed while it saved has left secrets in it.
                let _ = fs::remove_file(file.path());
            } else if let Some((id, _)) =
                name.strip_suffix(".json").and_then(|stem| url::form_urlencoded::parse(stem.as_bytes()).next())
            {
                let _ = storage.place(&id);
            }
        }
        storage
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// True also when that cannot be told.
    pub fn has(&self, id: &str) -> bool {
        self.is_unlisted || lock(&self.index).contains_key(id)
    }

    /// Does `work` on these secrets, unless the keychain would raise a prompt for it.
    pub fn without_prompt<T>(&self, id: &str, work: impl FnOnce() -> T) -> Option<T> {
        if self.is_in_keychain(id) { keychain::without_prompt(work) } else { Some(work()) }
    }

    pub fn read(&self, id: &str) -> Result<Secrets, Unreadable> {
        let lost = |what: &str| Unreadable::Lost(format!("The server's secrets are {what} the keychain. {GIVE_AGAIN}"));
        match self.place(id)? {
            None => Ok(Secrets::default()),
            Some(Place::Here(secrets)) => Ok(*secrets),
            Some(Place::Keychain(account)) => {
                let text = keychain::read(&account).map_err(|trouble| Unreadable::ForNow(trouble.into()))?;
                serde_json::from_str(&text.ok_or_else(|| lost("no longer in"))?).map_err(|_| lost("damaged in"))
            }
        }
    }

    pub fn is_in_keychain(&self, id: &str) -> bool {
        lock(&self.index).get(id) == Some(&Kept::InKeychain)
    }

    pub fn is_in_file(&self, id: &str) -> bool {
        lock(&self.index).get(id) == Some(&Kept::InFile)
    }

    /// Secrets that `were_in_keychain` under another id stay there.
    pub fn write(&self, id: &str, secrets: &Secrets, were_in_keychain: bool) -> Result<(), String> {
        let written = self.replace(id, secrets, were_in_keychain);
        // However far that got, the index follows the file.
        let _ = self.place(id);
        written
    }

    fn replace(&self, id: &str, secrets: &Secrets, were_in_keychain: bool) -> Result<(), String> {
        let file = self.file(id);
        let unwritable = |error| format!("{} cannot be written: {error}. Mend that and try again.", file.display());
        let account = match self.place(id) {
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
        lock(&self.index).keys().cloned().collect()
    }

    /// How many servers' secrets are in the keychain, and how many in files.
    pub fn count(&self) -> (usize, usize) {
        let index = lock(&self.index);
        let count = |wanted| index.values().filter(|&&kept| kept == wanted).count();
        (count(Kept::InKeychain), count(Kept::InFile))
    }

    pub fn check(&self) -> Result<String, String> {
        let account = self.account("check");
        match keychain::write(&account, "check").and_then(|()| keychain::delete(&account)) {
            Ok(()) => Ok("The system keychain works.".into()),
            Err(Trouble::Absent(_)) if self.count().0 == 0 => Ok(format!(
                "There is no keychain, so secrets are kept in owner-only files in {}.",
                self.folder.display()
            )),
            Err(trouble) => Err(trouble.into()),
        }
    }

    /// Reads the file, and notes in the index what it says.
    fn place(&self, id: &str) -> Result<Option<Place>, Unreadable> {
        let place = read_place(&self.file(id));
        let mut index = lock(&self.index);
        match &place {
            Ok(None) => index.remove(id),
            Ok(Some(Place::Keychain(_))) => index.insert(id.into(), Kept::InKeychain),
            Ok(Some(Place::Here(_))) => index.insert(id.into(), Kept::InFile),
            Err(_) => index.insert(id.into(), Kept::Unknown),
        };
        place
    }

    fn file(&self, id: &str) -> PathBuf {
        self.folder.join(format!("{}.json", url::form_urlencoded::byte_serialize(id.as_bytes()).collect::<String>()))
    }

    /// Two state folders share the keychain, and may have the same ids.
    fn account(&self, id: &str) -> String {
        format!("{id}-{:.8}", blake3::hash(self.folder.as_os_str().as_encoded_bytes()).to_hex())
    }

    fn save(&self, file: &Path, place: &Place) -> io::Result<()> {
        toolbooth_os::make_private(&self.folder)?;
        // It is made for its owner alone.
        let mut draft = tempfile::NamedTempFile::with_prefix_in(DRAFT, &self.folder)?;
        draft.write_all(&serde_json::to_vec(place)?)?;
        draft.as_file().sync_all()?;
        draft.persist(file)?;
        if cfg!(unix) { fs::File::open(&self.folder)?.sync_all() } else { Ok(()) }
    }
}

fn read_place(file: &Path) -> Result<Option<Place>, Unreadable> {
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
