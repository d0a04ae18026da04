use toolbooth_policy::READY;

use crate::booth::*;

/// Policy, decision, tool, arguments. The calls of one policy share its counters.
const CALLS: &str = r#"
loops allow repo.run_tests {}
loops deny delete_file {}
project-files allow write_file {"path": "/no/app/src/a.rs"}
project-files allow read_multiple_files {"paths": ["/no/app/a", "/no/app/.git/HEAD"]}
project-files allow list_allowed_directories {}
project-files deny read_text_file {"path": "/no/app-old/a"}
project-files deny read_text_file {"path": "/no/app/.env.local"}
project-files deny read_multiple_files {"paths": ["/no/app/a", "/no/app/tls/a.key"]}
project-files deny move_file {"source": "/no/app/.ssh", "destination": "/no/app/a"}
project-files deny move_file {"source": "/no/app/a", "destination": "/no/a"}
project-files deny edit_file {"path": "/no/app/.git/hooks/pre-commit"}
git allow git_commit {"repo_path": "/no/app", "message": "-"}
git deny git_status {"repo_path": "/no/other"}
git deny git_diff {"repo_path": "/no/app", "target": "--output=a"}
git deny git_rebase {"repo_path": "/no/app"}
git ask git_reset {"repo_path": "/no/app"}
github allow search_code {"q": "a"}
github allow push_files {"branch": "fix/typo"}
github ask push_files {"branch": "main"}
github ask merge_pull_request {"pull_number": 1}
read-only-sql allow read_query {"query": "SELECT * FROM t"}
read-only-sql allow describe_table {"table_name": "users"}
read-only-sql deny describe_table {"table_name": "t); DROP TABLE t"}
read-only-sql deny query {"sql": "COMMIT; DROP TABLE t"}
read-only-sql deny write_query {"query": "SELECT 1"}
shell allow run_command {"command": "git status && cargo test -p app"}
shell ask run_command {"command": "git status; make"}
shell allow run_command {"command": "git log --oneline -5; ls -la src"}
shell ask run_command {"command": "npm test -script-shell=./other.sh"}
shell ask run_command {"command": "npm test --prefix ../other"}
shell ask run_command {"command": "cargo test --manifest-path ../other/Cargo.toml"}
shell ask run_command {"command": "git diff --o'u'tput=a"}
shell ask run_command {"command": "npm test", "workdir": "/no/other"}
fetch allow fetch {"url": "https://en.wikipedia.org/wiki/Toll"}
fetch ask fetch {"url": "https://docs.rs.example.com/"}
payments allow create_refund {"amount": 5000}
payments ask create_refund {"amount": 45000}
payments limited create_refund {"amount": 45001}
payments deny create_refund {"payment_intent": "a"}
payments ask cancel_subscription {}
"#;

#[test]
fn ready_policies_allow_and_refuse_what_they_say() {
    for ready in READY {
        assert_eq!(parsed(ready.text).warnings, [], "{}", ready.name);
        let mut booth = Booth::new(ready.text);
        booth.project = vec!["/no/app".into()];
        let calls: Vec<_> = CALLS.lines().filter_map(|line| line.strip_prefix(ready.name)?.strip_prefix(' ')).collect();
        assert!(calls.len() >= 2, "{} is untested", ready.name);
        for call in calls {
            let [wanted, tool, arguments] = call.splitn(3, ' ').collect::<Vec<_>>()[..] else { panic!("{call}") };
            assert_eq!(booth.call(tool, arguments), wanted, "{} {call}", ready.name);
        }
    }
}

#[test]
fn each_loop_tool_stops_at_its_eleventh_call() {
    let mut booth = Booth::new(READY.iter().find(|ready| ready.name == "loops").unwrap().text);
    for tool in ["run_loop", "fix_loop", "start_loop", "run_closed_loop", "repo.run_tests"] {
        assert_eq!(booth.calls(tool, 11), "allow ".repeat(10) + "limited");
    }
}

#[test]
fn every_policy_in_the_folder_is_offered() {
    let files = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../../policies")).unwrap();
    assert_eq!(
        files.filter(|file| file.as_ref().unwrap().path().extension().is_some_and(|end| end == "jsonc")).count(),
        READY.len()
    );
}
