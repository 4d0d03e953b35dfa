//! `align-vector-accesses`: keeps the vector loads and stores that a shader can do in one 128-bit
//! access, and splits the others into scalar ones.
//!
//! A shader sees such memory as an array of vectors, so the address must be a multiple of the
//! lane count. Where that depends on the launch, the kernel gets a guarded variant. No atomic may
//! touch the array, and on some targets a thread may store a single lane only if no other stores to
//! the same vector.
//!
//! ```mlir
//! %i = arith.muli %t, %c4 : index
//! %v = vector.load %x[%i] : memref<?xf32>, vector<4xf32>
//! vector.store %v, %y[%t] : memref<?xf32>, vector<4xf32>
//! ```
//!
//! Here `%i` is a multiple of 4, but `%t` may be any number:
//!
//! ```mlir
//! %v = vector.load %x[%i] : memref<?xf32>, vector<4xf32>
//! %first = vector.extract %v[0] : f32 from vector<4xf32>
//! memref.store %first, %y[%t] : memref<?xf32>
//! ...
//! ```
//!
//! A matrix must be aligned too, but can't be split. So a variant that uses matrix units is dropped
//! if no guard can see to that.

use gangplank_abi::{BinaryOp, Expr};
use gangplank_frontend::dialects::memref::Access;
use gangplank_frontend::dialects::{gangplank, gpu, memref, vector};
use gangplank_frontend::enums::AddressSpace;
use gangplank_frontend::ir::SymbolTable;
use gangplank_frontend::{Builder, Ir, NewOp, Op, Result, Type, Value, Values};
use rustc_hash::FxHashMap;

use crate::analysis::device_code::kernels;
use crate::analysis::launch_expr::{Assumptions, parameter};
use crate::analysis::ranges::prove_multiple;
use crate::analysis::target::{ACCESS_BITS, TargetInfo, native_lanes, stores_lanes};
use crate::transforms::variant;
use crate::{Anchor, Pass, PassContext};

pub static PASS: Pass = Pass::new(
    "align-vector-accesses",
    "Splits the vector accesses that can't be 128 bits wide",
    Anchor::GpuModule,
    run,
);

fn run(ir: &mut Ir, module: Op, context: &mut PassContext) -> Result<()> {
    let mut symbols = SymbolTable::default();
    for kernel in kernels(ir, module) {
        match align_matrices(ir, kernel) {
            Ok(assumptions) => variant::guard(ir, kernel, assumptions),
            Err(_) if variant::has_fallback(ir, kernel) => {
                ir.erase(kernel);
                continue;
            }
            Err(op) => return Err(ir.op_error(op, "can't be shown to be aligned")),
        }
        let may_assume = !variant::is_rare(ir, kernel);
        let (unaligned, assumptions) = sort_out(ir, kernel, context.target, may_assume);
        if assumptions.is_empty() {
            split_all(ir, unaligned);
            continue;
        }
        let aligned = variant::split_off(ir, kernel, "aligned", &mut symbols);
        for (kernel, may_assume) in [(aligned, true), (kernel, false)] {
            let (unaligned, assumptions) = sort_out(ir, kernel, context.target, may_assume);
            split_all(ir, unaligned);
            variant::guard(ir, kernel, assumptions);
        }
    }
    Ok(())
}

/// What must hold at launch for each line of each matrix to start at a multiple of 16 bytes, or
/// else an access for which that can't be said.
fn align_matrices(ir: &Ir, kernel: Op) -> Result<Assumptions, Op> {
    let proof = |op| {
        let bits = ir.ty(Access(op).memref(ir)).element().bits()?;
        let lanes = i64::from(ACCESS_BITS / bits);
        if ir.get::<i64>(op, "leadDimension")? % lanes != 0 {
            return None;
        }
        assume_multiple(ir, *Access(op).indices(ir).first()?, lanes)
    };
    let mut assumptions = Assumptions::default();
    for op in ir.collect(kernel, |op| gpu::is_matrix_access(ir.kind(op))) {
        assumptions.extend(proof(op).ok_or(op)?);
    }
    Ok(assumptions)
}

