//! `history`: the calls that were made.

use std::path::PathBuf;

use anyhow::{Context as _, Result, bail};
use clap::{Args, Subcommand, ValueEnum};
use jiff::civil::DateTime;
use jiff::{SpanRelativeTo, Timestamp, Unit};
use toolbooth_api::{
    BusyTool, Call, CallCounts, CountCalls, Counted, Decision, Decisions, ErrorCode, Event, ExportCalls, ExportFormat,
    FollowCalls, ForgetCall, GetCall, GetFilterValues, GetOverview, GetSession, ListCalls, Outcome, SpentLimit, Topic,
    VerifyHistory,
};

use crate::sessions::{project_name, short_id, unprotected};
use crate::{Context, output};

const PAGE: u64 = 1000;

#[derive(Args)]
#[command(args_conflicts_with_subcommands = true)]
pub struct Arguments {
    #[command(subcommand)]
    command: Option<Command>,
    /// How many calls to show
    #[arg(long, default_value_t = 50, value_parser = limit, value_name = "N")]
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
    /// Only this session's calls: its id in `toolbooth sessions`, or the start of that
    #[arg(long, value_name = "ID")]
    session: Option<String>,
    /// Only this connection's calls
    #[arg(long, value_name = "ID")]
    connection: Option<String>,
    /// Only calls to this tool
    #[arg(long)]
    tool: Option<String>,
    /// Any of allowed, denied, limited, approved, rejected and unanswered, with commas between
    #[arg(long, value_parser = decision, value_delimiter = ',')]
    decision: Vec<Decision>,
    /// ok, error, cancelled or unknown
    #[arg(long, value_parser = outcome)]
    outcome: Option<Outcome>,
    /// Only calls that did not run
    #[arg(long, conflicts_with = "ran")]
    stopped: bool,
    /// Only calls that ran, as every call does under a policy that only observes
    #[arg(long)]
    ran: bool,
}

#[derive(Subcommand)]
enum Command {
    /// Show one call with its result
    Show {
        /// Its id, as `toolbooth history` lists it
        #[arg(value_parser = call_id, value_name = "CALL")]
        id: i64,
    },
    /// Remove a call's arguments, result and reason for good. That it was made stays on record
    Forget {
        /// Its id, as `toolbooth history` lists it
        #[arg(value_parser = call_id, value_name = "CALL")]
        id: i64,
    },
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
    pruned: u64,
    observing: Vec<String>,
    tools: Vec<BusyTool>,
    limits: Vec<SpentLimit>,
    refusals: Vec<Box<serde_json::value::RawValue>>,
}

fn word<T: serde::de::DeserializeOwned>(word: &str) -> Option<T> {
    serde_json::from_value(word.trim().to_lowercase().into()).ok()
}

fn decision(text: &str) -> Result<Decision, &'static str> {
    word(text).ok_or(
        "write allowed, denied, limited, approved, rejected or unanswered, or use --stopped for all that did not run",
    )
}

fn outcome(text: &str) -> Result<Outcome, &'static str> {
    word(text).ok_or("write ok, error, cancelled or unknown")
}

fn call_id(text: &str) -> Result<i64, &'static str> {
    let fix = "write a call's id, which is the number in the first column of `toolbooth history`";
    text.trim().trim_start_matches('#').parse().map_err(|_| fix)
}

fn limit(text: &str) -> Result<u64, &'static str> {
    text.trim().parse().map_err(|_| "write a number of calls in digits, such as 200")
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

impl Filters {
    async fn resolve(self, context: &Context) -> Result<ListCalls> {
        let session = match self.session {
            Some(id) => Some(context.call(GetSession { id }).await?.session.id),
            None => None,
        };
        Ok(ListCalls {
            search: self.search,
            since: self.since,
            until: self.until,
            server: self.server,
            client: self.client,
            project: self.project.as_deref().map(project_name),
            session,
            connection: self.connection,
            tool: self.tool,
            decision: Some(Decisions::Any(self.decision)),
            outcome: self.outcome,
            ran: (self.ran || self.stopped).then_some(self.ran),
            ..ListCalls::default()
        })
    }
}

pub async fn run(context: &Context, arguments: Arguments) -> Result<()> {
    match arguments.command {
        Some(Command::Show { id }) => show(context, id).await,
        Some(Command::Forget { id }) => forget(context, id).await,
        Some(Command::Summary { since }) => summary(context, since).await,
        Some(Command::Export(arguments)) => export(context, *arguments).await,
        Some(Command::Verify) => verify(context).await,
        None if arguments.follow => follow(context, arguments.filters.resolve(context).await?).await,
        None => list(context, arguments.limit, arguments.filters.resolve(context).await?).await,
    }
}

