use std::time::Duration;

use toolbooth_undo::{Gap, Left, Request, Scope, Target, Testimony};

use crate::scene::{Scene, left};

const PROJECT: &str = r"mkdir -p src/deep empty; printf 'a\r\nb\r\n' > src/crlf; echo x > src/deep/x; : > nothing
    echo PIN=1 > .env; chmod 600 .env; echo run > tool; chmod 755 tool; chmod 700 src/deep; ln -s src/crlf link
    ln -s nowhere dangling; ln -s src shortcut; head -c 1500000 /dev/urandom > photo; seq 1 20 > numbers";

#[test]
fn each_kind_of_change_is_taken_back_exactly_and_the_undo_can_be_undone() {
    for line in [
        "rm -r * .env",
        "cd ..; rm -r project; mkdir project",
        "mv src lib",
        "mv tool Tool; mv src SRC",
        "chmod 644 .env tool; chmod 555 src",
        "rm link; ln -s tool link; rm tool; ln -s .env tool",
        "rm -r src; echo file > src; rm numbers; mkdir -p numbers/in; echo y > numbers/in/y",
        "rm shortcut; mkdir shortcut; echo z > shortcut/crlf; rm -r src; ln -s shortcut src",
        "mv tool t; mv numbers tool; mv t numbers",
        "echo more >> photo; cp photo copy; mkdir -p a/b/c; chmod 555 a/b",
        "printf x > \"$(printf 'new\\nline')\"; mv nothing ' -rf'",
        #[cfg(target_os = "linux")]
        "mv tool \"$(printf 'caf\\351')\"; echo other > \"$(printf 'caf\\350')\"",
    ] {
        let scene = Scene::new(PROJECT);
        let before = scene.tree();
        let call = scene.call(line);
        let after = scene.tree();
        scene.plan(&scene.request(call));
        assert_eq!(scene.tree(), after, "a plan changed something: {line}");
        for _ in 0..2 {
            assert_eq!((scene.undo(call), scene.tree()), (vec![], before.clone()), "{line}");
            assert!(scene.plan(&scene.request(call)).outcomes.is_empty(), "{line}");
            assert_eq!((scene.redo(), scene.tree()), (vec![], after.clone()), "redo of {line}");
        }
    }
}

#[test]
fn a_snapshot_writes_nothing_in_the_project() {
    let scene = Scene::repository("touch ../mark");
    scene.call("true");
    assert_eq!(scene.sh("find . -newer ../mark -o -cnewer ../mark"), "");
}

#[test]
fn a_write_that_keeps_the_size_and_the_time_is_seen() {
    let scene = Scene::new("echo one > a; touch -t 202001010000 a");
    std::thread::sleep(Duration::from_millis(80));
    scene.call("true");
    for text in ["two", "six"] {
        assert_eq!(scene.changed(scene.call(&format!("echo {text} > a; touch -t 202001010000 a"))), ["a"]);
    }
    assert_eq!(scene.changed(scene.call("touch a")), [""; 0]);
}

#[test]
fn a_later_edit_is_merged_or_left() {
    let scene = Scene::new(
        "for f in apart same gone mode; do seq 1 9 > $f; done; echo old > back; printf '1\\0\\n2\\n3\\n4\\n' > binary",
    );
    let call = scene.call(
        "for f in apart same gone mode; do (echo agent; seq 2 9) > $f; done; rm back; mkdir new; echo a > new/a; echo b > new/b
         printf 'x\\0\\n2\\n3\\n4\\n' > binary",
    );
    scene.sh("echo mine >> apart; echo mine >> binary; (echo mine; seq 2 9) > same; rm gone; chmod 700 mode; echo mine > back; echo mine >> new/b");
    let edited = |name| left(name, Left::Edited);
    assert_eq!(
        scene.undo(call),
        [
            edited("back"),
            edited("binary"),
            left("gone", Left::Gone),
            left("new", Left::NotEmpty),
            edited("new/b"),
            edited("same")
        ]
    );
    assert_eq!(
        scene.sh("echo $(cat apart back) / $(head -1 same) / $(ls new)"),
        "1 2 3 4 5 6 7 8 9 mine mine / mine / b"
    );
    assert_eq!(scene.sh("head -1 mode; find mode -perm 700"), "1\nmode");
}

#[test]
fn a_session_keeps_what_the_user_did_between_its_calls() {
    let scene = Scene::new("seq 1 9 > a");
    scene.call("(echo first; seq 2 9) > a");
    scene.sh("echo mine >> a; echo mine > b");
    scene.call("echo second > a; rm b");
    assert_eq!(scene.undo_all(), []);
    assert_eq!(scene.sh("echo $(cat a b)"), "1 2 3 4 5 6 7 8 9 mine mine");
}

