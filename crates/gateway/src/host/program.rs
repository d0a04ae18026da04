//! The program that would really run a connection's calls, and looking at its disk.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use toolbooth_catalogue::{Server, Tool};
use toolbooth_checkpoint::{Address, Call, Looked, home};
use toolbooth_core::aside;
use toolbooth_disk::{RealDisk, resolve};
use toolbooth_effects::{self as effects, Disk, Place, Reading, Unseen};
use toolbooth_store::Launch;

use super::builtin;
use super::own_places::OwnPlaces;

/// A dead network drive must not hold a call for ever. What has not been seen by then cannot be judged.
const PATIENCE: Duration = Duration::from_secs(3);

pub struct Program {
    pub address: Arc<Address>,
    server: effects::Server,
    /// It is the client itself.
    is_builtin: bool,
}

impl Program {
    /// `command` and `environment` are those of the client's entry, which may differ from what was registered.
    pub fn new(server: &Server, command: Option<&[String]>, environment: &[(String, String)]) -> Self {
        let local = |command: &[String]| {
            (effects::Server::local(&server.name, command), Address { command: command.join(" "), url: String::new() })
        };
        let (program, address) = match (&server.launch, command) {
            _ if server.is_builtin() => Default::default(),
            (_, Some(command)) => local(command),
            (Launch::Local { command, .. }, None) => local(command),
            (Launch::Remote { url, .. }, None) => {
                // In its one spelling, so that a rule holds however it was typed.
                let spelt = url::Url::parse(url).map_or_else(|_| url.clone(), Into::into);
                (effects::Server::remote(&server.name, url), Address { command: String::new(), url: spelt })
            }
        };
        let values = environment.iter().map(|(_, value)| value.as_str());
        Self { address: address.into(), server: program.with_variables(values), is_builtin: server.is_builtin() }
    }

    pub fn is_on_this_disk(&self) -> bool {
        self.server.is_on_this_disk()
    }

    /// It blocks on the disk.
    pub fn resolve(&self, wanted: Vec<PathBuf>) -> toolbooth_policy::Resolved {
        resolve(wanted, self.is_on_this_disk())
    }

    /// Without a `tool`, the call has no effects of its own.
    pub async fn look(
        self: &Arc<Self>,
        call: &Arc<Call>,
        tool: Option<Arc<Tool>>,
        wanted: Vec<PathBuf>,
        own: &OwnPlaces,
    ) -> Looked {
        let plain = tool.as_ref().filter(|_| wanted.is_empty()).and_then(|tool| {
            aside(call.arguments.len(), || self.call(call, tool.effects(), &call.arguments).read_plain())
        });
        if let Some(reading) = plain {
            return Looked { reading, resolved: Some(Default::default()) };
        }
        let tool = tool.map(|tool| tool.effects().clone());
        let needs_disk = !wanted.is_empty() || tool.as_ref().is_some_and(|tool| self.call(call, tool, "").needs_disk());
        let (program, call, state) = (self.clone(), call.clone(), own.state());
        let bytes = call.arguments.len();
        let read = move |disk: &dyn Disk| {
            tool.as_ref().map(|tool| program.read(&call, tool, &state, disk)).unwrap_or_default()
        };
        if !needs_disk {
            return Looked { reading: aside(bytes, || read(&Unseen)), resolved: Some(Default::default()) };
        }
        let (read_there, follows_links) = (read.clone(), self.is_on_this_disk());
        let looking = tokio::task::spawn_blocking(move || Looked {
            resolved: Some(resolve(wanted, follows_links)),
            reading: read_there(&RealDisk::new(PATIENCE * 2 / 3)),
        });
        // A large call takes time to read, however quick the disk is.
        let patience = PATIENCE + Duration::from_micros(bytes as u64);
        match tokio::time::timeout(patience, looking).await {
            Ok(Ok(looked)) => looked,
            _ => Looked { reading: aside(bytes, || read(&Unseen)), resolved: None },
        }
    }

    fn call<'a>(&'a self, call: &Call, tool: &'a effects::Tool, arguments: &'a str) -> effects::Call<'a> {
        match self.is_builtin.then(|| builtin::kind(call)).flatten() {
            Some(tool) => effects::Call::Builtin { tool, arguments },
            None => effects::Call::Mcp { tool, arguments, server: &self.server },
        }
    }

    fn read(&self, call: &Call, tool: &effects::Tool, state: &[String], disk: &dyn Disk) -> Reading {
        let caller = &call.caller;
        let home = home().unwrap_or("/".as_ref());
        let roots = caller.project().iter().map(|folder| Place::spell(folder)).collect();
        let began = caller.directory.as_deref().filter(|_| self.is_builtin).map(Place::spell);
        let place = Place { roots, began, state: state.into(), ..Place::new(call.directory().unwrap_or(home), home) };
        effects::read(self.call(call, tool, &call.text()), &place, &call.session.made(), disk)
    }
}
