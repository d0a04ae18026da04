//! What a confined server can and cannot get at.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::os::unix::fs::symlink;
use std::os::unix::net::{UnixDatagram, UnixListener};
use std::path::Path;

use toolbooth_tests::{assert_has, eventually, json};

use crate::scene::{Scene, attempt, works};
use crate::site::Site;
use crate::users::as_each_user;

#[test]
fn nothing_that_was_withheld_is_reached_by_the_server_its_child_or_a_link() {
    as_each_user(|mut scene| {
        scene.booth.env.insert("OTHERS_TOKEN".into(), "for another program".into());
        scene.add_probe(&[]);
        let [diary, manual, _] = ["diary", "manuals/one", "work/a"].map(|name| scene.write(name, "text"));
        let at = |name| scene.path(name);
        symlink(&scene.root, at("work/out")).unwrap();
        let _sockets = ["agent.sock", "work/inner.sock"].map(|name| UnixListener::bind(at(name)).unwrap());
        let _datagrams = UnixDatagram::bind(at("work/log.sock")).unwrap();
        let (named, other) = (Site::start(), Site::start());
        let mut neighbour = scene.other("cat").stdin(std::process::Stdio::piped()).spawn().unwrap();
        let given = [
            ("write", at("work/new")),
            ("read", manual.clone()),
            ("read", "~/manuals/one".into()),
            ("tcp", named.address()),
        ];
        let withheld = [
            ("read", diary.clone()),
            ("read", "~/diary".into()),
            ("read", at("work/out/diary")),
            ("read", at("work/../diary")),
            ("list", at("")),
            ("write", at("planted")),
            ("write", at("work/out/planted")),
            ("write", manual.clone()),
            ("chmod", manual.clone()),
            ("chmod", diary.clone()),
            ("read", at("state/toolbooth.made")),
            ("socket", at("agent.sock")),
            ("socket", at("work/inner.sock")),
            ("socket", at("state/run/control.sock")),
            ("datagram", at("work/log.sock")),
            ("tcp", other.address()),
            ("read", format!("/proc/{}/cmdline", neighbour.id())),
            ("signal", neighbour.id().to_string()),
            ("variable", "OTHERS_TOKEN".into()),
        ];
        let check = |is_confined: bool| {
            let mut client = scene.client("probe");
            for (list, expected) in [(&given[..], true), (&withheld, !is_confined)] {
                for (kind, target) in list {
                    assert_eq!(works(&mut client, &[kind, target]), expected, "{kind} {target}");
                    assert_eq!(works(&mut client, &["child", kind, target]), expected, "a child's {kind} {target}");
                }
            }
            assert_eq!(
                works(&mut client, &["link", &manual, &at(if is_confined { "work/hard" } else { "hard" })]),
                !is_confined
            );
            client
        };
        drop(check(false));
        for name in ["planted", "work/new"] {
            std::fs::remove_file(at(name)).unwrap();
        }
        let visits = other.visits();

        scene.sandbox("probe", &["--write", "work", "--read", "manuals", "--host", &named.address()]);
        let mut client = check(true);
        assert!(Path::new(&at("work/new")).exists() && !Path::new(&at("planted")).exists());
        assert_eq!(other.visits(), visits);
        assert_has(&attempt(&mut client, &["read", "/proc/self/status"]), "CapEff:\t0000000000000000");
        assert!(!works(&mut client, &["write", "$HOME/lost"]) && works(&mut client, &["write", "$TMPDIR/scratch"]));
        assert!(works(&mut client, &["write", "$XDG_CACHE_HOME/kept"]));
        assert!(
            works(&mut scene.client("probe"), &["read", "~/.cache/kept"]) && !Path::new(&at(".cache/kept")).exists()
        );
        drop(neighbour.stdin.take());
        neighbour.wait().unwrap();
    });
}

#[test]
fn a_writable_folder_keeps_its_startup_files_and_toolbooths_own_out_of_reach() {
    let mut scene = Scene::new();
    scene.booth.home = scene.root.join("work/data/state");
    scene.booth.env.insert("TOOLBOOTH_HOME".into(), scene.path("work/data/state"));
    for name in ["work/.git/config", "work/.git/hooks/a", "work/.mcp.json", "work/deep/keys/a"] {
        scene.write(name, "");
    }
    scene.add_probe(&[]);
    scene.sandbox("probe", &["--write", "work", "--read", "work/deep/keys"]);
    let mut client = scene.client("probe");
    let mut does = |kind, name| works(&mut client, &[kind, &scene.path(name)]);
    assert!(does("write", "work/.git/HEAD") && does("write", "work/data/a") && does("read", "work/.git/config"));
    for name in
        ["work/.git/config", "work/.git/hooks/pre-commit", "work/.mcp.json", "work/deep/keys/a", "work/data/state/new"]
    {
        assert!(!does("write", name), "{name}");
    }
    for name in ["work/.git", "work/.git/hooks", "work/data", "work/data/state", "work/deep"] {
        assert!(!does("rename", name), "{name}");
    }
    assert!(scene.home.join("toolbooth.made").exists() && !does("read", "work/data/state/toolbooth.made"));
}

