//! `clients`: routing AI clients' servers and built-in tools through Toolbooth, and back.

use std::collections::{BTreeMap, BTreeSet};
use std::io::IsTerminal;
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, bail};
use clap::{Args, Subcommand};
use serde_json::json;
use toolbooth_api::{AddProject, ClientEntry, ClientFile, ClientList, FileChange, ListClients, MergeServers};
use toolbooth_api::{Client, GetStatus, ProtectClients, RemoveProject, Selection};
use toolbooth_api::{ClientHooks, HookState, ListHooks, MoveSecrets, Part};
use toolbooth_api::{Launch, ListMergeLifts, ListServers, note_what_stays_behind};
use toolbooth_clients::{Clients, Machine, Mode, Stored};

use crate::Context;
use crate::output::{self, clip, say};

const OUT_OF_REACH: &str = "Toolbooth does not see connectors that run in a vendor's cloud.";
const NONE_FOUND: &str = "No client's config file was found. Name one with --file PATH, \
    or add a project's folder with `toolbooth clients project add DIR`.";

#[derive(Subcommand)]
pub enum Command {
    /// Show every client's servers, protected or not, and its hooks
    List(Choice),
    /// Rewrite clients' entries and install hooks, so that their calls go through Toolbooth
    Protect(Edit),
    /// Put the entries back as they were and take the hooks out; works without the gateway
    Restore(Edit),
    /// Move plain-text secrets from entries to the keychain; `restore` puts them back
    MoveSecrets(Edit),
    /// Point the entries of one server at another, whose policy they then share
    Merge {
        /// The server to remove
        from: String,
        /// The server to keep
        into: String,
    },
    /// Add, list and remove the project folders that are searched
    #[command(subcommand)]
    Project(Project),
}

#[derive(Subcommand)]
pub enum Project {
    /// Search this folder too
    Add { folder: PathBuf },
    /// Show the folders that were added
    List,
    /// Stop searching a folder; what is protected in it stays so
    Remove { folder: PathBuf },
}

#[derive(Args)]
pub struct Choice {
    /// Only this client, such as `cursor`; with --file, whose file that is
    #[arg(long)]
    client: Option<String>,
    /// Only the entries of this name
    #[arg(long, value_name = "NAME", allow_hyphen_values = true)]
    server: Option<String>,
    /// Only this project's entries
    #[arg(long, value_name = "DIR")]
    project: Option<PathBuf>,
    /// Only this file, wherever it is and even if git tracks it
    #[arg(long, value_name = "PATH")]
    file: Option<PathBuf>,
    /// Only servers, and not the hooks for built-in tools
    #[arg(long)]
    no_hooks: bool,
    /// Only the hooks
    #[arg(long, conflicts_with_all = ["no_hooks", "server", "project", "file"])]
    hooks_only: bool,
}

#[derive(Args)]
pub struct Edit {
    #[command(flatten)]
    choice: Choice,
    /// Print the diff and change nothing
    #[arg(long)]
    dry_run: bool,
}

