//! The system keychain. Every function here may block for as long as its prompt stays open.

use keyring::{Entry, Error};

const SERVICE: &str = "Toolbooth";

pub enum Trouble {
    /// No keychain answers, or it has nowhere to keep anything.
    Absent(String),
    /// It is there, but locked or failing.
    Refused(String),
}

pub fn read(account: &str) -> Result<Option<String>, Trouble> {
    match entry(account)?.get_password() {
        Ok(text) => Ok(Some(text)),
        Err(Error::NoEntry) => Ok(None),
        Err(error) => Err(trouble(&error)),
    }
}

pub fn write(account: &str, text: &str) -> Result<(), Trouble> {
    entry(account)?.set_password(text).map_err(|error| trouble(&error))
}

pub fn delete(account: &str) -> Result<(), Trouble> {
    match entry(account)?.delete_credential() {
        Ok(()) | Err(Error::NoEntry) => Ok(()),
        Err(error) => Err(trouble(&error)),
    }
}

/// Connects anew each time. `Entry::new` shares one connection for the life of the process, which would neither
/// find a keychain that starts after the gateway nor survive its restart.
#[cfg(target_os = "linux")]
fn entry(account: &str) -> Result<Entry, Trouble> {
    use keyring_core::api::CredentialStoreApi;

    let store = zbus_secret_service_keyring_store::Store::new().map_err(|error| Trouble::Absent(error.to_string()))?;
    store.build(SERVICE, account, None).map(|inner| Entry { inner }).map_err(|error| trouble(&error))
}

#[cfg(not(target_os = "linux"))]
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

impl From<Trouble> for String {
    fn from(trouble: Trouble) -> Self {
        match trouble {
            Trouble::Absent(cause) => format!(
                "The keychain that holds the secrets cannot be reached ({cause}). Start it, or run `toolbooth stop` \
                 and start Toolbooth from your desktop session."
            ),
            Trouble::Refused(cause) => {
                format!("The keychain is locked or refused access ({cause}). Unlock it and try again.")
            }
        }
    }
}
