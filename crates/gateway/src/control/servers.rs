//! Listing servers, and the methods that leave their launch as it is.

mod add;
mod describe;
mod edit;
mod split;

use toolbooth_api::{self as api, GetServerLog, GetSnippets, ListServers, LogLine};
use toolbooth_api::{AnswerOffers, ListPresetOffers, PresetOffer, RefreshServer, Result, SetDisabled, Snippet};
use toolbooth_clients::Source;
use toolbooth_store::Launch;

pub use add::add;
use describe::{InFiles, describe, describe_with};

use super::{Context, Routes};
use crate::clients;

pub fn routes(routes: &mut Routes) {
    routes.add(list);
    routes.add(add::add);
    routes.add(add::add_all);
    routes.add(add::cancel);
    routes.add(add::read_pasted);
    routes.add(edit::preview);
    routes.add(edit::edit);
    routes.add(edit::remove);
    routes.add(preset_offers);
    routes.add(answer_offers);
    routes.add(disable);
    routes.add(refresh);
    routes.add(snippets);
    routes.add(log);
}

async fn list(gateway: Context, _: ListServers) -> Result<Vec<api::Server>> {
    let mut servers: Vec<_> = gateway.catalogue.registry().servers.values().cloned().collect();
    servers.sort_by_cached_key(|server| server.name.to_lowercase());
    let (files, mut described) = (InFiles::read(&gateway).await, Vec::new());
    for server in servers {
        described.push(describe_with(&gateway, &server, &files).await?);
    }
    Ok(described)
}

async fn preset_offers(gateway: Context, _: ListPresetOffers) -> Result<Vec<PresetOffer>> {
    gateway.catalogue.preset_offers().await
}

async fn answer_offers(gateway: Context, AnswerOffers { take }: AnswerOffers) -> Result<()> {
    for offer in take {
        let server = gateway.catalogue.registry().server(&offer.server)?;
        gateway.catalogue.take_offer(&gateway.policy_turn(&server.name).await, &server, &offer.hash).await?;
    }
    gateway.catalogue.close_offers().await
}

async fn disable(gateway: Context, SetDisabled { server, disabled }: SetDisabled) -> Result<api::Server> {
    let server = gateway.catalogue.registry().server(&server)?;
    gateway.catalogue.set_disabled(&server, disabled).await?;
    describe(&gateway, &server).await
}

async fn refresh(gateway: Context, RefreshServer { server, surroundings }: RefreshServer) -> Result<api::Server> {
    let server = gateway.catalogue.registry().server(&server)?;
    gateway.refresh(&server, surroundings).await?;
    describe(&gateway, &server).await
}

async fn snippets(gateway: Context, GetSnippets { server }: GetSnippets) -> Result<Vec<Snippet>> {
    let server = gateway.catalogue.registry().server(&server)?;
    let source = clients::source(&gateway, &server).await;
    let note = match (crate::launch::setup(&server, &source, &None, false), &source, &server.launch) {
        (Err(obstacle), ..) => Some(format!("This may not work yet. {obstacle}")),
        (_, Source::Entry(entry), Launch::Local { command, .. }) if !entry.is_just(command) => {
            let names = entry.variable_names().join(", ");
            let what = if names.is_empty() { "command and folder".into() } else { format!("variables ({names})") };
            Some(format!("The server gets its {what} from its entry in {}, so keep that entry.", entry.path))
        }
        _ => None,
    };
    let snippets = toolbooth_clients::snippets(&clients::launcher(&gateway.catalogue.home)?, &server.name).into_iter();
    Ok(snippets
        .map(|own| Snippet { client: own.client, place: own.place, text: own.text, note: note.clone() })
        .collect())
}

async fn log(gateway: Context, GetServerLog { server }: GetServerLog) -> Result<Vec<LogLine>> {
    let lines = gateway.catalogue.registry().server(&server)?.log();
    Ok(lines.into_iter().map(|line| LogLine { text: gateway.catalogue.redact(&line.text), ..line }).collect())
}
