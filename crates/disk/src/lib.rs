//! The real disk, as `toolbooth-effects` asks about it. Nothing here writes.
//!
//! A look at a dead network drive can block for as long as the system lets it, so the caller needs a thread and a
//! time limit of its own. Once the time here is up, every further look answers "cannot tell" at once,
//! but for following links: a slow git must not hide where a path leads.

mod git;
mod links;

use std::cell::Cell;
use std::io::Read;
use std::path::Path;
use std::time::{Duration, Instant};

use toolbooth_effects::{Change, Disk, Entry, Place};
use toolbooth_risk::secrets;

use links::{is_absent, real_path};
pub use links::{is_shared, resolve};

const LARGEST_TEXT: u64 = 512 * 1024;
/// For one call in all.
const MAX_NAMES: usize = 50_000;
const MAX_TEXT: u64 = 8 << 20;

/// For one call.
pub struct RealDisk {
    deadline: Instant,
    names_left: Cell<usize>,
    text_left: Cell<u64>,
}

impl RealDisk {
    pub fn new(patience: Duration) -> Self {
        Self { deadline: Instant::now() + patience, names_left: Cell::new(MAX_NAMES), text_left: Cell::new(MAX_TEXT) }
    }

    fn at<'a>(&self, path: &'a str) -> Option<&'a Path> {
        local(path).filter(|_| Instant::now() < self.deadline)
    }

    fn git(&self, work_tree: &str) -> Option<git::Git> {
        self.at(work_tree)?;
        Some(git::Git { work_tree: work_tree.into(), deadline: self.deadline })
    }
}

fn local(path: &str) -> Option<&Path> {
    Some(Path::new(path)).filter(|path| path.is_absolute() && !is_shared(path))
}

impl Disk for RealDisk {
    fn entry(&self, path: &str) -> Entry {
        match self.at(path).map(Path::metadata) {
            Some(Ok(found)) if found.is_dir() => Entry::Folder,
            Some(Ok(found)) => Entry::File { bytes: found.len() },
            Some(Err(error)) if is_absent(&error) => Entry::Absent,
            _ => Entry::Unknown,
        }
    }

    fn real(&self, path: &str) -> Option<String> {
        real_path(local(path)?, true).map(|real| Place::spell(&real))
    }

    fn list(&self, folder: &str) -> Option<Vec<(String, bool)>> {
        let mut names = Vec::new();
        for entry in self.at(folder)?.read_dir().ok()? {
            self.names_left.set(self.names_left.get().checked_sub(1)?);
            let entry = entry.ok()?;
            names.push((entry.file_name().to_string_lossy().into_owned(), entry.file_type().ok()?.is_dir()));
        }
        names.sort_unstable();
        Some(names)
    }

    fn text(&self, file: &str) -> Option<String> {
        let (mut bytes, most) = (Vec::new(), LARGEST_TEXT.min(self.text_left.get()));
        let file = toolbooth_os::open_plain(self.at(file)?).ok()?;
        (file.metadata().ok()?.len() <= most).then_some(())?;
        let length = file.take(most + 1).read_to_end(&mut bytes).ok()? as u64;
        self.text_left.set(self.text_left.get().saturating_sub(length));
        (length <= most && !bytes.contains(&0)).then(|| String::from_utf8_lossy(&bytes).into_owned())
    }

    fn holds_secret(&self, file: &str) -> Option<bool> {
        if self.entry(file) == Entry::Absent {
            return None;
        }
        let text = self.text(file)?;
        // JSON, TOML, YAML and `.npmrc` all come down to names that are followed by their values.
        let pieces = text.split(['\n', ',', '{', '}']).filter_map(|piece| {
            piece.split_once('=').filter(|(name, _)| !name.contains("\":")).or(piece.split_once(':'))
        });
        let bare = |text| str::trim_matches(text, [' ', '\t', '\r', '"', '\'']);
        let named = pieces.map(|(name, value)| (bare(name).rsplit([':', ' ']).next().unwrap_or_default(), bare(value)));
        let named = named.filter(|(_, value)| !value.ends_with('$'));
        let words: Vec<String> = text.split('"').skip(1).step_by(2).map(Into::into).collect();
        Some(secrets::find(&text).is_some() || !secrets::in_entry(named, &words).is_empty())
    }

    fn changes(&self, work_tree: &str) -> Option<Vec<Change>> {
        self.git(work_tree)?.changes()
    }

    fn commits_beyond(&self, work_tree: &str, tip: &str, base: &str) -> Option<usize> {
        self.git(work_tree)?.commits_beyond(tip, base)
    }

    fn has_stashes(&self, work_tree: &str) -> Option<bool> {
        self.git(work_tree)?.has_stashes()
    }

    /// Read from the file, since most of git's commands ask, and starting a program for each would be slow.
    fn branch(&self, work_tree: &str) -> Option<String> {
        let own = Path::new(work_tree).join(".git");
        let folder = match self.text(&Place::spell(&own)) {
            Some(link) => Path::new(work_tree).join(link.strip_prefix("gitdir:")?.trim()),
            None => own,
        };
        Some(self.text(&Place::spell(&folder.join("HEAD")))?.strip_prefix("ref: refs/heads/")?.trim().into())
    }
}
