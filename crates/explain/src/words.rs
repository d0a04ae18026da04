//! All that decides a tool's calls, in words: its rule, and what stands before or beside the rule.

use std::collections::HashMap;
use std::sync::Arc;

use toolbooth_answers::{Answers, passes};
use toolbooth_api::{self as api, Clause, ClauseKind, ClauseTone};
use toolbooth_catalogue::{Active, Server, observing};
use toolbooth_checkpoint::{Caller, Host, Pauses, Team};
use toolbooth_policy::{Control, Guard, GuardAction, Hazard, Policy};

use super::baseline;
use super::clauses::{clause, code, general, guarded, shown};

const MAX_PASSES: usize = 10;
const OWN_FILES: &str = "touches Toolbooth's own files";

/// Words the tools of one policy, as things stand now.
pub struct Wording<'a> {
    policy: &'a Policy,
    server: Option<Arc<Server>>,
    /// What holds for every tool, before its rule.
    overriding: Vec<Clause>,
    /// The policy for all servers, unless that is the one being worded.
    all_servers: Option<Arc<Active>>,
    team: Option<Arc<Team>>,
    is_away: bool,
    passes: HashMap<String, Vec<api::Pass>>,
}

/// What the policy for all servers says of a hazard.
pub fn usual(all: &Policy, hazard: Hazard) -> GuardAction {
    all.hazard(hazard).unwrap_or(GuardAction::Ask)
}

/// This guard has no switch, and asks in observe mode too.
fn own_files_guard() -> Clause {
    clause(ClauseKind::General, ClauseTone::Ask, format!("A guard still asks about a call that {OWN_FILES}"))
}

impl<'a> Wording<'a> {
    /// `policy` is the one with this id, or a draft of it.
    pub fn new(answers: &Answers<impl Host>, team: Option<Arc<Team>>, policy: &'a Policy, policy_id: &str) -> Self {
        let servers = answers.catalogue.registry().servers_under(policy_id);
        let owner = servers.iter().find(|server| server.policy == policy_id);
        let mut overriding = Vec::new();
        if is_paused(&answers.checkpoint.pauses, owner.map(|server| server.name.clone()).unwrap_or_default()) {
            overriding.push(general(ClauseTone::Deny, "paused", "Calls are paused, so every call is refused for now"));
        }
        if owner.is_some_and(|server| server.is_disabled()) {
            overriding.push(general(ClauseTone::Deny, "disabled", "The server is disabled, so every call is refused"));
        }
        if policy.observes() {
            let runs_anyway = overriding.is_empty() && team.is_none();
            let brief = if runs_anyway { "runs anyway: only observing" } else { "only observing" };
            overriding.push(general(ClauseTone::Ask, brief, observing(team.is_some())));
        }
        let mut passes: HashMap<_, Vec<_>> = HashMap::new();
        let all = passes::listed(answers);
        let registry = answers.catalogue.registry();
        for grant in owner.iter().flat_map(|server| registry.grants_of(&server.id)) {
            let other = grant.policy.as_ref().filter(|id| *id != policy_id).and_then(|id| registry.policies.get(id));
            overriding.extend(other.map(|other| {
                let text = format!("{} follows the policy {} instead", code(&grant.client), code(&other.row.name));
                general(ClauseTone::Hide, "not for every client", &text)
            }));
        }
        for pass in all.into_iter().filter(|pass| !pass.rule) {
            let server = servers.iter().find(|server| server.name == pass.server);
            if server
                .and_then(|server| registry.policy_for(server, &pass.client))
                .is_some_and(|used| used.row.id == policy_id)
            {
                passes.entry(pass.tool.clone()).or_default().push(pass);
            }
        }
        let all_servers = Some(registry.all()).filter(|all| all.row.id != policy_id);
        drop(registry);
        overriding.sort_by_key(|clause| clause.tone == ClauseTone::Hide);
        Self {
            policy,
            server: owner.cloned(),
            overriding,
            all_servers,
            team,
            is_away: answers.checkpoint.pauses.is_away(),
            passes,
        }
    }

    /// The team's control for the tool, if it lets no call run.
    pub fn refusal_by_team(&self, tool: &str) -> Option<Control> {
        baseline::refusal(self.team.as_ref()?, tool)
    }

    pub fn of(&self, tool: &str) -> Vec<Clause> {
        if let Some(team) = self.team.as_ref().filter(|_| self.refusal_by_team(tool).is_some()) {
            return [baseline::before(team, tool), self.overriding.clone()].concat();
        }
        let control = self.policy.control(tool).control;
        let mut clauses = self.overriding.clone();
        clauses.extend(self.policy.clauses(tool).into_iter().map(|own| shown(own, &control)));
        if self.policy.observes() || !matches!(control, Control::Deny { .. } | Control::Hide) {
            self.add_rules_for_all_servers(tool, &mut clauses);
        }
        if let Some(team) = &self.team {
            clauses.splice(..0, baseline::before(team, tool));
        }
        // An agent's hooks count as one connection, which its user knows as a session.
        for clause in clauses.iter_mut().filter(|_| self.server.as_ref().is_some_and(|server| server.is_builtin())) {
            for text in clause.brief.iter_mut().chain([&mut clause.text]) {
                *text = text.replace("for each connection", "in one session");
            }
        }
        if self.policy.observes() {
            clauses.push(own_files_guard());
            return clauses;
        }
        if matches!(control, Control::Deny { .. } | Control::Hide) {
            return clauses;
        }
        clauses.extend(self.unreviewed(tool));
        let passes = self.passes.get(tool).map_or(&[][..], Vec::as_slice);
        clauses.extend(passes.iter().take(MAX_PASSES).map(pass));
        if let Some(more @ 1..) = passes.len().checked_sub(MAX_PASSES) {
            clauses.push(clause(ClauseKind::Passing, ClauseTone::Ask, format!("{more} more passes answer for you")));
        }
        if self.is_away {
            let text = "You are away, so a call that would ask is refused unless a pass answers";
            clauses.push(general(ClauseTone::Deny, "away: questions are refused", text));
        }
        clauses.extend(self.hazards());
        clauses.extend(self.guards());
        clauses
    }

