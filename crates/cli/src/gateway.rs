//! `serve`, `status`, `stop`, `pause`, `resume` and `config`.

use std::io::{IsTerminal, Read};
use std::time::Duration;

use anyhow::{Context as _, Result, bail};
use clap::{Args, Subcommand};
use toolbooth_api::{
    Client, EndPauses, GetStatus, Home, ListConnections, ListSettings, Pause, SetPaused, SetSetting, Stop, Telemetry,
    start,
};

use crate::{Context, output};

const STOPPING: Duration = Duration::from_secs(15);
const LONGEST_VALUE: u64 = 64 << 10;

#[derive(Args)]
pub struct Serve {
    /// The proxy URL's port; 0 picks a free one
    #[arg(long)]
    port: Option<u16>,
    /// Leave the caller's session, and close standard output once ready
    #[arg(long, hide = true)]
    background: bool,
}

#[derive(Args)]
pub struct Only {
    /// Only this client's calls
    #[arg(long)]
    client: Option<String>,
    /// Only calls to this server
    #[arg(long)]
    server: Option<String>,
    /// Only this connection's calls; `toolbooth connections` shows the ids
    #[arg(long, value_name = "ID")]
    connection: Option<String>,
}

#[derive(Args)]
pub struct Config {
    #[command(subcommand)]
    command: Option<ConfigCommand>,
}

#[derive(Subcommand)]
enum ConfigCommand {
    /// Show every setting
    List,
    /// Print one setting's value
    Get { key: String },
    /// Change a setting, for example `approval.hold 50`
    Set {
        key: String,
        /// A `-` alone reads it from standard input, which keeps a secret out of the shell's history
        #[arg(allow_hyphen_values = true)]
        value: String,
    },
    /// Put a setting's default back
    Unset { key: String },
}

pub async fn serve(context: &Context, Serve { port, background }: Serve, commands: Vec<String>) -> Result<()> {
    if background {
        toolbooth_os::leave_session();
    }
    toolbooth_os::raise_file_limit();
    // The database cannot be opened on a full disk, and a gateway that cannot start can tell nobody of that.
    let _ = std::fs::remove_file(context.home.reserve());
    // Whoever started us reads our output to its end, and so learns that we are ready, or why we are not.
    let ready = || {
        start::fill_reserve(&context.home);
        if background {
            toolbooth_os::close_stdout();
        }
    };
    toolbooth_gateway::serve(context.home.clone(), port, commands, ready).await.inspect_err(|error| {
        start::fill_reserve(&context.home);
        if background {
            output::say(&format!("{error:#}"));
        }
    })
}

pub async fn status(context: &Context) -> Result<()> {
    let status = Client::connect(&context.home).await?.call(GetStatus {}).await?;
    if context.json {
        return output::json([status]);
    }
    let state = if status.paused { "paused: every call is refused until `toolbooth resume`" } else { "running" };
    output::say(&format!("Toolbooth {} is {state} (process {}).", status.version, status.pid));
    output::say(&format!(
        "Servers: {}. Connections: {}. Calls waiting for you: {}.",
        status.servers, status.connections, status.waiting
    ));
    output::say(&format!("State folder: {}\nSecrets: {}", status.home, status.secrets));
    if let Some(port) = status.port {
        output::say(&format!("Proxy URL's port: {port}"));
    }
    status.telemetry.iter().for_each(say_telemetry);
    status.pauses.iter().for_each(|pause| output::say(&format!("Paused: {}.", refused_by(pause))));
    for (holds, text) in [
        (status.away, "You are away: questions are refused at once, until `toolbooth back`."),
        (status.locked, crate::lock::IS_ON),
    ] {
        if holds {
            output::say(text);
        }
    }
    for policy in &status.observing {
        output::line(&format!("`{policy}` only observes: its rules stop no call, and ask about none."));
    }
    status.warnings.iter().for_each(|warning| output::say(&format!("Warning: {}", warning.message)));
    Ok(())
}

pub async fn stop(home: &Home) -> Result<()> {
    renew_launcher(home);
    let has_run = home.gateway_lock().exists();
    // A gateway whose sockets were deleted opens them again in a moment.
    let ask = async {
        loop {
            if let Ok(gateway) = Client::connect(home).await {
                // It may be gone before it can answer.
                let _ = gateway.call(Stop {}).await;
            }
            tokio::time::sleep(Duration::from_millis(100)).await;
        }
    };
    let ended = async {
        drop(start::lock_folder(home.path()).await);
        if has_run {
            let _stopped = start::lock(&home.gateway_lock()).await?;
            // A gateway that was killed has left no marker, and its connectors would start another.
            std::fs::write(home.stop_marker(), "")?;
        }
        Ok(())
    };
    tokio::select! {
        () = ask => Ok(()),
        ended = ended => ended,
        () = tokio::time::sleep(STOPPING) => {
            bail!("The gateway did not stop within 15 s. End the `toolbooth serve` process yourself.")
        }
    }
}