pub async fn run(context: &Context, command: Command) -> Result<()> {
    let variables = || this_machine().map(|machine| Some(machine.variables));
    match command {
        Command::List(choice) => {
            let (selection, variables) = (choice.selection()?, variables()?);
            let hooks = ListHooks { selection: Some(selection.clone()), variables: variables.clone() };
            if context.json && !selection.has_servers() {
                return output::json(context.call(hooks).await?.hooks);
            }
            if selection.has_servers() {
                list(context, context.call(ListClients { selection, variables }).await?)?;
            }
            if !context.json {
                print_hooks(&context.call(hooks).await?.hooks);
            }
            Ok(())
        }
        Command::Protect(Edit { choice, dry_run }) => {
            let (selection, variables) = (choice.selection()?, variables()?);
            let was_named = selection.server.is_some() || selection.file.is_some();
            let request = ProtectClients { selection: selection.clone(), dry_run, variables: variables.clone() };
            let mut changes = context.call(request).await?;
            let states = ListHooks { selection: Some(selection.clone()), variables: variables.clone() };
            let hooks = if context.json || dry_run { Vec::new() } else { context.call(states).await?.hooks };
            // The closing table has these steps.
            for change in &mut changes {
                change.step.take_if(|step| hooks.iter().any(|own| own.detail.as_ref() == Some(step)));
            }
            report(context, &changes, if dry_run { "would protect" } else { "protected" }, dry_run)?;
            if changes.is_empty() && selection.has_servers() {
                let request = ListClients { selection: selection.clone(), variables: variables.clone() };
                let files = context.call(request).await?.files;
                context.tell(match files.iter().any(|file| !file.entries.is_empty()) {
                    _ if files.iter().any(|file| file.problem.is_some()) => {
                        "Some files cannot be read. `toolbooth clients list` names them."
                    }
                    true => "Every server that was found is protected already.",
                    false if files.is_empty() => NONE_FOUND,
                    false => "No client has a server yet, so there is nothing to protect.",
                });
            }
            print_hooks(&hooks);
            context.tell(OUT_OF_REACH);
            // Some entries are out of reach for good, so leaving them is a failure only if they were all that was asked.
            finish(&changes, was_named && changes.iter().all(|change| change.changed.is_empty()))
        }
        Command::Restore(Edit { choice, dry_run }) => restore(context, &choice.selection()?, dry_run).await,
        Command::MoveSecrets(Edit { choice, dry_run }) => {
            let request = MoveSecrets { selection: choice.selection()?, dry_run, variables: variables()? };
            let mut changes = context.call(request).await?;
            if !context.json {
                for entry in changes.iter_mut().flat_map(|change| &mut change.changed) {
                    entry.name = format!("{} of {}", std::mem::take(&mut entry.secrets).join(", "), entry.name);
                }
            }
            report(context, &changes, if dry_run { "would move" } else { "moved" }, dry_run)?;
            if changes.is_empty() {
                context.tell("No entry has a plain-text secret that can move.");
            }
            finish(&changes, true)
        }
        Command::Merge { from, into } => {
            let lifted = context.call(ListMergeLifts { from: from.clone(), into: into.clone() }).await?;
            if !lifted.is_empty() {
                let lines: String = lifted.iter().map(|rule| format!("\n  {}", one_line(rule))).collect();
                output::warn(&format!("Under the policy of `{into}`, these rules of `{from}` no longer hold:{lines}"));
                anyhow::ensure!(context.json || ask("Merge anyway?") != Some(false), "Nothing was changed.");
            }
            let changes = context.call(MergeServers { from: from.clone(), into: into.clone() }).await?;
            report(context, &changes, "merged", false)?;
            context.tell(&format!("`{from}` is now part of `{into}`."));
            Ok(())
        }
        Command::Project(command) => project(context, command).await,
    }
}

impl Choice {
    fn selection(self) -> Result<Selection> {
        let (project, file) = (self.project.as_deref().map(absolute), self.file.as_deref().map(absolute));
        Ok(Selection {
            client: self.client,
            server: self.server,
            project: project.transpose()?,
            file: file.transpose()?,
            only: self.no_hooks.then_some(Part::Servers).or(self.hooks_only.then_some(Part::Hooks)),
        })
    }
}

/// The folder that the command runs in counts as a project.
fn this_machine() -> Result<Machine> {
    let mut machine = Machine::this()?;
    machine.variables.extend(absolute(Path::new(".")).ok().map(|folder| ("PWD".into(), folder)));
    Ok(machine)
}

/// The secrets that were moved out of entries, read from the keychain itself: the gateway hands them to nobody.
async fn stored_secrets(context: &Context, clients: &Clients) -> BTreeMap<String, Result<Stored, String>> {
    let mut all = BTreeMap::new();
    for (server, moved) in clients.moved().into_iter().filter(|(_, moved)| !moved.returned) {
        let vault = toolbooth_auth::Vault::new(&context.home);
        if let Some(key) = vault.keys().into_iter().find(|key| key.split('.').next() == Some(&moved.server_id)) {
            let secrets = vault.get(&key).await;
            all.insert(server, secrets.map(|secrets| Stored { variables: secrets.env, command: secrets.command }));
        }
    }
    all
}

/// The gateway works in another folder.
fn absolute(path: &Path) -> Result<String> {
    let full = std::path::absolute(path).ok().and_then(|full| full.into_os_string().into_string().ok());
    full.with_context(|| format!("The path `{}` is empty or not UTF-8. Give another", path.display()))
}

