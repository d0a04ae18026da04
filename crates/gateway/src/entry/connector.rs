//! The socket of connectors and hooks. It can ask about calls and register a server, and nothing more: no answer to a question
//! and no change to a policy arrives this way.

use std::sync::Arc;
use std::time::Duration;

use tokio::time::timeout;
use toolbooth_api::{Error, Result, Surroundings};
use toolbooth_catalogue::{Server, check_name};
use toolbooth_checkpoint::Caller;
use toolbooth_clients::{Marks, without_secrets};
use toolbooth_mcp::checkpoint::{self as protocol, RelayEnd};
use toolbooth_mcp::link::{self, Hello, Lines, TOO_MANY, Visitor, Welcome};
use toolbooth_mcp::stream;
use toolbooth_os::{Reader, Stream, Writer, has_spare_descriptors};
use toolbooth_risk::secrets::in_entry;
use toolbooth_servers::{Setting, clients};
use toolbooth_store::Launch;

use super::attend::{Arrival, attend};
use super::{hook, relay};
use crate::Gateway;
use crate::host::Program;

const GREETING_PATIENCE: Duration = Duration::from_secs(30);

pub async fn serve(gateway: Arc<Gateway>, stream: Stream) {
    let has_room = has_spare_descriptors();
    let Ok(watched) = stream.watch() else { return };
    let (input, mut output) = stream.into_split();
    let mut input = Lines::new(input);
    if !has_room {
        return drop(link::send(&mut output, &[Welcome::Refused(TOO_MANY.into())]).await);
    }
    let hello = match timeout(GREETING_PATIENCE, link::accept(&mut input, &mut output)).await {
        Ok(Some(Visitor::Connector(hello))) => hello,
        Ok(Some(Visitor::Hook)) => return hook::serve(gateway, input, output).await,
        _ => return,
    };
    // What the client has really given its server, with placeholders filled in, must not reach the history.
    let variables = hello.environment.iter().map(|(name, value)| (name.as_str(), value.as_str()));
    let secrets = in_entry(variables, hello.command.as_deref().unwrap_or_default());
    gateway.catalogue.vault.note_seen(secrets).await;
    let (server, welcome) = match welcome(&gateway, &hello).await {
        Ok(admitted) => admitted,
        Err(error) => return drop(link::send(&mut output, &[Welcome::Refused(error.message)]).await),
    };
    let carried = matches!(welcome, Welcome::Carry { .. });
    if link::send(&mut output, &[welcome]).await.is_err() || hello.only_asks {
        return;
    }
    clients::learn_holds(&gateway.servers).await;
    let Hello { client, connection, directory, command, environment, process, .. } = hello;
    let program = Program::new(&server, command.as_deref(), &environment);
    let caller =
        Caller::new(connection, server.id.clone(), server.name.clone(), client, directory.clone().map(Into::into));
    let arrival = Arrival { caller, server, program, process };
    if !carried {
        return answer_questions(gateway, arrival, input, output).await;
    }
    let surroundings = Some(Surroundings { directory: directory.unwrap_or_else(|| "/".into()), environment });
    let (client, _) = stream::client(input.into_inner(), output, watched);
    relay::run(&gateway, arrival, Setting { surroundings, command }, client, std::future::pending()).await;
}

async fn welcome(gateway: &Gateway, hello: &Hello) -> Result<(Arc<Server>, Welcome)> {
    check_name("client", &hello.client)?;
    check_name("connection", &hello.connection)?;
    let variables = hello.environment.iter().map(|(name, value)| (name, value));
    let marks = Marks::of(&hello.server, hello.command.as_deref().unwrap_or_default(), variables);
    // A connector that runs its server itself has passed this at its start.
    if let Some(marks) = marks.filter(|_| hello.returning.as_ref().is_none_or(|returning| !returning.local)) {
        let known = gateway.catalogue.registry().server(&hello.server).ok();
        clients::marks::check(&marks, known.as_deref()).map_err(Error::invalid)?;
    }
    let server =
        match &hello.returning {
            Some(returning) => {
                gateway.catalogue.registry().servers.get(&returning.server_id).cloned().ok_or_else(|| {
                    Error::not_found(format!("The server `{}` was removed from Toolbooth.", hello.server))
                })?
            }
            None => find_or_register(gateway, hello).await?,
        };
    if gateway.catalogue.registry().grant(&server.id, &hello.client).is_none() {
        // Without its grant's row the client is governed all the same, by the server's own policy.
        let _ = gateway.catalogue.ensure_grant(&gateway.catalogue.turn().await, &server.id, &hello.client).await;
    }
    if hello.returning.is_none() {
        clients::note_connection(&gateway.servers, &server, &hello.client);
        if let Some(command) = &hello.command {
            gateway.catalogue.note_command(&server, command).await;
        }
    }
    let command = gateway.servers.connectors_command(&server, hello.command.as_ref()).await;
    let server_id = server.id.clone();
    let terms = gateway.servers.sandbox_terms(&server).await.map_err(Error::failed)?;
    let sandbox = terms.as_ref().map(serde_json::to_string).transpose().map_err(Error::failed)?;
    let welcome = match (command, hello.returning.as_ref().map(|returning| returning.local)) {
        (command, Some(true)) => Welcome::Run { server_id, command: command.unwrap_or_default(), sandbox },
        (Some(command), None) => Welcome::Run { server_id, command, sandbox },
        _ => Welcome::Carry { server_id },
    };
    Ok((server, welcome))
}

async fn find_or_register(gateway: &Gateway, hello: &Hello) -> Result<Arc<Server>> {
    let found = gateway.catalogue.registry().server(&hello.server);
    let Some(given) = hello.command.as_ref().filter(|_| found.is_err()) else { return found };
    let turn = gateway.catalogue.turn().await;
    // A client often opens several connections at once.
    if let Ok(server) = gateway.catalogue.registry().server(&hello.server) {
        return Ok(server);
    }
    let command = without_secrets(given);
    let redacted = command != *given;
    let launch = Launch::of_client(command, redacted, hello.directory.clone());
    gateway.catalogue.register(&turn, toolbooth_catalogue::Catalogue::new_server_id(), &hello.server, launch).await
}

/// Carries reports and rulings between a connector's relay and the checkpoint.
async fn answer_questions(gateway: Arc<Gateway>, arrival: Arrival, mut input: Lines<Reader>, mut output: Writer) {
    let (RelayEnd { reports, mut rulings }, checkpoint_end) = protocol::pair();
    let mut stopping = gateway.stopping.subscribe();
    let writer = tokio::spawn(async move {
        let mut batch = Vec::new();
        while rulings.recv_many(&mut batch, 256).await > 0 && link::send(&mut output, &batch).await.is_ok() {
            batch.clear();
        }
    });
    let read = async {
        let reports = reports;
        let forward = async {
            while let Some(report) = input.next().await {
                if reports.send(report).await.is_err() {
                    break;
                }
            }
        };
        tokio::select! {
            () = forward => {}
            _ = stopping.wait_for(|&stopping| stopping) => {}
        }
    };
    tokio::join!(read, attend(gateway.clone(), arrival, checkpoint_end));
    writer.abort();
}
