//! The one model that every dialect compiles to.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use serde::{Deserialize, Serialize};
pub use toolbooth_core::Guard;
use toolbooth_effects::Hazard;

use crate::call::Segment;
use crate::caller::Owners;
use crate::counters::Window;
use crate::operators::Test;
use crate::operators::path::Folder;
use crate::read::Span;
use crate::team::Team;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Action {
    Allow,
    Ask,
    Deny,
}

impl Action {
    pub(crate) const NAMED: [(&str, Action); 3] =
        [("allow", Action::Allow), ("ask", Action::Ask), ("deny", Action::Deny)];

    pub fn name(self) -> &'static str {
        Action::NAMED[self as usize].0
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum GuardAction {
    Off,
    Log,
    Ask,
    Deny,
}

impl GuardAction {
    pub(crate) const NAMED: [(&str, GuardAction); 4] =
        [("off", Self::Off), ("log", Self::Log), ("ask", Self::Ask), ("deny", Self::Deny)];

    pub fn name(self) -> &'static str {
        Self::NAMED[self as usize].0
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Feature {
    Resources,
    Prompts,
    Sampling,
}

#[derive(Debug)]
pub struct Policy {
    pub(crate) default: Action,
    pub(crate) observes: bool,
    pub(crate) hidden: HashMap<String, Span>,
    pub(crate) guards: [GuardAction; 5],
    pub(crate) hazards: HashMap<Hazard, GuardAction>,
    pub(crate) features: [Action; 3],
    pub(crate) relative_to: Option<Folder>,
    pub(crate) tools: HashMap<String, Rules>,
    pub(crate) all_tools: Rules,
    /// The counters that `state.` conditions read, by name.
    pub(crate) state: HashMap<String, CounterName>,
    /// Set if it is a baseline.
    pub(crate) team: Option<Box<Team>>,
    /// What the spans point into.
    pub(crate) text: String,
}

impl Policy {
    pub fn hides(&self, tool: &str) -> bool {
        self.hidden.contains_key(tool) || self.hidden.contains_key("*")
    }

    pub fn team(&self) -> Option<&Team> {
        self.team.as_deref()
    }

    /// Those that it lists or hides, sorted.
    pub fn named_tools(&self) -> Vec<&str> {
        let names = self.tools.keys().chain(self.hidden.keys().filter(|name| *name != "*"));
        names.map(String::as_str).collect::<BTreeSet<_>>().into_iter().collect()
    }

    pub fn observes(&self) -> bool {
        self.observes
    }

    pub fn guard(&self, guard: Guard) -> GuardAction {
        self.guards[guard as usize]
    }

    /// What the policy says of a hazard, if it names it.
    pub fn hazard(&self, hazard: Hazard) -> Option<GuardAction> {
        self.hazards.get(&hazard).copied()
    }

    /// Whether a condition or a limit of the tool tells one client from another.
    pub fn depends_on_client(&self, tool: &str) -> bool {
        self.rules_for(tool).flat_map(Rules::subjects).any(|subject| subject.derived == Some(Derived::Client))
            || self.has_limit(tool, Scope::Grant)
    }

    pub fn depends_on_connection(&self, tool: &str) -> bool {
        self.has_limit(tool, Scope::Session)
    }

    fn has_limit(&self, tool: &str, scope: Scope) -> bool {
        self.rules_for(tool).flat_map(|rules| &rules.limits).any(|limit| limit.counter.scope == scope)
    }

    /// Whether a condition of the tool is about the call's effects, and so may depend on any argument.
    pub fn reads_effects(&self, tool: &str) -> bool {
        self.rules_for(tool).flat_map(Rules::subjects).any(Subject::is_effect)
    }

    pub fn access(&self, feature: Feature) -> Action {
        self.features[feature as usize]
    }

    pub fn default_action(&self) -> Action {
        self.default
    }

    /// The arguments on which the fate of a tool's calls may depend, guards aside.
    pub fn reads(&self, tool: &str) -> Vec<&str> {
        if self.hides(tool) || self.denies(self.tools.get(tool)) {
            return Vec::new();
        }
        self.rules_for(tool).flat_map(Rules::subjects).filter_map(Subject::argument).collect()
    }

