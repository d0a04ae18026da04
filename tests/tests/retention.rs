//! Retention by age, under clocks that are right and wrong.
#![cfg(target_os = "linux")]

use std::fs;

use toolbooth_tests::*;

/// A gateway whose wall clock the test sets.
struct Laptop {
    booth: Booth,
    server: Script,
    offset: String,
}

impl Laptop {
    fn at(offset: &str) -> Self {
        let mut booth = Booth::stopped();
        let library = booth.other("faketime").args(["-m", "-f", "+0", "printenv", "LD_PRELOAD"]).output().unwrap();
        let offset = booth.file(offset);
        let faked = [
            ("LD_PRELOAD", str::from_utf8(&library.stdout).unwrap().trim()),
            ("FAKETIME_TIMESTAMP_FILE", &offset),
            ("FAKETIME_NO_CACHE", "1"),
            ("FAKETIME_DONT_FAKE_MONOTONIC", "1"),
        ];
        booth.env.extend(faked.map(|(name, value)| (name.into(), value.into())));
        booth.start();
        let server = booth.add(&["a"], allow_all());
        Self { booth, server, offset }
    }

    fn database(&self) -> rusqlite::Connection {
        rusqlite::Connection::open(self.booth.home.join("toolbooth.db")).unwrap()
    }

    fn set_clock(&self, offset: &str) {
        fs::rename(self.booth.file(offset), &self.offset).unwrap();
    }

    fn restart(&mut self, offset: &str, is_new_boot: bool) {
        self.booth.stop();
        if is_new_boot {
            self.database().execute("UPDATE clock SET boot = 'an earlier one'", []).unwrap();
        }
        self.set_clock(offset);
        self.booth.start();
    }

    /// Makes a call, and lets hours pass until retention has looked at it.
    fn work(&self, name: &str) {
        self.booth.connect(&self.server).call("a", json!({"name": name}));
        let (database, id) = (self.database(), self.booth.history()[0]["id"].as_i64().unwrap());
        database.execute("UPDATE ages SET elapsed = elapsed - 3600000", []).unwrap();
        // Any change wakes it.
        self.booth.run(&["config", "set", "history.payload", &(9000 + id).to_string()]);
        let is_marked = || database.prepare("SELECT 1 FROM ages WHERE seq >= ?").unwrap().exists([id]).unwrap();
        eventually("retention looks", is_marked);
    }

    /// The names of the listed calls, oldest first, and how many the summary counts in all and by tool.
    fn kept(&self) -> Value {
        let calls = self.booth.history();
        let names: Vec<_> = calls.iter().rev().map(|call| call["arguments"]["name"].as_str().unwrap()).collect();
        let summary = self.booth.rows(&["history", "summary", "--since", "1971-01-01"]).remove(0);
        json!([names.join(" "), summary["total"]["allowed"], summary["tools"][0]["calls"]])
    }
}

#[test]
fn no_number_of_starts_or_jumps_under_a_wrong_clock_prunes_anything() {
    let mut laptop = Laptop::at("-3000d");
    laptop.work("behind");
    laptop.set_clock("+0");
    laptop.work("corrected");
    for (offset, is_new_boot) in [("+365d", false), ("+730d", true), ("+731d", true), ("+0", true)] {
        laptop.restart(offset, is_new_boot);
        laptop.work(offset);
    }
    laptop.set_clock("+2000d");
    laptop.work("jumped");
    laptop.restart("+0", false);
    assert_eq!(laptop.kept(), json!(["behind corrected +365d +730d +731d +0 jumped", 7, 7]));
}

#[test]
fn a_laptop_that_is_shut_down_between_uses_loses_its_old_calls_and_their_totals() {
    let mut laptop = Laptop::at("+0");
    laptop.booth.run(&["config", "set", "history.days", "5"]);
    laptop.work("0");
    laptop.set_clock("+365d");
    laptop.work("misdated");
    laptop.set_clock("+0");
    for day in [2, 4, 6, 8] {
        laptop.restart(&format!("+{day}d"), true);
        laptop.work(&day.to_string());
    }
    eventually("the old calls go", || laptop.kept()[0] == "4 6 8");
    let summary = |since| laptop.booth.rows(&["history", "summary", "--since", since]).remove(0);
    eventually("their totals go", || summary("1971-01-01")["total"]["allowed"] == 3);
    assert_eq!(summary("5d")["tools"][0]["calls"], 3);
    assert_has(&laptop.booth.run(&["history", "verify"]), "intact");

    let id = laptop.booth.history()[0]["id"].to_string();
    laptop.database().execute("UPDATE events SET payload = '{}' WHERE seq = ?", [&id]).unwrap();
    assert_has(&laptop.booth.fail(&["history", "verify"]), &format!("in record {id} were altered"));
}

#[test]
fn calls_from_before_the_upgrade_keep_their_age() {
    let mut laptop = Laptop::at("+0");
    laptop.booth.stop();
    fs::copy(in_tests("fixtures/schema-1.db"), laptop.booth.home.join("toolbooth.db")).unwrap();
    // All up to the first payment is 50 days older than the rest.
    let older = "UPDATE events SET time = time - 4320000000 WHERE seq <= (SELECT min(id) FROM calls JOIN events ON seq = id WHERE record LIKE '%\"pay\"%');
                 UPDATE calls SET time = (SELECT time FROM events WHERE seq = id)";
    laptop.database().execute_batch(older).unwrap();
    laptop.set_clock("+3650d");
    laptop.booth.start();
    let tools = || Vec::from_iter(laptop.booth.history().iter().map(|call| call["tool"].as_str().unwrap().to_owned()));
    assert_eq!(tools().last().unwrap(), "read");
    laptop.booth.run(&["config", "set", "history.days", "30"]);
    eventually("the older calls go", || !tools().contains(&"read".into()));
    assert_eq!(tools()[..4], ["write", "write", "drop", "pay"]);
    laptop.booth.run(&["history", "verify"]);
}