/// Works on the files itself, so that a gateway which cannot start traps nobody.
pub async fn restore(context: &Context, selection: &Selection, dry_run: bool) -> Result<()> {
    let status = async { Client::connect(&context.home).await.ok()?.call(GetStatus {}).await.ok() };
    let status = tokio::time::timeout(std::time::Duration::from_secs(3), status).await.ok().flatten();
    let proxy_port = status.and_then(|status| status.port);
    let clients = Clients { machine: this_machine()?, state_folder: context.home.path().into(), proxy_port };
    let servers = async { Client::connect(&context.home).await.ok()?.call(ListServers {}).await.ok() };
    let servers = tokio::time::timeout(std::time::Duration::from_secs(3), servers).await.ok().flatten();
    let mut changes = clients.restore(
        selection,
        &stored_secrets(context, &clients).await,
        if dry_run { Mode::DryRun } else { Mode::Write },
    )?;
    note_what_stays_behind(&mut changes, |name| {
        match servers.iter().flatten().find(|server| server.name == name).map(|server| server.launch.clone()) {
            Some(Launch::Local { env, cwd, .. }) => (env, cwd),
            _ => Default::default(),
        }
    });
    report(context, &changes, if dry_run { "would restore" } else { "restored" }, dry_run)?;
    if changes.is_empty() {
        context.tell("No entry or hook that was found leads to Toolbooth, so there is nothing to restore.");
    }
    for file in clients.vanished().iter().filter(|_| *selection == Selection::default()) {
        output::warn(&one_line(&format!(
            "{} was protected, and is no longer there. If it has moved, it still leads to Toolbooth: \
             run `toolbooth clients restore --file NEW_PATH`.",
            file.path
        )));
    }
    finish(&changes, true)
}

/// Fails if Toolbooth holds a secret that it took from an entry and has not put back.
pub fn check_nothing_is_owed(context: &Context) -> Result<()> {
    let clients = Clients { machine: this_machine()?, state_folder: context.home.path().into(), proxy_port: None };
    let (vanished, keys) = (clients.vanished(), toolbooth_auth::Vault::new(&context.home).keys());
    let is_stored = |id: &str| keys.iter().any(|key| key.split('.').next() == Some(id));
    let moved = clients.moved().into_iter().filter(|(_, moved)| !moved.returned && is_stored(&moved.server_id));
    let servers: BTreeSet<_> =
        moved.map(|(server, _)| server).chain(vanished.iter().flat_map(|file| file.owed.clone())).collect();
    let line = |server: &String| {
        let paths: Vec<_> = vanished.iter().filter(|file| file.owed.contains(server)).map(|file| &*file.path).collect();
        one_line(&match paths.is_empty() {
            true => format!("  `{server}`: its entry is in no file that was found"),
            false => format!("  `{server}`: its entry was in {}, which is gone", paths.join(" and ")),
        })
    };
    anyhow::ensure!(
        servers.is_empty(),
        "Your data is not deleted, since it may hold the only copy of these servers' secrets:\n{}\n\
         If a file has moved, run `toolbooth clients restore --file NEW_PATH`, or add its folder with \
         `toolbooth clients project add DIR`. To give a secret up, run `toolbooth server remove NAME`. Then uninstall again.",
        servers.iter().map(line).collect::<Vec<_>>().join("\n")
    );
    Ok(())
}

async fn project(context: &Context, command: Project) -> Result<()> {
    match command {
        Project::Add { folder } => {
            context.call(AddProject { folder: absolute(&folder)? }).await?;
            context.tell("Added. Run `toolbooth clients protect` to protect its servers.");
        }
        Project::Remove { folder } => context.call(RemoveProject { folder: absolute(&folder)? }).await?,
        Project::List => {
            let folders =
                context.call(ListClients { selection: Selection::default(), variables: None }).await?.projects;
            if context.json {
                return output::json(folders.iter().map(|folder| json!({ "folder": folder })));
            }
            output::table(["FOLDER"], folders.into_iter().map(|folder| [folder]), "No folder has been added.");
        }
    }
    Ok(())
}

