//! Reading the sessions.

use toolbooth_api::{Error, GetSession, ListSessions, Result, Session, SessionDetail};

use crate::Gateway;
use crate::control::{Context, Routes};

pub fn routes(routes: &mut Routes) {
    routes.add(list);
    routes.add(get);
}

async fn list(gateway: Context, filter: ListSessions) -> Result<Vec<Session>> {
    gateway.catalogue.store.sessions(filter, gateway.checkpoint.questions.waiting()).await.map_err(Error::failed)
}

async fn get(gateway: Context, GetSession { id }: GetSession) -> Result<SessionDetail> {
    let id = find(&gateway, &id).await?;
    let detail = gateway.catalogue.store.session(&id, gateway.checkpoint.questions.waiting()).await;
    detail.map_err(Error::failed)?.ok_or_else(|| missing(&id))
}

/// The whole id of the one session that the user means: by the start of its id, or by the id that its client gave it.
pub async fn find(gateway: &Gateway, typed: &str) -> Result<String> {
    let typed = typed.trim().trim_start_matches('#');
    match &gateway.catalogue.store.find_sessions(typed).await.map_err(Error::failed)?[..] {
        [] => Err(missing(typed)),
        [id] => Ok(id.clone()),
        ids => Err(Error::invalid(format!(
            "Several sessions begin with `{typed}`, such as {}. Give more of the id.",
            ids.join(", ")
        ))),
    }
}

fn missing(id: &str) -> Error {
    Error::not_found(format!(
        "The history has no session `{id}`. In a terminal, `toolbooth sessions` lists the sessions with their ids."
    ))
}
