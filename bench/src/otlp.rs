//! What sending the history to a collector adds to a call. One gateway takes turns with it off and on.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use serde_json::Value;

use crate::gateway::Gateway;
use crate::route::Route;

/// Back to back, sending falls behind on purpose. With a pause between calls it keeps up, and so does all its work.
const PACES: [(&str, Duration); 2] = [("Back to back", Duration::ZERO), ("2 ms apart", Duration::from_millis(2))];
/// Long enough for several requests to the collector.
const TURN: Duration = Duration::from_secs(3);
/// The kinds of turn. The second one with sending off shows what the machine's noise alone does to a figure.
const OFF: usize = 0;
const ON: usize = 1;
const OFF_AGAIN: usize = 2;
const FIGURES: [&str; 3] = ["Median", "Mean", "99th percentile"];

/// A change is that of one round. The median of them is shown, with the middle half in brackets.
pub fn compare(gateway: &Gateway, rounds: usize) -> Result<()> {
    let (url, received) = collector()?;
    let (mut connection, mut calls) = (gateway.connect()?, 0);
    println!("| Calls | Round trip | Off, ms | On | Off again | Spans sent while timed |\n|---|---|---|---|---|---|");
    for (pace, pause) in PACES {
        let (mut turns, mut sent, mut timed) = ([const { Vec::new() }; 3], 0, 0);
        // Each kind of turn has each place in a round equally often, so that a drift falls on all alike.
        for kind in (0..rounds).flat_map(|round| (round..round + 3).map(|turn| turn % 3)) {
            let is_on = kind == ON;
            catch_up(gateway, &url)?;
            if !is_on {
                gateway.run(&["config", "unset", "otlp.endpoint"])?;
            }
            let (start, before, mut times) = (Instant::now(), received.load(SeqCst), Vec::new());
            while start.elapsed() < TURN {
                times.push(connection.round_trip("echo")?.as_secs_f64() * 1e3);
                std::thread::sleep(pause);
            }
            let meanwhile = received.load(SeqCst) - before;
            ensure!(is_on == (meanwhile > 0), "{meanwhile} spans were sent in a turn, with sending on: {is_on}.");
            (calls, sent, timed) = (calls + times.len(), sent + meanwhile, timed + usize::from(is_on) * times.len());
            let mean = times.iter().sum::<f64>() / times.len() as f64;
            turns[kind].push([percentile(times.clone(), 50), mean, percentile(times, 99)]);
        }
        for (figure, name) in FIGURES.into_iter().enumerate() {
            let off = || turns[OFF].iter().map(|turn| turn[figure]);
            let [on, again] = [ON, OFF_AGAIN].map(|kind| {
                let changes = turns[kind].iter().zip(off()).map(|(turn, off)| (turn[figure] / off - 1.0) * 100.0);
                let [low, middle, high] = [25, 50, 75].map(|rank| percentile(changes.clone().collect(), rank));
                format!("{middle:+.1}% ({low:+.1} to {high:+.1})")
            });
            println!(
                "| {pace} | {name} | {:.3} | {on} | {again} | {sent} of {timed} |",
                percentile(off().collect(), 50)
            );
        }
    }
    catch_up(gateway, &url)?;
    // One more call was refused, to check the policy.
    ensure!(received.load(SeqCst) == calls + 1, "{received:?} spans arrived for {} calls.", calls + 1);
    Ok(())
}

fn percentile(mut values: Vec<f64>, rank: usize) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() * rank / 100]
}

/// Turns sending on, and waits until it has nothing left to do.
fn catch_up(gateway: &Gateway, url: &str) -> Result<()> {
    gateway.settle()?;
    gateway.run(&["config", "set", "otlp.endpoint", url])?;
    loop {
        std::thread::sleep(Duration::from_millis(500));
        let status: Value = serde_json::from_str(&gateway.run(&["--json", "status"])?)?;
        ensure!(status["telemetry"]["fault"].is_null(), "Sending fails: {}", status["telemetry"]);
        if status["telemetry"]["unsent"] == 0 {
            return Ok(());
        }
    }
}

/// It only counts spans, since a real one works on another machine. Returns its URL and the count.
fn collector() -> Result<(String, Arc<AtomicUsize>)> {
    let (listener, received) = (TcpListener::bind("127.0.0.1:0")?, Arc::new(AtomicUsize::new(0)));
    let (url, count) = (format!("http://{}", listener.local_addr()?), received.clone());
    std::thread::spawn(move || {
        for stream in listener.incoming().flatten() {
            let count = count.clone();
            std::thread::spawn(move || take_requests(stream, &count));
        }
    });
    Ok((url, received))
}

fn take_requests(stream: TcpStream, received: &AtomicUsize) -> Result<()> {
    let mut stream = BufReader::new(stream);
    loop {
        let mut head = String::new();
        while stream.read_line(&mut head)? > 2 {}
        let Some(length) = head.lines().find_map(|line| line.strip_prefix("content-length: ")) else { return Ok(()) };
        let mut body = vec![0; length.parse()?];
        stream.read_exact(&mut body)?;
        received.fetch_add(str::from_utf8(&body)?.matches("\"spanId\"").count(), SeqCst);
        stream
            .get_mut()
            .write_all(b"HTTP/1.1 200 OK\r\ncontent-type: application/json\r\ncontent-length: 2\r\n\r\n{}")?;
    }
}
