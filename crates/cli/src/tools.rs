//! `server tools`: what each of a server's tools may do.

use anyhow::Result;
use toolbooth_api::{Control, ListTools};

use crate::{Context, output};

pub async fn list(context: &Context, server: String) -> Result<()> {
    let listed = context.call(ListTools { server }).await?;
    if context.json {
        return output::json(listed.tools);
    }
    let row = |tool: toolbooth_api::Tool| {
        let control = match tool.control {
            Control::Allow => "allow".into(),
            Control::Limit { max, seconds } => format!("limit {max} in {seconds} s"),
            Control::Ask => "ask".into(),
            Control::Deny { .. } => "deny".into(),
            Control::Hide => "hide".into(),
        };
        let note = if tool.custom {
            ", with conditions"
        } else if tool.listed {
            ""
        } else {
            " (default)"
        };
        [
            tool.name,
            tool.assessment.category.to_string(),
            control + note,
            tool.recent_calls.to_string(),
            output::clip(tool.description.lines().next().unwrap_or_default(), 70),
        ]
    };
    let empty = "No tools are known yet. `toolbooth server refresh` asks the server.";
    output::table(["TOOL", "CATEGORY", "RULE", "LAST DAY", "DESCRIPTION"], listed.tools.into_iter().map(row), empty);
    Ok(())
}
