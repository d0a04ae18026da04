//! What a question says beforehand, and that it holds.

use toolbooth_tests::*;

use crate::scene::{REPOSITORY, Scene, reply};

fn asking(setup: &str) -> Scene {
    let scene = Scene::new(setup);
    scene.booth.set_policy("@builtin", &policy("ask", json!({})));
    scene.booth.set_policy("@all", &allow_all());
    scene.booth.run(&["config", "set", "undo.file_megabytes", "1"]);
    scene
}

/// What the question says of undoing the line, which is then denied.
fn outlook(scene: &Scene, line: &str) -> Value {
    let hook = scene.start(&scene.line(line));
    let id = scene.booth.question();
    let undo = scene.booth.rows(&["approvals", "list"])[0]["undo"].clone();
    scene.booth.run(&["approvals", "deny", &id]);
    assert_has(&reply(hook), "deny");
    undo
}

#[test]
fn a_question_claims_no_more_than_can_be_taken_back() {
    let scene = asking(&format!(
        "{REPOSITORY}; mkdir -p data node_modules/x src; head -c 2000000 /dev/zero > data/big; touch data/small src/a"
    ));
    for (line, extent, detail) in [
        ("rm -r src && mv a b", "whole", ""),
        ("cd src && echo x > ~/note", "whole", ""),
        ("git commit -qam two", "whole", ""),
        ("rm data/big", "nothing", "data/big is too large to save."),
        ("rm -r data", "part", "data/big is too large to save."),
        ("git clean -fdx", "part", "data/big is too large to save."),
        ("rm -r node_modules", "nothing", "node_modules is not saved"),
        ("rm -rf ~", "nothing", "is a folder that is never saved"),
        ("git commit -qam two && git -C . push", "nothing", "It pushes"),
        ("git push --force origin main", "nothing", "It pushes"),
        ("psql -c 'DROP TABLE orders'", "nothing", "It changes a database."),
        ("sqlite3 app.db 'UPDATE orders SET paid = 1 WHERE id = 2'", "nothing", "It changes a database."),
        ("npm publish", "nothing", "It publishes"),
        ("ssh box rm -r data", "nothing", "not on this computer's disk"),
        ("git config --global user.name Bo", "nothing", "outside the files that are saved"),
        ("sudo rm a", "nothing", "It changes this computer."),
        ("rm a; gh issue close 7", "part", "`gh` may do more"),
        ("bash ~/tidy.sh", "part", "`bash` may do more"),
        ("git reset --hard", "whole", ""),
        ("git reset --hard HEAD~1", "part", "data/big is too large to save."),
        ("(sleep 2; rm -r src) >/dev/null 2>&1 &", "part", "in the background"),
        ("sh -c 'rm a & true'", "part", "in the background"),
        ("rm 'a & b' 2>&1 &>log && true", "whole", ""),
        ("curl -d a=1 https://example.test", "nothing", "It sends data"),
        ("curl -sSXPUT https://example.test", "nothing", "It sends data"),
        ("wget --post-file=a https://example.test", "nothing", "It sends data"),
        ("curl -fsSL -o post.html https://example.test", "part", "`curl` may do more"),
        ("make", "part", "Should it change data/big, that one is too large to save."),
        ("./rm a", "part", "`./rm` may do more"),
        ("rm \"$OLD\"", "part", "it may change others too"),
    ] {
        let undo = outlook(&scene, line);
        assert_eq!(undo["extent"], extent, "{line}: {undo}");
        assert_has(undo["detail"].as_str().unwrap_or_default(), detail);
    }
    assert!(!outlook(&scene, "rm a &")["detail"].to_string().contains("big"));
    scene.sh("git add data/big");
    assert_eq!(outlook(&scene, "git reset --hard")["extent"], "part");
    assert_eq!(outlook(&scene, "cat a"), Value::Null);
    assert_eq!(scene.booth.files_holding("PIN=1"), [""; 0], "a denied call had files copied");
    scene.booth.run(&["config", "set", "undo.megabytes", "0"]);
    assert_eq!(outlook(&scene, "rm a")["detail"], "Undo is turned off.");
}

#[test]
fn a_call_that_was_allowed_as_undoable_does_not_run_once_it_is_not() {
    let scene = asking("echo small > a; echo small > b");
    for (line, cause) in [("rm a", "a is too large to save"), ("rm b", "the disk is nearly full")] {
        let hook = scene.start(&scene.line(line));
        let id = scene.booth.question();
        assert_has(&scene.booth.run(&["approvals", "list"]), "\n    Can be undone\n");
        match line {
            "rm a" => scene.sh("head -c 2000000 /dev/zero > a"),
            _ => scene.booth.run(&["config", "set", "undo.free_megabytes", "1000000000"]),
        };
        scene.booth.run(&["approvals", "allow", &id]);
        let denial = reply(hook);
        assert!(denial.contains("deny") && denial.contains(cause), "{denial}");
    }
    assert_eq!(outlook(&scene, "rm b")["headline"], "Cannot be undone");
}

#[test]
fn an_ordinary_call_runs_when_saving_fails_and_a_session_with_one_is_not_called_undone() {
    let mut scene = Scene::new("echo old > a; echo old > b");
    scene.call("echo new > a");
    scene.booth.run(&["config", "set", "undo.free_megabytes", "1000000000"]);
    let call = scene.call("echo new > b");
    let why = format!("Call {call} cannot be undone, since the disk is nearly full.");
    scene.fails(&[&call], &why);
    scene.booth.stop();
    scene.booth.start();
    scene.fails(&["--session", &scene.newest("session")], &why);
    assert_eq!(scene.sh("cat a b"), "old\nnew");
}

#[test]
fn a_line_in_the_home_folder_saves_only_what_it_names() {
    let mut scene = Scene::new("echo private-note > ../diary; echo old > ../a");
    scene.project = scene.booth.root.clone();
    scene.fails(&[&scene.call("seq 1 | xargs true; awk 'BEGIN { system(\"true\") }'")], "it ran outside any project");
    scene.undoes(&[&scene.call("echo new > a")]);
    assert_eq!((scene.sh("cat a"), scene.booth.files_holding("private-note")), ("old".into(), vec![]));
}
