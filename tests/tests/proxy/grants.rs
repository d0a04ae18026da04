//! Tokens, and the port in their URLs.

use std::net::TcpListener;

use toolbooth_tests::*;

use crate::http::*;

#[test]
fn a_token_is_shown_once_and_goes_nowhere_else() {
    let booth = Booth::started();
    let script = booth.add(&["a"], allow_all());
    drop(booth.connect_as(&script, "x"));
    assert_eq!(booth.rows(&["grant", "list"])[0]["url"], Value::Null);
    let own = grant(&booth, &script, "x").session();
    assert!(!own.path.contains(&script.name));
    assert!(!own.post(call(1, "a", json!({"inspect": true}))).reply().to_string().contains(&own.token));
    booth.recorded("client", "x");
    let listed = booth.rows(&["grant", "list", &script.name]);
    assert_eq!((listed.len(), &listed[0]["url"]), (1, &json!(format!("http://{}{}", own.address, own.path))));
    assert!(!listed[0].to_string().contains(&own.token));
    assert!(booth.files_holding(&own.token).is_empty() && script.received(&own.token).is_empty());
    assert_has(&booth.fail(&["grant", "add", &script.name, "--client", "x"]), "grant rotate");
    assert_has(&booth.fail(&["grant", "revoke", &script.name, "--client", "y"]), "grant list");
}

#[test]
fn a_grant_may_name_its_own_policy() {
    let booth = Booth::started();
    let script = booth.add(&["a"], allow_all());
    let words = ["grant", "add", &script.name, "--client", "intern", "--policy", "strict"];
    assert_has(&booth.fail(&words), "no policy named `strict`");
    booth.set_policy("strict", &policy("deny", json!({})));
    let intern = Http::of(&booth.rows(&words)[0]);
    assert!(failed(&intern.session().post(call(1, "a", json!({}))).reply()));
    let rotated = Http::of(&booth.rows(&["grant", "rotate", &script.name, "--client", "intern"])[0]);
    assert!(failed(&rotated.session().post(call(1, "a", json!({}))).reply()));
    assert_eq!(script.ran(), 0);
    assert!(!failed(&grant(&booth, &script, "boss").session().post(call(1, "a", json!({}))).reply()));
}

#[test]
fn revoking_and_rotating_end_what_the_token_opened() {
    let booth = Booth::started();
    let script = booth.add(&["a", "held"], policy("allow", json!({"held": {"action": "ask"}})));
    let bystander = grant(&booth, &script, "bystander").session();
    for action in ["revoke", "rotate"] {
        let own = grant(&booth, &script, action).session();
        let (pid, mut stream, held) = (own.pid(), own.bare("GET"), own.start(call(1, "held", json!({}))));
        booth.question();
        booth.run(&["grant", action, &script.name, "--client", action]);
        assert_eq!(stream.message(), None);
        assert!(failed(&held.response().reply()));
        assert_eq!(own.post(call(2, "a", json!({}))).status, 401);
        eventually("the server ends", || !is_alive(pid));
        assert!(booth.rows(&["approvals", "list"]).is_empty());
    }
    assert!(script.received("held").is_empty() && is_alive(bystander.pid()));
}

#[test]
fn removing_a_server_ends_its_sessions() {
    let booth = Booth::started();
    let script = booth.add(&["a"], allow_all());
    let own = grant(&booth, &script, "x").session();
    let mut stream = own.bare("GET");
    booth.run(&["server", "remove", &script.name]);
    assert_eq!((stream.message(), own.bare("GET").status), (None, 401));
}

#[test]
fn the_url_outlives_a_restart_and_a_busy_port_is_only_a_warning() {
    let mut booth = Booth::started();
    let script = booth.add(&["a"], allow_all());
    let own = grant(&booth, &script, "x");
    let old = own.session();
    booth.kill();
    booth.start_with(&[]);
    assert_eq!(old.post(call(1, "a", json!({}))).status, 404);
    own.session();

    booth.stop();
    let squatter = TcpListener::bind(&own.address).unwrap();
    booth.start_with(&[]);
    let status = || booth.rows(&["status"]).remove(0);
    assert_eq!(status()["port"], Value::Null);
    assert_has(&status()["warnings"].to_string(), "cannot be opened");
    assert!(booth.connect(&script).passes("a"));
    drop(squatter);
    eventually("the port is opened", || status()["warnings"] == json!([]));
    own.session();
}
