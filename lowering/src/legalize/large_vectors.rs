//! `roll-large-vectors`: keeps vectors of hundreds of lanes in arrays, and computes them in loops.
//!
//! ```mlir
//! %tile = vector.load %x[%c0, %c0] : memref<16x16xf32>, vector<16x16xf32>
//! %square = arith.mulf %tile, %tile : vector<16x16xf32>
//! ```
//!
//! becomes a nest of loops for each op, on arrays of the thread's own:
//!
//! ```mlir
//! %tile = memref.alloca() ... : memref<16x16xf32>
//! ...
//! scf.for %i = ...
//!   scf.for %j = ...
//!     %lane = memref.load %tile[%i, %j] : memref<16x16xf32>
//!     ... = arith.mulf %lane, ... : f32
//! ```
//!
//! Such a vector fits no thread's registers, and [unrolling](super::vectors) a product of two gives
//! thousands of ops, over which a driver takes minutes. A kernel is rolled only if all that it does
//! with large vectors can be. The order of arithmetic is the same either way.

use gangplank_abi::Expr;
use gangplank_frontend::affine::AffineExpr;
use gangplank_frontend::dialects::{Dialect, arith, gangplank, scf, ub, vector};
use gangplank_frontend::enums::{CombiningKind, IntPredicate};
use gangplank_frontend::{Attr, Builder, Ir, Op, Result, Traits, Type, Value, Values};
use rustc_hash::FxHashMap;

use super::needs::Needs;
use super::rewrite::{array, multiply_add, redo, touches};
use super::vectors::iteration_space;
use crate::analysis::device_code::kernels;
use crate::transforms::dce;
use crate::{Anchor, Pass, PassContext};

pub static PASS: Pass = Pass::new(
    "roll-large-vectors",
    "Turns ops on very large vectors into loops over private arrays",
    Anchor::GpuModule,
    run,
);

/// The most lanes that a hand-written kernel keeps in registers, as a tile of 8 x 16.
const MOST_UNROLLED_LANES: usize = 128;
/// Larger vectors are refused by `unroll-vectors`.
const MOST_ROLLED_LANES: usize = 4096;

fn run(ir: &mut Ir, module: Op, context: &mut PassContext) -> Result<()> {
    if !Needs::AGGREGATES.found_in(ir, module, context) {
        return Ok(());
    }
    for kernel in kernels(ir, module) {
        let ops = ir.collect(kernel, |op| touches(ir, op, is_large));
        if ops.is_empty() || !ops.iter().all(|&op| can_roll(ir, op)) {
            continue;
        }
        Roller::default().inside(ir, kernel);
        dce::run_on(ir, kernel);
    }
    Ok(())
}

fn is_large(ty: Type) -> bool {
    let vector = ty.as_vector();
    vector.is_some_and(|vector| vector.lanes() > MOST_UNROLLED_LANES)
}

fn shape_of(ty: Type) -> &'static [i64] {
    ty.as_vector().map_or(&[], |vector| &vector.shape)
}

fn can_roll(ir: &Ir, op: Op) -> bool {
    let is_unfit = |ty: Type| {
        let vector = ty.as_vector();
        vector.is_some_and(|it| it.scalable != 0 || it.lanes() > MOST_ROLLED_LANES)
    };
    let parent = ir.parent_op(op).map(|parent| ir.kind(parent));
    if touches(ir, op, is_unfit) || parent == Some(vector::MASK) {
        return false;
    }
    let holds_scalars = || {
        let base = ir.ty(ir.named_operand(op, "base")).as_memref();
        base.is_some_and(|base| base.element.as_vector().is_none())
    };
    match ir.kind(op) {
        scf::FOR => true,
        scf::YIELD => parent == Some(scf::FOR),
        arith::CONSTANT => {
            matches!(ir.attr(op, "value"), Some(Attr::Dense(_, it)) if it.len() == 1)
        }
        vector::BROADCAST => ir.ty(ir.operand(op, 0)).as_vector().is_none(),
        vector::LOAD | vector::STORE => holds_scalars(),
        vector::TRANSFER_READ | vector::TRANSFER_WRITE => {
            holds_scalars() && ir.operand_group(op, "mask").is_empty()
        }
        vector::CONTRACT => {
            ir.get(op, "kind").unwrap_or(CombiningKind::Add) == CombiningKind::Add
                && iteration_space(ir, op).is_some()
        }
        vector::FMA => true,
        kind => {
            matches!(kind.dialect(), Dialect::Arith | Dialect::Math)
                && kind.has(Traits::ELEMENTWISE)
                && ir.results(op).len() == 1
        }
    }
}

