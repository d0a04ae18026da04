//! What SQL does. The dialect is not known, so each one has a say, and the gravest reading counts.
//!
//! Statements are told from their words and not from a grammar: that takes linear time, and no database's own syntax
//! makes a statement unreadable.

mod changes;
mod database;
mod hazards;
mod kinds;
mod known;
mod statement;
mod tokens;

use std::collections::BTreeMap;

use changes::{changes, name_after};
pub use database::Database;
pub use kinds::sql_kinds;
use statement::Verdict;
pub use statement::{SqlKind, Statement};
use tokens::{Dialect, Kind, Token, tokens};

use crate::names::among;
use crate::word::{shown, unmarked};

/// Whether every database would read this as statements that change nothing and call only known functions.
pub fn sql_only_reads(sql: &str) -> bool {
    let statements = sql_statements(sql);
    !statements.is_empty() && statements.iter().all(|statement| statement.kind == SqlKind::Read)
}

pub fn sql_statements(sql: &str) -> Vec<Statement> {
    let (mut found, mut is_closed) = (BTreeMap::<usize, (Verdict, usize)>::new(), false);
    for &dialect in dialects_for(sql) {
        let (tokens, closes) = tokens(sql, dialect);
        is_closed |= closes;
        for statement in tokens.split(|token| token.is(b';')) {
            let (Some(first), Some(last)) = (statement.first(), statement.last()) else { continue };
            let verdict = judge(statement, sql, 0);
            // What begins with no word is a syntax error to this database, which another may well read.
            let is_noise = dialect != Dialect::Postgres
                && verdict.0 == SqlKind::Unknown
                && first.word().is_empty()
                && !first.is(b'(');
            if !is_noise && found.get(&first.range.start).is_none_or(|((kind, _), _)| verdict.0 > *kind) {
                found.insert(first.range.start, (verdict, last.range.end));
            }
        }
    }
    if !is_closed || sql.contains('\0') {
        let unread = ((SqlKind::Unknown, "runs SQL that cannot be read".into()), sql.len());
        if found.get(&0).is_none_or(|((kind, _), _)| *kind < SqlKind::Unknown) {
            found.insert(0, unread);
        }
    }
    let statement =
        |(start, ((kind, deed), end))| Statement { kind, text: unmarked(&sql[start..end]), deed, range: start..end };
    found.into_iter().map(statement).collect()
}

/// They all split plain text into the same words.
fn dialects_for(sql: &str) -> &'static [Dialect] {
    let is_plain = !sql.contains(['\\', '#', '$', '`', '[', '\r']) && !sql.contains("--") && !sql.contains("/*");
    if is_plain {
        &[Dialect::Postgres]
    } else {
        &[Dialect::Postgres, Dialect::MySql, Dialect::Sqlite, Dialect::SqlServer]
    }
}

fn judge(tokens: &[Token], sql: &str, depth: usize) -> Verdict {
    let start = tokens.iter().position(|token| !token.is(b'(')).unwrap_or(0);
    let word = |index: usize| tokens.get(start + index).map_or("", Token::word);
    let has = |wanted: &str| tokens.iter().any(|token| token.word() == wanted);
    let unknown = || (SqlKind::Unknown, "runs SQL whose effect cannot be told from its text".into());
    let own: Verdict = match word(0) {
        "explain" | "describe" | "desc" if !has("analyze") && !has("analyse") => {
            return unknown_function(tokens, sql, true).unwrap_or((SqlKind::Read, "reads".into()));
        }
        "select" | "with" | "values" | "table" | "from" | "show" | "explain" | "describe" | "desc" | "summarize" => {
            unknown_function(tokens, sql, false).unwrap_or((SqlKind::Read, "reads".into()))
        }
        "pragma" => pragma(&tokens[start + 1..]),
        "set" if among(word(1), "global persist password") => unknown(),
        "begin" | "start" | "commit" | "end" | "rollback" | "savepoint" | "release" | "set" | "reset" | "use"
        | "analyze" => unknown_function(tokens, sql, word(0) == "analyze")
            .unwrap_or((SqlKind::Session, "changes its own connection".into())),
        "copy" if has("stdout") && !has("program") => (SqlKind::Session, "exports rows".into()),
        "insert" | "replace" | "upsert" | "merge" | "copy" | "load" => {
            let into = tokens.iter().position(|token| among(token.word(), "into overwrite copy")).unwrap_or(start);
            let table = name_after(tokens, into, sql);
            if word(1) == "overwrite" {
                (SqlKind::Wipe, format!("replaces every row of {table}"))
            } else {
                (SqlKind::Write, format!("adds rows to {table}"))
            }
        }
        "update" | "delete" | "truncate" | "drop" => (SqlKind::Write, "changes data".into()),
        "create" if word(2) == "replace" && among(word(3), "table database schema") => {
            (SqlKind::Wipe, format!("replaces the {} {}", word(3), name_after(tokens, start + 3, sql)))
        }
        // The body of a routine or a trigger does not run now.
        "create" if has("trigger") || has("function") || has("procedure") || has("policy") => {
            return (SqlKind::Schema, "changes the schema".into());
        }
        "grant" | "revoke" => return (SqlKind::Schema, "changes who may do what".into()),
        "create" | "alter" | "rename" | "comment" | "reindex" | "vacuum" | "refresh" | "cluster" | "optimize" => {
            (SqlKind::Schema, "changes the schema".into())
        }
        "do" | "exec" | "execute" if depth == 0 => {
            let bodies = tokens
                .iter()
                .filter(|token| token.kind == Kind::Text)
                .map(|token| sql[token.range.clone()].trim_matches(['$', '\'']));
            let inner = |body: &str| {
                let tokens = self::tokens(body, Dialect::Postgres).0;
                tokens.split(|token| token.is(b';')).map(|statement| judge(statement, body, 1)).max()
            };
            bodies.filter_map(inner).max().filter(|(kind, _)| *kind == SqlKind::Wipe).unwrap_or_else(unknown)
        }
        _ => unknown(),
    };
    changes(tokens, sql).into_iter().fold(own, |gravest, next| if next.0 >= gravest.0 { next } else { gravest })
}

