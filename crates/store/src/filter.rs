//! Finds the ids of the calls that fit some filters: part by part through the search index, until a page is full.

use std::collections::HashSet;
use std::ops::Range;

use rusqlite::{Connection, OptionalExtension, params_from_iter};
use toolbooth_core::history::{Decisions, ListCalls};

use crate::index::{BLOCK, decision_word, outcome_word};
use crate::parts::{self, Places};
use crate::search::{self, Stretch};
use crate::{Result, keys, words};

const MAX_PAGE: u32 = 1000;
/// A count that must find its calls one by one stops here.
const MAX_COUNTED: usize = 100_000;

/// What narrows a page besides its filters.
#[derive(Clone, Copy, Default)]
pub struct Among<'a> {
    pub only: Option<&'a [i64]>,
    pub except: &'a [i64],
}

pub fn search_text(filter: &ListCalls) -> Option<&str> {
    filter.search.as_deref().filter(|text| !text.trim().is_empty())
}

/// One page, in its order.
pub fn find(connection: &Connection, filter: &ListCalls, among: Among) -> Result<Vec<i64>> {
    find_up_to(connection, filter, among, filter.limit.unwrap_or(100).min(MAX_PAGE) as usize)
}

/// How many calls fit, and whether the count stopped short of them all.
pub fn count(connection: &Connection, filter: &ListCalls, except: &[i64]) -> Result<(u64, bool)> {
    let bounds = [filter.since, filter.until, filter.before, filter.after];
    if search_text(filter).is_some() || filter.connection.is_some() || filter.session.is_some() || bounds != [None; 4] {
        let found = find_up_to(connection, filter, Among { only: None, except }, MAX_COUNTED + 1)?.len();
        return Ok((found.min(MAX_COUNTED) as u64, found > MAX_COUNTED));
    }
    // Each kind knows how many calls it has.
    let (wanted, mut calls) = (kinds(connection, filter)?, 0);
    let mut query = connection.prepare("SELECT id, calls FROM kinds")?;
    for kind in query.query_map([], |row| Ok((row.get(0)?, row.get::<_, i64>(1)?)))? {
        let (kind, count) = kind?;
        if wanted.as_ref().is_none_or(|wanted| wanted.contains(&kind)) {
            calls += count.max(0) as u64;
        }
    }
    let left_out = find_up_to(connection, filter, Among { only: Some(except), except: &[] }, except.len())?;
    Ok((calls.saturating_sub(left_out.len() as u64), false))
}

pub fn find_up_to(connection: &Connection, filter: &ListCalls, among: Among, limit: usize) -> Result<Vec<i64>> {
    let (kinds, words) = (kinds(connection, filter)?, search_text(filter).map(words::wanted));
    if kinds.as_ref().is_some_and(HashSet::is_empty) || words.as_ref().is_some_and(Vec::is_empty) {
        return Ok(Vec::new());
    }
    let (words, key) = (words.unwrap_or_default(), filter.connection.as_deref().map(keys::key));
    let session = filter.session.as_deref().and_then(keys::key_of);
    let mut terms: Vec<_> = key.into_iter().chain(session).map(search::key_term).chain(words.iter().cloned()).collect();
    terms.extend(kinds.is_some().then(|| search::KIND.into()));

    let (lowest, highest) = id_range(connection, filter)?;
    let unindexed = |first, last| Stretch { first, last, has_part: false };
    let mut stretches = match among.only {
        Some(ids) => ids.iter().map(|&id| unindexed(id, id)).collect(),
        None if terms.is_empty() => vec![unindexed(lowest, highest)],
        None => search::stretches(connection, lowest, highest)?,
    };
    stretches.sort_by_key(|stretch| stretch.first);
    stretches.dedup_by_key(|stretch| stretch.first);

    let mut page = Page {
        connection,
        times: filter.since.unwrap_or(i64::MIN)..filter.until.unwrap_or(i64::MAX),
        kinds,
        key,
        session,
        except: among.except,
        rises: filter.after.is_some(),
        limit,
        ids: Vec::new(),
    };
    let spaced: Vec<_> = words.iter().map(|word| format!(" {word}")).collect();
    for Stretch { first, last, has_part } in page.in_order(stretches) {
        if page.is_full() {
            break;
        } else if has_part {
            for id in page.candidates(first, &mut terms)? {
                page.take(id.max(lowest), id.min(highest), &[])?;
            }
        } else {
            page.take(first.max(lowest), last.min(highest), &spaced)?;
        }
    }
    Ok(page.ids)
}

struct Page<'a> {
    connection: &'a Connection,
    times: Range<i64>,
    kinds: Option<HashSet<i64>>,
    /// Of the client's connection.
    key: Option<i64>,
    session: Option<i64>,
    except: &'a [i64],
    rises: bool,
    limit: usize,
    ids: Vec<i64>,
}

