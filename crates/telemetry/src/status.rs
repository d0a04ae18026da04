//! How far the sending has got, in words.

use toolbooth_api::Telemetry;
use toolbooth_store::{Backlog, now};

use crate::destination::Destination;

pub fn of(destination: Destination, backlog: toolbooth_store::Result<Backlog>, fault: Option<String>) -> Telemetry {
    let Destination { endpoint, headers, with_arguments } = destination;
    let progress =
        backlog.as_ref().map_or_else(|error| format!("How far it has got cannot be read. {error}"), progress);
    let Backlog { calls, since, pruned, rejected } = backlog.unwrap_or_default();
    Telemetry { endpoint, headers, with_arguments, unsent: calls, since, lost: pruned + rejected, progress, fault }
}

fn progress(backlog: &Backlog) -> String {
    let calls = |count| if count == 1 { "1 call".into() } else { format!("{count} calls") };
    let mut sentences = vec![match (backlog.calls, backlog.since.map(|since| age((now() - since) / 1000))) {
        (0, _) => "No call is waiting to be sent.".into(),
        (count, None) => format!("{} behind.", calls(count)),
        (count, Some(age)) => format!("{} behind, the oldest from {age} ago.", calls(count)),
    }];
    for (count, how) in
        [(backlog.pruned, "For lack of room, retention removed"), (backlog.rejected, "The collector rejected")]
    {
        sentences.extend((count > 0).then(|| format!("{how} {} that will never be sent.", calls(count))));
    }
    sentences.join(" ")
}

fn age(seconds: i64) -> String {
    match seconds {
        ..120 => format!("{} s", seconds.max(1)),
        120..7200 => format!("{} min", seconds / 60),
        7200..172_800 => format!("{} h", seconds / 3600),
        _ => format!("{} days", seconds / 86_400),
    }
}
