//! Deciding the recorded calls again under a draft, on counters of its own.

use std::collections::VecDeque;

use toolbooth_api::{Decision as Recorded, ReplayPolicy, Replayed, ReplayedCall, Result};
use toolbooth_policy::{Action, Call, Counters, Decision, Facts, Finding, Ground, Guard, GuardAction, Policy, Stage};

use super::past::{Past, Seen, Subject};
use crate::control::Context;

const LISTED: u32 = 200;
const MAX_LISTED: u32 = 100_000;
const MAX_TEXT: usize = 300;

pub async fn replay(
    gateway: Context,
    ReplayPolicy { policy, content, since, limit }: ReplayPolicy,
) -> Result<Replayed> {
    let active = gateway.catalogue.registry().policy(&policy)?;
    let draft = super::draft(&policy, content).await?.policy;
    let servers = gateway.catalogue.registry().servers_under(&active.row.id);
    let limit = limit.unwrap_or(LISTED).min(MAX_LISTED) as usize;
    Past::study(&gateway, active, servers, since, move |past| {
        let mut replay = Replay { past, draft: &draft, counters: Counters::default() };
        let (mut calls, mut changed, mut unjudged) = (0, Newest::default(), Newest::default());
        past.each(|seen| {
            calls += 1;
            if calls % 1024 == 0 {
                replay.counters.forget_expired(seen.time);
            }
            let (list, now, rule, message) = match replay.decide(&seen) {
                Ok((now, _)) if now == seen.call.decision => return,
                Ok((now, Some(Ground { rule, message }))) => {
                    (&mut changed, Some(now), Some(rule.to_string()), Some(message))
                }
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
    })
    .await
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
    past: &'a Past,
    draft: &'a Policy,
    counters: Counters,
}

impl Replay<'_> {
    /// The history's word for what the draft would have done, or else why that cannot be told.
    fn decide(&mut self, seen: &Seen) -> Result<(Recorded, Option<Ground>), String> {
        let was = seen.call.decision;
        if seen.was_barred() {
            return Ok((was, None));
        }
        let decision = match seen.subject() {
            Subject::Tool => self.decide_tool(seen)?,
            Subject::Feature(feature, key) => {
                let ground = Ground { rule: format!("/{key}").into(), message: format!("The draft's rule for {key}.") };
                match self.draft.access(feature) {
                    Action::Allow => Decision::Allow { charges: Vec::new() },
                    Action::Ask => Decision::Ask(vec![ground]),
                    Action::Deny => Decision::Deny(ground),
                }
            }
            Subject::Nothing => return Ok((was, None)),
        };
        // The user would have given the same answer. Where there was no question, there is none to give.
        let answer = if matches!(was, Recorded::Approved | Recorded::Rejected) { was } else { Recorded::Unanswered };
        Ok(match decision {
            // This one asks under any policy.
            Decision::Allow { .. } if seen.call.rule.as_deref() == Some("/guards/own_files") => (was, None),
            Decision::Allow { .. } => (Recorded::Allowed, None),
            Decision::Ask(grounds) => (answer, grounds.into_iter().next()),
            Decision::Deny(ground) => (Recorded::Denied, Some(ground)),
            Decision::Limited { ground, .. } => (Recorded::Limited, Some(ground)),
            Decision::Hidden => (
                Recorded::Denied,
                Some(Ground { rule: String::from("(hidden)").into(), message: "The tool is hidden.".into() }),
            ),
        })
    }

    fn decide_tool(&mut self, seen: &Seen) -> Result<Decision, String> {
        let (draft, lost) = (self.draft, seen.lost());
        if seen.is_name_lost() {
            return Err("a secret was redacted from the tool's name".into());
        }
        let is_lost = |name: &&str| lost.as_ref().is_none_or(|lost| lost.iter().any(|one| one == name));
        if let Some(argument) = draft.reads(&seen.call.tool).into_iter().find(is_lost) {
            return Err(seen.loss(argument));
        }
        let call = Call::new(&seen.call.tool, &seen.call.arguments);
        let resolved = self.past.resolve(seen.server, draft.paths(&call, seen.place));
        let findings = self.findings(seen, &call, lost.is_some_and(|lost| lost.is_empty()));
        let (owners, place, counters) = (seen.owners, seen.place, &self.counters);
        let decide = |stage| {
            let facts =
                Facts { now: seen.time, owners, counters, place, resolved: &resolved, findings: &findings, stage };
            draft.decide(&call, &facts)
        };
        let decision = decide(Stage::First);
        let last = match decision {
            Decision::Ask(_) if seen.call.decision == Recorded::Approved => decide(Stage::Approved),
            _ => decision.clone(),
        };
        if let Decision::Allow { charges } = last {
            charges.iter().for_each(|charge| self.counters.apply(charge));
        }
        Ok(decision)
    }

    /// Only the schema guard can run again. Of the others, what they found at the time stands.
    fn findings(&self, seen: &Seen, call: &Call, is_whole: bool) -> Vec<Finding> {
        let recorded = seen.call.rule.as_deref().and_then(|rule| rule.strip_prefix("/guards/"));
        let tool = seen.server.tools().get(&seen.call.tool).filter(|_| is_whole).cloned();
        let find = |guard: Guard| match &tool {
            _ if self.draft.guard(guard) == GuardAction::Off => None,
            Some(tool) if guard == Guard::Schema => tool.schema()?.check(call),
            _ => (recorded == Some(guard.name())).then(|| seen.call.message.clone().unwrap_or_default()),
        };
        Guard::ALL.into_iter().filter_map(|guard| Some(Finding { guard, message: find(guard)? })).collect()
    }
}
