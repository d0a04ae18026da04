//! How a call ended, as each client says it.

use toolbooth_core::{Outcome, json};

use crate::event::Ended;
use crate::fields::Fields;

/// As much as the guards read of any result.
const MAX_RESULT: usize = 256 << 10;
pub const RESULT: &str = "tool_response tool_output tool_result toolResult result mcp_result";

/// `call` is the part of the event that is about the call.
pub fn ended(name: &str, call: &Fields) -> Ended {
    let given = call.get(RESULT).or(call.get("error error_message")).unwrap_or_default();
    let result = Fields::of(given);
    let was_refused = matches!(
        call.text("failure_type").or(result.text("resultType result_type")).as_deref(),
        Some("permission_denied" | "denied" | "rejected")
    );
    let for_model = result.text("llmContent");
    let outcome = if was_refused || call.is("is_interrupt", "true") || result.is("interrupted", "true") {
        Outcome::Cancelled
    } else if name.ends_with("failure")
        || has_failed(call, &result)
        || for_model.as_deref().is_some_and(names_exit_code)
    {
        Outcome::Error
    } else if call.is_whole {
        Outcome::Ok
    } else {
        Outcome::Unknown
    };
    // Gemini CLI adds a process id, with which no two results of a loop would be the same.
    let kept = for_model.map(|text| {
        json::quote(
            &text.split_inclusive('\n').filter(|line| !line.starts_with("Process Group PGID: ")).collect::<String>(),
        )
    });
    let kept = kept.as_deref().unwrap_or(given);
    Ended {
        outcome,
        ran: !was_refused,
        result: kept[..kept.floor_char_boundary(MAX_RESULT)].into(),
        is_whole: kept.len() <= MAX_RESULT,
        took: call.get("duration_ms").and_then(|milliseconds| milliseconds.parse().ok()),
    }
}

fn has_failed(call: &Fields, result: &Fields) -> bool {
    // Cursor gives its result as JSON inside a string.
    let inner = call.text("tool_output").unwrap_or_default();
    let codes = [result.object("metadata").get("exit"), Fields::of(&inner).get("exitCode")];
    codes.iter().flatten().any(|code| *code != "0")
        || result.get("error").is_some()
        || result.is("isError", "true")
        || result.is("resultType result_type", "\"failure\"")
        || call.is("success", "false")
}

/// Gemini CLI names the code only if it is not 0, just before the process id.
fn names_exit_code(text: &str) -> bool {
    let mut last_first = text.lines().rev().skip_while(|line| !line.starts_with("Process Group PGID: "));
    last_first.nth(1).is_some_and(|line| line.starts_with("Exit Code: ") || line.starts_with("Signal: "))
}
