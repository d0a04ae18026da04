//! A tool's rules as the app's five-way control shows them.

use serde::{Deserialize, Serialize};

use crate::caller::Owners;
use crate::counters::Counters;
use crate::model::{Action, Limit, Policy, Rules};
use crate::number::UNIT;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
pub enum Control {
    Allow,
    Limit { max: u64, seconds: u64 },
    Ask,
    Deny { reason: Option<String> },
    Hide,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ToolControl {
    pub control: Control,
    /// The policy names the tool. If not, the control shows the default.
    pub listed: bool,
    /// The tool has conditions or limits that the control cannot show.
    pub custom: bool,
}

impl Policy {
    pub fn control(&self, tool: &str) -> ToolControl {
        let own = self.tools.get(tool);
        let with = |action| self.rules_for(tool).find(|rules| rules.action == Some(action));
        let control = if self.hides(tool) {
            Control::Hide
        } else if own.is_none() && self.default == Action::Deny {
            Control::Deny { reason: None }
        } else if let Some(rules) = with(Action::Deny) {
            Control::Deny { reason: rules.reason.clone() }
        } else if let Some(entry) = self.rules_for(tool).find_map(Rules::blanket_denial) {
            Control::Deny { reason: entry.message.clone() }
        } else if self.asks_first(own) {
            Control::Ask
        } else if let Some((limit, max)) = own.and_then(Rules::plain_limit) {
            Control::Limit { max, seconds: limit.counter.window.seconds() }
        } else {
            Control::Allow
        };
        let custom = own.is_some_and(|own| {
            let shown = usize::from(matches!(control, Control::Limit { .. }));
            own.limits.len() > shown || own.conditions().next().is_some() || !own.ask_if.is_empty()
        });
        ToolControl { control, listed: own.is_some() || self.hidden.contains_key(tool), custom }
    }

    /// Whether an `allow_if` can spare the tool its question.
    pub fn has_exceptions(&self, tool: &str) -> bool {
        self.exceptions(self.tools.get(tool)).next().is_some()
    }

    /// The tool's own limit on calls, which it keeps while it asks or is hidden.
    pub fn own_limit(&self, tool: &str) -> Option<Control> {
        let (limit, max) = self.tools.get(tool)?.plain_limit()?;
        Some(Control::Limit { max, seconds: limit.counter.window.seconds() })
    }

    /// The tool's own limits that [`Policy::control`] does not show, as the file has them.
    pub fn other_limits(&self, tool: &str) -> Vec<String> {
        let shown = usize::from(matches!(self.control(tool).control, Control::Limit { .. }));
        let limits = self.tools.get(tool).into_iter().flat_map(|own| &own.limits).skip(shown);
        limits.filter_map(|limit| self.text.get(limit.span.clone()).map(str::to_owned)).collect()
    }

    /// How many calls are spent of the limit that [`Policy::control`] shows, if it shows one.
    pub fn usage(&self, tool: &str, owners: Owners, counters: &Counters, now: i64) -> Option<f64> {
        let shown = matches!(self.control(tool).control, Control::Limit { .. });
        let (limit, _) = self.tools.get(tool).filter(|_| shown)?.plain_limit()?;
        Some(counters.get(&limit.counter.key(owners)).spent(now) as f64 / UNIT as f64)
    }
}

impl Rules {
    /// The limit that is simply "so many calls in so long", with that number: the `rate_limit`, or a
    /// sole entry of `limits` that counts calls on a counter of its own.
    pub(crate) fn plain_limit(&self) -> Option<(&Limit, u64)> {
        let limit = self.limits.first()?;
        let counts_calls = limit.increment == UNIT && limit.increment_from.is_none();
        let is_plain = limit.is_rate_limit || (self.limits.len() == 1 && counts_calls && !limit.shared);
        Some((limit, u64::try_from(limit.max / UNIT).ok().filter(|_| is_plain)?))
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_general_exception_spares_only_a_question_from_the_default() {
        let text = br#"{
            "version": "1",
            "default": "ask",
            "all_tools": { "allow_if": [{ "conditions": [{ "path": "args.a", "op": "eq", "value": 1 }] }] },
            "tools": {
                "always": { "action": "ask" },
                "own": { "action": "ask", "allow_if": [{ "conditions": [{ "path": "args.b", "op": "eq", "value": 1 }] }] }
            }
        }"#;
        let policy = crate::parse(text).unwrap().policy;
        assert_eq!(["always", "own", "unlisted"].map(|tool| policy.has_exceptions(tool)), [false, true, true]);
    }
}
