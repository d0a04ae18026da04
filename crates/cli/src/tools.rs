//! `server tools`: what each of a server's tools may do.

use anyhow::Result;
use toolbooth_api::{Clause, ClauseKind, Control, ListTools, Tool};

use crate::{Context, output};

pub async fn list(context: &Context, server: String) -> Result<()> {
    let listed = context.call(ListTools { server }).await?;
    if context.json {
        return output::json(listed.tools);
    }
    let mut general: Vec<&Clause> = Vec::new();
    for clause in listed.tools.iter().flat_map(|tool| &tool.words).filter(|clause| clause.kind == ClauseKind::General) {
        if general.iter().all(|known| known.text != clause.text) {
            general.push(clause);
        }
    }
    let empty = "No tools are known yet. `toolbooth server refresh` asks the server.";
    output::table(["TOOL", "CATEGORY", "RULE", "LAST DAY", "DESCRIPTION"], listed.tools.iter().flat_map(rows), empty);
    if !general.is_empty() {
        output::say("");
    }
    general.into_iter().for_each(|clause| output::line(&sentence(clause)));
    Ok(())
}

/// The tool's control, and below that a line for each part of its rule that the control does not tell.
fn rows(tool: &Tool) -> Vec<[String; 5]> {
    let control = match tool.by_team.as_ref().unwrap_or(&tool.control) {
        Control::Allow => "allow".into(),
        Control::Limit { max, seconds } => format!("limit {max} in {seconds} s"),
        Control::Ask => "ask".into(),
        Control::Deny { .. } => "deny".into(),
        Control::Hide => "hide".into(),
    };
    let (general, own): (Vec<_>, Vec<_>) = tool.words.iter().partition(|clause| clause.kind == ClauseKind::General);
    let mut remarks: Vec<_> = (!tool.listed && tool.by_team.is_none()).then_some("default").into_iter().collect();
    remarks.extend(general.iter().filter_map(|clause| clause.brief.as_deref()));
    remarks.dedup();
    let first = [
        tool.name.clone(),
        tool.assessment.category.to_string(),
        if remarks.is_empty() { control } else { format!("{control} ({})", remarks.join(", ")) },
        tool.recent_calls.to_string(),
        output::clip(tool.description.lines().next().unwrap_or_default(), 70),
    ];
    let below = |clause: &&Clause| {
        [String::new(), String::new(), format!("  {}", sentence(clause)), String::new(), String::new()]
    };
    [first].into_iter().chain(own.iter().filter(|_| own.len() > 1).map(below)).collect()
}

pub fn sentence(clause: &Clause) -> String {
    let left = clause.until.map(|until| format!(" ({} left)", output::time_left(until)));
    format!("{}{}.", clause.text, left.unwrap_or_default())
}
