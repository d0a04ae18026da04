//! An agent with hooks, whose shell lines really run in `~/shop`.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::io::Write;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Stdio};

use toolbooth_tests::*;

pub struct Scene {
    pub booth: Booth,
    pub project: PathBuf,
    calls: Cell<u32>,
}

/// Each path's mode, and its text or target.
pub type Tree = BTreeMap<PathBuf, (u32, String)>;

pub const REPOSITORY: &str = "git init -q -b main; git config user.name Ann; git config user.email ann@example.test
    echo one > a; echo .env > .gitignore; git add .; git commit -qm one; echo work >> a; echo PIN=1 > .env";

impl Scene {
    /// No hazard asks.
    pub fn new(setup: &str) -> Self {
        let booth = Booth::started();
        booth.set_policy("@all", &without_hazards());
        // Whatever the disk of this machine has left.
        booth.run(&["config", "set", "undo.free_megabytes", "0"]);
        let scene = Self { project: booth.folder("shop"), booth, calls: Cell::new(0) };
        scene.sh(setup);
        scene
    }

    #[track_caller]
    pub fn sh(&self, line: &str) -> String {
        let done = self.booth.other("sh").args(["-ec", line]).current_dir(&self.project).output().unwrap();
        assert!(done.status.success(), "{line}: {done:?}");
        String::from_utf8_lossy(&done.stdout).trim_end().into()
    }

    pub fn event(&self, tool: &str, input: Value) -> Value {
        let id = self.calls.replace(self.calls.get() + 1).to_string();
        json!({"hook_event_name": "PreToolUse", "session_id": "run", "cwd": self.project, "tool_name": tool, "tool_input": input, "tool_use_id": id})
    }

    pub fn line(&self, line: &str) -> Value {
        self.event("Bash", json!({"command": line}))
    }

    pub fn start(&self, event: &Value) -> Child {
        let mut hook = self.booth.command(&["hook", "claude-code"]);
        let mut hook = hook.current_dir(&self.project).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        hook.stdin.take().unwrap().write_all(event.to_string().as_bytes()).unwrap();
        hook
    }

    #[track_caller]
    pub fn before(&self, event: &Value) {
        assert_eq!(reply(self.start(event)), "", "{event}");
    }

    #[track_caller]
    pub fn after(&self, event: &Value) {
        let mut event = event.clone();
        (event["hook_event_name"], event["tool_response"]) = ("PostToolUse".into(), "".into());
        self.before(&event);
    }

    /// `line` plays the tool.
    #[track_caller]
    pub fn play(&self, event: &Value, line: &str) {
        self.before(event);
        self.sh(line);
        self.after(event);
    }

    /// Returns the call's id.
    #[track_caller]
    pub fn call(&self, line: &str) -> String {
        self.play(&self.line(line), line);
        self.newest("id")
    }

    pub fn newest(&self, field: &str) -> String {
        self.booth.rows(&["history", "--limit", "1"])[0][field].to_string().replace('"', "")
    }

    /// Whether it succeeded, and all that it printed, with the project written `~/shop`.
    pub fn undo(&self, words: &[&str]) -> (bool, String) {
        let done = self.booth.command(&["undo"]).args(words).current_dir(&self.project).output().unwrap();
        let text = String::from_utf8([done.stdout, done.stderr].concat()).unwrap();
        (done.status.success(), text.replace(self.booth.root.to_str().unwrap(), "~"))
    }

    #[track_caller]
    pub fn undoes(&self, words: &[&str]) -> String {
        let (is_whole, text) = self.undo(words);
        assert!(is_whole, "{words:?}: {text}");
        text
    }

    #[track_caller]
    pub fn fails(&self, words: &[&str], wanted: &str) {
        let (is_whole, text) = self.undo(words);
        assert!(!is_whole && text.contains(wanted), "{words:?}: wanted a failure with {wanted:?}, and got {text}");
    }

    pub fn restart(&mut self) {
        self.booth.kill();
        self.booth.start();
    }

    pub fn tree(&self) -> Tree {
        tree(&self.project)
    }
}

/// Empty unless the call is denied.
pub fn reply(hook: Child) -> String {
    let done = hook.wait_with_output().unwrap();
    assert!(done.status.success(), "{done:?}");
    String::from_utf8(done.stdout).unwrap()
}

/// Without git's own folder.
pub fn tree(top: &Path) -> Tree {
    let (mut tree, mut open) = (Tree::new(), vec![top.to_owned()]);
    while let Some(path) = open.pop() {
        let found = path.symlink_metadata().unwrap();
        let held = if found.is_dir() {
            open.extend(path.read_dir().unwrap().map(|entry| entry.unwrap().path()).filter(|it| !it.ends_with(".git")));
            String::new()
        } else if found.is_symlink() {
            path.read_link().unwrap().display().to_string()
        } else {
            std::fs::read_to_string(&path).unwrap()
        };
        tree.insert(path.strip_prefix(top).unwrap().into(), (found.mode(), held));
    }
    tree
}
