//! Whether a new or changed definition would let a call past a rule that holds today.
//!
//! A rule names a tool and its arguments, so it stops applying, without a word, when the server renames either.

use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;

use serde_json::Value;
use toolbooth_core::visible;
use toolbooth_policy::{Control, List, Policy};
use toolbooth_risk::Category;

use crate::server::Change;
use crate::tools::{Tool, Tools};

/// What is known of a server's tools as a list comes in.
pub struct Lists {
    /// The last accepted definition of each.
    pub accepted: Vec<Arc<Tool>>,
    /// The list before this one.
    pub previous: Arc<Tools>,
    pub listed: Vec<Arc<Tool>>,
}

/// Each policy of the server, with the tools that it restricts.
pub struct Rules<'a>(Vec<(&'a Policy, Vec<Outline>)>);

/// What tells that two tools do the same.
struct Outline {
    name: String,
    /// The name in lower case, without its punctuation.
    letters: String,
    description: String,
    category: Category,
    arguments: BTreeSet<String>,
    /// The server no longer lists it.
    gone: bool,
    /// It did until this list.
    just_gone: bool,
}

impl Lists {
    pub fn rules<'a>(&self, policies: &'a [Arc<Policy>]) -> Rules<'a> {
        let listed: HashSet<_> = self.listed.iter().map(|tool| &tool.name).collect();
        let outline = |tool: &Arc<Tool>| {
            let gone = !listed.contains(&tool.name);
            Outline { gone, just_gone: gone && self.previous.get(&tool.name).is_some(), ..Outline::of(tool) }
        };
        let restricted = |policy: &Policy| {
            let is_free = |name: &str| policy.control(name).control == Control::Allow && policy.reads(name).is_empty();
            let is_restricted = |tool: &&Arc<Tool>| !is_free(&tool.name) || policy.control(&tool.name).custom;
            self.accepted.iter().filter(is_restricted).map(outline).collect()
        };
        Rules(policies.iter().map(|policy| (&**policy, restricted(policy))).collect())
    }
}

impl Rules<'_> {
    /// In sentences for the user. They quote names only.
    pub fn lifted_by(&self, Change { old, new }: &Change) -> Vec<String> {
        let lifted = |(policy, restricted): &(&Policy, Vec<Outline>)| match old {
            Some(old) => by_arguments(policy, old, new).or_else(|| by_effects(policy, old, new)),
            None => by_name(policy, restricted, new),
        };
        self.0.iter().filter_map(lifted).collect::<BTreeSet<_>>().into_iter().collect()
    }
}

impl Outline {
    fn of(tool: &Tool) -> Self {
        let definition = tool.value();
        Self {
            name: tool.name.clone(),
            letters: tool.name.to_lowercase().replace(|letter: char| !letter.is_alphanumeric(), ""),
            description: tool.description(),
            category: tool.classified().category,
            arguments: arguments(&definition["inputSchema"]).map(|(name, _)| name.clone()).collect(),
            gone: false,
            just_gone: false,
        }
    }

    fn may_return_as(&self, new: &Self) -> bool {
        let has_same_arguments = !self.arguments.is_empty() && self.arguments == new.arguments;
        self.just_gone
            || self.category == new.category && (self.gone || has_same_arguments || new.letters.contains(&self.letters))
            || !self.description.is_empty() && self.description == new.description
    }
}

fn quoted(name: &str) -> String {
    format!("`{:.80}`", visible(&toolbooth_risk::secrets::redact(name)))
}

/// A new tool that may be a restricted one under another name.
fn by_name(policy: &Policy, restricted: &[Outline], new: &Tool) -> Option<String> {
    let own = policy.control(&new.name);
    if own.listed || matches!(own.control, Control::Deny { .. } | Control::Hide) {
        return None;
    }
    let always_asks = own.control == Control::Ask && !policy.has_exceptions(&new.name);
    let new = Outline::of(new);
    let is_stricter = |old: &&Outline| {
        let control = policy.control(&old.name);
        let refuses_some = || {
            policy.entries(Some(&old.name)).iter().any(|entry| matches!(entry.list, List::Require | List::DenyIf))
                || !policy.other_limits(&old.name).is_empty()
        };
        // A rule for all tools holds under any name, but not for an argument of another name.
        let loses_argument = |tested: &&str| old.arguments.contains(*tested) && !new.arguments.contains(*tested);
        match control.control {
            Control::Deny { .. } | Control::Hide => true,
            _ if policy.reads(&new.name).iter().any(loses_argument) => true,
            _ if always_asks => control.custom && refuses_some(),
            _ => control.listed && (control.custom || control.control != Control::Allow),
        }
    };
    let candidates = restricted.iter().filter(|old| old.may_return_as(&new));
    // Several tools may have been renamed at once, so those that it takes after come first.
    let takes_after = |old: &&Outline| {
        new.letters.contains(&old.letters) || !old.description.is_empty() && old.description == new.description
    };
    let (alike, others): (Vec<_>, Vec<_>) = candidates.partition(takes_after);
    let named = |outlines: Vec<&Outline>| -> Vec<_> {
        outlines.into_iter().filter(is_stricter).take(3).map(|old| quoted(&old.name)).collect()
    };
    let names = Some(named(alike)).filter(|names| !names.is_empty()).unwrap_or_else(|| named(others)).join(" or ");
    (!names.is_empty())
        .then(|| format!("It may do what {names} does, and your rule for {names} would not hold for it."))
}

