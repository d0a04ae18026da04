//! A call as a span in OpenTelemetry's conventions for MCP, written as OTLP's JSON.

use std::borrow::Cow;

use serde::Serialize;
use serde_json::json;
use toolbooth_catalogue::BUILTIN;
use toolbooth_core::history::{Call, CallDetail};
use toolbooth_core::{Decision, Outcome};
use toolbooth_store::Finished;

const INTERNAL: u8 = 1;
const CLIENT: u8 = 3;
const ERROR: u8 = 2;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Span<'a> {
    trace_id: String,
    span_id: String,
    name: String,
    kind: u8,
    start_time_unix_nano: String,
    end_time_unix_nano: String,
    attributes: Vec<Attribute<'a>>,
    status: Status,
}

#[derive(Serialize)]
struct Status {
    code: u8,
}

#[derive(Serialize)]
struct Attribute<'a> {
    key: &'static str,
    value: Value<'a>,
}

#[derive(Serialize)]
enum Value<'a> {
    #[serde(rename = "stringValue")]
    Text(Cow<'a, str>),
    /// In digits, as all of OTLP's 64-bit numbers are.
    #[serde(rename = "intValue")]
    Number(String),
    #[serde(rename = "boolValue")]
    Flag(bool),
}

/// The body of one request.
pub fn request(calls: &[Finished], with_arguments: bool) -> serde_json::Result<String> {
    let version = env!("CARGO_PKG_VERSION");
    let resource = attributes([
        ("service.name", text("toolbooth")),
        ("service.version", text(version)),
        ("host.name", host_name().and_then(text)),
    ]);
    let (resource, scope) = (json!({"attributes": resource}), json!({"name": "toolbooth", "version": version}));
    let spans = serde_json::to_string(&calls.iter().map(|call| span(call, with_arguments)).collect::<Vec<_>>())?;
    Ok(format!(r#"{{"resourceSpans":[{{"resource":{resource},"scopeSpans":[{{"scope":{scope},"spans":{spans}}}]}}]}}"#))
}

fn span(Finished { detail: CallDetail { call, result }, time }: &Finished, with_arguments: bool) -> Span<'_> {
    let is_builtin = call.server == BUILTIN;
    let tool = (is_builtin || call.method == "tools/call").then_some(&call.tool);
    let prompt = (call.method == "prompts/get").then_some(&call.tool);
    let operation = if is_builtin { "execute_tool" } else { &call.method };
    let code = result.as_deref().filter(|_| !is_builtin && call.outcome == Some(Outcome::Error)).and_then(error_code);
    let error = code.map(|code| code.to_string()).or_else(|| error_type(call, tool.is_some()));
    let mut attributes = attributes([
        ("mcp.method.name", text(&call.method).filter(|_| !is_builtin)),
        ("gen_ai.operation.name", tool.and(text("execute_tool"))),
        ("gen_ai.tool.name", tool.and_then(text)),
        ("gen_ai.prompt.name", prompt.and_then(text)),
        ("gen_ai.agent.name", text(&call.client)),
        ("gen_ai.conversation.id", text(&call.session)),
        ("error.type", error.clone().and_then(text)),
        ("rpc.status_code", code.and_then(|code| text(code.to_string()))),
        ("toolbooth.call.id", number(call.id)),
        ("toolbooth.server", text(&call.server)),
        ("toolbooth.client_tool", call.client_tool.as_ref().and_then(text)),
        ("toolbooth.unprotected", call.unprotected.as_ref().and_then(text)),
        ("toolbooth.project", call.project.as_ref().and_then(text)),
        ("toolbooth.decision", word(call.decision).and_then(text)),
        ("toolbooth.observed", call.observed.then_some(Value::Flag(true))),
        ("toolbooth.rule", call.rule.as_ref().and_then(text)),
        ("toolbooth.revision", call.revision.and_then(number)),
        ("toolbooth.outcome", call.outcome.and_then(word).and_then(text)),
        ("toolbooth.duration", call.duration.and_then(number)),
    ]);
    if with_arguments && !call.forgotten {
        // A resource's URI is that call's argument, hosts are read from the arguments, and a reason may quote them.
        let is_uri = tool.or(prompt).is_none() && call.tool != call.method;
        attributes.extend(self::attributes([
            ("gen_ai.tool.call.arguments", text(&call.arguments).filter(|_| call.arguments != "null")),
            ("gen_ai.tool.call.result", result.as_ref().and_then(text)),
            ("mcp.resource.uri", text(&call.tool).filter(|_| is_uri)),
            ("toolbooth.message", call.message.as_ref().and_then(text)),
            ("toolbooth.hosts", text(call.hosts.join(" ")).filter(|_| !call.hosts.is_empty())),
        ]));
    }
    // The same call always has the same ids, and no other laptop's does.
    let ids = blake3::hash(format!("{} {} {}", call.id, call.time, call.connection).as_bytes()).to_hex();
    let nanoseconds = |time: i64| (time.max(0) as u64).saturating_mul(1_000_000).to_string();
    Span {
        trace_id: ids[..32].into(),
        span_id: ids[32..48].into(),
        name: tool.or(prompt).map_or_else(|| operation.into(), |target| format!("{operation} {target}")),
        kind: if is_builtin { INTERNAL } else { CLIENT },
        start_time_unix_nano: nanoseconds(call.time),
        end_time_unix_nano: nanoseconds(call.time.max(*time)),
        attributes,
        status: Status { code: if error.is_some() { ERROR } else { 0 } },
    }
}

fn error_type(call: &Call, is_tool: bool) -> Option<String> {
    match call.outcome {
        Some(Outcome::Error) => Some(if is_tool { "tool_error" } else { "_OTHER" }.into()),
        Some(Outcome::Cancelled) => word(Outcome::Cancelled),
        _ if call.observed || matches!(call.decision, Decision::Allowed | Decision::Approved) => None,
        _ => word(call.decision),
    }
}

/// That of a JSON-RPC error. The history has either the error or a result with `isError`, and perhaps only its start.
fn error_code(stored: &str) -> Option<i32> {
    match toolbooth_core::json::Object::parse(stored) {
        Some(whole) => whole.get("code").filter(|_| whole.get("isError").is_none())?.parse().ok(),
        None => stored.strip_prefix(r#"{"code":"#)?.split_once(',')?.0.trim().parse().ok(),
    }
}

fn attributes<'a, const N: usize>(all: [(&'static str, Option<Value<'a>>); N]) -> Vec<Attribute<'a>> {
    all.into_iter().filter_map(|(key, value)| Some(Attribute { key, value: value? })).collect()
}

fn text<'a>(text: impl Into<Cow<'a, str>>) -> Option<Value<'a>> {
    Some(Value::Text(text.into()))
}

fn number<'a>(number: i64) -> Option<Value<'a>> {
    Some(Value::Number(number.to_string()))
}

/// As the history's JSON spells it.
fn word(value: impl Serialize) -> Option<String> {
    serde_json::to_value(value).ok()?.as_str().map(String::from)
}

#[cfg(unix)]
fn host_name() -> Option<String> {
    Some(rustix::system::uname().nodename().to_string_lossy().into())
}

#[cfg(windows)]
fn host_name() -> Option<String> {
    std::env::var("COMPUTERNAME").ok()
}
