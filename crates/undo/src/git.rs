//! Git's records are saved as plain files, but are not taken back as such.
//!
//! A ref is one value, whether it is a file or a line of `packed-refs`. `HEAD`, the index and the current branch go back
//! together or not at all. Objects and reflogs that a call added stay, so a commit that was undone can still be found.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use crate::change::{Change, Kind};
use crate::git_index;
use crate::node::{File, Hash, Node};
use crate::saver::Saver;
use crate::snapshot::{Roots, Tree};
use crate::store::{Result, Store};
use crate::system;

const REF_MODE: u32 = 0o644;
/// What git notes for itself, and needs no more once the command has ended.
const NOTES: [&str; 7] =
    ["ORIG_HEAD", "FETCH_HEAD", "COMMIT_EDITMSG", "AUTO_MERGE", "gc.log", "gc.pid", "fsmonitor--daemon"];
/// What stands by itself, whatever is checked out.
const APART: [&str; 7] = ["config", "config.worktree", "description", "hooks", "info", "worktrees", "modules"];

pub type Refs = BTreeMap<PathBuf, Vec<u8>>;

/// The snapshots before and after a call.
struct Sides<'a> {
    tree: Tree<'a>,
    roots: [&'a Roots; 2],
}

/// Gives the changes in git's folders their kinds, and leaves out those that are not to be taken back.
pub fn interpret(store: &Store, saver: &mut Saver, roots: [&Roots; 2], changes: Vec<Change>) -> Result<Vec<Change>> {
    let sides = Sides { tree: Tree::new(store, None), roots };
    let (mut out, mut inside, mut seen) = (Vec::new(), BTreeMap::<PathBuf, Vec<Change>>::new(), HashMap::new());
    for change in changes {
        let mut around = Vec::new();
        for folder in change.path.ancestors().take_while(|folder| is_in_git(folder)) {
            if !seen.contains_key(folder) {
                seen.insert(folder.to_owned(), sides.is_repository(folder)?);
            }
            around.extend(Some((folder.to_owned(), seen[folder])).filter(|(_, is)| *is != [false; 2]));
        }
        match (around.iter().rfind(|(_, [was, is])| was != is), around.first()) {
            (Some((folder, [_, is_new])), _) => out.extend(of_whole(folder, *is_new, change)),
            (None, Some((folder, _))) => inside.entry(folder.clone()).or_default().push(change),
            (None, None) => out.push(change),
        }
    }
    let mut all: BTreeMap<PathBuf, Change> = out.into_iter().map(|change| (change.path.clone(), change)).collect();
    for (folder, changes) in &inside {
        all.extend(sides.within(saver, folder, changes)?.into_iter().map(|change| (change.path.clone(), change)));
    }
    for folder in inside.keys() {
        sides.tie_checkout(saver, folder, &mut all)?;
    }
    Ok(all.into_values().collect())
}

fn is_in_git(path: &Path) -> bool {
    path.iter().any(|part| part.as_encoded_bytes().ends_with(b".git"))
}

/// A part of a repository that the call made or deleted.
fn of_whole(folder: &Path, is_new: bool, change: Change) -> Option<Change> {
    let inner = change.path.strip_prefix(folder).ok()?;
    if is_lock(inner) || is_new && change.before.is_absent() && is_bookkeeping(inner) {
        return None;
    }
    let kind = match inner.file_name() {
        None => Kind::GitFolder,
        Some(name) if name == "index" => Kind::GitIndex,
        Some(_) => Kind::GitFile,
    };
    Some(Change { kind, together: Some(folder.into()), ..change })
}

fn is_lock(inner: &Path) -> bool {
    inner.extension().is_some_and(|end| end == "lock")
}

/// What follows from the rest of a repository, and goes when that goes. `inner` is the path from git's folder.
pub fn is_bookkeeping(inner: &Path) -> bool {
    match inner.iter().find_map(|part| ["refs", "objects", "logs"].into_iter().find(|known| part == *known)) {
        Some(part) => part != "refs",
        None => inner.iter().any(|part| NOTES.iter().any(|note| part == *note)),
    }
}

