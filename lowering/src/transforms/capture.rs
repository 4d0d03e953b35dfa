//! Closing a region over the values that it uses from outside, and opening it again. Closing is
//! *lambda lifting*: each captured value becomes an argument.

use gangplank_frontend::dialects::{acc, complex, memref, ub, vector};
use gangplank_frontend::{Builder, Ir, Mapping, Op, Position, Traits, Value, Values};

/// Makes the body of `op` self-contained, and returns the values for the arguments that it gains
/// from `first` on.
///
/// What says something about sizes is copied in rather than passed. Vectors and complex numbers are
/// passed as their scalars, which are taken out at `outside`.
pub(crate) fn close(ir: &mut Ir, op: Op, first: usize, outside: Position) -> Vec<Value> {
    let inside = ir.start(ir.body(op));
    let mut closer = Closer {
        op,
        first,
        inside,
        outside,
        mapping: Mapping::default(),
        inputs: Vec::new(),
    };
    let users = ir.collect(op, |inner| !ir.operands(inner).is_empty());
    // In the order of their definitions, so that a function's arguments keep theirs.
    let mut captures = ir.captures(op);
    captures.sort_unstable();
    for value in captures {
        closer.bring_in(ir, value);
    }
    for user in users {
        for index in 0..ir.operands(user).len() {
            let operand = ir.operand(user, index);
            if closer.mapping.contains(operand) {
                ir.set_operand(user, index, closer.mapping.get(operand));
            }
        }
    }
    closer.inputs
}

struct Closer {
    op: Op,
    first: usize,
    inside: Position,
    outside: Position,
    mapping: Mapping,
    inputs: Vec<Value>,
}

impl Closer {
    fn bring_in(&mut self, ir: &mut Ir, value: Value) {
        if self.mapping.contains(value) {
            return;
        }
        if let Some(definition) = ir.defining_op(value).filter(|&op| is_worth_copying(ir, op)) {
            for operand in Values::from(ir.operands(definition)) {
                self.bring_in(ir, operand);
            }
            ir.clone_op(definition, &mut self.mapping, self.inside);
            return;
        }
        let loc = ir.loc(self.op);
        let body = ir.body(self.op);
        let ty = ir.ty(value);
        let mut parts = Values::new();
        for part in Builder::new(ir, self.outside, loc).take_apart(value) {
            parts.push(ir.insert_argument(body, self.first + self.inputs.len(), ir.ty(part)));
            self.inputs.push(part);
        }
        let whole = Builder::new(ir, self.inside, loc).put_together(&parts, ty);
        self.mapping.insert(value, whole);
    }
}

fn is_worth_copying(ir: &Ir, op: Op) -> bool {
    match (ir.kind(op), ir.operands(op)) {
        (acc::PAR_WIDTH | ub::POISON | vector::FROM_ELEMENTS | complex::CREATE, _) => true,
        (vector::BROADCAST, &[source]) => ir.ty(source).as_vector().is_none(),
        (memref::DIM, &[_, dimension]) if ir.constant(dimension).is_none() => false,
        (memref::DIM | memref::CAST, &[source, ..]) => {
            ir.ty(source).as_memref().is_some() && ir.defined_by(source, memref::CAST).is_none()
        }
        (kind, _) => kind.has(Traits::CONSTANT),
    }
}

/// Lets a compute region use its inputs directly. It is not valid until it is closed again, or
/// gone.
pub(crate) fn open_region(ir: &mut Ir, region: Op) {
    let body = ir.body(region);
    let inputs = ir.operand_range(region, "inputArgs");
    for index in inputs.rev() {
        ir.replace_uses(ir.arguments(body)[index], ir.operand(region, index));
        ir.remove_argument(body, index);
    }
    ir.set_operand_group(region, "inputArgs", &[]);
}

pub(crate) fn close_region(ir: &mut Ir, region: Op) {
    let first = ir.operands(region).len();
    let inputs = close(ir, region, first, Position::Before(region));
    ir.set_operand_group(region, "inputArgs", &inputs);
}
