//! Small helpers for SQLite.

use std::path::Path;

use rusqlite::{Connection, OpenFlags, OptionalExtension, Params};

use crate::Result;

/// Opens a file that exists, to write to it.
pub fn connect(path: &Path) -> Result<Connection> {
    let connection = Connection::open_with_flags(path, OpenFlags::default() - OpenFlags::SQLITE_OPEN_CREATE)?;
    // On macOS a plain flush leaves the pages in the drive's cache, where a power cut can reorder them.
    connection.execute_batch("PRAGMA fullfsync = ON; PRAGMA checkpoint_fullfsync = ON")?;
    Ok(connection)
}

pub fn pragma(connection: &Connection, name: &str) -> Result<i64> {
    Ok(connection.pragma_query_value(None, name, |row| row.get(0))?)
}

pub fn number(connection: &Connection, query: &str, values: impl Params) -> Result<Option<i64>> {
    Ok(connection.query_row(query, values, |row| row.get(0)).optional()?.flatten())
}

pub fn numbers(connection: &Connection, query: &str, values: impl Params) -> Result<Vec<i64>> {
    Ok(connection.prepare(query)?.query_map(values, |row| row.get(0))?.collect::<Result<_, _>>()?)
}
