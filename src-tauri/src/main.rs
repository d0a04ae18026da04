//! The desktop app's shell: windows, tray and notifications. It is one more client of the gateway, and decides nothing.

mod commands;
mod link;
mod notifications;
mod questions;
mod tray;
mod windows;

use std::process::ExitCode;

use tauri::{Manager, RunEvent};
use toolbooth_api::Home;

const BACKGROUND: &str = "--background";
const USAGE: &str = "Usage: toolbooth-desktop [--background]

Opens Toolbooth's window, and starts the gateway if it is not running.

  --background  Start in the tray, without a window";

fn main() -> ExitCode {
    if !cfg!(debug_assertions) {
        forbid_remote_control();
    }
    let mut background = false;
    for argument in std::env::args_os().skip(1) {
        match &*argument.to_string_lossy() {
            BACKGROUND => background = true,
            "-h" | "--help" => {
                println!("{USAGE}");
                return ExitCode::SUCCESS;
            }
            "-V" | "--version" => {
                println!("toolbooth-desktop {}", env!("CARGO_PKG_VERSION"));
                return ExitCode::SUCCESS;
            }
            unknown => {
                eprintln!("toolbooth-desktop: {unknown:?} is not an option.\n\n{USAGE}");
                return ExitCode::from(2);
            }
        }
    }
    match run(background) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("toolbooth-desktop: {error}");
            ExitCode::FAILURE
        }
    }
}

/// Whoever drives or inspects a window can answer approvals.
#[expect(unsafe_code, reason = "Tauri and WebKit read these switches from the environment alone")]
fn forbid_remote_control() {
    for name in ["TAURI_WEBVIEW_AUTOMATION", "WEBKIT_INSPECTOR_SERVER", "WEBKIT_INSPECTOR_HTTP_SERVER"] {
        // SAFETY: `main` calls this first, before there is a second thread.
        unsafe { std::env::remove_var(name) };
    }
}

fn run(background: bool) -> Result<(), Box<dyn std::error::Error>> {
    let has = |name| std::env::var_os(name).is_some_and(|value| !value.is_empty());
    if cfg!(target_os = "linux") && !has("DISPLAY") && !has("WAYLAND_DISPLAY") {
        return Err("There is no display to open a window on. Run it in a desktop session, or use `toolbooth`.".into());
    }
    let home = Home::find()?;
    home.prepare()?;

    // The identifier names the single instance, so each state folder has an app of its own.
    let mut context = tauri::generate_context!();
    let folder = blake3::hash(home.path().canonicalize()?.as_os_str().as_encoded_bytes()).to_hex();
    let identifier = &mut context.config_mut().identifier;
    *identifier = format!("{identifier}.h{folder:.12}");

    let app = tauri::Builder::default()
        .plugin(tauri_plugin_single_instance::init(|app, arguments, _| {
            if !arguments.iter().any(|argument| argument == BACKGROUND) {
                windows::open_main(app);
            }
        }))
        .manage(link::Link::new(home))
        .manage(windows::Watchers::default())
        .invoke_handler(tauri::generate_handler![
            commands::call,
            commands::watch,
            commands::start_gateway,
            commands::quit
        ])
        .on_window_event(|window, event| {
            if let tauri::WindowEvent::Destroyed = event {
                window.state::<windows::Watchers>().remove(window.label());
            }
        })
        .setup(move |app| {
            let app = app.handle();
            tray::create(app);
            tauri::async_runtime::spawn(link::keep(app.clone()));
            tauri::async_runtime::spawn(questions::follow(app.clone()));
            if !background {
                windows::open_main(app);
            }
            Ok(())
        })
        .build(context)?;
    app.run(|_, event| {
        // Without a code, the last window has closed: the app stays, to ask questions.
        if let RunEvent::ExitRequested { code: None, api, .. } = event {
            api.prevent_exit();
        }
    });
    Ok(())
}
