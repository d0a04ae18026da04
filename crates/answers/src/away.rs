//! Unattended runs: questions are refused at once, and a digest waits for the user's return.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};
use toolbooth_api::{Call, Decision, Digest, Error, ListCalls, Result, SetAway, Stopped};
use toolbooth_checkpoint::Host;
use toolbooth_store::now;

use crate::answers::Answers;

/// When the user left, kept until the digest is dismissed.
const SINCE: &str = "away.since";
/// When they came back.
const UNTIL: &str = "away.until";
/// The calls that were waiting when they left, as a JSON list of ids.
const WAITING: &str = "away.waiting";
/// The earlier absences whose digests are unread, newest first, as JSON.
const UNREAD: &str = "away.unread";
const MAX_UNREAD: usize = 20;
const MAX_PAGES: usize = 100;
const MAX_ROWS: usize = 200;

/// A change takes several writes.
static CHANGING: tokio::sync::Mutex<()> = tokio::sync::Mutex::const_new(());

/// This is a stored format: a new field needs a default.
#[derive(Serialize, Deserialize)]
struct Absence {
    since: i64,
    until: Option<i64>,
    waiting: Vec<i64>,
}

pub fn restore(answers: &Answers<'_, impl Host>) {
    answers.checkpoint.pauses.set_away(matches!(time_away(answers), (Some(_), None)));
}

fn time_away(answers: &Answers<'_, impl Host>) -> (Option<i64>, Option<i64>) {
    let time = |key| answers.catalogue.settings.text(key).and_then(|time| time.parse().ok());
    (time(SINCE), time(UNTIL))
}

pub fn has_digest(answers: &Answers<'_, impl Host>) -> bool {
    matches!(time_away(answers), (Some(_), Some(_)))
}

/// The present or last one, and then the unread ones before it.
fn absences(answers: &Answers<'_, impl Host>) -> Vec<Absence> {
    let (Some(since), until) = time_away(answers) else { return Vec::new() };
    let stored = |key| answers.catalogue.settings.text(key).unwrap_or_default();
    let waiting = serde_json::from_str(&stored(WAITING)).unwrap_or_default();
    let unread: Vec<Absence> = serde_json::from_str(&stored(UNREAD)).unwrap_or_default();
    // A gateway that was killed while the user left has the last one in both places.
    let earlier = unread.into_iter().filter(|earlier| earlier.since != since);
    [Absence { since, until, waiting }].into_iter().chain(earlier).collect()
}

pub async fn set(answers: &Answers<'_, impl Host>, SetAway { away }: SetAway) -> Result<()> {
    let _one_at_a_time = CHANGING.lock().await;
    match (answers.checkpoint.pauses.is_away(), away) {
        (false, true) => leave(answers).await,
        (true, false) => {
            answers.checkpoint.pauses.set_away(false);
            answers.catalogue.put_setting(UNTIL, Some((now() + 1).to_string())).await
        }
        _ => Ok(()),
    }
}

async fn leave(answers: &Answers<'_, impl Host>) -> Result<()> {
    let mut unread = absences(answers);
    // The oldest two become one, which then also covers the time between them.
    if let Some(oldest) = unread.split_off(MAX_UNREAD.min(unread.len())).pop()
        && let Some(next) = unread.last_mut()
    {
        (next.since, next.waiting) = (oldest.since, oldest.waiting);
    }
    let since = now();
    let steps = [
        (UNREAD, Some(serde_json::json!(unread).to_string())),
        (WAITING, Some(serde_json::json!(answers.checkpoint.questions.waiting()).to_string())),
        (SINCE, Some(since.to_string())),
        (UNTIL, None),
    ];
    // Each step is in force even if it cannot be stored, so none is left out for that.
    let mut stored = Ok(());
    for (key, value) in steps {
        stored = stored.and(answers.catalogue.put_setting(key, value).await);
    }
    answers.checkpoint.pauses.set_away(true);
    answers.checkpoint.questions.reconsider();
    answers.catalogue.feed.changed(toolbooth_core::Topic::Status);
    stored
}

pub async fn digest(answers: &Answers<'_, impl Host>) -> Result<Option<Digest>> {
    let mut digests = Vec::new();
    for absence in absences(answers) {
        digests.push(digest_of(answers, absence).await?);
    }
    let mut digests = digests.into_iter();
    Ok(digests.next().map(|newest| Digest { earlier: digests.collect(), ..newest }))
}

async fn digest_of(answers: &Answers<'_, impl Host>, Absence { since, until, waiting }: Absence) -> Result<Digest> {
    let (mut ran, mut complete, mut groups) = (0, false, HashMap::new());
    let mut count = |call: Call| {
        if has_run(&call) {
            return ran += 1;
        }
        let key = (call.client.clone(), call.server.clone(), call.tool.clone(), call.decision as u8);
        let Call { client, server, tool, decision, id, time, .. } = call;
        let row = groups.entry(key).or_insert(Stopped { client, server, tool, decision, calls: 0, last: id, since });
        (row.calls, row.last, row.since) = (row.calls + 1, row.last.max(id), row.since.min(time));
    };
    for id in waiting {
        let call = answers.catalogue.store.call(id).await.map_err(Error::failed)?.map(|detail| detail.call);
        call.filter(|call| call.time < since && !has_run(call)).map(&mut count);
    }
    let mut filter = ListCalls { since: Some(since), until, limit: Some(1000), ..Default::default() };
    for _ in 0..MAX_PAGES {
        let calls = answers.catalogue.store.calls(filter.clone()).await.map_err(Error::failed)?;
        filter.before = calls.last().map(|call| call.id);
        if calls.is_empty() {
            complete = true;
            break;
        }
        calls.into_iter().for_each(&mut count);
    }
    let mut stopped: Vec<_> = groups.into_values().collect();
    stopped.sort_by_key(|row| std::cmp::Reverse((row.calls, row.last)));
    complete &= stopped.len() <= MAX_ROWS;
    stopped.truncate(MAX_ROWS);
    Ok(Digest { since, until, ran, stopped, complete, earlier: Vec::new() })
}

fn has_run(call: &Call) -> bool {
    call.observed || matches!(call.decision, Decision::Allowed | Decision::Approved)
}

pub async fn dismiss(answers: &Answers<'_, impl Host>) -> Result<()> {
    let _one_at_a_time = CHANGING.lock().await;
    if has_digest(answers) { answers.catalogue.put_setting(SINCE, None).await } else { Ok(()) }
}
