//! Whether SQL reads, changes rows or changes the schema, for a rule that must be sure. One statement may do both.

use super::known::REACHING;
use super::statement::SqlKind::{self, Read, Schema, Unknown, Write};
use super::tokens::{Dialect, Kind, Token, tokens};
use super::{dialects_for, judge};
use crate::names::among;

const MAX_BYTES: usize = 64 * 1024;
const MAX_BRACKETS: usize = 12;
/// Each token counts once, and once more for each bracket around it.
const MAX_WEIGHT: usize = 96 * 1024;
const WEIGHT_PER_BYTE: usize = 4;

const NOT_SQL: &str = "it does not parse as SQL";
const TWO_WAYS: &str = "databases would read it in different ways";
const UNKNOWN_EFFECT: &str = "its effect cannot be told from its text";
const TOO_COMPLEX: &str = "it is too long or too deeply nested";

const OF_TRANSACTIONS: &str = "begin start commit end transaction tran work deferred immediate exclusive isolation \
    level serializable repeatable read committed uncommitted only write not deferrable and no chain";

/// Which of `Read`, `Write` and `Schema` some database would do, each once, or why that cannot be known.
pub fn sql_kinds(sql: &str) -> Result<Vec<SqlKind>, &'static str> {
    if sql.len() > MAX_BYTES {
        return Err(TOO_COMPLEX);
    }
    // MySQL runs what is inside these comments, and only some databases end a comment at a lone CR.
    if sql.contains("/*!") || sql.contains("/*M!") || sql.replace("\r\n", "").contains(['\r', '\0']) {
        return Err(TWO_WAYS);
    }
    let (mut kinds, mut is_whole) = (Vec::new(), false);
    for &dialect in dialects_for(sql) {
        let (tokens, closes) = tokens(sql, dialect);
        is_whole |= is_balanced(&tokens, MAX_WEIGHT.min(WEIGHT_PER_BYTE * sql.len().max(64)))? && closes;
        for statement in tokens.split(|token| token.is(b';')) {
            let Some(first) = statement.first() else { continue };
            // It is a syntax error to this database, and a comment or a string to another.
            let is_noise =
                first.word().is_empty() && !first.is(b'(') && (dialect != Dialect::Postgres || first.is(b'#'));
            match judge(statement, sql, 0).0 {
                Unknown if is_noise => {}
                _ if statement.iter().filter_map(Token::name).any(|name| REACHING.has(name)) => {
                    return Err(UNKNOWN_EFFECT);
                }
                Read => kinds.push(Read),
                gravest => kinds.extend(changes_of(statement, gravest)?),
            }
        }
    }
    kinds.sort_unstable();
    kinds.dedup();
    if is_whole && !kinds.is_empty() { Ok(kinds) } else { Err(NOT_SQL) }
}

fn is_balanced(tokens: &[Token], mut room: usize) -> Result<bool, &'static str> {
    let mut depth = 0usize;
    for token in tokens {
        let Some(now) = (depth + usize::from(token.is(b'('))).checked_sub(usize::from(token.is(b')'))) else {
            return Ok(false);
        };
        depth = now;
        room = room.checked_sub(1 + depth).filter(|_| depth <= MAX_BRACKETS).ok_or(TOO_COMPLEX)?;
    }
    Ok(depth == 0)
}

/// SQL Server needs no semicolon before a statement, so every word is looked at.
fn changes_of(tokens: &[Token], gravest: SqlKind) -> Result<Vec<SqlKind>, &'static str> {
    let first = tokens.iter().find(|token| !token.is(b'(')).map_or("", Token::word);
    let is_query = among(first, "select values table from with explain");
    let is_of_transactions = |token: &Token| token.is(b',') || among(token.word(), OF_TRANSACTIONS);
    let mut kinds = match first {
        _ if is_query => Vec::new(),
        "insert" | "replace" | "merge" | "update" | "delete" => vec![Write],
        "create" | "alter" | "drop" | "rename" | "comment" | "grant" | "revoke" => vec![Schema],
        "truncate" => vec![Write, Schema],
        // A `COMMIT` ends the read-only transaction that a server may have put around the query.
        "rollback" | "savepoint" | "release" => vec![Write],
        _ if tokens.iter().all(is_of_transactions) => vec![Write],
        _ => return Err(UNKNOWN_EFFECT),
    };
    // The rights that are granted have the names of verbs.
    let rights = tokens.iter().take_while(|token| among(first, "grant revoke") && !among(token.word(), "on to from"));
    for at in rights.count().max(1)..tokens.len() {
        let (before, token, next) = (&tokens[at - 1], &tokens[at], tokens.get(at + 1));
        let following = next.map_or("", Token::word);
        match token.name().unwrap_or_default() {
            "nextval" | "setval" => kinds.push(Write),
            // A backslash may spell any name, as in PostgreSQL's `U&"\0070g_…"`.
            name if name.contains('\\') => return Err(UNKNOWN_EFFECT),
            _ => {}
        }
        let more: &[_] = match token.word() {
            _ if matches!(before.kind, Kind::Sign(b'.' | b'`' | b'[')) => continue,
            "into" if is_query && !among(before.word(), "insert merge replace ignore") => {
                kinds.extend([Write, Schema]);
                continue;
            }
            "insert" | "update" | "delete" | "truncate" | "commit"
                if among(before.word(), "on for key before after or of") =>
            {
                continue;
            }
            "insert" | "update" | "delete" | "merge" | "commit" | "rollback" => &[Write],
            "truncate" if next.is_some_and(|next| !next.is(b'(')) => &[Write, Schema],
            "create" | "alter" | "drop" | "grant" | "revoke" | "deny" => &[Schema],
            "execute" if first == "create" && among(following, "function procedure") => continue,
            "exec" | "execute" | "shutdown" | "kill" | "reconfigure" | "dbcc" => return Err(TWO_WAYS),
            "backup" | "restore" if among(following, "database log") => return Err(TWO_WAYS),
            "enable" | "disable" if following == "trigger" => &[Schema],
            _ => continue,
        };
        // `SELECT 1 DELETE FROM t` names a column in one database and empties a table in another.
        if is_query && !among(first, "with explain") {
            return Err(TWO_WAYS);
        }
        kinds.extend(more);
    }
    match gravest {
        _ if !kinds.is_empty() => Ok(kinds),
        // It locks rows.
        Write => Ok(vec![Write]),
        _ => Err(UNKNOWN_EFFECT),
    }
}
