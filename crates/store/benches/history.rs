//! Times the history with many calls stored: `cargo bench -p toolbooth-store -- [CALLS]`. It fails if a query is slow.

use std::path::Path;
use std::process::ExitCode;
use std::time::{Duration, Instant};

use rusqlite::{Connection, params};
use serde_json::{Value, json};
use toolbooth_api::{Decision, GetOverview, Outcome};
use toolbooth_store::{CallRecord, Event, Record, Retention, Ruling, Store, now};

const DAY: i64 = 86_400_000;
const TARGET: Duration = Duration::from_millis(100);
const SERVERS: [&str; 8] = ["files", "github", "shell", "postgres", "fetch", "slack", "linear", "stripe"];
const CLIENTS: [&str; 3] = ["claude-code", "cursor", "zed"];
const VERBS: [&str; 6] = ["read", "list", "search", "write", "create", "delete"];
const NOUNS: [&str; 4] = ["file", "issue", "table", "page"];
const SYLLABLES: [&str; 16] =
    ["re", "con", "ta", "li", "mo", "ver", "sa", "nu", "pel", "di", "or", "ken", "fa", "is", "tur", "bo"];

/// SplitMix64.
struct Random(u64);

impl Random {
    fn next(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ (mixed >> 31)
    }

    /// Below `count`, and the lower the likelier, as with real words and tools.
    fn skewed(&mut self, count: usize) -> usize {
        (count as f64 + 1.0).powf((self.next() >> 11) as f64 / (1u64 << 53) as f64) as usize - 1
    }

    fn words(&mut self, count: usize, between: &str) -> String {
        let word = |rank: usize| [rank, rank >> 4, rank >> 8, rank >> 12].map(|part| SYLLABLES[part % 16]).concat();
        (0..count).map(|_| word(self.skewed(50_000))).collect::<Vec<_>>().join(between)
    }
}

/// A call, and its outcome and result if it ran. A connection lasts 500 calls.
fn call(random: &mut Random, number: i64) -> (Event, Option<(Outcome, String)>) {
    let mut of_connection = Random(number as u64 / 500);
    let (server, client) = (SERVERS[of_connection.skewed(8)], CLIENTS[of_connection.skewed(3)]);
    let project = format!("/home/dev/project{}", of_connection.skewed(12));
    let (decision, message) = match random.next() % 1000 {
        0..30 => (Decision::Denied, Some("The path is outside the project.".into())),
        30..45 => (Decision::Limited, Some("The limit of 10 calls a minute is spent.".into())),
        45 => (Decision::Rejected, Some("The user declined it.".into())),
        _ => (Decision::Allowed, None),
    };
    let note = if number % 100_000 == 7 { "zanzibar 設計書".into() } else { random.words(3, " ") };
    let path = format!("{project}/src/{}.ts", random.words(2, "/"));
    let arguments = json!({"path": path, "note": note, "id": format!("{:012x}", random.next() >> 16)});
    let length = 4 + random.skewed(80);
    let result = json!({"content": [{"type": "text", "text": random.words(length, " ")}]});
    let outcome = if random.next().is_multiple_of(25) { Outcome::Error } else { Outcome::Ok };
    let record = CallRecord {
        server_id: format!("id-of-{server}"),
        server: server.into(),
        client: client.into(),
        project: Some(project),
        connection: format!("connection{}", number / 500),
        method: "tools/call".into(),
        tool: format!("{}_{}", VERBS[random.skewed(6)], NOUNS[random.skewed(4)]),
        cut: false,
        ruling: Ruling { decision, observed: false, rule: None, message, revision: 1, charges: Vec::new() },
    };
    let made = Event { record: Record::Call(record.into()), payload: Some(arguments.to_string()) };
    (made, (decision == Decision::Allowed).then(|| (outcome, result.to_string())))
}

/// Straight into the log, to spread the calls over 90 days. The links are not real, and nothing here reads them.
fn fill(path: &Path, calls: i64) -> rusqlite::Result<()> {
    let mut connection = Connection::open(path)?;
    let (mut random, start) = (Random(1), now() - 90 * DAY);
    for first in (0..calls).step_by(10_000) {
        let transaction = connection.transaction()?;
        for number in first..calls.min(first + 10_000) {
            let add = |Event { record, payload }| {
                let values = params![start + 90 * DAY / calls * number, json!(record).to_string(), payload];
                let insert = "INSERT INTO events VALUES (NULL, ?, ?, zeroblob(32), zeroblob(32), ?)";
                transaction.prepare_cached(insert)?.insert(values)
            };
            let (made, ended) = call(&mut random, number);
            let call = add(made)?;
            if let Some((outcome, result)) = ended {
                add(Event { record: Record::Outcome { call, outcome, refunds: Vec::new() }, payload: Some(result) })?;
            }
        }
        transaction.commit()?;
    }
    Ok(())
}

