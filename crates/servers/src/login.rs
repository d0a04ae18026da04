//! Signing in to a remote server, and out again.

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::watch;
use toolbooth_api::{AwaitLogin, Error, LoginPage, Logout, Result, StartLogin};
use toolbooth_auth::{Callback, ServerAccount, SignIn};
use toolbooth_catalogue::Server;
use toolbooth_core::lock;

use crate::state::{Attempt, Servers};

const WAIT_FOR_USER: Duration = Duration::from_secs(300);

fn find(servers: &Arc<Servers>, name: &str) -> Result<(Arc<Server>, ServerAccount)> {
    let server = servers.catalogue.registry().server(name)?;
    let local =
        || Error::invalid(format!("`{name}` is a local server, which takes its credentials from its variables."));
    let account = servers.catalogue.accounts.of(server.remote().ok_or_else(local)?);
    Ok((server, account))
}

/// Returns once its port is free.
pub async fn abandon(servers: &Arc<Servers>, server: &Server) {
    let earlier = lock(&servers.logins).remove(&server.id);
    if let Some(Attempt { task, .. }) = earlier {
        task.abort();
        let _ = task.await;
    }
}

pub async fn start(servers: &Arc<Servers>, wish: StartLogin) -> Result<LoginPage> {
    let (server, account) = find(servers, &wish.server)?;
    abandon(servers, &server).await;
    let (sign_in, callback) =
        SignIn::prepare(&account, &wish).await.map_err(|cause| failure(servers, &server, &cause))?;
    let page = LoginPage { url: sign_in.page.to_string() };
    let (sender, outcome) = watch::channel(None);
    let id = server.id.clone();
    let shared = servers.clone();
    let task = tokio::spawn(async move {
        sender.send_replace(Some(finish(&shared, &server, &account, sign_in, callback).await));
    });
    lock(&servers.logins).insert(id, Attempt { task, outcome }).inspect(|rival| rival.task.abort());
    if wish.open_browser {
        let _ = page.open();
    }
    Ok(page)
}

async fn finish(
    servers: &Arc<Servers>,
    server: &Arc<Server>,
    account: &ServerAccount,
    sign_in: SignIn,
    callback: Callback,
) -> Result<()> {
    let answer = tokio::time::timeout(WAIT_FOR_USER, callback.wait(&sign_in.state)).await;
    let answer =
        answer.map_err(|_| failure(servers, server, "The browser did not return in five minutes. Try again."))?;
    let stored = async {
        let login = sign_in.redeem(&answer.query).await?;
        // Tokens for one address must not be stored for another.
        if !servers.catalogue.registry().servers.values().any(|known| known.vault_key == server.vault_key) {
            return Err("The server has been edited or removed meanwhile.".into());
        }
        account.store_login(login).await
    };
    let stored = stored.await.map_err(|cause| failure(servers, server, &cause));
    let _ = answer.page.send(match &stored {
        Ok(()) => format!("Toolbooth is signed in to {}. You can close this page.", server.name),
        Err(error) => error.message.clone(),
    });
    stored?;
    let listed = servers.refresh(server, None).await;
    listed.map_err(|error| Error::failed(format!("Signed in, but the server's tools cannot be listed. {error}")))
}

pub async fn wait(servers: &Arc<Servers>, AwaitLogin { server: name }: AwaitLogin) -> Result<Vec<String>> {
    let (server, _) = find(servers, &name)?;
    let outcome = lock(&servers.logins).get(&server.id).map(|attempt| attempt.outcome.clone());
    let mut outcome = outcome.ok_or_else(|| Error::invalid(format!("No sign-in to `{name}` is under way.")))?;
    let outcome = outcome.wait_for(Option::is_some).await.ok().and_then(|outcome| outcome.clone());
    let notice = servers.catalogue.vault.notice(&server.vault_key);
    match outcome.ok_or_else(|| Error::failed("This sign-in was cancelled, or gave way to a later one."))? {
        Ok(()) => Ok(notice.into_iter().collect()),
        Err(error) => {
            Err(Error { message: [error.message].into_iter().chain(notice).collect::<Vec<_>>().join(" "), ..error })
        }
    }
}

pub async fn logout(servers: &Arc<Servers>, Logout { server }: Logout) -> Result<()> {
    let (server, account) = find(servers, &server)?;
    abandon(servers, &server).await;
    account.sign_out().await.map_err(Error::failed)
}

fn failure(servers: &Arc<Servers>, server: &Server, cause: &str) -> Error {
    Error::failed(format!("Toolbooth could not sign in to `{}`. {}", server.name, servers.catalogue.redact(cause)))
}
