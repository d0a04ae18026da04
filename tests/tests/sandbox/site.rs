//! A web site on loopback, which counts its visits.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex};

/// By path, each with its content type.
type Pages = BTreeMap<String, (&'static str, Vec<u8>)>;

pub struct Site {
    pub port: u16,
    pages: Arc<Mutex<Pages>>,
    visits: Arc<AtomicUsize>,
}

impl Site {
    /// What it has at `/`.
    pub const PAGE: &str = "the site's page";

    pub fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let site = Self { port: listener.local_addr().unwrap().port(), pages: Arc::default(), visits: Arc::default() };
        site.put("/", "text/plain", Self::PAGE);
        let (pages, visits) = (site.pages.clone(), site.visits.clone());
        std::thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                visits.fetch_add(1, SeqCst);
                let lines = BufReader::new(&stream).lines().map_while(Result::ok);
                let request = lines.take_while(|line| !line.is_empty()).collect::<Vec<_>>().join(" ");
                let page = request.split(' ').nth(1).and_then(|path| pages.lock().unwrap().get(path).cloned());
                let status = if page.is_some() { "200 OK" } else { "404 Not Found" };
                let (kind, body) = page.unwrap_or(("text/plain", Vec::new()));
                let head = format!(
                    "HTTP/1.1 {status}\r\ncontent-type: {kind}\r\nconnection: close\r\ncontent-length: {}\r\n\r\n",
                    body.len()
                );
                let _ = stream.write_all(&[head.into_bytes(), body].concat());
            }
        });
        site
    }

    pub fn put(&self, path: &str, kind: &'static str, content: impl Into<Vec<u8>>) {
        self.pages.lock().unwrap().insert(path.into(), (kind, content.into()));
    }

    pub fn address(&self) -> String {
        format!("127.0.0.1:{}", self.port)
    }

    /// With a name that is looked up like any other in a sandbox, and leads to loopback outside it.
    pub fn named(&self, name: &str) -> String {
        format!("{name}.localhost:{}", self.port)
    }

    pub fn visits(&self) -> usize {
        self.visits.load(SeqCst)
    }
}
