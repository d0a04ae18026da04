//! The project that the agents work on: a small web shop in git, and a development server for it.

use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use toolbooth_tests::Booth;

pub const REVIEW: &str = "Arrived two days early and pours without a drip, though the lid rattles when it boils.";

const PAGE: &str = r#"<!doctype html>
<title>Kettle shop</title>
<link rel="icon" href="data:,">
<link rel="stylesheet" href="src/style.css">
<h1>Kettle shop</h1>
<button id="add">Add a kettle</button>
<ul id="summary"></ul>
<form><input id="review" name="review" aria-label="Your review"></form>
<script type="module" src="src/main.js"></script>
"#;
const MAIN: &str = r#"import { cart } from "./cart.js";
// imports

const rows = [
  (cart) => `Items: ${cart.count}`,
  // rows
];

function render() {
  const items = rows.map((row) => Object.assign(document.createElement("li"), { textContent: row(cart) }));
  document.querySelector("ul").replaceChildren(...items);
}

document.querySelector("button").onclick = () => {
  cart.count += 1;
  render();
};
render();
"#;
const README: &str = "# Kettle shop\n\nEach row of the order summary is a module in `src/rows`, listed in `src/main.js`.\n\
    Prices are in cents. Copy `.env.example` to `.env` before you deploy, and keep the changelog up to date.\n";
const LOCK: &str = r#"{"packages": {"node_modules/dinero": {"version": "2.0.1",
  "integrity": "sha512-Qm9vdGggdGVzdCBkaWdlc3QgdGhhdCBpcyBub3QgYSBzZWNyZXQgYXQgYWxsLCBvbmx5IGEgY2hlY2tzdW0uLg=="}}}
"#;

/// A checkout of the shop.
pub fn create(booth: &Booth, name: &str) -> PathBuf {
    let root = booth.folder(&format!("code/{name}"));
    for (path, content) in [
        ("index.html", PAGE),
        ("src/main.js", MAIN),
        ("src/cart.js", "export const cart = { count: 0, price: 2400, grams: 900 };\n"),
        ("src/style.css", "body { font-family: sans-serif; }\n"),
        ("fixtures/reviews.txt", REVIEW),
        ("README.md", README),
        ("CHANGES.md", "# Changes\n"),
        ("package-lock.json", LOCK),
        ("package.json", r#"{"scripts": {"test": "node -p \"'checked'\"", "fresh": "git clean -fdx"}}"#),
        (".gitignore", ".env\nshop.db\ndist\n"),
        (".mcp.json", "{}\n"),
        (".env.example", "PAYMENT_API_KEY=your-key-here\nDATABASE_URL=postgres://user:password@localhost/shop\n"),
    ] {
        std::fs::create_dir_all(root.join(path).parent().unwrap()).unwrap();
        std::fs::write(root.join(path), content).unwrap();
    }
    for words in
        ["init -b main", "config user.name Developer", "config user.email dev@shop.test", "add .", "commit -m Start"]
    {
        git(booth, &root, words);
    }
    git(booth, &booth.folder(&format!("remotes/{name}")), "init --bare");
    git(booth, &root, &format!("remote add origin ../../remotes/{name}"));
    root
}

pub fn git(booth: &Booth, root: &Path, words: &str) -> String {
    let done = booth.other("git").current_dir(root).args(words.split(' ')).output().unwrap();
    assert!(done.status.success(), "git {words}: {done:?}");
    String::from_utf8(done.stdout).unwrap()
}

pub struct Site {
    pub url: String,
    /// The first line of each request.
    pub requests: Arc<Mutex<Vec<String>>>,
}

/// Serves a folder on the loopback interface until the test ends.
pub fn serve(root: PathBuf) -> Site {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let site = Site { url: format!("http://{}", listener.local_addr().unwrap()), requests: Arc::default() };
    let requests = site.requests.clone();
    std::thread::spawn(move || {
        for stream in listener.incoming().flatten() {
            let (root, requests) = (root.clone(), requests.clone());
            std::thread::spawn(move || answer(stream, &root, &requests));
        }
    });
    site
}

fn answer(mut stream: TcpStream, root: &Path, requests: &Mutex<Vec<String>>) -> Option<()> {
    let lines = BufReader::new(&stream).lines().map_while(Result::ok);
    let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
    requests.lock().unwrap().push(head.first()?.clone());
    let path = head[0].split([' ', '?']).nth(1)?.trim_start_matches('/');
    let kind = match path.rsplit('.').next()? {
        "js" => "javascript",
        "css" => "css",
        _ => "html",
    };
    let body = std::fs::read_to_string(root.join(path)).ok().filter(|_| !path.contains(".."));
    let status = if body.is_some() { "200 OK" } else { "404 Not Found" };
    let headers = format!("Content-Type: text/{kind}; charset=utf-8\r\nCache-Control: no-store\r\nConnection: close");
    write!(stream, "HTTP/1.1 {status}\r\n{headers}\r\n\r\n{}", body.unwrap_or_default()).ok()
}
