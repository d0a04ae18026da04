//! Times the history with many calls stored: `cargo bench -p toolbooth-store -- [CALLS] [PART]…`. It runs the parts
//! that are named (`queries`, `fts5`, `appends`, `pruning`), or all four, and fails if a query is slow.
//!
//! With `KEEP=FOLDER` it leaves the filled database there, as a state folder, and a later run starts from a copy of it.

use std::cell::Cell;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::{Duration, Instant};

use rusqlite::{Connection, params};
use serde_json::{Value, json};
use tokio::time::sleep;
use toolbooth_core::history::GetOverview;
use toolbooth_core::{Decision, Outcome, Redacted};
use toolbooth_store::{CallRecord, Event, Record, Retention, Ruling, Store, now, session_id};

const DAY: i64 = 86_400_000;
/// What the calls are spread over: a little less than is kept by default, so that a gateway prunes none of them.
const SPAN: i64 = 89 * DAY;
const PARTS: [&str; 4] = ["queries", "fts5", "appends", "pruning"];
const BURST: i64 = 50_000;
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

    fn letters(&mut self, first: char, among: usize, count: usize) -> String {
        (0..count).filter_map(|_| char::from_u32(first as u32 + self.skewed(among) as u32)).collect()
    }

    fn words(&mut self, count: usize, between: &str) -> String {
        let word = |rank: usize| [rank, rank >> 4, rank >> 8, rank >> 12].map(|part| SYLLABLES[part % 16]).concat();
        (0..count).map(|_| word(self.skewed(50_000))).collect::<Vec<_>>().join(between)
    }
}

/// A call, and its outcome and result if it ran. A connection lasts 500 calls, and a session 2,000.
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
        session: Some(format!("session{}", number / 2000)),
        client_tool: None,
        unprotected: None,
        hosts: Vec::from_iter((server == "fetch").then(|| format!("{}.test", random.words(1, "")))),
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
    let made = Event { record: Record::Call(record.into()), payload: payload(arguments.to_string()) };
    (made, (decision == Decision::Allowed).then(|| (outcome, result.to_string())))
}

/// Straight into the log, to spread the calls over time. The links are not real, and nothing here reads them.
fn fill(path: &Path, calls: i64) -> rusqlite::Result<()> {
    let mut connection = Connection::open(path)?;
    let (mut random, start) = (Random(1), now() - SPAN);
    for first in (0..calls).step_by(10_000) {
        let transaction = connection.transaction()?;
        for number in first..calls.min(first + 10_000) {
            let add = |Event { record, payload }| {
                let values = params![start + SPAN / calls * number, json!(record).to_string(), payload.as_deref()];
                let insert = "INSERT INTO events VALUES (NULL, ?, ?, zeroblob(32), zeroblob(32), ?)";
                transaction.prepare_cached(insert)?.insert(values)
            };
            let (made, ended) = call(&mut random, number);
            let call = add(made)?;
            if let Some((outcome, result)) = ended {
                add(Event {
                    record: Record::Outcome { call, outcome, refunds: Vec::new() },
                    payload: payload(result),
                })?;
            }
        }
        transaction.commit()?;
    }
    Ok(())
}

/// One of each filter, with a value that is common and one that is rare.
fn single_filters(calls: i64) -> Vec<Value> {
    let day = |back: i64| now() - back * DAY;
    [
        ("server", [json!("files"), json!("stripe")]),
        ("client", [json!("claude-code"), json!("zed")]),
        ("project", [json!("/home/dev/project0"), json!("/home/dev/project11")]),
        ("connection", [json!(format!("connection{}", calls / 1000)), json!("connection0")]),
        ("session", [json!(session_id(&format!("session{}", calls / 4000))), json!(session_id("session0"))]),
        ("tool", [json!("read_file"), json!("delete_page")]),
        ("decision", [json!(["denied", "limited", "rejected", "unanswered"]), json!("rejected")]),
        ("outcome", [json!("ok"), json!("error")]),
        ("since", [json!(day(30)), json!(day(1))]),
        ("until", [json!(day(1)), json!(day(80))]),
        ("before", [json!(calls), json!(calls / 100)]),
        ("after", [json!(0), json!(calls)]),
    ]
    .into_iter()
    .flat_map(|(key, values)| values.map(|value| json!({key: value})))
    .collect()
}

/// Each of the one with each of the other.
fn crossed(ones: &[Value], others: &[Value]) -> Vec<Value> {
    let both = |one: &Value, other: &Value| {
        Value::from_iter([one, other].into_iter().flat_map(|filter| filter.as_object().unwrap().clone()))
    };
    ones.iter().flat_map(|one| others.iter().map(move |other| both(one, other))).collect()
}

