//! Runs `toolbooth uninstall`, and takes the app's own traces with it.

use std::process::Stdio;

use tauri::{AppHandle, Manager};
use toolbooth_api::{Error, GetStatus, Result, SetLock};

use crate::link::{self, Link};
use crate::{notifications, windows};

/// Quits the app, unless it fails.
#[tauri::command]
pub async fn uninstall(app: AppHandle, delete_data: bool) -> Result<()> {
    let link = app.state::<Link>();
    // The lock would keep the command line from taking secrets out of the keychain.
    let unlock = delete_data && link.call(GetStatus {}).await.is_ok_and(|status| status.locked);
    if unlock {
        link.call(SetLock { locked: false }).await?;
    }
    link.expect_stop(true);
    if let Err(error) = run(&link, delete_data).await {
        link.expect_stop(false);
        if unlock && link.call(SetLock { locked: true }).await.is_err() {
            return Err(Error::failed(format!("{} The lock is now off.", error.message)));
        }
        return Err(error);
    }
    let body = "Your clients are as they were. Restart them, then remove the program.";
    notifications::tell("Toolbooth is uninstalled".into(), body.into()).await;
    if delete_data {
        windows::close(&app, windows::MAIN).await;
        let _ = std::fs::remove_dir_all(windows::folder(&app));
        let _ = std::fs::remove_dir(link.home.path());
    }
    app.exit(0);
    Ok(())
}

async fn run(link: &Link, delete_data: bool) -> Result<()> {
    let output = tokio::process::Command::new(link::program())
        .args(["uninstall", if delete_data { "--delete-data" } else { "--keep-data" }, "--home"])
        .arg(link.home.path())
        .stdin(Stdio::null())
        .output()
        .await
        .map_err(|error| Error::failed(format!("`toolbooth` does not run: {error}. Reinstall Toolbooth.")))?;
    if output.status.success() {
        return Ok(());
    }
    Err(Error::failed(String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).trim()))
}
