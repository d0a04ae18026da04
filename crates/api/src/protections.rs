//! What is checked for every server: the hazards, and the rules of the policy `@all`. `policies.edit` changes them.

use crate::{HazardAction, Problem, RuleEntry, Team, methods, types};

methods! {
    "protections.get": GetProtections => Protections,
    "protections.try": TryShellLine => Vec<Objection>,
}

types! {
    pub struct GetProtections {}

    pub struct Protections {
        /// The name of the policy that holds them.
        pub policy: String,
        pub policy_path: String,
        /// Why its file is not in force, if it is not.
        pub problems: Vec<Problem>,
        pub observing: bool,
        /// The gravest first.
        pub hazards: Vec<HazardSetting>,
        pub rules: Vec<RuleEntry>,
        /// With its rules, which hold whatever is set here.
        pub team: Option<Team>,
    }

    pub struct HazardSetting {
        /// As a policy names it.
        pub name: String,
        pub title: String,
        /// A shell line that has it.
        pub example: String,
        pub action: HazardAction,
        /// How often it has asked or denied in the last 7 days, among the newest 1,000 such calls.
        pub recent: u64,
        /// A sentence for each policy that sets it otherwise.
        pub exceptions: Vec<String>,
        /// What the team's baseline does about it, if that stops a call.
        pub team: Option<HazardAction>,
    }

    /// Reads a shell line and runs nothing. A server's own policy and passes are left out.
    pub struct TryShellLine {
        pub line: String,
        /// The folder that it would run in.
        pub folder: String,
    }

    /// A hazard of a line, or a rule for all servers that it meets. The strictest comes first.
    pub struct Objection {
        pub action: HazardAction,
        pub title: String,
        pub sentence: String,
    }
}
