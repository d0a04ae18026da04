//! One client's connection to one server. An agent's hooks make one to `@builtin`, for as long as it runs.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use tokio::sync::{mpsc, watch};
use toolbooth_answers::{Asked, Prompt};
use toolbooth_catalogue::settings::HOLD;
use toolbooth_catalogue::{Active, Catalogue, Listing, Server, Shown, Tool};
use toolbooth_checkpoint::{
    self as checkpoint, Call, Caller, Cause, Host, Layer, Layers, Looked, Permit, Saved, Standing, Team,
};
use toolbooth_core::{CallId, Subject, lock};
use toolbooth_effects::Reading;
use toolbooth_guards::changed_tool::Review;
use toolbooth_mcp::checkpoint::Ruling;
use toolbooth_risk::Category;
use toolbooth_servers::Servers;
use toolbooth_team::Membership;

use super::builtin;
use super::own_places::OwnPlaces;
use super::program::Program;
use super::stand_in::stand_in;
use crate::app::App;
use crate::undo::Keeper;

/// How long a decision waits for another connection's outcomes.
const CATCHING_UP: Duration = Duration::from_millis(500);

pub struct Connection {
    pub caller: Arc<Caller>,
    pub server: Arc<Server>,
    /// What its own process of the server has listed, which may differ from another's.
    pub listing: Arc<Listing>,
    /// Its calls that were let through and have not ended.
    pub running: Mutex<HashMap<CallId, Permit>>,
    /// The number of the last `Sync` that its relay has answered.
    pub synced: watch::Sender<u64>,
    /// Its client's process, if that is known.
    pub process: Mutex<Option<u32>>,
    /// How many requests it has brought.
    pub requests: AtomicU64,
    program: Arc<Program>,
    rulings: mpsc::UnboundedSender<Ruling>,
    /// What its client was not shown.
    hidden: Mutex<Option<Shown>>,
    syncs: AtomicU64,
    shared: Arc<Connections>,
}

/// The open connections, and what they share.
pub struct Connections {
    pub own_places: OwnPlaces,
    catalogue: Arc<Catalogue>,
    servers: Arc<Servers>,
    app: Arc<App>,
    undo: Arc<Keeper>,
    team: Arc<Membership>,
    open: Mutex<Vec<Arc<Connection>>>,
}

impl Connections {
    pub fn new(
        catalogue: Arc<Catalogue>,
        servers: Arc<Servers>,
        app: Arc<App>,
        undo: Arc<Keeper>,
        team: Arc<Membership>,
        own_places: OwnPlaces,
    ) -> Self {
        Self { own_places, catalogue, servers, app, undo, team, open: Mutex::default() }
    }

    pub fn open(
        self: &Arc<Self>,
        caller: Caller,
        server: Arc<Server>,
        program: Program,
        process: Option<u32>,
        rulings: mpsc::UnboundedSender<Ruling>,
    ) -> Arc<Connection> {
        let connection = Arc::new(Connection {
            process: process.into(),
            listing: server.begin_listing(),
            rulings,
            ..self.imagine(caller.into(), server, program)
        });
        connection.remember_hidden();
        self.join_its_run(&connection);
        lock(&self.open).push(connection.clone());
        connection
    }

    /// What one process of a client opens in one folder is one session, unless it opens the same server again. The
    /// agent's hooks, if it has any, say which.
    fn join_its_run(&self, new: &Connection) {
        let Some(process) = lock(&new.process).filter(|_| !new.server.is_builtin()) else { return };
        let mut others = self.all();
        others.retain(|other| other.caller.client == new.caller.client && *lock(&other.process) == Some(process));
        let has_twin = others.iter().any(|other| other.server.id == new.server.id);
        let sibling = others.iter().rfind(|other| !has_twin && other.caller.directory == new.caller.directory);
        if let Some(other) = others.iter().rfind(|other| other.server.is_builtin()).or(sibling) {
            new.caller.join(other.caller.session());
        }
    }

    /// One that no client has, to try calls on.
    pub fn imagine(self: &Arc<Self>, caller: Arc<Caller>, server: Arc<Server>, program: Program) -> Connection {
        Connection {
            caller,
            server,
            listing: Arc::default(),
            running: Mutex::default(),
            synced: watch::Sender::new(0),
            process: Mutex::default(),
            requests: AtomicU64::new(0),
            program: program.into(),
            rulings: mpsc::unbounded_channel().0,
            hidden: Mutex::default(),
            syncs: AtomicU64::new(0),
            shared: self.clone(),
        }
    }