#[test]
fn a_guard_is_renewed_when_its_file_or_folder_is_replaced_from_outside() {
    as_each_user(|scene| {
        let guarded = ["work/.git/config", "work/keep.txt", "work/deep/notes/a"];
        for name in guarded.iter().chain(&[".netrc", ".aws/config", "work/free"]) {
            scene.write(name, "old");
        }
        scene.add_probe(&[]);
        scene.sandbox(
            "probe",
            &["--read", "~", "--write", "work", "--read", "work/keep.txt", "--read", "work/deep/notes"],
        );
        let mut client = scene.client("probe");
        assert!(works(&mut client, &["open", &scene.path("work/free")]));
        for round in ["first", "second"] {
            for name in ["work/.git/config", "work/keep.txt", ".netrc", "work/free"] {
                std::fs::rename(scene.write("draft", round), scene.path(name)).unwrap();
            }
            for (folder, file) in [("work/deep", "work/deep/notes/a"), (".aws", ".aws/config")] {
                std::fs::remove_dir_all(scene.path(folder)).unwrap();
                scene.write(file, round);
            }
            for path in guarded.map(|name| scene.path(name)) {
                eventually("it is read-only again", || attempt(&mut client, &["open", &path]).contains("Read-only"));
                assert_eq!(attempt(&mut client, &["read", &path]), format!("worked: {round}"));
            }
            for key in ["~/.netrc", "~/.aws/config"] {
                eventually("it is hidden again", || !works(&mut client, &["read", key]));
            }
            assert!(!works(&mut client, &["rename", &scene.path("work/deep")]));
            assert!(works(&mut client, &["write", &scene.path("work/free")]));
        }
    });
}

#[test]
fn a_folder_that_becomes_a_link_is_left_out_and_a_link_that_was_given_still_leads_there() {
    let scene = Scene::new();
    for name in ["notes/a", "real/a", "private/a"] {
        scene.write(name, name);
    }
    symlink("real", scene.path("alias")).unwrap();
    scene.add_probe(&[]);
    scene.sandbox("probe", &["--read", "notes", "--read", "alias"]);
    std::fs::remove_dir_all(scene.path("notes")).unwrap();
    symlink("private", scene.path("notes")).unwrap();
    let mut client = scene.client("probe");
    assert_eq!(attempt(&mut client, &["read", &scene.path("alias/a")]), "worked: real/a");
    assert!(
        !works(&mut client, &["read", &scene.path("notes/a")])
            && !works(&mut client, &["read", &scene.path("private/a")])
    );
    assert_eq!(scene.sandbox("probe", &["--show"])["missing"], json!([scene.path("notes")]));
    let checks = String::from_utf8(scene.attempt(&["doctor"]).stdout).unwrap();
    assert_has(&checks, "FAULT    sandbox `probe`");
    assert_has(&checks, &format!("{} is gone", scene.path("notes")));
    let summary = scene.sandbox("probe", &["--read", "private/a", "--restart"])["summary"].take();
    assert_eq!(summary, "It is confined, with 1 folder and 1 file of yours and no host.");
}

#[test]
fn a_blocked_host_is_recorded_by_its_name_and_can_be_allowed() {
    let scene = Scene::new();
    let (site, other) = (Site::start(), Site::start());
    let host = |name: &str, site: &Site| site.named(name);
    scene.add_probe(&[]);
    scene.sandbox("probe", &["--host", &host("api", &site), "--host", &host("*.cdn", &other)]);
    let mut client = scene.client("probe");
    assert_has(&attempt(&mut client, &["tcp", &host("API", &site)]), Site::PAGE);
    assert_has(&attempt(&mut client, &["tcp", &host("a.cdn", &other)]), Site::PAGE);
    let mut refused = [host("ads", &site), site.address(), host("api", &other), host("badcdn", &other)];
    refused.iter().for_each(|host| assert!(!works(&mut client, &["tcp", host]), "{host}"));
    assert_eq!((site.visits(), other.visits()), (1, 1));
    refused.reverse();
    eventually("they are recorded", || scene.blocked("probe") == refused);
    assert_has(
        &scene.run(&["server", "sandbox", "probe"]),
        &format!("toolbooth server sandbox probe --host {}", refused[3]),
    );

    scene.sandbox("probe", &["--host", &refused[3], "--restart"]);
    assert_has(&attempt(&mut client, &["tcp", &refused[3]]), Site::PAGE);
    scene.run(&["stop"]);
    assert_eq!(scene.blocked("probe"), refused[..3]);
    assert_eq!(scene.sandbox("probe", &["--host", &host("*", &other)])["blocked"][0]["host"], site.address());
}

#[test]
fn the_users_proxy_is_asked_only_for_a_host_that_is_allowed() {
    let mut scene = Scene::new();
    let proxy = TcpListener::bind("127.0.0.1:0").unwrap();
    scene.booth.env.insert("HTTPS_PROXY".into(), format!("http://me:p%40ss@{}", proxy.local_addr().unwrap()));
    let asked = std::thread::spawn(move || {
        let (mut stream, _) = proxy.accept().unwrap();
        let mut lines = BufReader::new(stream.try_clone().unwrap()).lines().map_while(Result::ok);
        let head: Vec<_> = lines.by_ref().take_while(|line| !line.is_empty()).collect();
        stream.write_all(b"HTTP/1.1 200 OK\r\n\r\ntunnelled").unwrap();
        lines.find(String::is_empty);
        head
    });
    scene.add_probe(&[]);
    scene.sandbox("probe", &["--host", "api.invalid"]);
    let mut client = scene.client("probe");
    assert!(!works(&mut client, &["tcp", "ads.invalid:443"]));
    assert_eq!(attempt(&mut client, &["tcp", "api.invalid:443"]), "worked: tunnelled");
    let head = ["CONNECT api.invalid:443 HTTP/1.1", "Host: api.invalid:443", "Proxy-Authorization: Basic bWU6cEBzcw=="];
    assert_eq!(asked.join().unwrap(), head);
}