    /// Its refusals come before the tool's own rule, and its questions before whatever lets a call run.
    fn add_rules_for_all_servers(&self, tool: &str, clauses: &mut Vec<Clause>) {
        let Some(all) = self.all_servers.as_ref().map(|all| &all.policy).filter(|all| !all.observes()) else { return };
        let control = all.control(tool).control;
        let rules = all.clauses(tool).into_iter().map(|own| shown(own, &control));
        let rules = rules
            .filter(|clause| (clause.kind, clause.tone) != (ClauseKind::Otherwise, ClauseTone::Allow))
            .map(|own| {
                let text = format!("All servers: {}", own.text.trim_start_matches("All tools: "));
                clause(if own.kind == ClauseKind::Limit { own.kind } else { ClauseKind::Condition }, own.tone, text)
            });
        let (refusing, asking): (Vec<_>, Vec<_>) =
            rules.partition(|rule| !matches!(rule.tone, ClauseTone::Ask | ClauseTone::Allow));
        let lets_run = |own: &Clause| own.kind == ClauseKind::Otherwise || own.tone == ClauseTone::Allow;
        let at = clauses.iter().position(lets_run).unwrap_or(clauses.len());
        clauses.splice(at..at, asking);
        clauses.splice(..0, refusing);
    }

    fn baseline(&self) -> Option<&Policy> {
        baseline::enforced(self.team.as_ref()?)
    }

    /// Without those that the team denies, which its own clause tells of.
    fn hazards(&self) -> Vec<Clause> {
        let is_left =
            |hazard: &Hazard| self.baseline().and_then(|team| team.hazard(*hazard)) != Some(GuardAction::Deny);
        let all = self.all_servers.as_ref().map_or(self.policy, |all| &all.policy);
        let sentence = |(action, tone, verb)| {
            let is_set = |hazard: &Hazard| self.policy.hazard(*hazard).unwrap_or(usual(all, *hazard)) == action;
            let titles: Vec<_> = Hazard::ALL
                .into_iter()
                .filter(is_left)
                .filter(is_set)
                .map(|hazard| hazard.title().to_lowercase())
                .collect();
            let text = format!("These hazards still {verb}, whatever the rule allows: {}", titles.join(", "));
            (!titles.is_empty()).then(|| general(tone, &format!("hazards can {verb}"), &text))
        };
        [(GuardAction::Deny, ClauseTone::Deny, "deny"), (GuardAction::Ask, ClauseTone::Ask, "ask")]
            .into_iter()
            .filter_map(sentence)
            .collect()
    }

    fn unreviewed(&self, tool: &str) -> Option<Clause> {
        let server = self.server.as_ref()?;
        let tool = server.tools().get(tool).cloned()?;
        let action = match self.policy.guard(Guard::ChangedTool) {
            GuardAction::Log | GuardAction::Off if server.is_withheld(&tool) => GuardAction::Ask,
            action => Some(action).filter(|_| server.is_unreviewed(&tool))?,
        };
        let (tone, fate) = match action {
            GuardAction::Ask => (ClauseTone::Ask, "asks"),
            GuardAction::Deny => (ClauseTone::Deny, "is denied"),
            GuardAction::Log | GuardAction::Off => return None,
        };
        Some(clause(ClauseKind::Passing, tone, format!("Every call {fate} until you have reviewed this tool")))
    }

    fn guards(&self) -> Vec<Clause> {
        let (denied, mut asked) = (guarded(self.policy, GuardAction::Deny), guarded(self.policy, GuardAction::Ask));
        let denied_by_team = self.baseline().map(|team| guarded(team, GuardAction::Deny)).unwrap_or_default();
        asked.retain(|guard| !denied_by_team.contains(guard));
        let mut clauses = Vec::new();
        if !denied.is_empty() {
            let text = format!("Guards deny a call that {}", denied.join(", or "));
            clauses.push(general(ClauseTone::Deny, "guards can deny", &text));
        }
        let text = format!("Guards still ask about a call that {}, or {OWN_FILES}", asked.join(", "));
        clauses.push(if asked.is_empty() {
            own_files_guard()
        } else {
            general(ClauseTone::Ask, "guards can ask", &text)
        });
        clauses
    }
}

/// Whether every client's calls to the server are paused.
fn is_paused(pauses: &Pauses, server: String) -> bool {
    pauses.cover(&Caller::new(String::new(), String::new(), server, String::new(), None))
}

fn pass(pass: &api::Pass) -> Clause {
    let (tone, answer) = match pass.allow {
        true => (ClauseTone::Allow, "A pass says yes"),
        false => (ClauseTone::Deny, "A remembered answer says no"),
    };
    let once = if pass.once { " once" } else { "" };
    let place = pass.project.as_deref().map(|project| format!(" in {}", code(project))).unwrap_or_default();
    let text = format!("{answer}{once} for {}{place}, without asking you: {}", code(&pass.client), pass.scope);
    Clause { until: pass.expires, ..clause(ClauseKind::Passing, tone, text) }
}
