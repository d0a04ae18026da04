//! Secrets that move from a client's file to the keychain, and back.

use super::*;

#[test]
fn a_secret_moves_to_the_keychain_reaches_its_server_and_comes_back_without_the_gateway() {
    let mut booth = Booth::started();
    let script = booth.script(&["a"], &[]);
    let (token, url) = ("Aspen2Raven9Quartz", "postgres://me:Birch4Heron7Slate@db/shop");
    let mut direct = entry(&script);
    direct["args"].as_array_mut().unwrap().push(url.into());
    direct["env"] = json!({"API_TOKEN": token});
    let path = write(&booth, CURSOR, json!({"db": direct}));
    let original = read(&path);
    assert_has(&booth.run(&["clients", "list"]), "clients move-secrets");
    booth.run(&["clients", "move-secrets", "--dry-run"]);
    assert_eq!(read(&path), original);
    assert_has(&booth.run(&["clients", "move-secrets"]), "moved variable API_TOKEN, argument");
    for secret in [token, "Birch4Heron7Slate"] {
        let holding = booth.files_holding(secret);
        assert!(!read(&path).contains(secret) && holding.iter().all(|file| file.contains("/secrets/")), "{holding:?}");
    }

    booth.set_policy("db", &allow_all());
    let given = |booth: &mut Booth| {
        let entry = read(&path).parse::<Value>().unwrap()["mcpServers"]["db"].clone();
        booth.env.insert("API_TOKEN".into(), entry["env"]["API_TOKEN"].as_str().unwrap().into());
        let seen = launch(booth, &path, "db", Some(&script)).inspect("a");
        json!([seen["environment"]["API_TOKEN"], seen["arguments"].as_array().unwrap().last()])
    };
    assert_eq!(given(&mut booth), json!([token, url]));

    booth.stop();
    booth.run(&["clients", "restore"]);
    assert_eq!(read(&path), original);
    booth.run(&["clients", "protect"]);
    fs::write(&path, read(&path).replace(token, "Rotated5Token8Here")).unwrap();
    assert_eq!(given(&mut booth), json!(["Rotated5Token8Here", url]), "the stored one stayed in force");
}

#[test]
fn uninstalling_does_not_delete_a_secret_that_was_never_put_back() {
    for way_out in [&["clients", "restore", "--file", "store/.mcp.json"][..], &["server", "remove", "gh"]] {
        let booth = Booth::started();
        write(&booth, "shop/.mcp.json", json!({"gh": {"command": "run", "env": {"TOKEN": "Aspen2Raven9Quartz"}}}));
        booth.run(&["clients", "move-secrets", "--project", "shop"]);
        fs::rename(booth.root.join("shop"), booth.root.join("store")).unwrap();
        let refusal = booth.fail(&["uninstall", "--delete-data"]);
        ["`gh`: its entry was in", "shop/.mcp.json", "server remove"]
            .iter()
            .for_each(|part| assert_has(&refusal, part));
        assert!(!booth.files_holding("Aspen2Raven9Quartz").is_empty());
        booth.run(way_out);
        booth.run(&["uninstall", "--delete-data"]);
        assert_eq!(read(&booth.root.join("store/.mcp.json")).contains("Aspen2Raven9Quartz"), way_out[1] == "restore");
    }
}

#[test]
fn a_server_gets_the_value_that_is_written_over_a_mark_and_never_the_mark() {
    const MARK: &str = "moved-to-the-keychain-by-toolbooth";
    let mut booth = Booth::started();
    let script = booth.script(&["a"], &[]);
    let mut direct = entry(&script);
    direct["env"] = json!({"API_TOKEN": "Aspen2Raven9Quartz"});
    let path = write(&booth, CURSOR, json!({"db": direct}));
    booth.run(&["clients", "move-secrets"]);
    assert_has(&booth.run(&["clients", "list"]), "in a file that only you can read");
    booth.set_policy("db", &allow_all());
    let given = |booth: &mut Booth, value: &str| {
        booth.env.insert("API_TOKEN".into(), value.into());
        launch(booth, &path, "db", Some(&script)).inspect("a")["environment"]["API_TOKEN"].clone()
    };
    fs::write(&path, read(&path).replace(MARK, "Rotated5Token8Here")).unwrap();
    assert_eq!(given(&mut booth, "Rotated5Token8Here"), "Rotated5Token8Here");
    booth.env.remove("API_TOKEN");
    let mut bare = Client::spawn(&mut booth.connector("db", "other"), Some(&script)).initialize();
    assert_eq!(bare.inspect("a")["environment"]["API_TOKEN"], "Rotated5Token8Here");
    booth.run(&["clients", "move-secrets"]);
    assert_eq!(given(&mut booth, MARK), "Rotated5Token8Here");

    let mut edited = read(&path).parse::<Value>().unwrap()["mcpServers"].clone();
    edited["db"]["args"].as_array_mut().unwrap().push("more".into());
    write(&booth, CURSOR, edited);
    let command = [script.words(), vec!["more"]].concat();
    assert_has(&booth.fail(&[&["connect", "db", "--"], &command[..]].concat()), "toolbooth server edit db");
    assert_has(&booth.run(&["clients", "list"]), "toolbooth server edit db");
    booth.run(&[&["server", "edit", "db", "--"], &command[..]].concat());
    assert_eq!(given(&mut booth, MARK), "Rotated5Token8Here");

    assert_has(&booth.fail(&["connect", "unknown", "--", "run"]), "no longer stored");
    booth.env.remove("API_TOKEN");
    assert_has(&booth.fail(&["connect", "db", "--", "run", "--key", "[hidden]"]), "command has changed");
}

#[test]
fn moving_says_why_a_secret_stays() {
    let booth = Booth::started();
    write(&booth, GEMINI, json!({"db": {"command": "run", "args": ["$DBHOST"], "env": {"KEY": "Aspen2Raven9Quartz"}}}));
    assert_has(&booth.fail(&["clients", "move-secrets"]), "Gemini CLI fills in parts of its command");
}

#[test]
fn an_entry_that_changed_while_its_secret_was_away_finds_its_server_again() {
    for (variable, argument) in [("REGION=eu", "v2"), ("REGION=us", "v1")] {
        let booth = Booth::started();
        let script = booth.script(&["a"], &[]);
        let mut direct = entry(&script);
        direct["args"].as_array_mut().unwrap().push("v1".into());
        direct["env"] = json!({"API_TOKEN": "Aspen2Raven9Quartz", "REGION": "eu"});
        let path = write(&booth, CURSOR, json!({"db": direct}));
        booth.run(&["clients", "move-secrets"]);
        booth.run(&[&["server", "edit", "db", "--env", variable, "--"], &script.words()[..], &[argument]].concat());
        booth.run(&["clients", "restore"]);
        assert_has(&read(&path), "Aspen2Raven9Quartz");
        booth.run(&["clients", "protect"]);
        let names: Vec<_> = booth.rows(&["server", "list"]).into_iter().map(|server| server["name"].clone()).collect();
        assert_eq!(names, ["db"], "{variable} {argument}");
    }
}
