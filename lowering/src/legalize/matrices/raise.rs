//! `vector.contract` as a product on matrix units, as MLIR's `convert-vector-to-gpu` has it.
//!
//! A vector is one thread's own. But where all the threads of a subgroup read the same tiles,
//! multiply them and write the result, the subgroup may as well do that once, together.

use gangplank_frontend::affine::AffineExpr;
use gangplank_frontend::dialects::gpu::{MatrixRole, MatrixType};
use gangplank_frontend::dialects::memref::Access;
use gangplank_frontend::dialects::{arith, gpu, scf, vector};
use gangplank_frontend::enums::{CombiningKind, MmaElementwise};
use gangplank_frontend::{Attr, Builder, Ir, NewOp, Op, Type, Value, Values};

use super::super::rewrite::{array, touches};
use super::super::vectors::iteration_space;
use super::native::varies_along_x;
use crate::analysis::flow::region_arguments;
use crate::transforms::dce;

/// Replaces every contraction of `kernel`, and all that is done with their sums. After `None`, the
/// kernel is half rewritten and must be dropped.
pub(super) fn contractions(ir: &mut Ir, kernel: Op) -> Option<()> {
    let mut sum_types = Vec::new();
    for op in ir.collect(kernel, |op| ir.kind(op) == vector::CONTRACT) {
        sum_types.push(ir.ty(ir.result(op)));
        product(&mut Builder::before(ir, op), op)?;
    }
    dce::run_on(ir, kernel);
    let is_sum = |ty| sum_types.contains(&ty);
    for op in ir.collect(kernel, |op| touches(ir, op, is_sum)) {
        let values: Values = ir.results(op).chain(region_arguments(ir, op)).collect();
        for value in values {
            if is_sum(ir.ty(value)) {
                ir.set_type(value, matrix_for(ir.ty(value), MatrixRole::C, false)?);
            }
        }
        convert(&mut Builder::before(ir, op), op)?;
    }
    let ops = ir.collect(kernel, |op| touches(ir, op, |ty| ty.as_matrix().is_some()));
    let is_sound = !varies_along_x(ir, kernel, &ops) && !reads_what_is_stored(ir, kernel, &ops);
    is_sound.then_some(())
}

/// A thread could count on reading what it had written itself, but now another lane writes that.
fn reads_what_is_stored(ir: &Ir, kernel: Op, ops: &[Op]) -> bool {
    let is_store = |&&op: &&Op| ir.kind(op) == gpu::SUBGROUP_MMA_STORE_MATRIX;
    let array_of = |&op: &Op| ir.view_root(Access(op).memref(ir));
    let stored: Values = ops.iter().filter(is_store).map(array_of).collect();
    ir.any_inside(kernel, |op| {
        let is_sum = |result| {
            ir.ty(result)
                .as_matrix()
                .is_some_and(|it| it.role == MatrixRole::C)
        };
        let mut arrays = ir.accesses(op).map(|(_, memref)| ir.view_root(memref));
        !is_store(&&op) && !ir.results(op).any(is_sum) && arrays.any(|it| stored.contains(&it))
    })
}

fn matrix_for(vector: Type, role: MatrixRole, is_transposed: bool) -> Option<Type> {
    let mut sizes: [i64; 2] = vector.as_vector()?.shape[..].try_into().ok()?;
    if is_transposed {
        sizes.reverse();
    }
    Some(Type::from(MatrixType {
        rows: u32::try_from(sizes[0]).ok()?,
        columns: u32::try_from(sizes[1]).ok()?,
        element: vector.element(),
        role,
    }))
}

/// Leaves the accumulator a vector for now.
fn product(b: &mut Builder, op: Op) -> Option<()> {
    let (space, axes) = iteration_space(b, op)?;
    let [m, n] = axes[2][..].try_into().ok()?;
    let kind = b.get(op, "kind").unwrap_or(CombiningKind::Add);
    let is_masked = b.parent_op(op).is_some_and(|it| b.kind(it) == vector::MASK);
    if space.len() != 3 || kind != CombiningKind::Add || is_masked {
        return None;
    }
    let k = (0..3).find(|axis| ![m, n].contains(axis))?;
    let [lhs, rhs, sum] = array(b.operands(op));
    let lhs = factor(b, lhs, MatrixRole::A, &axes[0], [m, k])?;
    let rhs = factor(b, rhs, MatrixRole::B, &axes[1], [k, n])?;
    let ty = b.ty(sum);
    let result = b.op(gpu::SUBGROUP_MMA_COMPUTE, &[lhs, rhs, sum], ty);
    b.replace(op, &[result]);
    Some(())
}

