//! Telling the client that the policy changed its list of tools, in whichever way its era listens.

use toolbooth_core::json::{self, Object};

use super::state::{Kind, Relay};
use crate::checkpoint::Ending;
use crate::id::Id;
use crate::message::{self, SUBSCRIPTION_KEY};

const CHANGED: &str = "notifications/tools/list_changed";

/// The reply to `initialize` or `server/discover`, now promising notices: some clients ignore them from a server that did not.
pub fn advertise(reply: &str, result: &Object) -> Option<String> {
    let tools = Object::parse(result.object("capabilities").get("tools")?)?;
    let path = ["result", "capabilities", "tools", "listChanged"];
    (tools.get("listChanged") != Some("true")).then(|| json::set(reply, &path, "true"))
}

impl Relay {
    pub(super) fn announce_tool_change(&self) {
        if self.server.is_initialized() {
            self.to_client.send(message::notification(CHANGED, "{}"));
        }
        for (id, request) in &self.requests {
            if matches!(request.kind, Kind::Listen { wants_tools: true, acknowledged: true, .. }) {
                let params = json::set("{}", &["_meta", SUBSCRIPTION_KEY], id.as_json());
                self.to_client.send(message::notification(CHANGED, &params));
            }
        }
    }

    /// Returns the acknowledgement's new text, if the server left out the notices that we send ourselves.
    pub(super) fn on_acknowledged(&mut self, params: &Object, text: &str) -> Option<String> {
        let id = Id::parse(params.object("_meta").get(SUBSCRIPTION_KEY)?)?;
        self.settle_subscriptions(&id, Ending::Ok, text);
        let Kind::Listen { wants_tools, acknowledged, .. } = &mut self.requests.get_mut(&id)?.kind else { return None };
        *acknowledged = true;
        let missing = *wants_tools && params.object("notifications").get("toolsListChanged") != Some("true");
        missing.then(|| json::set(text, &["params", "notifications", "toolsListChanged"], "true"))
    }
}
