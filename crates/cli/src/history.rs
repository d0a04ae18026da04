//! `history`: the calls that were made.

use std::path::PathBuf;

use anyhow::{Context as _, Result, bail};
use clap::{Args, Subcommand, ValueEnum};
use jiff::civil::DateTime;
use jiff::{SpanRelativeTo, Timestamp, Unit};
use toolbooth_api::{
    BusyTool, Call, CallCounts, Decision, Decisions, ErrorCode, Event, ExportCalls, ExportFormat, FollowCalls, GetCall,
    GetOverview, ListCalls, Outcome, SpentLimit, Topic, VerifyHistory,
};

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
    /// Show each call from now on, once it has been refused or has ended
    #[arg(long, short, conflicts_with = "limit")]
    follow: bool,
    #[command(flatten)]
    filters: Filters,
}

#[derive(Args)]
struct Filters {
    /// Only calls with all these words in their tool, arguments, result or reason
    #[arg(long, value_name = "WORDS", allow_hyphen_values = true)]
    search: Option<String>,
    /// Only calls from this time on: 90m, 7d, 2026-03-01 or "2026-03-01 14:30"
    #[arg(long, value_parser = time, value_name = "TIME")]
    since: Option<i64>,
    /// Only calls before this time
    #[arg(long, value_parser = time, value_name = "TIME")]
    until: Option<i64>,
    /// Only this server's calls
    #[arg(long)]
    server: Option<String>,
    /// Only this client's calls
    #[arg(long)]
    client: Option<String>,
    /// Only calls made in this folder
    #[arg(long, value_name = "DIR")]
    project: Option<PathBuf>,
    /// Only this connection's calls
    #[arg(long, value_name = "ID")]
    connection: Option<String>,
    /// Only calls to this tool
    #[arg(long)]
    tool: Option<String>,
    /// Any of allowed, denied, limited, approved, rejected and unanswered, with commas between
    #[arg(long, value_parser = word::<Decision>, value_delimiter = ',')]
    decision: Vec<Decision>,
    /// ok, error, cancelled or unknown
    #[arg(long, value_parser = word::<Outcome>)]
    outcome: Option<Outcome>,
}

#[derive(Subcommand)]
enum Command {
    /// Show one call with its result
    Show { id: i64 },
    /// Count calls by decision and tool, and show recent refusals and limits that are nearly spent
    Summary {
        /// From this time on: 90m, 7d or 2026-03-01
        #[arg(long, value_parser = time, value_name = "TIME", default_value = "24h")]
        since: i64,
    },
    /// Write calls with their results to a file, oldest first
    Export(Box<Export>),
    /// Check the history's hash chain
    Verify,
}

#[derive(Args)]
struct Export {
    file: PathBuf,
    /// Otherwise CSV if the file's name ends in .csv, and else JSON Lines
    #[arg(long)]
    format: Option<Format>,
    /// Replace the file if it exists
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    filters: Filters,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Format {
    Jsonl,
    Csv,
}

#[derive(serde::Serialize)]
struct Summary {
    since: String,
    total: CallCounts,
    tools: Vec<BusyTool>,
    limits: Vec<SpentLimit>,
    refusals: Vec<Box<serde_json::value::RawValue>>,
}

fn word<T: serde::de::DeserializeOwned>(word: &str) -> Result<T, serde_json::Error> {
    serde_json::from_value(word.trim().into())
}

/// So long ago, or a date and time, which is local unless it has an offset.
fn time(text: &str) -> Result<i64, &'static str> {
    let ago = || {
        let span = text.parse::<jiff::Span>().ok()?;
        let length = span.total((Unit::Millisecond, SpanRelativeTo::days_are_24_hours())).ok()?;
        Some(Timestamp::now().as_millisecond() - length.abs() as i64)
    };
    let local = || text.parse::<DateTime>().ok()?.to_zoned_datetime(jiff::tz::TimeZone::system()).ok();
    let exact = text.parse().ok().or_else(|| Some(local()?.timestamp()));
    let fix = "write a length such as 90m, 12h or 7d, or a date such as 2026-03-01 or \"2026-03-01 14:30\"";
    exact.map(Timestamp::as_millisecond).or_else(ago).ok_or(fix)
}

impl From<Filters> for ListCalls {
    fn from(filters: Filters) -> Self {
        let Filters { search, since, until, server, client, project, connection, tool, decision, outcome } = filters;
        // The history has a project's real path, so `.` and a link find it too. One that is gone is taken as written.
        let project = project.map(|folder| folder.canonicalize().unwrap_or_else(|_| folder.components().collect()));
        let (project, decision) = (project.map(|folder| folder.display().to_string()), Some(Decisions::Any(decision)));
        Self { search, since, until, server, client, project, connection, tool, decision, outcome, ..Self::default() }
    }
}

