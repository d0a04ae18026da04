//! The tray icon and its menu. Some desktops have no tray, so all that it offers is in the window too.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, Ordering};

use tauri::image::Image;
use tauri::menu::{MenuBuilder, MenuEvent, MenuItem};
use tauri::tray::{TrayIcon, TrayIconBuilder};
use tauri::{AppHandle, Manager, Wry, include_image};
use toolbooth_api::{SetAway, SetPaused, Status};

use crate::link::Link;
use crate::{commands, notifications, windows};

const ON: Image = include_image!("icons/tray.png");
const OFF: Image = include_image!("icons/tray-off.png");
const WAITING: Image = include_image!("icons/tray-waiting.png");

const AWAY: &str = "Away: refuse instead of asking";

struct Tray {
    icon: TrayIcon,
    state: MenuItem<Wry>,
    waiting: MenuItem<Wry>,
    switch: MenuItem<Wry>,
    away_switch: MenuItem<Wry>,
    /// What the menu shows, so that a click does what its label said.
    paused: AtomicBool,
    away: AtomicBool,
}

pub fn create(app: &AppHandle) {
    // On Linux the tray's library is loaded now, and its absence is a panic.
    match catch_unwind(AssertUnwindSafe(|| build(app))) {
        Ok(Ok(tray)) => drop(app.manage(tray)),
        Ok(Err(error)) => eprintln!("toolbooth-desktop: going on without a tray icon: {error}"),
        Err(_) => eprintln!("toolbooth-desktop: going on without a tray icon"),
    }
}

fn build(app: &AppHandle) -> tauri::Result<Tray> {
    let item = |id: &str, text: &str| MenuItem::with_id(app, id, text, false, None::<&str>);
    let (state, waiting) = (item("state", "Starting…")?, item("waiting", "Nothing is waiting")?);
    let switch = item("switch", "Pause everything")?;
    let away_switch = item("away", AWAY)?;
    let menu = MenuBuilder::new(app)
        .items(&[&state, &waiting])
        .separator()
        .items(&[&switch, &away_switch])
        .text("open", "Open Toolbooth")
        .separator()
        .text("quit", "Quit (enforcement goes on)")
        .build()?;
    let icon = TrayIconBuilder::with_id("toolbooth")
        .icon(OFF)
        .temp_dir_path(windows::folder(app))
        .menu(&menu)
        .on_menu_event(clicked)
        .build(app)?;
    Ok(Tray { icon, state, waiting, switch, away_switch, paused: false.into(), away: false.into() })
}

/// Without a status, the gateway is down.
pub fn update(app: &AppHandle, status: Option<&Status>) {
    let Some(tray) = app.try_state::<Tray>() else { return };
    let (state, switch, icon) = match status {
        None => ("The gateway is not running", "Start the gateway", OFF),
        Some(Status { paused: true, .. }) => ("Paused: every call is refused", "Resume", OFF),
        Some(Status { away: true, .. }) => ("Away: questions are refused", "Pause everything", ON),
        Some(Status { pauses, waiting: 0, .. }) if !pauses.is_empty() => {
            ("Some calls are paused", "Pause everything", ON)
        }
        Some(Status { waiting: 0, .. }) => ("Checking every call", "Pause everything", ON),
        Some(_) => ("Checking every call", "Pause everything", WAITING),
    };
    let count = status.map_or(0, |status| status.waiting);
    let waiting = match count {
        0 => "Nothing is waiting".into(),
        1 => "1 call is waiting…".into(),
        _ => format!("{count} calls are waiting…"),
    };
    tray.paused.store(status.is_some_and(|status| status.paused), Ordering::Relaxed);
    let away = status.is_some_and(|status| status.away);
    tray.away.store(away, Ordering::Relaxed);
    let changes = [
        tray.away_switch.set_text(if away { "I am back" } else { AWAY }),
        tray.away_switch.set_enabled(status.is_some()),
        tray.state.set_text(state),
        tray.waiting.set_text(waiting),
        tray.waiting.set_enabled(count > 0),
        tray.switch.set_text(switch),
        tray.switch.set_enabled(true),
        tray.icon.set_icon(Some(icon)),
        tray.icon.set_title(Some(if count > 0 { count.to_string() } else { String::new() })),
        tray.icon.set_tooltip(Some(state)),
    ];
    if let Some(error) = changes.into_iter().find_map(Result::err) {
        eprintln!("toolbooth-desktop: the tray is out of date: {error}");
    }
}

fn clicked(app: &AppHandle, event: MenuEvent) {
    let app = app.clone();
    tauri::async_runtime::spawn(async move {
        match event.id().as_ref() {
            "waiting" => windows::open_prompt(&app),
            "switch" => switch(&app).await,
            "away" => switch_away(&app).await,
            "open" => windows::open_main(&app),
            "quit" => commands::quit(app).await,
            _ => {}
        }
    });
}

async fn switch(app: &AppHandle) {
    let link = app.state::<Link>();
    let Ok(client) = link.client() else { return link.start() };
    let paused = !app.state::<Tray>().paused.load(Ordering::Relaxed);
    if let Err(error) = client.call(SetPaused { paused, only: None }).await {
        let title = if paused { "Toolbooth could not pause" } else { "Toolbooth could not resume" };
        notifications::tell(title.into(), error.message).await;
    }
}

async fn switch_away(app: &AppHandle) {
    let away = !app.state::<Tray>().away.load(Ordering::Relaxed);
    match app.state::<Link>().call(SetAway { away }).await {
        // The window has the digest of what happened meanwhile.
        Ok(()) if !away => windows::open_main(app),
        Ok(()) => {}
        Err(error) => notifications::tell("Toolbooth could not change Away".into(), error.message).await,
    }
}
