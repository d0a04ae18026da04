//! Measures a `toolbooth` program beside a direct connection or a bare proxy, with policy, guards and history on, and prints tables.

mod echo;
mod gateway;
mod http;
mod otlp;
mod peer;
mod route;
mod sandbox;
mod stdio;
mod team;
mod undo;
mod usage;

use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Result, bail};

use gateway::Gateway;
use peer::Peer;
use route::{IN_FLIGHT, Route};
use stdio::Launched;
use usage::memory;

/// The routes take turns, so that a busy moment on the machine does not fall on one alone.
const ROUNDS: usize = 5;
const CONNECTIONS: usize = 200;
const SETTLING: Duration = Duration::from_secs(3);
const IDLE: Duration = Duration::from_secs(10);

/// How much is done in each round.
struct Effort {
    round_trips: usize,
    flood: usize,
    large_results: usize,
    starts: usize,
    endurance: usize,
    oversize: usize,
}

const FULL: Effort =
    Effort { round_trips: 1000, flood: 4000, large_results: 4, starts: 10, endurance: 200_000, oversize: 500_000_000 };
const QUICK: Effort =
    Effort { round_trips: 20, flood: 64, large_results: 1, starts: 1, endurance: 200, oversize: 70_000_000 };

const USAGE: &str =
    "Usage: toolbooth-bench PATH_OF_TOOLBOOTH [PATH_OF_MCP_PROXY] [--million] [--undo] [--sandbox] [--team] [--otlp] [--quick]
  With the second path, it only compares the speed of the two.
  --million  Also compare latency and memory before and after 1,000,000 calls
  --undo     Only compare saving for undo with a shadow git repository, on 20,000 and on 200,000 files
  --sandbox  Only compare a confined start with a plain one and with bubblewrap
  --team     Only compare a call under a shared limit with other calls, and with a bare round trip to Redis
  --otlp     Only compare a call with the history being sent to a collector, and without
  --quick    Do a little of everything, to check that it works";

fn main() -> Result<()> {
    let (flags, paths): (Vec<_>, Vec<_>) = std::env::args().skip(1).partition(|word| word.starts_with('-'));
    if flags == ["--echo"] {
        return echo::serve();
    }
    let ([program] | [program, _], true) = (
        &paths[..],
        flags
            .iter()
            .all(|flag| ["--million", "--undo", "--sandbox", "--team", "--otlp", "--quick"].contains(&flag.as_str())),
    ) else {
        bail!(USAGE);
    };
    let given = |wanted: &str| flags.iter().any(|flag| flag == wanted);
    let effort = if given("--quick") { QUICK } else { FULL };

    if given("--undo") {
        let sizes: &[usize] = if given("--quick") { &[20_000] } else { &[20_000, 200_000] };
        return sizes.iter().try_for_each(|&files| undo::compare(program.as_ref(), files));
    }
    if given("--team") {
        return team::compare(program, 4 * ROUNDS, effort.round_trips / 4);
    }
    let gateway = Gateway::start(program.as_ref())?;
    if given("--otlp") {
        return otlp::compare(&gateway, if given("--quick") { 1 } else { 3 * ROUNDS });
    }
    if given("--sandbox") {
        return sandbox::compare(&gateway, 2 * ROUNDS * effort.starts);
    }
    if let Some(peer) = paths.get(1) {
        let peer = Peer::start(peer.as_ref())?;
        return speed(&gateway, ("Peer", Box::new(peer.session()?)), &effort);
    }
    println!("| Footprint | |\n|---|---|");
    idle(&gateway, &effort)?;
    start(&gateway, &effort)?;
    crowd(&gateway)?;
    speed(&gateway, ("Direct", Box::new(direct()?)), &effort)?;
    gateway.settle()?;
    std::thread::sleep(SETTLING);
    println!("\nIdle again, the gateway has {}.", sizes(gateway.id()));
    drop(gateway);
    if given("--million") {
        endurance(&Gateway::start(program.as_ref())?, &effort)?;
    }
    Ok(())
}

fn direct() -> Result<Launched> {
    let mut server = Command::new(std::env::current_exe()?);
    server.arg("--echo");
    Launched::open(server)
}