pub async fn run(context: &Context, arguments: Arguments) -> Result<()> {
    match arguments.command {
        Some(Command::Show { id }) => show(context, id).await,
        Some(Command::Summary { since }) => summary(context, since).await,
        Some(Command::Export(arguments)) => export(context, *arguments).await,
        Some(Command::Verify) => verify(context).await,
        None if arguments.follow => follow(context, arguments.filters.into()).await,
        None => list(context, arguments.limit, arguments.filters.into()).await,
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

async fn follow(context: &Context, filter: ListCalls) -> Result<()> {
    // Two connections, so that no reply waits behind events that piled up while the output was blocked.
    let (listening, gateway) = (context.gateway().await?, context.gateway().await?);
    let mut events = listening.subscribe().await?;
    let mut cursor = gateway.call(FollowCalls { filter: filter.clone(), cursor: None }).await?.cursor;
    output::warn("Following calls. Press Ctrl-C to stop.");
    while let Some(event) = events.recv().await {
        let mut more = event == Event::Changed { topic: Topic::History };
        while more {
            let followed = gateway.call(FollowCalls { filter: filter.clone(), cursor: Some(cursor) }).await?;
            (cursor, more) = (followed.cursor, followed.more);
            if context.json {
                output::rows(&followed.calls)?;
                continue;
            }
            for [id, time, client, server, tool, fate, outcome, arguments] in followed.calls.iter().map(cells) {
                let line =
                    format!("{id:6}  {time}  {client:14}  {server:14}  {tool:22}  {fate:10}  {outcome:9}  {arguments}");
                output::say(&line.replace('\r', "\\r").replace('\n', "\\n"));
            }
        }
    }
    bail!("The gateway has stopped. Run the command again to go on following.")
}

pub fn table(calls: &[Call]) {
    let headings = ["ID", "TIME", "CLIENT", "SERVER", "TOOL", "DECISION", "OUTCOME", "ARGUMENTS"];
    output::table(headings, calls.iter().map(cells), "No calls.");
}

fn cells(call: &Call) -> [String; 8] {
    let (id, time) = (call.id.to_string(), output::local_time(call.time));
    let [client, server, tool] = [&call.client, &call.server, &call.tool].map(|name| output::clip(name, 39));
    [id, time, client, server, tool, fate(call), output::word(call.outcome), output::clip(&call.arguments, 60)]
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
        ("Connection", Some(call.connection)),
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

async fn summary(context: &Context, since: i64) -> Result<()> {
    let overview = context.call(GetOverview { edges: vec![since, i64::MAX] }).await?;
    let since = overview.periods.first().map_or(since, |period| period.time);
    if context.json {
        let refusals = overview.refusals.iter().map(output::row).collect::<Result<_>>()?;
        let (since, total, tools, limits) = (output::timestamp(since), overview.total, overview.tools, overview.limits);
        return output::json([Summary { since, total, tools, limits, refusals }]);
    }
    let counts = serde_json::to_value(overview.total)?;
    let counts = counts.as_object().into_iter().flatten().filter(|(_, count)| **count != 0);
    let counts: Vec<_> = counts.map(|(decision, count)| format!("{count} {decision}")).collect();
    let counts = if counts.is_empty() { "no calls".into() } else { counts.join(", ") };
    output::say(&format!("Since {}: {counts}.", output::local_time(since)));
    if !overview.tools.is_empty() {
        output::say("\nBusiest tools");
        let rows = overview.tools.into_iter();
        let rows = rows.map(|busy| [busy.server, busy.tool, busy.calls.to_string(), busy.refused.to_string()]);
        output::table(["SERVER", "TOOL", "CALLS", "REFUSED"], rows, "");
    }
    if !overview.limits.is_empty() {
        output::say("\nLimits nearly spent");
        let rows = overview.limits.into_iter().map(|limit| {
            [limit.server, limit.tool, limit.client, format!("{} of {} in {} s", limit.spent, limit.max, limit.seconds)]
        });
        output::table(["SERVER", "TOOL", "CLIENT", "SPENT"], rows, "");
    }
    if !overview.refusals.is_empty() {
        output::say("\nRecent refusals");
        table(&overview.refusals);
    }
    Ok(())
}

async fn export(context: &Context, Export { file, format, force, filters }: Export) -> Result<()> {
    let named_csv = file.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("csv"));
    let is_csv = format.map_or(named_csv, |format| format == Format::Csv);
    let format = if is_csv { ExportFormat::Csv } else { ExportFormat::Jsonl };
    let path = std::path::absolute(&file)?;
    let path = path.to_str().context("The file's path is not UTF-8. Choose another")?;
    let request = ExportCalls { filter: filters.into(), path: path.into(), format, overwrite: force };
    let exported = match context.gateway().await?.call(request).await {
        Err(error) if error.code == ErrorCode::Conflict => bail!("{error} Choose another name, or add --force."),
        exported => exported?,
    };
    if context.json {
        output::json([&exported])?;
    }
    let calls = if exported.calls == 1 { "call" } else { "calls" };
    context.tell(&format!("Wrote {} {calls} to {path}.", exported.calls));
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
