use toolbooth_effects::{SqlKind, sql_only_reads, sql_statements};

use crate::none_wrong;

#[test]
fn plain_reads_only_read() {
    let reads = [
        "TABLE t",
        "PRAGMA user_version",
        "pragma main.table_info('orders');",
        "SELECT * FROM pragma_table_info('orders')",
        "SELECT kill, t.update, \"delete\" FROM t WHERE kill > 2 ORDER BY kill",
        "SELECT count(*) FILTER (WHERE paid), round(avg(total)::numeric(10, 2), 1) FROM orders WHERE id IN (1, 2)",
        "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT rank() OVER (ORDER BY i) FROM n",
        "SELECT * FROM (VALUES (1)) AS v(a), generate_series(1, 3) g(n)",
        "SELECT replace(name, 'a', 'b'), truncate(1.5, 0) FROM t -- don't DROP TABLE t",
        "SELECT 'DELETE FROM t; it''s' /* DROP TABLE t */",
        "SELECT `order`, data->>'a', tags[1] FROM t WHERE id = $1",
        "SELECT data #>> '{a,b}' FROM t WHERE name ~ '\\d+'",
        "(SELECT 1) UNION (SELECT 2)",
        "SELECT pg_catalog.pg_get_indexdef(1)",
        "SHOW CREATE TABLE t",
        "DESCRIBE t",
        "EXPLAIN QUERY PLAN DELETE FROM t",
        "EXPLAIN (ANALYZE, BUFFERS) SELECT 1",
    ];
    none_wrong(reads.iter().filter(|sql| !sql_only_reads(sql)).map(|sql| format!("{sql}: {:?}", sql_statements(sql))));
}

#[test]
fn nothing_else_does() {
    let others = [
        "",
        "hello",
        "SELECT * FROM xpath_table('id', 'x', 't', '/a', 'true') AS t(id int)",
        "SELECT * FROM connectby('t', 'a', 'b', '1', 0) AS t(a int)",
        "SELECT heap_force_kill('t'::regclass, ARRAY['(0,1)']::tid[])",
        "SELECT pg_import_system_collations('pg_catalog')",
        "SELECT \"pg_read_file_old\" /**/ ('x', 0, 9)",
        "SELECT * FROM pragma_optimize",
        "SELECT * FROM 'pragma_optimize'",
        "SELECT mine.count(1)",
        "SELECT DISTINCT ON (a) f(a) FROM t",
        "SELECT nextval('s')",
        "(SELECT 1 INTO u) UNION SELECT 2",
        "SELECT * INTO copy FROM t",
        "SELECT 1 INTO OUTFILE '/tmp/x'",
        "SELECT * FROM t FOR UPDATE",
        "WITH gone AS (DELETE FROM t WHERE a RETURNING *) SELECT * FROM gone",
        "WITH new AS (SELECT 1) INSERT INTO t SELECT * FROM new",
        "EXPLAIN ANALYZE DELETE FROM t WHERE a",
        "SELECT 1; COMMIT; DROP TABLE t",
        "SELECT 1 DELETE FROM t",
        "SELECT 1DELETE FROM t",
        "SELECT 1 DELETE #t",
        "SELECT 1 KILL 52",
        "SELECT 1 SHUTDOWN",
        "SELECT 1 EXEC('x')",
        "SELECT 1 DISABLE TRIGGER ALL ON t",
        "SELECT 'a\\''; DROP TABLE t; -- '",
        "SELECT 'a\\'; DROP TABLE t; -- '",
        "SELECT 1 /*! ; DROP TABLE t */",
        "SELECT 1 /* /* */ ; DROP TABLE t; -- */",
        "SELECT 1 -- a\r; DROP TABLE t",
        "SELECT $a$'$a$; DROP TABLE t; --'",
        "SELECT 'unclosed",
        "PRAGMA user_version = 3",
        "PRAGMA journal_mode(off)",
        "SET ROLE admin",
        "BEGIN",
    ];
    none_wrong(others.iter().filter(|sql| sql_only_reads(sql)).map(|sql| (*sql).to_owned()));
}

#[test]
fn wipes_are_told_from_changes() {
    use SqlKind::{Schema, Unknown, Wipe, Write};
    let cases = [
        ("UPDATE orders SET n = 2 WHERE id = 1", Write, "changes rows of orders"),
        ("UPDATE public.\"Orders\" SET n = (SELECT 1 FROM t WHERE a)", Wipe, "changes every row of public.Orders"),
        ("delete from orders -- where id = 1", Wipe, "deletes every row of orders"),
        ("DELETE FROM orders WHERE true", Wipe, "deletes every row of orders"),
        ("DELETE FROM orders WHERE 1 = 1 AND id = 2", Write, "deletes rows from orders"),
        ("WITH a AS (DELETE FROM t RETURNING *) SELECT * FROM a WHERE b", Wipe, "deletes every row of t"),
        ("INSERT INTO t(a) VALUES (1) ON CONFLICT (a) DO UPDATE SET a = 2", Write, "adds rows to t"),
        ("INSERT INTO t VALUES (1) ON DUPLICATE KEY UPDATE a = 2", Write, "adds rows to t"),
        ("CREATE TABLE t (a int REFERENCES u ON DELETE CASCADE ON UPDATE CASCADE)", Schema, "changes the schema"),
        ("GRANT UPDATE ON t TO ann", Schema, "changes who may do what"),
        ("DROP INDEX i", Schema, "changes the schema"),
        ("ALTER TABLE t ALTER a DROP NOT NULL", Schema, "changes the schema"),
        ("ALTER TABLE t DROP a", Wipe, "drops a, with its data"),
        ("DROP TABLE IF EXISTS orders", Wipe, "drops the table orders, with its data"),
        ("TRUNCATE TABLE orders", Wipe, "deletes every row of orders"),
        ("DO $$ BEGIN DELETE FROM t; END $$", Wipe, "deletes every row of t"),
        ("CALL tidy()", Unknown, "runs SQL whose effect cannot be told from its text"),
    ];
    none_wrong(cases.into_iter().filter_map(|(sql, kind, deed)| {
        let gravest = sql_statements(sql).into_iter().max_by_key(|statement| statement.kind).unwrap();
        ((gravest.kind, gravest.deed.as_str()) != (kind, deed)).then(|| format!("{gravest:?}"))
    }));
}