    /// Nobody will learn how its running calls end.
    pub fn close(&self, connection: &Arc<Connection>) {
        lock(&self.open).retain(|other| !Arc::ptr_eq(other, connection));
        connection.server.end_listing(&connection.listing);
        drop(std::mem::take(&mut *lock(&connection.running)));
    }

    pub fn all(&self) -> Vec<Arc<Connection>> {
        lock(&self.open).clone()
    }
}

pub fn layer(catalogue: &Catalogue, active: &Active) -> Layer {
    let unsettled = catalogue.unsettled(active).map(|saved| saved.policy.clone());
    Layer { policy: active.policy.clone(), id: active.row.id.clone(), revision: active.row.revision, unsettled }
}

impl Connection {
    pub fn send(&self, ruling: Ruling) {
        let _ = self.rulings.send(ruling);
    }

    pub fn policy(&self) -> Option<Arc<Active>> {
        self.shared.catalogue.registry().policy_for(&self.server, &self.caller.client)
    }

    pub fn layers_with(&self, own: &Active) -> Layers {
        let catalogue = &self.shared.catalogue;
        let all = catalogue.registry().all();
        Layers { own: layer(catalogue, own), all: layer(catalogue, &all), team: self.shared.team.layer() }
    }

    /// Which of these the client must not be shown, or not as they are.
    pub fn shown<'a>(&self, tools: impl Iterator<Item = &'a Arc<Tool>> + Clone) -> Shown {
        let mut shown = self.server.shown(self.policy().as_ref().map(|active| &*active.policy), tools.clone());
        let all = self.shared.catalogue.registry().all();
        let team = self.shared.team.layer();
        let baseline = if let Some(Team::Baseline(baseline)) = team.as_deref() { Some(&baseline.policy) } else { None };
        let enforced = baseline.into_iter().chain([&all.policy]).filter(|policy| !policy.observes());
        let hidden = tools.filter(|tool| enforced.clone().any(|policy| policy.hides(&tool.name)));
        shown.hide.extend(hidden.map(|tool| tool.name.clone()));
        shown
    }

    /// Returns whether what its client must not be shown differs from before.
    pub fn remember_hidden(&self) -> bool {
        // A connector that has outlived a gateway listed its tools to the old one.
        let listed =
            Some(self.listing.tools()).filter(|tools| tools.iter().len() > 0).unwrap_or_else(|| self.server.tools());
        let hidden = self.shown(listed.iter().collect::<Vec<_>>().into_iter());
        lock(&self.hidden).replace(hidden.clone()).is_some_and(|before| before != hidden)
    }

    /// What holds for the call under these policies.
    pub fn standing_under(&self, call: &Call, layers: Layers) -> Standing {
        let catalogue = &self.shared.catalogue;
        let listed = self.listed(call);
        let review = match &listed {
            _ if self.server.is_builtin() => Review::Accepted,
            Some(tool) if self.server.is_withheld(tool) => Review::Withheld,
            Some(tool) if self.server.is_unreviewed(tool) => Review::Changed,
            _ => Review::Accepted,
        };
        let definition = listed.clone().unwrap_or_else(|| stand_in(call));
        let tool = checkpoint::Tool {
            assessment: catalogue.assessment(&self.server, &definition),
            classified: definition.classified().clone(),
            fingerprint: listed.as_ref().map(|tool| tool.fingerprint_shared().clone()),
            schema: listed
                .as_ref()
                .filter(|_| layers.use_guard(toolbooth_core::Guard::Schema))
                .and_then(|tool| tool.schema().cloned()),
            review,
        };
        let granted = catalogue.registry().grant(&self.server.id, &self.caller.client).map(|grant| grant.created);
        Standing {
            layers,
            address: self.program.address.clone(),
            is_disabled: self.server.is_disabled(),
            granted,
            tool,
            secrets: catalogue.vault.known(),
            own_files: self.shared.own_places.guarded(self.shared.servers.protected_files(), catalogue.vault.has_any()),
        }
    }

    fn listed(&self, call: &Call) -> Option<Arc<Tool>> {
        if self.server.is_builtin() {
            return builtin::definition(&self.server, call);
        }
        let own = || self.listing.tools().get(&call.name).cloned();
        (call.subject == Subject::Tool).then(|| own().or_else(|| self.server.tools().get(&call.name).cloned()))?
    }

    /// Completes once every outcome that its client has seen is here. Nothing, if none can be on its way.
    fn sync(&self) -> Option<impl Future<Output = ()> + use<>> {
        if lock(&self.running).is_empty() {
            return None;
        }
        let number = self.syncs.fetch_add(1, SeqCst) + 1;
        let mut synced = self.synced.subscribe();
        self.rulings.send(Ruling::Sync(number)).ok()?;
        Some(async move { _ = synced.wait_for(|&answered| answered >= number).await })
    }
}

