//! A table of bounded size, which makes room by dropping the entry that has gone unchanged longest.

use std::hash::{BuildHasher, Hash};
use std::sync::LazyLock;

use foldhash::HashMap;

/// Seeded anew in each process, so that no server can prepare collisions.
pub static HASHER: LazyLock<foldhash::quality::RandomState> = LazyLock::new(Default::default);

pub fn hash(value: impl Hash) -> u64 {
    HASHER.hash_one(value)
}

pub struct Recent<T, const MOST: usize> {
    entries: HashMap<u64, (u64, T)>,
    tick: u64,
}

impl<T, const MOST: usize> Default for Recent<T, MOST> {
    fn default() -> Self {
        Self { entries: HashMap::default(), tick: 0 }
    }
}

impl<T: Default, const MOST: usize> Recent<T, MOST> {
    pub fn get(&self, key: u64) -> Option<&T> {
        self.entries.get(&key).map(|(_, value)| value)
    }

    pub fn touch(&mut self, key: u64) -> &mut T {
        if self.entries.len() >= MOST
            && !self.entries.contains_key(&key)
            && let Some((&oldest, _)) = self.entries.iter().min_by_key(|(_, (tick, _))| *tick)
        {
            self.remove(oldest);
        }
        self.tick += 1;
        let (tick, value) = self.entries.entry(key).or_default();
        *tick = self.tick;
        value
    }

    pub fn remove(&mut self, key: u64) {
        self.entries.remove(&key);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_entry_unused_longest_makes_room() {
        let mut table = Recent::<u8, 3>::default();
        for key in [1, 2, 3, 1, 4] {
            *table.touch(key) += 1;
        }
        assert_eq!([1, 2, 3, 4].map(|key| table.get(key).copied()), [Some(2), None, Some(1), Some(1)]);
    }
}
