//! One request of OTLP over HTTP.
//!
//! OTLP drops what is refused with a status such as 400 or 401. Here the cursor stays instead: the cause is a wrong
//! URL or header as a rule, and the history can wait until the user has mended that.

use std::time::Duration;

use reqwest::header::{CONTENT_TYPE, RETRY_AFTER};
use reqwest::{Client, Response, StatusCode};
use serde_json::Value;
use toolbooth_mcp::remote::http;
use url::Url;

const PATH: &str = "/v1/traces";
const PATIENCE: Duration = Duration::from_secs(30);

/// Each has its cause and the fix.
pub enum Failure {
    /// It may pass by itself. With how long the collector asks to be left alone.
    Passing(String, Option<Duration>),
    /// The user must mend it.
    Lasting(String),
    /// The same, but trying again may raise the keychain's prompt.
    Secrets(String),
    TooLarge,
}

/// Returns how many of the spans the collector has rejected for good. It has taken the others.
pub async fn post(client: &Client, url: &Url, headers: &[(String, String)], body: String) -> Result<u64, Failure> {
    let request = client.post(for_traces(url)).header(CONTENT_TYPE, "application/json");
    let request = headers.iter().fold(request, |request, (name, value)| request.header(name, value));
    let sent = request.body(body).timeout(PATIENCE).send().await;
    let mut response = sent.map_err(|error| Failure::Passing(http::explain(url, &error), None))?;
    let status = response.status();
    // Its body is never shown, since it may repeat a header or a span.
    let answered = |fix: &str| format!("The collector answered HTTP {status}.{fix}");
    match status {
        _ if status.is_success() => {}
        StatusCode::PAYLOAD_TOO_LARGE => return Err(Failure::TooLarge),
        StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN => {
            return Err(Failure::Lasting(answered(" Give it the header that it wants.")));
        }
        _ if status.is_server_error() || matches!(status.as_u16(), 408 | 429) => {
            return Err(Failure::Passing(answered(""), retry_after(&response)));
        }
        _ => return Err(Failure::Lasting(answered(" Check that the URL is one for OTLP over HTTP, with JSON."))),
    }
    let kind = header(&response, CONTENT_TYPE).to_lowercase();
    let body = http::short_body(&mut response, PATIENCE).await;
    match serde_json::from_str(&body) {
        Ok(answer @ Value::Object(_)) => {
            let rejected = &answer["partialSuccess"]["rejectedSpans"];
            Ok(rejected.as_u64().or_else(|| rejected.as_str()?.parse().ok()).unwrap_or(0))
        }
        // A network's sign-in page says 200 too.
        _ if kind.contains("html") || !body.is_empty() && !kind.contains("protobuf") => {
            let cause = "What answered is no collector. Check the URL, or sign in to this network.";
            Err(Failure::Passing(cause.into(), None))
        }
        _ => Ok(0),
    }
}

fn for_traces(endpoint: &Url) -> Url {
    let (mut url, path) = (endpoint.clone(), endpoint.path().trim_end_matches('/'));
    url.set_path(&format!("{}{PATH}", path.strip_suffix(PATH).unwrap_or(path)));
    url
}

fn retry_after(response: &Response) -> Option<Duration> {
    let value = header(response, RETRY_AFTER);
    let until =
        || jiff::fmt::rfc2822::parse(value).ok()?.timestamp().duration_since(jiff::Timestamp::now()).try_into().ok();
    value.parse().ok().map(Duration::from_secs).or_else(until)
}

fn header(response: &Response, name: reqwest::header::HeaderName) -> &str {
    response.headers().get(name).and_then(|value| value.to_str().ok()).unwrap_or_default().trim()
}
