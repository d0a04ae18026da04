//! Why the keychain could not be used.

pub enum Trouble {
    /// No keychain answers, or it has nowhere to keep anything.
    Absent(String),
    /// It is there, but locked or failing.
    Refused(String),
}

impl From<Trouble> for String {
    fn from(trouble: Trouble) -> Self {
        match trouble {
            Trouble::Absent(cause) => format!(
                "The keychain that holds the secrets cannot be reached ({cause}). Start it, or stop the gateway \
                 and start Toolbooth from your desktop session."
            ),
            Trouble::Refused(cause) => {
                format!("The keychain is locked or refused access ({cause}). Unlock it and try again.")
            }
        }
    }
}
