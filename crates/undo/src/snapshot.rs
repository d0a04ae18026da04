//! The state, at one moment, of all that a call could change.

use std::cell::RefCell;
use std::collections::hash_map::Entry;
use std::collections::{BTreeMap, HashMap};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use rusqlite::OptionalExtension;
use toolbooth_core::lock;

use crate::node::{self, Gap, Hash, Listing, Node};
use crate::saver::Saver;
use crate::store::{Error, Lease, Limits, Result, Store};
use crate::system;

/// How long a folder with too many files is not tried again.
const CROWDED: Duration = Duration::from_secs(3600);
const MAX_GAPS: usize = 1000;
const KERNEL: [&str; 3] = ["/proc", "/sys", "/dev"];

#[derive(Clone, Debug, Default)]
pub struct Scope {
    pub targets: Vec<Target>,
    /// Whether the call can change only what it names. If not, other calls' changes may be among its own.
    pub is_exact: bool,
    /// Where it may delete git's objects. There, packs are saved however large they are.
    pub doomed: Vec<PathBuf>,
    /// What it does besides, which no undo takes back.
    pub remark: Option<String>,
    /// What it names, if it goes on in the background. Changes there are looked for after its end too.
    pub watched: Vec<Target>,
}

#[derive(Clone, Debug)]
pub struct Target {
    /// Absolute.
    pub path: PathBuf,
    /// If not, and a folder is there, the call leaves it as it is.
    pub is_recursive: bool,
}

#[derive(Clone)]
pub(crate) struct Root {
    /// If not, it is a folder that may be made on the way to a target, and what else it holds is not the call's.
    pub is_deep: bool,
    pub node: Node,
}

pub(crate) type Roots = BTreeMap<PathBuf, Root>;

/// What is in a scope, and which of it can be saved.
pub struct Survey {
    pub(crate) roots: Roots,
    /// The listings that the store lacks.
    drafts: HashMap<Hash, Listing>,
    _lease: Lease,
}

/// A survey whose files have been saved.
pub struct Snapshot {
    pub survey: Survey,
    pub(crate) started: i64,
    pub(crate) is_exact: bool,
    pub(crate) remark: Option<String>,
    pub(crate) watched: Roots,
}

/// Looks paths up in a snapshot.
pub(crate) struct Tree<'a> {
    pub store: &'a Store,
    drafts: Option<&'a HashMap<Hash, Listing>>,
    listings: RefCell<HashMap<Hash, Listing>>,
}

impl<'a> Tree<'a> {
    pub fn new(store: &'a Store, drafts: Option<&'a HashMap<Hash, Listing>>) -> Self {
        Self { store, drafts, listings: RefCell::default() }
    }

    fn look_in<T>(&self, folder: &Node, look: impl FnOnce(&Listing) -> T) -> Result<T> {
        let hash = folder.listing().unwrap_or_default();
        if let Some(draft) = self.drafts.and_then(|drafts| drafts.get(&hash)) {
            return Ok(look(draft));
        }
        Ok(match self.listings.borrow_mut().entry(hash) {
            Entry::Occupied(known) => look(known.get()),
            Entry::Vacant(new) => look(new.insert(self.store.listing(folder)?)),
        })
    }

    /// What is at the path, or else the unsaved folder around it. Nothing if the snapshot does not reach there.
    pub fn find(&self, roots: &Roots, path: &Path) -> Result<Option<Node>> {
        let around = path.ancestors().find_map(|folder| roots.get_key_value(folder).filter(|(_, root)| root.is_deep));
        let Some((folder, Root { node, .. })) = around else { return Ok(None) };
        let mut node = node.clone();
        for name in path.iter().skip(folder.iter().count()) {
            if node.listing().is_none() {
                return Ok(Some(if matches!(node, Node::Unsaved { version: 0, .. }) { node } else { Node::Absent }));
            }
            node = self.look_in(&node, |listing| node::find(listing, &system::bytes(name.as_ref())).clone())?;
        }
        Ok(Some(node))
    }
}

