//! One event of a client's hook: a call that is about to run, or one that has ended.

mod after;
mod agents;
mod before;
mod route;

use std::sync::Arc;
use std::time::Duration;

use serde::de::IgnoredAny;
use tokio::time::timeout;
use toolbooth_checkpoint::Ending;
use toolbooth_core::lock;
use toolbooth_hooks::{Answer, Event, Stage};
use toolbooth_mcp::link::{self, Lines};
use toolbooth_os::{Reader, Writer};

use crate::Gateway;
use crate::host::CallState;

const EVENT_PATIENCE: Duration = Duration::from_secs(30);
/// A hook that has heard nothing by then is told to go on waiting.
const AT_ONCE: Duration = Duration::from_secs(1);

pub async fn serve(gateway: Arc<Gateway>, mut input: Lines<Reader>, mut output: Writer) {
    let Ok(Some(event)) = timeout(EVENT_PATIENCE, input.next::<Event>()).await else { return };
    let agent = agents::of(&gateway, &event).await;
    let arguments = match &event.stage {
        Stage::Before(arguments) if !agent.runs_parent_of(&event) => arguments,
        stage => {
            if let Stage::After(ended) = stage {
                after::record(&gateway, &agent, &event, ended).await;
            }
            return drop(link::send(&mut output, &[Answer::NoOpinion]).await);
        }
    };
    let tracked = agent.track(&event);
    let answering = async {
        let mut deciding = std::pin::pin!(before::decide(&gateway, &agent, &tracked, &event, arguments));
        if let Ok(answer) = timeout(AT_ONCE, &mut deciding).await {
            return answer;
        }
        let _ = link::send(&mut output, &[Answer::Held]).await;
        deciding.await
    };
    let mut stopping = gateway.stopping.subscribe();
    // A hook says nothing more, so this waits for its end, which withdraws the call.
    let answer = tokio::select! {
        answer = answering => answer,
        _ = input.next::<IgnoredAny>() => return,
        _ = stopping.wait_for(|&stopping| stopping) => return,
    };
    if link::send(&mut output, &[answer]).await.is_err()
        && let CallState::Running(permit) = std::mem::replace(&mut *lock(&tracked.state), CallState::Refused)
    {
        // Most clients run a call whose hook was killed.
        permit.finish(Ending::UNKNOWN);
    }
}
