//! Asking about changed tools: one question for the whole server, whose answer settles every call that waits for it.

use std::future::pending;
use std::sync::Arc;

use tokio::sync::{Mutex, watch};
use toolbooth_api::Approval;
use toolbooth_risk::visible;

use super::aside;
use super::changes::{Change, QUESTION, size_of_changes};
use crate::approvals::Answer;
use crate::server::Server;
use crate::tools::Tool;
use crate::{Gateway, log};

/// A question shows no more diffs than fit in this, and a yes accepts no more than it showed.
const MOST_SHOWN: usize = 64 << 10;

#[derive(Default)]
pub struct Questions {
    /// Held by the one call that asks on behalf of all.
    asking: Mutex<()>,
    /// How many times the user has said no. It also wakes its receivers when changes are accepted.
    refusals: watch::Sender<u64>,
}

impl Questions {
    pub(super) fn note_accepted(&self) {
        self.refusals.send_modify(|_| {});
    }
}

pub enum Settled {
    Answered(Answer),
    /// The tool's change was accepted, which was the only reason to ask. Nobody has said yes to the call itself.
    Reviewed,
}

impl Gateway {
    /// Puts a call's question to the user, with the server's changes if they are a reason for it.
    pub async fn settle(
        self: &Arc<Self>,
        server: &Arc<Server>,
        tool: Option<&Arc<Tool>>,
        approval: Approval,
    ) -> Settled {
        let Some(tool) = tool.filter(|_| approval.reasons.iter().any(|reason| reason == QUESTION)) else {
            return Settled::Answered(self.answer_to(approval).await);
        };
        if approval.reasons.len() > 1 {
            return Settled::Answered(self.ask_with_changes(server, tool, approval).await);
        }
        let questions = &server.record.questions;
        let mut refusals = questions.refusals.subscribe();
        let before = *refusals.borrow();
        let elsewhere = async { refusals.wait_for(|&now| now != before || !server.is_unreviewed(tool)).await.is_ok() };
        let ask = async {
            let _alone = questions.asking.lock().await;
            self.ask_with_changes(server, tool, approval).await
        };
        tokio::select! {
            biased;
            true = elsewhere => match server.is_unreviewed(tool) {
                true => Settled::Answered(Answer { allow: false, by: None }),
                false => Settled::Reviewed,
            },
            answer = ask => {
                questions.refusals.send_modify(|refusals| *refusals += u64::from(!answer.allow));
                Settled::Answered(answer)
            }
        }
    }

    async fn ask_with_changes(
        self: &Arc<Self>,
        server: &Arc<Server>,
        tool: &Arc<Tool>,
        mut approval: Approval,
    ) -> Answer {
        let (shown, diffs) = self.changes_to_show(server, tool).await.into_iter().unzip::<_, _, Vec<_>, Vec<_>>();
        approval.reasons.extend(diffs);
        let answer = self.answer_to(approval).await;
        if answer.allow {
            self.accept(server, &shown);
            let (gateway, server) = (self.clone(), server.clone());
            tokio::spawn(async move {
                if let Err(error) = gateway.save_accepted(&server).await {
                    log::note(&format!("The accepted tools of `{}` could not be saved. {error}", server.name));
                }
            });
        }
        answer
    }

    /// Each with its diff in words. That of the tool which was called comes first, however long it is.
    async fn changes_to_show(&self, server: &Server, tool: &Arc<Tool>) -> Vec<(Change, String)> {
        let (mut changes, secrets) = (self.pending_changes(server).await.unwrap_or_default(), self.vault.known());
        changes.sort_by_key(|change| change.new.name != tool.name);
        let describe = aside(size_of_changes(&changes), move || {
            let (mut shown, mut bytes) = (Vec::new(), 0);
            for change in changes {
                let what = if change.old.is_some() { "has changed" } else { "is new" };
                let text = format!("{} {what}:\n{}", visible(&change.new.name), change.diff().trim_end());
                bytes += text.len();
                if bytes > MOST_SHOWN && !shown.is_empty() {
                    break;
                }
                shown.push((change, secrets.redact(&text).into_owned()));
            }
            shown
        });
        describe.await.unwrap_or_default()
    }

    async fn answer_to(&self, approval: Approval) -> Answer {
        let mut question = self.ask_user(approval);
        match (&mut question.answer).await {
            Ok(answer) => answer,
            Err(_) => pending().await,
        }
    }
}
