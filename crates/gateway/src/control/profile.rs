//! A server's risk record, and the review of its changed tools.

use toolbooth_api::{AcceptChanges, Assessment, Error, GetRecord, GetRecordText, ListChanges};
use toolbooth_api::{OverruleCategory, RecommendPolicy, Result, ServerRecord, ToolChange};
use toolbooth_catalogue::{as_markdown, as_text};

use crate::control::{Context, Routes};

pub fn routes(routes: &mut Routes) {
    routes.add(get);
    routes.add(text);
    routes.add(changes);
    routes.add(accept);
    routes.add(overrule);
    routes.add(recommend);
}

async fn get(gateway: Context, GetRecord { server }: GetRecord) -> Result<ServerRecord> {
    let server = gateway.catalogue.registry().server(&server)?;
    let standing = gateway.servers.standing_alone(&server).await;
    let mut record = gateway.catalogue.profile(&server, standing.confinement()).await?;
    if server.remote().is_none() {
        let sentences = if standing.state == toolbooth_api::SandboxState::Confined {
            &mut record.verified
        } else {
            &mut record.unverified
        };
        sentences.push(standing.summary());
    }
    Ok(record)
}

async fn text(gateway: Context, GetRecordText { server, markdown }: GetRecordText) -> Result<String> {
    let profile = get(gateway, GetRecord { server }).await?;
    let lay_out = if markdown { as_markdown } else { as_text };
    tokio::task::spawn_blocking(move || lay_out(&profile)).await.map_err(Error::failed)
}

async fn changes(gateway: Context, ListChanges { server }: ListChanges) -> Result<Vec<ToolChange>> {
    let server = gateway.catalogue.registry().server(&server)?;
    gateway.catalogue.tool_changes(&server).await
}

async fn accept(gateway: Context, AcceptChanges { server, fingerprints }: AcceptChanges) -> Result<Vec<ToolChange>> {
    let server = gateway.catalogue.registry().server(&server)?;
    gateway.catalogue.accept_changes(&server, &fingerprints).await
}

async fn overrule(gateway: Context, request: OverruleCategory) -> Result<Assessment> {
    let server = gateway.catalogue.registry().server(&request.server)?;
    gateway.catalogue.overrule(&server, request.tool, request.category).await
}

async fn recommend(gateway: Context, RecommendPolicy { server, preset }: RecommendPolicy) -> Result<String> {
    let server = gateway.catalogue.registry().server_or_builtin(&server)?;
    gateway.catalogue.recommend(&server, preset).await
}
