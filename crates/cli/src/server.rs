//! `server`: adding, listing, editing and removing servers.

use std::collections::BTreeMap;

use anyhow::{Result, anyhow};
use clap::{ArgGroup, Args, Subcommand};
use toolbooth_api::{AddServer, GetServerLog, GetSnippets, Launch, ListServers, NewLaunch};
use toolbooth_api::{EditServer, Preset, RefreshServer, RemoveServer, Server, SetDisabled, Surroundings};

use crate::output::{self, quoted};
use crate::{Context, login, record, tools};

#[derive(Subcommand)]
pub enum Command {
    /// Register a server, list its tools and give it a first policy
    Add(Add),
    /// Show every server
    List,
    /// Change how a server is reached, keeping its policy and grants
    Edit(Edit),
    /// Hide a server's tools and refuse its calls
    Disable { server: String },
    /// Undo `disable`
    Enable { server: String },
    /// Forget a server, its grants and its secrets; its calls stay in the history
    Remove { server: String },
    /// Show what each of a server's tools may do
    Tools { server: String },
    /// Start a server once, to list its tools again
    Refresh { server: String },
    /// Print what to paste into a client's config
    Snippet {
        server: String,
        /// Only this client's, such as `cursor` or `Claude Code`
        #[arg(long)]
        client: Option<String>,
    },
    /// Show what a server has lately written beside its messages
    Log { server: String },
    #[command(flatten)]
    Login(login::Command),
    #[command(flatten)]
    Record(record::ServerCommand),
}

#[derive(Args)]
pub struct Add {
    server: String,
    /// balanced, strict or observe, in place of the `preset` setting
    #[arg(long)]
    preset: Option<Preset>,
    /// Register it without trying it first
    #[arg(long)]
    no_check: bool,
    #[command(flatten)]
    launch: LaunchArguments,
}

#[derive(Args)]
pub struct Edit {
    server: String,
    /// A stored variable or header that stays; the others are forgotten
    #[arg(long, value_name = "NAME")]
    keep: Vec<String>,
    #[command(flatten)]
    launch: LaunchArguments,
}

#[derive(Args)]
#[command(group(ArgGroup::new("launch").required(true).args(["url", "command"])))]
struct LaunchArguments {
    /// A variable for the server, kept in the keychain; a bare NAME takes its value from this shell
    #[arg(long, value_name = "NAME=VALUE", conflicts_with = "url")]
    env: Vec<String>,
    /// A remote server's address
    #[arg(long)]
    url: Option<String>,
    /// A header for a remote server, kept in the keychain
    #[arg(long, value_name = "NAME: VALUE", conflicts_with = "command")]
    header: Vec<String>,
    /// The command that starts the server
    #[arg(last = true)]
    command: Vec<String>,
}

pub async fn run(context: &Context, command: Command) -> Result<()> {
    match command {
        Command::Add(arguments) => add(context, arguments).await?,
        Command::List => list(context, context.call(ListServers {}).await?)?,
        Command::Edit(Edit { server, keep, launch }) => {
            let edit = EditServer { server, launch: new_launch(launch)?, keep, surroundings: surroundings() };
            let edited = context.call(edit).await?;
            edited.fault.iter().for_each(|fault| output::warn(fault));
            list(context, vec![edited])?
        }
        Command::Disable { server } => {
            list(context, vec![context.call(SetDisabled { server, disabled: true }).await?])?
        }
        Command::Enable { server } => {
            list(context, vec![context.call(SetDisabled { server, disabled: false }).await?])?
        }
        Command::Remove { server } => {
            context.call(RemoveServer { server: server.clone() }).await?;
            context.tell(&format!(
                "Removed `{server}`. A client that launches it with its own command will register it again."
            ));
        }
        Command::Tools { server } => tools::list(context, server).await?,
        Command::Refresh { server } => {
            list(context, vec![context.call(RefreshServer { server, surroundings: surroundings() }).await?])?
        }
        Command::Snippet { server, client } => snippets(context, server, client).await?,
        Command::Log { server } => {
            let lines = context.call(GetServerLog { server }).await?;
            if context.json {
                return output::rows(&lines);
            }
            lines.iter().for_each(|line| output::say(&format!("{}  {}", output::local_time(line.time), line.text)));
        }
        Command::Login(command) => login::run(context, command).await?,
        Command::Record(command) => record::server(context, command).await?,
    }
    Ok(())
}

