//! Our own requests: the server's tools and the client's roots, when a decision needs them.
//!
//! They are made only after the client has spoken, and in its era, so they never lock a server to the wrong one.

use std::collections::HashSet;
use std::time::Duration;

use serde_json::value::RawValue;
use tokio::time::Instant;
use toolbooth_core::json::{self, Object};

use super::state::{Facts, Listing, Relay};
use crate::checkpoint::{Fact, Report};
use crate::id::Id;
use crate::message::{self, CAPABILITIES_KEY, VERSION_KEY};
use crate::probe::MAX_PAGES;

const TOOLS_PATIENCE: Duration = Duration::from_secs(15);
const ROOTS_PATIENCE: Duration = Duration::from_secs(3);
const MAX_ROOTS: usize = 64;

impl Facts {
    pub fn note_stateless(&mut self, meta: &Object) {
        let kept = [VERSION_KEY, CAPABILITIES_KEY].map(|key| (key, meta.get(key).unwrap_or("{}")));
        if !self.tools_known || self.stateless_params.is_none() {
            self.stateless_params = Some(json::object_of([("_meta", json::object_of(kept).as_str())]));
        }
    }

    /// A client that falls back to the handshake has left the stateless era.
    pub fn note_capabilities(&mut self, initialize: &str) {
        self.stateless_params = None;
        self.has_roots =
            Object::parse(initialize).is_some_and(|params| params.object("capabilities").given("roots").is_some());
    }

    pub fn note_page(&mut self, first: bool, last: bool) {
        self.paging |= first;
        self.tools_known |= self.paging && last;
    }

    pub fn forget_tools(&mut self) {
        (self.tools_known, self.paging) = (false, false);
    }

    pub fn forget_roots(&mut self) {
        self.roots_known = false;
    }

    pub fn asked_for_tools(&self, id: &Id) -> bool {
        self.listing.as_ref().is_some_and(|listing| listing.id == *id)
    }

    pub fn asked_for_roots(&self, id: &Id) -> bool {
        self.roots_request.as_ref().is_some_and(|(own, _)| own == id)
    }
}

impl Relay {
    pub(super) fn unknown_facts(&self) -> Vec<Fact> {
        let facts =
            [(Fact::Tools, self.facts.tools_known), (Fact::Roots, self.facts.roots_known || !self.facts.has_roots)];
        facts.into_iter().filter(|(_, known)| !known).map(|(fact, _)| fact).collect()
    }

    pub(super) fn find_out(&mut self, fact: Fact) {
        match fact {
            _ if !self.unknown_facts().contains(&fact) => self.ask_again(fact),
            Fact::Tools if self.facts.listing.is_none() => {
                let deadline = self.wake_in(TOOLS_PATIENCE);
                self.list_page(Listing { id: Id::text(""), deadline, cursors: HashSet::new(), stale: false }, None);
            }
            Fact::Roots if self.facts.roots_request.is_none() => {
                let id = Id::own();
                self.to_client.send(message::request(&id, "roots/list", "{}"));
                self.facts.roots_request = Some((id, self.wake_in(ROOTS_PATIENCE)));
            }
            _ => {}
        }
    }

    pub(super) fn on_tools_changed(&mut self) {
        self.facts.forget_tools();
        match &mut self.facts.listing {
            Some(listing) => listing.stale = true,
            None if self.server.is_initialized() || self.facts.stateless_params.is_some() => self.find_out(Fact::Tools),
            None => {}
        }
    }

    fn list_page(&mut self, listing: Listing, cursor: Option<&str>) {
        let (id, params) = (Id::own(), self.facts.stateless_params.as_deref().unwrap_or("{}"));
        let params = cursor.map_or_else(|| params.into(), |cursor| json::set(params, &["cursor"], cursor));
        let request = message::request(&id, "tools/list", &params);
        self.facts.listing = Some(Listing { id: id.clone(), ..listing });
        self.send_unjudged(id, request);
    }

    /// A page of our own listing, or nothing if it failed.
    pub(super) fn on_tools(&mut self, page: Option<&str>) {
        let Some(mut listing) = self.facts.listing.take() else { return };
        let page = page.and_then(Object::parse).unwrap_or_default();
        if let Some(tools) = page.get("tools").and_then(|tools| RawValue::from_string(tools.into()).ok()) {
            let (first, cursor, ticket) = (listing.cursors.is_empty(), page.given("nextCursor"), self.number());
            self.report(Report::Listed { ticket, first, last: cursor.is_none(), tools });
            if cursor.is_some_and(|cursor| listing.cursors.len() < MAX_PAGES && listing.cursors.insert(cursor.into())) {
                return self.list_page(listing, cursor);
            }
            // Under the same deadline, so that a server that never stops changing cannot hold calls for ever.
            if listing.stale {
                return self.list_page(Listing { cursors: HashSet::new(), stale: false, ..listing }, None);
            }
        }
        self.facts.tools_known = true;
        self.ask_again(Fact::Tools);
    }

    pub(super) fn on_roots(&mut self, result: Option<&str>) {
        let roots = result.and_then(Object::parse).and_then(|result| message::batch_members(result.get("roots")?));
        let uris = roots.into_iter().flatten().filter_map(|root| Some(Object::parse(root)?.string("uri")?.into()));
        self.report(Report::Roots(uris.take(MAX_ROOTS).collect()));
        (self.facts.roots_request, self.facts.roots_known) = (None, true);
        self.ask_again(Fact::Roots);
    }

    pub(super) fn expire_facts(&mut self, now: Instant) -> Option<Instant> {
        let deadlines = |facts: &Facts| {
            [
                facts.listing.as_ref().map(|listing| listing.deadline),
                facts.roots_request.as_ref().map(|request| request.1),
            ]
        };
        let [tools, roots] = deadlines(&self.facts).map(|deadline| deadline.is_some_and(|deadline| deadline <= now));
        if tools {
            self.on_tools(None);
        }
        if roots {
            self.on_roots(None);
        }
        deadlines(&self.facts).into_iter().flatten().min()
    }
}
