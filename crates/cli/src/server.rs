//! `server`: adding, listing, editing and removing servers.

use std::collections::BTreeMap;

use anyhow::{Result, anyhow};
use clap::{ArgGroup, Args, Subcommand};
use toolbooth_api::{AddServer, FileChange, GetServerLog, GetSnippets, Launch, ListServers, NewLaunch};
use toolbooth_api::{AnswerOffers, GetSandbox, ListPresetOffers, SandboxState, TakenOffer};
use toolbooth_api::{EditServer, Preset, PreviewChange, RefreshServer, RemoveServer, Server, SetDisabled};

use crate::context::surroundings;
use crate::output::{self, quoted};
use crate::{Context, clients, login, record, tools};

#[derive(Subcommand)]
pub enum Command {
    /// Register a server, list its tools and give it a first policy
    Add(Add),
    /// Show every server
    List,
    /// Change how a server is reached, in the entries that launch it too; its policy, grants and secrets stay
    Edit(Edit),
    /// Hide a server's tools and refuse its calls
    Disable { server: String },
    /// Undo `disable`
    Enable { server: String },
    /// Forget a server, its grants and its secrets, and take its entries out of clients' files
    Remove(Remove),
    /// Show the quieter preset for the policies that you never edited, and take or decline it
    Upgrade {
        /// Put the changes in force without asking
        #[arg(long)]
        apply: bool,
        /// Keep your policies, and end the offer
        #[arg(long, conflicts_with = "apply")]
        decline: bool,
    },
    /// Confine a local server to the folders and hosts that it needs, from its next start
    Sandbox(crate::sandbox::Arguments),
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
    /// Forget this stored variable or header
    #[arg(long, value_name = "NAME")]
    forget: Option<Vec<String>>,
    /// Forget every stored variable or header but these
    #[arg(long, value_name = "NAME", conflicts_with = "forget")]
    keep: Option<Vec<String>>,
    /// Show what would change in clients' files, and change nothing
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    launch: LaunchArguments,
}

#[derive(Args)]
pub struct Remove {
    server: String,
    /// Leave clients' files as they are
    #[arg(long)]
    keep_entries: bool,
    /// Show what would change in clients' files, and change nothing
    #[arg(long)]
    dry_run: bool,
}