impl Sides<'_> {
    fn node(&self, side: usize, path: &Path) -> Result<Node> {
        Ok(self.tree.find(self.roots[side], path)?.unwrap_or(Node::Absent).alone())
    }

    fn text(&self, side: usize, path: &Path) -> Result<Vec<u8>> {
        self.node(side, path)?.file().map_or(Ok(Vec::new()), |file| self.tree.store.read(file))
    }

    fn is_repository(&self, folder: &Path) -> Result<[bool; 2]> {
        let on = |side| -> Result<bool> {
            let has = |name| Ok::<_, crate::store::Error>(!self.node(side, &folder.join(name))?.is_absent());
            Ok(self.node(side, &folder.join("HEAD"))?.file().is_some() && (has("objects")? || has("commondir")?))
        };
        Ok([on(0)?, on(1)?])
    }

    fn packed(&self, folder: &Path) -> Result<[Refs; 2]> {
        let file = folder.join("packed-refs");
        Ok([packed_refs(&self.text(0, &file)?), packed_refs(&self.text(1, &file)?)])
    }

    fn of_ref(&self, saver: &mut Saver, folder: &Path, name: &Path, packed: &[Refs; 2]) -> Result<Change> {
        let path = folder.join(name);
        let mut value = |side: usize| ref_value(saver, self.node(side, &path)?, packed[side].get(name));
        Ok(Change::new(path.clone(), value(0)?, value(1)?, Kind::GitRef))
    }

    /// The changes within a repository that was there before and after.
    fn within(&self, saver: &mut Saver, folder: &Path, changes: &[Change]) -> Result<Vec<Change>> {
        let (mut out, mut refs, mut packed) = (Vec::new(), BTreeSet::new(), None);
        for change in changes {
            let inner = change.path.strip_prefix(folder).unwrap_or(&change.path);
            let first = inner.iter().next().unwrap_or_default().to_string_lossy();
            let is_deleted = change.after.is_absent() && !change.before.is_folder();
            let (kind, together) = match &*first {
                _ if is_lock(inner) || NOTES.contains(&&*first) || inner == Path::new("info/refs") => continue,
                "refs" => {
                    refs.insert(inner.to_owned());
                    continue;
                }
                "packed-refs" if change.before.has_gaps() || change.after.has_gaps() => (Kind::GitFile, Some("HEAD")),
                "packed-refs" => {
                    let [old, new] = &*packed.insert(self.packed(folder)?);
                    refs.extend(old.keys().chain(new.keys()).filter(|name| old.get(*name) != new.get(*name)).cloned());
                    continue;
                }
                // The list of stashes is this log.
                "logs" if inner == Path::new("logs/refs/stash") => (Kind::GitFile, Some("refs/stash")),
                "logs" if is_deleted => (Kind::GitObject, None),
                "objects" | "lfs" if is_deleted && !inner.starts_with("objects/info") => (Kind::GitObject, None),
                "logs" | "objects" | "lfs" | "rr-cache" => continue,
                "index" if is_same(self.tree.store, Kind::GitIndex, &change.before, &change.after) => continue,
                "index" => (Kind::GitIndex, Some("HEAD")),
                _ if first.is_empty() || APART.contains(&&*first) => (Kind::GitFile, None),
                _ => (Kind::GitFile, Some("HEAD")),
            };
            out.push(Change { kind, together: together.map(|name| folder.join(name)), ..change.clone() });
        }
        if !refs.is_empty() {
            let packed = packed.map_or_else(|| self.packed(folder), Ok)?;
            for name in refs {
                let mut change = self.of_ref(saver, folder, &name, &packed)?;
                change.together = (name == Path::new("refs/stash")).then(|| change.path.clone());
                // These only mirror another repository, and moving one back would not take back a push.
                let is_mirror = name.starts_with("refs/remotes") && !change.after.is_absent();
                out.extend(Some(change).filter(|change| !change.is_condition() && !is_mirror));
            }
        }
        Ok(out)
    }

    /// Ties the current branch to `HEAD` and the index, since an old index under a new commit would stage its reversal.
    fn tie_checkout(&self, saver: &mut Saver, folder: &Path, all: &mut BTreeMap<PathBuf, Change>) -> Result<()> {
        let head = folder.join("HEAD");
        let is_linked = !self.node(1, &folder.join("commondir"))?.is_absent();
        let shared = if is_linked { folder.ancestors().nth(2).unwrap_or(folder) } else { folder };
        let branch = self.text(1, &head)?.trim_ascii().strip_prefix(b"ref: ").map(system::path);
        let branch = branch.filter(|name| name.starts_with("refs") && name.iter().all(|part| part != ".."));
        let has_moved = branch.as_ref().is_some_and(|name| all.contains_key(&shared.join(name)));
        if !has_moved && !all.values().any(|change| change.together.as_ref() == Some(&head)) {
            return Ok(());
        }
        let mut conditions = Vec::new();
        for path in [head.clone(), shared.join("reftable/tables.list")] {
            conditions.push(Change::new(path.clone(), self.node(0, &path)?, self.node(1, &path)?, Kind::GitFile));
        }
        if let Some(name) = branch {
            conditions.push(self.of_ref(saver, shared, &name, &self.packed(shared)?)?);
        }
        for condition in conditions {
            all.entry(condition.path.clone()).or_insert(condition).together = Some(head.clone());
        }
        Ok(())
    }
}

/// A ref as a file would hold it. `loose` is what is at its path.
pub fn ref_value(saver: &mut Saver, loose: Node, packed: Option<&Vec<u8>>) -> Result<Node> {
    Ok(match (loose, packed) {
        (Node::File(file), _) => Node::File(File { mode: REF_MODE, ..file }),
        (Node::Absent | Node::Folder(_), Some(id)) => Node::File(saver.text([id, &b"\n"[..]].concat(), REF_MODE)?),
        (Node::Folder(_), None) => Node::Absent,
        (other, _) => other,
    })
}

