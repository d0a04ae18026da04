//! A scripted client with hooks, in a repository that has uncommitted work.

use std::cell::Cell;
use std::io::Write;
use std::path::PathBuf;
use std::process::{Child, Output, Stdio};

use toolbooth_tests::*;

pub const WORK: &str = "uncommitted\n";

/// `~/shop`, whose `cart.js` holds `WORK`.
pub fn shop(booth: &Booth) -> PathBuf {
    let folder = booth.folder("shop");
    if !folder.join(".git").exists() {
        let script = "git init -q && mkdir src && echo a > src/a.js && echo committed > cart.js && git add . && \
            git -c user.name=a -c user.email=a@example.com commit -qm start && echo uncommitted > cart.js && echo KEY=1 > .env";
        assert!(booth.other("sh").args(["-c", script]).current_dir(&folder).status().unwrap().success());
    }
    folder
}

/// These fields of every call, oldest first.
pub fn calls<const N: usize>(booth: &Booth, fields: [&str; N]) -> Value {
    booth.history().iter().rev().map(|call| json!(fields.map(|field| &call[field]).as_slice())).collect()
}

#[track_caller]
pub fn assert_calls<const N: usize>(booth: &Booth, fields: [&str; N], wanted: Value) {
    let deadline = std::time::Instant::now() + PATIENCE;
    while calls(booth, fields) != wanted && std::time::Instant::now() < deadline {
        std::thread::sleep(std::time::Duration::from_millis(100));
    }
    assert_eq!(calls(booth, fields), wanted);
}

pub struct Agent {
    pub client: &'static str,
    pub session: &'static str,
    pub project: PathBuf,
    ids: Cell<u32>,
}

impl Agent {
    pub fn new(booth: &Booth, client: &'static str, session: &'static str) -> Self {
        Self { client, session, project: shop(booth), ids: Cell::new(0) }
    }

    /// The event before a new call.
    pub fn before(&self, tool: &str, input: Value) -> Value {
        let mut event =
            json!({"session_id": self.session, "cwd": self.project, "tool_name": tool, "tool_input": input});
        if self.client == "gemini-cli" {
            event["hook_event_name"] = "BeforeTool".into();
        } else {
            event["hook_event_name"] = "PreToolUse".into();
            event["tool_use_id"] = format!("call-{}", self.ids.replace(self.ids.get() + 1)).into();
        }
        event
    }

    pub fn line(&self, command: &str) -> Value {
        self.before("Bash", json!({"command": command}))
    }

    pub fn start(&self, booth: &Booth, event: impl ToString) -> Child {
        let mut command = booth.command(&["hook", self.client]);
        command.current_dir(&self.project).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut hook = command.spawn().unwrap();
        hook.stdin.take().unwrap().write_all(event.to_string().as_bytes()).unwrap();
        hook
    }

    /// The text of the denial, if there is one.
    pub fn send(&self, booth: &Booth, event: impl ToString) -> Option<String> {
        denial(self.start(booth, event))
    }

    #[track_caller]
    pub fn finish(&self, booth: &Booth, before: &Value, response: Value) {
        let mut event = before.clone();
        event["hook_event_name"] = if self.client == "gemini-cli" { "AfterTool" } else { "PostToolUse" }.into();
        event["tool_response"] = response;
        assert_eq!(self.send(booth, event), None);
    }

    /// Whether the call may run. If so, it ends with this response.
    pub fn runs_with(&self, booth: &Booth, event: Value, response: Value) -> bool {
        let runs = self.send(booth, &event).is_none();
        if runs {
            self.finish(booth, &event, response);
        }
        runs
    }

    pub fn runs(&self, booth: &Booth, tool: &str, input: Value) -> bool {
        self.runs_with(booth, self.before(tool, input), "done".into())
    }

    pub fn runs_line(&self, booth: &Booth, command: &str) -> bool {
        self.runs_with(booth, self.line(command), "done".into())
    }
}

/// No opinion is exit 0 with no output, and the only other thing that a hook says is a denial.
pub fn denial(hook: Child) -> Option<String> {
    let Output { status, stdout, stderr } = hook.wait_with_output().unwrap();
    let [stdout, stderr] = [stdout, stderr].map(|text| String::from_utf8(text).unwrap());
    match (status.code(), stdout.is_empty(), stderr.is_empty()) {
        (Some(0), true, true) => None,
        (Some(0), false, true) if stdout.contains(r#":"deny""#) || stdout.contains(r#""cancel":true"#) => Some(stdout),
        (Some(2), true, false) => Some(stderr),
        _ => panic!("the hook gave {status}: {stdout}{stderr}"),
    }
}
