//! Edits that the lock holds back. The file itself is the record of one, so it waits across a restart too.

use toolbooth_api::{Activated, Error, ErrorCode, Event, HeldChange, Result, Topic};
use toolbooth_core::lock;
use toolbooth_policy::loosenings;

use super::activate::Draft;
use crate::active::Active;
use crate::catalogue::{Catalogue, PolicyTurn};

impl Catalogue {
    /// What the lock would hold back of this content, if anything.
    pub(super) async fn held_by_lock(&self, active: &Active, content: &[u8]) -> Option<HeldChange> {
        if !self.settings.is_locked() || content == active.content {
            return None;
        }
        let (old, new, secrets) = (active.content.clone(), content.to_vec(), self.vault.known());
        let comparing = tokio::task::spawn_blocking(move || {
            let (old, new) = (toolbooth_policy::parse(&old).ok()?, toolbooth_policy::parse(&new).ok()?);
            let diff = similar::TextDiff::configure()
                .timeout(std::time::Duration::from_secs(2))
                .diff_lines(&old.text, &new.text);
            Some((loosenings(&old, &new), secrets.redact(&diff.unified_diff().to_string()).into_owned()))
        });
        let (reasons, diff) = comparing
            .await
            .ok()
            .flatten()
            .unwrap_or_else(|| (vec!["the two could not be compared".into()], String::new()));
        let hash = blake3::hash(content).to_string();
        (!reasons.is_empty()).then(|| HeldChange { policy: active.row.name.clone(), hash, reasons, diff })
    }

    pub(super) fn set_held(&self, active: &Active, change: Option<HeldChange>) {
        if std::mem::replace(&mut *lock(&active.held), change.clone()) == change {
            return;
        }
        if change.is_some() {
            let title = format!("An edit of {:.80}'s policy waits for you", toolbooth_core::visible(&active.row.name));
            self.feed.publish(&Event::Notice {
                title,
                body: "The lock is on, and the edit may loosen it. Review it under Approvals.".into(),
            });
        }
        [Topic::Approvals, Topic::Servers, Topic::Status].into_iter().for_each(|topic| self.feed.changed(topic));
    }

    pub fn held_changes(&self) -> Vec<HeldChange> {
        let mut changes: Vec<_> =
            self.registry().policies.values().filter_map(|active| lock(&active.held).clone()).collect();
        changes.sort_by(|one, other| one.policy.cmp(&other.policy));
        changes
    }

    pub async fn answer_held_change(
        &self,
        turn: &PolicyTurn,
        name: &str,
        hash: &str,
        accept: bool,
    ) -> Result<Activated> {
        let active = self.registry().policy(name)?;
        let shown =
            self.read_policy_file(&active.row).await.ok().filter(|content| blake3::hash(content).to_string() == hash);
        let changed = || {
            Error::new(ErrorCode::Conflict, "The file has changed again since that edit was shown. Look at it again.")
        };
        let shown = shown.ok_or_else(changed)?;
        let content = if accept { shown } else { active.content.clone() };
        self.activate(turn, name, Draft { content, label: name, source: "file" }).await
    }
}
