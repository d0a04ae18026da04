//! The folder of saved files: a database for what is small, and a file for each large text.

use std::collections::{HashMap, HashSet};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};
use std::sync::{Arc, Condvar, Mutex, MutexGuard};
use std::time::{Duration, Instant};

use rusqlite::{Connection, ErrorCode, OptionalExtension};
use toolbooth_core::lock;

use crate::node::{File, Hash, Listing, Node, decode_listing};

/// A longer text is a file of its own.
pub const SMALL: u64 = 1 << 20;
const DATABASE: &str = "undo.db";

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("the disk is nearly full")]
    DiskFull,
    #[error("the folder holds more than a million files")]
    TooManyFiles,
    #[error("saving the files took too long")]
    TooSlow,
    #[error("the saved copy is damaged or missing")]
    Damaged,
    #[error("{0}")]
    Database(#[from] rusqlite::Error),
    #[error("{0}")]
    Disk(#[from] io::Error),
}

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// Bytes that everything saved may take.
    pub total: u64,
    /// Bytes of the largest file that is saved.
    pub file: u64,
    /// Bytes that are left free on the disk.
    pub free: u64,
    /// How long a call can be undone.
    pub age: Duration,
}

pub struct Store {
    folder: PathBuf,
    /// Never walked.
    pub(crate) state: PathBuf,
    /// Neither it nor a folder above it is walked.
    pub(crate) home: Option<PathBuf>,
    database: Mutex<Connection>,
    pub(crate) large_bytes: AtomicU64,
    /// How many bytes the last sweep left.
    pub(crate) swept_bytes: AtomicU64,
    /// Each [`Lease`] is a clone of this. A sweep holds the lock.
    pub(crate) leases: Mutex<Arc<()>>,
    /// When each folder was found to hold too many files.
    pub(crate) crowded: Mutex<HashMap<PathBuf, Instant>>,
    walking: Mutex<HashSet<PathBuf>>,
    walked: Condvar,
}

/// Keeps objects that no row names yet from being swept.
pub struct Lease(#[expect(dead_code, reason = "only counted")] Arc<()>);

/// The right to walk one folder. Two first snapshots of it would only do the same work twice.
pub struct Turn<'a>(&'a Store, PathBuf);

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        lock(&self.0.walking).remove(&self.1);
        self.0.walked.notify_all();
    }
}

impl Store {
    /// Opens or makes `folder`, which lies in the state folder. Only one process may have it open.
    pub fn open(folder: &Path, home: Option<&Path>) -> Result<Self> {
        toolbooth_os::make_private(folder)?;
        toolbooth_os::make_private(&folder.join("files"))?;
        let database = match connect(folder) {
            Err(error)
                if matches!(error.sqlite_error_code(), Some(ErrorCode::NotADatabase | ErrorCode::DatabaseCorrupt)) =>
            {
                // Nothing can be undone from it, and it would keep later calls from being saved.
                let _ = std::fs::remove_file(folder.join(format!("{DATABASE}-wal")));
                std::fs::remove_file(folder.join(DATABASE))?;
                connect(folder)?
            }
            opened => opened?,
        };
        let large = folder.join("files").read_dir()?.flatten().filter_map(|file| file.metadata().ok());
        Ok(Self {
            folder: folder.canonicalize()?,
            state: folder.parent().unwrap_or(folder).canonicalize()?,
            home: home.map(|home| home.canonicalize().unwrap_or_else(|_| home.into())),
            database: Mutex::new(database),
            large_bytes: large.map(|file| file.len()).sum::<u64>().into(),
            swept_bytes: AtomicU64::new(0),
            leases: Mutex::default(),
            crowded: Mutex::default(),
            walking: Mutex::default(),
            walked: Condvar::new(),
        })
    }

    /// The bytes that it takes on the disk.
    pub fn size(&self) -> Result<u64> {
        let pages = "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size";
        let bytes: i64 = self.database().prepare_cached(pages)?.query_row([], |row| row.get(0))?;
        Ok(bytes as u64 + self.large_bytes.load(SeqCst))
    }

    /// A saved file's text.
    pub fn read(&self, file: &File) -> Result<Vec<u8>> {
        let mut text = Vec::new();
        self.copy(file, &mut text)?;
        Ok(text)
    }

    /// Fails if what was written is not what was saved.
    pub(crate) fn copy(&self, file: &File, to: &mut impl Write) -> Result<()> {
        let hash = if file.size <= SMALL {
            copy_hashing(&self.object(&file.hash)?[..], to)?.0
        } else {
            copy_hashing(std::fs::File::open(self.large_path(&file.hash)).map_err(|_| Error::Damaged)?, to)?.0
        };
        if hash == file.hash { Ok(()) } else { Err(Error::Damaged) }
    }

    /// Empty for what is no folder.
    pub(crate) fn listing(&self, folder: &Node) -> Result<Listing> {
        let Some(hash) = folder.listing() else { return Ok(Listing::new()) };
        let bytes = self.object(&hash)?;
        // A damaged listing could pass a file off as absent.
        decode_listing(&bytes).filter(|_| blake3::hash(&bytes) == hash).ok_or(Error::Damaged)
    }

