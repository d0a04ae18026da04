//! `policy replay` and `policy learn`: what the history says about a policy.

use std::path::Path;

use anyhow::Result;
use toolbooth_api::{Decision, LearnPolicy, ReplayPolicy, Replayed};

use super::steps;
use crate::{Context, output};

const MAX_ROWS: u32 = 100_000;
const MAX_UNJUDGED: usize = 20;

fn since(days: Option<u32>) -> Option<i64> {
    days.map(|days| jiff::Timestamp::now().as_millisecond() - i64::from(days) * 86_400_000)
}

pub async fn learn(context: &Context, server: String, days: Option<u32>) -> Result<()> {
    let learned = context.call(LearnPolicy { server, since: since(days) }).await?;
    steps::print(context, &learned, &learned.text)
}

pub async fn replay(context: &Context, policy: String, file: &Path, days: Option<u32>) -> Result<()> {
    let request = ReplayPolicy { policy, content: steps::content(file)?, since: since(days), limit: Some(MAX_ROWS) };
    let Replayed { calls, changed, unjudged, changed_calls, unjudged_calls } = context.call(request).await?;
    let listed = changed_calls.len() as u64;
    if context.json {
        output::rows(&changed_calls)?;
    } else if calls == 0 {
        output::say("The history has no call that this policy governs.");
    } else {
        let rows = changed_calls.into_iter().map(|call| {
            let now = if call.now == Some(Decision::Unanswered) { "asked".into() } else { output::word(call.now) };
            let (id, time, was) = (call.id.to_string(), output::local_time(call.time), output::word(call.was));
            [id, time, call.client, call.tool, was, now, call.rule.unwrap_or_default()]
        });
        if changed > 0 {
            output::table(["ID", "TIME", "CLIENT", "TOOL", "WAS", "NOW", "RULE"], rows, "");
        }
        output::say(&format!("{changed} of {calls} recorded calls would be decided differently."));
    }
    if listed < changed {
        output::warn(&format!("Only the newest {listed} of {changed} are listed. --days narrows the replay."));
    }
    for call in unjudged_calls.iter().rev().take(MAX_UNJUDGED).rev() {
        let why = call.message.as_deref().unwrap_or_default();
        output::warn(&format!("Call {} of {} could not be judged: {why}.", call.id, call.tool));
    }
    if let Some(more @ 1..) = unjudged.checked_sub(MAX_UNJUDGED as u64) {
        output::warn(&format!("Nor could {more} earlier calls."));
    }
    Ok(())
}
