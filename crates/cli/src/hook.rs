//! `hook`: what a client runs before and after each of its own tools. Whatever goes wrong before a call is a denial.

use std::io::{Read, Write};
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use clap::Args;
use tokio::time::timeout;
use toolbooth_api::{Home, start};
use toolbooth_hooks::{self as hooks, Answer, Client, Event, Heard, MAX_EVENT, Reply, Stage};
use toolbooth_mcp::link::{self, Lines};

/// For the gateway's first word, which comes within a second unless it hangs.
const PATIENCE: Duration = Duration::from_secs(40);
/// The call has run, so its agent must not wait long for the record of that.
const AFTERWARDS: Duration = Duration::from_secs(20);

#[derive(Args)]
pub struct Arguments {
    /// The client's label, such as claude-code
    client: Client,
}

pub fn run(home: Option<PathBuf>, Arguments { client }: &Arguments) -> ExitCode {
    let Reply { stdout, stderr, code } = match hear(*client) {
        Heard::Nothing => Reply::default(),
        Heard::Unreadable(client, cause) => Reply::block(client, &unchecked(&cause)),
        Heard::Event { mut event, is_known } => {
            event.process = toolbooth_os::client_process();
            let denial = match (report(home, &event), &event.stage) {
                (_, Stage::After(_)) => None,
                (Ok(denial), _) => denial,
                (Err(cause), _) => Some(unchecked(&format!("{cause} Retry once; if that fails too, tell the user."))),
            };
            let reply = if is_known { Reply::deny } else { Reply::block };
            denial.map(|why| reply(event.client, &why)).unwrap_or_default()
        }
    };
    let _ = std::io::stderr().write_all(stderr.as_bytes());
    match std::io::stdout().write_all(stdout.as_bytes()) {
        Ok(()) => code.into(),
        Err(_) => 2.into(),
    }
}

fn unchecked(cause: &str) -> String {
    format!("Toolbooth could not check this call, so it did not run. {cause}")
}

fn hear(client: Client) -> Heard {
    let (mut input, mut stdin) = (Vec::new(), std::io::stdin().lock());
    // After a failure, what has come so far is a cut event.
    let _ = (&mut stdin).take(MAX_EVENT as u64 + 1).read_to_end(&mut input);
    // A client takes a broken pipe for a hook that failed.
    let _ = std::io::copy(&mut stdin, &mut std::io::sink());
    let own_folder = std::env::current_dir().ok().map(|folder| folder.display().to_string());
    hooks::read(client, &input, own_folder, std::env::var("CLAUDE_PROJECT_DIR").ok().filter(|name| !name.is_empty()))
}

/// The text of a denial, if there is one.
fn report(home: Option<PathBuf>, event: &Event) -> Result<Option<String>, String> {
    let home = home.map_or_else(Home::find, Home::at).map_err(|error| error.to_string())?;
    let runtime =
        tokio::runtime::Builder::new_current_thread().enable_all().build().map_err(|error| error.to_string())?;
    let deadline = if let Stage::After(_) = event.stage { AFTERWARDS } else { event.client.deadline() };
    let answer = runtime.block_on(async { timeout(deadline, converse(&home, event)).await });
    runtime.shutdown_background();
    answer.unwrap_or_else(|_| Err("It had not decided when the client was about to stop waiting.".into()))
}

async fn converse(home: &Home, event: &Event) -> Result<Option<String>, String> {
    let socket = home.connector_socket();
    // Only a new call may undo the user's `stop`.
    let stream = match event.stage {
        Stage::After(_) if home.stop_marker().exists() => start::dial(&socket).await,
        _ => start::dial_or_start(home, &socket, &start::own_program().map_err(|error| error.message)?).await,
    };
    let (input, mut output) = stream.map_err(|error| error.message)?.into_split();
    let mut input = Lines::new(input);
    let first = async {
        if !link::greet_as_hook(&mut input, &mut output).await {
            return Err("The gateway hung up, and may be of another version. The user must run `toolbooth stop`.");
        }
        let _ = link::send(&mut output, &[event]).await;
        Ok(input.next().await)
    };
    let silent = "The gateway does not answer. The user should run `toolbooth doctor`.";
    let mut answer = timeout(PATIENCE, first).await.unwrap_or(Err(silent))?;
    loop {
        match answer.ok_or("The gateway stopped before it could decide.")? {
            Answer::Held => answer = input.next().await,
            Answer::NoOpinion => return Ok(None),
            Answer::Deny(why) => return Ok(Some(why)),
        }
    }
}