fn filters(calls: i64) -> Vec<Value> {
    let (week, month) = (now() - 7 * DAY, now() - 30 * DAY);
    vec![
        json!({}),
        json!({"before": calls / 2}),
        json!({"after": calls / 2}),
        json!({"server": "files"}),
        json!({"client": "zed"}),
        json!({"project": "/home/dev/project11"}),
        json!({"connection": "connection0"}),
        json!({"tool": "delete_page"}),
        json!({"decision": "allowed"}),
        json!({"decision": ["denied", "limited", "rejected"]}),
        json!({"outcome": "error"}),
        json!({"since": now() - DAY / 1000}),
        json!({"until": month}),
        json!({"server": "files", "client": "cursor", "tool": "write_file", "since": month, "until": week}),
        json!({"server": "files", "decision": "denied", "outcome": "ok"}),
        json!({"search": "zanzibar"}),
        json!({"search": "設計"}),
        json!({"search": "nowhere"}),
        json!({"search": "content"}),
        json!({"search": "con"}),
        json!({"search": "home/dev/project3/src"}),
        json!({"search": "rererere conrerere"}),
        json!({"search": "outside content"}),
        json!({"search": "path", "until": month}),
        json!({"search": "path", "server": "stripe", "client": "zed", "decision": "rejected"}),
        json!({"search": "content", "server": "files", "decision": ["denied", "limited"]}),
        json!({"search": "project1 ", "project": "/home/dev/project0"}),
    ]
}

/// The median of five runs.
async fn time(name: &str, query: impl AsyncFn() -> usize) -> Duration {
    let (mut times, mut rows) = (Vec::new(), 0);
    for _ in 0..5 {
        let started = Instant::now();
        rows = query().await;
        times.push(started.elapsed());
    }
    times.sort();
    println!("{:7.1} ms {rows:5} rows  {name}", times[2].as_secs_f64() * 1000.0);
    times[2]
}

async fn append(store: &Store, random: &mut Random) -> Duration {
    let (event, started) = (call(random, 0).0, Instant::now());
    store.appended(event).await.unwrap();
    started.elapsed()
}

fn spread(mut times: Vec<Duration>) -> String {
    times.sort();
    let at = |hundredths| times[(times.len() - 1) * hundredths / 100];
    format!("median {:.1?}, p99 {:.1?}, longest {:.1?}", at(50), at(99), at(100))
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> ExitCode {
    // `cargo test --all-targets` runs this too, unoptimised and without arguments.
    if std::env::args().len() == 1 {
        return ExitCode::SUCCESS;
    }
    let calls = std::env::args().find_map(|word| word.parse().ok()).unwrap_or(1_000_000i64).max(1);
    let folder = tempfile::tempdir().unwrap();
    let (path, mut random) = (folder.path().join("full"), Random(2));
    let megabytes = || std::fs::metadata(&path).unwrap().len() as f64 / 1e6;
    let list = async |store: &Store, filter| store.calls(serde_json::from_value(filter).unwrap()).await.unwrap().len();
    Store::open(&path).unwrap().0.drain().await.unwrap();
    fill(&path, calls).unwrap();

    let started = Instant::now();
    let store = Store::open(&path).unwrap().0;
    let indexing = started.elapsed();
    list(&store, json!({"search": "path"})).await;
    let [indexing, words] = [indexing, started.elapsed() - indexing].map(|time| time.div_f64(calls as f64));
    store.drain().await.unwrap();
    println!(
        "{calls} calls in {:.0} MB; each took {indexing:.1?} to index, {words:.1?} to make searchable",
        megabytes()
    );

    // For timing the app on it.
    if let Some(folder) = std::env::var_os("KEEP") {
        std::fs::copy(&path, Path::new(&folder).join("toolbooth.db")).unwrap();
    }

    let mut slowest = Duration::ZERO;
    for filter in filters(calls) {
        slowest = slowest.max(time(&filter.to_string(), async || list(&store, filter.clone()).await).await);
    }
    for days in [1, 90] {
        let request = GetOverview { since: now() - days * DAY, step: days * DAY / 48 };
        let overview = async || store.overview(request.clone()).await.unwrap().periods.len();
        slowest = slowest.max(time(&format!("overview of {days} days"), overview).await);
    }
    let values = async || store.filter_values(None).await.unwrap().tools.len();
    slowest = slowest.max(time("the filters' values", values).await);

    // In turns, so that a busy spell falls on both.
    let (empty, mut times) = (Store::open(&folder.path().join("empty")).unwrap().0, [Vec::new(), Vec::new()]);
    for turn in 0..40 {
        for _ in 0..500 {
            times[turn % 2].push(append([&empty, &store][turn % 2], &mut random).await);
        }
    }
    let [on_empty, on_full] = times.map(spread);
    println!("append, empty: {on_empty}\nappend, full:  {on_full}");

    let retention = Retention { since: 0, bytes: (megabytes() * 0.9e6) as i64 };
    let (started, mut slices) = (Instant::now(), Vec::new());
    while let slice = Instant::now()
        && store.prune(retention).await.unwrap()
    {
        slices.push(slice.elapsed());
    }
    store.drain().await.unwrap();
    let (took, count) = (started.elapsed(), slices.len());
    println!("pruning a tenth left {:.0} MB after {took:.1?}, in {count} slices: {}", megabytes(), spread(slices));
    if slowest < TARGET { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
