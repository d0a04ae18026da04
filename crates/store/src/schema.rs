//! Opening the database and bringing its schema up to date.

use std::path::Path;

use rusqlite::Connection;
use rusqlite_migration::{M, Migrations};

use crate::{Error, Result};

/// A released migration never changes; a change to the schema is a new file.
const STEPS: &[M] = &[M::up(include_str!("../migrations/001-first.sql"))];

pub fn open(path: &Path) -> Result<Connection> {
    let mut connection = Connection::open(path)?;
    let version: u32 = connection.pragma_query_value(None, "user_version", |row| row.get(0))?;
    if version as usize > STEPS.len() {
        return Err(Error::TooNew);
    }
    // In WAL mode, NORMAL survives the death of any process, and spares each call a flush to the disk.
    connection.execute_batch(
        "PRAGMA auto_vacuum = INCREMENTAL;
         PRAGMA journal_mode = WAL;
         PRAGMA synchronous = NORMAL;
         PRAGMA wal_autocheckpoint = 4000;
         PRAGMA journal_size_limit = 33554432;
         PRAGMA foreign_keys = ON;",
    )?;
    connection.set_prepared_statement_cache_capacity(32);
    Migrations::from_slice(STEPS).to_latest(&mut connection).map_err(|error| Error::Database(error.to_string()))?;
    Ok(connection)
}
