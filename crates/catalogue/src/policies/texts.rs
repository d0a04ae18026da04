//! A policy's whole text: showing it, comparing two revisions, and replacing it.

use std::time::Duration;

use toolbooth_api::{
    Activated, ConvertPolicy, DiffPolicy, Error, ErrorCode, GetPolicy, PolicyDiff, PolicyText, RestorePolicy, Result,
    SetPolicy,
};

use super::activate::Draft;
use super::find::unpack;
use crate::active::{Active, parse};
use crate::catalogue::{Catalogue, PolicyTurn};
use crate::names::{check_name, near};

impl Catalogue {
    pub async fn policy_text(&self, GetPolicy { policy, revision }: GetPolicy) -> Result<PolicyText> {
        let active = self.registry().policy(&policy)?;
        let text = match revision {
            Some(number) => self.revision_text(&active, number).await?,
            None => active.text.clone(),
        };
        let path = self.policy_path(&active.row);
        let is_broken = revision.is_none() && !active.problems().is_empty();
        let unsaved = if is_broken { self.read_policy_file(&active.row).await.ok() } else { None };
        let broken = match unsaved {
            Some(content) => {
                parse(content).await.1.err().map(|rejected| rejected.text).filter(|text| !text.trim().is_empty())
            }
            None => None,
        };
        Ok(PolicyText {
            path: path.display().to_string(),
            revision: revision.unwrap_or(active.row.revision),
            text,
            broken,
        })
    }

    pub async fn set_policy(
        &self,
        turn: &PolicyTurn,
        SetPolicy { policy, content, base, new }: SetPolicy,
    ) -> Result<Activated> {
        let (label, content) = unpack(&policy, content)?;
        match self.current_policy(turn, &policy, base).await {
            Err(error) if error.code == ErrorCode::NotFound && base.is_none() => self.check_new(&policy, new)?,
            found => drop(found?),
        }
        self.activate(turn, &policy, Draft { content, label: &label, source: "set" }).await
    }

    /// A policy under a mistyped name would protect nothing, and say nothing of it.
    fn check_new(&self, name: &str, meant: bool) -> Result<()> {
        check_name("policy", name)?;
        match near(name, self.registry().policies.values().map(|active| &active.row.name)) {
            Some(near) if !meant => Err(Error::not_found(format!(
                "There is no server or policy named `{name}`. Did you mean `{near}`? In a terminal, --new makes a new policy of this name."
            ))),
            _ => Ok(()),
        }
    }

    pub async fn convert_policy(
        &self,
        turn: &PolicyTurn,
        ConvertPolicy { policy, base }: ConvertPolicy,
    ) -> Result<Activated> {
        let active = self.editable_policy(turn, &policy, Some(base)).await?;
        let content = match parse(active.content.clone()).await {
            (_, Ok(parsed)) if parsed.dialect == toolbooth_policy::Dialect::Yaml => {
                toolbooth_policy::to_json(&parsed).into_bytes()
            }
            (content, _) => content,
        };
        self.activate(turn, &policy, Draft { content, label: &policy, source: "convert" }).await
    }

    pub async fn diff_policy(&self, DiffPolicy { policy, from, to }: DiffPolicy) -> Result<PolicyDiff> {
        let active = self.registry().policy(&policy)?;
        let to = to.unwrap_or(active.row.revision);
        let from = from.unwrap_or(to.saturating_sub(1));
        let new = self.revision_text(&active, to).await?;
        let old = if from == 0 { String::new() } else { self.revision_text(&active, from).await? };
        let comparing = tokio::task::spawn_blocking(move || {
            let [old, new] = [old, new].map(|text| text.replace("\r\n", "\n").replace('\r', "\n"));
            // Past the deadline the diff is coarser, not wrong.
            similar::TextDiff::configure()
                .timeout(Duration::from_secs(2))
                .diff_lines(&old, &new)
                .unified_diff()
                .to_string()
        });
        Ok(PolicyDiff { from, to, text: comparing.await.map_err(Error::failed)? })
    }

    pub async fn restore_policy(
        &self,
        turn: &PolicyTurn,
        RestorePolicy { policy, revision, base }: RestorePolicy,
    ) -> Result<Activated> {
        let active = self.current_policy(turn, &policy, base).await?;
        let content = self.stored_revision(&active, revision).await?;
        let content = self.first_rules(&active, revision).await?.unwrap_or(content);
        self.activate(turn, &policy, Draft { content, label: &policy, source: "restore" }).await
    }

    async fn revision_text(&self, active: &Active, number: i64) -> Result<String> {
        Ok(parse(self.stored_revision(active, number).await?).await.1.map_or_else(|bad| bad.text, |good| good.text))
    }
}
