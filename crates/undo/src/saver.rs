//! Reads files and folders into the store. It writes nothing where it reads, and follows no link.

use std::collections::HashMap;
use std::fs::Metadata;
use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use crate::node::{self, File, Folder, Gap, Hash, Listing, Node};
use crate::scan::{self, Contents, MAX_ENTRIES, read_folder};
use crate::store::{Error, Lease, Limits, Result, SMALL, Store};
use crate::system;

const MAX_DEPTH: usize = 200;
/// Bytes that are written in one transaction.
const BATCH: usize = 2 << 20;
/// Folders of these names are never written by hand. `build`, `dist` and `vendor` may be, so they are saved.
const REBUILT: [&str; 16] = [
    "node_modules",
    "bower_components",
    "__pycache__",
    ".venv",
    ".tox",
    ".nox",
    ".next",
    ".nuxt",
    ".svelte-kit",
    ".turbo",
    ".parcel-cache",
    ".pnpm-store",
    ".dart_tool",
    ".stack-work",
    ".gradle",
    "DerivedData",
];

pub struct Saver<'a> {
    store: &'a Store,
    pub lease: Lease,
    /// Bytes that may still be added to the store.
    room: u64,
    /// Bytes of small and of large files that this snapshot may still hold. One project must not fill the store, and
    /// its large files must not crowd out its sources.
    shares: [u64; 2],
    largest: u64,
    /// Where git's packs are saved however large they are.
    pub doomed: Vec<PathBuf>,
    /// If set, no file is read and nothing is stored. The folders' listings are kept here instead.
    pub drafts: Option<HashMap<Hash, Listing>>,
    unchanged: HashMap<PathBuf, Contents>,
    started: u64,
    entries: usize,
    batch: Vec<(Hash, Vec<u8>)>,
    batch_bytes: usize,
}

impl<'a> Saver<'a> {
    pub fn new(store: &'a Store, limits: &Limits) -> Result<Self> {
        Ok(Self {
            lease: store.lease(),
            room: limits.total.saturating_sub(store.size()?).min(store.free_space()?.saturating_sub(limits.free)),
            shares: [limits.total / 4, limits.total / 2],
            largest: limits.file,
            doomed: Vec::new(),
            drafts: None,
            unchanged: HashMap::new(),
            started: system::nanoseconds(Ok(SystemTime::now())),
            entries: 0,
            batch: Vec::new(),
            batch_bytes: 0,
            store,
        })
    }

    /// For what an undo is about to replace. A full store or a nearly full disk must not keep work from coming back.
    pub fn for_undo(store: &'a Store, limits: &Limits) -> Result<Self> {
        let (room, largest) = (store.free_space()? / 2, limits.file.max(limits.total / 4));
        Ok(Self { room, largest, shares: [u64::MAX; 2], ..Self::new(store, limits)? })
    }

    /// What is at the path, with all that is below it. `known` is what was there last time.
    pub fn deep(&mut self, path: &Path, known: &Node) -> Result<Node> {
        match path.symlink_metadata() {
            Ok(found) if found.is_dir() => {
                self.unchanged =
                    known.listing().map(|_| scan::unchanged_folders(self.store, path, known)).unwrap_or_default();
                for Contents { entries, bytes } in self.unchanged.values() {
                    self.entries += entries;
                    self.shares = [0, 1].map(|kind| self.shares[kind].saturating_sub(bytes[kind]));
                }
                self.folder(path, &found, known, 0)
            }
            _ => self.shallow(path, known),
        }
    }

    /// What is at the path, without looking into a folder.
    pub fn shallow(&mut self, path: &Path, known: &Node) -> Result<Node> {
        match path.symlink_metadata() {
            Ok(found) if found.is_dir() => Ok(Node::Folder(Folder { mode: system::mode(&found), ..Folder::default() })),
            Ok(found) => self.unchanged(&found, known).map_or_else(|| self.leaf(path, &found), Ok),
            Err(error) => Ok(unreadable(&error)),
        }
    }

    /// A file with this text, which is nowhere on the disk.
    pub fn text(&mut self, text: Vec<u8>, mode: u32) -> Result<File> {
        let size = text.len() as u64;
        let hash = if size > SMALL { self.store.put_large(&text[..])?.0 } else { self.add(text)? };
        Ok(File { mode, size, hash, ..File::default() })
    }

    /// Until this, the store may lack what the nodes name.
    pub fn flush(&mut self) -> Result<()> {
        if !self.batch.is_empty() {
            self.store.put_small(&self.batch)?;
        }
        (self.batch, self.batch_bytes) = (Vec::new(), 0);
        Ok(())
    }

    fn add(&mut self, bytes: Vec<u8>) -> Result<Hash> {
        let hash = blake3::hash(&bytes).into();
        self.batch_bytes += bytes.len() + 64;
        self.batch.push((hash, bytes));
        if self.batch_bytes > BATCH {
            self.flush()?;
        }
        Ok(hash)
    }

