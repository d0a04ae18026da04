//! The sandbox holds wherever a server starts, and no server is shown as confined while it is not.

use std::path::Path;

use toolbooth_tests::{Client, Value, assert_has, eventually, failed, json, program};

use crate::scene::{PYTHON, Scene, attempt, works};
use crate::site::Site;

fn with_diary(options: &[&str]) -> (Scene, String, [String; 3]) {
    let scene = Scene::new();
    let (diary, command) = (scene.write("diary", "private"), scene.add_probe(options));
    scene.folder("work");
    (scene, diary, command)
}

fn score(scene: &Scene) -> Value {
    scene.rows(&["server", "show", "probe"])[0]["grades"]["with_policy"]["score"].take()
}

#[test]
fn it_holds_in_the_gateway_in_a_refresh_and_in_doctor() {
    let scene = Scene::new();
    let planted = scene.path("planted");
    // With a stored variable it runs in the gateway, and this one has it write at each start.
    scene.add_probe(&["--env", &format!("PROBE_NEEDS=write {planted}")]);
    std::fs::remove_file(&planted).unwrap();
    let said = scene.refused(&["server", "sandbox", "probe", "--host", "api.invalid"]);
    assert!(said.starts_with("`probe`: It failed"), "{said}");
    assert_has(&said, "The server `probe` exited");
    assert_has(&said, "in its sandbox");
    assert_has(&said, "Read-only file system");
    assert_has(&scene.fail(&["server", "refresh", "probe"]), "in its sandbox");
    assert_has(&String::from_utf8_lossy(&scene.attempt(&["doctor"]).stdout), "in its sandbox");
    let mut client = Client::spawn(&mut scene.connector("probe", "agent"), None);
    assert!(failed(&client.request("initialize", json!({"protocolVersion": "2025-11-25", "capabilities": {}}))));
    assert!(!Path::new(&planted).exists());

    scene.sandbox("probe", &["--off"]);
    scene.run(&["server", "refresh", "probe"]);
    assert!(Path::new(&planted).exists());
    eventually("its private home is deleted", || scene.home.join("sandboxes").read_dir().unwrap().count() == 1);
}

#[test]
fn a_server_in_the_gateway_gets_its_stored_variables_and_its_blocked_hosts_are_recorded() {
    let (scene, diary, _) = with_diary(&["--env", "MODE=stored"]);
    let (site, mut client) = (Site::start(), scene.client("probe"));
    assert_eq!(scene.sandbox("probe", &["--write", "work"])["state"], "partial");
    assert_eq!(scene.sandbox("probe", &["--restart"])["state"], "confined");
    assert_eq!(attempt(&mut client, &["variable", "MODE"]), "worked: stored");
    assert!(!works(&mut client, &["read", &diary]) && !works(&mut client, &["tcp", &site.address()]));
    eventually("it is recorded", || scene.blocked("probe") == [site.address()]);
}

#[test]
fn a_server_that_was_running_is_not_shown_as_confined_until_it_has_started_again() {
    let (scene, diary, _) = with_diary(&[]);
    let (mut client, unconfined) = (scene.client("probe"), score(&scene));
    // The next gateway has never heard from this client.
    scene.run(&["stop"]);
    assert_has(&scene.run(&["server", "sandbox", "probe", "--write", "work"]), "still runs with all your rights");
    assert_eq!((scene.state("probe").as_str(), score(&scene)), ("partial", unconfined.clone()));
    assert_has(&scene.run(&["server", "list"]), "running, sandbox INCOMPLETE");
    assert_has(&scene.refused(&["server", "sandbox", "probe", "--restart"]), "out of reach");
    assert!(works(&mut client, &["read", &diary]) && !scene.attempt(&["doctor"]).status.success());
    let record = |part: &str| scene.rows(&["server", "show", "probe"])[0][part].to_string();
    assert_has(&record("unverified"), "does not hold everywhere");

    attempt(&mut client, &["exit"]);
    assert!(!works(&mut client, &["read", &diary]) && works(&mut client, &["write", &scene.path("work/a")]));
    eventually("it is confined", || scene.state("probe") == "confined");
    assert_eq!((unconfined, score(&scene)), (json!(70), json!(85)));
    assert_has(&record("verified"), "It is confined, with 1 folder of yours and no host.");

    assert_eq!(scene.sandbox("probe", &["--remove", "work"])["state"], "partial");
    assert_eq!(scene.sandbox("probe", &["--restart"])["state"], "confined");
    assert!(!works(&mut client, &["write", &scene.path("work/a")]));
}

#[test]
fn a_confined_server_outlives_the_gateway_but_none_starts_without_it() {
    let mut scene = Scene::new();
    scene.booth.start();
    let (site, diary) = (Site::start(), scene.write("diary", ""));
    scene.add_probe(&[]);
    scene.sandbox("probe", &["--host", &site.address()]);
    let mut client = scene.client("probe");
    assert!(works(&mut client, &["write", "$TMPDIR/of-this-process"]));
    scene.booth.kill();
    scene.booth.start();
    assert!(works(&mut client, &["tcp", &site.address()]) && !works(&mut client, &["read", &diary]));
    assert!(works(&mut client, &["read", "$TMPDIR/of-this-process"]));

    attempt(&mut client, &["exit"]);
    scene.booth.stop();
    assert_has(&client.request("resources/list", json!({})).to_string(), "stopped Toolbooth's gateway");
}

