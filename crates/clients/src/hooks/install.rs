//! Puts hooks in and takes them out, file by file. A file that fails does not stop the others.

use std::collections::BTreeSet;
use std::path::Path;
use std::{fs, io};

use super::site::Site;
use super::table::Form;
use super::trust::{self, Trust};
use super::{script, settings};
use crate::diff::{diff, diff_of_texts};
use crate::document::{Document, Format};
use crate::draft::CHANGED;
use crate::search::{Search, client_called};
use crate::state::{HookRecord, State, digest, hooks_key};
use crate::{Clients, FileChange, Mode, Result, Selection, disk};

const LAYOUT: &str = "Its `hooks` is not laid out as its client reads it: a list of hooks under each event's name. \
    Mend that and try again.";

/// What one file becomes. Absent content means no file.
struct Edit {
    old: Option<Vec<u8>>,
    new: Option<Vec<u8>>,
    /// Whether the old content has hooks of ours.
    had_ours: bool,
    diff: String,
    step: Option<String>,
}

impl Clients {
    /// For the selected clients that are in use. The launcher must be in place.
    pub fn install_hooks(&self, selection: &Selection, mode: Mode) -> Result<Vec<FileChange>> {
        if !selection.has_hooks() {
            return Ok(Vec::new());
        }
        self.each_site(
            selection,
            mode,
            |site, state| {
                // A client that is named gets them in its usual place, even before its first start.
                let is_named = || {
                    let mut own = self.sites(state).into_iter().filter(|other| other.agent.label == site.agent.label);
                    selection.client.is_some()
                        && own.all(|other| !other.is_used)
                        && site.path.starts_with(&self.machine.home)
                };
                if site.is_used || is_named() { adding(site) } else { Ok(None) }
            },
            |site, edit, state| self.add(site, edit, state),
        )
    }

    /// In the files that `picks`, by their real path. A project's restore leaves them, since they guard every other project too.
    pub(crate) fn remove_hooks(
        &self,
        selection: &Selection,
        mode: Mode,
        picks: impl Fn(&Path) -> bool,
    ) -> Result<Vec<FileChange>> {
        if !selection.has_hooks() || selection.project.is_some() {
            return Ok(Vec::new());
        }
        let plan = |site: &Site, state: &State| if picks(&site.real) { self.removing(site, state) } else { Ok(None) };
        self.each_site(selection, mode, plan, |site, edit, state| self.take_out(site, edit, state))
    }

    /// Ends the offer of hooks.
    pub fn decline_hooks(&self) -> Result<()> {
        self.update(|state| state.hooks_chosen = true)
    }

    fn each_site(
        &self,
        selection: &Selection,
        mode: Mode,
        plan: impl Fn(&Site, &State) -> Result<Option<Edit>, String>,
        write: impl Fn(&Site, &Edit, &mut State) -> Result<Option<String>, String>,
    ) -> Result<Vec<FileChange>> {
        let client = selection.client.as_deref().map(client_called).transpose()?;
        let _lock = (mode == Mode::Write).then(|| self.folder().lock()).transpose()?;
        let mut state = self.folder().load();
        let (mut changes, mut done) = (Vec::new(), BTreeSet::new());
        let mut sites = self.sites(&state);
        // Of two clients that share a file, the one that is in use names the change.
        sites.sort_by_key(|site| !site.is_used);
        for site in sites.iter().filter(|site| client.is_none_or(|client| client.label == site.agent.label)) {
            let Some(planned) = plan(site, &state).transpose().filter(|_| done.insert(&site.path)) else { continue };
            let mut change = FileChange {
                client: site.client.label.into(),
                client_name: site.client.name.into(),
                path: site.key(),
                ..FileChange::default()
            };
            let written = planned.and_then(|edit| {
                change.backup = if mode == Mode::Write { write(site, &edit, &mut state)? } else { None };
                Ok(edit)
            });
            match written {
                Ok(edit) if edit.old == edit.new => continue,
                Ok(edit) => {
                    (change.hooks, change.diff, change.step) = (true, edit.diff, edit.step);
                    change.restart = Some(site.client.restart.into());
                }
                Err(problem) => change.problem = Some(problem),
            }
            changes.push(change);
        }
        Ok(changes)
    }

