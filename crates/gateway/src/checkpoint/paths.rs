//! Resolving paths as the system would, for the policy to judge.

use std::io::ErrorKind;
use std::path::{Component, Path, PathBuf};
use std::sync::LazyLock;
use std::time::Duration;

use toolbooth_policy::Resolved;
use toolbooth_store::Launch;

/// A dead network drive must not hold a call for ever. What is not resolved by then cannot be judged.
const PATIENCE: Duration = Duration::from_secs(3);
/// The system opens no longer one.
const LONGEST_PATH: usize = 4096;
const MAX_LINKS: usize = 40;

static HOME: LazyLock<Option<PathBuf>> = LazyLock::new(std::env::home_dir);

pub fn home() -> Option<&'static Path> {
    HOME.as_deref()
}

/// Those of the folders that can be a project: the home folder and what lies above it would allow everything.
pub fn project_of(folders: impl IntoIterator<Item = PathBuf>) -> Vec<PathBuf> {
    static REAL_HOME: LazyLock<Option<PathBuf>> = LazyLock::new(|| home()?.canonicalize().ok());
    let too_wide =
        |folder: &Path| [home(), REAL_HOME.as_deref()].into_iter().flatten().any(|home| home.starts_with(folder));
    let plain = folders.into_iter().filter_map(|folder| real_path(&folder, Disk::Foreign));
    plain.filter(|folder| folder.parent().is_some() && !too_wide(folder)).collect()
}

#[derive(Clone, Copy, PartialEq)]
enum Disk {
    Ours,
    /// A container's or another machine's, whose links we cannot see.
    Foreign,
}

pub async fn resolve(paths: Vec<PathBuf>, launch: Option<&Launch>) -> Resolved {
    if paths.is_empty() {
        return Resolved::new();
    }
    let disk = launch.map_or(Disk::Ours, disk_of);
    let resolving = tokio::task::spawn_blocking(move || {
        paths.into_iter().filter_map(|path| real_path(&path, disk).map(|real| (path, real))).collect()
    });
    tokio::time::timeout(PATIENCE, resolving).await.ok().and_then(Result::ok).unwrap_or_default()
}

pub fn is_own_disk(launch: &Launch) -> bool {
    disk_of(launch) == Disk::Ours
}

fn disk_of(launch: &Launch) -> Disk {
    let foreign = match launch {
        Launch::Local { command, .. } => {
            let program = command.first().and_then(|program| Path::new(program).file_stem()?.to_str());
            matches!(program, Some("docker" | "podman" | "nerdctl" | "ssh" | "kubectl"))
        }
        Launch::Remote { url, .. } => match url::Url::parse(url).ok().as_ref().and_then(url::Url::host) {
            Some(url::Host::Ipv4(address)) => !address.is_loopback(),
            Some(url::Host::Ipv6(address)) => !address.is_loopback(),
            host => host != Some(url::Host::Domain("localhost")),
        },
    };
    if foreign { Disk::Foreign } else { Disk::Ours }
}

/// Like `canonicalize`, but the end of the path need not exist, and a link to what does not exist is followed.
fn real_path(path: &Path, disk: Disk) -> Option<PathBuf> {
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
        if disk == Disk::Ours && matches!(component, Component::Normal(_)) {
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
            assert_eq!(real_path(&root.join(path), Disk::Ours), real.map(|real| root.join(real)), "{path}");
        }
        assert_eq!(real_path(&root.join("app/out/../file"), Disk::Foreign), Some(root.join("app/file")));
    }

    #[test]
    fn the_home_folder_and_what_is_above_it_are_no_project() {
        let home = home().unwrap();
        let folders = [home.into(), "/".into(), home.join("code/.."), home.join("code"), "relative".into()];
        assert_eq!(project_of(folders), [home.join("code")]);
    }
}
