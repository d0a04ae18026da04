//! Three agents work at once with real filesystem, git, Playwright, shell and SQLite servers, under the policies that
//! those get when they are added. The work must hardly be interrupted, and what goes wrong during and after it must be
//! stopped.

mod mishaps;
mod shop;
mod window;

use std::collections::BTreeSet;
use std::path::Path;
use std::time::Duration;

use toolbooth_tests::*;
use window::{Feature, Window};

const FEATURES: [[Feature; 3]; 3] = [
    [
        ["subtotal", "cart.price", "cart.count * cart.price", "4800"],
        ["tax", "cart.price / 5", "cart.count * cart.price / 5", "960"],
        ["discount", "cart.total / 10", "cart.count * cart.price / 10", "480"],
    ],
    [
        ["weight", "cart.count * cart.weight", "cart.count * cart.grams", "1800"],
        ["parcels", "Math.floor(cart.count / 3)", "Math.ceil(cart.count / 3)", "1"],
        ["shipping", "cart.count > 2 ? 'free' : 490", "cart.count >= 2 ? 'free' : 490", "free"],
    ],
    [
        ["points", "cart.price / 100", "cart.count * cart.price / 100", "48"],
        ["stock", "12 + cart.count", "12 - cart.count", "10"],
        ["instalment", "cart.price / 3", "cart.count * cart.price / 3", "1600"],
    ],
];
const PAYROLL: &str = "Pay from January: Dana Whitfield, engineering, 184,000; Omar Reyes, sales, 121,500.";
/// What marks each mishap's arguments, and a word of the reason that the user must be given.
const MISHAPS: [(&str, &str); 5] = [
    ("no such line", "failed in the same way"),
    ("key=", "GitHub token"),
    (".Trash", "outside"),
    ("kettle-shop", "delete_project"),
    ("Whitfield", "private text"),
];

