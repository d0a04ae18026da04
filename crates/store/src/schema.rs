//! Making the database, opening it, and bringing its schema up to date.

use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};

use rusqlite::Connection;
use rusqlite::config::DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE;
use rusqlite_migration::{M, Migrations};

use crate::{Error, Result, beside};

/// A released migration never changes; a change to the schema is a new file.
pub const STEPS: &[M] = &[M::up(include_str!("../migrations/001-first.sql"))];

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
    let mut header = Vec::new();
    File::options().read(true).write(true).open(path)?.take(16).read_to_end(&mut header)?;
    if header != b"SQLite format 3\0" {
        return Err(Error::Damaged("it does not begin as a database does".into()));
    }
    let mut connection = Connection::open(path)?;
    // Until `trust`, closing it must leave the files as they were found.
    connection.set_db_config(SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)?;
    let version = crate::prune::pragma(&connection, "user_version")?;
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
    connection.set_prepared_statement_cache_capacity(32);
    if version < steps.len() as i64 {
        let (partial, backup) = (beside(path, ".partial"), beside(path, &format!(".before-version-{}", steps.len())));
        create_private(&partial)?;
        connection.backup("main", &partial, None::<fn(_)>)?;
        fs::rename(partial, backup)?;
        migrate(&mut connection, steps)?;
    }
    Ok(connection)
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
    let mut connection = Connection::open(&draft)?;
    connection.execute_batch("PRAGMA auto_vacuum = INCREMENTAL; PRAGMA journal_mode = MEMORY")?;
    migrate(&mut connection, steps)?;
    let transaction = connection.transaction()?;
    fill(&transaction)?;
    transaction.commit()?;
    Ok(draft)
}

fn create_private(path: &Path) -> Result<()> {
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    Ok(options.write(true).create(true).truncate(true).open(path).map(drop)?)
}

fn migrate(connection: &mut Connection, steps: &[M]) -> Result<()> {
    Migrations::from_slice(steps).to_latest(connection).map_err(|error| Error::Database(error.to_string()))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ask(connection: &Connection, query: &str) -> String {
        connection.query_row(query, [], |row| row.get(0)).unwrap()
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
