//! `unroll-vectors`: replaces each vector by its *lanes*, the scalars in it, and each complex
//! number by its two parts.
//!
//! ```mlir
//! func.func @dot(%a: vector<2xf32>, %b: vector<2xf32>) -> f32 {
//!   %products = arith.mulf %a, %b : vector<2xf32>
//!   %sum = vector.reduction <add>, %products : vector<2xf32> into f32
//! ```
//!
//! becomes
//!
//! ```mlir
//! func.func @dot(%a0: f32, %a1: f32, %b0: f32, %b1: f32) -> f32 {
//!   %product0 = arith.mulf %a0, %b0 : f32
//!   %product1 = arith.mulf %a1, %b1 : f32
//!   %sum = arith.addf %product0, %product1 : f32
//! ```
//!
//! A thread of a GPU computes on one scalar at a time, so vector arithmetic gains nothing. Wide
//! accesses to memory do gain, so loads and stores stay 128 bits wide where they can. Lanes are
//! numbered in row-major order.

mod access;
mod complex;
mod reduce;
mod shape;

use gangplank_frontend::dialects::{Dialect, arith, memref, vector};
use gangplank_frontend::layout::lane_number;
use gangplank_frontend::{Attr, Builder, Ir, NewOp, Op, Result, Traits, Type, Value, Values};
use smallvec::SmallVec;

pub(super) use self::reduce::iteration_space;
use super::expansion::{Parts, expand_types};
use super::needs::Needs;
use super::rewrite::{Replacement, multiply_add, redo, touches};
use crate::analysis::target::TargetInfo;
use crate::{Anchor, Pass, PassContext};

pub static PASS: Pass = Pass::new(
    "unroll-vectors",
    "Replaces vectors and complex numbers by scalars",
    Anchor::GpuModule,
    run,
);

/// Every lane becomes an op of its own, and drivers take very long over more.
const MAX_LANES: usize = 4096;

fn run(ir: &mut Ir, module: Op, context: &mut PassContext) -> Result<()> {
    if !Needs::AGGREGATES.found_in(ir, module, context) {
        return Ok(());
    }
    let too_wide = |ty: Type| {
        ty.as_vector()
            .is_some_and(|vector| vector.scalable != 0 || vector.lanes() > MAX_LANES)
    };
    if let Some(op) = ir.find(module, &mut |op| touches(ir, op, too_wide)) {
        let message = format!(
            "uses a scalable vector or one of more than {MAX_LANES} lanes, which a kernel cannot"
        );
        let help = "spread the work over threads, or loop over smaller vectors";
        return Err(ir.op_error(op, message).with_help(help));
    }
    let target = context.target;
    let what = "vectors or complex numbers";
    expand_types(
        ir,
        module,
        what,
        &Type::as_composite,
        &mut |b, parts, op| {
            let unroller = Unroller {
                parts,
                target,
                op,
                mask: None,
            };
            unroller.unroll(b)
        },
    )
}

/// The place of a lane along each dimension.
type Position = SmallVec<[i64; 4]>;

/// A scalar has no dimensions.
fn shape_of(ty: Type) -> &'static [i64] {
    ty.as_vector().map_or(&[], |vector| &vector.shape)
}

/// The positions of all lanes, in row-major order.
fn positions(shape: &[i64]) -> impl Iterator<Item = Position> {
    (0..shape.iter().product()).map(move |mut rest: i64| {
        let mut position = Position::from(shape);
        for place in position.iter_mut().rev() {
            (*place, rest) = (rest % *place, rest / *place);
        }
        position
    })
}

pub(super) fn extract_lane(b: &mut Builder, vector: Value, position: &[i64]) -> Value {
    let ty = b.ty(vector);
    if let Some(op) = b.defined_by(vector, vector::FROM_ELEMENTS) {
        return b.operand(op, lane_number(shape_of(ty), position));
    }
    let new = NewOp::new(vector::EXTRACT)
        .operands(&[vector])
        .result(ty.element());
    b.value(new.attr("static_position", Attr::i64_array(position.iter().copied())))
}

/// The lanes of an operand.
#[derive(Clone, Copy)]
struct Lanes<'a> {
    shape: &'static [i64],
    values: &'a [Value],
}

impl Lanes<'_> {
    fn at(&self, position: &[i64]) -> Value {
        self.values[lane_number(self.shape, position)]
    }
}

