//! Trying a draft on the recorded calls, and learning one from them.

use std::sync::Arc;

use tokio::runtime::Handle;
use toolbooth_api::{Error, LearnPolicy, Learned, ReplayPolicy, Replayed, Result};
use toolbooth_catalogue::{ALL, read_draft};
use toolbooth_checkpoint::{Call, Case, Layer};
use toolbooth_explain::{Past, Seen};

use crate::Gateway;
use crate::control::Context;
use crate::host::{Program, builtin_call};

pub async fn learn(gateway: Context, LearnPolicy { server, since }: LearnPolicy) -> Result<Learned> {
    let server = gateway.catalogue.registry().server_or_builtin(&server)?;
    let active = gateway.catalogue.registry().policies.get(&server.policy).cloned();
    let active = active.ok_or_else(|| Error::not_found(format!("`{}` has just been removed.", server.name)))?;
    let learning = Past::study(&gateway.catalogue, active, vec![server.clone()], since, move |past| {
        let program = Program::new(&server, None, &[]);
        toolbooth_explain::learn(past, &server, |paths| program.resolve(paths))
    });
    learning.await
}

pub async fn replay(
    gateway: Context,
    ReplayPolicy { policy, content, since, limit }: ReplayPolicy,
) -> Result<Replayed> {
    let active = gateway.catalogue.registry().policy(&policy)?;
    let policy = read_draft(&policy, content).await?.policy.into();
    let draft = Layer { policy, id: active.row.id.clone(), revision: active.row.revision, unsettled: None };
    let servers = match active.row.name == ALL {
        true => gateway.catalogue.registry().with_builtin().cloned().collect(),
        false => gateway.catalogue.registry().servers_under(&active.row.id),
    };
    let (shared, runtime) = (gateway.clone(), Handle::current());
    let replaying = Past::study(&gateway.catalogue, active, servers, since, move |past| {
        toolbooth_explain::replay(past, limit, &|seen| runtime.block_on(gather(&shared, seen, &draft)))
    });
    replaying.await
}

/// Links and hazards are as the disk is now.
async fn gather(gateway: &Gateway, seen: &Seen<'_>, draft: &Layer) -> (Arc<Call>, Case) {
    let (server, recorded) = (seen.server, seen.call);
    let connection = gateway.connections.imagine(seen.caller.clone(), server.clone(), Program::new(server, None, &[]));
    let (method, name) = (recorded.method.clone(), recorded.tool.clone());
    let mut call =
        Call::new(connection.caller.clone(), seen.subject(), method, name, recorded.arguments.as_str().into());
    if let Some(client_tool) = recorded.client_tool.as_deref().filter(|_| server.is_builtin()) {
        call.builtin = builtin_call(&recorded.client, client_tool, &recorded.arguments, None);
    }
    let call = Arc::new(call);
    let layers = connection.layers_with(&seen.policy).with(draft.clone());
    let standing = connection.standing_under(&call, layers);
    let case = gateway.checkpoint.gather(&connection, &call, standing).await;
    (call, case)
}
