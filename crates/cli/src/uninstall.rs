//! `uninstall`: takes Toolbooth out of every client and out of the login, and deletes its data if the user says so.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context as _, Result, anyhow};
use toolbooth_api::{Client, GetStatus, Home, Selection, autostart, start};
use toolbooth_sandbox::Site;

use crate::{Context, clients, gateway};

const PATIENCE: Duration = Duration::from_secs(3);

/// The state folder may be one that the user also keeps other things in, so only these go.
const OWN_FILES: &[&str] = &[
    "toolbooth.made",
    "gateway.log.old",
    "bin/toolbooth",
    "bin/toolbooth.exe",
    "bin/toolbooth.old",
    "bin/origin",
    "clients/backups",
    "clients/state.json",
    "clients/state.broken.json",
    "clients/journal.json",
    "clients/lock",
    "connected",
    "desktop",
    "digests.json",
];
const OWN_FOLDERS: [&str; 4] = ["bin", "clients", "secrets", "run"];

#[derive(clap::Args)]
pub struct Arguments {
    /// Delete the policies, history, backups and stored secrets without asking
    #[arg(long)]
    delete_data: bool,
    /// Keep them without asking. The files saved for undo are always deleted
    #[arg(long, conflicts_with = "delete_data")]
    keep_data: bool,
}

pub async fn run(context: &Context, Arguments { delete_data, keep_data }: Arguments) -> Result<()> {
    let folder = context.home.path();
    let has_data = folder.exists();
    // Restoring writes backups, and the disk may be full.
    let had_reserve = std::fs::remove_file(context.home.reserve()).is_ok();
    let restored = clients::restore(context, &Selection::default(), false).await;
    // For as long as the data stays, a gateway may have to start again.
    if had_reserve {
        start::fill_reserve(&context.home);
    }
    if autostart::turn_off()? {
        context.tell("Toolbooth no longer starts at login.");
    }
    restored
        .context("Toolbooth is still in use, so it keeps running and keeps its data. Mend this and run it again")?;

    let delete = !has_data || delete_data || (!keep_data && !context.json && asks_to_delete(folder));
    if delete {
        clients::check_nothing_is_owed(context)?;
    }
    let in_use = delete && has_connections(&context.home).await;
    gateway::stop(&context.home).await?;
    // They are not redacted, and without a gateway nothing would ever expire them.
    if remove(&folder.join("undo"))? {
        context.tell("The files that were saved for undo are deleted.");
    }
    if delete {
        // The state folder says which of the keychain's entries are ours, so it stays for as long as one of them does.
        toolbooth_auth::forget_secrets(&context.home).await.map_err(|cause| {
            anyhow!("Your clients are restored, but your data stays, since a stored secret cannot be deleted. {cause}")
        })?;
        delete_files(&context.home, in_use)?;
    }
    let (place, rest) = (folder.display(), folder.exists());
    context.tell(&match (delete, rest) {
        (false, _) => format!("Your data stays in {place}. `toolbooth uninstall --delete-data` deletes it."),
        (true, true) => {
            format!("Your data is deleted. Remove what is left in {place} once your clients have restarted.")
        }
        (true, false) => "No data is left.".into(),
    });
    context.tell("You can now quit the app and remove the program.");
    Ok(())
}

/// Without a terminal there is nobody to ask, and the data stays.
fn asks_to_delete(folder: &Path) -> bool {
    let question = format!("Also delete the policies, history, backups and stored secrets in {}?", folder.display());
    clients::ask(&question).unwrap_or(false)
}

/// It starts no gateway, since one that cannot start is a reason to uninstall.
async fn has_connections(home: &Home) -> bool {
    let status = async { Client::connect(home).await?.call(GetStatus {}).await };
    matches!(tokio::time::timeout(PATIENCE, status).await, Ok(Ok(status)) if status.connections > 0)
}

/// With its log, its backups from before a migration and the damaged ones that were set aside.
fn databases(home: &Home) -> Vec<PathBuf> {
    let database = home.database();
    let endings = ["-wal", "-shm", ".partial", ".is-damaged", ".damaged-", ".before-version-"];
    let is_own = |path: &PathBuf| {
        let ending = path.as_os_str().as_encoded_bytes().strip_prefix(database.as_os_str().as_encoded_bytes());
        ending.is_some_and(|ending| ending.is_empty() || endings.iter().any(|own| ending.starts_with(own.as_bytes())))
    };
    home.path().read_dir().into_iter().flatten().flatten().map(|file| file.path()).filter(is_own).collect()
}

fn delete_files(home: &Home, in_use: bool) -> Result<()> {
    let sockets = home.control_socket().parent().map(Path::to_owned);
    let named = [home.reserve(), home.policies(), home.log(), home.gateway_lock(), home.start_lock()];
    // Without the marker, a connector that still runs would start the gateway again.
    let marker = (!in_use).then(|| home.stop_marker());
    let stale_sockets = [home.control_socket(), home.connector_socket()];
    let others = OWN_FILES.iter().map(|name| home.path().join(name));
    for path in databases(home).into_iter().chain(named).chain(stale_sockets).chain(marker).chain(others) {
        remove(&path)?;
    }
    toolbooth_sandbox::erase(&Site::new(home.path(), &home.control_socket(), PathBuf::new()));
    // An app that is still open goes on writing here, which must not undo an uninstall that is otherwise done.
    let _ = remove(&home.path().join("webview"));
    for folder in OWN_FOLDERS.map(|name| home.path().join(name)).into_iter().chain(sockets).chain([home.path().into()])
    {
        // This fails for one that still holds something, which then is not ours to delete.
        let _ = std::fs::remove_dir(folder);
    }
    Ok(())
}

/// Returns whether anything was there. A link goes, and what it leads to stays.
fn remove(path: &Path) -> Result<bool> {
    let removed = match path.symlink_metadata() {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => return Ok(false),
        Ok(found) if found.is_dir() => std::fs::remove_dir_all(path),
        _ => std::fs::remove_file(path),
    };
    removed.map(|()| true).with_context(|| format!("{} cannot be deleted. Delete it by hand", path.display()))
}