    /// The backup and the record come first, so that a crash leaves a file that can be restored.
    fn add(&self, site: &Site, edit: &Edit, state: &mut State) -> Result<Option<String>, String> {
        let (folder, key) = (self.folder(), site.key());
        let is_script = site.script().is_some();
        let backup = self.back_up(site, edit.old.as_ref().filter(|_| !is_script))?;
        let earlier = state.hooks.get(&key).cloned();
        let missing = site.path.ancestors().skip(1).take_while(|folder| !folder.exists()).map(Into::into).collect();
        let written = edit.new.as_deref().map(digest).unwrap_or_default();
        let record = match earlier {
            Some(earlier) if edit.old.as_deref().map(digest).as_ref() == Some(&earlier.written) => {
                HookRecord { written, ..earlier }
            }
            earlier => HookRecord {
                client: site.agent.label.into(),
                // Going back to that backup would bring older hooks back.
                written: if edit.had_ours { String::new() } else { written },
                original: earlier.clone().filter(|_| edit.had_ours).map_or(backup.clone(), |earlier| earlier.original),
                folders: earlier.map_or(missing, |earlier| earlier.folders),
            },
        };
        let mut next = state.clone();
        if next.known.is_none() {
            self.start_watching(&mut next, Search::run(self, state).configs.iter());
        }
        next.hooks_chosen = true;
        next.hooks.insert(key, record.clone());
        folder.save(&next).map_err(|error| error.to_string())?;
        let put = || match (&edit.old, edit.new.as_deref().unwrap_or_default()) {
            (Some(_), new) if is_script && !edit.had_ours => {
                let aside = script::aside(&site.path);
                fs::rename(&site.path, &aside)?;
                disk::create(&site.path, new, true).inspect_err(|_| drop(fs::rename(&aside, &site.path))).map(|()| true)
            }
            (Some(old), new) => disk::replace(&site.path, old, new),
            (None, new) => disk::create(&site.path, new, site.agent.form == Form::Scripts).map(|()| true),
        };
        outcome(put()).inspect_err(|_| drop(folder.save(state)))?;
        *state = next;
        folder.prune_all_but(&backup_key(site), &Vec::from_iter(&record.original));
        Ok(backup.map(|name| folder.backup_path(&name).to_string_lossy().into()))
    }

    fn removing(&self, site: &Site, state: &State) -> Result<Option<Edit>, String> {
        let record = state.hooks.get(&site.key());
        let old = match site.read() {
            Err(_) if record.is_none() => return Ok(None),
            read => read?,
        };
        // Hooks that someone else took out still have a record to drop.
        let unchanged = || {
            record.map(|_| Edit {
                old: old.clone(),
                new: old.clone(),
                had_ours: false,
                diff: String::new(),
                step: None,
            })
        };
        let Some(bytes) = old.as_deref() else { return Ok(unchanged()) };
        if site.script().is_some() {
            let edit = || Edit {
                old: old.clone(),
                new: None,
                had_ours: true,
                diff: diff_of_texts(&String::from_utf8_lossy(bytes), ""),
                step: None,
            };
            return Ok(script::is_ours(bytes).then(edit).or_else(unchanged));
        }
        let before = match Document::read(bytes, Format::Json) {
            Err(_) if record.is_none() && !String::from_utf8_lossy(bytes).contains("toolbooth") => return Ok(None),
            read => read?,
        };
        if settings::ours(&before).is_empty() {
            return Ok(unchanged());
        }
        let backup = record.and_then(|record| self.folder().backup(record.original.as_ref()?));
        let was = backup.and_then(|bytes| Document::read(&bytes, Format::Json).ok());
        let after = match was {
            Some(was) if record.is_some_and(|record| record.written == digest(bytes)) => was,
            was => {
                let trust = (site.agent.form == Form::Codex).then(|| Trust::of(&site.path));
                let holds_place = |hook: &settings::Found| trust.as_ref().is_some_and(|trust| trust.covers_later(hook));
                settings::without_hooks(&before, was.as_ref(), holds_place).ok_or(LAYOUT)?
            }
        };
        let was_made = record.map_or(site.agent.form == Form::Copilot, |record| record.original.is_none());
        let new = (!(was_made && settings::is_bare(&after))).then(|| after.bytes());
        Ok(Some(Edit { diff: diff(&before, &after), old, new, had_ours: true, step: None }))
    }

