//! `estimate-work`: notes on each offload the [work](crate::analysis::work) of its nests and
//! kernels, so that a profile can say how near each comes to the device's limits.
//!
//! ```mlir
//! scf.parallel (%i) = (%c0) to (%c1000) step (%c1) {
//!   %old = memref.load %x[%i] : memref<1000xf32>
//!   %new = arith.mulf %old, %a : f32
//!   memref.store %new, %x[%i] : memref<1000xf32>
//! ```
//!
//! reads 4,000 bytes and writes as many:
//!
//! ```mlir
//! func.func private @scale_offload(... bytes = #gangplank.expr<"8000">, ...<"1000">, ...
//! ```
//!
//! It runs once nests are fused, since that changes what must be moved, and before they are tiled,
//! which changes only how.

use gangplank_abi::{BinaryOp, Expr, Input};
use gangplank_frontend::dialects::{arith, func, gangplank, gpu};
use gangplank_frontend::ir::SymbolTable;
use gangplank_frontend::{Attr, Ir, Mapping, Op, Position, Result, Type, Value};
use indexmap::IndexMap;

use super::nest::rewrite_regions;
use crate::analysis::device_code::{block_size, find_in_offloads, grid_size};
use crate::analysis::ranges::SymbolicRanges;
use crate::analysis::ranges::linear::mul;
use crate::analysis::work::Work;
use crate::transforms::inline::inline_calls;
use crate::transforms::{canonicalize, lift_cf, mem2reg};
use crate::{Anchor, Pass, PassContext};

pub static PASS: Pass = Pass::new(
    "estimate-work",
    "Notes the bytes and operations of each nest and kernel, for profiles",
    Anchor::Module,
    run,
);

fn run(ir: &mut Ir, module: Op, _: &mut PassContext) -> Result<()> {
    let mut notes: IndexMap<Op, Vec<Attr>> = IndexMap::new();
    rewrite_regions(ir, module, |ir, nests| {
        for nest in &nests {
            let op = nest.parallel.0;
            // A checked copy goes by the estimate of its original.
            if let Some(offload) = ir.parent_op(nest.region)
                && ir.attr(offload, gangplank::OFFLOAD).is_some()
                && ir.attr(offload, gangplank::FALLBACK).is_none()
                && let ranges = &mut SymbolicRanges::new(ir, offload)
                && let Some(applies) = condition(ir, ranges, nest.condition)
                && let Some(work) = Work::of(ir, offload, op, Expr::Const(1))
            {
                let note = describe(ir, op, applies, work);
                notes.entry(offload).or_default().push(note);
            }
        }
        nests
    });
    let mut symbols = SymbolTable::default();
    for kind in [gpu::LAUNCH, gpu::LAUNCH_FUNC] {
        for launch in find_in_offloads(ir, module, kind) {
            let offload = ir.parent_op(launch).expect("it was found in one");
            let found = if kind == gpu::LAUNCH {
                of_launch(ir, offload, launch).map(|work| (launch, work))
            } else {
                let kernel = symbols.resolve(ir, launch, "kernel");
                kernel.and_then(|kernel| {
                    let work = of_tidied(ir, kernel, &mut symbols)?;
                    Some((kernel, in_offload(ir, offload, kernel, work)))
                })
            };
            if let Some((op, work)) = found {
                let note = describe(ir, op, Expr::Const(1), work);
                notes.entry(offload).or_default().push(note);
            }
        }
    }
    for (offload, notes) in notes {
        ir.set_attr(offload, gangplank::WORK, Attr::Array(notes.into()));
    }
    Ok(())
}

