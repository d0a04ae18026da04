//! "Try the demo": the windows show a scratch gateway, while the link to the real one stays open.
//!
//! `toolbooth demo` owns that gateway and its folder, and removes both when its input closes, so also if the app is killed.

use std::process::Stdio;
use std::sync::Arc;
use std::time::Duration;

use tauri::{AppHandle, Manager};
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::process::Command;
use tokio::sync::Mutex;
use toolbooth_api::{Client, Error, Event, GetStatus, Home, Result};

use crate::link::{self, Demo, Link};
use crate::watchers::{self, Watchers};

/// Has `toolbooth demo` print its state folder and play for the app.
const FOR_APP: &str = "TOOLBOOTH_DEMO_FOR_APP";
const START_TIME: Duration = Duration::from_secs(60);

/// What would reach the user's files, programs or keychain from the demo, or outlast it.
pub fn refuses(method: &str) -> bool {
    (method.starts_with("clients.") && method != "clients.list")
        || ["servers.add", "servers.edit", "servers.login", "lock.set", "stop"].contains(&method)
}

#[tauri::command]
pub async fn start_demo(app: AppHandle) -> Result<()> {
    // The button can be pressed again before the page has changed.
    static STARTING: Mutex<()> = Mutex::const_new(());
    let _alone = STARTING.lock().await;
    if app.state::<Link>().demo().is_some() {
        return Ok(());
    }
    if app.state::<Link>().call(GetStatus {}).await.is_ok_and(|status| status.waiting > 0) {
        return Err(Error::invalid("One of your own calls is waiting. Answer it first."));
    }
    let failed = |cause: &dyn std::fmt::Display| Error::failed(format!("The demo could not start: {cause}."));
    let mut command = Command::new(link::program());
    command.arg("demo").env(FOR_APP, "1").stdin(Stdio::piped()).stdout(Stdio::piped());
    // Whatever ends the app must leave it time to clean up.
    let mut child = toolbooth_os::spawn_detached(&mut command).map_err(|error| failed(&error))?;
    let (input, output) = (child.stdin.take(), child.stdout.take());
    tokio::spawn(async move { child.wait().await });
    let first_line = async { BufReader::new(output?).lines().next_line().await.ok()? };
    let folder = tokio::time::timeout(START_TIME, first_line).await.ok().flatten();
    let folder = folder.ok_or_else(|| failed(&"run `toolbooth demo` in a terminal to see why"))?;
    let client = Arc::new(Client::connect(&Home::at(folder)?).await?);
    let mut events = client.subscribe().await?;
    let own = Arc::downgrade(&client);
    watchers::change(&app, |links| links.demo = Some(Demo { client, _input: input }));
    tokio::spawn(async move {
        while let Some(event) = events.recv().await {
            if let Event::Changed { topic } = event {
                app.state::<Link>().wake(topic);
                app.state::<Watchers>().changed(topic);
            }
        }
        // A newer demo may have taken its place.
        watchers::change(&app, |links| drop(links.demo.take_if(|demo| own.as_ptr() == Arc::as_ptr(&demo.client))));
    });
    Ok(())
}

#[tauri::command]
pub async fn leave_demo(app: AppHandle) {
    if app.state::<Link>().demo().is_some() {
        watchers::change(&app, |links| links.demo = None);
    }
}
