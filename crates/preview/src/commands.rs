//! The scope `command`: commands that start alike.

use std::collections::BTreeSet;

use serde_json::{Value, json};
use toolbooth_effects::{Access, Action};
use toolbooth_policy::shell_commands;
use toolbooth_risk::Role;

use super::arguments::{Argument, Arguments, plain};
use super::scope::{Scope, covering, on_effects};
use super::subject::Subject;

const MOST_STARTS: usize = 4;
/// Programs whose arguments choose what runs.
const RUN_ANYTHING: &str = "sh bash zsh dash ksh fish csh tcsh pwsh powershell cmd eval source . xargs trap sudo doas su \
    env exec command builtin nohup nice time timeout watch setsid stdbuf busybox find ssh npx uvx bunx pnpx pipx python \
    pypy node tsx ts-node deno perl ruby php lua awk gawk sed osascript java rscript open xdg-open start chroot flock \
    strace gdb parallel tmux screen vi vim nvim emacs less man tar zip rsync sqlite psql mysql";
/// Programs that do so unless a subcommand comes first.
const HAVE_SUBCOMMANDS: &str = "git gh cargo go npm pnpm yarn bun uv pip poetry docker podman kubectl make just gradle \
    mvn dotnet bundle terraform aws gcloud az brew apt systemctl";
/// Subcommands that do so unless a name comes next.
const RUNNERS: &str = "run exec x dlx tool compose config submodule rebase bisect";
/// Arguments that do not change what a command does.
const REMARKS: &[&str] = &["description", "explanation", "reason", "timeout", "timeoutms"];

pub fn scope(subject: &Subject, arguments: &Arguments) -> Option<Scope> {
    let given: Vec<_> = arguments.with_role(Role::Command).collect();
    let (mut starts, mut last, mut runs_more, mut writes) = (BTreeSet::new(), None, false, false);
    for effect in &subject.reading.effects {
        match &effect.action {
            // What a script runs has the place of the command that runs it.
            Action::Command { .. } if last.replace(&effect.span) == Some(&effect.span) => runs_more = true,
            Action::Command { words, is_resolved: true } => {
                starts.insert(shlex::try_join(start(words)?.iter().map(String::as_str)).ok()?);
            }
            Action::Command { .. } => return None,
            Action::Path { access, .. } => writes |= matches!(access, Access::Write | Access::Delete),
            _ => {}
        }
    }
    (!given.is_empty() && (1..=MOST_STARTS).contains(&starts.len())).then_some(())?;
    let listed: Vec<_> = starts.iter().map(|start| format!("`{start}`")).collect();
    let label = format!("commands that start with {}", listed.join(" or "));
    let mut scope = on_effects("command", label, "commands", "command_is", json!(starts));
    // Among the effects, what a command itself writes or runs looks like a redirection or a further command. So a yes
    // for such a one is for lines of plain words only.
    let mut conditions = if runs_more || writes {
        given.iter().all(|line| shell_commands(&line.text()).is_ok()).then_some(())?;
        covering(arguments, &given, |_| false, "command_is", json!(starts))?
    } else {
        let no_writes = json!({"path": "effects.writes.*", "op": "exists", "value": false});
        scope.conditions.as_array()?.iter().cloned().chain([no_writes]).collect()
    };
    conditions.extend(the_rest_unchanged(arguments, &given)?);
    scope.conditions = conditions.into();
    Some(scope)
}

/// The folder, the environment, the input and further words all change what a command does.
fn the_rest_unchanged(arguments: &Arguments, given: &[&Argument]) -> Option<Vec<Value>> {
    let mut conditions = Vec::new();
    let top = |path: &str| path.split('.').nth(1).map(String::from);
    let mut others: BTreeSet<_> = arguments.tree.as_object()?.keys().cloned().collect();
    for declared in &arguments.declared {
        others.insert(top(declared.path.as_deref()?)?);
    }
    for argument in given {
        // One that is nested has neighbours which this would not pin.
        others.remove(argument.path.trim_end_matches(".*").strip_prefix("args.").filter(|key| !key.contains('.'))?);
    }
    for key in others.into_iter().filter(|key| !REMARKS.contains(&plain(key).as_str())) {
        conditions.push(match arguments.tree.get(&key).filter(|value| !value.is_null()) {
            Some(value) => json!({"path": format!("args.{key}"), "op": "eq", "value": value}),
            None => json!({"path": format!("args.{key}"), "op": "exists", "value": false}),
        });
    }
    Some(conditions)
}

/// The words that say what a command is: `git status`, `npm run lint`, `ls`.
fn start(words: &[String]) -> Option<&[String]> {
    let is_among = |list: &str, word: &str| {
        let name = word.rsplit(['/', '\\']).next().unwrap_or(word).to_lowercase();
        let bare =
            name.trim_end_matches(".exe").trim_end_matches(|letter: char| letter.is_ascii_digit() || letter == '.');
        list.split(' ').any(|known| known == name || known == bare)
    };
    let mut list = HAVE_SUBCOMMANDS;
    for (at, word) in words.iter().enumerate() {
        if is_among(RUN_ANYTHING, word) || word == "export" || word.starts_with(['-', '+']) {
            return None;
        }
        if !is_among(list, word) && !is_among(HAVE_SUBCOMMANDS, word) {
            return words.get(..=at);
        }
        list = RUNNERS;
    }
    None
}
