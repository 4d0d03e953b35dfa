//! `slide-windows`: runs a nest in several launches, so that each binds only a *chunk*, some of the
//! rows, of an array that is too large to be bound whole.
//!
//! ```mlir
//! scf.parallel (%i) = (%c0) to (%n) step (%c1) {
//!   memref.store %x, %a[%i] : memref<67108864xf32>
//! }
//! ```
//!
//! becomes
//!
//! ```mlir
//! scf.for ... step %rows_per_chunk {  // on the host
//!   ...
//!   %chunk = memref.subview %a[%first] [%rows] [1] : memref<67108864xf32> to ...
//!   acc.compute_region ins(... %view = %chunk) ... {
//!     scf.parallel (%i) = (%start) to (%end) step (%c1) {
//!       %row = arith.subi %i, ...
//!       memref.store %x, %view[%row] ...
//! ```
//!
//! This is *strip mining*, with the loop over the strips on the host. The size must be static.
//! Otherwise every nest would need such a loop, which would keep it from being fused.

use gangplank_frontend::attr::DYNAMIC;
use gangplank_frontend::dialects::{acc, arith, memref, scf};
use gangplank_frontend::{Attr, Builder, Ir, NewOp, Op, Result, Type, TypeKind, Value, Values};

use super::host;
use super::host::Terms;
use crate::analysis::subscripts::{Overflow, Subscripts};
use crate::transforms::capture::{close_region, open_region};
use crate::{Anchor, Pass, PassContext};

pub static PASS: Pass = Pass::new(
    "slide-windows",
    "Splits a nest whose arrays are too large for one binding",
    Anchor::Module,
    run,
);

/// The least limit of any device.
const MAX_BINDING_BYTES: i64 = 128 << 20;

/// A memref that is too large.
struct Large {
    memref: Value,
    rows: i64,
    row_bytes: i64,
}

/// A load or a store, whose row is the loop's induction variable plus `shift`.
struct RowAccess {
    op: Op,
    shift: Terms,
}

fn run(ir: &mut Ir, module: Op, _: &mut PassContext) -> Result<()> {
    for region in ir.collect(module, |op| ir.kind(op) == acc::COMPUTE_REGION) {
        let inputs = ir.operand_group(region, "inputArgs").iter();
        let large: Vec<Large> = inputs.filter_map(|&input| Large::of(ir, input)).collect();
        if !large.is_empty()
            && let Some(parallel) = only_loop(ir, region)
        {
            open_region(ir, region);
            split(ir, region, parallel, &large);
            close_region(ir, region);
        }
    }
    Ok(())
}

impl Large {
    fn of(ir: &Ir, memref: Value) -> Option<Self> {
        let ty = ir.ty(memref).as_memref()?;
        let rows = (*ty.shape.first()?)?;
        let stride = (*ty.strided()?.strides.first()?)?;
        let row_bytes = stride.checked_mul(ty.element.bits()?.div_ceil(8).into())?;
        let is_static = ty.shape.iter().all(Option::is_some);
        (is_static && rows.saturating_mul(row_bytes) > MAX_BINDING_BYTES).then_some(Self {
            memref,
            rows,
            row_bytes,
        })
    }
}

/// The loop, if the region does nothing else and reduces nothing.
fn only_loop(ir: &Ir, region: Op) -> Option<scf::Parallel> {
    let end = ir.terminator(ir.body(region));
    let is_pure = |op| ir.regions(op).len() == 0 && ir.effects(op).is_pure();
    let mut work = ir.children(region).filter(|&op| op != end && !is_pure(op));
    let only = work
        .next()
        .filter(|&op| ir.kind(op) == scf::PARALLEL && work.next().is_none())?;
    (ir.results(only).len() + ir.results(region).len() == 0).then_some(scf::Parallel(only))
}

