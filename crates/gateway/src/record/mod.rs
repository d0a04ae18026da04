//! A server's risk record, and what follows from it. The judgements themselves are `toolbooth-risk`'s.
//!
//! `assess` classifies tools, and `preset` gives a server its first policy. `accepted` remembers which definitions
//! are trusted, `changes` compares each list with them, and `question` asks the user about the difference.
//! `withheld` keeps from the model, under any policy, what has a High finding or `lifts` a rule; `instructions` does
//! the same for a server's own text.
//! `report` and `identity` put the record together, `layout` words it, and `methods` serves all this.

mod accepted;
mod assess;
mod changes;
mod identity;
mod instructions;
mod layout;
mod lifts;
mod methods;
mod preset;
mod question;
mod report;
mod withheld;

use std::collections::{BTreeMap, HashMap};
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use serde::de::DeserializeOwned;
use toolbooth_api::{Error, Result, Topic};
use toolbooth_risk::{Category, Preset};

pub use assess::redacted;
pub use changes::{Change, Shown, version_of};
pub use identity::PlainSecrets;
pub use methods::routes;

use crate::Gateway;
use crate::server::Server;
use crate::tools::Tool;

// The subjects of a server's notes. Each holds one JSON document, which is a stored format.
const ACCEPTED: &str = "accepted";
const INSTRUCTIONS: &str = "instructions";
const OVERRULED: &str = "overruled";
const PRESET: &str = "preset";
const DISABLED: &str = "disabled";

/// Definitions of more bytes than this are worked on off the gateway's thread.
const SMALL: usize = 8 << 10;

/// What is kept of one server.
pub struct State {
    accepted: Mutex<accepted::Accepted>,
    instructions: Mutex<instructions::Instructions>,
    /// The user's categories, by tool.
    overruled: Mutex<BTreeMap<String, Category>>,
    /// The preset that its policy's first revision stands in for.
    preset: Mutex<Option<Preset>>,
    disabled: AtomicBool,
    scanned: Mutex<report::Scanned>,
    /// Notes are written in the order in which they were read from memory.
    saving: tokio::sync::Mutex<()>,
}

impl State {
    pub fn new(notes: &HashMap<&str, &str>) -> Self {
        fn read<T: DeserializeOwned>(note: Option<&&str>) -> Option<T> {
            serde_json::from_str(note?).ok()
        }
        Self {
            accepted: Mutex::new(notes.get(ACCEPTED).map(|note| accepted::Accepted::read(note)).unwrap_or_default()),
            instructions: Mutex::new(read(notes.get(INSTRUCTIONS)).unwrap_or_default()),
            overruled: Mutex::new(read(notes.get(OVERRULED)).unwrap_or_default()),
            preset: Mutex::new(read(notes.get(PRESET))),
            disabled: AtomicBool::new(notes.get(DISABLED).is_some_and(|note| *note != "false")),
            scanned: Default::default(),
            saving: Default::default(),
        }
    }
}

impl Server {
    pub fn is_disabled(&self) -> bool {
        self.record.disabled.load(SeqCst)
    }
}

impl Gateway {
    pub async fn set_disabled(&self, server: &Server, disabled: bool) -> Result<()> {
        let _in_order = server.record.saving.lock().await;
        server.record.disabled.store(disabled, SeqCst);
        self.announce_tool_changes();
        self.events.changed(Topic::Servers);
        let saved = self.save_note(server, DISABLED, &disabled).await;
        saved.map_err(|error| Error::failed(format!("This holds only until the gateway stops. {error}")))
    }

    async fn save_note(&self, server: &Server, subject: &'static str, content: &impl serde::Serialize) -> Result<()> {
        let content = serde_json::to_string(content).map_err(Error::failed)?;
        self.store.put_note(server.id.clone(), subject, content).await.map_err(Error::failed)
    }
}

fn size<'a>(tools: impl IntoIterator<Item = &'a std::sync::Arc<Tool>>) -> usize {
    tools.into_iter().map(|tool| tool.definition.len()).sum()
}

/// Does work on so many bytes of definitions without holding up other connections' calls.
async fn aside<T: Send + 'static>(bytes: usize, work: impl FnOnce() -> T + Send + 'static) -> Result<T> {
    if bytes <= SMALL { Ok(work()) } else { tokio::task::spawn_blocking(work).await.map_err(Error::failed) }
}
