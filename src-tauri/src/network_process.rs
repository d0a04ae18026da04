//! Ending WebKitGTK's network process while no window is open.
//!
//! It lives as long as its web context, which Tauri keeps for the life of the app, and WebKitGTK has no call to end it.
//! WebKit does start another when the next window needs one, as it would after a crash.
//!
//! It buys the 0 webview processes in the tray of `docs/performance.md`: otherwise 1 stays, with 11 MB of its own.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, WaitOptions, kill_process, waitpid};
use tauri::{AppHandle, Manager};

/// It saves what the screens stored in this time, and a question that follows another still finds it running.
const IDLE: Duration = Duration::from_secs(5);
/// As `/proc` has it, cut to 15 bytes.
const NAME: &str = "WebKitNetworkPr";

/// For when the last window has closed.
pub fn end_when_idle(app: &AppHandle) {
    static CLOSINGS: AtomicU64 = AtomicU64::new(0);
    let (app, this_closing) = (app.clone(), CLOSINGS.fetch_add(1, Relaxed) + 1);
    tauri::async_runtime::spawn(async move {
        tokio::time::sleep(IDLE).await;
        // Windows are made on that thread, so none is half made.
        let _ = app.clone().run_on_main_thread(move || {
            if CLOSINGS.load(Relaxed) == this_closing && app.webview_windows().is_empty() {
                own_network_processes().for_each(|process| _ = kill_process(process, Signal::TERM));
            }
        });
    });
}

/// Returns once it can write nothing more.
pub fn end_now() {
    let deadline = Instant::now() + Duration::from_secs(2);
    for process in own_network_processes() {
        let _ = kill_process(process, Signal::KILL);
        while matches!(waitpid(Some(process), WaitOptions::NOHANG), Ok(None)) && Instant::now() < deadline {
            std::thread::sleep(Duration::from_millis(5));
        }
    }
}

fn own_network_processes() -> impl Iterator<Item = Pid> {
    let own = std::process::id().to_string();
    std::fs::read_dir("/proc").into_iter().flatten().flatten().filter_map(move |entry| {
        // It reads `ID (NAME) STATE PARENT …`.
        let stat = std::fs::read_to_string(entry.path().join("stat")).ok()?;
        let (id, rest) = stat.split_once(" (")?;
        let (name, rest) = rest.rsplit_once(") ")?;
        Pid::from_raw(id.parse().ok()?).filter(|_| name == NAME && rest.split(' ').nth(1) == Some(&own))
    })
}
