//! A side table that costs in proportion to the part of the IR that it is used for.

use std::marker::PhantomData;
use std::ops::{Index, IndexMut};

use cranelift_entity::EntityRef;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

const PAGE: usize = 64;
/// The pages of a kernel's own arena are found without hashing.
const LOW_PAGES: usize = 256;
/// Where a page that was never written starts: past all entries.
const ABSENT: u32 = u32::MAX - PAGE as u32;

/// Every op, block or value starts with the default. Neighbouring ids share a page, which is made
/// when it is first written. So a walk, which meets ids in runs, stays in the cache where a hash
/// table would not.
#[derive(Clone)]
pub struct SideTable<K, T> {
    entries: Vec<T>,
    /// Where each page starts in `entries`.
    low: SmallVec<[u32; 8]>,
    high: FxHashMap<u32, u32>,
    default: T,
    key: PhantomData<K>,
}

impl<K, T: Default> Default for SideTable<K, T> {
    fn default() -> Self {
        let (entries, low, high, default, key) = Default::default();
        Self {
            entries,
            low,
            high,
            default,
            key,
        }
    }
}

impl<K, T> SideTable<K, T> {
    #[inline]
    fn start(&self, page: usize) -> u32 {
        let start = if page < LOW_PAGES {
            self.low.get(page)
        } else {
            self.high.get(&(page as u32))
        };
        start.copied().unwrap_or(ABSENT)
    }
}

impl<K, T: Clone> SideTable<K, T> {
    #[cold]
    fn add_page(&mut self, page: usize) -> u32 {
        let start = self.entries.len() as u32;
        self.entries
            .resize(self.entries.len() + PAGE, self.default.clone());
        if page < LOW_PAGES {
            self.low.resize(self.low.len().max(page + 1), ABSENT);
            self.low[page] = start;
        } else {
            self.high.insert(page as u32, start);
        }
        start
    }
}

impl<K: EntityRef, T> Index<K> for SideTable<K, T> {
    type Output = T;

    #[inline]
    fn index(&self, key: K) -> &T {
        self.entries
            .get(self.start(key.index() / PAGE) as usize + key.index() % PAGE)
            .unwrap_or(&self.default)
    }
}

impl<K: EntityRef, T: Clone> IndexMut<K> for SideTable<K, T> {
    #[inline]
    fn index_mut(&mut self, key: K) -> &mut T {
        let start = match self.start(key.index() / PAGE) {
            ABSENT => self.add_page(key.index() / PAGE),
            start => start,
        };
        &mut self.entries[start as usize + key.index() % PAGE]
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Value;

    #[test]
    fn it_holds_what_was_written_and_only_those_pages() {
        let ids = [
            LOW_PAGES * PAGE,
            3,
            LOW_PAGES * PAGE - 1,
            4_000_000_000,
            5 * PAGE,
        ];
        let mut table = SideTable::<Value, usize>::default();
        for &id in &ids {
            table[Value::new(id)] = id;
        }
        assert_eq!(ids.map(|id| table[Value::new(id)]), ids);
        assert_eq!(
            [2, PAGE, 9 * PAGE, 4_000_000_001, 3_000_000_000].map(|id| table[Value::new(id)]),
            [0; 5]
        );
        assert_eq!(table.entries.len(), ids.len() * PAGE);
    }
}
