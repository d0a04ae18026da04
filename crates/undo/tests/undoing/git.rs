use toolbooth_undo::{Gap, Left, Scope};

use crate::scene::{Scene, left};

/// All that a user would see of the repository.
fn state(scene: &Scene) -> String {
    scene.sh(
        "git fsck --no-dangling 2>&1; git symbolic-ref -q HEAD || git rev-parse HEAD; git for-each-ref; git stash list
         git status --porcelain --ignored; git ls-files --stage; git diff --cached; git config --local --list",
    )
}

const WORK: &str = "git tag -a v1 -m v1; git checkout -qb fix/side; echo side > c; git add c; git commit -qm side; git checkout -q main
    echo 0 > a; git stash -q; echo staged > a; git add a; echo more >> a; echo new > new; echo .env > .gitignore; echo PIN=1 > .env";

#[test]
fn gits_commands_are_taken_back_with_loose_and_with_packed_refs() {
    for line in [
        "git reset -q --hard; git clean -qfdx",
        "git add -A; git commit -qm two",
        "git commit -q --amend -m other",
        "git branch -qD fix/side; git tag -d v1",
        "git checkout -qb feature/x; git commit -qam two; git gc -q",
        "git stash drop -q",
        "git stash -qu",
        "git checkout -qf fix/side",
        "git reset -q --hard; git merge -q fix/side",
        "git branch -qD fix/side; git reflog expire --expire=now --all; git gc -q --prune=now",
        "git config core.autocrlf input; git remote add origin ../nowhere",
        "rm -rf .git",
        "rm -rf .git; git init -q -b other",
    ] {
        for packing in ["true", "git gc -q"] {
            let scene = Scene::repository(&format!("{WORK}; {packing}"));
            let before = (state(&scene), scene.tree());
            let call = scene.call(line);
            scene.sh("touch b; git status >/dev/null 2>&1 || true");
            assert_eq!((scene.undo(call), (state(&scene), scene.tree())), (vec![], before), "{line}, after {packing}");
        }
    }
}

#[test]
fn every_form_of_index_is_known_again_after_git_has_refreshed_it() {
    for (format, version) in [("sha1", 2), ("sha1", 3), ("sha1", 4), ("sha256", 2), ("sha256", 4)] {
        let scene = Scene::new(&format!(
            "git init -q --object-format={format}; mkdir -p some/long/folder; for f in a some/long/folder/b some/long/folder/c; do echo 1 > $f; done
             git add .; git commit -qm one; touch later; [ {version} = 2 ] || git add -N later; git update-index --index-version {version}"
        ));
        let call = scene.call("git rm -q --cached a");
        scene.sh(
            "cp .git/index ../was; touch -t 202001010000 some/long/folder/b; git status; ! cmp -s .git/index ../was",
        );
        assert_eq!((scene.undo(call), scene.sh("git ls-files a")), (vec![], "a".into()), "{format} {version}");
        let call = scene.call("git rm -q --cached a");
        scene.sh("echo 2 > some/long/folder/c; git add some");
        assert_eq!(scene.undo(call), [left(".git/index", Left::GitMovedOn)], "{format} {version}");
    }
}

#[test]
fn a_later_commit_keeps_the_branch_and_the_index_but_lost_work_still_comes_back() {
    let scene = Scene::repository("echo work > a; git add a");
    let call = scene.call("git reset -q --hard");
    scene.sh("git commit -q --allow-empty -m mine");
    assert!(scene.undo(call).iter().all(|(name, why)| name.starts_with(".git/") && *why == Left::GitMovedOn));
    assert_eq!(scene.sh("git log --format=%s -1; git status --porcelain; cat a"), "mine\n M a\nwork");
}

#[test]
fn a_deleted_branch_comes_back_after_later_commits_but_never_hides_a_packed_one() {
    let scene = Scene::repository("git branch kept; git branch reused");
    let call = scene.call("git branch -qD kept reused");
    scene.sh("git commit -q --allow-empty -m mine; git branch reused; git pack-refs --all");
    assert_eq!(scene.undo(call), [left(".git/refs/heads/reused", Left::GitMovedOn)]);
    assert_eq!(scene.sh("git log --format=%s -1 kept; git log --format=%s -1 reused"), "one\nmine");
}

#[test]
fn an_undone_commit_can_still_be_found_and_redone() {
    let scene = Scene::repository("");
    let call = scene.call("echo new > a; git commit -qam two");
    let after = state(&scene);
    assert_eq!(
        (scene.undo(call), scene.sh("git log --format=%s; git reflog | grep -c two")),
        (vec![], "one\n1".into())
    );
    assert_eq!((scene.redo(), state(&scene)), (vec![], after));
}

