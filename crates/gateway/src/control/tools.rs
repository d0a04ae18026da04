//! A server's tools with their controls, as the tools screen shows them.

use std::collections::HashSet;
use std::sync::Arc;

use toolbooth_api::{self as api, Error, ListTools, Result};
use toolbooth_catalogue::{Tool, redacted, shown_control};
use toolbooth_checkpoint::grant_owner;
use toolbooth_core::json::Object;
use toolbooth_policy::{Action, Control, Owners, ToolControl};
use toolbooth_risk::{Assessment, EvidenceSource};
use toolbooth_store::now;

use super::{Context, Routes};

pub fn routes(routes: &mut Routes) {
    routes.add(list);
}

async fn list(gateway: Context, ListTools { server }: ListTools) -> Result<api::Tools> {
    let server = gateway.catalogue.registry().server_or_builtin(&server)?;
    let recent = gateway
        .catalogue
        .store
        .calls_by_tool(server.id.clone(), now() - 24 * 3_600_000)
        .await
        .map_err(Error::failed)?;
    let (tools, secrets) = (server.tools(), gateway.catalogue.vault.known());
    let assessments = gateway.catalogue.assessments(&server, &tools).await?;
    let changes = if server.is_builtin() { Vec::new() } else { gateway.catalogue.pending_changes(&server).await? };
    let unreviewed: HashSet<_> = changes.iter().map(|change| &change.new.name).collect();
    let active = gateway.catalogue.registry().policy(&server.name)?;
    let grants: Vec<_> = gateway
        .catalogue
        .registry()
        .grants_of(&server.id)
        .map(|grant| grant_owner(&server.id, &grant.client))
        .collect();
    let connections = gateway.connections.all();
    let of_grants =
        grants.iter().map(|grant| Owners { session: grant, grant, policy: &active.row.id, server: &server.id });
    let of_connections = connections.iter().filter(|connection| connection.server.id == server.id);
    let owners: Vec<_> =
        of_grants.chain(of_connections.map(|connection| connection.caller.owners(&active.row.id))).collect();

    let wording = gateway.words(&active.policy, &active.row.id);
    let words: Vec<_> = tools.iter().map(|tool| wording.of(&tool.name)).collect();

    let counters = gateway.checkpoint.counters(|counters| counters.clone());
    let describe = |((tool, assessment), words): ((&Arc<Tool>, Arc<Assessment>), _)| {
        let ToolControl { control, listed, custom } = active.policy.control(&tool.name);
        let spent = matches!(control, Control::Limit { .. }).then(|| {
            owners
                .iter()
                .filter_map(|&owners| {
                    active.policy.usage(&tool.name, owners, &counters, gateway.catalogue.store.clock())
                })
                .fold(0.0, f64::max)
        });
        let recent_calls = recent.get(&tool.name).copied().unwrap_or(0);
        api::Tool {
            name: tool.name.clone(),
            description: secrets.redact(&tool.description()).into(),
            control: shown_control(control),
            by_team: wording.refusal_by_team(&tool.name).map(shown_control),
            own_limit: active.policy.own_limit(&tool.name).map(shown_control),
            words,
            listed,
            custom,
            spent,
            recent_calls,
            overruled: assessment.evidence.iter().any(|evidence| evidence.source == EvidenceSource::User),
            assessment: redacted(&assessment, &secrets),
            unreviewed: unreviewed.contains(&tool.name),
            input_schema: Object::parse(&tool.definition)
                .and_then(|tool| tool.given("inputSchema").map(|schema| secrets.redact(schema).into())),
        }
    };
    Ok(api::Tools {
        revision: active.row.revision,
        default: match active.policy.default_action() {
            Action::Allow => api::Action::Allow,
            Action::Ask => api::Action::Ask,
            Action::Deny => api::Action::Deny,
        },
        observing: active.policy.observes(),
        policy_path: gateway.catalogue.policy_path(&active.row).display().to_string(),
        problems: active.problems(),
        tools: tools.iter().zip(assessments).zip(words).map(describe).collect(),
    })
}