#[test]
fn an_entry_is_confined_whatever_its_command_and_one_that_goes_around_is_reported() {
    let (mut scene, diary, command) = with_diary(&[]);
    scene.sandbox("probe", &["--write", "work"]);
    scene
        .booth
        .env
        .extend([("OF_THE_ENTRY", "1"), ("OF_THE_SHELL", "1")].map(|(name, value)| (name.into(), value.into())));
    let connect = |server, more: &[&str]| {
        Client::spawn(scene.connector(server, "agent").arg("--").args(&command).args(more), None).initialize()
    };
    assert!(!works(&mut connect("probe", &["--", "another"]), &["read", &diary]));
    drop(connect("renamed", &[]));
    assert_eq!(scene.state("renamed"), "confined");
    scene.run(&["server", "remove", "renamed"]);

    let entry = json!({"command": PYTHON, "args": command[1..]});
    scene.write(".cursor/mcp.json", &json!({"mcpServers": {"probe": entry}}).to_string());
    assert_eq!(scene.state("probe"), "partial");
    assert_has(&scene.run(&["server", "sandbox", "probe"]), "Cursor starts it without Toolbooth");

    let words = [
        &["connect", "probe", "--client", "cursor", "--home", scene.home.to_str().unwrap(), "--"],
        &command.each_ref().map(String::as_str)[..],
    ]
    .concat();
    let entry = json!({"command": program("toolbooth"), "args": words, "env": {"OF_THE_ENTRY": "1"}});
    scene.write(".cursor/mcp.json", &json!({"mcpServers": {"probe": entry}}).to_string());
    assert_eq!(scene.state("probe"), "confined");
    let mut client = connect("probe", &[]);
    assert!(works(&mut client, &["variable", "OF_THE_ENTRY"]) && !works(&mut client, &["variable", "OF_THE_SHELL"]));
    scene.sandbox("probe", &["--env", "OF_THE_SHELL", "--restart"]);
    assert!(works(&mut client, &["variable", "OF_THE_SHELL"]));
}

#[test]
fn a_start_that_fails_names_the_host_that_was_blocked() {
    let (scene, site) = (Scene::new(), Site::start());
    scene.add_probe(&["--env", &format!("PROBE_NEEDS=tcp {}", site.address())]);
    let said = scene.refused(&["server", "sandbox", "probe"]);
    assert_has(&said, &format!("kept it from {}", site.address()));
    assert_has(&said, "ConnectionRefusedError");
    assert_eq!(scene.sandbox("probe", &["--host", &site.address()])["fault"], Value::Null);
}

#[test]
fn a_servers_own_project_is_proposed_and_never_given_unnamed() {
    let scene = Scene::new();
    for name in ["app/pyproject.toml", "app/helper.py", "work/a"] {
        scene.write(name, "");
    }
    let probe = std::fs::read_to_string(toolbooth_tests::in_tests("tests/sandbox/probe.py")).unwrap();
    scene.add("app", &["--", PYTHON, "-S", &scene.write("app/server.py", &format!("import helper\n{probe}"))]);
    let said = scene.refused(&["server", "sandbox", "app", "--write", "work"]);
    assert_has(&said, "No module named 'helper'");
    assert_has(&said, &format!("--read {}  Its own code", scene.path("app")));
    assert_eq!(scene.sandbox("app", &["--read", "app"])["fault"], Value::Null);
}

#[test]
fn doctor_does_not_blame_a_server_that_only_this_shell_finds() {
    let mut scene = Scene::new();
    let command = scene.add_probe(&[]);
    let program = scene.write("tools/only-here", &format!("#!/bin/sh\nexec {}\n", command.join(" ")));
    scene.other("chmod").args(["+x", &program]).status().unwrap();
    scene.booth.env.insert("PATH".into(), format!("{}:/usr/bin:/bin", scene.path("tools")));
    scene.add("local", &["--", "only-here"]);
    let said = scene.run(&["doctor"]);
    assert_has(&said, "skipped  server `local`");
    assert_has(&said, &program);
}

#[test]
fn uninstalling_deletes_the_private_homes_and_nothing_of_the_users() {
    for own in [&[][..], &["state/sandboxes/mine/home/notes", "state/sandboxes/mine/a", "state/running/log.tar.gz"]] {
        let (scene, _, _) = with_diary(&[]);
        let own: Vec<_> = own.iter().map(|name| scene.write(name, "the user's")).collect();
        scene.sandbox("probe", &[]);
        assert!(works(&mut scene.client("probe"), &["write", "$HOME/.cache/token"]));
        eventually("it has ended", || {
            scene.home.join("running").read_dir().unwrap().count() == usize::from(!own.is_empty())
                && scene.rows(&["status"])[0]["connections"] == 0
        });
        scene.run(&["uninstall", "--delete-data"]);
        assert!(own.iter().all(|path| Path::new(path).exists()));
        assert_eq!(scene.home.exists(), !own.is_empty());
    }
}

