//! `away` and `back`: refusing questions at once, and seeing afterwards what was stopped.

use anyhow::Result;
use toolbooth_api::{DismissDigest, GetDigest, SetAway};

use crate::{Context, output};

pub async fn leave(context: &Context) -> Result<()> {
    context.call(SetAway { away: true }).await?;
    context.tell("Away: questions are refused at once, and agents are told to go on. `toolbooth back` ends it and shows what happened.");
    Ok(())
}

pub async fn back(context: &Context) -> Result<()> {
    let gateway = context.gateway().await?;
    gateway.call(SetAway { away: false }).await?;
    let Some(digest) = gateway.call(GetDigest {}).await? else {
        context.tell("You were not away.");
        return Ok(());
    };
    if context.json {
        output::json([digest])?;
    } else {
        let least = if digest.complete { "" } else { "at least " };
        output::say(&format!("Since {}, {least}{} calls ran.", output::local_time(digest.since), digest.ran));
        let rows = digest.stopped.into_iter().map(|row| {
            [row.calls.to_string(), output::word(row.decision), row.client, row.server, row.tool, row.last.to_string()]
        });
        output::table(["STOPPED", "AS", "CLIENT", "SERVER", "TOOL", "LAST CALL"], rows, "None was stopped.");
    }
    Ok(gateway.call(DismissDigest {}).await?)
}
