//! OpenMP's maps. Each is an `omp.map.info`, which may have others as its members.

use std::collections::VecDeque;

use gangplank_abi::DataActions;

use crate::dialects::omp::{self, OffloadModule};
use crate::enums::omp::{MapFlags, Requires};
use crate::{Diagnostic, Ir, Loc, Op, Result, Value};

/// Refuses, at `loc`, a module whose requirements no map can meet.
pub fn check_requirements(ir: &Ir, module: OffloadModule, loc: Loc) -> Result<()> {
    if module
        .requires(ir)
        .contains(Requires::UNIFIED_SHARED_MEMORY)
    {
        let message =
            "`requires unified_shared_memory` can't be met: the device has memory of its own";
        return Err(
            Diagnostic::new(loc, message).with_help("drop the requirement, and map the data")
        );
    }
    Ok(())
}

/// The maps that give `values`, and then their members, each once.
pub fn with_members(ir: &Ir, values: &[Value]) -> Vec<Op> {
    let mut maps = Vec::new();
    let mut waiting = VecDeque::from_iter(values.iter().copied());
    while let Some(value) = waiting.pop_front() {
        if let Some(map) = ir
            .defined_by(value, omp::MAP_INFO)
            .filter(|map| !maps.contains(map))
        {
            maps.push(map);
            waiting.extend(ir.operand_group(map, "members"));
        }
    }
    maps
}

pub fn map_flags(ir: &Ir, map: Op) -> MapFlags {
    ir.get(map, "map_type").unwrap_or_default()
}

/// OpenMP has one reference count, which `delete` clears. Only `ompx_hold` takes the kind that it
/// leaves alone.
pub fn map_actions(flags: MapFlags) -> DataActions {
    const SAME: [(MapFlags, DataActions); 6] = [
        (MapFlags::TO, DataActions::TO),
        (MapFlags::FROM, DataActions::FROM),
        (MapFlags::ALWAYS, DataActions::ALWAYS),
        (MapFlags::PRESENT, DataActions::PRESENT),
        (MapFlags::DELETE, DataActions::FINALIZE),
        (MapFlags::IMPLICIT, DataActions::PARTIAL),
    ];
    let mut actions: DataActions = SAME
        .iter()
        .filter(|same| flags.contains(same.0))
        .map(|same| same.1)
        .collect();
    actions.set(DataActions::DYNAMIC, !flags.contains(MapFlags::OMPX_HOLD));
    actions
}
