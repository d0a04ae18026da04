//! How long it takes to read a call, apart from the disk, and how that grows with its length.
//! Run with `cargo bench -p toolbooth-effects`.

use std::hint::black_box;
use std::path::Path;
use std::time::Instant;

use serde_json::json;
use toolbooth_effects::{Call, Made, Place, Server, Tool, Unseen, read};

/// The median of 7 rounds, in microseconds.
fn measure(call: Call, times: usize) -> f64 {
    let (place, made) = (Place::new(Path::new("/home/ann/shop"), Path::new("/home/ann")), Made::default());
    let mut rounds = [0.0; 7].map(|_| {
        let started = Instant::now();
        for _ in 0..times {
            black_box(read(black_box(call), &place, &made, &Unseen));
        }
        started.elapsed().as_secs_f64() * 1e6 / times as f64
    });
    rounds.sort_by(f64::total_cmp);
    rounds[rounds.len() / 2]
}

fn main() {
    let lines = include_str!("../tests/effects/lines/ordinary.txt").lines().skip(1).map(|line| line.replace('⏎', "\n"));
    let mut times: Vec<f64> = lines.map(|line| measure(Call::Shell(&line), 20)).collect();
    times.sort_by(f64::total_cmp);
    println!(
        "{} ordinary lines: median {:.1} µs, slowest {:.1} µs",
        times.len(),
        times[times.len() / 2],
        times[times.len() - 1]
    );

    let definition = json!({ "inputSchema": { "properties": { "title": {}, "labels": {} } } });
    let (tool, server) = (Tool::new("create_issue", &definition), Server::default());
    let call =
        Call::Mcp { tool: &tool, arguments: r#"{"title": "The cart is empty", "labels": ["bug"]}"#, server: &server };
    println!("an unrelated tool: {:.1} µs", measure(call, 1000));

    println!("{:<24} {:>10} {:>10} {:>10}   ns a byte", "", "10 kB", "100 kB", "1 MB");
    for (label, start, piece, end) in [
        ("commands", "", "cat src/a.ts | wc -l; ", ""),
        ("operands", "rm ", "dist/a.js ", ""),
        ("flags", "grep ", "-e a ", ""),
        ("variables", "", "a=$b; (b=$a); ", ""),
        ("brackets", "", "$((", ""),
        ("braces", "echo ", "{a,b}", ""),
        ("a here-document", "cat > a <<EOF\n", "some $text\n", "EOF"),
        ("Python", "python -c '", "open(a + b); ", "'"),
        ("SQL", "psql -c '", "UPDATE t SET a = f(b) WHERE c; ", "'"),
    ] {
        let each = [10_000, 100_000, 1_000_000].map(|bytes| {
            let line = format!("{start}{}{end}", piece.repeat(bytes / piece.len()));
            measure(Call::Shell(&line), 1) * 1e3 / line.len() as f64
        });
        println!("{label:<24} {:>10.0} {:>10.0} {:>10.0}", each[0], each[1], each[2]);
    }
}