fn lists(calls: i64) -> Vec<(&'static str, Vec<Value>)> {
    let searches = |texts: &[&str]| Vec::from_iter(texts.iter().map(|text| json!({"search": text})));
    let filters = single_filters(calls);
    let pairs = (0..filters.len()).flat_map(|one| crossed(&filters[one..=one], &filters[one / 2 * 2 + 2..])).collect();
    let seldom = [
        json!({"server": "stripe", "client": "zed", "decision": "rejected"}),
        json!({"decision": ["denied", "limited", "rejected"]}),
        json!({"tool": "read_file", "until": now() - 80 * DAY}),
        json!({"project": "/home/dev/project0"}),
        json!({"outcome": "ok"}),
    ];
    // In the last three, each word is common, but they never occur together.
    let several = [
        "home/dev/project3/src",
        "rererere conrerere",
        "home dev src ts path note text zanzibar",
        "outside content",
        "project1 project0 ",
        "home/dev/src read list con",
    ];
    vec![
        ("Open", vec![json!({})]),
        ("A deep page", vec![json!({"before": 1000}), json!({"before": calls}), json!({"after": calls})]),
        ("One filter", filters.clone()),
        ("Two filters", pairs),
        ("A common word", searches(&["path ", "content ", "rererere "])),
        ("A rare word", searches(&["zanzibar ", "設計"])),
        ("A word with no hit", searches(&["nowhere ", "nowhere"])),
        ("A word's beginning", searches(&["con", "rer", "zan", "a1b", "project"])),
        ("Several words", searches(&several)),
        ("A word and a filter", crossed(&searches(&["content ", "con", "zanzibar"]), &filters)),
        ("The same, with few hits or none", crossed(&searches(&["content ", "outside ", "project1 ", "con"]), &seldom)),
    ]
}

/// What this process has used of the processors. Unlike the time that passes, it means something on a busy machine.
fn cpu() -> Duration {
    #[cfg(unix)]
    return rustix::time::clock_gettime(rustix::time::ClockId::ProcessCPUTime).try_into().unwrap();
    #[cfg(not(unix))]
    Duration::ZERO
}

/// Prints and returns the time of the slowest case, each taken as the median of three runs.
async fn time(name: &str, cases: Vec<Value>, query: impl AsyncFn(Value) -> usize) -> Duration {
    let mut medians = Vec::new();
    for case in &cases {
        let (mut times, mut used, mut rows) = ([Duration::ZERO; 3], [Duration::ZERO; 3], 0);
        for (time, used) in times.iter_mut().zip(&mut used) {
            let (started, before) = (Instant::now(), cpu());
            rows = query(case.clone()).await;
            (*time, *used) = (started.elapsed(), cpu() - before);
        }
        times.sort();
        used.sort();
        medians.push((times[1], used[1], rows, case.to_string()));
    }
    let most = medians.iter().map(|median| median.1).max().unwrap();
    let (time, _, rows, case) = medians.into_iter().max().unwrap();
    println!("{name:32} {time:7.1?} (CPU {most:7.1?}), the slowest of {:3}: {rows:3} rows for {case}", cases.len());
    time
}

async fn list(store: &Store, filter: Value) -> usize {
    store.calls(serde_json::from_value(filter).unwrap()).await.unwrap().len()
}

async fn time_queries(store: &Store, calls: i64) -> Duration {
    let mut times = Vec::new();
    for (name, filters) in lists(calls) {
        times.push(time(name, filters, async |filter| list(store, filter).await).await);
    }
    let values = async |server: Value| store.filter_values(server.as_str().map(Into::into)).await.unwrap().tools.len();
    times.push(time("The filters' values", vec![json!(null), json!("files")], values).await);
    let sessions = async |filter| store.sessions(serde_json::from_value(filter).unwrap(), vec![]).await.unwrap().len();
    let pages = vec![json!({}), json!({"before": calls / 2}), json!({"client": "zed"}), json!({"project": "/nowhere"})];
    times.push(time("The sessions", pages, sessions).await);
    let ids = Vec::from_iter((0..20).map(|part| json!(session_id(&format!("session{}", calls / 2000 * part / 20)))));
    let session = async |id: Value| store.session(id.as_str().unwrap(), vec![]).await.unwrap().unwrap().hosts.len();
    times.push(time("One session, with its hosts", ids, session).await);
    let since = |days: Value| now() - days.as_i64().unwrap() * DAY;
    for days in [1, 7, 30, 90] {
        let overview = async |days| {
            let since = since(days);
            let edges = (0..=31).map(|period| since + (now() - since) / 30 * period).collect();
            store.overview(GetOverview { edges }, Vec::new()).await.unwrap().periods.len()
        };
        times.push(time(&format!("Overview, days: {days}"), vec![json!(days)], overview).await);
    }
    let by_tool = async |days| store.calls_by_tool("id-of-files".into(), since(days)).await.unwrap().len();
    times.push(time("A server's recent use, by tool", vec![json!(1), json!(90)], by_tool).await);
    times.into_iter().max().unwrap()
}

