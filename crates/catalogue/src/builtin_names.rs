//! Rules that name a built-in tool as a client does, and so stop nothing.

use toolbooth_hooks::policy_tool_for;
use toolbooth_policy::{Diagnostic, Policy};

/// Clients' names that servers hardly use, beside those with a capital. `write_file` may well mean a server's tool.
const TELLING: [&str; 8] = [
    "bash",
    "powershell",
    "run_shell_command",
    "run_in_terminal",
    "apply_patch",
    "webfetch",
    "websearch",
    "google_web_search",
];

/// `only_builtin` says that the policy governs no server.
pub fn misnamed_builtins(policy: &Policy, only_builtin: bool) -> Vec<Diagnostic> {
    let is_telling = |name: &str| only_builtin || name.starts_with(char::is_uppercase) || TELLING.contains(&name);
    policy.check_builtin_names(|name| policy_tool_for(name).filter(|_| is_telling(name)))
}
