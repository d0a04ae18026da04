//! `grant`: tokens for the proxy URL.

use anyhow::Result;
use clap::{Args, Subcommand};
use toolbooth_api::{AddGrant, GetStatus, Grant, ListGrants, RevokeGrant, RotateGrant, Token};

use crate::{Context, output};

#[derive(Subcommand)]
pub enum Command {
    /// Print a server's proxy URL, and a new token for one client
    Add {
        #[command(flatten)]
        grant: Which,
        /// The policy for this client's calls, in place of the server's own
        #[arg(long)]
        policy: Option<String>,
    },
    /// Show every grant, or one server's
    List { server: Option<String> },
    /// Replace a token, and end what the old one opened
    Rotate(Which),
    /// Remove a grant, and end what its token opened
    Revoke(Which),
}

#[derive(Args)]
pub struct Which {
    server: String,
    /// The client's name, as the history will show it
    #[arg(long, value_name = "NAME")]
    client: String,
}

pub async fn run(context: &Context, command: Command) -> Result<()> {
    match command {
        Command::Add { grant: Which { server, client }, policy } => {
            show(context, context.call(AddGrant { server, client, policy }).await?).await
        }
        Command::Rotate(Which { server, client }) => {
            show(context, context.call(RotateGrant { server, client }).await?).await
        }
        Command::List { server } => list(context, context.call(ListGrants { server }).await?),
        Command::Revoke(Which { server, client }) => {
            context.call(RevokeGrant { server: server.clone(), client: client.clone() }).await?;
            context.tell(&format!(
                "Revoked the grant of `{client}` for `{server}`. Through `connect`, which needs no token, the \
                 server's own policy now governs it."
            ));
            Ok(())
        }
    }
}

async fn show(context: &Context, issued: Token) -> Result<()> {
    if context.json {
        output::json([issued])?;
    } else {
        let Token { url, token } = issued;
        output::say(&format!(
            "URL:     {url}\nHeader:  Authorization: Bearer {token}\nThe token is shown only now. Put both in the \
             client's config, as a Streamable HTTP server."
        ));
    }
    if context.call(GetStatus {}).await.is_ok_and(|status| status.port.is_none()) {
        output::warn("This URL does not work yet, since its port cannot be opened. `toolbooth doctor` says why.");
    }
    Ok(())
}

fn list(context: &Context, grants: Vec<Grant>) -> Result<()> {
    if context.json {
        return output::rows(&grants);
    }
    let row = |Grant { server, client, policy, observes, url, .. }| {
        let policy = if observes { policy + " (only observes)" } else { policy };
        [server, client, policy, url.unwrap_or("(no token)".into())]
    };
    let empty = "No grants yet. Add one with `toolbooth grant add SERVER --client NAME`.";
    output::table(["SERVER", "CLIENT", "POLICY", "URL"], grants.into_iter().map(row), empty);
    Ok(())
}
