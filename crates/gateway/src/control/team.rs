//! Joining, syncing and leaving a team.

use toolbooth_api::{Error, GetTeam, JoinTeam, LeaveTeam, Result, SetTeamPassword, SyncTeam, Team};
use toolbooth_catalogue::misnamed_builtins;
use toolbooth_checkpoint::Team as Layer;
use toolbooth_explain::baseline;

use super::{Context, Routes};

const LONGEST_PASSWORD: usize = 1024;

pub fn routes(routes: &mut Routes) {
    routes.add(get);
    routes.add(join);
    routes.add(sync);
    routes.add(leave);
    routes.add(set_password);
}

pub fn described(gateway: &Context) -> Option<Team> {
    let mut team = gateway.team.describe()?;
    if let (Some(shown), Some(Layer::Baseline(layer))) = (&mut team.baseline, gateway.team.layer().as_deref()) {
        shown.rules = baseline::outline(&layer.policy);
        team.problems.extend(misnamed_builtins(&layer.policy, false).into_iter().map(|warning| {
            let help = warning.help.unwrap_or_default();
            format!("In the baseline, {}. Whoever publishes it should {help}.", warning.message)
        }));
    }
    if let Some(redis) = &mut team.redis {
        redis.problem = redis.problem.take().map(|problem| gateway.worded(problem));
    }
    Some(team)
}

async fn with_usage(gateway: &Context) -> Option<Team> {
    let usage = gateway.team.usage().await;
    let mut team = described(gateway)?;
    if let Some(redis) = &mut team.redis {
        redis.usage = usage;
    }
    Some(team)
}

async fn joined(gateway: &Context) -> Result<Team> {
    with_usage(gateway).await.ok_or_else(|| Error::not_found("The team was left meanwhile."))
}

fn name(team: Option<&Team>) -> String {
    team.and_then(|team| team.baseline.as_ref())
        .map_or("its team".into(), |baseline| format!("the team {}", baseline.name))
}

async fn get(gateway: Context, _: GetTeam) -> Result<Option<Team>> {
    Ok(with_usage(&gateway).await)
}

async fn join(gateway: Context, JoinTeam { source, key }: JoinTeam) -> Result<Team> {
    let before = gateway.team.describe();
    gateway.team.join(&source, &key).await?;
    let team = joined(&gateway).await?;
    if before.is_some() && name(before.as_ref()) != name(Some(&team)) {
        gateway.note(format!("left {}", name(before.as_ref())));
    }
    gateway.note(format!("joined {}", name(Some(&team))));
    Ok(team)
}

async fn sync(gateway: Context, _: SyncTeam) -> Result<Team> {
    gateway.team.sync().await?;
    joined(&gateway).await
}

async fn leave(gateway: Context, _: LeaveTeam) -> Result<()> {
    let before = gateway.team.describe();
    let left = gateway.team.leave().await;
    if before.is_some() && gateway.team.layer().is_none() {
        gateway.note(format!("left {}", name(before.as_ref())));
    }
    left
}

async fn set_password(gateway: Context, SetTeamPassword { password }: SetTeamPassword) -> Result<Team> {
    if password.len() > LONGEST_PASSWORD {
        return Err(Error::invalid(format!(
            "The password is longer than {LONGEST_PASSWORD} bytes. Give only the password."
        )));
    }
    gateway.team.set_password(&password).await?;
    joined(&gateway).await
}
