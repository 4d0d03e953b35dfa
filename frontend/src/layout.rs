//! The data layout, and the other tables of the `dlti` dialect.

use crate::types::MemRefType;
use crate::{Attr, Ir, Op, Type};

const DATA_LAYOUT: &str = "dlti.dl_spec";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum TableKind {
    /// `#dlti.dl_entry`, with one entry.
    Entry,
    /// `#dlti.map`.
    Map,
    /// `#dlti.dl_spec`.
    DataLayout,
    /// `#dlti.target_system_spec`.
    System,
    /// `#dlti.target_device_spec`.
    Device,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Table {
    pub kind: TableKind,
    /// Each key is a string or a type, and appears once.
    pub entries: Vec<(Attr, Attr)>,
}

impl Table {
    pub fn get(&self, key: &Attr) -> Option<&Attr> {
        self.entries
            .iter()
            .find(|entry| entry.0 == *key)
            .map(|entry| &entry.1)
    }
}

/// Follows a `path` of keys through nested tables. It tries the tables on `op`, then those on each
/// op around it, and gives the first value that it finds, with the op that holds it.
pub fn query<'a>(ir: &'a Ir, op: Op, path: &[Attr]) -> Option<(Op, &'a Attr)> {
    let follow = |attr: &'a Attr| {
        path.iter()
            .try_fold(attr, |attr, key| attr.as_dlti()?.get(key))
    };
    ir.self_and_ancestors(op).find_map(|holder| {
        Some((
            holder,
            ir.attrs(holder).iter().find_map(|attr| follow(&attr.1))?,
        ))
    })
}

/// The width of `index`: what the nearest `dlti.dl_spec` on or around `op` says, or else 64.
pub fn index_bits(ir: &Ir, op: Op) -> u32 {
    let declared = |holder| {
        ir.attr(holder, DATA_LAYOUT)?
            .as_dlti()?
            .get(&Attr::Type(Type::INDEX))?
            .as_int()
    };
    ir.self_and_ancestors(op)
        .find_map(declared)
        .map_or(64, |bits| bits as u32)
}

/// Keeps the other entries of `op`'s data layout.
pub fn set_index_bits(ir: &mut Ir, op: Op, bits: u32) {
    let key = Attr::Type(Type::INDEX);
    let mut entries = ir
        .attr(op, DATA_LAYOUT)
        .and_then(Attr::as_dlti)
        .map_or(Vec::new(), |old| old.entries.clone());
    entries.retain(|entry| entry.0 != key);
    entries.push((key, Attr::int(bits.into(), Type::I32)));
    ir.set_attr(
        op,
        DATA_LAYOUT,
        Attr::Dlti(
            Table {
                kind: TableKind::DataLayout,
                entries,
            }
            .into(),
        ),
    );
}

/// The size of a scalar in memory.
pub fn scalar_bytes(scalar: Type) -> i64 {
    scalar
        .bits()
        .map_or(8, |bits| bits.div_ceil(8).next_power_of_two().into())
}

pub fn element_bytes(ty: &MemRefType) -> i64 {
    let (scalar, parts) = ty.element.parts();
    scalar_bytes(scalar) * parts as i64
}

/// The number of the lane at `position` in a vector, in row-major order.
pub fn lane_number(shape: &[i64], position: &[i64]) -> usize {
    shape
        .iter()
        .zip(position)
        .fold(0, |number, (size, place)| number * size + place) as usize
}
