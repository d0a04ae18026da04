//! A real collector, and a scripted one for the answers that it never gives.

use std::collections::VecDeque;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::process::{Child, Command, Stdio};
use std::sync::{Arc, Mutex};

use toolbooth_tests::*;

/// Rotel, which checks each request, and passes its spans on to `sink.py`.
pub struct Rotel {
    pub url: String,
    address: String,
    processes: Vec<Child>,
    folder: tempfile::TempDir,
}

fn free_address() -> String {
    TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().to_string()
}

impl Rotel {
    pub fn down() -> Self {
        let address = free_address();
        Self { url: format!("http://{address}"), address, processes: Vec::new(), folder: tempfile::tempdir().unwrap() }
    }

    pub fn up() -> Self {
        let mut rotel = Self::down();
        rotel.start();
        rotel
    }

    pub fn start(&mut self) {
        let python = || Command::new(in_tests(".venv/collector/bin/python"));
        let mut sink = python();
        sink.arg(in_tests("tests/telemetry/sink.py")).arg(self.folder.path().join("spans")).stdout(Stdio::piped());
        self.processes.push(sink.spawn().expect("scripts/test installs the collector"));
        let port = BufReader::new(self.processes[0].stdout.take().unwrap()).lines().next().unwrap().unwrap();
        let packages =
            python().args(["-c", "import sysconfig; print(sysconfig.get_path('platlib'))"]).output().unwrap();
        let mut agent = Command::new(format!("{}/rotel/rotel-agent", str::from_utf8(&packages.stdout).unwrap().trim()));
        agent.args(["start", "--otlp-http-endpoint", &self.address, "--otlp-grpc-endpoint", "127.0.0.1:0"]);
        agent.args(["--exporter", "otlp", "--otlp-exporter-protocol", "http", "--otlp-exporter-compression", "gzip"]);
        agent.args(["--otlp-exporter-endpoint", &format!("http://127.0.0.1:{port}")]);
        self.processes.push(agent.env_clear().current_dir(&self.folder).stdout(Stdio::null()).spawn().unwrap());
        eventually("the collector listens", || TcpStream::connect(&self.address).is_ok());
    }

    pub fn text(&self) -> String {
        std::fs::read_to_string(self.folder.path().join("spans")).unwrap_or_default()
    }

    /// By their calls' ids, once there are that many. Each has its attributes beside its own fields.
    #[track_caller]
    pub fn spans(&self, count: usize) -> Vec<Value> {
        let text = until("the spans arrive", || Some(self.text()).filter(|text| text.matches('\n').count() >= count));
        let mut spans: Vec<Value> = text.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
        spans.sort_by_key(|span| span["toolbooth.call.id"].as_i64());
        assert_eq!(spans.len(), count);
        spans
    }
}

impl Drop for Rotel {
    fn drop(&mut self) {
        for process in &mut self.processes {
            let _ = process.kill();
            let _ = process.wait();
        }
    }
}

pub struct Scripted {
    pub url: String,
    /// What follows `HTTP/1.1 ` in the next answers, and their bodies. Then it takes everything.
    answers: Arc<Mutex<VecDeque<(&'static str, &'static str)>>>,
    requests: Arc<Mutex<Vec<Request>>>,
}

#[derive(Clone)]
pub struct Request {
    pub head: String,
    pub spans: usize,
    pub time: std::time::Instant,
}

impl Scripted {
    pub fn new() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let collector = Self { url, answers: Arc::default(), requests: Arc::default() };
        let (answers, requests) = (collector.answers.clone(), collector.requests.clone());
        std::thread::spawn(move || {
            for stream in listener.incoming() {
                let (mut stream, mut head) = (BufReader::new(stream.unwrap()), String::new());
                while stream.read_line(&mut head).unwrap() > 2 {}
                let length = head.lines().find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
                let mut body = vec![0; length.unwrap()];
                stream.read_exact(&mut body).unwrap();
                let spans = str::from_utf8(&body).unwrap().matches("spanId").count();
                requests.lock().unwrap().push(Request { head, spans, time: std::time::Instant::now() });
                let (status, body) = answers.lock().unwrap().pop_front().unwrap_or(("200 OK", "{}"));
                let answer =
                    format!("HTTP/1.1 {status}\r\nconnection: close\r\ncontent-length: {}\r\n\r\n{body}", body.len());
                stream.get_mut().write_all(answer.as_bytes()).unwrap();
            }
        });
        collector
    }

    pub fn answer(&self, answers: &[(&'static str, &'static str)]) {
        *self.answers.lock().unwrap() = answers.iter().copied().collect();
    }

    pub fn requests(&self) -> Vec<Request> {
        self.requests.lock().unwrap().clone()
    }
}
