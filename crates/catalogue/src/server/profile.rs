//! What is known of a server's risks, and what the user has said about them. It outlasts an edit of the server.

use std::collections::{BTreeMap, HashMap};
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex, Weak};

use serde::de::DeserializeOwned;
use toolbooth_api::BlockedHost;
use toolbooth_risk::{Category, Finding, Preset};

use super::accepted::Accepted;
use super::instructions::Instructions;
use crate::tools::{Listing, Tools};

// The subjects of a server's notes. Each holds one JSON document, which is a stored format.
pub const ACCEPTED: &str = "accepted";
pub const INSTRUCTIONS: &str = "instructions";
pub const OVERRULED: &str = "overruled";
pub const PRESET: &str = "preset";
pub const DISABLED: &str = "disabled";
pub const SANDBOX: &str = "sandbox";
pub const BLOCKED: &str = "blocked";

/// What is kept of one server.
pub struct Profile {
    pub accepted: Mutex<Accepted>,
    pub instructions: Mutex<Instructions>,
    /// The user's categories, by tool.
    pub overruled: Mutex<BTreeMap<String, Category>>,
    /// The preset that its policy's first revision stands in for.
    pub preset: Mutex<Option<Preset>>,
    pub disabled: AtomicBool,
    /// The profile of its sandbox, as it is stored. It is read at each start, so one that is damaged stops the server.
    pub sandbox: Mutex<Option<String>>,
    /// The hosts that its sandbox kept it from, newest first.
    pub blocked: Mutex<Vec<BlockedHost>>,
    pub scanned: Mutex<Scanned>,
    /// The lists of its processes that are running.
    pub listings: Mutex<Vec<Arc<Listing>>>,
    /// Notes are written in the order in which they were read from memory.
    pub saving: tokio::sync::Mutex<()>,
}

/// The findings of the last scan, which hold for as long as no server's list changes.
#[derive(Default)]
pub struct Scanned {
    pub lists: Vec<Weak<Tools>>,
    pub findings: Arc<Vec<Finding>>,
}

impl Profile {
    pub fn new(notes: &HashMap<&str, &str>) -> Self {
        fn read<T: DeserializeOwned>(note: Option<&&str>) -> Option<T> {
            serde_json::from_str(note?).ok()
        }
        Self {
            accepted: Mutex::new(notes.get(ACCEPTED).map(|note| Accepted::read(note)).unwrap_or_default()),
            instructions: Mutex::new(read(notes.get(INSTRUCTIONS)).unwrap_or_default()),
            overruled: Mutex::new(read(notes.get(OVERRULED)).unwrap_or_default()),
            preset: Mutex::new(read(notes.get(PRESET))),
            disabled: AtomicBool::new(notes.get(DISABLED).is_some_and(|note| *note != "false")),
            sandbox: Mutex::new(notes.get(SANDBOX).filter(|note| **note != "null").map(|&note| note.into())),
            blocked: Mutex::new(read(notes.get(BLOCKED)).unwrap_or_default()),
            scanned: Default::default(),
            listings: Mutex::default(),
            saving: Default::default(),
        }
    }
}
