//! Calls to MCP servers, which a hook announces too, and the sessions that they belong to.

use toolbooth_tests::*;

use crate::agent::{Agent, assert_calls, calls};

fn connect(booth: &Booth, agent: &Agent, server: &Script) -> Client {
    let mut connector = booth.connector(&server.name, agent.client);
    Client::spawn(connector.current_dir(&agent.project), Some(server)).initialize()
}

/// A call to a protected server, which its client knows under `name`.
fn query(booth: &Booth, agent: &Agent, client: &mut Client, name: &str) {
    let event = agent.before(name, json!({}));
    assert_eq!(agent.send(booth, &event), None);
    assert!(client.passes("query"));
    agent.finish(booth, &event, "1 row".into());
}

#[test]
fn a_protected_call_counts_once_under_whatever_name_also_after_a_restart() {
    let mut booth = Booth::started();
    let server = booth.add(&["query"], allow_all());
    let name = &server.name;
    let agent = Agent::new(&booth, "claude-code", "run");
    let mut client = connect(&booth, &agent, &server);
    query(&booth, &agent, &mut client, &format!("mcp__{name}__query"));
    query(&booth, &agent, &mut client, "mcp__renamed__query");
    booth.kill();
    booth.start();
    query(&booth, &agent, &mut client, &format!("mcp__{name}__query"));
    assert!(agent.runs_line(&booth, "ls"));
    assert_eq!(calls(&booth, ["server"]), json!([[name], [name], [name], ["@builtin"]]));
    assert_eq!(booth.rows(&["sessions"]).len(), 1);
    for (label, called) in [
        ("opencode", format!("{name}_query")),
        ("gemini-cli", format!("mcp_{name}_query")),
        ("cursor", "MCP:query".into()),
    ] {
        let agent = Agent::new(&booth, label, label);
        query(&booth, &agent, &mut connect(&booth, &agent, &server), &called);
    }
    assert_eq!((booth.history().len(), server.ran()), (7, 6));
}

#[test]
fn a_call_to_a_server_that_is_not_protected_is_judged_and_shown_as_such() {
    let booth = Booth::started();
    booth.run(&["away"]);
    let agent = Agent::new(&booth, "claude-code", "run");
    let runs = ["select 1", "drop table users"].map(|sql| agent.runs(&booth, "mcp__db__query", json!({"sql": sql})));
    assert_eq!(runs, [true, false]);
    let row = |decision| json!(["@builtin", "other", "mcp__db__query", "db", decision]);
    assert_calls(
        &booth,
        ["server", "tool", "client_tool", "unprotected", "decision"],
        json!([row("allowed"), row("unanswered")]),
    );
    assert_has(&booth.run(&["history"]), "not protected");
}

#[test]
fn a_direct_server_is_not_taken_for_the_protected_one_that_it_resembles() {
    let booth = Booth::started();
    booth.run(&["away"]);
    let server = booth.add(&["query"], allow_all());
    let agent = Agent::new(&booth, "claude-code", "run");
    let _client = connect(&booth, &agent, &server);
    booth.run(&["pause"]);
    assert!(!agent.runs(&booth, "mcp__twin__query", json!({"sql": "select 1"})));
    booth.run(&["resume"]);
    let runs = ["drop table users", "select 1", "drop table users"]
        .map(|sql| agent.runs(&booth, "mcp__twin__query", json!({"sql": sql})));
    assert_eq!(runs, [false, true, false]);
    assert_calls(
        &booth,
        ["unprotected", "outcome"],
        json!([["twin", null], ["twin", null], ["twin", "ok"], ["twin", null]]),
    );
}

#[test]
fn a_clients_servers_follow_the_session_that_calls_them() {
    let booth = Booth::started();
    let [db, mail] = [0, 1].map(|_| booth.add(&["query"], allow_all()));
    let [first, second] = ["first", "second"].map(|session| Agent::new(&booth, "claude-code", session));
    let mut clients = [&db, &mail].map(|server| connect(&booth, &first, server));
    // Without hooks too, what one process opens is one run.
    assert!(clients.iter_mut().all(|client| client.passes("query")));
    for agent in [&first, &second, &first] {
        assert!(agent.runs_line(&booth, "ls"));
        query(&booth, agent, &mut clients[0], &format!("mcp__{}__query", db.name));
    }
    let size = |session: &Value| booth.rows(&["history", "--session", session["id"].as_str().unwrap()]).len();
    assert_eq!(booth.rows(&["sessions"]).iter().map(size).collect::<Vec<_>>(), [4, 2, 2]);
}
