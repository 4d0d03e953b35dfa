//! The rules of omp's maps and recipes.

use crate::dialects::omp::{self, MapOwner};
use crate::enums::omp::{DataSharing, MapFlags};
use crate::verify::Check;
use crate::{Result, Type};

pub(crate) fn maps(c: &Check, owner: MapOwner) -> Result<()> {
    let ir = c.ir;
    for &map in owner.maps(ir) {
        let Some(info) = ir.defined_by(map, omp::MAP_INFO) else {
            return Err(c
                .error("map argument is not a map entry operation")
                .with_help("map the result of an `omp.map.info`"));
        };
        let flags: MapFlags = ir.get(info, "map_type").unwrap_or_default();
        let motion = flags & (MapFlags::TO | MapFlags::FROM | MapFlags::DELETE);
        let (fits, permitted) = match c.kind() {
            omp::TARGET | omp::TARGET_DATA => (
                !motion.contains(MapFlags::DELETE),
                "to, from, tofrom and alloc",
            ),
            omp::TARGET_ENTER_DATA => (MapFlags::TO.contains(motion), "to and alloc"),
            omp::TARGET_EXIT_DATA => (!motion.contains(MapFlags::TO), "from, release and delete"),
            omp::TARGET_UPDATE => (
                motion == MapFlags::TO || motion == MapFlags::FROM,
                "either to or from",
            ),
            _ => (true, ""),
        };
        if !fits {
            return Err(c
                .error(format_args!("permits only {permitted} as map types"))
                .with_note(ir.loc(info), "this map has another"));
        }
    }
    Ok(())
}

pub(crate) fn bounds(c: &Check) -> Result<()> {
    c.require(
        !c.group("extent").is_empty() || !c.group("upper_bound").is_empty(),
        "expected extent or upperbound",
    )
}

pub(crate) fn map_info(c: &Check) -> Result<()> {
    let members = c.group("members");
    let positions = c.list("members_index");
    c.require(
        members.len() == positions.len(),
        "expected a position for each of its members",
    )?;
    c.require(
        members
            .iter()
            .all(|&member| c.ir.defined_by(member, omp::MAP_INFO).is_some()),
        "needs its members to be maps",
    )?;
    c.require(
        !c.ty("var_ptr").is_memref() || c.ty("var_ptr") == c.ty("omp_ptr"),
        "must give the type that it is given",
    )?;
    if c.attr("mapper_id").is_some() {
        c.symbol_in("mapper_id", &[omp::DECLARE_MAPPER]).map(drop)
    } else {
        Ok(())
    }
}

pub(crate) fn privatizer(c: &Check) -> Result<()> {
    let copies = c.ir.get(c.op, "data_sharing_type") == Some(DataSharing::Firstprivate);
    c.require(
        copies == c.entry(1).is_some(),
        "needs a `copy` region if it is `firstprivate`, and only then",
    )?;
    let variable = (0..3)
        .find_map(|region| c.arguments(region).first())
        .map_or(Type::NONE, |&first| c.ir.ty(first));
    for (region, arguments, results) in [(0, 2, 1), (1, 2, 1), (2, 1, 0)] {
        c.expect_arguments(region, vec![variable; arguments])?;
        c.expect_yields(region, omp::YIELD, vec![variable; results])?;
    }
    Ok(())
}

pub(crate) fn declare_reduction(c: &Check) -> Result<()> {
    let ty = c.ir.get(c.op, "type").unwrap_or(Type::NONE);
    c.expect_arguments(1, vec![ty; if c.entry(0).is_some() { 2 } else { 1 }])?;
    c.expect_arguments(2, [ty, ty])?;
    (0..3).try_for_each(|region| c.expect_yields(region, omp::YIELD, [ty]))?;
    let accumulator = c.arguments(3).first().map_or(ty, |&first| c.ir.ty(first));
    c.expect_arguments(3, [accumulator, accumulator])?;
    c.expect_arguments(4, [ty])
}
