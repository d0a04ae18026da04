//! `docs/teams.md`, run as it is written, but for its port.

use toolbooth_tests::*;

use crate::scene::*;

const MANUAL: &str = include_str!("../../../docs/teams.md");
/// In case a step fails before the last.
const CLEAR_UP: &str =
    r#"trap '[ $? = 0 ] || { toolbooth --home ann stop; toolbooth --home bob stop; kill "$(cat redis.pid)"; }' EXIT"#;

fn blocks(language: &str) -> Vec<&'static str> {
    MANUAL
        .split("```")
        .skip(1)
        .step_by(2)
        .filter_map(|block| block.strip_prefix(language)?.strip_prefix('\n'))
        .collect()
}

#[test]
fn its_steps_lead_to_two_laptops_with_one_limit() {
    let booth = Booth::stopped();
    let steps = blocks("sh").concat().replace("6390", &free_port().to_string());
    let path = format!("{}:{}", program("toolbooth").parent().unwrap().display(), booth.env["PATH"]);
    let mut shell = booth.other("bash");
    let printed = succeed(
        shell.args(["-euc", &format!("{CLEAR_UP}\n{steps}")]).env("PATH", path).current_dir(booth.folder("try")),
    );
    assert_eq!(printed.matches("would exceed the limit of 3 calls per day").count(), 1, "{printed}");
    assert_has(&printed, "is in force: serial 2");

    let decisions = ["try/ann", "try/bob"].map(|home| {
        let calls = booth.rows(&["--home", home, "history"]);
        booth.run(&["--home", home, "stop"]);
        calls.iter().rev().map(|call| call["decision"].clone()).collect::<Vec<_>>()
    });
    assert_eq!(decisions, [["allowed", "allowed"], ["allowed", "limited"]]);
}

#[test]
fn its_rule_for_servers_is_valid() {
    let booth = Booth::stopped();
    let rules = format!(
        r#"{{"version": "1", "default": "allow", "team": {{"name": "shop", "serial": 1}}, {}}}"#,
        blocks("json")[0]
    );
    assert!(booth.rows(&["policy", "check", &booth.file(rules)]).is_empty());
}