/// This process's folder and variables, for a server that the gateway starts on its behalf.
pub fn surroundings() -> Option<Surroundings> {
    Some(Surroundings {
        directory: std::env::current_dir().ok()?.into_os_string().into_string().ok()?,
        environment: environment(),
    })
}

pub fn environment() -> Vec<(String, String)> {
    std::env::vars_os()
        .filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)))
        .collect()
}

fn new_launch(LaunchArguments { env, url, header, command }: LaunchArguments) -> Result<NewLaunch> {
    // Neither message repeats what was given, which may be the secret itself.
    let variable = |given: &String| match given.split_once('=') {
        Some((name, value)) => Ok((name.to_owned(), value.to_owned())),
        None => std::env::var(given).map(|value| (given.clone(), value)).map_err(|_| {
            anyhow!("An --env has no value, and names no variable of this shell. Write it as NAME=VALUE.")
        }),
    };
    let pair = |given: &String| {
        let (name, value) =
            given.split_once(':').ok_or_else(|| anyhow!("A --header has no colon. Write it as 'Name: value'."))?;
        Ok((name.trim().to_owned(), value.trim().to_owned()))
    };
    Ok(match url {
        Some(url) => NewLaunch::Remote { url, headers: header.iter().map(pair).collect::<Result<BTreeMap<_, _>>>()? },
        None => NewLaunch::Local { command, env: env.iter().map(variable).collect::<Result<_>>()? },
    })
}

async fn add(context: &Context, Add { server, preset, no_check, launch }: Add) -> Result<()> {
    let (launch, surroundings) = (new_launch(launch)?, surroundings());
    let added = context.call(AddServer { name: server, launch, unchecked: no_check, surroundings, preset }).await?;
    if let Some(fault) = &added.fault {
        output::warn(fault);
    }
    if context.json {
        return output::json([added]);
    }
    let name = quoted(&added.name);
    output::say(&format!(
        "Added `{}` with {} tools.\n  toolbooth server tools {name}    shows what each may do\n  \
         toolbooth server show {name}     shows its risk record\n  \
         toolbooth server snippet {name}  prints what to paste into a client",
        added.name, added.tools
    ));
    Ok(())
}

fn list(context: &Context, servers: Vec<Server>) -> Result<()> {
    if context.json {
        return output::json(servers);
    }
    let row = |server: Server| {
        let state = match (&server.fault, server.policy_broken, server.connections) {
            _ if server.disabled => "disabled".into(),
            (Some(_), ..) => "failing".into(),
            (_, true, _) => "broken policy file".into(),
            _ if server.unreviewed > 0 => format!("{} to review", server.unreviewed),
            (.., 0) => "idle".into(),
            (.., connections) => format!("{connections} connected"),
        };
        let launch = match server.launch {
            Launch::Local { command, .. } => command.iter().map(|word| quoted(word)).collect::<Vec<_>>().join(" "),
            Launch::Remote { url, .. } => url,
        };
        [
            server.name,
            server.grade.map_or("-".into(), output::word),
            server.tools.to_string(),
            state,
            server.clients.join(", "),
            launch,
        ]
    };
    let empty =
        "No servers yet. Add one with `toolbooth server add NAME -- COMMAND`, or run `toolbooth clients protect`.";
    output::table(["NAME", "GRADE", "TOOLS", "STATE", "CLIENTS", "REACHED BY"], servers.into_iter().map(row), empty);
    Ok(())
}

async fn snippets(context: &Context, server: String, client: Option<String>) -> Result<()> {
    let mut snippets = context.call(GetSnippets { server }).await?;
    if let Some(client) = &client {
        let known = snippets.iter().map(|snippet| snippet.client.as_str()).collect::<Vec<_>>().join(", ");
        let wanted = toolbooth_clients::display_name(client).unwrap_or(client);
        snippets.retain(|snippet| snippet.client.eq_ignore_ascii_case(wanted));
        anyhow::ensure!(!snippets.is_empty(), "There is no snippet for `{client}`. Choose from {known}.");
    }
    if context.json {
        return output::json(snippets);
    }
    snippets
        .iter()
        .for_each(|snippet| output::say(&format!("{}: {}\n\n{}\n", snippet.client, snippet.place, snippet.text)));
    Ok(())
}
