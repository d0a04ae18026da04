//! Killed, out of room or damaged, the gateway loses no call that ran and allows nothing new.

use std::fs;
use std::time::Duration;

use rustix::process::Signal;
use toolbooth_tests::*;

fn status(booth: &Booth) -> Value {
    booth.rows(&["status"]).remove(0)
}

fn warnings(booth: &Booth) -> String {
    status(booth)["warnings"].to_string()
}

/// Its entry holds the server's command, which registers a lost server anew.
fn as_protected_client(booth: &Booth, server: &Script) -> Client {
    Client::spawn(booth.connector(&server.name, "agent").arg("--").args(server.words()), Some(server)).initialize()
}

#[test]
fn every_call_that_ran_is_in_the_history_once_whenever_the_gateway_is_killed() {
    let mut booth = Booth::started();
    let server = booth.add(&["a"], allow_all());
    let mut seed = 11u64;
    for round in 0..8 {
        seed = seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        let (mut client, gateway) = (booth.connect(&server), status(&booth)["pid"].as_u64().unwrap());
        let mut start =
            |number: u64| client.start("a", json!({"n": round * 1000 + number}), json!({"silent": number % 3 == 1}));
        // Kills fall in a burst, among its outcomes, and while it is being indexed.
        let (burst, pause) = (1 + (seed >> 33) % 200, [0, 3, 15, 110][round as usize % 4]);
        let before = server.ran();
        (0..burst).for_each(|number| drop(start(number)));
        eventually("calls flow", || server.ran() > before);
        std::thread::sleep(Duration::from_millis(pause));
        (burst..burst + 100).for_each(|number| drop(start(number)));
        std::thread::sleep(Duration::from_micros((seed >> 45) % 20_000));
        // Frozen first, so that the connector cannot start another gateway in its last moment.
        signal(gateway, Signal::STOP);
        client.process.kill().unwrap();
        client.process.wait().unwrap();
        booth.kill();
        booth.start();
    }
    eventually("the servers end", || {
        booth.other("pgrep").arg("-f").arg(&server.folder).output().unwrap().status.code() == Some(1)
    });
    let sorted = |mut numbers: Vec<u64>| {
        numbers.sort();
        assert!(numbers.is_sorted_by(|one, next| one < next), "a call occurs twice");
        numbers
    };
    // A kill may cut the last line short.
    let arrived =
        server.received("tools/call").into_iter().filter_map(|line| serde_json::from_str::<Value>(&line).ok());
    let ran = sorted(arrived.map(|call| call["params"]["arguments"]["n"].as_u64().unwrap()).collect());
    assert!(ran.len() >= 8, "a call ran in each round");
    let history = booth.history();
    let recorded = sorted(history.iter().map(|call| call["arguments"]["n"].as_u64().unwrap()).collect());
    assert_eq!(ran.iter().filter(|number| !recorded.contains(number)).collect::<Vec<_>>(), [&0; 0]);
    assert!(history.iter().all(|call| call["outcome"] == "ok" || call["outcome"] == "unknown"));
    assert_eq!(booth.rows(&["history", "--search", "a", "--limit", "9999"]).len(), history.len());
    assert_eq!(booth.rows(&["history", "summary"])[0]["total"]["allowed"], history.len());
    booth.run(&["history", "verify"]);
}

#[cfg(target_os = "linux")]
#[test]
fn while_nothing_can_be_written_calls_are_refused_and_then_all_is_caught_up() {
    use rustix::process::{Pid, Resource, Rlimit, getrlimit, prlimit};
    let booth = Booth::started();
    let twice = json!({"rate_limit": {"max": 2, "window": 86_400}});
    let server = booth.add(&["a"], policy("deny", json!({"a": twice})));
    let (mut client, gateway) = (booth.connect(&server), status(&booth)["pid"].clone());
    let slow = client.start("a", json!({}), json!({"wait": "go", "text": "late"}));
    eventually("the call is running", || server.ran() == 1 && booth.history().len() == 1);
    // Unlike permissions, this binds root too.
    let (usual, pid) = (getrlimit(Resource::Fsize), Pid::from_raw(gateway.as_i64().unwrap() as i32));
    prlimit(pid, Resource::Fsize, Rlimit { current: Some(1), ..usual }).unwrap();

    for _ in 0..3 {
        assert_has(&text(&client.call("a", json!({}))), "could not record");
    }
    assert_eq!(server.ran(), 1);
    assert_has(&warnings(&booth), "cannot be recorded");
    fs::write(server.folder.join("go"), "").unwrap();
    assert_eq!(text(&client.reply(&slow)), "late");
    let listed = booth.attempt(&["--json", "history"]);
    assert_eq!(serde_json::from_slice::<Value>(&listed.stdout).unwrap()["outcome"], Value::Null);
    assert_has(&String::from_utf8_lossy(&listed.stderr), "results would be missing");

    prlimit(pid, Resource::Fsize, usual).unwrap();
    eventually("the warning goes by itself", || !warnings(&booth).contains("recorded"));
    assert_eq!(booth.rows(&["history", "--search", "late"])[0]["outcome"], "ok");
    assert_eq!([client.passes("a"), client.passes("a")], [true, false]);
    assert_eq!(status(&booth)["pid"], gateway);
    booth.run(&["history", "verify"]);
}

