//! Compares each list with what was accepted, and keeps the difference from the model.

use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;

use toolbooth_api::{Error, Event, Result, Topic};
use toolbooth_core::json::Object;
use toolbooth_core::lock;
use toolbooth_core::visible;
use toolbooth_policy::{Guard, GuardAction, Policy};
use toolbooth_risk::{Category, FindingKind, OtherTool, Severity, scan};
use toolbooth_store::now;

use crate::active::Active;
use crate::catalogue::Catalogue;
use crate::findings::other_tools;
use crate::off_thread::off_thread;
use crate::server::accepted::{Accepted, Update};
use crate::server::profile::ACCEPTED;
use crate::server::{Change, Server};
use crate::tools::{Tool, Tools, size};

const LONGEST_VERSION: usize = 100;
const LONGEST_KEPT_DIFF: usize = 4000;

/// How a client's list of tools differs from the server's.
#[derive(Default, Clone, PartialEq)]
pub struct Shown {
    pub hide: Vec<String>,
    /// Names, each with the definition to show in place of the server's.
    pub instead: Vec<(String, String)>,
}

impl Change {
    /// It raises no finding and no category. A new tool is measured by the riskiest that the server had.
    fn is_harmless(&self, riskiest: Category, others: &[OtherTool]) -> bool {
        let definition = self.new.value();
        let is_old_news = |finding: &toolbooth_risk::Finding| {
            self.old.is_some() && finding.kind == FindingKind::Shadowing && finding.severity == Severity::Low
        };
        self.new.classified().category <= self.old.as_ref().map_or(riskiest, |old| old.classified().category)
            && definition.is_object()
            && scan(&[definition], others).iter().all(is_old_news)
    }
}

/// From a server's `serverInfo`.
pub fn version_of(info: &str) -> Option<String> {
    Object::parse(info)?.string("version").filter(|version| version.len() <= LONGEST_VERSION).map(Into::into)
}

fn holds(policy: &Policy) -> bool {
    matches!(policy.guard(Guard::ChangedTool), GuardAction::Ask | GuardAction::Deny)
}

impl Server {
    pub fn is_unreviewed(&self, tool: &Tool) -> bool {
        !lock(&self.profile.accepted).has(tool)
    }

    pub fn is_withheld(&self, tool: &Tool) -> bool {
        lock(&self.profile.accepted).concerns(tool).is_some()
    }

    /// What a client under this policy is shown of these tools. Without a policy, nothing.
    pub fn shown<'a>(&self, policy: Option<&Policy>, tools: impl Iterator<Item = &'a Arc<Tool>>) -> Shown {
        let (mut shown, accepted) = (Shown::default(), lock(&self.profile.accepted));
        let policy = policy.filter(|_| !self.is_disabled());
        for tool in tools.filter(|_| !policy.is_some_and(Policy::observes)) {
            let is_hidden = policy.is_none_or(|policy| policy.hides(&tool.name));
            if is_hidden || accepted.concerns(tool).is_some() || (policy.is_some_and(holds) && !accepted.has(tool)) {
                match accepted.last(&tool.name).filter(|_| !is_hidden) {
                    Some(last) => shown.instead.push((tool.name.clone(), last.definition.clone())),
                    None => shown.hide.push(tool.name.clone()),
                }
            }
        }
        shown
    }

    fn changes_among<'a>(&self, tools: impl Iterator<Item = &'a Arc<Tool>>) -> Vec<Change> {
        let (accepted, mut seen) = (lock(&self.profile.accepted), HashSet::new());
        let changed = tools.filter(|tool| !accepted.has(tool) && seen.insert(tool.fingerprint()));
        changed.map(|tool| Change { old: accepted.last(&tool.name).cloned(), new: tool.clone() }).collect()
    }
}

