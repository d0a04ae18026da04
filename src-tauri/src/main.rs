//! The desktop app's shell: windows, tray and notifications. It is one more client of the gateway, and decides nothing.

mod commands;
mod demo;
mod dialogs;
mod link;
mod login;
mod notifications;
mod placement;
mod questions;
mod remote_control;
mod tray;
mod uninstall;
mod windows;

use std::process::ExitCode;

use tauri::RunEvent;
use toolbooth_api::Home;

const BACKGROUND: &str = "--background";
const USAGE: &str = "Usage: toolbooth-desktop [--background]

Opens Toolbooth's window, and starts the gateway if it is not running.

  --background  Start in the tray, without a window";

fn main() -> ExitCode {
    remote_control::forbid_unless(cfg!(debug_assertions));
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
            commands::quit,
            demo::start_demo,
            demo::leave_demo,
            dialogs::pick_folder,
            dialogs::pick_save_file,
            dialogs::save_text,
            dialogs::open_url,
            login::starts_at_login,
            login::start_at_login,
            uninstall::uninstall
        ])
        .on_window_event(windows::on_event)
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
