//! Makes room in a server's private home for a dot-folder that it failed to make in the user's.

use std::path::{Component, Path, PathBuf};

use rustix::fs::CWD;

use super::root::{make, open};
use crate::private::SHARED_FOLDERS;
use crate::site::{Site, home};

/// Node reports a folder that it could not make as missing.
const SIGNS: [&str; 3] = ["read-only file system", "erofs", "mkdir"];

/// Whether a folder was made, so that another start may succeed. `last_lines` are the server's own words, and win it
/// nothing of the user's.
pub fn make_room(site: &Site, server_id: &str, last_lines: &str) -> bool {
    let private_home = site.private_home(server_id);
    let homes = [std::env::home_dir().unwrap_or_default(), home()].map(|home| format!("{}/", home.display()));
    let lines = last_lines.lines().filter(|line| SIGNS.iter().any(|sign| line.to_lowercase().contains(sign)));
    let mut names = lines.filter_map(|line| homes.iter().find_map(|home| wanted(line.split_once(home)?.1)));
    let Some(name) = names.find(|name| private_home.join(name).symlink_metadata().is_err()) else { return false };
    open(CWD, &private_home).is_ok_and(|folder| make(&folder, &name, true).is_ok())
}

/// The folder that the server would have to itself, of a path in the home at the start of this text.
fn wanted(text: &str) -> Option<PathBuf> {
    let path = Path::new(text.split(|letter: char| letter.is_whitespace() || "'\"`:,)‘’".contains(letter)).next()?);
    let is_plain = text.starts_with('.') && path.components().all(|part| matches!(part, Component::Normal(_)));
    let is_shared = |folder: &Path| SHARED_FOLDERS.iter().any(|shared| Path::new(shared).starts_with(folder));
    let own = path.ancestors().take_while(|folder| !is_shared(folder)).last().filter(|_| is_plain)?;
    let is_file = own == path && (own.extension().is_some() || own.to_string_lossy().ends_with("rc"));
    (!is_file).then(|| own.into())
}
