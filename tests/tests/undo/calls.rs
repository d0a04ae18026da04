//! What is saved for each kind of call, and what the command says.

use toolbooth_tests::*;

use crate::scene::{REPOSITORY, Scene, reply};

#[test]
fn the_command_lists_each_file_and_fails_if_one_is_left() {
    let scene = Scene::new("seq 1 9 > apart; echo old > same; mkdir src; echo old > src/gone");
    let call = scene.call("(echo agent; seq 2 9) > apart; echo agent > same; rm -r src; mkdir -p new/empty; echo x > \"$(printf 'e\\033[2J')\"");
    scene.sh("echo mine >> apart; echo mine > same");
    let edited = scene.tree();
    let preview = "This would be done in ~/shop:
  leave     same  (It has changed since, and the two changes cannot be merged)
  merge     apart
  delete    e\\u{1b}[2J
  delete    new/empty/
  restore   src/gone
toolbooth: Not everything would be undone.\n";
    assert_eq!((scene.undo(&[&call, "--dry-run"]), scene.tree()), ((false, preview.into()), edited.clone()));
    scene.fails(
        &[&call],
        "  restored  src/gone\nOnly files were changed back. `toolbooth undo --redo u2` reverses this.",
    );
    assert_eq!(scene.sh("echo * $(cat apart same)"), "apart same src 1 2 3 4 5 6 7 8 9 mine mine");
    scene.fails(&["u2"], "`toolbooth undo --redo u2` takes it back");
    scene.fails(&["--redo", &call], "an undo's id looks like u3");
    scene.undoes(&["--redo", "u2"]);
    assert_eq!(scene.tree(), edited);
    assert_has(&scene.booth.run(&["history", "verify"]), "intact");
}

#[test]
fn one_file_is_named_as_a_person_would_type_it() {
    let scene = Scene::new("mkdir src; echo a > src/a; echo b > src/b; echo c > c; ln -s shop ../alias");
    let call = scene.call("rm -r src c");
    scene.fails(&[&call, "--file", "d"], "~/shop/d is not among the files that were changed");
    scene.undoes(&[&call, "--file", "../alias/./src/a"]);
    assert_eq!(scene.sh("echo * src/*"), "src src/a");
    scene.undoes(&[&call, "--file", "src/"]);
    assert_eq!(scene.sh("echo * src/*"), "src src/a src/b");
    scene.undoes(&[&call]);
    assert_eq!(scene.undoes(&[&call]), "The files are already as they were.\n");
}

#[test]
fn file_tools_patches_and_lines_outside_the_project_are_covered() {
    let scene = Scene::new("echo old > a; echo old > b; mkdir ../notes; echo old > ../notes/n; echo old > ../.zshrc");
    let before = scene.tree();
    let write = scene.event("Write", json!({"file_path": scene.project.join("new/deep/c"), "content": "c"}));
    scene.play(&write, "mkdir -p new/deep; echo c > new/deep/c");
    let patch =
        "*** Begin Patch\n*** Update File: a\n*** Move to: moved\n@@\n-old\n+new\n*** Delete File: b\n*** End Patch\n";
    scene.play(
        &scene.event("Bash", json!({"command": format!("apply_patch <<'EOF'\n{patch}EOF")})),
        "rm a b; echo new > moved",
    );
    scene.call("find ~/notes -type f | xargs rm; echo new >> ~/.zshrc");
    scene.call("rm -r ~/notes");
    scene.undoes(&["--session", &scene.newest("session")[..6]]);
    assert_eq!((scene.tree(), scene.sh("cat ../notes/n ../.zshrc")), (before, "old\nold".into()));
}

#[test]
fn a_servers_file_git_and_shell_tools_are_covered() {
    let scene = Scene::new(REPOSITORY);
    let script = scene.booth.add(&["move_file", "git_reset", "run_command", "format_file"], allow_all());
    let mut connector = scene.booth.connector(&script.name, "agent");
    let mut client = Client::spawn(connector.current_dir(&scene.project), Some(&script)).initialize();
    let state = || (scene.tree(), scene.sh("git status --porcelain"));
    scene.sh("git add a");
    let (before, a) = (state(), scene.project.join("a"));
    for (tool, arguments, line) in [
        ("move_file", json!({"source": a, "destination": scene.project.join("b")}), "mv a b"),
        ("git_reset", json!({"repo_path": scene.project}), "git reset -q"),
        ("run_command", json!({"command": "make clean"}), "rm a .env"),
        ("format_file", json!({"path": a}), "echo formatted > a"),
    ] {
        let (ran, id) = (script.ran(), client.start(tool, arguments, json!({"wait": tool})));
        eventually("the call arrives", || script.ran() > ran);
        scene.sh(line);
        std::fs::write(script.folder.join(tool), "").unwrap();
        client.reply(&id);
        // At once, so that it would be taken for the call's if the result had not been held back.
        scene.sh("echo mine > mine");
        scene.undoes(&[&scene.newest("id")]);
        scene.sh("rm mine");
        assert_eq!(state(), before, "{tool}");
    }
}

#[test]
fn a_call_that_only_reads_or_is_refused_saves_nothing() {
    let scene = Scene::new(REPOSITORY);
    let call = scene.call("git status && cat a | wc -l");
    scene.play(&scene.event("Read", json!({"file_path": scene.project.join("a")})), "true");
    scene.booth.run(&["pause"]);
    assert_has(&reply(scene.start(&scene.line("rm a"))), "deny");
    assert!(!scene.booth.home.join("undo").exists());
    scene.fails(&[&call], "No files were saved for call");
    scene.fails(&["999"], "The history has no call 999");
    scene.fails(&["--redo"], "Nothing has been undone");
    scene.fails(&["--session", "nobody"], "nobody");
}

#[test]
fn a_call_that_has_not_ended_or_whose_end_was_missed_keeps_the_users_edit() {
    let mut scene = Scene::new("echo old > a");
    scene.before(&scene.line("make"));
    let call = scene.newest("id");
    scene.sh("echo mine > a");
    scene.fails(&[&call], "has not ended");
    scene.restart();
    scene.fails(
        &["--session", &scene.newest("session")],
        "It was not looked at when the call ended, so this change may be your own",
    );
    assert_eq!(scene.sh("cat a"), "mine");
    scene.undoes(&[&call, "--anyway"]);
    assert_eq!(scene.sh("cat a"), "old");
}

#[test]
fn lines_that_overlap_say_so() {
    let scene = Scene::new("");
    let long = scene.line("make");
    scene.before(&long);
    let (first, second) = (scene.newest("id"), scene.call("touch a"));
    scene.after(&long);
    assert_has(&scene.undoes(&[&first, "--dry-run"]), &format!("Call {second} ran at the same time"));
}

#[test]
fn an_undo_that_is_killed_halfway_is_finished_at_the_next_start() {
    let mut scene = Scene::new("mkdir src; for n in $(seq 1000 3999); do echo $n > src/$n; done");
    let before = scene.tree();
    let call = scene.call("mv src lib");
    let mut undoing = scene
        .booth
        .command(&["undo", &call])
        .stdout(std::process::Stdio::null())
        .stderr(std::process::Stdio::null())
        .spawn()
        .unwrap();
    while !scene.project.join("src/1001").exists() && undoing.try_wait().unwrap().is_none() {
        std::thread::sleep(std::time::Duration::from_millis(1));
    }
    scene.booth.kill();
    undoing.wait().unwrap();
    assert!(scene.project.join("lib").exists(), "it was not halfway");
    scene.booth.start();
    assert_eq!(scene.undoes(&[&call]), "The files are already as they were.\n");
    assert!(scene.tree() == before);
}

#[test]
fn a_push_and_a_line_in_the_background_are_named_as_not_taken_back() {
    let scene = Scene::new(&format!("{REPOSITORY}; git init -q --bare ../origin"));
    let push = scene.call("git commit -qam two; git push -q ../origin main");
    assert_has(&scene.undoes(&[&push]), &format!("Call {push} did more than can be taken back. It pushes"));
    scene.play(&scene.event("Bash", json!({"command": "make", "run_in_background": true})), "true");
    assert_has(&scene.undoes(&[&scene.newest("id")]), "No change to a file was seen.");
}

#[test]
fn what_a_job_deletes_after_its_call_has_ended_comes_back() {
    let scene = Scene::new("mkdir src; echo old > src/a; echo old > b");
    scene.play(&scene.line("rm -rf src &"), "true");
    scene.sh("rm -r src; echo mine > b");
    assert_has(&scene.undoes(&[&scene.newest("id")]), "It goes on in the background");
    assert_eq!(scene.sh("cat src/a b"), "old\nmine");
    scene.undoes(&["--redo"]);
    assert_eq!(scene.sh("ls"), "b");
}

#[test]
fn a_hard_link_a_pushed_commit_and_a_deleted_branch_are_named() {
    let scene = Scene::new(&format!("{REPOSITORY}; git init -q --bare ../origin; git remote add origin ../origin"));
    for afterwards in ["true", "git pack-refs --all"] {
        let commit = scene.call("git commit -qam two");
        scene.sh(&format!("git push -qf origin main; {afterwards}"));
        assert_has(&scene.undoes(&[&commit]), "origin/main has these commits too");
    }
    assert!(!scene.undoes(&[&scene.call("git commit -qam three")]).contains("origin"));
    assert_has(&scene.undoes(&[&scene.call("git branch new")]), "the branch new is deleted");
    scene.sh("ln a ../other");
    assert_has(&scene.undoes(&[&scene.call("echo new >> a")]), "It was a hard link");
}

#[test]
fn a_work_tree_beside_the_project_goes_only_if_it_was_not_worked_in() {
    let scene = Scene::new(REPOSITORY);
    let call = scene.call("git worktree add -q ../linked -b new");
    scene.sh("echo mine >> ../linked/a");
    scene.fails(&[&call], "The work tree linked stays");
    assert_eq!(scene.sh("git -C ../linked status -sb"), "## new\n M a");
    scene.undoes(&[&scene.call("git worktree remove --force ../linked")]);
    scene.undoes(&[&scene.call("git -C ../linked reset -q --hard")]);
    assert_eq!(scene.sh("git -C ../linked status -sb; tail -1 ../linked/a"), "## new\n M a\nmine");
    scene.sh("git -C ../linked checkout -q a");
    scene.undoes(&[&call]);
    assert_eq!(scene.sh("test ! -e ../linked; git branch; git worktree list | wc -l"), "* main\n1");
}

#[test]
fn edits_made_at_the_clients_own_prompt_survive() {
    let scene = Scene::new("printf '1\\n2\\n' > a; echo old > b");
    let finish = |event: &Value, took: u32, response: Value| {
        let mut event = event.clone();
        (event["hook_event_name"], event["duration_ms"], event["tool_response"]) =
            ("PostToolUse".into(), took.into(), response);
        scene.before(&event);
    };
    let edit =
        scene.event("Edit", json!({"file_path": scene.project.join("a"), "old_string": "2", "new_string": "agent"}));
    scene.before(&edit);
    scene.sh("printf 'mine\\nagent\\n' > a");
    finish(&edit, 60_000, json!({"originalFile": "mine\n2\n"}));
    scene.undoes(&[&scene.newest("id")]);
    assert_eq!(scene.sh("cat a"), "mine\n2");

    let line = scene.line("make");
    scene.before(&line);
    scene.sh("echo mine > b; sleep 1.2");
    finish(&line, 5, "".into());
    scene.fails(&[&scene.newest("id")], "while the call still waited to run");
    assert_eq!(scene.sh("cat b"), "mine");
}
