//! The evaluator's step for conditions on what a call would do, and on who makes it.

use std::path::Path;

use toolbooth_effects::{Access, Action};

use super::Judge;
use crate::call::{Found, Raw};
use crate::entries::List;
use crate::model::{Condition, Derived};
use crate::operators::path::{Files, PathTest};
use crate::operators::{Need, Test, Verdict, shell};
use crate::read::json;

const UNRESOLVED: Verdict = Verdict::Unclear("that is known only when the call runs");
const ELSEWHERE: Verdict = Verdict::Unclear("it lies on another machine");

impl Judge<'_, '_> {
    pub(super) fn derived(&mut self, condition: &Condition, derived: Derived, list: List, files: &Files) -> Verdict {
        let (reading, about, need) = (self.facts.reading, self.facts.about, list.need());
        let test = &*condition.test;
        let mut as_json = |json: &str| test.judge(Found::Value(Raw(json)), need, files, &mut self.readings);
        let fact = match derived {
            Derived::OnlyReads => return as_json(if reading.only_reads { "true" } else { "false" }),
            Derived::Server => Some(about.server),
            Derived::Command => Some(about.command),
            Derived::Url => Some(about.url),
            Derived::Client => Some(about.client),
            Derived::Project => Some(about.project),
            Derived::Category => Some(about.category),
            _ => None,
        };
        match (fact, test) {
            (Some(""), _) => return matches!(test, Test::Exists(false)).into(),
            (Some(folder), Test::Path(test)) => return test.holds(Path::new(folder), files),
            (Some(text), _) => return as_json(&json::string(text)),
            (None, _) => {}
        }
        let mut actions =
            reading.effects.iter().map(|effect| &effect.action).filter(|action| derived.takes(action)).peekable();
        match (test, actions.peek().is_some()) {
            (Test::Exists(wanted), any) => return (any == *wanted).into(),
            // A call that writes nothing keeps to "only write here", but "run unasked if it writes here" is not about it.
            (_, false) => return (list == List::Require).into(),
            _ => {}
        }
        need.of(actions.map(|action| match (action, test) {
            (Action::Path { path: None, within: Some(folder), .. }, Test::Path(test)) => {
                match test.holds(folder.as_ref(), files) {
                    Verdict::Yes if matches!(test, PathTest::Within(_)) => Verdict::Yes,
                    Verdict::No if !test.may_hold_below(folder.as_ref(), files) => Verdict::No,
                    _ => UNRESOLVED,
                }
            }
            (Action::Path { path, written, is_recursive, elsewhere, .. }, Test::Path(test)) => {
                let Some(path) = path.as_deref().map(Path::new) else { return UNRESOLVED };
                match test.holds(path, files) {
                    Verdict::Yes if elsewhere.is_some() && need == Need::All => ELSEWHERE,
                    verdict if verdict == Verdict::Yes || need == Need::All => verdict,
                    _ if *is_recursive && test.may_hold_below(path, files) => Verdict::Yes,
                    // A link may bear the name that the rule is about.
                    _ if test.matches_name(written) => Verdict::Yes,
                    verdict => verdict,
                }
            }
            (Action::Request { host: Some(host) }, Test::Host(_)) => {
                let is_bare_address = host.parse::<std::net::Ipv6Addr>().is_ok();
                as_json(&json::string(&if is_bare_address {
                    format!("https://[{host}]")
                } else {
                    format!("https://{host}")
                }))
            }
            (Action::Command { words, is_resolved }, Test::Command(listed)) => {
                shell::judge_effect(words, *is_resolved, listed, need)
            }
            (Action::Path { path: Some(text), .. } | Action::Request { host: Some(text) }, _) => {
                as_json(&json::string(text))
            }
            (Action::Command { words, is_resolved }, _) => match as_json(&json::string(&words.join(" "))) {
                // The part that is not known could change the verdict, and must not do so in the call's favour.
                verdict if !is_resolved && verdict == need.of_nothing() => UNRESOLVED,
                verdict => verdict,
            },
            _ => UNRESOLVED,
        }))
    }
}

impl Derived {
    fn takes(self, action: &Action) -> bool {
        matches!(
            (self, action),
            (Derived::Reads, Action::Path { access: Access::Read, .. })
                | (Derived::Writes, Action::Path { access: Access::Write | Access::Delete, .. })
                | (Derived::Paths, Action::Path { .. })
                | (Derived::Hosts, Action::Request { .. })
                | (Derived::Commands, Action::Command { .. })
        )
    }
}
