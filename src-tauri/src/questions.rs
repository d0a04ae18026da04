//! Keeps the prompt, its notification and the tray in step with the calls that wait.

use tauri::{AppHandle, Manager};
use tokio::sync::oneshot;
use toolbooth_api::{AnswerApproval, Approval, GetStatus, ListApprovals};

use crate::link::Link;
use crate::{notifications, tray, windows};

/// The one notification, which is about the oldest question. Dropping this withdraws it.
struct Notified {
    id: i64,
    _withdraw: oneshot::Sender<()>,
}

pub async fn follow(app: AppHandle) {
    let link = app.state::<Link>();
    let mut notified: Option<Notified> = None;
    let mut seen: Vec<i64> = Vec::new();
    let mut in_tray = None;
    loop {
        link.stale.notified().await;
        // Without a gateway nothing can be answered, which is the same as nothing waiting.
        let mut waiting = link.call(ListApprovals {}).await.unwrap_or_default();
        // A question whose call has stopped waiting stays on the Approvals screen, but interrupts nobody.
        waiting.retain(|approval| approval.waiting > 0);
        if notified.as_ref().map(|notified| notified.id) != waiting.first().map(|first| first.id) {
            notified = waiting.first().map(|first| notify(&app, first.clone()));
        }
        // A prompt that the user has closed comes back only for a new question.
        if waiting.is_empty() {
            windows::close_prompt(&app).await;
        } else if waiting.iter().any(|approval| !seen.contains(&approval.id)) {
            windows::open_prompt(&app);
        }
        seen = waiting.iter().map(|approval| approval.id).collect();
        let status = link.call(GetStatus {}).await.ok();
        let summary = Some(status.as_ref().map(|status| (status.paused, status.waiting)));
        if std::mem::replace(&mut in_tray, summary) != summary {
            tray::update(&app, status.as_ref());
        }
    }
}

fn notify(app: &AppHandle, approval: Approval) -> Notified {
    let (app, id) = (app.clone(), approval.id);
    let (withdraw, withdrawn) = oneshot::channel();
    tokio::spawn(async move {
        if let Some(allow) = notifications::ask(&approval, withdrawn).await
            && let Err(error) = app.state::<Link>().call(AnswerApproval { id, allow, ..Default::default() }).await
        {
            notifications::tell("Your answer did not count".into(), error.message).await;
        }
    });
    Notified { id, _withdraw: withdraw }
}
