//! `lower-affine`: rewrites the `affine` dialect as `scf`, `memref`, `vector` and `arith`.
//!
//! ```mlir
//! affine.for %i = 0 to %n {
//!   affine.store %v, %x[%i * 2 + 1] : memref<?xf32>
//! }
//! ```
//!
//! becomes
//!
//! ```mlir
//! scf.for %i = %c0 to %n step %c1 {
//!   %twice = arith.muli %i, %c2 : index
//!   %odd = arith.addi %twice, %one : index
//!   memref.store %v, %x[%odd] : memref<?xf32>
//! }
//! ```

mod reductions;

use gangplank_frontend::affine::{AffineExpr, AffineMap, AffineOp, Constraint};
use gangplank_frontend::attr::NamedAttr;
use gangplank_frontend::dialects::{Dialect, affine, arith, memref, scf, vector};
use gangplank_frontend::enums::IntPredicate;
use gangplank_frontend::{Attr, Builder, Ir, NewOp, Op, OpKind, Result, Type, Value, Values};

use self::reductions::Reductions;
use crate::{Anchor, Pass};

pub static PASS: Pass = Pass::new(
    "lower-affine",
    "Lower the affine dialect to scf, memref and arith",
    Anchor::Any,
    |ir, op, context| {
        if context.has_work(ir, op, |op_set| op_set.has_dialect(Dialect::Affine)) {
            run_on(ir, op)?;
        }
        Ok(())
    },
);

/// Lowers every `affine` op inside `op`.
pub fn run_on(ir: &mut Ir, op: Op) -> Result<()> {
    let is_lowered = |op| ir.kind(op).dialect() == Dialect::Affine && ir.kind(op) != affine::YIELD;
    for op in ir.collect(op, is_lowered) {
        lower(ir, op)?;
    }
    Ok(())
}

/// Lowers one `affine` op, but not those inside it.
pub fn lower(ir: &mut Ir, op: Op) -> Result<()> {
    let operands = Values::from(ir.operands(op));
    let b = &mut Builder::before(ir, op);
    let results = match b.kind(op) {
        affine::APPLY => apply(b, op, "map", &operands),
        affine::MIN => Values::from_elem(extreme(b, op, "map", &operands, arith::MINSI), 1),
        affine::MAX => Values::from_elem(extreme(b, op, "map", &operands, arith::MAXSI), 1),
        affine::LOAD => access(b, op, memref::LOAD, 1),
        affine::STORE => access(b, op, memref::STORE, 2),
        affine::VECTOR_LOAD => access(b, op, vector::LOAD, 1),
        affine::VECTOR_STORE => access(b, op, vector::STORE, 2),
        // A prefetch is only a hint.
        affine::PREFETCH => Values::new(),
        affine::DELINEARIZE_INDEX => delinearize(b, op),
        affine::LINEARIZE_INDEX => Values::from_elem(linearize(b, op), 1),
        affine::FOR => for_loop(b, op),
        affine::IF => conditional(b, op),
        affine::PARALLEL => parallel(b, op)?,
        _ => {
            let error = b.op_error(op, "can't be lowered");
            return Err(error.with_help("copy the data with memref.copy or a loop"));
        }
    };
    ir.replace(op, &results);
    Ok(())
}

/// The value of `expr`, whose dimensions are the first `dims` of `operands` and whose symbols are
/// the rest.
pub fn expand(b: &mut Builder, expr: &AffineExpr, dims: u32, operands: &[Value]) -> Value {
    match expr {
        AffineExpr::Const(value) => b.index(*value),
        AffineExpr::Dim(number) => operands[*number as usize],
        AffineExpr::Symbol(number) => operands[(dims + number) as usize],
        AffineExpr::Binary(op, sides) => {
            let lhs = expand(b, &sides[0], dims, operands);
            let rhs = expand(b, &sides[1], dims, operands);
            binary(b, *op, lhs, rhs)
        }
    }
}