impl Host for Connection {
    type Prompt = Prompt;

    fn standing(&self, call: &Call) -> Option<Standing> {
        Some(self.standing_under(call, self.layers_with(&*self.policy()?)))
    }

    fn is_current(&self, layers: &Layers) -> bool {
        let registry = self.shared.catalogue.registry();
        let own = registry.policy_for(&self.server, &self.caller.client);
        own.is_some_and(|own| Arc::ptr_eq(&own.policy, &layers.own.policy))
            && Arc::ptr_eq(&registry.all().policy, &layers.all.policy)
            && self.shared.team.layer().as_ref().map(Arc::as_ptr) == layers.team.as_ref().map(Arc::as_ptr)
    }

    async fn look(&self, call: &Arc<Call>, paths: Vec<PathBuf>) -> Looked {
        let has_effects = matches!(call.subject, Subject::Tool | Subject::Resource);
        let tool = has_effects.then(|| self.listed(call).unwrap_or_else(|| stand_in(call)));
        self.program.look(call, tool, paths, &self.shared.own_places).await
    }

    /// A result that this client got on another connection may still be on its way to us.
    async fn catch_up(&self) {
        let is_sibling =
            |other: &&Arc<Self>| other.caller.client == self.caller.client && other.caller.id != self.caller.id;
        let waits: Vec<_> = self.shared.all().iter().filter(is_sibling).filter_map(|other| other.sync()).collect();
        let all = async {
            for wait in waits {
                wait.await;
            }
        };
        let _ = tokio::time::timeout(CATCHING_UP, all).await;
    }

    fn hold_time(&self) -> Duration {
        let settings = &self.shared.catalogue.settings;
        if let Some(client) =
            self.caller.client.parse::<toolbooth_hooks::Client>().ok().filter(|_| self.server.is_builtin())
        {
            return settings.chosen(&HOLD).map_or(Duration::MAX, Duration::from_secs).min(client.longest_hold());
        }
        // A later yes would run a call that the client has given up on.
        if let Some(own) = self.shared.servers.hold(&self.caller.client, &self.server.name) {
            return settings.chosen(&HOLD).map_or(own, Duration::from_secs).min(own);
        }
        let known = toolbooth_clients::approval_hold(&self.caller.client).filter(|_| settings.chosen(&HOLD).is_none());
        known.unwrap_or_else(|| Duration::from_secs(settings.get(&HOLD)))
    }

    async fn prompt(&self, call: &Arc<Call>, reading: &Arc<Reading>, causes: &[Cause], by_limit: bool) -> Prompt {
        let catalogue = &self.shared.catalogue;
        let tool = self.listed(call);
        let assessment = catalogue.assessment(&self.server, &tool.clone().unwrap_or_else(|| stand_in(call)));
        let own_disk = self.program.is_on_this_disk();
        let is_for_reading = call.subject != Subject::Tool || assessment.category == Category::Read;
        let outlook = self.shared.undo.outlook(call, reading, own_disk, is_for_reading);
        let asked = Asked { call: call.clone(), reading: reading.clone(), tool, assessment, own_disk };
        Prompt::new(catalogue, &self.server, asked.into(), causes, by_limit, outlook).await
    }

    fn call_user(&self) {
        self.shared.app.summon(&self.shared.catalogue);
    }

    async fn save(&self, id: CallId, call: &Call, reading: &Arc<Reading>) -> Result<Option<Box<dyn Saved>>, String> {
        if !self.program.is_on_this_disk() {
            return Ok(None);
        }
        let is_for_reading = || {
            let tool = self.listed(call).unwrap_or_else(|| stand_in(call));
            self.shared.catalogue.assessment(&self.server, &tool).category == Category::Read
        };
        self.shared.undo.save(id, call, reading, is_for_reading).await
    }
}
