//! One scope, as policy conditions.

use std::collections::BTreeSet;

use serde_json::{Value, json};
use toolbooth_core::visible;
use toolbooth_risk::Declared;

use crate::arguments::{Argument, Arguments};

pub struct Scope {
    /// `folder`, `project`, `host`, `command`, `repository`, `channel` or `read_only_sql`; each at most once.
    pub id: String,
    /// As in "files in ~/code/shop".
    pub label: String,
    /// The policy conditions that a call must meet for a yes to cover it, as in `require` or `allow_if`.
    pub conditions: Value,
    /// Those for a no, as in `deny_if`: one effect that matches is enough, whatever else the call does.
    pub deny_conditions: Value,
}

pub fn scope(id: &str, label: String, conditions: Vec<Value>) -> Scope {
    let label = visible(&label).replace('\n', " ");
    Scope { id: id.into(), label, deny_conditions: conditions.clone().into(), conditions: conditions.into() }
}

/// Every effect of a kind passes the test. A yes does not cover a call that has none.
pub fn on_effects(id: &str, label: String, kind: &str, operator: &str, value: Value) -> Scope {
    let path = format!("effects.{kind}.*");
    let test = json!({"path": path, "op": operator, "value": value});
    let conditions = json!([{"path": path, "op": "exists", "value": true}, test]);
    Scope { conditions, ..scope(id, label, vec![test]) }
}

/// The test for each of `given`. Declared arguments of the kind that this call leaves out must stay out.
pub fn covering(
    arguments: &Arguments,
    given: &[&Argument],
    is_of_kind: impl Fn(&Declared) -> bool,
    operator: &str,
    value: Value,
) -> Option<Vec<Value>> {
    let paths: BTreeSet<_> = given.iter().map(|argument| argument.path.as_str()).collect();
    let mut conditions: Vec<_> =
        paths.iter().map(|path| json!({"path": path, "op": operator, "value": value})).collect();
    for declared in arguments.declared.iter().filter(|declared| is_of_kind(declared)) {
        let path = declared.path.as_deref()?;
        if !paths.contains(path) {
            conditions.push(json!({"path": path, "op": "exists", "value": false}));
        }
    }
    (!paths.is_empty()).then_some(conditions)
}
