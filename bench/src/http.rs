//! A client of the proxy URL or the peer: one session over kept-alive connections, with no more HTTP than that takes.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};

use crate::echo::REVISION;
use crate::route::{IN_FLIGHT, Route, call, succeeded};

pub struct Session {
    address: String,
    /// Every request's head, up to its length.
    head: String,
    stream: BufReader<TcpStream>,
    prefix: String,
}

impl Session {
    pub fn open(url: &str, token: Option<&str>) -> Result<Self> {
        let (address, path) = url.strip_prefix("http://").and_then(|rest| rest.split_once('/')).context("No URL.")?;
        let authorization = token.map_or(String::new(), |token| format!("Authorization: Bearer {token}\r\n"));
        let head = format!(
            "POST /{path} HTTP/1.1\r\nHost: {address}\r\n{authorization}\
             Content-Type: application/json\r\nAccept: application/json, text/event-stream\r\n"
        );
        let mut session = Self::connect(address, &head)?;
        let tools = session.shake_hands()?;
        let mut names = tools["tools"].as_array().into_iter().flatten().filter_map(|tool| tool["name"].as_str());
        session.prefix = names.find_map(|name| name.strip_suffix("echo")).context("It lists no `echo`.")?.into();
        Ok(session)
    }

    fn connect(address: &str, head: &str) -> Result<Self> {
        let stream = TcpStream::connect(address)?;
        stream.set_nodelay(true)?;
        stream.set_read_timeout(Some(Duration::from_secs(120)))?;
        let stream = BufReader::with_capacity(1 << 16, stream);
        Ok(Self { address: address.into(), head: head.into(), stream, prefix: String::new() })
    }

    fn line(&mut self) -> Result<String> {
        let mut line = String::new();
        ensure!(self.stream.read_line(&mut line)? > 0, "The gateway closed the connection.");
        line.truncate(line.trim_end().len());
        Ok(line)
    }

    fn read_into(&mut self, body: &mut Vec<u8>, length: usize) -> Result<()> {
        body.reserve(length);
        ensure!(self.stream.by_ref().take(length as u64).read_to_end(body)? == length, "A response was cut short.");
        Ok(())
    }

    fn chunks(&mut self) -> Result<Vec<u8>> {
        let mut body = Vec::new();
        loop {
            let length = usize::from_str_radix(&self.line()?, 16)?;
            self.read_into(&mut body, length)?;
            self.line()?;
            if length == 0 {
                return Ok(body);
            }
        }
    }
}

impl Route for Session {
    fn prefix(&self) -> &str {
        &self.prefix
    }

    fn notify(&mut self, message: &str) -> Result<()> {
        self.exchange(message).map(drop)
    }

    fn exchange(&mut self, request: &str) -> Result<Vec<u8>> {
        let whole = format!("{}Content-Length: {}\r\n\r\n{request}", self.head, request.len());
        self.stream.get_mut().write_all(whole.as_bytes())?;
        let status = self.line()?;
        let (mut length, mut events) = (None, false);
        while let Some((name, value)) = self.line()?.split_once(": ") {
            match name.to_ascii_lowercase().as_str() {
                "content-length" => length = Some(value.parse()?),
                "content-type" => events = value.starts_with("text/event-stream"),
                "mcp-session-id" if !self.head.contains(value) => {
                    self.head += &format!("Mcp-Session-Id: {value}\r\nMCP-Protocol-Version: {REVISION}\r\n");
                }
                _ => {}
            }
        }
        let mut body = Vec::new();
        match length {
            Some(length) => self.read_into(&mut body, length)?,
            None => body = self.chunks()?,
        }
        ensure!(status.starts_with("HTTP/1.1 2"), "{status}: {}", String::from_utf8_lossy(&body));
        if !events {
            return Ok(body);
        }
        let reply = body.rsplit(|byte| *byte == b'\n').find_map(|line| line.strip_prefix(b"data:"));
        Ok(reply.context("An event stream ended without a reply.")?.to_vec())
    }

    fn flood(&mut self, calls: usize) -> Result<()> {
        let tool = format!("{}echo", self.prefix);
        let lane = |number: usize| {
            let mut lane = Self::connect(&self.address, &self.head)?;
            (number..calls).step_by(IN_FLIGHT).try_for_each(|_| succeeded(&lane.exchange(&call(&tool))?).map(drop))
        };
        std::thread::scope(|scope| {
            let lanes: Vec<_> = (0..IN_FLIGHT).map(|number| scope.spawn(move || lane(number))).collect();
            lanes.into_iter().try_for_each(|lane| lane.join().map_err(|_| anyhow!("A thread panicked."))?)
        })
    }
}
