//! Following a path's links, and keeping each, so that the same name leads to the same place inside the sandbox.

use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};

/// As in Linux.
const MAX_LINKS: usize = 40;

/// What each link says, by its own real path.
pub type Links = BTreeMap<PathBuf, PathBuf>;

/// The real path, if there is one.
pub fn follow(path: &Path, links: &mut Links) -> Option<PathBuf> {
    let (mut real, mut rest, mut followed) = (PathBuf::new(), path.to_owned(), 0);
    loop {
        let mut parts = rest.components();
        let Some(part) = parts.next() else { return real.is_absolute().then_some(real) };
        let mut after = parts.as_path().to_owned();
        match part {
            Component::CurDir => {}
            Component::ParentDir => _ = real.pop(),
            Component::RootDir | Component::Prefix(_) => real.push(part),
            Component::Normal(name) => {
                real.push(name);
                if real.symlink_metadata().ok()?.is_symlink() {
                    followed = Some(followed + 1).filter(|&count| count <= MAX_LINKS)?;
                    let target = real.read_link().ok()?;
                    after = target.join(after);
                    links.insert(real.clone(), target);
                    real.pop();
                }
            }
        }
        rest = after;
    }
}
