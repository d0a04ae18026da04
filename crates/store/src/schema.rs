//! Making the database, opening it, and bringing its schema up to date.

use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};

use rusqlite::Connection;
use rusqlite::config::DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE;
use rusqlite_migration::{M, Migrations};

use crate::files::beside;
use crate::{Error, Result, sql};

/// A released migration never changes; a change to the schema is a new file.
pub const STEPS: &[M] =
    &[M::up(include_str!("../migrations/001-first.sql")), M::up(include_str!("../migrations/002-second.sql"))];

/// An empty file that outlives the database. Its name is one that `rm toolbooth.db*` spares.
fn witness(path: &Path) -> PathBuf {
    path.with_extension("made")
}

pub fn open(path: &Path, steps: &[M]) -> Result<Connection> {
    if !path.try_exists()? {
        // Either shows that there was a database, so this is a loss and no fresh start.
        if witness(path).try_exists()? || beside(path, "-wal").try_exists()? {
            create_private(path)?;
        } else {
            fs::rename(draft(path, steps, |_| Ok(()))?, path)?;
        }
    }
    // SQLite would open a file that it cannot write for reading, and take an empty one for a new database.
    // Closing a file drops the process's locks on it, so this look must come before any connection.
    let mut header = Vec::new();
    File::options().read(true).write(true).open(path)?.take(16).read_to_end(&mut header)?;
    if header != b"SQLite format 3\0" {
        return Err(Error::Damaged("it does not begin as a database does".into()));
    }
    let mut connection = sql::connect(path)?;
    // Until `trust`, closing it must leave the files as they were found.
    connection.set_db_config(SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)?;
    let version = sql::pragma(&connection, "user_version")?;
    if version > steps.len() as i64 {
        return Err(Error::TooNew);
    } else if version < 1 {
        return Err(Error::Damaged("it is not one of Toolbooth's".into()));
    }
    // In WAL mode, NORMAL survives the death of any process, and spares each call a flush to the disk.
    connection.execute_batch(
        "PRAGMA journal_mode = WAL;
         PRAGMA synchronous = NORMAL;
         PRAGMA wal_autocheckpoint = 4000;
         PRAGMA journal_size_limit = 33554432;
         PRAGMA cache_size = -512;
         PRAGMA secure_delete = FAST;
         PRAGMA foreign_keys = ON;",
    )?;
    connection.set_prepared_statement_cache_capacity(48);
    if version < steps.len() as i64 {
        let partial = beside(path, ".partial");
        create_private(&partial)?;
        connection.backup("main", &partial, None::<fn(_)>)?;
        File::options().write(true).open(&partial)?.sync_all()?;
        fs::rename(partial, backup_before(path, steps.len()))?;
        migrate(&mut connection, steps)?;
    }
    Ok(connection)
}

fn backup_before(path: &Path, version: usize) -> PathBuf {
    beside(path, &format!(".before-version-{version}"))
}

/// Deletes the copies from before an upgrade that hold this event, and returns their paths. The versions that could
/// use one would take a rewritten event for an altered one.
pub fn delete_backups_holding(path: &Path, seq: i64) -> Result<Vec<PathBuf>> {
    let mut deleted = Vec::new();
    for backup in (2..=STEPS.len()).map(|version| backup_before(path, version)).filter(|backup| backup.exists()) {
        let holds = Connection::open(&backup)
            .and_then(|copy| copy.prepare("SELECT 1 FROM events WHERE seq = ?")?.exists([seq]));
        if holds.unwrap_or(true) {
            fs::remove_file(&backup)?;
            deleted.push(backup);
        }
    }
    Ok(deleted)
}

/// For a database that has turned out to be sound.
pub fn trust(connection: &Connection, path: &Path) -> Result<()> {
    if !witness(path).try_exists()? {
        create_private(&witness(path))?;
    }
    Ok(connection.set_db_config(SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, false).map(drop)?)
}

