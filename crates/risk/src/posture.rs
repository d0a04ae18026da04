//! How a server's credentials are kept and sent. It holds their names, never their values.

use toolbooth_core::hidden::quote;
use toolbooth_core::profile::{AuthMethod, AuthPosture, Channel};
use url::{Host, Url};

use crate::secrets;
use crate::tool::Phrase;

/// How a server is set up.
#[derive(Clone, Copy, Default)]
pub struct Setup<'a> {
    pub command: &'a [String],
    pub url: Option<&'a str>,
    /// Environment variables and headers that are kept in a file.
    pub plain_values: &'a [(String, String)],
    /// Whether the keychain holds a secret for it.
    pub has_stored_secrets: bool,
    pub uses_oauth: bool,
}

pub fn auth_posture(setup: Setup) -> AuthPosture {
    let url = setup.url.map(Url::parse);
    let mut found: Vec<String> = Vec::new();
    found.extend(setup.plain_values.iter().filter(|(name, value)| is_secret(name, value)).map(|(name, _)| quote(name)));
    let mut flag = "";
    for word in setup.command {
        let (name, value) = word
            .split_once('=')
            .or_else(|| word.split_once(": "))
            .filter(|(name, _)| is_name(name))
            .unwrap_or((flag, word));
        if is_secret(name, value) {
            found.push(if name.is_empty() { "the command".into() } else { quote(&secrets::redact(name)) });
        }
        flag = if word.starts_with('-') && is_name(word) { word } else { "" };
    }
    if let Some(Ok(url)) = &url
        && (url.password().is_some()
            || secrets::find(url.as_str()).is_some()
            || url.query_pairs().any(|(name, value)| is_secret(&name, &value)))
    {
        found.push("the URL".into());
    }
    let method = match setup {
        Setup { uses_oauth: true, .. } => AuthMethod::OAuth,
        _ if setup.has_stored_secrets
            || !found.is_empty()
            || setup.plain_values.iter().any(|(name, _)| names_a_secret(name)) =>
        {
            AuthMethod::StaticToken
        }
        _ => AuthMethod::None,
    };
    let channel = match &url {
        None => Channel::Local,
        Some(Ok(url)) if is_loopback(url) => Channel::Local,
        Some(Ok(url)) if url.scheme() == "https" => Channel::Tls,
        Some(_) => Channel::Unencrypted,
    };
    AuthPosture { method, channel, plain_text_secrets: found }
}

fn is_name(text: &str) -> bool {
    text.chars().all(|letter| letter.is_ascii_alphanumeric() || matches!(letter, '-' | '_'))
}

fn names_a_secret(name: &str) -> bool {
    Phrase::new(name).ends_with(&[
        "token",
        "key",
        "apikey",
        "secret",
        "password",
        "pass",
        "pat",
        "authorization",
        "cookie",
    ])
}

/// A placeholder that the client fills in, or a key file's path, is not the secret itself.
fn is_secret(name: &str, value: &str) -> bool {
    let is_reference =
        value.contains("${") || value.starts_with(['$', '%', '/', '~', '.', '-']) || value.starts_with("op://");
    secrets::find(value).is_some() || names_a_secret(name) && value.len() >= 6 && !is_reference
}

fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Domain(name)) => name == "localhost",
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        None => false,
    }
}
