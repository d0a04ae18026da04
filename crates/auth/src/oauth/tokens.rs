//! What a sign-in leaves in the vault, and the requests that get, renew and revoke its tokens.

use reqwest::header::HeaderValue;
use serde::{Deserialize, Serialize};
use url::form_urlencoded::byte_serialize;

use super::callback::CallbackHost;
use super::reach::Reach;
use super::requests::{Answer, Requests};
use crate::http::HttpClients;

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Login {
    pub issuer: String,
    pub resource: String,
    pub token_endpoint: String,
    pub revocation_endpoint: Option<String>,
    pub reach: Reach,
    pub app: App,
    pub scopes: Vec<String>,
    /// The user named the scopes, so a later sign-in does not ask for all that the server offers.
    #[serde(default)]
    pub has_chosen_scopes: bool,
    /// Absent once the user has signed out, or the issuer has withdrawn them.
    pub tokens: Option<Tokens>,
}

/// Toolbooth as the issuer knows it: an OAuth client.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct App {
    pub id: String,
    pub secret: Option<String>,
    /// The secret goes in the body, not in a header.
    pub posts_secret: bool,
    /// The user registered it, so it is used again.
    pub given: bool,
    pub callback_port: Option<u16>,
    #[serde(default)]
    pub callback_host: CallbackHost,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Tokens {
    pub access: String,
    pub refresh: Option<String>,
    /// In Unix seconds, shortly before the access token expires.
    renew_at: Option<i64>,
}

#[derive(Clone)]
pub enum Failure {
    /// Only signing in again can help.
    Withdrawn(String),
    Passing(String),
}

impl Tokens {
    pub fn header(&self) -> Option<HeaderValue> {
        let mut value = HeaderValue::try_from(format!("Bearer {}", self.access)).ok()?;
        value.set_sensitive(true);
        Some(value)
    }

    pub fn are_due(&self) -> bool {
        self.refresh.is_some() && self.renew_at.is_some_and(|time| time <= jiff::Timestamp::now().as_second())
    }
}

impl Login {
    pub fn secrets(&self) -> impl Iterator<Item = &String> {
        let tokens = self.tokens.iter().flat_map(|tokens| tokens.refresh.iter().chain([&tokens.access]));
        tokens.chain(&self.app.secret)
    }

    pub async fn request_tokens(&self, http: &HttpClients, grant: &[(&str, &str)]) -> Result<Tokens, Failure> {
        let form = [grant, &[("resource", &self.resource)]].concat();
        let answer = self.post(http, &self.token_endpoint, form).await.map_err(Failure::Passing)?;
        // Some issuers report errors with 200.
        let Some(access) = answer.text("access_token").filter(|_| answer.status.is_success()) else {
            let cause = format!("The issuer gave no token ({}).", answer.complaint().escape_debug());
            let error = answer.text("error").unwrap_or_default();
            let lasting = ["invalid_grant", "invalid_client", "unauthorized_client"].contains(&error.as_str())
                || error.ends_with("_refresh_token");
            return Err(if lasting { Failure::Withdrawn(cause) } else { Failure::Passing(cause) });
        };
        let life = answer.body["expires_in"].as_i64().or_else(|| answer.text("expires_in")?.parse().ok());
        let usable = life.filter(|&life| life > 0).map(|life| life - (life / 10).min(60));
        let renew_at = usable.map(|seconds| seconds.saturating_add(jiff::Timestamp::now().as_second()));
        let tokens = Tokens { access, refresh: answer.text("refresh_token"), renew_at };
        tokens.header().ok_or_else(|| Failure::Passing("The issuer's token cannot be sent in a header.".into()))?;
        Ok(tokens)
    }

    /// A courtesy: the tokens are forgotten whatever the issuer says.
    pub async fn revoke(&self, http: &HttpClients) {
        let Some((endpoint, tokens)) = self.revocation_endpoint.as_ref().zip(self.tokens.as_ref()) else { return };
        for token in tokens.refresh.iter().chain([&tokens.access]) {
            if self.post(http, endpoint, vec![("token", token)]).await.is_err() {
                return;
            }
        }
    }

    async fn post<'a>(
        &'a self,
        http: &HttpClients,
        endpoint: &str,
        mut form: Vec<(&'a str, &'a str)>,
    ) -> Result<Answer, String> {
        let App { id, secret, posts_secret, .. } = &self.app;
        let in_header = secret.as_ref().filter(|_| !posts_secret);
        if in_header.is_none() {
            form.push(("client_id", id));
            form.extend(secret.as_deref().map(|secret| ("client_secret", secret)));
        }
        let encoded = |text: &str| byte_serialize(text.as_bytes()).collect::<String>();
        Requests { http, reach: self.reach }
            .post(endpoint, |request| match in_header {
                Some(secret) => request.basic_auth(encoded(id), Some(encoded(secret))).form(&form),
                None => request.form(&form),
            })
            .await
    }
}
