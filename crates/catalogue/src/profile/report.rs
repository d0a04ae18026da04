//! Puts a server's profile together.

use std::sync::{Arc, Weak};

use toolbooth_api::{ClientFlow, RecordedTool, Result, ServerRecord, ToolChange, ToolUpdate};
use toolbooth_core::lock;
use toolbooth_policy::{Control, Policy};
use toolbooth_risk::{
    Assessment, AuthPosture, Confinement, Finding, GradedTool, Grades, Treatment, flow_note, grade_confined,
};

use super::identity;
use crate::catalogue::Catalogue;
use crate::findings::{findings_of, other_tools};
use crate::off_thread::off_thread;
use crate::server::accepted::Update;
use crate::server::profile::Scanned;
use crate::server::{Change, Server, size_of_changes};
use crate::tools::{Tools, size};

impl Catalogue {
    pub async fn profile(&self, server: &Server, confinement: Confinement) -> Result<ServerRecord> {
        let (tools, identity) = (server.tools(), identity::of(server));
        let assessments = self.assessments(server, &tools).await?;
        let (program, claims) = (identity::program(server, &identity).await, self.claims(server));
        let auth = self.posture(server, &self.plain_secrets().await, self.is_signed_in(server).await);
        let (verified, unverified) = identity::checks(&identity, program.as_ref(), claims.as_ref(), &auth);
        let named = tools.iter().map(|tool| tool.name.as_str()).zip(assessments.iter().map(Arc::as_ref));
        let flow = flow_note(named);
        let update = |update: &Update| {
            let Update { time, version, tool, diff } = update.clone();
            ToolUpdate { time, version, tool, diff }
        };
        let updates = lock(&server.profile.accepted).updates.iter().rev().map(update).collect();
        Ok(ServerRecord {
            server: server.name.clone(),
            grades: self.grades(server, &auth, confinement).await?,
            findings: self.findings(server).await?,
            client_flows: self.client_flows(server).await?,
            tools: self.profiled_tools(server, tools, assessments).await?,
            changes: self.tool_changes(server).await?,
            identity,
            program,
            claims,
            verified,
            unverified,
            auth,
            flow,
            updates,
        })
    }

    async fn profiled_tools(
        &self,
        server: &Server,
        tools: Arc<Tools>,
        assessments: Vec<Arc<Assessment>>,
    ) -> Result<Vec<RecordedTool>> {
        let (state, treatments, secrets) =
            (server.profile.clone(), self.treatments(server, &tools), self.vault.known());
        off_thread(size(tools.iter()), move || {
            let rows = tools.iter().zip(assessments).zip(treatments);
            rows.map(|((tool, assessment), treatment)| RecordedTool {
                name: tool.name.clone(),
                description: secrets.redact(&tool.description()).into(),
                assessment: super::assess::redacted(&assessment, &secrets),
                treatment,
                fingerprint: tool.fingerprint().into(),
                unreviewed: !lock(&state.accepted).has(tool),
            })
            .collect()
        })
        .await
    }

    pub async fn tool_changes(&self, server: &Server) -> Result<Vec<ToolChange>> {
        let (changes, secrets) = (self.pending_changes(server).await?, self.vault.known());
        let concerns = self.concerns_of(server, &changes).await?;
        off_thread(size_of_changes(&changes), move || {
            let describe = |(change, warnings): (&Change, _)| ToolChange {
                instructions: change.is_instructions(),
                warnings,
                tool: change.new.name.clone(),
                new: change.old.is_none(),
                fingerprint: change.new.fingerprint().into(),
                diff: secrets.redact_for_review(&change.diff()).into(),
            };
            changes.iter().zip(concerns).map(describe).collect()
        })
        .await
    }

