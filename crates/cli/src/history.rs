//! `history`: the calls that were made.

use anyhow::{Result, bail};
use clap::{Args, Subcommand};
use toolbooth_api::{Call, Decision, GetCall, ListCalls, VerifyHistory};

use crate::{Context, output};

const PAGE: u64 = 1000;

#[derive(Args)]
#[command(args_conflicts_with_subcommands = true)]
pub struct Arguments {
    #[command(subcommand)]
    command: Option<Command>,
    /// How many calls to show
    #[arg(long, default_value_t = 50, value_name = "N")]
    limit: u64,
    /// Only this server's calls
    #[arg(long)]
    server: Option<String>,
    /// Only this client's calls
    #[arg(long)]
    client: Option<String>,
    /// Only calls made in this folder
    #[arg(long)]
    project: Option<String>,
    /// Only calls to this tool
    #[arg(long)]
    tool: Option<String>,
    /// allowed, denied, limited, approved, rejected or unanswered
    #[arg(long, value_parser = decision)]
    decision: Option<Decision>,
}

#[derive(Subcommand)]
enum Command {
    /// Show one call with its result
    Show { id: i64 },
    /// Check the history's hash chain
    Verify,
}

fn decision(word: &str) -> Result<Decision, serde_json::Error> {
    serde_json::from_value(word.into())
}

pub async fn run(context: &Context, arguments: Arguments) -> Result<()> {
    let Arguments { command, limit, server, client, project, tool, decision } = arguments;
    match command {
        Some(Command::Show { id }) => show(context, id).await,
        Some(Command::Verify) => verify(context).await,
        None => list(context, limit, ListCalls { server, client, project, tool, decision, ..Default::default() }).await,
    }
}

async fn list(context: &Context, mut left: u64, mut filter: ListCalls) -> Result<()> {
    let gateway = context.gateway().await?;
    while left > 0 {
        filter.limit = Some(left.min(PAGE) as u32);
        let calls = gateway.call(filter.clone()).await?;
        if context.json {
            output::rows(&calls)?;
        } else if !calls.is_empty() || filter.before.is_none() {
            table(&calls);
        }
        let Some(last) = calls.last() else { break };
        (filter.before, left) = (Some(last.id), left.saturating_sub(calls.len() as u64));
    }
    Ok(())
}

pub fn table(calls: &[Call]) {
    let row = |call: &Call| {
        let (id, time) = (call.id.to_string(), output::local_time(call.time));
        let [client, server, tool] = [&call.client, &call.server, &call.tool].map(|name| output::clip(name, 39));
        [id, time, client, server, tool, fate(call), output::word(call.outcome), output::clip(&call.arguments, 60)]
    };
    let headings = ["ID", "TIME", "CLIENT", "SERVER", "TOOL", "DECISION", "OUTCOME", "ARGUMENTS"];
    output::table(headings, calls.iter().map(row), "No calls.");
}

fn fate(call: &Call) -> String {
    let decision = if call.waiting { "waiting".into() } else { output::word(call.decision) };
    if call.observed { decision + " (observed)" } else { decision }
}

async fn show(context: &Context, id: i64) -> Result<()> {
    let detail = context.call(GetCall { id }).await?;
    if context.json {
        let result = serde_json::to_string(&detail.result)?;
        let row = toolbooth_mcp::json::set(output::row(&detail.call)?.get(), &["result"], &result);
        return output::json([serde_json::value::RawValue::from_string(row)?]);
    }
    let call = detail.call;
    let fields = [
        ("Time", Some(output::local_time(call.time))),
        ("Decision", Some(fate(&call))),
        ("Client", Some(call.client)),
        ("Server", Some(call.server)),
        ("Project", call.project),
        ("Tool", Some(call.tool)),
        ("Rule", call.rule),
        ("Revision", call.revision.map(|revision| revision.to_string())),
        ("Reason", call.message),
        ("Outcome", call.outcome.map(output::word)),
        ("Took", call.duration.map(|duration| format!("{duration} ms"))),
        ("Arguments", Some(call.arguments)),
        ("Result", detail.result),
    ];
    for (name, value) in fields.into_iter().filter_map(|(name, value)| Some((name, value?))) {
        output::say(&format!("{name:10} {}", value.replace('\n', "\\n")));
    }
    Ok(())
}

async fn verify(context: &Context) -> Result<()> {
    let verified = context.call(VerifyHistory {}).await?;
    if context.json {
        output::json([&verified])?;
    }
    if let Some(fault) = verified.fault {
        bail!(
            "{fault} The {} records before it are intact. Keep a copy of {} as evidence.",
            verified.events,
            context.home.database().display()
        );
    }
    context.tell(&format!("All {} records are intact. The chain ends in {}.", verified.events, verified.head));
    Ok(())
}
