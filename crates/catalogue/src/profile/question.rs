//! Asking about changed tools: what the one question for the whole server shows, and what a yes to it accepts.

use std::sync::Arc;

use toolbooth_core::visible;

use crate::catalogue::Catalogue;
use crate::off_thread::off_thread;
use crate::server::{Change, Server, size_of_changes};
use crate::tools::Tool;

/// A question shows no more diffs than fit in this, and a yes accepts no more than it showed.
const MOST_SHOWN: usize = 64 << 10;

impl Catalogue {
    pub fn accept_shown(self: &Arc<Self>, server: &Arc<Server>, shown: &[Change]) {
        self.accept(server, shown);
        let catalogue = self.clone();
        let server = server.clone();
        tokio::spawn(async move {
            if let Err(error) = catalogue.save_accepted(&server).await {
                tracing::warn!("The accepted tools of `{}` could not be saved. {error}", server.name);
            }
        });
    }

    /// Each with its diff in words. That of the tool which was called comes first, however long it is.
    pub async fn changes_to_show(&self, server: &Server, tool: &Arc<Tool>) -> Vec<(Change, String)> {
        let (mut changes, secrets) = (self.pending_changes(server).await.unwrap_or_default(), self.vault.known());
        // A yes to a call must not release another tool that is withheld.
        changes.retain(|change| !change.is_instructions() && (change.new == *tool || !server.is_withheld(&change.new)));
        changes.sort_by_key(|change| change.new.name != tool.name);
        let concerns = self.concerns_of(server, &changes).await.unwrap_or_default();
        let describe = off_thread(size_of_changes(&changes), move || {
            let (mut shown, mut bytes) = (Vec::new(), 0);
            for (change, concerns) in changes.into_iter().zip(concerns) {
                let what = if change.old.is_some() { "has changed" } else { "is new" };
                let concerns: String = concerns.iter().map(|concern| format!("{concern}\n")).collect();
                let text = format!("{} {what}:\n{concerns}{}", visible(&change.new.name), change.diff().trim_end());
                bytes += text.len();
                if bytes > MOST_SHOWN && !shown.is_empty() {
                    break;
                }
                shown.push((change, secrets.redact_for_review(&text).into_owned()));
            }
            shown
        });
        describe.await.unwrap_or_default()
    }
}