#[test]
fn under_the_lock_a_sandbox_can_only_be_tightened() {
    let (mut scene, diary, _) = with_diary(&[]);
    scene.booth.env.insert("TOOLBOOTH_NO_APP".into(), "1".into());
    scene.run(&["stop"]);
    let database = rusqlite::Connection::open(scene.home.join("toolbooth.db")).unwrap();
    database.execute("INSERT INTO settings VALUES ('lock', ?)", [PYTHON]).unwrap();
    scene.booth.start();
    scene.sandbox("probe", &["--write", "work", "--host", "api.invalid"]);
    let tightened = scene.sandbox("probe", &["--read", "work", "--remove", "api.invalid"]);
    for options in
        [&["--off"][..], &["--read", &diary], &["--write", "work"], &["--host", "api.invalid"], &["--env", "TOKEN"]]
    {
        assert_has(&scene.fail(&[&["server", "sandbox", "probe"], options].concat()), "the lock is on");
    }
    assert_eq!(scene.sandbox("probe", &[]), tightened);
    assert_eq!(tightened["permissions"], json!([{"kind": "read", "value": scene.path("work")}]));
}

#[test]
fn what_cannot_be_enforced_is_refused_and_never_run_unconfined() {
    let (scene, _, _) = with_diary(&[]);
    scene.run(&["server", "add", "boxed", "--no-check", "--", "docker", "run", "-i", "image"]);
    assert_has(&scene.fail(&["server", "sandbox", "boxed"]), "runs in a container");
    scene.run(&["server", "add", "far", "--no-check", "--url", &format!("http://{}/mcp", Site::start().address())]);
    assert_has(&scene.fail(&["server", "sandbox", "far", "--read", "work"]), "is remote");
    assert_has(&scene.fail(&["server", "sandbox", "probe", "--write", "work", "--host", "a b"]), "is not a host");
    assert_eq!(["boxed", "far", "probe"].map(|name| scene.state(name)), ["off"; 3]);

    scene.sandbox("probe", &[]);
    scene.run(&["stop"]);
    let database = rusqlite::Connection::open(scene.home.join("toolbooth.db")).unwrap();
    database.execute(r#"UPDATE server_notes SET content = '{"later": 1}' WHERE subject = 'sandbox'"#, []).unwrap();
    assert_eq!(scene.state("probe"), "unenforceable");
    assert_has(&scene.fail(&["connect", "probe"]), "cannot be read");
    assert_eq!(scene.sandbox("probe", &["--off"])["state"], "off");
}

/// bubblewrap stands in for a system that allows no user namespaces.
#[test]
fn a_system_without_user_namespaces_says_so_and_starts_no_confined_server() {
    let (scene, _, _) = with_diary(&[]);
    scene.sandbox("probe", &[]);
    scene.run(&["stop"]);
    let script = r#""$0" server sandbox probe --read work; "$0" server list; "$0" server refresh probe; "$0" stop"#;
    let mut inside = scene.other("bwrap");
    inside.args(["--dev-bind", "/", "/", "--unshare-user", "--disable-userns", "sh", "-c", script]);
    let done = inside.arg(program("toolbooth")).output().unwrap();
    let said = String::from_utf8([done.stdout, done.stderr].concat()).unwrap();
    assert_has(&said, "cannot be confined, so nothing was changed. The sandbox needs user namespaces");
    assert_has(&said, "sandbox UNAVAILABLE");
    assert_has(&said, "could not be started in its sandbox, so it was not started");
}

#[test]
fn a_confined_server_ends_with_its_connector_and_takes_a_detached_child_along() {
    let scene = Scene::new();
    let [python, flag, script] = scene.add_probe(&[]);
    scene.sandbox("probe", &["--write", scene.folder("work").to_str().unwrap()]);
    let held = scene.path("work/held");
    let line = format!("setsid flock {held} sleep 600 >/dev/null 2>&1 & exec {python} {flag} {script}");
    let mut client =
        Client::spawn(scene.connector("probe", "agent").args(["--", "sh", "-c", &line]), None).initialize();
    let is_held = || std::fs::File::open(&held).is_ok_and(|file| file.try_lock().is_err());
    eventually("the child runs", is_held);
    client.process.kill().unwrap();
    eventually("the child has ended", || !is_held());
}

#[test]
fn a_start_that_fails_in_another_folder_names_that_folder() {
    let scene = Scene::new();
    scene.write(
        "shop/server.py",
        &std::fs::read_to_string(toolbooth_tests::in_tests("tests/sandbox/probe.py")).unwrap(),
    );
    let add = ["server", "add", "probe", "--", crate::scene::PYTHON, "server.py"];
    assert!(scene.command(&add).current_dir(scene.path("shop")).output().unwrap().status.success());
    let said = scene.refused(&["server", "sandbox", "probe", "--read", "shop"]);
    assert_has(&said, &format!("It ran in {}, so `server.py` was read from there.", scene.root.display()));
}
