use serde_json::{Value, json};
use toolbooth_policy::{shell_commands, sql_kinds};

use crate::booth::*;

/// Values are JSON, separated by ` | `.
#[track_caller]
fn values(path: &str, op: &str, value: Value, lists: [&str; 3]) {
    let lists = lists.map(|list| list.split(" | ").filter(|v| !v.is_empty()).map(str::to_owned).collect::<Vec<_>>());
    sorts(|_| {}, when(path, op, value), lists.each_ref().map(Vec::as_slice));
}

#[track_caller]
fn texts(op: &str, value: Value, lists: [&[&str]; 3]) {
    sorts(|_| {}, when("x", op, value), lists.map(strings).each_ref().map(Vec::as_slice));
}

#[test]
fn equality_compares_numbers_by_value_and_the_rest_as_printed() {
    values(
        "x",
        "eq",
        json!(5),
        [r#"5 | 5.0 | 50e-1 | "5""#, r#"6 | -5 | "5.0" | null | [5]"#, "5.00000000000000000001"],
    );
    values("x", "eq", json!("true"), [r#"true | "tru\u0065""#, r#""True" | 1"#, r#""\ud800""#]);
    values("x", "eq", json!(0), ["0 | -0 | 0e9", "1e-9", "1e-999"]);
    values("x", "eq", json!({"b": [1, null], "a": 2}), [r#"{"a": 2.0, "b": [1, null]}"#, r#"{"a": 2}"#, ""]);
    values("x", "eq", json!(9007199254740993u64), ["9007199254740993", "1", "9007199254740992"]);
    values("x", "in", json!(["1000000", "7"]), [r#"7 | "1000000""#, "8", "1000000"]);
    values("x", "not_in", json!(["a"]), [r#""A" | null | {}"#, r#""a""#, ""]);
    values("x", "neq", json!(null), ["0", "null", ""]);
}

#[test]
fn comparisons_take_numbers_only() {
    let unclear = r#""1" | null | true | [1] | 4.99999999999999999999"#;
    values(
        "x",
        "lt",
        json!(5),
        ["4.999 | -1e400 | 1e-99999999999999999999", "5 | 0.5e1 | 1e99999999999999999999", unclear],
    );
    values("x", "gte", json!(-1.5), ["-1.5 | -1 | 0", "-1.51 | -15", ""]);
}

#[test]
fn contains_and_exists() {
    values("x", "contains", json!("b"), [r#""abc" | ["a", "b"]"#, r#""B" | ["abc"] | []"#, "1 | null | {}"]);
    values("x.y", "exists", json!(false), [r#"{} | {"y": null} | 3"#, r#"{"y": false}"#, r#"{"Y": 1}"#]);
}

#[test]
fn a_key_in_another_case_cannot_be_judged() {
    let unclear = r#"{"Task": 1} | {"task": 1, "TASK": 2} | {"taſk": 1} | {"tas\u212a": 1}"#;
    values("x.task", "eq", json!(1), [r#"{"t\u0061sk": 1}"#, r#"{"tasks": 1}"#, unclear]);
    let mut booth = Booth::of(json!({ "deny_if": when("x", "eq", json!(1)) }));
    assert_eq!(
        [r#"{"X": 1}"#, "[1]", "{", "", "null"].map(|a| booth.call("a", a)),
        ["deny", "deny", "deny", "allow", "allow"]
    );
}

#[test]
fn all_items_must_pass_and_any_item_refuses() {
    values("x.*", "lt", json!(10), ["[1, 2]", "[] | [10, 11]", r#"[1, 20] | [20, "2"] | 1 | {"a": 1}"#]);
    values("x.*.n.*", "eq", json!(1), [r#"[{"n": [1]}, {"n": [1, 1]}]"#, r#"[{"n": []}, {}]"#, r#"[{"n": [1]}, {}]"#]);
}

#[test]
fn patterns_are_re2() {
    for (pattern, found, missed) in [
        (r"^\d\w\s$", "1_ ", "٣é\u{a0}"),
        (r"^[\d\s]\D\W\S$", "1٣é\u{b}", "٣٣é\u{b}"),
        (r"\bcat\b", "écaté", "scat"),
        (r"a\Bb", "ab", "a b"),
        (r"^\Qa.b[\E+$", "a.b[[", "axb["),
        (r"^a{,2}{x}b{2}$", "a{,2}{x}bb", "aabb"),
        (r"^[a&&b[~~]+$", "a&b[~", "c"),
        (r"^[]\w-.]+$", "]a-.", ","),
        (r"^[^[:alpha:]+--]$", "1", ","),
        (r"^\<\101\x42\x{43}\>$", "<ABC>", "ABC"),
        (r"^\p{^Greek}\pL(?i)x$", "aλX", "λλX"),
        (r"^ok$", "ok", "ok\n"),
    ] {
        texts("regex", json!(pattern), [&[found], &[missed], &[]]);
    }
}

#[test]
fn hosts_are_parsed() {
    let listed = [
        "http://localhost:3000/a",
        "HTTPS://API.Example.COM./a b?c=\\",
        "https://user:pw@a.b.example.com",
        "http://127.1/",
        "http://0x7f000001/",
        "http://[::ffff:127.0.0.1]/",
        "http://[0::1]:80",
        "https://xn--bcher-kva.test",
        "postgres://LOCALHOST/db",
    ];
    let others = [
        "https://example.com/",
        "https://a.example.com.test/",
        "https://notexample.com",
        "https://localhost@other.test/",
        "https://other.test/?a.example.com",
        "https://other.test#@localhost",
        "https://a.localhost",
    ];
    let unclear = [
        "",
        "localhost",
        "localhost:3000",
        "//localhost",
        "http:localhost",
        "http:///localhost",
        " http://localhost",
        "http://localhost\\@other.test",
        "http://local\thost",
        "http://a@b@localhost",
        "http://%6cocalhost",
        "file://a.example.com/etc/passwd",
        "javascript://localhost/%0aalert(1)",
        "view-source:http://localhost",
        "http:other.test/://localhost",
        "mongodb://other.test,a.example.com/",
    ];
    texts(
        "host_in",
        json!(["localhost", "*.example.com", "127.0.0.1", "::1", "bücher.test"]),
        [&listed, &others, &unclear],
    );
}

#[test]
fn sql_is_judged_by_its_effect() {
    let reads = [
        "select 'drop table t; --' from t -- delete",
        "SELECT 1; SELECT 2;",
        "WITH a AS (SELECT 1) SELECT * FROM a UNION SELECT 2",
        "EXPLAIN DELETE FROM t",
        "EXPLAIN ANALYZE SELECT 1",
        "EXPLAIN QUERY PLAN SELECT 1",
        "SHOW TABLES",
        "DESCRIBE t",
        "VALUES (1)",
        "SELECT `update`, \"delete\" FROM `t` LIMIT 1, 2",
        "SELECT TOP 3 [name] FROM t",
        "SELECT a::text, b->>'c' FROM t WHERE d = $1",
        "SELECT count(*) OVER (PARTITION BY a), replace(b, 'x', 'y'), created_at, ts_status FROM t WHERE e = ?",
        "PRAGMA table_info(users);",
        "SELECT * FROM t WHERE a IN (SELECT a FROM u WHERE b IN (SELECT b FROM v WHERE c = (SELECT max(coalesce(c, (1 + 2))) FROM w)))",
        "SELECT 'it''s', 'C:\\dir' /* ; drop table t */ FROM t\r\n",
    ];
    let changes = [
        "delete from t",
        "INSERT INTO t SELECT * FROM u",
        "REPLACE INTO t VALUES (1)",
        "DROP TABLE t",
        "TRUNCATE t",
        "SELECT * INTO u FROM t",
        "WITH d AS (DELETE FROM t RETURNING *) SELECT * FROM d",
        "WITH a AS (SELECT 1) UPDATE t SET b = 1",
        "EXPLAIN ANALYZE DELETE FROM t",
        "EXPLAIN (ANALYZE, BUFFERS) UPDATE t SET a = 1",
        "SELECT nextval('s')",
        "CREATE TABLE u AS SELECT 1",
        "GRANT ALL ON t TO u",
        "COMMIT",
        "(SELECT 1 INTO u) UNION SELECT 2",
    ];
    let unclear_or_mixed = [
        "",
        " ; -- nothing",
        "SELEC 1",
        "SELECT 1; DROP TABLE t",
        "EXPLAIN SELECT 1; DELETE FROM t",
        "CALL p()",
        "SET a = 1",
        "PRAGMA user_version = 2",
        "COPY t TO '/tmp/a'",
        "ATTACH 'a.db' AS a",
        "SELECT pg_catalog.pg_terminate_backend(1)",
        "SELECT * FROM dblink_exec('drop table t')",
        "SELECT 1 /*! ; DROP TABLE t */",
        "SELECT 'a\\'; DROP TABLE t; --'",
        "SELECT 'a\\'; DO $$ x $$; --'",
        "SELECT 1 /* /* */; DROP TABLE t; -- */",
        "SELECT 1 --\r; DROP TABLE t",
        "SELECT 1 DELETE FROM t",
        "SELECT ARRAY[pg_cancel_backend(1)]",
        "SELECT 1 END; DROP TABLE t",
        "PRAGMA table_info(t); DROP TABLE t",
    ];
    texts("sql_is", json!(["read"]), [&reads, &changes, &unclear_or_mixed]);
    for sql in [
        "SELECT * FROM t INTO OUTFILE '/tmp/a'",
        "SELECT * FROM t FOR UPDATE",
        "SELECT U&\"\\0070g_cancel_backend\"(1)",
    ] {
        assert_ne!(sql_kinds(sql), Ok(vec![toolbooth_policy::SqlKind::Read]), "{sql}");
    }
    texts(
        "sql_is",
        json!(["write"]),
        [&["BEGIN; UPDATE t SET a = (SELECT 1); COMMIT"], &["SELECT 1", "ALTER TABLE t ADD a int"], &["TRUNCATE t"]],
    );
}

#[test]
#[cfg(unix)]
fn every_command_of_a_line_is_judged() {
    let listed = [
        "git status",
        "  git  'status' -s\n",
        "g\\it \"sta\"tus",
        "git \\\nstatus",
        "cargo test -p a && git status || git status | cargo test &",
        "(git status; { cargo test; })",
        "if git status; then cargo test; fi",
        "git status # it's $(fine); make",
        "! git status",
        "cargo test 'a; $(b) > *' \"c; \\$d\" HEAD~1 HEAD@{1} A=b é",
    ];
    let others = ["make", "git statusx", "git", "'git status'", "git log status", "echo git status", "sudo make"];
    let unclear_or_mixed = [
        "",
        "# only",
        "git status; make",
        "git status\nmake",
        "git status & make",
        "git status | sh",
        "git status a#b; make",
        "git status '",
        "git status $(make)",
        "git status \"`make`\"",
        "git status $A",
        "git status $'a'",
        "git status *",
        "git status ~",
        "git status {a,b}",
        "git status a[bc]",
        "git status > a",
        "git status 2>&1",
        "git status <(make)",
        "git status <<A\nA",
        "git status |& cargo test",
        "A=b git status",
        "A=b; git status",
        "export A=b",
        "f() { git status; }",
        "for a in b; do git status; done",
        "((a))",
        "git status\rmake",
        "/tmp/git status",
        "git -c core.pager=make status",
        "sudo git status",
        "sh -c 'git status'",
        "if git status; then make; fi",
        "git status \\\\\nmake",
        "git status # \\\nmake",
        "git status ''#; make",
    ];
    texts("command_is", json!(["git status", "cargo test"]), [&listed, &others, &unclear_or_mixed]);
}

/// Runs on a small stack. A parser that overflowed it or took exponential time would never return.
#[test]
fn long_and_nested_input_is_survived() {
    let work = || {
        for piece in
            ["(", "{ ", "$(", "\"${a:-", "if ", "! ", "a[", "a | ", "[[ ", "case a in a) ", "coproc ", "time ", "f() "]
        {
            assert!(shell_commands(&(piece.repeat(2000) + "&& &&")).is_err(), "{piece}");
            assert!(shell_commands(&(piece.repeat(8) + "&& &&")).is_err(), "{piece}");
        }
        for piece in [
            "(",
            "NOT ",
            "CASE ",
            "CASE WHEN ",
            "CAST(",
            "POSITION(",
            "INTERVAL ",
            "ARRAY[",
            "- ",
            "(SELECT ",
            "* FROM (",
            "a.",
            "a(",
            "IF(",
            "CEIL(",
            "SUBSTRING(",
            "current_time(",
            "CONVERT(",
            "PRIOR ",
            "{a:",
            "a -> ",
            "DATE ",
            "1 FROM a JOIN ",
            "TRIM(",
            "NOT(",
            "a[",
        ] {
            for count in [11, 30, 2000] {
                assert!(sql_kinds(&format!("SELECT {} 1 1 )(", piece.repeat(count))).is_err(), "{piece}");
            }
        }
        for piece in ["+1", " UNION SELECT 1"] {
            assert!(sql_kinds(&format!("SELECT 1{}", piece.repeat(65_000 / piece.len()))).is_ok());
        }
        assert!(sql_kinds(&format!("CREATE VIEW v AS SELECT 1{}", " UNION SELECT 1".repeat(4000))).is_ok());
    };
    std::thread::Builder::new().stack_size(256 << 10).spawn(work).unwrap().join().unwrap();
}

#[test]
fn a_list_holds_no_more_sql_or_shell_than_one_text_may() {
    for (op, listed, item) in [("sql_is", "read", "SELECT 1"), ("command_is", "ls", "ls")] {
        let long = format!("{item} {}", " ".repeat(30_000));
        let lists =
            |counts: [usize; 2]| [json!(vec![item; counts[0]]).to_string(), json!(vec![&long; counts[1]]).to_string()];
        let mut booth = Booth::of(json!({ "require": when("x.*", op, json!([listed])) }));
        let mut call = |list: String| booth.call("a", format!(r#"{{"x": {list}}}"#));
        assert_eq!([lists([1024, 2]).map(&mut call), lists([1025, 3]).map(&mut call)], [["allow"; 2], ["deny"; 2]]);
    }
    // What lies past the bound counts against the call, like anything that cannot be judged.
    let mut booth = Booth::of(json!({ "deny_if": when("x.*", "command_is", json!(["rm"])) }));
    assert_eq!([1024, 1025].map(|count| booth.call("a", json!({ "x": vec!["ls"; count] }))), ["allow", "deny"]);
}

#[test]
fn sql_that_is_both_long_and_deep_is_not_parsed() {
    let nested = |depth, items| format!("SELECT {}{}1{}", "abs(".repeat(depth), "1,".repeat(items), ")".repeat(depth));
    assert!(sql_kinds(&nested(1, 5000)).is_ok() && sql_kinds(&nested(11, 1)).is_ok());
    assert_eq!(sql_kinds(&nested(11, 5000)), Err("it is too long or too deeply nested"));
}

#[test]
fn every_kind_in_a_statement_counts() {
    use toolbooth_policy::SqlKind::{Read, Schema, Write};
    for (sql, kinds) in [
        ("# note\nSELECT 1", &[Read][..]),
        ("WITH n AS (INSERT INTO t (a) VALUES (1) RETURNING *) SELECT * FROM n", &[Write]),
        ("INSERT INTO backup VALUES (mine(1)) ON CONFLICT (a) DO UPDATE SET b = 1", &[Write]),
        ("SELECT * FROM t FOR UPDATE", &[Write]),
        ("START TRANSACTION READ ONLY; ROLLBACK TO a", &[Write]),
        ("CREATE TABLE t (a int REFERENCES u ON DELETE CASCADE)", &[Schema]),
        ("GRANT SELECT, DELETE ON t TO u", &[Schema]),
        ("UPDATE t SET a = 1 CREATE TABLE u (a int)", &[Write, Schema]),
        ("CREATE TABLE policy (a int) DELETE FROM t", &[Write, Schema]),
        ("SELECT * INTO u FROM t", &[Write, Schema]),
        ("INSERT INTO t VALUES (dblink_exec('drop table u'))", &[]),
        ("UPDATE t SET a = 1 EXEC p", &[]),
        ("BEGIN p; END", &[]),
        ("DO $$ BEGIN DELETE FROM t; END $$", &[]),
        ("SELECT 1;\n.shell make", &[]),
        ("VACUUM INTO '/tmp/a'", &[]),
    ] {
        assert_eq!(sql_kinds(sql).unwrap_or_default(), kinds, "{sql}");
    }
}

#[test]
fn a_line_break_hides_no_substitution_or_keyword() {
    for line in ["echo \"$\\\n(make)\"", "!\\\n make", "A\\\n=b make"] {
        assert!(shell_commands(line).is_err(), "{line}");
    }
}
