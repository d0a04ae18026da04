//! The collector's URL and headers. The settings hold what may be shown, and the vault holds the rest.
//!
//! The vault keeps the URL beside the headers, so a header goes to no other collector than the one it was given for,
//! however the settings came to change.

use std::collections::BTreeMap;

use toolbooth_api::{Error, Result};
use toolbooth_auth::Secrets;
use toolbooth_catalogue::Catalogue;
use toolbooth_catalogue::settings::{OTLP_ARGUMENTS, OTLP_ENDPOINT, OTLP_HEADERS, validate};
use toolbooth_clients::{is_masked, without_secrets};
use url::Url;

/// No server's id is a word.
const KEY: &str = "otlp";

/// As the settings have it.
#[derive(PartialEq)]
pub struct Destination {
    pub endpoint: String,
    /// Their names.
    pub headers: Vec<String>,
    pub with_arguments: bool,
}

impl Destination {
    /// Nothing while no collector is named.
    pub fn of(catalogue: &Catalogue) -> Option<Self> {
        let setting = |key| catalogue.settings.text(key);
        let names = |names: String| names.split(',').map(|name| name.trim().into()).collect();
        Some(Self {
            endpoint: setting(OTLP_ENDPOINT)?,
            headers: setting(OTLP_HEADERS).map(names).unwrap_or_default(),
            with_arguments: setting(OTLP_ARGUMENTS).is_some_and(|value| value == "on"),
        })
    }

    fn has_secrets(&self) -> bool {
        !self.headers.is_empty() || is_masked(&self.endpoint)
    }

    /// Its whole URL, and its headers with their values.
    pub async fn secrets(&self, catalogue: &Catalogue) -> Result<(Url, Vec<(String, String)>), String> {
        let secrets = if self.has_secrets() { self.own_secrets(catalogue).await? } else { Secrets::default() };
        let url = secrets.url.as_ref().or(Some(&self.endpoint)).filter(|url| !is_masked(url));
        let url = url.and_then(|url| Url::parse(url).ok());
        let url = url.ok_or("The key in the collector's URL is not stored here. Give the whole URL again.")?;
        let header = |name: &String| match secrets.headers.get(name) {
            Some(value) => Ok((name.clone(), value.clone())),
            None => Err(format!(
                "The collector's header `{name}` is not stored here. Give it again. In a terminal, run \
                 `toolbooth config set {OTLP_HEADERS} -`."
            )),
        };
        Ok((url, self.headers.iter().map(header).collect::<Result<_, _>>()?))
    }

    /// None, if those that are stored were given for another URL.
    async fn own_secrets(&self, catalogue: &Catalogue) -> Result<Secrets, String> {
        let secrets = catalogue.vault.get_unless_lost(KEY).await?;
        let is_own = secrets.url.as_ref().is_some_and(|url| shown(url) == self.endpoint);
        Ok(if is_own { secrets } else { Secrets::default() })
    }
}

fn shown(url: &str) -> String {
    without_secrets(&[url.into()]).concat()
}

/// The headers stay if the host does.
pub async fn set_endpoint(catalogue: &Catalogue, url: Option<&str>) -> Result<()> {
    let (url, endpoint) = (url.map(str::trim), validate(OTLP_ENDPOINT, url)?);
    if url.is_some_and(is_masked) {
        return Err(Error::invalid("The URL has a placeholder where a secret was. Write the secret in its place."));
    }
    let origin = |url: &str| Url::parse(url).ok().map(|url| url.origin());
    let old = Destination::of(catalogue).filter(|old| url.is_some_and(|url| origin(url) == origin(&old.endpoint)));
    let headers = match old.as_ref().filter(|old| old.has_secrets()) {
        Some(old) => old.own_secrets(catalogue).await.map_err(Error::failed)?.headers,
        None => BTreeMap::new(),
    };
    let has_secrets = !headers.is_empty() || url != endpoint.as_deref();
    let secrets = Secrets { url: url.filter(|_| has_secrets).map(String::from), headers, ..Secrets::default() };
    if url.is_none() {
        // Sending stops even if the keychain does not answer.
        catalogue.put_setting(OTLP_ENDPOINT, None).await?;
        // The app hides this while nothing is sent, so it must not await the next collector.
        catalogue.put_setting(OTLP_ARGUMENTS, None).await?;
    }
    catalogue.vault.put(KEY, secrets).await.map_err(Error::failed)?;
    catalogue.put_setting(OTLP_ENDPOINT, endpoint).await?;
    if old.is_none() { catalogue.put_setting(OTLP_HEADERS, None).await } else { Ok(()) }
}

/// `text` has a `Name: value` on each line. They replace all that were stored.
pub async fn set_headers(catalogue: &Catalogue, text: Option<&str>) -> Result<()> {
    let mut headers = BTreeMap::new();
    for line in text.unwrap_or_default().lines().filter(|line| !line.trim().is_empty()) {
        let pair = line.split_once(':').filter(|(_, value)| !value.trim().is_empty());
        let (name, value) = pair.ok_or_else(|| Error::invalid("Write each header as 'Name: value', one a line."))?;
        if headers.insert(name.trim().to_owned(), value.trim().to_owned()).is_some() {
            return Err(Error::invalid("A header is given twice. Keep one."));
        }
    }
    if text.is_some() && headers.is_empty() {
        return Err(Error::invalid("No header was given. Write it as 'Name: value'."));
    }
    let Some(destination) = Destination::of(catalogue) else {
        let first = format!("A header is kept for one collector, so set {OTLP_ENDPOINT} first.");
        return if text.is_some() {
            Err(Error::invalid(first))
        } else {
            catalogue.put_setting(OTLP_HEADERS, None).await
        };
    };
    toolbooth_auth::validate(&destination.endpoint, &headers).map_err(Error::invalid)?;
    let names = headers.keys().cloned().reduce(|names, name| format!("{names}, {name}"));
    let url = match is_masked(&destination.endpoint) {
        true => destination.own_secrets(catalogue).await.map_err(Error::failed)?.url,
        false => names.is_some().then_some(destination.endpoint),
    };
    if url.is_none() && names.is_some() {
        return Err(Error::invalid(format!(
            "The key in the collector's URL is missing, so set {OTLP_ENDPOINT} first."
        )));
    }
    catalogue.vault.put(KEY, Secrets { url, headers, ..Secrets::default() }).await.map_err(Error::failed)?;
    catalogue.put_setting(OTLP_HEADERS, names).await
}
