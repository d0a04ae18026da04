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
        (
            set("loop", limit),
            r#""limits": [{ "counter": "n", "window": "minute", "max": 10 }]"#,
            r#""rate_limit": { "max": 5, "window": 30, "scope": "grant" }"#,
        ),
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
