//! A team that the system's folder names. The gateway gets an `/etc` of its own, in which the user is root.
#![cfg(target_os = "linux")]

use std::fs::Permissions;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::process::{Child, Stdio};

use toolbooth_tests::*;

use crate::scene::*;

struct Managed {
    booth: Booth,
    file: PathBuf,
    gateway: Child,
}

impl Managed {
    fn new(content: &Value) -> Self {
        let booth = Booth::stopped();
        let file = booth.folder("etc/toolbooth").join("team.json");
        std::fs::write(&file, content.to_string()).unwrap();
        for (path, mode) in [(&*file, 0o644), (file.parent().unwrap(), 0o755)] {
            std::fs::set_permissions(path, Permissions::from_mode(mode)).unwrap();
        }
        let mut command = booth.other("bwrap");
        command.args("--unshare-user --uid 0 --dev-bind / / --bind".split(' ')).arg(booth.root.join("etc")).arg("/etc");
        let gateway =
            command.arg(program("toolbooth")).args(["serve", "--port", "0"]).stderr(Stdio::null()).spawn().unwrap();
        eventually("the gateway starts", || booth.attempt(&["status"]).status.success());
        Self { booth, file, gateway }
    }
}

impl Drop for Managed {
    fn drop(&mut self) {
        self.booth.attempt(&["stop"]);
        let _ = self.gateway.wait();
    }
}

#[test]
fn the_user_cannot_leave_and_any_listed_key_may_sign() {
    let (admin, successor) = (Admin::new(), Admin::new());
    admin.publish(1, denying("b"));
    let Managed { booth, file, .. } =
        &Managed::new(&json!({"source": admin.source(), "keys": [successor.key, admin.key]}));
    let server = booth.add(&["a", "b"], allow_all());
    let mut client = booth.connect(&server);
    assert_eq!(["a", "b"].map(|tool| client.passes(tool)), [true, false]);
    successor.publish(2, denying("a"));
    for words in [&["team", "leave"][..], &["team", "join", &successor.source(), "--key", &successor.key]] {
        assert_has(&booth.fail(words), "administrator has set its team in /etc/toolbooth/team.json");
    }
    std::fs::copy(successor.file(), admin.file()).unwrap();
    std::fs::copy(successor.signature(), admin.signature()).unwrap();
    booth.run(&["team", "sync"]);
    assert_eq!(["a", "b"].map(|tool| client.passes(tool)), [false, true]);

    std::fs::remove_file(file).unwrap();
    assert_has(&booth.fail(&["team", "sync"]), "in no team");
    assert!(client.passes("a"));
}

#[test]
fn calls_are_refused_while_the_file_or_its_baseline_cannot_be_used() {
    let admin = Admin::new();
    let good = json!({"source": admin.source(), "keys": [admin.key]});
    let Managed { booth, file, .. } = &Managed::new(&good);
    let server = booth.add(&["a"], allow_all());
    let mut client = booth.connect(&server);
    assert_has(&refusal(&mut client, &server, "a", json!({})), "no good copy");
    admin.publish(1, allow_all());
    for (content, mode, said) in [
        (good.to_string(), 0o666, "writable by nobody else"),
        (good.to_string().replace("keys", "key"), 0o644, "unknown field `key`"),
        (with(good.clone(), "keys", json!([])).to_string(), 0o644, "lists no key"),
        (String::new(), 0o644, "has a mistake"),
    ] {
        std::fs::write(file, content).unwrap();
        std::fs::set_permissions(file, Permissions::from_mode(mode)).unwrap();
        assert_has(&booth.fail(&["team", "sync"]), said);
        assert!(!client.passes("a"), "{said}");
    }
    std::fs::write(file, format!("\u{feff}{good:#}").replace('\n', "\r\n")).unwrap();
    booth.run(&["team", "sync"]);
    assert!(client.passes("a"));
}
