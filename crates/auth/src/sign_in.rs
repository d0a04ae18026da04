//! OAuth's authorization code flow with PKCE, from the server's challenge to the first tokens.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use reqwest::header::ACCEPT;
use serde_json::json;
use toolbooth_api::StartLogin;
use toolbooth_core::{lock, random_id};
use toolbooth_mcp::remote::http;
use url::Url;

use crate::account::ServerAccount;
use crate::http::HttpClients;
use crate::oauth::callback::{Callback, CallbackHost};
use crate::oauth::challenge::Challenge;
use crate::oauth::discovery::{Authority, discover};
use crate::oauth::reach::{Reach, is_confidential};
use crate::oauth::registration::{given_app, register};
use crate::oauth::requests::Requests;
use crate::oauth::tokens::{Failure, Login};

/// Asks the issuer for a refresh token.
const OFFLINE: &str = "offline_access";

/// A sign-in that waits for the user.
pub struct SignIn {
    pub page: Url,
    pub state: String,
    http: Arc<HttpClients>,
    login: Login,
    verifier: String,
    redirect: String,
    /// The issuer promised to name itself in its answer (RFC 9207).
    names_itself: bool,
}

impl SignIn {
    pub async fn prepare(account: &ServerAccount, wish: &StartLogin) -> Result<(Self, Callback), String> {
        let host = wish.callback_host.as_deref().map(CallbackHost::parse).transpose()?;
        let (reach, authority, challenge) = explore(account).await?;
        let earlier = account.secrets().await?.login.filter(|login| login.issuer == authority.issuer);
        let scopes = scopes(wish, challenge, &authority, earlier.as_ref(), &lock(&account.shared.refusals).lacking);
        let has_chosen_scopes =
            !wish.scopes.is_empty() || earlier.as_ref().is_some_and(|login| login.has_chosen_scopes);
        let http = account.http.clone();
        let (app, callback) = match given_app(wish, host, &authority, earlier.map(|login| login.app)) {
            Some(app) => {
                let callback = Callback::bind(app.callback_host, app.callback_port).await?;
                (app, callback)
            }
            None => register(Requests { http: &http, reach }, &authority, host, wish.callback_port, &scopes).await?,
        };
        let redirect = callback.url();
        let Authority { issuer, resource, authorization_endpoint: mut page, token_endpoint, metadata, .. } = authority;
        let (state, verifier) = (random_id(16), random_id(32));
        let digest = ring::digest::digest(&ring::digest::SHA256, verifier.as_bytes());
        page.set_fragment(None);
        page.query_pairs_mut()
            .extend_pairs([("response_type", "code"), ("client_id", &app.id), ("redirect_uri", &redirect)])
            .extend_pairs([("code_challenge_method", "S256"), ("code_challenge", &URL_SAFE_NO_PAD.encode(digest))])
            .extend_pairs([("state", &state), ("resource", &resource)])
            .extend_pairs((!scopes.is_empty()).then(|| ("scope", scopes.join(" "))))
            // OpenID providers ignore that scope otherwise.
            .extend_pairs(scopes.iter().any(|scope| scope == OFFLINE).then_some(("prompt", "consent")));
        let (token_endpoint, revocation_endpoint) = (token_endpoint.into(), metadata.text("revocation_endpoint"));
        let login = Login {
            issuer,
            resource,
            token_endpoint,
            revocation_endpoint,
            reach,
            app,
            scopes,
            has_chosen_scopes,
            tokens: None,
        };
        let names_itself = metadata.body["authorization_response_iss_parameter_supported"] == true;
        Ok((Self { page, state, http, login, verifier, redirect, names_itself }, callback))
    }

    pub async fn redeem(self, answer: &HashMap<String, String>) -> Result<Login, String> {
        if answer.get("iss").map_or(self.names_itself, |issuer| *issuer != self.login.issuer) {
            let issuer = &self.login.issuer;
            return Err(format!("The answer does not name {issuer:.200?} as its issuer, so it is not trusted."));
        }
        let Some(code) = answer.get("code") else {
            let words =
                answer.get("error_description").or(answer.get("error")).map_or("no reason given", String::as_str);
            return Err(format!("The sign-in was refused ({:.300}). Try again.", words.escape_debug().to_string()));
        };
        let grant = [
            ("grant_type", "authorization_code"),
            ("code", code),
            ("code_verifier", &self.verifier),
            ("redirect_uri", &self.redirect),
        ];
        match self.login.request_tokens(&self.http, &grant).await {
            Ok(tokens) => Ok(Login { tokens: Some(tokens), ..self.login }),
            Err(Failure::Withdrawn(cause) | Failure::Passing(cause)) if self.login.app.given => {
                Err(format!("{cause} Check the client id and secret, and try again."))
            }
            Err(Failure::Withdrawn(cause) | Failure::Passing(cause)) => Err(format!("{cause} Try again.")),
        }
    }
}

/// Knocks without a token, to hear the server's challenge.
async fn explore(account: &ServerAccount) -> Result<(Reach, Authority, Challenge), String> {
    let mut access = account.without_token(&account.secrets().await?).await?;
    if !is_confidential(&access.url) {
        return Err("Its URL is plain HTTP, where anyone on the way could read a token. Add it with HTTPS.".into());
    }
    access.headers.remove(reqwest::header::AUTHORIZATION);
    let knock = access.client.post(access.url.clone()).headers(access.headers).timeout(Duration::from_secs(30));
    let knock = knock.header(ACCEPT, "application/json, text/event-stream");
    let response = knock.json(&json!({"jsonrpc": "2.0", "id": 0, "method": "ping"})).send().await;
    let response = response.inspect_err(|_| account.http.forget(&access.url));
    let response = response.map_err(|error| http::explain(&access.url, &error))?;
    // Some servers challenge only calls.
    let challenge = Some(Challenge::parse(&http::challenge(&response))).filter(|challenge| challenge.bearer);
    let challenge = challenge.unwrap_or_else(|| lock(&account.shared.refusals).challenge.clone());
    let reach = Reach::of_server(&access.url, response.remote_addr()).await;
    Ok((reach, discover(&access.url, Requests { http: &account.http, reach }, &challenge).await?, challenge))
}

fn scopes(
    wish: &StartLogin,
    challenge: Challenge,
    authority: &Authority,
    earlier: Option<&Login>,
    lacking: &[String],
) -> Vec<String> {
    if !wish.scopes.is_empty() {
        return wish.scopes.iter().flat_map(|scopes| scopes.split_whitespace()).map(String::from).collect();
    }
    let mut scopes = match earlier {
        Some(login) if login.has_chosen_scopes => Vec::new(),
        _ if challenge.scopes.is_empty() => authority.scopes.clone(),
        _ => challenge.scopes,
    };
    // A token for one more scope must not lose those that it had.
    scopes.extend(earlier.iter().flat_map(|login| &login.scopes).chain(lacking).cloned());
    // Alone, it would replace the issuer's default scopes.
    if !scopes.is_empty() && authority.metadata.list("scopes_supported").iter().any(|scope| scope == OFFLINE) {
        scopes.push(OFFLINE.into());
    }
    scopes.sort();
    scopes.dedup();
    scopes
}
