//! Whatever is deleted under a running gateway, the user can still pause it and stop it.

use toolbooth_tests::*;

fn pid(booth: &Booth) -> u64 {
    booth.rows(&["status"])[0]["pid"].as_u64().unwrap()
}

fn delete(booth: &Booth, names: &[&str]) {
    assert!(booth.other("rm").arg("-r").args(names).current_dir(&booth.home).status().unwrap().success());
}

const DELETIONS: [&[&str]; 4] =
    [&["run"], &["run/control.sock"], &["run", "gateway.lock"], &["run", "gateway.lock", "policies", "toolbooth.db"]];

#[test]
fn a_pause_reaches_the_same_gateway() {
    for names in &DELETIONS[..3] {
        let booth = Booth::started();
        let server = booth.add(&["echo"], allow_all());
        let (mut client, first) = (booth.connect(&server), pid(&booth));
        delete(&booth, names);
        booth.run(&["pause"]);
        assert_eq!((client.passes("echo"), pid(&booth)), (false, first), "{names:?}");
        booth.run(&["resume"]);
        assert!(booth.connect(&server).passes("echo"), "{names:?}");
    }
}

#[test]
fn stop_ends_the_gateway_and_its_calls() {
    for names in DELETIONS {
        let booth = Booth::started();
        let server = booth.add(&["echo"], allow_all());
        let (mut client, gateway) = (booth.connect(&server), pid(&booth));
        delete(&booth, names);
        booth.run(&["stop"]);
        assert!(!client.passes("echo"), "{names:?}");
        eventually("the gateway ends", || !is_alive(gateway));
    }
}

#[test]
fn a_gateway_without_its_state_folder_ends_and_nothing_runs() {
    let booth = Booth::started();
    let server = booth.add(&["echo"], allow_all());
    let (mut client, gateway) = (booth.connect(&server), pid(&booth));
    std::fs::remove_dir_all(&booth.home).unwrap();
    eventually("the gateway ends", || !is_alive(gateway));
    assert!(!client.passes("echo"));
}
