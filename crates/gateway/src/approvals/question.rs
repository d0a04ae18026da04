//! What a held call asks, and what the user is shown of it.

use std::sync::Arc;

use toolbooth_api::{self as api, Approval, Lasts, Preview};
use toolbooth_catalogue::{Change, Tool};
use toolbooth_core::json;
use toolbooth_mcp::checkpoint::{Ask, Subject};
use toolbooth_mcp::frame::Room;
use toolbooth_store::now;

use super::Scope;
use crate::checkpoint::Connection;
use crate::{guards, preview};

/// A preview reads the disk, which may be a dead network drive.
const PREVIEW_PATIENCE: std::time::Duration = std::time::Duration::from_secs(2);
const MAX_RELATED: usize = 4;

/// One reason to ask.
#[derive(Clone, PartialEq)]
pub struct Cause {
    pub rule: String,
    pub message: String,
    /// What a remembered answer covers: the rule, and for a guard also what it found.
    pub key: String,
    /// Earlier calls that the message speaks of.
    pub calls: Vec<i64>,
}

impl Cause {
    pub fn is_guards(&self) -> bool {
        self.rule.starts_with("/guards/")
    }

    pub fn is_from(&self, guard: toolbooth_policy::Guard) -> bool {
        self.rule.strip_prefix("/guards/") == Some(guard.name())
    }

    /// Whether an `allow_if` would lift it.
    fn is_standing(&self) -> bool {
        self.rule == "(default ask)" || self.rule.ends_with("/action")
    }

    pub fn of_alarm(rule: &str, alarm: &guards::Alarm) -> Self {
        Self {
            rule: rule.into(),
            message: alarm.message.clone(),
            key: format!("{rule} {}", alarm.key),
            calls: alarm.calls.clone(),
        }
    }
}

/// A call that is held.
pub struct Pending {
    pub connection: Arc<Connection>,
    pub ask: Ask,
    /// Its definition when it was first judged, which is what a yes is for.
    pub tool: Option<Arc<Tool>>,
    pub _room: Room,
}

pub struct Question {
    pub pending: Arc<Pending>,
    pub causes: Vec<Cause>,
    /// A spent limit is among the causes.
    pub by_limit: bool,
    pub scopes: Vec<(api::Scope, Scope)>,
    /// The changed definitions that it shows.
    pub changes: Vec<Change>,
    /// Without what depends on who waits.
    pub view: Approval,
}

/// Whether the server's changed tools are the only reason, so that the question is about those and not the call.
pub fn is_review(causes: &[Cause]) -> bool {
    causes.iter().all(|cause| cause.is_from(toolbooth_policy::Guard::ChangedTool))
}

impl Question {
    /// It asked only about changes, and those have been accepted since.
    pub fn is_settled_review(&self) -> bool {
        is_review(&self.causes)
            && !self.changes.iter().any(|change| self.pending.connection.server.is_unreviewed(&change.new))
    }
}

impl Pending {
    /// The same for calls that share a question.
    pub fn key(&self, causes: &[Cause]) -> blake3::Hash {
        let (connection, ask) = (&self.connection, &self.ask);
        if is_review(causes) {
            return blake3::hash(connection.server.id.as_bytes());
        }
        let keys: Vec<_> = causes.iter().map(|cause| &cause.key).collect();
        let definition = self.tool.as_ref().map(|tool| tool.fingerprint());
        let call = (&ask.method, &ask.name, definition, json::digest(ask.arguments.get()).to_string());
        let identity =
            serde_json::json!([connection.server.id, connection.client, connection.project_name(), call, keys]);
        blake3::hash(identity.to_string().as_bytes())
    }