    /// Whether every call is denied of a tool that has these rules of its own.
    pub(crate) fn denies(&self, own: Option<&Rules>) -> bool {
        own.map_or(self.default == Action::Deny, Rules::denies) || self.all_tools.denies()
    }

    /// The rules that a tool must pass: its own, then those for all tools.
    pub(crate) fn rules_for(&self, tool: &str) -> impl Iterator<Item = &Rules> + Clone {
        self.tools.get(tool).into_iter().chain([&self.all_tools])
    }

    /// Whether `action: ask` or `default: ask` puts a question to a tool that has these rules of its own.
    pub(crate) fn asks_first(&self, own: Option<&Rules>) -> bool {
        // A tool that says only when it is allowed is otherwise left to the default.
        let left_to_default = own.is_none_or(|own| own.action.is_none() && !own.allow_if.is_empty());
        own.into_iter().chain([&self.all_tools]).any(|rules| rules.action == Some(Action::Ask))
            || (left_to_default && self.default == Action::Ask)
    }

    /// The entries that lift that question.
    pub(crate) fn exceptions<'a>(&'a self, own: Option<&'a Rules>) -> impl Iterator<Item = &'a Predicate> {
        // What holds for all tools does not lift a question that was set for this one.
        let general = Some(&self.all_tools).filter(|_| own.is_none_or(|own| own.action != Some(Action::Ask)));
        own.into_iter().chain(general).flat_map(|rules| &rules.allow_if)
    }
}

/// One entry of `tools`, or `all_tools`.
#[derive(Debug, Default)]
pub(crate) struct Rules {
    /// `/tools/NAME` or `/all_tools`, with which its rules' ids start.
    pub id: String,
    pub span: Span,
    pub action: Option<Action>,
    pub reason: Option<String>,
    pub require: Vec<Predicate>,
    pub deny_if: Vec<Predicate>,
    pub ask_if: Vec<Predicate>,
    pub allow_if: Vec<Predicate>,
    /// `rate_limit` comes first.
    pub limits: Vec<Limit>,
}

impl Rules {
    pub fn predicates(&self) -> impl Iterator<Item = &Predicate> {
        self.require.iter().chain(&self.deny_if).chain(&self.ask_if).chain(&self.allow_if)
    }

    pub fn conditions(&self) -> impl Iterator<Item = &Condition> {
        self.predicates().flat_map(|predicate| &predicate.conditions)
    }

    /// What its conditions judge and its limits count.
    pub fn subjects(&self) -> impl Iterator<Item = &Subject> {
        let amounts = self.limits.iter().flat_map(|limit| &limit.increment_from);
        self.conditions().map(|condition| &condition.subject).chain(amounts)
    }

    pub fn denies(&self) -> bool {
        self.action == Some(Action::Deny) || self.blanket_denial().is_some()
    }

    /// PolicyLayer's way to deny a tool: a `deny_if` without conditions.
    pub fn blanket_denial(&self) -> Option<&Predicate> {
        self.deny_if.iter().find(|predicate| predicate.conditions.is_empty())
    }
}

/// Conditions that must all hold.
#[derive(Debug)]
pub(crate) struct Predicate {
    pub id: String,
    pub span: Span,
    pub conditions: Vec<Condition>,
    pub message: Option<String>,
}

#[derive(Debug)]
pub(crate) struct Condition {
    pub id: String,
    pub subject: Subject,
    pub op: &'static str,
    /// As JSON, sorted: the items of an operator's list, or else its one value.
    pub values: Vec<String>,
    pub test: Arc<Test>,
    /// What it asks of its subject, in words: "is less than 5".
    pub phrase: String,
}

/// A condition's `path`, or an `increment_from`.
#[derive(Debug)]
pub(crate) struct Subject {
    pub written: String,
    pub span: Span,
    /// The way through the arguments; empty for a counter, and for what is derived.
    pub segments: Vec<Segment>,
    pub derived: Option<Derived>,
}

/// What a condition can judge besides arguments and counters.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Derived {
    Reads,
    Writes,
    Paths,
    Hosts,
    Commands,
    OnlyReads,
    Server,
    Command,
    Url,
    Client,
    Project,
    Category,
}

impl Derived {
    pub const NAMED: [(&str, Derived); 12] = [
        ("effects.reads.*", Derived::Reads),
        ("effects.writes.*", Derived::Writes),
        ("effects.paths.*", Derived::Paths),
        ("effects.hosts.*", Derived::Hosts),
        ("effects.commands.*", Derived::Commands),
        ("effects.only_reads", Derived::OnlyReads),
        ("call.server", Derived::Server),
        ("call.command", Derived::Command),
        ("call.url", Derived::Url),
        ("call.client", Derived::Client),
        ("call.project", Derived::Project),
        ("call.category", Derived::Category),
    ];

