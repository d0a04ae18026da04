//! `server sandbox`: confining a server, and showing what it is confined to.

use anyhow::{Result, ensure};
use clap::Args;
use toolbooth_api::{
    ChangeSandbox, GetSandbox, Permission, PermissionKind, ProposeSandbox, Proposed, RemoveSandbox, RestartInSandbox,
    Sandbox, SandboxProposal, SandboxState,
};

use crate::context::surroundings;
use crate::output::{self, quoted};
use crate::{Context, clients};

#[derive(Args)]
#[command(
    after_help = "With no option, it proposes folders and hosts from the server's command and history. Once the \
    server is confined, the options add to what it has, and may repeat."
)]
pub struct Arguments {
    server: String,
    /// Let it read this folder or file
    #[arg(long, value_name = "DIR")]
    read: Vec<String>,
    /// Let it read and change this folder or file
    #[arg(long, value_name = "DIR")]
    write: Vec<String>,
    /// Let it reach this host; without a port, on 80 and 443. `*.example.com` and `*` are patterns
    #[arg(long, value_name = "HOST[:PORT]")]
    host: Vec<String>,
    /// Let it see this variable of its client's; it always gets those that its entry sets
    #[arg(long, value_name = "NAME")]
    env: Vec<String>,
    /// Take this folder, host or variable away
    #[arg(long, value_name = "WHAT")]
    remove: Vec<String>,
    /// Take it out of its sandbox, and delete the caches in its private home
    #[arg(long, conflicts_with_all = ["read", "write", "host", "env", "remove"])]
    off: bool,
    /// End its running processes too, if their clients have called since the gateway started; clients stay connected
    #[arg(long)]
    restart: bool,
    /// Show its sandbox or the proposal, and change nothing
    #[arg(long, visible_alias = "dry-run", conflicts_with_all = ["read", "write", "host", "env", "remove", "off", "restart"])]
    show: bool,
}

pub async fn run(context: &Context, arguments: Arguments) -> Result<()> {
    let Arguments { server, read, write, host, env, remove, off, restart, show } = arguments;
    let kinds = [
        (PermissionKind::Read, read),
        (PermissionKind::Write, write),
        (PermissionKind::Host, host),
        (PermissionKind::Variable, env),
    ];
    let mut add: Vec<_> = kinds
        .into_iter()
        .flat_map(|(kind, values)| values.into_iter().map(move |value| Permission { kind, value }))
        .collect();
    let propose = || context.call(ProposeSandbox { server: server.clone(), surroundings: surroundings() });
    let mut sandbox = context.call(GetSandbox { server: server.clone() }).await?;
    let is_named = !add.is_empty() || !remove.is_empty();
    // `--restart` alone follows `--off` too, and must not turn the sandbox on again.
    let turns_on = sandbox.state == SandboxState::Off && !off && !show && (!add.is_empty() || !is_named && !restart);
    let mut registries = None;
    if turns_on {
        let mut proposal = propose().await?;
        let is_registry = |proposed: &Proposed| proposed.essential && proposed.permission.kind == PermissionKind::Host;
        // Its cache starts empty, so it would not even start without its registry.
        proposal.proposed.retain(|proposed| !is_named || is_registry(proposed));
        if !is_named && !context.json {
            print_proposal(&proposal);
            ensure!(clients::ask("Confine it to these?") != Some(false), "Nothing was changed.");
        }
        let hosts = proposal.proposed.iter().filter(|proposed| is_registry(proposed));
        registries = Some(hosts.map(|proposed| proposed.permission.value.clone()).collect());
        let proposed = proposal.proposed.into_iter().map(|proposed| proposed.permission);
        add.extend(proposed.filter(|one| !add.iter().any(|own| own.value == one.value)).collect::<Vec<_>>());
    }
    let (was_on, changes) = (sandbox.state != SandboxState::Off, turns_on || is_named);
    if off {
        sandbox = context.call(RemoveSandbox { server: server.clone() }).await?;
    } else if changes {
        let request = ChangeSandbox { server: server.clone(), add, remove, registries, surroundings: surroundings() };
        sandbox = context.call(request).await?;
    }
    if restart {
        sandbox = context.call(RestartInSandbox { server: server.clone() }).await?;
    }
    let wants_more = sandbox.obstacle.is_none() && (show || sandbox.fault.is_some());
    let proposal =
        if wants_more { propose().await? } else { SandboxProposal { proposed: Vec::new(), advice: Vec::new() } };
    if context.json {
        let mut row = serde_json::to_value(&sandbox)?;
        row["proposal"] = serde_json::to_value(proposal.proposed)?;
        row["advice"] = proposal.advice.into();
        for (shown, blocked) in row["blocked"].as_array_mut().into_iter().flatten().zip(&sandbox.blocked) {
            shown["time"] = output::timestamp(blocked.time).into();
        }
        output::json([row])?;
    } else {
        print(&sandbox, restart);
        if off && was_on {
            output::say("The caches in its private home are deleted once it no longer runs there.");
        }
        let has_more = !proposal.proposed.is_empty() || !proposal.advice.is_empty();
        if has_more || show && wants_more && sandbox.state == SandboxState::Off {
            output::say("");
            print_proposal(&proposal);
        }
    }
    ensure!(
        !changes || sandbox.fault.is_none(),
        "The sandbox was saved, but `{server}` does not start in it. Give it what it needs, or take it out with --off."
    );
    ensure!(!restart || !sandbox.needs_restart, "A process of `{server}` was not restarted. Restart its client.");
    Ok(())
}

