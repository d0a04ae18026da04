//! `policy rule`: one tool's control.

use anyhow::{Result, bail};
use clap::{Args, ValueEnum};
use toolbooth_api::{Control, Edit, ListEntries};
use toolbooth_policy::{SET_ASIDE_HELP, whole_number};

use super::entry::one_tool;
use super::steps;
use crate::Context;

#[derive(Args)]
pub struct Rule {
    policy: String,
    tool: String,
    control: Choice,
    /// For limit: how many calls. If left out, as many as now, or 10
    #[arg(long, value_parser = whole_number)]
    max: Option<u64>,
    /// For limit: in how many seconds, or minute, hour or day. If left out, as now, or 60
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    window: Option<u64>,
    /// For deny: what the agent is told. If left out, what it is told now
    #[arg(long)]
    reason: Option<String>,
    /// Refuse the change unless this revision is in force
    #[arg(long, value_name = "REVISION")]
    base: Option<i64>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Choice {
    Allow,
    Limit,
    Ask,
    Deny,
    Hide,
    /// Remove the tool's rule, with its conditions and limits
    Default,
}

fn seconds(text: &str) -> Result<u64, String> {
    match text {
        "minute" => Ok(60),
        "hour" => Ok(3600),
        "day" => Ok(86_400),
        _ => whole_number(text).map_err(|_| "Give a whole number of seconds, or minute, hour or day.".into()),
    }
}

pub async fn run(context: &Context, Rule { policy, tool, control, max, window, reason, base }: Rule) -> Result<()> {
    if control != Choice::Limit && (max.is_some() || window.is_some()) {
        bail!("--max and --window go with `limit` only, so nothing was changed.");
    }
    if control != Choice::Deny && reason.is_some() {
        bail!("--reason goes with `deny` only, so nothing was changed.");
    }
    if one_tool(&tool).is_none() && control != Choice::Default {
        bail!(
            "`{tool}` is not one tool, so nothing was changed. `toolbooth policy default` sets the tools without a rule, \
             and `toolbooth policy entry add POLICY all_tools` adds a condition for every tool."
        );
    }
    let listing = ListEntries { policy: policy.clone(), tool: Some(tool.clone()) };
    let now = context.call(listing.clone()).await?;
    let control = match (control, now.own_limit, now.control) {
        (Choice::Limit, Some(Control::Limit { max: old_max, seconds }), _) => {
            Some(Control::Limit { max: max.unwrap_or(old_max), seconds: window.unwrap_or(seconds) })
        }
        (Choice::Limit, ..) => Some(Control::Limit { max: max.unwrap_or(10), seconds: window.unwrap_or(60) }),
        (Choice::Deny, _, denial @ Some(Control::Deny { .. })) if reason.is_none() => denial,
        (Choice::Deny, ..) => Some(Control::Deny { reason: reason.filter(|reason| !reason.trim().is_empty()) }),
        (Choice::Allow, ..) => Some(Control::Allow),
        (Choice::Ask, ..) => Some(Control::Ask),
        (Choice::Hide, ..) => Some(Control::Hide),
        (Choice::Default, ..) => None,
    };
    let change = control.map_or(Edit::Unlist { tool: tool.clone() }, |control| Edit::Tool { tool, control });
    let mut activated = steps::edit(context, policy, base, change).await?;
    // This command keeps a denied tool's conditions on purpose, for when it is let through again.
    activated.warnings.retain(|warning| warning.help.as_deref() != Some(SET_ASIDE_HELP));
    steps::announce_rule(context, activated, listing).await
}