#[cfg(target_os = "linux")]
#[test]
fn a_clock_that_jumps_refills_no_limit() {
    let mut booth = Booth::stopped();
    let library = booth.other("faketime").args(["-m", "-f", "+0", "printenv", "LD_PRELOAD"]).output().unwrap().stdout;
    let offset = booth.file("+0");
    let faked = [
        ("LD_PRELOAD", str::from_utf8(&library).unwrap().trim()),
        ("FAKETIME_TIMESTAMP_FILE", &offset),
        ("FAKETIME_NO_CACHE", "1"),
        ("FAKETIME_DONT_FAKE_MONOTONIC", "1"),
    ];
    booth.env.extend(faked.map(|(name, value)| (name.into(), value.into())));
    booth.start();
    let limited = json!({"a": {"rate_limit": {"max": 1, "window": 3600, "scope": "grant"}}});
    let server = booth.add(&["a"], policy("deny", limited));
    assert!(booth.connect(&server).passes("a"));

    for jump in ["+2d", "-2d"] {
        fs::write(&offset, jump).unwrap();
        assert!(!booth.connect(&server).passes("a"), "{jump}");
        booth.stop();
        booth.start();
        assert!(!booth.connect(&server).passes("a"), "{jump}, restarted");
    }
    assert_eq!(server.ran(), 1);
    let history = booth.history();
    let time = |call: usize| history[call]["time"].as_str().unwrap();
    assert!(time(0) < time(4) && time(4)[..10] < time(2)[..10], "the gateway's clock did not jump");
}

#[test]
fn a_damaged_database_is_set_aside_and_nothing_runs_until_the_user_resumes() {
    let mut booth = Booth::started();
    let server = booth.add(&["read_file"], policy("deny", json!({})));
    booth.stop();
    let damaged = "not a database".repeat(1000);
    fs::write(booth.home.join("toolbooth.db"), &damaged).unwrap();
    booth.start();
    let aside = fs::read_dir(&booth.home).unwrap().map(|entry| entry.unwrap().path());
    let aside: Vec<_> = aside.filter(|path| fs::read_to_string(path).is_ok_and(|text| text == damaged)).collect();
    assert_eq!(aside.len(), 1);

    let connect = |booth: &Booth| as_protected_client(booth, &server);
    assert!(!connect(&booth).passes("read_file"));
    booth.stop();
    booth.start();
    assert_has(&warnings(&booth), aside[0].to_str().unwrap());
    assert!(!connect(&booth).passes("read_file"));
    booth.set_policy(&server.name, &allow_all());
    booth.run(&["resume"]);
    assert!(connect(&booth).passes("read_file"));
    eventually("the warning goes", || !warnings(&booth).contains("damaged"));
    assert!(aside[0].exists());
}

#[test]
fn deleting_the_database_is_no_way_to_a_looser_policy() {
    // A kill always leaves the write-ahead log behind, and a stop only sometimes.
    for end in [Booth::stop, Booth::kill] {
        for names in ["toolbooth.db", "toolbooth.db*"] {
            let mut booth = Booth::started();
            let server = booth.add(&["read_file"], policy("deny", json!({})));
            end(&mut booth);
            assert!(booth.other("sh").args(["-c", &format!("rm state/{names}")]).status().unwrap().success());
            booth.start();
            assert_eq!(status(&booth)["paused"], true, "{names}");
            assert_has(&warnings(&booth), "missing");
            assert!(!as_protected_client(&booth, &server).passes("read_file"), "{names}");
        }
    }
}

#[cfg(unix)]
#[test]
fn no_call_runs_while_the_database_is_not_in_its_place() {
    let booth = Booth::started();
    let server = booth.add(&["a"], allow_all());
    let mut client = booth.connect(&server);
    let (database, elsewhere) = (booth.home.join("toolbooth.db"), booth.root.join("elsewhere"));
    for replaced in [false, true] {
        assert!(client.passes("a"));
        let (ran, calls) = (server.ran(), booth.history().len());
        fs::rename(&database, &elsewhere).unwrap();
        if replaced {
            fs::copy(&elsewhere, &database).unwrap();
        }
        assert_has(&text(&client.call("a", json!({}))), "could not record");
        assert_has(&warnings(&booth), "deleted, moved or replaced");
        assert_has(&booth.fail(&["history"]), "deleted, moved or replaced");
        assert_has(&booth.fail(&["config", "set", "approval.hold", "9"]), "deleted, moved or replaced");
        assert!(!client.passes("a"));
        assert_eq!(server.ran(), ran);

        fs::rename(&elsewhere, &database).unwrap();
        eventually("the warning goes by itself", || !warnings(&booth).contains("replaced"));
        assert!(client.passes("a"));
        assert_eq!(booth.history().len(), calls + 1);
    }
    booth.run(&["history", "verify"]);
}

