//! The headers that repeat parts of a request. Decisions are made on the body alone; a header that disagrees with it
//! is refused all the same, since something else on the way may have trusted the header.

use std::borrow::Cow;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use hyper::header::{AsHeaderName, HeaderMap, HeaderName};
use toolbooth_core::json;

use super::refusal::Refusal;
use super::spans;
use crate::message::{CAPABILITIES_KEY, INVALID_PARAMS, VERSION_KEY};
use crate::remote::{marks, plain};

pub static VERSION: HeaderName = HeaderName::from_static("mcp-protocol-version");
static METHOD: HeaderName = HeaderName::from_static("mcp-method");
static NAME: HeaderName = HeaderName::from_static("mcp-name");
const HEADER_MISMATCH: i64 = -32020;

/// Which revisions a stateless request may name is for the server to say.
pub fn check_stateless(headers: &HeaderMap, method: &str, params: Option<&str>) -> Result<(), Refusal> {
    let meta = spans::at(params, &["_meta"]).unwrap_or_default();
    let [Some(version), Some(_)] = spans::members(meta, [VERSION_KEY, CAPABILITIES_KEY]) else {
        let text = format!("In this revision of MCP, `params._meta` must hold {VERSION_KEY} and {CAPABILITIES_KEY}.");
        return Err(Refusal::bad(INVALID_PARAMS, text));
    };
    if only(headers, &VERSION).is_none_or(|given| Some(given) != json::string(version).as_deref()) {
        return Err(mismatch(VERSION.as_str()));
    }
    check_names(headers, method, params, true)
}

/// Where the headers are not required, those that are there must still agree.
pub fn check_names(headers: &HeaderMap, method: &str, params: Option<&str>, required: bool) -> Result<(), Refusal> {
    let counts = |header| required || headers.contains_key(header);
    if counts(&METHOD) && only(headers, &METHOD) != Some(method) {
        return Err(mismatch(METHOD.as_str()));
    }
    let key = match method {
        "tools/call" | "prompts/get" => "name",
        "resources/read" => "uri",
        _ if method.starts_with("tasks/") => "taskId",
        _ => return Ok(()),
    };
    let name = counts(&NAME).then(|| spans::at(params, &[key]).and_then(json::string)).flatten();
    match name {
        Some(name) if decoded(headers, &NAME).as_ref() != Some(&name) => Err(mismatch(NAME.as_str())),
        _ => Ok(()),
    }
}

/// The arguments that a tool's schema marks with `x-mcp-header`. `schema_of` finds that schema by the tool's name.
pub fn check_arguments(
    headers: &HeaderMap,
    params: &str,
    schema_of: impl Fn(&str) -> Option<String>,
) -> Result<(), Refusal> {
    let [name, arguments] = spans::members(params, ["name", "arguments"]);
    let schema = name.and_then(json::string).and_then(|name| schema_of(&name));
    let marked = schema.as_deref().and_then(marks).unwrap_or_default();
    let wrong = marked.iter().find(|marked| {
        let value = spans::at(arguments, &marked.path.iter().map(String::as_str).collect::<Vec<_>>());
        let header = marked.header.as_str();
        match value.zip(value.and_then(plain)) {
            None => headers.contains_key(header),
            Some((value, wanted)) => decoded(headers, header)
                .is_none_or(|given| given != wanted && (value.starts_with('"') || whole_part(&given) != wanted)),
        }
    });
    wrong.map_or(Ok(()), |marked| Err(mismatch(marked.header.as_str())))
}

/// `42.0` is the integer 42.
fn whole_part(number: &str) -> &str {
    number.trim_end_matches('0').strip_suffix('.').unwrap_or(number)
}

fn decoded<'a>(headers: &'a HeaderMap, name: impl AsHeaderName) -> Option<Cow<'a, str>> {
    let text = only(headers, name)?;
    match text.strip_prefix("=?base64?").and_then(|rest| rest.strip_suffix("?=")) {
        Some(wrapped) => String::from_utf8(STANDARD.decode(wrapped).ok()?).ok().map(Cow::Owned),
        None => Some(text.into()),
    }
}

fn mismatch(header: &str) -> Refusal {
    Refusal::bad(HEADER_MISMATCH, format!("The header {header} is missing, repeated, or disagrees with the body."))
}

/// The header's text, unless it is absent, repeated or not ASCII.
pub fn only(headers: &HeaderMap, name: impl AsHeaderName) -> Option<&str> {
    let mut values = headers.get_all(name).into_iter();
    values.next().filter(|_| values.next().is_none())?.to_str().ok()
}
