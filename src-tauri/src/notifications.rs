//! System notifications. They are a convenience: where there are none, the prompt still asks.

use std::time::Duration;

use notify_rust::Notification;
use tokio::sync::oneshot;
use toolbooth_api::Approval;

const MAX_NAME: usize = 60;
/// About what a notification shows before the system cuts it.
const MAX_BODY: usize = 240;
const PATIENCE: Duration = Duration::from_secs(3);

/// Has macOS show notifications as the app's, and not as Finder's.
pub fn sign() {
    #[cfg(target_os = "macos")]
    let _ = notify_rust::set_application(toolbooth_api::APP_ID);
}

pub async fn tell(title: String, body: String) {
    let show = tokio::task::spawn_blocking(move || {
        let (title, body) = (shorten(&visible(&title), MAX_BODY), shorten(&visible(&body), 2 * MAX_BODY));
        let _ = compose(&title, &body).show();
    });
    let _ = tokio::time::timeout(PATIENCE, show).await;
}

/// Shows the question until it is withdrawn, and returns whether the user allowed the call, if they answered here.
#[cfg(target_os = "linux")]
pub async fn ask(approval: &Approval, mut withdrawn: oneshot::Receiver<()>) -> Option<bool> {
    use notify_rust::{NotificationResponse, Timeout};

    /// The next question appears where the last one was, so a double click must not answer it.
    const GUARD: Duration = Duration::from_millis(500);

    let Wording { title, body, complete } = Wording::of(approval);
    let mut notification = tokio::task::spawn_blocking(move || compose(&title, &body)).await.ok()?;
    // Deny comes first, because some systems take a click on the body for the first action.
    notification.timeout(Timeout::Never).action("deny", "Deny");
    if complete {
        notification.action("allow", "Allow");
    }
    loop {
        let handle = notification.show_async().await.ok()?;
        let shown = std::time::Instant::now();
        let mut answer = None;
        let action = handle.wait_for_action_async(|response| {
            if let NotificationResponse::Action(action) = response {
                answer = Some(complete && action == "allow");
            }
        });
        tokio::select! {
            () = action => {}
            _ = &mut withdrawn => {}
        }
        handle.close_async().await;
        if answer.is_none() || shown.elapsed() >= GUARD {
            return answer;
        }
    }
}

/// Other systems' notifications have no actions here, so this one only points to the prompt.
#[cfg(not(target_os = "linux"))]
pub async fn ask(approval: &Approval, _withdrawn: oneshot::Receiver<()>) -> Option<bool> {
    let Wording { title, body, .. } = Wording::of(approval);
    let _ = tokio::task::spawn_blocking(move || compose(&title, &body).show().map(drop)).await;
    None
}

struct Wording {
    title: String,
    body: String,
    /// The whole call is in the text. What the user cannot read here cannot be allowed here.
    #[cfg_attr(not(any(target_os = "linux", test)), expect(dead_code, reason = "only Linux has actions"))]
    complete: bool,
}

impl Wording {
    fn of(approval: &Approval) -> Self {
        let mut complete = approval.changes.is_empty();
        let mut line = |text: &str, max| {
            // Shortened first as well, since arguments can be megabytes long.
            let line = shorten(&visible(&shorten(text, max)), max);
            complete &= line.chars().count() <= max;
            line
        };
        let (client, headline) =
            (line(&client_name(&approval.client), MAX_NAME), line(&approval.preview.headline, 2 * MAX_NAME));
        let (server, tool) = (line(&approval.server, MAX_NAME), line(&approval.tool, MAX_NAME));
        let mut lines = vec![format!("{server} · {tool}: {}", line(&approval.arguments, MAX_BODY))];
        let (mut title, mut reasons) = (format!("{client} wants to {headline}"), approval.reasons.as_slice());
        if let Some((warning, rest)) = reasons.split_first().filter(|_| !approval.hazards.is_empty()) {
            lines.insert(0, std::mem::replace(&mut title, line(warning, MAX_BODY)));
            reasons = rest;
        }
        if !reasons.is_empty() {
            lines.push(line(&reasons.join(" "), MAX_BODY));
        }
        if approval.waiting > 1 {
            lines.push(format!("{} identical calls wait. A yes runs one.", approval.waiting));
        }
        if !approval.changes.is_empty() {
            lines.push("The tool has changed. Review it in Toolbooth's window.".into());
        } else if !complete {
            lines.push("See the whole call in Toolbooth's window.".into());
        }
        Self { title, body: lines.join("\n"), complete }
    }
}

