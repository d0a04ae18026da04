//! A copy of the state folder that a gateway can start from. It appears only once it is whole.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use tempfile::TempDir;
use toolbooth_api::{Error, ErrorCode, Result};
use toolbooth_catalogue::Catalogue;
use toolbooth_os::{make_private, open_plain};

/// What only a running gateway needs, what is copied in another way, and the sandboxes' homes. A confined server
/// could swap a folder of those for a link while it is read, and so have the user's files copied to it.
const LEFT_OUT: [&str; 13] = [
    "run",
    "running",
    "reserve",
    "stopped",
    "gateway.lock",
    "start.lock",
    "gateway.log",
    "gateway.log.old",
    "webview",
    "clients/lock",
    "clients/journal.json",
    "undo",
    "sandboxes",
];

pub struct Backup {
    target: PathBuf,
    draft: TempDir,
}

impl Backup {
    /// It blocks.
    pub fn begin(state: &Path, target: PathBuf) -> Result<Self> {
        let shown = target.display();
        let Some(parent) = target.parent().filter(|_| target.is_absolute()) else {
            return Err(Error::invalid(format!("`{shown}` is not the whole path of a folder.")));
        };
        if target.symlink_metadata().is_ok() {
            return Err(Error::new(ErrorCode::Conflict, format!("{shown} already exists. Name a new folder.")));
        }
        let real = |path: &Path| path.canonicalize().map_err(|error| unwritable(&target, error));
        let (parent, state) = (real(parent)?, real(state)?);
        let copied =
            state.read_dir().into_iter().flatten().flatten().filter_map(|entry| entry.path().canonicalize().ok());
        if copied.chain([state.clone()]).any(|folder| parent.starts_with(folder)) {
            return Err(Error::invalid(format!("{shown} is in Toolbooth's own folder. Choose another.")));
        }
        let draft =
            TempDir::with_prefix_in(".toolbooth-backup-", parent).map_err(|error| unwritable(&target, error))?;
        make_private(draft.path()).map_err(|error| unwritable(&target, error))?;
        Ok(Self { target, draft })
    }

    /// Where the files saved for undo go, before `finish`. None of them is then for a call that the history lacks.
    pub fn undo_folder(&self) -> PathBuf {
        self.draft.path().join("undo")
    }

    pub async fn finish(self, catalogue: &Catalogue) -> Result<()> {
        let Self { target, draft } = self;
        let failed = |error: &dyn std::fmt::Display| Error::failed(format!("No backup was made. {error}"));
        // No server or policy changes between the copy of the files and the moment that the database's shows.
        let turn = catalogue.turn().await;
        let (from, to) = (catalogue.home.path().to_owned(), draft.path().to_owned());
        let copying = tokio::task::spawn_blocking(move || copy(&from, &to, Path::new("")));
        copying.await.map_err(|error| failed(&error))?.map_err(|error| failed(&error))?;
        let (begun, has_begun) = tokio::sync::oneshot::channel::<()>();
        let database = draft.path().join(catalogue.home.database().file_name().unwrap_or_default());
        let release = async move {
            let _ = has_begun.await;
            drop(turn);
        };
        let (copied, ()) = tokio::join!(catalogue.store.back_up(database, move || drop(begun)), release);
        copied.map_err(|error| failed(&error))?;
        let publish = move || {
            let flush = |folder: &Path| if cfg!(unix) { File::open(folder)?.sync_all() } else { Ok(()) };
            let moved = flush(draft.path()).and_then(|()| fs::rename(draft.path(), &target));
            moved.and_then(|()| target.parent().map_or(Ok(()), flush)).map_err(|error| unwritable(&target, error))
        };
        tokio::task::spawn_blocking(publish).await.map_err(Error::failed)?
    }
}

fn unwritable(target: &Path, error: io::Error) -> Error {
    let cause = match error.kind() {
        io::ErrorKind::NotFound => "the folder above it does not exist. Make that, or choose another place".into(),
        _ => format!("{error}. Choose another place, or make room"),
    };
    Error::failed(format!("{} cannot be written: {cause}.", target.display()))
}

/// Copies what is in the folder `below` of the state folder. What a link leads to takes its place.
fn copy(state: &Path, backup: &Path, below: &Path) -> Result<(), String> {
    let describe = |path: &Path, error: io::Error| {
        format!("{} cannot be copied: {error}. Mend that, or make room.", state.join(path).display())
    };
    for entry in state.join(below).read_dir().map_err(|error| describe(below, error))? {
        let name = below.join(entry.map_err(|error| describe(below, error))?.file_name());
        let is_database = name.as_os_str().as_encoded_bytes().starts_with(b"toolbooth.db");
        if is_database || LEFT_OUT.iter().any(|left| name == Path::new(left)) {
            continue;
        }
        let (from, to) = (state.join(&name), backup.join(&name));
        // The policies may be among the user's dotfiles. A deeper link to a folder could lead in a circle.
        if from.is_dir() && (!from.is_symlink() || below == Path::new("")) {
            make_private(&to).map_err(|error| describe(&name, error))?;
            copy(state, backup, &name)?;
        } else if from.is_file() {
            // A draft may be gone by now.
            let copied = copy_file(&from, &to).or_else(|error| if from.exists() { Err(error) } else { Ok(()) });
            copied.map_err(|error| describe(&name, error))?;
        }
    }
    Ok(())
}

fn copy_file(from: &Path, to: &Path) -> io::Result<()> {
    let (mut source, mut options) = (open_plain(from)?, File::options());
    #[cfg(unix)]
    {
        use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
        // The launcher must stay a program.
        options.mode(0o600 | source.metadata()?.mode() & 0o100);
    }
    let mut copy = options.write(true).create_new(true).open(to)?;
    io::copy(&mut source, &mut copy)?;
    copy.sync_all()
}
