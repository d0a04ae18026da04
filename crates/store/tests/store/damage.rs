use std::fs;
use std::path::Path;

use toolbooth_core::history::ListCalls;
use toolbooth_store::{Catalogue, Error, Launch, NewRevision, NewServer, PolicyRow, SET_ASIDE, ServerRow, Store};

use crate::Scratch;

const PAGE: usize = 4096;

/// The bytes of a database with a server and some calls.
async fn sound() -> Vec<u8> {
    let scratch = Scratch::new();
    let policy = PolicyRow { id: "p".into(), name: "s".into(), file: "s.json".into(), revision: 1 };
    let revision = NewRevision { policy, source: "test", summary: String::new(), content: b"strict".into() };
    let launch = Launch::Remote { url: "https://example.com".into(), headers: vec![], edition: None };
    let server = ServerRow { id: "id".into(), name: "s".into(), policy: "p".into(), launch, created: 0 };
    scratch.store.add_server(NewServer { row: server, revision, notes: vec![], renamed: None }).await.unwrap();
    for number in 0..100 {
        scratch.add("a", &format!("call{number} {}", "x".repeat(1000)), None).await;
    }
    scratch.store.drain().await.unwrap();
    fs::read(&scratch.path).unwrap()
}

/// Overwrites each page that holds the text.
fn garbled(mut bytes: Vec<u8>, text: &str) -> Vec<u8> {
    let holds = |page: &&mut [u8]| page.windows(text.len()).any(|part| part == text.as_bytes());
    bytes.chunks_mut(PAGE).filter(holds).for_each(|page| page.fill(0xa5));
    bytes
}

fn setting<'a>(catalogue: &'a Catalogue, key: &str) -> Option<&'a str> {
    catalogue.settings.iter().find(|(name, _)| name == key).map(|(_, value)| value.as_str())
}

#[tokio::test]
async fn a_damaged_database_is_kept_whole_and_its_successor_starts_paused() {
    let sound = sound().await;
    for (case, bytes, servers) in [
        ("empty", vec![], 0),
        ("not a database", b"Dear diary,".repeat(999), 0),
        ("cut short", sound[..sound.len() - 8 * PAGE].to_vec(), 1),
        ("the log's end garbled", garbled(sound.clone(), "call99 "), 1),
        ("the policy garbled", garbled(sound.clone(), "strict"), 0),
    ] {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("db");
        fs::write(&path, &bytes).unwrap();
        let (store, catalogue) = Store::open(&path).unwrap();
        assert_eq!((setting(&catalogue, "paused"), catalogue.servers.len()), (Some("yes"), servers), "{case}");
        assert!(catalogue.policies.iter().map(|(_, content)| content).eq(vec![b"strict"; servers]), "{case}");
        assert!(fs::read(Path::new(setting(&catalogue, SET_ASIDE).unwrap())).unwrap() == bytes, "{case}");
        assert_eq!(store.verify().await.unwrap().fault, None, "{case}");
    }
}

#[tokio::test]
async fn damage_that_only_a_query_meets_is_reported_and_set_aside_at_the_next_start() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("db");
    fs::write(&path, garbled(sound().await, "call50 ")).unwrap();
    let (store, catalogue) = Store::open(&path).unwrap();
    assert_eq!(setting(&catalogue, "paused"), None);
    assert!(matches!(store.calls(ListCalls::default()).await, Err(Error::Damaged(_))));
    assert!(matches!(*store.trouble().borrow(), Some(Error::Damaged(_))));
    store.drain().await.unwrap();
    // As the next process would find it.
    for name in ["db", "db.is-damaged"] {
        fs::copy(folder.path().join(name), folder.path().join(name.replace("db", "next"))).unwrap();
    }
    let (_, catalogue) = Store::open(&folder.path().join("next")).unwrap();
    assert_eq!((setting(&catalogue, "paused"), catalogue.servers.len()), (Some("yes"), 1));
    assert!(!folder.path().join("next.is-damaged").exists());
}

#[tokio::test]
async fn a_damaged_database_of_the_first_schema_is_salvaged_too() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("db");
    let released = fs::read(concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/fixtures/schema-1.db")).unwrap();
    fs::write(&path, garbled(released, r#""tool":"write""#)).unwrap();
    let (_, catalogue) = Store::open(&path).unwrap();
    assert_eq!((setting(&catalogue, "paused"), &*catalogue.servers[0].name), (Some("yes"), "shop"));
}

#[tokio::test]
async fn a_garbled_search_index_is_reported_as_damage() {
    for garbled in ["x'00'", "x'007f21'", "x'ffffffffffffffffffffff01'", "x'00ffffffffffffffff7f'"] {
        let scratch = Scratch::new();
        for _ in 0..3 {
            scratch.add("a", &" ".repeat(250_000), None).await;
        }
        assert_eq!(scratch.parts().await, 1);
        scratch.execute(&format!("UPDATE terms SET entries = {garbled}"));
        let found = scratch.store.calls(ListCalls { search: Some("a".into()), ..Default::default() }).await;
        assert!(matches!(found, Err(Error::Damaged(_))), "{garbled}");
    }
}
