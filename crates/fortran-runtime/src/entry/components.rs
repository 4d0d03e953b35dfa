//! The [tables](crate::device::tables) of a launch, which are numbered in the order in which they are
//! attached.

use super::data::to_actions;
use super::launches::active;
use crate::device::tables::{Component, Table};
use crate::failure::Label;
use crate::host::Text;
use crate::process::{note, with};

/// Adds a table for the descriptors that start at `first` and have the pending dimensions.
/// `parent` is the number of a table, or -1.
#[unsafe(no_mangle)]
pub(super) extern "C" fn gangplank_fc_attach(
    parent: i64,
    first: u64,
    rank: u64,
    element_bytes: u64,
    unit: u64,
    site: Text,
    name: Text,
) {
    with(|runtime| {
        let component = Component {
            parent: parent.try_into().ok(),
            holders: runtime.pending.take_array(first, 1),
            rank: rank as usize,
            element_bytes,
            unit,
            label: Label { site, name },
        };
        let tables = &mut runtime.launch.tables;
        let table = Table::new(active(&mut runtime.devices)?, component, tables)?;
        tables.push(table);
        Ok(())
    })
}

/// The largest or the least lower bound or extent in a table, by its place in a row.
#[unsafe(no_mangle)]
pub(super) extern "C" fn gangplank_fc_table_extreme(
    number: u64,
    word: u64,
    is_largest: i64,
) -> i64 {
    note(|runtime| {
        let all = runtime.launch.tables[number as usize].column(word as usize);
        let extreme = if is_largest != 0 {
            all.max()
        } else {
            all.min()
        };
        extreme.unwrap_or(0)
    })
}

/// Adds pending clauses for the data of a table.
#[unsafe(no_mangle)]
pub(super) extern "C" fn gangplank_fc_table_clauses(number: u64, actions: u64) {
    note(|runtime| {
        let table = &runtime.launch.tables[number as usize];
        table.add_clauses(&mut runtime.pending.clauses, to_actions(actions));
    })
}

/// Makes the pools. Data may move, so it comes before any device address is taken.
#[unsafe(no_mangle)]
pub(super) extern "C" fn gangplank_fc_gather() {
    with(|runtime| {
        let device = active(&mut runtime.devices)?;
        runtime
            .launch
            .tables
            .iter()
            .try_for_each(|table| table.gather(device))
    })
}

/// The device address of a table.
#[unsafe(no_mangle)]
pub(super) extern "C" fn gangplank_fc_table(number: u64) -> u64 {
    with(|runtime| {
        let device = active(&mut runtime.devices)?;
        let tables = &runtime.launch.tables;
        let contents = tables[number as usize].contents(device, tables)?;
        device.upload_table(contents)
    })
}

/// The outermost size of a table that has a parent.
#[unsafe(no_mangle)]
pub(super) extern "C" fn gangplank_fc_table_rows(number: u64) -> u64 {
    with(|runtime| {
        let tables = &runtime.launch.tables;
        let parent = tables[number as usize]
            .parent()
            .ok_or("the table has no parent")?;
        tables[parent].pool_elements(active(&mut runtime.devices)?)
    })
}

/// The device address of a table's pool.
#[unsafe(no_mangle)]
pub(super) extern "C" fn gangplank_fc_pool(number: u64) -> u64 {
    with(|runtime| {
        let table = &runtime.launch.tables[number as usize];
        Ok(table.pool(active(&mut runtime.devices)?)?[0])
    })
}

/// How many offsets an element may have in a table's pool.
#[unsafe(no_mangle)]
pub(super) extern "C" fn gangplank_fc_pool_units(number: u64) -> u64 {
    with(|runtime| {
        let table = &runtime.launch.tables[number as usize];
        table.pool_units(active(&mut runtime.devices)?)
    })
}
