//! What happens to the database at a start.

use std::path::Path;

use crate::catalogue::{self, Catalogue};
use crate::clock::Clock;
use crate::log::Log;
use crate::{Error, Result, Store, damage, files, index, schema};

impl Store {
    /// Migrates the database, catches up with its log, and closes the calls that a killed gateway left open.
    /// A damaged one is replaced, and the catalogue then has the setting [`damage::SET_ASIDE`].
    pub fn open(path: &Path) -> Result<(Self, Catalogue)> {
        if !files::is_marked_damaged(path) {
            match Self::open_sound(path) {
                Err(Error::Damaged(_)) => {}
                opened => return opened,
            }
        }
        damage::set_aside(path)?;
        Self::open_sound(path)
    }

    fn open_sound(path: &Path) -> Result<(Self, Catalogue)> {
        let mut connection = schema::open(path, schema::STEPS)?;
        let mut log = Log::open(&connection)?;
        index::recover(&mut connection, &mut log)?;
        let clock = Clock::open(&connection)?;
        let catalogue = catalogue::load(&connection, clock)?;
        schema::trust(&connection, path)?;
        Ok((Self::start(path, connection, log, clock)?, catalogue))
    }
}
