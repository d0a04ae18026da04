//! Replacing a damaged database. It is kept, what can be read of its catalogue is carried over, and the new one
//! starts paused, since a limit, a grant or a whole policy may have been lost.

use std::fs;
use std::path::Path;

use rusqlite::types::Value;
use rusqlite::{Connection, OpenFlags, params_from_iter};

use crate::files::{beside, damage_mark};
use crate::log::{Event, Log, Record};
use crate::{Launch, Result, schema};

/// The setting that holds where the damaged database now lies.
pub const SET_ASIDE: &str = "set_aside";

/// Each after those that it refers to.
const SALVAGED: [&str; 8] =
    ["settings", "policies", "revisions", "servers", "server_notes", "former_servers", "grants", "counters"];

/// Wherever this is interrupted, `path` holds the marked database or the paused one.
pub fn set_aside(path: &Path) -> Result<()> {
    fs::write(damage_mark(path), "")?;
    let aside = beside(path, &format!(".damaged-{}", crate::now()));
    let draft = schema::draft(path, schema::STEPS, |new| {
        salvage(path, new)?;
        let settings = "INSERT OR REPLACE INTO settings VALUES ('paused', 'yes'), (?, ?)";
        new.execute(settings, [SET_ASIDE, &aside.to_string_lossy()])?;
        let what = format!("A damaged database was set aside as {}.", aside.display());
        Log::default().append(new, crate::now(), &Event { record: Record::Note { what, by: None }, payload: None })?;
        Ok(())
    })?;
    fs::hard_link(path, &aside).or_else(|_| fs::copy(path, &aside).map(drop))?;
    if beside(path, "-wal").try_exists()? {
        fs::rename(beside(path, "-wal"), beside(&aside, "-wal"))?;
    }
    fs::rename(draft, path)?;
    Ok(fs::remove_file(damage_mark(path))?)
}

fn salvage(path: &Path, new: &Connection) -> Result<()> {
    // SQLite deletes the write-ahead log of an empty file, and that log may be all that is left.
    if fs::metadata(path)?.len() == 0 {
        return Ok(());
    }
    let Ok(old) = Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_ONLY) else { return Ok(()) };
    // This makes SQLite put up with a file that was cut short.
    let _ = old.execute_batch("PRAGMA writable_schema = ON");
    for table in SALVAGED {
        // What was copied before the damage was reached stays.
        let _ = copy(&old, new, table);
        if table == "revisions" {
            new.execute("DELETE FROM policies WHERE id NOT IN (SELECT policy FROM revisions)", [])?;
        }
    }
    Ok(())
}

fn copy(old: &Connection, new: &Connection, table: &str) -> Result<()> {
    let mut query = old.prepare(&format!("SELECT * FROM {table}"))?;
    let columns = query.column_count();
    // By name, since the damaged database may have an older schema.
    let names: Vec<_> = query.column_names().map(|name| format!("\"{}\"", name.replace('"', ""))).collect();
    let (names, places) = (names.join(", "), vec!["?"; columns].join(", "));
    let mut insert = new.prepare(&format!("INSERT INTO {table} ({names}) VALUES ({places})"))?;
    let mut rows = query.query([])?;
    while let Some(row) = rows.next()? {
        let values: Result<Vec<Value>, _> = (0..columns).map(|column| row.get(column)).collect();
        let is_launch = |text: String| serde_json::from_str::<Launch>(&text).is_ok();
        if let Some(values) = values.ok().filter(|_| table != "servers" || row.get("launch").is_ok_and(is_launch)) {
            // A row that is garbled, or refers to one that was lost, is left behind.
            let _ = insert.execute(params_from_iter(values));
        }
    }
    Ok(())
}