pub async fn pause(context: &Context, paused: bool, Only { client, server, connection }: Only) -> Result<()> {
    let only = Pause { client, server, connection };
    let said =
        if paused { format!("Paused: {} until `toolbooth resume`.", refused_by(&only)) } else { "Resumed.".into() };
    if !paused && only == Pause::default() {
        context.call(EndPauses {}).await?;
    } else {
        context.call(SetPaused { paused, only: Some(only) }).await?;
    }
    context.tell(&said);
    Ok(())
}

fn refused_by(Pause { client, server, connection }: &Pause) -> String {
    let parts = [("from client", client), ("to server", server), ("on connection", connection)];
    let parts: String = parts.iter().filter_map(|(what, name)| Some(format!(" {what} `{}`", name.as_ref()?))).collect();
    format!("every call{parts} is refused")
}

pub async fn connections(context: &Context) -> Result<()> {
    let connections = context.call(ListConnections {}).await?;
    if context.json {
        return output::json(connections);
    }
    let rows = connections.into_iter().map(|open| {
        [
            open.id,
            open.client,
            open.server,
            if open.paused { "paused" } else { "" }.into(),
            open.project.unwrap_or_default(),
        ]
    });
    output::table(["ID", "CLIENT", "SERVER", "STATE", "PROJECT"], rows, "No client is connected.");
    Ok(())
}

pub async fn config(context: &Context, Config { command }: Config) -> Result<()> {
    let key = match command.unwrap_or(ConfigCommand::List) {
        ConfigCommand::Set { key, value } => return set(context, key, value).await,
        ConfigCommand::Unset { key } => return context.call(SetSetting { key, value: None }).await,
        ConfigCommand::Get { key } => Some(key),
        ConfigCommand::List => None,
    };
    let mut settings = context.call(ListSettings {}).await?;
    settings.retain(|setting| key.as_ref().is_none_or(|key| *key == setting.key));
    match (key, settings.first()) {
        (Some(key), None) => bail!("There is no setting `{key}`. `toolbooth config list` shows them."),
        _ if context.json => output::json(settings)?,
        (Some(_), Some(setting)) => output::say(&setting.value.to_string()),
        (None, _) => {
            let rows = settings.into_iter().map(|setting| {
                let value = setting.automatic.filter(|_| !setting.chosen).unwrap_or(setting.value.to_string());
                [setting.key, value, setting.description]
            });
            output::table(["KEY", "VALUE", "MEANING"], rows, "");
        }
    }
    Ok(())
}

async fn set(context: &Context, key: String, value: String) -> Result<()> {
    let value = if value == "-" { read_value()? } else { value };
    let (gateway, is_telemetry) = (context.gateway().await?, key.starts_with("otlp."));
    gateway.call(SetSetting { key, value: Some(value) }).await?;
    if is_telemetry && !context.json {
        gateway.call(GetStatus {}).await?.telemetry.inspect(say_telemetry);
    }
    Ok(())
}

fn read_value() -> Result<String> {
    if std::io::stdin().is_terminal() {
        output::say("Type the value, and end with Ctrl-D on a line of its own.");
    }
    let mut bytes = Vec::new();
    if std::io::stdin().take(LONGEST_VALUE + 1).read_to_end(&mut bytes)? as u64 > LONGEST_VALUE {
        bail!("The value is longer than 64 KiB. Give a shorter one.");
    }
    Ok(toolbooth_core::text::decode(&bytes).context("The value is not text in UTF-8. Give it so")?.0)
}

fn say_telemetry(Telemetry { endpoint, headers, with_arguments, progress, fault, .. }: &Telemetry) {
    let with = if *with_arguments { "with arguments and results" } else { "without arguments" };
    let headers = if headers.is_empty() { String::new() } else { format!(" Headers: {}.", headers.join(", ")) };
    let fault = fault.as_ref().map(|fault| format!(" The last try failed. {fault}")).unwrap_or_default();
    output::line(&format!("The history is sent to {endpoint}, {with}.{headers} {progress}{fault}"));
}

/// Clients start the gateway from a copy of the program. After an upgrade, an old copy would start the old gateway.
fn renew_launcher(home: &Home) {
    let (Ok(machine), Ok(program)) = (toolbooth_clients::Machine::this(), toolbooth_os::own_program()) else { return };
    let clients = toolbooth_clients::Clients { machine, state_folder: home.path().into(), proxy_port: None };
    if let Err(error) = clients.refresh_launcher(&program) {
        output::warn(&error.to_string());
    }
}