fn binary(b: &mut Builder, op: AffineOp, lhs: Value, rhs: Value) -> Value {
    let power_of_two = b
        .constant_int(rhs)
        .filter(|&value| value > 0 && value.count_ones() == 1);
    match (op, power_of_two) {
        (AffineOp::Add, _) => b.add(lhs, rhs),
        (AffineOp::Mul, _) => b.mul(lhs, rhs),
        (AffineOp::FloorDiv, Some(divisor)) => {
            b.binary_int(arith::SHRSI, lhs, divisor.ilog2().into())
        }
        (AffineOp::FloorDiv, None) => b.binary(arith::FLOORDIVSI, lhs, rhs),
        (AffineOp::CeilDiv, _) => b.binary(arith::CEILDIVSI, lhs, rhs),
        (AffineOp::Mod, Some(modulus)) => b.binary_int(arith::ANDI, lhs, modulus - 1),
        (AffineOp::Mod, None) => {
            let remainder = b.binary(arith::REMSI, lhs, rhs);
            let negative = b.cmpi_int(IntPredicate::Slt, remainder, 0);
            let corrected = b.add(remainder, rhs);
            b.select(negative, corrected, remainder)
        }
    }
}

fn map_of(ir: &Ir, op: Op, name: &str) -> std::sync::Arc<AffineMap> {
    let Some(Attr::AffineMap(map)) = ir.attr(op, name) else {
        unreachable!("the verifier checks that `{name}` is a map")
    };
    map.clone()
}

/// The results of the map in `op`'s attribute `name`.
fn apply(b: &mut Builder, op: Op, name: &str, operands: &[Value]) -> Values {
    let map = map_of(b, op, name);
    map.results
        .iter()
        .map(|expr| expand(b, expr, map.dims, operands))
        .collect()
}

fn fold(b: &mut Builder, kind: OpKind, values: &[Value]) -> Value {
    values[1..]
        .iter()
        .fold(values[0], |so_far, &value| b.binary(kind, so_far, value))
}

fn extreme(b: &mut Builder, op: Op, name: &str, operands: &[Value], kind: OpKind) -> Value {
    let values = apply(b, op, name, operands);
    fold(b, kind, &values)
}

/// Adds the attributes that other dialects have put on `op`, such as a mapping.
fn annotated_like(ir: &Ir, op: Op, mut new: NewOp) -> NewOp {
    let is_annotation = |attr: &&NamedAttr| attr.0.contains('.') || attr.0 == "mapping";
    let annotations = ir.attrs(op).iter().filter(is_annotation);
    new.attrs.extend(annotations.cloned());
    new
}

/// Inserts `new` with the results and annotations of `op`.
fn insert_like(b: &mut Builder, op: Op, new: NewOp) -> Op {
    let new = annotated_like(b, op, new.results(&b.result_types(op)));
    b.insert(new)
}

/// The map's operands follow the first `fixed`.
fn access(b: &mut Builder, op: Op, kind: OpKind, fixed: usize) -> Values {
    let operands = Values::from(b.operands(op));
    let indices = apply(b, op, "map", &operands[fixed..]);
    let operands = [&operands[..fixed], &indices].concat();
    let new = insert_like(b, op, NewOp::new(kind).operands(&operands));
    b.results(new).collect()
}

/// Moves the regions of `op` to `new`, with `scf.yield`s, and gives the results of `new`.
fn move_regions(ir: &mut Ir, op: Op, new: Op) -> Values {
    for (from, to) in ir.regions(op).zip(ir.regions(new)) {
        ir.move_blocks(from, to);
        if let Some(block) = ir.entry(to) {
            ir.set_kind(ir.terminator(block), scf::YIELD);
        }
    }
    ir.results(new).collect()
}

fn for_loop(b: &mut Builder, op: Op) -> Values {
    let [lower, upper, initial] = ["lowerBoundOperands", "upperBoundOperands", "inits"]
        .map(|name| Values::from(b.operand_group(op, name)));
    let lower = extreme(b, op, "lowerBoundMap", &lower, arith::MAXSI);
    let upper = extreme(b, op, "upperBoundMap", &upper, arith::MINSI);
    let step = b.get(op, "step").unwrap_or(1);
    let step = b.index(step);
    let new = NewOp::new(scf::FOR).operands(&[lower, upper, step]);
    let new = insert_like(b, op, new.operands(&initial).regions(1));
    move_regions(b, op, new)
}

