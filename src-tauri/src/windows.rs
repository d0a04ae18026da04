//! The two windows. A closed window is destroyed, which frees its webview.

use std::path::PathBuf;
use std::time::Duration;

use tauri::{AppHandle, Manager, Url, WebviewUrl, WebviewWindowBuilder, WindowEvent, Wry};

use crate::link::Link;
use crate::placement::{self, Placement};

pub const MAIN: &str = "main";
pub const PROMPT: &str = "prompt";

const PROMPT_SIZE: (f64, f64) = (520.0, 480.0);
/// From the screen's edges, with room for a title bar.
const PROMPT_MARGIN: (f64, f64) = (24.0, 56.0);

pub fn open_main(app: &AppHandle) {
    if let Some(window) = app.get_webview_window(MAIN) {
        return report(window.unminimize().and_then(|()| window.set_focus()));
    }
    show_in_dock(app, true);
    let placement = Placement::load(&folder(app));
    let (width, height) = placement.size;
    let window = builder(app, MAIN, "index.html")
        .title("Toolbooth")
        .inner_size(width.into(), height.into())
        .min_inner_size(900.0, 600.0)
        .maximized(placement.maximized)
        .prevent_overflow();
    let window = match placement.corner(app) {
        Some((x, y)) => window.position(x, y),
        None => window.center(),
    };
    report(window.build().map(drop));
}

pub fn save_placement(app: &AppHandle) {
    if let Some(window) = app.get_webview_window(MAIN) {
        placement::save(&window, &folder(app));
    }
}

/// Without its main window, the app is only in the menu bar.
#[cfg(target_os = "macos")]
pub fn show_in_dock(app: &AppHandle, shown: bool) {
    use tauri::ActivationPolicy::{Accessory, Regular};
    report(app.set_activation_policy(if shown { Regular } else { Accessory }));
}

#[cfg(not(target_os = "macos"))]
pub fn show_in_dock(_: &AppHandle, _: bool) {}

/// Holds all that the app itself stores.
pub fn folder(app: &AppHandle) -> PathBuf {
    app.state::<Link>().home.path().join("webview")
}

/// Above other windows but without the keyboard, in the corner that notifications usually leave free.
pub fn open_prompt(app: &AppHandle) {
    if app.get_webview_window(PROMPT).is_some() {
        return;
    }
    let (width, height) = PROMPT_SIZE;
    let mut window = builder(app, PROMPT, "prompt.html")
        .title("Toolbooth approval")
        .inner_size(width, height)
        .min_inner_size(width, height)
        .minimizable(false)
        .always_on_top(true)
        .visible_on_all_workspaces(true)
        .focused(false);
    if let Ok(Some(monitor)) = app.primary_monitor() {
        let (area, scale) = (monitor.work_area(), monitor.scale_factor());
        let (corner, size) = (area.position.to_logical::<f64>(scale), area.size.to_logical::<f64>(scale));
        window = window.position(
            corner.x + size.width - width - PROMPT_MARGIN.0,
            corner.y + size.height - height - PROMPT_MARGIN.1,
        );
    }
    report(window.build().map(drop));
}

/// Returns once the window is gone, so that the next question does not mistake it for an open one.
pub async fn close(app: &AppHandle, label: &str) {
    let Some(window) = app.get_webview_window(label) else { return };
    let (sender, mut destroyed) = tokio::sync::mpsc::channel(1);
    window.on_window_event(move |event| {
        if let WindowEvent::Destroyed = event {
            let _ = sender.try_send(());
        }
    });
    report(window.destroy());
    let _ = tokio::time::timeout(Duration::from_secs(2), destroyed.recv()).await;
}

fn builder<'a>(app: &'a AppHandle, label: &str, page: &str) -> WebviewWindowBuilder<'a, Wry, AppHandle> {
    WebviewWindowBuilder::new(app, label, WebviewUrl::App(page.into()))
        .data_directory(folder(app))
        .on_navigation(is_own_page)
}

fn is_own_page(url: &Url) -> bool {
    let own = if cfg!(windows) { ("http", Some("tauri.localhost")) } else { ("tauri", Some("localhost")) };
    (url.scheme(), url.host_str()) == own
}

fn report(result: tauri::Result<()>) {
    if let Err(error) = result {
        eprintln!("toolbooth-desktop: a window failed: {error}");
    }
}
