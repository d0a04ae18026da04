//! No file makes a parser panic, a conversion stays valid, and an edit does what it says and can be undone.
#![no_main]

use toolbooth_policy::{Action, Control, Edit, EditError, List, Undo, edit, edit_all, loosenings, parse, to_json};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let Some((&choice, file)) = input.split_first() else { return };
    let parsed = match parse(file) {
        Ok(parsed) => parsed,
        Err(rejected) => return assert!(!rejected.to_string().is_empty()),
    };
    let json = to_json(&parsed);
    let converted = parse(json.as_bytes()).expect("a converted policy is valid");
    assert_eq!(loosenings(&parsed, &converted), [""; 0]);

    let file = if json == parsed.text { file } else { json.as_bytes() };
    let change = change(choice);
    let edited = match edit(file, &change) {
        Ok(edited) => edited,
        Err(EditError::Overruled(_) | EditError::NoEntry) => return,
        Err(error) => panic!("{change:?}: {error}"),
    };
    if let Edit::Tool { tool, control: control @ (Control::Hide | Control::Ask) } = &change {
        assert_eq!(parse(&edited).unwrap().policy.control(tool).control, *control);
    }
    assert_eq!(Undo::new(file, &edited).apply(&edited).unwrap(), file);

    // The same kind of edit on every tool, at once and one by one.
    let changes = [0, 10, 20].map(|tool| self::change(choice % 10 + tool));
    let one_by_one = changes.iter().try_fold(file.to_vec(), |file, change| edit(&file, change));
    let text = |edited: Result<Vec<u8>, EditError>| edited.ok().map(|bytes| parse(&bytes).unwrap().text);
    assert_eq!(text(edit_all(file, &changes)), text(one_by_one));
});

fn change(choice: u8) -> Edit {
    let tool = ["a", "b", "new \"é\""][usize::from(choice / 10 % 3)].to_owned();
    match choice % 10 {
        0 => Edit::Tool { tool, control: Control::Allow },
        1 => Edit::Tool { tool, control: Control::Limit { max: 3, seconds: 60 } },
        2 => Edit::Tool { tool, control: Control::Ask },
        3 => Edit::Tool { tool, control: Control::Deny { reason: Some("No.\n".into()) } },
        4 => Edit::Tool { tool, control: Control::Hide },
        5 => Edit::Unlist { tool },
        6 => Edit::Default(Action::Ask),
        7 => Edit::RemoveEntry { tool, list: List::DenyIf, index: 0 },
        kind => {
            let conditions = serde_json::json!([{"path": "args.x", "op": "eq", "value": 1}]);
            Edit::AddEntry { tool, list: if kind == 8 { List::AllowIf } else { List::DenyIf }, conditions }
        }
    }
}
