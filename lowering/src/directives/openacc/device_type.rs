//! Picks, among the variants of a clause, the one for our device.
//!
//! That is no vendor's and not the host, so it is the `default` device, one of `*`, and one of
//! those that no `device_type` clause names, in that order.

use gangplank_frontend::enums::{DeviceType, FromAttr};
use gangplank_frontend::{Attr, Ir, Op, Value};

/// The higher, the more closely a variant names our device.
pub(super) type Rank = usize;

const OURS: [DeviceType; 3] = [DeviceType::None, DeviceType::Star, DeviceType::Default];

/// The best variant in the list of device types called `types`: its rank and its position.
pub(super) fn chosen(ir: &Ir, op: Op, types: &str) -> Option<(Rank, usize)> {
    let rank = |entry| {
        OURS.iter()
            .position(|&ours| DeviceType::from_attr(entry) == Some(ours))
    };
    ir.attr(op, types)?
        .as_array()?
        .iter()
        .enumerate()
        .filter_map(|(at, entry)| Some((rank(entry)?, at)))
        .max()
}

/// The operands of the best variant, with their positions in `field`. Without `segments`, each
/// variant has one.
pub(super) fn chosen_operands(
    ir: &Ir,
    op: Op,
    field: &str,
    types: &str,
    segments: Option<&str>,
) -> Vec<(usize, Value)> {
    let Some((_, at)) = chosen(ir, op, types) else {
        return Vec::new();
    };
    let (start, len) = match segments
        .and_then(|name| ir.attr(op, name))
        .and_then(Attr::as_dense_array)
    {
        Some(sizes) => (
            sizes.iter().take(at).sum::<i64>() as usize,
            sizes.get(at).map_or(0, |&len| len as usize),
        ),
        None => (at, 1),
    };
    ir.operand_group(op, field)
        .iter()
        .copied()
        .enumerate()
        .skip(start)
        .take(len)
        .collect()
}