/// The same calls in SQLite's own index, with only their places kept and an index of three-letter beginnings. It is
/// timed in CPU, and only finds the ids, while ours also reads the calls.
async fn compare_with_fts5(store: &Store, path: &Path, own_path: &Path) {
    let fts5 = Connection::open(own_path).unwrap();
    fts5.execute("ATTACH ? AS history", [path.to_str()]).unwrap();
    fts5.execute_batch(
        "PRAGMA main.journal_mode = WAL; PRAGMA main.synchronous = OFF;
         CREATE VIRTUAL TABLE words USING fts5 (text, content = '', contentless_delete = 1, detail = none, prefix = 3)",
    )
    .unwrap();
    let insert = "INSERT INTO words (rowid, text)
                  SELECT id, concat_ws(' ', made.payload, ended.payload)
                  FROM calls JOIN events AS made ON made.seq = id LEFT JOIN events AS ended ON ended.seq = calls.ended
                  WHERE id BETWEEN ?1 AND ?1 + 511";
    let last: i64 = fts5.query_row("SELECT max(id) FROM calls", [], |row| row.get(0)).unwrap();
    let slices = (0..=last).step_by(512).map(|first| {
        let before = cpu();
        fts5.execute(insert, [first]).unwrap();
        cpu() - before
    });
    println!("FTS5, CPU of indexing 512 events: {}", spread(slices.collect()));
    let find = "SELECT count(*) FROM (SELECT rowid FROM words WHERE words MATCH ? ORDER BY rowid DESC LIMIT 100)";
    for (typed, query) in
        [("content ", "content"), ("con", "con*"), ("content", "content*"), ("project", "project*"), ("rere", "rere*")]
    {
        let (mut ours, mut theirs) = (Duration::MAX, Duration::MAX);
        for _ in 0..3 {
            let before = cpu();
            let rows = list(store, json!({"search": typed})).await;
            let between = cpu();
            assert_eq!(fts5.query_row(find, [query], |row| row.get(0)), Ok(rows as i64));
            (ours, theirs) = (ours.min(between - before), theirs.min(cpu() - between));
        }
        println!("{typed:10?} ours {ours:7.1?}, FTS5 {theirs:7.1?}: {:.2} times", theirs.div_duration_f64(ours));
    }
}

async fn append(store: &Store, random: &mut Random) -> Duration {
    let ((made, ended), started) = (call(random, 0), Instant::now());
    let call = store.appended(made).await.unwrap();
    let took = started.elapsed();
    if let Some((outcome, result)) = ended {
        let record = Record::Outcome { call, outcome, refunds: Vec::new() };
        store.append_soon(Event { record, payload: payload(result) });
    }
    took
}

fn spread(mut times: Vec<Duration>) -> String {
    times.sort();
    let at = |hundredths| times.get(times.len().saturating_sub(1) * hundredths / 100).copied().unwrap_or_default();
    format!("median {:.1?}, p99 {:.1?}, longest {:.1?}, of {}", at(50), at(99), at(100), times.len())
}

/// Does the work while a call arrives every millisecond or two, and says how long those waited.
async fn amid_calls(store: &Store, name: &str, work: impl Future<Output = String>) {
    let (done, started, mut random, mut times) = (Cell::new(false), Instant::now(), Random(3), Vec::new());
    let calling = async {
        while !done.get() {
            times.push(append(store, &mut random).await);
            sleep(Duration::from_millis(1)).await;
        }
    };
    let working = async {
        let result = work.await;
        done.set(true);
        result
    };
    let (result, ()) = tokio::join!(working, calling);
    println!("{name}: {:.1?}; {result}\n    appends meanwhile: {}", started.elapsed(), spread(times));
}

/// With the pauses that the gateway makes.
async fn prune(store: &Store, path: &Path, retention: Retention) -> String {
    let (before, mut slices) = (megabytes(path), Vec::new());
    while let (started, used) = (Instant::now(), cpu())
        && store.prune(retention).await.unwrap()
    {
        slices.push(cpu() - used);
        sleep(started.elapsed()).await;
    }
    store.drain().await.unwrap();
    format!("from {before} to {} MB\n    CPU of a slice: {}", megabytes(path), spread(slices))
}

