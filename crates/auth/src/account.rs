//! The credentials that the transport is handed for one server, and their renewal.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use reqwest::StatusCode;
use reqwest::header::AUTHORIZATION;
use tokio::time::Instant;
use toolbooth_core::lock;
use toolbooth_mcp::remote::{Access, Account, Pending, Refusal};

use crate::http::{HttpClients, parse};
use crate::oauth::challenge::Challenge;
use crate::oauth::tokens::{Failure, Login, Tokens};
use crate::vault::{Secrets, Vault};

/// Those who waited for a refresh that failed share its failure, and do not each try again.
const FAILURE_HOLDS: Duration = Duration::from_secs(2);
const MAX_LACKING: usize = 64;

#[derive(Clone)]
pub struct RemoteServer {
    pub id: String,
    pub name: String,
    /// As the database has it. The vault has the real one, if this is redacted.
    pub url: String,
    pub vault_key: String,
}

#[derive(Clone)]
pub struct ServerAccount {
    pub(crate) vault: Arc<Vault>,
    pub(crate) http: Arc<HttpClients>,
    pub(crate) server: RemoteServer,
    pub(crate) shared: Arc<Shared>,
}

/// What all connections to one server share.
#[derive(Default)]
pub struct Shared {
    pub refusals: Mutex<Refusals>,
    /// Held by the one refresher, since a refresh token works once. Keeps the last failure.
    refreshing: tokio::sync::Mutex<Option<(Instant, String)>>,
}

/// What the server has refused so far.
#[derive(Default)]
pub struct Refusals {
    pub needs_login: bool,
    /// That of the last refusal.
    pub challenge: Challenge,
    /// Scopes that calls were refused for, which the next sign-in asks for.
    pub lacking: Vec<String>,
}

impl ServerAccount {
    pub(crate) async fn secrets(&self) -> Result<Secrets, String> {
        self.vault.get(&self.server.vault_key).await
    }

    pub(crate) async fn without_token(&self, secrets: &Secrets) -> Result<Access, String> {
        let (url, headers) = parse(secrets.url.as_ref().unwrap_or(&self.server.url), &secrets.headers)?;
        Ok(Access { client: self.http.to(&url).await?, url, headers })
    }

    /// Stores what a sign-in has brought.
    pub async fn store_login(&self, login: Login) -> Result<(), String> {
        self.vault.update(&self.server.vault_key, |secrets| secrets.login = Some(login)).await?;
        lock(&self.shared.refusals).lacking.clear();
        Ok(())
    }

    /// Forgets the tokens, and asks their issuer to revoke them.
    pub async fn sign_out(&self) -> Result<(), String> {
        let mut ended = None;
        let forgotten = self.vault.update(&self.server.vault_key, |secrets| {
            ended = secrets.login.take();
            // An app that the user registered, and scopes that they chose, serve the next sign-in too.
            secrets.login = ended.clone().filter(|login| login.app.given || login.has_chosen_scopes).map(|login| {
                let scopes = if login.has_chosen_scopes { login.scopes } else { Vec::new() };
                Login { tokens: None, scopes, ..login }
            });
        });
        let forgotten = forgotten.await;
        if let Some(login) = ended {
            login.revoke(&self.http).await;
        }
        forgotten
    }

    async fn with_token(&self) -> Result<Access, String> {
        let mut secrets = self.secrets().await?;
        if let Some(due) = tokens(&secrets).filter(|tokens| tokens.are_due()) {
            // If this fails the old token may still do, and the server will say if it does not.
            let _ = self.refresh(due.clone()).await;
            secrets = self.secrets().await?;
        }
        let mut access = self.without_token(&secrets).await?;
        if let Some(header) = tokens(&secrets).and_then(Tokens::header) {
            access.headers.insert(AUTHORIZATION, header);
        }
        Ok(access)
    }

