//! `away` and `back`: refusing questions at once, and seeing afterwards what was stopped.

use std::collections::HashSet;

use anyhow::Result;
use toolbooth_api::{Call, Digest, DismissDigest, GetDigest, ListCalls, SetAway};

use crate::history::counted;
use crate::{Context, output};

const MOST_CALLS: usize = 20;
const LONGEST_TEXT: usize = 200;

pub async fn leave(context: &Context) -> Result<()> {
    context.call(SetAway { away: true }).await?;
    context.tell("Away: questions are refused at once, and agents are told to go on. `toolbooth back` ends it and shows what happened.");
    Ok(())
}

pub async fn back(context: &Context) -> Result<()> {
    let gateway = context.gateway().await?;
    gateway.call(SetAway { away: false }).await?;
    let Some(mut newest) = gateway.call(GetDigest {}).await? else {
        context.tell("You were not away.");
        return Ok(());
    };
    let earlier = std::mem::take(&mut newest.earlier);
    let digests = [newest].into_iter().chain(earlier);
    if context.json {
        output::json(digests)?;
    } else {
        for digest in digests {
            // One that was waiting when the user left is older than the digest.
            let since = digest.stopped.iter().map(|row| row.since).min();
            let filter =
                ListCalls { since, until: digest.until, ran: Some(false), limit: Some(1000), ..Default::default() };
            let stopped = if since.is_some() { gateway.call(filter).await? } else { Vec::new() };
            show(digest);
            show_calls(stopped);
        }
    }
    Ok(gateway.call(DismissDigest {}).await?)
}

fn show(digest: Digest) {
    let least = if digest.complete { "" } else { "at least " };
    let [since, until] = [digest.since, digest.until.unwrap_or(digest.since)].map(output::local_time);
    output::say(&format!("From {since} to {until}, {least}{} ran.", counted(digest.ran)));
    let rows = digest.stopped.into_iter().map(|row| {
        [row.calls.to_string(), output::word(row.decision), row.client, row.server, row.tool, row.last.to_string()]
    });
    output::table(["STOPPED", "AS", "CLIENT", "SERVER", "TOOL", "LAST CALL"], rows, "None was stopped.");
}

/// What each asked for and why it was stopped, the newest first. A retry is not shown again.
fn show_calls(mut calls: Vec<Call>) {
    let mut seen = HashSet::new();
    calls.retain(|call| seen.insert((call.server.clone(), call.tool.clone(), call.arguments.clone())));
    let line = |text: &str| match text.char_indices().nth(LONGEST_TEXT) {
        Some((end, _)) => format!("{}…", &text[..end]).replace('\n', " "),
        None => text.replace('\n', " "),
    };
    for Call { id, tool, arguments, message, .. } in calls.iter().take(MOST_CALLS) {
        let (asked, why) = (line(&format!("{tool} {arguments}")), line(message.as_deref().unwrap_or_default()));
        output::say(&format!("\nCall {id}: {asked}\n  {why}"));
    }
    if calls.len() > MOST_CALLS {
        output::say("\n`toolbooth history` has the earlier ones.");
    }
}
