use std::time::Duration;

use toolbooth_undo::{Error, Gap, Limits, Scope, Target};

use crate::scene::{PATIENCE, Scene};

fn failure(scene: &Scene, call: i64) -> Option<String> {
    scene.store.call(call).unwrap().unwrap().failure
}

#[test]
fn the_oldest_calls_make_room_and_say_so() {
    let mut scene = Scene::new("");
    scene.limits.total = 8 << 20;
    let mut texts = Vec::new();
    for _ in 0..14 {
        texts.push(scene.tree());
        scene.call("head -c 900000 /dev/urandom > a");
        assert!(scene.store.tidy(&scene.limits).unwrap());
        assert!(scene.store.size().unwrap() <= scene.limits.total);
    }
    assert_eq!(failure(&scene, 1).unwrap(), "its files were removed to make room for newer ones");
    assert_eq!((scene.undo(14), scene.undo(13), &scene.tree()), (vec![], vec![], &texts[12]));
}

#[test]
fn what_is_too_old_is_erased() {
    let scene = Scene::new("echo older-secret > a");
    let call = scene.call("rm a");
    assert!(scene.store.tidy(&scene.limits).unwrap() && scene.holds("older-secret"));
    std::thread::sleep(Duration::from_millis(5));
    assert!(scene.store.tidy(&Limits { age: Duration::ZERO, ..scene.limits }).unwrap());
    assert_eq!(
        (failure(&scene, call).unwrap(), scene.holds("older-secret")),
        ("its files are no longer kept".into(), false)
    );
}

#[test]
fn forgetting_erases_both_sides_of_a_call_and_spares_the_others() {
    let scene =
        Scene::new("echo first-secret > a; (echo large-secret; head -c 1500000 /dev/zero) > big; echo kept > b");
    let other = scene.call("rm b");
    let call = scene.call("echo second-secret > a; rm big");
    scene.undo(call);
    scene.redo();
    let running = scene.store.snapshot(&scene.naming(&["b"]), &scene.limits, PATIENCE).unwrap();
    scene.store.forget(call).unwrap();
    assert!(!scene.store.tidy(&scene.limits).unwrap(), "a sweep would take what the snapshot is about to name");
    drop(running);
    let scene = scene.reopened();
    assert!(scene.store.tidy(&scene.limits).unwrap());
    assert_eq!(["first-secret", "second-secret", "large-secret"].map(|text| scene.holds(text)), [false; 3]);
    assert_eq!((scene.undo(other), scene.sh("cat b")), (vec![], "kept".into()));
}

#[test]
fn a_nearly_full_disk_stops_saving_but_not_undoing() {
    let mut scene = Scene::new("echo old > a");
    let (call, record) = scene.begin(&scene.whole());
    scene.limits.free = u64::MAX;
    scene.sh("echo new > a");
    scene.end(record);
    assert!(matches!(scene.store.snapshot(&scene.whole(), &scene.limits, PATIENCE), Err(Error::DiskFull)));
    assert_eq!((scene.undo(call), scene.sh("cat a")), (vec![], "old".into()));
}

#[test]
fn large_files_do_not_crowd_out_small_ones() {
    let mut scene =
        Scene::new("for f in a b c; do head -c 1900000 /dev/urandom > $f; done; echo source > z; mkfifo pipe");
    scene.limits.total = 8 << 20;
    let survey = scene.store.survey(&scene.whole(), &scene.limits, PATIENCE).unwrap();
    assert!(!scene.holds("source"), "a survey copies nothing");
    let saved = scene.store.snapshot(&scene.whole(), &scene.limits, PATIENCE).unwrap();
    let gaps = [(scene.project.join("c"), Gap::NoRoom), (scene.project.join("pipe"), Gap::Special)];
    for survey in [survey, saved.survey] {
        assert_eq!(scene.store.gaps(&survey, [&*scene.project]).unwrap(), gaps);
    }
}

#[test]
fn the_home_folder_what_is_above_it_and_the_store_are_never_walked() {
    let scene = Scene::new("echo private-note > ../note");
    for path in [
        scene.home.clone(),
        scene.home.parent().unwrap().into(),
        scene.home.join("state"),
        scene.home.join("state/undo/undo.db"),
    ] {
        let scope = Scope { targets: vec![Target { path: path.clone(), is_recursive: true }], ..Scope::default() };
        let saved = scene.store.snapshot(&scope, &scene.limits, PATIENCE).unwrap();
        assert_eq!(scene.store.gaps(&saved.survey, [&*path]).unwrap(), [(path, Gap::OffLimits)]);
    }
    assert!(!scene.holds("private-note"));
}

#[test]
fn the_store_is_the_owners_alone_and_a_damaged_one_is_started_afresh() {
    let scene = Scene::new("head -c 1500000 /dev/urandom > a");
    scene.call("rm a");
    assert_eq!(scene.sh("find ../state/undo ! -perm 600 ! -perm 700"), "");
    let scene = scene.reopened();
    scene.sh("cd ../state/undo; rm undo.db*; seq 1 9999 > undo.db");
    let scene = scene.reopened();
    assert_eq!((scene.undo(scene.call("echo new > b")), scene.sh("ls")), (vec![], "".into()));
}
