//! Questions, answers and passes.

use std::time::Duration;

use serde_json::json;
use tokio::time::sleep;
use toolbooth_checkpoint::{Answer, LATE, Pass, Refusal, Scope};
use toolbooth_core::Decision::*;
use toolbooth_core::Outcome;

use crate::world::{HOLD, World, settle};

fn asking() -> World {
    World::new(json!({"default": "ask"}))
}

#[tokio::test(start_paused = true)]
async fn identical_calls_share_a_question_and_one_yes_runs_one() {
    let world = asking();
    let first = world.start("ship", json!({"a": 1, "b": 2})).await;
    let second = world.start("ship", json!({"b": 2, "a": 1})).await;
    let [question] = &world.questions()[..] else { panic!("they do not share one") };
    let yes = || world.checkpoint.questions.answer(question.id, &Answer::Yes { by: None }, false);
    assert_eq!([yes(), yes()], [Some(2), None]);
    assert!(first.await.unwrap().is_ok());
    let no = Answer::No { by: None, note: Some("Not now".into()) };
    world.checkpoint.questions.answer(world.questions()[0].id, &no, true);
    let Err(Refusal::Stopped(text)) = second.await.unwrap() else { panic!("it ran") };
    assert!(text.contains("says: Not now."), "{text}");
    assert_eq!(world.decisions(), [Approved, Rejected]);
}

#[tokio::test(start_paused = true)]
async fn silence_refuses_after_the_hold_and_the_question_stays_for_a_while() {
    let world = asking();
    let call = world.start("ship", json!({})).await;
    sleep(HOLD - Duration::from_secs(1)).await;
    assert!(!call.is_finished());
    assert!(call.await.unwrap().is_err());
    sleep(LATE - Duration::from_secs(1)).await;
    assert_eq!(world.questions()[0].waiting, 0);
    sleep(Duration::from_secs(2)).await;
    assert_eq!((world.questions().len(), world.decisions()), (0, vec![Unanswered]));
}

#[tokio::test(start_paused = true)]
async fn a_call_that_is_withdrawn_takes_its_question_along_and_never_runs() {
    let world = asking();
    for says_yes in [false, true] {
        let call = world.start("ship", json!({})).await;
        if says_yes {
            world.say_yes();
        }
        call.abort();
        settle().await;
        assert_eq!(world.questions().len(), 0);
    }
    assert!(world.state().history.iter().all(|row| matches!(row, (_, Unanswered, None | Some(Outcome::Cancelled)))));
}

#[tokio::test(start_paused = true)]
async fn a_waiting_call_holds_up_no_later_one_and_follows_a_new_policy_at_once() {
    for (default, runs) in [("deny", false), ("allow", true)] {
        let world = World::new(json!({"default": "ask", "tools": {"read": {}}}));
        let call = world.start("ship", json!({})).await;
        assert!(world.runs("read", json!({})).await);
        world.set_policy(json!({"default": default}));
        settle().await;
        assert!(call.is_finished() && world.questions().is_empty());
        assert_eq!(call.await.unwrap().is_ok(), runs);
    }
}

#[tokio::test(start_paused = true)]
async fn a_yes_does_not_outlast_a_change_of_the_tool_or_a_pause() {
    let changes: [fn(&World); 2] =
        [|world| world.state().fingerprint = "new", |world| world.checkpoint.pauses.pause_all(true)];
    for change in changes {
        let world = asking();
        let call = world.start("ship", json!({})).await;
        change(&world);
        world.say_yes();
        assert!(call.await.unwrap().is_err());
    }
}

#[tokio::test(start_paused = true)]
async fn a_grant_has_ten_questions_at_most() {
    let world = asking();
    for number in 0..10 {
        world.start("ship", json!({"n": number})).await;
    }
    assert!(world.start("ship", json!({"n": 10})).await.is_finished());
    assert!(!world.start("ship", json!({"n": 3})).await.is_finished());
    assert_eq!(world.questions().len(), 10);
}

#[tokio::test(start_paused = true)]
async fn a_pass_covers_its_scope_until_it_expires_and_a_no_beats_a_yes() {
    let world = asking();
    world.checkpoint.pauses.set_away(true);
    let small = Scope::Conditions(json!([{"path": "args.n", "op": "lt", "value": 10}]));
    world.checkpoint.add_pass(world.pass(true, "ship", small).into());
    world.checkpoint.add_pass(world.pass(false, "ship", Scope::exact(&world.call("ship", json!({"n": 2})))).into());
    for (tool, number) in [("ship", 1), ("ship", 2), ("ship", 10), ("wipe", 1)] {
        world.runs(tool, json!({"n": number})).await;
    }
    sleep(Duration::from_secs(61)).await;
    world.runs("ship", json!({"n": 1})).await;
    assert_eq!(world.decisions(), [Approved, Rejected, Unanswered, Unanswered, Unanswered]);
}

#[tokio::test(start_paused = true)]
async fn a_pass_answers_the_calls_that_wait_and_a_late_yes_serves_one() {
    let world = asking();
    let calls = [world.start("ship", json!({})).await, world.start("ship", json!({})).await];
    world.checkpoint.add_pass(Pass { once: true, ..world.pass(true, "ship", Scope::Any) }.into());
    settle().await;
    assert_eq!(calls.each_ref().map(|call| call.is_finished()), [true, false]);
    assert_eq!(world.decisions(), [Approved, Unanswered]);
}

#[tokio::test(start_paused = true)]
async fn only_a_fresh_yes_refills_a_limit_and_no_pass_lifts_the_guard_on_own_files() {
    let world = World::new(
        json!({"default": "allow", "all_tools": {"rate_limit": {"max": 1, "window": 600, "exceeded": "ask"}}}),
    );
    world.checkpoint.add_pass(world.pass(true, "write_file", Scope::Any).into());
    assert!(!world.start("write_file", json!({"path": "/state/a"})).await.is_finished());
    assert!(world.runs("write_file", json!({})).await);
    let over = world.start("write_file", json!({})).await;
    let listed = &world.questions()[1];
    assert!(listed.question.by_limit);
    world.checkpoint.questions.answer(listed.id, &Answer::Yes { by: None }, false);
    assert!(over.await.unwrap().is_ok());
}
