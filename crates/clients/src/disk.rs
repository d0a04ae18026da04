//! Reads and replaces files without losing what is the user's: links, owner, permissions and edits made meanwhile.

use std::fs::{self, File, OpenOptions};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

const MAX_FILE_BYTES: u64 = 64 << 20;
const GIT_TIME: Duration = Duration::from_secs(10);

pub(crate) fn read(path: &Path) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    toolbooth_os::open_plain(path)?.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > MAX_FILE_BYTES { Err(io::Error::other("it is larger than 64 MiB")) } else { Ok(bytes) }
}

/// One look at a path.
pub(crate) struct Seen {
    pub path: PathBuf,
    pub real: PathBuf,
    /// Absent if there is no such file. An error says why it cannot be read.
    pub bytes: Result<Option<Vec<u8>>, String>,
}

impl Seen {
    pub fn at(path: PathBuf) -> Self {
        let bytes = read_if_there(&path);
        Self { real: if bytes == Ok(None) { path.clone() } else { real(&path) }, path, bytes }
    }
}

pub(crate) fn read_if_there(path: &Path) -> Result<Option<Vec<u8>>, String> {
    match read(path) {
        Ok(bytes) => Ok(Some(bytes)),
        Err(error) if matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory) => Ok(None),
        Err(error) => Err(format!("It cannot be read: {error}. Mend that and try again.")),
    }
}

/// The file that a path leads to, or the path itself if it leads nowhere.
pub(crate) fn real(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.into())
}

pub(crate) fn same_place(one: &Path, other: &Path) -> bool {
    one == other || real(one) == real(other)
}

/// Writes `new`, unless the file no longer holds `old`. Returns whether it did.
pub(crate) fn replace(path: &Path, old: &[u8], new: &[u8]) -> io::Result<bool> {
    let target = path.canonicalize()?;
    let metadata = target.metadata()?;
    if has_other_names(&metadata) {
        // A rename would part a hard link from its other names.
        let unchanged = read(&target)? == old;
        if unchanged {
            // A full disk cuts the new text short, and the old one still fits in the room that it had.
            overwrite(&target, new).inspect_err(|_| drop(overwrite(&target, old)))?;
        }
        return Ok(unchanged);
    }
    let draft = draft(&target, new)?;
    copy_owner_and_attributes(&target, &metadata, draft.as_file())?;
    draft.as_file().set_permissions(metadata.permissions())?;
    let unchanged = read(path)? == old;
    if unchanged {
        put_in_place(draft, &target)?;
    }
    Ok(unchanged)
}

fn overwrite(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let mut file = OpenOptions::new().write(true).open(path)?;
    file.write_all(bytes)?;
    file.set_len(bytes.len() as u64)?;
    file.sync_all()
}

/// Writes a file of our own, for its owner alone.
pub(crate) fn write_private(path: &Path, bytes: &[u8]) -> io::Result<()> {
    make_private_folder(path.parent().unwrap_or(path))?;
    put_in_place(draft(path, bytes)?, path)
}

/// Makes a file of a client's that is not there yet, and fails if one has appeared meanwhile.
pub(crate) fn create(path: &Path, bytes: &[u8], executable: bool) -> io::Result<()> {
    make_private_folder(path.parent().unwrap_or(path))?;
    let draft = draft(path, bytes)?;
    if executable {
        #[cfg(unix)]
        draft.as_file().set_permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700))?;
    }
    draft.persist_noclobber(path)?;
    Ok(())
}

/// Where there is no such permission, any file can run.
pub(crate) fn is_executable(path: &Path) -> bool {
    #[cfg(unix)]
    return path.metadata().is_ok_and(|file| std::os::unix::fs::MetadataExt::mode(&file) & 0o100 != 0);
    #[cfg(not(unix))]
    path.is_file()
}

/// Whether only an administrator can change the file and the folders above it. Where that is not told, it is assumed.
pub(crate) fn is_administrators(real: &Path) -> bool {
    #[cfg(unix)]
    return real.ancestors().all(|path| {
        use std::os::unix::fs::MetadataExt;
        path.metadata().is_ok_and(|found| found.uid() == 0 && found.mode() & 0o022 == 0)
    });
    #[cfg(not(unix))]
    real.exists()
}

