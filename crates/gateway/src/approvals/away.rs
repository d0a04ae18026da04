//! Unattended runs: questions are refused at once, and a digest waits for the user's return.

use std::collections::HashMap;

use toolbooth_api::{Digest, DismissDigest, Error, GetDigest, ListCalls, Result, SetAway, Stopped};
use toolbooth_store::now;

use crate::Gateway;
use crate::control::{Context, Routes};

/// When the user left, kept until the digest is dismissed.
const SINCE: &str = "away.since";
/// When they came back.
const UNTIL: &str = "away.until";
const MAX_PAGES: usize = 100;
const MAX_ROWS: usize = 200;

pub fn routes(routes: &mut Routes) {
    routes.add(set);
    routes.add(digest);
    routes.add(dismiss);
}

impl Gateway {
    fn time_away(&self) -> (Option<i64>, Option<i64>) {
        let time = |key| self.settings.text(key).and_then(|time| time.parse().ok());
        (time(SINCE), time(UNTIL))
    }

    pub fn is_away(&self) -> bool {
        matches!(self.time_away(), (Some(_), None))
    }

    pub fn has_digest(&self) -> bool {
        matches!(self.time_away(), (Some(_), Some(_)))
    }
}

async fn set(gateway: Context, SetAway { away }: SetAway) -> Result<()> {
    match (gateway.is_away(), away) {
        (false, true) => {
            gateway.put_setting(SINCE, Some(now().to_string())).await?;
            gateway.put_setting(UNTIL, None).await?;
            gateway.approvals.reconsider();
            Ok(())
        }
        (true, false) => gateway.put_setting(UNTIL, Some((now() + 1).to_string())).await,
        _ => Ok(()),
    }
}

async fn digest(gateway: Context, _: GetDigest) -> Result<Option<Digest>> {
    let (Some(since), until) = gateway.time_away() else { return Ok(None) };
    let mut filter = ListCalls { since: Some(since), until, limit: Some(1000), ..Default::default() };
    let (mut ran, mut complete, mut groups) = (0, false, HashMap::new());
    for _ in 0..MAX_PAGES {
        let calls = gateway.store.calls(filter.clone()).await.map_err(Error::failed)?;
        filter.before = calls.last().map(|call| call.id);
        if calls.is_empty() {
            complete = true;
            break;
        }
        for call in calls {
            if call.observed
                || matches!(call.decision, toolbooth_api::Decision::Allowed | toolbooth_api::Decision::Approved)
            {
                ran += 1;
                continue;
            }
            let key = (call.client.clone(), call.server.clone(), call.tool.clone(), call.decision as u8);
            let toolbooth_api::Call { client, server, tool, decision, id, .. } = call;
            groups.entry(key).or_insert(Stopped { client, server, tool, decision, calls: 0, last: id }).calls += 1;
        }
    }
    let mut stopped: Vec<_> = groups.into_values().collect();
    stopped.sort_by_key(|row| std::cmp::Reverse((row.calls, row.last)));
    complete &= stopped.len() <= MAX_ROWS;
    stopped.truncate(MAX_ROWS);
    Ok(Some(Digest { since, until, ran, stopped, complete }))
}

async fn dismiss(gateway: Context, _: DismissDigest) -> Result<()> {
    if gateway.has_digest() { gateway.put_setting(SINCE, None).await } else { Ok(()) }
}
