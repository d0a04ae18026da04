//! `policy`: setting, checking, editing and explaining policies.

mod entry;
mod past;
mod rule;
mod steps;

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use clap::{Subcommand, ValueEnum};
use toolbooth_api::{Action, Content, ConvertPolicy, Edit, ExplainCall, GetPolicy};
use toolbooth_api::{DiffPolicy, ListPolicies, ListRevisions, Problem, RestorePolicy, SetPolicy};
use toolbooth_catalogue::{misnamed_builtins, problem};
use toolbooth_policy::{Dialect, READY, escape_hidden};

use crate::{Context, output, record};
use steps::{announce, content, edit, print, read, revision};

#[derive(Subcommand)]
pub enum Command {
    /// Show every policy
    List,
    /// Validate a file and put it in force; a server's policy bears the server's name
    Set {
        policy: String,
        #[arg(required_unless_present = "ready")]
        file: Option<PathBuf>,
        /// A ready policy, in place of a file
        #[arg(long, value_name = "NAME", conflicts_with = "file")]
        ready: Option<String>,
        /// Make a new policy, even if its name is close to another's
        #[arg(long)]
        new: bool,
    },
    /// List the ready policies, or print one
    Ready { name: Option<String> },
    /// Print the path of the file to edit
    Path { policy: String },
    /// Print the revision in force, or an earlier one
    Show { policy: String, revision: Option<i64> },
    /// Validate a file, without a gateway
    Check { file: PathBuf },
    /// Set one tool to allow, limit, ask, deny or hide, keeping the rest of the file
    Rule(rule::Rule),
    /// List, add, replace or remove a tool's conditions
    #[command(subcommand)]
    Entry(entry::Command),
    /// Set what happens to the tools that are not listed
    Default { policy: String, action: DefaultAction },
    /// Show how a call would be decided, and why, counting nothing
    Explain {
        policy: String,
        tool: String,
        /// A JSON object
        #[arg(default_value = "{}")]
        arguments: String,
        /// The client that calls: it is `call.client`, and its counters are read
        #[arg(long)]
        client: Option<String>,
        /// The project's folder, in place of this one
        #[arg(long, value_name = "DIR")]
        project: Option<PathBuf>,
        /// A file to decide by, in place of the revision in force
        #[arg(long, value_name = "FILE")]
        draft: Option<PathBuf>,
    },
    /// Show the recorded calls that a file would decide differently, changing nothing
    Replay {
        policy: String,
        file: PathBuf,
        /// Only the calls of the last so many days
        #[arg(long)]
        days: Option<u32>,
    },
    /// Print a narrow policy that fits the calls you have allowed, changing nothing
    Learn {
        server: String,
        /// Only the calls of the last so many days
        #[arg(long)]
        days: Option<u32>,
    },
    /// Show what changed between two revisions
    Diff {
        policy: String,
        /// The revision before the one in force, if left out
        from: Option<i64>,
        /// The revision in force, if left out
        to: Option<i64>,
    },
    /// List a policy's revisions
    Log { policy: String },
    /// Bring an earlier revision back
    Restore { policy: String, revision: i64 },
    /// Rewrite a YAML policy as JSON that decides the same
    Convert { policy: String },
    #[command(flatten)]
    Record(record::PolicyCommand),
}

#[derive(Clone, ValueEnum)]
pub enum DefaultAction {
    Allow,
    Ask,
    Deny,
}

pub async fn run(context: &Context, command: Command) -> Result<()> {
    let activated = match command {
        Command::List => return list(context).await,
        Command::Ready { name } => return ready(context, name),
        Command::Check { file } => return check(context, &file),
        Command::Log { policy } => return log(context, policy).await,
        Command::Record(command) => return record::policy(context, command).await,
        Command::Entry(command) => return entry::run(context, command).await,
        Command::Replay { policy, file, days } => return past::replay(context, policy, &file, days).await,
        Command::Learn { server, days } => return past::learn(context, server, days).await,
        Command::Diff { policy, from, to } => {
            let diff = context.call(DiffPolicy { policy, from, to }).await?;
            let heading = format!("--- revision {}\n+++ revision {}\n", diff.from, diff.to);
            let text =
                if diff.text.is_empty() { String::new() } else { heading + &toolbooth_core::visible(&diff.text) };
            return print(context, &diff, &text);
        }
        Command::Path { policy } => {
            let path = context.call(GetPolicy { policy, revision: None }).await?.path;
            return print(context, serde_json::json!({"path": path}), &format!("{path}\n"));
        }
        Command::Show { policy, revision } => {
            let shown = context.call(GetPolicy { policy, revision }).await?;
            if shown.broken.is_some() {
                output::warn(&format!(
                    "{} has a mistake, so this is the last good revision, which is in force.",
                    shown.path
                ));
            }
            let is_json =
                toolbooth_policy::parse(shown.text.as_bytes()).is_ok_and(|parsed| parsed.dialect == Dialect::Json);
            return print(context, &shown, &if is_json { escape_hidden(&shown.text) } else { shown.text.clone() });
        }
        Command::Explain { policy, tool, arguments, client, project, draft } => {
            let draft = draft.as_deref().map(content).transpose()?;
            let project = std::path::absolute(project.unwrap_or_else(|| ".".into()))
                .ok()
                .map(|folder| folder.display().to_string());
            return explain(context, ExplainCall { policy, tool, arguments, client, project, draft }).await;
        }
        Command::Set { policy, file, ready, new } => {
            let content = match file {
                Some(file) => content(&file)?,
                None => Content::Ready { name: ready.unwrap_or_default() },
            };
            let activated = context.call(SetPolicy { policy: policy.clone(), content, base: None, new }).await?;
            if activated.previous.is_none() {
                output::warn(&format!(
                    "No server is named `{policy}`, so this new policy governs nothing until a grant names it."
                ));
            }
            activated
        }
        Command::Rule(rule) => return rule::run(context, rule).await,
        Command::Default { policy, action } => {
            let action = [Action::Allow, Action::Ask, Action::Deny][action as usize];
            edit(context, policy, None, Edit::Default { action }).await?
        }
        Command::Restore { policy, revision } => context.call(RestorePolicy { policy, revision, base: None }).await?,
        Command::Convert { policy } => {
            context.call(ConvertPolicy { base: revision(context, &policy).await?, policy }).await?
        }
    };
    announce(context, activated)
}

