//! The protocol's own HTTP headers. They are derived from the message, so they cannot disagree with it.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use reqwest::header::{ACCEPT, CONTENT_TYPE, HeaderMap, HeaderName, HeaderValue};
use toolbooth_core::json::{self, Object};

use super::outgoing::Outgoing;
use super::schemas::{PARAM, Schemas};
use super::state::State;

pub const SESSION: &str = "mcp-session-id";
pub const LAST_EVENT: &str = "last-event-id";
const VERSION: &str = "mcp-protocol-version";
const METHOD: &str = "mcp-method";
const NAME: &str = "mcp-name";

/// Whether the user's own header of this name would break the protocol.
pub fn is_reserved(name: &HeaderName) -> bool {
    let own = [SESSION, LAST_EVENT, METHOD, NAME, "content-length", "transfer-encoding"];
    own.contains(&name.as_str()) || name.as_str().starts_with(PARAM)
}

/// For GET and DELETE.
pub fn of_session(state: &State) -> HeaderMap {
    let mut headers = HeaderMap::new();
    headers.insert(ACCEPT, HeaderValue::from_static("text/event-stream"));
    headers.extend(state.id.clone().map(|id| (HeaderName::from_static(SESSION), id)));
    set(&mut headers, VERSION, state.revision.as_deref());
    headers
}

pub fn of_message(message: &Outgoing, state: &State) -> HeaderMap {
    // A notification does not name its revision, and belongs to the era of the requests around it.
    let unnamed = message.request.is_none() && state.hello.is_none();
    let stateless = message.stateless.as_ref().or(state.stateless.as_ref().filter(|_| unnamed));
    let mut headers = if stateless.is_some() || message.opens_session() { HeaderMap::new() } else { of_session(state) };
    headers.insert(ACCEPT, HeaderValue::from_static("application/json, text/event-stream"));
    headers.insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
    if let Some(revision) = stateless {
        set(&mut headers, VERSION, Some(revision));
        set(&mut headers, METHOD, message.method.as_deref());
        mirror(&mut headers, message, &state.schemas);
    }
    headers
}

/// Repeats the name and the marked arguments, for those who route a request without reading it.
fn mirror(headers: &mut HeaderMap, message: &Outgoing, schemas: &Schemas) {
    let key = match message.method.as_deref().unwrap_or_default() {
        "tools/call" | "prompts/get" => "name",
        "resources/read" => "uri",
        method if method.starts_with("tasks/") => "taskId",
        _ => return,
    };
    let params = Object::parse(message.params()).unwrap_or_default();
    let Some(name) = params.string(key) else { return };
    set(headers, NAME, Some(&name));
    for marked in schemas.marked(&name).iter().filter(|_| message.is("tools/call")) {
        let arguments = params.given("arguments").unwrap_or("{}");
        let value = marked.path.iter().try_fold(arguments, |object, key| Object::parse(object)?.given(key));
        headers.extend(value.and_then(plain).and_then(|text| wrap(&text)).map(|value| (marked.header.clone(), value)));
    }
}

fn set(headers: &mut HeaderMap, name: &'static str, text: Option<&str>) {
    headers.extend(text.and_then(wrap).map(|value| (HeaderName::from_static(name), value)));
}

/// A JSON scalar as a header spells it.
pub fn plain(value: &str) -> Option<String> {
    match value.as_bytes().first()? {
        b'"' => json::string(value).map(String::from),
        b'{' | b'[' => None,
        b'-' | b'0'..=b'9' if value.contains(['.', 'e', 'E']) => Some(value.parse::<f64>().ok()?.to_string()),
        _ => Some(value.into()),
    }
}

fn wrap(text: &str) -> Option<HeaderValue> {
    let printable = text.bytes().all(|byte| matches!(byte, b' '..=b'~')) && text.trim() == text;
    let resembles = text.get(..9).is_some_and(|start| start.eq_ignore_ascii_case("=?base64?")) && text.ends_with("?=");
    if printable && !resembles {
        return HeaderValue::from_str(text).ok();
    }
    HeaderValue::try_from(format!("=?base64?{}?=", STANDARD.encode(text))).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_that_a_header_cannot_hold_are_wrapped() {
        for (value, wanted) in [
            (r#""us west""#, "us west"),
            (r#""é""#, "=?base64?w6k=?="),
            (r#"" a""#, "=?base64?IGE=?="),
            (r#""a\r\nb""#, "=?base64?YQ0KYg==?="),
            (r#""=?base64?x?=""#, "=?base64?PT9iYXNlNjQ/eD89?="),
            ("-12345678901234567890", "-12345678901234567890"),
            ("4.2e1", "42"),
            ("false", "false"),
        ] {
            assert_eq!(wrap(&plain(value).unwrap()).unwrap(), wanted);
        }
    }
}
