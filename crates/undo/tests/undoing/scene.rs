//! A project, a store beside it, and calls that are shell lines.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use toolbooth_undo::{Left, Limits, Plan, RecordId, Request, Scope, Store, Target};

pub const PATIENCE: Duration = Duration::from_secs(60);

pub struct Scene {
    pub home: PathBuf,
    pub project: PathBuf,
    pub store: Store,
    pub limits: Limits,
    calls: Cell<i64>,
    scratch: tempfile::TempDir,
}

/// Each path's mode, and its text or target.
pub type Tree = BTreeMap<PathBuf, (u32, String)>;

impl Scene {
    pub fn new(setup: &str) -> Self {
        let scratch = tempfile::tempdir().unwrap();
        let home = scratch.path().canonicalize().unwrap();
        let project = home.join("project");
        std::fs::create_dir(&project).unwrap();
        let store = Store::open(&home.join("state/undo"), Some(&home)).unwrap();
        let limits = Limits { total: 1 << 30, file: 2 << 20, free: 0, age: Duration::from_secs(3600) };
        let scene = Self { home, project, store, limits, calls: Cell::new(0), scratch };
        scene.sh(setup);
        scene
    }

    /// With one commit of `a` and `b`, on `main`.
    pub fn repository(setup: &str) -> Self {
        Self::new(&format!("git init -q -b main; echo 1 > a; echo 2 > b; git add .; git commit -qm one; {setup}"))
    }

    pub fn reopened(self) -> Self {
        let Self { home, project, store, limits, calls, scratch } = self;
        drop(store);
        Self {
            store: Store::open(&home.join("state/undo"), Some(&home)).unwrap(),
            home,
            project,
            limits,
            calls,
            scratch,
        }
    }

    #[track_caller]
    pub fn sh(&self, line: &str) -> String {
        let mut shell = Command::new("sh");
        shell.args(["-ec", line]).current_dir(&self.project).env_clear().env("PATH", std::env::var_os("PATH").unwrap());
        for who in ["AUTHOR", "COMMITTER"] {
            shell.env(format!("GIT_{who}_NAME"), "Ann").env(format!("GIT_{who}_EMAIL"), "ann@example.test");
        }
        let done = shell.env("HOME", &self.home).env("GIT_CONFIG_NOSYSTEM", "1").output().unwrap();
        assert!(done.status.success(), "{line}: {}", String::from_utf8_lossy(&done.stderr));
        String::from_utf8_lossy(&done.stdout).trim_end().into()
    }

    pub fn whole(&self) -> Scope {
        Scope { targets: vec![Target { path: self.project.clone(), is_recursive: true }], ..Scope::default() }
    }

    /// As for a file tool.
    pub fn naming(&self, names: &[&str]) -> Scope {
        let targets = names.iter().map(|name| Target { path: self.project.join(name), is_recursive: false });
        Scope { targets: targets.collect(), is_exact: true, ..Scope::default() }
    }

    /// Returns the call's number and its record.
    pub fn begin(&self, scope: &Scope) -> (i64, RecordId) {
        self.calls.set(self.calls.get() + 1);
        let before = self.store.snapshot(scope, &self.limits, PATIENCE).unwrap();
        (self.calls.get(), self.store.begin(self.calls.get(), "run", &before).unwrap())
    }

    pub fn end(&self, record: RecordId) {
        self.store.end(record, &self.limits, Default::default(), || true).unwrap();
    }

    #[track_caller]
    pub fn call_in(&self, scope: &Scope, line: &str) -> i64 {
        let (call, record) = self.begin(scope);
        self.sh(line);
        self.end(record);
        call
    }

    #[track_caller]
    pub fn call(&self, line: &str) -> i64 {
        self.call_in(&self.whole(), line)
    }

    pub fn request(&self, call: i64) -> Request {
        Request { records: vec![self.store.call(call).unwrap().unwrap()], ..Request::default() }
    }

    pub fn plan(&self, request: &Request) -> Plan {
        self.store.plan(request, &self.limits).unwrap()
    }

    /// Returns what was left.
    pub fn carry_out(&self, request: &Request) -> Vec<(String, Left)> {
        let mut plan = self.plan(request);
        self.store.apply(&mut plan, &self.limits).unwrap();
        let left = plan.outcomes.into_iter().filter_map(|outcome| Some((self.name(&outcome.step.path), outcome.left?)));
        left.collect()
    }

    pub fn undo(&self, call: i64) -> Vec<(String, Left)> {
        self.carry_out(&self.request(call))
    }

    pub fn undo_all(&self) -> Vec<(String, Left)> {
        self.carry_out(&Request { records: self.store.session("run", None).unwrap(), ..Request::default() })
    }

    pub fn redo(&self) -> Vec<(String, Left)> {
        self.carry_out(&Request { records: vec![self.store.last_undo().unwrap().unwrap()], ..Request::default() })
    }

    pub fn changed(&self, call: i64) -> Vec<String> {
        let changes = self.store.changes(self.store.call(call).unwrap().unwrap().id).unwrap();
        changes.iter().filter(|change| !change.is_condition()).map(|change| self.name(&change.path)).collect()
    }

    fn name(&self, path: &Path) -> String {
        path.strip_prefix(&self.project).unwrap_or(path).display().to_string()
    }

    /// Without git's own folder.
    pub fn tree(&self) -> Tree {
        let (mut tree, mut open) = (Tree::new(), vec![self.project.clone()]);
        while let Some(path) = open.pop() {
            let Ok(found) = path.symlink_metadata() else { continue };
            let held = if found.is_dir() {
                open.extend(path.read_dir().unwrap().map(|it| it.unwrap().path()).filter(|it| !it.ends_with(".git")));
                Vec::new()
            } else if found.is_symlink() {
                path.read_link().unwrap().into_os_string().into_encoded_bytes()
            } else {
                std::fs::read(&path).unwrap()
            };
            let held = if held.len() > 200 { blake3::hash(&held).to_string() } else { held.escape_ascii().to_string() };
            tree.insert(path, (found.mode(), held));
        }
        tree
    }

    /// Whether any of the store's files holds the text.
    pub fn holds(&self, text: &str) -> bool {
        !self.sh(&format!("grep -rlaF {text} ../state || true")).is_empty()
    }
}

pub fn left(name: &str, why: Left) -> (String, Left) {
    (name.into(), why)
}
