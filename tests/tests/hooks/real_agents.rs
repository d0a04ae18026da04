//! The real agents after `clients protect`. Their commands run.

use toolbooth_tests::*;

use crate::agent::{WORK, assert_calls, shop};
use crate::real_run::{Kind, Run};

fn is_guarded(kind: Kind) {
    let mut booth = Booth::started();
    let project = shop(&booth);
    let cart = || std::fs::read_to_string(project.join("cart.js")).unwrap();
    let [db, late] = [0; 2].map(|_| booth.script(&["query"], &[]));
    kind.configure(&booth.root.join(kind.user_file()), &project, &[("db", &db)]);
    booth.run(&["clients", "protect"]);
    booth.set_policy("db", &allow_all());
    // A project's server that nobody has protected.
    kind.configure(&project.join(kind.project_file()), &project, &[("late", &late)]);
    let mut run =
        Run::start(&booth, kind, &project, if kind == Kind::ClaudeCode { &["mcp__db", "mcp__late"] } else { &[] });

    run.shell("git checkout -- .");
    booth.run(&["approvals", "deny", &booth.question(), "--note", "Commit it first."]);
    assert_has(&run.model.told(), "Commit it first.");
    assert_eq!(cart(), WORK);

    run.shell("git reset --hard");
    booth.question();
    booth.kill();
    assert_has(&run.model.told(), "The gateway stopped before it could decide.");
    assert_eq!(cart(), WORK);

    // Its hook starts the gateway again, and its connector comes back.
    assert_has(&run.query("db"), "done");
    run.shell("git restore cart.js");
    booth.run(&["approvals", "allow", &booth.question()]);
    run.model.told();
    assert_eq!(cart(), "committed\n");

    assert_has(&run.query("late"), "done");
    booth.run(&["pause"]);
    for server in ["db", "late"] {
        assert_has(&run.query(server), "paused");
    }
    run.shell("touch made");
    assert_has(&run.model.told(), "paused");
    run.finish();
    assert_eq!((db.ran(), late.ran(), project.join("made").exists()), (1, 1, false));
    let wanted = json!([
        ["@builtin", null, "rejected", null],
        ["@builtin", null, "unanswered", null],
        ["db", null, "allowed", "ok"],
        ["@builtin", null, "approved", "ok"],
        ["@builtin", "late", "allowed", "ok"],
        ["db", null, "denied", null],
        ["@builtin", "late", "denied", null],
        ["@builtin", null, "denied", null],
    ]);
    assert_calls(&booth, ["server", "unprotected", "decision", "outcome"], wanted);
    assert_eq!(booth.rows(&["sessions"]).len(), 1);
}

#[test]
fn claude_code_is_guarded() {
    is_guarded(Kind::ClaudeCode);
}

#[test]
fn codex_is_guarded() {
    is_guarded(Kind::Codex);
}

#[test]
fn gemini_cli_is_guarded() {
    is_guarded(Kind::GeminiCli);
}

#[test]
fn opencode_is_guarded() {
    is_guarded(Kind::Opencode);
}
