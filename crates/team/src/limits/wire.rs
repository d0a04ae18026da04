//! One connection to Redis, for commands whose reply is one line.
//!
//! The `redis` crate reads addresses and writes and parses messages. Its own connections would take each command
//! through another task or thread, and could not ask the system which certificates it trusts.

use std::io;
use std::sync::Arc;

use redis::{Cmd, ConnectionAddr, ConnectionInfo, Value};
use rustls::ClientConfig;
use rustls::pki_types::ServerName;
use rustls_platform_verifier::BuilderVerifierExt;
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, BufReader};
use tokio::net::TcpStream;
use tokio_rustls::TlsConnector;

const LONGEST_REPLY: u64 = 4096;

trait Stream: AsyncRead + AsyncWrite + Send + Unpin {}
impl<T: AsyncRead + AsyncWrite + Send + Unpin> Stream for T {}

pub struct Wire(BufReader<Box<dyn Stream>>);

pub enum Fault {
    /// It is unknown what became of the command.
    Broken(io::Error),
    /// The server's own error, which starts with its code.
    Refused(String),
}

impl From<io::Error> for Fault {
    fn from(error: io::Error) -> Self {
        Self::Broken(error)
    }
}

/// Reads the system's certificates, on another thread.
pub async fn tls() -> io::Result<TlsConnector> {
    let building = tokio::task::spawn_blocking(|| {
        #[expect(deprecated, reason = "ring has no post-quantum key exchange, but builds without CMake")]
        let provider = Arc::new(rustls::crypto::ring::default_provider());
        let builder = ClientConfig::builder_with_provider(provider).with_safe_default_protocol_versions()?;
        Ok::<_, rustls::Error>(builder.with_platform_verifier()?.with_no_client_auth())
    });
    Ok(Arc::new(building.await?.map_err(io::Error::other)?).into())
}

impl Wire {
    pub async fn open(to: &ConnectionInfo, tls: Option<TlsConnector>, password: Option<&str>) -> Result<Self, Fault> {
        let ConnectionAddr::Tcp(host, port) = to.addr() else { return Err(io::Error::other("it is no host").into()) };
        let plain = TcpStream::connect((host.as_str(), *port)).await?;
        plain.set_nodelay(true)?;
        let stream: Box<dyn Stream> = match tls {
            Some(tls) => {
                Box::new(tls.connect(ServerName::try_from(host.clone()).map_err(io::Error::other)?, plain).await?)
            }
            None => Box::new(plain),
        };
        let (mut wire, settings) = (Self(BufReader::new(stream)), to.redis_settings());
        if let Some(password) = password {
            wire.ask(redis::cmd("AUTH").arg(settings.username()).arg(password)).await?;
        }
        if settings.db() != 0 {
            wire.ask(redis::cmd("SELECT").arg(settings.db())).await?;
        }
        Ok(wire)
    }

    /// After a failure, or if this is dropped before its end, the connection must not be used again.
    pub async fn ask(&mut self, command: &Cmd) -> Result<String, Fault> {
        self.0.write_all(&command.get_packed_command()).await?;
        self.0.flush().await?;
        let mut line = Vec::new();
        if (&mut self.0).take(LONGEST_REPLY).read_until(b'\n', &mut line).await? == 0 {
            return Err(io::Error::other("it closed the connection").into());
        }
        match redis::parse_redis_value(&line) {
            Ok(Value::Okay) => Ok("ok".into()),
            Ok(Value::SimpleString(reply)) => Ok(reply),
            Ok(Value::ServerError(error)) => {
                Err(Fault::Refused(format!("{} {}", error.code(), error.details().unwrap_or_default())))
            }
            _ => Err(io::Error::other("it does not answer as Redis does").into()),
        }
    }
}
