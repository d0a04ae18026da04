//! `server login` and `server logout`.

use anyhow::{Context as _, Result};
use toolbooth_api::{AwaitLogin, Logout, StartLogin};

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
        /// The port in the redirect URL, http://127.0.0.1:PORT/callback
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
        Command::Login { server, client_id, mut client_secret, callback_port, scope: scopes, no_browser } => {
            if let Some(secret) = client_secret.as_mut().filter(|secret| *secret == "-") {
                secret.clear();
                std::io::stdin().read_line(secret).context("The secret cannot be read from standard input")?;
            }
            let start = StartLogin {
                server: server.clone(),
                client_id,
                client_secret,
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
            let notes = crate::server::call_or_cancel(context, &server, AwaitLogin { server: server.clone() }).await?;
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
