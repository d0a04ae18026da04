//! The requests of a sign-in, which go only where the server's reach allows.

use std::time::Duration;

use reqwest::header::{ACCEPT, LOCATION};
use reqwest::redirect::Policy;
use reqwest::{Client, RequestBuilder, StatusCode};
use serde_json::Value;
use toolbooth_mcp::remote::http;
use url::Url;

use super::reach::Reach;
use crate::http::HttpClients;

const PATIENCE: Duration = Duration::from_secs(20);
const MAX_REDIRECTS: usize = 3;

#[derive(Clone, Copy)]
pub struct Requests<'a> {
    pub http: &'a HttpClients,
    pub reach: Reach,
}

#[derive(Default)]
pub struct Answer {
    pub status: StatusCode,
    /// Null unless it is JSON.
    pub body: Value,
    location: Option<String>,
}

impl Requests<'_> {
    pub async fn get(self, url: &str) -> Result<Answer, String> {
        let mut url = self.reach.url(url)?;
        for _ in 0..=MAX_REDIRECTS {
            let answer = self.send(&url, |client| client.get(url.clone())).await?;
            match answer.location.as_ref().filter(|_| answer.status.is_redirection()).map(|next| url.join(next)) {
                Some(Ok(next)) => url = self.reach.url(next.as_str())?,
                _ => return Ok(answer),
            }
        }
        Err(format!("{} redirects too many times.", url.origin().ascii_serialization()))
    }

    /// Follows no redirect, since the body holds secrets.
    pub async fn post(self, url: &str, fill: impl FnOnce(RequestBuilder) -> RequestBuilder) -> Result<Answer, String> {
        let url = self.reach.url(url)?;
        self.send(&url, |client| fill(client.post(url.clone()))).await
    }

    async fn send(self, url: &Url, request: impl FnOnce(Client) -> RequestBuilder) -> Result<Answer, String> {
        // The client is held to the addresses that were judged, since a second look-up could give others.
        let (host, addresses) = (url.host_str().unwrap_or_default().to_owned(), self.reach.admit(url).await?);
        let client =
            self.http.build(url, move |client| client.redirect(Policy::none()).resolve_to_addrs(&host, &addresses));
        let request = request(client.await?).header(ACCEPT, "application/json").timeout(PATIENCE);
        let mut response = request.send().await.map_err(|error| http::explain(url, &error))?;
        let location = response.headers().get(LOCATION).and_then(|value| value.to_str().ok()).map(String::from);
        let body = serde_json::from_str(&http::short_body(&mut response, PATIENCE).await).unwrap_or_default();
        Ok(Answer { status: response.status(), body, location })
    }
}

impl Answer {
    pub fn text(&self, key: &str) -> Option<String> {
        self.body[key].as_str().filter(|text| !text.is_empty()).map(String::from)
    }

    pub fn list(&self, key: &str) -> Vec<String> {
        self.body[key].as_array().into_iter().flatten().filter_map(Value::as_str).map(String::from).collect()
    }

    /// What an OAuth error says.
    pub fn complaint(&self) -> String {
        let words: Vec<_> = ["error", "error_description"].iter().filter_map(|key| self.text(key)).collect();
        if words.is_empty() { format!("HTTP {}", self.status) } else { words.join(": ").chars().take(400).collect() }
    }
}