async fn list(context: &Context) -> Result<()> {
    let policies = context.call(ListPolicies {}).await?;
    if context.json {
        return output::json(policies);
    }
    let rows = policies.into_iter().map(|policy| {
        let state = if policy.problems.is_empty() { "in force" } else { "broken" };
        let mode = if policy.observing { "only observes" } else { "enforces" };
        [policy.name, policy.revision.to_string(), mode.into(), state.into(), policy.path]
    });
    output::table(
        ["NAME", "REVISION", "MODE", "FILE IS", "FILE"],
        rows,
        "No policies yet. Each server gets one when it is added.",
    );
    Ok(())
}

fn ready(context: &Context, name: Option<String>) -> Result<()> {
    let chosen = READY.iter().filter(|ready| name.as_ref().is_none_or(|name| name == ready.name));
    match (&name, chosen.clone().next()) {
        (Some(name), None) => bail!("There is no ready policy `{name}`. `toolbooth policy ready` lists them."),
        _ if context.json => output::json(
            chosen.map(|ready| serde_json::json!({"name": ready.name, "summary": ready.summary, "text": ready.text})),
        )?,
        (Some(_), Some(ready)) => output::raw(ready.text),
        (None, _) => {
            output::table(["NAME", "WHAT IT DOES"], chosen.map(|ready| [ready.name.into(), ready.summary.into()]), "")
        }
    }
    Ok(())
}

fn check(context: &Context, file: &Path) -> Result<()> {
    let parsed = toolbooth_policy::parse_either(&read(file)?);
    let expires = parsed.as_ref().ok().and_then(|parsed| parsed.policy.team()?.expires);
    let (text, diagnostics) = match parsed {
        Ok(parsed) => (parsed.text, [parsed.warnings, misnamed_builtins(&parsed.policy, false)].concat()),
        Err(rejected) => (rejected.text, rejected.diagnostics),
    };
    let label = file.display().to_string();
    let problems: Vec<Problem> = diagnostics.iter().map(|diagnostic| problem(diagnostic, &label, &text)).collect();
    if context.json {
        output::json(&problems)?;
    }
    let rendered = problems.iter().map(|problem| problem.rendered.as_str()).collect::<Vec<_>>().join("\n");
    if problems.iter().any(|problem| problem.error) {
        bail!("The policy has mistakes.\n\n{rendered}");
    }
    if !problems.is_empty() {
        output::warn(&rendered);
    }
    if let Some(expired) = expires.filter(|expires| *expires < jiff::Timestamp::now().as_millisecond()) {
        let when = output::local_time(expired);
        output::warn(&format!("This baseline expired at {when}, so no member can take it. Give a later `expires`."));
    }
    context.tell(&format!("{label} is a valid policy."));
    Ok(())
}

async fn log(context: &Context, policy: String) -> Result<()> {
    let revisions = context.call(ListRevisions { policy }).await?;
    if context.json {
        return output::rows(&revisions);
    }
    let rows = revisions.into_iter().map(|revision| {
        let mark = if revision.active { " (in force)" } else { "" };
        [format!("{}{mark}", revision.revision), output::local_time(revision.time), revision.source, revision.summary]
    });
    output::table(["REVISION", "TIME", "FROM", "CHANGED"], rows, "");
    Ok(())
}

async fn explain(context: &Context, call: ExplainCall) -> Result<()> {
    let explained = context.call(call).await?;
    if context.json {
        return output::json([explained]);
    }
    let rule = explained.rule.map(|rule| format!(", by {rule}")).unwrap_or_default();
    let observed = if explained.observing && explained.decision != "allow" { ", but the call would run" } else { "" };
    output::line(&format!("Decision: {}{rule}{observed}", explained.decision));
    explained.message.iter().for_each(|message| output::say(&format!("Because: {message}")));
    explained.beside.iter().for_each(|clause| output::line(&crate::tools::sentence(clause)));
    output::say("");
    let rows = explained
        .steps
        .into_iter()
        .map(|step| [step.held.map_or("unclear", |held| if held { "yes" } else { "no" }).into(), step.rule, step.text]);
    output::table(["HELD", "RULE", "CONDITION"], rows, "No rule applies.");
    Ok(())
}
