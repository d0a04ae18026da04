//! What has yet to be sent elsewhere, and what retention makes of it.

use toolbooth_store::Retention;

use super::*;

const ROOMY: Retention = Retention { since: 0, age: 0, bytes: i64::MAX, waiting: None, is_sending: true };

impl Scratch {
    /// The ids of all that is due, in batches of `most`.
    async fn send(&self, most: usize) -> Vec<i64> {
        self.store.drain().await.unwrap();
        let mut sent = Vec::new();
        loop {
            let batch = self.store.unsent(most, false).await.unwrap();
            assert!(batch.calls.len() <= most);
            sent.extend(batch.calls.iter().map(|finished| finished.detail.call.id));
            if let Some(cursor) = batch.next {
                self.store.mark_sent(cursor, 0).await.unwrap();
            }
            if !batch.has_more {
                return sent;
            }
        }
    }

    async fn listed_after(&self, retention: Retention) -> Vec<i64> {
        while self.store.prune(retention).await.unwrap() {}
        self.ids(serde_json::json!({"limit": 1000, "after": 0})).await
    }
}

#[tokio::test]
async fn calls_are_due_in_the_order_of_their_ends_and_with_their_last_outcome() {
    let scratch = Scratch::new();
    let running = scratch.store.appended(call("a", ruling(Decision::Allowed, vec![]))).await.unwrap();
    let asked = scratch.store.appended(call("a", ruling(Decision::Unanswered, vec![]))).await.unwrap();
    let (ended, denied) = (scratch.add("a", "{}", Some("done")).await, scratch.add("a", "{}", None).await);
    assert_eq!(scratch.store.backlog().await.unwrap().calls, 4);
    let mut first = scratch.send(1).await;
    first.sort();
    assert_eq!((first, scratch.store.backlog().await.unwrap().calls), (vec![ended, denied], 2));

    let record = Record::Answer { call: asked, ruling: ruling(Decision::Rejected, vec![]), by: None };
    scratch.store.appended(Event { record, payload: None }).await.unwrap();
    scratch.end(running, Outcome::Unknown, "");
    scratch.end(running, Outcome::Ok, "late");
    assert_eq!(scratch.send(1).await, [asked, running]);
    assert_eq!(scratch.store.backlog().await.unwrap(), Default::default());
}

#[tokio::test]
async fn no_call_is_too_old_before_it_is_sent() {
    let scratch = Scratch::new();
    let sent = scratch.add("a", "{}", None).await;
    let running = scratch.store.appended(call("a", ruling(Decision::Allowed, vec![]))).await.unwrap();
    assert_eq!(scratch.send(9).await, [sent]);
    let unsent = scratch.add("a", "{}", None).await;
    scratch.end(running, Outcome::Ok, "late");
    tokio::time::sleep(std::time::Duration::from_millis(20)).await;
    let all_are_old = Retention { since: now() - 5, ..ROOMY };
    assert_eq!(scratch.listed_after(all_are_old).await, [running, unsent]);
    assert_eq!(scratch.send(9).await, [unsent, running]);
    assert_eq!(scratch.listed_after(all_are_old).await, [0; 0]);
}

#[tokio::test]
async fn past_twice_the_size_unsent_calls_go_and_are_counted() {
    let scratch = Scratch::new();
    for _ in 0..300 {
        scratch.add("a", &format!("\"{}\"", ".".repeat(10_000)), None).await;
    }
    assert_eq!(scratch.listed_after(Retention { bytes: 2_000_000, ..ROOMY }).await.len(), 300);
    let left = scratch.listed_after(Retention { bytes: 1_000_000, ..ROOMY }).await;
    assert!((100..200).contains(&left.len()), "{}", left.len());
    let backlog = scratch.store.backlog().await.unwrap();
    assert_eq!((backlog.calls, backlog.pruned), (left.len() as u64, 300 - left.len() as u64));
    assert_eq!((scratch.send(512).await, scratch.store.verify().await.unwrap().fault), (left, None));
}
