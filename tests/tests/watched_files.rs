//! Policy files: a save applies, and a broken one changes nothing and is shown.

use std::io::Write;
use std::path::PathBuf;

use toolbooth_tests::*;

fn path_of(booth: &Booth, server: &Script) -> PathBuf {
    booth.run(&["policy", "path", &server.name]).trim_end().into()
}

fn only(tool: &str) -> String {
    format!("{:#}", policy("deny", json!({tool: {}})))
}

#[test]
fn every_way_of_saving_applies() {
    let booth = Booth::started();
    let server = booth.add(&["a", "b", "c", "d"], policy("deny", json!({})));
    let (mut client, path) = (booth.connect(&server), path_of(&booth, &server));
    std::fs::write(&path, only("a")).unwrap();
    eventually("a save in place applies", || client.passes("a"));
    std::fs::rename(booth.file(only("b")), &path).unwrap();
    eventually("a save by rename applies", || client.passes("b"));

    let elsewhere = booth.folder("dotfiles").join("policy.json");
    std::fs::rename(&path, &elsewhere).unwrap();
    std::os::unix::fs::symlink(&elsewhere, &path).unwrap();
    std::fs::write(&elsewhere, only("c")).unwrap();
    eventually("a save of a link's target applies", || client.passes("c"));
    booth.run(&["policy", "rule", &server.name, "a", "allow"]);
    assert!(path.is_symlink() && std::fs::read_to_string(&elsewhere).unwrap().contains("\"a\""));

    std::fs::remove_dir_all(path.parent().unwrap()).unwrap();
    std::fs::create_dir(path.parent().unwrap()).unwrap();
    std::fs::write(&path, only("d")).unwrap();
    eventually("a save in a new folder applies", || client.passes("d"));
    assert!(!client.passes("c"));
    assert_has(&booth.run(&["policy", "log", &server.name]), "d: deny → allow");
}

#[test]
fn a_broken_file_leaves_the_last_good_revision_and_names_its_line() {
    let mut booth = Booth::started();
    let server = booth.add(&["a", "b"], policy("deny", json!({"a": {}})));
    let (mut client, path) = (booth.connect(&server), path_of(&booth, &server));
    let misspelt = "{\n\"version\": \"1\",\n\"default\": \"allow\",\n\"hdie\": []\n}";
    for (content, cause) in
        [(Some(""), "empty"), (None, "cannot be read"), (Some(misspelt), "line 4: unknown key `hdie`")]
    {
        content.map_or_else(|| std::fs::remove_file(&path), |content| std::fs::write(&path, content)).unwrap();
        eventually(cause, || booth.run(&["status"]).contains(cause));
        assert_eq!((client.passes("a"), client.passes("b")), (true, false));
    }
    booth.stop();
    booth.start();
    assert_has(&booth.run(&["status"]), "line 4");
    assert_eq!((client.passes("a"), client.passes("b")), (true, false));

    // The user's unfinished work is neither overwritten by an edit nor lost to a replacement.
    assert_has(&booth.fail(&["policy", "rule", &server.name, "b", "allow"]), "line 4");
    booth.set_policy(&server.name, &allow_all());
    assert!(booth.files_holding("hdie").iter().any(|file| file.contains(".unsaved-")));
    assert_eq!(booth.rows(&["status"])[0]["warnings"], json!([]));
}

#[test]
fn a_save_while_the_gateway_was_down_is_in_force_for_the_first_call() {
    let mut booth = Booth::started();
    let server = booth.add(&["a"], allow_all());
    let path = path_of(&booth, &server);
    booth.stop();
    std::fs::write(path, only("b")).unwrap();
    assert!(!booth.connect(&server).passes("a"));
}

const START: &str = "version: \"1\"\ntools:\n  other:\n    rules:\n      - action: deny\n";
const REST: &str = "  echo:\n    rules:\n      - action: deny\n";

#[test]
fn half_of_a_file_lifts_no_rule_for_as_long_as_it_is_being_written() {
    let booth = Booth::started();
    let server = booth.add(&["echo", "other", "third"], allow_all());
    booth.run(&["policy", "set", &server.name, &booth.file([START, REST].concat())]);
    let (mut client, mut file) = (booth.connect(&server), std::fs::File::create(path_of(&booth, &server)).unwrap());
    // The first half also tightens, and that must not wait.
    write!(file, "{START}  third:\n    rules:\n      - action: deny\n").unwrap();
    eventually("the new denial holds", || !client.passes("third"));
    eventually("the writer is named", || {
        assert!(!client.passes("echo"));
        booth.run(&["status"]).contains("still writing")
    });
    assert_eq!((client.passes("echo"), client.passes("third")), (false, false));
    write!(file, "{REST}").unwrap();
    drop(file);
    eventually("the whole file is a revision", || booth.run(&["policy", "show", &server.name]).contains("third"));
    assert_eq!((client.passes("echo"), client.passes("third")), (false, false));
    assert_eq!(booth.rows(&["status"])[0]["warnings"], json!([]));
}

#[test]
fn an_edit_right_after_a_loosening_save_builds_on_it() {
    let booth = Booth::started();
    let server = booth.add(&["a", "b"], policy("deny", json!({})));
    std::fs::write(path_of(&booth, &server), only("a")).unwrap();
    booth.run(&["policy", "rule", &server.name, "b", "allow"]);
    let mut client = booth.connect(&server);
    assert_eq!((client.passes("a"), client.passes("b")), (true, true));
}
