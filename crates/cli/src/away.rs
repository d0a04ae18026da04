//! `away` and `back`: refusing questions at once, and seeing afterwards what was stopped.

use anyhow::Result;
use toolbooth_api::{Digest, DismissDigest, GetDigest, SetAway};

use crate::{Context, output};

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
        digests.for_each(show);
    }
    Ok(gateway.call(DismissDigest {}).await?)
}

fn show(digest: Digest) {
    let least = if digest.complete { "" } else { "at least " };
    let [since, until] = [digest.since, digest.until.unwrap_or(digest.since)].map(output::local_time);
    output::say(&format!("From {since} to {until}, {least}{} calls ran.", digest.ran));
    let rows = digest.stopped.into_iter().map(|row| {
        [row.calls.to_string(), output::word(row.decision), row.client, row.server, row.tool, row.last.to_string()]
    });
    output::table(["STOPPED", "AS", "CLIENT", "SERVER", "TOOL", "LAST CALL"], rows, "None was stopped.");
}
