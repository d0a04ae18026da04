//! What limits have spent, summed from the charges in the log so that it outlives them.

use std::collections::HashMap;

use rusqlite::{Connection, OptionalExtension, params};
use toolbooth_policy::Charge;

use crate::Result;
use crate::clock::Clock;

/// One slice's charges, by key and bucket: the expiry and the amount.
#[derive(Default)]
pub struct Sums(HashMap<(String, i64), (i64, i128)>);

impl Sums {
    pub fn add(&mut self, connection: &Connection, charges: Vec<Charge>) -> Result<()> {
        for charge in charges {
            if charge.refill {
                self.0.retain(|(key, _), _| *key != charge.key);
                connection.prepare_cached("DELETE FROM counters WHERE key = ?")?.execute([&charge.key])?;
            }
            let (expires, amount) = self.0.entry((charge.key, charge.bucket)).or_default();
            (*expires, *amount) = (charge.expires.max(*expires), amount.saturating_add(charge.amount));
        }
        Ok(())
    }

    pub fn write(self, connection: &Connection) -> Result<()> {
        let mut stored = connection.prepare_cached("SELECT amount FROM counters WHERE key = ? AND bucket = ?")?;
        let mut store = connection.prepare_cached("INSERT OR REPLACE INTO counters VALUES (?, ?, ?, ?)")?;
        for ((key, bucket), (expires, added)) in self.0 {
            let old: Option<String> = stored.query_row(params![key, bucket], |row| row.get(0)).optional()?;
            let amount = old.as_deref().map_or(0, amount).saturating_add(added).max(0);
            store.execute(params![key, bucket, expires, amount.to_string()])?;
        }
        Ok(())
    }
}

pub fn load(connection: &Connection, clock: Clock) -> Result<Vec<Charge>> {
    let mut query = connection.prepare("SELECT key, bucket, expires, amount FROM counters WHERE expires > ?")?;
    let charges = query.query_map([clock.now()], |row| {
        let amount = amount(&row.get::<_, String>(3)?);
        Ok(Charge { key: row.get(0)?, bucket: row.get(1)?, expires: row.get(2)?, amount, refill: false })
    })?;
    Ok(charges.collect::<Result<_, _>>()?)
}

pub fn forget_expired(connection: &Connection, clock: Clock) -> Result<()> {
    Ok(connection.execute("DELETE FROM counters WHERE expires <= ?", [clock.now()]).map(drop)?)
}

/// An amount that cannot be read counts as more than any limit.
fn amount(text: &str) -> i128 {
    text.parse().unwrap_or(i128::MAX >> 16)
}
