//! When a team's shared limits are charged, kept and given back. How Redis counts is tested end to end.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::SeqCst};
use std::time::Duration;

use serde_json::json;
use toolbooth_checkpoint::*;
use toolbooth_policy::SharedLimit;

use crate::world::*;

/// How many calls are charged. It takes a second to answer.
#[derive(Default)]
struct Count(AtomicU32);

struct Charged(Option<Arc<Count>>);

impl TeamCounters for Count {
    fn charge(self: Arc<Self>, _: &[SharedLimit]) -> Counting<'_, Box<dyn Reserved>> {
        Box::pin(async move {
            tokio::time::sleep(Duration::from_secs(1)).await;
            self.0.fetch_add(1, SeqCst);
            Ok(Box::new(Charged(Some(self))) as Box<dyn Reserved>)
        })
    }

    fn try_out<'a>(&'a self, _: &'a [SharedLimit]) -> Counting<'a, ()> {
        unreachable!("a live call is charged, not tried")
    }
}

impl Reserved for Charged {
    fn keep(mut self: Box<Self>) {
        self.0 = None;
    }
}

impl Drop for Charged {
    fn drop(&mut self) {
        self.0.as_ref().inspect(|count| _ = count.0.fetch_sub(1, SeqCst));
    }
}

/// The tool `pay` has a shared limit, and room for this many calls of the user's own.
fn in_team(own_room: u32) -> (World, Arc<Count>) {
    let world =
        World::new(json!({"default": "allow", "tools": {"pay": {"rate_limit": {"max": own_room, "window": 3600}}}}));
    let rules = json!({
        "version": "1", "default": "allow", "team": {"name": "shop", "serial": 1, "redis": "redis://a.test"},
        "tools": {"pay": {"rate_limit": {"max": 9, "window": 60, "scope": "team"}}},
    });
    let policy = toolbooth_policy::parse_baseline(rules.to_string().as_bytes()).unwrap().policy.into();
    let count = Arc::<Count>::default();
    let baseline = Baseline { name: "shop".into(), policy, counters: Some(count.clone()) };
    world.state().layers.as_mut().unwrap().team = Some(Team::Baseline(baseline).into());
    (world, count)
}

#[tokio::test(start_paused = true)]
async fn only_a_call_that_may_have_run_stays_charged() {
    let (world, count) = in_team(9);
    let admit = async || world.admit(world.call("pay", json!({}))).await;
    let permit = admit().await.unwrap();
    assert_eq!(count.0.load(SeqCst), 1);
    permit.finish(Ending::NOT_SENT);
    assert_eq!(count.0.load(SeqCst), 0);

    world.state().is_ledger_full = true;
    assert!(admit().await.is_err());
    assert_eq!(count.0.load(SeqCst), 0);

    world.state().is_ledger_full = false;
    drop(admit().await.unwrap());
    assert_eq!(count.0.load(SeqCst), 1);
}

#[tokio::test(start_paused = true)]
async fn a_call_that_waits_for_the_count_holds_up_no_other_and_spends_nothing_if_withdrawn() {
    let (world, count) = in_team(1);
    let waiting = world.start("pay", json!({})).await;
    assert!(world.runs("read", json!({})).await && !waiting.is_finished());
    waiting.abort();
    settle().await;
    assert_eq!([world.runs("pay", json!({})).await, world.runs("pay", json!({})).await], [true, false]);
    assert_eq!(count.0.load(SeqCst), 1);
}