#[test]
fn nothing_is_written_or_deleted_through_a_folder_that_became_a_link() {
    let scene = Scene::new("mkdir src ../other; echo old > src/a; echo new > ../other/made");
    let call = scene.call("rm src/a; echo new > src/made");
    let mut early = scene.plan(&scene.request(call));
    scene.sh("mv src kept; ln -s ../other src");
    assert_eq!(scene.undo(call), [left("src/a", Left::NoFolder(scene.project.join("src")))]);
    scene.store.apply(&mut early, &scene.limits).unwrap();
    assert_eq!(scene.sh("ls ../other"), "made");
}

#[test]
fn another_name_of_a_file_outside_the_project_is_not_written_through() {
    let scene = Scene::new("echo old > a");
    let call = scene.call("echo new > a");
    scene.sh("ln a ../backup");
    assert_eq!((scene.undo(call), scene.sh("cat a ../backup")), (vec![], "old\nnew".into()));
}

#[test]
fn a_moved_file_stays_if_it_cannot_go_back() {
    let scene = Scene::new("echo work > a; echo more > c");
    let call = scene.call("mv a b; cp c d; rm c");
    scene.sh("echo mine > a; echo mine > c");
    let from = |name| Left::MovedFrom(scene.project.join(name));
    assert_eq!(
        scene.undo(call),
        [left("a", Left::Edited), left("b", from("a")), left("c", Left::Edited), left("d", from("c"))]
    );
    assert_eq!(scene.sh("cat b d"), "work\nmore");

    let scene = Scene::new("echo work > a");
    scene.call("cp a b");
    scene.call("rm a");
    scene.sh("echo mine > a");
    assert_eq!(scene.undo_all(), [left("a", Left::Edited), left("b", Left::MovedFrom(scene.project.join("a")))]);
}

#[test]
fn what_was_not_saved_is_never_deleted_under_its_new_name() {
    let scene = Scene::new("head -c 3000000 /dev/zero > big; cp big huge; echo only > ../elsewhere");
    std::thread::sleep(Duration::from_millis(150));
    let too_large = Left::NotSaved(Gap::TooLarge);
    assert_eq!(scene.undo(scene.call("echo line >> big; touch made")), [left("big", too_large.clone())]);
    assert_eq!(scene.undo(scene.call("gzip big")), [left("big", too_large.clone()), left("big.gz", Left::OnlyCopy)]);
    assert_eq!(scene.undo(scene.call("mv huge moved")), [left("huge", too_large), left("moved", Left::OnlyCopy)]);
    let call = scene.call("mv ../elsewhere here; echo made > made");
    assert_eq!(scene.undo(call), [left("here", Left::OnlyCopy)]);
    assert_eq!(scene.sh("echo *"), "big.gz here moved");
    assert_eq!(scene.carry_out(&Request { anyway: true, ..scene.request(call) }), []);
    assert_eq!(scene.sh("echo *"), "big.gz moved");
}

#[test]
fn a_file_that_the_call_made_too_large_is_saved_before_it_is_replaced() {
    let scene = Scene::new("echo small > a");
    let call = scene.call("head -c 3000000 /dev/urandom > a");
    let after = scene.tree();
    assert_eq!((scene.undo(call), scene.sh("cat a")), (vec![], "small".into()));
    assert_eq!((scene.redo(), scene.tree()), (vec![], after));
}

#[test]
fn a_rebuilt_folder_is_passed_over_but_for_a_file_that_is_named() {
    let scene =
        Scene::new("mkdir -p node_modules/x target build; echo old > node_modules/x/index.js; echo hand > target/a");
    let mut scope = scene.whole();
    scope.targets.push(Target { path: scene.project.join("node_modules/x/index.js"), is_recursive: false });
    let call = scene.call_in(&scope, "echo new > node_modules/x/index.js; touch node_modules/y");
    assert_eq!((scene.undo(call), scene.sh("cat node_modules/x/index.js")), (vec![], "old".into()));
    assert_eq!(scene.undo(scene.call("rm -r *")), [left("node_modules", Left::NotSaved(Gap::Rebuilt))]);
    assert_eq!(scene.sh("cat target/a"), "hand");
    assert_eq!(scene.undo(scene.call("mkdir .venv; touch .venv/a")), [left(".venv", Left::CannotKeep(Gap::Rebuilt))]);
}

