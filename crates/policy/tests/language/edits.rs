use toolbooth_policy::*;

use crate::dialects::{YAML, as_saved};

pub const FILE: &str = r#"// Mine.
{
  "version": "1",
  "default": "ask", // for now
  "hide": ["wipe"],
  "tools": {
    // Reads are fine.
    "read": {},
    "loop": { "limits": [{ "counter": "n", "window": "minute", "max": 10 }] },
    "pay": { "deny_if": [{ "conditions": [], "on_deny": "No." }] },
    "push": {
      "action": "ask", // always
      "deny_if": [{ "conditions": [{ "path": "args.force", "op": "eq", "value": true }] }]
    } // last
  }
}
"#;

pub fn set(tool: &str, control: Control) -> Edit {
    Edit::Tool { tool: tool.into(), control }
}

#[test]
fn an_edit_changes_its_own_span_in_any_encoding() {
    let limit = Control::Limit { max: 5, seconds: 30 };
    for (change, old, new) in [
        (Edit::Default(Action::Deny), r#""ask", // for"#, r#""deny", // for"#),
        (
            set("read", Control::Deny { reason: Some("\"é\"".into()) }),
            r#""read": {}"#,
            r#""read": { "action": "deny", "reason": "\"é\"" }"#,
        ),
        (set("read", Control::Hide), r#"["wipe"]"#, r#"["wipe", "read"]"#),
        (set("new", Control::Ask), "} // last", "}, // last\n    \"new\": { \"action\": \"ask\" }"),
        (set("loop", limit), r#""window": "minute", "max": 10"#, r#""window": 30, "max": 5"#),
        (set("pay", Control::Allow), r#"{ "deny_if": [{ "conditions": [], "on_deny": "No." }] }"#, "{}"),
        (set("push", Control::Allow), r#""action": "ask", // always"#, "// always"),
        (Edit::Unlist { tool: "read".into() }, "    \"read\": {},\n", ""),
    ] {
        let wanted = FILE.replace(old, new);
        assert_eq!(String::from_utf8(edit(FILE.as_bytes(), &change).unwrap()).unwrap(), wanted);
        for (file, wanted) in as_saved(FILE).iter().zip(as_saved(&wanted)) {
            assert_eq!(edit(file, &change).unwrap(), wanted, "{change:?}");
        }
    }
}

#[test]
fn many_edits_at_once_give_what_one_after_another_does() {
    let tools = ["new", "wipe", "push", "read", "a\"/é", "pay", "loop", "newer"];
    let denial = Control::Deny { reason: Some("No.".into()) };
    let controls = [Control::Hide, Control::Limit { max: 5, seconds: 30 }, Control::Ask, denial, Control::Allow];
    let set_all = |control: &Control| tools.map(|tool| set(tool, control.clone())).to_vec();
    let mixed = tools.iter().zip(controls.iter().cycle()).map(|(tool, control)| set(tool, control.clone()));
    let mut batches: Vec<_> = controls.iter().map(set_all).collect();
    batches.push(mixed.collect());
    // The same tools again, with a change of the default in between.
    batches.push([batches.concat(), vec![Edit::Default(Action::Deny)], set_all(&Control::Ask)].concat());
    let spread = FILE.replace(r#"["wipe"]"#, "[\n    \"wipe\", // gone\n    \"pay\",\n  ]").replace('\n', "\r\n");
    for file in [FILE, &spread, r#"{"version":"1","default":"deny","hide":[],"tools":{}}"#] {
        for edits in &batches {
            let one_by_one = edits.iter().fold(file.as_bytes().to_vec(), |file, change| edit(&file, change).unwrap());
            let at_once = edit_all(file.as_bytes(), edits).unwrap();
            assert_eq!(String::from_utf8(at_once).unwrap(), String::from_utf8(one_by_one).unwrap());
        }
    }
    let refused = edit_all(FILE.as_bytes(), &[set("a", Control::Ask), set("*", Control::Ask)]);
    assert!(matches!(refused, Err(EditError::Star)));
}

#[test]
fn a_limits_new_numbers_leave_the_rest_of_it() {
    let file = |rule: &str| format!(r#"{{ "version": "1", "default": "ask", "tools": {{ "a": {{ {rule} }} }} }}"#);
    for (old, seconds, new) in [
        (r#""rate_limit": { "max": 9, "window": 60 }"#, 60, r#""rate_limit": { "max": 5, "window": 60 }"#),
        (
            r#""rate_limit": { "max": 9, "window": "hour", "scope": "server", "exceeded": "ask" }"#,
            3600,
            r#""rate_limit": { "max": 5, "window": "hour", "scope": "server", "exceeded": "ask" }"#,
        ),
        (r#""rate_limit": "9/hour""#, 86_400, r#""rate_limit": "5/day""#),
        (r#""rate_limit": "9/hour""#, 600, r#""rate_limit": { "max": 5, "window": 600, "scope": "grant" }"#),
    ] {
        let edited = edit(file(old).as_bytes(), &set("a", Control::Limit { max: 5, seconds })).unwrap();
        assert_eq!(String::from_utf8(edited).unwrap(), file(new));
    }
}

#[test]
fn an_edit_is_taken_back_around_a_later_one_but_never_through_it() {
    let later = |file: &[u8]| {
        String::from_utf8_lossy(file).replace("for now", "for good").replace(r#""max": 10"#, r#""max": 11"#)
    };
    for change in [
        set("read", Control::Ask),
        set("read", Control::Hide),
        set("wipe", Control::Allow),
        set("new", Control::Ask),
        Edit::Default(Action::Deny),
    ] {
        let after = edit(FILE.as_bytes(), &change).unwrap();
        let reverted = revert(FILE.as_bytes(), &after, later(&after).as_bytes()).unwrap();
        assert_eq!(String::from_utf8(reverted).unwrap(), later(FILE.as_bytes()), "{change:?}");
    }
    let after = edit(FILE.as_bytes(), &set("loop", Control::Hide)).unwrap();
    let after = edit(&after, &set("loop", Control::Limit { max: 10, seconds: 3600 })).unwrap();
    assert!(matches!(revert(FILE.as_bytes(), &after, later(&after).as_bytes()), Err(EditError::Changed)));
}

#[test]
fn the_control_shows_each_kind_of_rule() {
    let policy = parse(FILE.as_bytes()).unwrap().policy;
    for (tool, control, listed, custom) in [
        ("read", Control::Allow, true, false),
        ("loop", Control::Limit { max: 10, seconds: 60 }, true, false),
        ("pay", Control::Deny { reason: Some("No.".into()) }, true, false),
        ("push", Control::Ask, true, true),
        ("wipe", Control::Hide, true, false),
        ("other", Control::Ask, false, false),
    ] {
        assert_eq!(policy.control(tool), ToolControl { control, listed, custom });
    }
}

#[test]
fn an_edit_that_cannot_work_is_refused() {
    let refused = |file: &str, change| edit(file.as_bytes(), &change).unwrap_err();
    assert!(matches!(refused(YAML, set("a", Control::Ask)), EditError::Yaml));
    assert!(matches!(refused("{", set("a", Control::Ask)), EditError::Broken(_)));
    assert!(matches!(refused(FILE, set("a", Control::Limit { max: 0, seconds: 1 })), EditError::Invalid(_)));
    assert!(matches!(refused(FILE, set("*", Control::Hide)), EditError::Star));
    assert!(matches!(refused(&FILE.replace("wipe", "*"), set("a", Control::Allow)), EditError::Overruled("hide")));
    let edited = edit(FILE.as_bytes(), &set("a", Control::Ask)).unwrap();
    assert!(matches!(Undo::new(FILE.as_bytes(), &edited).apply(FILE.as_bytes()), Err(EditError::Changed)));
}
