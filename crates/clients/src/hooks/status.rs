//! Says whether each client really runs its hooks.

use std::path::{Path, PathBuf};

use super::settings;
use super::site::Site;
use super::table::{Form, Switch};
use super::trust::{self, Trust};
use crate::document::{Document, Format, Node};
use crate::search::{Search, client_called};
use crate::state::State;
use crate::{ClientHooks, Clients, HookState, Result, Selection, disk, patient};

#[derive(Default)]
pub struct Hooks {
    /// One for each client that is in use, or several if a variable gives it a second home.
    pub clients: Vec<ClientHooks>,
    /// The user protected clients before there were hooks, and has not chosen yet.
    pub offer: bool,
    /// The files that all this depends on.
    pub(crate) paths: Vec<PathBuf>,
    /// The real paths of the files that hooks were put in.
    pub(crate) files: Vec<PathBuf>,
}

/// A state, with what to do about it.
type Verdict = (HookState, Option<String>);

impl Clients {
    pub fn hooks(&self, selection: &Selection) -> Result<Hooks> {
        let client = selection.client.as_deref().map(client_called).transpose()?;
        if !selection.has_hooks() {
            return Ok(Hooks::default());
        }
        let state = self.folder().load();
        let mut hooks = self.hooks_in(&Search::including(self, &state, selection), &state);
        hooks.clients.retain(|own| client.is_none_or(|client| client.label == own.client));
        Ok(hooks)
    }

    pub(crate) fn hooks_in(&self, search: &Search, state: &State) -> Hooks {
        let mut hooks = Hooks::default();
        let sites = self.sites(state);
        for site in sites.iter().filter(|site| site.is_used) {
            hooks.paths.push(site.path.clone());
            hooks.files.extend(state.hooks.contains_key(&site.key()).then(|| site.real.clone()));
            let own = self.state_of(site, search, state, &mut hooks.paths);
            // Cline's hooks are several files, and the worst of them counts.
            match hooks.clients.last_mut().filter(|last| site.agent.form == Form::Scripts && last.client == own.client)
            {
                Some(last) if last.state == HookState::Active && own.state != HookState::Active => *last = own,
                Some(_) => {}
                None => hooks.clients.push(own),
            }
        }
        for client in search.configs.iter().filter(|config| config.project.is_none()).map(|config| config.client) {
            let has_hooks = sites.iter().any(|site| site.agent.label == client.label);
            if !has_hooks && !client.places.is_empty() && hooks.clients.iter().all(|own| own.client != client.label) {
                hooks.clients.push(ClientHooks {
                    client: client.label.into(),
                    client_name: client.name.into(),
                    path: None,
                    state: HookState::NotAvailable,
                    detail: Some(format!(
                        "Toolbooth has no hooks for {}, so it does not see its built-in tools.",
                        client.name
                    )),
                    projects: Vec::new(),
                    lost: false,
                    gaps: None,
                });
            }
        }
        hooks.offer = !state.hooks_chosen
            && state.files.values().any(|record| !record.released)
            && hooks.clients.iter().any(|own| own.state == HookState::NotInstalled);
        hooks
    }

    fn state_of(&self, site: &Site, search: &Search, state: &State, paths: &mut Vec<PathBuf>) -> ClientHooks {
        let was_installed = state.hooks.contains_key(&site.key());
        let mut projects = Vec::new();
        let (mut hook_state, mut detail) =
            installed(site).unwrap_or_else(|problem| (HookState::NotInstalled, Some(problem)));
        if hook_state == HookState::NotInstalled {
            detail =
                detail.or(was_installed.then(|| "Something has removed or changed them. Install them again.".into()));
        } else if !self.own_launcher().exists() {
            let cause = format!("Their launcher, {}, is gone. Install them again.", site.command.program);
            (hook_state, detail) = (HookState::NotInstalled, Some(cause));
        } else if let Some(cause) = self.switched_off(site, state, paths) {
            (hook_state, detail) = (HookState::SwitchedOff, Some(cause));
        } else {
            let off = switched_off_in(site, &search.projects, paths);
            if let Some((_, cause)) = off.first() {
                let elsewhere = detail.unwrap_or_else(|| "They are active in other projects.".into());
                (hook_state, detail) = (HookState::SwitchedOff, Some(format!("{cause} {elsewhere}")));
            }
            projects = off.into_iter().map(|(project, _)| project.to_string_lossy().into()).collect();
        }
        ClientHooks {
            client: site.client.label.into(),
            client_name: site.client.name.into(),
            path: Some(site.key()),
            state: hook_state,
            detail,
            projects,
            lost: was_installed && hook_state == HookState::NotInstalled,
            gaps: Some(site.agent.gaps.into()),
        }
    }

