//! A connector's standard streams, when a script has them.

use std::fs::File;
use std::io::Read;
use std::process::{Command, Stdio};
use std::time::Duration;

use rustix::fs::{OFlags, fcntl_getfl};
use rustix::process::Signal;
use toolbooth_tests::*;

const LENGTH: usize = 1_000_000;

/// Its input is a file with one call, whose reply is more than a pipe holds.
fn connector(booth: &Booth) -> Command {
    let hello =
        json!({"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "a", "version": "1"}});
    let call = json!({"name": "a", "arguments": {}, "_meta": {"act": {"text": "x", "repeat": LENGTH}}});
    let lines = [
        json!({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": hello}),
        json!({"jsonrpc": "2.0", "method": "notifications/initialized"}),
        json!({"jsonrpc": "2.0", "id": 2, "method": "tools/call", "params": call}),
    ];
    let mut command = booth.connector(&booth.add(&["a"], allow_all()).name, "script");
    command.stdin(File::open(booth.file(lines.map(|line| format!("{line}\n")).concat())).unwrap());
    command
}

#[test]
fn a_slow_reader_gets_its_last_reply_whole() {
    let booth = Booth::started();
    let mut process = connector(&booth).stdout(Stdio::piped()).spawn().unwrap();
    booth.recorded("outcome", "ok");
    // Longer than the connector waits for anything else at its end.
    std::thread::sleep(Duration::from_secs(3));
    let mut output = String::new();
    process.stdout.take().unwrap().read_to_string(&mut output).unwrap();
    assert_eq!(text(&output.lines().last().unwrap().parse().unwrap()).len(), LENGTH);
    assert!(process.wait().unwrap().success());
}

#[test]
fn a_connector_that_nobody_reads_can_be_ended_and_leaves_its_pipe_as_it_was() {
    let booth = Booth::started();
    let (_unread, output) = std::io::pipe().unwrap();
    let mut process = connector(&booth).stdout(output.try_clone().unwrap()).spawn().unwrap();
    booth.recorded("outcome", "ok");
    signal(process.id().into(), Signal::TERM);
    eventually("it ends", || process.try_wait().unwrap().is_some());
    assert!(!fcntl_getfl(&output).unwrap().contains(OFlags::NONBLOCK));
}

#[test]
fn output_that_cannot_be_written_is_a_failure() {
    let booth = Booth::started();
    let ended = connector(&booth).stdout(File::create("/dev/full").unwrap()).output().unwrap();
    assert!(!ended.status.success());
    assert_has(&String::from_utf8_lossy(&ended.stderr), "standard output cannot be written");
}
