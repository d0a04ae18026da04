//! Finds the changes in a statement, and tells those to some rows from those to all.

use super::statement::{SqlKind, Verdict};
use super::tokens::{Kind, Token};
use crate::names::among;
use crate::word::shown;

/// The changes anywhere in a statement: in a `WITH`, or after another with no semicolon, as SQL Server allows.
pub fn changes(tokens: &[Token], sql: &str) -> Vec<Verdict> {
    // An `UPDATE` or `DELETE` that has met no `WHERE` yet: how deep in brackets it is, and its place in `found`.
    let (mut found, mut open, mut depth) = (Vec::<Verdict>::new(), Vec::<(usize, usize, usize)>::new(), 0usize);
    let is_read = among(
        tokens.iter().find(|token| !token.is(b'(')).map_or("", Token::word),
        "select with values table from show explain",
    );
    for (at, token) in tokens.iter().enumerate() {
        depth = (depth + usize::from(token.is(b'('))).saturating_sub(usize::from(token.is(b')')));
        while open.last().is_some_and(|&(own, ..)| own > depth) {
            open.pop();
        }
        let (before, next) = (at.checked_sub(1).map(|before| &tokens[before]), tokens.get(at + 1));
        let (previous, following) = (before.map_or("", Token::word), next.map_or("", Token::word));
        // A name in another database's quotes is no verb either.
        if token.word().is_empty() || before.is_some_and(|before| matches!(before.kind, Kind::Sign(b'.' | b'`' | b'[')))
        {
            continue;
        }
        // A column may have a verb's name, and then no name of its own follows it.
        let takes_a_name =
            next.is_some_and(|next| {
                next.name().is_some() || matches!(next.kind, Kind::Sign(b'[' | b'`' | b'#' | b'@' | 1..=4))
            }) && !among(following, "as is in and or not like between desc asc end then else where order group");
        let is_clause = among(previous, "on for do key then before after or of");
        match token.word() {
            "update" | "delete" if takes_a_name && !is_clause => {
                let verb = if token.word() == "update" { "changes" } else { "deletes" };
                open.push((depth, found.len(), at));
                found.push((SqlKind::Wipe, format!("{verb} every row of {}", name_after(tokens, at, sql))));
            }
            "where" | "limit" | "join" if !(token.word() == "where" && is_always_true(&tokens[at + 1..], sql)) => {
                if let Some((_, index, verb)) = open.pop_if(|(own, ..)| *own == depth) {
                    let deed = if tokens[verb].word() == "update" { "changes rows of" } else { "deletes rows from" };
                    found[index] = (SqlKind::Write, format!("{deed} {}", name_after(tokens, verb, sql)));
                }
            }
            "truncate" if takes_a_name => {
                found.push((SqlKind::Wipe, format!("deletes every row of {}", name_after(tokens, at, sql))))
            }
            "drop" if takes_a_name || following == "not" => found.push(dropped(tokens, at, sql)),
            "update" | "share" if is_read && among(previous, "for key in") => {
                found.push((SqlKind::Write, "locks rows".into()))
            }
            "insert" | "into" | "merge" if is_read && (takes_a_name || token.word() == "into") => {
                found.push((SqlKind::Write, "writes what it selects".into()));
            }
            "value" if previous == "next" && following == "for" => {
                found.push((SqlKind::Write, "advances a sequence".into()))
            }
            "create" if previous == "show" => {}
            "create" | "alter" | "grant" | "revoke" | "deny" | "exec" | "execute" | "dbcc" | "backup" | "restore"
            | "waitfor" | "enable" | "disable" | "writetext" | "updatetext"
                if is_read && takes_a_name && following != "from" =>
            {
                found.push((SqlKind::Unknown, "runs SQL that databases would read in different ways".into()));
            }
            "kill" | "shutdown" | "reconfigure" | "commit" | "rollback"
                if is_read && ends_a_value(before) && !is_followed_as_a_name(next) =>
            {
                found.push((SqlKind::Unknown, "runs SQL that databases would read in different ways".into()));
            }
            _ => {}
        }
    }
    found
}

/// Whether a statement could end here, so that the next word starts another.
fn ends_a_value(before: Option<&Token>) -> bool {
    before.is_some_and(|before| match &before.kind {
        Kind::Word(word) => !among(word, "select distinct by as where and or on from join not when then else"),
        Kind::Sign(sign) => *sign == b')',
        _ => true,
    })
}

fn is_followed_as_a_name(next: Option<&Token>) -> bool {
    next.is_some_and(|next| next.is(b',') || next.word() == "from")
}

fn dropped(tokens: &[Token], at: usize, sql: &str) -> Verdict {
    let what = tokens.get(at + 1).map_or("", Token::word);
    let holds_no_data = "index view materialized trigger function procedure constraint default not policy rule role \
        user type sequence extension foreign primary key check identity expression temporary event";
    let cascades = tokens[at..].iter().take(12).any(|token| token.word() == "cascade") && among(what, "type extension");
    if among(what, holds_no_data) && !cascades {
        (SqlKind::Schema, "changes the schema".into())
    } else if among(what, "table database schema column partition keyspace tablespace type extension") {
        (SqlKind::Wipe, format!("drops the {what} {}, with its data", name_after(tokens, at + 1, sql)))
    } else {
        (SqlKind::Wipe, format!("drops {}, with its data", name_after(tokens, at, sql)))
    }
}

/// `WHERE true`, `WHERE 1 = 1` or `WHERE id = id`, alone or before an `OR`.
fn is_always_true(condition: &[Token], sql: &str) -> bool {
    let ends = |token: &Token| token.is(b')') || among(token.word(), "returning or");
    let text = |token: &Token| &sql[token.range.clone()];
    match &condition[..condition.iter().take(5).position(ends).unwrap_or(condition.len())] {
        [only] => only.word() == "true" || only.kind == Kind::Number && text(only) != "0",
        [left, sign, right] if sign.is(b'=') => text(left) == text(right) && !text(left).contains(crate::word::is_mark),
        [left, sign, right] if sign.is(b'>') => left.word() == "id" && text(right) == "0",
        [id, is, not, null] => [id, is, not, null].map(Token::word) == ["id", "is", "not", "null"],
        _ => false,
    }
}

pub fn name_after(tokens: &[Token], at: usize, sql: &str) -> String {
    let filler = "from table only if exists or ignore replace low_priority";
    let mut rest = tokens.iter().skip(at + 1).take(12).skip_while(|token| among(token.word(), filler)).peekable();
    let Some(mut range) = rest.next().map(|first| first.range.clone()) else { return "a table".into() };
    while let Some(next) =
        rest.next_if(|next| next.range.start == range.end && !next.is(b'(') && !next.is(b',') && !next.is(b')'))
    {
        range.end = next.range.end;
    }
    shown(&sql[range].replace(['"', '`'], ""))
}