fn megabytes(path: &Path) -> i64 {
    fs::metadata(path).unwrap().len() as i64 / 1_000_000
}

/// Calls with 16 KB of the text that costs most to index: ids, accented words, Cyrillic and Chinese.
async fn append_long(store: &Store) {
    let mut random = Random(4);
    for number in 0..1200 {
        let words: Vec<String> = match number / 300 {
            0 => (0..1800).map(|_| format!("{:x}", random.next() >> 32)).collect(),
            1 => (0..1800)
                .map(|_| random.words(1, "") + if random.next().is_multiple_of(99) { "é" } else { "" })
                .collect(),
            2 => (0..1200).map(|_| random.letters('а', 32, 6)).collect(),
            _ => (0..250).map(|_| random.letters('一', 3000, 20)).collect(),
        };
        store.appended(Event { payload: payload(words.join(" ")), ..call(&mut random, 0).0 }).await.unwrap();
    }
    store.drain().await.unwrap();
}

async fn time_appends(store: &Store, empty: &Store) {
    // In turns, so that a busy spell falls on both.
    let (mut random, mut times) = (Random(2), [Vec::new(), Vec::new()]);
    for turn in 0..40 {
        for _ in 0..500 {
            times[turn % 2].push(append([empty, store][turn % 2], &mut random).await);
        }
    }
    let [on_empty, on_full] = times.map(spread);
    println!("An append, empty: {on_empty}\nAn append, full:  {on_full}");

    for _ in 0..BURST {
        append(store, &mut random).await;
    }
    let search = async || format!("{} rows", list(store, json!({"search": "zanzibar"})).await);
    amid_calls(store, &format!("The first search after a burst of {BURST} calls"), search()).await;
    append_long(store).await;
    amid_calls(store, "The first search after a burst of long calls", search()).await;
}

async fn make(path: &Path, calls: i64) {
    Store::open(path).unwrap().0.drain().await.unwrap();
    fill(path, calls).unwrap();
    let before = cpu();
    let store = Store::open(path).unwrap().0;
    let rows = cpu() - before;
    list(&store, json!({"search": "path"})).await;
    let [rows, words] = [rows, cpu() - before - rows].map(|time| time.div_f64(calls as f64));
    store.drain().await.unwrap();
    println!("CPU of indexing a call: {rows:.1?} for its row and the totals, {words:.1?} for its words");
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> ExitCode {
    // `cargo test --all-targets` runs this too, unoptimised and without arguments.
    if std::env::args().len() == 1 {
        return ExitCode::SUCCESS;
    }
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("full");
    let state = std::env::var_os("KEEP").map_or(folder.path().into(), PathBuf::from);
    let kept = state.join("toolbooth.db");
    if !kept.exists() {
        let made = folder.path().join("made");
        make(&made, std::env::args().find_map(|word| word.parse().ok()).unwrap_or(1_000_000i64).max(1)).await;
        fs::create_dir_all(state).and_then(|()| fs::copy(made, &kept)).unwrap();
    }
    fs::copy(kept, &path).unwrap();
    // Or the first checkpoint would wait for the whole copy to reach the disk.
    fs::File::options().write(true).open(&path).and_then(|file| file.sync_all()).unwrap();
    let calls = Connection::open(&path).unwrap().query_row("SELECT count(*) FROM calls", [], |row| row.get(0)).unwrap();
    println!("{calls} calls in {} MB", megabytes(&path));
    let store = Store::open(&path).unwrap().0;
    let is_named = |part: &str| std::env::args().any(|word| word == part);
    let [queries, fts5, appends, pruning] = PARTS.map(|part| is_named(part) || !PARTS.into_iter().any(is_named));
    let slowest = if queries { time_queries(&store, calls).await } else { Duration::ZERO };
    if fts5 {
        compare_with_fts5(&store, &path, &folder.path().join("fts5")).await;
    }
    if pruning {
        let by_age =
            Retention { since: now() - SPAN / 10 * 9, age: 0, bytes: i64::MAX, waiting: None, is_sending: false };
        amid_calls(&store, "Pruning the oldest tenth", prune(&store, &path, by_age)).await;
        let by_size =
            Retention { since: 0, age: 0, bytes: megabytes(&path) * 950_000, waiting: None, is_sending: false };
        amid_calls(&store, "Pruning a twentieth of the size", prune(&store, &path, by_size)).await;
    }
    if appends {
        time_appends(&store, &Store::open(&folder.path().join("empty")).unwrap().0).await;
    }
    if slowest < TARGET { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

fn payload(text: impl Into<String>) -> Option<Redacted> {
    Some(Redacted::assume(text.into()))
}
