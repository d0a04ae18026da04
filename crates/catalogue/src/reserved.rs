//! The policies that always exist: `@all`, which every call must get past, and `@builtin`, for clients' own tools.

use toolbooth_risk::Preset;
use toolbooth_store::{Catalogue as Stored, PolicyRow};

pub struct Reserved {
    pub name: &'static str,
    /// No other policy's id is a word.
    pub id: &'static str,
    /// The setting with the id of the server that bore the name before it was reserved. Its entries still say so.
    pub namesake: &'static str,
    /// Of its first revision.
    pub summary: &'static str,
    first: fn() -> String,
}

pub const ALL: Reserved =
    Reserved { name: "@all", id: "all", namesake: "all.namesake", summary: "no rules", first: || NO_RULES.into() };
pub const BUILTIN: Reserved = Reserved {
    name: "@builtin",
    id: "builtin",
    namesake: "builtin.namesake",
    summary: "the Balanced preset",
    first: || builtin_preset(Preset::Balanced),
};
pub const RESERVED: [&Reserved; 2] = [&ALL, &BUILTIN];

const NO_RULES: &str = r#"// Rules for every server. A call must get past these and its server's own.
{
  "version": "1",
  "default": "allow"
}
"#;

/// Its limits are far above what a team of subagents needs, so only a runaway meets them.
pub fn builtin_preset(preset: Preset) -> String {
    let limit =
        |max| format!(r#"{{ "rate_limit": {{ "max": {max}, "window": 60, "scope": "session", "exceeded": "ask" }} }}"#);
    let only_reads = r#"{
      "action": "ask",
      "allow_if": [{ "conditions": [{ "path": "effects.only_reads", "op": "eq", "value": true }] }]
    }"#;
    let (about, shell, write) = match preset {
        Preset::Strict => {
            ("What provably only reads runs. Changes ask.", only_reads.into(), r#"{ "action": "ask" }"#.into())
        }
        _ => ("Calls run unless they have a hazard, and are limited for each run of an agent.", limit(300), limit(300)),
    };
    let mode = match preset {
        Preset::Observe => "\n  \"mode\": \"observe\", // Nothing is stopped: the history shows what would have been.",
        _ => "",
    };
    let fetch = limit(120);
    format!(
        r#"// The {preset} preset, for the tools that clients bring themselves. Edit it freely.
{{
  "version": "1",{mode}
  "default": "allow",
  "guards": {{ "loop": "ask", "secrets": "ask", "flow": "ask" }},
  "tools": {{
    // {about}
    "shell": {shell},
    "write": {write},
    "fetch": {fetch},
    "read": {{}},
    "search": {{}},
    // Plans, subagents, and the tools of servers that are not protected.
    "other": {{}}
  }}
}}
"#
    )
}

/// What a start has changed in memory, and has yet to store.
pub struct Unstored {
    pub reserved: &'static Reserved,
    /// The policy that had the name, with its new one. Its server, if it has one, has the same.
    pub renamed: Option<PolicyRow>,
    pub server_id: Option<String>,
}

impl Reserved {
    /// Adds the policy if it is missing. That needs no write, so it exists on a full disk too.
    pub fn ensure(&'static self, stored: &mut Stored) -> Option<Unstored> {
        let Self { name, id, .. } = *self;
        if stored.policies.iter().any(|(row, _)| row.id == id) {
            return None;
        }
        let is_free = |name: &String| stored.policies.iter().all(|(row, _)| row.name != *name);
        let free =
            std::iter::once(format!("_{id}")).chain((2_u32..).map(|number| format!("_{id}-{number}"))).find(is_free)?;
        let namesake = stored.policies.iter_mut().map(|(row, _)| row).find(|row| row.name == name);
        let renamed = namesake.map(|row| {
            row.name.clone_from(&free);
            row.clone()
        });
        let server_id = stored.servers.iter_mut().find(|server| server.name == name).map(|server| {
            server.name = free;
            server.id.clone()
        });
        stored.settings.extend(server_id.clone().map(|id| (self.namesake.into(), id)));
        let row = PolicyRow { id: id.into(), name: name.into(), file: format!("{id}.json"), revision: 1 };
        stored.policies.push((row, (self.first)().into()));
        Some(Unstored { reserved: self, renamed, server_id })
    }
}