    fn folder(&mut self, path: &Path, found: &Metadata, known: &Node, depth: usize) -> Result<Node> {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        if self.store.is_own(path) {
            return Ok(Node::gap(Gap::OffLimits));
        } else if depth == MAX_DEPTH {
            return Ok(Node::gap(Gap::Unreadable));
        } else if is_rebuilt(path) {
            return Ok(Node::gap(Gap::Rebuilt));
        }
        let mode = system::mode(found);
        let changed = if holds_git_objects(path, &name) { self.settled(found) } else { 0 };
        if let Node::Folder(known) = known
            && (changed != 0 && known.changed == changed && !known.has_gaps || self.unchanged.contains_key(path))
        {
            return Ok(Node::Folder(Folder { mode, changed, ..*known }));
        }
        let mut entries = match read_folder(path) {
            Ok(entries) => entries,
            Err(error) => return Ok(unreadable(&error)),
        };
        entries.sort_unstable_by(|one, other| one.0.cmp(&other.0));
        self.entries += entries.len();
        if self.entries > MAX_ENTRIES {
            return Err(Error::TooManyFiles);
        }
        let has = |wanted: &[u8]| entries.binary_search_by(|(name, _)| name[..].cmp(wanted)).is_ok();
        if depth > 0 && (has(b"CACHEDIR.TAG") || name.contains("env") && has(b"pyvenv.cfg")) {
            return Ok(Node::gap(Gap::Rebuilt));
        }
        // Without it, the files are only read again.
        let earlier = self.store.listing(known).unwrap_or_default();
        let mut listing = Listing::with_capacity(entries.len());
        for (name, found) in entries {
            let (known, inner) = (node::find(&earlier, &name), || path.join(system::path(&name)));
            let node = match found {
                Ok(found) if found.is_dir() => self.folder(&inner(), &found, known, depth + 1)?,
                Ok(found) => self.unchanged(&found, known).map_or_else(|| self.leaf(&inner(), &found), Ok)?,
                Err(error) => unreadable(&error),
            };
            if !node.is_absent() {
                listing.push((name, node));
            }
        }
        let has_gaps = listing.iter().any(|(_, node)| node.has_gaps());
        let hash = match (known.listing(), &mut self.drafts) {
            (Some(hash), _) if !listing.is_empty() && listing == earlier => hash,
            (_, Some(drafts)) => {
                let hash = blake3::hash(&node::encode_listing(&listing)).into();
                drafts.insert(hash, listing);
                hash
            }
            _ => self.add(node::encode_listing(&listing))?,
        };
        Ok(Node::Folder(Folder { mode, listing: Some(hash), has_gaps, changed }))
    }

    /// The known file, if it has not been touched since it was read.
    fn unchanged(&mut self, found: &Metadata, known: &Node) -> Option<Node> {
        known.file().filter(|known| known.is_current(found)).map(|known| {
            let share = &mut self.shares[usize::from(known.size > SMALL)];
            *share = share.saturating_sub(known.size);
            Node::File(File { mode: system::mode(found), ..*known })
        })
    }

    fn leaf(&mut self, path: &Path, found: &Metadata) -> Result<Node> {
        if found.is_symlink() {
            return Ok(path.read_link().map_or_else(|error| unreadable(&error), |to| Node::Link(system::bytes(&to))));
        } else if !found.is_file() {
            return Ok(Node::gap(Gap::Special));
        }
        let (size, version) = (found.len(), node::version(found));
        let unsaved = |gap| Ok(Node::Unsaved { gap, version });
        let is_wanted_pack = || {
            path.parent().is_some_and(|pack| pack.ends_with("objects/pack"))
                && self.doomed.iter().any(|doomed| path.starts_with(doomed))
        };
        let share = usize::from(size > SMALL);
        if size > self.largest && !is_wanted_pack() {
            return unsaved(Gap::TooLarge);
        } else if size > self.room.min(self.shares[share]) {
            return unsaved(Gap::NoRoom);
        }
        // The name may have been given to a link meanwhile.
        let is_same = |file: &std::fs::File| file.metadata().is_ok_and(|it| system::inode(&it) == system::inode(found));
        let file = match toolbooth_os::open_plain(path) {
            Ok(file) if is_same(&file) => file,
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Node::Absent),
            _ => return unsaved(Gap::Unreadable),
        };
        // What is added to a growing file while it is read belongs to the next snapshot.
        let mut file = file.take(size);
        let (hash, read) = if self.drafts.is_some() {
            (Hash::default(), size)
        } else if size > SMALL {
            self.store.put_large(file)?
        } else {
            let mut text = Vec::with_capacity(size as usize);
            let Ok(read) = file.read_to_end(&mut text) else { return unsaved(Gap::Unreadable) };
            (self.add(text)?, read as u64)
        };
        if read != size {
            return unsaved(Gap::Unreadable);
        }
        self.room -= size;
        self.shares[share] -= size;
        let (mode, changed, origin) = (system::mode(found), self.settled(found), node::origin(found));
        Ok(Node::File(File { mode, size, hash, version, changed, origin }))
    }

    /// Its ctime, if any later write is sure to give it another, and otherwise 0.
    fn settled(&self, found: &Metadata) -> u64 {
        let changed = system::changed(found);
        // Some disks count in steps of 10 ms, or of two seconds.
        let margin = if changed.is_multiple_of(10_000_000) { 2_100_000_000 } else { 50_000_000 };
        if changed.saturating_add(margin) < self.started { changed } else { 0 }
    }
}

fn unreadable(error: &io::Error) -> Node {
    match error.kind() {
        ErrorKind::NotFound | ErrorKind::NotADirectory => Node::Absent,
        _ => Node::gap(Gap::Unreadable),
    }
}

/// Whether a folder at this path is one that an install or a build makes, as far as its name tells.
pub fn is_rebuilt(path: &Path) -> bool {
    let name = path.file_name().and_then(|name| name.to_str()).unwrap_or_default();
    let is_beside = |file: &&str| path.with_file_name(file).exists();
    // A branch may have any name.
    (REBUILT.contains(&name) || name == "target" && ["Cargo.toml", "pom.xml", "build.sbt"].iter().any(is_beside))
        && !path.iter().any(|part| part == ".git")
}

/// Git never changes a file in such a folder, so the folder's own time tells whether it must be read again.
fn holds_git_objects(path: &Path, name: &str) -> bool {
    (name.len() == 2 || name == "pack") && path.parent().is_some_and(|parent| parent.ends_with(".git/objects"))
}
