//! Questions about sessions. They are answered from the sessions' own tables, however many calls each has.

use std::cmp::Reverse;

use rusqlite::{Connection, OptionalExtension, Row, params};
use toolbooth_core::history::ListCalls;
use toolbooth_core::sessions::{ListSessions, Session, SessionDetail, SessionHost, SessionServer};

use crate::session_totals::{PLACE, Place};
use crate::totals::count;
use crate::writer::Depth;
use crate::{Result, Store, filter, keys};

const MAX_PAGE: u32 = 1000;
const MAX_HOSTS: u32 = 500;
/// Enough to show the user that a beginning fits several.
const MAX_FOUND: u32 = 6;
const COLUMNS: &str = "id, client, nullif(project, ''), started, latest, last, pruned";

impl Store {
    /// `waiting` are the calls that wait for the user, which the totals count as refused.
    pub async fn sessions(&self, filter: ListSessions, waiting: Vec<i64>) -> Result<Vec<Session>> {
        self.read_history(Depth::Index, move |connection| {
            let ListSessions { limit, before, client, project } = filter;
            let mut query = connection.prepare(&format!(
                "SELECT {COLUMNS} FROM sessions
                 WHERE last < ? AND client = ifnull(?, client) AND project = ifnull(?, project)
                 ORDER BY last DESC LIMIT ?"
            ))?;
            let values = params![before.unwrap_or(i64::MAX), client, project, limit.unwrap_or(100).min(MAX_PAGE)];
            let held = held(connection, &waiting)?;
            query.query_and_then(values, |row| session(connection, row, &held))?.collect()
        })
        .await
    }

    pub async fn session(&self, id: &str, waiting: Vec<i64>) -> Result<Option<SessionDetail>> {
        let Some(key) = keys::key_of(id) else { return Ok(None) };
        self.read_history(Depth::Index, move |connection| {
            let mut query = connection.prepare(&format!("SELECT {COLUMNS} FROM sessions WHERE id = ?"))?;
            let mut rows = query.query([key])?;
            let Some(row) = rows.next()? else { return Ok(None) };
            let session = session(connection, row, &held(connection, &waiting)?)?;
            Ok(Some(SessionDetail { session, hosts: hosts(connection, key, &waiting)? }))
        })
        .await
    }

    /// The id of the session that has this name, or else a few of the ids that begin so.
    pub async fn find_sessions(&self, text: &str) -> Result<Vec<String>> {
        let named = keys::key(text);
        let ranges = [Some(named..=named), keys::beginning_with(text)];
        self.read_history(Depth::Index, move |connection| {
            let mut query = connection.prepare("SELECT id FROM sessions WHERE id BETWEEN ? AND ? LIMIT ?")?;
            for range in ranges.into_iter().flatten() {
                let ids = query
                    .query_map(params![range.start(), range.end(), MAX_FOUND], |row| row.get(0).map(keys::id_of))?;
                let ids: Vec<_> = ids.collect::<Result<_, _>>()?;
                if !ids.is_empty() {
                    return Ok(ids);
                }
            }
            Ok(Vec::new())
        })
        .await
    }

    /// The ids of all its listed calls, oldest first.
    pub async fn session_calls(&self, id: &str) -> Result<Vec<i64>> {
        let filter = ListCalls { session: Some(id.into()), after: Some(0), ..Default::default() };
        self.read_history(Depth::Index, move |connection| {
            filter::find_up_to(connection, &filter, Default::default(), usize::MAX)
        })
        .await
    }
}

/// Where those of these calls count that are still counted as refused.
fn held(connection: &Connection, waiting: &[i64]) -> Result<Vec<Place>> {
    let mut query = connection.prepare(&format!(
        "SELECT {PLACE} FROM calls JOIN kinds ON kinds.id = kind
         WHERE calls.id = ? AND decision = 'unanswered' AND NOT ran"
    ))?;
    Ok(waiting
        .iter()
        .filter_map(|id| query.query_row([id], Place::at).optional().transpose())
        .collect::<Result<_, _>>()?)
}

fn session(connection: &Connection, row: &Row, held: &[Place]) -> Result<Session> {
    let key: i64 = row.get(0)?;
    let mut query = connection
        .prepare_cached("SELECT session, server, unprotected, calls, refused FROM session_totals WHERE session = ?")?;
    let servers = query.query_map([key], |row| {
        let place = Place::at(row)?;
        let stopped = count(row, 4)?.saturating_sub(held.iter().filter(|&other| *other == place).count() as u64);
        Ok(SessionServer { server: place.server, unprotected: place.unprotected, calls: count(row, 3)?, stopped })
    })?;
    let mut servers: Vec<_> = servers.collect::<Result<_, _>>()?;
    servers.sort_by_key(|server| Reverse(server.calls));
    Ok(Session {
        id: keys::id_of(key),
        client: row.get(1)?,
        project: row.get(2)?,
        started: row.get(3)?,
        latest: row.get(4)?,
        last_call: row.get(5)?,
        calls: servers.iter().map(|server| server.calls).sum(),
        stopped: servers.iter().map(|server| server.stopped).sum(),
        waiting: held.iter().filter(|place| place.session == key).count() as u64,
        pruned: count(row, 6)?,
        servers,
    })
}

fn hosts(connection: &Connection, session: i64, waiting: &[i64]) -> Result<Vec<SessionHost>> {
    let mut query = connection.prepare(
        "SELECT host, count(forwarded), count(*) - count(forwarded), max(call)
         FROM session_hosts CROSS JOIN calls ON id = call
         WHERE session_hosts.session = ? AND (forwarded IS NOT NULL OR call NOT IN (SELECT value FROM json_each(?)))
         GROUP BY host ORDER BY 2 DESC, host LIMIT ?",
    )?;
    let hosts = query.query_map(params![session, serde_json::to_string(waiting)?, MAX_HOSTS], |row| {
        Ok(SessionHost { host: row.get(0)?, reached: count(row, 1)?, stopped: count(row, 2)?, last_call: row.get(3)? })
    })?;
    Ok(hosts.collect::<Result<_, _>>()?)
}
