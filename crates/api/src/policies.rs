//! Policies and their revisions. Wherever a method takes `policy`, that is its name; a server's bears the server's.

use crate::{methods, types};

methods! {
    "policies.list": ListPolicies => Vec<PolicyInfo>,
    "policies.get": GetPolicy => PolicyText,
    "policies.set": SetPolicy => Activated,
    "policies.check": CheckPolicy => Vec<Problem>,
    "policies.edit": EditPolicy => Activated,
    "policies.convert": ConvertPolicy => Activated,
    "policies.log": ListRevisions => Vec<Revision>,
    "policies.restore": RestorePolicy => Activated,
    "policies.explain": ExplainCall => Explanation,
    "policies.ready": ListReadyPolicies => Vec<ReadyPolicy>,
}

types! {
    pub struct ListPolicies {}

    pub struct GetPolicy {
        pub policy: String,
        /// Absent is the one in force.
        #[serde(default)]
        pub revision: Option<i64>,
    }

    /// Validates the content and puts it in force. An unknown name makes a policy that grants can name.
    pub struct SetPolicy {
        pub policy: String,
        pub content: Content,
        /// If given, the change is refused unless this revision is still in force.
        #[serde(default)]
        pub base: Option<i64>,
        /// Makes a policy even if its name looks like a slip for an existing one.
        #[serde(default)]
        pub new: bool,
    }

    #[serde(tag = "kind", rename_all = "snake_case")]
    pub enum Content {
        Text { text: String },
        /// A file as it was saved, in any encoding; `name` is for messages.
        File { name: String, base64: String },
        Ready { name: String },
    }

    /// Finds a draft's mistakes, also against the tools of the servers that use the policy. Changes nothing.
    pub struct CheckPolicy {
        pub policy: String,
        pub text: String,
    }

    /// Alters rules in the policy's file, keeping the rest of it, as one revision.
    pub struct EditPolicy {
        pub policy: String,
        pub base: i64,
        pub edits: Vec<Edit>,
    }

    #[serde(tag = "kind", rename_all = "snake_case")]
    pub enum Edit {
        Tool { tool: String, control: Control },
        /// Removes the tool's rule, so that the default covers it.
        Unlist { tool: String },
        Default { action: Action },
    }

    #[serde(tag = "kind", rename_all = "snake_case")]
    pub enum Control {
        Allow,
        Limit { max: u64, seconds: u64 },
        Ask,
        Deny { reason: Option<String> },
        Hide,
    }

    #[derive(Copy, Eq)]
    #[serde(rename_all = "snake_case")]
    pub enum Action {
        Allow,
        Ask,
        Deny,
    }

    /// Rewrites a YAML policy as JSON that decides the same.
    pub struct ConvertPolicy {
        pub policy: String,
        pub base: i64,
    }

    pub struct ListRevisions {
        pub policy: String,
    }

    /// Brings an earlier revision back, byte for byte, as a new one. Undo restores `Activated::previous`.
    pub struct RestorePolicy {
        pub policy: String,
        pub revision: i64,
        #[serde(default)]
        pub base: Option<i64>,
    }

    /// Decides a call as the checkpoint would now, without running or counting it.
    pub struct ExplainCall {
        pub policy: String,
        pub tool: String,
        pub arguments: String,
        /// Whose counters to read.
        #[serde(default)]
        pub client: Option<String>,
        #[serde(default)]
        pub project: Option<String>,
    }

    pub struct ListReadyPolicies {}

    pub struct PolicyInfo {
        pub name: String,
        pub path: String,
        pub revision: i64,
        /// Why the file is not in force, if it is not.
        pub problems: Vec<Problem>,
    }

    pub struct PolicyText {
        pub path: String,
        pub revision: i64,
        pub text: String,
    }

    pub struct Activated {
        pub revision: i64,
        /// The revision that was in force before; absent for a new policy.
        pub previous: Option<i64>,
        pub warnings: Vec<Problem>,
    }

    /// A mistake in a policy. Line 0 stands for the whole file.
    pub struct Problem {
        pub error: bool,
        pub line: u32,
        pub column: u32,
        pub message: String,
        pub help: Option<String>,
        /// The same, with the text underlined, for a terminal.
        pub rendered: String,
    }

    pub struct Revision {
        pub revision: i64,
        pub time: i64,
        /// Where it came from: `first`, `file`, `set`, `edit`, `convert` or `restore`.
        pub source: String,
        /// What it changed, in words.
        pub summary: String,
        pub active: bool,
    }

    pub struct Explanation {
        /// `allow`, `ask`, `deny`, `limit` or `hide`.
        pub decision: String,
        pub rule: Option<String>,
        pub message: Option<String>,
        /// The policy only observes, so the call would be forwarded whatever the decision.
        pub observing: bool,
        pub steps: Vec<Step>,
    }

    pub struct Step {
        pub rule: String,
        pub text: String,
        /// Absent where the condition could not be judged.
        pub held: Option<bool>,
    }

    pub struct ReadyPolicy {
        pub name: String,
        pub summary: String,
        pub text: String,
    }
}