    /// Whether the operator can say anything of it.
    pub fn suits(self, test: &Test) -> bool {
        match test {
            Test::Path(_) => matches!(self, Self::Reads | Self::Writes | Self::Paths | Self::Project),
            Test::Host(_) => matches!(self, Self::Hosts | Self::Url),
            Test::Command(_) => self == Self::Commands,
            Test::Sql(_) | Test::Compare { .. } => false,
            Test::Regex(_) | Test::Contains(_) | Test::Exists(_) => self != Self::OnlyReads,
            Test::OneOf(_) | Test::NoneOf(_) => true,
        }
    }
}

impl Subject {
    pub fn counter(&self) -> Option<&str> {
        self.written.strip_prefix("state.")
    }

    pub fn is_effect(&self) -> bool {
        self.written.starts_with("effects.")
    }

    /// The argument that it starts from.
    pub fn argument(&self) -> Option<&str> {
        if let Some(Segment::Key(name)) = self.segments.first() { Some(name) } else { None }
    }

    /// As the agent knows it: `amount` for `args.amount`.
    pub fn name(&self) -> &str {
        self.written.strip_prefix("args.").unwrap_or(&self.written)
    }
}

#[derive(Debug)]
pub(crate) struct Limit {
    pub id: String,
    pub span: Span,
    pub counter: CounterName,
    pub max: i128,
    pub increment: i128,
    pub increment_from: Option<Subject>,
    pub message: Option<String>,
    pub is_rate_limit: bool,
    /// Another limit or a condition uses its counter too.
    pub shared: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Scope {
    Session,
    Grant,
    Policy,
    Server,
    Global,
    /// All the machines of a team. It is counted in Redis.
    Team,
}

impl Scope {
    pub const NAMED: [(&str, Scope); 6] = [
        ("session", Scope::Session),
        ("grant", Scope::Grant),
        ("policy", Scope::Policy),
        ("server", Scope::Server),
        ("global", Scope::Global),
        ("team", Scope::Team),
    ];
}

/// Everything that identifies a counter except its owner.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct CounterName {
    pub name: String,
    pub window: Window,
    pub scope: Scope,
    /// A yes refills it, so it is never one that a refusing limit of any policy relies on.
    pub asks: bool,
    prefix: String,
}

impl CounterName {
    pub fn new(name: String, window: Window, scope: Scope, asks: bool, of_baseline: bool) -> CounterName {
        // Keys are stored, so their form must not change. The length keeps name and owner apart.
        let (owner, exceeded) = (Scope::NAMED[scope as usize].0, if asks { "ask" } else { "deny" });
        // No policy of the user's can name a baseline's counter, and so none can refill it.
        let layer = if of_baseline && scope != Scope::Team { "@team/" } else { "" };
        let prefix = format!("{layer}{}:{name}/{}/{exceeded}/{owner}/", name.len(), window.name());
        CounterName { name, window, scope, asks, prefix }
    }

    pub fn key(&self, owners: Owners) -> String {
        let owner = match self.scope {
            Scope::Session => owners.session,
            Scope::Grant => owners.grant,
            Scope::Policy => owners.policy,
            Scope::Server => owners.server,
            Scope::Global | Scope::Team => "",
        };
        [self.prefix.as_str(), owner].concat()
    }
}
