//! The variables that a confined server gets. A client's environment holds the tokens of much else.

use std::collections::BTreeMap;

use crate::profile::Terms;
use crate::runtime::{CERTIFICATES, head};
use crate::site::home;
use crate::start::{Start, is_among};

const BASIC: &str = "PATH USER LOGNAME SHELL TERM LANG LANGUAGE TZ NO_COLOR JAVA_HOME PYENV_ROOT PYENV_VERSION \
    UV_NATIVE_TLS UV_SYSTEM_CERTS";
/// These go along unless they hold a password.
const REGISTRIES: &str = "npm_config_registry NPM_CONFIG_REGISTRY UV_DEFAULT_INDEX UV_INDEX_URL PIP_INDEX_URL";
/// The way out uses the user's proxy itself. Inside, a proxy would be just another host that is not allowed.
const PROXIES: &str = "http_proxy https_proxy all_proxy no_proxy";

/// Without its home and its private folders, which the plan adds.
pub fn kept(start: &Start, Terms { profile, variables }: &Terms) -> BTreeMap<String, String> {
    let is_kept = |(name, value): &(&String, &String)| {
        let is_basic = is_among(name, BASIC) || is_among(name, CERTIFICATES) || name.starts_with("LC_");
        let is_named = profile.variables.contains(*name) || variables.contains(name);
        (is_basic || is_named || is_among(name, REGISTRIES) && !value.contains('@'))
            && !is_among(&name.to_lowercase(), PROXIES)
    };
    let mut kept: BTreeMap<_, _> =
        start.runs(&["npx", "npm", "pnpm", "pnpx", "bunx", "yarn"]).map(|_| npm_settings()).unwrap_or_default();
    kept.retain(|name, _| !start.environment.contains_key(&name.to_uppercase()));
    kept.extend(start.environment.iter().filter(is_kept).map(|(name, value)| (name.clone(), value.clone())));
    if !profile.registries.is_empty() && !profile.registries.iter().any(|registry| profile.allows(registry)) {
        kept.extend(
            [("npm_config_offline", "true"), ("UV_OFFLINE", "1")].map(|(name, value)| (name.into(), value.into())),
        );
    }
    // npm would wait more than a minute for a registry that is blocked, and its client would give up first.
    kept.extend(
        [("npm_config_fetch_retries", "0"), ("npm_config_update_notifier", "false")]
            .map(|(name, value)| (name.into(), value.into())),
    );
    kept
}

/// Where the user's npm gets its packages. The file itself stays outside, since it holds their tokens too.
fn npm_settings() -> BTreeMap<String, String> {
    let setting = |line: &str| {
        let (key, value) =
            line.split_once('=').map(|(key, value)| (key.trim(), value.trim().trim_matches(['"', '\''])))?;
        let is_wanted = is_among(key, "registry cafile") || key.starts_with('@') && key.ends_with(":registry");
        (is_wanted && !value.contains('@')).then(|| (format!("npm_config_{key}"), value.into()))
    };
    head(&home().join(".npmrc")).lines().filter_map(setting).collect()
}
