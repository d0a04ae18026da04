//! OAuth's authorization code flow with PKCE, from the server's challenge to the first tokens.

use std::collections::HashMap;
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
use crate::oauth::callback::Callback;
use crate::oauth::challenge::Challenge;
use crate::oauth::discovery::{Authority, discover};
use crate::oauth::reach::{Reach, is_confidential};
use crate::oauth::tokens::{App, Failure, Login};

/// Asks the issuer for a refresh token.
const OFFLINE: &str = "offline_access";

/// A sign-in that waits for the user.
pub struct SignIn {
    pub page: Url,
    pub state: String,
    login: Login,
    verifier: String,
    redirect: String,
    /// The issuer promised to name itself in its answer (RFC 9207).
    names_itself: bool,
}

impl SignIn {
    pub async fn prepare(account: &ServerAccount, wish: &StartLogin) -> Result<(Self, Callback), String> {
        let (reach, authority, challenge) = explore(account).await?;
        let earlier = account.secrets().await?.login.filter(|login| login.issuer == authority.issuer);
        let scopes = scopes(wish, challenge, &authority, earlier.as_ref(), &lock(&account.shared.refusals).lacking);
        let given = given_app(wish, &authority, earlier.map(|login| login.app));
        let callback = Callback::bind(given.as_ref().map_or(wish.callback_port, |app| app.callback_port)).await?;
        let redirect = callback.url();
        let app = match given {
            Some(app) => app,
            None => register(reach, &authority, &redirect, &scopes).await?,
        };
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
        let login = Login { issuer, resource, token_endpoint, revocation_endpoint, reach, app, scopes, tokens: None };
        let names_itself = metadata.body["authorization_response_iss_parameter_supported"] == true;
        Ok((Self { page, state, login, verifier, redirect, names_itself }, callback))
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
        match self.login.request_tokens(&grant).await {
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
    let response = response.map_err(|error| http::explain(&access.url, &error))?;
    // Some servers challenge only calls.
    let challenge = Some(Challenge::parse(&http::challenge(&response))).filter(|challenge| challenge.bearer);
    let challenge = challenge.unwrap_or_else(|| lock(&account.shared.refusals).challenge.clone());
    let reach = Reach::of_server(&access.url, response.remote_addr()).await;
    Ok((reach, discover(&access.url, reach, &challenge).await?, challenge))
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
    let mut scopes = if challenge.scopes.is_empty() { authority.scopes.clone() } else { challenge.scopes };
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

/// The app that the user registered with this issuer, as given now or last time.
fn given_app(wish: &StartLogin, authority: &Authority, earlier: Option<App>) -> Option<App> {
    let earlier = earlier.filter(|app| app.given && wish.client_id.as_ref().is_none_or(|id| *id == app.id));
    let id = wish.client_id.clone().or(earlier.as_ref().map(|app| app.id.clone()))?;
    let callback_port = wish.callback_port.or(earlier.as_ref().and_then(|app| app.callback_port));
    let secret =
        wish.client_secret.as_ref().map(|secret| secret.trim().to_owned()).or(earlier.and_then(|app| app.secret));
    let secret = secret.filter(|secret| !secret.is_empty());
    Some(App { id, secret, posts_secret: posts_secret(authority), given: true, callback_port })
}

fn posts_secret(authority: &Authority) -> bool {
    let methods = authority.metadata.list("token_endpoint_auth_methods_supported");
    !methods.is_empty() && !methods.iter().any(|method| method == "client_secret_basic")
}

/// Anew for each sign-in: an old registration names a port that may be busy, and its issuer may have forgotten it.
async fn register(reach: Reach, authority: &Authority, redirect: &str, scopes: &[String]) -> Result<App, String> {
    let by_hand = "Register an app there with the redirect URL http://127.0.0.1:PORT/callback, and sign in with \
                   its client ID and that port. In a terminal, add `--client-id ID --callback-port PORT`, and \
                   `--client-secret SECRET` if it has one.";
    let endpoint = authority.metadata.text("registration_endpoint");
    let endpoint = endpoint.ok_or_else(|| format!("The service does not let apps register themselves. {by_hand}"))?;
    let (offered, mut grants) = (authority.metadata.list("grant_types_supported"), vec!["authorization_code"]);
    if offered.is_empty() || offered.iter().any(|grant| grant == "refresh_token") {
        grants.push("refresh_token");
    }
    let methods = authority.metadata.list("token_endpoint_auth_methods_supported");
    let ours = ["none", "client_secret_basic", "client_secret_post"];
    let method = ours.into_iter().find(|ours| methods.iter().any(|method| method == ours)).unwrap_or("none");
    let mut request = json!({
        "client_name": "Toolbooth",
        "application_type": "native",
        "redirect_uris": [redirect],
        "grant_types": grants,
        "response_types": ["code"],
        "token_endpoint_auth_method": method,
    });
    if !scopes.is_empty() {
        request["scope"] = scopes.join(" ").into();
    }
    let answer = reach.post(&endpoint, |post| post.json(&request)).await?;
    let id = answer.text("client_id").filter(|_| answer.status.is_success());
    let id = id.ok_or_else(|| {
        format!("The service would not register Toolbooth ({}). {by_hand}", answer.complaint().escape_debug())
    })?;
    let method = answer.text("token_endpoint_auth_method").unwrap_or_else(|| method.into());
    let secret = answer.text("client_secret");
    Ok(App { id, secret, posts_secret: method != "client_secret_basic", given: false, callback_port: None })
}