    fn object(&self, hash: &Hash) -> Result<Vec<u8>> {
        let database = self.database();
        let mut query = database.prepare_cached("SELECT data FROM objects WHERE hash = ?")?;
        query.query_row([hash], |row| row.get(0)).optional()?.ok_or(Error::Damaged)
    }

    pub(crate) fn put_small(&self, objects: &[(Hash, Vec<u8>)]) -> Result<()> {
        self.write(|database| {
            let mut insert = database.prepare_cached("INSERT OR IGNORE INTO objects VALUES (?, ?)")?;
            objects.iter().try_for_each(|(hash, data)| insert.execute((hash, data)).map(drop))
        })
    }

    /// Returns the text's hash and length.
    pub(crate) fn put_large(&self, text: impl Read) -> Result<(Hash, u64)> {
        let mut copy = tempfile::NamedTempFile::new_in(self.files())?;
        let (hash, size) = copy_hashing(text, &mut copy)?;
        if !self.large_path(&hash).exists() {
            copy.as_file().sync_data()?;
            copy.persist(self.large_path(&hash)).map_err(io::Error::from)?;
            self.large_bytes.fetch_add(size, SeqCst);
        }
        Ok((hash, size))
    }

    pub(crate) fn files(&self) -> PathBuf {
        self.folder.join("files")
    }

    pub(crate) fn large_path(&self, hash: &Hash) -> PathBuf {
        self.files().join(blake3::Hash::from_bytes(*hash).to_hex().as_str())
    }

    pub(crate) fn is_own(&self, path: &Path) -> bool {
        path == self.state || path == self.folder
    }

    pub(crate) fn free_space(&self) -> Result<u64> {
        Ok(fs4::available_space(&self.folder)?)
    }

    pub(crate) fn database(&self) -> MutexGuard<'_, Connection> {
        lock(&self.database)
    }

    /// In one transaction.
    pub(crate) fn write<T>(&self, work: impl FnOnce(&Connection) -> rusqlite::Result<T>) -> Result<T> {
        let mut database = self.database();
        let transaction = database.transaction()?;
        let done = work(&transaction)?;
        transaction.commit()?;
        Ok(done)
    }

    /// Puts all that was written so far on the disk itself, and empties the log.
    pub(crate) fn flush(&self) -> Result<()> {
        Ok(self.database().execute_batch("PRAGMA wal_checkpoint(TRUNCATE)")?)
    }

    pub(crate) fn lease(&self) -> Lease {
        Lease(lock(&self.leases).clone())
    }

    pub(crate) fn turn(&self, folder: &Path, patience: Duration) -> Result<Turn<'_>> {
        let waited = self.walked.wait_timeout_while(lock(&self.walking), patience, |busy| busy.contains(folder));
        let (mut busy, _) = waited.unwrap_or_else(std::sync::PoisonError::into_inner);
        if busy.insert(folder.into()) { Ok(Turn(self, folder.into())) } else { Err(Error::TooSlow) }
    }
}

fn connect(folder: &Path) -> rusqlite::Result<Connection> {
    let path = folder.join(DATABASE);
    let database = Connection::open(&path)?;
    // SQLite gives its log the same mode.
    let _ = crate::system::set_mode(&path, 0o600);
    database.execute_batch(
        "PRAGMA locking_mode = EXCLUSIVE; PRAGMA auto_vacuum = FULL; PRAGMA journal_mode = WAL;
         PRAGMA synchronous = NORMAL; PRAGMA secure_delete = ON; PRAGMA foreign_keys = ON;
         PRAGMA journal_size_limit = 4194304; PRAGMA temp_store = MEMORY;
         PRAGMA fullfsync = ON; PRAGMA checkpoint_fullfsync = ON",
    )?;
    if database.pragma_query_value(None, "user_version", |row| row.get::<_, i64>(0))? == 0 {
        database.execute_batch(concat!("BEGIN;", include_str!("schema.sql"), "PRAGMA user_version = 1; COMMIT"))?;
    }
    Ok(database)
}

/// Returns the hash and the length of what was copied.
pub fn copy_hashing(mut from: impl Read, to: &mut impl Write) -> io::Result<(Hash, u64)> {
    let (mut hasher, mut buffer) = (blake3::Hasher::new(), [0; 32 << 10]);
    loop {
        match from.read(&mut buffer) {
            Ok(0) => return Ok((hasher.finalize().into(), hasher.count())),
            Ok(length) => {
                hasher.update(&buffer[..length]);
                to.write_all(&buffer[..length])?;
            }
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Err(error) => return Err(error),
        }
    }
}

#[test]
fn flushes_reach_the_drive_itself() {
    let folder = tempfile::tempdir().unwrap();
    let database = connect(folder.path()).unwrap();
    let is_on = |name| database.pragma_query_value(None, name, |row| row.get::<_, bool>(0)).unwrap();
    assert!(is_on("fullfsync") && is_on("checkpoint_fullfsync"));
}
