//! A policy whose file lies on a drive that has stopped answering.
#![cfg(target_os = "linux")]

use super::*;

/// Looking up a file that is really in the folder `$DRIVE` waits for as long as `$DRIVE.down` exists.
const SHIM: &str = r#"
#define _GNU_SOURCE
#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
int statx(int at, const char *path, int flags, unsigned mask, void *found) {
    char real[PATH_MAX], marker[PATH_MAX];
    const char *drive = getenv("DRIVE");
    snprintf(marker, sizeof marker, "%s.down", drive);
    if (path && *path && realpath(path, real) && strncmp(real, drive, strlen(drive)) == 0)
        while (access(marker, F_OK) == 0) usleep(20000);
    int (*next)(int, const char *, int, unsigned, void *) = dlsym(RTLD_NEXT, "statx");
    return next(at, path, flags, mask, found);
}
"#;

#[test]
fn it_holds_up_no_call_no_other_policy_and_no_command_and_is_read_again_afterwards() {
    let mut booth = booth();
    let [linked, other] = [(); 2].map(|()| booth.add(&["a"], allow_all()));
    let path_of = |script: &Script| PathBuf::from(booth.run(&["policy", "path", &script.name]).trim());
    let [link, other_path] = [&linked, &other].map(path_of);
    let drive = booth.folder("drive");
    let target = drive.join("policy.json");
    fs::rename(&link, &target).unwrap();
    std::os::unix::fs::symlink(&target, &link).unwrap();
    let built =
        booth.other("cc").args(["-w", "-shared", "-fPIC", "-o", "shim.so", "-x", "c", &booth.file(SHIM)]).status();
    assert!(built.unwrap().success());
    booth.stop();
    let usual = booth.env.clone();
    booth.env.insert("LD_PRELOAD".into(), booth.root.join("shim.so").display().to_string());
    booth.env.insert("DRIVE".into(), drive.display().to_string());
    booth.start();
    booth.env = usual;

    let down = drive.with_extension("down");
    fs::write(&down, "").unwrap();
    eventually("the user is told", || booth.run(&["status"]).contains("its drive does not answer"));
    let deny = policy("deny", json!({})).to_string();
    assert_has(&booth.fail(&["policy", "set", &linked.name, &booth.file(&deny)]), "Nothing was changed");
    assert!(booth.connect(&linked).passes("a"));
    fs::write(other_path, &deny).unwrap();
    let mut client = booth.connect(&other);
    eventually("the other policy's save is in force", || !client.passes("a"));
    assert!(booth.connect(&booth.add(&["a"], allow_all())).passes("a"));

    fs::write(target, &deny).unwrap();
    fs::remove_file(down).unwrap();
    let mut client = booth.connect(&linked);
    eventually("its own save is in force", || !client.passes("a"));
}
