//! `server login` and `server logout`.

use anyhow::{Context as _, Result, anyhow};
use toolbooth_api::{AwaitLogin, Cancel, Logout, Method, StartLogin};

use crate::{Context, output};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Sign in to a remote server in the browser
    Login {
        server: String,
        /// The id of an app that you registered with the service
        #[arg(long, value_name = "ID")]
        client_id: Option<String>,
        /// That app's secret; `-` reads it from standard input
        #[arg(long, value_name = "SECRET", requires = "client_id", allow_hyphen_values = true)]
        client_secret: Option<String>,
        /// The host in the redirect URL, http://HOST:PORT/callback: 127.0.0.1 or localhost
        #[arg(long, value_name = "HOST")]
        callback_host: Option<String>,
        /// The port in that URL
        #[arg(long, value_name = "PORT")]
        callback_port: Option<u16>,
        /// A scope to ask for, in place of those that the server names
        #[arg(long)]
        scope: Vec<String>,
        /// Only print the address to open
        #[arg(long)]
        no_browser: bool,
    },
    /// Forget a remote server's tokens, and ask for them to be revoked
    Logout { server: String },
}

pub async fn run(context: &Context, command: Command) -> Result<()> {
    match command {
        Command::Login {
            server,
            client_id,
            mut client_secret,
            callback_host,
            callback_port,
            scope: scopes,
            no_browser,
        } => {
            if let Some(secret) = client_secret.as_mut().filter(|secret| *secret == "-") {
                secret.clear();
                std::io::stdin().read_line(secret).context("The secret cannot be read from standard input")?;
            }
            let start = StartLogin {
                server: server.clone(),
                client_id,
                client_secret,
                callback_host,
                callback_port,
                scopes,
                open_browser: false,
            };
            let page = context.call(start).await?;
            if context.json {
                output::rows(&[&page])?;
            }
            context.tell(&format!("To sign in to `{server}`, open this address:\n\n  {}\n", page.url));
            if !no_browser && page.open().is_err() {
                context.tell("No browser could be started, so open it yourself.");
            }
            let notes = call_or_cancel(context, &server, AwaitLogin { server: server.clone() }).await?;
            notes.iter().for_each(|note| output::warn(note));
            context.tell(&format!("Signed in to `{server}`."));
        }
        Command::Logout { server } => {
            context.call(Logout { server: server.clone() }).await?;
            context.tell(&format!("Signed out of `{server}`."));
        }
    }
    Ok(())
}

/// The gateway finishes a request whose caller has left, so Ctrl-C must call it off.
pub async fn call_or_cancel<M: Method>(context: &Context, server: &str, method: M) -> Result<M::Reply> {
    let mut reply = std::pin::pin!(context.call(method));
    tokio::select! {
        reply = &mut reply => return reply,
        () = toolbooth_os::ending()? => {}
    }
    context.call(Cancel { server: server.into() }).await?;
    // It may have been too late to call off, and then the reply says what was done.
    tokio::time::timeout(std::time::Duration::from_secs(5), reply).await.map_err(|_| anyhow!("It was cancelled."))?
}
