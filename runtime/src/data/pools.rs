//! A kernel has few bindings, and they are fixed before it runs. So if it is to pick among many
//! arrays, their copies must share one allocation, a *pool*. They move there once, and each keeps
//! its own reference counts.

use std::collections::{BTreeMap, BTreeSet};

use super::mapping::{ALIGNMENT, Mapping};
use super::{DataEnvironment, DeviceMemory};
use crate::error::{Error, Result};

#[derive(Default)]
pub(super) struct Pools {
    /// How many mappings each has.
    members: BTreeMap<u64, usize>,
    made: u64,
}

impl Pools {
    /// Frees the allocation of a mapping that has ended, unless others share it.
    pub(super) fn release<A: Copy>(
        &mut self,
        memory: &mut impl DeviceMemory<Allocation = A>,
        mapping: &Mapping<A>,
    ) -> Result<()> {
        if let Some(pool) = mapping.pool {
            let members = self.members.remove(&pool).expect("it has this member");
            if members > 1 {
                self.members.insert(pool, members - 1);
                return Ok(());
            }
        }
        memory.free_copy(mapping.allocation)
    }
}

impl<A: Copy> DataEnvironment<A> {
    /// Has the mappings that hold these host addresses share an allocation. Any that already shares
    /// one with them moves too, so that no earlier pool is broken up.
    pub fn pool(
        &mut self,
        memory: &mut impl DeviceMemory<Allocation = A>,
        addresses: impl IntoIterator<Item = u64>,
    ) -> Result<()> {
        let holders = addresses
            .into_iter()
            .filter_map(|address| self.overlapping(address..address + 1).next());
        let wanted: BTreeMap<u64, Option<u64>> = holders
            .map(|(mapping, _)| (mapping.start, mapping.pool))
            .collect();
        let pools: BTreeSet<Option<u64>> = wanted.values().copied().collect();
        if wanted.len() <= 1 || pools.len() == 1 && !pools.contains(&None) {
            return Ok(());
        }
        let moves = |mapping: &&Mapping<A>| {
            wanted.contains_key(&mapping.start)
                || mapping.pool.is_some() && pools.contains(&mapping.pool)
        };
        let moved: Vec<Mapping<A>> = self.mappings().filter(moves).copied().collect();
        if moved.iter().any(|mapping| mapping.is_borrowed) {
            let message =
                "device memory of the program's own can't join other arrays in one buffer";
            return Err(Error::Argument(message.into()));
        }
        let mut bytes = 0u64;
        let mut place = |mapping: &Mapping<A>| {
            let offset = bytes.next_multiple_of(ALIGNMENT) + mapping.start % ALIGNMENT;
            bytes = offset + mapping.end - mapping.start;
            offset
        };
        let offsets: Vec<u64> = moved.iter().map(&mut place).collect();
        let allocation = memory.allocate_copy(bytes, false)?;
        self.pools.made += 1;
        let pool = self.pools.made;
        self.pools.members.insert(pool, moved.len());
        for (old, padding) in moved.into_iter().zip(offsets) {
            let new = Mapping {
                allocation,
                padding,
                pool: Some(pool),
                ..old
            };
            new.absorb(memory, &mut self.pools, old, [old.host()])?;
            self.mappings
                .get_mut(&old.start)
                .expect("it was just found")
                .0 = new;
        }
        Ok(())
    }
}
