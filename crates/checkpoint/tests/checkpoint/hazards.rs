//! Hazards, the policy for all servers, and answers that cover what they say.

use serde_json::{Value, json};
use toolbooth_checkpoint::{Pass, Scope};
use toolbooth_core::Decision::{self, *};
use toolbooth_core::Hazard;
use toolbooth_effects::{Place, Target};

use crate::world::{World, layer};

/// Nobody is there to answer, so a question ends as `Unanswered`.
fn unattended(own: Value, all: Value) -> World {
    let world = World::new(own);
    world.state().layers.as_mut().unwrap().all = layer(all, 1);
    world.checkpoint.pauses.set_away(true);
    world
}

/// Whether the line ran, and how it was recorded.
async fn fate(world: &World, line: &str) -> (bool, Decision) {
    (world.runs("shell", json!({"line": line})).await, *world.decisions().last().unwrap())
}

fn commands(list: &[&str]) -> Scope {
    Scope::Conditions(json!([{"path": "effects.commands.*", "op": "command_is", "value": list}]))
}

#[tokio::test(start_paused = true)]
async fn a_hazard_asks_unless_a_policy_names_it_and_the_servers_setting_wins() {
    let with = |action: &str| json!({"default": "allow", "hazards": {"publish": action}});
    let plain = || json!({"default": "allow"});
    let observing = json!({"default": "allow", "mode": "observe"});
    for (own, all, wanted) in [
        (plain(), plain(), (false, Unanswered)),
        (plain(), with("deny"), (false, Denied)),
        (plain(), with("log"), (true, Allowed)),
        (with("off"), with("deny"), (true, Allowed)),
        (with("deny"), with("off"), (false, Denied)),
        (observing, with("deny"), (true, Denied)),
    ] {
        let world = unattended(own.clone(), all.clone());
        assert_eq!(fate(&world, "npm publish").await, wanted, "{own} {all}");
        assert_eq!(fate(&world, "npm test").await, (true, Allowed));
    }
}

#[tokio::test(start_paused = true)]
async fn a_rule_for_all_servers_holds_also_where_the_server_only_observes() {
    let never = json!([{"conditions": [{"path": "effects.paths.*", "op": "path_within", "value": ["/tax"]}]}]);
    let all = json!({"default": "allow", "all_tools": {"deny_if": never, "rate_limit": {"max": 1, "window": 60}}});
    let world = unattended(json!({"default": "deny", "mode": "observe"}), all);
    assert_eq!(fate(&world, "cat /tax/2026").await, (false, Denied));
    assert_eq!([fate(&world, "ls").await, fate(&world, "pwd").await], [(true, Denied), (false, Limited)]);
}

#[tokio::test(start_paused = true)]
async fn only_a_yes_to_that_hazard_on_that_target_lifts_it() {
    let world = unattended(json!({"default": "ask"}), json!({"default": "allow"}));
    world.checkpoint.add_pass(world.pass(true, "shell", Scope::Any).into());
    assert_eq!([fate(&world, "ls").await.0, fate(&world, "cp a /notes/a").await.0], [true, false]);
    let notes = Target::typed("/notes", Hazard::OutsideProject, &Place::default());
    let scope = Scope::Hazard(Hazard::OutsideProject, Some(notes));
    world.checkpoint.add_pass(Pass { server_id: String::new(), ..world.pass(true, "", scope) }.into());
    for (line, runs) in [("cp a /notes/a", true), ("cp a /other/a", false), ("cp a /notes/a; cat /notes/.env", false)] {
        assert_eq!(fate(&world, line).await.0, runs, "{line}");
    }
}

#[tokio::test(start_paused = true)]
async fn several_yeses_cover_a_line_between_them() {
    let world = unattended(json!({"default": "ask"}), json!({"default": "allow"}));
    for command in ["git status", "ls"] {
        world.checkpoint.add_pass(world.pass(true, "shell", commands(&[command])).into());
    }
    assert_eq!([fate(&world, "git status && ls").await.0, fate(&world, "git status && make").await.0], [true, false]);
}

#[tokio::test(start_paused = true)]
async fn a_no_covers_a_line_that_holds_its_command_and_asks_where_it_cannot_tell() {
    let world = unattended(json!({"default": "ask", "hazards": {"opaque": "off"}}), json!({"default": "allow"}));
    world.checkpoint.add_pass(world.pass(true, "shell", Scope::Any).into());
    world.checkpoint.add_pass(world.pass(false, "shell", commands(&["git push"])).into());
    for (line, wanted) in [("git add . && git push", Rejected), ("ls *.ts", Approved), ("$NEXT push", Unanswered)] {
        assert_eq!(fate(&world, line).await.1, wanted, "{line}");
    }
}
