//! The proxy URL: chooses and keeps its port, and gives `toolbooth_mcp`'s HTTP server the grants and the relays.

use std::io;
use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use tokio::net::TcpListener;
use tokio::time::sleep;
use toolbooth_catalogue::{Server, settings};
use toolbooth_checkpoint::Caller;
use toolbooth_core::json::Object;
use toolbooth_core::random_id;
use toolbooth_mcp::proxy::{Access, Host, Task, bind};
use toolbooth_mcp::relay::Client;
use toolbooth_os::has_spare_descriptors;
use toolbooth_servers::{Setting, clients};

use super::attend::Arrival;
use super::relay;
use crate::Gateway;
use crate::host::Program;

const SETTING: &str = "proxy.port";
/// Below the ports that systems lend to outgoing connections, one of which could have ours after a reboot.
const CHOICE: Range<u16> = 20_000..32_000;
const RETRY: Duration = Duration::from_secs(2);

/// The server and the client that the token was granted for.
fn granted(gateway: &Gateway, Access { server_id, token_hash }: &Access) -> Option<(Arc<Server>, String)> {
    let registry = gateway.catalogue.registry();
    let grant = registry.grants_of(server_id).find(|grant| grant.token_hash.as_ref() == Some(token_hash))?;
    Some((registry.servers.get(server_id)?.clone(), grant.client.clone()))
}

impl Host for Gateway {
    fn is_granted(&self, Access { server_id, token_hash }: &Access) -> bool {
        self.catalogue.registry().grants_of(server_id).any(|grant| grant.token_hash.as_ref() == Some(token_hash))
    }

    fn input_schema(&self, access: &Access, tool: &str) -> Option<String> {
        let (server, client) = granted(self, access)?;
        let active = self.catalogue.registry().policy_for(&server, &client)?;
        let tool = server.tools().get(tool).filter(|_| !active.policy.hides(tool) || active.policy.observes())?.clone();
        Object::parse(&tool.definition)?.given("inputSchema").map(String::from)
    }

    fn log(&self, access: &Access, line: &str) {
        granted(self, access).iter().for_each(|(server, _)| server.add_to_log(line));
    }

    fn idle_limit(&self) -> Duration {
        Duration::from_secs(self.catalogue.settings.get(&settings::IDLE))
    }

    fn relay(self: Arc<Self>, access: Access, stateless: bool, peer: Client, stop: Task) -> Task {
        Box::pin(async move {
            let Some((server, client)) = granted(&self, &access) else { return };
            clients::note_connection(&self.servers, &server, &client);
            let caller = Caller::new(random_id(8), server.id.clone(), server.name.clone(), client, None);
            let caller = if stateless { caller.stateless() } else { caller };
            let arrival = Arrival { caller, program: Program::new(&server, None, &[]), server, process: None };
            relay::run(&self, arrival, Setting::default(), peer, stop).await;
        })
    }
}

/// Without `asked` it is the remembered port. With 0 that is only preferred, and any free one will do.
pub async fn start(gateway: &Arc<Gateway>, asked: Option<u16>) {
    let remembered = gateway.catalogue.settings.text(SETTING).and_then(|port| port.parse().ok());
    let (mut number, movable) = match asked.or(remembered) {
        None | Some(0) => (remembered.unwrap_or_else(random), true),
        Some(number) => (number, false),
    };
    let mut opened = bind(number);
    for _ in 0..if movable { 100 } else { 0 } {
        if opened.is_err() {
            number = random();
            opened = bind(number);
        }
    }
    note(gateway, number, &opened).await;
    let (gateway, mut stopping) = (gateway.clone(), gateway.stopping.subscribe());
    tokio::spawn(async move {
        tokio::select! {
            () = listen(&gateway, number, opened) => {}
            _ = stopping.wait_for(|&stopping| stopping) => {}
        }
    });
}

fn random() -> u16 {
    CHOICE.start + getrandom::u32().unwrap_or_default() as u16 % (CHOICE.end - CHOICE.start)
}

async fn note(gateway: &Gateway, number: u16, opened: &io::Result<TcpListener>) {
    let fault = opened.as_ref().err().map(|error| {
        format!(
            "The proxy URL's port {number} cannot be opened: {error}. Clients that use `connect` still work. \
             Close the program that has the port. In a terminal, you can instead run `toolbooth stop` and \
             `toolbooth serve --port 0`, and give each client its new URL from `toolbooth grant list`."
        )
    });
    gateway.proxy.set(number, fault.clone());
    gateway.servers.set_proxy_port(gateway.proxy.port().ok());
    gateway.catalogue.warn("port", fault);
    let text = Some(number.to_string());
    if opened.is_ok()
        && gateway.catalogue.settings.text(SETTING) != text
        && let Err(error) = gateway.catalogue.put_setting(SETTING, text).await
    {
        tracing::warn!("The proxy URL's port is {number}. {error}");
    }
}

async fn listen(gateway: &Arc<Gateway>, number: u16, mut opened: io::Result<TcpListener>) {
    let listener = loop {
        if let Ok(listener) = opened {
            break listener;
        }
        sleep(RETRY).await;
        opened = bind(number);
        note(gateway, number, &opened).await;
    };
    let host: Arc<dyn Host> = gateway.clone();
    loop {
        if !has_spare_descriptors() {
            sleep(RETRY).await;
        } else if let Err(error) = gateway.proxy.http.accept(&listener, &host).await {
            tracing::warn!("A connection to the proxy URL could not be accepted: {error}.");
            sleep(RETRY).await;
        }
    }
}
