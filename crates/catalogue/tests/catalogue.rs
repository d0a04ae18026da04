//! The catalogue in one process, on a real database.

use std::sync::Arc;
use std::time::Duration;

use tempfile::TempDir;
use tokio::time::timeout;
use toolbooth_api::{ErrorCode, Home};
use toolbooth_catalogue::{Catalogue, Draft, Server};
use toolbooth_core::Topic;
use toolbooth_store::{Launch, Store};

const PATIENCE: Duration = Duration::from_secs(40);
const DENY: &str = r#"{"version": "1", "default": "deny"}"#;

fn open() -> (TempDir, Arc<Catalogue>) {
    let folder = tempfile::tempdir().unwrap();
    let home = Home::at(folder.path()).unwrap();
    let (store, stored) = Store::open(&home.database()).unwrap();
    (folder, Arc::new(Catalogue::new(home, store, stored)))
}

async fn register(catalogue: &Catalogue, name: &str) -> Arc<Server> {
    let launch = Launch::of_client(vec![name.into()], false, None);
    catalogue.register(&catalogue.turn().await, Catalogue::new_server_id(), name, launch).await.unwrap()
}

async fn deny(catalogue: &Catalogue, name: &str) -> toolbooth_api::Result<i64> {
    let draft = Draft { content: DENY.into(), label: name, source: "set" };
    Ok(catalogue.activate(&catalogue.policy_turn(name).await, name, draft).await?.revision)
}

#[tokio::test]
async fn each_change_that_decides_calls_is_published() {
    let (_folder, catalogue) = open();
    let rules = catalogue.feed.subscribe_to(Topic::Rules);
    let was_published = async || timeout(Duration::ZERO, rules.next()).await.is_ok();
    let server = register(&catalogue, "db").await;
    assert!(was_published().await && !was_published().await);
    deny(&catalogue, "db").await.unwrap();
    assert!(was_published().await);
    catalogue.ensure_grant(&catalogue.turn().await, &server.id, "agent").await.unwrap();
    assert!(was_published().await);
    catalogue.set_disabled(&server, true).await.unwrap();
    assert!(was_published().await);
    catalogue.set_fault(&server, Some("It crashed."));
    assert!(!was_published().await);
    catalogue.unregister(&catalogue.turn().await, &server, Vec::new(), Vec::new()).await.unwrap();
    assert!(was_published().await);
}

#[tokio::test]
async fn a_policy_that_is_busy_holds_up_no_other_change() {
    let (_folder, catalogue) = open();
    register(&catalogue, "busy").await;
    let _busy = catalogue.policy_turn("busy").await;
    timeout(PATIENCE, register(&catalogue, "other")).await.unwrap();
    assert_eq!(timeout(PATIENCE, deny(&catalogue, "other")).await.unwrap(), Ok(2));
}

#[tokio::test]
async fn a_save_does_not_bring_back_the_policy_of_a_server_that_was_removed_meanwhile() {
    let (_folder, catalogue) = open();
    let server = register(&catalogue, "db").await;
    let path = catalogue.policy_path(&catalogue.registry().policy("db").unwrap().row);
    let turn = catalogue.turn().await;
    let remove = async {
        while std::fs::read_to_string(&path).unwrap() != DENY {
            tokio::time::sleep(Duration::from_millis(5)).await;
        }
        catalogue.unregister(&turn, &server, Vec::new(), Vec::new()).await.unwrap();
        drop(turn);
    };
    let (saved, ()) = timeout(PATIENCE, async { tokio::join!(deny(&catalogue, "db"), remove) }).await.unwrap();
    assert_eq!((saved.unwrap_err().code, catalogue.registry().policy("db").is_ok()), (ErrorCode::Conflict, false));
}