/// Builds a nest of loops over `shape`, in row-major order.
fn for_each_lane(b: &mut Builder, shape: &[i64], body: &mut dyn FnMut(&mut Builder, &[Value])) {
    let Some((&size, inner)) = shape.split_first() else {
        return body(b, &[]);
    };
    // As a parameter, the size is one that the driver can't unroll the loop to again.
    let size = b.launch_parameter(Expr::Const(size), Type::INDEX);
    let [zero, one] = [0, 1].map(|bound| b.index(bound));
    b.for_loop([zero, size, one], &[], |b, index, _| {
        for_each_lane(b, inner, &mut |b, rest| body(b, &[&[index], rest].concat()));
        Values::new()
    });
}

fn new_array(b: &mut Builder, ty: Type) -> Value {
    let shape: Vec<_> = shape_of(ty).iter().copied().map(Some).collect();
    let array = b.alloca(Type::memref(&shape, ty.element(), None));
    let allocation = b.defining_op(array).expect("it was just allocated");
    b.set_attr(allocation, gangplank::COMPILER_MADE, Attr::Unit);
    array
}

/// Where the lanes of a vector are.
#[derive(Clone, Copy)]
enum Lanes {
    Array(Value),
    /// All have this value.
    Splat(Value),
}

impl Lanes {
    fn at(self, b: &mut Builder, position: &[Value]) -> Value {
        match self {
            Self::Array(array) => b.load(array, position),
            Self::Splat(value) => value,
        }
    }

    fn copy_to(self, b: &mut Builder, ty: Type, array: Value) {
        for_each_lane(b, shape_of(ty), &mut |b, position| {
            let lane = self.at(b, position);
            b.store(lane, array, position);
        });
    }

    fn copy(self, b: &mut Builder, ty: Type) -> Value {
        let array = new_array(b, ty);
        self.copy_to(b, ty, array);
        array
    }
}

/// A large vector stays in the IR as poison until its last user is rolled. Its array changes only
/// when its definition runs again.
#[derive(Default)]
struct Roller(FxHashMap<Value, Lanes>);

impl Roller {
    fn inside(&mut self, ir: &mut Ir, parent: Op) {
        for op in ir.children(parent).collect::<Vec<_>>() {
            let b = &mut Builder::before(ir, op);
            match b.kind(op) {
                scf::FOR => self.carry(b, scf::For(op)),
                scf::YIELD => {}
                _ if touches(b, op, is_large) => self.roll(b, op),
                _ => self.inside(b, op),
            }
        }
    }

    /// Also for a small vector or a scalar that meets a large one.
    fn lanes(&self, b: &mut Builder, value: Value) -> Lanes {
        let ty = b.ty(value);
        if is_large(ty) {
            return self.0[&value];
        }
        if ty.as_vector().is_none() {
            return Lanes::Splat(value);
        }
        let array = new_array(b, ty);
        let start = vec![b.index(0); shape_of(ty).len()];
        b.statement(vector::STORE, &[&[value, array], &start[..]].concat());
        Lanes::Array(array)
    }

    /// Each large vector that the loop carries gets an array, which each round ends by updating.
    fn carry(&mut self, b: &mut Builder, op: scf::For) {
        let mut arrays = Vec::new();
        for (number, initial) in Values::from(op.initial(b)).into_iter().enumerate() {
            let ty = b.ty(initial);
            if is_large(ty) {
                let array = self.0[&initial].copy(b, ty);
                self.0.insert(op.carried(b)[number], Lanes::Array(array));
                self.0
                    .insert(b.result_at(op.0, number), Lanes::Array(array));
                arrays.push((number, ty, array));
            }
        }
        self.inside(b, op.0);
        let end = b.terminator(b.body(op.0));
        let b = &mut Builder::before(b, end);
        let mut updates = Vec::new();
        for (number, ty, array) in arrays {
            let yielded = op.yielded(b)[number];
            let mut next = self.0[&yielded];
            // The loop may swap two vectors.
            if op.carried(b).contains(&yielded) {
                next = Lanes::Array(next.copy(b, ty));
            }
            updates.push((next, ty, array));
        }
        for (next, ty, array) in updates {
            next.copy_to(b, ty, array);
        }
    }

    fn roll(&mut self, b: &mut Builder, op: Op) {
        let Some(ty) = b.results(op).next().map(|result| b.ty(result)) else {
            self.write(b, op);
            return b.erase(op);
        };
        let lanes = match (b.kind(op), b.attr(op, "value").cloned()) {
            (arith::CONSTANT, Some(Attr::Dense(_, bits))) => {
                Lanes::Splat(b.bits(bits[0], ty.element()))
            }
            (vector::BROADCAST, _) => Lanes::Splat(b.operand(op, 0)),
            (vector::LOAD | vector::TRANSFER_READ, _) => Lanes::Array(read(b, op, ty)),
            (vector::CONTRACT, _) => Lanes::Array(self.contract(b, op, ty)),
            _ => Lanes::Array(self.elementwise(b, op, ty)),
        };
        let result = match lanes {
            Lanes::Array(array) if ty.as_vector().is_none() => b.load(array, &[]),
            Lanes::Array(array) if !is_large(ty) => {
                let start = vec![b.index(0); shape_of(ty).len()];
                b.op(vector::LOAD, &[&[array], &start[..]].concat(), ty)
            }
            _ => b.op(ub::POISON, &[], ty),
        };
        self.0.insert(result, lanes);
        b.replace(op, &[result]);
    }

