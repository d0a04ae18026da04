//! Keeps the tables of sessions up to date, as calls are indexed, answered, pruned and forgotten.

use std::collections::HashMap;

use rusqlite::{Connection, Row, params};

use crate::Result;

/// What `Place::at` reads, from `calls` and `kinds`.
pub const PLACE: &str = "ifnull(session, connection), ifnull(unprotected, server), unprotected IS NOT NULL";

/// The row of the totals that a call counts in.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Place {
    pub session: i64,
    pub server: String,
    pub unprotected: bool,
}

impl Place {
    pub fn at(row: &Row) -> rusqlite::Result<Self> {
        Ok(Self { session: row.get(0)?, server: row.get(1)?, unprotected: row.get(2)? })
    }
}

/// One slice's changes.
#[derive(Default)]
pub struct Sums {
    runs: HashMap<i64, Run>,
    /// The calls, and how many of them did not run.
    counts: HashMap<Place, (i64, i64)>,
    pruned: HashMap<i64, i64>,
}

/// A session's new calls. `first` and `last` are each a call's id and its time.
struct Run {
    client: String,
    project: String,
    first: (i64, i64),
    last: (i64, i64),
}

impl Sums {
    /// For a new call. Their ids rise.
    pub fn extend(&mut self, session: i64, call: i64, time: i64, client: &str, project: &str) {
        let new = || Run { client: client.into(), project: String::new(), first: (call, time), last: (call, time) };
        let run = self.runs.entry(session).or_insert_with(new);
        run.last = (call, time);
        if run.project.is_empty() {
            run.project = project.into();
        }
    }

    pub fn count(&mut self, place: Place, ran: bool, calls: i64) {
        let (all, refused) = self.counts.entry(place).or_default();
        *all += calls;
        *refused += if ran { 0 } else { calls };
    }

    /// For a call that is about to leave the table of calls.
    pub fn prune(&mut self, connection: &Connection, call: i64) -> Result<()> {
        let mut query = connection.prepare_cached(&format!(
            "SELECT {PLACE}, ran FROM calls JOIN kinds ON kinds.id = kind WHERE calls.id = ?"
        ))?;
        let (place, ran) = query.query_row([call], |row| Ok((Place::at(row)?, row.get(3)?)))?;
        *self.pruned.entry(place.session).or_default() += 1;
        self.count(place, ran, -1);
        remove_hosts(connection, call)
    }

    pub fn write(self, connection: &Connection) -> Result<()> {
        let mut extend = connection.prepare_cached(
            "INSERT INTO sessions VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, 0)
             ON CONFLICT (id) DO UPDATE SET last = ?5, latest = ?7, project = iif(project = '', ?3, project)",
        )?;
        for (session, Run { client, project, first, last }) in self.runs {
            extend.execute(params![session, client, project, first.0, last.0, first.1, last.1])?;
        }
        let mut count = connection.prepare_cached(
            "INSERT INTO session_totals VALUES (?1, ?2, ?3, ?4, ?5)
             ON CONFLICT DO UPDATE SET calls = calls + ?4, refused = refused + ?5",
        )?;
        for (place, (calls, refused)) in self.counts.into_iter().filter(|(_, sums)| *sums != (0, 0)) {
            count.execute(params![place.session, place.server, place.unprotected, calls, refused])?;
        }
        for (session, calls) in self.pruned {
            let run = |statement| connection.prepare_cached(statement)?.execute([session]);
            run("DELETE FROM session_totals WHERE session = ? AND calls <= 0")?;
            run("DELETE FROM sessions WHERE id = ?1 AND NOT EXISTS (SELECT 1 FROM session_totals WHERE session = ?1)")?;
            connection
                .prepare_cached("UPDATE sessions SET pruned = pruned + ? WHERE id = ?")?
                .execute([calls, session])?;
        }
        Ok(())
    }
}

pub fn add_hosts(connection: &Connection, session: i64, call: i64, hosts: &[String]) -> Result<()> {
    for host in hosts {
        let mut insert = connection.prepare_cached("INSERT OR IGNORE INTO session_hosts VALUES (?, ?, ?)")?;
        insert.execute(params![session, call, host])?;
    }
    Ok(())
}

/// The call must still be in the table of calls.
pub fn remove_hosts(connection: &Connection, call: i64) -> Result<()> {
    let mut delete = connection.prepare_cached(
        "DELETE FROM session_hosts
         WHERE session = (SELECT ifnull(session, connection) FROM calls WHERE id = ?1) AND call = ?1",
    )?;
    Ok(delete.execute([call]).map(drop)?)
}