    /// Nothing while no tools are known, since a server that has not been seen deserves no A.
    pub async fn grades(
        &self,
        server: &Server,
        auth: &AuthPosture,
        confinement: Confinement,
    ) -> Result<Option<Grades>> {
        let tools = server.tools();
        if tools.iter().len() == 0 {
            return Ok(None);
        }
        let (assessments, findings) = (self.assessments(server, &tools).await?, self.findings(server).await?);
        let rows = tools.iter().zip(&assessments).zip(self.treatments(server, &tools));
        let graded: Vec<_> = rows
            .map(|((tool, assessment), treatment)| GradedTool { name: &tool.name, assessment, treatment })
            .collect();
        Ok(Some(grade_confined(&identity::of(server), auth, &findings, &graded, confinement)))
    }

    fn treatments(&self, server: &Server, tools: &Tools) -> Vec<Treatment> {
        let active = self.registry().policies.get(&server.policy).cloned();
        let of = |name| active.as_ref().map_or(Treatment::Hidden, |active| treatment(&active.policy, name));
        tools.iter().map(|tool| of(&tool.name)).collect()
    }

    async fn findings(&self, server: &Server) -> Result<Vec<Finding>> {
        let of_tools = self.findings_of_tools(server).await?;
        Ok([lock(&server.profile.instructions).findings(), &of_tools].concat())
    }

    async fn findings_of_tools(&self, server: &Server) -> Result<Arc<Vec<Finding>>> {
        let (tools, neighbours, secrets) = (server.tools(), self.neighbours(server), self.vault.known());
        let lists: Vec<_> = neighbours.iter().map(|(_, tools)| tools).chain([&tools]).map(Arc::downgrade).collect();
        {
            let scanned = lock(&server.profile.scanned);
            if scanned.lists.iter().map(Weak::as_ptr).eq(lists.iter().map(Weak::as_ptr)) {
                return Ok(scanned.findings.clone());
            }
        }
        // However few the tools, the first scan compiles its patterns.
        let found = off_thread(usize::MAX, move || {
            findings_of(&tools.iter().cloned().collect::<Vec<_>>(), &other_tools(&neighbours), &secrets)
        });
        let findings = Arc::new(found.await?);
        *lock(&server.profile.scanned) = Scanned { lists, findings: findings.clone() };
        Ok(findings)
    }

    async fn client_flows(&self, server: &Server) -> Result<Vec<ClientFlow>> {
        let clients: Vec<_> = self.registry().grants_of(&server.id).map(|grant| grant.client.clone()).collect();
        let mut flows = Vec::new();
        for client in clients {
            let mut reached: Vec<_> = {
                let registry = self.registry();
                let reaches =
                    |other: &&Arc<Server>| !other.is_disabled() && registry.grant(&other.id, &client).is_some();
                registry.servers.values().filter(reaches).cloned().collect()
            };
            if reached.len() < 2 {
                continue;
            }
            // This server's tools are named where they can be.
            reached.sort_by_cached_key(|other| (other.id != server.id, other.name.clone()));
            let mut all = Vec::new();
            for other in reached {
                let tools = other.tools();
                let assessments = self.assessments(&other, &tools).await?;
                all.extend(tools.iter().map(|tool| format!("{} of {}", tool.name, other.name)).zip(assessments));
            }
            let note = flow_note(all.iter().map(|(name, assessment)| (name.as_str(), assessment.as_ref())));
            flows.extend(note.map(|note| ClientFlow { client, note }));
        }
        Ok(flows)
    }
}

/// Conditions that can only hold a call back earn nothing, since most calls may still get past them.
fn treatment(policy: &Policy, tool: &str) -> Treatment {
    match policy.control(tool).control {
        _ if policy.observes() => Treatment::Allowed,
        Control::Allow => Treatment::Allowed,
        Control::Limit { .. } => Treatment::Limited,
        Control::Ask if policy.has_exceptions(tool) => Treatment::Conditional,
        Control::Ask => Treatment::Asked,
        Control::Deny { .. } => Treatment::Denied,
        Control::Hide => Treatment::Hidden,
    }
}
