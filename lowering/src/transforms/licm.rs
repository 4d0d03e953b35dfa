//! `loop-invariant-code-motion`: moves what every iteration computes alike out of the loop.
//!
//! ```mlir
//! scf.for %i = %c0 to %n step %c1 {
//!   %square = arith.mulf %a, %a : f32
//!   memref.store %square, %x[%i] : memref<?xf32>
//! }
//! ```
//!
//! becomes
//!
//! ```mlir
//! %square = arith.mulf %a, %a : f32
//! scf.for %i = %c0 to %n step %c1 {
//!   memref.store %square, %x[%i] : memref<?xf32>
//! }
//! ```
//!
//! The loop may run no iteration, so only ops that can have no effect and cannot fail are moved.

use gangplank_frontend::dialects::{Dialect, arith, gangplank, index, math, memref};
use gangplank_frontend::{Ir, Op, Position, Region, Traits};
use smallvec::SmallVec;

use super::is_boundary;
use crate::{Anchor, Pass};

pub static PASS: Pass = Pass::new(
    "loop-invariant-code-motion",
    "Hoist speculatable ops out of loops",
    Anchor::Any,
    |ir, op, _| {
        run_on(ir, op);
        Ok(())
    },
);

pub fn run_on(ir: &mut Ir, op: Op) {
    for region in ir.regions(op) {
        hoist_from(ir, region, &mut SmallVec::new());
    }
}

/// `nest` has the regions that an op may leave, from the outermost loop's to `region`.
fn hoist_from(ir: &mut Ir, region: Region, nest: &mut SmallVec<[Region; 8]>) {
    for number in 0..ir.blocks(region).len() {
        let mut next = ir.first_op(ir.blocks(region)[number]);
        while let Some(op) = next {
            next = ir.next_op(op);
            if ir.regions(op).len() == 0 {
                if !nest.is_empty()
                    && is_speculatable(ir, op)
                    && let Some(outermost) = outermost_loop_to_leave(ir, op, nest)
                {
                    ir.place(op, Position::Before(outermost));
                }
            } else if is_transparent(ir, op) && (!nest.is_empty() || ir.has(op, Traits::LOOP)) {
                for inner in ir.regions(op) {
                    nest.push(inner);
                    hoist_from(ir, inner, nest);
                    nest.pop();
                }
            } else {
                run_on(ir, op);
            }
        }
    }
}

/// Whether the regions of `op` are plain code. Those of `acc` and `omp` have rules on what may
/// stand between them.
fn is_transparent(ir: &Ir, op: Op) -> bool {
    let plain = matches!(ir.kind(op).dialect(), Dialect::Scf | Dialect::Affine)
        || matches!(ir.kind(op), gangplank::REPLICATE | memref::ALLOCA_SCOPE);
    plain && !is_boundary(ir, op)
}

fn outermost_loop_to_leave(ir: &Ir, op: Op, nest: &[Region]) -> Option<Op> {
    let depth = |&value: &_| {
        let home = ir.parent_region(ir.defining_block(value)?)?;
        nest.iter().rposition(|&region| region == home)
    };
    let deepest = ir.operands(op).iter().filter_map(depth).max();
    let free = &nest[deepest.map_or(0, |deepest| deepest + 1)..];
    let mut owners = free.iter().map(|&region| ir.region_owner(region));
    owners.find(|&owner| ir.has(owner, Traits::LOOP))
}

/// Whether `op` may run where the program would not have run it.
pub(crate) fn is_speculatable(ir: &Ir, op: Op) -> bool {
    // Only the low half of an `index` is sure to count.
    let divisor = || {
        let &divisor = ir.operands(op).last()?;
        let value = ir.constant_int(divisor)?;
        Some(match ir.ty(divisor).bits() {
            Some(_) => value,
            None => (value as i32).into(),
        })
    };
    match ir.kind(op) {
        arith::DIVUI
        | arith::REMUI
        | arith::CEILDIVUI
        | index::DIVU
        | index::REMU
        | index::CEILDIVU => divisor().is_some_and(|divisor| divisor != 0),
        arith::DIVSI
        | arith::REMSI
        | arith::CEILDIVSI
        | arith::FLOORDIVSI
        | index::DIVS
        | index::REMS
        | index::CEILDIVS
        | index::FLOORDIVS => {
            ir.ty(ir.result(op)).bits() != Some(1)
                && divisor().is_some_and(|divisor| divisor != 0 && divisor != -1)
        }
        memref::DIM if let &[source, dimension] = ir.operands(op) => {
            let rank = ir.ty(source).as_memref().map_or(0, |ty| ty.rank() as i64);
            matches!(ir.constant_int(dimension), Some(at) if (0..rank).contains(&at))
        }
        // Zero to a negative power divides by zero.
        math::IPOWI => false,
        _ => {
            ir.own_effects(op).is_empty()
                && !ir.has(op, Traits::TERMINATOR)
                && ir.results(op).len() != 0
        }
    }
}
