//! A host and a ledger in memory.

use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use serde_json::{Value, json};
use tokio::task::JoinHandle;
use tokio::time::Instant;
use toolbooth_checkpoint::*;
use toolbooth_core::{CallId, Decision, Feed, Outcome, Subject};
use toolbooth_effects::{Place, Reading, Unseen};
use toolbooth_guards::changed_tool::Review;
use toolbooth_guards::own_files::{Commands, OwnFiles, Places};
use toolbooth_policy::Charge;
use toolbooth_risk::secrets::Secrets;

pub const HOLD: Duration = Duration::from_secs(50);

#[derive(Default)]
pub struct State {
    pub layers: Option<Layers>,
    pub fingerprint: &'static str,
    /// How long the disk takes. Past a second it gives up.
    pub disk: Duration,
    pub is_ledger_full: bool,
    /// Each call's name, its decision and its outcome.
    pub history: Vec<(String, Decision, Option<Outcome>)>,
}

#[derive(Clone)]
pub struct Shared(Arc<Mutex<State>>, Instant);

pub struct World {
    pub checkpoint: Arc<Checkpoint<Shared>>,
    shared: Shared,
    caller: Arc<Caller>,
}

pub type Admitting = JoinHandle<Result<Permit, Refusal>>;

pub fn layer(mut policy: Value, revision: i64) -> Layer {
    policy["version"] = json!("1");
    let policy = toolbooth_policy::parse(policy.to_string().as_bytes()).unwrap().policy.into();
    Layer { policy, id: toolbooth_core::random_id(4), revision, unsettled: None }
}

pub fn caller(id: &str) -> Arc<Caller> {
    Caller::new(id.into(), "server".into(), "shop".into(), "agent".into(), Some("/work/shop".into())).into()
}

/// Lets every task run until it waits for something.
pub async fn settle() {
    tokio::time::sleep(Duration::from_millis(1)).await;
}

impl World {
    pub fn new(policy: Value) -> Self {
        let shared = Shared(Default::default(), Instant::now());
        let checkpoint = Checkpoint::new(shared.clone(), Default::default(), Feed::default());
        let world = Self { checkpoint, shared, caller: caller("first") };
        world.set_policy(policy);
        world
    }

    pub fn state(&self) -> std::sync::MutexGuard<'_, State> {
        self.shared.0.lock().unwrap()
    }

    pub fn set_policy(&self, policy: Value) {
        let revision = self.state().layers.as_ref().map_or(1, |old| old.own.revision + 1);
        self.state().layers =
            Some(Layers { own: layer(policy, revision), all: layer(json!({"default": "allow"}), 1), team: None });
        self.checkpoint.questions.reconsider();
    }

    pub fn admit(&self, call: Call) -> impl Future<Output = Result<Permit, Refusal>> + use<> {
        self.checkpoint.admit(self.shared.clone().into(), call, drop)
    }

    pub fn call(&self, tool: &str, arguments: Value) -> Call {
        Call::new(self.caller.clone(), Subject::Tool, "tools/call".into(), tool.into(), arguments.to_string().into())
    }

    pub async fn start(&self, tool: &str, arguments: Value) -> Admitting {
        let admitting = tokio::spawn(self.admit(self.call(tool, arguments)));
        settle().await;
        admitting
    }

    pub async fn runs(&self, tool: &str, arguments: Value) -> bool {
        self.admit(self.call(tool, arguments)).await.is_ok()
    }

    pub fn questions(&self) -> Vec<Listed<Shared>> {
        self.checkpoint.questions.list(self.checkpoint.now())
    }

    pub fn say_yes(&self) {
        self.checkpoint.questions.answer(self.questions()[0].id, &Answer::Yes { by: None }, false).unwrap();
    }

    pub fn decisions(&self) -> Vec<Decision> {
        self.state().history.iter().map(|(_, decision, _)| *decision).collect()
    }

    pub fn pass(&self, allow: bool, tool: &str, scope: Scope) -> Pass {
        Pass {
            id: toolbooth_core::random_id(4),
            allow,
            note: None,
            server_id: "server".into(),
            client: "agent".into(),
            granted: None,
            project: self.caller.project_name(),
            method: "tools/call".into(),
            tool: tool.into(),
            fingerprint: Some(self.state().fingerprint.into()),
            causes: None,
            scope,
            label: "it".into(),
            connection: None,
            once: false,
            expires: self.checkpoint.now() + 60_000,
            rule: None,
            compiled: Default::default(),
        }
    }
}