/// With `plans`, nothing but constant functions is run, so tables' column lists are let through.
fn unknown_function(tokens: &[Token], sql: &str, plans: bool) -> Option<Verdict> {
    let word = |at: Option<usize>| at.and_then(|at| tokens.get(at)).map_or("", Token::word);
    let is_sign = |at: Option<usize>, sign: u8| at.and_then(|at| tokens.get(at)).is_some_and(|token| token.is(sign));
    // Only after `DISTINCT ON (…)` or `TOP (…)` can a call follow a bracket. Elsewhere that is an alias.
    let has_prefix =
        tokens.windows(2).any(|pair| pair[0].word() == "top" || pair[0].word() == "distinct" && pair[1].word() == "on");
    let unknown = tokens.iter().enumerate().find(|&(at, token)| {
        let Some(name) = token.name() else {
            // SQLite takes a string for a table's name.
            return token.kind == Kind::Text && sql[token.range.clone()].to_lowercase().starts_with("'pragma_");
        };
        let before = at.checked_sub(1);
        if let Some(pragma) = name.strip_prefix("pragma_") {
            return !known::DESCRIBING_PRAGMAS.has(pragma) && !known::SETTING_PRAGMAS.has(pragma);
        }
        if !is_sign(Some(at + 1), b'(') {
            return name == "nextval";
        }
        if is_sign(before, b'.') {
            return word(at.checked_sub(2)) != "pg_catalog" || !known::FUNCTIONS.has(name);
        }
        let is_alias =
            word(before) == "as" || is_sign(before, b')') && !has_prefix && lists_columns(&tokens[at + 2..], false);
        let is_table = plans && among(word(before), "into table analyze") || lists_columns(&tokens[at + 2..], true);
        !(known::FUNCTIONS.has(name) || known::SYNTAX.has(token.word()) || is_alias || is_table)
    });
    let name = shown(&sql[unknown?.1.range.clone()]);
    Some((SqlKind::Unknown, format!("calls {name}, a function that may change data")))
}

/// Whether only names follow up to the closing bracket; and, with `defines`, then `AS (`, as in a `WITH`.
fn lists_columns(tokens: &[Token], defines: bool) -> bool {
    let length = tokens.iter().take_while(|token| token.name().is_some() || token.is(b',')).count();
    match &tokens[length..] {
        [close, word, open, query, ..] if defines => {
            close.is(b')') && word.word() == "as" && open.is(b'(') && among(query.word(), "select values with")
        }
        [close, ..] => !defines && close.is(b')'),
        [] => false,
    }
}

fn pragma(tokens: &[Token]) -> Verdict {
    let tokens = if tokens.get(1).is_some_and(|dot| dot.is(b'.')) { &tokens[2..] } else { tokens };
    let name = tokens.first().map_or("", Token::word);
    if known::DESCRIBING_PRAGMAS.has(name) && tokens.len() <= 4 || known::SETTING_PRAGMAS.has(name) && tokens.len() == 1
    {
        (SqlKind::Read, "reads".into())
    } else if among(name, "foreign_keys busy_timeout cache_size query_only temp_store") {
        (SqlKind::Session, "changes its own connection".into())
    } else {
        (SqlKind::Schema, "changes the settings".into())
    }
}
