//! The record's control methods.

use std::collections::HashSet;

use toolbooth_api::{AcceptChanges, Assessment, Error, ErrorCode, GetRecord, GetRecordText, ListChanges};
use toolbooth_api::{OverruleCategory, RecommendPolicy, Result, ServerRecord, ToolChange, Topic};
use toolbooth_mcp::lock;

use super::{OVERRULED, assess, layout};
use crate::control::{Context, Routes};
use crate::registry::near;

pub fn routes(routes: &mut Routes) {
    routes.add(get);
    routes.add(text);
    routes.add(changes);
    routes.add(accept);
    routes.add(overrule);
    routes.add(recommend);
}

async fn get(gateway: Context, GetRecord { server }: GetRecord) -> Result<ServerRecord> {
    let server = gateway.registry().server(&server)?;
    gateway.record(&server).await
}

async fn text(gateway: Context, GetRecordText { server, markdown }: GetRecordText) -> Result<String> {
    let record = get(gateway, GetRecord { server }).await?;
    let lay_out = if markdown { layout::as_markdown } else { layout::as_text };
    tokio::task::spawn_blocking(move || lay_out(&record)).await.map_err(Error::failed)
}

async fn changes(gateway: Context, ListChanges { server }: ListChanges) -> Result<Vec<ToolChange>> {
    let server = gateway.registry().server(&server)?;
    gateway.tool_changes(&server).await
}

async fn accept(gateway: Context, AcceptChanges { server, fingerprints }: AcceptChanges) -> Result<Vec<ToolChange>> {
    let server = gateway.registry().server(&server)?;
    let mut wanted: HashSet<_> = fingerprints.iter().map(String::as_str).collect();
    let mut chosen = gateway.pending_changes(&server).await?;
    chosen.retain(|change| wanted.remove(change.new.fingerprint()));
    // A question may have been answered meanwhile.
    lock(&server.record.accepted).fingerprints().for_each(|known| _ = wanted.remove(known));
    wanted.retain(|fingerprint| !lock(&server.record.instructions).has_released(fingerprint));
    if !wanted.is_empty() {
        let message = format!(
            "The tools of `{}` have changed again since they were shown, so nothing was accepted. Review them again.",
            server.name
        );
        return Err(Error::new(ErrorCode::Conflict, message));
    }
    let instructions = chosen.extract_if(.., |change| change.is_instructions()).next();
    gateway.accept(&server, &chosen);
    let mut saved = gateway.save_accepted(&server).await;
    if let Some(instructions) = instructions {
        lock(&server.record.instructions).release(&instructions);
        saved = saved.and(gateway.save_instructions(&server).await);
    }
    saved.map_err(|error| Error::failed(format!("This holds only until the gateway stops. {error}")))?;
    gateway.tool_changes(&server).await
}

async fn overrule(gateway: Context, wish: OverruleCategory) -> Result<Assessment> {
    let server = gateway.registry().server(&wish.server)?;
    let tools = server.tools();
    let tool = tools.get(&wish.tool).ok_or_else(|| {
        let near = near(&wish.tool, tools.iter().map(|tool| &tool.name));
        let hint = near.map_or("In a terminal, `toolbooth server tools` lists them.".into(), |near| {
            format!("Did you mean `{near}`?")
        });
        Error::not_found(format!("`{}` has no tool named `{}`. {hint}", server.name, wish.tool))
    })?;
    let _in_order = server.record.saving.lock().await;
    let mut overruled = lock(&server.record.overruled).clone();
    match wish.category {
        Some(category) => overruled.insert(wish.tool, category),
        None => overruled.remove(&wish.tool),
    };
    gateway.save_note(&server, OVERRULED, &overruled).await?;
    *lock(&server.record.overruled) = overruled;
    gateway.events.changed(Topic::Servers);
    Ok(assess::redacted(&gateway.assessment(&server, tool), &gateway.vault.known()))
}

async fn recommend(gateway: Context, RecommendPolicy { server, preset }: RecommendPolicy) -> Result<String> {
    let server = gateway.registry().server(&server)?;
    if server.tools().iter().len() == 0 {
        return Err(Error::invalid(format!(
            "No tools of `{}` are known yet. Connect a client to it, or refresh its tools. \
             In a terminal, run `toolbooth server refresh`.",
            server.name
        )));
    }
    gateway.recommended(&server, preset.unwrap_or(gateway.settings.preset())).await
}
