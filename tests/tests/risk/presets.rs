//! A new server's first policy.

use super::*;

fn controls(booth: &Booth, server: &str) -> Value {
    each(&each(&booth.rows(&["server", "tools", server]).into(), "control"), "kind")
}

/// Registers the server as `connect` does, with a handshake and no list.
fn connect_new(booth: &Booth, script: &Script) -> Client {
    Client::spawn(booth.connector(&script.name, "agent").arg("--").args(&script.command), Some(script)).initialize()
}

#[test]
fn balanced_is_usable_at_once_and_limits_each_connection() {
    let booth = Booth::started();
    booth.run(&["config", "set", "approval.hold", "1"]);
    let script = offering(&booth, shop());
    add(&booth, &script, &[]);
    assert_eq!(controls(&booth, &script.name), json!(["allow", "limit", "limit", "ask", "ask"]));
    assert_eq!(booth.run(&["policy", "show", &script.name]), booth.run(&["policy", "recommend", &script.name]));

    let mut client = booth.connect(&script);
    assert_eq!((0..11).filter(|n| client.passes_with("start_job", json!({"n": n}))).count(), 10);
    assert!(booth.connect(&script).passes("start_job"));
    assert_eq!(["list_orders", "delete_project", "unlisted"].map(|name| client.passes(name)), [true, false, false]);
}

#[test]
fn balanced_goes_by_traits() {
    let booth = Booth::started();
    let taking = |name, description, argument: &str, kind| {
        let schema = json!({"type": "object", "properties": {argument: {"type": kind}}, "required": [argument]});
        json!({"name": name, "description": description, "inputSchema": schema})
    };
    let tools = json!([
        taking("write_file", "Writes a file.", "path", "string"),
        taking("read_file", "Reads a file.", "path", "string"),
        taking("execute_sql", "Executes an SQL statement.", "sql", "string"),
        taking("run_command", "Runs a shell command.", "command", "string"),
        taking("send_email", "Sends an email.", "to", "string"),
        taking("start_loop", "Starts a loop.", "maxTurns", "integer"),
        taking("browser_click", "Clicks an element on the web page.", "element", "string"),
    ]);
    let (script, project) = (offering(&booth, tools), booth.folder("project"));
    add(&booth, &script, &[]);
    assert_eq!(booth.rows(&["server", "tools", &script.name])[6]["control"]["max"], 120);
    let mut client =
        Client::spawn(booth.connector(&script.name, "agent").current_dir(&project), Some(&script)).initialize();
    for (name, runs, asks) in [
        ("write_file", Some(json!({"path": project.join("a.txt")})), json!({"path": booth.root.join("a.txt")})),
        ("read_file", Some(json!({"path": project.join("a.txt")})), json!({"path": project.join(".env")})),
        ("execute_sql", Some(json!({"sql": "SELECT 1"})), json!({"sql": "DELETE FROM orders"})),
        ("start_loop", Some(json!({"maxTurns": 5})), json!({"maxTurns": 5000})),
        ("run_command", Some(json!({"command": "ls"})), json!({"command": "rm -rf ~/notes"})),
        ("send_email", None, json!({"to": "a@example.com"})),
    ] {
        assert!(runs.is_none_or(|arguments| client.passes_with(name, arguments)), "{name}");
        let (before, id) = (script.ran(), client.start(name, asks, json!({})));
        booth.run(&["approvals", "deny", &booth.question()]);
        assert!(failed(&client.reply(&id)) && script.ran() == before, "{name}");
    }
}

#[test]
fn a_thousand_tools_all_get_a_rule_and_a_place_in_the_record() {
    let booth = Booth::started();
    let script = offering(&booth, (0..1000).map(|n| tool(&format!("get_item_{n}"), "Gets an item.")).collect());
    assert!(connect_new(&booth, &script).passes("get_item_999"));
    assert_eq!(each(&record_of(&booth, &script.name)["tools"], "treatment"), json!(vec!["allowed"; 1000]));
}

#[test]
fn the_setting_and_the_flag_choose_the_preset() {
    let booth = Booth::started();
    assert_eq!(booth.run(&["config", "get", "preset"]), "balanced\n");
    assert_has(&booth.fail(&["config", "set", "preset", "lax"]), "balanced, strict or observe");
    booth.run(&["config", "set", "preset", "Strict"]);
    assert_eq!(booth.rows(&["config", "get", "preset"])[0]["value"], "strict");
    assert_eq!(booth.rows(&["config", "get", "server.start"])[0]["value"], 60);

    let (strict, observed) = (offering(&booth, shop()), offering(&booth, shop()));
    add(&booth, &strict, &[]);
    assert_eq!(controls(&booth, &strict.name), json!(["allow", "ask", "ask", "hide", "deny"]));
    assert_has(&booth.run(&["policy", "recommend", &strict.name]), "The Strict preset");
    assert_has(&booth.run(&["policy", "recommend", &strict.name, "--preset", "balanced"]), "The Balanced preset");

    add(&booth, &observed, &["--preset", "observe"]);
    assert!(booth.connect(&observed).passes("refund_payment"));
    assert_eq!(booth.history()[0]["observed"], true);
}

#[test]
fn a_server_that_connect_registered_is_on_its_preset_before_its_first_call() {
    let booth = Booth::started();
    booth.run(&["config", "set", "preset", "strict"]);
    let script = booth.script(&[], &["--paged"]);
    script.offer(shop());
    let mut client = connect_new(&booth, &script);
    assert!(script.received("tools/list").is_empty(), "the handshake waited for a list");
    assert!(!client.passes("refund_payment"));
    assert_eq!(booth.history()[0]["decision"], "denied");
    assert!(client.passes("list_orders"));
}

#[test]
fn the_first_list_already_lacks_what_the_preset_hides_even_after_a_restart() {
    let mut booth = Booth::started();
    let script = offering(&booth, shop());
    add(&booth, &script, &["--no-check", "--preset", "strict"]);
    assert_has(&booth.fail(&["policy", "recommend", &script.name]), "No tools");
    booth.kill();
    booth.start();
    assert_eq!(booth.connect(&script).tools(), ["list_orders", "create_order_draft", "start_job", "refund_payment"]);
}

#[test]
fn a_policy_that_someone_has_set_or_edited_is_never_replaced() {
    let mut booth = Booth::started();
    let scripts = [(); 3].map(|()| offering(&booth, shop()));
    let [set, saved, broken] = &scripts;
    let own = format!("{:#}", policy("deny", json!({})));
    scripts.iter().for_each(|script| drop(connect_new(&booth, script)));
    booth.run(&["policy", "set", &set.name, &booth.file(&own)]);
    let paths = scripts.each_ref().map(|script| booth.run(&["policy", "path", &script.name]).trim().to_owned());
    booth.stop();
    std::fs::write(&paths[1], &own).unwrap();
    std::fs::write(&paths[2], "{ half of an edit").unwrap();
    booth.start();

    scripts.iter().for_each(|script| assert_eq!(booth.connect(script).tools().len(), 5));
    for script in [set, saved] {
        assert_eq!(booth.run(&["policy", "show", &script.name]).trim(), own);
    }
    assert_eq!(std::fs::read_to_string(&paths[2]).unwrap(), "{ half of an edit");
    assert_eq!(booth.rows(&["policy", "log", &broken.name]).len(), 1);
}
