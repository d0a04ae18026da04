//! Profiles, runtimes and proposals, on scratch folders.
#![cfg(target_os = "linux")]

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use toolbooth_sandbox::{Access, Change, Host, Mark, Profile, Proposal, Right, Runtime, Site, Start, Stragglers};

struct Scene {
    root: PathBuf,
    site: Site,
    _scratch: tempfile::TempDir,
}

fn words(list: &[&str]) -> Vec<String> {
    list.iter().map(|&word| word.into()).collect()
}

impl Scene {
    fn new() -> Self {
        let scratch = tempfile::tempdir().unwrap();
        let root = scratch.path().canonicalize().unwrap();
        let site =
            Site { state: root.join("state"), sockets: root.join("state/run"), launcher: root.join("toolbooth") };
        fs::create_dir(&site.state).unwrap();
        Self { root, site, _scratch: scratch }
    }

    fn file(&self, name: &str, content: &str) -> PathBuf {
        let path = self.root.join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, content).unwrap();
        fs::set_permissions(&path, fs::Permissions::from_mode(0o755)).unwrap();
        path
    }

    fn change(&self, profile: &Profile, change: Change) -> Result<Profile, String> {
        profile.clone().changed(&change, &self.site, Some(&self.root))
    }

    fn start(&self, command: &[&str]) -> Start {
        Start { command: words(command), directory: self.root.clone(), ..Start::default() }
    }

    fn short(&self, path: &Path) -> String {
        path.strip_prefix(&self.root).unwrap().display().to_string()
    }

    fn runtime(&self, command: &[&str], profile: &Profile) -> Vec<String> {
        Runtime::of(&self.start(command), profile).own.iter().map(|path| self.short(path)).collect()
    }
}

#[test]
fn a_host_is_read_as_people_write_it() {
    for (typed, meant) in [
        (" API.Example.com. ", "api.example.com"),
        ("https://api.example.com/v3?key=1", "api.example.com"),
        ("http://localhost:3000/", "localhost:3000"),
        ("postgresql://me:secret@db.example/shop", "db.example:5432"),
        ("https://*.example.com/", "*.example.com"),
        ("bücher.example:8443", "xn--bcher-kva.example:8443"),
        ("[::1]:5432", "localhost:5432"),
        ("*", "*"),
    ] {
        assert_eq!(typed.parse::<Host>().map(String::from).as_deref(), Ok(meant));
    }
    for typed in [
        "",
        "a b",
        "a.example,b.example",
        "a:0",
        "a:70000",
        "a:",
        "a.*.example",
        "*.1.2.3.4",
        "[2001:db8::1]",
        "me:secret@a",
    ] {
        let message = typed.parse::<Host>().unwrap_err();
        assert!(message.contains("is not a host") && !message.contains("secret"), "{message}");
    }
}

#[test]
fn a_pattern_matches_whole_labels_and_nothing_local() {
    let matches = |host: &str, name, port| host.parse::<Host>().unwrap().matches(name, port);
    assert!(matches("*.example.com", "a.b.example.com", 443) && matches("*", "example.com", 80));
    assert!(matches("localhost:1", "127.0.0.1", 1));
    for (host, name, port) in [
        ("*.example.com", "badexample.com", 443),
        ("*.example.com", "example.com", 443),
        ("example.com", "example.com", 22),
        ("example.com:8080", "example.com", 443),
        ("*", "127.0.0.1", 80),
        ("*", "app.localhost", 80),
        ("*", "192.168.1.1", 80),
    ] {
        assert!(!matches(host, name, port), "{host} let {name}:{port} through");
    }
}

