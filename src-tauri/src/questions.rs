//! Keeps the prompt, its notification and the tray in step with the calls and commands that wait.

use std::sync::Arc;

use tauri::{AppHandle, Manager};
use tokio::sync::oneshot;
use toolbooth_api::{AnswerApproval, Approval, Client, GetStatus, ListApprovals, ListLockRequests};

use crate::link::Link;
use crate::{demo, notifications, tray, windows};

/// The one notification, which is about the oldest question. Dropping this withdraws it.
struct Notified {
    about: (i64, usize),
    _withdraw: oneshot::Sender<()>,
}

pub async fn follow(app: AppHandle) {
    let link = app.state::<Link>();
    let mut notified: Option<Notified> = None;
    let mut seen: Vec<String> = Vec::new();
    let (mut in_tray, mut from_demo) = (None, false);
    loop {
        link.stale.notified().await;
        let mut client = link.client().ok();
        let mut waiting = waiting_at(client.as_deref()).await;
        let commands = link.call(ListLockRequests {}).await.unwrap_or_default();
        if !(waiting.is_empty() && commands.is_empty()) && link.demo().is_some() {
            // A real question must neither go unseen nor pass for part of the show.
            demo::leave_demo(app.clone()).await;
            notifications::tell("The demo has ended".into(), "One of your own calls needs an answer.".into()).await;
        }
        let demo = link.demo().filter(|_| waiting.is_empty());
        if std::mem::replace(&mut from_demo, demo.is_some()) != demo.is_some() {
            (notified, seen) = (None, Vec::new());
            windows::close(&app, windows::PROMPT).await;
        }
        if demo.is_some() {
            waiting = waiting_at(demo.as_deref()).await;
            client = demo;
        }
        if notified.as_ref().map(|notified| notified.about) != waiting.first().map(|first| (first.id, first.waiting)) {
            notified = client.zip(waiting.first()).map(|(client, first)| notify(client, first.clone()));
        }
        // A prompt that the user has closed comes back only for a new question.
        let questions = waiting.iter().map(|approval| approval.id.to_string());
        let open: Vec<_> = questions.chain(commands.into_iter().map(|command| command.request)).collect();
        if open.is_empty() {
            windows::close(&app, windows::PROMPT).await;
        } else if open.iter().any(|id| !seen.contains(id)) {
            windows::open_prompt(&app);
        }
        seen = open;
        let status = link.call(GetStatus {}).await.ok();
        let summary =
            Some(status.as_ref().map(|status| (status.paused, status.pauses.len(), status.away, status.waiting)));
        if std::mem::replace(&mut in_tray, summary) != summary {
            tray::update(&app, status.as_ref());
        }
    }
}

/// Without a gateway nothing can be answered, which is the same as nothing waiting.
async fn waiting_at(gateway: Option<&Client>) -> Vec<Approval> {
    let Some(gateway) = gateway else { return Vec::new() };
    let mut questions = gateway.call(ListApprovals {}).await.unwrap_or_default();
    // A question whose call has stopped waiting stays on the Approvals screen, but interrupts nobody.
    questions.retain(|approval| approval.waiting > 0);
    questions
}

fn notify(gateway: Arc<Client>, approval: Approval) -> Notified {
    let (id, waiting) = (approval.id, approval.waiting);
    let (withdraw, withdrawn) = oneshot::channel();
    tokio::spawn(async move {
        if let Some(allow) = notifications::ask(&approval, withdrawn).await
            && let Err(error) = gateway.call(AnswerApproval { id, allow, ..Default::default() }).await
        {
            notifications::tell("Your answer did not count".into(), error.message).await;
        }
    });
    Notified { about: (id, waiting), _withdraw: withdraw }
}