#[test]
fn a_file_tool_takes_back_the_folders_that_it_made_and_nothing_beside() {
    let scene = Scene::new("");
    let (first, record) = scene.begin(&scene.naming(&["new/deep/a"]));
    let second =
        scene.call_in(&scene.naming(&["new/b"]), "mkdir -p new/deep; echo a > new/deep/a; echo b > new/b; echo c > c");
    scene.end(record);
    assert_eq!(scene.undo(first), [left("new", Left::NotEmpty)]);
    assert_eq!((scene.undo(second), scene.sh("echo *")), (vec![], "c".into()));
}

#[test]
fn what_a_file_tool_did_during_a_long_call_is_not_that_calls() {
    let scene = Scene::new("echo old > a");
    let (long, record) = scene.begin(&scene.whole());
    std::thread::sleep(Duration::from_millis(3));
    scene.call_in(&scene.naming(&["a"]), "echo other > a");
    scene.sh("echo built > b");
    scene.end(record);
    assert_eq!((scene.undo(long), scene.sh("cat *")), (vec![], "other".into()));
}

#[test]
fn a_call_whose_end_was_not_seen_is_taken_back_only_on_request() {
    let scene = Scene::new("echo old > a");
    let (call, record) = scene.begin(&scene.whole());
    scene.sh("echo whose > a");
    let scene = scene.reopened();
    assert_eq!(scene.undo(call), []);
    scene.store.end(record, &scene.limits, Default::default(), || false).unwrap();
    assert_eq!((scene.undo(call), scene.sh("cat a")), (vec![left("a", Left::Unsure)], "whose".into()));
    assert_eq!(
        (scene.carry_out(&Request { anyway: true, ..scene.request(call) }), scene.sh("cat a")),
        (vec![], "old".into())
    );
}

#[test]
fn one_file_comes_back_with_its_folders_and_the_rest_later() {
    let scene = Scene::new(PROJECT);
    let before = scene.tree();
    let call = scene.call("rm -r src tool");
    assert_eq!(scene.carry_out(&Request { only: Some(scene.project.join("src/deep/x")), ..scene.request(call) }), []);
    assert_eq!(scene.sh("echo $(find src) $(ls | grep -c tool)"), "src src/deep src/deep/x 0");
    assert_eq!((scene.undo(call), scene.tree()), (vec![], before));
}

#[test]
fn an_undo_that_was_killed_is_finished_without_losing_an_edit_made_meanwhile() {
    let scene = Scene::new("for f in a b c swap; do echo old > $f; done");
    let call = scene.call("for f in a b c; do echo new > $f; done; rm swap; mkdir swap; echo in > swap/in");
    let undo = scene.store.commit(&scene.plan(&scene.request(call))).unwrap();
    scene.sh(&format!("echo old > a; echo ol > .toolbooth-undo-{undo}; rm -r swap; echo mine > c"));
    let scene = scene.reopened();
    assert_eq!(scene.store.open_records().unwrap().iter().map(|record| record.id).collect::<Vec<_>>(), [undo]);
    scene.store.finish(undo, &scene.limits).unwrap();
    assert_eq!(scene.sh("echo $(ls -A) $(cat *)"), "a b c swap old old mine old");
    assert_eq!(scene.undo(call), [left("c", Left::Edited)]);
    assert_eq!((scene.redo(), scene.sh("echo $(cat a b c swap/in)")), (vec![], "new new mine in".into()));
}

#[test]
fn a_damaged_copy_is_never_written_and_the_moved_file_stays() {
    let scene = Scene::new("head -c 1500000 /dev/urandom > a");
    let call = scene.call("mv a b");
    let mut plan = scene.plan(&scene.request(call));
    scene.sh("for f in ../state/undo/files/*; do echo damage >> $f; done");
    assert_eq!(scene.store.apply(&mut plan, &scene.limits).unwrap(), None);
    assert_eq!(plan.outcomes[0].left, Some(Left::Failed("the saved copy is damaged or missing".into())));
    assert_eq!(scene.sh("ls -A"), "b");
}

#[test]
fn an_archive_stays_once_a_later_call_has_deleted_what_could_not_be_saved() {
    let scene = Scene::new("mkdir data; head -c 3000000 /dev/zero > data/big");
    let packing = scene.call("tar czf data.tgz data; split -b 2000000 data/big part");
    scene.call("echo done > log");
    scene.call("rm -r data");
    let copies = ["data.tgz", "partaa", "partab"].map(|name| left(name, Left::OnlyCopy));
    assert_eq!(scene.undo(packing), copies);
    assert_eq!(scene.undo_all()[1..], copies);
    assert_eq!(scene.sh("echo *"), "data data.tgz partaa partab");
}