/// Puts `region` in a loop over chunks, if one induction variable picks the row of every access.
fn split(ir: &mut Ir, region: Op, parallel: scf::Parallel, large: &[Large]) {
    // The other half is for the rows on either side, which a stencil reads.
    let fitting = large.iter().map(|it| MAX_BINDING_BYTES / 2 / it.row_bytes);
    let Some(rows @ 1..) = fitting.min() else {
        return;
    };
    for (position, variable) in parallel.induction_variables(ir).into_iter().enumerate() {
        let [lower, upper, step] = parallel.bounds(ir)[position];
        let accesses_of = |array: &Large| -> Option<Vec<RowAccess>> {
            let uses = ir.uses_inside(array.memref, region).into_iter();
            uses.map(|it| access(ir, region, it.op, variable)).collect()
        };
        if let Some(accesses) = large.iter().map(accesses_of).collect::<Option<Vec<_>>>()
            && ir.constant_int(step) == Some(1)
            && host::hoist(ir, region, &[lower, upper])
        {
            let mut b = Builder::before(ir, region);
            let rows = b.index(rows);
            b.for_loop([lower, upper, rows], &[], |b, start, _| {
                let end = b.add(start, rows);
                let end = b.binary(arith::MINSI, end, upper);
                parallel.set_bounds(b, position, [start, end, step]);
                let here = b.position;
                b.place(region, here);
                for (array, accesses) in large.iter().zip(&accesses) {
                    narrow(b, region, array, accesses, [start, end]);
                }
                Values::new()
            });
            return;
        }
    }
}

fn access(ir: &Ir, region: Op, op: Op, variable: Value) -> Option<RowAccess> {
    if !matches!(ir.kind(op), memref::LOAD | memref::STORE) {
        return None;
    }
    let row = *memref::Access(op).indices(ir).first()?;
    let row = Subscripts::new(region, Overflow::AssumedAbsent).read(ir, row);
    let (slope, shift) = row.split(variable)?;
    let is_known = shift.symbols().all(|it| host::is_known(ir, region, it));
    let shift = host::terms_of(&shift);
    (slope.as_constant() == Some(1) && is_known).then_some(RowAccess { op, shift })
}

/// Turns `accesses` to a view of the rows that they reach while the induction variable is in
/// `range`.
fn narrow(ir: &mut Ir, region: Op, array: &Large, accesses: &[RowAccess], range: [Value; 2]) {
    let b = &mut Builder::before(ir, region);
    let zero = b.index(0);
    let rows = b.index(array.rows);
    let mut first = rows;
    let mut last = zero;
    for access in accesses {
        let shift = host::sum(b, region, &access.shift);
        let [low, high] = range.map(|bound| b.add(bound, shift));
        first = b.binary(arith::MINSI, first, low);
        last = b.binary(arith::MAXSI, last, high);
    }
    // An access under a condition may never reach the rows beyond the array.
    let first = b.binary(arith::MAXSI, first, zero);
    let last = b.binary(arith::MINSI, last, rows);
    let count = b.sub(last, first);
    let count = b.binary(arith::MAXSI, count, zero);
    let chunk = view_of_rows(b, array.memref, first, count);
    for &RowAccess { op, .. } in accesses {
        let mut indices = Values::from(memref::Access(op).indices(b));
        indices[0] = Builder::before(b, op).sub(indices[0], first);
        memref::Access(op).set_place(b, chunk, &indices);
    }
}

fn view_of_rows(b: &mut Builder, source: Value, first: Value, count: Value) -> Value {
    let ty = b.ty(source).as_memref().expect("it is large");
    let mut layout = ty.strided().expect("it has rows");
    layout.offset = None;
    let mut ty = ty.clone();
    ty.shape[0] = None;
    ty.layout = Some(Attr::Strided(layout.into()));
    let offsets = ty.shape.iter().map(|size| size.map_or(DYNAMIC, |_| 0));
    let sizes = ty.shape.iter().map(|size| size.unwrap_or(DYNAMIC));
    let view = NewOp::new(memref::SUBVIEW)
        .groups(&[
            ("source", &[source]),
            ("offsets", &[first]),
            ("sizes", &[count]),
        ])
        .attr("static_offsets", Attr::i64_array(offsets))
        .attr("static_sizes", Attr::i64_array(sizes))
        .attr("static_strides", Attr::i64_array(vec![1; ty.rank()]));
    b.value(view.result(Type::new(TypeKind::MemRef(ty))))
}
