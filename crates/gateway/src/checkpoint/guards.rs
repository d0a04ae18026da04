//! Runs the guards on a call. What a finding leads to is the policy's to say, except that a call which would change
//! Toolbooth's own files always asks, and so does one to a tool that is withheld.

use std::sync::Arc;
use std::time::Duration;

use toolbooth_catalogue::Tool;
use toolbooth_mcp::checkpoint::Ask;
use toolbooth_policy::{Call, Finding, Ground, Guard, GuardAction, Policy};
use toolbooth_risk::{Assessment, Trait};
use toolbooth_store::now;

use super::Connection;
use crate::approvals::Cause;
use crate::guards::{self, Alarm, Seen};

const OWN_FILES: &str = "/guards/own_files";
/// How long a decision waits for another connection's outcomes.
const CATCHING_UP: Duration = Duration::from_millis(500);

#[derive(Default)]
pub struct Inspection {
    pub findings: Vec<Finding>,
    alarms: Vec<(Guard, Alarm)>,
    /// The reasons to ask that no policy lifts.
    pub forced: Vec<Cause>,
}

impl Inspection {
    pub fn cause(&self, Ground { rule, message }: Ground) -> Cause {
        let rule = rule.to_string();
        match self.alarms.iter().find(|(guard, _)| rule.strip_prefix("/guards/") == Some(guard.name())) {
            Some((_, alarm)) => Cause::of_alarm(&rule, alarm),
            None => Cause { key: rule.clone(), rule, message, calls: Vec::new() },
        }
    }
}

/// Whether a guard would need the tools' definitions.
pub fn need_definitions(policy: &Policy) -> bool {
    [Guard::Schema, Guard::ChangedTool, Guard::Loop, Guard::Flow].into_iter().any(|guard| is_on(policy, guard))
}

fn is_on(policy: &Policy, guard: Guard) -> bool {
    policy.guard(guard) != GuardAction::Off
}

/// The guard that needs nothing but the call and its tool.
pub fn run(policy: &Policy, call: &Call, tool: Option<&Tool>) -> Vec<Finding> {
    let wrong = tool.filter(|_| is_on(policy, Guard::Schema)).and_then(|tool| tool.schema()?.check(call));
    wrong.map(|message| Finding { guard: Guard::Schema, message }).into_iter().collect()
}

impl Connection {
    /// A tool that the server has not listed is judged by its name alone.
    pub fn assessment(&self, name: &str, tool: Option<&Tool>) -> Arc<Assessment> {
        let unlisted = || Tool::new(name.into(), serde_json::json!({"name": name}).to_string());
        match tool {
            Some(tool) => self.gateway.catalogue.assessment(&self.server, tool),
            None => self.gateway.catalogue.assessment(&self.server, &unlisted()),
        }
    }

    pub(super) fn seen<'a>(&'a self, ask: &'a Ask, assessment: &'a Assessment) -> Seen<'a> {
        Seen {
            client: &self.client,
            connection: &self.connection,
            server_id: &self.server.id,
            server: &self.server.name,
            tool: &ask.name,
            arguments: ask.arguments.get(),
            assessment,
            now: now(),
        }
    }

    pub(super) async fn inspect(
        &self,
        policy: &Policy,
        ask: &Ask,
        tool: Option<&Tool>,
        assessment: &Assessment,
    ) -> Inspection {
        let (gateway, seen) = (&self.gateway, self.seen(ask, assessment));
        if is_on(policy, Guard::Flow) && assessment.has(Trait::SendsDataOut) {
            self.catch_up().await;
        }
        let own_files = self.own_files(&seen).await;
        let mut findings = run(policy, &Call::new(&ask.name, seen.arguments), tool);
        self.server.guard_changes(policy, tool, &mut findings);
        let check = |guard| match guard {
            _ if !is_on(policy, guard) => None,
            Guard::Secrets => guards::check_secrets(seen.arguments, &gateway.catalogue.vault.known()),
            Guard::Flow => gateway.guards.check_flow(&seen),
            _ => gateway.guards.check_loop(&seen),
        };
        let alarms: Vec<_> = [Guard::Secrets, Guard::Flow, Guard::Loop]
            .into_iter()
            .filter_map(|guard| Some((guard, check(guard)?)))
            .collect();
        findings.extend(alarms.iter().map(|(guard, alarm)| Finding { guard: *guard, message: alarm.message.clone() }));
        let mut inspection = Inspection { findings, alarms, forced: Vec::from_iter(own_files) };
        let review = self.server.forced_review(policy, tool).map(|ground| inspection.cause(ground));
        inspection.forced.extend(review);
        inspection
    }

    pub(super) async fn own_files(&self, seen: &Seen<'_>) -> Option<Cause> {
        let alarm = self.gateway.check_own_files(seen, self.directory.as_deref(), &self.server.launch).await?;
        Some(Cause::of_alarm(OWN_FILES, &alarm))
    }

    /// A result that this client got on another connection may still be on its way to us. It must be taken in
    /// before we judge what the client sends next.
    async fn catch_up(&self) {
        let others = self.gateway.connections.all();
        let others = others.iter().filter(|other| other.client == self.client && other.connection != self.connection);
        let waits: Vec<_> = others.filter_map(|other| other.sync()).collect();
        let all = async {
            for wait in waits {
                wait.await;
            }
        };
        let _ = tokio::time::timeout(CATCHING_UP, all).await;
    }
}