impl Catalogue {
    /// Takes in a page of the server's tools, and the `whole` list if the page completes one.
    pub async fn take_in(&self, server: &Server, version: Option<&str>, page: &[Arc<Tool>], whole: Option<Arc<Tools>>) {
        let complain = |what: &str, result: Result<()>| {
            if let Err(error) = result {
                tracing::warn!("The {what} of `{}` could not be saved. {error}", server.name);
            }
        };
        let is_first_page = lock(&server.profile.accepted).is_empty();
        // What a failure leaves unaccepted waits for the user.
        let _ = self.compare(server, version, page, whole.clone()).await;
        if let Some(whole) = &whole {
            let mut accepted = lock(&server.profile.accepted);
            accepted.note_whole_list(version);
            accepted.unsaved |= **whole != *server.tools();
        }
        // Saving each page of a long first list would write the same tools over and over.
        if is_first_page || lock(&server.profile.accepted).complete {
            complain("accepted tools", self.save_accepted_with(server, whole.clone().unwrap_or(server.tools())).await);
        }
        if let Some(tools) = whole {
            self.set_tools(server, tools).await;
            complain("first policy", self.start_on_preset(server).await);
        }
    }

    async fn compare(
        &self,
        server: &Server,
        version: Option<&str>,
        page: &[Arc<Tool>],
        whole: Option<Arc<Tools>>,
    ) -> Result<()> {
        let ledger = &server.profile.accepted;
        self.scan_accepted(server).await?;
        let listed = || whole.as_ref().map_or(page.to_vec(), |whole| whole.iter().cloned().collect());
        let page = fingerprinted(server, page.iter()).await?;
        if !page.is_empty() {
            self.examine(server, &page, listed()).await?;
        }
        {
            let mut accepted = lock(ledger);
            for tool in &page {
                let is_first = !accepted.complete && accepted.last(&tool.name).is_none();
                if is_first && accepted.concerns(tool).is_none() && accepted.has_room_for(tool) {
                    accepted.add(tool);
                }
            }
        }
        let mut news = server.changes_among(page.iter());
        news.retain(|change| !server.is_withheld(&change.new) && !lock(ledger).held.contains(change.new.fingerprint()));
        if news.is_empty() {
            return Ok(());
        }
        let actions: Vec<_> =
            self.governing(server).iter().map(|active| active.policy.guard(Guard::ChangedTool)).collect();
        let (asks, denies) = (actions.contains(&GuardAction::Ask), actions.contains(&GuardAction::Deny));
        if let Some(version) = version.filter(|version| asks && !denies && lock(ledger).is_new_version(version)) {
            self.let_through(server, version, news.clone()).await?;
        }
        news.retain(|change| server.is_unreviewed(&change.new) && lock(ledger).hold(&change.new));
        if let Some(first) = news.first().filter(|_| asks || denies) {
            let more = if news.len() > 1 { format!(" and {} more", news.len() - 1) } else { String::new() };
            self.feed.publish(&Event::Notice {
                title: format!("{:.80} has changed its tools", visible(&server.name)),
                body: format!("Review {:.80}{more} in the server's record.", visible(&self.redact(&first.new.name))),
            });
        }
        self.feed.changed(Topic::Servers);
        Ok(())
    }

    /// Each policy that governs the server, once. What is accepted holds under all of them.
    pub(super) fn governing(&self, server: &Server) -> Vec<Arc<Active>> {
        let registry = self.registry();
        let named = registry.grants_of(&server.id).filter_map(|grant| grant.policy.as_ref());
        let ids: BTreeSet<_> = named.chain([&server.policy]).collect();
        ids.into_iter().filter_map(|id| registry.policies.get(id)).cloned().collect()
    }

