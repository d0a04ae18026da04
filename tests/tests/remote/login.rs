use toolbooth_tests::*;

use crate::{Mock, add, booth, client, free_port};

pub const LOGIN: [&str; 3] = ["server", "login", "remote"];

fn protected(settings: Value) -> (Booth, Mock) {
    with_browser("protected-server", settings)
}

pub fn with_browser(mock: &str, settings: Value) -> (Booth, Mock) {
    let mut booth = booth();
    let browser = booth.root.join("browser.mjs");
    std::fs::copy(in_tests("mocks/browser.js"), browser).unwrap();
    booth.env.insert("BROWSER".into(), "node browser.mjs opened".into());
    booth.start();
    let mock = Mock::start(&booth, mock, settings);
    add(&booth, &mock.url("/mcp"), &[]);
    (booth, mock)
}

fn opened(booth: &Booth) -> String {
    std::fs::read_to_string(booth.root.join("opened")).unwrap_or_default()
}

fn use_tool(client: &mut Client, tool: &str) -> String {
    text(&client.call(tool, json!({})))
}

#[test]
fn a_sign_in_lasts_through_a_restart_and_ends_with_logout() {
    let (mut booth, mock) = protected(json!({}));
    assert_has(&text(&client(&booth).request("initialize", json!({}))), "toolbooth server login remote");
    assert_eq!(booth.rows(&["server", "list"])[0]["needs_login"], true);
    let signed_in = booth.attempt(&LOGIN);
    assert!(signed_in.status.success(), "{signed_in:?}");
    assert_has(&String::from_utf8_lossy(&signed_in.stdout), opened(&booth).trim());
    assert_has(&String::from_utf8_lossy(&signed_in.stderr), "No keychain was found");
    assert_has(&opened(&booth), "code_challenge_method=S256");
    assert_eq!(booth.rows(&["server", "list"])[0]["tools"], 2);
    assert_eq!(booth.rows(&["server", "list"])[0]["needs_login"], false);
    booth.stop();
    booth.start();
    let mut client = client(&booth).initialize();
    let tokens = mock.received("authorization_code").remove(0)["answer"].take();
    assert_eq!(text(&client.call("read", json!({"a": tokens["access_token"], "b": tokens["refresh_token"]}))), "done");
    booth.recorded("outcome", "ok");
    for kind in ["access_token", "refresh_token"] {
        let files = booth.files_holding(tokens[kind].as_str().unwrap());
        assert!(files.len() == 1 && files[0].contains("/secrets/"), "{files:?}");
    }

    booth.run(&["server", "logout", "remote"]);
    assert_has(&use_tool(&mut client, "read"), "nothing ran");
    assert_eq!((mock.received("ran").len(), mock.received("/token/revocation").len()), (1, 2));
    assert!(booth.files_holding(tokens["refresh_token"].as_str().unwrap()).is_empty());
}

#[test]
fn simultaneous_calls_share_one_refresh() {
    let (booth, mock) = protected(json!({}));
    booth.run(&LOGIN);
    let mut clients = [client(&booth).initialize(), client(&booth).initialize()];
    // The issuer rotates refresh tokens, and withdraws them all if one is used twice.
    for round in 1..=2 {
        mock.set(json!({"expired": round}));
        let calls: Vec<_> =
            (0..8).map(|number| clients[number % 2].start("read", json!({"n": number}), json!({}))).collect();
        for (number, call) in calls.iter().enumerate() {
            assert_eq!(text(&clients[number % 2].reply(call)), "done");
        }
        assert_eq!((mock.received("refresh_token").len(), mock.received("ran").len()), (round, round * 8));
    }
}

#[test]
fn an_outage_keeps_the_tokens_and_a_withdrawal_asks_for_a_sign_in() {
    let (booth, mock) = protected(json!({}));
    booth.run(&LOGIN);
    let mut client = client(&booth).initialize();
    mock.set(json!({"expired": 1, "outage": true}));
    assert_has(&use_tool(&mut client, "read"), "cannot be renewed now");
    mock.set(json!({"expired": 1}));
    eventually("the token is renewed", || use_tool(&mut client, "read") == "done");
    mock.set(json!({"expired": 2, "withdrawn": true}));
    assert_has(&use_tool(&mut client, "read"), "toolbooth server login remote");
    mock.set(json!({"expired": 2}));
    booth.run(&LOGIN);
    assert_eq!(use_tool(&mut client, "read"), "done");
}

