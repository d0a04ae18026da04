//! The system's file dialogs and browser. A screen can write a file only where the user has just pointed.

use std::path::{Path, is_separator};

use rfd::{AsyncFileDialog, FileHandle};
use tauri::Window;
use toolbooth_api::{Error, LoginPage, Result};

#[tauri::command]
pub async fn pick_file(window: Window) -> Result<Option<String>> {
    choose(window, |dialog| dialog.set_title("Choose a file").pick_file()).await
}

#[tauri::command]
pub async fn pick_folder(window: Window) -> Result<Option<String>> {
    choose(window, |dialog| dialog.set_title("Choose a folder").pick_folder()).await
}

#[tauri::command]
pub async fn pick_save_file(window: Window, name: String) -> Result<Option<String>> {
    // The name may hold a server's, which must not choose the folder.
    let name = name.replace(|c: char| is_separator(c) || (cfg!(windows) && c == ':') || c.is_control(), "-");
    choose(window, move |dialog| dialog.set_title("Save as").set_file_name(name).save_file()).await
}

#[tauri::command]
pub async fn save_text(window: Window, name: String, text: String) -> Result<Option<String>> {
    let Some(path) = pick_save_file(window, name).await? else { return Ok(None) };
    let unwritable = |error| Error::failed(format!("{path} cannot be written: {error}. Choose another place."));
    tokio::fs::write(&path, text).await.map_err(unwritable)?;
    Ok(Some(path))
}

#[tauri::command]
pub async fn open_url(url: String) -> Result<()> {
    let web = tauri::Url::parse(&url).ok().filter(|url| ["http", "https"].contains(&url.scheme()));
    let url = web.ok_or_else(|| Error::invalid("Only an http or https address can be opened."))?.into();
    LoginPage { url }.open().map_err(|error| Error::failed(format!("No browser could be started: {error}")))
}

async fn choose<F>(window: Window, open: impl FnOnce(AsyncFileDialog) -> F + Send + 'static) -> Result<Option<String>>
where
    F: Future<Output = Option<FileHandle>> + Send + 'static,
{
    let (sender, opened) = tokio::sync::oneshot::channel();
    let parent = window.clone();
    // GTK would start on its list of recent files, where a typed path cannot be chosen.
    let home = std::env::home_dir().unwrap_or_default();
    // Toolkits make dialogs on the main thread only.
    let on_main = move || drop(sender.send(open(AsyncFileDialog::new().set_parent(&parent).set_directory(home))));
    window.run_on_main_thread(on_main).map_err(Error::failed)?;
    opened.await.map_err(Error::failed)?.await.map(|file| text(file.path())).transpose()
}

fn text(path: &Path) -> Result<String> {
    let odd = || Error::invalid(format!("The name {} is not valid Unicode. Choose another.", path.display()));
    path.to_str().map(Into::into).ok_or_else(odd)
}
