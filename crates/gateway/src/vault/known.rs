//! Tells which stored values are worth searching for. A region or a folder is stored like a token, but appears in
//! ordinary calls, which the secrets guard would then stop.

use url::Url;

use super::Secrets;

const SECRET_NAMES: [&str; 10] =
    ["key", "token", "secret", "pass", "pwd", "auth", "credential", "cookie", "session", "sig"];
const SHORTEST_RANDOM_RUN: usize = 12;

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