#[derive(Args)]
#[command(group(ArgGroup::new("launch").required(true).args(["url", "command"])))]
struct LaunchArguments {
    /// A variable for the server, kept in the keychain if there is one; a bare NAME takes its value from this shell
    #[arg(long, value_name = "NAME=VALUE", conflicts_with = "url")]
    env: Vec<String>,
    /// The folder that the server runs in, in place of each client's own
    #[arg(long, value_name = "DIR", conflicts_with = "url")]
    cwd: Option<String>,
    /// A remote server's address
    #[arg(long)]
    url: Option<String>,
    /// A header for a remote server, kept in the keychain if there is one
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
        Command::Edit(arguments) => edit(context, arguments).await?,
        Command::Disable { server } => {
            list(context, vec![context.call(SetDisabled { server, disabled: true }).await?])?
        }
        Command::Enable { server } => {
            list(context, vec![context.call(SetDisabled { server, disabled: false }).await?])?
        }
        Command::Remove(arguments) => remove(context, arguments).await?,
        Command::Upgrade { apply, decline } => upgrade(context, apply, decline).await?,
        Command::Sandbox(arguments) => crate::sandbox::run(context, arguments).await?,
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

fn new_launch(LaunchArguments { env, url, header, command, .. }: LaunchArguments) -> Result<NewLaunch> {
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
    let cwd = launch.cwd.clone();
    let launch = new_launch(launch)?;
    let request =
        AddServer { name: server.clone(), launch, unchecked: no_check, surroundings: surroundings(), preset, cwd };
    let saved = login::call_or_cancel(context, &server, request).await?;
    let added = saved.server;
    added.fault.iter().chain(&saved.notes).for_each(|note| output::warn(note));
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

async fn edit(context: &Context, Edit { server, keep, forget, dry_run, launch }: Edit) -> Result<()> {
    let cwd = launch.cwd.clone();
    let launch = new_launch(launch)?;
    let request = EditServer { server, launch, keep, forget, cwd, unchecked: false, surroundings: surroundings() };
    if !goes_ahead(context, PreviewChange::Edit(request.clone()), "would change", dry_run).await? {
        return Ok(());
    }
    let saved = context.call(request).await?;
    report(context, &saved.files, "changed");
    saved.server.fault.iter().chain(&saved.notes).for_each(|note| output::warn(note));
    list(context, vec![saved.server])
}

async fn remove(context: &Context, Remove { server, keep_entries, dry_run }: Remove) -> Result<()> {
    let request = RemoveServer { server: server.clone(), keep_entries };
    if goes_ahead(context, PreviewChange::Remove(request.clone()), "would remove", dry_run).await? {
        let sandbox = context.call(GetSandbox { server: server.clone() }).await?;
        report(context, &context.call(request).await?, "removed");
        context.tell(&format!("Removed `{server}`. Its calls stay in the history."));
        if sandbox.state != SandboxState::Off {
            context.tell("The caches in its private home are deleted once it no longer runs there.");
        }
        sandbox.kept.iter().for_each(|kept| output::warn(kept));
    }
    Ok(())
}

async fn upgrade(context: &Context, apply: bool, decline: bool) -> Result<()> {
    let offers = context.call(ListPresetOffers {}).await?;
    if context.json {
        output::json(&offers)?;
    }
    if offers.is_empty() {
        context.tell("No policy waits for the quieter preset.");
        return Ok(());
    }
    for offer in offers.iter().filter(|_| !decline) {
        context.tell(&format!("Server `{}`\n{}", offer.server.replace('\n', "\\n"), offer.diff));
    }
    if decline {
        context.call(AnswerOffers { take: Vec::new() }).await?;
        context.tell("Your policies stay as they are.");
    } else if apply || (!context.json && clients::ask("Put these changes in force?") == Some(true)) {
        let take = offers.into_iter().map(|offer| TakenOffer { server: offer.server, hash: offer.hash }).collect();
        context.call(AnswerOffers { take }).await?;
        context.tell("The changes are in force. `toolbooth policy restore SERVER 2` takes one back.");
    } else {
        context.tell("Nothing was changed. Add --apply to take these changes, or --decline to end the offer.");
    }
    Ok(())
}

/// Shows what would happen to clients' files, and in a terminal asks before it does.
async fn goes_ahead(context: &Context, request: PreviewChange, verb: &str, dry_run: bool) -> Result<bool> {
    let files = context.call(request).await?;
    let touches_files = files.iter().any(|file| !file.changed.is_empty());
    if context.json {
        return if dry_run { output::json(files).map(|()| false) } else { Ok(true) };
    }
    if dry_run || touches_files {
        clients::print_changes(&files, verb, true);
        let notes = files.iter().flat_map(|file| &file.changed).flat_map(|entry| &entry.notes);
        notes.collect::<std::collections::BTreeSet<_>>().into_iter().for_each(|note| output::line(note));
    }
    if dry_run {
        output::say(if touches_files { "Nothing was changed." } else { "No client's file would change." });
        return Ok(false);
    }
    anyhow::ensure!(!touches_files || clients::ask("Go ahead?") != Some(false), "Nothing was changed.");
    Ok(true)
}

fn report(context: &Context, files: &[FileChange], verb: &str) {
    for file in files {
        for left in &file.left {
            output::warn(&format!("The entry `{}` in {} stays. {}", left.name, file.path, left.reason));
        }
        if let Some(backup) = &file.backup {
            let names: Vec<_> = file.changed.iter().map(|entry| format!("`{}`", entry.name)).collect();
            context.tell(&format!("In {}, {verb} {}. The file as it was is {backup}.", file.path, names.join(", ")));
        }
    }
    if !context.json {
        clients::print_next_step(files, false);
    }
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
            // Its client has not called since the gateway started.
            (.., 0) if server.sandbox == SandboxState::Partial && server.bypassed_by.is_empty() => "running".into(),
            (.., 0) => "idle".into(),
            (.., connections) => format!("{connections} connected"),
        };
        let state = match (server.observes, server.observed_clients.as_slice()) {
            _ if server.disabled => state,
            (true, _) => state + ", only observes",
            (false, []) => state,
            (false, clients) => format!("{state}, only observes {}", clients.join(" and ")),
        };
        let state = state + crate::sandbox::in_list(server.sandbox);
        let state = match server.bypassed_by.as_slice() {
            [] => state,
            clients => format!("{state}, UNPROTECTED in {}", clients.join(" and ")),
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
    snippets.iter().take(1).flat_map(|snippet| &snippet.note).for_each(|note| output::warn(note));
    if context.json {
        return output::json(snippets);
    }
    snippets
        .iter()
        .for_each(|snippet| output::say(&format!("{}: {}\n\n{}\n", snippet.client, snippet.place, snippet.text)));
    Ok(())
}
