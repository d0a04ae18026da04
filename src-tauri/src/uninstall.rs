//! Runs `toolbooth uninstall`, and takes the app's own traces with it.

use std::process::Stdio;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use tauri::{AppHandle, Manager};
use toolbooth_api::{Error, Result};

use crate::link::{self, Link};
use crate::{notifications, windows};

static DATA_DELETED: AtomicBool = AtomicBool::new(false);

/// Quits the app, unless it fails.
#[tauri::command]
pub async fn uninstall(app: AppHandle, delete_data: bool) -> Result<()> {
    let link = app.state::<Link>();
    link.expect_stop(true);
    run(&link, delete_data).await.inspect_err(|_| link.expect_stop(false))?;
    let body = "Your clients are as they were. Restart them, then remove the program.";
    notifications::tell("Toolbooth is uninstalled".into(), body.into()).await;
    if delete_data {
        windows::close(&app, windows::MAIN).await;
        DATA_DELETED.store(true, Relaxed);
    }
    app.exit(0);
    Ok(())
}

/// For the app's last moment, since WebKit writes to its folder even after the last window has closed.
pub fn remove_traces(app: &AppHandle) {
    if DATA_DELETED.load(Relaxed) {
        #[cfg(target_os = "linux")]
        crate::network_process::end_now();
        let _ = std::fs::remove_dir_all(windows::folder(app));
        let _ = std::fs::remove_dir(app.state::<Link>().home.path());
    }
}

async fn run(link: &Link, delete_data: bool) -> Result<()> {
    let mut command = tokio::process::Command::new(link::program());
    command
        .args(["uninstall", if delete_data { "--delete-data" } else { "--keep-data" }, "--home"])
        .arg(link.home.path())
        .stdin(Stdio::null())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    // Detached, it gets no console window on Windows, and finishes even if the app is ended.
    let output = async { toolbooth_os::spawn_detached(&mut command)?.wait_with_output().await }
        .await
        .map_err(|error| Error::failed(format!("`toolbooth` does not run: {error}. Reinstall Toolbooth.")))?;
    if output.status.success() {
        return Ok(());
    }
    Err(Error::failed(String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).trim()))
}
