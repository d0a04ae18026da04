//! Which methods can loosen something. The lock and the guard on shell commands both follow from this one table.
//!
//! What it does not name is guarded, so a new method or command is safe until someone has thought about it.

/// Who may call a method while the lock is on. The desktop app may call them all.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Access {
    /// Anyone. The method only reads or tightens, or else refuses by itself what would loosen.
    Open,
    /// Anyone, once the user has confirmed the request in the app.
    Confirmed,
    /// The method is how the app confirms, or it shows the text of saved files.
    AppOnly,
}

const APP_ONLY: [&str; 3] = ["lock.answer", "lock.confirm", "undo.diff"];

/// Each open method, with the commands that do nothing but the harmless things that it does.
pub const OPEN: &[(&str, &[&str])] = &[
    ("status", &["status"]),
    ("stop", &[]),
    ("subscribe", &[]),
    ("doctor", &["doctor"]),
    ("pause", &["pause"]),
    ("connections.list", &["connections"]),
    ("settings.list", &["config", "config list", "config get"]),
    ("servers.list", &["server list"]),
    ("servers.tools", &["server tools"]),
    ("servers.snippets", &["server snippet"]),
    ("servers.log", &["server log"]),
    ("servers.read_pasted", &[]),
    ("servers.preview", &[]),
    ("servers.preset_offers", &[]),
    ("clients.merge_lifts", &[]),
    ("servers.cancel", &[]),
    ("servers.refresh", &[]),
    ("servers.login", &[]),
    ("servers.await_login", &[]),
    ("sandbox.get", &[]),
    ("sandbox.propose", &[]),
    ("sandbox.change", &[]),
    ("sandbox.restart", &[]),
    ("record.get", &[]),
    ("record.text", &["server show"]),
    ("record.changes", &[]),
    ("record.recommend", &["policy recommend"]),
    ("policies.list", &["policy list"]),
    ("policies.get", &["policy show", "policy path"]),
    ("policies.check", &[]),
    ("policies.log", &["policy log"]),
    ("policies.explain", &["policy explain"]),
    ("policies.ready", &["policy ready"]),
    ("policies.entries", &["policy entry list"]),
    ("policies.diff", &["policy diff"]),
    ("policies.replay", &["policy replay"]),
    ("policies.learn", &["policy learn"]),
    ("policies.read_values", &[]),
    ("policies.preview", &[]),
    ("policies.read_count", &[]),
    ("protections.get", &[]),
    ("protections.try", &[]),
    ("policies.undo", &[]),
    ("policies.set", &[]),
    ("policies.edit", &[]),
    ("policies.convert", &[]),
    ("policies.restore", &[]),
    ("grants.list", &["grant list"]),
    ("clients.list", &["clients list", "clients project list"]),
    ("clients.hooks", &[]),
    ("clients.protect", &[]),
    ("clients.add_project", &[]),
    ("approvals.list", &["approvals", "approvals list", "approvals show"]),
    ("approvals.answer", &["approvals deny"]),
    ("passes.list", &["passes", "passes list", "pass", "pass list"]),
    ("passes.revoke", &[]),
    ("away.set", &[]),
    ("away.digest", &[]),
    ("away.dismiss", &[]),
    ("lock.set", &["lock on"]),
    ("lock.changes", &["lock", "lock status"]),
    ("lock.requests", &[]),
    ("history.list", &["history"]),
    ("history.get", &["history show"]),
    ("history.count", &[]),
    ("history.follow", &[]),
    ("history.values", &[]),
    ("history.overview", &["history summary"]),
    ("history.export", &["history export"]),
    ("history.verify", &["history verify"]),
    ("team.get", &["team", "team status"]),
    ("team.sync", &[]),
    ("team.set_password", &[]),
    ("undo.changes", &[]),
    ("undo.counts", &[]),
    ("undo.preview", &[]),
    ("setup.export", &[]),
    ("setup.preview", &[]),
    ("sessions.list", &["sessions"]),
    ("sessions.get", &["sessions show"]),
];

/// Harmless commands that need no gateway.
const LOCAL: [&str; 5] = ["demo", "demo-server", "classify", "completions", "policy check"];

impl Access {
    pub fn of(method: &str) -> Self {
        if OPEN.iter().any(|(open, _)| *open == method) {
            Self::Open
        } else if APP_ONLY.contains(&method) {
            Self::AppOnly
        } else {
            Self::Confirmed
        }
    }
}

/// The commands that an agent may run unasked, each as its words after `toolbooth`.
pub fn harmless_commands() -> impl Iterator<Item = &'static str> {
    OPEN.iter().flat_map(|(_, commands)| *commands).chain(&LOCAL).copied()
}