/// Git's folder, and the ref's name in it.
pub fn split_ref(path: &Path) -> Option<(&Path, &Path)> {
    let is_top = |refs: &&Path| refs.ends_with("refs") && refs.with_file_name("HEAD").is_file();
    let folder = path.ancestors().filter(is_top).last()?.parent()?;
    Some((folder, path.strip_prefix(folder).ok()?))
}

pub fn packed_refs(text: &[u8]) -> Refs {
    text.split(|&byte| byte == b'\n').filter_map(packed_line).map(|(name, id)| (name, id.into())).collect()
}

fn packed_line(line: &[u8]) -> Option<(PathBuf, &[u8])> {
    let (id, name) = line.trim_ascii().split_at(line.trim_ascii().iter().position(|&byte| byte == b' ')?);
    let name = system::path(name.trim_ascii());
    let is_plain = name.starts_with("refs") && name.iter().all(|part| part != "..");
    (is_plain && id.iter().all(u8::is_ascii_hexdigit)).then_some((name, id))
}

/// Takes the ref out of `packed-refs`, if it is there, under git's own lock.
pub fn delete_packed(path: &Path) -> io::Result<()> {
    let Some((folder, name)) = split_ref(path) else { return Ok(()) };
    let file = folder.join("packed-refs");
    if !packed_refs(&read_plain(&file)).contains_key(name) {
        return Ok(());
    }
    let mut lock = tempfile::Builder::new().prefix("packed-refs.lock").rand_bytes(0).tempfile_in(folder)?;
    let (mut kept, mut is_dropped) = (Vec::new(), false);
    for line in std::fs::read(&file)?.split_inclusive(|&byte| byte == b'\n') {
        // A tag's line is followed by that of its commit.
        is_dropped = is_dropped && line.starts_with(b"^") || packed_line(line).is_some_and(|(other, _)| other == name);
        kept.extend(line.iter().filter(|_| !is_dropped));
    }
    lock.write_all(&kept)?;
    lock.as_file().set_permissions(file.metadata()?.permissions())?;
    lock.as_file().sync_data()?;
    lock.persist(file).map(drop).map_err(Into::into)
}

/// The `HEAD`s, of any work tree of its repository, that are on this branch.
pub fn heads_on(branch: &Path) -> Vec<PathBuf> {
    let Some((folder, name)) = split_ref(branch) else { return Vec::new() };
    let linked = folder.join("worktrees").read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
    let is_on = |head: &PathBuf| {
        read_plain(head).trim_ascii().strip_prefix(b"ref: ").is_some_and(|on| system::path(on) == name)
    };
    linked.chain([folder.into()]).map(|folder| folder.join("HEAD")).filter(is_on).collect()
}

/// The remote-tracking branch of the same name, such as `origin/main`, if its file would have this hash.
pub fn mirror_of(branch: &Path, hash: &Hash) -> Option<PathBuf> {
    let (folder, name) = split_ref(branch)?;
    let name = name.strip_prefix("refs/heads").ok()?;
    let mut refs = packed_refs(&read_plain(&folder.join("packed-refs")));
    for remote in folder.join("refs/remotes").read_dir().into_iter().flatten().flatten() {
        let id = read_plain(&remote.path().join(name)).trim_ascii().to_vec();
        refs.extend((!id.is_empty()).then(|| (Path::new("refs/remotes").join(remote.file_name()).join(name), id)));
    }
    refs.into_iter().find_map(|(path, id)| {
        let mirror = path.strip_prefix("refs/remotes").ok().filter(|mirror| mirror.ends_with(name))?;
        (blake3::hash(&[&id[..], b"\n"].concat()) == *hash).then(|| mirror.into())
    })
}

/// The work tree whose records are in this folder.
pub fn work_tree(folder: &Path) -> Option<PathBuf> {
    let linked = || folder.join(system::path(read_plain(&folder.join("gitdir")).trim_ascii())).canonicalize().ok();
    let link = if folder.ends_with(".git") { Some(folder.into()) } else { linked() };
    link.filter(|link: &PathBuf| link.ends_with(".git"))?.parent().map(Into::into)
}

/// The files and submodules that git tracks in the work tree, if that can be told.
pub fn tracked(work_tree: &Path) -> Option<HashSet<PathBuf>> {
    let paths = git_index::paths(&read_plain(&work_tree.join(".git/index")))?;
    let top = work_tree.canonicalize().ok()?;
    Some(paths.iter().map(|path| top.join(system::path(path))).collect())
}

/// Empty if it cannot be read.
pub fn read_plain(path: &Path) -> Vec<u8> {
    let mut text = Vec::new();
    let _ = toolbooth_os::open_plain(path).and_then(|mut file| io::Read::read_to_end(&mut file, &mut text));
    text
}

/// Whether git would see no difference. The store must have both.
pub fn is_same(store: &Store, kind: Kind, one: &Node, other: &Node) -> bool {
    let text = |node: &Node| store.read(node.file()?).ok();
    one.is_like(other)
        || kind == Kind::GitIndex
            && text(one).zip(text(other)).is_some_and(|(one, other)| git_index::stage_the_same(&one, &other))
}
