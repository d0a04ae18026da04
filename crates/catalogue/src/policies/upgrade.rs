//! The first start of this version: stores the reserved policies, and offers today's preset for the policies that nobody has edited.

use toolbooth_api::{Error, ErrorCode, PresetOffer, Result, Topic};
use toolbooth_core::lock;
use toolbooth_risk::Preset;
use toolbooth_store::NewRevision;

use super::activate::Draft;
use super::files;
use crate::catalogue::{Catalogue, PolicyTurn};
use crate::disk::WRITING;
use crate::reserved::{ALL, BUILTIN, Unstored, builtin_preset};
use crate::server::Server;

/// The ids of the policies that the offer is still open for, with spaces between.
const OFFERED: &str = "preset.offered";
/// The revision that replaces a new server's placeholder.
const FITTED: i64 = 2;

impl Catalogue {
    /// Stores what `Reserved::ensure` made. After a failure it is tried again before the next change of a policy.
    pub(super) async fn store_reserved(&self) -> Result<()> {
        let mut unstored = self.unstored.lock().await;
        while let Some(first) = unstored.first() {
            self.store_first_revision(first).await?;
            unstored.remove(0);
        }
        Ok(())
    }

    async fn store_first_revision(&self, Unstored { reserved, renamed, server_id }: &Unstored) -> Result<()> {
        let active = self.registry().policy(reserved.name)?;
        let content = active.content.clone();
        // A file that is there already is the user's, from before a database was lost. The watcher takes it in.
        let write = move |path: &std::path::Path| if path.exists() { Ok(()) } else { files::write(path, &content) };
        self.disk.run(&self.policy_path(&active.row), WRITING, write).await.map_err(Error::failed)?;

        let fitted: Vec<_> = {
            let registry = self.registry();
            registry.policies.values().filter(|one| one.row.revision == FITTED).map(|one| one.row.id.clone()).collect()
        };
        let mut settings =
            Vec::from_iter((reserved.id == ALL.id && !fitted.is_empty()).then(|| (OFFERED, fitted.join(" "))));
        settings.extend(server_id.clone().map(|id| (reserved.namesake, id)));
        let summary = reserved.summary.into();
        let revision =
            NewRevision { policy: active.row.clone(), source: "first", summary, content: active.content.clone() };
        self.store.add_reserved_policy(revision, renamed.clone(), settings.clone()).await.map_err(Error::failed)?;
        settings.into_iter().for_each(|(key, value)| self.settings.set(key, Some(value)));
        Ok(())
    }

    /// Puts `@builtin` on the preset that the user starts with, unless its policy has been changed already.
    pub async fn start_builtin_on(&self, preset: Preset) -> Result<()> {
        let turn = self.policy_turn(BUILTIN.name).await;
        let first = || self.registry().policy(BUILTIN.name).ok().filter(|active| active.row.revision == 1);
        // The watcher may have yet to see a save.
        if let Some(active) = first() {
            self.apply_file(&turn, &active).await;
        }
        if first().is_some_and(|active| active.problems().is_empty()) && preset != Preset::Balanced {
            let draft = Draft { content: builtin_preset(preset).into(), label: BUILTIN.name, source: "first" };
            self.activate(&turn, BUILTIN.name, draft).await?;
        }
        Ok(())
    }

    /// By server name. It changes nothing.
    pub async fn preset_offers(&self) -> Result<Vec<PresetOffer>> {
        let offered = self.settings.text(OFFERED).unwrap_or_default();
        let mut servers: Vec<_> = self.registry().servers.values().cloned().collect();
        servers.retain(|server| offered.split(' ').any(|id| id == server.policy));
        servers.sort_by(|one, other| one.name.cmp(&other.name));
        let mut offers = Vec::new();
        for server in servers {
            let Some((old, new)) = self.offer_for(&server).await? else { continue };
            let hash = blake3::hash(new.as_bytes()).to_string();
            let comparing = tokio::task::spawn_blocking(move || {
                let lines =
                    similar::TextDiff::configure().timeout(std::time::Duration::from_secs(2)).diff_lines(&old, &new);
                lines.unified_diff().to_string()
            });
            offers.push(PresetOffer {
                server: server.name.clone(),
                hash,
                diff: comparing.await.map_err(Error::failed)?,
            });
        }
        Ok(offers)
    }

    /// Puts the offered rules in force, if they are still those that were shown.
    pub async fn take_offer(&self, turn: &PolicyTurn, server: &Server, hash: &str) -> Result<()> {
        let active = self.registry().policy(&server.name)?;
        self.apply_file(turn, &active).await;
        let shown = self.offer_for(server).await?.filter(|(_, new)| blake3::hash(new.as_bytes()).to_string() == hash);
        let (_, new) = shown.ok_or_else(|| {
            let message = format!("The policy or the tools of `{}` have changed since. Look at it again.", server.name);
            Error::new(ErrorCode::Conflict, message)
        })?;
        self.activate(turn, &server.name, Draft { content: new.into(), label: &server.name, source: "set" })
            .await
            .map(drop)
    }

    /// The offer is made once.
    pub async fn close_offers(&self) -> Result<()> {
        let closed = self.put_setting(OFFERED, None).await;
        self.feed.changed(Topic::Servers);
        closed
    }

    /// The text in force and today's preset, if the first is an earlier preset's that nobody has touched.
    async fn offer_for(&self, server: &Server) -> Result<Option<(String, String)>> {
        let active = self.registry().policies.get(&server.policy).cloned();
        let Some(active) = active.filter(|active| active.row.revision == FITTED && active.problems().is_empty()) else {
            return Ok(None);
        };
        let Some(preset) = *lock(&server.profile.preset) else { return Ok(None) };
        // A definition that waits for review must not shape a rule.
        let is_reviewed = server.tools().iter().all(|tool| !server.is_unreviewed(tool));
        let is_untouched = self.store.fitted_revision(active.row.id.clone()).await.map_err(Error::failed)?.is_some();
        if !is_untouched || !is_reviewed || server.tools().iter().len() == 0 {
            return Ok(None);
        }
        let new = String::from_utf8(self.fitted(server, preset).await?).map_err(Error::failed)?;
        Ok((new != active.text).then(|| (active.text.clone(), new)))
    }
}
