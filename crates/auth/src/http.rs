//! Checks a remote server's URL and headers, and keeps the HTTP clients that reach it.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, Mutex};

use reqwest::header::{HeaderMap, HeaderName, HeaderValue};
use reqwest::{Client, ClientBuilder, NoProxy, Proxy};
use tokio::sync::OnceCell;
use toolbooth_api::{Home, desktop};
use toolbooth_core::lock;
use toolbooth_mcp::remote::http::Route;
use url::Url;

const MAX_HEADERS: usize = 100;

/// Each is built when it is first needed, since that reads the system's certificates.
pub struct HttpClients {
    home: Home,
    built: Mutex<HashMap<Route, Arc<OnceCell<Client>>>>,
}

impl HttpClients {
    pub fn new(home: Home) -> Self {
        Self { home, built: Mutex::default() }
    }

    pub async fn to(&self, url: &Url) -> Result<Client, String> {
        let client = lock(&self.built).entry(Route::to(url)).or_default().clone();
        client.get_or_try_init(|| self.build(url, |usual| usual)).await.cloned()
    }

    /// Has the next request start afresh: the user may by then have trusted a certificate, or named a proxy.
    pub fn forget(&self, url: &Url) {
        lock(&self.built).remove(&Route::to(url));
    }

    /// One that is not kept.
    pub async fn build(
        &self,
        url: &Url,
        adjust: impl Fn(ClientBuilder) -> ClientBuilder + Send + 'static,
    ) -> Result<Client, String> {
        let home = self.home.clone();
        Route::to(url).client(move |builder| adjust(with_proxies(builder, &desktop::missing_proxy(&home)))).await
    }
}

/// As the HTTP client itself would read these variables, were they in our environment.
fn with_proxies(builder: ClientBuilder, variables: &desktop::Variables) -> ClientBuilder {
    let value =
        |name: &str| variables.get(name).or_else(|| variables.get(&name.to_lowercase())).map(|text| text.trim());
    let exceptions = value("NO_PROXY").and_then(NoProxy::from_string);
    let proxies = [
        value("HTTP_PROXY").map(Proxy::http),
        value("HTTPS_PROXY").map(Proxy::https),
        value("ALL_PROXY").map(Proxy::all),
    ];
    proxies
        .into_iter()
        .flatten()
        .flatten()
        .fold(builder, |builder, proxy| builder.proxy(proxy.no_proxy(exceptions.clone())))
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
