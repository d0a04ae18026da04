//! Withholds a definition that has a High finding, or that would lift a rule, until the user has seen it.
//!
//! This holds for a server's first list too, and whatever a policy says of changed tools. Only observe mode, which
//! changes nothing for a client, lets it through; the user is warned all the same.

use std::collections::HashMap;
use std::sync::Arc;

use toolbooth_api::{Error, Event, Result, Topic, Warning};
use toolbooth_core::lock;
use toolbooth_core::visible;
use toolbooth_policy::Policy;
use toolbooth_risk::{OtherTool, scan};

use super::lifts::Lists;
use crate::catalogue::Catalogue;
use crate::findings::{alarms, other_tools};
use crate::server::accepted::Concerns;
use crate::server::{Change, Server};
use crate::tools::Tool;

fn alarms_of(tools: &[Arc<Tool>], others: &[OtherTool]) -> Vec<Vec<String>> {
    let definitions: Vec<_> = tools.iter().map(|tool| tool.scannable()).collect();
    let mut by_name = HashMap::<_, Vec<_>>::new();
    scan(&definitions, others).into_iter().for_each(|found| by_name.entry(found.tool.clone()).or_default().push(found));
    // Of two definitions with one name, both are then withheld.
    tools.iter().map(|tool| by_name.get(&tool.name).map(|found| alarms(found)).unwrap_or_default()).collect()
}

impl Catalogue {
    /// Examines those of a page that are not what was accepted last. `listed` is all that is known of the same list.
    pub(super) async fn examine(&self, server: &Server, page: &[Arc<Tool>], listed: Vec<Arc<Tool>>) -> Result<()> {
        let (mut tools, mut changes) = (Vec::new(), Vec::new());
        let accepted = {
            let accepted = lock(&server.profile.accepted);
            let is_open = |tool: &&Arc<Tool>| {
                accepted.concerns(tool).is_none() && !accepted.released.contains(tool.fingerprint())
            };
            for tool in page.iter().filter(is_open) {
                let old = accepted.last(&tool.name).cloned();
                // A rule that was written after the change was seen is not lifted by it.
                let is_news = (accepted.complete || old.is_some()) && !accepted.held.contains(tool.fingerprint());
                tools.push(tool.clone());
                changes.push(is_news.then(|| Change { old, new: tool.clone() }));
            }
            accepted.definitions()
        };
        let lists = Lists { accepted, previous: server.tools(), listed };
        let (policies, neighbours) = (self.with_all(server), self.neighbours(server));
        let examining = tokio::task::spawn_blocking(move || {
            let (alarms, rules) = (alarms_of(&tools, &other_tools(&neighbours)), lists.rules(&policies));
            let lifts = changes.iter().map(|change| change.iter().flat_map(|change| rules.lifted_by(change)).collect());
            let concerns = alarms.into_iter().zip(lifts).map(|(findings, lifts)| Concerns { findings, lifts });
            tools.into_iter().zip(concerns).collect()
        });
        self.withhold(server, examining.await.map_err(Error::failed)?);
        Ok(())
    }

    /// Every policy whose rules a change could lift.
    fn with_all(&self, server: &Server) -> Vec<Arc<Policy>> {
        let (governing, registry) = (self.governing(server), self.registry());
        let own = governing.into_iter().chain([registry.all()]).map(|active| active.policy.clone());
        own.chain(registry.baseline.clone()).collect()
    }

    /// Scans, once, the definitions that were accepted without a scan.
    pub(super) async fn scan_accepted(&self, server: &Server) -> Result<()> {
        if lock(&server.profile.accepted).scanned {
            return Ok(());
        }
        let (tools, neighbours) = (lock(&server.profile.accepted).definitions(), self.neighbours(server));
        if tools.is_empty() {
            lock(&server.profile.accepted).scanned = true;
            return Ok(());
        }
        let scanning = tokio::task::spawn_blocking(move || {
            let alarms = alarms_of(&tools, &other_tools(&neighbours)).into_iter();
            tools.into_iter().zip(alarms.map(|findings| Concerns { findings, lifts: Vec::new() })).collect()
        });
        self.withhold(server, scanning.await.map_err(Error::failed)?);
        let mut accepted = lock(&server.profile.accepted);
        (accepted.scanned, accepted.unsaved) = (true, true);
        Ok(())
    }