impl Host for Shared {
    type Prompt = ();

    fn standing(&self, call: &Call) -> Option<Standing> {
        let state = self.0.lock().unwrap();
        let assessment: Arc<toolbooth_risk::Assessment> = toolbooth_risk::classify(&json!({"name": call.name})).into();
        let places = Places {
            files: vec!["/state".into()],
            private: vec!["/state/secrets".into()],
            secrets: "/state/secrets".into(),
            commands: Commands::new(Vec::new(), []).into(),
        };
        Some(Standing {
            layers: state.layers.clone()?,
            address: Arc::default(),
            is_disabled: false,
            granted: None,
            tool: Tool {
                classified: assessment.clone(),
                assessment,
                fingerprint: Some(state.fingerprint.into()),
                schema: None,
                review: Review::Accepted,
            },
            secrets: Secrets::new(&["correct-Horse-9-battery".into()]).into(),
            own_files: OwnFiles { places: places.into(), configs: [].into(), has_secrets: true },
        })
    }

    fn is_current(&self, layers: &Layers) -> bool {
        self.0.lock().unwrap().layers.as_ref().is_some_and(|current| current.own.revision == layers.own.revision)
    }

    async fn look(&self, call: &Arc<Call>, paths: Vec<PathBuf>) -> Looked {
        let disk = tokio::time::sleep(if paths.is_empty() { Duration::ZERO } else { self.0.lock().unwrap().disk });
        let answered = paths.is_empty() || tokio::time::timeout(Duration::from_secs(1), disk).await.is_ok();
        let arguments: Value = serde_json::from_str(&call.arguments).unwrap();
        let place = Place::new("/work/shop".as_ref(), "/home/ann".as_ref());
        let read =
            |line| toolbooth_effects::read(toolbooth_effects::Call::Shell(line), &place, &call.session.made(), &Unseen);
        let resolved = answered.then(|| paths.into_iter().map(|path| (path.clone(), path)).collect());
        Looked { reading: arguments["line"].as_str().map(read).unwrap_or_default(), resolved }
    }

    async fn catch_up(&self) {}

    fn hold_time(&self) -> Duration {
        HOLD
    }

    async fn prompt(&self, _: &Arc<Call>, _: &Arc<Reading>, _: &[Cause], _: bool) {}

    fn call_user(&self) {}

    async fn save(
        &self,
        _: CallId,
        _: &Call,
        _: &Arc<Reading>,
    ) -> Result<Option<Box<dyn toolbooth_checkpoint::Saved>>, String> {
        Ok(None)
    }
}

impl Ledger for Shared {
    fn now(&self) -> i64 {
        1_000_000_000 + self.1.elapsed().as_millis() as i64
    }

    fn write(&self, row: Row, then: Box<dyn FnOnce(Result<CallId, String>) + Send>) {
        let mut state = self.0.lock().unwrap();
        match row {
            _ if state.is_ledger_full => return then(Err("The disk is full.".into())),
            Row::Call(call, _, ruling) => state.history.push((call.name.clone(), ruling.decision, None)),
            Row::Answer { call, ruling, .. } => state.history[call as usize].1 = ruling.decision,
        }
        let id = state.history.len() as CallId - 1;
        drop(state);
        then(Ok(id));
    }

    fn write_outcome(&self, call: CallId, ending: Ending, _: Vec<Charge>) {
        self.0.lock().unwrap().history[call as usize].2 = Some(ending.outcome);
    }
}