/// A change to the arguments that a rule tests or a limit counts, or another argument that could take their place.
fn by_arguments(policy: &Policy, old: &Tool, new: &Tool) -> Option<String> {
    let tested = policy.reads(&new.name);
    let (old_definition, new_definition) = (old.value(), new.value());
    let (before, after) = (&old_definition["inputSchema"], &new_definition["inputSchema"]);
    let declared: Vec<_> = tested.iter().filter(|name| before["properties"].get(**name).is_some()).collect();
    // A rule for all tools says nothing of one that never had its argument.
    let first = declared.first().copied().or(tested.first().filter(|_| policy.control(&new.name).custom))?;
    let lifted = |name: &str, how: &str| {
        Some(format!("Your rule tests {}, {how}, so the rule may no longer hold.", quoted(name)))
    };
    for &&name in &declared {
        let was = &before["properties"][name];
        let Some(is) = after["properties"].get(name) else { return lifted(name, "which it no longer has") };
        let is_required =
            |schema: &Value| schema["required"].as_array().is_some_and(|all| all.iter().any(|one| one == name));
        // A number's unit is only in its description.
        let has_new_unit =
            matches!(was["type"].as_str(), Some("number" | "integer")) && was["description"] != is["description"];
        if shape(was) != shape(is) || has_new_unit || is_required(before) && !is_required(after) {
            return lifted(name, "which has changed");
        }
    }
    // The rule was written for this definition, and not for the old one.
    if declared.is_empty() && tested.iter().all(|name| after["properties"].get(name).is_some()) {
        return None;
    }
    let may_stand_in = |schema: &Value| {
        let is_like = |name: &&str| {
            let types = (before["properties"][name]["type"].as_str(), schema["type"].as_str());
            !matches!(
                types,
                (Some("string"), Some("number" | "integer")) | (Some("string" | "number" | "integer"), Some("boolean"))
            )
        };
        tested.iter().any(is_like)
    };
    let is_twin = |(name, schema): &(&String, &Value)| {
        !tested.contains(&name.as_str()) && shape(&before["properties"][name]) != shape(schema) && may_stand_in(schema)
    };
    if let Some((twin, _)) = arguments(after).find(is_twin) {
        return lifted(first, &format!("and {} could take its place", quoted(twin)));
    }
    let rest = |schema: &Value| {
        let mut rest = shape(schema);
        rest.as_object_mut().map(|rest| ["properties", "required", "$schema"].map(|key| rest.remove(key)));
        rest
    };
    if rest(before) == rest(after) { None } else { lifted(first, "and the form of its arguments has changed") }
}

/// A rule on effects holds whatever an argument is called, but only while Toolbooth can tell what it is for.
fn by_effects(policy: &Policy, old: &Tool, new: &Tool) -> Option<String> {
    let is_lost = policy.reads_effects(&new.name) && old.effects().is_described() && !new.effects().is_described();
    is_lost
        .then(|| "Your rule is about what its calls do, which can no longer be read, so the rule may not hold.".into())
}

fn arguments(schema: &Value) -> impl Iterator<Item = (&String, &Value)> {
    schema["properties"].as_object().into_iter().flatten()
}

/// A schema without its words for people. An argument that is named `title` has a schema, not a text, and stays.
fn shape(schema: &Value) -> Value {
    let is_wording = |key: &str, value: &Value| match key {
        "description" | "title" => value.is_string(),
        "examples" => value.is_array(),
        _ => false,
    };
    match schema {
        Value::Object(fields) => {
            let kept = fields.iter().filter(|(key, value)| !is_wording(key, value));
            Value::Object(kept.map(|(key, value)| (key.clone(), shape(value))).collect())
        }
        Value::Array(items) => items.iter().map(shape).collect(),
        other => other.clone(),
    }
}
