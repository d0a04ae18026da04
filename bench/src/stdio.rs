//! A client that launches its server.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Command, Stdio};

use anyhow::{Context, Result, ensure};

use crate::route::{IN_FLIGHT, Route, call, succeeded};

pub struct Launched {
    child: Child,
    output: BufReader<ChildStdout>,
}

impl Launched {
    pub fn open(mut command: Command) -> Result<Self> {
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        let output = BufReader::with_capacity(1 << 16, child.stdout.take().context("It has no output.")?);
        let mut launched = Self { child, output };
        launched.shake_hands()?;
        Ok(launched)
    }

    pub fn id(&self) -> u32 {
        self.child.id()
    }

    pub fn receive(&mut self) -> Result<Vec<u8>> {
        let mut line = Vec::new();
        ensure!(self.output.read_until(b'\n', &mut line)? > 0, "The connection ended before its reply.");
        Ok(line)
    }
}

impl Route for Launched {
    fn notify(&mut self, message: &str) -> Result<()> {
        let input = self.child.stdin.as_mut().context("It has no input.")?;
        Ok(input.write_all(format!("{message}\n").as_bytes())?)
    }

    fn exchange(&mut self, request: &str) -> Result<Vec<u8>> {
        self.notify(request)?;
        self.receive()
    }

    fn flood(&mut self, calls: usize) -> Result<()> {
        for step in 0..calls + IN_FLIGHT {
            if step >= IN_FLIGHT {
                succeeded(&self.receive()?)?;
            }
            if step < calls {
                self.notify(&call("echo"))?;
            }
        }
        Ok(())
    }
}

impl Drop for Launched {
    fn drop(&mut self) {
        // Waiting closes its input first, which ends it.
        let _ = self.child.wait();
    }
}
