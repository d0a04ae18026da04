//! The recorded calls that a policy governs, read oldest first, a page at a time, off the gateway's thread.

use std::sync::Arc;

use tokio::runtime::Handle;
use tokio::sync::Semaphore;
use toolbooth_api::{Call, Error, ListCalls, Result};
use toolbooth_catalogue::{ALL, Active, Catalogue, Server};
use toolbooth_checkpoint::{Caller, home};
use toolbooth_core::json::Object;
use toolbooth_core::{Reason, Subject};
use toolbooth_policy::Place;

const PAGE: u32 = 500;
const REDACTED: &str = "[redacted ";
const CUT: &str = "…";

pub struct Past {
    pub(crate) catalogue: Arc<Catalogue>,
    pub(crate) active: Arc<Active>,
    servers: Vec<Arc<Server>>,
    since: Option<i64>,
    runtime: Handle,
}

/// A recorded call, with the facts that the checkpoint had.
pub struct Seen<'a> {
    pub call: &'a Call,
    pub server: &'a Arc<Server>,
    /// The server's policy for its client, as of today.
    pub policy: Arc<Active>,
    /// Its time, unless the clock had gone back.
    pub time: i64,
    pub caller: &'a Arc<Caller>,
    pub place: Place<'a>,
}

impl Past {
    /// Runs `work` on a thread of its own, two at a time at most.
    pub async fn study<T: Send + 'static>(
        catalogue: &Arc<Catalogue>,
        active: Arc<Active>,
        servers: Vec<Arc<Server>>,
        since: Option<i64>,
        work: impl FnOnce(&Past) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        static TURNS: Semaphore = Semaphore::const_new(2);
        let _turn = TURNS.acquire().await.map_err(Error::failed)?;
        let (catalogue, runtime) = (catalogue.clone(), Handle::current());
        let past = Past { catalogue, active, servers, since, runtime };
        tokio::task::spawn_blocking(move || work(&past)).await.map_err(Error::failed)?
    }

    pub fn each(&self, mut visit: impl FnMut(Seen)) -> Result<()> {
        let page = |filter| self.runtime.block_on(self.catalogue.store.calls(filter)).map_err(Error::failed);
        // Calls that arrive meanwhile are left out, so that this ends.
        let newest = page(ListCalls { limit: Some(1), ..ListCalls::default() })?.first().map_or(0, |call| call.id);
        let server = if let [only] = self.servers.as_slice() { Some(only.name.clone()) } else { None };
        let filter = ListCalls { limit: Some(PAGE), since: self.since, server, ..ListCalls::default() };
        let (mut after, mut time) = (0, i64::MIN);
        while after < newest && !self.servers.is_empty() {
            let calls = page(ListCalls { after: Some(after), ..filter.clone() })?;
            after = calls.last().map_or(newest, |call| call.id);
            for call in calls.iter().filter(|call| call.id <= newest) {
                let Some((server, policy)) = self.governed(call) else { continue };
                time = time.max(call.time);
                let (id, client, folder) =
                    (call.connection.clone(), call.client.clone(), call.project.as_ref().map(Into::into));
                let caller = &Caller::new(id, server.id.clone(), server.name.clone(), client, folder).into();
                visit(Seen {
                    call,
                    server,
                    policy,
                    time,
                    caller,
                    place: Place { project: &caller.project(), home: home() },
                });
            }
        }
        Ok(())
    }

    /// Its server and its own policy, if this policy would have a say in the call today.
    fn governed(&self, call: &Call) -> Option<(&Arc<Server>, Arc<Active>)> {
        let server = self.servers.iter().find(|server| server.name == call.server)?;
        let policy = self.catalogue.registry().policy_for(server, &call.client)?;
        (policy.row.id == self.active.row.id || self.active.row.name == ALL).then_some((server, policy))
    }
}

impl Seen<'_> {
    pub fn subject(&self) -> Subject {
        match self.call.method.as_str() {
            "tools/call" => Subject::Tool,
            "resources/read" | "resources/subscribe" => Subject::Resource,
            "prompts/get" => Subject::Prompt,
            "sampling/createMessage" => Subject::Sampling,
            _ => Subject::Other,
        }
    }

    pub fn reason(&self) -> Option<Reason> {
        self.call.rule.clone().map(Reason::from)
    }

    /// Whether it was refused for a cause that no policy has a say in, such as a pause.
    pub fn was_barred(&self) -> bool {
        matches!(
            self.reason(),
            Some(
                Reason::Paused
                    | Reason::Disabled
                    | Reason::Memory
                    | Reason::Removed
                    | Reason::NoBaseline
                    | Reason::UnknownCall
            )
        )
    }

    pub fn is_name_lost(&self) -> bool {
        self.call.tool.contains(REDACTED)
    }

    /// The arguments that the record does not hold as they were sent. `None` if that is all of them.
    pub fn lost(&self) -> Option<Vec<String>> {
        let Call { arguments, cut, .. } = self.call;
        if !cut && !arguments.contains(REDACTED) {
            return Some(Vec::new());
        }
        let object = Object::parse(arguments)?;
        if object.members().any(|(key, _)| key.contains(REDACTED) || (*cut && key == CUT)) {
            return None;
        }
        let is_lost = |value: &str| value.contains(REDACTED) || (*cut && value.trim_end_matches('"').ends_with(CUT));
        Some(object.members().filter(|(_, value)| is_lost(value)).map(|(key, _)| key.to_owned()).collect())
    }

    /// Why an argument that is lost cannot be judged.
    pub fn loss(&self, argument: &str) -> String {
        match Object::parse(&self.call.arguments).map(|object| object.get(argument)) {
            None if self.call.forgotten => "its arguments were forgotten".into(),
            None => "its arguments were pruned from the history".into(),
            Some(Some(value)) if value.contains(REDACTED) => format!("a secret was redacted from `{argument}`"),
            Some(_) if self.call.cut => format!("`{argument}` was cut short in the history"),
            Some(_) => "a secret was redacted from an argument's name".into(),
        }
    }
}
