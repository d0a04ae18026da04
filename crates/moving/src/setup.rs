//! The exported file. This is a stored format. A key that this version does not know might restrict something, so it is
//! an error.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use toolbooth_catalogue::{ALL, BUILTIN, Catalogue};
use toolbooth_clients::{is_masked, without_secrets};
use toolbooth_risk::secrets::Secrets;
use toolbooth_risk::{Category, Preset};
use toolbooth_sandbox::Profile;
use toolbooth_store::Launch;

pub const FORMAT: u64 = 1;

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Setup {
    /// The format's version.
    pub toolbooth: u64,
    /// The user's home folder on the machine that it comes from.
    #[serde(default)]
    pub home: Option<String>,
    #[serde(default)]
    pub settings: BTreeMap<String, String>,
    #[serde(default)]
    pub servers: Vec<Server>,
    #[serde(default)]
    pub policies: Vec<Policy>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Policy {
    pub name: String,
    /// Its file, with the comments.
    pub lines: Vec<String>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Server {
    pub name: String,
    pub launch: Reach,
    /// The names of the variables that a client's entry gave it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub entry_variables: Vec<String>,
    /// It was signed in to.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub sign_in: bool,
    /// Its tools were never listed, so its policy only stands in for this preset.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub awaits: Option<Preset>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub disabled: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sandbox: Option<Profile>,
    /// The user's own, by tool.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub categories: BTreeMap<String, Category>,
    /// The clients that have a policy of their own, with its name.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub grants: BTreeMap<String, String>,
}

/// How a server is reached. `env` and `headers` hold only names.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Reach {
    Local {
        command: Vec<String>,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        env: Vec<String>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        cwd: Option<String>,
    },
    Remote {
        url: String,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        headers: Vec<String>,
    },
}

impl Policy {
    pub fn new(name: &str, text: &str) -> Self {
        Self { name: name.into(), lines: text.split('\n').map(String::from).collect() }
    }

    pub fn text(&self) -> String {
        self.lines.join("\n")
    }

    /// A team's baseline is not the user's to carry.
    pub fn is_carried(name: &str) -> bool {
        !name.starts_with('@') || [ALL, BUILTIN].contains(&name)
    }
}

impl Server {
    /// Without what only its client's entry and the vault can tell.
    pub fn of(catalogue: &Catalogue, server: &toolbooth_catalogue::Server) -> Result<Self, String> {
        let sandbox =
            server.sandbox().map(|text| serde_json::from_str(&text)).transpose().map_err(|_| {
                format!("The sandbox of `{}` cannot be read. Turn it off, and then on again.", server.name)
            })?;
        // What it took over from other servers is in the placeholder, which is then carried as a policy like any other.
        let awaits = catalogue.awaited_preset(server).filter(|_| server.inherited.origin().is_none());
        let launch = Reach::of(&server.launch).without(&catalogue.vault.known());
        let registry = catalogue.registry();
        let grants = registry.grants_of(&server.id).filter_map(|grant| {
            Some((grant.client.clone(), registry.policies.get(grant.policy.as_ref()?)?.row.name.clone()))
        });
        Ok(Self {
            name: server.name.clone(),
            entry_variables: Vec::new(),
            sign_in: false,
            disabled: server.is_disabled(),
            categories: server.categories(),
            grants: grants.collect(),
            launch,
            awaits,
            sandbox,
        })
    }
}

impl Reach {
    fn of(launch: &Launch) -> Self {
        match launch.clone() {
            Launch::Local { command, env, cwd, .. } => Self::Local { command, env, cwd },
            Launch::Remote { url, headers, .. } => Self::Remote { url, headers },
        }
    }

    /// A value may have become known as a secret only after the server was added, or have been written into the file.
    pub fn without(self, secrets: &Secrets) -> Self {
        let hide = |words: &[String]| -> Vec<String> {
            let hidden = without_secrets(words);
            hidden.iter().map(|word| secrets.redact_for_review(word).into_owned()).collect()
        };
        match self {
            Self::Local { command, env, cwd } => Self::Local { command: hide(&command), env, cwd },
            Self::Remote { url, headers } => Self::Remote { url: hide(&[url]).concat(), headers },
        }
    }

    /// Its new edition has no stored secrets, so none that were given for another command or URL can reach it.
    pub fn into_launch(self) -> Launch {
        let edition = Some(toolbooth_core::random_id(4));
        match self {
            Self::Local { command, env, cwd } => {
                let redacted = command.iter().any(|word| is_masked(word));
                let directory = std::env::home_dir().map(|home| home.display().to_string());
                Launch::Local { command, redacted, directory, env, cwd, edition }
            }
            Self::Remote { url, headers } => Launch::Remote { url, headers, edition },
        }
    }
}
