//! What an import would change here, both in words and as the catalogue takes it.

use std::time::Duration;

use toolbooth_api::{Error, ImportChange, ImportPlan, Result};
use toolbooth_catalogue::settings::{OTLP_ENDPOINT, OTLP_HEADERS};
use toolbooth_catalogue::{Catalogue, Wanted, WantedServer};
use toolbooth_clients::is_masked;
use toolbooth_policy::{Parsed, loosenings};
use toolbooth_sandbox::Profile;

use crate::setup::{Reach, Server, Setup};

struct Planner<'a> {
    catalogue: &'a Catalogue,
    plan: ImportPlan,
    wanted: Wanted,
}

/// It blocks.
pub fn plan(catalogue: &Catalogue, setup: &Setup, policies: Vec<(String, Parsed)>) -> Result<(ImportPlan, Wanted)> {
    let mut planner = Planner { catalogue, plan: ImportPlan::default(), wanted: Wanted::default() };
    setup.servers.iter().try_for_each(|server| planner.server(server))?;
    for (name, policy) in policies {
        let is_placeholder = setup.servers.iter().any(|server| server.name == name && server.awaits.is_some());
        planner.policy(name, policy, is_placeholder);
    }
    planner.settings(setup);
    planner.note_other_home(setup);
    Ok((planner.plan, planner.wanted))
}

impl Planner<'_> {
    fn change(&mut self, what: String, replaces: bool, details: Vec<String>, diff: Option<String>) {
        self.plan.changes.push(ImportChange { what, replaces, sends_history: false, details, diff });
    }

    fn server(&mut self, new: &Server) -> Result<()> {
        let (name, here) = (&new.name, self.catalogue.registry().server(&new.name).ok());
        let old = here.as_ref().map(|here| Server::of(self.catalogue, here)).transpose().map_err(Error::failed)?;
        let mut launch = Some(&new.launch).filter(|launch| old.as_ref().is_none_or(|old| old.launch != **launch));
        // They must not go to another command or URL, and nothing could bring them back.
        if launch.is_some() && here.is_some_and(|here| self.catalogue.vault.has(&here.vault_key)) {
            self.plan.notes.push(format!(
                "`{name}` has secrets stored here, so it keeps its own command or URL. The file has: {}",
                in_words(&new.launch)
            ));
            launch = None;
        }
        let mut details = Vec::new();
        if let Some(launch) = launch {
            details.push(in_words(launch));
            details.extend(old.as_ref().map(|old| format!("in place of: {}", in_words(&old.launch))));
            if old.as_ref().is_some_and(|old| matches!(old.launch, Reach::Local { .. })) {
                details.push("a client's entry that has a command for it goes on running that".into());
            }
            self.plan.secrets.extend(secrets_of(new));
        }
        if new.disabled != old.as_ref().is_some_and(|old| old.disabled) {
            details.push(if new.disabled { "disabled" } else { "no longer disabled" }.into());
        }
        details.extend(sandbox_change(old.as_ref().and_then(|old| old.sandbox.as_ref()), new.sandbox.as_ref()));
        let mut categories = old.as_ref().map(|old| old.categories.clone()).unwrap_or_default();
        for (tool, category) in &new.categories {
            if categories.insert(tool.clone(), *category) != Some(*category) {
                details.push(format!("the tool `{tool}` counts as {category:?}"));
            }
        }
        for (client, policy) in &new.grants {
            if old.as_ref().and_then(|old| old.grants.get(client)) != Some(policy) {
                details.push(format!("the client `{client}` is under the policy `{policy}`"));
            }
        }
        if details.is_empty() {
            return Ok(());
        }
        self.change(format!("the server `{name}`"), old.is_some(), details, None);
        let awaits = new.awaits.filter(|_| self.catalogue.registry().policy(name).is_err());
        self.wanted.servers.push(WantedServer {
            name: name.clone(),
            launch: launch.cloned().map(Reach::into_launch),
            disabled: new.disabled,
            sandbox: new.sandbox.as_ref().map(serde_json::to_string).transpose().map_err(Error::failed)?,
            grants: new.grants.clone(),
            awaits,
            categories,
        });
        Ok(())
    }

    /// A placeholder replaces nothing, since nobody chose it.
    fn policy(&mut self, name: String, new: Parsed, is_placeholder: bool) {
        let (what, old) = (format!("the policy `{name}`"), self.catalogue.registry().policy(&name).ok());
        let observes = new.policy.observes().then(|| "it only observes, so its rules stop no call".to_owned());
        match old {
            Some(old) if is_placeholder || old.text == new.text => return,
            Some(old) => {
                let looser =
                    toolbooth_policy::parse(&old.content).map(|old| loosenings(&old, &new)).unwrap_or_default();
                let path = self.catalogue.policy_path(&old.row);
                let link = path.is_symlink().then(|| format!("its file is no longer the link {}", path.display()));
                let details = looser.into_iter().map(|how| format!("may loosen: {how}")).chain(observes).chain(link);
                let diff =
                    similar::TextDiff::configure().timeout(Duration::from_secs(2)).diff_lines(&old.text, &new.text);
                let diff = self.catalogue.redact(&diff.unified_diff().to_string());
                let is_untouched = name.starts_with('@') && old.row.revision == 1;
                self.change(
                    what,
                    !is_untouched,
                    details.map(|line| self.catalogue.redact(&line)).collect(),
                    Some(diff),
                );
            }
            None => {
                let unlisted = format!("unlisted tools: {}", new.policy.default_action().name());
                self.change(what, false, [unlisted].into_iter().chain(observes).collect(), None);
            }
        }
        self.wanted.policies.push((name, new));
    }

    fn settings(&mut self, setup: &Setup) {
        for setting in self.catalogue.settings.list() {
            let (key, old) = (setting.key, setting.value.to_string());
            let Some(new) = setup.settings.get(&key).filter(|new| **new != old || !setting.chosen) else { continue };
            let mut details = vec![if old.is_empty() { new.clone() } else { format!("{new}, in place of {old}") }];
            if key == OTLP_ENDPOINT {
                details.push("the history of this machine is sent there".into());
                let again = format!("The key in the collector's URL: toolbooth config set {key} URL");
                self.plan.secrets.extend(is_masked(new).then_some(again));
            } else if key == OTLP_HEADERS {
                self.plan.secrets.push(format!("The collector's {new}: toolbooth config set {key} -"));
            }
            // Even a default is something to lose: a shorter retention prunes at once.
            let (what, replaces) = (format!("the setting {key}"), *new != old && !old.is_empty());
            let sends_history = key == OTLP_ENDPOINT;
            self.plan.changes.push(ImportChange { what, replaces, sends_history, details, diff: None });
            self.wanted.settings.push((key, new.clone()));
        }
    }

    /// Paths are not rewritten, since a rule can name one in ways that no search finds.
    fn note_other_home(&mut self, setup: &Setup) {
        let is_other = |home: &&String| std::env::home_dir().is_some_and(|own| own.as_os_str() != home.as_str());
        let Some(home) = setup.home.as_ref().filter(is_other).filter(|home| home.len() > 1) else { return };
        // As JSON spells it, which is how both a server and most policies do.
        let spelled = serde_json::Value::from(home.as_str()).to_string();
        let names_it = |text: &str| text.contains(home) || text.contains(spelled.trim_matches('"'));
        let servers =
            setup.servers.iter().filter(|server| serde_json::to_string(server).is_ok_and(|text| names_it(&text)));
        let policies = setup.policies.iter().filter(|policy| names_it(&policy.text()));
        let named: Vec<_> = (servers.map(|server| format!("the server `{}`", server.name)))
            .chain(policies.map(|policy| format!("the policy `{}`", policy.name)))
            .collect();
        if !named.is_empty() {
            self.plan.notes.push(format!(
                "The other machine's home folder, {home}, is named in {}. A rule about it protects nothing here, so \
                 replace it in the file with yours, and import that.",
                named.join(", ")
            ));
        }
    }
}