/// What follows a server's state in `server list`.
pub fn in_list(state: SandboxState) -> &'static str {
    match state {
        SandboxState::Off => "",
        SandboxState::Confined => ", confined",
        SandboxState::Partial => ", sandbox INCOMPLETE",
        SandboxState::Unenforceable => ", sandbox UNAVAILABLE",
    }
}

fn option(kind: PermissionKind) -> &'static str {
    match kind {
        PermissionKind::Read => "read",
        PermissionKind::Write => "write",
        PermissionKind::Host => "host",
        PermissionKind::Variable => "env",
    }
}

fn print_proposal(SandboxProposal { proposed, advice }: &SandboxProposal) {
    let row = |Proposed { permission, why, .. }: &Proposed| {
        [format!("--{} {}", option(permission.kind), quoted(&permission.value)), why.clone()]
    };
    let empty = "Its command and its history name no folder and no host, so it would get none.";
    if !proposed.is_empty() || advice.is_empty() {
        output::table(["PROPOSED", "WHY"], proposed.iter().map(row), empty);
    }
    advice.iter().for_each(|sentence| output::line(sentence));
    if !advice.is_empty() {
        output::say("Give a folder with --write DIR or --read DIR.");
    }
}

fn print(sandbox: &Sandbox, has_restarted: bool) {
    let command = format!("toolbooth server sandbox {}", quoted(&sandbox.server));
    output::line(&format!("`{}`: {}", sandbox.server, sandbox.summary));
    for Permission { kind, value } in &sandbox.permissions {
        let missing = if sandbox.missing.contains(value) { "  (gone or now a link, so left out)" } else { "" };
        output::line(&format!("  {:8} {value}{missing}", option(*kind)));
    }
    sandbox.withheld.iter().for_each(|path| output::line(&format!("  hidden   {path}")));
    sandbox.runtime.iter().for_each(|path| output::line(&format!("  runtime  {path}")));
    let sentences = [&sandbox.warning, &sandbox.kept, &sandbox.obstacle].into_iter().flatten();
    sentences.chain(&sandbox.gaps).for_each(|sentence| output::say(&format!("\n{sentence}")));
    if sandbox.needs_restart && !has_restarted {
        output::line(&format!("  {command} --restart"));
    }
    if !sandbox.blocked.is_empty() {
        output::say("");
        let row = |blocked: &toolbooth_api::BlockedHost| {
            [blocked.host.clone(), output::local_time(blocked.time), format!("{command} --host {}", blocked.host)]
        };
        output::table(["BLOCKED", "LAST TRIED", "TO ALLOW IT"], sandbox.blocked.iter().map(row), "");
    }
    sandbox.fault.iter().for_each(|fault| output::warn(fault));
}