#[test]
fn a_folder_is_stored_by_its_real_path_however_it_was_typed() {
    let scene = Scene::new();
    let folder = scene.file("my notes/a", "").parent().unwrap().to_owned();
    symlink(&folder, scene.root.join("link")).unwrap();
    let whole = folder.display();
    for typed in ["my notes/", "./link", &format!(" \"{whole}\" "), &format!("file://{whole}").replace(' ', "%20")] {
        let profile =
            scene.change(&Profile::default(), Change { write: words(&[typed]), ..Change::default() }).unwrap();
        assert_eq!(profile.write, [folder.clone()].into());
        assert_eq!(
            scene.change(&profile, Change { remove: words(&[typed]), ..Change::default() }),
            Ok(Profile::default())
        );
    }
    for (typed, cause) in [
        ("absent", "does not exist"),
        ("/", "too wide"),
        ("~", "start-up files"),
        ("state", "own files"),
        ("", "not a whole path"),
    ] {
        let refusal = scene.change(&Profile::default(), Change { write: words(&[typed]), ..Change::default() });
        assert!(refusal.as_ref().is_err_and(|message| message.contains(cause)), "{refusal:?}");
    }
}

#[test]
fn every_loosening_is_seen_and_no_tightening() {
    let scene = Scene::new();
    for name in ["work/keys/a", "work/.git/hooks/a", "docs/inner/a", "other/a"] {
        scene.file(name, "");
    }
    let given = Change {
        write: words(&["work"]),
        read: words(&["work/keys", "docs"]),
        hosts: words(&["a.example", "*.b.example"]),
        ..Change::default()
    };
    let old = scene.change(&Profile::default(), given).unwrap();
    let gains = |change| {
        scene
            .change(&old, change)
            .unwrap()
            .gains_over(&old)
            .join(", ")
            .replace(&format!("{}/", scene.root.display()), "")
    };
    assert_eq!(
        gains(Change {
            read: words(&["docs/inner", "work"]),
            hosts: words(&["a.example:443", "*.c.b.example"]),
            ..Change::default()
        }),
        ""
    );
    assert_eq!(gains(Change { remove: words(&["docs", "a.example"]), ..Change::default() }), "");
    assert_eq!(gains(Change { remove: words(&["work/keys"]), ..Change::default() }), "write work/keys");
    assert_eq!(
        gains(Change { write: words(&["docs", "work/.git/hooks"]), read: words(&["other"]), ..Change::default() }),
        "write docs, read other, write work/.git/hooks"
    );
    assert_eq!(
        gains(Change { hosts: words(&["a.example:22"]), variables: words(&["TOKEN"]), ..Change::default() }),
        "reach a.example:22, see TOKEN"
    );
}

#[test]
fn the_runtime_is_a_programs_installation_and_not_the_data_beside_it() {
    let scene = Scene::new();
    for name in [
        "python/bin/python3.12",
        "python/lib/os.py",
        "python/share/diary",
        "app/.venv/lib/a.py",
        "app/.env",
        "app/server.py",
    ] {
        scene.file(name, "");
    }
    scene.file("app/.venv/pyvenv.cfg", &format!("home = {}/python/bin\r\n", scene.root.display()));
    scene.file("app/.venv/bin/tool", &format!("#!{}/app/.venv/bin/python\n", scene.root.display()));
    symlink(scene.root.join("python/bin/python3.12"), scene.root.join("app/.venv/bin/python")).unwrap();
    let installed = ["app/.venv/bin", "app/.venv/lib", "app/.venv/pyvenv.cfg", "python/bin", "python/lib"];
    assert_eq!(scene.runtime(&["app/.venv/bin/tool", "app/.env"], &Profile::default()), installed);
    let with_script = scene.runtime(&["app/.venv/bin/python", "app/server.py"], &Profile::default());
    assert_eq!(with_script, [&installed[..3], &["app/server.py"], &installed[3..]].concat());
}

#[test]
fn npm_gets_the_mirror_that_is_set_for_every_user_but_no_login() {
    let scene = Scene::new();
    let [npx, _] = ["node/bin/npx", "node/bin/node"].map(|name| scene.file(name, ""));
    let mut start = scene.start(&["npx", "server"]);
    start.environment.insert("PATH".into(), npx.parent().unwrap().display().to_string());
    for (settings, is_given) in [
        ("registry=https://mirror.example/\n@shop:registry=https://shop.example/\n", true),
        ("registry=https://me:secret@mirror.example/\n", false),
        ("//mirror.example/:_authToken=secret\n", false),
        ("_auth=c2VjcmV0\n", false),
    ] {
        let file = scene.file("node/etc/npmrc", settings);
        assert_eq!(Runtime::of(&start, &Profile::default()).has(&file), is_given, "{settings}");
    }
}

