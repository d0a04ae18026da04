//! `policy entry`: one tool's `require`, `deny_if`, `ask_if` and `allow_if` entries.

use anyhow::Result;
use clap::{Args, Subcommand, ValueEnum};
use toolbooth_api::{Edit, EntryList, EntryPlace, ListEntries, RuleCondition, RuleEntry};

use super::steps;
use crate::{Context, output};

#[derive(Subcommand)]
pub enum Command {
    /// Show the entries of a tool, or of all_tools, each with its index
    List { policy: String, tool: String },
    /// Add an entry, keeping the rest of the file
    Add {
        #[command(flatten)]
        place: Place,
        #[command(flatten)]
        entry: Entry,
    },
    /// Replace an entry
    Replace {
        #[command(flatten)]
        place: Place,
        index: usize,
        #[command(flatten)]
        entry: Entry,
    },
    /// Remove an entry
    Remove {
        #[command(flatten)]
        place: Place,
        index: usize,
    },
}

#[derive(Args)]
pub struct Place {
    policy: String,
    /// A tool's name, or all_tools for an entry that every tool must pass
    tool: String,
    list: List,
    /// Refuse the change unless this revision is in force
    #[arg(long, value_name = "REVISION")]
    base: Option<i64>,
}

#[derive(Args)]
pub struct Entry {
    /// A condition, such as: args.amount gt 5000, or args.command command_is 'curl, wget'. A value in JSON is taken
    /// exactly. Repeat it for several that must all hold
    #[arg(long, required = true, num_args = 3, value_names = ["PATH", "OP", "VALUE"], allow_hyphen_values = true)]
    when: Vec<String>,
    /// What the agent is told in a refusal, or you in a question
    #[arg(long)]
    message: Option<String>,
}

#[derive(Clone, Copy, ValueEnum)]
#[value(rename_all = "snake_case")]
enum List {
    Require,
    DenyIf,
    AskIf,
    AllowIf,
}

impl Place {
    fn parts(&self) -> (Option<String>, EntryList) {
        let lists = [EntryList::Require, EntryList::DenyIf, EntryList::AskIf, EntryList::AllowIf];
        (one_tool(&self.tool), lists[self.list as usize])
    }
}

impl Entry {
    fn conditions(&self) -> Vec<RuleCondition> {
        let conditions = self.when.as_chunks::<3>().0.iter().cloned();
        let condition = |[path, op, value]: [String; 3]| {
            // A list with a slip in it must be refused as JSON, and not be read as words.
            let is_list = matches!(op.as_str(), "in" | "not_in") || op.contains('_');
            let is_json = match serde_json::from_str::<serde::de::IgnoredAny>(&value) {
                _ if value.trim_start().starts_with(['[', '{']) && op != "regex" => true,
                Ok(_) => !is_list && (op != "regex" || value.starts_with('"')) && !value.ends_with(".000"),
                Err(_) => false,
            };
            let (value, typed) = if is_json { (value, None) } else { (String::new(), Some(value)) };
            RuleCondition { path, op, value, typed }
        };
        conditions.map(condition).collect()
    }
}

/// Nothing for the names that stand for every tool, in JSON policies and in YAML.
pub fn one_tool(name: &str) -> Option<String> {
    (!matches!(name, "all_tools" | "*")).then(|| name.into())
}

pub async fn run(context: &Context, command: Command) -> Result<()> {
    let (change, place) = match command {
        Command::List { policy, tool } => return list(context, ListEntries { policy, tool: one_tool(&tool) }).await,
        Command::Add { place, entry } => {
            let (tool, list) = place.parts();
            (Edit::AddEntry { tool, list, conditions: entry.conditions(), message: entry.message }, place)
        }
        Command::Replace { place, index, entry } => {
            let (tool, list) = place.parts();
            (Edit::ReplaceEntry { tool, list, index, conditions: entry.conditions(), message: entry.message }, place)
        }
        Command::Remove { place, index } => {
            let (tool, list) = place.parts();
            (Edit::RemoveEntry { tool, place: EntryPlace { list, index, key: None } }, place)
        }
    };
    let listing = ListEntries { policy: place.policy.clone(), tool: one_tool(&place.tool) };
    // An index holds only in one revision, and the edit may wait for a confirmation.
    let base = match (place.base, &change) {
        (None, Edit::ReplaceEntry { .. } | Edit::RemoveEntry { .. }) => {
            Some(context.call(listing.clone()).await?.revision)
        }
        (base, _) => base,
    };
    steps::announce_rule(context, steps::edit(context, place.policy, base, change).await?, listing).await
}

async fn list(context: &Context, request: ListEntries) -> Result<()> {
    let found = context.call(request).await?;
    if context.json {
        return output::json([found]);
    }
    let row = |entry: RuleEntry, index: String| {
        let conditions: Vec<_> =
            entry.conditions.iter().map(|one| format!("{} {} {}", one.path, one.op, one.value)).collect();
        let when = if conditions.is_empty() { "always".into() } else { conditions.join(" and ") };
        [output::word(entry.list), index, when, entry.message.unwrap_or_default()]
    };
    let own = found.entries.into_iter().map(|entry| (entry.index.to_string(), entry));
    let general = found.all_tools.into_iter().map(|entry| ("all_tools".into(), entry));
    let rows = own.chain(general).map(|(index, entry)| row(entry, index));
    output::table(["LIST", "INDEX", "WHEN", "MESSAGE"], rows, "There are no entries.");
    found.limits.iter().for_each(|limit| output::say(&format!("Limit: {limit}")));
    output::say("");
    found.words.iter().for_each(|clause| output::line(&crate::tools::sentence(clause)));
    Ok(())
}
