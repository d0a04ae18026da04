//! What a team's shared limit adds to a call, beside a bare round trip to the same Redis.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use serde_json::json;

use crate::gateway::Gateway;
use crate::route::Route;

/// For each row's gateway, the scope of its baseline's one limit, and the tool that has that limit.
const TEAMS: [(&str, Option<(&str, &str)>); 4] = [
    ("In no team", None),
    ("In a team, with a shared limit on another tool", Some(("team", "read_report"))),
    ("Under a limit of the team's that is counted here", Some(("global", "echo"))),
    ("Under a shared limit", Some(("team", "echo"))),
];

struct Redis {
    process: Child,
    port: u16,
}

struct Bare(BufReader<TcpStream>);

/// The gateways and the bare connection take turns, and each makes `calls` round trips a round.
pub fn compare(program: &str, rounds: usize, calls: usize) -> Result<()> {
    let redis = Redis::start()?;
    let mut bare = redis.connect()?;
    let gateways = TEAMS.iter().map(|(_, limit)| member(program, *limit, redis.port)).collect::<Result<Vec<_>>>()?;
    let mut connections = gateways.iter().map(Gateway::connect).collect::<Result<Vec<_>>>()?;
    let (mut times, mut requests, mut pings, mut script) =
        (TEAMS.map(|_| Vec::new()), [0.0; 4], Vec::new(), Vec::new());
    for _ in 0..rounds {
        for (index, connection) in connections.iter_mut().enumerate() {
            bare.ask("CONFIG RESETSTAT")?;
            for _ in 0..calls {
                times[index].push(connection.round_trip("echo")?);
            }
            let counts = bare.ask("INFO all")?;
            // One of the reads is of this very request.
            requests[index] += figure(&counts, "total_reads_processed:", ':').context("Redis counts no reads.")? - 1.0;
            script.extend(figure(&counts, "cmdstat_evalsha:", ',').map(|micros| Duration::from_secs_f64(micros / 1e6)));
            gateways[index].settle()?;
        }
        for _ in 0..calls {
            let start = Instant::now();
            bare.ask("PING")?;
            pings.push(start.elapsed());
        }
    }
    let calls = (rounds * calls) as f64;
    let medians = times.map(median);
    println!("| Median of {calls} calls | Round trip | Beside no team | Requests to Redis a call |\n|---|---|---|---|");
    for (((label, _), time), requests) in TEAMS.iter().zip(medians).zip(requests) {
        println!("| {label} | {time:.3} ms | {:.2}× | {:.2} |", time / medians[0], requests / calls);
    }
    let (added, ping, script) = (medians[3] - medians[2], median(pings), median(script));
    println!(
        "\nCounting in Redis adds {added:.3} ms. A bare round trip takes {ping:.3} ms, and Redis spends {script:.3} ms \
         in the script: {:.2}× their sum.",
        added / (ping + script)
    );
    Ok(())
}

fn median(mut times: Vec<Duration>) -> f64 {
    times.sort();
    times.get(times.len() / 2).map_or(f64::NAN, |time| time.as_secs_f64() * 1e3)
}

/// From `INFO`: a plain line's value, or for a command its microseconds a call.
fn figure(counts: &str, name: &str, between: char) -> Option<f64> {
    let mut fields = counts.lines().find(|line| line.starts_with(name))?.split(between);
    fields.find_map(|field| field.trim_start_matches("usec_per_call=").parse().ok())
}

fn member(program: &str, limit: Option<(&str, &str)>, port: u16) -> Result<Gateway> {
    let gateway = Gateway::start(program.as_ref())?;
    let Some((scope, tool)) = limit else { return Ok(gateway) };
    let baseline = json!({
        "version": "1",
        "team": {"name": "bench", "serial": 1, "redis": format!("redis://127.0.0.1:{port}")},
        "default": "allow",
        "tools": {tool: {"limits": [{"counter": "calls", "window": 60, "max": 100_000_000, "scope": scope}]}},
    });
    std::fs::write(gateway.folder().join("baseline.json"), baseline.to_string())?;
    for words in ["-G -W -s team.key -p team.pub", "-S -s team.key -m baseline.json"] {
        let done = Command::new("minisign").args(words.split(' ')).current_dir(gateway.folder()).output();
        ensure!(done.context("minisign cannot be run")?.status.success(), "`minisign {words}` failed.");
    }
    gateway.run(&["team", "join", "baseline.json", "--key", "team.pub"])?;
    Ok(gateway)
}

impl Redis {
    /// It stores nothing, so that the disk is not measured.
    fn start() -> Result<Self> {
        let port = TcpListener::bind("127.0.0.1:0")?.local_addr()?.port();
        let mut command = Command::new("redis-server");
        command.args(["--bind", "127.0.0.1", "--port", &port.to_string(), "--save", ""]).stdout(Stdio::null());
        Ok(Self { process: command.spawn().context("redis-server cannot be run")?, port })
    }

    fn connect(&self) -> Result<Bare> {
        let start = Instant::now();
        loop {
            match TcpStream::connect(("127.0.0.1", self.port)) {
                Ok(stream) => return Ok(Bare(BufReader::new(stream))),
                Err(error) => ensure!(start.elapsed() < Duration::from_secs(30), "Redis did not start: {error}."),
            }
            std::thread::sleep(Duration::from_millis(50));
        }
    }
}

impl Drop for Redis {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

impl Bare {
    /// For a reply that is a line, or a length and that much text.
    fn ask(&mut self, command: &str) -> Result<String> {
        self.0.get_mut().write_all(format!("{command}\r\n").as_bytes())?;
        let mut reply = String::new();
        self.0.read_line(&mut reply)?;
        ensure!(reply.starts_with(['+', '$']), "Redis answered {reply:?} to {command}.");
        if let Some(length) = reply.strip_prefix('$').and_then(|length| length.trim().parse::<u64>().ok()) {
            self.0.by_ref().take(length + 2).read_to_string(&mut reply)?;
        }
        Ok(reply)
    }
}
