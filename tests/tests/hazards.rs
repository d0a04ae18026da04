//! Hazards in a running gateway: the question, remembered answers, passes given beforehand, and `@all`.
//! The scripted server runs nothing that it is sent.

use toolbooth_tests::*;

fn tool(name: &str, description: &str, arguments: &[&str]) -> Value {
    let properties: serde_json::Map<_, _> =
        arguments.iter().map(|&name| (name.into(), json!({"type": "string"}))).collect();
    json!({"name": name, "description": description, "inputSchema": {"type": "object", "properties": properties}})
}

/// A server with a shell and a file tool, whose policy allows all, and a client of it in the project `app`.
fn workshop(booth: &Booth) -> (Script, Client) {
    let server = booth.script(&[], &[]);
    server.offer(json!([
        tool("run_command", "Run a shell command.", &["command"]),
        tool("write_file", "Write a file.", &["path", "content"]),
    ]));
    let server = booth.register(server, allow_all());
    let client = join(booth, &server, "agent");
    (server, client)
}

fn join(booth: &Booth, server: &Script, client: &str) -> Client {
    Client::spawn(booth.connector(&server.name, client).current_dir(booth.folder("app")), Some(server)).initialize()
}

fn line(command: &str) -> Value {
    json!({"command": command})
}

/// Runs a shell line that must ask, answers with these words, and returns the question.
#[track_caller]
fn asked(booth: &Booth, client: &mut Client, command: &str, answer: &[&str]) -> Value {
    let call = client.start("run_command", line(command), json!({}));
    let id = booth.question();
    let question = booth.rows(&["approvals", "list"]).remove(0);
    booth.run(&[&["approvals", answer[0], &id], &answer[1..]].concat());
    assert_eq!(failed(&client.reply(&call)), answer[0] == "deny");
    question
}

#[test]
fn a_hazard_asks_under_a_policy_that_allows_all_and_a_yes_is_for_that_hazard_on_that_target() {
    let mut booth = Booth::started();
    let (server, mut client) = workshop(&booth);
    assert!(client.passes_with("run_command", line("pwd")));
    let question = asked(&booth, &mut client, "npm publish", &["allow", "--remember", "hazard", "--for", "always"]);
    assert_eq!(question["hazards"], json!(["publish"]));
    assert_has(question["reasons"][0].as_str().unwrap(), "This publishes a package");

    booth.stop();
    booth.start();
    let (other_server, mut other) = workshop(&booth);
    assert!(
        client.passes_with("run_command", line("npm publish")) && other.passes_with("run_command", line("npm publish"))
    );
    asked(&booth, &mut client, "cargo publish", &["deny"]);
    asked(&booth, &mut client, "npm publish && sudo reboot", &["deny"]);
    asked(&booth, &mut join(&booth, &server, "another client"), "npm publish", &["deny"]);

    let pass = booth.rows(&["passes"]).remove(0);
    assert_eq!(json!([pass["hazard"], pass["expires"], pass["client"]]), json!(["publish", null, "agent"]));
    booth.run(&["passes", "revoke", pass["id"].as_str().unwrap()]);
    asked(&booth, &mut client, "npm publish", &["deny"]);
    assert_eq!((server.ran(), other_server.ran()), (3, 1));
}

#[test]
fn a_yes_to_any_arguments_lifts_no_hazard() {
    let booth = Booth::started();
    let (server, mut client) = workshop(&booth);
    booth.set_policy(&server.name, &policy("ask", json!({})));
    asked(&booth, &mut client, "pwd", &["allow", "--remember", "any"]);
    assert!(client.passes_with("run_command", line("ls")));
    assert_eq!(asked(&booth, &mut client, "npm publish", &["deny"])["hazards"], json!(["publish"]));
    assert_eq!(server.received("publish"), [""; 0]);
}

