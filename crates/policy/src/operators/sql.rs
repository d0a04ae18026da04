//! `sql_is`: what a piece of SQL does. The database's dialect is unknown, so every dialect that can
//! read the text has a say.

use std::collections::HashSet;
use std::ops::ControlFlow;
use std::sync::LazyLock;

use sqlparser::ast::{Ident, Query, Select, Statement, Visit, Visitor};
use sqlparser::dialect::{Dialect, GenericDialect, MsSqlDialect, MySqlDialect, PostgreSqlDialect, SQLiteDialect};
use sqlparser::parser::Parser;
use sqlparser::tokenizer::{Location, Token, TokenWithSpan, Tokenizer};
use toolbooth_effects::{SqlKind as Effect, sql_statements};

const MAX_BYTES: usize = 64 * 1024;
/// The parser backtracks, so its time grows quickly with nesting.
const MAX_RECURSION: usize = 32;
const MAX_BRACKETS: usize = 12;
/// It may read a token again for each bracket around it. This bounds those readings, in all and for
/// each byte of the text, so that a list of short texts is bounded too.
const MAX_WORK: usize = 96 * 1024;
const WORK_PER_BYTE: usize = 4;

const NOT_SQL: &str = "it does not parse as SQL";
const TWO_WAYS: &str = "databases would read it in different ways";
const UNKNOWN_EFFECT: &str = "its effect cannot be told from its text";
const TOO_COMPLEX: &str = "it is too long or too deeply nested";

/// Words that start a change. SQL Server needs no semicolon before them.
const VERBS: &[&str] = &[
    "insert",
    "update",
    "delete",
    "merge",
    "truncate",
    "drop",
    "create",
    "alter",
    "grant",
    "revoke",
    "deny",
    "exec",
    "execute",
    "into",
    "shutdown",
    "kill",
    "reconfigure",
    "dbcc",
    "commit",
    "rollback",
];
/// Built-in functions that change data.
const WRITING_FUNCTIONS: &[&str] = &["nextval", "setval"];
/// Built-in functions that run other SQL, or reach files, sessions or settings. A name that ends
/// in `_` stands for all that start so.
const REACHING_FUNCTIONS: &str = "dblink dblink_ lo_import lo_export lo_unlink lo_creat lo_create lo_put lo_from_bytea \
    lo_truncate lo_truncate64 lowrite set_config query_to_xml query_to_xmlschema query_to_xml_and_xmlschema ts_stat \
    ts_rewrite crosstab crosstab2 crosstab3 crosstab4 pg_terminate_ pg_cancel_ pg_reload_ pg_rotate_ pg_read_file \
    pg_read_binary_file pg_ls_ pg_file_ pg_create_ pg_drop_ pg_copy_ pg_promote pg_switch_ pg_stat_reset \
    pg_stat_reset_ pg_stat_statements_reset pg_advisory_ pg_try_advisory_ pg_notify pg_logical_ pg_backup_ \
    pg_start_backup pg_stop_backup pg_wal_replay_ pg_replication_slot_advance pg_replication_origin_ load_extension \
    load_file readfile writefile fts3_tokenizer get_lock sys_exec sys_eval openrowset openquery opendatasource \
    xp_cmdshell";
/// SQLite's pragmas that only describe, whatever their argument.
const READING_PRAGMAS: &[&str] = &[
    "table_info",
    "table_xinfo",
    "table_list",
    "index_list",
    "index_info",
    "index_xinfo",
    "foreign_key_list",
    "database_list",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum SqlKind {
    Read,
    Write,
    Schema,
}

impl SqlKind {
    pub(crate) const NAMED: [(&str, SqlKind); 3] =
        [("read", SqlKind::Read), ("write", SqlKind::Write), ("schema", SqlKind::Schema)];

    pub(crate) fn effect(self) -> &'static str {
        match self {
            Self::Read => "reads",
            Self::Write => "writes",
            Self::Schema => "changes the schema",
        }
    }
}

