//! Questions to the user, the passes that remember their answers, and being away.

use toolbooth_core::assessment::{Category, Severity};

use toolbooth_core::Hazard;

use crate::{Call, Decision, Preview, Undoable, methods, types};

methods! {
    "approvals.list": ListApprovals => Vec<Approval>,
    "approvals.answer": AnswerApproval => (),
    "passes.list": ListPasses => Vec<Pass>,
    "passes.add": AddPass => Pass,
    "passes.add_for_hazard": AddHazardPass => Pass,
    "passes.revoke": RevokePass => (),
    "away.set": SetAway => (),
    "away.digest": GetDigest => Option<Digest>,
    "away.dismiss": DismissDigest => (),
}

types! {
    /// Those with a call waiting come first, oldest first.
    pub struct ListApprovals {}

    /// Fails with `not_found` once the question is gone. A no refuses every call that shares the question.
    #[derive(Default)]
    #[ts(optional_fields)]
    pub struct AnswerApproval {
        pub id: i64,
        pub allow: bool,
        /// A yes runs every call that shares the question. Otherwise it runs one, and the rest ask under a new id.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub all: Option<bool>,
        /// For the agent, with a no.
        pub note: Option<String>,
        pub remember: Option<Remember>,
    }

    pub struct Remember {
        /// The id of one of the question's scopes.
        pub scope: String,
        pub lasts: Lasts,
    }

    #[derive(Copy, Eq)]
    #[serde(rename_all = "snake_case")]
    pub enum Lasts {
        QuarterHour,
        Connection,
        /// Until midnight here.
        Today,
        /// Thirty days, for a daily workflow that no rule can describe.
        Month,
        /// For a hazard, a pass that does not expire. Otherwise a rule in the policy's file, which is for every client.
        Always,
    }

    pub struct Approval {
        /// The id of one of its calls in the history.
        pub id: i64,
        pub time: i64,
        /// When its last call stops waiting; or, if none waits, when the question goes.
        pub expires: i64,
        /// How many identical calls wait for it. With none, the hold has run out: a yes serves one identical retry.
        pub waiting: usize,
        pub server: String,
        pub client: String,
        pub project: Option<String>,
        /// `tools/call`, unless a resource, a prompt or sampling is asked about.
        pub method: String,
        pub tool: String,
        /// What the server says that the tool does.
        pub description: String,
        pub category: Option<Category>,
        pub severity: Option<Severity>,
        /// Complete, but for secrets.
        pub arguments: String,
        pub preview: Preview,
        /// Absent for a call that changes nothing.
        #[serde(default)]
        pub undo: Option<Undoable>,
        /// The gravest first.
        #[serde(default)]
        pub hazards: Vec<Hazard>,
        /// Why the user is asked. The hazards' sentences come first.
        pub reasons: Vec<String>,
        /// Earlier calls that a reason speaks of, as far as the history still has them.
        pub related: Vec<Call>,
        /// The changed definitions that a yes accepts, each as a diff.
        pub changes: Vec<String>,
        /// What an answer can be remembered for, narrowest first. None, if it cannot be.
        pub scopes: Vec<Scope>,
        /// How long a yes can be remembered, and a no.
        pub allow_lasts: Vec<Lasts>,
        pub deny_lasts: Vec<Lasts>,
    }

    pub struct Scope {
        pub id: String,
        pub label: String,
        /// Whom a pass of this scope is for, in words.
        pub covers: String,
    }

    pub struct ListPasses {}

    /// A yes given beforehand. It answers the policy's own questions, and never a guard's or a limit's.
    #[ts(optional_fields)]
    pub struct AddPass {
        pub server: String,
        pub client: String,
        pub tool: String,
        /// Absent is for a client that has no project, as one on the proxy URL may not.
        pub project: Option<String>,
        /// A list of policy conditions that a call must meet, as JSON text. Absent is any arguments.
        pub conditions: Option<String>,
        pub minutes: u32,
    }

    /// A yes to one hazard, given beforehand, through any tool of any server.
    #[ts(optional_fields)]
    pub struct AddHazardPass {
        pub hazard: Hazard,
        /// A path, a database, or a command's first words. Absent is wherever it acts.
        pub target: Option<String>,
        /// Absent is every client.
        pub client: Option<String>,
        pub project: Option<String>,
        pub minutes: u32,
    }

    pub struct RevokePass {
        pub id: String,
    }

    pub struct Pass {
        pub id: String,
        /// False for a remembered no.
        pub allow: bool,
        /// Empty for a hazard, as `tool` is.
        pub server: String,
        /// Empty is every client.
        pub client: String,
        pub project: Option<String>,
        pub tool: String,
        pub hazard: Option<Hazard>,
        /// What it covers, in words.
        pub scope: String,
        /// It also ends with this connection.
        pub connection: Option<String>,
        /// A late answer, which serves one retry.
        pub once: bool,
        /// It stands for a rule in the server's policy, which revoking it takes out.
        pub rule: bool,
        /// Absent is never.
        pub expires: Option<i64>,
    }

    /// While the user is away, questions are refused at once.
    pub struct SetAway {
        pub away: bool,
    }

    /// Of the present time away, or of the last one until it is dismissed.
    pub struct GetDigest {}

    pub struct DismissDigest {}

    pub struct Digest {
        pub since: i64,
        /// Absent while the user is still away.
        pub until: Option<i64>,
        pub ran: u64,
        /// Most frequent first.
        pub stopped: Vec<Stopped>,
        /// False if there were more calls than were read for this.
        pub complete: bool,
        /// Those of earlier times away that have not been dismissed, newest first.
        pub earlier: Vec<Digest>,
    }

    pub struct Stopped {
        pub client: String,
        pub server: String,
        pub tool: String,
        pub decision: Decision,
        pub calls: u64,
        /// The id of the newest of them.
        pub last: i64,
        /// When the first of them was made. One that was waiting when the user left is older than the digest.
        pub since: i64,
    }
}
