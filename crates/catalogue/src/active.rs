//! A policy's revision in force.

use std::sync::{Arc, Mutex};

use toolbooth_api::{Error, ErrorCode, HeldChange, Problem, Result};
use toolbooth_core::lock;
use toolbooth_policy::{Dialect, Parsed, Policy, Rejected};
use toolbooth_store::PolicyRow;

const DENY_ALL: &str =
    r#"{"version": "1", "default": "deny", "resources": "deny", "prompts": "deny", "sampling": "deny"}"#;

/// Said wherever such a policy's rules are shown or changed.
pub fn observing(is_in_team: bool) -> &'static str {
    match is_in_team {
        true => "This policy only observes: its rules stop no call, but your team's baseline still holds",
        false => "This policy only observes: every call runs unasked, and the rules only mark it in the history",
    }
}

/// One revision. What is shown and what is enforced are read from the same one.
pub struct Active {
    pub row: PolicyRow,
    pub policy: Arc<Policy>,
    pub content: Vec<u8>,
    pub text: String,
    pub dialect: Dialect,
    /// Why the file is not in force, if it is not.
    pub(crate) problems: Mutex<Vec<Problem>>,
    /// An edit of the file that waits for the user.
    pub(crate) held: Mutex<Option<HeldChange>>,
}

impl Active {
    pub(crate) fn new(row: PolicyRow, content: Vec<u8>, Parsed { policy, text, dialect, .. }: Parsed) -> Self {
        Self { row, policy: policy.into(), content, text, dialect, problems: Mutex::default(), held: Mutex::default() }
    }

    /// A stored revision that cannot be read denies everything, and the watcher reports its file.
    pub fn stored(row: PolicyRow, content: Vec<u8>) -> Self {
        let content = toolbooth_policy::upgraded(content);
        match toolbooth_policy::parse(&content) {
            Ok(parsed) => Self::new(row, content, parsed),
            Err(_) => {
                Self::new(row, DENY_ALL.into(), toolbooth_policy::parse(DENY_ALL.as_bytes()).expect("it is valid"))
            }
        }
    }

    pub fn problems(&self) -> Vec<Problem> {
        lock(&self.problems).clone()
    }

    pub fn check_base(&self, base: Option<i64>) -> Result<()> {
        match base {
            Some(base) if base != self.row.revision => Err(Error::new(
                ErrorCode::Conflict,
                format!(
                    "The policy has changed since revision {base}, which this change was based on, so nothing was \
                     changed. Look at revision {} and make the change again.",
                    self.row.revision
                ),
            )),
            _ => Ok(()),
        }
    }
}

/// Off the gateway's thread, since a large policy takes a while and calls must go on.
pub async fn parse(content: Vec<u8>) -> (Vec<u8>, Result<Parsed, Rejected>) {
    let parsing = tokio::task::spawn_blocking(move || {
        let parsed = toolbooth_policy::parse(&content);
        (content, parsed)
    });
    // A panic in a parser leaves an empty file, which is never valid.
    parsing.await.unwrap_or_else(|_| (Vec::new(), toolbooth_policy::parse(b"")))
}
