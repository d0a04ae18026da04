//! The clients' entries as the user is shown them, and the text of a new one.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::SystemTime;

use toolbooth_api::{ClientEntry, ClientList, GetSnippets, LastConnected, Result, Selection, Snippet};
use toolbooth_catalogue::Server;
use toolbooth_clients::{Clients, Source};
use toolbooth_store::Launch;

use crate::clients::files::{launcher, marker, note_secrets, reading};
use crate::clients::{WARNING, marks, source};
use crate::start::setup;
use crate::state::Servers;

/// `worded` fits a message to whoever reads it.
pub async fn list(
    servers: &Arc<Servers>,
    clients: &Clients,
    selection: Selection,
    worded: fn(String) -> String,
) -> Result<ClientList> {
    let known: Vec<_> = servers.catalogue.registry().servers.values().cloned().collect();
    note_secrets(servers, clients, &selection).await;
    let shared = servers.clone();
    let list = reading(clients, move |clients| {
        // Listing works on a full disk too.
        let _ = clients.remember_variables();
        let mut files = clients.list_explaining(&selection, &|own| Some(worded(marks::explain(&shared, own))))?;
        for entry in files.iter_mut().flat_map(|file| &mut file.entries) {
            follow(entry, &known);
            entry.reason = entry.reason.take().map(worded);
        }
        let last = |client: &String, server: &String| {
            let id = &known.iter().find(|known| known.name == *server)?.id;
            let modified = marker(&shared.catalogue.home, id, client).metadata().ok()?.modified().ok()?;
            let time = modified.duration_since(SystemTime::UNIX_EPOCH).ok()?.as_millis().try_into().ok()?;
            Some(LastConnected { client: client.clone(), server: server.clone(), time })
        };
        let entries = files.iter().flat_map(|file| file.entries.iter().map(move |entry| (&file.client, &entry.server)));
        let pairs: BTreeSet<_> = entries.collect();
        let connected = pairs.into_iter().filter_map(|(client, server)| last(client, server.as_ref()?)).collect();
        Ok(ClientList { files, projects: clients.projects(), connected })
    });
    let list = list.await?;
    servers.catalogue.warn(WARNING, None);
    Ok(list)
}

/// An entry without a command of its own reaches what its server does, and nothing once that server is removed.
fn follow(entry: &mut ClientEntry, servers: &[Arc<Server>]) {
    let fix = match &entry.server {
        Some(name) if entry.target.is_empty() && !entry.elsewhere => {
            match servers.iter().find(|server| server.name == *name).map(|server| &server.launch) {
                Some(Launch::Local { command, .. }) => return entry.target = command.join(" "),
                Some(Launch::Remote { url, .. }) => return entry.target.clone_from(url),
                None => "Restore the entry, or add a server of that name.",
            }
        }
        // It uses the proxy URL, which holds its server's id.
        None if entry.protected && !servers.iter().any(|server| entry.target.contains(&server.id)) => {
            "Take the entry out of the file, or give it another server's URL and token."
        }
        _ => return,
    };
    (entry.protected, entry.orphaned) = (false, true);
    entry.reason = Some(format!("Its server was removed from Toolbooth, so it reaches nothing. {fix}"));
}

pub async fn snippets(servers: &Arc<Servers>, GetSnippets { server }: GetSnippets) -> Result<Vec<Snippet>> {
    let server = servers.catalogue.registry().server(&server)?;
    let source = source(servers, &server).await;
    let note = match (setup(&server, &source, &None, false), &source, &server.launch) {
        (Err(obstacle), ..) => Some(format!("This may not work yet. {obstacle}")),
        (_, Source::Entry(entry), Launch::Local { command, .. }) if !entry.is_just(command) => {
            let names = entry.variable_names().join(", ");
            let what = if names.is_empty() { "command and folder".into() } else { format!("variables ({names})") };
            Some(format!("The server gets its {what} from its entry in {}, so keep that entry.", entry.path))
        }
        _ => None,
    };
    let snippets = toolbooth_clients::snippets(&launcher(servers)?, &server.name).into_iter();
    Ok(snippets
        .map(|own| Snippet { client: own.client, place: own.place, text: own.text, note: note.clone() })
        .collect())
}
