//! Where the launcher, the copy of the program that clients start, came from.

use std::io::Read;
use std::path::{Path, PathBuf};

/// The name of the file beside the launcher that holds the installed program's path.
pub const ORIGIN: &str = "origin";
const LONGEST_PATH: u64 = 32 << 10;

/// The installed program, if `program` is the launcher and Toolbooth is still installed.
///
/// The gateway should start from there: it may have been upgraded, and the app lies beside it.
pub fn origin(program: &Path) -> Option<PathBuf> {
    let note = crate::file::open_plain(&program.with_file_name(ORIGIN)).ok()?;
    let origin = PathBuf::from(std::io::read_to_string(note.take(LONGEST_PATH)).ok()?);
    (origin.is_absolute() && origin.file_name() == program.file_name() && origin.is_file()).then_some(origin)
}
