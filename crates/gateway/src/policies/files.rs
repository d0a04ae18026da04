//! Reading and writing policy files.

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::Path;

use toolbooth_policy::MAX_POLICY_BYTES;

/// Reads just past the size limit, which is enough for the parser to refuse a larger file.
pub fn read_bounded(source: impl Read) -> io::Result<Vec<u8>> {
    let mut content = Vec::new();
    source.take(MAX_POLICY_BYTES as u64 + 1).read_to_end(&mut content)?;
    Ok(content)
}

/// It will not wait on a pipe.
pub fn read(path: &Path) -> io::Result<Vec<u8>> {
    if path.metadata()?.is_file() { read_bounded(File::open(path)?) } else { Err(io::Error::other("it is not a file")) }
}

/// Replaces the file in one step. A link stays a link, and permissions stay.
pub fn write(path: &Path, content: &[u8]) -> io::Result<()> {
    let target = path.canonicalize().unwrap_or_else(|_| path.into());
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

/// Before the file is replaced: what is in it but in no revision is the user's work, and is kept beside it.
pub fn keep_unsaved(path: &Path, saved: &[u8]) -> io::Result<()> {
    match read(path) {
        Ok(content) if !content.is_empty() && content != saved => {
            std::fs::copy(path, path.with_added_extension(format!("unsaved-{}", toolbooth_store::now()))).map(drop)
        }
        _ => Ok(()),
    }
}