#[test]
fn what_a_server_can_rewrite_wins_it_nothing_at_its_next_start() {
    let scene = Scene::new();
    let private = scene.file("private/bin/deploy", "");
    scene.file("work/by-first-line", &format!("#!{}\n", private.display()));
    symlink(&private, scene.root.join("work/by-link")).unwrap();
    symlink(&private, scene.root.join("work/server.js")).unwrap();
    scene.file("work/bin/tool", "");
    symlink(scene.root.join("private"), scene.root.join("work/lib")).unwrap();
    let profile = Profile { write: [scene.root.join("work")].into(), ..Profile::default() };
    for command in [&["work/by-first-line"][..], &["work/by-link"], &["/bin/sh", "work/server.js"], &["work/bin/tool"]]
    {
        let reaches =
            |profile: &Profile| scene.runtime(command, profile).iter().any(|path| path.starts_with("private"));
        assert!(reaches(&Profile::default()) && !reaches(&profile), "{command:?}");
    }
}

#[test]
fn a_proposal_comes_from_the_command_the_variables_and_the_calls() {
    let scene = Scene::new();
    for name in [
        "app/package.json",
        "app/dist/index.js",
        "notes/a",
        "data/shop.db",
        "keys/google.json",
        "repo/.git/HEAD",
        "repo/src/a",
    ] {
        scene.file(name, "");
    }
    let mut start = scene.start(&[
        "node",
        "app/dist/index.js",
        "./notes",
        "--db=data/shop.db",
        "/tmp",
        "~",
        "@scope/name",
        "https://api.example/v1",
    ]);
    start.environment.insert("DATABASE_URL".into(), "postgres://me:secret@db.example/shop".into());
    start.environment.insert("GOOGLE_CREDENTIALS".into(), scene.root.join("keys/google.json").display().to_string());
    start.environment.insert("UNRELATED".into(), "https://other.example".into());
    let profile = Profile::default();
    let mut proposal =
        Proposal::new(&start, &words(&["DATABASE_URL", "GOOGLE_CREDENTIALS"]), Access::Write, &scene.site, &profile);
    for (path, access) in [
        ("repo/src/a", Access::Read),
        ("repo/src/b", Access::Write),
        ("notes/a", Access::Read),
        ("state/toolbooth.db", Access::Read),
    ] {
        proposal.see_call_path(&scene.root.join(path), access, None);
    }
    proposal.see_call_host("docs.example".parse().unwrap());
    let show = |need: toolbooth_sandbox::Need| match need.right {
        Right::Path(access, path) => {
            format!("{access:?} {}{}", scene.short(&path), if need.is_essential { "!" } else { "" })
        }
        Right::Host(host) => host.to_string(),
    };
    assert_eq!(
        proposal.finish().into_iter().map(show).collect::<Vec<_>>(),
        [
            "Read app!",
            "Write notes",
            "Write data",
            "api.example",
            "db.example:5432",
            "Read keys/google.json",
            "Write repo",
            "docs.example"
        ]
    );
}

#[test]
fn only_a_mark_that_is_held_counts() {
    let Scene { site, _scratch, .. } = Scene::new();
    let (old, new) = (Profile::default(), Profile { variables: ["A".into()].into(), ..Profile::default() });
    let held = [("a", None), ("a", Some(&old)), ("a", Some(&new)), ("b", None)]
        .map(|(id, profile)| Mark::new(&site, id, profile));
    fs::write(site.state.join("running/a.unconfined.killed"), "").unwrap();
    assert_eq!(Stragglers::of(&site, "a", Some(&new)), Stragglers { unconfined: 1, outdated: 1 });
    drop(held);
    assert_eq!(site.state.join("running").read_dir().unwrap().count(), 0);
}
