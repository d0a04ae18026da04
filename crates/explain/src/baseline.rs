//! A team's baseline in words: all of it, and what it says of one tool.

use toolbooth_api::{Clause, ClauseKind, ClauseTone};
use toolbooth_checkpoint::Team;
use toolbooth_policy::{Action, Control, Feature, GuardAction, Hazard, Policy};

use super::clauses::{clause, code, general, guarded, shown};

const MAX_RULES: usize = 500;
const FOR_ALL: &str = "All tools";

/// Without the calls that it lets through, since the user's own policies may still stop those.
fn of_tool(policy: &Policy, tool: &str) -> Vec<Clause> {
    let control = policy.control(tool).control;
    let word = |own: Clause| match (own.kind, own.tone) {
        (ClauseKind::Otherwise, ClauseTone::Allow) => None,
        (_, ClauseTone::Allow) => {
            Some(clause(own.kind, ClauseTone::Ask, own.text.replacen("Runs without asking if", "Does not ask if", 1)))
        }
        (ClauseKind::Limit, tone) => Some(clause(own.kind, tone, own.text)),
        (_, tone) => Some(clause(ClauseKind::Condition, tone, own.text)),
    };
    policy.clauses(tool).into_iter().filter_map(|own| word(shown(own, &control))).collect()
}

/// Its hazards and its guards.
fn of_every_call(policy: &Policy) -> Vec<Clause> {
    let mut clauses = Vec::new();
    for (action, tone, fate) in [
        (GuardAction::Deny, ClauseTone::Deny, "Denies"),
        (GuardAction::Ask, ClauseTone::Ask, "Asks each time about"),
        (GuardAction::Log, ClauseTone::Limit, "Notes in the history"),
    ] {
        let hazards = Hazard::ALL.into_iter().filter(|hazard| policy.hazard(*hazard) == Some(action));
        let hazards: Vec<_> = hazards.map(|hazard| hazard.title().to_lowercase()).collect();
        let guards = guarded(policy, action);
        let texts = [
            (!hazards.is_empty()).then(|| format!("{fate} these hazards: {}", hazards.join(", "))),
            (!guards.is_empty()).then(|| format!("{fate} a call that {}", guards.join(", or "))),
        ];
        clauses.extend(texts.into_iter().flatten().map(|text| clause(ClauseKind::General, tone, text)));
    }
    clauses
}

pub fn outline(policy: &Policy) -> Vec<Clause> {
    let mut rules = of_every_call(policy);
    let named = policy.named_tools();
    // No tool has an empty name, so that one stands for those which the baseline does not name.
    for tool in named.iter().copied().chain([""]) {
        let whose = match tool {
            "" if named.is_empty() => FOR_ALL.into(),
            "" => "Other tools".into(),
            tool => code(tool),
        };
        let mut own = of_tool(policy, tool);
        if own.iter().all(|rule| rule.text.starts_with(FOR_ALL)) && policy.default_action() != Action::Allow {
            own.push(clause(ClauseKind::Condition, ClauseTone::Allow, "Left to your own rules".into()));
        }
        for rule in own {
            let text = if rule.text.starts_with(FOR_ALL) { rule.text } else { format!("{whose}: {}", rule.text) };
            if rules.iter().all(|known| known.text != text) {
                rules.push(Clause { text, ..rule });
            }
        }
        if rules.len() >= MAX_RULES {
            rules.push(clause(ClauseKind::General, ClauseTone::Hide, "The rest is shown beside each tool".into()));
            break;
        }
    }
    for (feature, what) in [
        (Feature::Resources, "reading servers' resources"),
        (Feature::Prompts, "fetching servers' prompts"),
        (Feature::Sampling, "servers' use of your model"),
    ] {
        rules.extend(match policy.access(feature) {
            Action::Allow => None,
            Action::Ask => Some(clause(ClauseKind::General, ClauseTone::Ask, format!("Asks each time about {what}"))),
            Action::Deny => Some(clause(ClauseKind::General, ClauseTone::Deny, format!("Denies {what}"))),
        });
    }
    rules
}

/// Its policy, unless that only observes.
pub fn enforced(team: &Team) -> Option<&Policy> {
    let Team::Baseline(baseline) = team else { return None };
    Some(&*baseline.policy).filter(|policy| !policy.observes())
}

/// Its control for the tool, if that leaves the user's own rules nothing to decide.
pub fn refusal(team: &Team, tool: &str) -> Option<Control> {
    if matches!(team, Team::Missing) {
        return Some(Control::Deny { reason: None });
    }
    Some(enforced(team)?.control(tool).control)
        .filter(|control| matches!(control, Control::Deny { .. } | Control::Hide))
}

/// What stands before the user's own rule for the tool.
pub fn before(team: &Team, tool: &str) -> Vec<Clause> {
    let baseline = match team {
        Team::Baseline(baseline) if baseline.policy.observes() => return Vec::new(),
        Team::Baseline(baseline) => baseline,
        Team::Missing => {
            let text = "There is no good copy of your team's baseline, so every call is refused for now";
            return vec![general(ClauseTone::Deny, "refused: no baseline", text)];
        }
    };
    let name = code(&baseline.name);
    let (own, mut always) = (of_tool(&baseline.policy, tool), of_every_call(&baseline.policy));
    always.retain(|rule| rule.tone != ClauseTone::Limit);
    let brief = match baseline.policy.control(tool).control {
        Control::Deny { .. } => "denied by your team",
        Control::Hide => "hidden by your team",
        _ if own.is_empty() => "your team's checks apply",
        _ => "your team's rule comes first",
    };
    let text = format!("The baseline of the team {name} holds whatever you set, also with a pass or in observe mode");
    let lead = (!own.is_empty() || !always.is_empty()).then(|| general(ClauseTone::Ask, brief, &text));
    let rules =
        own.into_iter().chain(always).map(|rule| Clause { text: format!("Team {name}: {}", rule.text), ..rule });
    lead.into_iter().chain(rules).collect()
}
