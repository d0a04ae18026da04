//! What the user is shown of a call that waits, and the ways in which they can have their answer remembered.

use std::sync::Arc;
use std::time::Duration;

use toolbooth_api::{self as api, Approval, Lasts, Preview, Undoable};
use toolbooth_catalogue::{Catalogue, Change, Server, Tool};
use toolbooth_checkpoint::{Call, Cause, Scope};
use toolbooth_core::{Guard, Hazard, Reason, Subject, aside};
use toolbooth_effects::Reading;
use toolbooth_preview as preview;
use toolbooth_risk::Assessment;

/// A preview reads the disk, which may be a dead network drive.
const PREVIEW_PATIENCE: Duration = Duration::from_secs(2);
const MAX_RELATED: usize = 4;

pub struct Asked {
    pub call: Arc<Call>,
    pub reading: Arc<Reading>,
    /// Its definition, if the server has listed it.
    pub tool: Option<Arc<Tool>>,
    pub assessment: Arc<Assessment>,
    pub own_disk: bool,
}

pub struct Prompt {
    /// Without what depends on who waits.
    pub view: Approval,
    pub offers: Vec<Offer>,
    /// The changed definitions that it shows.
    pub changes: Vec<Change>,
    pub tool: Option<Arc<Tool>>,
    pub server: Arc<Server>,
}

/// A pass that an answer can leave behind. Several may stand for one scope that is shown.
pub struct Offer {
    pub id: String,
    pub label: String,
    pub yes: Scope,
    /// It may cover more than the yes does.
    pub no: Scope,
}

impl Offer {
    fn new(id: &str, scope: Scope, label: String) -> Self {
        Self { id: id.into(), label, yes: scope.clone(), no: scope }
    }
}

impl Prompt {
    /// `outlook` tells whether the call could be undone.
    pub async fn new(
        catalogue: &Arc<Catalogue>,
        server: &Arc<Server>,
        asked: Arc<Asked>,
        causes: &[Cause],
        by_limit: bool,
        outlook: impl Future<Output = Option<Undoable>>,
    ) -> Self {
        let Asked { call, tool, assessment, .. } = &*asked;
        let caller = &call.caller;
        let changed = tool.as_ref().filter(|_| causes.iter().any(|cause| cause.is_from(Guard::ChangedTool)));
        let (changes, diffs): (Vec<_>, Vec<_>) = match changed {
            Some(tool) => catalogue.changes_to_show(server, tool).await.into_iter().unzip(),
            None => Default::default(),
        };
        let ((preview, drawn), undo) = tokio::join!(look(catalogue, &asked), outlook);
        // A limit is refilled by a yes, and a change is accepted by one, so there is nothing left to remember.
        // Nor does a pass answer the team's question.
        let is_teams = causes.iter().any(Cause::is_teams);
        let (scopes, offers) = if by_limit || is_teams || changed.is_some() {
            Default::default()
        } else {
            scopes(catalogue, call, causes, drawn)
        };

        let mut hazards: Vec<_> = causes.iter().filter_map(Cause::hazard).collect();
        hazards.dedup();
        let is_tool = call.subject == Subject::Tool;
        // With a hazard, always is a pass that does not expire. Otherwise it is a rule, where one would do.
        let always = |has_rule: bool| (!hazards.is_empty() || is_tool && has_rule).then_some(Lasts::Always);
        let would_be_lifted = causes.iter().all(|cause| matches!(cause.reason, Reason::DefaultAsk | Reason::Action(_)));
        // A rule would deny the tool's other calls too, where a guard asked about only one kind.
        let would_be_denied = !causes.iter().any(|cause| cause.reason.is_guard());
        let daily = causes.iter().any(|cause| cause.is_from(Guard::Flow)).then_some(Lasts::Month);
        let lasts = |longest: Option<Lasts>| {
            let usual = [Lasts::QuarterHour, Lasts::Connection, Lasts::Today];
            usual.into_iter().chain(longest).filter(|_| !offers.is_empty()).collect()
        };
        let mut reasons: Vec<_> = causes.iter().map(|cause| catalogue.redact(&cause.message)).collect();
        reasons.dedup();
        reasons.extend(is_teams.then(|| "Your team asks about this each time.".into()));
        let view = Approval {
            id: 0,
            time: toolbooth_store::now(),
            expires: 0,
            waiting: 0,
            server: caller.server.clone(),
            client: caller.client.clone(),
            project: caller.project_name(),
            method: call.method.clone(),
            tool: catalogue.redact(&call.name),
            description: catalogue.redact(&tool.as_ref().map(|tool| tool.description()).unwrap_or_default()),
            category: is_tool.then_some(assessment.category),
            severity: is_tool.then_some(assessment.severity),
            arguments: aside(call.arguments.len(), || catalogue.redact(&call.arguments)),
            preview,
            undo,
            reasons,
            related: related(catalogue, causes).await,
            changes: diffs,
            scopes,
            allow_lasts: lasts(daily.or(always(would_be_lifted))),
            deny_lasts: lasts(always(would_be_denied)),
            hazards,
        };
        Self { view, offers, changes, tool: tool.clone(), server: server.clone() }
    }
}

