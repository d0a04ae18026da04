//! What a gateway does around a policy: it keeps the time and the counters, and resolves paths.

use std::path::{Component, Path, PathBuf};

use serde_json::{Value, json};
use toolbooth_policy::*;

/// A UTC midnight.
pub const START: i64 = 1_800_057_600_000;

pub struct Booth {
    pub policy: Policy,
    pub counters: Counters,
    pub now: i64,
    pub owners: Owners<'static>,
    pub project: Vec<PathBuf>,
    pub home: Option<PathBuf>,
    pub findings: Vec<Finding>,
    pub reading: Reading,
    pub about: About<'static>,
    pub stage: Stage,
}

pub fn parsed(text: &str) -> Parsed {
    parse(text.as_bytes()).unwrap_or_else(|rejected| panic!("{}\n{text}", rendered(&rejected.diagnostics, text)))
}

pub fn rendered(diagnostics: &[Diagnostic], text: &str) -> String {
    diagnostics.iter().map(|diagnostic| diagnostic.render("policy", text)).collect()
}

pub fn when(path: &str, op: &str, value: Value) -> Value {
    json!([{ "conditions": [{ "path": format!("args.{path}"), "op": op, "value": value }] }])
}

pub fn word(decision: &Decision) -> &'static str {
    match decision {
        Decision::Hidden => "hidden",
        Decision::Deny(_) => "deny",
        Decision::Limited { .. } => "limited",
        Decision::Ask(_) => "ask",
        Decision::Allow { .. } => "allow",
    }
}

impl Booth {
    pub fn new(policy: impl ToString) -> Booth {
        Booth {
            policy: parsed(&policy.to_string()).policy,
            counters: Counters::default(),
            now: START,
            owners: Owners { session: "s", grant: "g", policy: "p", server: "v" },
            project: Vec::new(),
            home: None,
            findings: Vec::new(),
            reading: Reading::default(),
            about: About::default(),
            stage: Stage::First,
        }
    }

    /// A policy that lists only the tool `a`.
    pub fn of(rules: Value) -> Booth {
        Booth::new(json!({ "version": "1", "default": "deny", "tools": { "a": rules } }))
    }

    pub fn explain(&self, tool: &str, arguments: impl ToString) -> (Decision, Vec<Step>) {
        let arguments = arguments.to_string();
        let call = Call::new(tool, &arguments);
        let place = Place { project: &self.project, home: self.home.as_deref() };
        let resolved = self.policy.paths(&call, place).into_iter().map(|path| (path.clone(), real(&path))).collect();
        let Booth { now, owners, counters, findings, stage, .. } = self;
        let facts = Facts {
            now: *now,
            owners: *owners,
            counters,
            place,
            resolved: &resolved,
            findings,
            reading: &self.reading,
            about: self.about,
            stage: *stage,
        };
        let explained = self.policy.explain(&call, &facts);
        assert_eq!(explained.0, self.policy.decide(&call, &facts));
        explained
    }

    /// Decides, and counts the call if it is allowed.
    pub fn decide(&mut self, tool: &str, arguments: impl ToString) -> Decision {
        let (decision, _) = self.explain(tool, arguments);
        if let Decision::Allow { charges } = &decision {
            charges.iter().for_each(|charge| self.counters.apply(charge));
        }
        decision
    }

    pub fn call(&mut self, tool: &str, arguments: impl ToString) -> &'static str {
        word(&self.decide(tool, arguments))
    }

    pub fn calls(&mut self, tool: &str, count: usize) -> String {
        (0..count).map(|_| self.call(tool, "{}")).collect::<Vec<_>>().join(" ")
    }
}

pub fn real(path: &Path) -> PathBuf {
    let mut real = PathBuf::new();
    for component in path.components() {
        if component == Component::ParentDir {
            real.pop();
        } else {
            real.push(component);
            real = real.canonicalize().unwrap_or(real);
        }
    }
    real
}

/// Asserts for which values of `x` a condition holds, does not hold, and cannot be judged, by what
/// `require` and `deny_if` make of each.
#[track_caller]
pub fn sorts(prepare: impl Fn(&mut Booth), condition: Value, values: [&[String]; 3]) {
    let mut booths = ["require", "deny_if"].map(|key| Booth::of(json!({ key: condition })));
    booths.iter_mut().for_each(prepare);
    let mut wrong = Vec::new();
    for (values, wanted) in values.into_iter().zip([["allow", "deny"], ["deny", "allow"], ["deny", "deny"]]) {
        for value in values {
            let found = booths.each_mut().map(|booth| booth.call("a", format!(r#"{{"x": {value}}}"#)));
            if found != wanted {
                wrong.push(format!("{value:.200}: require and deny_if give {found:?}, not {wanted:?}"));
            }
        }
    }
    assert!(wrong.is_empty(), "{condition}\n{}", wrong.join("\n"));
}

pub fn strings(texts: &[&str]) -> Vec<String> {
    texts.iter().map(|text| json!(text).to_string()).collect()
}
