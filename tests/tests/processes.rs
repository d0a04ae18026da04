//! Servers' processes: where they run, how they end, and what happens when they or the gateway die.

use std::os::unix::fs::PermissionsExt;
use std::process::Stdio;

use rustix::process::Signal;
use toolbooth_tests::*;

/// A stubborn server and its child, both running.
fn pids(seen: &Value) -> [u64; 2] {
    let pids = ["pid", "child"].map(|key| seen[key].as_u64().unwrap());
    assert_eq!(pids.map(is_alive), [true; 2]);
    pids
}

fn all_end(pids: &[u64]) {
    assert!(!pids.is_empty());
    eventually("the server's whole tree ends", || !pids.iter().any(|&pid| is_alive(pid)));
}

fn program_in(folder: &std::path::Path, name: &str, script: &str) {
    std::fs::write(folder.join(name), format!("#!/bin/sh\n{script}\n")).unwrap();
    std::fs::set_permissions(folder.join(name), std::fs::Permissions::from_mode(0o755)).unwrap();
}

/// A stored variable makes the server run in the gateway.
fn add_in_gateway(booth: &Booth, flags: &[&str]) -> Script {
    let server = booth.script(&["a"], flags);
    booth.run(&[&["server", "add", &server.name, "--env", "KEY=stored-value", "--"], &server.words()[..]].concat());
    booth.set_policy(&server.name, &allow_all());
    server
}

#[test]
fn each_connection_has_its_own_server_in_the_clients_directory_and_environment() {
    let booth = Booth::started();
    for server in [booth.add(&["a"], allow_all()), add_in_gateway(&booth, &[])] {
        let project = booth.folder("café app");
        let mut command = booth.connector(&server.name, "agent");
        let mut client = Client::spawn(command.current_dir(&project).env("FROM_CLIENT", "yes"), None).initialize();
        let seen = client.inspect("a");
        assert_eq!(json!([seen["directory"], seen["environment"]["FROM_CLIENT"]]), json!([project, "yes"]));
        assert_ne!(booth.connect(&server).inspect("a")["pid"], seen["pid"]);
        assert_eq!(booth.history()[1]["project"], json!(project));
    }
}

#[test]
fn no_process_outlives_its_client() {
    let booth = Booth::started();
    let departures: [fn(&mut Client); 3] = [
        Client::close_input,
        |client| signal(client.process.id().into(), Signal::TERM),
        |client| client.process.kill().unwrap(),
    ];
    let servers =
        [booth.register(booth.script(&["a"], &["--stubborn"]), allow_all()), add_in_gateway(&booth, &["--stubborn"])];
    let (mut clients, mut started) = (Vec::new(), Vec::new());
    for (server, leave) in servers.iter().flat_map(|server| departures.map(|leave| (server, leave))) {
        let mut client = booth.connect(server);
        started.extend(pids(&client.inspect("a")));
        leave(&mut client);
        clients.push(client);
    }
    assert_eq!(started.len(), 12);
    all_end(&started);
}

#[test]
fn no_server_is_orphaned_when_the_gateway_and_the_connector_are_both_killed() {
    let mut booth = Booth::started();
    let servers =
        [booth.register(booth.script(&["a"], &["--stubborn"]), allow_all()), add_in_gateway(&booth, &["--stubborn"])];
    let mut clients = servers.map(|server| booth.connect(&server));
    let started: Vec<_> = clients.iter_mut().flat_map(|client| pids(&client.inspect("a"))).collect();
    booth.kill();
    clients.iter_mut().for_each(|client| client.process.kill().unwrap());
    all_end(&started);
}

#[test]
fn a_container_that_we_started_is_stopped() {
    let mut booth = Booth::started();
    let (server, folder) = (booth.script(&["a"], &[]), booth.folder("bin"));
    // Stands in for the engine, which needs a daemon: it writes the id file, and notes what it is told to stop.
    program_in(
        &folder,
        "docker",
        r#"if [ "$1" = run ]; then echo "id-$$" > "$3"; shift 3; exec "$@"; fi; echo "$@" >> "$HOME/stopped""#,
    );
    booth.env.insert("PATH".into(), format!("{}:{}", folder.display(), booth.env["PATH"]));
    booth.run(&[&["server", "add", "boxed", "--no-check", "--", "docker", "run"], &server.words()[..]].concat());
    booth.set_policy("boxed", &allow_all());
    for leave in [Client::close_input, |client: &mut Client| client.process.kill().unwrap()] {
        let mut client = Client::spawn(&mut booth.connector("boxed", "agent"), None).initialize();
        let wanted = format!("stop -t 2 id-{}\n", client.inspect("a")["pid"]);
        leave(&mut client);
        eventually("the container is stopped", || {
            std::fs::read_to_string(booth.root.join("stopped")).is_ok_and(|said| said.contains(&wanted))
        });
    }
}