impl Store {
    /// Saves what is in the scope. `patience` is how long it waits for another snapshot of the same folder.
    pub fn snapshot(&self, scope: &Scope, limits: &Limits, patience: Duration) -> Result<Snapshot> {
        let started = system::now();
        let survey = self.walk(scope, limits, patience, false)?;
        let (tree, mut watched) = (Tree::new(self, None), Roots::new());
        for Target { path, is_recursive } in &scope.watched {
            let is_known = |node: &Node| !matches!(node, Node::Unsaved { version: 0, .. });
            let found = tree.find(&survey.roots, &real(path))?.filter(is_known);
            let found = found.filter(|node| *is_recursive || !node.is_folder());
            watched.extend(found.map(|node| (real(path), Root { is_deep: true, node })));
        }
        Ok(Snapshot { survey, started, is_exact: scope.is_exact, remark: scope.remark.clone(), watched })
    }

    /// What a snapshot would find. It copies nothing, so a call that is then denied leaves no file's text behind.
    pub fn survey(&self, scope: &Scope, limits: &Limits, patience: Duration) -> Result<Survey> {
        self.walk(scope, limits, patience, true)
    }

    fn walk(&self, scope: &Scope, limits: &Limits, patience: Duration, is_trial: bool) -> Result<Survey> {
        if self.free_space()? < limits.free {
            return Err(Error::DiskFull);
        }
        let mut saver = Saver::new(self, limits)?;
        saver.drafts = is_trial.then(HashMap::new);
        saver.doomed = scope.doomed.iter().map(|path| real(path)).collect();
        // Sorted, so that a folder comes before what it holds.
        let mut targets = BTreeMap::<PathBuf, bool>::new();
        for Target { path, is_recursive } in &scope.targets {
            *targets.entry(real(path)).or_default() |= is_recursive;
            targets.extend(is_recursive.then(|| git_folder_of(path)).flatten().map(|folder| (folder, true)));
        }
        let mut roots = Roots::new();
        let mut listings = RefCell::default();
        for (path, is_recursive) in targets {
            let tree = Tree { listings, ..Tree::new(self, saver.drafts.as_ref()) };
            let found = tree.find(&roots, &path)?;
            listings = tree.listings;
            let is_recursive = match found {
                None | Some(Node::Unsaved { gap: Gap::OffLimits, .. }) => is_recursive,
                // A file that is named is saved even in a folder that is not.
                Some(Node::Unsaved { gap: Gap::Rebuilt, .. }) => false,
                Some(_) => continue,
            };
            if !is_recursive && path.symlink_metadata().is_ok_and(|found| found.is_dir()) {
                continue;
            }
            let node = self.save_root(&mut saver, &path, &Node::Absent, patience)?;
            for folder in path.ancestors().skip(1).take_while(|folder| node.is_absent() && !folder.exists()) {
                if saver.shallow(folder, &Node::Absent)?.is_absent() {
                    roots.entry(folder.into()).or_insert(Root { is_deep: false, node: Node::Absent });
                }
            }
            roots.insert(path, Root { is_deep: true, node });
        }
        Ok(Survey { roots, drafts: saver.drafts.unwrap_or_default(), _lease: saver.lease })
    }

