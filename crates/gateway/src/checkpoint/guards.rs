//! Runs the guards that a policy has switched on. What a finding leads to is the policy's to say.

use toolbooth_policy::{Call, Finding, Guard, GuardAction, Policy};

use crate::tools::Tool;

/// Whether a guard would compare calls with their tools' definitions.
pub fn need_definitions(policy: &Policy) -> bool {
    [Guard::Schema, Guard::ChangedTool].into_iter().any(|guard| policy.guard(guard) != GuardAction::Off)
}

pub fn run(policy: &Policy, call: &Call, tool: Option<&Tool>) -> Vec<Finding> {
    let mut findings = Vec::new();
    let mut check = |guard, find: &dyn Fn() -> Option<String>| {
        if policy.guard(guard) != GuardAction::Off {
            findings.extend(find().map(|message| Finding { guard, message }));
        }
    };
    check(Guard::Schema, &|| tool?.schema()?.check(call));
    findings
}