#[test]
fn a_repository_that_the_session_made_goes_only_if_nobody_else_has_used_it() {
    for (users, stays) in
        [("git status", false), ("git branch mine", true), ("git commit -q --allow-empty -m mine", true)]
    {
        let scene = Scene::new("echo 1 > a");
        scene.call("git init -q -b main");
        scene.call("git add a; git commit -qm one");
        scene.sh(users);
        assert_eq!(!scene.undo_all().is_empty(), stays, "{users}");
        assert_eq!(scene.sh("echo $(ls -A)"), if stays { ".git a" } else { "a" }, "{users}");
        if stays {
            scene.sh("git fsck; git log --all --format=%s | grep one");
        }
    }
}

#[test]
fn a_linked_work_trees_branch_and_index_go_back() {
    let mut scene = Scene::repository("git worktree add -q -b side ../linked; git pack-refs --all");
    scene.project = scene.home.join("linked");
    scene.sh("echo two > a; git commit -qam two; git pack-refs --all; echo staged > b; git add b");
    let before = (state(&scene), scene.tree());
    assert_eq!((scene.undo(scene.call("git reset -q --hard HEAD~")), (state(&scene), scene.tree())), (vec![], before));
}

#[test]
fn a_large_pack_is_saved_for_a_call_that_may_delete_it() {
    let setup = "head -c 2500000 /dev/urandom > big; git add big; git commit -qm big; git rm -q big; git commit -qm small; git gc -q";
    let scene = Scene::repository(setup);
    let before = state(&scene);
    let call = scene.call_in(&Scope { doomed: vec![scene.project.join(".git")], ..scene.whole() }, "rm -rf .git");
    assert_eq!((scene.undo(call), state(&scene)), (vec![], before));

    let scene = Scene::repository(setup);
    let lost = scene.undo(scene.call("rm -rf .git"));
    assert!(matches!(&lost[..], [(name, Left::NotSaved(Gap::TooLarge))] if name.ends_with(".pack")), "{lost:?}");
}

#[test]
fn nothing_is_moved_under_a_running_git() {
    let scene = Scene::repository("");
    let call = scene.call("echo new > a; git commit -qam two");
    scene.sh("touch .git/index.lock");
    assert_eq!(
        scene.undo(call),
        [left(".git/index", Left::GitMovedOn), left(".git/refs/heads/main", Left::GitMovedOn)]
    );
    scene.sh("rm .git/index.lock");
    assert_eq!((scene.undo(call), scene.sh("git log --format=%s; git status --porcelain")), (vec![], "one".into()));
}

#[test]
fn a_call_that_never_ran_does_not_keep_the_later_ones_from_being_undone() {
    let scene = Scene::repository("");
    let before = (state(&scene), scene.tree());
    let (denied, record) = scene.begin(&scene.whole());
    scene.call("echo new > a; mkdir c; touch c/d; git add .; git commit -qm two");
    scene.call("echo newer > a; git commit -qam three");
    scene.store.end(record, &scene.limits, Default::default(), || false).unwrap();
    assert_eq!(scene.changed(denied), [""; 0]);
    assert_eq!((scene.undo_all(), (state(&scene), scene.tree())), (vec![], before));
}

#[test]
fn a_checkout_that_the_user_has_worked_in_stays_whole() {
    for (line, users) in [
        ("git checkout -q side", "git commit -q --allow-empty -m mine"),
        ("git clone -q . sub", "git -C sub commit -q --allow-empty -m mine"),
        ("git worktree add -q linked -b new", "cd linked; echo mine >> a; git add a"),
        ("git worktree add -q linked -b new", "echo mine >> linked/a"),
        ("git worktree add -q linked side", "touch linked/mine"),
        ("git worktree add -q ../outside -b new", "git -C ../outside status"),
        ("git worktree move ../before ../after", "true"),
        ("git clone -q . sub", "echo mine >> sub/a"),
        ("git branch new", "git checkout -q new"),
    ] {
        let scene = Scene::repository(
            "git checkout -qb side; echo side > a; echo c > c; git add .; git commit -qm side; git checkout -q main",
        );
        scene.sh("git worktree add -q --detach ../before");
        let call = scene.call(line);
        scene.sh(users);
        let all = || (state(&scene), scene.tree(), scene.sh("git worktree list; find . -name HEAD | sort"));
        let used = all();
        assert_ne!(scene.undo(call), [], "{line}");
        assert_eq!(all(), used, "{line}");
    }
    let scene = Scene::repository("");
    let call = scene.call("git clone -q . sub");
    scene.sh("mkdir sub/node_modules");
    assert_eq!((scene.undo(call), scene.sh("ls -A sub")), (vec![left("sub", Left::NotEmpty)], "node_modules".into()));
    let before = (state(&scene), scene.tree());
    assert_eq!(
        (scene.undo(scene.call("git worktree add -q linked -b new")), (state(&scene), scene.tree())),
        (vec![], before)
    );
}
