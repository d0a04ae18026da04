//! `sessions`: the runs of agents.

use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::{Args, Subcommand};
use serde_json::Value;
use toolbooth_api::{CountChangedFiles, GetSession, ListSessions, Session, SessionDetail, SessionServer};

use crate::{Context, output};

const PAGE: u32 = 1000;
/// So many digits of an id tell sessions apart, and are quick to type.
const SHORT_ID: usize = 8;

#[derive(Args)]
#[command(args_conflicts_with_subcommands = true)]
pub struct Arguments {
    #[command(subcommand)]
    command: Option<Command>,
    /// How many sessions to show
    #[arg(long, default_value_t = 50, value_name = "N")]
    limit: u32,
    /// Only this client's sessions
    #[arg(long)]
    client: Option<String>,
    /// Only sessions that began in this folder
    #[arg(long, value_name = "DIR")]
    project: Option<PathBuf>,
}

#[derive(Subcommand)]
enum Command {
    /// Show one session, with its servers and the hosts that it reached
    Show {
        /// Its id, as `toolbooth sessions` lists it, or the start of that
        #[arg(value_name = "SESSION")]
        id: String,
    },
}

pub async fn run(context: &Context, Arguments { command, limit, client, project }: Arguments) -> Result<()> {
    match command {
        Some(Command::Show { id }) => show(context, id).await,
        None => {
            let project = project.as_deref().map(project_name);
            list(context, limit, ListSessions { client, project, ..Default::default() }).await
        }
    }
}

/// The history has a project's real path, so `.` and a link find it too. One that is gone is taken as written.
pub fn project_name(folder: &Path) -> String {
    folder.canonicalize().unwrap_or_else(|_| folder.components().collect()).display().to_string()
}

pub fn short_id(id: &str) -> &str {
    id.get(..SHORT_ID).unwrap_or(id)
}

async fn list(context: &Context, limit: u32, mut page: ListSessions) -> Result<()> {
    let gateway = context.gateway().await?;
    let mut sessions = Vec::new();
    // One more than is shown tells whether there are more.
    while sessions.len() <= limit as usize {
        page.limit = Some(limit.saturating_add(1).min(PAGE));
        let found = gateway.call(page.clone()).await?;
        let Some(last) = found.last() else { break };
        page.before = Some(last.last_call);
        sessions.extend(found);
    }
    let has_more = sessions.len() > limit as usize;
    sessions.truncate(limit as usize);
    let files = changed_files(context, &sessions).await;
    if context.json {
        return output::json(sessions.iter().zip(files).map(|(session, files)| row(session, files)));
    }
    let headings = ["ID", "LAST CALL", "LASTED", "CLIENT", "PROJECT", "CALLS", "STOPPED", "FILES", "SERVERS"];
    output::table(headings, sessions.iter().zip(files).map(|(session, files)| cells(session, files)), "No sessions.");
    if has_more {
        output::say(&format!("\nThe {limit} with the newest calls. Add --limit for more."));
    }
    if let Some(newest) = sessions.first() {
        output::say(&format!("\nFor a session's calls: toolbooth history --session {}", short_id(&newest.id)));
    }
    Ok(())
}

/// How many files each changed. The sessions are worth listing even if undo's records cannot be read.
async fn changed_files(context: &Context, sessions: &[Session]) -> Vec<Option<usize>> {
    let mut files = Vec::new();
    for page in sessions.chunks(PAGE as usize) {
        match context
            .call(CountChangedFiles { sessions: page.iter().map(|session| session.id.clone()).collect() })
            .await
        {
            Ok(counts) => files.extend(counts.into_iter().map(Some)),
            Err(error) => {
                output::warn(&format!("The changed files cannot be counted. {error}"));
                break;
            }
        }
    }
    files.resize(sessions.len(), None);
    files
}

fn row(session: &Session, files: Option<usize>) -> Value {
    let mut row = serde_json::json!(session);
    row["started"] = output::timestamp(session.started).into();
    row["latest"] = output::timestamp(session.latest).into();
    row["files"] = files.into();
    row
}

fn cells(session: &Session, files: Option<usize>) -> [String; 9] {
    let servers: Vec<_> = session.servers.iter().map(server).collect();
    [
        short_id(&session.id).into(),
        output::local_time(session.latest),
        length(session),
        output::clip(&session.client, 39),
        session.project.clone().unwrap_or_default(),
        session.calls.to_string(),
        stopped(session),
        files.map_or("?".into(), |files| files.to_string()),
        output::clip(&servers.join(", "), 60),
    ]
}

fn server(used: &SessionServer) -> String {
    if used.unprotected { unprotected(&used.server) } else { used.server.clone() }
}

/// The name is empty if the client did not give it.
pub fn unprotected(server: &str) -> String {
    format!("{server} (not protected)").trim_start().into()
}

fn stopped(Session { stopped, waiting, .. }: &Session) -> String {
    if *waiting == 0 { stopped.to_string() } else { format!("{stopped} ({waiting} waiting)") }
}

/// From its first call to its last.
fn length(session: &Session) -> String {
    match session.latest.saturating_sub(session.started).max(0) / 1000 {
        seconds @ ..60 => format!("{seconds} s"),
        seconds @ ..3600 => format!("{} min", seconds / 60),
        seconds => format!("{} h {} min", seconds / 3600, seconds % 3600 / 60),
    }
}

async fn show(context: &Context, id: String) -> Result<()> {
    let SessionDetail { session, hosts } = context.call(GetSession { id }).await?;
    let files = changed_files(context, std::slice::from_ref(&session)).await.pop().flatten();
    if context.json {
        let mut row = row(&session, files);
        row["hosts"] = serde_json::json!(hosts);
        return output::json([row]);
    }
    let fields = [
        ("Session", Some(session.id.clone())),
        ("Client", Some(session.client.clone())),
        ("Project", session.project.clone()),
        ("Started", Some(output::local_time(session.started))),
        ("Lasted", Some(length(&session))),
        ("Calls", Some(session.calls.to_string())),
        ("Stopped", Some(stopped(&session))),
        ("Files", files.map(|files| format!("{files} changed"))),
        ("Pruned", (session.pruned > 0).then(|| format!("{} more, which retention has removed", session.pruned))),
    ];
    for (name, value) in fields.into_iter().filter_map(|(name, value)| Some((name, value?))) {
        output::line(&format!("{name:8} {value}"));
    }
    output::say("");
    let servers = session.servers.iter().map(|used| [server(used), used.calls.to_string(), used.stopped.to_string()]);
    output::table(["SERVER", "CALLS", "STOPPED"], servers, "");
    output::say("");
    let hosts = hosts.into_iter().map(|host| [host.host, host.reached.to_string(), host.stopped.to_string()]);
    output::table(["HOST", "REACHED", "STOPPED"], hosts, "No call named a host.");
    let id = short_id(&session.id);
    output::say(&format!(
        "\nIts calls: toolbooth history --session {id}\nThe files that it changed: toolbooth undo --session {id} --dry-run"
    ));
    Ok(())
}
