//! Reads an exported file, and refuses one that holds anything which the commands would.

use std::collections::BTreeSet;
use std::path::PathBuf;

use serde_json::Value;
use toolbooth_api::{Error, Result};
use toolbooth_catalogue::{Catalogue, check_name, settings};
use toolbooth_policy::Parsed;
use toolbooth_sandbox::{Change, Profile, Site};

use crate::setup::{FORMAT, Policy, Reach, Server, Setup};

const MOST: usize = 2000;

/// The file with its secrets taken out, and each of its policies. It blocks.
pub fn read(catalogue: &Catalogue, site: &Site, text: &str) -> Result<(Setup, Vec<(String, Parsed)>)> {
    let mut setup = parse(catalogue, text)?;
    if setup.servers.len().max(setup.policies.len()) > MOST {
        return Err(Error::invalid(format!("It has more than {MOST} servers or policies. Split it.")));
    }
    for (key, value) in &mut setup.settings {
        *value = settings::validate(key, Some(value))?.unwrap_or_default();
    }
    let mut policies = Vec::new();
    let mut names = BTreeSet::new();
    for policy in &setup.policies {
        let name = &policy.name;
        if !Policy::is_carried(name) || !name.starts_with('@') {
            check_name("policy", name)?;
        }
        if !names.insert(name.as_str()) {
            return Err(Error::invalid(format!("It has two policies named `{name}`. Keep one.")));
        }
        let wrong =
            |mistake| Error::invalid(catalogue.redact(&format!("The policy `{name}` has a mistake: {mistake}")));
        policies.push((name.clone(), toolbooth_policy::parse(policy.text().as_bytes()).map_err(wrong)?));
    }
    let mut seen = BTreeSet::new();
    for server in &mut setup.servers {
        check_name("server", &server.name)?;
        server.launch = server.launch.clone().without(&catalogue.vault.known());
        let is_new = seen.insert(server.name.clone());
        let checked =
            if is_new { check_server(server, &names, site) } else { Err("It is there twice. Keep one.".into()) };
        checked.map_err(|cause| Error::invalid(format!("The server `{}` cannot be imported. {cause}", server.name)))?;
    }
    Ok((setup, policies))
}

fn parse(catalogue: &Catalogue, text: &str) -> Result<Setup> {
    let unreadable = |error: serde_json::Error| {
        let cause = catalogue.redact(&error.to_string());
        Error::invalid(format!("The file cannot be read: {cause:.300}. Mend that, or export it again."))
    };
    match serde_json::from_str::<Value>(text).map_err(unreadable)?["toolbooth"].as_u64() {
        Some(FORMAT) => serde_json::from_str(text).map_err(unreadable),
        Some(_) => Err(Error::invalid("The file is from a newer Toolbooth. Upgrade this one.")),
        None => Err(Error::invalid("The file was not written by `toolbooth export`. Name one that was.")),
    }
}

fn check_server(server: &Server, policies: &BTreeSet<&str>, site: &Site) -> Result<(), String> {
    for name in server.grants.values().chain([&server.name]) {
        if name.starts_with('@') || !policies.contains(name.as_str()) {
            return Err(format!("It needs a policy named `{name}`, of its own or of a grant's. Add that to the file."));
        }
    }
    server.grants.keys().try_for_each(|client| check_name("client", client)).map_err(|error| error.message)?;
    match &server.launch {
        Reach::Remote { url, headers } => {
            toolbooth_auth::validate(url, &headers.iter().map(|name| (name.clone(), String::new())).collect())?;
        }
        Reach::Local { command, .. } if command.first().is_none_or(String::is_empty) => {
            return Err("Its command is empty. Give the program that starts it.".into());
        }
        // It is not repeated, since it may be NAME=SECRET.
        Reach::Local { env, .. } if env.iter().any(|name| name.is_empty() || name.contains(['=', '\0'])) => {
            return Err("Give each of its variables by its name alone.".into());
        }
        Reach::Local { .. } => {}
    }
    server.sandbox.as_ref().map_or(Ok(()), |profile| check_sandbox(profile, site))
}

/// What was harmless on one machine may be the home folder on the next. A folder that is not there gives no access.
fn check_sandbox(profile: &Profile, site: &Site) -> Result<(), String> {
    let present = |paths: &BTreeSet<PathBuf>| {
        paths.iter().filter(|path| path.exists()).map(|path| path.display().to_string()).collect()
    };
    let variables = profile.variables.iter().cloned().collect();
    let again = Change { read: present(&profile.read), write: present(&profile.write), variables, ..Change::default() };
    profile.clone().changed(&again, site, None).map(drop).map_err(|cause| format!("In its sandbox, {cause}"))
}
