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

pub fn compare(gateway: &Gateway, rounds: usize) -> Result<()> {
    let (url, received) = collector()?;
    let (mut connection, mut calls) = (gateway.connect()?, 0);
    println!("| Calls | Round trip | Off, ms | On, ms | Change | Spans sent while timed |\n|---|---|---|---|---|---|");
    for (pace, pause) in PACES {
        let (mut times, mut sent) = ([Vec::new(), Vec::new()], 0);
        // Off, on, on, off, and so on, so that a drift falls on both alike.
        for is_on in (0..2 * rounds).map(|turn| matches!(turn % 4, 1 | 2)) {
            catch_up(gateway, &url)?;
            if !is_on {
                gateway.run(&["config", "unset", "otlp.endpoint"])?;
            }
            let (start, before) = (Instant::now(), received.load(SeqCst));
            while start.elapsed() < TURN {
                times[usize::from(is_on)].push(connection.round_trip("echo")?.as_secs_f64() * 1e3);
                calls += 1;
                std::thread::sleep(pause);
            }
            let meanwhile = received.load(SeqCst) - before;
            ensure!(is_on == (meanwhile > 0), "{meanwhile} spans were sent in a turn, with sending on: {is_on}.");
            sent += meanwhile;
        }
        times.iter_mut().for_each(|times| times.sort_by(f64::total_cmp));
        let figures = |times: &Vec<f64>| {
            [times[times.len() / 2], times.iter().sum::<f64>() / times.len() as f64, times[times.len() * 99 / 100]]
        };
        let pairs = figures(&times[0]).into_iter().zip(figures(&times[1]));
        for (name, (off, on)) in ["Median", "Mean", "99th percentile"].into_iter().zip(pairs) {
            let change = (on / off - 1.0) * 100.0;
            println!("| {pace} | {name} | {off:.3} | {on:.3} | {change:+.1}% | {sent} of {} |", times[1].len());
        }
    }
    catch_up(gateway, &url)?;
    // One more call was refused, to check the policy.
    ensure!(received.load(SeqCst) == calls + 1, "{received:?} spans arrived for {} calls.", calls + 1);
    Ok(())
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