fn conditional(b: &mut Builder, op: Op) -> Values {
    let Some(Attr::IntegerSet(set)) = b.attr(op, "condition").cloned() else {
        unreachable!("the verifier checks the set")
    };
    let operands = Values::from(b.operands(op));
    let holds = |constraint: &Constraint| {
        let value = expand(b, &constraint.expr, set.dims, &operands);
        let predicate = if constraint.equality {
            IntPredicate::Eq
        } else {
            IntPredicate::Sge
        };
        b.cmpi_int(predicate, value, 0)
    };
    let conditions: Values = set.constraints.iter().map(holds).collect();
    let condition = if conditions.is_empty() {
        b.bool(true)
    } else {
        fold(b, arith::ANDI, &conditions)
    };
    let new = insert_like(b, op, NewOp::new(scf::IF).operands(&[condition]).regions(2));
    move_regions(b, op, new)
}

/// The lower or the upper bound of each dimension, as `side` says: the extreme of its group of the
/// map's results.
fn grouped_bounds(b: &mut Builder, op: Op, side: &str, operands: &[Value], kind: OpKind) -> Values {
    let values = apply(b, op, &format!("{side}BoundsMap"), operands);
    let Some(Attr::Dense(_, sizes)) = b.attr(op, &format!("{side}BoundsGroups")).cloned() else {
        unreachable!("the verifier checks the groups")
    };
    let mut rest = &values[..];
    let dimensions = b.arguments(b.body(op)).len();
    let bound = |&size: &u64| {
        let group = rest.split_off(..size as usize);
        fold(b, kind, group.expect("the groups cover the map"))
    };
    // A splat holds one size for all.
    sizes.iter().cycle().take(dimensions).map(bound).collect()
}

fn parallel(b: &mut Builder, op: Op) -> Result<Values> {
    let reductions = Reductions::of(b, op)?;
    let operands = Values::from(b.operands(op));
    let lower_map = map_of(b, op, "lowerBoundsMap");
    let (lower, upper) = operands.split_at((lower_map.dims + lower_map.symbols) as usize);
    let mut lower = grouped_bounds(b, op, "lower", lower, arith::MAXSI);
    let mut upper = grouped_bounds(b, op, "upper", upper, arith::MINSI);
    let steps = b.attr(op, "steps").and_then(Attr::as_array);
    let steps = steps.expect("the verifier checks the steps").to_vec();
    let steps = steps.iter().filter_map(Attr::as_int);
    let mut steps: Values = steps.map(|step| b.index(step)).collect();
    let body = b.body(op);
    // An `scf.parallel` has at least one dimension.
    if steps.is_empty() {
        lower.push(b.index(0));
        upper.push(b.index(1));
        steps.push(upper[0]);
        b.add_argument(body, Type::INDEX);
    }
    let initial = reductions.initial_values(b);
    let groups = [
        ("lowerBound", &lower[..]),
        ("upperBound", &upper),
        ("step", &steps),
        ("initVals", &initial),
    ];
    let new = NewOp::new(scf::PARALLEL)
        .groups(&groups)
        .results(&b.types(&initial))
        .regions(1);
    let new = annotated_like(b, op, new);
    let new = b.insert(new);
    move_regions(b, op, new);
    Ok(reductions.finish(b, new))
}

/// The extents of all but the outermost of `count` dimensions, which bounds nothing.
fn inner_basis(b: &mut Builder, op: Op, count: usize) -> Values {
    let basis = b.mixed_list(op, "static_basis", "dynamic_basis");
    basis[basis.len() + 1 - count..].into()
}

fn delinearize(b: &mut Builder, op: Op) -> Values {
    let mut rest = b.named_operand(op, "linear_index");
    let count = b.results(op).len();
    let mut indices = Values::new();
    for size in inner_basis(b, op, count).into_iter().rev() {
        indices.push(binary(b, AffineOp::Mod, rest, size));
        rest = binary(b, AffineOp::FloorDiv, rest, size);
    }
    indices.push(rest);
    indices.reverse();
    indices
}

fn linearize(b: &mut Builder, op: Op) -> Value {
    let indices = Values::from(b.operand_group(op, "multi_index"));
    let Some((&outermost, inner)) = indices.split_first() else {
        return b.index(0);
    };
    let mut linear = outermost;
    for (size, &index) in inner_basis(b, op, indices.len()).into_iter().zip(inner) {
        let scaled = b.mul(linear, size);
        linear = b.add(scaled, index);
    }
    linear
}
