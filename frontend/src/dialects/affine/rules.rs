//! The rules of `affine`. Any index may be a dimension or a symbol, since we lower the maps without
//! analysing them.

use std::iter::repeat_n;

use crate::affine::AffineMap;
use crate::attr::DYNAMIC;
use crate::dialects::{affine, memref, scf};
use crate::enums::{AtomicRmwKind, FromAttr};
use crate::verify::Check;
use crate::{Attr, Result, Type};

fn takes(c: &Check, map: &AffineMap, operands: usize) -> Result<()> {
    c.require(
        map.inputs() == operands,
        format_args!(
            "has {operands} operand(s) for a map that takes {}",
            map.inputs()
        ),
    )
}

pub(crate) fn of_map(c: &Check) -> Result<()> {
    let map = c.map("map");
    c.require(!map.results.is_empty(), "needs a map with a result")?;
    c.require(
        c.kind() != affine::APPLY || map.results.len() == 1,
        "mapping must produce one value",
    )?;
    takes(c, map, c.operands().len())
}

pub(crate) fn access(c: &Check) -> Result<()> {
    let map = c.map("map");
    let memref = c.ty("memref");
    memref::rules::index_count(c, memref, map.results.len())?;
    let vector = match c.kind() {
        affine::VECTOR_LOAD => c.ty("result"),
        affine::VECTOR_STORE => c.ty("value"),
        _ => memref,
    };
    c.require(
        vector.element() == memref.element(),
        "requires memref and vector types of the same elemental type",
    )?;
    takes(c, map, c.group("indices").len())
}

pub(crate) fn for_loop(c: &Check) -> Result<()> {
    for (name, field) in [
        ("lowerBoundMap", "lowerBoundOperands"),
        ("upperBoundMap", "upperBoundOperands"),
    ] {
        c.require(
            !c.map(name).results.is_empty(),
            "needs each bound to have a result",
        )?;
        takes(c, c.map(name), c.group(field).len())?;
    }
    c.require(
        c.ir.get::<i64>(c.op, "step") > Some(0),
        "needs a positive step",
    )?;
    scf::rules::carries(c, Type::INDEX, "inits")
}

pub(crate) fn parallel(c: &Check) -> Result<()> {
    let steps = c.int_list("steps");
    let mut inputs = 0;
    c.require(steps.iter().all(|&step| step > 0), "needs positive steps")?;
    c.expect_arguments(0, repeat_n(Type::INDEX, steps.len()))?;
    for (map, groups) in [
        ("lowerBoundsMap", "lowerBoundsGroups"),
        ("upperBoundsMap", "upperBoundsGroups"),
    ] {
        let map = c.map(map);
        let groups = c.attr(groups).expect("the row asks for the groups");
        let one_each = groups
            .ty()
            .is_some_and(|ty| ty.element() == Type::I32 && ty.static_len() == Some(steps.len()));
        c.require(
            one_each && groups.dense_elements().all(|size| size > 0),
            format_args!("needs bounds for each of its {} dimension(s)", steps.len()),
        )?;
        c.require(
            groups.dense_elements().sum::<u64>() == map.results.len() as u64,
            "needs its groups to share out the results of their map",
        )?;
        inputs += map.inputs();
    }
    c.require(
        inputs == c.operands().len(),
        format_args!(
            "has {} operand(s) for maps that take {inputs}",
            c.operands().len()
        ),
    )?;
    c.require(
        c.list("reductions").len() == c.result_types().len(),
        "a reduction must be specified for each output",
    )?;
    for (kind, ty) in c
        .list("reductions")
        .iter()
        .filter_map(AtomicRmwKind::from_attr)
        .zip(c.result_types())
    {
        if kind != AtomicRmwKind::Assign {
            memref::rules::rmw_kind(c, kind, ty.signless())?;
        }
    }
    scf::rules::branches(c)
}

pub(crate) fn condition(c: &Check) -> Result<()> {
    if let Some(Attr::IntegerSet(set)) = c.attr("condition") {
        c.require(
            (set.dims + set.symbols) as usize == c.operands().len(),
            "needs an operand for each dimension and symbol of its set",
        )?;
    }
    scf::rules::branches(c)
}

/// The outermost size of a basis may be left out.
pub(crate) fn basis(c: &Check) -> Result<()> {
    let basis = c.mixed("dynamic_basis", "static_basis", None)?;
    let indices = if c.kind() == affine::LINEARIZE_INDEX {
        c.group("multi_index").len()
    } else {
        c.result_types().len()
    };
    c.require(
        indices > 0 && (basis.len()..=basis.len() + 1).contains(&indices),
        "needs an index for each basis element, and at most one more",
    )?;
    c.require(
        basis.iter().all(|&size| size == DYNAMIC || size > 0),
        "no basis element may be statically non-positive",
    )
}

pub(crate) fn dma(c: &Check) -> Result<()> {
    let inputs = affine::dma_maps(c.kind())
        .iter()
        .map(|name| c.attr(name)?.as_affine_map().map(AffineMap::inputs));
    let inputs: Vec<_> = inputs
        .collect::<Option<_>>()
        .ok_or_else(|| c.error("needs a map for each memref"))?;
    let after =
        memref::rules::dma_operands(c, |position, _| inputs.get(position).copied(), inputs.len())?;
    c.require(
        after == 1 || after == 3,
        "needs a number of elements, and either no stride or both its operands",
    )
}
