//! A call that nobody makes, to be judged on paper.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

use toolbooth_catalogue::{Active, Server};
use toolbooth_checkpoint::{Call, Caller, Case, Layer};
use toolbooth_core::Subject;
use toolbooth_store::{Launch, ServerRow};

use crate::Gateway;
use crate::host::Program;

pub struct Imagined<'a> {
    pub client: String,
    pub project: Option<PathBuf>,
    pub tool: &'a str,
    pub arguments: &'a str,
}

impl Imagined<'_> {
    /// Its facts, on a server that `active` governs, with `tried` in that policy's place.
    pub async fn gather(self, gateway: &Gateway, active: &Active, tried: Layer) -> (Arc<Call>, Case) {
        let server = gateway.catalogue.registry().servers_under(&active.row.id).into_iter().next();
        let server = server.unwrap_or_else(|| unregistered(&active.row.name));
        let caller = Caller::new(String::new(), server.id.clone(), server.name.clone(), self.client, self.project);
        let caller = Arc::new(match sole_connection(gateway, &caller) {
            Some(real) => caller.counting_as(&real),
            None => caller.stateless(),
        });
        let call = Arc::new(Call::new(
            caller.clone(),
            Subject::Tool,
            "tools/call".into(),
            self.tool.into(),
            self.arguments.into(),
        ));
        let program = Program::new(&server, None, &[]);
        let connection = gateway.connections.imagine(caller, server, program);
        let standing = connection.standing_under(&call, connection.layers_with(active).with(tried));
        let case = gateway.checkpoint.gather(&connection, &call, standing).await;
        (call, case)
    }
}

/// The one connection that the caller's client has open to its server, unless there are none or several.
pub fn sole_connection(gateway: &Gateway, caller: &Caller) -> Option<Arc<Caller>> {
    let open = gateway.connections.all().into_iter().map(|connection| connection.caller.clone());
    let mut own = open.filter(|real| real.server_id == caller.server_id && real.client == caller.client);
    own.next().filter(|_| own.next().is_none())
}

/// For a policy that no server uses.
fn unregistered(name: &str) -> Arc<Server> {
    let launch = Launch::of_client(Vec::new(), false, None);
    let row = ServerRow { id: String::new(), name: name.into(), policy: String::new(), launch, created: 0 };
    Server::new(row, &HashMap::new()).into()
}
