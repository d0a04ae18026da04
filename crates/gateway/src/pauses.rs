//! Pausing everything, or one client, server or connection.

use std::sync::Mutex;

use toolbooth_api::{Connection as Listed, EndPauses, Error, ListConnections, Pause, Result, SetPaused};
use toolbooth_catalogue::settings::{PAUSED, Settings};
use toolbooth_core::lock;

use crate::Gateway;
use crate::checkpoint::Caller;
use crate::control::{Context, Routes};

/// The narrower pauses, as a JSON list.
const KEY: &str = "pauses";
const MAX_PAUSES: usize = 256;

pub struct Pauses(Mutex<Vec<Pause>>);

impl Pauses {
    pub fn new(settings: &Settings) -> Self {
        // A list that cannot be read pauses everything, since we cannot know what it spared.
        let stored =
            settings.text(KEY).map(|text| serde_json::from_str(&text).unwrap_or_else(|_| vec![Pause::default()]));
        Self(Mutex::new(stored.unwrap_or_default()))
    }

    pub fn list(&self) -> Vec<Pause> {
        lock(&self.0).clone()
    }

    pub fn end_with(&self, connection: &str) {
        lock(&self.0).retain(|pause| pause.connection.as_deref() != Some(connection));
    }
}

impl Gateway {
    pub fn is_paused(&self, caller: &Caller) -> bool {
        let fits = |wanted: &Option<String>, own: &String| wanted.as_ref().is_none_or(|wanted| wanted == own);
        let covers = |pause: &Pause| {
            fits(&pause.client, &caller.client)
                && fits(&pause.server, &caller.server.name)
                && fits(&pause.connection, &caller.connection)
        };
        self.catalogue.settings.is_paused() || lock(&self.pauses.0).iter().any(covers)
    }
}

pub fn routes(routes: &mut Routes) {
    routes.add(set);
    routes.add(end_all);
    routes.add(connections);
}

async fn set(gateway: Context, SetPaused { paused, only }: SetPaused) -> Result<()> {
    if !paused {
        gateway.check_unlocked("Resuming")?;
    }
    let mut pauses = gateway.pauses.list();
    match (only.filter(|only| *only != Pause::default()), paused) {
        (None, true) => return gateway.catalogue.put_setting(PAUSED, Some("yes".into())).await,
        (None, false) => return gateway.catalogue.put_setting(PAUSED, None).await,
        (Some(only), true) => {
            check_known(&gateway, &only)?;
            pauses.retain(|pause| *pause != only);
            pauses.push(only);
            if pauses.len() > MAX_PAUSES {
                return Err(Error::invalid("There are too many pauses. Resume some, or pause everything."));
            }
        }
        (Some(_), false) if gateway.catalogue.settings.is_paused() => {
            return Err(Error::invalid("Everything is paused. Resume with no client, server or connection named."));
        }
        (Some(only), false) => {
            let unknown = || {
                Error::not_found(
                    "Nothing is paused in just that way. In a terminal, `toolbooth status` lists the pauses.",
                )
            };
            pauses.remove(pauses.iter().position(|pause| *pause == only).ok_or_else(unknown)?);
        }
    }
    put(&gateway, pauses).await
}

async fn end_all(gateway: Context, _: EndPauses) -> Result<()> {
    let stored = put(&gateway, Vec::new()).await;
    gateway.catalogue.put_setting(PAUSED, None).await.and(stored)
}

async fn put(gateway: &Gateway, pauses: Vec<Pause>) -> Result<()> {
    let text = serde_json::to_string(&pauses).map_err(Error::failed)?;
    *lock(&gateway.pauses.0) = pauses;
    gateway.catalogue.put_setting(KEY, Some(text)).await
}

/// A pause under a mistyped name would stop nothing.
fn check_known(gateway: &Gateway, Pause { client, server, connection }: &Pause) -> Result<()> {
    if let Some(server) = server {
        gateway.catalogue.registry().server(server)?;
    }
    let has_grant =
        |client: &String| gateway.catalogue.registry().grants.values().any(|grants| grants.contains_key(client));
    let is_open = |id: &String| gateway.connections.all().iter().any(|open| open.connection == *id);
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
        id: open.connection.clone(),
        server: open.server.name.clone(),
        client: open.client.clone(),
        project: open.project_name(),
        paused: gateway.is_paused(open),
    });
    Ok(listed.collect())
}
