//! What a new server takes over from those that have, or had, its command or URL: all that they forbid, and nothing
//! that they allow. A test and a production database may differ only in a variable.

use toolbooth_api::{Error, Result};
use toolbooth_clients::{same_target, without_secrets};
use toolbooth_risk::Preset;
use toolbooth_store::{FormerServer, Launch};

use crate::catalogue::Catalogue;
use crate::server::{Inherited, Server, add_new};

fn target(launch: &Launch) -> Vec<String> {
    match launch {
        Launch::Local { command, .. } => command.clone(),
        Launch::Remote { url, .. } => vec![url.clone()],
    }
}

impl Catalogue {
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

    /// The rules of `from` that would no longer hold for its clients under the policy of `into`, in words.
    pub async fn lifted_by_merge(&self, from: &Server, into: &Server) -> Result<Vec<String>> {
        let text_of = |server: &Server| self.registry().policies.get(&server.policy).map(|active| active.text.clone());
        // A placeholder asks about every tool, which nobody chose.
        let old = match self.awaited_preset(from) {
            Some(_) => from.inherited.policies.clone(),
            None => Vec::from_iter(text_of(from)),
        };
        let new = text_of(into).unwrap_or_default();
        let comparing = tokio::task::spawn_blocking(move || {
            let read = |text: &String| toolbooth_policy::parse(text.as_bytes()).ok();
            let Some(new) = read(&new) else { return Vec::new() };
            let mut lifted = Vec::new();
            old.iter().filter_map(read).for_each(|old| add_new(&mut lifted, toolbooth_policy::loosenings(&old, &new)));
            lifted
        });
        let sandbox = (from.sandbox().is_some() && from.sandbox() != into.sandbox())
            .then(|| format!("The sandbox of `{:.80}`", from.name));
        Ok(comparing.await.map_err(Error::failed)?.into_iter().chain(sandbox).collect())
    }

    /// What to keep of a server that no longer has its command or URL, or these `others` that its entries had.
    pub(crate) fn former(&self, server: &Server, others: Vec<Vec<String>>) -> Result<Vec<FormerServer>> {
        let rules = serde_json::to_string(&self.rules_of(server)).map_err(Error::failed)?;
        let targets = others.into_iter().chain([target(&server.launch)]);
        Ok(targets.map(|target| FormerServer { id: server.id.clone(), target, rules: rules.clone() }).collect())
    }

    /// Its own policy, and those of its grants.
    fn rules_of(&self, server: &Server) -> Inherited {
        let mut rules = Inherited { from: vec![server.name.clone()], ..Inherited::default() };
        rules.disabled = server.is_disabled();
        rules.sandbox = server.sandbox();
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