    fn take_out(&self, site: &Site, edit: &Edit, state: &mut State) -> Result<Option<String>, String> {
        let backup = self.back_up(site, edit.old.as_ref().filter(|_| edit.had_ours))?;
        outcome(match (&edit.old, &edit.new) {
            _ if !edit.had_ours => Ok(true),
            (Some(old), Some(new)) => disk::replace(&site.path, old, new),
            _ => fs::remove_file(&site.path).map(|()| true),
        })?;
        let aside = script::aside(&site.path);
        if site.agent.form == Form::Scripts && aside.symlink_metadata().is_ok() && !site.path.exists() {
            outcome(fs::rename(&aside, &site.path).map(|()| true))?;
        }
        let folders = state.hooks.remove(&site.key()).unwrap_or_default().folders;
        match state
            .hooks
            .iter_mut()
            .find(|(path, _)| folders.first().is_some_and(|first| Path::new(path).starts_with(first)))
        {
            Some((_, neighbour)) => neighbour.folders.extend(folders),
            // This fails for one that has been given something else since.
            None => folders.iter().for_each(|folder| drop(fs::remove_dir(folder))),
        }
        self.folder().save(state).map_err(|error| error.to_string())?;
        self.folder().prune_all_but(&backup_key(site), &[]);
        Ok(backup.map(|name| self.folder().backup_path(&name).to_string_lossy().into()))
    }

    fn back_up(&self, site: &Site, bytes: Option<&Vec<u8>>) -> Result<Option<String>, String> {
        let Some(bytes) = bytes else { return Ok(None) };
        let name = self.folder().backup_name(&backup_key(site));
        self.folder().back_up(&name, bytes).map_err(|error| error.to_string())?;
        Ok(Some(name))
    }
}

/// Absent if the hooks are there already.
fn adding(site: &Site) -> Result<Option<Edit>, String> {
    let old = site.read()?;
    let (new, had_ours, diff) = match site.script() {
        Some(text) => {
            let ours = old.as_deref().filter(|old| script::is_ours(old));
            let can_move = site.agent.form == Form::Scripts && script::aside(&site.path).symlink_metadata().is_err();
            if old.is_some() && ours.is_none() && !can_move {
                return Err("A file of your own has this name, which the hook needs. Rename it and try again.".into());
            }
            let diff = diff_of_texts(&String::from_utf8_lossy(ours.unwrap_or_default()), &text);
            (text.into_bytes(), ours.is_some(), diff)
        }
        None => {
            let before = site.settings(old.as_deref())?;
            let wanted = settings::wanted(site.agent, &site.command);
            let after = settings::with_hooks(&before, site.agent.form, &wanted).ok_or(LAYOUT)?;
            (after.bytes(), !settings::ours(&before).is_empty(), diff(&before, &after))
        }
    };
    if old.as_ref() == Some(&new) {
        return Ok(None);
    }
    let step = match site.agent.form {
        Form::Codex => Some(trust::STEP.into()),
        Form::Scripts if old.is_some() && !had_ours => Some(format!(
            "Cline runs one file for each event. Your own becomes {}, and Toolbooth's runs it.",
            script::aside(&site.path).display()
        )),
        Form::Scripts => {
            Some("Cline runs hooks only while they are switched on in its settings. Check that they are.".into())
        }
        _ => (old.is_some() && disk::is_tracked(&site.path) == Some(true)).then(|| {
            format!("Git tracks {}. On a machine without Toolbooth its hooks do nothing.", site.path.display())
        }),
    };
    Ok(Some(Edit { old, new: Some(new), had_ours, diff, step }))
}

fn backup_key(site: &Site) -> String {
    hooks_key(&disk::real(&site.path))
}

fn outcome(written: io::Result<bool>) -> Result<(), String> {
    match written {
        Ok(true) => Ok(()),
        Ok(false) => Err(CHANGED.into()),
        Err(error) => Err(format!("It cannot be written: {error}. Mend that and try again.")),
    }
}