    pub async fn question(self: &Arc<Self>, causes: Vec<Cause>, by_limit: bool) -> Question {
        let (connection, ask) = (&self.connection, &self.ask);
        let gateway = &connection.gateway;
        let changed = self
            .tool
            .as_ref()
            .filter(|_| causes.iter().any(|cause| cause.is_from(toolbooth_policy::Guard::ChangedTool)));
        let (changes, diffs): (Vec<_>, Vec<_>) = match changed {
            Some(tool) => gateway.catalogue.changes_to_show(&connection.server, tool).await.into_iter().unzip(),
            None => Default::default(),
        };
        let (preview, drawn) = self.look().await;
        // A limit is refilled by a yes, and a change is accepted by one, so there is nothing left to remember.
        let scopes = if by_limit || changed.is_some() { Vec::new() } else { self.scopes(&causes, drawn) };
        let is_tool = ask.subject == Subject::Tool;
        let is_flow = causes.iter().any(|cause| cause.is_from(toolbooth_policy::Guard::Flow));
        let lasts = |longest: Option<Lasts>| {
            let usual = [Lasts::QuarterHour, Lasts::Connection, Lasts::Today];
            usual.into_iter().chain(longest).filter(|_| !scopes.is_empty()).collect()
        };
        let by_rule = (is_tool && causes.iter().all(Cause::is_standing)).then_some(Lasts::Always);
        let assessment = is_tool.then(|| connection.assessment(&ask.name, self.tool.as_deref()));
        let view = Approval {
            id: 0,
            time: now(),
            expires: 0,
            waiting: 0,
            server: connection.server.name.clone(),
            client: connection.client.clone(),
            project: connection.project_name(),
            method: ask.method.clone(),
            tool: gateway.catalogue.redact(&ask.name),
            description: gateway
                .catalogue
                .redact(&self.tool.as_ref().map(|tool| tool.description()).unwrap_or_default()),
            category: assessment.as_ref().map(|assessment| assessment.category),
            severity: assessment.as_ref().map(|assessment| assessment.severity),
            arguments: gateway.catalogue.redact(ask.arguments.get()),
            preview,
            reasons: causes.iter().map(|cause| gateway.catalogue.redact(&cause.message)).collect(),
            related: self.related(&causes).await,
            changes: diffs,
            scopes: scopes.iter().map(|(shown, _)| shown.clone()).collect(),
            allow_lasts: lasts(by_rule.or(is_flow.then_some(Lasts::Month))),
            // A rule would deny the tool's other calls too, where a guard asked about only one kind.
            deny_lasts: lasts((is_tool && !causes.iter().any(Cause::is_guards)).then_some(Lasts::Always)),
        };
        Question { pending: self.clone(), causes, by_limit, scopes, changes, view }
    }

    async fn related(&self, causes: &[Cause]) -> Vec<api::Call> {
        let mut calls = Vec::<api::Call>::new();
        for &id in causes.iter().flat_map(|cause| &cause.calls) {
            if calls.len() < MAX_RELATED && calls.iter().all(|call| call.id != id) {
                calls.extend(
                    self.connection.gateway.catalogue.store.call(id).await.ok().flatten().map(|detail| detail.call),
                );
            }
        }
        calls
    }

    /// The call's effect, and the scopes that its arguments suggest.
    async fn look(self: &Arc<Self>) -> (Preview, Vec<preview::Scope>) {
        let headline = match self.ask.subject {
            Subject::Resource => "read a resource",
            Subject::Prompt => "fetch a prompt",
            Subject::Sampling => "let the server use its model",
            Subject::Tool | Subject::Other => "call a tool",
        };
        let plain = (Preview { headline: headline.into(), ..Default::default() }, Vec::new());
        if self.ask.subject != Subject::Tool {
            return plain;
        }
        let pending = self.clone();
        let looking = tokio::task::spawn_blocking(move || {
            let Pending { connection, ask, tool, .. } = &*pending;
            let definition = tool.as_ref().map(|tool| tool.value());
            let subject = preview::Subject {
                tool: &ask.name,
                arguments: ask.arguments.get(),
                definition: definition.as_ref(),
                assessment: &connection.assessment(&ask.name, tool.as_deref()),
                project: &connection.project(),
                directory: connection.directory.as_deref(),
                own_disk: crate::checkpoint::is_own_disk(&connection.server.launch),
            };
            (preview::preview(&subject, &|text| connection.gateway.catalogue.redact(text)), preview::scopes(&subject))
        });
        tokio::time::timeout(PREVIEW_PATIENCE, looking).await.ok().and_then(Result::ok).unwrap_or(plain)
    }

    fn scopes(&self, causes: &[Cause], drawn: Vec<preview::Scope>) -> Vec<(api::Scope, Scope)> {
        let scope = |id: &str, label: &str, scope| (api::Scope { id: id.into(), label: label.into() }, scope);
        let is_flow = causes.iter().any(|cause| cause.is_from(toolbooth_policy::Guard::Flow));
        let mut scopes = vec![scope("exact", "this exact call", Scope::exact(&self.ask))];
        // Conditions are stored, so they must hold no secret.
        let is_clean = |text: &str| self.connection.gateway.catalogue.redact(text) == text;
        let drawn = drawn.into_iter().filter(|drawn| is_clean(&drawn.conditions.to_string()) && is_clean(&drawn.label));
        scopes.extend(drawn.map(|drawn| scope(&drawn.id, &drawn.label, Scope::Conditions(drawn.conditions))));
        scopes.push(scope(
            "any",
            if is_flow { "anything from this source to this destination" } else { "any arguments" },
            Scope::Any,
        ));
        scopes
    }
}
