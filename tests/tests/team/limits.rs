//! Limits of the scope `team`.

use std::io::{Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use rustix::process::Signal;
use toolbooth_tests::*;

use crate::redis::{PASSWORD, Redis};
use crate::scene::*;

fn limit(counter: &str, window: Value, max: u64) -> Value {
    json!({"counter": counter, "window": window, "max": max, "scope": "team"})
}

/// The tool `a` has these limits.
fn sharing(address: &str, limits: Value) -> Value {
    with(policy("allow", json!({"a": {"limits": limits}})), "team", json!({"redis": address}))
}

struct Laptop {
    client: Client,
    server: Script,
    booth: Booth,
}

impl Laptop {
    fn new(admin: &Admin, mut booth: Booth) -> Self {
        booth.start();
        admin.enrol(&booth);
        let server = booth.add(&["a", "b", "free"], allow_all());
        Self { client: booth.connect(&server), server, booth }
    }

    fn alone(rules: Value) -> (Admin, Self) {
        let admin = Admin::new();
        admin.publish(1, rules);
        let laptop = Self::new(&admin, Booth::stopped());
        (admin, laptop)
    }

    #[track_caller]
    fn refusal(&mut self, tool: &str) -> String {
        refusal(&mut self.client, &self.server, tool, json!({}))
    }
}

/// Each sends this many calls at once, and `meanwhile` happens before any reply is read. Returns how many have run in all.
fn race(laptops: &mut [Laptop], tool: &str, calls: usize, meanwhile: impl FnOnce()) -> usize {
    let start = |laptop: &mut Laptop| laptop.client.start(tool, json!({}), json!({}));
    let ids: Vec<_> = (0..calls).flat_map(|_| laptops.iter_mut().map(start).collect::<Vec<_>>()).collect();
    meanwhile();
    for (index, id) in ids.iter().enumerate() {
        laptops[index % laptops.len()].client.reply(id);
    }
    laptops.iter().map(|laptop| laptop.server.received(&format!(r#""name":"{tool}""#)).len()).sum()
}

#[test]
fn eight_gateways_race_and_exactly_the_limit_passes_whatever_their_clocks_and_through_a_restart() {
    let (admin, mut redis) = (Admin::new(), Redis::started());
    let mut rules = sharing(&redis.address(), json!([limit("first", json!(3600), 100)]));
    rules["tools"]["b"] = json!({"limits": [limit("second", json!(3600), 150)]});
    admin.publish(1, rules);
    let mut laptops = ["+0", "+2h", "-2h", "+400d", "-400d", "+0", "+0", "+0"].map(|offset| {
        let mut booth = Booth::stopped();
        skew(&mut booth, offset);
        Laptop::new(&admin, booth)
    });
    let year = |laptop: &Laptop| laptop.booth.history()[0]["time"].as_str().unwrap()[..4].to_owned();
    assert_eq!(race(&mut laptops, "a", 50, || {}), 100);
    assert!(year(&laptops[4]) < year(&laptops[0]) && year(&laptops[0]) < year(&laptops[3]));

    assert_eq!(race(&mut laptops, "b", 5, || {}), 40);
    // It is killed among these calls, so that some are charged and never hear of it.
    race(&mut laptops, "b", 12, || redis.kill());
    redis.start();
    eventually("what did not run is given back", || race(&mut laptops, "b", 20, || {}) >= 150);
    assert_eq!([race(&mut laptops, "b", 20, || {}), race(&mut laptops, "a", 5, || {})], [150, 100]);
    let said = laptops[3].refusal("a");
    assert_has(&said, "The baseline of the team `shop` does not allow it.");
    assert_has(&said, "the limit of 100 calls per hour");
    let minutes: u32 = said.split("retry in ").nth(1).unwrap().split(' ').next().unwrap().parse().unwrap();
    assert!((50..=61).contains(&minutes), "{said}");
}

#[test]
fn amounts_are_exact_from_the_twelfth_decimal_to_beyond_64_bits() {
    let (admin, redis) = (Admin::new(), Redis::started());
    let spend = with(limit("spend", json!(3600), 777), "increment_from", json!("args.amount"));
    let mut rules = sharing(&redis.address(), json!([spend]));
    rules["team"] = json!({"name": "shop", "serial": 1, "redis": redis.address()});
    // This maximum is too large for `json!`.
    admin.sign(rules.to_string().replace(":777,", ":100000000000000000000,"));
    let Laptop { client, server, .. } = &mut Laptop::new(&admin, Booth::stopped());
    let mut pays = |amount: &str| {
        let (before, params) = (server.ran(), format!(r#"{{"name":"a","arguments":{{"amount":{amount}}}}}"#));
        client.write(format!(r#"{{"jsonrpc":"2.0","id":"pay {amount}","method":"tools/call","params":{params}}}"#));
        client.reply(&json!(format!("pay {amount}")));
        server.ran() > before
    };
    for (amount, runs) in [
        ("1e21", false),
        ("-1", false),
        ("99999999999999999999.699999999999", true),
        ("0.1", true),
        ("0.2", true),
        ("0.000000000002", false),
        ("0.000000000001", true),
        ("1e-13", false),
        ("0", true),
    ] {
        assert_eq!(pays(amount), runs, "{amount}");
    }
}

#[test]
fn a_call_charges_all_of_its_limits_or_none_in_one_round_trip_and_others_take_none() {
    let redis = Redis::started();
    let own = with(limit("own", json!(3600), 3), "scope", json!("global"));
    let mut rules =
        sharing(&redis.address(), json!([limit("both", json!(3600), 4), limit("one", json!(3600), 2), own]));
    rules["tools"]["b"] = json!({"limits": [limit("both", json!(3600), 4), own]});
    let (_admin, mut laptop) = Laptop::alone(rules);
    let before = redis.scripts_run();
    let passed = ["a", "free", "a", "a", "a", "free", "b"].map(|tool| laptop.client.passes(tool));
    assert_eq!(passed, [true, true, true, false, false, true, true]);
    assert_eq!(redis.scripts_run() - before, 5);

    let Laptop { booth, server, .. } = &laptop;
    let replayed = booth.rows(&["policy", "replay", &server.name, &booth.file(allow_all().to_string())]);
    assert!(replayed.is_empty(), "a replay knows nothing of the others' calls, so these stay refused: {replayed:?}");
}

#[test]
fn a_window_moves_on_and_explain_and_a_question_charge_nothing() {
    let redis = Redis::started();
    let mut rules = sharing(&redis.address(), json!([limit("brief", json!(2), 1), limit("daily", json!("day"), 1000)]));
    rules["tools"]["b"] = json!({"action": "ask", "limits": [limit("asked", json!(3600), 1)]});
    let (_admin, Laptop { client, server, booth }) = &mut Laptop::alone(rules);
    let explain = || booth.rows(&["policy", "explain", &server.name, "b", "{}"])[0]["decision"].clone();
    assert_eq!([explain(), explain()], ["ask", "ask"]);
    for (answer, ran) in [("deny", 0), ("allow", 1), ("allow", 1)] {
        let call = client.start("b", json!({}), json!({}));
        booth.run(&["approvals", answer, &booth.question()]);
        client.reply(&call);
        assert_eq!(server.ran(), ran);
    }
    assert_eq!(json!([explain(), booth.history()[0]["decision"]]), json!(["limit", "limited"]));

    eventually("the window is full", || !client.passes("a"));
    eventually("it has room again", || client.passes("a"));
    let keys = redis.ask(&["keys", "*"]);
    assert!(keys.lines().all(|key| key.starts_with("toolbooth:{shop}:") && redis.ask(&["pttl", key]).trim() != "-1"));
}

#[test]
fn while_redis_hangs_only_its_calls_wait_and_what_it_charges_late_is_given_back() {
    let mut redis = Redis::started();
    let (_admin, mut laptop) = Laptop::alone(sharing(&redis.address(), json!([limit("n", json!(3600), 2)])));
    redis.signal(Signal::STOP);
    let held = laptop.client.start("a", json!({}), json!({}));
    assert!(laptop.client.passes("free"));
    assert_has(&text(&laptop.client.reply(&held)), "did not answer in 3 s");
    let tools: Vec<_> = laptop.booth.history().iter().map(|call| call["tool"].clone()).collect();
    assert_eq!(tools, ["a", "free"]);
    assert_has(&warnings(&laptop.booth), "Calls under the team's shared limits are refused");

    redis.signal(Signal::CONT);
    let receipts = || redis.ask(&["keys", "*:call:*"]).lines().map(|key| redis.ask(&["get", key])).collect::<String>();
    eventually("it is given back", || receipts() == "refunded\n");
    redis.ask(&["script", "flush"]);
    assert_eq!([(); 3].map(|()| laptop.client.passes("a")), [true, true, false]);
    assert_eq!(warnings(&laptop.booth), "[]");
    redis.kill();
    assert_has(
        &laptop.refusal("a"),
        &format!(
            "team `shop` shares, and cannot be counted. The team's Redis at {} cannot be reached",
            redis.address()
        ),
    );
}

#[test]
fn a_charge_whose_answer_is_lost_is_repeated_and_counts_once() {
    let redis = Redis::started();
    let (listener, port, loses) =
        (TcpListener::bind("127.0.0.1:0").unwrap(), redis.port, Arc::new(AtomicBool::new(false)));
    let (address, losing) = (format!("redis://{}", listener.local_addr().unwrap()), loses.clone());
    std::thread::spawn(move || {
        for mut near in listener.incoming().flatten() {
            let (mut far, losing) = (TcpStream::connect(("127.0.0.1", port)).unwrap(), losing.clone());
            let (mut from, mut to) = (near.try_clone().unwrap(), far.try_clone().unwrap());
            std::thread::spawn(move || std::io::copy(&mut from, &mut to));
            std::thread::spawn(move || {
                let mut answer = [0; 1024];
                while let Ok(length @ 1..) = far.read(&mut answer)
                    && !losing.swap(false, SeqCst)
                    && near.write_all(&answer[..length]).is_ok()
                {}
                near.shutdown(Shutdown::Both)
            });
        }
    });
    let (_admin, mut laptop) = Laptop::alone(sharing(&address, json!([limit("n", json!(3600), 3)])));
    let before = redis.scripts_run();
    let passed = [(); 3].map(|()| {
        loses.store(true, SeqCst);
        laptop.client.passes("a")
    });
    assert_eq!((passed, redis.scripts_run() - before), ([true; 3], 6));
    assert_has(&laptop.refusal("a"), "would exceed");
}

#[test]
fn tls_needs_a_trusted_certificate_and_the_password_stays_a_secret() {
    let (admin, redis) = (Admin::new(), Redis::guarded());
    admin.publish(
        1,
        sharing(&format!("rediss://agents@127.0.0.1:{}/3", redis.port), json!([limit("n", json!(3600), 2)])),
    );
    let give = |laptop: &Laptop, password: &str| {
        assert!(with_input(laptop.booth.command(&["team", "password"]), &format!("{password}\r\n")).status.success());
    };
    let mut doubting = Laptop::new(&admin, Booth::stopped());
    give(&doubting, PASSWORD);
    assert_has(&doubting.refusal("a"), "is not trusted");

    // A wrong one is stored while Redis cannot say so.
    give(&doubting, "walnut");
    doubting.booth.env.insert("SSL_CERT_FILE".into(), redis.authority());
    doubting.booth.kill();
    doubting.booth.start();
    doubting.client = doubting.booth.connect(&doubting.server);
    assert_has(&doubting.refusal("a"), "does not take the stored password");

    let mut booth = Booth::stopped();
    booth.env.insert("SSL_CERT_FILE".into(), redis.authority());
    let mut laptop = Laptop::new(&admin, booth);
    assert_has(&laptop.refusal("a"), "needs a password");
    give(&laptop, PASSWORD);
    let mistyped = with_input(laptop.booth.command(&["team", "password"]), "walnut\n");
    assert!(!mistyped.status.success());
    assert_has(&String::from_utf8_lossy(&mistyped.stderr), "nothing was changed");
    assert!(laptop.client.passes("a"));
    laptop.booth.kill();
    laptop.booth.start();
    laptop.client = laptop.booth.connect(&laptop.server);
    assert_eq!([(); 2].map(|()| laptop.client.passes("a")), [true, false]);

    let booth = &laptop.booth;
    for source in [admin.copy(), admin.source()] {
        booth.run(&["team", "join", &source, "--key", &admin.key]);
        assert_eq!(warnings(booth), "[]");
    }
    assert!(!booth.run(&["--json", "team"]).contains("walnut"));
    let holding = booth.files_holding("walnut Tide");
    assert!(holding.len() == 1 && holding[0].contains("/secrets/team-"), "{holding:?}");
    booth.run(&["team", "leave"]);
    assert_eq!(booth.files_holding("walnut Tide"), [""; 0]);
}

#[test]
fn a_password_is_forgotten_when_the_baseline_names_another_redis() {
    let at = |port: u16| sharing(&format!("redis://127.0.0.1:{port}"), json!([limit("n", json!(3600), 2)]));
    let (first, second) = (Redis::started(), Redis::started());
    first.ask(&["config", "set", "requirepass", PASSWORD]);
    let (admin, mut laptop) = Laptop::alone(at(first.port));
    assert!(with_input(laptop.booth.command(&["team", "password"]), PASSWORD).status.success());
    assert!(laptop.client.passes("a"));
    admin.publish(2, at(second.port));
    laptop.booth.run(&["team", "sync"]);
    // That one needs no password, and would refuse one.
    assert!(laptop.client.passes("a"));
    assert_eq!(laptop.booth.files_holding("walnut Tide"), [""; 0]);
    admin.publish(3, at(first.port));
    laptop.booth.run(&["team", "sync"]);
    assert_has(&laptop.refusal("a"), "needs a password");
    assert!(!laptop.booth.rows(&["team"])[0]["redis"]["problem"].to_string().contains("Settings"));
}

#[test]
fn what_is_left_is_told_and_reports_notice_that_redis_is_back() {
    let mut redis = Redis::started();
    let spend = with(limit("spend", json!(3600), 100), "increment_from", json!("args.amount"));
    let (_admin, mut laptop) = Laptop::alone(sharing(&redis.address(), json!([spend, limit("n", json!(3600), 9)])));
    assert!(laptop.client.passes_with("a", json!({"amount": 60.5})));
    let said = refusal(&mut laptop.client, &laptop.server, "a", json!({"amount": 40}));
    assert_has(&said, "It counts 40, and the limit has 39.5 left.");
    assert_has(&laptop.booth.run(&["team"]), "`a`: 60.5 used and 39.5 left, of 100 of `amount` per hour.");
    let explained = laptop.booth.rows(&["policy", "explain", &laptop.server.name, "a", r#"{"amount": 40}"#]).remove(0);
    let shared = explained["steps"].as_array().unwrap().iter().filter(|step| step.to_string().contains("Redis counts"));
    assert_eq!(shared.map(|step| step["held"].clone()).collect::<Vec<_>>(), [false, true]);

    for report in ["status", "doctor", "team"] {
        redis.kill();
        assert!(!laptop.client.passes_with("a", json!({"amount": 1})));
        redis.start();
        let printed = laptop.booth.command(&["--json", report]).output().unwrap().stdout;
        let printed = String::from_utf8(printed).unwrap();
        assert!(!printed.is_empty() && !printed.contains("The team's Redis at"), "{printed}");
    }
}
