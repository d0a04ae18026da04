//! JSON-RPC: telling what a frame is, and writing the few messages that we send ourselves.

use std::borrow::Cow;

use serde::de::IgnoredAny;
use toolbooth_core::json::{self, Object, quote};

use crate::frame::{Frame, RequestParts};
use crate::id::Id;
use crate::skim::Skimmer;

pub const PARSE_ERROR: i64 = -32700;
pub const INVALID_REQUEST: i64 = -32600;
pub const METHOD_NOT_FOUND: i64 = -32601;
pub const INVALID_PARAMS: i64 = -32602;
/// Our own codes lie outside the range that JSON-RPC and MCP reserve.
pub const REFUSED: i64 = -31000;
pub const SERVER_FAILED: i64 = -31001;

/// In a request's `_meta`, this key marks the stateless era.
pub const VERSION_KEY: &str = "io.modelcontextprotocol/protocolVersion";
pub const CAPABILITIES_KEY: &str = "io.modelcontextprotocol/clientCapabilities";
pub const SUBSCRIPTION_KEY: &str = "io.modelcontextprotocol/subscriptionId";

pub const MAX_BATCH: usize = 1024;

const ENVELOPE: [&str; 6] = ["jsonrpc", "id", "method", "params", "result", "error"];

pub enum Message<'a> {
    Request {
        id: Id,
        method: Cow<'a, str>,
        params: Option<&'a str>,
    },
    Notification {
        method: Cow<'a, str>,
        params: Option<&'a str>,
    },
    /// Has neither `result` nor `error` if only its id could be read.
    Reply {
        id: Option<Id>,
        result: Option<&'a str>,
        error: Option<&'a str>,
    },
    Batch(Vec<&'a str>),
}

#[derive(Debug)]
pub struct Malformed {
    pub id: Option<Id>,
    pub code: i64,
    pub cause: String,
}

impl<'a> Message<'a> {
    pub fn of(frame: &'a Frame) -> Result<Self, Malformed> {
        let Some(RequestParts { id, method, params }) = frame.request.as_deref() else {
            return Self::parse(frame.text());
        };
        let params = params.clone().map(|range| &frame.text()[range]);
        Ok(Self::Request { id: id.clone(), method: method.into(), params })
    }

    /// What `of` needs, if this is a request that was parsed from `text`.
    pub(crate) fn parts_in(&self, text: &str) -> Option<Box<RequestParts>> {
        let Self::Request { id, method, params } = self else { return None };
        let params = params.map(|params| {
            let start = params.as_ptr().addr() - text.as_ptr().addr();
            start..start + params.len()
        });
        Some(RequestParts { id: id.clone(), method: method.as_ref().into(), params }.into())
    }

    /// Requests are read strictly. A reply needs only a readable id, since refusing it would lose a call's result.
    pub fn parse(text: &'a str) -> Result<Self, Malformed> {
        if text.trim_start().starts_with('[')
            && let Some(items) = batch_members(text)
        {
            return Ok(Self::Batch(items));
        }
        let object: Object = match serde_json::from_str(text) {
            Ok(object) => object,
            Err(error) => {
                let skimmed = Skimmer::of(text);
                return match skimmed.id() {
                    Some(id) if skimmed.is_reply() && text.starts_with('{') => {
                        Ok(Self::Reply { id: Some(id), result: None, error: None })
                    }
                    id => Err(Malformed { id, code: PARSE_ERROR, cause: format!("it is not a JSON object ({error})") }),
                };
            }
        };
        let id = object.get("id").and_then(Id::parse);
        let invalid = |cause: String| Malformed { id: id.clone(), code: INVALID_REQUEST, cause };
        if let Some(key) = object.lookalike(&ENVELOPE) {
            return Err(invalid(format!("its key {:.80} only resembles one of JSON-RPC's", quote(key))));
        }
        if object.get("method").is_none() {
            let (result, error) = (object.get("result"), object.given("error"));
            if result.is_none() && error.is_none() {
                return Err(invalid("it has no method, result or error".into()));
            }
            return Ok(Self::Reply { id, result, error });
        }
        let method = object.string("method").ok_or_else(|| invalid("its method is not a string".into()))?;
        let params = object.given("params");
        if object.get("id").is_none() {
            if object.members().filter(|(key, _)| *key == "method").count() > 1 {
                return Err(invalid("the key \"method\" is repeated".into()));
            }
            return Ok(Self::Notification { method, params });
        }
        json::check_strictly(text).map_err(|error| invalid(error.to_string()))?;
        let id = id.clone().ok_or_else(|| invalid("its id is neither an integer nor a short string".into()))?;
        Ok(Self::Request { id, method, params })
    }
}

/// The members of a list, up to one more than a batch may have: a list of all could be many times the text's size.
pub fn batch_members(text: &str) -> Option<Vec<&str>> {
    serde_json::from_str::<IgnoredAny>(text).ok()?;
    let mut members = Vec::new();
    json::each_item(text, |member| members.extend((members.len() <= MAX_BATCH).then_some(member)));
    Some(members)
}

pub fn request(id: &Id, method: &str, params: &str) -> Frame {
    Frame::new(format!(r#"{{"jsonrpc":"2.0","id":{},"method":{},"params":{params}}}"#, id.as_json(), quote(method)))
}

pub fn notification(method: &str, params: &str) -> Frame {
    Frame::new(format!(r#"{{"jsonrpc":"2.0","method":{},"params":{params}}}"#, quote(method)))
}

pub fn cancellation(id: &Id, reason: &str) -> Frame {
    notification("notifications/cancelled", &format!(r#"{{"requestId":{},"reason":{}}}"#, id.as_json(), quote(reason)))
}

pub fn result(id: &Id, result: &str) -> Frame {
    Frame::new(format!(r#"{{"jsonrpc":"2.0","id":{},"result":{result}}}"#, id.as_json()))
}

pub fn error(id: Option<&Id>, code: i64, message: &str) -> Frame {
    let id = id.map_or("null", Id::as_json);
    Frame::new(format!(r#"{{"jsonrpc":"2.0","id":{id},"error":{{"code":{code},"message":{}}}}}"#, quote(message)))
}

/// A failed tool result. Unlike a JSON-RPC error, its text reaches the model.
pub fn tool_error(id: &Id, text: &str, stateless: bool) -> Frame {
    let kind = if stateless { r#","resultType":"complete""# } else { "" };
    result(id, &format!(r#"{{"content":[{{"type":"text","text":{}}}],"isError":true{kind}}}"#, quote(text)))
}
