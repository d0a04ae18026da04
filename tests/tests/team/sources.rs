//! Which baselines are taken, from where, and what holds when none can be.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;

use toolbooth_tests::*;

use crate::scene::*;

#[test]
fn only_a_newer_one_that_the_team_has_signed_is_taken() {
    let (admin, booth) = member(denying("b"));
    let server = booth.add(&["b"], allow_all());
    let mut client = booth.connect(&server);
    let stranger = Admin::new();
    stranger.publish(9, allow_all());
    let of_team = |key: &str, value: &str| with(allow_all(), "team", json!({key: value}));
    let attempts: [(&dyn Fn(), &str); 10] = [
        (&|| _ = std::fs::copy(stranger.file(), admin.file()).unwrap(), "does not match its signature"),
        (&|| _ = std::fs::copy(stranger.signature(), admin.signature()).unwrap(), "another key"),
        (&|| std::fs::write(admin.signature(), "<html>").unwrap(), "not a signature"),
        (&|| std::fs::remove_file(admin.signature()).unwrap(), "no signature"),
        (&|| admin.publish(1, allow_all()), "An older one is never taken"),
        (&|| admin.publish(2, allow_all()), "serial is still 2"),
        (&|| admin.publish(3, of_team("name", "lab")), "for the team `lab`"),
        (&|| admin.publish(3, of_team("expires", "2001-01-31")), "expired on 2001-01-31"),
        (&|| admin.sign(allow_all().to_string()), "`team` is missing"),
        (&|| admin.sign(vec![b' '; 5 << 20]), "larger than the limit"),
    ];
    for (attempt, said) in attempts {
        attempt();
        assert_has(&booth.fail(&["team", "sync"]), said);
        assert_has(&warnings(&booth), said);
        assert_has(&booth.fail(&["team", "join", &admin.source(), "--key", &admin.key]), said);
        assert!(!client.passes("b"), "{said}");
    }
    admin.publish(3, allow_all());
    booth.run(&["team", "sync"]);
    assert!(client.passes("b"));
    assert_eq!(warnings(&booth), "[]");
}

#[test]
fn files_as_windows_saves_them_are_taken() {
    let (admin, booth) = (Admin::new(), Booth::started());
    let text = format!("\u{feff}// Ours.\n{:#}", with(denying("b"), "team", json!({"name": "Café", "serial": 1})));
    let wide = |text: &str| text.replace('\n', "\r\n").encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>();
    admin.sign(wide(&text));
    let key = admin.folder.path().join("team.pub");
    for file in [&admin.signature(), &key] {
        std::fs::write(file, wide(&format!("\u{feff}{}", std::fs::read_to_string(file).unwrap()))).unwrap();
    }
    assert_has(&booth.run(&["team", "join", &admin.source(), "--key", key.to_str().unwrap()]), "`Café` is in force");
}

#[test]
fn a_join_that_fails_changes_nothing() {
    let (admin, booth) = (Admin::new(), Booth::started());
    admin.publish(1, denying("a"));
    let secret = std::fs::read_to_string(admin.folder.path().join("team.key")).unwrap();
    for (source, key, said) in [
        (&*admin.source(), secret.lines().last().unwrap(), "not a minisign public key"),
        (&admin.source(), &Admin::new().key, "another key"),
        ("missing.json", &admin.key, "nothing at its address"),
        (booth.root.to_str().unwrap(), &admin.key, "not an ordinary file"),
        ("ftp://127.0.0.1/baseline.json", &admin.key, "neither a URL"),
        ("127.0.0.1/baseline.json", &admin.key, "a URL starts with https://"),
        ("http://127.0.0.1/baseline.json?ref=main&token=hunter2", &admin.key, "stored in the clear"),
        ("http://ann:hunter2@127.0.0.1/baseline.json", &admin.key, "stored in the clear"),
    ] {
        assert_has(&booth.fail(&["team", "join", source, "--key", key]), said);
    }
    assert_eq!(booth.files_holding("hunter2"), [""; 0]);
    assert!(booth.rows(&["team"]).is_empty() && booth.connect(&booth.add(&["a"], allow_all())).passes("a"));
}

