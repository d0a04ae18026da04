//! What the user is shown of a request that waits under the lock. It is made from the request itself, so a command
//! cannot pass for another.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::Value;
use serde_json::value::RawValue;
use toolbooth_api::{Error, Result};
use toolbooth_catalogue::settings::{OTLP_ARGUMENTS, OTLP_ENDPOINT, OTLP_HEADERS};
use toolbooth_clients::without_secrets;

use crate::Gateway;

/// More than this cannot be read, and so cannot be confirmed.
const MAX_DETAILS: usize = 64 << 10;

/// The caller's own folder and variables, and bookkeeping.
const NOT_SHOWN: [&str; 3] = ["surroundings", "base", "kind"];

/// The headline, and every part of the request with its name, unless a policy's diff shows it better.
pub fn of(
    gateway: &Gateway,
    method: &str,
    params: &RawValue,
    has_diff: bool,
) -> Result<(String, Vec<(String, String)>)> {
    let params: Value = serde_json::from_str(params.get()).map_err(Error::failed)?;
    let mut details = Vec::new();
    match method {
        "approvals.answer" => {
            let question =
                gateway.checkpoint.questions.get(params["id"].as_i64().unwrap_or_default(), gateway.checkpoint.now());
            let view = &question.as_ref().ok_or_else(|| Error::not_found("The call has stopped waiting."))?.prompt.view;
            let call = serde_json::json!({
                "client": view.client, "server": view.server, "tool": view.tool, "arguments": view.arguments,
                "asked_because": view.reasons.join(" "), "every_identical_call": params["all"], "remember": params["remember"],
            });
            flatten("", &call, &mut details);
        }
        "passes.revoke" => {
            let pass =
                toolbooth_answers::passes::listed(&gateway.answers()).into_iter().find(|pass| params["id"] == pass.id);
            let no = pass.map(
                |no| serde_json::json!({"client": no.client, "server": no.server, "tool": no.tool, "covers": no.scope}),
            );
            flatten("", &no.unwrap_or_default(), &mut details);
        }
        "sandbox.change" => {
            let request = serde_json::from_value(params.clone()).map_err(Error::failed)?;
            flatten("server", &params["server"], &mut details);
            details.push(("it could then".into(), gateway.servers.sandbox_gains(&request)?.join("\n")));
        }
        // The request is refused unless these are the changes that it makes.
        "setup.import" => {
            for change in params["shown"].as_array().into_iter().flatten() {
                let lines = change["details"].as_array().into_iter().flatten().filter_map(Value::as_str);
                let text = change["what"].as_str().into_iter().chain(lines).collect::<Vec<_>>().join("\n");
                let is_here = change["replaces"] == true || change["diff"].is_string();
                details.push((if is_here { "replaces" } else { "adds" }.into(), text));
            }
        }
        // Anyone may list the requests, and no pattern knows every header that is a secret.
        "settings.set" if params["key"] == OTLP_HEADERS || params["key"] == OTLP_ENDPOINT => {
            let value = params["value"].as_str().unwrap_or_default();
            let names = value.lines().filter_map(|line| Some(line.split_once(':')?.0.to_owned()));
            let shown = if params["key"] == OTLP_HEADERS { names.collect() } else { without_secrets(&[value.into()]) };
            flatten("", &serde_json::json!({"key": params["key"], "value": shown.join(", ")}), &mut details);
        }
        _ if has_diff => flatten("policy", &params["policy"], &mut details),
        "policies.set" if params["content"]["kind"] == "file" => {
            let content = BASE64_STANDARD
                .decode(params["content"]["base64"].as_str().unwrap_or_default())
                .map_err(Error::failed)?;
            let text = toolbooth_policy::parse(&content).map_err(Error::failed)?.text;
            flatten("", &serde_json::json!({"policy": params["policy"], "text": text}), &mut details);
        }
        _ => flatten("", &params, &mut details),
    }
    if details.iter().map(|(name, value)| name.len() + value.len()).sum::<usize>() > MAX_DETAILS {
        return Err(Error::invalid("The lock is on, and this is too long to confirm. Do it in the Toolbooth app."));
    }
    let details = details.into_iter().map(|(name, value)| (name, gateway.catalogue.redact(&value))).collect();
    Ok((headline(method, &params), details))
}

fn headline(method: &str, params: &Value) -> String {
    let words = match method {
        "approvals.answer" => "allow a call",
        "passes.add" | "passes.add_for_hazard" => "give a pass",
        "passes.revoke" => "revoke a remembered no",
        "servers.answer_offers" => "loosen policies to the quieter preset",
        "pause" | "pauses.end" => "let paused calls through again",
        "lock.set" => "turn the lock off",
        "settings.set" if params["key"] == OTLP_ENDPOINT && params["value"].is_null() => "stop sending the history",
        "settings.set" if params["key"] == OTLP_ENDPOINT => "send the history to a collector",
        "settings.set" if params["key"] == OTLP_ARGUMENTS => "change whether a collector gets arguments and results",
        "settings.set" => "change a setting",
        "setup.import" => "import servers, policies and settings",
        "backup" => "copy the history, the saved files and the stored secrets",
        "team.join" => "join a team, in place of any other",
        "team.leave" => "leave the team, whose rules then no longer hold",
        "servers.add" => "add a server",
        "servers.add_all" => "add servers",
        "servers.edit" => "change how a server is reached",
        "servers.disable" if params["disabled"] == true => "disable a server",
        "servers.disable" => "enable a server",
        "servers.remove" => "remove a server",
        "sandbox.change" => "loosen a server's sandbox",
        "sandbox.remove" => "take a server out of its sandbox",
        "servers.logout" => "sign out of a server",
        "grants.add" => "give a client a token",
        "grants.rotate" => "replace a client's token",
        "grants.revoke" => "revoke a client's grant",
        "clients.merge" => "merge two servers",
        "clients.restore" => "take clients' servers out of Toolbooth",
        "clients.remove_project" => "stop searching a project",
        "record.accept" => "accept a server's changed tools",
        "record.overrule" => "change a tool's category",
        "history.forget" => "forget a call",
        _ if method.starts_with("policies.") => "change a policy, and may loosen it",
        _ => return format!("use `{method}`"),
    };
    words.into()
}

/// A row for each value that says something, under the name of its field.
fn flatten(name: &str, value: &Value, rows: &mut Vec<(String, String)>) {
    let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), String::from);
    let shown = match value {
        Value::Null | Value::Bool(false) => return,
        Value::Bool(true) => "yes".into(),
        // These names are the caller's own, and the redaction of a value goes by its name.
        Value::Object(pairs) if matches!(name, "env" | "headers") => {
            let between = if name == "env" { "=" } else { ": " };
            pairs.iter().map(|(name, value)| format!("{name}{between}{}", text(value))).collect::<Vec<_>>().join("\n")
        }
        Value::Object(fields) => {
            let shown = fields.iter().filter(|(field, _)| !NOT_SHOWN.contains(&field.as_str()));
            return shown.for_each(|(field, value)| flatten(field, value, rows));
        }
        Value::Array(items) if items.iter().any(Value::is_object) => {
            return items.iter().for_each(|item| flatten(name, item, rows));
        }
        Value::Array(words) => {
            let quoted = |word: String| shlex::try_quote(&word).map_or_else(|_| word.clone(), Into::into);
            words.iter().map(text).map(quoted).collect::<Vec<_>>().join(" ")
        }
        _ => text(value),
    };
    if !shown.is_empty() {
        rows.push((name.replace('_', " "), shown));
    }
}
