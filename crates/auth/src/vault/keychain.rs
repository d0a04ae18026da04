//! The system keychain. Every function here may block for as long as its prompt stays open.

use keyring::{Entry, Error};

use super::pieces::{self, Entries};
use super::trouble::Trouble;

const SERVICE: &str = "Toolbooth";

/// Windows keeps 2,560 bytes an entry, as UTF-16.
const LONGEST: usize = if cfg!(windows) { 1200 } else { usize::MAX };

struct Keychain;

impl Entries for Keychain {
    fn get(&self, account: &str) -> Result<Option<String>, Trouble> {
        match entry(account)?.get_password() {
            Ok(text) => Ok(Some(text)),
            Err(Error::NoEntry) => Ok(None),
            Err(error) => Err(trouble(&error)),
        }
    }

    fn set(&self, account: &str, text: Option<&str>) -> Result<(), Trouble> {
        let entry = entry(account)?;
        match text.map_or_else(|| entry.delete_credential(), |text| entry.set_password(text)) {
            Err(Error::NoEntry) if text.is_none() => Ok(()),
            done => done.map_err(|error| trouble(&error)),
        }
    }
}

pub fn read(account: &str) -> Result<Option<String>, Trouble> {
    pieces::read(&Keychain, account)
}

pub fn write(account: &str, text: &str) -> Result<(), Trouble> {
    pieces::write(&Keychain, account, Some(text), LONGEST)
}

pub fn delete(account: &str) -> Result<(), Trouble> {
    pieces::write(&Keychain, account, None, LONGEST)
}

/// Does `work` unless the keychain is locked.
#[cfg(target_os = "linux")]
pub fn without_prompt<T>(work: impl FnOnce() -> T) -> Option<T> {
    use secret_service::EncryptionType::Plain;

    let service = secret_service::blocking::SecretService::connect(Plain);
    let is_locked = service.and_then(|service| service.get_default_collection()?.is_locked());
    is_locked.is_ok_and(|locked| !locked).then(work)
}

/// Does `work`, in which whatever would raise a prompt fails. After an upgrade that is every entry, since an ad hoc
/// signature changes with the program.
#[cfg(target_os = "macos")]
pub fn without_prompt<T>(work: impl FnOnce() -> T) -> Option<T> {
    let _quiet = security_framework::os::macos::keychain::SecKeychain::disable_user_interaction().ok()?;
    Some(work())
}

/// The Credential Manager has no prompts.
#[cfg(windows)]
pub fn without_prompt<T>(work: impl FnOnce() -> T) -> Option<T> {
    Some(work())
}

/// Connects anew each time. `Entry::new` shares one connection for the life of the process, which would neither
/// find a keychain that starts after the gateway nor survive its restart.
#[cfg(target_os = "linux")]
fn entry(account: &str) -> Result<Entry, Trouble> {
    use keyring_core::api::CredentialStoreApi;

    let store = zbus_secret_service_keyring_store::Store::new().map_err(|error| Trouble::Absent(error.to_string()))?;
    store.build(SERVICE, account, None).map(|inner| Entry { inner }).map_err(|error| trouble(&error))
}

/// By default an entry roams, to a company's server and the user's other machines.
#[cfg(windows)]
fn entry(account: &str) -> Result<Entry, Trouble> {
    Entry::store_status().as_ref().map_err(|error| Trouble::Absent(error.to_string()))?;
    let entry = keyring_core::Entry::new_with_modifiers(SERVICE, account, &[("persistence", "local")].into());
    entry.map(|inner| Entry { inner }).map_err(|error| trouble(&error))
}

#[cfg(target_os = "macos")]
fn entry(account: &str) -> Result<Entry, Trouble> {
    Entry::new(SERVICE, account).map_err(|error| Trouble::Absent(error.to_string()))
}

fn trouble(error: &Error) -> Trouble {
    #[cfg(target_os = "linux")]
    if let Error::NoStorageAccess(cause) = error
        && matches!(cause.downcast_ref(), Some(secret_service::Error::NoResult))
    {
        return Trouble::Absent("it has no default keyring".into());
    }
    Trouble::Refused(error.to_string())
}
