//! The guards that look at what a call carries: `loop`, `flow`, `secrets`, and the one for Toolbooth's own files.
//!
//! They only raise alarms. What an alarm leads to is the checkpoint's to say. `docs/guards.md` gives their rules.

mod commands;
mod own_files;
mod own_places;
mod script;

use std::sync::Mutex;

pub use own_places::OwnPlaces;
use toolbooth_core::lock;
use toolbooth_risk::secrets::Secrets;
use toolbooth_risk::watch::Watch;
pub use toolbooth_risk::watch::{Alarm, Seen, Trace};

#[derive(Default)]
pub struct Guards(Mutex<Watch>);

impl Guards {
    pub fn check_loop(&self, call: &Seen) -> Option<Alarm> {
        lock(&self.0).check_loop(call)
    }

    pub fn check_flow(&self, call: &Seen) -> Option<Alarm> {
        lock(&self.0).check_flow(call)
    }

    /// For every tool call that is forwarded, whichever guards its policy has: another server's may need it.
    pub fn forwarded(&self, call: &Seen) -> Trace {
        lock(&self.0).forwarded(call)
    }

    /// `result` is the start of the result's JSON text.
    pub fn ended(&self, trace: Trace, call_id: i64, failed: bool, result: &str, now: i64) {
        lock(&self.0).ended(trace, call_id, failed, result, now);
    }

    /// The user let a repeat run, so it is counted afresh.
    pub fn forgive_loop(&self, connection: &str) {
        self.forget(connection);
    }

    pub fn forget(&self, connection: &str) {
        lock(&self.0).forget(connection);
    }
}

pub fn check_secrets(arguments: &str, known: &Secrets) -> Option<Alarm> {
    // With every kind, so that a yes for one does not carry another out.
    let kinds = Some(known.kinds(arguments).join(", ")).filter(|kinds| !kinds.is_empty())?;
    let message = format!("The arguments hold a secret ({kinds}), which the server would receive.");
    Some(Alarm { message, key: kinds, calls: Vec::new() })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_secret_is_named_by_its_kind_and_a_hash_is_none() {
        let token = ["ghp", "Zx81Qw72Er63Ty54Ui45Op36As27Df18Gh09"].join("_");
        let known = Secrets::new(&["correct-horse-battery".into()]);
        let alarm = check_secrets(&format!(r#"{{"a": ["{token}"], "b": "correct%2Dhorse-battery"}}"#), &known).unwrap();
        assert_eq!(alarm.key, "GitHub token, stored secret");
        assert!(!alarm.message.contains(&token) && !alarm.message.contains("horse"));
        let ordinary =
            r#"{"sha": "9fceb02d0ae598e95dc970b74767f19372d61af8", "id": "0b9c1a52-7d1e-4c3f-9a55-2f6e8d7c4b10"}"#;
        assert_eq!(check_secrets(ordinary, &known), None);
    }
}