/// The vector accesses that must be split, and what keeping the others assumes.
fn sort_out(ir: &Ir, kernel: Op, target: &TargetInfo, may_assume: bool) -> (Vec<Op>, Assumptions) {
    let proof = |op| prove_aligned(ir, op, target).filter(|proof| may_assume || proof.is_empty());
    let may_go_by_lanes = |op| match ir.kind(op) {
        memref::LOAD | vector::LOAD => true,
        memref::STORE if ir.attr(op, gangplank::OWNS_VECTOR).is_some() => true,
        memref::STORE | vector::STORE => stores_lanes(target),
        _ => false,
    };
    let may_hold_vectors = |flat| {
        (ir.defined_by(flat, gangplank::BINDING).is_some() || is_tile(ir, flat))
            && ir
                .users(flat)
                .all(|op| may_go_by_lanes(op) || proof(op).is_some())
    };
    let mut verdicts = FxHashMap::default();
    let mut unaligned = Vec::new();
    let mut assumed = Assumptions::default();
    for op in ir.collect(kernel, |op| Access::lanes(ir, op).is_some()) {
        let flat = Access(op).memref(ir);
        let holds_vectors = *verdicts
            .entry(flat)
            .or_insert_with(|| may_hold_vectors(flat));
        match proof(op) {
            Some(assumptions) if holds_vectors => assumed.extend(assumptions),
            _ => unaligned.push(op),
        }
    }
    (unaligned, assumed)
}

/// Whether `flat` is an array in workgroup memory that divides into vectors.
fn is_tile(ir: &Ir, flat: Value) -> bool {
    ir.ty(flat).as_memref().is_some_and(|ty| {
        ty.space == Some(AddressSpace::Workgroup.into())
            && ty.static_len().is_some_and(|len| len % 4 == 0)
    })
}

/// What must hold at launch for `op` to be an aligned access of 128 bits.
fn prove_aligned(ir: &Ir, op: Op, target: &TargetInfo) -> Option<Assumptions> {
    let lanes = Access::lanes(ir, op)?;
    let [address] = Access(op).indices(ir).try_into().ok()?;
    if native_lanes(ir.ty(Access(op).memref(ir)).element(), target) != Some(lanes) {
        return None;
    }
    if ir.get::<i64>(op, "alignment") >= Some((ACCESS_BITS / 8).into()) {
        return Some(Assumptions::default());
    }
    assume_multiple(ir, address, lanes)
}

fn assume_multiple(ir: &Ir, address: Value, lanes: i64) -> Option<Assumptions> {
    let checks = prove_multiple(ir, address, lanes, &|value| parameter(ir, value).is_some())?;
    let condition = |(value, factor): (_, i64)| {
        let mask = Expr::Const(factor - 1);
        let low_bits = Expr::binary(BinaryOp::And, parameter(ir, value)?.clone(), mask);
        Some(Expr::binary(BinaryOp::Eq, low_bits, Expr::Const(0)))
    };
    checks.into_iter().map(condition).collect()
}

fn split_all(ir: &mut Ir, accesses: Vec<Op>) {
    for access in accesses.into_iter().map(Access) {
        let element = ir.ty(access.memref(ir)).element();
        if access.indices(ir).len() == 1 && element.as_vector().is_none() {
            split_access(ir, access.0, element);
        }
    }
}

/// Replaces a vector access to flat memory by one access of `element` per lane, and returns those.
pub(super) fn split_access(ir: &mut Ir, op: Op, element: Type) -> Vec<Op> {
    let flat = Access(op).memref(ir);
    let first = Access(op).indices(ir)[0];
    let lanes = Access::lanes(ir, op).expect("it accesses a vector");
    let mut b = Builder::before(ir, op);
    let stored = Access(op).stored(&b).map(|whole| b.take_apart(whole));
    let mut accesses = Vec::new();
    for lane in 0..lanes {
        let distance = b.index(lane);
        let address = b.add(first, distance);
        accesses.push(match &stored {
            Some(stored) => b.store(stored[lane as usize], flat, &[address]),
            None => b.insert(
                NewOp::new(memref::LOAD)
                    .operands(&[flat, address])
                    .result(element),
            ),
        });
    }
    if stored.is_none() {
        let loaded: Values = accesses.iter().map(|&load| b.result(load)).collect();
        let ty = b.ty(b.result(op));
        let whole = b.op(vector::FROM_ELEMENTS, &loaded, ty);
        b.replace(op, &[whole]);
    } else {
        b.erase(op);
    }
    accesses
}
