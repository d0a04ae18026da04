//! Finds the folders in which nothing has changed since the last snapshot. Asking the disk about each file is nearly
//! all that a snapshot costs, so this does it on several threads.

use std::collections::HashMap;
use std::fs::Metadata;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use crate::node::{self, Node};
use crate::store::{SMALL, Store};
use crate::system;

pub const MAX_ENTRIES: usize = 1_000_000;
/// Counting the cores reads several files.
static THREADS: LazyLock<usize> = LazyLock::new(|| std::thread::available_parallelism().map_or(1, usize::from).min(4));
/// Fewer are read sooner than a thread starts.
const FOLDERS_A_THREAD: usize = 8;

/// What one folder itself holds.
#[derive(Default)]
pub struct Contents {
    pub entries: usize,
    /// Of its small files, and of its large ones.
    pub bytes: [u64; 2],
}

struct Seen {
    path: PathBuf,
    /// Absent if anything in it differs.
    contents: Option<Contents>,
    folders: Vec<(PathBuf, Node)>,
}

/// The folders that are as `known` has them, with all that is below them.
pub fn unchanged_folders(store: &Store, top: &Path, known: &Node) -> HashMap<PathBuf, Contents> {
    let (mut unchanged, mut level) = (HashMap::new(), vec![(top.to_owned(), known.clone())]);
    while !level.is_empty() {
        for Seen { path, contents, folders } in look_at_all(store, &std::mem::take(&mut level)) {
            level.extend(folders);
            match contents {
                Some(contents) => _ = unchanged.insert(path, contents),
                None => path.ancestors().for_each(|folder| _ = unchanged.remove(folder)),
            }
        }
    }
    unchanged
}

fn look_at_all(store: &Store, folders: &[(PathBuf, Node)]) -> Vec<Seen> {
    let next = AtomicUsize::new(0);
    let work = || -> Vec<Seen> {
        let own = std::iter::from_fn(|| folders.get(next.fetch_add(1, Relaxed)));
        own.map(|(path, known)| look_at(store, path, known)).collect()
    };
    let threads = (folders.len() / FOLDERS_A_THREAD).min(*THREADS);
    std::thread::scope(|scope| {
        let spawn = |_| std::thread::Builder::new().spawn_scoped(scope, work).ok();
        let helpers: Vec<_> = (1..threads).filter_map(spawn).collect();
        let mut seen = work();
        seen.extend(
            helpers
                .into_iter()
                .flat_map(|helper| helper.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))),
        );
        seen
    })
}

fn look_at(store: &Store, path: &Path, known: &Node) -> Seen {
    let mut seen = Seen { path: path.into(), contents: None, folders: Vec::new() };
    let (Ok(earlier), Ok(entries)) = (store.listing(known), read_folder(path)) else { return seen };
    let (mut contents, mut is_same) =
        (Contents { entries: entries.len(), ..Contents::default() }, entries.len() == earlier.len());
    for (name, found) in &entries {
        let inner = || path.join(system::path(name));
        is_same &= match (node::find(&earlier, name), found) {
            (Node::File(file), Ok(found)) => {
                contents.bytes[usize::from(file.size > SMALL)] += file.size;
                file.is_current(found) && file.mode == system::mode(found)
            }
            (Node::Link(target), Ok(found)) => {
                found.is_symlink() && inner().read_link().is_ok_and(|to| system::bytes(&to) == *target)
            }
            // One of git's folders of objects.
            (Node::Folder(folder), Ok(found)) if folder.changed != 0 => {
                folder.changed == system::changed(found) && !folder.has_gaps
            }
            (known @ Node::Folder(folder), Ok(found)) if found.is_dir() => {
                seen.folders.push((inner(), known.clone()));
                folder.mode == system::mode(found)
            }
            _ => false,
        };
    }
    Seen { contents: is_same.then_some(contents), ..seen }
}

/// The folder is closed again before any below it is opened.
pub fn read_folder(path: &Path) -> io::Result<Vec<(Vec<u8>, io::Result<Metadata>)>> {
    let read = |entry: std::fs::DirEntry| (system::into_bytes(entry.file_name()), entry.metadata());
    path.read_dir()?.take(MAX_ENTRIES + 1).map(|entry| entry.map(read)).collect()
}
