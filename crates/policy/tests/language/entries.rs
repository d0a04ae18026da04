use fastrand::Rng;
use serde_json::json;
use toolbooth_policy::*;

use crate::booth::*;
use crate::dialects::{YAML, as_saved};
use crate::edits::FILE;
use crate::generated::{self, pick};

const FORCED: &str = r#"{ "conditions": [{ "path": "args.force", "op": "eq", "value": true }] }"#;
const LARGE: &str = r#"{ "conditions": [{ "path": "args.n", "op": "gt", "value": 9007199254740993.10 }]"#;

fn large(value: &str, message: Option<&str>) -> Entry {
    let conditions = vec![EntryCondition { path: "args.n".into(), op: "gt".into(), value: value.into() }];
    Entry { conditions, message: message.map(str::to_owned) }
}

fn put(tool: &str, list: List, index: Option<usize>, entry: Entry) -> Edit {
    Edit::SetEntry { tool: tool.into(), list, index, entry }
}

fn edited(file: &str, change: &Edit) -> String {
    String::from_utf8(edit(file.as_bytes(), change).unwrap()).unwrap()
}

#[test]
fn an_entry_is_added_replaced_and_removed_in_its_own_span() {
    let entry = |message| large("9007199254740993.10", message);
    let conditions = json!([{ "path": "args.force", "op": "eq", "value": true }]);
    let add = |tool: &str, list| Edit::AddEntry { tool: tool.into(), list, conditions: conditions.clone() };
    for (change, old, new) in [
        (add("read", List::AskIf), r#""read": {}"#, format!(r#""read": {{ "ask_if": [{FORCED}] }}"#)),
        (add("push", List::DenyIf), FORCED, FORCED.to_owned()),
        (add("new", List::AllowIf), "} // last", format!("}}, // last\n    \"new\": {{ \"allow_if\": [{FORCED}] }}")),
        (
            add("new", List::DenyIf),
            "} // last",
            format!("}}, // last\n    \"new\": {{ \"action\": \"ask\", \"deny_if\": [{FORCED}] }}"),
        ),
        (put("push", List::DenyIf, None, entry(None)), FORCED, format!("{FORCED}, {LARGE} }}")),
        (put("push", List::DenyIf, Some(0), entry(Some("No"))), FORCED, format!(r#"{LARGE}, "on_deny": "No" }}"#)),
        (
            Edit::RemoveEntry { tool: "push".into(), list: List::DenyIf, index: 0 },
            &format!(", // always\n      \"deny_if\": [{FORCED}]"),
            " // always".to_owned(),
        ),
    ] {
        let wanted = FILE.replace(old, &new);
        assert_eq!(edited(FILE, &change), wanted);
        for (file, wanted) in as_saved(FILE).iter().zip(as_saved(&wanted)) {
            assert_eq!(edit(file, &change).unwrap(), wanted, "{change:?}");
        }
    }
}

#[test]
fn entries_come_back_as_data_with_exact_numbers() {
    let entry = large("9007199254740993.10", Some("See https://a.test/\"x\"."));
    let policy = parsed(&edited(FILE, &put("push", List::AskIf, None, entry.clone()))).policy;
    let [forced, added] = policy.entries(Some("push")).try_into().unwrap();
    assert_eq!((forced.list, forced.index, forced.plain, forced.code.as_str()), (List::DenyIf, 0, true, FORCED));
    assert_eq!((added.list, added.plain, added.entry), (List::AskIf, true, entry));
    assert_eq!(policy.entries(Some("other")), []);

    let (yaml, json) = (parsed(YAML).policy, parsed(&to_json(&parsed(YAML))).policy);
    let data = |policy: &Policy| Vec::from_iter(policy.entries(Some("pay")).into_iter().map(|listed| listed.entry));
    assert_eq!(data(&yaml), data(&json));
}

#[test]
fn what_a_form_cannot_show_is_never_replaced() {
    for (old, new) in [("true }", "true /* sic */ }"), ("true }", "{ \"a\": 1 } }"), ("true }", "[1] }")] {
        let file = FILE.replace(old, new);
        let [listed] = parsed(&file).policy.entries(Some("push")).try_into().unwrap();
        assert!(!listed.plain && listed.code.contains(new), "{listed:?}");
        let change = put("push", List::DenyIf, Some(0), large("1", None));
        assert!(matches!(edit(file.as_bytes(), &change), Err(EditError::NotPlain)));
    }
}

#[test]
fn a_bad_entry_is_refused() {
    let refused = |change| edit(FILE.as_bytes(), &change).unwrap_err();
    for value in ["", "five", r#"1 }] }], "allow_if": [{ "conditions": [{"#] {
        assert!(matches!(refused(put("read", List::AskIf, None, large(value, None))), EditError::Value(_)), "{value}");
    }
    assert!(matches!(refused(put("read", List::AskIf, None, large("\"5\"", None))), EditError::Invalid(_)));
    assert!(matches!(refused(put("push", List::DenyIf, Some(1), large("1", None))), EditError::NoEntry));
    assert!(matches!(refused(Edit::RemoveEntry { tool: "x".into(), list: List::AskIf, index: 0 }), EditError::NoEntry));
}

#[test]
fn an_entry_changes_nothing_for_the_calls_that_it_does_not_concern() {
    let mut rng = Rng::with_seed(6);
    for _ in 0..500 {
        let old = generated::policy(&mut rng).to_string();
        let tool = pick(&mut rng, &["a", "b", "c", "c"]);
        let list = pick(&mut rng, &[List::Require, List::DenyIf, List::AskIf, List::AllowIf]);
        // No generated call has this argument.
        let conditions = json!([{ "path": "args.other", "op": "exists", "value": list != List::Require }]);
        let added = edited(&old, &Edit::AddEntry { tool: tool.into(), list, conditions });
        let entries = parsed(&added).policy.entries(Some(tool));
        let index = entries.iter().rfind(|entry| entry.list == list).unwrap().index;
        let removed = edited(&added, &Edit::RemoveEntry { tool: tool.into(), list, index });
        let mut booths = [&old, &added, &removed].map(Booth::new);
        for _ in 0..12 {
            let arguments = generated::arguments(&mut rng);
            let [before, with, without] = booths.each_mut().map(|booth| booth.call(tool, &arguments));
            assert_eq!([with, without], [before; 2], "{old}\n{added}\n{removed}\n{tool} {arguments}");
        }
    }
}
