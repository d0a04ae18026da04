//! Remote servers: the transport, and signing in.

mod certificates;
mod desktop;
mod login;
mod providers;
mod quirks;
mod transport;

use std::io::{BufRead, BufReader};
use std::path::PathBuf;
use std::process::{Child, Stdio};

use toolbooth_tests::*;

/// A server from `tests/mocks`, which ends when its input does.
struct Mock {
    port: u16,
    folder: PathBuf,
    process: Child,
}

impl Mock {
    fn start(booth: &Booth, name: &str, settings: Value) -> Self {
        let folder = booth.folder("mock");
        std::fs::write(folder.join("settings.json"), settings.to_string()).unwrap();
        let mut node = booth.other("node");
        node.arg(in_tests(&format!("mocks/{name}.js"))).arg(&folder).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut process = node.stderr(Stdio::null()).spawn().unwrap();
        let port = BufReader::new(process.stdout.as_mut().unwrap()).lines().next().unwrap().unwrap().parse().unwrap();
        Self { port, folder, process }
    }

    fn url(&self, path: &str) -> String {
        format!("http://127.0.0.1:{}{path}", self.port)
    }

    fn set(&self, settings: Value) {
        std::fs::write(self.folder.join("next.json"), settings.to_string()).unwrap();
        std::fs::rename(self.folder.join("next.json"), self.folder.join("settings.json")).unwrap();
    }

    fn all(&self) -> Vec<Value> {
        let text = std::fs::read_to_string(self.folder.join("received.jsonl")).unwrap_or_default();
        text.lines().filter_map(|line| serde_json::from_str(line).ok()).collect()
    }

    fn received(&self, method: &str) -> Vec<Value> {
        self.all().into_iter().filter(|entry| entry["method"] == method).collect()
    }
}

impl Drop for Mock {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

/// A gateway that finds no keychain.
fn booth() -> Booth {
    let mut booth = Booth::stopped();
    booth.env.insert("DBUS_SESSION_BUS_ADDRESS".into(), format!("unix:path={}/no-bus", booth.root.display()));
    booth
}

#[track_caller]
fn add(booth: &Booth, url: &str, flags: &[&str]) {
    booth.run(&[&["server", "add", "remote", "--url", url], flags].concat());
    booth.set_policy("remote", &allow_all());
}

fn client(booth: &Booth) -> Client {
    Client::spawn(&mut booth.connector("remote", "agent"), None)
}

fn free_port() -> u16 {
    std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port()
}
