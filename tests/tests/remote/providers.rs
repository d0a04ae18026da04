//! Signing in at issuers with the habits of real ones.

use toolbooth_tests::*;

use crate::login::{LOGIN, with_browser};
use crate::{Mock, client, free_port};

/// Returns the query of the page that the browser was sent to.
#[track_caller]
fn sign_in(booth: &Booth, mock: &Mock, flags: &[&str]) -> Value {
    booth.run(&[&LOGIN, flags].concat());
    assert_eq!(text(&client(booth).initialize().call("read", json!({}))), "done");
    let query = mock.received("/authorize").pop().unwrap()["query"].take();
    booth.run(&["server", "logout", "remote"]);
    query
}

#[test]
fn metadata_as_google_entra_and_older_servers_give_it_is_enough() {
    let (booth, mock) = with_browser("own-issuer", json!({}));
    for settings in [
        json!({"named": "/"}),
        json!({"own": "/"}),
        json!({"named": "/common/v2.0", "own": "/{tenantid}/v2.0", "metadata": {"code_challenge_methods_supported": null}}),
        json!({"silent": true}),
    ] {
        mock.set(settings);
        assert_eq!(sign_in(&booth, &mock, &[])["code_challenge_method"], "S256");
    }
    mock.set(json!({"silent": true, "host": "none", "refusal": 404}));
    assert_has(&booth.fail(&LOGIN), "If the server takes a key");
}

#[test]
fn a_registration_that_is_refused_or_renamed_is_made_again_with_localhost() {
    let (booth, mock) = with_browser("own-issuer", json!({}));
    for (round, (refusal, renames)) in [(400, false), (403, false), (400, true)].into_iter().enumerate() {
        mock.set(json!({"host": "localhost", "refusal": refusal, "renames": renames}));
        assert_has(sign_in(&booth, &mock, &[])["redirect_uri"].as_str().unwrap(), "http://localhost:");
        assert_eq!(mock.received("/register").len(), 2 * (round + 1));
    }
    assert_has(
        &booth.fail(&[&LOGIN[..], &["--callback-host", "127.0.0.1", "--client-id", "mine"]].concat()),
        "redirect_uri_mismatch",
    );
}

#[test]
fn the_host_of_the_users_own_app_is_remembered_and_is_always_this_machine() {
    let (booth, mock) = with_browser("own-issuer", json!({"host": "localhost"}));
    assert_has(&booth.fail(&[&LOGIN[..], &["--callback-host", "other.test"]].concat()), "Give `localhost`");
    assert!(mock.received("/register").is_empty());
    let port = free_port().to_string();
    for flags in [&["--client-id", "mine", "--callback-host", " LocalHost", "--callback-port", &port][..], &[]] {
        assert_eq!(sign_in(&booth, &mock, flags)["redirect_uri"], format!("http://localhost:{port}/callback"));
    }
    // A browser would bring the code there first.
    if let Ok(_squatter) = std::net::TcpListener::bind(format!("[::1]:{port}")) {
        assert_has(&booth.fail(&LOGIN), &format!("Port {port}"));
    }
}

#[test]
fn the_address_of_a_metadata_document_serves_as_the_client_id() {
    let metadata = json!({"registration_endpoint": null, "client_id_metadata_document_supported": true});
    let (booth, mock) = with_browser("own-issuer", json!({"metadata": metadata}));
    assert_has(&booth.fail(&LOGIN), "Client ID Metadata Document");
    let document = "https://me.test/toolbooth.json";
    for flags in [&["--client-id", document][..], &[]] {
        assert_eq!(sign_in(&booth, &mock, flags)["client_id"], document);
    }
}

#[test]
fn scopes_that_the_user_chose_do_not_widen_at_the_next_sign_in() {
    let (booth, mock) = with_browser("own-issuer", json!({}));
    for (flags, wanted) in [(&[][..], "read write"), (&["--scope", "read"], "read"), (&[], "read")] {
        assert_eq!(sign_in(&booth, &mock, flags)["scope"], wanted);
    }
}

#[test]
fn an_entry_is_not_put_behind_a_sign_in_that_is_wider_or_another_apps() {
    let (booth, mock) = with_browser("own-issuer", json!({}));
    let config = booth.folder(".codex").join("config.toml");
    let entry = format!("[mcp_servers.web]\nurl = '{}'\nscopes = ['read']\nclient_id = 'mine'\n", mock.url("/mcp"));
    std::fs::write(&config, &entry).unwrap();
    let protect = || booth.run(&["clients", "protect", "--no-hooks"]);
    assert_has(&protect(), "server login web --scope read --client-id mine");
    for (flags, cause) in [(&[][..], "also has write"), (&["--scope", "read"], "another client ID")] {
        booth.run(&[&["server", "login", "web"], flags].concat());
        assert_has(&protect(), cause);
        assert_eq!(std::fs::read_to_string(&config).unwrap(), entry);
    }
    booth.run(&["server", "login", "web", "--scope", "read", "--client-id", "mine"]);
    protect();
    assert_has(&std::fs::read_to_string(&config).unwrap(), "connect");
}
