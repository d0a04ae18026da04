//! The desktop app's shell: windows, tray and notifications. It is one more client of the gateway, and decides nothing.

// Otherwise Windows opens a console beside it.
#![cfg_attr(not(debug_assertions), windows_subsystem = "windows")]

mod commands;
mod connection;
mod demo;
mod dialogs;
#[cfg(all(target_os = "linux", target_env = "gnu"))]
mod exit;
mod link;
mod login;
#[cfg(target_os = "linux")]
mod network_process;
mod notifications;
mod options;
mod placement;
mod questions;
mod remote_control;
mod tray;
mod uninstall;
mod watchers;
mod windows;

use std::ffi::OsString;
use std::process::ExitCode;

use tauri::{AppHandle, Manager, RunEvent, Window, WindowEvent};
use toolbooth_api::Home;

use options::{BACKGROUND, HOME, USAGE};
use watchers::Watchers;

fn main() -> ExitCode {
    remote_control::forbid_unless(cfg!(debug_assertions));
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    exit::skip_destructors();
    let (mut background, mut folder) = (false, None);
    let mut arguments = std::env::args_os().skip(1);
    while let Some(argument) = arguments.next() {
        match &*argument.to_string_lossy() {
            BACKGROUND => background = true,
            HOME => match arguments.next() {
                None => return misused("--home needs a folder"),
                given => folder = given,
            },
            "-h" | "--help" => {
                println!("{USAGE}");
                return ExitCode::SUCCESS;
            }
            "-V" | "--version" => {
                println!("toolbooth-desktop {}", env!("CARGO_PKG_VERSION"));
                return ExitCode::SUCCESS;
            }
            unknown => return misused(&format!("{unknown:?} is not an option")),
        }
    }
    match run(folder, background) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("toolbooth-desktop: {error}");
            ExitCode::FAILURE
        }
    }
}

fn misused(cause: &str) -> ExitCode {
    eprintln!("toolbooth-desktop: {cause}.\n\n{USAGE}");
    ExitCode::from(2)
}

fn run(folder: Option<OsString>, background: bool) -> Result<(), Box<dyn std::error::Error>> {
    let has = |name| std::env::var_os(name).is_some_and(|value| !value.is_empty());
    if cfg!(target_os = "linux") && !has("DISPLAY") && !has("WAYLAND_DISPLAY") {
        return Err("There is no display to open a window on. Run it in a desktop session, or use `toolbooth`.".into());
    }
    let home = folder.map_or_else(Home::find, Home::at)?;
    home.prepare()?;

    // The identifier names the single instance, so each state folder has an app of its own.
    let mut context = tauri::generate_context!();
    let folder = blake3::hash(home.path().canonicalize()?.as_os_str().as_encoded_bytes()).to_hex();
    let identifier = &mut context.config_mut().identifier;
    *identifier = format!("{identifier}.h{folder:.12}");

    let builder = tauri::Builder::default();
    // Opened for a question, it must not take the keyboard.
    #[cfg(target_os = "macos")]
    let builder = builder.activate_ignoring_other_apps(!background);
    let app = builder
        .plugin(tauri_plugin_single_instance::init(|app, arguments, _| on_second_launch(app, &arguments)))
        .manage(link::Link::new(home))
        .manage(Watchers::default())
        .invoke_handler(tauri::generate_handler![
            commands::call,
            commands::watch,
            commands::start_gateway,
            commands::quit,
            demo::start_demo,
            demo::leave_demo,
            dialogs::pick_file,
            dialogs::pick_folder,
            dialogs::pick_save_file,
            dialogs::save_text,
            dialogs::open_url,
            login::starts_at_login,
            login::start_at_login,
            uninstall::uninstall
        ])
        .on_window_event(on_window_event)
        .setup(move |app| {
            let app = app.handle();
            tray::create(app);
            notifications::sign();
            windows::show_in_dock(app, !background);
            tauri::async_runtime::spawn(connection::keep(app.clone()));
            tauri::async_runtime::spawn(questions::follow(app.clone()));
            if !background {
                windows::open_main(app);
            }
            Ok(())
        })
        .build(context)?;
    app.run(on_event);
    Ok(())
}

fn on_second_launch(app: &AppHandle, arguments: &[String]) {
    if !arguments.iter().any(|argument| argument == BACKGROUND) {
        // Windows deadlocks if a window is made inside an event's handler.
        let app = app.clone();
        tauri::async_runtime::spawn(async move { windows::open_main(&app) });
    }
}

fn on_window_event(window: &Window, event: &WindowEvent) {
    let (app, main) = (window.app_handle(), window.label() == windows::MAIN);
    match event {
        WindowEvent::CloseRequested { .. } | WindowEvent::Focused(false) if main => windows::save_placement(app),
        WindowEvent::Destroyed => {
            app.state::<Watchers>().remove(window.label());
            if main {
                windows::show_in_dock(app, false);
                tauri::async_runtime::spawn(demo::leave_demo(app.clone()));
            }
        }
        _ => {}
    }
}

fn on_event(app: &AppHandle, event: RunEvent) {
    match event {
        // Without a code, the last window has closed: the app stays, to ask questions.
        RunEvent::ExitRequested { code: None, api, .. } => {
            api.prevent_exit();
            #[cfg(target_os = "linux")]
            network_process::end_when_idle(app);
        }
        RunEvent::Exit => uninstall::remove_traces(app),
        // macOS says this to the running app, in place of starting a second one.
        #[cfg(target_os = "macos")]
        RunEvent::Reopen { .. } => windows::open_main(app),
        _ => {}
    }
}