#[test]
fn a_refresh_that_fails_late_leaves_a_newer_sign_in_alone() {
    let (booth, mock) = protected(json!({}));
    booth.run(&LOGIN);
    let mut client = client(&booth).initialize();
    mock.set(json!({"expired": 1, "withdrawn": true, "held": true}));
    let call = client.start("read", json!({}), json!({}));
    eventually("the refresh arrives", || mock.received("refused").len() == 1);
    mock.set(json!({"expired": 1, "held": true}));
    booth.run(&LOGIN);
    mock.set(json!({"expired": 1}));
    assert_eq!(text(&client.reply(&call)), "done");
    assert_eq!(use_tool(&mut client, "read"), "done");
}

#[test]
fn a_token_is_renewed_before_the_server_has_to_refuse_it() {
    let (booth, mock) = protected(json!({"claimed_life": 1}));
    booth.run(&LOGIN);
    let mut client = client(&booth).initialize();
    eventually("the token is renewed", || {
        assert_eq!(use_tool(&mut client, "read"), "done");
        !mock.received("refresh_token").is_empty()
    });
}

#[test]
fn a_missing_scope_is_added_to_the_next_sign_in() {
    let (booth, mock) = protected(json!({}));
    booth.run(&LOGIN);
    let mut client = client(&booth).initialize();
    assert_has(&use_tool(&mut client, "write"), "wants more access");
    assert!(mock.received("ran").is_empty());
    booth.run(&LOGIN);
    assert_eq!(use_tool(&mut client, "write"), "done");
    assert_eq!(mock.received("ran")[0]["scope"], "offline_access read write");
}

#[test]
fn the_users_own_app_is_remembered_and_its_port_never_moves() {
    let (port, secret) = (free_port().to_string(), "s3cret: +&% of the app");
    let app = json!({"client_id": "mine", "client_secret": secret, "redirect_uris": [format!("http://127.0.0.1:{port}/callback")]});
    let (booth, _mock) = protected(json!({"app": app}));
    assert_has(&booth.fail(&LOGIN), "--client-id");
    booth.run(&[&LOGIN[..], &["--client-id", "mine", "--client-secret", secret, "--callback-port", &port]].concat());
    booth.run(&["server", "logout", "remote"]);

    let squatter = std::net::TcpListener::bind(format!("127.0.0.1:{port}")).unwrap();
    assert_has(&booth.fail(&LOGIN), &format!("Port {port}"));
    assert_eq!(opened(&booth).lines().count(), 1);
    drop(squatter);
    booth.run(&LOGIN);
    assert_eq!(use_tool(&mut client(&booth).initialize(), "read"), "done");
}

#[test]
fn what_cannot_be_trusted_never_reaches_the_browser() {
    let (booth, mock) = protected(json!({}));
    let page = |url: &str| json!({"metadata": {"authorization_endpoint": url}});
    for (settings, wanted) in [
        (page("file:///nothing"), "not HTTPS"),
        (page("javascript:void(0)"), "not HTTPS"),
        (page("editor://127.0.0.1/open"), "not HTTPS"),
        (page("--flag"), "no URL"),
        (json!({"metadata": {"issuer": "another"}}), "calls itself"),
        (json!({"metadata": {"code_challenge_methods_supported": ["plain"]}}), "PKCE"),
        (json!({"described": {"resource": mock.url("/other")}}), "another server"),
    ] {
        mock.set(settings);
        assert_has(&booth.fail(&LOGIN), wanted);
    }
    assert_eq!((opened(&booth), mock.received("/reg").len()), (String::new(), 0));
}

#[test]
fn a_code_is_redeemed_only_if_its_issuer_is_the_right_one() {
    let (booth, mock) = protected(json!({}));
    for (settings, wanted) in [
        (json!({"iss": "another"}), "as its issuer"),
        (json!({"iss": ""}), "as its issuer"),
        (json!({"deny": true}), "access_denied"),
    ] {
        mock.set(settings);
        assert_has(&booth.fail(&LOGIN), wanted);
    }
    assert!(mock.received("authorization_code").is_empty());
}
