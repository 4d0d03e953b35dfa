//! `emulate-storage`: keeps memory and kernel parameters in types that the target can load and
//! store.
//!
//! ```mlir
//! %bytes = gangplank.binding 0 : memref<?xi8>
//! %byte = memref.load %bytes[%i] : memref<?xi8>
//! ```
//!
//! becomes a load of the word that holds the byte:
//!
//! ```mlir
//! %words = gangplank.binding 0 : memref<?xi32>
//! %place = arith.andi ... : i32             // i % 4
//! %number = arith.shrui %i, ... : index     // i / 4
//! %shift = arith.shli %place, ... : i32     // place * 8
//! %word = memref.load %words[%number] : memref<?xi32>
//! %bits = arith.shrui %word, %shift : i32
//! %byte = arith.trunci %bits : i32 to i8
//! ```
//!
//! A store of a byte becomes two atomics, since other threads may be writing the rest of its word.
//! A 64-bit element that the target lacks takes two words.

use gangplank_frontend::dialects::{gangplank, gpu};
use gangplank_frontend::{Attr, Builder, Ir, Op, Result, Type};

use super::Native;
use super::bits::Bits;
use super::memory::{Layout, Memory, Space};
use super::needs::Needs;
use super::rewrite::{Replacement, expand_ops, redo, replaced_by};
use crate::{Anchor, Pass, PassContext};

pub static PASS: Pass = Pass::new(
    "emulate-storage",
    "Keeps narrow and 64-bit elements and parameters in integers that the target has",
    Anchor::GpuModule,
    run,
);

fn run(ir: &mut Ir, module: Op, context: &mut PassContext) -> Result<()> {
    let other_widths = Needs::NARROW_INTS | Needs::NARROW_FLOATS | Needs::I64 | Needs::F64;
    if !other_widths.found_in(ir, module, context) {
        return Ok(());
    }
    for memory in Memory::all(ir, module) {
        if let Some(layout) = layout(ir, &memory, Native::of(context.target)) {
            memory.lay_out(ir, layout, |_, _| None)?;
        }
    }
    expand_ops(ir, module, &mut parameter)
}

/// Widening a workgroup array saves two atomics a store, but past this length it would cost
/// occupancy, or not fit.
const LONGEST_WIDENED: i64 = 1024;

/// `None` for memory that can stay as it is.
fn layout(ir: &Ir, memory: &Memory, native: Native) -> Option<Layout> {
    let moves_matrix = |op| gpu::is_matrix_access(ir.kind(op));
    let layout = match (memory.width(), memory.space) {
        (32 | 65.., _) => return None,
        (64, _) if memory.element == Type::F64 && native.f64() => return None,
        (33.., _) if native.i64() => Layout::Whole(Type::I64),
        (33.., _) => Layout::Split,
        (16, _) if memory.users(ir).into_iter().any(moves_matrix) => Layout::Whole(Type::I16),
        (9..=16, Space::Binding) if native.storage16() => Layout::Whole(Type::I16),
        (..=16, Space::Binding | Space::Constant) => memory.packed(),
        (..=16, Space::Workgroup) if memory.len > Some(LONGEST_WIDENED) => memory.packed(),
        _ => Layout::Whole(Type::I32),
    };
    (!matches!(layout, Layout::Whole(word) if word == memory.element)).then_some(layout)
}

fn parameter(b: &mut Builder, op: Op) -> Replacement {
    if b.kind(op) != gangplank::PARAMETER {
        return Ok(None);
    }
    let ty = b.ty(b.result(op));
    let Some(width) = ty.bits().filter(|&width| width != 32) else {
        return Ok(None);
    };
    let mut bits = redo(b, op, &[], |_| Type::I32)[0];
    if width > 32 {
        b.set_attr(op, "high", Attr::Unit);
        let high = redo(b, op, &[], |_| Type::I32)[0];
        bits = b.join([bits, high]);
    }
    replaced_by(b.reinterpret(bits, ty))
}