/// Each kind of statement in `sql`, or why that cannot be known.
pub fn sql_kinds(sql: &str) -> Result<Vec<SqlKind>, &'static str> {
    if sql.len() > MAX_BYTES {
        return Err(TOO_COMPLEX);
    }
    // MySQL runs what is inside these comments, and only some databases end a comment at a lone CR.
    if sql.contains("/*!") || sql.contains("/*M!") || sql.replace("\r\n", "").contains(['\r', '\0']) {
        return Err(TWO_WAYS);
    }
    // A chain such as `1+1+1…` makes a tree as deep as it is long, and dropping the tree recurses.
    let stack = (1 << 20) + sql.len() * 512;
    let parsed = std::panic::catch_unwind(|| stacker::maybe_grow(stack, 2 * stack, || in_every_dialect(sql)));
    // The reader of effects trusts only the functions that it knows, and reads a few plain forms that the parser lacks.
    let read: Vec<_> = sql_statements(sql).into_iter().map(|statement| statement.kind).collect();
    let is_plain = sql.chars().all(|c| c.is_ascii_alphanumeric() || " _,.*=;".contains(c));
    match parsed.unwrap_or(Err(NOT_SQL)) {
        Ok(kinds) if kinds.contains(&SqlKind::Read) && read.contains(&Effect::Unknown) => Err(UNKNOWN_EFFECT),
        Err(NOT_SQL | UNKNOWN_EFFECT) if is_plain && read == [Effect::Read] => Ok(vec![SqlKind::Read]),
        kinds => kinds,
    }
}

fn in_every_dialect(sql: &str) -> Result<Vec<SqlKind>, &'static str> {
    let dialects: [&dyn Dialect; 5] =
        [&PostgreSqlDialect {}, &MySqlDialect {}, &SQLiteDialect {}, &MsSqlDialect {}, &GenericDialect {}];
    let mut kinds = Vec::new();
    let (mut judged, mut unjudged) = (HashSet::new(), HashSet::new());
    for dialect in dialects {
        let mut tokens = Vec::new();
        let complete = Tokenizer::new(dialect, sql).tokenize_with_location_into_buf(&mut tokens).is_ok();
        tokens.retain(|token| !matches!(token.token, Token::Whitespace(_)));
        let landmarks = landmarks(&tokens, MAX_WORK.min(WORK_PER_BYTE * sql.len().max(64)))?;
        let statements = if is_reading_pragma(&tokens) {
            kinds.push(SqlKind::Read);
            Some(Vec::new())
        } else {
            let parser = Parser::new(dialect).with_recursion_limit(MAX_RECURSION);
            complete.then(|| parse_all(parser.with_tokens_with_locations(tokens))).flatten()
        };
        let Some(statements) = statements else {
            unjudged.extend(landmarks);
            continue;
        };
        judged.extend(landmarks);
        for statement in &statements {
            let mut effects = Effects::default();
            if let ControlFlow::Break(why) = statement.visit(&mut effects) {
                return Err(why);
            }
            kinds.extend(if effects.changes.is_empty() { vec![SqlKind::Read] } else { effects.changes });
        }
    }
    kinds.sort_unstable();
    kinds.dedup();
    match kinds.is_empty() {
        true => Err(NOT_SQL),
        // What one dialect takes for a string or a comment, another may run, even if we cannot parse it.
        false if !unjudged.is_subset(&judged) => Err(TWO_WAYS),
        false => Ok(kinds),
    }
}

/// The parser stops without complaint at an `END`, leaving the rest unread.
fn parse_all(mut parser: Parser) -> Option<Vec<Statement>> {
    let statements = parser.parse_statements().ok()?;
    (parser.peek_token_ref().token == Token::EOF).then_some(statements)
}

/// Where the tokens start another statement or a change.
fn landmarks(tokens: &[TokenWithSpan], mut work: usize) -> Result<Vec<Location>, &'static str> {
    let (mut found, mut depth, mut previous) = (Vec::new(), 0usize, &Token::EOF);
    for TokenWithSpan { token, span } in tokens {
        let mut is_landmark = *previous == Token::SemiColon && *token != Token::SemiColon;
        match token {
            Token::LParen | Token::LBracket | Token::LBrace => depth += 1,
            Token::RParen | Token::RBracket | Token::RBrace => depth = depth.saturating_sub(1),
            Token::Word(word) => {
                let name = word.value.to_lowercase();
                // A name in another dialect's quotes is no verb either.
                let is_quoted = word.quote_style.is_some() || matches!(previous, Token::Char('`') | Token::LBracket);
                is_landmark |= !is_quoted && VERBS.contains(&name.as_str());
                is_landmark |= WRITING_FUNCTIONS.contains(&name.as_str()) || reaches_out(&name);
            }
            _ => {}
        }
        work = work.checked_sub(1 + depth).ok_or(TOO_COMPLEX)?;
        if depth > MAX_BRACKETS {
            return Err(TOO_COMPLEX);
        }
        found.extend(is_landmark.then_some(span.start));
        previous = token;
    }
    Ok(found)
}