    async fn mend(&self, Refusal { used, status, challenge: header, last }: Refusal<'_>) -> Result<(), String> {
        let (secrets, challenge) = (self.secrets().await?, Challenge::parse(header));
        let has_key = secrets.headers.keys().any(|name| name.eq_ignore_ascii_case(AUTHORIZATION.as_str()));
        let offers_login = challenge.bearer || header.is_empty() && secrets.headers.is_empty();
        if secrets.login.is_none() && (has_key || !offers_login) {
            return Err(format!(
                "The server answered HTTP {status}: it wants other credentials. Edit it and give the right header."
            ));
        }
        let cause = match tokens(&secrets) {
            _ if status == StatusCode::FORBIDDEN => {
                let lacking = &mut lock(&self.shared.refusals).lacking;
                let new: Vec<_> = challenge.scopes.iter().filter(|scope| !lacking.contains(scope)).cloned().collect();
                lacking.extend(new.into_iter().take(MAX_LACKING - lacking.len()));
                format!("The server wants more access than it was given ({:.200?}).", challenge.scopes.join(" "))
            }
            None => "The server wants the user to sign in.".into(),
            Some(_) if last => "The server refuses even a new token.".into(),
            Some(newer) if newer.header().as_ref() != used.headers.get(AUTHORIZATION) => return Ok(()),
            Some(refused) => match self.refresh(refused.clone()).await {
                Ok(()) => return Ok(()),
                Err(Failure::Withdrawn(cause)) => format!("The sign-in has expired. {cause}"),
                Err(Failure::Passing(cause)) => return Err(format!("The sign-in cannot be renewed now. {cause}")),
            },
        };
        let mut refusals = lock(&self.shared.refusals);
        (refusals.needs_login, refusals.challenge) = (true, challenge);
        let name = shlex::try_quote(&self.server.name).unwrap_or_default();
        Err(format!("{cause} Sign in to it in Toolbooth. In a terminal, run `toolbooth server login {name}`."))
    }

    /// In a task of its own: a caller that is cancelled must not take the new tokens with it.
    async fn refresh(&self, stale: Tokens) -> Result<(), Failure> {
        let account = self.clone();
        let refresher = tokio::spawn(async move { account.replace(&stale).await });
        refresher.await.unwrap_or_else(|error| Err(Failure::Passing(error.to_string())))
    }

    async fn replace(&self, stale: &Tokens) -> Result<(), Failure> {
        let mut failed = self.shared.refreshing.lock().await;
        let login = self.secrets().await.map_err(Failure::Passing)?.login;
        let Some(login) = login.filter(|login| login.tokens.as_ref() == Some(stale)) else { return Ok(()) };
        if let Some((_, cause)) = failed.as_ref().filter(|(time, _)| time.elapsed() < FAILURE_HOLDS) {
            return Err(Failure::Passing(cause.clone()));
        }
        let refresh = stale.refresh.as_ref().ok_or_else(|| Failure::Withdrawn("It cannot be renewed.".into()))?;
        let renewed =
            login.request_tokens(&self.http, &[("grant_type", "refresh_token"), ("refresh_token", refresh)]).await;
        if let Err(Failure::Passing(cause)) = &renewed {
            *failed = Some((Instant::now(), cause.clone()));
            return renewed.map(drop);
        }
        let mut outcome = Ok(());
        let saved = self.vault.update(&self.server.vault_key, |secrets| {
            // The user may have signed in or out meanwhile, and that stands.
            if let Some(login) = secrets.login.as_mut().filter(|login| login.tokens.as_ref() == Some(stale)) {
                (login.tokens, outcome) = (renewed.clone().ok(), renewed.map(drop));
                if let Some(tokens) = &mut login.tokens {
                    tokens.refresh.get_or_insert_with(|| refresh.clone());
                }
            }
        });
        if let Err(cause) = saved.await {
            tracing::warn!("The new tokens of `{}` could not be saved. {cause}", self.server.name);
        }
        outcome
    }
}

fn tokens(secrets: &Secrets) -> Option<&Tokens> {
    secrets.login.as_ref()?.tokens.as_ref()
}

impl Account for ServerAccount {
    fn access(&self) -> Pending<'_, Result<Access, String>> {
        Box::pin(self.with_token())
    }

    fn on_refusal<'a>(&'a self, refusal: Refusal<'a>) -> Pending<'a, Result<(), String>> {
        Box::pin(self.mend(refusal))
    }

    fn on_acceptance(&self) {
        lock(&self.shared.refusals).needs_login = false;
    }

    fn on_unreachable(&self, used: &Access) {
        self.http.forget(&used.url);
    }

    fn redact(&self, text: &str) -> String {
        self.vault.known().redact(text).into_owned()
    }
}
