//! Servers from text that the user has pasted.

use toolbooth_api::{AddServer, Error, NewLaunch, PastedServers, ReadPasted, Result};
use toolbooth_clients::Pasted;

pub async fn read_pasted(ReadPasted { text, name, values }: ReadPasted) -> Result<PastedServers> {
    let home = std::env::home_dir().unwrap_or_default();
    let reading = move || toolbooth_clients::read_pasted(&text, name.trim(), &home, &values);
    let paste = tokio::task::spawn_blocking(reading).await.map_err(Error::failed)??;
    let request = |(name, server)| match server {
        Pasted::Remote { url, headers } => AddServer::new(name, NewLaunch::Remote { url, headers }),
        Pasted::Local { command, variables: env, directory: cwd } => {
            AddServer { cwd, ..AddServer::new(name, NewLaunch::Local { command, env }) }
        }
    };
    Ok(PastedServers { servers: paste.servers.into_iter().map(request).collect(), blanks: paste.blanks })
}
