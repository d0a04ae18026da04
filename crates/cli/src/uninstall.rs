//! `uninstall`: takes Toolbooth out of every client and out of the login, and deletes its data if the user says so.

use std::io::{ErrorKind, IsTerminal};
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result};
use toolbooth_api::{Home, ListServers, RemoveServer, Selection};
use toolbooth_clients::Machine;

use crate::{Context, clients, gateway, output};

/// The state folder may be one that the user also keeps other things in, so only these go.
const OWN_FILES: [&str; 12] = [
    "toolbooth.db-wal",
    "toolbooth.db-shm",
    "gateway.log.old",
    "bin/toolbooth",
    "bin/toolbooth.exe",
    "bin/toolbooth.old",
    "bin/origin",
    "clients/backups",
    "clients/state.json",
    "clients/state.broken.json",
    "clients/lock",
    "connected",
];
const OWN_FOLDERS: [&str; 4] = ["bin", "clients", "secrets", "run"];

#[derive(clap::Args)]
pub struct Arguments {
    /// Delete the policies, history, backups and stored secrets without asking
    #[arg(long)]
    delete_data: bool,
    /// Keep them without asking
    #[arg(long, conflicts_with = "delete_data")]
    keep_data: bool,
}

pub async fn run(context: &Context, Arguments { delete_data, keep_data }: Arguments) -> Result<()> {
    let folder = context.home.path();
    let has_data = folder.exists();
    let restored = clients::restore(context, &Selection::default(), false).await;
    for entry in login_entries(&Machine::this()?) {
        if remove(&entry)? {
            context.tell("Toolbooth no longer starts at login.");
        }
    }
    restored
        .context("Toolbooth is still in use, so it keeps running and keeps its data. Mend this and run it again")?;

    let delete = !has_data || delete_data || (!keep_data && !context.json && asks_to_delete(folder));
    let in_use = delete && context.home.database().exists() && remove_servers(context).await;
    gateway::stop(&context.home).await?;
    if delete {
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

/// Where the app registers itself to start at login.
fn login_entries(machine: &Machine) -> Vec<PathBuf> {
    if cfg!(target_os = "macos") {
        return vec![machine.home.join("Library/LaunchAgents/app.toolbooth.desktop.plist")];
    }
    let moved = machine.variables.get("XDG_CONFIG_HOME").map(PathBuf::from).filter(|folder| folder.is_absolute());
    moved
        .into_iter()
        .chain([machine.home.join(".config")])
        .map(|folder| folder.join("autostart/toolbooth.desktop"))
        .collect()
}

/// Without a terminal there is nobody to ask, and the data stays.
fn asks_to_delete(folder: &Path) -> bool {
    if !std::io::stdin().is_terminal() {
        return false;
    }
    let place = output::safe(&folder.display().to_string());
    output::raw(&format!("Also delete the policies, history, backups and stored secrets in {place}? [y/N] "));
    let mut answer = String::new();
    std::io::stdin().read_line(&mut answer).is_ok() && ["y", "yes"].contains(&answer.trim().to_lowercase().as_str())
}

/// Only the gateway can take secrets out of the keychain. Returns whether any client was still connected.
async fn remove_servers(context: &Context) -> bool {
    let remove = async {
        let gateway = context.gateway().await?;
        let servers = gateway.call(ListServers {}).await?;
        for server in &servers {
            if let Err(error) = gateway.call(RemoveServer { server: server.name.clone() }).await {
                output::warn(&format!("`{}`: {error}", server.name));
            }
        }
        anyhow::Ok(servers.iter().any(|server| server.connections > 0))
    };
    remove.await.unwrap_or_else(|error| {
        output::warn(&format!("{error} Remove Toolbooth's entries from your keychain by hand."));
        false
    })
}

fn delete_files(home: &Home, in_use: bool) -> Result<()> {
    let sockets = home.control_socket().parent().map(Path::to_owned);
    let named = [home.database(), home.policies(), home.log(), home.gateway_lock(), home.start_lock()];
    // Without the marker, a connector that still runs would start the gateway again.
    let marker = (!in_use).then(|| home.stop_marker());
    let stale_sockets = [home.control_socket(), home.connector_socket()];
    for path in named.into_iter().chain(stale_sockets).chain(marker).chain(OWN_FILES.map(|name| home.path().join(name)))
    {
        remove(&path)?;
    }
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