#[test]
fn a_url_is_followed_and_synced_without_a_command() {
    let (admin, booth) = (Admin::new(), Booth::started());
    let (listener, folder) = (TcpListener::bind("127.0.0.1:0").unwrap(), admin.folder.path().to_owned());
    let url = format!("http://{}/latest/baseline.json?ref=main", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let head: Vec<_> =
                BufReader::new(&stream).lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
            let path = head[0].split([' ', '?']).nth(1).unwrap();
            let (status, body) = match (path.strip_prefix("/latest"), std::fs::read(folder.join(&path[1..]))) {
                (Some(moved), _) => (format!("302 Found\r\nLocation: {moved}"), Vec::new()),
                (_, Ok(body)) => ("200 OK".into(), body),
                _ => ("404 Not Found".into(), Vec::new()),
            };
            let head = format!("HTTP/1.1 {status}\r\nConnection: close\r\nContent-Length: {}\r\n\r\n", body.len());
            let _ = stream.write_all(&[head.as_bytes(), &body].concat());
        }
    });
    admin.publish(1, with(allow_all(), "team", json!({"refresh": 1})));
    booth.run(&["team", "join", &url, "--key", &admin.key]);
    let mut client = booth.connect(&booth.add(&["a"], allow_all()));
    assert!(client.passes("a"));
    admin.publish(2, denying("a"));
    eventually("it syncs by itself", || booth.rows(&["team"])[0]["baseline"]["serial"] == 2);
    assert!(!client.passes("a"));
    std::fs::write(admin.file(), "<!doctype html>Sign in").unwrap();
    assert_has(&booth.fail(&["team", "sync"]), "such as a login");
}

#[test]
fn offline_and_expired_the_last_good_one_holds_through_a_restart() {
    let (admin, mut booth) = member(with(denying("b"), "team", json!({"expires": "2999-01-31"})));
    let server = booth.add(&["a", "b"], allow_all());
    std::fs::remove_file(admin.file()).unwrap();
    assert_has(&booth.fail(&["team", "sync"]), "Serial 2 stays in force");
    assert_eq!(warnings(&booth), "[]");
    let tomorrow = succeed(booth.other("date").args(["-u", "-d", "tomorrow", "+%F"]));
    admin.publish(3, with(denying("b"), "team", json!({"expires": tomorrow.trim()})));
    booth.run(&["team", "sync"]);
    std::fs::remove_file(admin.file()).unwrap();
    booth.stop();
    skew(&mut booth, "+3d");
    booth.start();
    assert_has(&warnings(&booth), &format!("expired on {}", tomorrow.trim()));
    let mut client = booth.connect(&server);
    assert_eq!(["a", "b"].map(|tool| client.passes(tool)), [true, false]);
}

#[test]
fn a_stored_copy_that_was_altered_refuses_every_call_until_a_sync() {
    let (admin, mut booth) = member(denying("b"));
    let server = booth.add(&["a", "b"], allow_all());
    booth.stop();
    let looser = std::fs::read_to_string(admin.file()).unwrap().replace("deny", "allow");
    std::fs::remove_file(admin.file()).unwrap();
    let encoded = succeed(booth.other("base64").args(["-w0", &booth.file(looser)]));
    let database = rusqlite::Connection::open(booth.home.join("toolbooth.db")).unwrap();
    let alter = "UPDATE settings SET value = json_set(value, '$.taken.content', ?) WHERE key = 'team'";
    assert_eq!(database.execute(alter, [encoded]).unwrap(), 1);
    drop(database);

    booth.start();
    let mut client = booth.connect(&server);
    for tool in ["a", "b"] {
        assert_has(&refusal(&mut client, &server, tool, json!({})), "no good copy of the team's baseline");
    }
    assert_has(&hook(&booth, "ls"), "no good copy");
    assert_has(&warnings(&booth), "Every call is refused");
    admin.publish(1, allow_all());
    assert_has(&booth.fail(&["team", "sync"]), "older");
    admin.publish(2, denying("b"));
    booth.run(&["team", "sync"]);
    assert_eq!(["a", "b"].map(|tool| client.passes(tool)), [true, false]);
}

#[test]
fn another_address_is_no_way_back_to_an_older_one_but_another_team_starts_afresh() {
    let (admin, booth) = member(denying("b"));
    admin.publish(1, allow_all());
    assert_has(&booth.fail(&["team", "join", &admin.copy(), "--key", &admin.key]), "An older one is never taken");
    admin.publish(2, allow_all());
    assert_has(&booth.fail(&["team", "join", &admin.copy(), "--key", &admin.key]), "serial is still 2");
    admin.publish(1, with(allow_all(), "team", json!({"name": "lab"})));
    assert_has(&said(&booth, &["team", "join", &admin.copy(), "--key", &admin.key]), "has left the team `shop`");
}