#[derive(Clone, Copy)]
struct Unroller<'a> {
    parts: &'a Parts,
    target: &'a TargetInfo,
    op: Op,
    /// The mask of the `vector.mask` around `op`.
    mask: Option<Lanes<'a>>,
}

impl<'a> Unroller<'a> {
    fn unroll(&self, b: &mut Builder) -> Replacement {
        let kind = b.kind(self.op);
        Ok(Some(match kind {
            arith::CONSTANT => return Ok(self.constant(b)),
            vector::MASK => return self.masked(b),
            vector::REDUCTION | vector::MULTI_REDUCTION => self.reduction(b),
            vector::SCAN => self.scan(b),
            vector::OUTERPRODUCT => self.outer_product(b),
            vector::CONTRACT => self.contraction(b)?,
            memref::LOAD | memref::STORE => self.whole_element(b),
            _ if kind.dialect() == Dialect::Complex => {
                let parts = self.parts.operands(b, self.op);
                return Ok(complex::expand(b, self.op, &parts));
            }
            _ if kind.has(Traits::ELEMENTWISE) => self.elementwise(b),
            _ if b.accesses(self.op).next().is_some() => return Ok(self.access(b)),
            _ => return Ok(self.rearrange(b)),
        }))
    }

    fn lanes(&self, ir: &Ir, value: Value) -> Lanes<'a> {
        Lanes {
            shape: shape_of(ir.ty(value)),
            values: self.parts.known(value),
        }
    }

    fn operand(&self, ir: &Ir, index: usize) -> Lanes<'a> {
        self.lanes(ir, ir.operand(self.op, index))
    }

    /// The lanes of an operand that may be a scalar.
    fn values(&self, ir: &Ir, index: usize) -> Values {
        self.parts.of(&ir.operand(self.op, index)).into()
    }

    fn result_type(&self, ir: &Ir) -> Type {
        ir.ty(ir.result(self.op))
    }

    /// An attribute that lists integers, in either of the two ways.
    fn integers(&self, ir: &Ir, name: &str) -> Position {
        match ir.attr(self.op, name) {
            Some(Attr::DenseArray(_, values)) => values[..].into(),
            Some(Attr::Array(items)) => items.iter().filter_map(Attr::as_int).collect(),
            _ => Position::new(),
        }
    }

    fn constant(&self, b: &mut Builder) -> Option<Values> {
        let (part, count) = self.result_type(b).as_composite()?;
        let Attr::Dense(_, lanes) = b.attr(self.op, "value")?.clone() else {
            return None;
        };
        // A splat lists its lane once.
        let listed: Values = lanes.iter().map(|&bits| b.bits(bits, part)).collect();
        Some(listed.into_iter().cycle().take(count).collect())
    }

    fn elementwise(&self, b: &mut Builder) -> Values {
        let operands = Values::from(b.operands(self.op));
        let composite = self.result_type(b).as_composite();
        let count = composite.map_or(1, |(_, count)| count);
        let mut results = vec![Values::new(); b.results(self.op).len()];
        for lane in 0..count {
            let scalars: Values = operands
                .iter()
                .map(|operand| self.parts.of(operand))
                .map(|lanes| lanes[lane % lanes.len()])
                .collect();
            let values = match b.kind(self.op) {
                vector::FMA => Values::from_elem(multiply_add(b, &scalars), 1),
                _ => redo(b, self.op, &scalars, Type::element),
            };
            for (lanes, value) in results.iter_mut().zip(values) {
                lanes.push(value);
            }
        }
        results.into_iter().flatten().collect()
    }

    fn masked(&self, b: &mut Builder) -> Replacement {
        let mask = self.operand(b, 0);
        let inner = b.first_op(b.body(self.op)).expect("it holds a yield");
        let lanes = match b.kind(inner) {
            vector::YIELD => Some(self.parts.operands(b, inner)),
            _ => Self {
                op: inner,
                mask: Some(mask),
                ..*self
            }
            .unroll(b)?,
        };
        let (Some(lanes), 2) = (&lanes, b.operands(self.op).len()) else {
            return Ok(lanes);
        };
        let choices = mask.values.iter().zip(lanes).zip(self.values(b, 1));
        let chosen = choices.map(|((&on, &lane), fallback)| b.select(on, lane, fallback));
        Ok(Some(chosen.collect()))
    }
}