    fn write(&self, b: &mut Builder, op: Op) {
        let stored = b.named_operand(op, "valueToStore");
        let base = b.named_operand(op, "base");
        let lanes = self.0[&stored];
        let shape = shape_of(b.ty(stored));
        for_each_lane(b, shape, &mut |b, position| {
            let lane = lanes.at(b, position);
            let (indices, is_inside) = place(b, op, position);
            b.when(is_inside, |b| _ = b.store(lane, base, &indices));
        });
    }

    fn elementwise(&self, b: &mut Builder, op: Op, ty: Type) -> Value {
        let operands = Values::from(b.operands(op));
        let operands: Vec<Lanes> = operands.iter().map(|&it| self.lanes(b, it)).collect();
        let results = new_array(b, ty);
        for_each_lane(b, shape_of(ty), &mut |b, position| {
            let scalars: Values = operands.iter().map(|it| it.at(b, position)).collect();
            let result = match b.kind(op) {
                vector::FMA => multiply_add(b, &scalars),
                _ => redo(b, op, &scalars, Type::element)[0],
            };
            b.store(result, results, position);
        });
        results
    }

    fn contract(&self, b: &mut Builder, op: Op, ty: Type) -> Value {
        let (space, axes) = iteration_space(b, op).expect("it can be rolled");
        let [lhs, rhs, initial] = array(b.operands(op)).map(|operand| self.lanes(b, operand));
        let totals = initial.copy(b, ty);
        let element = ty.element();
        let extend = if element.is_float() {
            arith::EXTF
        } else {
            arith::EXTSI
        };
        for_each_lane(b, &space, &mut |b, point| {
            let position =
                |operand: usize| -> Values { axes[operand].iter().map(|&it| point[it]).collect() };
            let [lhs, rhs] = [(lhs, 0), (rhs, 1)].map(|(factor, number)| {
                let lane = factor.at(b, &position(number));
                b.cast(extend, lane, element)
            });
            let total = b.load(totals, &position(2));
            let next = if element.is_float() {
                multiply_add(b, &[lhs, rhs, total])
            } else {
                let product = b.mul(lhs, rhs);
                b.add(total, product)
            };
            b.store(next, totals, &position(2));
        });
        totals
    }
}

fn read(b: &mut Builder, op: Op, ty: Type) -> Value {
    let base = b.named_operand(op, "base");
    let array = new_array(b, ty);
    for_each_lane(b, shape_of(ty), &mut |b, position| {
        let (indices, is_inside) = place(b, op, position);
        let load = |b: &mut Builder| b.load(base, &indices);
        let lane = if b.constant(is_inside) == Some(&Attr::bool(true)) {
            load(b)
        } else {
            let padding = b.named_operand(op, "padding");
            b.if_value(is_inside, ty.element(), load, |_| padding)
        };
        b.store(lane, array, position);
    });
    array
}

/// The subscripts of one lane of a load, store or transfer, and whether the op touches it.
fn place(b: &mut Builder, op: Op, position: &[Value]) -> (Values, Value) {
    let mut indices = Values::from(b.operand_group(op, "indices"));
    let mut is_inside = b.bool(true);
    let map = b.attr(op, "permutation_map").and_then(Attr::as_affine_map);
    let Some(axes) = map.map(|map| map.results.clone()) else {
        for (index, &offset) in indices.iter_mut().rev().zip(position.iter().rev()) {
            *index = b.add(*index, offset);
        }
        return (indices, is_inside);
    };
    let base = b.named_operand(op, "base");
    for (dimension, axis) in axes.iter().enumerate() {
        // Any other dimension is broadcast.
        let &AffineExpr::Dim(axis) = axis else {
            continue;
        };
        let axis = axis as usize;
        indices[axis] = b.add(indices[axis], position[dimension]);
        let promises = b.attr(op, "in_bounds").and_then(Attr::as_array);
        if promises.and_then(|all| all.get(dimension)) != Some(&Attr::bool(true)) {
            let size = b.sizes(base)[axis];
            let is_below = b.cmpi(IntPredicate::Slt, indices[axis], size);
            is_inside = b.and(is_inside, is_below);
        }
    }
    (indices, is_inside)
}
