//! Sending the history to an OpenTelemetry collector.

mod collectors;
mod delivery;
mod secrets;
mod spans;

use toolbooth_tests::*;

fn status(booth: &Booth) -> Value {
    booth.rows(&["status"])[0]["telemetry"].take()
}

#[track_caller]
fn all_is_sent(booth: &Booth) {
    eventually("all is sent", || status(booth)["unsent"] == 0);
}

#[track_caller]
fn fails_with(booth: &Booth, cause: &str) {
    eventually(cause, || status(booth)["fault"].as_str().is_some_and(|fault| fault.contains(cause)));
}