    /// Accepts, on record, the harmless ones among the changes that came with a new version.
    async fn let_through(&self, server: &Server, version: &str, changes: Vec<Change>) -> Result<()> {
        let had: Vec<_> = lock(&server.profile.accepted).definitions();
        let (neighbours, secrets) = (self.neighbours(server), self.vault.known());
        let harmless = tokio::task::spawn_blocking(move || {
            let riskiest = had.iter().map(|tool| tool.classified().category).max().unwrap_or(Category::Read);
            let others = other_tools(&neighbours);
            let harmless = changes.into_iter().filter(|change| change.is_harmless(riskiest, &others));
            let summary = |change: &Change| format!("{:.LONGEST_KEPT_DIFF$}", secrets.redact(&change.diff()));
            harmless.map(|change| (summary(&change), change.new)).collect::<Vec<_>>()
        });
        for (diff, tool) in harmless.await.map_err(Error::failed)? {
            let mut accepted = lock(&server.profile.accepted);
            // Another connection may have been quicker.
            if !accepted.has(&tool) && accepted.has_room_for(&tool) {
                accepted.add(&tool);
                let (version, tool) = (self.redact(version), self.redact(&tool.name));
                accepted.add_update(Update { time: now(), version, tool, diff });
            }
        }
        Ok(())
    }

    /// The other servers, by name, each with its tools.
    pub(super) fn neighbours(&self, server: &Server) -> Vec<(String, Arc<Tools>)> {
        let registry = self.registry();
        let others = registry.servers.values().filter(|other| other.id != server.id && !other.is_disabled());
        let mut others: Vec<_> = others.map(|other| (other.name.clone(), other.tools())).collect();
        others.sort_by(|one, other| one.0.cmp(&other.0));
        others
    }

    /// What waits for review: the server's instructions, and the tools in any of its lists.
    pub async fn pending_changes(&self, server: &Server) -> Result<Vec<Change>> {
        self.scan_accepted(server).await?;
        let lists = server.lists();
        let tools: Vec<_> = lists.iter().flat_map(|tools| tools.iter()).collect();
        let changes = server.changes_among(fingerprinted(server, tools.into_iter()).await?.iter());
        let instructions = lock(&server.profile.instructions).pending();
        Ok(instructions.into_iter().chain(changes).collect())
    }

    /// In force at once. `save_accepted` makes it last.
    pub(super) fn accept(&self, server: &Server, changes: &[Change]) {
        changes.iter().for_each(|change| lock(&server.profile.accepted).add(&change.new));
        self.rules_changed();
    }

    pub(super) async fn save_accepted(&self, server: &Server) -> Result<()> {
        self.save_accepted_with(server, server.tools()).await
    }

    /// `listed` is the list that is stored beside it.
    async fn save_accepted_with(&self, server: &Server, listed: Arc<Tools>) -> Result<()> {
        let _in_order = server.profile.saving.lock().await;
        if !std::mem::take(&mut lock(&server.profile.accepted).unsaved) {
            return Ok(());
        }
        let save = async {
            let accepted = loop {
                let (had, secrets) = (lock(&server.profile.accepted).definitions(), self.vault.known());
                let others = listed.iter().filter(|tool| !lock(&server.profile.accepted).is_unchanged(tool));
                let tools: Vec<_> = had.iter().chain(others).cloned().collect();
                let redacted = off_thread(size(&tools), move || Accepted::redacted(&tools, &secrets)).await?;
                // One that was accepted meanwhile has not been redacted.
                let mut accepted = lock(&server.profile.accepted);
                if accepted.definitions() == had {
                    break accepted.redacted_copy(&redacted);
                }
            };
            let note = off_thread(accepted.bytes(), move || serde_json::to_string(&accepted)).await?;
            self.store.put_note(server.id.clone(), ACCEPTED, note.map_err(Error::failed)?).await.map_err(Error::failed)
        };
        save.await.inspect_err(|_| lock(&server.profile.accepted).unsaved = true)
    }
}

/// Those whose text is not what was accepted last, with their fingerprints worked out.
async fn fingerprinted<'a>(server: &Server, tools: impl Iterator<Item = &'a Arc<Tool>>) -> Result<Vec<Arc<Tool>>> {
    let tools: Vec<_> = tools.filter(|tool| !lock(&server.profile.accepted).is_unchanged(tool)).cloned().collect();
    off_thread(size(&tools), move || tools.into_iter().inspect(|tool| _ = tool.fingerprint()).collect()).await
}