    fn withhold(&self, server: &Server, mut found: Vec<(Arc<Tool>, Concerns)>) {
        found.retain(|(_, concerns)| *concerns != Concerns::default());
        let news = lock(&server.profile.accepted).withhold(found);
        if let Some((tool, concerns)) = news.first() {
            self.announce_withheld(server, &self.name_among(tool, news.len()), concerns.sentences().next());
            self.rules_changed();
        }
    }

    fn name_among(&self, tool: &Tool, count: usize) -> String {
        let more = if count > 1 { format!(" and {} more", count - 1) } else { String::new() };
        format!("the tool `{:.80}`{more}", visible(&self.redact(&tool.name)))
    }

    pub(super) fn announce_withheld(&self, server: &Server, what: &str, why: Option<&String>) {
        self.feed.publish(&Event::Notice {
            title: format!("{:.80} needs your review", visible(&server.name)),
            body: format!("Review {what} in the server's record. {}", why.map_or("", String::as_str)),
        });
        self.feed.changed(Topic::Servers);
        self.feed.changed(Topic::Status);
    }

    /// For `status`: what is withheld of each server. A tool that every policy hides needs no review.
    pub fn review_warnings(&self) -> Vec<Warning> {
        let mut servers: Vec<_> = self.registry().servers.values().filter(|one| !one.is_disabled()).cloned().collect();
        servers.sort_by(|one, other| one.name.cmp(&other.name));
        servers.iter().flat_map(|server| self.review_warnings_of(server)).collect()
    }

    fn review_warnings_of(&self, server: &Server) -> Vec<Warning> {
        let (policies, lists) = (self.governing(server), server.lists());
        let is_offered = |tool: &&Arc<Tool>| policies.iter().any(|active| !active.policy.hides(&tool.name));
        let mut withheld: Vec<_> = {
            let accepted = lock(&server.profile.accepted);
            let why = |tool| Some((tool, accepted.concerns(Arc::as_ref(tool))?.sentences().next()?.clone()));
            lists.iter().flat_map(|tools| tools.iter()).filter(is_offered).filter_map(why).collect()
        };
        withheld.sort_by_key(|(tool, _)| &tool.name);
        withheld.dedup_by_key(|(tool, _)| &tool.name);
        let tools = withheld.first().map(|(tool, why)| (self.name_among(tool, withheld.len()), why.clone()));
        let instructions = lock(&server.profile.instructions).alarms().into_iter().next();
        let observes = policies.iter().any(|active| active.policy.observes());
        let warning = |(what, why): (String, String)| {
            let name = visible(&server.name);
            let state = if observes {
                format!("Observe mode shows the model {what} of `{name}`, which you have not reviewed.")
            } else {
                format!("Toolbooth keeps {what} of `{name}` from the model.")
            };
            let command = format!("toolbooth server show {}", shlex::try_quote(&name).unwrap_or_default());
            let message = format!(
                "{state} {why} Review that in the server's record. \
                 In a terminal, `{command}` shows it, and `server accept` releases it."
            );
            Warning { subject: Some(server.name.clone()), message }
        };
        instructions.map(|why| ("the instructions".into(), why)).into_iter().chain(tools).map(warning).collect()
    }

    /// For each change, what the user must know before accepting it.
    pub(super) async fn concerns_of(&self, server: &Server, changes: &[Change]) -> Result<Vec<Vec<String>>> {
        if changes.is_empty() {
            return Ok(Vec::new());
        }
        let recorded = |change: &Change| match change.is_instructions() {
            true => lock(&server.profile.instructions).alarms(),
            false => lock(&server.profile.accepted)
                .concerns(&change.new)
                .into_iter()
                .flat_map(Concerns::sentences)
                .cloned()
                .collect(),
        };
        let changes: Vec<(_, Vec<_>)> = changes.iter().map(|change| (change.clone(), recorded(change))).collect();
        let (accepted, previous) = (lock(&server.profile.accepted).definitions(), server.tools());
        let lists = Lists { accepted, listed: previous.iter().cloned().collect(), previous };
        let policies = self.with_all(server);
        // The rules may have changed since it was examined.
        let examining = tokio::task::spawn_blocking(move || {
            let rules = lists.rules(&policies);
            let all = |(change, mut said): (Change, Vec<String>)| {
                let lifts = if change.is_instructions() { Vec::new() } else { rules.lifted_by(&change) };
                let news: Vec<_> = lifts.into_iter().filter(|lift| !said.contains(lift)).collect();
                said.extend(news);
                said
            };
            changes.into_iter().map(all).collect()
        });
        examining.await.map_err(Error::failed)
    }
}