fn list(context: &Context, ClientList { files, connected, .. }: ClientList) -> Result<()> {
    let last_connected = |file: &ClientFile, entry: &ClientEntry| {
        let mut same = connected.iter().filter(|last| last.client == file.client);
        same.find(|last| Some(&last.server) == entry.server.as_ref()).map(|last| last.time)
    };
    if context.json {
        let mut rows = Vec::new();
        for file in &files {
            let (client, path) = (&file.client, &file.path);
            rows.extend(
                file.problem.iter().map(|problem| json!({ "client": client, "path": path, "problem": problem })),
            );
            for entry in &file.entries {
                let mut row = serde_json::to_value(entry)?;
                let last = last_connected(file, entry).map(output::timestamp);
                (row["client"], row["path"], row["last_connected"]) = (json!(client), json!(path), json!(last));
                rows.push(row);
            }
        }
        return output::json(rows);
    }
    for file in &files {
        say(&heading(&file.client_name, &file.path));
        match &file.problem {
            Some(problem) => say(&format!("  {problem}")),
            None if file.entries.is_empty() => say("  no servers"),
            None => {}
        }
        let width = file.entries.iter().map(|entry| entry.name.chars().count().min(30)).max().unwrap_or(0);
        for entry in &file.entries {
            print_entry(file, entry, width, last_connected(file, entry));
        }
        say("");
    }
    let entries = files.iter().flat_map(|file| &file.entries);
    let counted = files.iter().flat_map(|file| file.entries.iter().filter(|entry| !stands_in(file, entry, &files)));
    let (protected, all) = (counted.clone().filter(|entry| entry.protected).count(), counted.count());
    let next = entries.clone().any(|entry| !entry.protected && entry.reason.is_none());
    let next = if next { " Run `toolbooth clients protect` for the others." } else { "" };
    say(&if files.is_empty() { NONE_FOUND.into() } else { format!("{protected} of {all} protected.{next}") });
    if entries.clone().any(|entry| entry.movable) {
        say("Run `toolbooth clients move-secrets` to move plain-text secrets to the keychain.");
    }
    say(OUT_OF_REACH);
    Ok(())
}

/// Whether Claude Code takes it in place of an entry that git tracks. The two count as one.
fn stands_in(file: &ClientFile, entry: &ClientEntry, files: &[ClientFile]) -> bool {
    let project = |entry: &ClientEntry| Path::new(entry.project.as_ref()?).canonicalize().ok();
    let mut tracked =
        files.iter().filter(|other| other.shadowed && other.client == file.client).flat_map(|other| &other.entries);
    let is_local = entry.project.as_ref().is_some_and(|own| !Path::new(&file.path).starts_with(own));
    is_local && tracked.any(|other| other.name == entry.name && project(other) == project(entry))
}

fn print_hooks(hooks: &[ClientHooks]) {
    if hooks.is_empty() {
        return;
    }
    say("\nHooks for built-in tools");
    for ClientHooks { client_name, path, state, detail, projects, gaps, .. } in hooks {
        let word = match state {
            HookState::Active => "active",
            HookState::WaitingForTrust => "WAITING FOR TRUST",
            HookState::SwitchedOff => "SWITCHED OFF",
            HookState::NotInstalled => "NOT INSTALLED",
            HookState::NotAvailable => "not available",
        };
        let place = path.as_deref().map(short).unwrap_or_default();
        say(one_line(&format!("  {word:17}  {client_name:14}  {place}")).trim_end());
        let projects: Vec<_> = projects.iter().map(|project| short(project)).collect();
        let projects = (!projects.is_empty()).then(|| format!("in {}", projects.join(", ")));
        let gaps = gaps.as_ref().filter(|_| *state == HookState::Active);
        projects.iter().chain(detail).chain(gaps).for_each(|note| say(&format!("{:21}{}", "", one_line(note))));
    }
    if hooks.iter().any(|own| own.state == HookState::NotInstalled) {
        say("Run `toolbooth clients protect --hooks-only` to have their shell and file tools checked too.");
    }
}

fn print_entry(file: &ClientFile, entry: &ClientEntry, width: usize, last_connected: Option<i64>) {
    let state = match entry {
        ClientEntry { orphaned: true, .. } => "NO SERVER",
        ClientEntry { protected: true, .. } => "protected",
        _ => "UNPROTECTED",
    };
    let target = one_line(&clip(&entry.target, 80));
    say(format!("  {state:11}  {:width$}  {target}", one_line(&entry.name)).trim_end());
    let connection = match last_connected {
        Some(time) => format!("last connected {}", output::local_time(time)),
        None => "has not connected yet".into(),
    };
    let facts = [
        entry.server.as_ref().filter(|server| **server != entry.name).map(|server| format!("server `{server}`")),
        entry.project.as_ref().filter(|own| !file.path.starts_with(*own)).map(|own| format!("in {}", short(own))),
        entry.disabled.then(|| "switched off".into()),
        entry.server.as_ref().filter(|_| !entry.orphaned).map(|_| connection),
    ];
    let facts = facts.into_iter().flatten().collect::<Vec<_>>().join(", ");
    let notes = [
        Some(facts).filter(|facts| !facts.is_empty()),
        entry.reason.clone(),
        entry.note.clone(),
        secrets(&entry.secrets),
    ];
    notes.iter().flatten().for_each(|note| say(&format!("{:15}{}", "", one_line(note))));
}

