//! A Redis of the test's own. No test uses one that the system runs.

use std::path::Path;
use std::process::{Child, Command, Stdio};

use tempfile::TempDir;
use toolbooth_tests::*;

use crate::scene::{free_port, succeed};

pub const PASSWORD: &str = "walnut Tide 7 \"quoted\"";

pub struct Redis {
    pub port: u16,
    folder: TempDir,
    flags: Vec<String>,
    process: Option<Child>,
}

impl Redis {
    pub fn started() -> Self {
        let port = free_port();
        Self::with(port, tempfile::tempdir().unwrap(), &["--port", &port.to_string()])
    }

    /// It takes only TLS and the user `agents`, with a certificate from the authority in `authority()`.
    pub fn guarded() -> Self {
        let (port, folder) = (free_port(), tempfile::tempdir().unwrap());
        let make = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2";
        for rest in [
            "-subj /CN=authority -keyout ca.key -out ca.pem",
            "-subj /CN=redis -keyout redis.key -out redis.pem -CA ca.pem -CAkey ca.key \
             -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE",
        ] {
            succeed(Command::new("openssl").args(make.split(' ').chain(rest.split_whitespace())).current_dir(&folder));
        }
        let flags = format!(
            "--port 0 --tls-port {port} --tls-cert-file redis.pem --tls-key-file redis.key --tls-auth-clients no \
             --requirepass unknown --user agents on ~toolbooth:* +@all"
        );
        let password = format!(">{PASSWORD}");
        Self::with(port, folder, &flags.split(' ').chain([&*password]).collect::<Vec<_>>())
    }

    fn with(port: u16, folder: TempDir, flags: &[&str]) -> Self {
        let mut redis = Self { port, folder, flags: flags.iter().map(|&flag| flag.into()).collect(), process: None };
        redis.start();
        redis
    }

    pub fn authority(&self) -> String {
        self.folder.path().join("ca.pem").display().to_string()
    }

    pub fn address(&self) -> String {
        format!("redis://127.0.0.1:{}", self.port)
    }

    /// With the counts that it had.
    pub fn start(&mut self) {
        let log = self.folder.path().join("log");
        let mut command = Command::new("redis-server");
        command.args("--bind 127.0.0.1 --appendonly yes --appendfsync always --unixsocket socket".split(' '));
        command.args(&self.flags).current_dir(&self.folder).stdin(Stdio::null());
        self.process = Some(command.stdout(std::fs::File::create(&log).unwrap()).spawn().unwrap());
        let is_ready = |log: &Path| std::fs::read_to_string(log).unwrap().to_lowercase().contains("ready to accept");
        eventually("Redis starts", || is_ready(&log));
    }

    /// `kill -9`.
    pub fn kill(&mut self) {
        if let Some(mut process) = self.process.take() {
            process.kill().unwrap();
            process.wait().unwrap();
        }
    }

    pub fn signal(&self, which: rustix::process::Signal) {
        signal(self.process.as_ref().unwrap().id().into(), which);
    }

    pub fn ask(&self, words: &[&str]) -> String {
        succeed(Command::new("redis-cli").args(["-s", "socket"]).args(words).current_dir(&self.folder))
    }

    /// How many scripts it has been asked to run.
    pub fn scripts_run(&self) -> u64 {
        let counts = self.ask(&["info", "commandstats"]);
        let count = |line: &str| line.strip_prefix("cmdstat_eval")?.split(['=', ',']).nth(1)?.parse::<u64>().ok();
        counts.lines().filter_map(count).sum()
    }
}

impl Drop for Redis {
    fn drop(&mut self) {
        self.kill();
    }
}
