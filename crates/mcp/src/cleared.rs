//! The only way from the relay to a server. It takes a `Cleared` frame and no other, and only this module makes one:
//! from a `Forward` verdict, or after reading for itself that the frame needs none.

use toolbooth_core::json::{self, Object};

use crate::checkpoint::{CallId, Verdict};
use crate::frame::Frame;
use crate::id::Id;
use crate::message;
use crate::method::{Class, LISTEN, classify, resources_listened_to};
use crate::queue::Outbox;

pub struct Cleared(Frame);

/// Stands for one `Forward` verdict, and clears one frame.
pub struct Clearance(CallId);

impl Clearance {
    pub fn of(verdict: &Verdict) -> Option<Self> {
        if let Verdict::Forward(call) | Verdict::Watch(call) = verdict { Some(Self(*call)) } else { None }
    }

    pub fn call(&self) -> CallId {
        self.0
    }

    pub fn clear(self, frame: Frame) -> Cleared {
        Cleared(frame)
    }
}

impl Cleared {
    /// Nothing unless it is a reply, a housekeeping method, or a notification that is named as one.
    pub fn unjudged(frame: Frame) -> Option<Self> {
        let object = Object::parse(frame.text()).filter(|_| frame.is_utf8())?;
        let is_harmless = |method: &str| match classify(method) {
            Class::Housekeeping if method == LISTEN => {
                json::check_strictly(frame.text()).is_ok()
                    && resources_listened_to(&object.object("params")).is_ok_and(|uris| uris.is_empty())
            }
            Class::Housekeeping => true,
            Class::Unknown => method.starts_with("notifications/") && object.get("id").is_none(),
            Class::Governed(_) | Class::Lookalike(_) => false,
        };
        let mut methods = object.members().filter(|(key, _)| json::looks_like(key, "method"));
        let needs_no_verdict = methods.all(|(_, method)| json::string(method).is_some_and(|name| is_harmless(&name)));
        drop(methods);
        needs_no_verdict.then_some(Self(frame))
    }
}

/// A server's input.
#[derive(Clone)]
pub struct ToServer(Outbox);

impl ToServer {
    pub fn new(outbox: Outbox) -> Self {
        Self(outbox)
    }

    pub fn has_room_for(&self, Cleared(frame): &Cleared) -> bool {
        self.0.has_room_for(frame)
    }

    pub fn send(&self, Cleared(frame): Cleared) {
        self.0.send(frame);
    }
}

/// The log level and the subscriptions of a session. Each was cleared once, and is repeated to a new process.
#[derive(Default)]
pub struct Settings(Vec<(String, String)>);

impl Settings {
    const MOST: usize = 1024;

    pub fn remember(&mut self, Cleared(request): &Cleared) -> Option<()> {
        let request = Object::parse(request.text())?;
        let method = request.string("method")?;
        let key = match &*method {
            "logging/setLevel" => "level",
            "resources/subscribe" | "resources/unsubscribe" => "uri",
            _ => return None,
        };
        let params = json::object_of([(key, request.object("params").get(key)?)]);
        self.0.retain(|(old_method, old)| if key == "level" { *old_method != method } else { *old != params });
        if method != "resources/unsubscribe" && self.0.len() < Self::MOST {
            self.0.push((method.into(), params));
        }
        Some(())
    }

    pub fn requests(&self) -> Vec<Cleared> {
        self.0.iter().map(|(method, params)| Cleared(message::request(&Id::own(), method, params))).collect()
    }
}

#[test]
fn only_replies_housekeeping_and_notifications_need_no_verdict() {
    let passes = |text: &str| Cleared::unjudged(Frame::new(text.into())).is_some();
    for text in [r#"{"id":1,"result":{}}"#, r#"{"id":1,"method":"ping"}"#, r#"{"method":"notifications/progress"}"#] {
        assert!(passes(text), "{text}");
    }
    for text in [
        r#"{"id":1,"method":"tools/call"}"#,
        r#"{"method":"tools/execute"}"#,
        r#"{"method":"subscriptions/listen","params":{"notifications":{"resourceSubscriptions":["a:b"]}}}"#,
        r#"{"id":1,"method":"notifications/progress"}"#,
        r#"{"id":1,"method":"tools/call","method":"ping"}"#,
        r#"{"id":1,"result":{},"Method":"tools/call"}"#,
        r#"[{"id":1,"method":"ping"}]"#,
    ] {
        assert!(!passes(text), "{text}");
    }
}
