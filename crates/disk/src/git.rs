//! Asking git, in a repository that may be anybody's. It must run nothing that the repository's settings name, take
//! no lock, and reach no network.

use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::{LazyLock, mpsc};
use std::time::Instant;

use toolbooth_effects::{Change, ChangeKind};

const LONGEST_OUTPUT: u64 = 4 << 20;
const MAX_FILTERS: usize = 64;
const SETTINGS: [(&str, &str); 4] = [
    ("core.fsmonitor", ""),
    ("core.hooksPath", "/dev/null"),
    ("protocol.allow", "never"),
    ("core.untrackedCache", "false"),
];

/// By its full path, so that a `git` inside the repository is never the one.
static PROGRAM: LazyLock<Option<PathBuf>> = LazyLock::new(|| {
    let name = format!("git{}", std::env::consts::EXE_SUFFIX);
    let folders = std::env::var_os("PATH")?;
    std::env::split_paths(&folders)
        .filter(|folder| folder.is_absolute())
        .map(|folder| folder.join(&name))
        .find(|git| git.is_file())
});

pub struct Git {
    pub work_tree: String,
    pub deadline: Instant,
}

impl Git {
    pub fn changes(&self) -> Option<Vec<Change>> {
        // To compare a file, git runs the filter that is set for it. Without one, such a file may count as changed.
        let names = self.run(&["config", "--list", "--name-only", "-z"], &[])?;
        let filters =
            names.split('\0').filter(|name| name.starts_with("filter.")).filter_map(|name| name.rsplit_once('.'));
        let off = |(filter, _)| {
            [("clean", ""), ("process", ""), ("required", "false")]
                .map(|(key, value)| (format!("{filter}.{key}"), value))
        };
        let off: Vec<(String, &str)> = filters.flat_map(off).collect();
        (off.len() <= 3 * MAX_FILTERS && !names.contains(char::REPLACEMENT_CHARACTER)).then_some(())?;
        // Looking into a submodule would run git there, with that one's filters.
        let status = [
            "status",
            "--porcelain",
            "-z",
            "--no-renames",
            "--untracked-files=all",
            "--ignored=matching",
            "--ignore-submodules=all",
        ];
        self.run(&status, &off)?.split_terminator('\0').map(|line| self.change(line)).collect()
    }

    fn change(&self, line: &str) -> Option<Change> {
        let kind = match *line.as_bytes() {
            [b'?', ..] => ChangeKind::Untracked,
            [b'!', ..] => ChangeKind::Ignored,
            [staged, unstaged, ..] => ChangeKind::Tracked {
                is_staged: staged != b' ',
                is_unstaged: unstaged != b' ',
                is_gone: matches!((staged, unstaged), (b' ', b'D') | (b'D', b' ')),
            },
            _ => return None,
        };
        Some(Change { path: format!("{}/{}", self.work_tree, line.get(3..)?.trim_end_matches('/')), kind })
    }

    pub fn commits_beyond(&self, tip: &str, base: &str) -> Option<usize> {
        (!tip.starts_with('-') && !base.starts_with('-')).then_some(())?;
        self.run(&["rev-list", "--count", tip, "--not", base, "--remotes", "--"], &[])?.trim().parse().ok()
    }

    pub fn has_stashes(&self) -> Option<bool> {
        Some(!self.run(&["for-each-ref", "--format=%(refname)", "refs/stash"], &[])?.is_empty())
    }

    fn run(&self, arguments: &[&str], more: &[(String, &str)]) -> Option<String> {
        // Otherwise git would look in the folders around it, and answer for another repository.
        Path::new(&self.work_tree).join(".git").symlink_metadata().ok()?;
        let mut command = Command::new(PROGRAM.as_ref()?);
        for (name, _) in std::env::vars_os().filter(|(name, _)| name.to_string_lossy().starts_with("GIT_")) {
            command.env_remove(name);
        }
        // `-c` cannot carry a name with `=` in it, so such a filter could not be turned off.
        for (key, value) in SETTINGS.into_iter().chain(more.iter().map(|(key, value)| (key.as_str(), *value))) {
            (!key.contains('=')).then_some(())?;
            command.arg("-c").arg(format!("{key}={value}"));
        }
        command.args(["--no-optional-locks", "--no-pager", "--git-dir=.git", "--work-tree=."]).args(arguments);
        command.envs([("GIT_NO_LAZY_FETCH", "1"), ("GIT_ALLOW_PROTOCOL", "none"), ("GIT_TERMINAL_PROMPT", "0")]);
        #[cfg(windows)]
        std::os::windows::process::CommandExt::creation_flags(&mut command, 0x0800_0000); // CREATE_NO_WINDOW
        let mut child = command
            .current_dir(&self.work_tree)
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .ok()?;
        let (output, (sender, receiver)) = (child.stdout.take(), mpsc::channel());
        let reading = std::thread::Builder::new().spawn(move || {
            let mut bytes = Vec::new();
            let length = output.and_then(|output| output.take(LONGEST_OUTPUT).read_to_end(&mut bytes).ok());
            sender.send(length.filter(|&length| (length as u64) < LONGEST_OUTPUT).map(|_| bytes))
        });
        let bytes = reading
            .ok()
            .and_then(|_| receiver.recv_timeout(self.deadline.saturating_duration_since(Instant::now())).ok()?);
        if bytes.is_none() {
            let _ = child.kill();
        }
        child.wait().ok().filter(|status| status.success())?;
        Some(String::from_utf8_lossy(&bytes?).into_owned())
    }
}
