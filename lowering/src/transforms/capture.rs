//! Closing a region over the values that it uses from outside, and opening it again. Closing is
//! *lambda lifting*: each captured value becomes an argument.

use gangplank_frontend::dialects::{acc, complex, func, gpu, memref, ub, vector};
use gangplank_frontend::ir::SymbolTable;
use gangplank_frontend::{Builder, Ir, Mapping, Op, Position, Traits, Value, Values};

use crate::analysis::alias::{self, AliasResult};
use crate::analysis::device_code::is_offload;

/// Makes the body of `op` self-contained, and returns the values for the arguments that it gains
/// from `first` on.
///
/// What says something about sizes is copied in rather than passed. Vectors and complex numbers are
/// passed as their scalars, which are taken out at `outside`.
pub(crate) fn close(ir: &mut Ir, op: Op, first: usize, outside: Position) -> Vec<Value> {
    let inside = ir.start(ir.body(op));
    // In the order of their definitions, so that a function's arguments keep theirs.
    let mut captures = ir.captures(op);
    captures.sort_unstable();
    let memrefs = captures.iter().filter(|&&value| ir.ty(value).is_memref());
    let mut closer = Closer {
        buffers: memrefs.map(|&memref| ir.view_root(memref)).collect(),
        op,
        first,
        inside,
        outside,
        mapping: Mapping::default(),
        inputs: Vec::new(),
    };
    let users = ir.collect(op, |inner| !ir.operands(inner).is_empty());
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
    /// Those that the body uses itself.
    buffers: Values,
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
        if let Some(definition) = ir.defining_op(value)
            && is_worth_copying(ir, definition)
            && !self.outlives_its_buffer(ir, definition)
        {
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

    /// Whether `op` gives the size of a buffer that may be freed before the body runs.
    fn outlives_its_buffer(&self, ir: &Ir, op: Op) -> bool {
        if ir.kind(op) != memref::DIM || self.buffers.contains(&ir.view_root(ir.operand(op, 0))) {
            return false;
        }
        let Position::Before(place) = self.outside else {
            return true;
        };
        let mut around = ir.self_and_ancestors(place);
        let Some(last) = around.find(|&it| ir.parent_block(it) == ir.parent_block(op)) else {
            return true;
        };
        let frees = |other| may_free(ir, other, ir.operand(op, 0));
        let mut between = ir.ops_after(op).take_while(|&it| it != last);
        between.any(|it| frees(it) || ir.any_inside(it, frees))
            || last != place && ir.any_inside(last, frees)
    }
}

fn may_free(ir: &Ir, op: Op, memref: Value) -> bool {
    let is_offloaded = || {
        let callee = SymbolTable::default().resolve(ir, op, "callee");
        callee.is_some_and(|callee| is_offload(ir, callee))
    };
    let takes_it = || {
        let mut memrefs = ir.operands(op).iter().filter(|&&it| ir.ty(it).is_memref());
        memrefs.any(|&other| alias::of_memrefs(ir, memref, other) != AliasResult::No)
    };
    match ir.kind(op) {
        memref::DEALLOC | memref::REALLOC | gpu::DEALLOC | func::CALL_INDIRECT => takes_it(),
        func::CALL => takes_it() && !is_offloaded(),
        _ => false,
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