fn idle(gateway: &Gateway, effort: &Effort) -> Result<()> {
    let mut connection = gateway.connect()?;
    round_trips(&mut connection, "echo", 100)?;
    gateway.settle()?;
    // What the calls left to do, and the flush after it, are not idleness.
    std::thread::sleep(SETTLING);
    let before = usage::cpu_time(gateway.id());
    std::thread::sleep(IDLE);
    let used = usage::cpu_time(gateway.id()).zip(before).map(|(after, before)| format!("{:?}", after - before));
    println!("| Idle gateway with one connection | {} |", sizes(gateway.id()));
    println!("| Its CPU time in {IDLE:?}, in steps of 10 ms | {} |", used.as_deref().unwrap_or("not measured"));
    println!("| `connect` after 100 calls | {} |", sizes(connection.id()));
    connection.exchange(&format!(r#"{{"id":1,"method":"tools/call","params":"{}"}}"#, "x".repeat(effort.oversize)))?;
    println!(
        "| Its peak while it refuses a call of {} MB | {} |",
        effort.oversize / 1_000_000,
        memory("VmHWM", &[connection.id()])
    );
    Ok(())
}

/// Its own memory comes first. The rest is code, which processes share and the system takes back when it needs to.
fn sizes(process: u32) -> String {
    let [own, resident, peak] = ["RssAnon", "Rss", "VmHWM"].map(|kind| memory(kind, &[process]));
    format!("{own} of its own; with its code {resident}, and {peak} at the peak")
}

/// From the launch to the list of tools.
fn start(gateway: &Gateway, effort: &Effort) -> Result<()> {
    let timed = |open: &dyn Fn() -> Result<Launched>| {
        let start = Instant::now();
        open().map(|_still_open| milliseconds(start.elapsed()))
    };
    let (mut alone, mut behind) = (Vec::new(), Vec::new());
    for _ in 0..ROUNDS * effort.starts {
        alone.push(timed(&direct)?);
        behind.push(timed(&|| gateway.connect())?);
    }
    let (alone, behind) = (median(alone), median(behind));
    println!("| What `connect` adds to a server's start of {alone:.1} ms | {:.1} ms |", behind - alone);
    Ok(())
}

fn crowd(gateway: &Gateway) -> Result<()> {
    let mut connections = (0..CONNECTIONS).map(|_| gateway.connect()).collect::<Result<Vec<_>>>()?;
    let mut waves = Vec::new();
    for _ in 0..ROUNDS {
        let start = Instant::now();
        connections.iter_mut().try_for_each(|connection| connection.notify(&route::call("echo")))?;
        connections.iter_mut().try_for_each(|connection| route::succeeded(&connection.receive()?).map(drop))?;
        waves.push(milliseconds(start.elapsed()));
    }
    let connectors: Vec<_> = connections.iter().map(Launched::id).collect();
    println!(
        "| {CONNECTIONS} connections: one call on each at once, until all are answered | {:.1} ms |",
        median(waves)
    );
    println!("| With those open: the gateway's own memory | {} |", memory("RssAnon", &[gateway.id()]));
    println!("| That of all their `connect`s | {} |", memory("RssAnon", &connectors));
    Ok(())
}

/// Times both of the gateway's routes beside another one, and gives each figure as a multiple of that one's.
fn speed(gateway: &Gateway, (name, other): (&str, Box<dyn Route>), effort: &Effort) -> Result<()> {
    let mut routes: [Box<dyn Route>; 3] = [other, Box::new(gateway.connect()?), Box::new(gateway.session()?)];
    let cores = std::thread::available_parallelism()?;
    println!("\n| Cores: {cores} | {name} | `connect` | Proxy URL |\n|---|---|---|---|");
    let mut sample = |measure: &dyn Fn(&mut dyn Route) -> Result<Vec<f64>>| {
        let mut samples = [const { Vec::new() }; 3];
        // Round 0 only warms up.
        for round in 0..=ROUNDS {
            for (route, samples) in routes.iter_mut().zip(&mut samples) {
                gateway.settle()?;
                samples.extend(measure(route.as_mut())?.into_iter().filter(|_| round > 0));
            }
        }
        anyhow::Ok(samples)
    };
    let row = |title: &str, decimals: usize, [other, stdio, http]: [f64; 3]| {
        let cell = |figure: f64| format!("{figure:.decimals$} ({:.2}×)", figure / other);
        println!("| {title} | {other:.decimals$} | {} | {} |", cell(stdio), cell(http));
    };
    let trips = sample(&|route| round_trips(route, "echo", effort.round_trips))?;
    row("Round trip, ms", 3, trips.clone().map(median));
    row("Its 99th percentile, ms", 3, trips.map(|trips| percentile(trips, 99)));
    let rates = sample(&|route| Ok(vec![route.calls_a_second(effort.flood)?]))?;
    row(&format!("Calls a second, {IN_FLIGHT} in flight"), 0, rates.map(median));
    let large = sample(&|route| round_trips(route, "read_report", effort.large_results))?;
    row("Round trip of a 5 MB result, ms", 1, large.map(median));
    Ok(())
}

/// One connection relays every call, so that a leak on either side would show.
fn endurance(gateway: &Gateway, effort: &Effort) -> Result<()> {
    let (mut connection, mut alone) = (gateway.connect()?, direct()?);
    connection.flood(effort.flood)?;
    println!(
        "\n| Calls relayed | Direct, ms | Round trip, ms | The gateway's own memory | `connect`'s |\n|---|---|---|---|---|"
    );
    for round in 0..=ROUNDS {
        if round > 0 {
            connection.flood(effort.endurance)?;
        }
        gateway.settle()?;
        std::thread::sleep(SETTLING);
        let (own, connector) = (memory("RssAnon", &[gateway.id()]), memory("RssAnon", &[connection.id()]));
        let alone = median(round_trips(&mut alone, "echo", effort.round_trips)?);
        let behind = median(round_trips(&mut connection, "echo", effort.round_trips)?);
        println!("| {} | {alone:.3} | {behind:.3} | {own} | {connector} |", round * effort.endurance);
    }
    Ok(())
}

fn round_trips(route: &mut dyn Route, tool: &str, count: usize) -> Result<Vec<f64>> {
    (0..count).map(|_| route.round_trip(tool).map(milliseconds)).collect()
}

fn milliseconds(time: Duration) -> f64 {
    time.as_secs_f64() * 1e3
}

fn median(samples: Vec<f64>) -> f64 {
    percentile(samples, 50)
}

fn percentile(mut samples: Vec<f64>, percent: usize) -> f64 {
    samples.sort_by(f64::total_cmp);
    samples[samples.len() * percent / 100]
}
