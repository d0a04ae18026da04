//! Steps that the commands on policies share: reading a file, making an edit, and saying what came of it.

use std::fs::File;
use std::path::Path;

use anyhow::{Context as _, Result};
use base64::Engine;
use toolbooth_api::{Activated, Content, Edit, EditPolicy, GetPolicy, ListEntries};
use toolbooth_catalogue::read_bounded;

use crate::{Context, output};

pub fn announce(context: &Context, activated: Activated) -> Result<()> {
    activated.warnings.iter().for_each(|warning| output::warn(&warning.rendered));
    if context.json {
        return output::json([activated]);
    }
    output::say(&format!("Revision {} is in force.", activated.revision));
    activated.notes.iter().for_each(|note| output::line(note));
    Ok(())
}

/// Also says all of the rule that the edit has left.
pub async fn announce_rule(context: &Context, activated: Activated, rule: ListEntries) -> Result<()> {
    let told = activated.notes.clone();
    announce(context, activated)?;
    if context.json {
        return Ok(());
    }
    let is_general = rule.tool.is_none();
    let rule = context.call(rule).await?;
    let general = rule.entries.iter().filter(|_| is_general).map(|entry| format!("All tools: {}.", entry.words));
    let untold = rule.words.iter().filter(|clause| !told.contains(&format!("{}.", clause.text)));
    general.chain(untold.map(crate::tools::sentence)).for_each(|sentence| output::line(&format!("  {sentence}")));
    Ok(())
}

pub fn print(context: &Context, value: impl serde::Serialize, text: &str) -> Result<()> {
    if context.json {
        return output::json([value]);
    }
    // Redirected, a policy must come out as it went in.
    if std::io::IsTerminal::is_terminal(&std::io::stdout()) {
        output::say(text)
    } else {
        output::raw(text)
    }
    Ok(())
}

pub fn read(file: &Path) -> Result<Vec<u8>> {
    let content = if file == "-" { read_bounded(std::io::stdin()) } else { File::open(file).and_then(read_bounded) };
    content.with_context(|| format!("{} cannot be read; check the path", file.display()))
}

pub fn content(file: &Path) -> Result<Content> {
    Ok(Content::File { base64: base64::prelude::BASE64_STANDARD.encode(read(file)?), name: file.display().to_string() })
}

pub async fn revision(context: &Context, policy: &str) -> Result<i64> {
    Ok(context.call(GetPolicy { policy: policy.into(), revision: None }).await?.revision)
}

pub async fn edit(context: &Context, policy: String, base: Option<i64>, edit: Edit) -> Result<Activated> {
    context.call(EditPolicy { policy, base, edits: vec![edit], convert: false }).await
}
