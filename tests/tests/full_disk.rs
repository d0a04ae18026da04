//! Starting, protecting and uninstalling on a disk that is really full. Mounting one takes root, so these are ignored
//! by default, and `scripts/test` runs them where it can.
#![cfg(target_os = "linux")]

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use toolbooth_tests::*;

struct Disk(PathBuf);

impl Disk {
    /// In place of the state folder, with room for the launcher.
    fn under(booth: &Booth) -> Self {
        fs::create_dir(&booth.home).unwrap();
        Self::at(booth.home.clone(), "size=256m")
    }

    fn at(folder: PathBuf, size: &str) -> Self {
        let mounted = Command::new("mount").args(["-t", "tmpfs", "-o", size, "tmpfs"]).arg(&folder).status();
        assert!(mounted.unwrap().success());
        Self(folder)
    }

    fn fill(&self) {
        let mut filler = fs::File::create(self.0.join("filler")).unwrap();
        let error = std::io::copy(&mut std::io::repeat(1), &mut filler).unwrap_err();
        assert_eq!(error.kind(), std::io::ErrorKind::StorageFull);
    }

    fn make_room(&self) {
        fs::remove_file(self.0.join("filler")).unwrap();
    }
}

impl Drop for Disk {
    fn drop(&mut self) {
        let _ = Command::new(program("toolbooth")).arg("--home").arg(&self.0).arg("stop").status();
        let _ = Command::new("umount").arg("--lazy").arg(&self.0).status();
    }
}

#[test]
#[ignore = "needs root"]
fn a_client_starts_the_gateway_on_a_full_disk_and_is_refused_until_there_is_room() {
    for end in [Booth::stop, Booth::kill] {
        let mut booth = Booth::stopped();
        let disk = Disk::under(&booth);
        booth.start();
        let server = booth.add(&["a"], allow_all());
        assert!(booth.connect(&server).passes("a"));
        end(&mut booth);
        disk.fill();

        let mut client = booth.connect(&server);
        eventually("the last room runs out", || text(&client.call("a", json!({}))).contains("could not record"));
        assert_has(&booth.run(&["status"]), "disk is full");
        let ran = server.ran();

        disk.make_room();
        eventually("calls run again", || client.passes("a"));
        assert_eq!(server.ran(), ran + 1);
        booth.run(&["history", "verify"]);
        assert_eq!(booth.history().iter().filter(|call| call["decision"] == "allowed").count(), ran + 1);
    }
}

#[test]
#[ignore = "needs root"]
fn without_its_reserve_it_names_the_cause_and_starts_once_there_is_room() {
    let mut booth = Booth::stopped();
    let disk = Disk::under(&booth);
    booth.start();
    let server = booth.add(&["a"], allow_all());
    booth.stop();
    fs::remove_file(booth.home.join("reserve")).unwrap();
    disk.fill();
    assert_has(&booth.fail(&["connect", &server.name]), "disk has room");
    disk.make_room();
    assert!(booth.connect(&server).passes("a"));
}

#[test]
#[ignore = "needs root"]
fn uninstalling_restores_clients_on_a_full_disk() {
    let mut booth = Booth::stopped();
    let disk = Disk::under(&booth);
    booth.start();
    let (config, original) = (booth.folder(".cursor").join("mcp.json"), r#"{"mcpServers": {"a": {"command": "run"}}}"#);
    fs::write(&config, original).unwrap();
    booth.run(&["clients", "protect"]);
    booth.stop();
    disk.fill();
    booth.run(&["uninstall", "--keep-data"]);
    assert_eq!(fs::read_to_string(config).unwrap(), original);
}

#[test]
#[ignore = "needs root"]
fn an_uninstall_that_has_no_room_leaves_the_reserve() {
    let mut booth = Booth::stopped();
    let disk = Disk::under(&booth);
    booth.start();
    let large = json!({"notes": "x".repeat(2 << 20), "mcpServers": {"a": {"command": "run"}}});
    fs::write(booth.folder(".cursor").join("mcp.json"), large.to_string()).unwrap();
    // Hooks would come out, and their file's backup would take a page of the reserve.
    booth.run(&["clients", "protect", "--no-hooks"]);
    booth.stop();
    disk.fill();
    assert_has(&booth.fail(&["uninstall", "--keep-data"]), "No space left");
    assert_eq!(booth.home.join("reserve").metadata().unwrap().len(), 1 << 20);
}

#[test]
#[ignore = "needs root"]
fn a_linked_config_that_cannot_grow_stays_whole_and_keeps_its_backup() {
    let booth = Booth::started();
    let disk = Disk::at(booth.folder(".cursor"), "size=1m");
    // It ends where a page does, so that any longer text needs more room.
    let original = format!("{:>1$}", r#"{"mcpServers": {"a": {"command": "run"}}}"#, 1 << 15);
    let config = disk.0.join("mcp.json");
    fs::write(&config, &original).unwrap();
    fs::hard_link(&config, disk.0.join("twin")).unwrap();
    disk.fill();
    let refusal = booth.fail(&["clients", "protect"]);
    assert_eq!(fs::read_to_string(config).unwrap(), original);
    let backup = booth.home.join("clients/backups").read_dir().unwrap().next().unwrap().unwrap().path();
    assert_has(&refusal, backup.to_str().unwrap());
    assert_eq!(fs::read_to_string(backup).unwrap(), original);
}