fn quoted(word: &str) -> String {
    shlex::try_quote(word).map_or_else(|_| word.into(), Into::into)
}

fn command_line(command: &[String]) -> String {
    command.iter().map(|word| quoted(word)).collect::<Vec<_>>().join(" ")
}

fn in_words(launch: &Reach) -> String {
    let with = |names: &[String]| if names.is_empty() { String::new() } else { format!(", with {}", names.join(", ")) };
    match launch {
        Reach::Local { command, env, cwd } => {
            let folder = cwd.as_ref().map(|cwd| format!(", in {cwd}")).unwrap_or_default();
            format!("runs {}{folder}{}", command_line(command), with(env))
        }
        Reach::Remote { url, headers } => format!("reaches {url}{}", with(headers)),
    }
}

fn sandbox_change(old: Option<&Profile>, new: Option<&Profile>) -> Option<String> {
    let Some(profile) = new else { return old.map(|_| "taken out of its sandbox".into()) };
    let may = profile.gains_over(&Profile::default());
    let may = if may.is_empty() { "reach no folder or host".into() } else { may.join(", ") };
    (old != new).then(|| format!("in {} sandbox, where it may {may}", if old.is_some() { "another" } else { "a" }))
}

/// What must be given again, each with the command that does it.
fn secrets_of(server: &Server) -> Vec<String> {
    let (name, word) = (&server.name, quoted(&server.name));
    let (names, is_cut, options) = match &server.launch {
        Reach::Local { command, env, .. } => {
            let options: String = env.iter().map(|name| format!("--env {} ", quoted(name))).collect();
            (env, command.iter().any(|word| is_masked(word)), format!("{options}-- {}", command_line(command)))
        }
        Reach::Remote { url, headers } => {
            let options: String =
                headers.iter().map(|name| format!(" --header {}", quoted(&format!("{name}: …")))).collect();
            (headers, is_masked(url), format!("--url {}{options}", quoted(url)))
        }
    };
    let missing: Vec<_> =
        names.iter().map(String::as_str).chain(is_cut.then_some("what is hidden in brackets")).collect();
    let in_entry = server.entry_variables.join(", ");
    let edit = format!("For `{name}`, {}: toolbooth server edit {word} {options}", missing.join(", "));
    [
        (!missing.is_empty()).then_some(edit),
        server.sign_in.then(|| format!("For `{name}`, the sign-in: toolbooth server login {word}")),
        (!in_entry.is_empty()).then(|| format!("For `{name}`, {in_entry}: in its entry in your client's config")),
    ]
    .into_iter()
    .flatten()
    .collect()
}