fn reaches_out(name: &str) -> bool {
    static NAMES: LazyLock<Vec<&str>> = LazyLock::new(|| REACHING_FUNCTIONS.split(' ').collect());
    NAMES.iter().any(|known| name == *known || (known.ends_with('_') && name.starts_with(known)))
}

/// `PRAGMA table_info(users)`, alone. The parser takes no bare name as a pragma's argument.
fn is_reading_pragma(tokens: &[TokenWithSpan]) -> bool {
    let tokens: Vec<&Token> = tokens.iter().take(7).map(|token| &token.token).collect();
    let [Token::Word(pragma), Token::Word(name), rest @ ..] = tokens.as_slice() else { return false };
    let rest = rest.strip_suffix(&[&Token::SemiColon]).unwrap_or(rest);
    pragma.value.eq_ignore_ascii_case("pragma")
        && READING_PRAGMAS.contains(&name.value.to_lowercase().as_str())
        && matches!(rest, [] | [Token::LParen, Token::Word(_) | Token::SingleQuotedString(_), Token::RParen])
}

#[derive(Default)]
struct Effects {
    changes: Vec<SqlKind>,
    /// Inside an `EXPLAIN` that only plans.
    planning: bool,
}

impl Effects {
    fn add(&mut self, kinds: &[SqlKind]) -> ControlFlow<&'static str> {
        if !self.planning {
            self.changes.extend(kinds);
        }
        ControlFlow::Continue(())
    }
}

impl Visitor for Effects {
    type Break = &'static str;

    fn pre_visit_statement(&mut self, statement: &Statement) -> ControlFlow<Self::Break> {
        use Statement as S;
        match statement {
            S::Query(_) | S::ExplainTable { .. } => self.add(&[]),
            S::Explain { analyze, options, .. } => {
                let runs = options.iter().flatten().any(|option| option.name.value.to_lowercase().starts_with("analy"));
                self.planning = !analyze && !runs;
                self.add(&[])
            }
            S::Insert(_) | S::Update(_) | S::Delete(_) | S::Merge(_) => self.add(&[SqlKind::Write]),
            // A `COMMIT` ends the read-only transaction that a server may have put around the query.
            S::StartTransaction { .. } | S::Commit { .. } | S::Rollback { .. } => self.add(&[SqlKind::Write]),
            S::Savepoint { .. } | S::ReleaseSavepoint { .. } => self.add(&[SqlKind::Write]),
            S::Truncate(_) => self.add(&[SqlKind::Write, SqlKind::Schema]),
            // The parser has dozens of variants for these, and gains more with each release.
            _ => match statement.to_string().split(' ').next() {
                Some("SHOW") => self.add(&[]),
                Some("CREATE" | "ALTER" | "DROP" | "RENAME" | "COMMENT" | "GRANT" | "REVOKE") => {
                    self.add(&[SqlKind::Schema])
                }
                _ => ControlFlow::Break(UNKNOWN_EFFECT),
            },
        }
    }

    fn pre_visit_query(&mut self, query: &Query) -> ControlFlow<Self::Break> {
        self.add(if query.locks.is_empty() { &[] } else { &[SqlKind::Write] })
    }

    fn pre_visit_select(&mut self, select: &Select) -> ControlFlow<Self::Break> {
        self.add(if select.into.is_none() { &[] } else { &[SqlKind::Write, SqlKind::Schema] })
    }

    fn pre_visit_ident(&mut self, ident: &Ident) -> ControlFlow<Self::Break> {
        let name = ident.value.to_lowercase();
        // A backslash may spell any name, as in PostgreSQL's `U&"\0070g_…"`.
        if reaches_out(&name) || name.contains('\\') {
            return ControlFlow::Break(UNKNOWN_EFFECT);
        }
        // `SELECT 1 DELETE FROM t` names a column in one database and empties a table in another.
        if ident.quote_style.is_none() && VERBS.contains(&name.as_str()) {
            return ControlFlow::Break(TWO_WAYS);
        }
        self.add(if WRITING_FUNCTIONS.contains(&name.as_str()) { &[SqlKind::Write] } else { &[] })
    }
}
