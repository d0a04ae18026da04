//! Showing a server's recorded calls to the policy crate's learner.

use std::path::PathBuf;

use toolbooth_api::{Call as Recorded, Decision, Error, Learned, Result};
use toolbooth_catalogue::Server;
use toolbooth_core::Subject;
use toolbooth_policy::{Call, Fared, Feature, Learner, PastCall, Resolved};
use toolbooth_risk::Category;

use crate::past::Past;

/// `resolve` follows links on the server's disk.
pub fn learn(past: &Past, server: &Server, resolve: impl Fn(Vec<PathBuf>) -> Resolved) -> Result<Learned> {
    let mut learner = Learner::new(&past.active.policy, &resolve);
    past.each(|seen| match seen.subject() {
        _ if seen.was_barred() => {}
        Subject::Tool if !seen.is_name_lost() => learner.see(&PastCall {
            call: &Call::new(&seen.call.tool, &seen.call.arguments),
            fared: fared(seen.call),
            time: seen.time,
            owners: seen.caller.owners(&past.active.row.id),
            place: seen.place,
            lost: seen.lost().as_deref(),
        }),
        Subject::Resource => learner.see_feature(Feature::Resources, fared(seen.call)),
        Subject::Prompt => learner.see_feature(Feature::Prompts, fared(seen.call)),
        Subject::Sampling => learner.see_feature(Feature::Sampling, fared(seen.call)),
        _ => {}
    })?;
    let is_risky = |tool: &str| {
        let category = server.tools().get(tool).map(|tool| past.catalogue.assessment(server, tool).category);
        matches!(category, Some(Category::Execute | Category::Destructive | Category::Financial))
    };
    let text = learner.finish(&is_risky).ok_or_else(|| {
        Error::not_found(format!(
            "The history has no call of `{}` that ran, so there is nothing to learn from. Use the server for a while, or start from a preset. In a terminal, `toolbooth policy recommend` prints one.",
            server.name
        ))
    })?;
    Ok(Learned { policy: past.active.row.name.clone(), text })
}

fn fared(call: &Recorded) -> Fared {
    match call.decision {
        Decision::Allowed => Fared::Allowed,
        Decision::Approved => Fared::Approved,
        // Observing is a way to collect calls to learn from, though not those that a rule was written against.
        Decision::Unanswered if call.observed => Fared::Approved,
        Decision::Denied if call.observed && call.rule.as_deref() == Some("(default deny)") => Fared::Approved,
        Decision::Rejected => Fared::Declined,
        Decision::Limited => Fared::Limited,
        Decision::Denied | Decision::Unanswered => Fared::Refused,
    }
}