fn report(context: &Context, changes: &[FileChange], verb: &str, dry_run: bool) -> Result<()> {
    let entries = changes.iter().flat_map(|change| &change.changed);
    let notes: BTreeSet<_> = entries.flat_map(|entry| entry.notes.iter().map(|note| (&entry.server, note))).collect();
    if context.json {
        output::json(changes)?;
    } else {
        print_changes(changes, verb, dry_run);
        print_next_step(changes, dry_run);
    }
    notes.into_iter().for_each(|(server, note)| output::warn(&one_line(&format!("`{server}`: {note}"))));
    Ok(())
}

pub fn print_changes(changes: &[FileChange], verb: &str, with_diff: bool) {
    for change in changes.iter().filter(|change| change.problem.is_none()) {
        say(&heading(&change.client_name, &change.path));
        if change.hooks {
            say(&format!("  {verb} its built-in tools (hooks)"));
        }
        for entry in &change.changed {
            let server =
                if entry.server == entry.name { String::new() } else { format!(", as server `{}`", entry.server) };
            say(&one_line(&format!("  {verb} {}{server}", entry.name)));
            secrets(&entry.secrets).inspect(|note| say(&format!("    {}", one_line(note))));
        }
        for entry in &change.left {
            say(&format!("  left {}: {}", one_line(&entry.name), entry.reason.replace('\n', "\n    ")));
        }
        if with_diff && !change.diff.is_empty() {
            say(&format!("--- {0}\n+++ {0}\n{1}", one_line(&change.path), change.diff));
        }
        say("");
    }
}

pub fn print_next_step(changes: &[FileChange], dry_run: bool) {
    let restarts: BTreeSet<_> = changes.iter().filter_map(|change| change.restart.as_ref()).collect();
    if dry_run && !restarts.is_empty() {
        say("Nothing was changed. Run it again without --dry-run.");
    } else {
        restarts.into_iter().for_each(|restart| say(restart));
    }
    let steps: BTreeSet<_> = changes.iter().filter_map(|change| change.step.as_ref()).collect();
    steps.into_iter().for_each(|step| say(&one_line(step)));
}

/// The answer to a question of yes or no. Absent without a terminal, where there is nobody to ask.
pub fn ask(question: &str) -> Option<bool> {
    (std::io::stdin().is_terminal() && std::io::stdout().is_terminal()).then(|| {
        output::raw(&format!("{} [y/N] ", output::safe(question)));
        let mut answer = String::new();
        std::io::stdin().read_line(&mut answer).is_ok() && ["y", "yes"].contains(&answer.trim().to_lowercase().as_str())
    })
}

/// Fails for each file that could not be done, and for each entry that was left if that counts.
fn finish(changes: &[FileChange], left_fails: bool) -> Result<()> {
    let mut causes = Vec::new();
    for change in changes {
        let path = one_line(&change.path);
        causes.extend(change.problem.iter().map(|problem| format!("{path} was left alone. {problem}")));
        let left = change.left.iter().filter(|_| left_fails);
        causes.extend(
            left.map(|entry| format!("`{}` in {path} was left as it is. {}", one_line(&entry.name), entry.reason)),
        );
    }
    if !causes.is_empty() {
        bail!(causes.join("\n"));
    }
    Ok(())
}

fn heading(client: &str, path: &str) -> String {
    one_line(&format!("{client}  {}", short(path)))
}

fn short(path: &str) -> String {
    let below_home = std::env::home_dir().and_then(|home| Path::new(path).strip_prefix(home).ok());
    below_home.map_or(path.into(), |below| format!("~{}{}", std::path::MAIN_SEPARATOR, below.display()))
}

fn secrets(places: &[String]) -> Option<String> {
    (!places.is_empty()).then(|| format!("secret in plain text: {}", places.join(", ")))
}

/// A name with a line feed in it must not pass for a line of ours.
fn one_line(text: &str) -> String {
    text.replace('\n', "\\n")
}