async fn list(context: &Context, limit: u64, filter: ListCalls) -> Result<()> {
    let gateway = context.gateway().await?;
    let (mut page, mut shown, mut incomplete) = (filter.clone(), 0, None);
    while shown < limit {
        page.limit = Some((limit - shown).min(PAGE) as u32);
        let calls = match gateway.call(page.clone()).await {
            // On a full disk, the older calls are still worth seeing.
            Err(error) if incomplete.is_none() => {
                (page.partial, incomplete) = (Some(true), Some(error));
                continue;
            }
            calls => calls?,
        };
        if context.json {
            output::rows(&calls)?;
        } else if !calls.is_empty() || (shown == 0 && incomplete.is_none()) {
            table(&calls);
        }
        let Some(last) = calls.last() else { break };
        (page.before, shown) = (Some(last.id), shown + calls.len() as u64);
    }
    if let Some(error) = incomplete {
        return Err(error.into());
    }
    if shown == 0 {
        suggest_names(context, &filter).await?;
    }
    if !context.json {
        say_count(gateway.call(CountCalls { filter }).await?, shown);
    }
    Ok(())
}

fn say_count(Counted { calls, more, servers, clients }: Counted, shown: u64) {
    if calls > shown {
        let over = if more { "more than " } else { "" };
        output::say(&format!("\nThe newest {shown} of {over}{calls} calls. Add --limit for more."));
    } else if shown > 0 {
        output::say(&format!("\n{}.", counted(shown)));
    }
    for (filter, names) in [("server", servers), ("client", clients)] {
        for name in names.iter().map(|name| output::quoted(name)) {
            output::line(&format!("Search does not look in a {filter}'s name. For its calls, use --{filter} {name}"));
        }
    }
}

/// Says so if a filter found nothing because no call has that name at all.
async fn suggest_names(context: &Context, filter: &ListCalls) -> Result<()> {
    if context.json || (filter.server.is_none() && filter.client.is_none()) {
        return Ok(());
    }
    let values = context.call(GetFilterValues { server: None }).await?;
    for (kind, given, known) in [("server", &filter.server, values.servers), ("client", &filter.client, values.clients)]
    {
        if given.as_ref().is_some_and(|name| !known.is_empty() && !known.contains(name)) {
            output::line(&format!("The {kind}s in the history are: {}", output::clip(&known.join(", "), 400)));
        }
    }
    Ok(())
}

pub fn counted(calls: u64) -> String {
    format!("{calls} {}", if calls == 1 { "call" } else { "calls" })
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
            for [id, time, session, client, server, tool, fate, outcome, arguments] in followed.calls.iter().map(cells)
            {
                let line = format!(
                    "{id:6}  {time}  {session}  {client:14}  {server:14}  {tool:22}  {fate:10}  {outcome:9}  {arguments}"
                );
                output::say(&line.replace('\r', "\\r").replace('\n', "\\n"));
            }
        }
    }
    bail!("The gateway has stopped. Run the command again to go on following.")
}

pub fn table(calls: &[Call]) {
    let headings = ["ID", "TIME", "SESSION", "CLIENT", "SERVER", "TOOL", "DECISION", "OUTCOME", "ARGUMENTS"];
    output::table(headings, calls.iter().map(cells), "No calls.");
}

fn cells(call: &Call) -> [String; 9] {
    [
        call.id.to_string(),
        output::local_time(call.time),
        short_id(&call.session).into(),
        output::clip(&call.client, 39),
        server(call, 25),
        tool(call, 39),
        fate(call),
        output::word(call.outcome),
        output::clip(arguments(call), 60),
    ]
}

fn server(call: &Call, letters: usize) -> String {
    match &call.unprotected {
        Some(name) => unprotected(&output::clip(name, letters)),
        None => output::clip(&call.server, letters.max(39)),
    }
}

fn tool(call: &Call, letters: usize) -> String {
    match call.client_tool.as_ref().filter(|own| **own != call.tool) {
        Some(own) => format!("{} ({})", call.tool, output::clip(own, letters)),
        None => output::clip(&call.tool, letters),
    }
}

fn arguments(call: &Call) -> &str {
    if call.forgotten { "(forgotten)" } else { &call.arguments }
}

fn fate(call: &Call) -> String {
    match call.decision {
        _ if call.waiting => "waiting".into(),
        Decision::Unanswered if call.observed => "observed (would ask)".into(),
        Decision::Unanswered if call.rule.as_deref() == Some("(away)") => "refused (away)".into(),
        Decision::Denied | Decision::Limited if call.observed => {
            format!("observed (would be {})", output::word(call.decision))
        }
        decision if call.observed => output::word(decision) + " (observed)",
        decision => output::word(decision),
    }
}

