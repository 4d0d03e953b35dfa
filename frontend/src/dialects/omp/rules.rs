//! The rules of omp's constructs. They go by what clauses and interfaces an op has.

use super::data_rules;
use crate::dialects::omp::{
    self, BlockArgumentClause, BlockArguments, Composable, LoopWrapper, MapOwner, Outlineable,
    Reductions,
};
use crate::verify::{Check, all_distinct};
use crate::{Attr, Op, OpKind, Result};

/// Each operand field, and another field or an attribute that has an entry for each of its
/// operands.
const PARALLEL_LISTS: [(&str, &str); 5] = [
    ("allocate_vars", "allocator_vars"),
    ("linear_vars", "linear_step_vars"),
    ("aligned_vars", "alignments"),
    ("copyprivate_vars", "copyprivate_syms"),
    ("depend_vars", "depend_kinds"),
];

pub(crate) fn construct(c: &Check) -> Result<()> {
    let ir = c.ir;
    let op = c.op;
    for (field, other) in PARALLEL_LISTS
        .into_iter()
        .filter(|pair| c.has_field(pair.0))
    {
        let len = if c.has_field(other) {
            c.group(other).len()
        } else {
            c.list(other).len()
        };
        c.require(
            len == c.group(field).len(),
            format_args!("expected as many '{other}' as '{field}'"),
        )?;
    }
    if ir.regions(op).len() != 0 {
        block_arguments(c)?;
    }
    if let Some(owner) = MapOwner::of(ir, op) {
        data_rules::maps(c, owner)?;
    }
    if let Some(wrapper) = LoopWrapper::of(ir, op) {
        loop_wrapper(c, wrapper)?;
    } else if ir.regions(op).len() != 0 {
        c.expect_yields(0, omp::TERMINATOR, [])?;
    }
    if let Some(leaf) = Composable::of(ir, op) {
        composite(c, leaf)?;
    }
    hint(c)?;
    particulars(c)
}

pub(crate) fn hint(c: &Check) -> Result<()> {
    let hint = c.ir.get::<i64>(c.op, "hint").unwrap_or(0);
    c.require(
        (0..16).contains(&hint) && hint & 3 != 3 && hint & 12 != 12,
        "has hints that are unknown or contradict each other",
    )
}

fn block_arguments(c: &Check) -> Result<()> {
    let ir = c.ir;
    let clauses = BlockArguments(c.op);
    let wanted = clauses.count(ir);
    let found = c.arguments(0).len();
    c.require(
        found >= wanted,
        format_args!("expected at least {wanted} entry block argument(s)"),
    )?;
    c.expect_arguments(
        0,
        BlockArgumentClause::ALL
            .iter()
            .flat_map(|&clause| c.types(clauses.operands(ir, clause))),
    )?;
    for clause in BlockArgumentClause::ALL
        .into_iter()
        .filter(|clause| clause.applies_to(c.kind()))
    {
        let operands = clauses.operands(ir, clause);
        let keyword = clause.keyword();
        let Some(symbols) = clause.symbols().map(|name| c.list(name)) else {
            continue;
        };
        c.require(
            symbols.len() == operands.len(),
            format_args!("expected as many symbol references as {keyword} variables"),
        )?;
        let flags = clause
            .by_reference()
            .and_then(|name| c.attr(name)?.as_dense_array());
        c.require(
            flags.is_none_or(|flags| flags.len() == operands.len()),
            format_args!("expected a byref flag for each {keyword} variable"),
        )?;
        let recipe = if clause == BlockArgumentClause::Private {
            omp::PRIVATE
        } else {
            omp::DECLARE_REDUCTION
        };
        symbols
            .iter()
            .try_for_each(|symbol| c.symbol(symbol, &[recipe]).map(drop))?;
    }
    if c.kind() != omp::TASKLOOP
        && let Some(reductions) = Reductions::of(ir, c.op)
    {
        c.require(
            all_distinct(reductions.variables(ir)),
            "accumulator variable used more than once",
        )?;
    }
    Ok(())
}

fn loop_wrapper(c: &Check, wrapper: LoopWrapper) -> Result<()> {
    let ir = c.ir;
    let mut children = ir.children(c.op);
    let (Some(only), None) = (children.next(), children.next()) else {
        return Err(c.error("loop wrapper does not contain exactly one nested op"));
    };
    let nested = wrapper.nested(ir).map(|nested| ir.kind(nested.0));
    if nested.is_none() && ir.kind(only) != omp::LOOP_NEST {
        let error =
            c.error("nested in loop wrapper is not another loop wrapper or `omp.loop_nest`");
        return Err(error.with_note(ir.loc(only), format!("it holds this '{}'", ir.name(only))));
    }
    let allowed: &[OpKind] = match c.kind() {
        omp::DISTRIBUTE => &[omp::WSLOOP, omp::SIMD],
        omp::WSLOOP | omp::TASKLOOP => &[omp::SIMD],
        _ => &[],
    };
    match nested {
        Some(kind) if !allowed.contains(&kind) => {
            Err(c.error(format_args!("cannot wrap '{}'", kind.name())))
        }
        _ => Ok(()),
    }
}

