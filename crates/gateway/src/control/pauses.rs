//! Pausing everything, or one client, server or connection. A pause holds at once, even if it cannot be stored.

use toolbooth_api::{Connection as Listed, EndPauses, Error, ListConnections, Pause, Result, SetPaused};
use toolbooth_catalogue::settings::PAUSED;

use super::context::Context;
use super::routes::Routes;
use crate::Gateway;

/// The narrower pauses, as a JSON list.
const KEY: &str = "pauses";
const MAX_PAUSES: usize = 256;

pub fn routes(routes: &mut Routes) {
    routes.add(set);
    routes.add(end_all);
    routes.add(connections);
}

pub fn restore(gateway: &Gateway) {
    let settings = &gateway.catalogue.settings;
    // A list that cannot be read pauses everything, since we cannot know what it spared.
    let stored = settings.text(KEY).map(|text| serde_json::from_str(&text).unwrap_or_else(|_| vec![Pause::default()]));
    gateway.checkpoint.pauses.change(|pauses| *pauses = stored.unwrap_or_default());
    gateway.checkpoint.pauses.pause_all(settings.is_paused());
}

async fn set(gateway: Context, SetPaused { paused, only }: SetPaused) -> Result<()> {
    if !paused {
        gateway.check_unlocked("Resuming")?;
    }
    let Some(only) = only.filter(|only| *only != Pause::default()) else { return put_all(&gateway, paused).await };
    let mut pauses = gateway.checkpoint.pauses.list();
    let was_paused = pauses.extract_if(.., |pause| *pause == only).count() > 0;
    if paused {
        check_known(&gateway, &only)?;
        pauses.push(only);
    } else if gateway.checkpoint.pauses.is_all_paused() {
        return Err(Error::invalid("Everything is paused. Resume with no client, server or connection named."));
    } else if !was_paused {
        return Err(Error::not_found(
            "Nothing is paused in just that way. In a terminal, `toolbooth status` lists the pauses.",
        ));
    }
    if pauses.len() > MAX_PAUSES {
        return Err(Error::invalid("There are too many pauses. Resume some, or pause everything."));
    }
    put(&gateway, pauses).await
}

async fn end_all(gateway: Context, _: EndPauses) -> Result<()> {
    let stored = put(&gateway, Vec::new()).await;
    put_all(&gateway, false).await.and(stored)
}

async fn put_all(gateway: &Gateway, paused: bool) -> Result<()> {
    gateway.checkpoint.pauses.pause_all(paused);
    gateway.catalogue.put_setting(PAUSED, paused.then(|| "yes".into())).await
}

async fn put(gateway: &Gateway, new: Vec<Pause>) -> Result<()> {
    let text = serde_json::to_string(&new).map_err(Error::failed)?;
    gateway.checkpoint.pauses.change(|pauses| *pauses = new);
    gateway.catalogue.put_setting(KEY, Some(text)).await
}

/// A pause under a mistyped name would stop nothing.
fn check_known(gateway: &Gateway, Pause { client, server, connection }: &Pause) -> Result<()> {
    if let Some(server) = server {
        gateway.catalogue.registry().server_or_builtin(server)?;
    }
    let has_grant =
        |client: &String| gateway.catalogue.registry().grants.values().any(|grants| grants.contains_key(client));
    let is_open = |id: &String| gateway.connections.all().iter().any(|open| open.caller.id == *id);
    match (client.as_ref().filter(|client| !has_grant(client)), connection.as_ref().filter(|id| !is_open(id))) {
        (Some(client), _) => Err(Error::not_found(format!(
            "No client is named `{client}`. In a terminal, `toolbooth grant list` shows their names."
        ))),
        (_, Some(id)) => Err(Error::not_found(format!(
            "There is no connection `{id}`. In a terminal, `toolbooth connections` lists them."
        ))),
        _ => Ok(()),
    }
}

async fn connections(gateway: Context, _: ListConnections) -> Result<Vec<Listed>> {
    let open = gateway.connections.all();
    let listed = open.iter().map(|open| Listed {
        id: open.caller.id.clone(),
        server: open.server.name.clone(),
        client: open.caller.client.clone(),
        project: open.caller.project_name(),
        paused: gateway.checkpoint.pauses.cover(&open.caller),
    });
    Ok(listed.collect())
}
