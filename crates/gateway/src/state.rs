//! The parts of a running gateway.

use std::sync::{Arc, Mutex};

use tokio::sync::{oneshot, watch};
use toolbooth_answers::Answers;
use toolbooth_api::LockRequest;
use toolbooth_catalogue::Catalogue;
use toolbooth_checkpoint::Checkpoint;
use toolbooth_explain::Wording;
use toolbooth_policy::Policy;
use toolbooth_servers::Servers;
use toolbooth_team::Membership;
use toolbooth_telemetry::Exporter;

use crate::app::App;
use crate::host::{Agents, Connection, Connections};
use crate::port::Port;
use crate::undo::Keeper;

pub struct Gateway {
    pub catalogue: Arc<Catalogue>,
    pub servers: Arc<Servers>,
    pub checkpoint: Arc<Checkpoint<Connection>>,
    pub connections: Arc<Connections>,
    pub agents: Agents,
    pub app: Arc<App>,
    pub undo: Arc<Keeper>,
    pub team: Arc<Membership>,
    pub exporter: Arc<Exporter>,
    pub proxy: Port,
    /// The commands that wait for the user to confirm them in the app.
    pub lock_requests: Mutex<Vec<(LockRequest, oneshot::Sender<bool>)>>,
    /// Whoever must tidy up before the gateway exits holds a receiver until it has.
    pub stopping: watch::Sender<bool>,
}

impl Gateway {
    /// For reading and restoring them. A caller's changes go through its `Context`.
    pub fn answers(&self) -> Answers<'_, Connection> {
        Answers { catalogue: &self.catalogue, checkpoint: &self.checkpoint, by: None, is_trusted: false }
    }

    /// `policy` is the one with this id, or a draft of it.
    pub fn words<'a>(&self, policy: &'a Policy, policy_id: &str) -> Wording<'a> {
        Wording::new(&self.answers(), self.team.layer(), policy, policy_id)
    }
}