    /// What is unsaved at or below each path, as far as the survey reaches. A long list is cut.
    pub fn gaps<'a>(&self, survey: &Survey, paths: impl IntoIterator<Item = &'a Path>) -> Result<Vec<(PathBuf, Gap)>> {
        let (tree, mut gaps, mut open) = (Tree::new(self, Some(&survey.drafts)), Vec::new(), Vec::new());
        for path in paths.into_iter().map(real) {
            open.extend(tree.find(&survey.roots, &path)?.map(|node| (path, node)));
        }
        let mut counted = 0;
        // Rebuilt folders do not count, so that they cannot hide a graver gap.
        while let Some((path, node)) = open.pop().filter(|_| counted < MAX_GAPS) {
            match node {
                Node::Unsaved { gap, .. } => {
                    counted += usize::from(matches!(gap, Gap::TooLarge | Gap::NoRoom));
                    gaps.push((path, gap));
                }
                _ if node.has_gaps() => tree.look_in(&node, |listing| {
                    let inner = listing.iter().rev().filter(|(_, node)| node.has_gaps());
                    open.extend(inner.map(|(name, node)| (path.join(system::path(name)), node.clone())));
                })?,
                _ => {}
            }
        }
        Ok(gaps)
    }

    /// The same paths as they are now.
    pub(crate) fn snapshot_again(&self, before: &Roots, saver: &mut Saver, patience: Duration) -> Result<Roots> {
        let mut after = Roots::new();
        for (path, Root { is_deep, node }) in before {
            let node = match path.parent() {
                Some(parent) if !system::is_real(parent) && !node.has_gaps() && is_gone(parent) => Node::Absent,
                _ if *is_deep => self.save_root(saver, path, node, patience)?,
                _ => saver.shallow(path, node)?,
            };
            after.insert(path.clone(), Root { is_deep: *is_deep, node });
        }
        saver.flush()?;
        Ok(after)
    }

    fn save_root(&self, saver: &mut Saver, path: &Path, known: &Node, patience: Duration) -> Result<Node> {
        let is_kernels = KERNEL.iter().any(|folder| path.starts_with(folder)) && !path.starts_with("/dev/shm");
        let is_too_wide = path.parent().is_none() || self.home.as_ref().is_some_and(|home| home.starts_with(path));
        if is_kernels || is_too_wide || path.ancestors().any(|folder| self.is_own(folder)) {
            return Ok(Node::gap(Gap::OffLimits));
        } else if lock(&self.crowded).get(path).is_some_and(|since| since.elapsed() < CROWDED) {
            return Err(Error::TooManyFiles);
        }
        let _turn = self.turn(path, patience)?;
        let latest = self.latest(path)?;
        let saved = saver.deep(path, latest.as_ref().map_or(known, |(node, _)| node));
        if matches!(saved, Err(Error::TooManyFiles)) {
            lock(&self.crowded).insert(path.into(), Instant::now());
        }
        let node = saved?;
        saver.flush()?;
        let is_noted = latest.is_some_and(|(latest, time)| latest == node && system::now() - time < 60_000);
        if node.is_folder() && !is_noted && saver.drafts.is_none() {
            let row = (system::bytes(path), node.encoded(), system::now());
            self.database().prepare_cached("REPLACE INTO latest VALUES (?, ?, ?)")?.execute(row)?;
        }
        Ok(node)
    }

    /// The last snapshot of the folder, and its time.
    fn latest(&self, path: &Path) -> Result<Option<(Node, i64)>> {
        let database = self.database();
        let mut query = database.prepare_cached("SELECT node, time FROM latest WHERE path = ?")?;
        Ok(query.query_row([system::bytes(path)], |row| row.try_into()).optional()?)
    }
}

/// Whether the folder has been deleted or replaced by a link, and is not merely closed to us.
fn is_gone(folder: &Path) -> bool {
    folder.canonicalize().map_or_else(|error| error.kind() != std::io::ErrorKind::PermissionDenied, |_| true)
}

/// With the links followed, but for its last part.
fn real(path: &Path) -> PathBuf {
    let resolved = |folder: &Path| Some(folder.canonicalize().ok()?.join(path.strip_prefix(folder).ok()?));
    path.ancestors().skip(1).find_map(resolved).unwrap_or_else(|| path.into())
}

/// Where git keeps the records of a linked work tree or a submodule.
fn git_folder_of(work_tree: &Path) -> Option<PathBuf> {
    let first_line = |file: PathBuf| {
        let mut text = Vec::new();
        toolbooth_os::open_plain(&file).ok()?.take(4096).read_to_end(&mut text).ok()?;
        Some(text.trim_ascii().to_vec())
    };
    let own = work_tree.join(system::path(first_line(work_tree.join(".git"))?.strip_prefix(b"gitdir: ")?));
    let shared = first_line(own.join("commondir")).map_or(own.clone(), |shared| own.join(system::path(&shared)));
    shared.canonicalize().ok().filter(|folder| folder.join("HEAD").is_file() && folder.join("objects").is_dir())
}

impl rusqlite::types::FromSql for Node {
    fn column_result(value: rusqlite::types::ValueRef) -> rusqlite::types::FromSqlResult<Self> {
        Self::decode(value.as_blob()?).ok_or(rusqlite::types::FromSqlError::InvalidType)
    }
}
