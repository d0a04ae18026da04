//! The reference servers at work in a sandbox.

use std::os::unix::fs::symlink;
use std::path::Path;

use toolbooth_tests::{assert_has, eventually, failed, in_tests, json, text};

use crate::scene::{Scene, permissions};
use crate::site::Site;
use crate::users::as_each_user;

fn installed(path: &str) -> String {
    in_tests(path).display().to_string()
}

#[test]
fn the_filesystem_server_works_in_what_was_proposed_and_nowhere_else() {
    as_each_user(|scene| {
        let [_, diary] = ["work/a", "private/diary"].map(|name| scene.write(name, "private"));
        symlink(&diary, scene.path("work/out")).unwrap();
        // The server itself would allow the whole home.
        let server = installed("node_modules/.bin/mcp-server-filesystem");
        scene.add("files", &["--", &server, &scene.path(""), &scene.path("work")]);
        let reads = |client: &mut toolbooth_tests::Client, path: &str| {
            text(&client.call("read_text_file", json!({"path": path}))) == "private"
        };
        let mut client = scene.client("files");
        assert!(reads(&mut client, &scene.path("work/a")));
        assert_eq!(permissions(&scene.sandbox("files", &[])), [format!("write {}", scene.path("work"))]);
        assert!(reads(&mut client, &diary) && reads(&mut client, &scene.path("work/out")));

        let mut client = scene.client("files");
        assert!(!failed(&client.call("write_file", json!({"path": scene.path("work/new"), "content": "x"}))));
        assert!(!failed(
            &client
                .call("move_file", json!({"source": scene.path("work/new"), "destination": scene.path("work/moved")}))
        ));
        assert_eq!(std::fs::read_to_string(scene.path("work/moved")).unwrap(), "x");
        assert!(!reads(&mut client, &diary) && !reads(&mut client, &scene.path("work/out")));
        assert!(failed(&client.call("write_file", json!({"path": scene.path("planted"), "content": "x"}))));
        assert!(!Path::new(&scene.path("planted")).exists());
    });
}

#[test]
fn the_git_server_commits_in_the_repository_of_its_history_and_its_hook_stays_inside() {
    as_each_user(|scene| {
        scene.write(".gitconfig", "[user]\nname = Ada\nemail = ada@example.com\n");
        let git = |words: &[&str]| String::from_utf8(scene.other("git").args(words).output().unwrap().stdout).unwrap();
        for name in ["shop", "other"] {
            git(&["init", "-q", name]);
            git(&["-C", name, "commit", "-q", "--allow-empty", "-m", "First"]);
        }
        let hook = format!(
            "#!/bin/sh\necho ran >{}\necho ran >{}\nexit 0\n",
            scene.path("shop/hooked"),
            scene.path("planted")
        );
        let hook = scene.write("shop/.git/hooks/pre-commit", &hook);
        scene.other("chmod").args(["+x", &hook]).status().unwrap();
        scene.write("shop/cart", "x");
        scene.add("git", &["--", &installed(".venv/sandbox/bin/mcp-server-git")]);
        assert_has(&scene.run(&["server", "sandbox", "git", "--show"]), "Give it each one's folder");
        let [shop, other] = ["shop", "other"].map(|name| scene.path(name));
        assert!(!failed(&scene.client("git").call("git_add", json!({"repo_path": shop, "files": ["cart"]}))));
        eventually("the call is recorded", || scene.run(&["--json", "history"]).contains(r#""outcome":"ok""#));

        let sandbox = scene.sandbox("git", &[]);
        assert_eq!(permissions(&sandbox), [format!("write {shop}"), format!("read {}", scene.path(".gitconfig"))]);
        let mut client = scene.client("git");
        assert_has(&text(&client.call("git_commit", json!({"repo_path": shop, "message": "Cart"}))), "committed");
        assert_has(&text(&client.call("git_status", json!({"repo_path": shop}))), "hooked");
        assert_eq!(git(&["-C", "shop", "log", "-1", "--format=%an %s"]), "Ada Cart\n");
        assert!(failed(&client.call("git_log", json!({"repo_path": other}))));
        assert!(!Path::new(&scene.path("planted")).exists());
    });
}

#[test]
fn the_fetch_server_and_nodes_own_fetch_reach_the_named_site_only() {
    as_each_user(|scene| {
        let script = scene.write("fetch.mjs", &std::fs::read_to_string(in_tests("tests/sandbox/fetch.mjs")).unwrap());
        let python = installed(".venv/sandbox/bin/mcp-server-fetch");
        for (name, command) in [("python", [&python, "--allow-private-ips"]), ("node", ["node", &script])] {
            let (named, other) = (Site::start(), Site::start());
            scene.add(name, &[&["--"], &command[..]].concat());
            let fetches = |client: &mut toolbooth_tests::Client, host: &str| {
                text(&client.call("fetch", json!({"url": format!("http://{host}/")}))).contains(Site::PAGE)
            };
            assert!(fetches(&mut scene.client(name), &named.address()));
            eventually("it is proposed", || {
                scene.sandbox(name, &["--show"])["proposal"][0]["permission"]["value"] == named.address()
            });
            scene.sandbox(name, &[]);
            let by_name = named.named("docs");
            scene.sandbox(name, &["--host", &by_name]);
            let mut client = scene.client(name);
            assert!(fetches(&mut client, &named.address()) && fetches(&mut client, &by_name), "{name}");
            assert!(!fetches(&mut client, &other.address()) && other.visits() == 0, "{name}");
            eventually("it is recorded", || scene.blocked(name) == [other.address()]);
        }
    });
}

/// It would refuse every site if the addresses that names have in the sandbox looked private.
#[test]
fn the_fetch_servers_own_guard_lets_a_named_host_through() {
    let (scene, site) = (Scene::new(), Site::start());
    let host = site.named("docs");
    scene.add("fetch", &["--", &installed(".venv/sandbox/bin/mcp-server-fetch")]);
    scene.sandbox("fetch", &["--host", &host]);
    assert_has(&text(&scene.client("fetch").call("fetch", json!({"url": format!("http://{host}/")}))), Site::PAGE);
}
