//! Root keeps rights that a sandbox must take away, and an ordinary user lacks some that setting one up might need.

use std::collections::BTreeSet;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::process::Command;

use toolbooth_tests::{assert_has, in_tests, program};

use crate::scene::Scene;

/// Runs the test as whoever runs the tests. If that is root, the calling test is then run again as `nobody`.
pub fn as_each_user(test: impl FnOnce(Scene)) {
    test(Scene::new());
    if !rustix::process::geteuid().is_root() {
        return;
    }
    let node = Command::new("node").args(["-p", "process.execPath"]).output().unwrap().stdout;
    let node = Path::new(str::from_utf8(&node).unwrap().trim());
    let (own, toolbooth) = (std::env::current_exe().unwrap(), program("toolbooth"));
    let needed = [&own, &toolbooth, &in_tests(""), node.ancestors().nth(2).unwrap()];

    // The checkout may lie in a folder that only root can enter. An open one takes its place, for this run alone.
    let is_closed = |folder: &&Path| folder.metadata().unwrap().mode() & 0o001 == 0;
    let closed = needed.map(|path| Some((path.ancestors().skip(1).filter(is_closed).last()?, path)));
    let mut command = Command::new("bwrap");
    command.args(["--dev-bind", "/", "/"]);
    for folder in closed.iter().flatten().map(|(folder, _)| folder).collect::<BTreeSet<_>>() {
        command.arg("--tmpfs").arg(folder);
    }
    for (_, path) in closed.iter().flatten() {
        command.arg("--dir").arg(path.parent().unwrap()).arg("--ro-bind").args([path, path]);
    }
    command.args(["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]).arg(&own);
    command.args(["--exact", std::thread::current().name().unwrap()]).current_dir("/").env_remove("TMPDIR");
    let done = command.env("PATH", format!("{}:/usr/bin:/bin", node.parent().unwrap().display())).output().unwrap();
    assert!(done.status.success(), "as nobody: {}", String::from_utf8_lossy(&[done.stdout, done.stderr].concat()));
    assert_has(&String::from_utf8_lossy(&done.stdout), " 1 passed");
}