/// Whether `op` is the `distribute` of `distribute parallel do`, which sits inside its
/// `omp.parallel`.
fn is_distributed_worksharing(c: &Check, op: Op) -> bool {
    c.ir.kind(op) == omp::DISTRIBUTE
        && LoopWrapper(op)
            .nested(c.ir)
            .is_some_and(|nested| c.ir.kind(nested.0) == omp::WSLOOP)
}

fn composite(c: &Check, leaf: Composable) -> Result<()> {
    let ir = c.ir;
    let parent = c.ir.parent_op(c.op);
    let composed = match LoopWrapper::of(ir, c.op) {
        Some(wrapper) => {
            wrapper.nested(ir).is_some()
                || parent.is_some_and(|parent| LoopWrapper::of(ir, parent).is_some())
        }
        None => ir
            .children(c.op)
            .any(|child| is_distributed_worksharing(c, child)),
    };
    let name = Composable::ATTRIBUTE;
    c.require(
        leaf.is_composite(ir) || !composed,
        format_args!("'{name}' attribute missing from a leaf of a composite construct"),
    )?;
    c.require(
        composed || !leaf.is_composite(ir),
        format_args!("'{name}' attribute present outside a composite construct"),
    )?;
    let in_parallel = parent.is_some_and(|parent| ir.kind(parent) == omp::PARALLEL);
    c.require(
        in_parallel || !is_distributed_worksharing(c, c.op),
        "can wrap 'omp.wsloop' only directly inside 'omp.parallel'",
    )
}

fn particulars(c: &Check) -> Result<()> {
    let ir = c.ir;
    match c.kind() {
        omp::TEAMS => {
            let outer = Outlineable::around(ir, c.op).map(|outer| outer.0);
            let placed = outer.is_none_or(|outer| ir.kind(outer) == omp::TARGET);
            c.require(
                placed,
                "expected to be nested inside of omp.target or not nested in any OpenMP dialect \
                 operations",
            )?;
            let lower = c.group("num_teams_lower");
            let upper = c.group("num_teams_upper");
            c.require(
                lower.is_empty() || c.types(lower).eq(c.types(upper)),
                "expected an upper bound for num_teams of the lower bound's type",
            )?;
        }
        omp::TARGET => {
            let maps = c.ints("private_maps");
            let count = c.group("map_vars").len() as i64;
            let fits = maps.is_empty() || maps.len() == c.group("private_vars").len();
            c.require(
                fits && maps.iter().all(|map| (-1..count).contains(map)),
                "needs each 'map_idx' to name one of its maps",
            )?;
        }
        omp::SIMD => {
            let [simdlen, safelen] =
                ["simdlen", "safelen"].map(|name| c.attr(name).and_then(Attr::as_int));
            c.require(
                simdlen.into_iter().chain(safelen).all(|len| len > 0),
                "needs a positive simdlen and safelen",
            )?;
            c.require(
                safelen.is_none() || simdlen <= safelen,
                "has a simdlen greater than its safelen",
            )?;
        }
        omp::WSLOOP => {
            let modified = !c.group("schedule_chunk").is_empty()
                || c.attr("schedule_mod").or(c.attr("schedule_simd")).is_some();
            c.require(
                !modified || c.attr("schedule_kind").is_some(),
                "has a chunk size or modifier but no schedule",
            )?;
        }
        omp::CRITICAL if c.attr("name").is_some() => {
            c.symbol_in("name", &[omp::CRITICAL_DECLARE])?;
        }
        omp::SECTIONS => {
            for child in ir
                .children(c.op)
                .filter(|&child| ir.kind(child) != omp::TERMINATOR)
            {
                c.require(
                    ir.kind(child) == omp::SECTION,
                    "expected omp.section op or terminator op inside region",
                )?;
                c.at(child).expect_arguments(0, c.types(c.arguments(0)))?;
            }
        }
        _ => {}
    }
    Ok(())
}

pub(crate) fn loop_nest(c: &Check) -> Result<()> {
    let bounds = c.types(c.group("loop_lower_bounds"));
    c.require(bounds.len() > 0, "must represent at least one loop")?;
    c.expect_arguments(0, bounds.clone())?;
    c.require(
        bounds.clone().all(|ty| ty == c.ty("loop_lower_bounds")),
        "needs one type for all its loops",
    )?;
    let collapsed = c.ir.get::<i64>(c.op, "collapse_num_loops").unwrap_or(1);
    c.require(
        (1..=bounds.len() as i64).contains(&collapsed),
        format_args!(
            "cannot collapse {collapsed} of its {} loop(s)",
            bounds.len()
        ),
    )?;
    c.require(
        c.ints("tile_sizes").len() <= bounds.len(),
        "has more tile sizes than loops",
    )?;
    let wrapped =
        c.ir.parent_op(c.op)
            .is_some_and(|parent| LoopWrapper::of(c.ir, parent).is_some());
    c.require(wrapped, "expects parent op to be a loop wrapper")?;
    c.expect_yields(0, omp::YIELD, [])
}

pub(crate) fn canonical_loop(c: &Check) -> Result<()> {
    c.expect_arguments(0, [c.ty("tripCount")])
}
