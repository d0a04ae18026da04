//! Fetches a stateless server's tools, when a call needs its schema and no list has passed.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use toolbooth_core::json::{self, Object};
use toolbooth_core::lock;

use super::outgoing::Outgoing;
use super::session::Session;
use crate::message::{CAPABILITIES_KEY, VERSION_KEY};
use crate::probe::MAX_PAGES;

const LISTING: Duration = Duration::from_secs(30);

impl Session {
    /// If the list cannot be had, the call goes without the headers and the server says what it thinks of that.
    pub(super) async fn know_schema(self: &Arc<Self>, call: &Outgoing) {
        let params = Object::parse(call.params()).unwrap_or_default();
        let tool = params.string("name").unwrap_or_default();
        let known = || lock(&self.state).schemas.is_settled(&tool);
        if known() {
            return;
        }
        let _turn = self.listing.lock().await;
        let meta = params.object("_meta");
        let meta = json::object_of(meta.members().filter(|(key, _)| [VERSION_KEY, CAPABILITIES_KEY].contains(key)));
        let fetch = async {
            let (mut params, mut cursors) = (json::object_of([("_meta", meta.as_str())]), HashSet::new());
            while !known() && cursors.len() < MAX_PAGES {
                let page = self.ask("tools/list", &params).await.unwrap_or_default();
                match Object::parse(&page).and_then(|page| page.given("nextCursor")) {
                    Some(next) if cursors.insert(json::digest(next)) => params = json::set(&params, &["cursor"], next),
                    _ => return lock(&self.state).schemas.fetched = true,
                }
            }
        };
        let _ = tokio::time::timeout(LISTING, fetch).await;
    }
}
