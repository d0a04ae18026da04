//! A gateway that a client started, with few variables, still finds the user's proxy and display.

use std::io::{BufRead, BufReader};
use std::net::TcpListener;
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use toolbooth_tests::*;

use crate::{Mock, add, booth, client, free_port};

/// A server that is reached with or without a proxy, and tells which it was.
fn behind_a_proxy() -> (Booth, Mock) {
    let booth = booth();
    let mock = Mock::start(&booth, "quirky-server", json!({}));
    // This address leads here too, but does not count as loopback.
    add(&booth, &mock.url("/mcp").replace("127.0.0.1", "0.0.0.0"), &[]);
    booth.run(&["stop"]);
    (booth, mock)
}

/// The request of a call that went through the proxy.
fn proxied_call(mock: &Mock, client: Client) -> Option<Value> {
    assert_eq!(text(&client.initialize().call("work", json!({}))), "done");
    mock.received("tools/call").pop().filter(|call| call["url"] != "/mcp")
}

/// As Codex starts a server: it has these variables itself, and passes none of them on.
fn stripping(booth: &Booth, variables: &[(&str, &str)], connector: &Command) -> Command {
    let unset: Vec<_> = variables.iter().map(|(name, _)| format!("-u {name}")).collect();
    let mut client = booth.other("sh");
    client.envs(variables.iter().copied()).args(["-c", &format!(r#"env {} "$@"; exit"#, unset.join(" ")), "sh"]);
    client.arg(connector.get_program()).args(connector.get_args());
    client
}

#[test]
fn the_proxy_of_the_users_last_command_is_used_until_it_is_turned_off() {
    let (booth, mock) = behind_a_proxy();
    let run_with = |variables: &[(&str, &str)]| {
        assert!(booth.command(&["server", "list"]).envs(variables.iter().copied()).output().unwrap().status.success());
        booth.run(&["stop"]);
    };
    let proxy = mock.url("").replace("://", "://me:password-of-the-proxy@");
    run_with(&[("http_proxy", &proxy)]);
    let call = proxied_call(&mock, client(&booth)).unwrap();
    assert_eq!(call["headers"]["proxy-authorization"], "Basic bWU6cGFzc3dvcmQtb2YtdGhlLXByb3h5");
    let files = booth.files_holding("password-of-the-proxy");
    assert!(files.len() == 1 && files[0].contains("/secrets/"), "{files:?}");
    assert_eq!(std::fs::metadata(&files[0]).unwrap().permissions().mode() & 0o077, 0);

    run_with(&[("ALL_PROXY", &proxy), ("NO_PROXY", "0.0.0.0")]);
    assert_eq!(proxied_call(&mock, client(&booth)), None);
    run_with(&[("ALL_PROXY", &proxy)]);
    assert!(proxied_call(&mock, client(&booth)).is_some());
    run_with(&[("HTTPS_PROXY", "")]);
    assert_eq!(proxied_call(&mock, client(&booth)), None);
}

#[test]
fn the_proxy_that_a_client_keeps_to_itself_is_used_but_not_kept() {
    let (booth, mock) = behind_a_proxy();
    let mut connector = stripping(&booth, &[("HTTP_PROXY", &mock.url(""))], &booth.connector("remote", "agent"));
    assert!(proxied_call(&mock, Client::spawn(&mut connector, None)).is_some());
    booth.run(&["stop"]);
    assert_eq!(proxied_call(&mock, client(&booth)), None);
}

#[test]
fn an_https_server_is_reached_through_the_proxy_for_https() {
    let (booth, proxy) = (booth(), TcpListener::bind("127.0.0.1:0").unwrap());
    let address = format!("http://{}", proxy.local_addr().unwrap());
    let server = format!("0.0.0.0:{}", free_port());
    add(&booth, &format!("https://{server}/mcp"), &["--no-check"]);
    booth.run(&["stop"]);
    let (sender, asked) = std::sync::mpsc::channel();
    std::thread::spawn(move || sender.send(BufReader::new(proxy.accept().unwrap().0).lines().next().unwrap().unwrap()));
    let mut connector = stripping(&booth, &[("HTTPS_PROXY", &address)], &booth.connector("remote", "agent"));
    let mut client = Client::spawn(&mut connector, None);
    client.start("work", json!({}), json!({}));
    assert_eq!(until("the proxy is asked", || asked.try_recv().ok()), format!("CONNECT {server} HTTP/1.1"));
}

#[test]
fn a_question_opens_the_app_on_the_users_display() {
    for source in ["client", "earlier command", "later command"] {
        let booth = booth();
        let script = booth.add(&["work"], policy("ask", json!({})));
        let (installed, opened) = (booth.folder("bin").join("toolbooth"), booth.root.join("opened"));
        std::fs::hard_link(program("toolbooth"), &installed)
            .or_else(|_| std::fs::copy(program("toolbooth"), &installed).map(drop))
            .unwrap();
        let app = installed.with_file_name("toolbooth-desktop");
        std::fs::write(
            &app,
            "#!/bin/sh\necho \"$DISPLAY $XAUTHORITY $XDG_RUNTIME_DIR $WAYLAND_DISPLAY $API_KEY\" > \"$HOME/opened\"\n",
        )
        .unwrap();
        std::fs::set_permissions(&app, PermissionsExt::from_mode(0o755)).unwrap();

        let variables = [
            ("DISPLAY", ":77"),
            ("XAUTHORITY", "cookies"),
            ("XDG_RUNTIME_DIR", "session"),
            ("WAYLAND_DISPLAY", "wayland-7"),
            ("API_KEY", "not the desktop's"),
        ];
        let command_if =
            |wanted| (source == wanted).then(|| booth.command(&["server", "list"]).envs(variables).output().unwrap());
        command_if("earlier command");
        booth.run(&["stop"]);
        let mut connector = booth.other(&installed);
        connector.args(["connect", &script.name]);
        if source == "client" {
            connector = stripping(&booth, &variables, &connector);
        }
        let mut client = Client::spawn(&mut connector, Some(&script)).initialize();
        command_if("later command");
        client.start("work", json!({}), json!({}));
        let shown = until(source, || std::fs::read_to_string(&opened).ok().filter(|line| line.ends_with('\n')));
        assert_eq!(shown, ":77 cookies session wayland-7 \n", "{source}");
    }
}