#[test]
fn a_pass_given_beforehand_lets_one_hazard_through_while_the_user_is_away() {
    let booth = Booth::started();
    let (_server, mut client) = workshop(&booth);
    assert_has(&String::from_utf8_lossy(&booth.attempt(&["passes", "add", "--hazard", "fire"]).stderr), "publish");
    let add = ["passes", "add", "--hazard", "publish", "--target", "npm publish", "--for", "2h"];
    assert!(booth.command(&add).current_dir(booth.folder("app")).status().unwrap().success());
    booth.run(&["away"]);
    assert!(client.passes_with("run_command", line("npm publish")));
    assert!(!client.passes_with("run_command", line("cargo publish")));
    assert!(!client.passes_with("run_command", line("sudo npm publish")));
}

#[test]
fn a_rule_of_all_holds_on_every_server_and_explain_agrees() {
    let booth = Booth::started();
    let (server, mut client) = workshop(&booth);
    let tax = booth.folder("app/tax");
    let never = json!([{"conditions": [{"path": "effects.paths.*", "op": "path_within", "value": [tax]}]}]);
    let all =
        json!({"version": "1", "default": "allow", "all_tools": {"deny_if": never}, "hazards": {"publish": "deny"}});
    assert!(client.passes_with("run_command", line("cat tax/2025.csv")));
    booth.recorded("outcome", "ok");
    assert_has(&booth.run(&["policy", "replay", "@all", &booth.file(all.to_string())]), "allowed  denied  @all/");
    booth.set_policy("@all", &all);

    assert!(!client.passes_with("run_command", line("cat tax/2026.csv")));
    assert_eq!(booth.history()[0]["rule"], "@all/all_tools/deny_if/effects.paths.*-path_within");
    assert!(!client.passes_with("write_file", json!({"path": tax.join("new"), "content": ""})));
    assert!(!client.passes_with("run_command", line("npm publish")));
    assert_eq!(booth.history()[0]["rule"], "/hazards/publish");
    assert!(client.passes_with("run_command", line("cat taxi.csv")));

    let arguments = line(&format!("cat {}/2026.csv", tax.display())).to_string();
    let explained = booth.rows(&["policy", "explain", &server.name, "run_command", &arguments]).remove(0);
    assert_eq!(
        json!([explained["decision"], explained["rule"]]),
        json!(["deny", "@all/all_tools/deny_if/effects.paths.*-path_within"])
    );
}

#[test]
fn an_always_that_wrote_a_rule_is_listed_and_revoked_with_the_passes() {
    let booth = Booth::started();
    let (server, mut client) = workshop(&booth);
    booth.set_policy(&server.name, &policy("deny", json!({"run_command": {"action": "ask"}})));
    let path = booth.run(&["policy", "path", &server.name]);
    let rules = || serde_json::from_slice::<Value>(&std::fs::read(path.trim()).unwrap()).unwrap();
    let before = rules();
    asked(&booth, &mut client, "pwd", &["allow", "--remember", "any", "--for", "always"]);
    assert!(client.passes_with("run_command", line("ls")) && rules() != before);

    let pass = booth.rows(&["passes"]).remove(0);
    assert_eq!(json!([pass["rule"], pass["client"]]), json!([true, ""]));
    booth.run(&["passes", "revoke", pass["id"].as_str().unwrap()]);
    assert_eq!(rules(), before);
    asked(&booth, &mut client, "ls", &["deny"]);
}

#[test]
fn coming_back_says_what_was_stopped_and_why() {
    let booth = Booth::started();
    let (_server, mut client) = workshop(&booth);
    booth.run(&["away"]);
    for command in ["npm publish", "ls", "git push --force origin main", "npm publish"] {
        assert_eq!(client.passes_with("run_command", line(command)), command == "ls");
    }
    let said = booth.run(&["back"]);
    assert_has(&said, "This force-pushes main to origin");
    assert_eq!([r#""npm publish""#, r#""ls""#].map(|command| said.matches(command).count()), [1, 0], "{said}");
}
