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
        let device = DeviceType::from_attr(entry)?;
        OURS.iter().position(|&ours| ours == device)
    };
    let entries = ir.attr(op, types)?.as_array()?.iter().enumerate();
    entries.filter_map(|(at, it)| Some((rank(it)?, at))).max()
}

/// The operands of the best variant, with their positions in `field`. Two attributes are named
/// after the field. One has the device type of each variant, and the other its number of operands,
/// unless that is always one.
pub(super) fn chosen_operands(ir: &Ir, op: Op, field: &str) -> Vec<(usize, Value)> {
    let Some((_, at)) = chosen(ir, op, &format!("{field}DeviceType")) else {
        return Vec::new();
    };
    let segments = ir.attr(op, &format!("{field}Segments"));
    let (start, len) = match segments.and_then(Attr::as_dense_array) {
        Some(sizes) => (
            sizes.iter().take(at).sum::<i64>() as usize,
            sizes.get(at).map_or(0, |&len| len as usize),
        ),
        None => (at, 1),
    };
    let operands = ir.operand_group(op, field).iter().copied().enumerate();
    operands.skip(start).take(len).collect()
}