async fn related(catalogue: &Catalogue, causes: &[Cause]) -> Vec<api::Call> {
    let mut calls = Vec::<api::Call>::new();
    for &id in causes.iter().flat_map(|cause| &cause.calls) {
        if calls.len() < MAX_RELATED && calls.iter().all(|call| call.id != id) {
            calls.extend(catalogue.store.call(id).await.ok().flatten().map(|detail| detail.call));
        }
    }
    calls
}

/// The call's effect, and the scopes that its arguments suggest.
async fn look(catalogue: &Arc<Catalogue>, asked: &Arc<Asked>) -> (Preview, Vec<preview::Scope>) {
    let headline = match asked.call.subject {
        Subject::Resource => "read a resource",
        Subject::Prompt => "fetch a prompt",
        Subject::Sampling => "let the server use its model",
        Subject::Tool => "call a tool",
        Subject::Other => "use a method that Toolbooth does not know",
    };
    let plain = (Preview { headline: headline.into(), ..Default::default() }, Vec::new());
    if asked.call.subject != Subject::Tool {
        return plain;
    }
    let (catalogue, asked) = (catalogue.clone(), asked.clone());
    let looking = tokio::task::spawn_blocking(move || {
        let Asked { call, reading, tool, assessment, own_disk } = &*asked;
        let definition = tool.as_ref().map(|tool| tool.value());
        let subject = preview::Subject {
            tool: &call.name,
            arguments: &call.arguments,
            definition: definition.as_ref(),
            assessment,
            reading,
            project: &call.caller.project(),
            directory: call.directory(),
            own_disk: *own_disk,
        };
        (preview::preview(&subject, &|text| catalogue.redact(text)), preview::scopes(&subject))
    });
    tokio::time::timeout(PREVIEW_PATIENCE, looking).await.ok().and_then(Result::ok).unwrap_or(plain)
}

/// Narrowest first: as they are shown, and as the passes that they stand for.
fn scopes(
    catalogue: &Catalogue,
    call: &Call,
    causes: &[Cause],
    drawn: Vec<preview::Scope>,
) -> (Vec<api::Scope>, Vec<Offer>) {
    let hazards: Vec<(Hazard, _)> =
        causes.iter().filter_map(|cause| Some((cause.hazard()?, cause.target.clone()?))).collect();
    let is_folder = hazards.iter().all(|(hazard, target)| *hazard == Hazard::OutsideProject && target.is_folder());
    let hazard_id = if is_folder { "folder" } else { "hazard" };
    // Passes are stored, so they must hold no secret.
    let is_clean = |text: &str| catalogue.redact(text) == text;

    let mut offers = vec![Offer::new("exact", Scope::exact(call), "this exact call".into())];
    if hazards.iter().all(|(_, target)| is_clean(&target.key)) {
        offers.extend(hazards.iter().map(|(hazard, target)| {
            Offer::new(
                hazard_id,
                Scope::Hazard(*hazard, Some(target.clone())),
                catalogue.redact(&target.remembered(*hazard)),
            )
        }));
    }
    // These answer every cause but a hazard.
    if hazards.len() < causes.len() {
        for preview::Scope { id, label, conditions, deny_conditions } in drawn {
            if is_clean(&format!("{label} {conditions} {deny_conditions}")) {
                offers.push(Offer {
                    id,
                    label,
                    yes: Scope::Conditions(conditions),
                    no: Scope::Conditions(deny_conditions),
                });
            }
        }
        let is_flow = causes.iter().any(|cause| cause.is_from(Guard::Flow));
        let label = if is_flow { "anything from this source to this destination" } else { "any arguments" };
        offers.push(Offer::new("any", Scope::Any, label.into()));
    }

    let mut shown = Vec::<api::Scope>::new();
    for Offer { id, label, yes: scope, .. } in &offers {
        let covers = match scope {
            Scope::Hazard(..) => "this client in this project, with any tool of any server",
            Scope::Conditions(_) | Scope::Any if !hazards.is_empty() => {
                "this tool, for this client in this project. The hazard will still ask"
            }
            _ => "this tool, for this client in this project",
        };
        match shown.iter_mut().find(|known| known.id == *id) {
            Some(known) if matches!(scope, Scope::Hazard(..)) => known.label += &format!(", and {label}"),
            Some(_) => {}
            None => shown.push(api::Scope { id: id.clone(), label: label.clone(), covers: covers.into() }),
        }
    }
    (shown, offers)
}
