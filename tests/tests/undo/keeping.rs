//! The saved files hold secrets: who can reach them, and when they go.

use toolbooth_tests::*;

use crate::scene::{Scene, reply};

const SECRET: &str = "plain-words-of-a-diary";

/// With the call that deleted the secret.
fn saved() -> (Scene, String) {
    let scene = Scene::new(&format!("echo {SECRET} > note"));
    let call = scene.call("rm note");
    assert_ne!(scene.booth.files_holding(SECRET), [""; 0]);
    (scene, call)
}

#[test]
fn they_are_in_no_export_and_go_with_a_forgotten_call() {
    let (scene, call) = saved();
    scene.booth.run(&["history", "export", "out.jsonl"]);
    assert!(!scene.sh("cat ../out.jsonl").contains(SECRET));
    scene.booth.run(&["history", "forget", &call]);
    assert_eq!(scene.booth.files_holding(SECRET), [""; 0]);
    scene.fails(&[&call], "since it was forgotten");
}

#[test]
fn turning_undo_off_deletes_them() {
    let (scene, _) = saved();
    scene.booth.run(&["config", "set", "undo.megabytes", "0"]);
    eventually("they are deleted", || scene.booth.files_holding(SECRET).is_empty());
    scene.fails(&[&scene.call("touch new")], "turned off");
}

#[test]
fn uninstalling_deletes_them_even_if_the_data_stays() {
    let (scene, _) = saved();
    scene.booth.run(&["uninstall", "--keep-data"]);
    assert_eq!((scene.booth.files_holding(SECRET), scene.booth.home.join("toolbooth.db").exists()), (vec![], true));
}

#[test]
fn an_agent_cannot_read_them_or_undo_unasked() {
    let (scene, call) = saved();
    scene.booth.set_policy("@all", &allow_all());
    scene.booth.run(&["away"]);
    let folder = scene.booth.home.join("undo");
    for event in [
        scene.event("Read", json!({"file_path": folder.join("undo.db")})),
        scene.line(&format!("strings {}/undo.db-wal", folder.display())),
        scene.line(&format!("cp -r {} copy", folder.display())),
        scene.line(&format!("rm -r {}", folder.display())),
        scene.line(&format!("toolbooth undo {call}")),
        scene.line("toolbooth --json undo --session abcd --anyway"),
    ] {
        assert!(reply(scene.start(&event)).contains("deny"), "{event}");
    }
}
