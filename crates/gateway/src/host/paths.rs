//! Resolving paths as the system would, for the policy to judge.

use std::io::ErrorKind;
use std::path::{Component, Path, PathBuf};

use toolbooth_policy::Resolved;

/// The system opens no longer one.
const LONGEST_PATH: usize = 4096;
const MAX_LINKS: usize = 40;

/// It blocks on the disk. The links of a container or another machine cannot be followed.
pub fn resolve(paths: Vec<PathBuf>, follows_links: bool) -> Resolved {
    paths.into_iter().filter_map(|path| real_path(&path, follows_links).map(|real| (path, real))).collect()
}

/// Like `canonicalize`, but the end of the path need not exist, and a link to what does not exist is followed.
fn real_path(path: &Path, follows_links: bool) -> Option<PathBuf> {
    if path.as_os_str().len() > LONGEST_PATH {
        return None;
    }
    let (mut real, mut rest, mut links) = (PathBuf::new(), path.is_absolute().then(|| path.to_owned())?, 0);
    while let Some(component) = rest.components().next() {
        let mut after: PathBuf = rest.components().skip(1).collect();
        match component {
            Component::CurDir => {}
            Component::ParentDir => drop(real.pop()),
            _ => real.push(component),
        }
        if follows_links && matches!(component, Component::Normal(_)) && !toolbooth_disk::is_shared(&real) {
            match real.symlink_metadata() {
                // Links such as /proc/self lead somewhere else for the server than they do for us.
                Ok(found) if found.is_symlink() && (links == MAX_LINKS || real.starts_with("/proc")) => return None,
                Ok(found) if found.is_symlink() => {
                    (after, links) = (real.read_link().ok()?.join(after), links + 1);
                    real.pop();
                }
                // Where case is ignored, this gives the spelling on disk.
                Ok(_) if !cfg!(target_os = "linux") => real = real.canonicalize().ok()?,
                Err(error) if !matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => return None,
                _ => {}
            }
        }
        rest = after;
    }
    Some(real)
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
            assert_eq!(real_path(&root.join(path), true), real.map(|real| root.join(real)), "{path}");
        }
        assert_eq!(real_path(&root.join("app/out/../file"), false), Some(root.join("app/file")));
    }
}
