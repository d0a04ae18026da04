//! Keeps what a running server says of itself.

use std::sync::Arc;

use toolbooth_core::{Topic, lock};

use crate::catalogue::Catalogue;
use crate::server::{INFO_NOTE, Server, TOOLS_NOTE};
use crate::tools::Tools;

impl Catalogue {
    pub(crate) async fn set_tools(&self, server: &Server, tools: Arc<Tools>) {
        if *server.tools() != *tools {
            *lock(&server.tools) = tools.clone();
            self.put_note(server, TOOLS_NOTE, tools.to_json()).await;
        }
    }

    pub async fn set_info(&self, server: &Server, info: &str) {
        let old = lock(&server.info).replace(info.into());
        if old.as_deref() != Some(info) {
            self.put_note(server, INFO_NOTE, info.into()).await;
        }
    }

    pub fn set_fault(&self, server: &Server, fault: Option<&str>) {
        let fault = fault.map(|fault| self.redact(fault));
        if std::mem::replace(&mut *lock(&server.fault), fault.clone()) != fault {
            server.add_to_log(
                fault.as_deref().and_then(|fault| fault.lines().next()).unwrap_or("The server works again."),
            );
            self.feed.changed(Topic::Servers);
        }
    }

    /// What cannot be saved is learned again from the server after a restart.
    async fn put_note(&self, server: &Server, subject: &'static str, content: String) {
        if let Err(error) = self.store.put_note(server.id.clone(), subject, self.redact(&content)).await {
            tracing::warn!("The {subject} of `{}` could not be saved. {error}", server.name);
        }
        self.feed.changed(Topic::Servers);
    }
}
