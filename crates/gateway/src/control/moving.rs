//! Exporting, importing and backing up.

use std::collections::HashMap;

use toolbooth_api::{BackUp, Error, ExportSetup, ExportedSetup, ImportPlan, ImportSetup, PreviewImport, Result};
use toolbooth_clients::Source;
use toolbooth_moving::Backup;
use toolbooth_servers::clients;

use super::{Context, Routes};

pub fn routes(routes: &mut Routes) {
    routes.add(export);
    routes.add(preview);
    routes.add(import);
    routes.add(back_up);
}

async fn export(gateway: Context, ExportSetup { as_written }: ExportSetup) -> Result<ExportedSetup> {
    let servers: Vec<_> = gateway.catalogue.registry().servers.values().cloned().collect();
    let mut entry_variables = HashMap::new();
    for server in servers {
        if let Source::Entry(entry) = clients::source(&gateway.servers, &server).await {
            let names = entry.variable_names().into_iter().filter(|name| entry.sets(name));
            entry_variables.insert(server.id.clone(), names.collect());
        }
    }
    let mut exported = toolbooth_moving::export(&gateway.catalogue, entry_variables, as_written).await?;
    let left_out = "The team and its baseline are left out. On the other machine, run `toolbooth team join`.";
    exported.notes.extend(gateway.team.layer().map(|_| left_out.into()));
    Ok(exported)
}

async fn preview(gateway: Context, PreviewImport { text }: PreviewImport) -> Result<ImportPlan> {
    toolbooth_moving::preview(gateway.catalogue.clone(), gateway.servers.sandbox_site(), text).await
}

async fn import(gateway: Context, ImportSetup { text, shown }: ImportSetup) -> Result<()> {
    let changed: Vec<_> = shown.iter().map(|change| change.what.clone()).collect();
    toolbooth_moving::import(gateway.catalogue.clone(), gateway.servers.sandbox_site(), text, shown).await?;
    gateway.exporter.follow_settings();
    gateway.note(format!("A file was imported, with {:.2000}", changed.join(", ")));
    Ok(())
}

async fn back_up(gateway: Context, BackUp { folder }: BackUp) -> Result<()> {
    let state = gateway.catalogue.home.path().to_owned();
    let beginning = tokio::task::spawn_blocking(move || Backup::begin(&state, folder.into()));
    let backup = beginning.await.map_err(Error::failed)??;
    if gateway.undo.is_used() {
        let folder = backup.undo_folder();
        gateway.undo.with(move |store, _| store.back_up(&folder)).await.map_err(|error| {
            Error::failed(format!("No backup was made, since the files saved for undo cannot be copied: {error}."))
        })?;
    }
    backup.finish(&gateway.catalogue).await
}
