//! Times the loop, secrets and flow guards on one call, for a client that has read untrusted and private text.

use std::hint::black_box;
use std::time::{Duration, Instant};

use serde_json::json;
use toolbooth_guards::{Memory, Seen};
use toolbooth_risk::secrets::Secrets;
use toolbooth_risk::{Assessment, classify};

fn prose(seed: usize, bytes: usize) -> String {
    let words =
        ["order", "the", "kettle", "arrives", "on", "Monday", "with", "2", "spare", "lids,", "and", "a", "bill."];
    let mut picks = vec![0; bytes / 5];
    blake3::Hasher::new().update(&seed.to_le_bytes()).finalize_xof().fill(&mut picks);
    picks.iter().map(|pick| words[usize::from(*pick) % words.len()]).collect::<Vec<_>>().join(" ")
}

fn seen<'a>(tool: &'a str, arguments: &'a str, assessment: &'a Assessment) -> Seen<'a> {
    Seen { client: "agent", session: tool, server_id: tool, server: tool, tool, arguments, assessment, now: 0 }
}

fn main() {
    let secrets = Secrets::new(&["correct-horse-battery".into()]);
    for bytes in [200, 20_000, 2_000_000] {
        let watch = Memory::default();
        for tool in ["fetch_url", "read_file"] {
            let trace = watch.started(&seen(tool, "{}", &classify(&json!({"name": tool}))));
            watch.ended(trace, 0, false, &json!(blake3::hash(b"private").to_string().repeat(9)).to_string(), 0);
        }
        for tool in ["read_file", "send_email"] {
            let assessment = classify(&json!({"name": tool}));
            let (rounds, mut before, mut after) = (4_000_000 / bytes, Duration::ZERO, Duration::ZERO);
            for round in 0..rounds {
                let arguments = json!({"text": prose(round, bytes)}).to_string();
                let result = json!({"text": prose(!round, bytes.min(250_000))}).to_string();
                let (call, start) = (seen(tool, &arguments, &assessment), Instant::now());
                black_box((
                    watch.check_loop(&call),
                    watch.check_flow(&call, &Default::default()),
                    secrets.kinds(&arguments),
                ));
                let trace = watch.started(&call);
                let forwarded = Instant::now();
                watch.ended(trace, 0, false, &result, 0);
                (before, after) = (before + (forwarded - start), after + forwarded.elapsed());
            }
            let (before, after) = (before / rounds as u32, after / rounds as u32);
            println!("{tool}, {bytes} bytes: {before:.1?} before it is forwarded, {after:.1?} for its result");
        }
    }
}
