//! `team`: a signed baseline that nothing here loosens, and limits that are shared with other machines.

use std::io::{BufRead, IsTerminal, Read, stdin};
use std::path::Path;

use anyhow::{Context as _, Result, bail};
use clap::{Args, Subcommand};
use toolbooth_api::{GetTeam, JoinTeam, LeaveTeam, SetTeamPassword, SyncTeam, Team};
use toolbooth_core::text::decode;

use crate::{Context, output};

/// Far more than a key or a password takes.
const LONGEST_INPUT: u64 = 4096;

#[derive(Args)]
pub struct Arguments {
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(Subcommand)]
enum Command {
    /// Show the team, its rules, what is left of its shared limits, and what is wrong
    Status,
    /// Put a team's baseline in force, and keep it up to date
    Join {
        /// The baseline's path or URL. Its signature is at SOURCE.minisig
        source: String,
        /// The team's minisign public key, or its .pub file
        #[arg(long)]
        key: String,
    },
    /// Look for a newer baseline now
    Sync,
    /// Store the password of the team's Redis, which you type or pipe in
    Password {
        /// Remove it instead
        #[arg(long)]
        remove: bool,
    },
    /// Take the baseline out of force
    Leave,
}

pub async fn run(context: &Context, Arguments { command }: Arguments) -> Result<()> {
    let team = match command {
        Some(Command::Status) | None => context.call(GetTeam {}).await?,
        Some(Command::Join { source, key }) => {
            let join = JoinTeam { source: absolute(source)?, key: public_key(key)? };
            let before = context.call(GetTeam {}).await?.and_then(|team| team.baseline);
            let team = context.call(join).await?;
            if let Some(left) = before.filter(|old| team.baseline.as_ref().is_some_and(|new| new.name != old.name)) {
                output::warn(&format!("This machine has left the team `{}`, whose rules no longer hold.", left.name));
            }
            Some(team)
        }
        Some(Command::Sync) => Some(context.call(SyncTeam {}).await?),
        Some(Command::Password { remove }) => {
            let password = if remove { String::new() } else { password()? };
            let team = context.call(SetTeamPassword { password }).await?;
            team.redis.as_ref().and_then(|redis| redis.notice.as_deref()).inspect(|notice| output::warn(notice));
            Some(team)
        }
        Some(Command::Leave) => context.call(LeaveTeam {}).await.map(|()| None)?,
    };
    match team {
        team if context.json => output::json(team)?,
        Some(team) => show(team),
        None => output::say("This machine is in no team."),
    }
    Ok(())
}

fn show(Team { source, managed_by, baseline, synced, problems, redis }: Team) {
    if let Some(baseline) = &baseline {
        let state = if baseline.observing { "only observes, and stops no call" } else { "is in force" };
        output::line(&format!("The baseline of the team `{}` {state}: serial {}.", baseline.name, baseline.serial));
    }
    let facts = [
        ("Source", Some(source).filter(|source| !source.is_empty())),
        ("Set by", managed_by),
        ("Synced", synced.map(output::local_time)),
        ("Expires", baseline.as_ref().and_then(|baseline| baseline.expires).map(output::local_time)),
        ("Redis", redis.as_ref().map(|redis| redis.address.clone())),
    ];
    for (name, value) in facts {
        value.inspect(|value| output::line(&format!("{:9}{value}", format!("{name}:"))));
    }
    baseline.iter().flat_map(|baseline| &baseline.rules).for_each(|rule| output::line(&format!("  {}.", rule.text)));
    if let Some(redis) = redis.as_ref().filter(|redis| !redis.usage.is_empty()) {
        output::say("Shared limits now:");
        redis.usage.iter().for_each(|usage| output::line(&format!("  {usage}.")));
    }
    problems.iter().chain(redis.iter().flat_map(|redis| &redis.problem)).for_each(|problem| output::warn(problem));
}

/// The gateway runs in another folder.
fn absolute(source: String) -> Result<String> {
    if source.contains("://") || source.starts_with("~/") || source.is_empty() {
        return Ok(source);
    }
    std::path::absolute(source)?.into_os_string().into_string().ok().context("This folder's path is not UTF-8.")
}

fn public_key(key: String) -> Result<String> {
    if Path::new(&key).extension().is_none_or(|extension| extension != "pub") {
        return Ok(key);
    }
    let mut bytes = Vec::new();
    let read = std::fs::File::open(&key).and_then(|file| file.take(LONGEST_INPUT).read_to_end(&mut bytes));
    read.with_context(|| format!("{key} cannot be read"))?;
    Ok(decode(&bytes).with_context(|| format!("{key} is not text. Give the file that `minisign -G` made."))?.0)
}

fn password() -> Result<String> {
    let mut line = String::new();
    let mut read = || stdin().lock().take(LONGEST_INPUT).read_line(&mut line);
    let read = if stdin().is_terminal() { unseen(read)? } else { read() };
    read.context("The password cannot be read")?;
    let password = line.trim_start_matches('\u{feff}').trim_end_matches(['\r', '\n']);
    if password.is_empty() {
        bail!("No password was given. Type it, or pipe it in, as in `toolbooth team password < FILE`.");
    }
    Ok(password.into())
}

/// Asks for the password, and keeps what is typed during `read` off the screen.
#[cfg(unix)]
fn unseen<T>(read: impl FnOnce() -> T) -> Result<T> {
    use rustix::termios::{LocalModes, OptionalActions, tcgetattr, tcsetattr};
    let usual = tcgetattr(stdin())?;
    let mut quiet = usual.clone();
    quiet.local_modes = (quiet.local_modes - LocalModes::ECHO) | LocalModes::ECHONL;
    tcsetattr(stdin(), OptionalActions::Now, &quiet)?;
    eprint!("The password of the team's Redis: ");
    let read = read();
    tcsetattr(stdin(), OptionalActions::Now, &usual)?;
    Ok(read)
}

#[cfg(windows)]
fn unseen<T>(_: impl FnOnce() -> T) -> Result<T> {
    bail!("A password that is typed here would stay on the screen. Pipe it in, or give it in the app's Settings.")
}
