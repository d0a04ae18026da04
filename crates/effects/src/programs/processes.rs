//! Listing and ending processes, and showing their environment.

use super::run::{Handler, Run};
use crate::Hazard;
use crate::names::Names;
use crate::reader::{Reader, command_target};
use crate::shell::Stream;
use crate::site::Site;
use crate::word::{MANY_PROCESSES, is_mark, joined, shown};

pub const HANDLERS: &[(&str, Handler)] =
    &[("kill", kill), ("pkill", pkill), ("pgrep", pgrep), ("ps", ps), ("printenv", environment)];

/// Programs that much besides the agent's own work runs under.
static SHARED: Names = Names::new(
    "node nodejs bun deno npm npx pnpm yarn python python2 python3* ruby java php perl dotnet go cargo bash sh zsh \
     fish ssh sshd ssh-agent gpg-agent tmux screen git docker* containerd podman postgres* mysql* mariadb* mongo* \
     redis* nginx apache* httpd *chrome* chromium* firefox* safari brave* electron code code-* cursor* vim nvim \
     emacs idea* zed slack zoom* claude* codex gemini opencode toolbooth* systemd* init launchd xorg xwayland gnome* \
     kde* plasma* finder dock windowserver terminal iterm* explorer* server dev test app",
);

/// Whether a name would pick processes that are not the agent's. With `is_line`, it is sought in whole command lines.
pub fn is_broad(pattern: &str, is_line: bool) -> bool {
    pattern.split('|').any(|choice| {
        let name = choice.to_lowercase().replace(['[', ']', '^', '$', '\\', '(', ')'], "").replace(".*", "");
        let name = name.trim().trim_end_matches(".exe");
        name.len() < 3 || SHARED.has(name) && (!is_line || !name.contains(' ') || name == "google chrome")
    })
}

fn picks_broadly(run: &Run) -> bool {
    let names = run.operands();
    let is_unknown = |text: &str| text.chars().all(is_mark);
    names.is_empty() && !run.has("-P --parent -F --pidfile -g -l")
        || names
            .iter()
            .any(|name| is_unknown(&name.text) || is_broad(&name.text, run.has("-f --full")) && !run.has("-P --parent"))
}

fn pkill(reader: &mut Reader, run: &Run) -> Stream {
    reader.out.only_reads = false;
    if picks_broadly(run) && !run.has("-0") {
        let names = joined(run.operands());
        let deed = if names.is_empty() {
            "ends all of a user's programs".into()
        } else {
            format!("ends every program named {}, whoever started it", shown(&names))
        };
        reader.flag(Hazard::System, &deed, command_target(format!("pkill {names}").trim()));
    }
    Stream::Nothing
}

fn pgrep(_: &mut Reader, run: &Run) -> Stream {
    Stream::Processes { is_broad: picks_broadly(run) }
}

fn ps(_: &mut Reader, run: &Run) -> Stream {
    Stream::Processes { is_broad: !run.has("-p --pid --ppid") }
}

fn kill(reader: &mut Reader, run: &Run) -> Stream {
    reader.out.only_reads = false;
    // The first word may be a signal, and `-1` is one.
    let ends_all = run.words.iter().enumerate().any(|(at, word)| word.text == "1" || word.text == "-1" && at > 0);
    if run.words.first().is_some_and(|signal| signal.text == "-0" || signal.text == "-l") {
        return Stream::Unknown;
    }
    if ends_all || run.words.iter().any(|word| word.text.contains(MANY_PROCESSES)) {
        let target = reader.this_call();
        let deed = if ends_all {
            "ends all of your programs"
        } else {
            "ends every program that fits a broad name, whoever started it"
        };
        reader.flag(Hazard::System, deed, target);
    }
    Stream::Nothing
}

/// The agent has its own environment already, but a server's or a container's holds that service's keys.
pub fn environment(reader: &mut Reader, run: &Run) -> Stream {
    let names = joined(run.operands()).to_lowercase();
    let is_wanted = names.is_empty() || ["key", "token", "secret", "password"].iter().any(|word| names.contains(word));
    if is_wanted && matches!(reader.scope.site, Site::Host(_) | Site::Container(_)) {
        reader.shows_secret("shows the keys among the environment variables", "printenv");
    }
    if names.is_empty() { Stream::Environment } else { Stream::Unknown }
}