    /// Why the hooks run nowhere.
    fn switched_off(&self, site: &Site, state: &State, paths: &mut Vec<PathBuf>) -> Option<String> {
        let machine = self.machine.remembering(state);
        site.agent.switches.iter().find_map(|switch| {
            let files = switch.places.iter().flat_map(|place| match place.strip_prefix("./") {
                Some(beside) => vec![site.path.with_file_name(beside)],
                None => machine.expand(place),
            });
            let files: Vec<_> = files.collect();
            paths.extend(files.clone());
            patient::each(&files, move |file| thrown(switch, file)).into_iter().flatten().flatten().next()
        })
    }
}

/// By the file with the hooks alone, and for Codex its trust.
fn installed(site: &Site) -> Result<Verdict, String> {
    let bytes = site.read()?;
    if let Some(text) = site.script() {
        return Ok(match bytes.as_deref() == Some(text.as_bytes()) {
            true if site.agent.form == Form::Scripts && !disk::is_executable(&site.path) => (
                HookState::SwitchedOff,
                Some("It is switched off in Cline's list of hooks. Switch it on there.".into()),
            ),
            true => (HookState::Active, None),
            false => (HookState::NotInstalled, None),
        });
    }
    let document = site.settings(bytes.as_deref())?;
    let (found, wanted) = (settings::ours(&document), settings::wanted(site.agent, &site.command));
    let pairs =
        wanted.iter().map(|(event, handler)| Some((found.iter().find(|hook| hook.is(event, handler))?, handler)));
    let Some(pairs) = pairs.collect::<Option<Vec<_>>>() else { return Ok((HookState::NotInstalled, None)) };
    Ok(match (site.agent.form == Form::Codex).then(|| Trust::of(&site.path)) {
        Some(trust) if pairs.iter().any(|(hook, _)| trust.is_disabled(hook)) => (
            HookState::SwitchedOff,
            Some("One is switched off in Codex. Type `/hooks` there, and switch it on.".into()),
        ),
        Some(trust) if !pairs.iter().all(|(hook, handler)| trust.is_given(hook, handler)) => {
            (HookState::WaitingForTrust, Some(trust::STEP.into()))
        }
        _ => (HookState::Active, None),
    })
}

/// The projects in which the hooks do not run, each with the cause.
fn switched_off_in(site: &Site, projects: &[PathBuf], paths: &mut Vec<PathBuf>) -> Vec<(PathBuf, String)> {
    let switches = site.agent.switches;
    let files = move |project: &PathBuf| -> Vec<_> {
        switches
            .iter()
            .flat_map(|switch| switch.project_places.iter().map(move |place| (switch, project.join(place))))
            .collect()
    };
    paths.extend(projects.iter().flat_map(files).map(|(_, file)| file));
    let causes = patient::each(projects, move |project| {
        files(project).into_iter().find_map(|(switch, file)| thrown(switch, &file))
    });
    projects.iter().zip(causes).filter_map(|(project, cause)| Some((project.clone(), cause??))).collect()
}

fn thrown(switch: &Switch, file: &Path) -> Option<String> {
    let root: Node = Document::read(&disk::read(file).ok()?, Format::of(file)).ok()?.root;
    let is_set =
        |(key, off): &&(&str, &str)| root.setting(key) == Some(off) || root.listed(key).any(|item| item == *off);
    let (key, _) = switch.settings.iter().find(is_set)?;
    Some(format!("`{key}` in {} switches them off. Take it out to have them run.", file.display()))
}