/// As `clientName` in `ui/src/text/format.ts`.
fn client_name(label: &str) -> String {
    let spell = |word: &str| match word {
        "vscode" => "VS Code".into(),
        "cli" => "CLI".into(),
        _ => word.split_at_checked(1).map(|(first, rest)| first.to_uppercase() + rest).unwrap_or_default(),
    };
    match label {
        "other" => "A client".into(),
        _ if label.split('-').all(|word| !word.is_empty() && word.bytes().all(|c| c.is_ascii_lowercase())) => {
            label.split('-').map(spell).collect::<Vec<_>>().join(" ")
        }
        _ => label.into(),
    }
}

/// Blocks, to ask the system whether it would read the body as markup. A title is always plain text.
fn compose(title: &str, body: &str) -> Notification {
    #[cfg(target_os = "linux")]
    let markup = notify_rust::get_capabilities().map_or(true, |all| all.iter().any(|one| one == "body-markup"));
    #[cfg(not(target_os = "linux"))]
    let markup = false;
    let body = if markup { escape(body) } else { body.into() };
    let mut notification = Notification::new();
    // Windows knows this name from the installer's shortcut, and drops a notification under one that it does not know.
    #[cfg(all(windows, not(debug_assertions)))]
    notification.app_id(toolbooth_api::APP_ID);
    notification.appname("Toolbooth").icon("toolbooth").summary(title).body(&body).finalize()
}

fn escape(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}

/// At most `max` characters, and an ellipsis if there were more.
fn shorten(text: &str, max: usize) -> String {
    let mut characters = text.chars();
    let start: String = characters.by_ref().take(max).collect();
    if characters.next().is_some() { start + "…" } else { start }
}

/// On one line, so that a call's text cannot pass for the notification's own.
fn visible(text: &str) -> String {
    toolbooth_core::visible(text).replace('\r', "\\r").replace('\n', "\\n").replace('\t', "\\t")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn question(tool: &str, arguments: &str) -> Approval {
        let question = serde_json::json!({
            "id": 1, "time": 0, "expires": 0, "waiting": 1, "server": "shop", "client": "claude-code",
            "method": "tools/call", "tool": tool, "description": "", "arguments": arguments,
            "preview": {"headline": "move money", "effects": [], "cut": false},
            "hazards": [],
            "reasons": [], "related": [], "changes": [], "scopes": [], "allow_lasts": [], "deny_lasts": [],
        });
        serde_json::from_value(question).unwrap()
    }

    fn wording(tool: &str, arguments: &str) -> Wording {
        Wording::of(&question(tool, arguments))
    }

    #[test]
    fn a_short_call_is_shown_whole() {
        let Wording { title, body, complete } = wording("refund", r#"{"amount":9007199254740993}"#);
        assert_eq!(title, "Claude Code wants to move money");
        assert_eq!(body, r#"shop · refund: {"amount":9007199254740993}"#);
        assert!(complete);
    }

    #[test]
    fn reasons_and_identical_calls_are_told() {
        let asked = Approval { waiting: 3, reasons: vec!["Your rule asks.".into()], ..question("refund", "{}") };
        assert_eq!(
            Wording::of(&asked).body,
            "shop · refund: {}\nYour rule asks.\n3 identical calls wait. A yes runs one."
        );
        assert!(!Wording::of(&Approval { reasons: vec!["why ".repeat(MAX_BODY)], ..asked }).complete);
    }

    #[test]
    fn a_hazard_leads() {
        let reasons = vec!["This deletes 3 files in src.".into(), "Your rule asks.".into()];
        let hazards = vec![toolbooth_core::Hazard::LoseWork];
        let Wording { title, body, .. } = Wording::of(&Approval { reasons, hazards, ..question("refund", "{}") });
        assert_eq!(title, "This deletes 3 files in src.");
        assert_eq!(body, "Claude Code wants to move money\nshop · refund: {}\nYour rule asks.");
    }

    #[test]
    fn a_changed_tool_cannot_be_allowed_unseen() {
        assert!(!Wording::of(&Approval { changes: vec!["-a\n+b".into()], ..question("refund", "{}") }).complete);
    }

    #[test]
    fn a_call_that_does_not_fit_is_incomplete() {
        assert!(wording("write", &"é".repeat(MAX_BODY)).complete);
        assert!(!wording("write", &"é".repeat(MAX_BODY + 1)).complete);
        assert!(!wording("write", &"\u{200b}".repeat(MAX_BODY / 2)).complete);
        assert!(!wording(&"w".repeat(MAX_NAME + 1), "{}").complete);
    }

    #[test]
    fn invisible_characters_are_named() {
        assert_eq!(visible("a\u{202e}b\nc \u{e0041}\u{3164}é"), r"a\u{202e}b\nc \u{e0041}\u{3164}é");
    }

    #[test]
    fn markup_stays_text() {
        assert_eq!(escape("<b>&lt;"), "&lt;b&gt;&amp;lt;");
    }
}
