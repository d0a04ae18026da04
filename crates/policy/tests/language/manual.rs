//! Runs the examples of `docs/policy.md`: each block is a policy, and the table after it its calls.
#![cfg(unix)]

use crate::booth::*;

const MANUAL: &str = include_str!("../../../../docs/policy.md");

#[test]
fn the_manuals_examples_decide_as_it_says() {
    let parts: Vec<&str> = MANUAL.split("```").skip(1).collect();
    assert!(!parts.is_empty());
    // The end-to-end tests run the blocks of commands.
    for example in parts.chunks(2).filter(|example| !example[0].starts_with("sh\n")) {
        let (_, policy) = example[0].split_once('\n').unwrap();
        assert_eq!(parsed(policy).warnings, []);
        let mut booth = Booth::new(policy);
        booth.project = vec!["/srv/app".into()];
        let (_, table) = example[1].split_once("| Tool | Arguments | Decision |").expect("an example without calls");
        for row in table.lines().skip(2).take_while(|line| line.starts_with('|')) {
            let cells: Vec<&str> = row.split('|').map(|cell| cell.trim().trim_matches('`')).collect();
            assert_eq!(booth.call(cells[1], cells[2]), cells[3], "{row}");
        }
    }
}

#[test]
fn the_manual_lists_every_ready_policy() {
    for ready in toolbooth_policy::READY {
        assert!(MANUAL.contains(&format!("\n| `{}` | `", ready.name)), "{}", ready.name);
    }
}
