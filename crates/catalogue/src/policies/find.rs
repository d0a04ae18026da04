//! The policy that a request means: its draft, the one in force, or a stored revision.

use std::sync::Arc;

use base64::Engine;
use toolbooth_api::{Content, Error, Result};
use toolbooth_policy::{Parsed, READY};

use super::problems::problems;
use crate::active::{Active, parse};
use crate::catalogue::{Catalogue, PolicyTurn};

/// What to call the content in messages, and its bytes.
pub fn unpack(policy: &str, content: Content) -> Result<(String, Vec<u8>)> {
    Ok(match content {
        Content::Text { text } => (policy.into(), text.into_bytes()),
        Content::File { name, base64 } => {
            (name, base64::prelude::BASE64_STANDARD.decode(base64).map_err(Error::failed)?)
        }
        Content::Ready { name } => {
            let names = READY.iter().map(|ready| ready.name).collect::<Vec<_>>().join(", ");
            let missing = || Error::not_found(format!("There is no ready policy `{name}`. They are {names}."));
            (name.clone(), READY.iter().find(|ready| ready.name == name).ok_or_else(missing)?.text.into())
        }
    })
}

/// A policy to try, without putting it in force.
pub async fn read_draft(policy: &str, content: Content) -> Result<Parsed> {
    let (label, content) = unpack(policy, content)?;
    parse(content).await.1.map_err(|rejected| {
        let rendered: Vec<_> = problems(&rejected, &label).into_iter().map(|problem| problem.rendered).collect();
        Error::invalid(format!("The draft has mistakes.\n\n{}", rendered.join("\n")))
    })
}

impl Catalogue {
    /// The revision in force, counting a save that the watcher has yet to see.
    pub async fn current_policy(&self, turn: &PolicyTurn, name: &str, base: Option<i64>) -> Result<Arc<Active>> {
        let known = self.registry().policy(name)?;
        self.apply_file(turn, &known).await;
        let active = self.registry().policy(name)?;
        active.check_base(base).map(|()| active)
    }

    /// As `current_policy`, unless the user is in the middle of editing the file.
    pub async fn editable_policy(&self, turn: &PolicyTurn, name: &str, base: Option<i64>) -> Result<Arc<Active>> {
        let active = self.current_policy(turn, name, base).await?;
        let path = self.policy_path(&active.row);
        match active.problems().first() {
            Some(problem)
                if self.read_policy_file(&active.row).await.is_ok_and(|content| !content.trim_ascii().is_empty()) =>
            {
                Err(Error::invalid(format!(
                    "{} has a mistake on line {} ({}), and this change would overwrite it. Mend the file first, or restore a revision.",
                    path.display(),
                    problem.line,
                    problem.message
                )))
            }
            _ => Ok(active),
        }
    }

    pub async fn stored_revision(&self, active: &Active, number: i64) -> Result<Vec<u8>> {
        let content = self.store.revision(active.row.id.clone(), number).await.map_err(Error::failed)?;
        content.map(toolbooth_policy::upgraded).ok_or_else(|| {
            Error::not_found(format!(
                "`{}` has no revision {number}. In a terminal, `toolbooth policy log` lists them.",
                active.row.name
            ))
        })
    }
}
