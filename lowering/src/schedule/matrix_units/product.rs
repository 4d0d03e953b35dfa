//! Recognizing a matrix product in a nest.

use gangplank_frontend::dialects::memref::Access;
use gangplank_frontend::dialects::{arith, gangplank, math, memref, scf};
use gangplank_frontend::enums::FastMath;
use gangplank_frontend::ir::Effects;
use gangplank_frontend::{Ir, Op, Type, Value, Values};
use rustc_hash::FxHashSet;

use crate::analysis::dependents::dependents;
use crate::schedule::nest::Nest;

/// A loop that only sums products of two `f16`s in `f32`, in any order.
pub(super) struct Sum {
    pub op: scf::For,
    factors: [Value; 2],
}

impl Sum {
    pub fn of(ir: &Ir, op: scf::For, reorders: bool) -> Option<Self> {
        let (&[sum], &[next]) = (op.carried(ir), op.yielded(ir)) else {
            return None;
        };
        let step = ir.defining_op(next)?;
        let flags = ir.get(step, "fastmath").unwrap_or(FastMath::empty());
        if ir.ty(sum) != Type::F32
            || ir.uses(sum).count() != 1
            || ir.effects(op.0).contains(Effects::WRITES)
            || !reorders && !flags.contains(FastMath::REASSOC)
        {
            return None;
        }
        // The product of two `f16`s is exact in `f32`, so fusing it changes nothing.
        let wide = match (ir.kind(step), ir.operands(step)) {
            (math::FMA, &[lhs, rhs, addend]) if addend == sum => [lhs, rhs],
            (arith::ADDF, &[addend, product] | &[product, addend]) if addend == sum => {
                let product = ir.defined_by(product, arith::MULF)?;
                ir.operands(product).try_into().ok()?
            }
            _ => return None,
        };
        let narrow = |value| {
            let source = ir.operand(ir.defined_by(value, arith::EXTF)?, 0);
            (ir.ty(source) == Type::F16).then_some(source)
        };
        let factors = [narrow(wide[0])?, narrow(wide[1])?];
        Some(Self { op, factors })
    }
}

pub(super) struct Factor {
    pub element: Value,
    /// The ops of the nest that compute it, in order.
    pub slice: Vec<Op>,
    /// The numbers of the parallel loop's dimensions along which only this factor varies: the
    /// result's rows for the left one, and its columns for the right.
    pub dimensions: Vec<usize>,
    /// Whether its elements lie side by side along the depth.
    pub runs_along_depth: bool,
}

pub(super) struct Product {
    pub sum: scf::For,
    pub factors: [Factor; 2],
    /// The other dimensions, along which whole products follow each other.
    pub batch: Vec<usize>,
}

/// What the host works out of a product.
#[derive(Clone, Copy)]
pub(super) struct Sizes {
    pub rows: Value,
    pub columns: Value,
    pub batch: Value,
}

impl Product {
    pub fn of(ir: &Ir, nest: Nest, reorders: bool) -> Option<Self> {
        let parallel = nest.parallel;
        let mut loops = ir
            .children(parallel.0)
            .filter(|&op| ir.kind(op) == scf::FOR);
        let sum = loops.find_map(|op| Sum::of(ir, scf::For(op), reorders))?;
        let is_beyond = |op| matches!(ir.kind(op), scf::PARALLEL | memref::ALLOCA | memref::ALLOC);
        let is_shared = |&value: &Value| {
            let source = ir.defining_op(value);
            source.is_some_and(|op| ir.is_inside(op, nest.region) && !ir.effects(op).is_pure())
        };
        let mut bounds = parallel.bounds(ir).into_iter();
        if parallel.reduces(ir)
            || nest.is_fallback(ir)
            || nest.is_opaque(ir)
            || !nest.is_free(ir)
            || !nest.is_simple_for(ir, sum.op.0)
            || ir.ty(sum.op.induction_variable(ir)) != Type::INDEX
            || !bounds.all(|bounds| nest.counts_by_one(ir, bounds))
            || ir.any_inside(parallel.0, is_beyond)
            || ir.captures(parallel.0).iter().any(is_shared)
            || ir.attr(parallel.0, gangplank::PER_BLOCK).is_some()
        {
            return None;
        }
        let variables = parallel.induction_variables(ir);
        let varying = variables.iter().map(|&it| dependents(ir, parallel.0, [it]));
        let varying: Vec<_> = varying.collect();
        let along_depth = dependents(ir, parallel.0, [sum.op.induction_variable(ir)]);
        let factor = |[element, other]: [Value; 2]| {
            let is_own =
                |&at: &usize| varying[at].contains(&element) && !varying[at].contains(&other);
            let slice = slice_of(ir, parallel.0, sum.op, element)?;
            let load = slice.iter().rfind(|&&op| ir.kind(op) == memref::LOAD);
            let last = load.and_then(|&load| Access(load).indices(ir).last());
            Some(Factor {
                element,
                dimensions: (0..variables.len()).filter(is_own).collect(),
                runs_along_depth: last.is_some_and(|index| along_depth.contains(index)),
                slice,
            })
        };
        let [x, y] = sum.factors;
        let mut factors = [factor([x, y])?, factor([y, x])?];
        // The innermost dimension gives the columns, since the result most likely runs along it.
        factors.sort_by_key(|factor| factor.dimensions.last().copied());
        if factors[0].dimensions.is_empty() {
            return None;
        }
        let is_batch = |at: &usize| factors.iter().all(|it| !it.dimensions.contains(at));
        let batch = (0..variables.len()).filter(is_batch).collect();
        Some(Self {
            sum: sum.op,
            factors,
            batch,
        })
    }

    pub fn sizes(&self, ir: &mut Ir, nest: Nest) -> Sizes {
        let bounds = nest.parallel.bounds(ir);
        let groups = [
            &self.factors[0].dimensions,
            &self.factors[1].dimensions,
            &self.batch,
        ];
        let [rows, columns, batch] = groups.map(|dimensions| {
            let trips = |&at: &usize| nest.trips(ir, bounds[at]).expect("the host knows them");
            let trips: Values = dimensions.iter().map(trips).collect();
            nest.host(ir).product(trips)
        });
        Sizes {
            rows,
            columns,
            batch,
        }
    }
}

/// The ops inside `parallel` that `element` is computed from, if they write nothing.
///
/// Several iterations read each element of a factor, so none of them may write it. That is why the
/// slice may run ahead of the stores around it.
fn slice_of(ir: &Ir, parallel: Op, sum: scf::For, element: Value) -> Option<Vec<Op>> {
    let mut needed = FxHashSet::default();
    let mut pending = vec![element];
    while let Some(value) = pending.pop() {
        let source = ir.defining_op(value);
        let Some(op) = source.filter(|&op| ir.is_inside(op, parallel)) else {
            continue;
        };
        if op == sum.0 || ir.effects(op).contains(Effects::WRITES) {
            return None;
        }
        if needed.insert(op) {
            pending.extend(ir.operands(op));
            pending.extend(ir.captures(op));
        }
    }
    Some(ir.collect(parallel, |op| needed.contains(&op)))
}
