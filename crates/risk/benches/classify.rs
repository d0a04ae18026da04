//! Times classifying, scanning and redacting: `cargo bench -p toolbooth-risk`.

use std::hint::black_box;
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use toolbooth_risk::{classify, fingerprint, scan, secrets};

/// About 1.5 kB each: 600 bytes of description and eight described arguments.
fn definitions() -> Vec<Value> {
    let verbs = ["list", "create", "delete", "run", "transfer", "get", "update", "send"];
    let objects = ["issue", "payment", "file", "pipeline", "message", "browser_tab", "table"];
    let advice = "Results come in pages, newest first, and each holds its id, owner and status. Ask the user which \
        workspace they mean when there are several. ";
    let arguments = ["id", "path", "query", "limit", "cursor", "workspaceId", "body", "action"];
    let argument = |name: &str| {
        (
            name.into(),
            json!({ "type": "string", "description": format!("The {name} to use, as an earlier call gave it.") }),
        )
    };
    let properties: serde_json::Map<_, _> = arguments.into_iter().map(argument).collect();
    let pairs = verbs.into_iter().cycle().zip(objects.into_iter().cycle());
    let definition = |(verb, object)| {
        json!({
            "name": format!("{verb}_{object}"),
            "description": format!("This tool will {verb} the {object} that is named. {}", advice.repeat(4)),
            "inputSchema": { "type": "object", "properties": properties, "required": ["id"] },
        })
    };
    pairs.take(1000).map(definition).collect()
}

/// The first run builds the tables, as a command's only run does.
fn time<T>(label: &str, work: impl Fn() -> T) {
    let run = |_| {
        let start = Instant::now();
        black_box(work());
        start.elapsed()
    };
    let mut times: Vec<Duration> = (0..9).map(run).collect();
    let first = times[0];
    times.sort();
    println!("{label:<34} first {first:>9.2?}   median {:>9.2?}", times[4]);
}

fn main() {
    let tools = definitions();
    time("classify 1,000 tools", || tools.iter().map(classify).collect::<Vec<_>>());
    time("scan 1,000 tools", || scan(&tools, &[]));
    time("fingerprint 1,000 tools", || tools.iter().map(fingerprint).collect::<Vec<_>>());
    let call = r#"{"path":"/home/dana/shop/src/cart.ts","head":40}"#;
    time("redact 1,000 short calls", || (0..1000).map(|_| secrets::redact(black_box(call)).len()).sum::<usize>());
    for (label, piece) in
        [("text", "let total = price * count;\\n"), ("base64", "Zq81LmWx27RtKb93"), ("near misses", "api_key=")]
    {
        let text = piece.repeat((1 << 20) / piece.len());
        time(&format!("redact 1 MiB of {label}"), || secrets::redact(&text).len());
    }
}
