//! The Protections screen, and a shell line tried there.

use std::path::PathBuf;

use toolbooth_api::{Error, GetProtections, Objection, Protections, Result, TryShellLine};

use super::imagined::Imagined;
use super::{Context, Routes, team};
use crate::host::layer;

pub fn routes(routes: &mut Routes) {
    routes.add(get);
    routes.add(try_line);
}

async fn get(gateway: Context, _: GetProtections) -> Result<Protections> {
    let protections = toolbooth_explain::protections(&gateway.catalogue, gateway.team.layer().as_deref()).await?;
    Ok(Protections { team: team::described(&gateway), ..protections })
}

async fn try_line(gateway: Context, TryShellLine { line, folder }: TryShellLine) -> Result<Vec<Objection>> {
    let all = gateway.catalogue.registry().all();
    let home = std::env::home_dir().unwrap_or_default();
    let folder = match folder.trim().strip_prefix('~') {
        Some(rest) => home.join(rest.trim_start_matches(['/', '\\'])),
        None => PathBuf::from(folder.trim()),
    };
    if !folder.is_absolute() {
        return Err(Error::invalid("Choose the folder that the line would run in."));
    }
    let arguments = &serde_json::json!({"command": line}).to_string();
    let imagined = Imagined { client: String::new(), project: Some(folder), tool: "shell", arguments };
    let (call, case) = imagined.gather(&gateway, &all, layer(&gateway.catalogue, &all)).await;
    let judgement = gateway.checkpoint.try_out(&call, &case, None);
    Ok(toolbooth_explain::objections(&all.policy, gateway.team.layer().as_deref(), &case.reading.findings, judgement))
}
