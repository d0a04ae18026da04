//! `~` is the user's home inside too, and a write there fails or arrives.

use std::path::{Path, PathBuf};

use toolbooth_tests::{assert_has, eventually, in_tests, json, text};

use crate::scene::{Scene, attempt, works};
use crate::users::as_each_user;

fn private_home(scene: &Scene, server: &str) -> PathBuf {
    let id = scene.rows(&["server", "list"]).into_iter().find(|row| row["name"] == server).unwrap()["id"].take();
    scene.home.join("sandboxes").join(id.as_str().unwrap()).join("home")
}

#[test]
fn the_filesystem_servers_tilde_is_the_users_home() {
    let scene = Scene::new();
    scene.write("notes/n.txt", "noted");
    scene.add("files", &["--", in_tests("node_modules/.bin/mcp-server-filesystem").to_str().unwrap(), "~"]);
    let said = scene.run(&["server", "sandbox", "files"]);
    assert_has(&said, "is your whole home, and cannot be given for writing. Name the subfolders");
    assert!(!said.contains("name no folder"), "{said}");
    for path in ["~/proj", "~/.config/editor", "~/.local/share/editor", "~/.editor"] {
        let said = text(&scene.client("files").call("create_directory", json!({"path": path})));
        assert!(said.starts_with("EROFS") || said.starts_with("ENOENT"), "{path}: {said}");
    }
    let mut client = scene.client("files");
    assert_has(&text(&client.call("write_file", json!({"path": "~/report.txt", "content": "x"}))), "EROFS");

    scene.folder("proj");
    scene.sandbox("files", &["--write", "~/proj", "--read", "~/notes", "--restart"]);
    assert_has(&text(&client.call("write_file", json!({"path": "~/proj/report.txt", "content": "x"}))), "Successfully");
    assert!(Path::new(&scene.path("proj/report.txt")).exists());
    assert_eq!(text(&client.call("read_text_file", json!({"path": "~/notes/n.txt"}))), "noted");
    scene.write("diary", "");
    let listed = text(&client.call("list_directory", json!({"path": "~"})));
    assert!(listed.contains("proj") && !listed.contains("diary"), "{listed}");
}

#[test]
fn a_home_that_is_given_whole_keeps_its_keys_until_they_are_named() {
    as_each_user(|mut scene| {
        scene.booth.home = scene.root.join(".local/share/toolbooth");
        scene.booth.env.insert("TOOLBOOTH_HOME".into(), scene.path(".local/share/toolbooth"));
        let [key, login, _, _] = [".ssh/id", ".netrc", ".aws/config", "notes/n"].map(|name| scene.write(name, "text"));
        scene.add_probe(&[]);
        let said = scene.run(&["server", "sandbox", "probe", "--read", "~"]);
        assert_has(&said, "It can read your whole home");
        assert_has(&said, &format!("hidden   {}", scene.path(".ssh")));
        let mut client = scene.client("probe");
        assert!(works(&mut client, &["read", "~/notes/n"]) && works(&mut client, &["write", "$XDG_CACHE_HOME/a"]));
        for path in [&key, &login, &scene.path(".aws/config")] {
            assert!(!works(&mut client, &["read", path]) && !works(&mut client, &["write", path]), "{path}");
        }

        scene.sandbox("probe", &["--read", "~/.aws", "--read", "~/.netrc", "--restart"]);
        assert!(works(&mut client, &["read", "~/.aws/config"]) && works(&mut client, &["read", &login]));
        assert!(!works(&mut client, &["read", &key]));
    });
}

#[test]
fn naming_a_hidden_key_is_a_loosening() {
    let mut scene = Scene::new();
    scene.write(".ssh/id", "");
    scene.add_probe(&[]);
    scene.booth.env.insert("TOOLBOOTH_NO_APP".into(), "1".into());
    scene.run(&["stop"]);
    let database = rusqlite::Connection::open(scene.home.join("toolbooth.db")).unwrap();
    database.execute("INSERT INTO settings VALUES ('lock', ?)", [crate::scene::PYTHON]).unwrap();
    scene.booth.start();
    scene.sandbox("probe", &["--read", "~"]);
    for path in ["~/.ssh", "~/.ssh/id"] {
        assert_has(&scene.fail(&["server", "sandbox", "probe", "--read", path]), "the lock is on");
    }
}

#[test]
fn a_server_gets_the_dot_folder_that_it_makes_at_its_start_and_the_users_own_once_that_is_given() {
    for name in [".prober", ".config/prober"] {
        let scene = Scene::new();
        scene.add_probe(&["--env", &format!("PROBE_NEEDS=folder $HOME/{name}/logs")]);
        scene.sandbox("probe", &[]);
        let (mut client, file) = (scene.client("probe"), format!("$HOME/{name}/token"));
        assert!(
            works(&mut client, &["write", &file]) && private_home(&scene, "probe").join(name).join("token").exists()
        );

        scene.write(&format!("{name}/token"), "the user's");
        let warning = scene.sandbox("probe", &["--show"])["warning"].to_string();
        assert_has(&warning, &format!("It does not see your {}, and", scene.path(name)));
        assert!(scene.sandbox("probe", &["--write", name, "--restart"])["warning"].is_null());
        for path in [file.clone(), file.replace("$HOME/.config", "$XDG_CONFIG_HOME")] {
            assert_eq!(attempt(&mut client, &["read", &path]), "worked: the user's");
        }
    }
}

#[test]
fn what_a_server_stored_in_its_dot_folders_outlives_the_sandbox() {
    let scene = Scene::new();
    scene.add_probe(&[]);
    scene.sandbox("probe", &[]);
    let home = private_home(&scene, "probe");
    let write = |name| scene.write(home.join(name).to_str().unwrap(), "");
    let ([cached, _], stored) =
        ([".cache/a", ".npm/b"].map(write), [".memo/db", ".config/memo/db", ".ssh/a"].map(write));
    // A name of the server's choosing must not have the user told to give it a key.
    scene.write(".ssh/id", "");
    assert!(scene.sandbox("probe", &["--show"])["warning"].is_null());
    // Nor may its link turn a folder of the user's into a cache.
    let own = scene.write(".local/share/uv/python", "");
    std::os::unix::fs::symlink(scene.path(".local"), home.join(".local")).unwrap();

    assert_has(&scene.run(&["server", "sandbox", "probe", "--off"]), "It left files in its private home");
    eventually("its caches are deleted", || !Path::new(&cached).exists() && !home.join(".npm").exists());
    assert!(stored.iter().all(|file| Path::new(file).exists()));
    scene.run(&["uninstall", "--delete-data"]);
    assert!(!home.exists() && Path::new(&own).exists());
}

#[test]
fn files_in_a_private_home_outlive_the_sandbox_and_the_server() {
    let scene = Scene::new();
    scene.add_probe(&[]);
    scene.sandbox("probe", &[]);
    let home = private_home(&scene, "probe");
    let [report, cached] =
        ["proj/report.txt", ".cache/a"].map(|name| scene.write(home.join(name).to_str().unwrap(), ""));
    let told = format!("It left files in its private home, {}.", home.display());
    assert_has(&scene.run(&["server", "sandbox", "probe", "--off"]), &told);
    eventually("its cache is deleted", || !Path::new(&cached).exists());
    assert_has(&scene.run(&["server", "remove", "probe"]), &told);
    scene.run(&["uninstall", "--delete-data"]);
    assert!(Path::new(&report).exists());
}
