//! Keeps the tables of sessions up to date, as calls are indexed, answered, pruned and forgotten.

use std::collections::HashMap;

use rusqlite::{Connection, params};

use crate::Result;

/// One slice's changes.
#[derive(Default)]
pub struct Sums {
    runs: HashMap<i64, Run>,
    /// By session and server: the calls, and how many of them did not run.
    counts: HashMap<(i64, String), (i64, i64)>,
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

    pub fn count(&mut self, session: i64, server: &str, ran: bool, calls: i64) {
        let (all, refused) = self.counts.entry((session, server.into())).or_default();
        *all += calls;
        *refused += if ran { 0 } else { calls };
    }

    pub fn count_pruned(&mut self, session: i64, server: &str, ran: bool) {
        self.count(session, server, ran, -1);
        *self.pruned.entry(session).or_default() += 1;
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
            "INSERT INTO session_totals VALUES (?1, ?2, ?3, ?4)
             ON CONFLICT DO UPDATE SET calls = calls + ?3, refused = refused + ?4",
        )?;
        for ((session, server), (calls, refused)) in self.counts.into_iter().filter(|(_, sums)| *sums != (0, 0)) {
            count.execute(params![session, server, calls, refused])?;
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