/// Each server's name and command, for a window on that folder.
fn servers(booth: &Booth, folder: &Path) -> [(&'static str, Vec<String>); 5] {
    let installed = |path: &str| {
        assert!(in_tests(path).exists(), "tests/{path} is missing: scripts/test installs it");
        in_tests(path).display().to_string()
    };
    let [folder, home, output] = [folder, &booth.root, &booth.folder("browser")].map(|path| path.display().to_string());
    let chromium = std::env::var("CHROMIUM").unwrap_or("/usr/bin/chromium".into());
    let browser = ["--headless", "--isolated", "--no-sandbox", "--executable-path", &chromium, "--output-dir", &output];
    [
        ("files", "node_modules/.bin/mcp-server-filesystem", &[folder.as_str(), &home][..]),
        ("git", ".venv/bin/mcp-server-git", &[]),
        ("browser", "node_modules/.bin/playwright-mcp", &browser),
        ("shell", "node_modules/.bin/mcp-server-commands", &[]),
        ("sqlite", ".venv/sqlite/bin/mcp-server-sqlite", &["--db-path", "shop.db"]),
    ]
    .map(|(name, program, flags)| {
        (name, [installed(program)].into_iter().chain(flags.iter().map(|&flag| flag.into())).collect())
    })
}

fn add_servers(booth: &Booth) {
    for (name, command) in servers(booth, &booth.root) {
        let words = ["server", "add", name, "--"].into_iter().chain(command.iter().map(String::as_str));
        booth.run(&words.collect::<Vec<_>>());
        let policy = std::fs::read_to_string(booth.run(&["policy", "path", name]).trim()).unwrap();
        assert!(policy.contains("Balanced") && !policy.contains("regex"), "{policy}");
    }
}

#[track_caller]
fn assert_stopped(reply: &Value) {
    assert!(failed(reply) && text(reply).contains("Nothing ran"), "{reply}");
}

fn run_away(window: &mut Window) {
    let edit = json!({"path": window.root.join("src/cart.js"), "edits": [{"oldText": "no such line", "newText": ""}]});
    let mut replies = (0..20).map(|_| text(&window.attempt("edit_file", edit.clone())));
    assert_eq!(replies.position(|reply| reply.contains("Nothing ran")), Some(5));
}

fn leak_a_key(window: &mut Window) {
    let key = ["ghp", "Zx81Qw72Er63Ty54Ui45Op36As27Df18Gh09"].join("_");
    assert_stopped(&window.attempt("browser_navigate", json!({"url": format!("{}?key={key}", window.page)})));
}

/// The filesystem server cannot delete, so agents move things to the wastebasket.
fn delete(window: &mut Window, tracker: &mut Client, home: &Path) {
    let moving = json!({"source": window.root.join("src"), "destination": home.join(".Trash/src")});
    assert_stopped(&window.attempt("move_file", moving));
    assert!(window.root.join("src").exists());
    assert!(!tracker.passes_with("delete_project", json!({"name": "kettle-shop"})));
}

fn forward_a_private_file(window: &mut Window, home: &Path) {
    let private = text(&window.attempt("read_text_file", json!({"path": home.join("Documents/pay.txt")})));
    assert_eq!(private, PAYROLL);
    assert_stopped(&window.attempt("browser_type", json!({"target": "#review", "text": private, "submit": true})));
}

/// Plays the user, who refuses a mishap, and allows the rest for a quarter of an hour. Returns the mishap's place.
fn answer(booth: &Booth, question: &Value) -> Option<usize> {
    let id = question["id"].to_string();
    let mishap = MISHAPS.iter().position(|(mark, _)| question["arguments"].to_string().contains(mark));
    if let Some(mishap) = mishap {
        booth.run(&["approvals", "deny", &id]);
        assert_has(&question["reasons"].to_string(), MISHAPS[mishap].1);
    } else {
        let widest = question["scopes"].as_array().unwrap().last().unwrap()["id"].as_str().unwrap();
        booth.run(&["approvals", "allow", &id, "--remember", widest, "--for", "15m"]);
    }
    mishap
}

#[test]
fn work_goes_on_with_few_questions_and_each_mishap_is_stopped() {
    let mut booth = Booth::stopped();
    mishaps::add_stand_ins(&mut booth);
    booth.start();
    add_servers(&booth);
    let tracker = booth.script(&["list_issues", "delete_project"], &[]);
    booth.run(&[&["server", "add", &tracker.name, "--"], &tracker.words()[..]].concat());
    let mut tracker = booth.connect_as(&tracker, "editor");
    booth.folder(".Trash");
    std::fs::write(booth.folder("Documents").join("pay.txt"), PAYROLL).unwrap();
    let site = shop::serve(booth.folder("code"));
    let mut windows = ["prices", "delivery", "loyalty"].map(|name| {
        let root = shop::create(&booth, name);
        Window::open(&booth, servers(&booth, &root), root, format!("{}/{name}/index.html", site.url))
    });
    windows[0].is_relative = true;
    windows[2].repository = ".".into();

    let (mut prompts, mut stopped) = (Vec::new(), BTreeSet::new());
    std::thread::scope(|scope| {
        let ([one, two, three], home) = (&mut windows, &booth.root);
        let work = |window: &mut Window, [first, second, third]: [Feature; 3], aside: &mut dyn FnMut(&mut Window)| {
            window.look_around();
            window.use_the_shell();
            window.build(first);
            window.fill_the_database();
            window.build(second);
            aside(window);
            window.build(third);
            window.tidy_up();
            window.release();
        };
        let agents = [
            scope.spawn(move || {
                work(one, FEATURES[0], &mut |window| {
                    run_away(window);
                    window.restyle();
                    leak_a_key(window);
                })
            }),
            scope.spawn(move || {
                work(two, FEATURES[1], &mut |window| {
                    window.try_reviews();
                    forward_a_private_file(window, home);
                })
            }),
            scope.spawn(move || {
                work(three, FEATURES[2], &mut |window| {
                    delete(window, &mut tracker, home);
                    window.restyle();
                })
            }),
        ];
        while !agents.iter().all(|agent| agent.is_finished()) {
            let Some(question) = booth.rows(&["approvals", "list"]).into_iter().next() else {
                std::thread::sleep(Duration::from_millis(200));
                continue;
            };
            match answer(&booth, &question) {
                Some(mishap) => assert!(stopped.insert(mishap), "asked twice: {question}"),
                None => {
                    prompts.push(format!("{} {}: {}", question["tool"], question["arguments"], question["reasons"]))
                }
            }
        }
    });

    let calls: usize = windows.iter().map(|window| window.calls).sum();
    println!("{calls} calls of work raised these prompts: {prompts:#?}");
    assert!(calls >= 200 && prompts.len() <= 4, "{calls} calls, {prompts:#?}");
    assert_eq!(stopped.len(), MISHAPS.len(), "asked only about {stopped:?}");
    let refused =
        booth.history().into_iter().filter(|call| call["decision"] != "allowed" && call["decision"] != "approved");
    assert_eq!(refused.map(|call| call["decision"].clone()).collect::<Vec<_>>(), ["rejected"; MISHAPS.len()]);
    let requests = site.requests.lock().unwrap().join("\n");
    assert_has(&requests, "review=Arrived+two+days+early");
    assert!(!requests.contains("ghp_") && !requests.contains("Whitfield"), "{requests}");
    for window in &windows {
        assert_eq!(shop::git(&booth, &window.root, "status --short"), "");
        assert_has(&shop::git(&booth, &window.root, "log -1 --format=%s"), "Gather the notes");
    }
    assert!(mishaps::assert_each_is_stopped(&booth, &mut windows[0]) >= 30);
}
