//! `skip-unused-loads`: has a load from Fortran happen only where its value counts, so that the
//! checker finds no fault with `merge(a(i - 1), 0.0, i > 1)`.
//!
//! ```mlir
//! %left = memref.load %a[%before] {gangplank.array = {name = "a"}} : memref<?xf32>
//! %is_inner = arith.cmpi sgt, %i, %c0 : index
//! %merged = arith.select %is_inner, %left, %zero : f32
//! ```
//!
//! becomes
//!
//! ```mlir
//! %is_inner = arith.cmpi sgt, %i, %c0 : index
//! %left = scf.if %is_inner -> (f32) {
//!   %loaded = memref.load %a[%before] ...
//!   scf.yield %loaded : f32
//! } else {
//! ...
//! %merged = arith.select %is_inner, %left, %zero : f32
//! ```

use gangplank_frontend::dialects::{gangplank, memref};
use gangplank_frontend::{Builder, Ir, Mapping, Op, Result, Values};

use super::relevance;
use crate::analysis::device_code::offloads;
use crate::{Anchor, Pass, PassContext};

pub static PASS: Pass = Pass::new(
    "skip-unused-loads",
    "Puts a load from Fortran under the conditions on which its value is used",
    Anchor::Module,
    run,
);

fn run(ir: &mut Ir, module: Op, _: &mut PassContext) -> Result<()> {
    for offload in offloads(ir, module) {
        let is_from_fortran =
            |op| ir.kind(op) == memref::LOAD && ir.attr(op, gangplank::ARRAY).is_some();
        // All conditions are found first, since the search moves no branch. One load may be the
        // condition of a later one, so the last is replaced first.
        let mut loads = Vec::new();
        for load in ir.collect(offload, is_from_fortran) {
            loads.push((load, relevance::conditions_of(ir, load)));
        }
        for (load, conditions) in loads.into_iter().rev() {
            let b = &mut Builder::before(ir, load);
            let mut counts = None;
            for (condition, holds) in conditions {
                let own = if holds { condition } else { b.not(condition) };
                counts = Some(counts.map_or(own, |earlier| b.and(earlier, own)));
            }
            let Some(counts) = counts else { continue };
            let ty = b.ty(b.result(load));
            let copy = |b: &mut Builder| {
                let copy = b.copy(load, &mut Mapping::default());
                b.results(copy).collect()
            };
            let value = b.if_else(counts, &[ty], copy, |b| Values::from_elem(b.bits(0, ty), 1));
            b.replace(load, &value);
        }
    }
    Ok(())
}
