//! An HTTP response that is not the one asked for: what it proves, and what to tell the client.

use std::time::Duration;

use reqwest::header::{LOCATION, RETRY_AFTER};
use reqwest::{Response, StatusCode};
use toolbooth_core::json::{self, Object};

use super::http;
use super::outgoing::Outgoing;
use crate::id::Id;
use crate::message::{self, INVALID_REQUEST, METHOD_NOT_FOUND};
use crate::probe;
use crate::upstream::Fault;

pub const HEADER_MISMATCH: i64 = -32020;
const UNSUPPORTED_VERSION: i64 = -32022;
const READING: Duration = Duration::from_secs(3);

pub struct Rejection {
    status: StatusCode,
    /// Empty for a web page.
    body: String,
    page: bool,
    /// What its headers advise, as a sentence.
    advice: Option<String>,
}

impl Rejection {
    pub async fn read(mut response: Response) -> Self {
        let header = |name| response.headers().get(name).and_then(|value| value.to_str().ok());
        let moved = header(LOCATION).and_then(|place| response.url().join(place).ok()).map(|place| {
            let (origin, path) = (place.origin().ascii_serialization(), place.path());
            format!("It points to {origin}{path:.200}; if that is the server, add it under that URL.")
        });
        let advice =
            moved.or(header(RETRY_AFTER).map(|wait| format!("It asks for a pause (Retry-After: {wait:.40}).")));
        let page = http::media_type(&response) == "text/html";
        // Frameworks also label a line of plain text as HTML. A real page is not worth waiting for.
        let short = response.content_length().is_some_and(|length| length < 1024);
        let body = if page && !short { "<".into() } else { http::short_body(&mut response, READING).await };
        let page = body.starts_with('<');
        Self { status: response.status(), body: if page { String::new() } else { body }, page, advice }
    }

    fn error(&self) -> Option<&str> {
        let error = Object::parse(&self.body)?.given("error")?;
        (probe::code(error).is_some() && Object::parse(error)?.string("message").is_some()).then_some(error)
    }

    pub fn code(&self) -> Option<i64> {
        probe::code(self.error()?)
    }

    fn words(&self) -> String {
        let message = self.error().and_then(Object::parse).and_then(|error| error.string("message"));
        message.as_deref().unwrap_or(&self.body).into()
    }

    /// A 404 that carries the request's own id comes from something that read the request, and may have run it.
    pub fn is_unknown_session(&self) -> bool {
        let id = Object::parse(&self.body).and_then(|reply| reply.given("id"));
        let unread = id.is_none_or(|id| ["\"\"", "\"server-error\""].contains(&id));
        self.status == StatusCode::NOT_FOUND && (unread || self.error().is_none())
    }

    pub fn blames_session(&self) -> bool {
        matches!(self.status.as_u16(), 400 | 404) && self.words().to_ascii_lowercase().contains("session")
    }

    pub fn repeats(&self, other: &Self) -> bool {
        self.status == other.status && self.words() == other.words()
    }

    /// The protocol names 400, 404 and 405. Frameworks turn away a POST to a stream's address in these other ways too.
    pub fn suggests_older_transport(&self) -> bool {
        let stateless = self.code().is_some_and(|code| (UNSUPPORTED_VERSION..=HEADER_MISMATCH).contains(&code));
        matches!(self.status.as_u16(), 400 | 403..=406 | 415 | 422 | 500 | 501) && !stateless
    }

    /// The server's own JSON-RPC error, under the request's id.
    pub fn reply(&self, id: &Id, request: &Outgoing) -> Option<String> {
        if let Some(error) = self.error() {
            let framed = Object::parse(&self.body)?.get("jsonrpc").is_some();
            let reply = if framed { &self.body } else { &json::object_of([("jsonrpc", "\"2.0\""), ("error", error)]) };
            return Some(json::set(reply, &["id"], id.as_json()));
        }
        // Each era's greeting is also a probe. Its refusal is no fault, but the client's cue to try the other era.
        let code = match (request.method.as_deref()?, self.status.as_u16()) {
            ("server/discover", 400 | 404..=406 | 415 | 422) => METHOD_NOT_FOUND,
            ("initialize", 400) => INVALID_REQUEST,
            _ => return None,
        };
        Some(message::error(Some(id), code, &self.fault().cause).into_text())
    }

    pub fn fault(&self) -> Fault {
        let status = self.status.as_u16();
        let what = match self.words() {
            _ if self.page => " with a web page".into(),
            words if words.is_empty() => words,
            words => format!(": {}", json::quote(crate::text::whole_words(&words, 300))),
        };
        let fix = match status {
            401 | 403 => "Check that the stored credentials may do this.",
            413 => "Send less at once.",
            429 | 500.. => "Try again later.",
            _ => "Check that the URL is the server's MCP endpoint, and that no proxy or sign-in page is in the way.",
        };
        let (name, fix) = (self.status.canonical_reason().unwrap_or("Error"), self.advice.as_deref().unwrap_or(fix));
        let cause = format!("The server answered HTTP {status} {name}{what}. {fix}");
        // Only these are certain to be given before a request is acted on.
        let unread = matches!(status, 307 | 308 | 401 | 405..=407 | 411 | 413..=415 | 421 | 431);
        if unread { Fault::unreached(cause) } else { Fault::lost(cause) }
    }
}
