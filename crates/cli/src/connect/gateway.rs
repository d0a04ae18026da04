//! Reaching the gateway, at first and again after it has gone.

use std::time::Duration;

use toolbooth_api::{Home, start};
use toolbooth_mcp::link::{self, Hello, Lines, Welcome};
use toolbooth_os::{Reader, Writer};

const PATIENCE: Duration = Duration::from_secs(30);

#[derive(Clone)]
pub struct Gateway {
    pub home: Home,
    pub hello: Hello,
}

pub struct Link {
    pub input: Lines<Reader>,
    pub output: Writer,
}

impl Gateway {
    /// Starts the gateway if need be. Only a new connection may undo the user's `stop`.
    pub async fn open(&self) -> Result<(Link, Welcome), String> {
        let socket = self.home.connector_socket();
        let stream = if self.hello.returning.is_some() && self.home.stop_marker().exists() {
            start::dial(&socket).await.map_err(|_| "The user has stopped Toolbooth's gateway.".to_owned())?
        } else {
            let program = start::own_program().map_err(|error| error.to_string())?;
            start::dial_or_start(&self.home, &socket, &program).await.map_err(|error| error.message)?
        };
        let (input, output) = stream.into_split();
        let mut link = Link { input: Lines::new(input), output };
        match tokio::time::timeout(PATIENCE, link::greet(&mut link.input, &mut link.output, &self.hello)).await {
            Ok(Some(welcome)) => Ok((link, welcome)),
            Ok(None) => Err(
                "The gateway hung up, and may be of another version. Run `toolbooth stop`, then restart your client."
                    .into(),
            ),
            Err(_) => Err("The gateway does not answer. Run `toolbooth doctor`.".into()),
        }
    }

    pub async fn reopen(&self) -> Result<Link, String> {
        match self.open().await? {
            (_, Welcome::Refused(cause)) => Err(cause),
            (link, _) => Ok(link),
        }
    }
}
