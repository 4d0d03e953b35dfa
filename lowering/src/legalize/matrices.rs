//! `lower-matrices`: fits the `gpu.subgroup_mma` ops to the target's matrix units, or does without.
//!
//! ```mlir
//! %d = gpu.subgroup_mma_compute %a, %b, %c : !gpu.mma_matrix<16x16xf16, "AOp">, ...
//! ```
//!
//! On a target without matrix units, each lane works out a few elements of the product itself:
//!
//! ```mlir
//! %lane = gpu.lane_id ...
//! ...
//! %first = math.fma ... fastmath<contract> : f32
//! ```
//!
//! With them, a kernel that can use them gets a [variant](native) that does, and the
//! [emulation](emulate) stays for the launches whose matrices are not aligned. So does a kernel
//! whose `vector.contract`s can be [raised](raise) to these ops.

mod emulate;
mod native;
mod raise;

use gangplank_frontend::dialects::gpu::MatrixType;
use gangplank_frontend::dialects::memref::Access;
use gangplank_frontend::dialects::{gangplank, gpu, vector};
use gangplank_frontend::ir::SymbolTable;
use gangplank_frontend::{Builder, Ir, Op, Result, Value, Values};

use super::needs::Needs;
use crate::analysis::device_code::{gpu_modules, kernels};
use crate::analysis::target::TargetInfo;
use crate::transforms::variant;
use crate::{Anchor, Pass, PassContext};

pub static PASS: Pass = Pass::new(
    "lower-matrices",
    "Cuts the gpu.subgroup_mma ops to the shapes of the target's matrix units, or emulates them",
    Anchor::Any,
    run,
);

/// A lane may have to hold a whole row of such a matrix.
const MAX_SIZE: u32 = 128;

fn run(ir: &mut Ir, root: Op, context: &mut PassContext) -> Result<()> {
    let mut wanted = Needs::MATRICES;
    wanted.set(
        Needs::AGGREGATES,
        !context
            .target
            .rules_out(|it| !it.matrix_shapes().is_empty()),
    );
    if !wanted.found_in(ir, root, context) {
        return Ok(());
    }
    for op in ir.collect(root, |_| true) {
        check(ir, op)?;
    }
    let mut symbols = SymbolTable::default();
    let mut natives = Vec::new();
    let modules = [vec![root], gpu_modules(ir, root)].concat();
    let all_kernels = modules.iter().flat_map(|&module| kernels(ir, module));
    for kernel in all_kernels.collect::<Vec<_>>() {
        if let Some((native, plan)) = native_variant(ir, kernel, context.target, &mut symbols) {
            plan.apply(ir, native)?;
            natives.push(native);
        }
    }
    let children = modules.iter().flat_map(|&module| ir.children(module));
    for op in children.collect::<Vec<_>>() {
        if !natives.iter().any(|&it| it == op || ir.is_inside(it, op)) {
            emulate::inside(ir, op);
        }
    }
    Ok(())
}

/// The kernel or a copy of it that is to use matrix units, and how.
fn native_variant(
    ir: &mut Ir,
    kernel: Op,
    target: &TargetInfo,
    symbols: &mut SymbolTable,
) -> Option<(Op, native::Plan)> {
    let accesses = ir.collect(kernel, |op| gpu::is_matrix_access(ir.kind(op)));
    let contracts = ir.any_inside(kernel, |op| ir.kind(op) == vector::CONTRACT);
    if accesses.is_empty() && !contracts || target.ask(|it| it.matrix_shapes().is_empty()) {
        return None;
    }
    // The compiler's own arrays are aligned at every launch.
    if !accesses.is_empty() && accesses.iter().all(|&op| is_compiler_made(ir, op)) {
        return Some((kernel, native::Plan::choose(ir, kernel, target)?));
    }
    let copy = variant::split_off(ir, kernel, "matrices", symbols);
    let has_matrices = !accesses.is_empty() || raise::contractions(ir, copy).is_some();
    if has_matrices && let Some(plan) = native::Plan::choose(ir, copy, target) {
        return Some((copy, plan));
    }
    ir.erase(copy);
    None
}

fn check(ir: &Ir, op: Op) -> Result<()> {
    let mut matrices = ir.results(op).filter_map(|it| ir.ty(it).as_matrix());
    if matrices.any(|matrix| matrix.rows.max(matrix.columns) > MAX_SIZE) {
        let message = format!("gives a matrix of over {MAX_SIZE} rows or columns");
        return Err(ir
            .op_error(op, message)
            .with_help("loop over smaller tiles"));
    }
    if !gpu::is_matrix_access(ir.kind(op)) {
        return Ok(());
    }
    let held = ir.ty(Access(op).memref(ir)).element();
    let moved = accessed_matrix(ir, op).element;
    if held.signless() != moved.signless() {
        let error = ir.op_error(
            op,
            format!("sees a memref of `{held}` as a matrix of `{moved}`"),
        );
        return Err(error.with_help("use a memref of the matrix's elements"));
    }
    if !(0..=i32::MAX.into()).contains(&lead_dimension(ir, op)) {
        return Err(ir.op_error(op, "needs a leading dimension from 0 to 2^31 - 1"));
    }
    Ok(())
}

fn is_compiler_made(ir: &Ir, access: Op) -> bool {
    let array = ir.defining_op(Access(access).memref(ir));
    array.is_some_and(|array| ir.attr(array, gangplank::COMPILER_MADE).is_some())
}

/// The type that a load or store moves.
fn accessed_matrix(ir: &Ir, op: Op) -> MatrixType {
    let value = Access(op).stored(ir).unwrap_or_else(|| ir.result(op));
    ir.ty(value).as_matrix().expect("the row requires it")
}

fn lead_dimension(ir: &Ir, op: Op) -> i64 {
    ir.get(op, "leadDimension").expect("the row requires it")
}

/// Where a matrix lies. Its rows follow the leading dimension, whatever the shape of the memref.
struct Place {
    /// A view of one dimension, from the memref's first element to its last.
    line: Value,
    len: Value,
    start: Value,
    /// From one row to the next, and from one column to the next.
    steps: [i64; 2],
}

impl Place {
    fn of(b: &mut Builder, op: Op) -> Self {
        let source = Access(op).memref(b);
        let indices = Values::from(Access(op).indices(b));
        let lead = lead_dimension(b, op);
        let steps = match b.attr(op, "transpose") {
            Some(_) => [1, lead],
            None => [lead, 1],
        };
        let (line, len, strides) = b.as_line(source);
        let mut start = b.index(0);
        for (index, stride) in indices.into_iter().zip(strides) {
            let distance = b.mul(index, stride);
            start = b.add(start, distance);
        }
        Self {
            line,
            len,
            start,
            steps,
        }
    }

    /// How far an element is from the first.
    fn distance(&self, row: u32, column: u32) -> i64 {
        i64::from(row) * self.steps[0] + i64::from(column) * self.steps[1]
    }
}