async fn show(context: &Context, id: i64) -> Result<()> {
    let detail = context.call(GetCall { id }).await?;
    if context.json {
        let result = serde_json::to_string(&detail.result)?;
        let row = toolbooth_core::json::set(output::row(&detail.call)?.get(), &["result"], &result);
        return output::json([serde_json::value::RawValue::from_string(row)?]);
    }
    let call = detail.call;
    let arguments = arguments(&call).to_owned();
    let server = server(&call, usize::MAX);
    let tool = tool(&call, usize::MAX);
    let fields = [
        ("Time", Some(output::local_time(call.time))),
        ("Decision", Some(fate(&call))),
        ("Client", Some(call.client)),
        ("Server", Some(server)),
        ("Project", call.project),
        ("Session", Some(call.session)),
        ("Connection", Some(call.connection)),
        ("Tool", Some(tool)),
        ("Hosts", (!call.hosts.is_empty()).then(|| call.hosts.join(", "))),
        ("Rule", call.rule),
        ("Revision", call.revision.map(|revision| revision.to_string())),
        ("Reason", call.message),
        ("Outcome", call.outcome.map(output::word)),
        ("Took", call.duration.map(|duration| format!("{duration} ms"))),
        ("Arguments", Some(arguments)),
        ("Result", detail.result),
    ];
    for (name, value) in fields.into_iter().filter_map(|(name, value)| Some((name, value?))) {
        output::say(&format!("{name:10} {}", value.replace('\n', "\\n")));
    }
    Ok(())
}

async fn forget(context: &Context, id: i64) -> Result<()> {
    let forgotten = context.call(ForgetCall { id }).await?;
    if context.json {
        output::json([&forgotten])?;
    }
    context.tell(&format!("Forgot the arguments, result and reason of call {id}. That it was made stays on record."));
    for copy in forgotten.copies {
        context.tell(&format!("Deleted {copy}, a copy from before an upgrade that also held the call."));
    }
    Ok(())
}

async fn summary(context: &Context, since: i64) -> Result<()> {
    let overview = context.call(GetOverview { edges: vec![since, i64::MAX] }).await?;
    let since = overview.periods.first().map_or(since, |period| period.time);
    if context.json {
        let refusals = overview.refusals.iter().map(output::row).collect::<Result<_>>()?;
        let (since, total, tools, limits) = (output::timestamp(since), overview.total, overview.tools, overview.limits);
        let (pruned, observing) = (overview.pruned, overview.observing);
        return output::json([Summary { since, total, pruned, observing, tools, limits, refusals }]);
    }
    let counts = serde_json::to_value(overview.total)?;
    let counts = counts.as_object().into_iter().flatten().filter(|(_, count)| **count != 0);
    let counts: Vec<_> = counts.map(|(decision, count)| format!("{count} {decision}")).collect();
    let counts = if counts.is_empty() { "no calls".into() } else { counts.join(", ") };
    output::say(&format!("Since {}: {counts}.", output::local_time(since)));
    if overview.total.observed > 0 {
        output::say("The observed calls ran. An enforced policy would have refused them, or asked.");
    }
    if overview.pruned > 0 {
        output::say(&format!("Retention has removed {} of these from the list.", overview.pruned));
    }
    if !overview.observing.is_empty() {
        output::line(&format!("Only observed, so calls run whatever the rules say: {}", overview.observing.join(", ")));
    }
    if !overview.tools.is_empty() {
        output::say("\nBusiest tools");
        let rows = overview.tools.into_iter();
        let rows = rows.map(|busy| [busy.server, busy.tool, busy.calls.to_string(), busy.refused.to_string()]);
        output::table(["SERVER", "TOOL", "CALLS", "REFUSED"], rows, "");
    }
    if !overview.limits.is_empty() {
        output::say("\nLimits nearly spent");
        let rows = overview.limits.into_iter().map(|limit| {
            let observed = if limit.observed { " (only observed)" } else { "" };
            [
                limit.server,
                limit.tool,
                limit.client,
                format!("{} of {} in {} s{observed}", limit.spent, limit.max, limit.seconds),
            ]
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
    let request = ExportCalls { filter: filters.resolve(context).await?, path: path.into(), format, overwrite: force };
    let exported = match context.gateway().await?.call(request).await {
        Err(error) if error.code == ErrorCode::Conflict => bail!("{error} Choose another name, or add --force."),
        exported => exported?,
    };
    if context.json {
        output::json([&exported])?;
    }
    context.tell(&format!("Wrote {} to {path}.", counted(exported.calls)));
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
