//! Checks a remote server's URL and headers, and keeps the HTTP clients that reach it.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, Mutex};

use reqwest::Client;
use reqwest::header::{HeaderMap, HeaderName, HeaderValue};
use tokio::sync::OnceCell;
use toolbooth_core::lock;
use toolbooth_mcp::remote::http::Route;
use url::Url;

const MAX_HEADERS: usize = 100;

/// Each is built when it is first needed, since that reads the system's certificates.
#[derive(Default)]
pub struct HttpClients(Mutex<HashMap<Route, Arc<OnceCell<Client>>>>);

impl HttpClients {
    pub async fn to(&self, url: &Url) -> Result<Client, String> {
        let route = Route::to(url);
        let client = lock(&self.0).entry(route).or_default().clone();
        client.get_or_try_init(|| route.client(|usual| usual)).await.cloned()
    }
}

pub fn validate(url: &str, headers: &BTreeMap<String, String>) -> Result<(), String> {
    parse(url, headers).map(drop)
}

/// No error repeats a URL or a value, which may be secret.
pub fn parse(url: &str, headers: &BTreeMap<String, String>) -> Result<(Url, HeaderMap), String> {
    let example = "Write it like https://example.com/mcp.";
    let url = Url::parse(url).map_err(|error| format!("The URL cannot be read: {error}. {example}"))?;
    if !matches!(url.scheme(), "http" | "https") {
        return Err(format!("The URL starts with neither https:// nor http://. {example}"));
    }
    if headers.len() > MAX_HEADERS {
        return Err(format!("There are more than {MAX_HEADERS} headers. Give only those that the server needs."));
    }
    let mut parsed = HeaderMap::new();
    for (name, value) in headers {
        let name = HeaderName::try_from(name.trim())
            .map_err(|_| "A header's name is empty, or has a space or other mark. Write each as 'Name: value'.")?;
        if toolbooth_mcp::remote::is_reserved(&name) {
            return Err(format!("Toolbooth sets the header `{name}` itself. Leave it out."));
        }
        let mut value = HeaderValue::try_from(value.trim())
            .map_err(|_| format!("The header `{name}` holds a line break or other control character. Remove it."))?;
        value.set_sensitive(true);
        if parsed.insert(&name, value).is_some() {
            return Err(format!("The header `{name}` is given twice. Keep one."));
        }
    }
    Ok((url, parsed))
}
