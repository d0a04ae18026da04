//! What a new server takes over from those that have, or had, its command or URL: all that they forbid, and nothing
//! that they allow. A test and a production database may differ only in a variable.

use serde::{Deserialize, Serialize};
use toolbooth_api::{Error, Result};
use toolbooth_clients::{same_target, without_secrets};
use toolbooth_risk::{Preset, visible};
use toolbooth_store::{FormerServer, Launch};

use crate::Gateway;
use crate::server::Server;

const NAMES_SHOWN: usize = 3;
const DENY_ALL: &str = r#"// These rules could not be joined in one file, so every call is denied until you set others.
{ "version": "1", "default": "deny", "resources": "deny", "prompts": "deny", "sampling": "deny" }
"#;

/// Rules to be no looser than. This is a stored format.
#[derive(Default, Clone, Serialize, Deserialize)]
#[serde(default)]
pub struct Inherited {
    /// Whose they are, each in words.
    from: Vec<String>,
    /// Policies' texts.
    policies: Vec<String>,
    /// The presets of servers whose rules had yet to be made.
    pub presets: Vec<Preset>,
    pub disabled: bool,
}

impl Inherited {
    fn add(&mut self, from: String, other: Self, own_preset: Preset) {
        let presets: Vec<_> = other.presets.into_iter().filter(|preset| *preset != own_preset).collect();
        if other.policies.is_empty() && presets.is_empty() && !other.disabled {
            return;
        }
        self.disabled |= other.disabled;
        add_new(&mut self.from, [from]);
        add_new(&mut self.policies, other.policies);
        add_new(&mut self.presets, presets);
    }

    /// What to tell the user, if anything was taken over.
    pub fn origin(&self) -> Option<String> {
        let others = if self.from.len() > NAMES_SHOWN { ", and others" } else { "" };
        let names = self.from.iter().take(NAMES_SHOWN).map(|name| visible(name).to_string());
        let names = names.reduce(|names, name| format!("{names}, and {name}"))?;
        let disabled = if self.disabled { " It starts disabled for the same reason." } else { "" };
        Some(format!("Its first rules are the stricter of the preset's and those of {names}{others}.{disabled}"))
    }

    /// The stricter of the preset's rules, those of `presets`, and these policies. It may take a while.
    pub fn applied_to(&self, preset: String, presets: &[String]) -> String {
        let Some(origin) = self.origin() else { return preset };
        let read = |text: &String| toolbooth_policy::parse(text.as_bytes()).ok();
        let joined = read(&preset).and_then(|preset| {
            let mut others = presets.iter().chain(&self.policies);
            others.try_fold(preset, |joined, other| toolbooth_policy::stricter(&joined, &read(other)?))
        });
        let comment = origin.replace(['\n', '\r'], " ");
        format!("// {comment}\n{}", joined.map_or(DENY_ALL.into(), |joined| joined.text))
    }
}

fn add_new<T: PartialEq>(list: &mut Vec<T>, items: impl IntoIterator<Item = T>) {
    for item in items {
        if !list.contains(&item) {
            list.push(item);
        }
    }
}

pub fn target(launch: &Launch) -> Vec<String> {
    match launch {
        Launch::Local { command, .. } => command.clone(),
        Launch::Remote { url, .. } => vec![url.clone()],
    }
}

impl Gateway {
    /// What a server that is about to be registered must be no looser than. `namesake` is a policy that bore its name:
    /// its new name, and its text.
    pub(super) async fn inheritance(
        &self,
        launch: &Launch,
        preset: Preset,
        namesake: Option<(&str, &str)>,
    ) -> Result<Inherited> {
        let (wanted, mut inherited) = (target(launch), Inherited::default());
        let is_same = move |target: &[String]| same_target(target, &wanted);
        let former = self.store.former_servers(is_same.clone()).await.map_err(Error::failed)?;
        let mut servers: Vec<_> = self.registry().servers.values().cloned().collect();
        servers.sort_by_key(|server| server.created);
        for server in &servers {
            if is_same(&target(&server.launch)) || former.iter().any(|former| former.id == server.id) {
                inherited.add(format!("the server `{:.80}`", server.name), self.rules_of(server), preset);
            }
        }
        for former in former.iter().filter(|former| servers.iter().all(|server| server.id != former.id)) {
            let rules: Inherited = serde_json::from_str(&former.rules).map_err(Error::failed)?;
            inherited.add(format!("the removed server `{:.80}`", rules.from.concat()), rules, preset);
        }
        if let Some((name, text)) = namesake {
            let rules = Inherited { policies: vec![text.into()], ..Inherited::default() };
            inherited.add(format!("the policy that bore its name and is now called `{name:.80}`"), rules, preset);
        }
        Ok(inherited)
    }

    /// The user may change the command in a protected entry, and that too is this server from then on.
    pub async fn note_command(&self, server: &Server, command: &[String]) {
        if !same_target(command, &target(&server.launch)) {
            let _ = self.store.note_target(server.id.clone(), &without_secrets(command)).await;
        }
    }

    /// What to keep of a server that no longer has its command or URL, or these `others` that its entries had.
    pub(super) fn former(&self, server: &Server, others: Vec<Vec<String>>) -> Result<Vec<FormerServer>> {
        let rules = serde_json::to_string(&self.rules_of(server)).map_err(Error::failed)?;
        let targets = others.into_iter().chain([target(&server.launch)]);
        Ok(targets.map(|target| FormerServer { id: server.id.clone(), target, rules: rules.clone() }).collect())
    }

    /// Its own policy, and those of its grants.
    fn rules_of(&self, server: &Server) -> Inherited {
        let mut rules = Inherited { from: vec![server.name.clone()], ..Inherited::default() };
        rules.disabled = server.is_disabled();
        let awaited = self.awaited_preset(server);
        if let Some(preset) = awaited {
            // Its placeholder asks about every tool, which nobody chose.
            rules.policies.clone_from(&server.inherited.policies);
            add_new(&mut rules.presets, server.inherited.presets.iter().copied().chain([preset]));
        }
        let registry = self.registry();
        let own = Some(&server.policy).filter(|_| awaited.is_none());
        let ids = own.into_iter().chain(registry.grants_of(&server.id).filter_map(|grant| grant.policy.as_ref()));
        add_new(&mut rules.policies, ids.filter_map(|id| registry.policies.get(id)).map(|active| active.text.clone()));
        rules
    }
}