/// Makes a whole new database beside `path`, so that one at `path` is never half made.
pub fn draft(path: &Path, steps: &[M], fill: impl FnOnce(&Connection) -> Result<()>) -> Result<PathBuf> {
    let draft = beside(path, ".partial");
    create_private(&draft)?;
    let mut connection = sql::connect(&draft)?;
    connection.execute_batch("PRAGMA auto_vacuum = INCREMENTAL; PRAGMA journal_mode = MEMORY")?;
    migrate(&mut connection, steps)?;
    let transaction = connection.transaction()?;
    fill(&transaction)?;
    transaction.commit()?;
    Ok(draft)
}

pub fn create_private(path: &Path) -> Result<()> {
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    Ok(options.write(true).create(true).truncate(true).open(path).map(drop)?)
}

fn migrate(connection: &mut Connection, steps: &[M]) -> Result<()> {
    Migrations::from_slice(steps).to_latest(connection).map_err(|error| match error {
        // Damage that a migration meets must be set aside like any other.
        rusqlite_migration::Error::RusqliteError { err, .. } => err.into(),
        error => Error::Database(error.to_string()),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ask(connection: &Connection, query: &str) -> String {
        connection.query_row(query, [], |row| row.get(0)).unwrap()
    }

    #[test]
    fn the_second_schema_recounts_the_calls_that_were_observed_or_pruned() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("db");
        // Of four denied calls, one was observed and two have been pruned.
        let calls = "
            INSERT INTO kinds VALUES (1, '', '', '', '', '', 'denied', 'ok', 1, 1), (2, '', '', '', '', '', 'denied', '', 0, 1);
            INSERT INTO calls (id, time, kind, connection) VALUES (1, 300001, 1, 0), (2, 599999, 2, 0);
            INSERT INTO totals VALUES (0, 2, 0, 0, 0, 0, 0, 0), (300000, 0, 4, 0, 0, 0, 0, 3)";
        open(&path, &STEPS[..1]).unwrap().execute_batch(calls).unwrap();
        let totals = "SELECT json_group_array(json_array(allowed, denied, observed, pruned)) FROM totals";
        assert_eq!(ask(&open(&path, STEPS).unwrap(), totals), "[[2,0,0,2],[0,3,1,2]]");
    }

    #[test]
    fn flushes_reach_the_drive_itself() {
        let folder = tempfile::tempdir().unwrap();
        let connection = open(&folder.path().join("db"), STEPS).unwrap();
        assert_eq!(["fullfsync", "checkpoint_fullfsync"].map(|name| sql::pragma(&connection, name)), [Ok(1), Ok(1)]);
    }

    #[test]
    fn a_migration_is_preceded_by_a_backup_and_a_failed_one_changes_nothing() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("db");
        // It stays in the write-ahead log, which a copy of the file alone would miss.
        open(&path, STEPS).unwrap().execute("INSERT INTO settings VALUES ('kept', 'old')", []).unwrap();
        let backup = beside(&path, &format!(".before-version-{}", STEPS.len() + 1));
        let with = |step| open(&path, &[STEPS, &[M::up(step)]].concat());
        assert!(open(&path, STEPS).is_ok() && !backup.exists());

        assert!(matches!(with("UPDATE settings SET value = 'half'; DROP TABLE absent"), Err(Error::Database(_))));
        assert_eq!(ask(&open(&path, STEPS).unwrap(), "SELECT value FROM settings"), "old");
        fs::remove_file(&backup).unwrap();

        let migrated = with("ALTER TABLE settings ADD note TEXT DEFAULT '!'; UPDATE settings SET value = 'new'");
        assert_eq!(ask(&migrated.unwrap(), "SELECT value || note FROM settings"), "new!");
        assert!(matches!(open(&path, STEPS), Err(Error::TooNew)));
        assert_eq!(ask(&open(&backup, STEPS).unwrap(), "SELECT value FROM settings"), "old");
    }
}
