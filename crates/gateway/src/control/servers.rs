//! Listing, adding and changing servers, and signing in to them.

use toolbooth_api::{
    self as api, AddServer, AddServers, AnswerOffers, EditServer, GetServerLog, ListPresetOffers, ListServers, LogLine,
    PresetOffer, RefreshServer, Result, SavedServer, SetDisabled,
};
use toolbooth_servers::{Saved, add, edit, list, login, pasted};

use super::describe::{InFiles, describe, describe_with};
use super::{Context, Routes};

pub fn routes(routes: &mut Routes) {
    routes.add(list);
    routes.add(add);
    routes.add(add_all);
    routes.add(edit);
    routes.add(preset_offers);
    routes.add(answer_offers);
    routes.add(disable);
    routes.add(refresh);
    routes.add(log);
    routes.add(|_, request| pasted::read_pasted(request));
    routes.add(|gateway, request| async move { add::cancel(&gateway.servers, request).await });
    routes.add(|gateway, request| async move { edit::preview(&gateway.servers, request).await });
    routes.add(|gateway, request| async move { edit::remove(&gateway.servers, request).await });
    routes.add(|gateway, request| async move { list::snippets(&gateway.servers, request).await });
    routes.add(|gateway, request| async move { login::start(&gateway.servers, request).await });
    routes.add(|gateway, request| async move { login::wait(&gateway.servers, request).await });
    routes.add(|gateway, request| async move { login::logout(&gateway.servers, request).await });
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

async fn add(gateway: Context, request: AddServer) -> Result<SavedServer> {
    saved(&gateway, add::add(&gateway.servers, request).await?).await
}

async fn add_all(gateway: Context, AddServers { servers }: AddServers) -> Result<Vec<SavedServer>> {
    let mut all = Vec::new();
    for added in add::add_all(&gateway.servers, servers).await? {
        all.push(saved(&gateway, added).await?);
    }
    Ok(all)
}

async fn edit(gateway: Context, request: EditServer) -> Result<SavedServer> {
    saved(&gateway, edit::edit(&gateway.servers, request).await?).await
}

async fn saved(gateway: &Context, Saved { server, files, notes }: Saved) -> Result<SavedServer> {
    Ok(SavedServer { server: describe(gateway, &server).await?, files, notes })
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
    gateway.servers.refresh(&server, surroundings).await?;
    describe(&gateway, &server).await
}

async fn log(gateway: Context, GetServerLog { server }: GetServerLog) -> Result<Vec<LogLine>> {
    let lines = gateway.catalogue.registry().server(&server)?.log();
    Ok(lines.into_iter().map(|line| LogLine { text: gateway.catalogue.redact(&line.text), ..line }).collect())
}