#[test]
fn a_command_missing_from_the_path_is_found_as_the_users_shell_would() {
    let mut booth = Booth::stopped();
    let (server, folder) = (booth.script(&["a"], &[]), booth.folder("version manager"));
    program_in(&folder, "only-in-profile", r#"exec "$@""#);
    std::fs::write(booth.root.join(".bash_profile"), format!("echo Welcome\nPATH=\"{}:$PATH\"\n", folder.display()))
        .unwrap();
    booth.env.insert("SHELL".into(), "/bin/bash".into());
    booth.start();
    booth.run(&[&["server", "add", &server.name, "--", "only-in-profile"], &server.words()[..]].concat());
    booth.set_policy(&server.name, &allow_all());
    assert!(booth.connect(&server).passes("a"));
}

#[test]
fn a_crashed_server_comes_back_with_the_clients_session_and_no_second_run() {
    let booth = Booth::started();
    let server = booth.add(&["a"], allow_all());
    let mut client = booth.connect(&server);
    client.request("resources/subscribe", json!({"uri": "file:///watched"}));
    let waiting = client.start("a", json!({"bystander": true}), json!({"silent": true}));
    assert_has(&text(&client.act("a", json!({"fatal": true}), json!({"die": true}))), "may have run");
    assert_has(&text(&client.reply(&waiting)), "may have run");
    booth.recorded("outcome", "unknown");

    assert_eq!(text(&client.call("a", json!({}))), "done");
    let counts =
        ["\"fatal\"", "\"bystander\"", "\"name\":\"test\"", "file:///watched"].map(|text| server.received(text).len());
    assert_eq!(counts, [1, 1, 2, 2]);
}

#[test]
fn a_server_that_keeps_failing_is_tried_less_often_and_recovers() {
    let booth = Booth::started();
    let server = booth.add(&["a"], allow_all());
    let mut client = booth.connect(&server);
    std::fs::write(server.folder.join("broken"), "").unwrap();
    client.act("a", json!({}), json!({"die": true}));
    let refusal = until("it backs off", || {
        Some(text(&client.call("a", json!({})))).filter(|said| said.contains("keeps failing"))
    });
    assert_has(&refusal, "nothing ran");
    assert_has(&refusal, "the database is unreachable");
    assert_has(booth.rows(&["server", "list"])[0]["fault"].as_str().unwrap(), "exit status: 3");

    std::fs::remove_file(server.folder.join("broken")).unwrap();
    eventually("it works again", || client.passes("a"));
    eventually("its fault is cleared", || booth.rows(&["server", "list"])[0]["fault"].is_null());
}

#[test]
fn noise_goes_to_a_bounded_log_and_never_to_the_client() {
    let booth = Booth::started();
    let server = booth.register(booth.script(&["a"], &["--noisy"]), allow_all());
    let mut client = booth.connect(&server);
    for _ in 0..3 {
        assert_eq!(text(&client.call("a", json!({}))), "done");
    }
    let log = booth.rows(&["server", "log", &server.name]);
    assert!(log.len() <= 500 && log.iter().any(|line| line["text"] == "a line of the log"), "{}", log.len());
}

#[test]
fn a_client_rides_out_a_killed_gateway() {
    let mut booth = Booth::started();
    let (local, carried) = (booth.add(&["a", "b"], policy("deny", json!({"a": {}}))), add_in_gateway(&booth, &[]));
    let (mut client, mut other) = (booth.connect(&local), booth.connect(&carried));
    let before = client.inspect("a")["pid"].clone();
    let (slow, lost) = (
        client.start("a", json!({"slow": 1}), json!({"wait": "go"})),
        other.start("a", json!({}), json!({"silent": true})),
    );
    eventually("both calls arrive", || local.ran() == 2 && carried.ran() == 1);
    booth.kill();
    std::fs::write(local.folder.join("go"), "").unwrap();
    assert_eq!(text(&client.reply(&slow)), "done");
    assert_has(&text(&other.reply(&lost)), "may have run");

    assert!(!client.passes("b"));
    assert_eq!(client.inspect("a")["pid"], before);
    assert!(other.passes("a"));
    let outcome = |call: &Value| (call["arguments"]["slow"] == 1).then(|| call["outcome"].clone());
    assert_eq!(booth.history().iter().find_map(outcome).unwrap(), "ok");
}

#[test]
fn a_client_rides_out_an_upgrade() {
    let booth = Booth::stopped();
    let installed = booth.folder("programs").join("toolbooth");
    // As a package manager does it: a new file takes the old one's name.
    let install = || {
        let draft = installed.with_extension("new");
        assert!(booth.other("cp").arg(program("toolbooth")).arg(&draft).status().unwrap().success());
        std::fs::rename(draft, &installed).unwrap();
    };
    let run = |words: &[&str]| assert!(booth.other(&installed).args(words).output().unwrap().status.success());
    let gateway = || booth.rows(&["status"])[0]["pid"].as_u64().unwrap();
    install();
    run(&["server", "list"]);
    let server = booth.add(&["a", "b"], policy("deny", json!({"a": {}})));
    let mut client = Client::spawn(booth.other(&installed).args(["connect", &server.name]), Some(&server)).initialize();
    let (before, old) = (client.inspect("a")["pid"].clone(), gateway());
    let slow = client.start("a", json!({"slow": 1}), json!({"wait": "go"}));
    eventually("the call arrives", || server.ran() == 2);

    install();
    run(&["stop"]);
    run(&["server", "list"]);
    let new = gateway();
    assert_ne!(new, old);
    std::fs::write(server.folder.join("go"), "").unwrap();
    assert_eq!(text(&client.reply(&slow)), "done");
    assert_eq!((client.inspect("a")["pid"].clone(), client.passes("b")), (before.clone(), false));
    let outcome = |call: &Value| (call["arguments"]["slow"] == 1).then(|| call["outcome"].clone());
    assert_eq!(booth.history().iter().find_map(outcome).unwrap(), "ok");

    // The connector's own file is gone, and it can still start a gateway.
    signal(new, Signal::KILL);
    all_end(&[new]);
    eventually("it works again", || client.passes("a"));
    assert_eq!(client.inspect("a")["pid"], before);
}

#[test]
fn a_connected_client_does_not_undo_a_stop() {
    let mut booth = Booth::started();
    let servers = [booth.add(&["a"], allow_all()), add_in_gateway(&booth, &[])];
    let mut clients = servers.each_ref().map(|server| booth.connect(server));
    booth.stop();
    for client in &mut clients {
        eventually("the stop is the reason", || text(&client.call("a", json!({}))).contains("has stopped Toolbooth"));
    }
    assert_has(&booth.fail(&["status"]), "not running");
    assert_eq!(servers.each_ref().map(Script::ran), [0, 0]);
    booth.start();
    clients.iter_mut().for_each(|client| eventually("it works again", || client.passes("a")));
}

#[test]
fn connections_that_open_at_once_start_one_gateway_without_their_secrets() {
    let mut booth = Booth::stopped();
    // Too long for a socket's path.
    booth.env.insert("TOOLBOOTH_HOME".into(), booth.root.join("long".repeat(30)).display().to_string());
    let server = booth.script(&["a"], &[]);
    let open = |_| {
        Client::spawn(
            booth.connector("new", "agent").arg("--").args(&server.command).env("CLIENT_KEY", "private"),
            None,
        )
    };
    let clients: Vec<_> = (0..5).map(open).collect::<Vec<_>>().into_iter().map(Client::initialize).collect();
    let status = &booth.rows(&["status"])[0];
    assert_eq!(json!([status["servers"], status["connections"]]), json!([1, clients.len()]));
    let environment = booth.other("ps").args(["eww", "-p", &status["pid"].to_string()]).output().unwrap().stdout;
    let environment = String::from_utf8_lossy(&environment);
    assert!(environment.contains("TOOLBOOTH_HOME=") && !environment.contains("CLIENT_KEY"), "{environment}");
}

#[test]
fn a_client_that_does_not_read_slows_only_itself() {
    let booth = Booth::started();
    let server = add_in_gateway(&booth, &[]);
    let mut stuck =
        booth.connector(&server.name, "stuck").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let meta =
        json!({"io.modelcontextprotocol/protocolVersion": "2026-07-28", "act": {"text": "x", "repeat": 2_000_000}});
    for id in 0..20 {
        let call = json!({"jsonrpc": "2.0", "id": id, "method": "tools/call", "params": {"name": "a", "_meta": meta}});
        std::io::Write::write_all(stuck.stdin.as_mut().unwrap(), format!("{call}\n").as_bytes()).unwrap();
    }
    eventually("its calls arrive", || server.ran() > 0);
    assert_eq!(text(&booth.connect(&server).call("a", json!({}))), "done");
    stuck.kill().unwrap();
    stuck.wait().unwrap();
    eventually("its connection ends", || booth.rows(&["status"])[0]["connections"] == 0);
}

#[test]
fn a_script_that_closes_its_output_still_gets_its_replies() {
    let booth = Booth::started();
    let mut client =
        Client::spawn(&mut booth.connector(&booth.add(&["a"], allow_all()).name, "script"), None).stateless();
    let call = client.start("a", json!({}), json!({}));
    client.close_input();
    assert_eq!(text(&client.reply(&call)), "done");
    assert!(client.process.wait().unwrap().success());
}

#[test]
fn a_stored_secret_is_known_from_the_start_and_stays_out_of_a_servers_last_words() {
    let mut booth = Booth::started();
    let (server, other) = (add_in_gateway(&booth, &[]), booth.add(&["a"], allow_all()));
    booth.stop();
    booth.start();
    booth.connect(&other).call("a", json!({"text": "stored-value"}));
    assert!(!booth.history()[0].to_string().contains("stored-value"));

    std::fs::write(server.folder.join("broken"), "").unwrap();
    let said = text(&Client::spawn(&mut booth.connector(&server.name, "agent"), None).request("initialize", json!({})));
    assert!(said.contains("the database is unreachable") && !said.contains("stored-value"), "{said}");
}
