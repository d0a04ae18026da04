//! The commands that tie a screen to the gateway. Which window has which command is set in `capabilities/`.

use serde_json::Value;
use serde_json::value::{RawValue, to_raw_value};
use tauri::ipc::Channel;
use tauri::{AppHandle, Manager, State, Window};
use toolbooth_api::{AnswerApproval, ConfirmLockRequest, Error, ListApprovals, ListLockRequests, Method, Result};

use crate::link::Link;
use crate::watchers::{Update, Watchers};
use crate::{demo, notifications, windows};

/// Carries a control method to the gateway that the page shows, so that an answer to the demo never reaches the real one.
#[tauri::command]
pub async fn call(
    window: Window,
    link: State<'_, Link>,
    method: String,
    params: Value,
    demo: Option<bool>,
) -> Result<Box<RawValue>> {
    if !may_call(window.label(), &method) {
        return Err(Error::invalid("This window can only list and answer approvals."));
    }
    let client = match demo {
        Some(true) if demo::refuses(&method) => return Err(Error::invalid("Leave the demo to do this.")),
        Some(true) => link.demo().ok_or_else(|| Error::invalid("The demo has ended."))?,
        _ => link.client()?,
    };
    client.call_raw(&method, to_raw_value(&params).map_err(Error::failed)?).await
}

/// The prompt shows what agents wrote, so it gets no more than its job takes.
fn may_call(window: &str, method: &str) -> bool {
    let answering = [ListApprovals::NAME, AnswerApproval::NAME, ListLockRequests::NAME, ConfirmLockRequest::NAME];
    window == windows::MAIN || answering.contains(&method)
}

/// Sends the connection's state now, and every update from now on. Returns the user's home folder.
#[tauri::command]
pub fn watch(
    window: Window,
    link: State<'_, Link>,
    watchers: State<'_, Watchers>,
    updates: Channel<Update>,
) -> Option<String> {
    // Held to the end, so that a newer state cannot overtake this one.
    let links = link.links();
    let _ = updates.send(Update::Link(links.shown()));
    watchers.insert(window.label(), updates);
    std::env::home_dir()?.into_os_string().into_string().ok()
}

#[tauri::command]
pub fn start_gateway(link: State<'_, Link>) {
    link.start();
}

#[tauri::command]
pub async fn quit(app: AppHandle) {
    windows::save_placement(&app);
    if app.state::<Link>().client().is_ok() {
        let body = "It comes back by itself when a call needs your answer.";
        notifications::tell("Toolbooth still enforces your policies".into(), body.into()).await;
    }
    app.exit(0);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_main_window_reaches_beyond_approvals() {
        assert!(may_call(windows::MAIN, "policies.set"));
        assert!(may_call(windows::PROMPT, "approvals.answer"));
        assert!(!may_call(windows::PROMPT, "policies.set"));
        assert!(!may_call("another", "status"));
    }
}