#[test]
fn an_edit_made_while_the_clients_own_prompt_stood_is_not_the_calls() {
    let scene = Scene::new("echo old > a; echo old > b; mkdir src; echo old > src/c");
    std::thread::sleep(Duration::from_millis(150));
    let (call, record) = scene.begin(&scene.whole());
    scene.sh("echo mine > a; echo mine > new; sleep 0.05");
    let began = std::time::UNIX_EPOCH.elapsed().unwrap().as_millis() as i64;
    scene.sh("sleep 0.05; echo agent > b; mv src lib");
    scene.store.end(record, &scene.limits, Testimony { began: Some(began), original: None }, || true).unwrap();
    assert_eq!(scene.undo(call), [left("a", Left::Early), left("new", Left::Early)]);
    assert_eq!(scene.sh("echo * $(cat a b)"), "a b new src mine old");
}

#[test]
fn every_kind_of_change_is_seen_among_many_folders_that_have_none() {
    let scene =
        Scene::new("for n in $(seq 10 49); do mkdir -p $n/in/empty; echo x > $n/in/a; ln -s a $n/in/link; done");
    std::thread::sleep(Duration::from_millis(80));
    scene.call("true");
    let line = "echo y > 11/in/a; chmod 600 17/in/a; rm 23/in/a; ln -sf b 29/in/link; chmod 700 31/in/empty; touch 37/in/empty/new
        mv 41/in/a 41/in/b; rmdir 49/in/empty";
    let changed = [
        "11/in/a",
        "17/in/a",
        "23/in/a",
        "29/in/link",
        "31/in/empty",
        "37/in/empty/new",
        "41/in/a",
        "41/in/b",
        "49/in/empty",
    ];
    assert_eq!(scene.changed(scene.call(line)), changed);
}

#[test]
fn small_pieces_stay_however_the_large_file_is_lost() {
    for loss in ["rm big", ": > big", "sed -i s/1/2/ big", "unsaved"] {
        let scene = Scene::new("seq 1 400000 > big");
        scene.call("split -l 20000 big");
        if loss == "unsaved" {
            scene.store.skip(99, "run", "the disk is nearly full").unwrap();
        } else {
            scene.call(loss);
        }
        assert_eq!(scene.undo_all().iter().filter(|(_, why)| *why == Left::OnlyCopy).count(), 20, "{loss}");
        assert_eq!(scene.sh("cat x* | wc -l"), "400000", "{loss}");
    }
    let scene = Scene::new("seq 1 400000 > big");
    scene.call("split -l 20000 big");
    assert_eq!((scene.undo_all(), scene.sh("ls")), (vec![], "big".into()));
}

#[test]
fn a_backup_stays_while_its_original_has_another_text() {
    let scene = Scene::new("mkdir src; for f in a b c src/d src/e; do echo old $f > $f; done");
    scene.call("cp a a.bak; cp -r src src.orig; cp b kept; sed -i~ s/old/agent/ c");
    scene.call("echo agent > b");
    scene.sh("for f in a b src/d; do echo mine > $f; done");
    let why = scene.undo_all();
    assert_eq!(why[0], left("a.bak", Left::Backup(scene.project.join("a"))));
    assert_eq!(scene.sh("echo * src.orig/* $(cat a.bak kept)"), "a a.bak b c kept src src.orig src.orig/d old a old b");
}

#[test]
fn what_a_job_does_to_the_paths_that_it_names_is_noted_after_the_calls_end() {
    let scene = Scene::new("mkdir src; for f in a b src/c src/d; do echo old > $f; done");
    let watched = ["a", "src"].map(|name| Target { path: scene.project.join(name), is_recursive: true }).into();
    let call = scene.call_in(&Scope { watched, ..scene.whole() }, "rm src/c");
    scene.sh("rm -r src; echo job > a; echo mine > b");
    scene.call("mkdir src; echo agent > src/d");
    for _ in 0..2 {
        scene.store.catch_up(&scene.request(call).records[0], &scene.limits).unwrap();
        assert_eq!(scene.changed(call), ["a", "src", "src/c", "src/d"]);
    }
    assert_eq!(scene.undo_all(), [left("a", Left::Late)]);
    assert_eq!(scene.sh("echo $(cat a b src/c src/d)"), "job mine old old");
}