impl Page<'_> {
    /// The calls of a part that have all these terms.
    fn candidates(&self, part: i64, terms: &mut [String]) -> Result<Vec<i64>> {
        let mut places = Places::ALL;
        for (number, term) in terms.iter().enumerate() {
            let kind = |digits: &[u8]| str::from_utf8(digits).ok()?.trim_end().parse().ok();
            let is_wanted = |rest: &[u8]| term != search::KIND || kind(rest).is_some_and(|kind| self.has_kind(kind));
            places.keep(&parts::having(self.connection, part, term, is_wanted)?);
            if places == Places::NONE {
                // What rules out one part is likely to rule out the next, so it is tried first.
                terms[..=number].rotate_right(1);
                return Ok(Vec::new());
            }
        }
        Ok(self.in_order(parts::ids(self.connection, part, &places)?))
    }

    /// Reads the calls from `first` to `last`, and takes those that fit and have these words, each after a space.
    fn take(&mut self, first: i64, last: i64, words: &[String]) -> Result<()> {
        if first > last || self.is_full() {
            return Ok(());
        }
        let mut query = self.connection.prepare_cached(match self.rises {
            true => "SELECT id, time, kind, connection, session FROM calls WHERE id BETWEEN ? AND ? ORDER BY id",
            false => "SELECT id, time, kind, connection, session FROM calls WHERE id BETWEEN ? AND ? ORDER BY id DESC",
        })?;
        let mut rows = query.query([first, last])?;
        while !self.is_full()
            && let Some(row) = rows.next()?
        {
            let [id, time, kind, key]: [i64; 4] = [row.get(0)?, row.get(1)?, row.get(2)?, row.get(3)?];
            let session = row.get::<_, Option<i64>>(4)?.unwrap_or(key);
            let is_from = self.key.unwrap_or(key) == key && self.session.unwrap_or(session) == session;
            let fits = is_from && self.times.contains(&time) && self.has_kind(kind);
            if fits && !self.except.contains(&id) && self.has_words(id, words)? {
                self.ids.push(id);
            }
        }
        Ok(())
    }

    fn has_kind(&self, kind: i64) -> bool {
        self.kinds.as_ref().is_none_or(|kinds| kinds.contains(&kind))
    }

    fn has_words(&self, id: i64, words: &[String]) -> Result<bool> {
        if words.is_empty() {
            return Ok(true);
        }
        let terms = search::terms_of(self.connection, id)?;
        Ok(words.iter().all(|word| terms.contains(word)))
    }

    fn is_full(&self) -> bool {
        self.ids.len() >= self.limit
    }

    fn in_order<T>(&self, mut rising: Vec<T>) -> Vec<T> {
        if !self.rises {
            rising.reverse();
        }
        rising
    }
}

/// The kinds that fit, or nothing if no filter is about them.
fn kinds(connection: &Connection, filter: &ListCalls) -> Result<Option<HashSet<i64>>> {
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
    let (mut conditions, mut values) = (Vec::from_iter(filter.ran.map(|ran| format!("ran = {ran}"))), Vec::new());
    for (column, any) in all.filter(|(_, any)| !any.is_empty()) {
        conditions.push(format!("{column} IN ({})", vec!["?"; any.len()].join(", ")));
        values.extend(any);
    }
    if conditions.is_empty() {
        return Ok(None);
    }
    let mut query = connection.prepare(&format!("SELECT id FROM kinds WHERE {}", conditions.join(" AND ")))?;
    Ok(Some(query.query_map(params_from_iter(values), |row| row.get(0))?.collect::<Result<_, _>>()?))
}

/// The lowest and the highest id that can fit.
pub fn id_range(connection: &Connection, filter: &ListCalls) -> Result<(i64, i64)> {
    let mut lowest = filter.after.map_or(0, |after| after.saturating_add(1).max(0));
    let mut highest = filter.before.map_or(i64::MAX, |before| before.max(0) - 1);
    if let Some(id) = &filter.session {
        let mut query = connection.prepare("SELECT first, last FROM sessions WHERE id = ?")?;
        let ends = query.query_row([keys::key_of(id)], |row| Ok((row.get(0)?, row.get(1)?))).optional()?;
        let (first, last) = ends.unwrap_or((1, 0));
        lowest = lowest.max(first);
        highest = highest.min(last);
    }
    if filter.since.is_none() && filter.until.is_none() {
        return Ok((lowest, highest));
    }
    let blocks = "SELECT ifnull(min(block) * ?1, 1), ifnull((max(block) + 1) * ?1, 0)
                  FROM blocks WHERE latest >= ?2 AND earliest < ?3";
    let values = [BLOCK, filter.since.unwrap_or(i64::MIN), filter.until.unwrap_or(i64::MAX)];
    Ok(connection.query_row(blocks, values, |row| Ok((lowest.max(row.get(0)?), highest.min(row.get(1)?))))?)
}
