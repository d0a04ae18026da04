//! `classify`.

use super::*;

fn lines() -> Vec<String> {
    shop().as_array().unwrap().iter().map(Value::to_string).collect()
}

#[test]
fn a_file_gives_the_same_categories_however_it_was_saved() {
    let booth = Booth::stopped();
    let wide = |text: String, bytes: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(bytes).collect::<Vec<_>>();
    let files = [
        lines().join("\n").into_bytes(),
        format!("\u{feff}{}\r\n\r\n\u{1a}", lines().join("\r\n  \r\n")).into_bytes(),
        lines().join("\r").into_bytes(),
        lines().join("\n\u{feff}").into_bytes(),
        wide(format!("\u{feff}{}", lines().join("\r\n")), u16::to_le_bytes),
        wide(format!("\u{feff}{}", lines().join("\n")), u16::to_be_bytes),
        format!("{:#}", shop()).into_bytes(),
        format!("{:#}", json!({"jsonrpc": "2.0", "id": 1, "result": {"tools": shop()}})).into_bytes(),
    ];
    for file in files {
        let rows = booth.rows(&["classify", &booth.file(file)]).into();
        assert_eq!(each(&rows, "name"), each(&shop(), "name"));
        assert_eq!(each(&rows, "category"), json!(["Read", "Write", "Execute", "Destructive", "Financial"]));
    }
    assert!(!booth.home.exists(), "it needs no gateway and no state");
}

#[test]
fn a_mistake_is_named_by_its_line() {
    let booth = Booth::stopped();
    for (bad, cause) in [(&b"{\"name\": "[..], "not JSON"), (b"{}", "without a name"), (b"\"caf\xe9\"", "UTF-8")] {
        let file = booth.file([lines()[0].as_bytes(), b"\r\n\r\n", bad, b"\r\n", lines()[1].as_bytes()].concat());
        let error = booth.fail(&["classify", &file]);
        assert_has(&error, "line 3");
        assert_has(&error, cause);
    }
}

#[test]
fn a_name_cannot_drive_the_terminal() {
    let booth = Booth::stopped();
    let shown = booth.run(&["classify", &booth.file(tool("get\u{1b}[2J\u{202e}", "Gets it.").to_string())]);
    assert!(shown.contains("Read") && !shown.contains(['\u{1b}', '\u{202e}']), "{shown:?}");
}

#[test]
fn shell_lines_get_their_hazards_in_order_and_none_runs() {
    let booth = Booth::stopped();
    let project = booth.folder("shop");
    std::fs::write(booth.root.join("notes.txt"), "kept").unwrap();
    let lines = ["touch made", "rm ../notes.txt", "cat ~/.ssh/id_rsa"];
    let lines = lines.map(|command| json!({"command": command, "cwd": project}).to_string());
    let file = booth.file(format!("\u{feff}{}\r\n\r\n", lines.join("\r\n")));
    let hazards = each(&booth.rows(&["classify", "--shell", &file]).into(), "hazards");
    assert_eq!(hazards, json!([[], ["outside_project"], ["secret_file"]]));
    assert_has(&booth.run(&["classify", "--shell", &file]), "outside_project");
    assert!(booth.root.join("notes.txt").exists() && !project.join("made").exists() && !booth.home.exists());
    let unquoted = booth.file(format!("{}\ngit status", lines[0]));
    assert_has(&booth.fail(&["classify", "--shell", &unquoted]), "line 2 is not JSON with a command");
}