#[cfg(unix)]
#[test]
fn deleting_the_write_ahead_log_loses_no_call_and_no_pause() {
    for (names, calls_after) in [("-wal", 2), ("-shm", 2), ("-*", 2), ("-wal", 0)] {
        let mut booth = Booth::started();
        let server = booth.add(&["a"], allow_all());
        let mut client = booth.connect(&server);
        assert!(client.passes("a"));
        assert!(booth.other("sh").args(["-c", &format!("rm state/toolbooth.db{names}")]).status().unwrap().success());
        assert!((0..calls_after).all(|_| client.passes("a")), "{names}");
        booth.run(&["pause"]);
        drop(client);
        booth.kill();
        booth.start();
        assert_eq!((booth.history().len(), &status(&booth)["paused"]), (1 + calls_after, &json!(true)), "{names}");
        assert!(!warnings(&booth).contains("damaged"), "{names}");
        booth.run(&["history", "verify"]);
    }
}

#[cfg(unix)]
#[test]
fn no_call_runs_while_a_deleted_write_ahead_log_cannot_be_made_again() {
    let booth = Booth::started();
    let server = booth.add(&["a"], allow_all());
    let mut client = booth.connect(&server);
    let other = rusqlite::Connection::open(booth.home.join("toolbooth.db")).unwrap();
    other.execute_batch("SELECT count(*) FROM events").unwrap();
    assert!(booth.other("rm").arg("state/toolbooth.db-wal").status().unwrap().success());
    assert_has(&text(&client.call("a", json!({}))), "write-ahead log was deleted");
    assert_eq!(server.ran(), 0);
    drop(other);
    assert!(client.passes("a"));
    assert_eq!(booth.history().len(), 1);
}

#[test]
fn a_released_schema_and_its_fixture_never_change() {
    let files = ["../crates/store/migrations/001-first.sql", "fixtures/schema-1.db"].map(in_tests);
    let hashes = std::process::Command::new("git").arg("hash-object").args(files).output().unwrap().stdout;
    let released = "727341ee9b3d05fd62f695ae2e787098b2e318d3\ndbe7aef3c200afe985e1066ce5d83ab83a03dc22\n";
    assert_eq!(String::from_utf8(hashes).unwrap(), released, "Add a migration and a fixture instead.");
}

/// `tests/fixtures/make` says what is in them.
#[test]
fn the_database_of_every_released_schema_opens_whole() {
    let fixtures = fs::read_dir(in_tests("fixtures")).unwrap().map(|entry| entry.unwrap().path());
    let fixtures: Vec<_> = fixtures.filter(|path| path.extension().is_some_and(|ending| ending == "db")).collect();
    assert!(!fixtures.is_empty());
    for fixture in fixtures {
        let mut booth = Booth::stopped();
        fs::copy(&fixture, booth.folder("state").join("toolbooth.db")).unwrap();
        booth.start();
        assert_eq!(status(&booth)["paused"], false, "{fixture:?}");
        booth.run(&["history", "verify"]);
        let mut calls = booth.history();
        calls.retain(|call| call["tool"] != "flood");
        let fates: Vec<_> =
            calls.iter().rev().map(|call| json!([call["tool"], call["decision"], call["outcome"]])).collect();
        let expected = json!([
            ["read", "allowed", "ok"],
            ["read", "allowed", "error"],
            ["pay", "allowed", "ok"],
            ["pay", "limited", null],
            ["drop", "denied", null],
            ["write", "approved", "ok"],
            ["write", "rejected", null],
        ]);
        assert_eq!(json!(fates), expected);
        let found = booth.rows(&["history", "--search", "設計 src/cart", "--client", "agent", "--outcome", "ok"]);
        assert_eq!(found[0]["arguments"], json!({"path": "src/cart.ts"}));
        assert_has(&booth.run(&["history", "show", &found[0]["id"].to_string()]), "設計書");
        assert_eq!(booth.rows(&["history", "summary", "--since", "2020-01-01"])[0]["total"]["approved"], 1);
        assert!(booth.rows(&["policy", "log", "shop"]).len() > 1);
        assert_has(&booth.run(&["grant", "list"]), "editor");
        assert_has(&booth.run(&["config"]), "36500");

        let script = booth.script(&["read", "pay", "drop"], &[]);
        let mut client =
            Client::spawn(booth.connector("shop", "agent").arg("--").args(script.words()), Some(&script)).initialize();
        assert_eq!(["read", "pay", "drop"].map(|tool| client.passes(tool)), [true, false, false]);
        assert_eq!(booth.history()[1]["decision"], "limited");
        booth.run(&["history", "verify"]);
    }
}
