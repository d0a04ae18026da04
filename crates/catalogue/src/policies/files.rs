//! Reading and writing policy files.

use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use toolbooth_os::open_plain;
use toolbooth_policy::MAX_POLICY_BYTES;

/// Reads just past the size limit, which is enough for the parser to refuse a larger file.
pub fn read_bounded(source: impl Read) -> io::Result<Vec<u8>> {
    let mut content = Vec::new();
    source.take(MAX_POLICY_BYTES as u64 + 1).read_to_end(&mut content)?;
    Ok(content)
}

/// It will not wait on a pipe, nor follow a link to the database.
pub fn read(path: &Path) -> io::Result<Vec<u8>> {
    read_bounded(open_plain(path)?)
}

/// Replaces the file in one step. A link stays a link, and permissions stay.
pub fn write(path: &Path, content: &[u8]) -> io::Result<()> {
    let target = path.canonicalize().unwrap_or_else(|_| path.into());
    // What may not be read, such as the database behind a link, may not be replaced either.
    if target.exists() {
        open_plain(&target)?;
    }
    let folder = target.parent().ok_or(io::ErrorKind::NotFound)?;
    std::fs::create_dir_all(folder)?;
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    file.write_all(content)?;
    if let Ok(old) = target.metadata() {
        file.as_file().set_permissions(old.permissions())?;
    }
    file.as_file().sync_data()?;
    file.persist(&target)?;
    Ok(())
}

/// The first release read more encodings. A file that holds its revision in one of them is written again, after a copy.
pub fn rewrite_as_utf8(path: &Path, content: &[u8], revision: &[u8]) -> bool {
    toolbooth_policy::upgraded(content.to_vec()) == revision
        && keep_unsaved(path, [revision; 2]).and_then(|_| write(path, revision)).is_ok()
}

/// Before the file is replaced: unless it holds one of `known`, it is the user's work, and is copied to the path returned.
pub fn keep_unsaved(path: &Path, known: [&[u8]; 2]) -> io::Result<Option<PathBuf>> {
    let content = match read(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
        content => content?,
    };
    if content.is_empty() || known.contains(&content.as_slice()) {
        return Ok(None);
    }
    let mut copy = tempfile::NamedTempFile::new_in(path.parent().ok_or(io::ErrorKind::NotFound)?)?;
    io::copy(&mut open_plain(path)?, &mut copy)?;
    copy.as_file().sync_data()?;
    let kept = path.with_added_extension(format!("unsaved-{}", toolbooth_store::now()));
    copy.persist_noclobber(&kept)?;
    Ok(Some(kept))
}
