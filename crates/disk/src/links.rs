//! Resolving paths as the system would.

use std::io::ErrorKind;
use std::path::{Component, Path, PathBuf};

use toolbooth_policy::Resolved;

/// The system opens no longer one.
const LONGEST_PATH: usize = 4096;
const MAX_LINKS: usize = 40;

/// It blocks on the disk. The links of a container or another machine cannot be followed.
pub fn resolve(paths: Vec<PathBuf>, follows_links: bool) -> Resolved {
    let openable = paths.into_iter().filter(|path| path.as_os_str().len() <= LONGEST_PATH);
    openable.filter_map(|path| real_path(&path, follows_links).map(|real| (path, real))).collect()
}

/// Like `canonicalize`, but the end of the path need not exist, and a link to what does not exist is followed.
pub fn real_path(path: &Path, follows_links: bool) -> Option<PathBuf> {
    let parts = |path: &Path| path.components().rev().map(|part| PathBuf::from(part.as_os_str())).collect::<Vec<_>>();
    let (mut real, mut waiting, mut links) = (PathBuf::new(), parts(Some(path).filter(|path| path.is_absolute())?), 0);
    let mut may_look = follows_links && !is_shared(path);
    while let Some(part) = waiting.pop() {
        match part.components().next()? {
            Component::CurDir => {}
            Component::ParentDir => drop(real.pop()),
            Component::Prefix(_) | Component::RootDir => real.push(part),
            Component::Normal(name) => {
                real.push(name);
                if !may_look {
                    continue;
                }
                match real.symlink_metadata() {
                    // Links such as /proc/self lead somewhere else for the server than they do for us.
                    Ok(found) if found.is_symlink() && (links == MAX_LINKS || real.starts_with("/proc")) => {
                        return None;
                    }
                    Ok(found) if found.is_symlink() => {
                        let target = real.read_link().ok()?;
                        may_look = !is_shared(&target);
                        waiting.extend(parts(&target));
                        links += 1;
                        real.pop();
                    }
                    // Where case is ignored, this gives the spelling on disk.
                    Ok(_) if !cfg!(target_os = "linux") => real = real.canonicalize().ok()?,
                    Err(error) if !is_absent(&error) => return None,
                    _ => {}
                }
            }
        }
    }
    Some(real)
}

/// Merely looking at `\\host\share` would offer that host the user's credentials on Windows.
pub fn is_shared(path: &Path) -> bool {
    use std::path::Prefix::{Disk, VerbatimDisk};
    matches!(path.components().next(), Some(Component::Prefix(prefix)) if !matches!(prefix.kind(), Disk(_) | VerbatimDisk(_)))
}

pub fn is_absent(error: &std::io::Error) -> bool {
    matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory)
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::symlink;

    use super::*;

    #[test]
    fn links_are_followed_before_parents_and_past_what_exists() {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().canonicalize().unwrap();
        std::fs::create_dir_all(root.join("app")).unwrap();
        std::fs::create_dir_all(root.join("other/deep")).unwrap();
        for (link, target) in [("out", "../other/deep"), ("dangling", "../other/new"), ("loop", "loop")] {
            symlink(target, root.join("app").join(link)).unwrap();
        }
        for (path, real) in [
            ("app/new/deep/../file", Some("app/new/file")),
            ("app/out/new", Some("other/deep/new")),
            ("app/out/../file", Some("other/file")),
            ("app/missing/../out/file", Some("other/deep/file")),
            ("app/dangling", Some("other/new")),
            ("app/loop/file", None),
            (&"a/../".repeat(100_000), None),
        ] {
            assert_eq!(
                resolve(vec![root.join(path)], true).into_values().next(),
                real.map(|real| root.join(real)),
                "{path}"
            );
        }
        assert_eq!(real_path(&root.join("app/out/../file"), false), Some(root.join("app/file")));
    }
}
