//! Calls that need no question.

use std::time::Duration;

use serde_json::{Value, json};
use toolbooth_checkpoint::{Call, Ending, Refusal};
use toolbooth_core::Decision::*;
use toolbooth_core::{Outcome, Subject};

use crate::world::{World, caller, layer, settle};

fn limited(max: u64) -> Value {
    json!({"default": "deny", "tools": {"pay": {"rate_limit": {"max": max, "window": 60, "scope": "grant"}}}})
}

#[tokio::test(start_paused = true)]
async fn a_call_is_recorded_before_its_permit_and_a_dropped_permit_is_unknown() {
    let world = World::new(json!({"default": "allow"}));
    let permit = world.admit(world.call("read", json!({}))).await.unwrap();
    assert_eq!(world.state().history, [("read".into(), Allowed, None)]);
    drop(permit);
    assert_eq!(world.state().history[0].2, Some(Outcome::Unknown));
}

#[tokio::test(start_paused = true)]
async fn a_limit_refills_with_time_and_a_call_that_was_never_sent_costs_nothing() {
    let world = World::new(limited(1));
    world.admit(world.call("pay", json!({}))).await.unwrap().finish(Ending::NOT_SENT);
    assert_eq!([world.runs("pay", json!({})).await, world.runs("pay", json!({})).await], [true, false]);
    tokio::time::sleep(Duration::from_secs(61)).await;
    assert!(world.runs("pay", json!({})).await);
    assert_eq!(world.decisions(), [Allowed, Allowed, Limited, Allowed]);
}

#[tokio::test(start_paused = true)]
async fn a_call_that_cannot_be_recorded_is_refused_and_not_charged() {
    let world = World::new(limited(1));
    world.state().is_ledger_full = true;
    let Err(Refusal::Stopped(text)) = world.admit(world.call("pay", json!({}))).await else { panic!("it ran") };
    assert!(text.contains("The disk is full."), "{text}");
    world.state().is_ledger_full = false;
    assert!(world.runs("pay", json!({})).await);
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn a_limit_holds_exactly_for_large_and_small_calls_at_once() {
    let world = World::new(limited(25));
    let calls = (0..80).map(|number| {
        let arguments = json!({"text": "x".repeat(number % 2 * 70_000)}).to_string().into();
        let call = Call::new(caller(&number.to_string()), Subject::Tool, "tools/call".into(), "pay".into(), arguments);
        tokio::spawn(world.admit(call))
    });
    let mut permits = Vec::new();
    for call in calls.collect::<Vec<_>>() {
        permits.extend(call.await.unwrap());
    }
    assert_eq!(permits.len(), 25);
}

#[tokio::test(start_paused = true)]
async fn a_callers_calls_keep_their_order_and_a_slow_disk_holds_up_no_other_caller() {
    let world = World::new(json!({"default": "allow"}));
    world.state().disk = Duration::from_millis(500);
    let slow = world.admit(world.call("write_file", json!({"path": "a"})));
    let quick = tokio::spawn(world.admit(world.call("second", json!({}))));
    let slow = tokio::spawn(slow);
    settle().await;
    let other = Call::new(caller("other"), Subject::Tool, "tools/call".into(), "other".into(), "{}".into());
    assert!(world.admit(other).await.is_ok() && slow.await.unwrap().is_ok() && quick.await.unwrap().is_ok());
    let names: Vec<_> = world.state().history.iter().map(|(name, ..)| name.clone()).collect();
    assert_eq!(names, ["other", "write_file", "second"]);
}

#[tokio::test(start_paused = true)]
async fn a_policy_that_is_set_while_a_call_waits_for_the_disk_decides_it() {
    let world = World::new(json!({"default": "allow"}));
    world.state().disk = Duration::from_millis(500);
    let call = world.start("write_file", json!({"path": "a"})).await;
    world.set_policy(json!({"default": "deny"}));
    assert!(call.await.unwrap().is_err());
}

#[tokio::test(start_paused = true)]
async fn a_look_up_that_times_out_lifts_no_guard() {
    let world = World::new(json!({"default": "allow"}));
    world.checkpoint.pauses.set_away(true);
    assert!(world.runs("write_file", json!({"path": "link/a"})).await);
    world.state().disk = Duration::from_secs(5);
    assert!(!world.runs("write_file", json!({"path": "link/a"})).await);
}

#[tokio::test(start_paused = true)]
async fn an_unsettled_save_tightens_and_does_not_loosen() {
    let world = World::new(json!({"default": "deny", "tools": {"old": {}, "both": {}}}));
    let saved = layer(json!({"default": "deny", "tools": {"new": {}, "both": {}}}), 1);
    world.state().layers.as_mut().unwrap().own.unsettled = Some(saved.policy);
    for (tool, runs) in [("old", false), ("new", false), ("both", true)] {
        assert_eq!(world.runs(tool, json!({})).await, runs, "{tool}");
    }
}

#[tokio::test(start_paused = true)]
async fn observe_mode_runs_what_it_would_deny_but_not_through_a_pause() {
    let world = World::new(json!({"default": "deny", "mode": "observe"}));
    assert!(world.runs("wipe", json!({})).await);
    world.checkpoint.pauses.pause_all(true);
    assert!(!world.runs("wipe", json!({})).await);
    assert_eq!(world.decisions(), [Denied, Denied]);
}

#[tokio::test(start_paused = true)]
async fn every_kind_of_request_meets_the_guards_and_the_default() {
    let runs = async |world: &World, subject, name: &str, arguments: Value| {
        let call = Call::new(caller("first"), subject, "some/method".into(), name.into(), arguments.to_string().into());
        world.admit(call).await.is_ok()
    };
    let world = World::new(json!({"default": "allow", "guards": {"secrets": "deny"}}));
    for (text, is_clean) in [("harmless", true), ("correct-Horse-9-battery", false)] {
        assert_eq!(runs(&world, Subject::Prompt, "p", json!({"x": text})).await, is_clean);
        assert_eq!(runs(&world, Subject::Other, "some/method", json!({"x": text})).await, is_clean);
        assert_eq!(runs(&world, Subject::Resource, &format!("note://n?x={text}"), json!({})).await, is_clean);
    }
    world.set_policy(json!({"default": "deny"}));
    assert!(!runs(&world, Subject::Other, "some/method", json!({})).await);
}