/// Loads as a matrix what was read to give `value`. The vector runs along the iterators `axes`, and
/// the matrix must along `wanted`.
fn factor(
    b: &mut Builder,
    mut value: Value,
    role: MatrixRole,
    axes: &[usize],
    wanted: [usize; 2],
) -> Option<Value> {
    let is_transposed = axes == [wanted[1], wanted[0]];
    if !is_transposed && axes != wanted {
        return None;
    }
    if let Some(widening) = b.defined_by(value, arith::EXTF) {
        value = b.operand(widening, 0);
    }
    let read = b.defining_op(value)?;
    if !matches!(b.kind(read), vector::TRANSFER_READ | vector::LOAD) {
        return None;
    }
    let ty = matrix_for(b.ty(value), role, is_transposed)?;
    let load = access(
        b,
        read,
        NewOp::new(gpu::SUBGROUP_MMA_LOAD_MATRIX),
        is_transposed,
    )?;
    Some(Builder::before(b, read).value(load.result(ty)))
}

/// Has `new` access the tile that the vector op `op` does.
fn access(ir: &Ir, op: Op, new: NewOp, mut is_transposed: bool) -> Option<NewOp> {
    let base = ir.named_operand(op, "base");
    let ty = ir.ty(base).as_memref()?;
    let [.., Some(lead @ 1..=0x7fff_ffff), Some(1)] = ty.strided()?.strides[..] else {
        return None;
    };
    let is_masked = ir
        .parent_op(op)
        .is_some_and(|it| ir.kind(it) == vector::MASK);
    if is_masked || ty.element.as_vector().is_some() {
        return None;
    }
    if let Some(map) = ir.attr(op, "permutation_map").and_then(Attr::as_affine_map) {
        let [row, column] = [2, 1].map(|back| AffineExpr::Dim((ty.rank() - back) as u32));
        let promises = ir.attr(op, "in_bounds")?.as_array()?;
        if promises != [true, true].map(Attr::bool) || !ir.operand_group(op, "mask").is_empty() {
            return None;
        }
        if map.results[..] == [column.clone(), row.clone()] {
            is_transposed = !is_transposed;
        } else if map.results[..] != [row, column] {
            return None;
        }
    }
    let mut new = new
        .operands(&[base])
        .operands(ir.operand_group(op, "indices"));
    if is_transposed {
        new = new.attr("transpose", Attr::Unit);
    }
    Some(new.attr("leadDimension", Attr::int(lead, Type::INDEX)))
}

/// Replaces an op on sums, whose operands and results have their new types.
fn convert(b: &mut Builder, op: Op) -> Option<()> {
    let elementwise = |ir: &Ir, kind: MmaElementwise| {
        let new = NewOp::new(gpu::SUBGROUP_MMA_ELEMENTWISE).operands(ir.operands(op));
        new.attr("opType", kind)
    };
    let splat = |value| NewOp::new(gpu::SUBGROUP_MMA_CONSTANT_MATRIX).operands(&[value]);
    let new = match (b.kind(op), b.attr(op, "value").cloned()) {
        (scf::FOR | scf::IF | scf::YIELD | gpu::SUBGROUP_MMA_COMPUTE, _) => return Some(()),
        (arith::CONSTANT, Some(Attr::Dense(ty, bits))) if bits.len() == 1 => {
            splat(b.bits(bits[0], ty.element()))
        }
        (vector::BROADCAST, _) if b.ty(b.operand(op, 0)).is_float() => splat(b.operand(op, 0)),
        (vector::TRANSFER_READ | vector::LOAD, _) => {
            access(b, op, NewOp::new(gpu::SUBGROUP_MMA_LOAD_MATRIX), false)?
        }
        (vector::TRANSFER_WRITE | vector::STORE, _) => {
            let stored = b.named_operand(op, "valueToStore");
            let store = NewOp::new(gpu::SUBGROUP_MMA_STORE_MATRIX).operands(&[stored]);
            access(b, op, store, false)?
        }
        (arith::ADDF, _) => elementwise(b, MmaElementwise::Addf),
        (arith::SUBF, _) => elementwise(b, MmaElementwise::Subf),
        (arith::MULF, _) => elementwise(b, MmaElementwise::Mulf),
        _ => return None,
    };
    let new = new.results(&b.result_types(op));
    let new = b.insert(new);
    let results: Values = b.results(new).collect();
    b.replace(op, &results);
    Some(())
}
