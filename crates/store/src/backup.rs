//! A copy of the database as it was at one moment, made while calls go on.

use std::fs::File;
use std::path::PathBuf;

use crate::writer::Depth;
use crate::{Error, Result, Store, schema, sql};

impl Store {
    /// Writes a new file, and checks it. `begun` is called at the moment that the copy shows.
    pub async fn back_up(&self, path: PathBuf, begun: impl FnOnce() + Send + 'static) -> Result<()> {
        // Outcomes wait in memory for a moment. A database that cannot be written can still be copied.
        let _ = self.catch_up(Depth::Index).await;
        self.read(move |connection| {
            // The first read fixes the snapshot, so later writes neither show in the copy nor start it over.
            sql::number(connection, "SELECT 1 FROM clock", [])?;
            begun();
            schema::create_private(&path)?;
            connection.backup("main", &path, None::<fn(_)>)?;
            let verdict: String = sql::connect(&path)?.query_row("PRAGMA quick_check(1)", [], |row| row.get(0))?;
            if verdict != "ok" {
                return Err(Error::Database(format!("its copy is not sound ({verdict})")));
            }
            Ok(File::options().write(true).open(&path)?.sync_all()?)
        })
        .await
    }
}
