//! Deciding the recorded calls again under a draft, on counters of its own.

use std::collections::VecDeque;
use std::sync::Arc;

use toolbooth_api::{Replayed, ReplayedCall, Result};
use toolbooth_checkpoint::{Call, Case, Facts, Judgement, Layers, Next, Round, judge, shared_limits};
use toolbooth_core::{Decision, Guard, Reason, Subject};
use toolbooth_guards::changed_tool::Review;
use toolbooth_guards::{Alarm, Alarms};
use toolbooth_policy::{Counters, Ground};

use super::past::{Past, Seen};

const LISTED: u32 = 200;
const MAX_LISTED: u32 = 100_000;
const MAX_TEXT: usize = 300;

/// `gather` gives a recorded call its facts, with the draft in its policy's place. `limit` is how many calls are listed.
pub fn replay(past: &Past, limit: Option<u32>, gather: &dyn Fn(&Seen) -> (Arc<Call>, Case)) -> Result<Replayed> {
    let limit = limit.unwrap_or(LISTED).min(MAX_LISTED) as usize;
    let mut replay = Replay { gather, counters: Counters::default() };
    let (mut calls, mut changed, mut unjudged) = (0, Newest::default(), Newest::default());
    past.each(|seen| {
        calls += 1;
        if calls % 1024 == 0 {
            replay.counters.forget_expired(seen.time);
        }
        let (list, now, rule, message) = match replay.decide(&seen) {
            Ok((now, _)) if now == seen.call.decision => return,
            Ok((now, Some(Ground { rule, message }))) => (&mut changed, Some(now), Some(rule.into()), Some(message)),
            Ok((now, None)) => (&mut changed, Some(now), None, None),
            Err(why) => (&mut unjudged, None, None, Some(why)),
        };
        let short = |text: &str| text.chars().take(MAX_TEXT).collect::<String>();
        let call = seen.call;
        let row = ReplayedCall {
            id: call.id,
            time: call.time,
            server: call.server.clone(),
            client: call.client.clone(),
            tool: short(&call.tool),
            was: call.decision,
            now,
            rule,
            message: message.as_deref().map(short),
        };
        list.add(row, limit);
    })?;
    Ok(Replayed {
        calls,
        changed: changed.count,
        unjudged: unjudged.count,
        changed_calls: changed.rows.into(),
        unjudged_calls: unjudged.rows.into(),
    })
}

#[derive(Default)]
struct Newest {
    count: u64,
    rows: VecDeque<ReplayedCall>,
}

impl Newest {
    fn add(&mut self, row: ReplayedCall, limit: usize) {
        self.count += 1;
        self.rows.push_back(row);
        if self.rows.len() > limit {
            self.rows.pop_front();
        }
    }
}

struct Replay<'a> {
    gather: &'a dyn Fn(&Seen) -> (Arc<Call>, Case),
    counters: Counters,
}

impl Replay<'_> {
    /// The history's word for what the draft would have done, or else why that cannot be told.
    fn decide(&mut self, seen: &Seen) -> Result<(Decision, Option<Ground>), String> {
        let was = seen.call.decision;
        if seen.was_barred() {
            return Ok((was, None));
        }
        let (call, case) = (self.gather)(seen);
        let is_whole = check_kept(seen, &case.standing.layers)?;

        let now = case.facts(&self.counters, seen.time);
        let alarms = &alarms(seen, now.alarms, is_whole);
        let try_out = |round| judge(&case.standing.layers, &call, &Facts { alarms, passes: &[], round, ..now });
        let Judgement { ruling, next, .. } = try_out(Round::First);
        // What the rest of the team had spent at the time is known only from that refusal.
        let shared = shared_limits(&case.standing.layers, &call).filter(|_| !matches!(next, Next::Refuse(_)));
        if was == Decision::Limited && shared.zip(seen.reason()).is_some_and(|(shared, reason)| shared.has(&reason)) {
            return Ok((was, None));
        }
        let charges = match &next {
            Next::Ask { causes, .. } if was == Decision::Approved => try_out(Round::Approved(causes)).ruling.charges,
            _ => ruling.charges,
        };
        charges.iter().for_each(|charge| self.counters.apply(charge));
        let message = match next {
            Next::Ask { causes, .. } => causes.into_iter().next().map(|cause| cause.message),
            _ => ruling.message,
        };
        // The user would have given the same answer.
        let is_answered =
            ruling.decision == Decision::Unanswered && matches!(was, Decision::Approved | Decision::Rejected);
        let ground = ruling.reason.zip(message).map(|(rule, message)| Ground { rule, message });
        Ok((if is_answered { was } else { ruling.decision }, ground))
    }
}

/// Fails if the history lacks something that a policy reads. Returns whether it has all of the arguments.
fn check_kept(seen: &Seen, layers: &Layers) -> Result<bool, String> {
    if seen.subject() != Subject::Tool {
        return Ok(false);
    }
    if seen.is_name_lost() {
        return Err("a secret was redacted from the tool's name".into());
    }
    let lost = seen.lost();
    let is_lost = |name: &&str| lost.as_ref().is_none_or(|lost| lost.iter().any(|one| one == name));
    let baseline = layers.baseline().map(|baseline| &baseline.policy);
    let policies: Vec<_> = [&layers.own.policy, &layers.all.policy].into_iter().chain(baseline).collect();
    let tool = &seen.call.tool;
    if let Some(argument) = policies.iter().flat_map(|policy| policy.reads(tool)).find(is_lost) {
        return Err(seen.loss(argument));
    }
    let is_whole = lost.as_ref().is_some_and(Vec::is_empty);
    // Any argument may bear on the effects.
    let needs_effects = policies.iter().any(|policy| policy.reads_effects(tool))
        || matches!(seen.reason().as_ref().map(Reason::plain), Some(Reason::Hazard(_)));
    if needs_effects && !is_whole {
        return Err(seen.loss(lost.iter().flatten().next().map_or("", String::as_str)));
    }
    Ok(is_whole)
}

/// Only the schema guard can run again, on whole arguments. Of the others, what they found at the time stands.
fn alarms(seen: &Seen, now: &Alarms, is_whole: bool) -> Alarms {
    let then = Alarm { message: seen.call.message.clone().unwrap_or_default(), key: String::new(), calls: Vec::new() };
    let mut alarms = Alarms::default();
    match seen.reason().map(|reason| reason.plain().clone()) {
        Some(Reason::OwnFiles) => alarms.own_files = Some(then),
        Some(Reason::Guard(Guard::ChangedTool)) => alarms.review = Review::Changed,
        Some(Reason::Guard(guard)) if guard != Guard::Schema || !is_whole => alarms.raised.push((guard, then)),
        _ => {}
    }
    alarms.raised.extend(now.raised.iter().filter(|(guard, _)| *guard == Guard::Schema && is_whole).cloned());
    alarms
}
