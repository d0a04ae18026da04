//! `toolbooth doctor`.

use toolbooth_tests::*;

/// Whether it succeeded, and each check as `part name: result`, with its message.
fn doctor(booth: &Booth) -> (bool, Vec<(String, String)>) {
    let done = booth.attempt(&["doctor", "--json"]);
    let read = |line: &str| {
        let check: Value = serde_json::from_str(line).unwrap();
        let [part, name, result, message] = ["part", "name", "result", "message"].map(|key| check[key].as_str());
        (format!("{} {}: {}", part.unwrap(), name.unwrap_or("-"), result.unwrap()), message.unwrap().into())
    };
    (done.status.success(), String::from_utf8(done.stdout).unwrap().lines().map(read).collect())
}

fn results(checks: &[(String, String)]) -> Vec<&str> {
    checks.iter().map(|(result, _)| result.as_str()).collect()
}

#[test]
fn it_names_each_fault_and_its_mending() {
    let mut booth = Booth::started();
    let script = booth.add(&["a"], allow_all());
    let (healthy, checks) = doctor(&booth);
    assert_eq!(
        results(&checks),
        [
            "gateway -: ok",
            "port -: ok",
            "keychain -: ok",
            "policy @all: ok",
            "policy @builtin: ok",
            "policy server0: ok",
            "server server0: ok"
        ]
    );
    assert!(healthy);
    assert_has(&booth.run(&["doctor"]), "Nothing is wrong.");

    let (port, path) = (booth.rows(&["status"])[0]["port"].clone(), booth.run(&["policy", "path", &script.name]));
    booth.run(&["pause"]);
    booth.stop();
    let _squatter = std::net::TcpListener::bind(format!("127.0.0.1:{port}")).unwrap();
    std::fs::write(path.trim(), "{\"version\": \"1\",\n\"default\": \"alow\"}").unwrap();
    std::fs::write(script.folder.join("broken"), "").unwrap();
    let (healthy, checks) = doctor(&booth);
    let wanted = [
        "gateway -: fault",
        "port -: fault",
        "keychain -: ok",
        "policy @all: ok",
        "policy @builtin: ok",
        "policy server0: fault",
        "server server0: fault",
    ];
    assert_eq!((healthy, results(&checks)), (false, wanted.into()));
    let mendings = [
        "toolbooth resume",
        "serve --port 0",
        "owner-only",
        "Revision 1",
        "Revision 1",
        "line 2",
        "the database is unreachable",
    ];
    checks.iter().zip(mendings).for_each(|((_, message), mending)| assert_has(message, mending));
    assert_has(&booth.fail(&["doctor"]), "4 checks failed");
}

#[test]
fn it_works_when_the_gateway_cannot_start() {
    let mut booth = Booth::stopped();
    booth.env.insert("TOOLBOOTH_HOME".into(), booth.file("A file is in the way.") + "/state");
    let (healthy, checks) = doctor(&booth);
    assert_eq!((healthy, &results(&checks)[..2]), (false, &["gateway -: fault", "port -: skipped"][..]));
    assert_has(&checks[0].1, "Not a directory");
}

#[test]
fn it_does_not_blame_a_server_that_only_its_client_can_start() {
    let booth = Booth::started();
    let script = booth.script(&["a"], &["--api-key", "0a1b2c3d4e5f6a7b8c9d"]);
    drop(Client::spawn(booth.connector("keyed", "x").arg("--").args(script.words()), None).initialize());
    eventually("the client has left", || booth.rows(&["status"])[0]["connections"] == 0);
    let (healthy, checks) = doctor(&booth);
    assert_eq!((healthy, results(&checks).pop()), (true, Some("server keyed: skipped")));
}

#[test]
fn it_does_not_start_a_disabled_server() {
    let booth = Booth::started();
    let script = booth.add(&["a"], allow_all());
    booth.run(&["server", "disable", &script.name]);
    let before = script.received("").len();
    let (healthy, checks) = doctor(&booth);
    assert_eq!((healthy, results(&checks).pop()), (true, Some("server server0: skipped")));
    assert_eq!(script.received("").len(), before);
}
