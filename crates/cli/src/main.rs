//! `toolbooth`: the gateway, its command line and the connector, in one small program.

mod approvals;
mod away;
mod clients;
mod connect;
mod context;
mod demo;
mod doctor;
mod gateway;
mod grant;
mod history;
mod hook;
mod lock;
mod login;
mod moving;
mod output;
mod passes;
mod policy;
mod record;
mod sandbox;
mod server;
mod sessions;
mod team;
mod tools;
mod undo;
mod uninstall;

use std::error::Error;
use std::ffi::OsString;
use std::num::{IntErrorKind, ParseIntError};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::error::ContextKind;
use clap::{CommandFactory, Parser, Subcommand};
use tokio::runtime::{Builder, Runtime};
use toolbooth_api::Home;
pub use toolbooth_api::start::own_program;

use context::Context;

#[derive(Parser)]
#[command(name = "toolbooth", version, about = "A firewall for AI agents' tools")]
struct Arguments {
    /// The state folder, in place of TOOLBOOTH_HOME or the platform's usual one
    #[arg(long, global = true, value_name = "DIR")]
    home: Option<PathBuf>,
    /// Print one JSON object a line
    #[arg(long, global = true)]
    json: bool,
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Watch a runaway agent being stopped, on a built-in server in a scratch folder
    Demo,
    /// Route AI clients' servers through Toolbooth, and back
    #[command(subcommand)]
    Clients(clients::Command),
    /// Add, list and remove servers
    #[command(subcommand)]
    Server(server::Command),
    /// Set, check and explain policies
    #[command(subcommand)]
    Policy(policy::Command),
    /// List and answer the calls that wait for you
    Approvals(approvals::Arguments),
    /// Show the calls that were made, newest first
    History(history::Arguments),
    /// Show the runs of agents, newest first
    Sessions(sessions::Arguments),
    /// Take back what a call or a session did to files
    Undo(undo::Arguments),
    /// Give a client a token for a server's proxy URL
    #[command(subcommand)]
    Grant(grant::Command),
    /// Give the category of each tool in a file of definitions, one a line
    Classify(record::Classify),
    /// List, give and revoke remembered answers
    #[command(alias = "pass")]
    Passes(passes::Arguments),
    /// Refuse questions at once, for an unattended run
    Away,
    /// End `away`, and show what happened meanwhile
    Back,
    /// Have a yes, and anything that loosens, confirmed in the desktop app
    Lock(lock::Arguments),
    /// Refuse every call, or one client's, server's or connection's, until resumed
    Pause(gateway::Only),
    /// Let calls through again: those named, or else all
    Resume(gateway::Only),
    /// Show the open connections
    Connections,
    /// Follow a team's signed baseline, and share its limits
    Team(team::Arguments),
    /// Show or change settings
    Config(gateway::Config),
    /// Write your servers, policies and settings to a file, without secrets or history
    Export(moving::Export),
    /// Take in the servers, policies and settings of an exported file
    Import(moving::Import),
    /// Copy the whole state into a new folder, while the gateway runs
    Backup { folder: PathBuf },
    /// Show whether the gateway runs, and what is wrong
    Status,
    /// Check the gateway, port, keychain, policies and servers
    Doctor,
    /// Run the gateway in the foreground
    Serve(gateway::Serve),
    /// Stop the gateway; a new connection or command starts it again, so `pause` is what keeps calls refused
    Stop,
    /// Relay one client's connection to a server: this is what a client launches
    Connect(connect::Arguments),
    /// Check one use of a client's own tools, given on stdin: this is what a client's hooks run
    Hook(hook::Arguments),
    /// Restore every client, and offer to delete Toolbooth's data
    Uninstall(uninstall::Arguments),
    /// Print a shell's completion script
    Completions { shell: clap_complete::Shell },
    /// The demo's server, on stdio
    #[command(hide = true)]
    DemoServer { folder: PathBuf },
}

fn main() -> ExitCode {
    if let Some(code) = toolbooth_sandbox::run_as_launcher() {
        return code;
    }
    let arguments = Arguments::try_parse_from(with_server_named(std::env::args_os().collect()))
        .unwrap_or_else(|error| in_plain_words(error).exit());
    // It has exit codes of its own, and most clients run a call whose hook merely fails.
    if let Command::Hook(hook) = &arguments.command {
        return hook::run(arguments.home, hook);
    }
    let finished = runtime(&arguments.command).map_err(Into::into).and_then(|runtime| {
        let finished = runtime.block_on(run(arguments));
        // A read of a terminal or of a locked keychain may never return.
        runtime.shutdown_background();
        finished
    });
    match finished {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            output::warn(&format!("{error:#}"));
            ExitCode::FAILURE
        }
    }
}