pub(crate) fn make_private_folder(folder: &Path) -> io::Result<()> {
    let mut builder = fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(folder)
}

/// It starts out owner-only, and is removed unless it is put in place.
fn draft(beside: &Path, bytes: &[u8]) -> io::Result<tempfile::NamedTempFile> {
    let mut draft = tempfile::Builder::new().prefix(".toolbooth-").tempfile_in(beside.parent().unwrap_or(beside))?;
    draft.write_all(bytes)?;
    draft.as_file().sync_all()?;
    Ok(draft)
}

fn put_in_place(draft: tempfile::NamedTempFile, path: &Path) -> io::Result<()> {
    draft.persist(path)?;
    // Not every system can sync a folder, and the file is whole either way.
    let _ = File::open(path.parent().unwrap_or(path)).and_then(|folder| folder.sync_all());
    Ok(())
}

#[cfg(unix)]
fn has_other_names(metadata: &fs::Metadata) -> bool {
    std::os::unix::fs::MetadataExt::nlink(metadata) > 1
}

#[cfg(unix)]
fn copy_owner_and_attributes(path: &Path, metadata: &fs::Metadata, to: &File) -> io::Result<()> {
    use std::os::unix::fs::MetadataExt;

    let now = to.metadata()?;
    if (now.uid(), now.gid()) != (metadata.uid(), metadata.gid()) {
        std::os::unix::fs::fchown(to, Some(metadata.uid()), Some(metadata.gid()))?;
    }
    // Linux keeps access lists in extended attributes. Some attributes are not ours to set.
    let (mut names, mut value) = (vec![0; 1 << 16], vec![0; 1 << 16]);
    let length = rustix::fs::listxattr(path, &mut names[..]).unwrap_or(0);
    for name in names.get(..length).unwrap_or_default().split(|byte| *byte == 0).filter(|name| !name.is_empty()) {
        if let Some(value) = rustix::fs::getxattr(path, name, &mut value[..]).ok().and_then(|end| value.get(..end)) {
            let _ = rustix::fs::fsetxattr(to, name, value, rustix::fs::XattrFlags::empty());
        }
    }
    Ok(())
}

#[cfg(not(unix))]
fn has_other_names(_: &fs::Metadata) -> bool {
    false
}

#[cfg(not(unix))]
fn copy_owner_and_attributes(_: &Path, _: &fs::Metadata, _: &File) -> io::Result<()> {
    Ok(())
}

/// Whether git tracks the file that the path leads to. Absent if it lies in a repository and git cannot tell.
pub(crate) fn is_tracked(path: &Path) -> Option<bool> {
    let target = real(path);
    let (folder, name) = (target.parent()?, target.file_name()?);
    if !folder.ancestors().any(|above| above.join(".git").exists()) {
        return Some(false);
    }
    let mut git = Command::new("git");
    // The gateway has no console, so Windows would open one for git unless it is told CREATE_NO_WINDOW.
    #[cfg(windows)]
    std::os::windows::process::CommandExt::creation_flags(&mut git, 0x0800_0000);
    // A repository's own settings can name a program for git to run as its file monitor.
    let mut git = git
        .args(["-c", "core.fsmonitor=false", "--literal-pathspecs", "ls-files", "--error-unmatch", "--"])
        .arg(name)
        .current_dir(folder)
        .env_remove("GIT_DIR")
        .env_remove("GIT_WORK_TREE")
        .env_remove("GIT_INDEX_FILE")
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()
        .ok()?;
    let started = Instant::now();
    while git.try_wait().ok()?.is_none() && started.elapsed() < GIT_TIME {
        std::thread::sleep(Duration::from_millis(2));
    }
    let _ = git.kill();
    match git.wait().ok()?.code()? {
        0 => Some(true),
        1 => Some(false),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_write_is_abandoned_if_the_file_changed_meanwhile() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("mcp.json");
        fs::write(&path, "the client's edit").unwrap();
        assert!(!replace(&path, b"what was read", b"ours").unwrap());
        assert_eq!(fs::read(&path).unwrap(), b"the client's edit");
        assert_eq!(folder.path().read_dir().unwrap().count(), 1, "a draft was left behind");
    }
}
