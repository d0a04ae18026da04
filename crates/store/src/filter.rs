//! Finds the ids of the calls that fit some filters, without reading any call that does not.

use rusqlite::types::Value;
use rusqlite::{Connection, OptionalExtension, params_from_iter};
use toolbooth_api::{Decisions, ListCalls};

use crate::index::{BLOCK, connection_key, decision_word, outcome_word};
use crate::{Result, search, words};

const MAX_PAGE: u32 = 1000;
const MAX_ENDINGS: usize = 64;
/// In a log of up to this many events, gathering every match of a prefix is quick.
const SHORT_LOG: i64 = 200_000;

#[derive(Clone, Copy, PartialEq)]
pub enum Among<'a> {
    All,
    Refused,
    These(&'a [i64]),
}

pub fn search_text(filter: &ListCalls) -> Option<&str> {
    filter.search.as_deref().filter(|text| !text.trim().is_empty())
}

/// One page, in its order.
pub fn find(connection: &Connection, filter: &ListCalls, among: Among) -> Result<Vec<i64>> {
    let (lowest, highest) = id_range(connection, filter, among)?;
    let (columns, key) = (columns(filter), filter.connection.as_deref().map(connection_key));
    let by_kind = !columns.is_empty() || key.is_some() || among == Among::Refused;
    let (mut conditions, mut values) = (String::new(), Vec::<Value>::new());

    // The way in is chosen here, since SQLite has no statistics to choose it by.
    let (source, id) = match search_text(filter) {
        Some(text) => {
            let Some(query) = search_query(connection, text, &columns, key)? else { return Ok(Vec::new()) };
            conditions += " AND search MATCH ?";
            values.push(query.into());
            ("search CROSS JOIN calls NOT INDEXED ON id = search.rowid", "search.rowid")
        }
        None if !by_kind || matches!(among, Among::These(_)) => ("calls NOT INDEXED", "id"),
        None if key.is_some() => ("calls INDEXED BY calls_by_connection", "id"),
        None => ("calls INDEXED BY calls_by_kind", "id"),
    };
    for (condition, value) in [("time >= ?", filter.since), ("time < ?", filter.until), ("connection = ?", key)] {
        if let Some(value) = value {
            conditions += &format!(" AND {condition}");
            values.push(value.into());
        }
    }
    if by_kind {
        conditions += " AND kind IN (SELECT id FROM kinds WHERE ";
        conditions += if among == Among::Refused { "NOT ran" } else { "TRUE" };
        for (column, words) in &columns {
            conditions += &format!(" AND {column} IN ({})", vec!["?"; words.len()].join(", "));
            values.extend(words.iter().map(|&word| word.to_owned().into()));
        }
        conditions += ")";
    }
    if let Among::These(ids) = among {
        // The `+` keeps the search from being run once for each.
        conditions += " AND +id IN (SELECT value FROM json_each(?))";
        values.push(serde_json::to_string(ids)?.into());
    }
    let (order, limit) =
        (if filter.after.is_some() { "ASC" } else { "DESC" }, filter.limit.unwrap_or(100).min(MAX_PAGE));
    let mut query = connection.prepare(&format!(
        "SELECT {id} FROM {source} WHERE {id} >= {lowest} AND {id} <= {highest}{conditions}
         ORDER BY {id} {order} LIMIT {limit}"
    ))?;
    Ok(query.query_map(params_from_iter(values), |row| row.get(0))?.collect::<Result<_, _>>()?)
}

/// Each column of `kinds` that is filtered, with the values that it may have.
fn columns(filter: &ListCalls) -> Vec<(&'static str, Vec<&str>)> {
    let mut decisions: Vec<_> =
        filter.decision.iter().flat_map(Decisions::as_slice).map(|&decision| decision_word(decision)).collect();
    decisions.sort_unstable();
    decisions.dedup();
    let single = [
        ("server", filter.server.as_deref()),
        ("client", filter.client.as_deref()),
        ("project", filter.project.as_deref()),
        ("tool", filter.tool.as_deref()),
        ("outcome", filter.outcome.map(outcome_word)),
    ];
    let all =
        single.into_iter().map(|(column, value)| (column, Vec::from_iter(value))).chain([("decision", decisions)]);
    all.filter(|(_, values)| !values.is_empty()).collect()
}

/// Nothing, if the text has no word.
fn search_query(
    connection: &Connection,
    text: &str,
    columns: &[(&str, Vec<&str>)],
    key: Option<i64>,
) -> Result<Option<String>> {
    let (words, beginning) = words::wanted(text);
    let mut terms: Vec<_> = words.iter().map(|word| format!("\"{word}\"")).collect();
    if let Some(beginning) = beginning {
        terms.push(beginning_with(connection, &beginning)?);
    }
    if terms.is_empty() {
        return Ok(None);
    }
    let facet = |name, value: &[u8]| {
        let mut word = String::new();
        search::add_facet(name, value, &mut word);
        format!("\"{word}\"")
    };
    for (column, values) in columns {
        let any: Vec<_> = values.iter().map(|value| facet(column, value.as_bytes())).collect();
        terms.push(format!("({})", any.join(" OR ")));
    }
    terms.extend(key.map(|key| facet("connection", &key.to_le_bytes())));
    Ok(Some(terms.join(" AND ")))
}

/// For a prefix, FTS5 gathers every call that matches before it returns one; whole words it reads only as far as the
/// page needs. So the words are spelt out. In a long log, a beginning that fits too many counts as a whole word.
fn beginning_with(connection: &Connection, beginning: &str) -> Result<String> {
    connection
        .execute_batch("CREATE VIRTUAL TABLE IF NOT EXISTS temp.known USING fts5vocab (main, search, instance)")?;
    // With `>`, it would step through every call that has the previous word.
    let mut next = connection.prepare("SELECT term FROM known WHERE term >= ? || char(1) LIMIT 1")?;
    let mut words = vec![beginning.to_owned()];
    while words.len() <= MAX_ENDINGS {
        let word: Option<String> = next.query_row([words.last()], |row| row.get(0)).optional()?;
        match word.filter(|word| word.starts_with(beginning)) {
            Some(word) => words.push(word),
            None => return Ok(format!("(\"{}\")", words.join("\" OR \""))),
        }
    }
    let any_ending = if crate::index::indexed(connection)? <= SHORT_LOG { "*" } else { "" };
    Ok(format!("\"{beginning}\"{any_ending}"))
}

/// The lowest and the highest id that can fit.
fn id_range(connection: &Connection, filter: &ListCalls, among: Among) -> Result<(i64, i64)> {
    let mut lowest = filter.after.map_or(0, |after| after.saturating_add(1).max(0));
    let mut highest = filter.before.map_or(i64::MAX, |before| before.max(0) - 1);
    let mut narrow = |low: Option<i64>, high: Option<i64>| {
        (lowest, highest) = (lowest.max(low.unwrap_or(1)), highest.min(high.unwrap_or(0)));
    };
    if let Among::These(ids) = among {
        narrow(ids.iter().copied().min(), ids.iter().copied().max());
    }
    if filter.since.is_some() || filter.until.is_some() {
        let blocks = "SELECT min(block) * ?1, (max(block) + 1) * ?1 FROM blocks WHERE latest >= ?2 AND earliest < ?3";
        let values = [BLOCK, filter.since.unwrap_or(i64::MIN), filter.until.unwrap_or(i64::MAX)];
        let (low, high) = connection.query_row(blocks, values, |row| Ok((row.get(0)?, row.get(1)?)))?;
        narrow(low, high);
    }
    Ok((lowest, highest))
}
