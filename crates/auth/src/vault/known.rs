//! The values that redaction searches for: stored secrets, and those seen in servers' entries.
//!
//! A region or a folder is stored like a token, but appears in ordinary calls, which the secrets guard would then
//! stop. So only some stored values count.

use std::collections::HashMap;
use std::sync::Arc;

use toolbooth_api::Home;
use toolbooth_risk::secrets::Secrets as Redactor;
use url::Url;

use super::secrets::Secrets;
use super::seen::Seen;

/// Replaced values stay known for a while, since an old token may outlive its successor's arrival.
const KNOWN_PER_SERVER: usize = 256;
const SECRET_NAMES: [&str; 10] =
    ["key", "token", "secret", "pass", "pwd", "auth", "credential", "cookie", "session", "sig"];
const SHORTEST_RANDOM_RUN: usize = 12;

pub struct Known {
    /// By the key that they are stored under.
    stored: HashMap<String, Vec<String>>,
    seen: Seen,
    redactor: Arc<Redactor>,
}

impl Known {
    pub fn new(home: &Home) -> Self {
        let mut known = Self { stored: HashMap::new(), seen: Seen::read(home), redactor: Arc::default() };
        known.rebuild();
        known
    }

    pub fn redactor(&self) -> Arc<Redactor> {
        self.redactor.clone()
    }

    pub fn keep(&mut self, key: &str, secrets: &Secrets) {
        let mut values = values(secrets);
        let room = KNOWN_PER_SERVER.saturating_sub(values.len());
        let old = self.stored.remove(key).unwrap_or_default();
        let old: Vec<_> = old.into_iter().filter(|value| !values.contains(value)).take(room).collect();
        values.extend(old);
        self.stored.insert(key.into(), values);
        // A short password, or one inside a connection string, stops no call but is redacted all the same.
        self.seen.add(secrets.to_redact());
        self.rebuild();
    }

    /// Has these values from a server's entry redacted from now on. What it returns makes that last over a restart.
    pub fn note_seen(&mut self, values: Vec<String>) -> impl Future<Output = ()> + use<> {
        let unsaved = self.seen.remember(&values);
        if self.seen.add(values) {
            self.rebuild();
        }
        async {
            if let Some(file) = unsaved {
                file.save().await;
            }
        }
    }

    fn rebuild(&mut self) {
        let stored: Vec<_> = self.stored.values().flatten().cloned().collect();
        self.redactor = Arc::new(self.seen.extend(Redactor::new(&stored)));
    }
}

pub fn values(secrets: &Secrets) -> Vec<String> {
    let mut found = Vec::new();
    for (name, value) in secrets.env.iter().chain(&secrets.headers) {
        gather(name, value, &mut found);
    }
    let mut flag = "";
    for word in secrets.command.iter().flatten() {
        let named = word.split_once(": ").or_else(|| word.split_once('=')).filter(|(name, _)| !name.contains('/'));
        let (name, value) = named.unwrap_or((flag, word));
        if !value.starts_with('-') {
            gather(name, value, &mut found);
        }
        flag = if word.starts_with('-') && named.is_none() { word } else { "" };
    }
    secrets.url.iter().for_each(|url| gather("", url, &mut found));
    found.extend(secrets.login.iter().flat_map(|login| login.secrets()).cloned());
    found
}

fn gather(name: &str, value: &str, found: &mut Vec<String>) {
    let is_path = ["/", "~/", "./"].iter().any(|start| value.starts_with(start)) && !looks_random(value);
    if let Some(url) = Url::parse(value).ok().filter(Url::has_host) {
        found.extend(url.password().map(String::from));
        let parts = url.path().split('/').chain([url.username()]);
        found.extend(parts.filter(|part| looks_random(part)).map(String::from));
        let queries = url.query_pairs().filter(|(name, value)| sounds_secret(name) || looks_random(value));
        found.extend(queries.map(|(_, value)| value.into_owned()));
    } else if !is_path && (sounds_secret(name) || looks_random(value)) {
        found.push(value.into());
    }
}

fn sounds_secret(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    SECRET_NAMES.iter().any(|word| name.contains(word))
}

/// Words and versions come in short runs, which keep letters and digits apart.
fn looks_random(value: &str) -> bool {
    value.split(|character: char| !character.is_ascii_alphanumeric()).any(|run| {
        let digits = run.bytes().filter(u8::is_ascii_digit).count();
        run.len() >= SHORTEST_RANDOM_RUN && digits > 1 && digits < run.len()
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn credentials_are_known_and_settings_are_not() {
        let env = [
            ("API_KEY", "correct-horse"),
            ("AWS_REGION", "eu-central-1"),
            ("DATABASE", "postgres://app:hunter2hunter2@db.test/orders"),
            ("KEY_FILE", "/home/me/key.pem"),
            ("MODEL", "sonnet-4-5-20250929"),
            ("OPAQUE", "9f8e7d6c5b4a39281706"),
        ];
        let command = ["npx", "server-orders", "--token", "battery-staple", "--password=tr0ub4dor", "--auth", "--all"];
        let secrets = Secrets {
            env: env.map(|(name, value)| (name.into(), value.into())).into(),
            command: Some(command.map(String::from).into()),
            url: Some("https://tools.test/s/a1b2c3d4e5f6a7/mcp?apikey=open-sesame&profile=standard".into()),
            ..Secrets::default()
        };
        let wanted =
            "correct-horse hunter2hunter2 9f8e7d6c5b4a39281706 battery-staple tr0ub4dor a1b2c3d4e5f6a7 open-sesame";
        assert_eq!(values(&secrets).join(" "), wanted);
    }
}
