//! A call that waits for the user. Only a yes that arrives while its caller still waits can run it.

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::oneshot;
use toolbooth_api::{Approval, Decision};
use toolbooth_mcp::checkpoint::{Ask, Verdict};
use toolbooth_mcp::frame::Room;
use toolbooth_mcp::lock;
use toolbooth_policy::Stage;
use toolbooth_store::{Event, Record, Ruling, now};

use super::Connection;
use super::judge::{Judged, Next, ground};
use super::record::unrecorded;
use crate::approvals::Answer;
use crate::record::Settled;
use crate::settings::HOLD;

impl Connection {
    pub(super) fn hold(self: &Arc<Self>, ask: Ask, asked: Ruling, reasons: Vec<String>) {
        // Twice, for the copy that the user is shown.
        let Some(room) = Room::reserve(2 * ask.arguments.get().len()) else {
            let full = ground("(memory)", "It does not fit in the 256 MiB that all waiting calls share.");
            let refused =
                Judged::refusal(Decision::Denied, full, "Retry once earlier calls are answered.", asked.revision);
            return self.record_call(&ask, refused.ruling, refused.next);
        };
        let ((waits, withdrawn), (sender, recorded)) = (oneshot::channel(), oneshot::channel());
        lock(&self.held).insert(ask.ticket, waits);
        self.gateway.store.append(self.call_event(&ask, asked.clone()), |call| drop(sender.send(call)));
        let connection = self.clone();
        tokio::spawn(async move {
            match recorded.await.unwrap_or(Err(toolbooth_store::Error::Busy)) {
                Ok(call) => connection.wait(call, &ask, asked, reasons, withdrawn).await,
                Err(error) => connection.rule(ask.ticket, unrecorded(&connection.gateway, &error)),
            }
            lock(&connection.held).remove(&ask.ticket);
            drop(room);
        });
    }

    async fn wait(
        self: &Arc<Self>,
        call: i64,
        ask: &Ask,
        asked: Ruling,
        reasons: Vec<String>,
        withdrawn: oneshot::Receiver<()>,
    ) {
        let (gateway, tool, hold) = (&self.gateway, self.tool(&ask.name), self.hold_time());
        self.rule(ask.ticket, Verdict::Held(hold.as_secs()));
        let approval = Approval {
            id: call,
            time: now(),
            expires: now() + hold.as_millis() as i64,
            server: self.server.name.clone(),
            client: self.client.clone(),
            project: self.project_name(),
            method: ask.method.clone(),
            tool: gateway.redact(&ask.name),
            description: tool.as_ref().map(|tool| tool.description()).unwrap_or_default(),
            arguments: gateway.redact(ask.arguments.get()),
            reasons,
        };
        let answer = tokio::select! {
            biased;
            _ = withdrawn => Err("The client stopped waiting before the user answered."),
            settled = gateway.settle(&self.server, tool.as_ref(), approval) => Ok(settled),
            () = tokio::time::sleep(hold) => Err("It needs the user's approval, and the user has not answered."),
        };

        let refusal = |decision, message, retry| {
            Judged::refusal(decision, ground(asked.rule.as_deref().unwrap_or_default(), message), retry, asked.revision)
        };
        let mut judged = match &answer {
            Err(why) => {
                refusal(Decision::Unanswered, why, "Tell the user what you wanted to do, and retry when they agree.")
            }
            Ok(Settled::Answered(Answer { allow: false, .. })) => {
                refusal(Decision::Rejected, "The user declined it.", "Do not retry it unless the user asks you to.")
            }
            // The yes was for the tool as it was described.
            Ok(_) if tool.is_some() && self.tool(&ask.name) != tool => {
                refusal(Decision::Denied, "The tool's definition changed while the call waited.", "You may retry.")
            }
            // The policy and the counters may have moved on meanwhile.
            Ok(Settled::Answered(_)) => self.judge(ask, Stage::Approved).await,
            Ok(Settled::Reviewed) => match self.judge(ask, Stage::First).await {
                Judged { next: Next::Ask(_), .. } => refusal(
                    Decision::Unanswered,
                    "It now needs the user's approval for another reason.",
                    "You may retry.",
                ),
                judged => judged,
            },
        };
        if matches!(judged.next, Next::Forward) {
            judged.ruling.rule = judged.ruling.rule.or(asked.rule);
            judged.ruling.message = judged.ruling.message.or(asked.message);
        }
        let charges = judged.ruling.charges.clone();
        let by = if let Ok(Settled::Answered(answer)) = answer { answer.by } else { None };
        let record = Record::Answer { call, ruling: self.redacted(judged.ruling), by };
        self.record(Event { record, payload: None }, Some(call), ask.ticket, charges, judged.next);
    }

    fn hold_time(&self) -> Duration {
        let settings = &self.gateway.settings;
        let known = toolbooth_clients::approval_hold(&self.client).filter(|_| settings.chosen(&HOLD).is_none());
        known.unwrap_or_else(|| Duration::from_secs(settings.get(&HOLD)))
    }
}