/// It relays 6% to 30% more calls a second than the system's allocator.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// The gateway's tasks share one worker, which hands them to another thread while it is busy with a large message.
fn runtime(command: &Command) -> std::io::Result<Runtime> {
    match command {
        Command::Serve(_) => Builder::new_multi_thread().worker_threads(1).enable_all().build(),
        _ => Builder::new_current_thread().enable_all().build(),
    }
}

/// Replaces the number parser's own words, such as "invalid digit found in string", in every command.
fn in_plain_words(error: clap::Error) -> clap::Error {
    let Some(cause) = error.source().and_then(|cause| cause.downcast_ref::<ParseIntError>()) else { return error };
    let fix = match cause.kind() {
        IntErrorKind::PosOverflow | IntErrorKind::NegOverflow => "Give a smaller number",
        _ => "Give a whole number, in digits alone",
    };
    let [value, argument] = [ContextKind::InvalidValue, ContextKind::InvalidArg]
        .map(|kind| output::safe(&error.get(kind).map(ToString::to_string).unwrap_or_default()));
    clap::Error::raw(error.kind(), format!("`{value}` will not do for {argument}. {fix}.\n"))
}

async fn run(Arguments { home, json, command }: Arguments) -> Result<()> {
    let context = &Context { home: home.map_or_else(Home::find, Home::at)?, json };
    match command {
        Command::Demo => demo::run().await,
        Command::Clients(command) => clients::run(context, command).await,
        Command::Server(command) => server::run(context, command).await,
        Command::Policy(command) => policy::run(context, command).await,
        Command::Approvals(arguments) => approvals::run(context, arguments).await,
        Command::History(arguments) => history::run(context, arguments).await,
        Command::Sessions(arguments) => sessions::run(context, arguments).await,
        Command::Undo(arguments) => undo::run(context, arguments).await,
        Command::Grant(command) => grant::run(context, command).await,
        Command::Classify(arguments) => record::classify(context, arguments),
        Command::Passes(arguments) => passes::run(context, arguments).await,
        Command::Away => away::leave(context).await,
        Command::Back => away::back(context).await,
        Command::Lock(arguments) => lock::run(context, arguments).await,
        Command::Pause(only) => gateway::pause(context, true, only).await,
        Command::Resume(only) => gateway::pause(context, false, only).await,
        Command::Connections => gateway::connections(context).await,
        Command::Team(arguments) => team::run(context, arguments).await,
        Command::Config(arguments) => gateway::config(context, arguments).await,
        Command::Export(arguments) => moving::export(context, arguments).await,
        Command::Import(arguments) => moving::import(context, arguments).await,
        Command::Backup { folder } => moving::back_up(context, folder).await,
        Command::Status => gateway::status(context).await,
        Command::Doctor => doctor::run(context).await,
        Command::Serve(arguments) => gateway::serve(context, arguments, commands()).await,
        Command::Stop => gateway::stop(&context.home).await,
        Command::Connect(arguments) => connect::run(&context.home, arguments).await,
        Command::Hook(_) => unreachable!("`main` has run it"),
        Command::Uninstall(arguments) => uninstall::run(context, arguments).await,
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Arguments::command(), "toolbooth", &mut script);
            output::raw(&String::from_utf8(script)?);
            Ok(())
        }
        Command::DemoServer { folder } => demo::server::run(&folder),
    }
}

/// A client may call its server `--help` or `--`. In the entries that we write, the name follows `connect` and
/// `--client` follows the name, so there it is a name whatever it looks like.
fn with_server_named(mut words: Vec<OsString>) -> Vec<OsString> {
    if let [_, command, name, flag, _, ..] = &mut words[..]
        && command == "connect"
        && flag == "--client"
        && name.as_encoded_bytes().starts_with(b"-")
    {
        *name = ["--server=".as_ref(), name.as_os_str()].into_iter().collect();
    }
    words
}

/// Every command that can be run, under each of its names, as its words after `toolbooth`.
fn commands() -> Vec<String> {
    fn below(parent: &clap::Command) -> Vec<String> {
        let mut found = Vec::new();
        for command in parent.get_subcommands() {
            for name in [command.get_name()].into_iter().chain(command.get_all_aliases()) {
                found.extend((!command.is_subcommand_required_set()).then(|| name.to_owned()));
                found.extend(below(command).iter().map(|rest| format!("{name} {rest}")));
            }
        }
        found
    }
    below(&Arguments::command())
}

#[test]
fn the_harmless_commands_exist() {
    let all = commands();
    let unknown = toolbooth_api::access::harmless_commands().filter(|harmless| !all.iter().any(|one| one == harmless));
    assert_eq!(unknown.collect::<Vec<_>>(), [""; 0]);
}