/// The condition of a version, as 0 or 1.
fn condition(ir: &Ir, ranges: &mut SymbolicRanges, value: Value) -> Option<Expr> {
    let Some(op) = ir.defining_op(value) else {
        return ranges.point(ir, value);
    };
    let operation = match (ir.kind(op), ir.operands(op)) {
        (arith::CONSTANT, _) => return Some(Expr::Const((ir.constant_int(value)? != 0).into())),
        (gangplank::OVERLAP, &[one, other]) => {
            let [one, other] = [one, other].map(|it| ranges.argument_number(ir, ir.view_root(it)));
            return Some(Input::Overlap(one?, other?).into());
        }
        (arith::ANDI, _) => BinaryOp::And,
        (arith::ORI, _) => BinaryOp::Or,
        (arith::XORI, _) => BinaryOp::Xor,
        _ => return ranges.point(ir, value),
    };
    let &[lhs, rhs] = ir.operands(op) else {
        return None;
    };
    let [lhs, rhs] = [lhs, rhs].map(|side| condition(ir, ranges, side));
    Some(Expr::binary(operation, lhs?, rhs?))
}

fn of_launch(ir: &Ir, offload: Op, launch: Op) -> Option<Work> {
    let mut ranges = SymbolicRanges::new(ir, offload);
    let mut threads = Expr::Const(1);
    for size in [gpu::Launch(launch).grid(ir), gpu::Launch(launch).block(ir)].concat() {
        threads = mul(&threads, &ranges.point(ir, size)?);
    }
    Work::of(ir, offload, launch, threads)
}

/// The analysis follows neither calls nor branches between blocks, of which a raised shader is
/// made. So it is given a copy of such a kernel without them.
fn of_tidied(ir: &mut Ir, kernel: Op, symbols: &mut SymbolTable) -> Option<Work> {
    let has_branches = ir.blocks(ir.region(kernel, 0)).len() > 1;
    if !has_branches && !ir.any_inside(kernel, |op| ir.kind(op) == func::CALL) {
        return of_kernel(ir, kernel);
    }
    let copy = ir.clone_op(kernel, &mut Mapping::default(), Position::Before(kernel));
    let tidied = inline_calls(ir, copy, symbols).and_then(|()| lift_cf::run_on(ir, copy));
    // The kernel's own passes will report what is wrong with it.
    let work = tidied.ok().and_then(|()| {
        mem2reg::run_on(ir, copy);
        canonicalize::run_on(ir, copy);
        of_kernel(ir, copy)
    });
    ir.erase(copy);
    work
}

fn of_kernel(ir: &Ir, kernel: Op) -> Option<Work> {
    let along = |axis| mul(&grid_size(ir, kernel, axis), &block_size(ir, kernel, axis));
    let threads = mul(&mul(&along(0), &along(1)), &along(2));
    Work::of(ir, kernel, kernel, threads)
}

/// Puts the work of a kernel in terms of its offload, which takes sizes before the kernel's own
/// arguments: those of the grid, and but for a shader's, those of the block.
fn in_offload(ir: &Ir, offload: Op, kernel: Op, Work { bytes, operations }: Work) -> Work {
    let [all, own] = [offload, kernel].map(|op| ir.function_type(op).inputs.len() as u32);
    let sizes = all - own;
    let in_offload = |expr: Expr| {
        expr.substitute(&|input| {
            Expr::Input(match input {
                Input::Grid(axis) => Input::Argument(axis),
                Input::Block(axis) => Input::Argument(3 + axis),
                Input::Argument(number) => Input::Argument(sizes + number),
                Input::Size(number, dimension) => Input::Size(sizes + number, dimension),
                // Only later passes ask for the others.
                other => other,
            })
        })
    };
    Work {
        bytes: in_offload(bytes),
        operations: operations.map(|counts| counts.map(in_offload)),
    }
}

/// An entry of `gangplank.work`.
fn describe(ir: &Ir, op: Op, applies: Expr, work: Work) -> Attr {
    let attr = |expr: Expr| Attr::Expr(expr.into());
    let mut fields = vec![
        ("applies", attr(applies)),
        ("at", Attr::int(ir.loc(op).0.into(), Type::I64)),
        ("bytes", attr(work.bytes)),
    ];
    if let Some(counts) = work.operations {
        fields.push(("operations", Attr::Array(counts.map(attr).into())));
    }
    Attr::Dictionary(fields.into())
}
