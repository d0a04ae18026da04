//! How one part of the search index is stored: its terms in order, each with the calls that have it.
//!
//! A row of `terms` holds a run of entries. An entry is three numbers and two strings: how many bytes its term shares
//! with the one before, the length of the rest, the rest, the length of its list, and the list. A list is of rising
//! numbers, each stored as its distance from the last. A number takes seven bits a byte, the lowest first.

use std::collections::HashMap;

use rusqlite::{Connection, params};

use crate::{Error, Result};

pub const MAX_CALLS: usize = 4096;
/// Two rows fit in a page.
const ROW_BYTES: usize = 1960;
/// The term whose list is the calls' ids. The other lists name a call by its place in that one.
const IDS: &str = "!";

/// Some of a part's calls, by their places.
#[derive(Clone, Copy, PartialEq)]
pub struct Places([u64; MAX_CALLS / 64]);

impl Places {
    pub const NONE: Self = Self([0; _]);
    pub const ALL: Self = Self([u64::MAX; _]);

    pub fn keep(&mut self, other: &Self) {
        self.0.iter_mut().zip(other.0).for_each(|(own, other)| *own &= other);
    }

    fn has(&self, place: usize) -> bool {
        self.0.get(place / 64).is_some_and(|bits| bits & (1 << (place % 64)) != 0)
    }
}

/// Stores a part. Each call comes with its terms, a space after each, and the ids rise.
pub fn write(connection: &Connection, part: i64, calls: &[(i64, String)]) -> Result<()> {
    // Each term leads to a chain of places in one vector, which spares it an allocation. The first link ends them all.
    let (mut chains, mut links) = (HashMap::<&str, u32>::with_capacity(8192), vec![(u32::MAX, 0)]);
    for (place, (_, terms)) in (0..calls.len() as u32).zip(calls).rev() {
        for term in terms.split_inclusive(' ') {
            let first = chains.entry(term).or_default();
            if links[*first as usize].0 != place {
                links.push((place, *first));
                *first = links.len() as u32 - 1;
            }
        }
    }
    let mut chains = Vec::from_iter(chains);
    chains.sort_unstable();

    let mut insert = connection.prepare_cached("INSERT INTO terms VALUES (?, ?, ?)")?;
    let (mut row, mut list, mut previous) = (Vec::new(), Vec::new(), IDS);
    put_list(calls.iter().map(|&(id, _)| id as u64), &mut list);
    put_entry("", IDS, &list, &mut row);
    for (term, first) in chains {
        let link = |number: u32| (number != 0).then(|| links[number as usize]);
        put_list(std::iter::successors(link(first), |&(_, next)| link(next)).map(|(place, _)| place.into()), &mut list);
        if row.len() + term.len() + list.len() > ROW_BYTES {
            insert.execute(params![part, previous, row])?;
            row.clear();
            previous = "";
        }
        put_entry(previous, term, &list, &mut row);
        previous = term;
    }
    Ok(insert.execute(params![part, previous, row]).map(drop)?)
}

/// The calls with a term that has this beginning, and of which `is_wanted` accepts the rest.
pub fn having(
    connection: &Connection,
    part: i64,
    beginning: &str,
    is_wanted: impl Fn(&[u8]) -> bool,
) -> Result<Places> {
    let mut places = Places::NONE;
    read(connection, part, beginning, |rest, list| {
        if is_wanted(rest) {
            for place in numbers(list) {
                if let Some(bits) = places.0.get_mut(place as usize / 64) {
                    *bits |= 1 << (place % 64);
                }
            }
        }
    })?;
    Ok(places)
}

/// The lowest first.
pub fn ids(connection: &Connection, part: i64, places: &Places) -> Result<Vec<i64>> {
    let mut ids = Vec::new();
    read(connection, part, IDS, |_, list| {
        ids.extend(numbers(list).enumerate().filter(|&(place, _)| places.has(place)).map(|(_, id)| id as i64));
    })?;
    Ok(ids)
}

/// Hands over the rest and the list of each term that has this beginning.
fn read(connection: &Connection, part: i64, beginning: &str, mut each: impl FnMut(&[u8], &[u8])) -> Result<()> {
    let damaged = || Error::Damaged("the search index cannot be read".into());
    let mut query =
        connection.prepare_cached("SELECT entries FROM terms WHERE part = ? AND last >= ? ORDER BY last")?;
    let (mut rows, mut term) = (query.query(params![part, beginning])?, Vec::new());
    while let Some(row) = rows.next()? {
        let mut entries = row.get_ref(0)?.as_blob().map_err(|_| damaged())?;
        while !entries.is_empty() {
            let list = take_entry(&mut entries, &mut term).ok_or_else(damaged)?;
            if let Some(rest) = term.strip_prefix(beginning.as_bytes()) {
                each(rest, list);
            } else if term.as_slice() > beginning.as_bytes() {
                return Ok(());
            }
        }
    }
    Ok(())
}

fn put_entry(previous: &str, term: &str, list: &[u8], row: &mut Vec<u8>) {
    let shared = previous.bytes().zip(term.bytes()).take_while(|(one, other)| one == other).count();
    put_number(shared as u64, row);
    for bytes in [&term.as_bytes()[shared..], list] {
        put_number(bytes.len() as u64, row);
        row.extend_from_slice(bytes);
    }
}

/// Turns the previous term into this entry's, and returns its list.
fn take_entry<'a>(entries: &mut &'a [u8], term: &mut Vec<u8>) -> Option<&'a [u8]> {
    term.truncate(take_number(entries)? as usize);
    let mut take_bytes = || take_number(entries).and_then(|length| entries.split_off(..length as usize));
    term.extend_from_slice(take_bytes()?);
    take_bytes()
}

fn put_list(numbers: impl Iterator<Item = u64>, list: &mut Vec<u8>) {
    list.clear();
    let mut last = 0;
    for number in numbers {
        put_number(number - last, list);
        last = number;
    }
}

fn numbers(mut list: &[u8]) -> impl Iterator<Item = u64> {
    let mut last = 0u64;
    std::iter::from_fn(move || {
        last = last.wrapping_add(take_number(&mut list)?);
        Some(last)
    })
}

fn put_number(mut number: u64, bytes: &mut Vec<u8>) {
    while number >= 0x80 {
        bytes.push(number as u8 | 0x80);
        number >>= 7;
    }
    bytes.push(number as u8);
}

fn take_number(bytes: &mut &[u8]) -> Option<u64> {
    let (mut number, mut shift) = (0, 0);
    loop {
        let byte = *bytes.split_off_first()?;
        number |= u64::from(byte & 0x7f).checked_shl(shift)?;
        if byte < 0x80 {
            return Some(number);
        }
        shift += 7;
    }
}
