//! `slide-windows`: runs a nest in several launches, so that each binds only some rows of an array
//! that is too large to be bound whole.
//!
//! The size must be static. Otherwise every nest would need a loop on the host, which would keep it
//! from being fused.

use gangplank_frontend::attr::DYNAMIC;
use gangplank_frontend::dialects::{acc, arith, memref, scf};
use gangplank_frontend::ir::Effects;
use gangplank_frontend::types::{MemRefType, StridedLayout};
use gangplank_frontend::{Attr, Builder, Ir, NewOp, Op, Result, Type, TypeKind, Value, Values};

use super::host;
use crate::analysis::polynomial::Polynomial;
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

/// A load or a store, whose row is the loop's counter plus `shift`.
struct Access {
    op: Op,
    shift: Polynomial,
}

fn run(ir: &mut Ir, module: Op, _: &mut PassContext) -> Result<()> {
    for region in ir.collect(module, |op| ir.kind(op) == acc::COMPUTE_REGION) {
        let inputs = ir.operand_group(region, "inputArgs").iter();
        let large: Vec<Large> = inputs.filter_map(|&input| Large::of(ir, input)).collect();
        if let Some(parallel) = only_loop(ir, region).filter(|_| !large.is_empty()) {
            open_region(ir, region);
            (0..parallel.induction_variables(ir).len())
                .any(|position| slide(ir, region, parallel, position, &large).is_some());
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
    let is_pure =
        |op| ir.regions(op).len() == 0 && Effects::UNSPECULATABLE.contains(ir.effects(op));
    let mut work = ir.children(region).filter(|&op| op != end && !is_pure(op));
    let only = work
        .next()
        .filter(|&op| ir.kind(op) == scf::PARALLEL && work.next().is_none())?;
    (ir.results(only).len() + ir.results(region).len() == 0).then_some(scf::Parallel(only))
}

/// Changes nothing unless the counter at `position` picks the row of every access.
fn slide(
    ir: &mut Ir,
    region: Op,
    parallel: scf::Parallel,
    position: usize,
    large: &[Large],
) -> Option<()> {
    let counter = parallel.induction_variables(ir)[position];
    let [lower, upper, step] = parallel.bounds(ir)[position];
    let accesses_of = |array: &Large| {
        let uses = ir.uses_inside(array.memref, region).into_iter();
        uses.map(|found| access(ir, region, found.op, counter))
            .collect::<Option<Vec<_>>>()
    };
    let accesses: Vec<Vec<Access>> = large.iter().map(accesses_of).collect::<Option<_>>()?;
    // The other half is for the rows on either side, which a stencil reads.
    let rows = large
        .iter()
        .map(|array| MAX_BINDING_BYTES / 2 / array.row_bytes)
        .min()
        .filter(|&rows| rows > 0)?;
    let terms = accesses
        .iter()
        .flatten()
        .flat_map(|access| access.shift.symbols());
    let needed: Values = terms.chain([lower, upper]).collect();
    (ir.constant_int(step) == Some(1) && host::hoist(ir, region, &needed)).then_some(())?;

    let mut b = Builder::before(ir, region);
    let rows = b.index(rows);
    b.for_loop([lower, upper, rows], &[], |b, start, _| {
        let end = b.add(start, rows);
        let end = b.binary(arith::MINSI, end, upper);
        parallel.set_bounds(b, position, [start, end, step]);
        large
            .iter()
            .zip(&accesses)
            .for_each(|(array, accesses)| narrow(b, array, accesses, [start, end]));
        let here = b.position;
        b.place(region, here);
        Values::new()
    });
    Some(())
}

fn access(ir: &Ir, region: Op, op: Op, counter: Value) -> Option<Access> {
    matches!(ir.kind(op), memref::LOAD | memref::STORE).then_some(())?;
    let row = *memref::Access(op).indices(ir).first()?;
    let row = Subscripts::new(region, Overflow::AssumedAbsent).read(ir, row);
    let (slope, shift) = row.split(counter)?;
    let is_known = shift.symbols().all(|it| host::is_known(ir, region, it));
    (slope.as_constant() == Some(1) && is_known).then_some(Access { op, shift })
}

/// Turns `accesses` to a view of the rows that they reach while the counter is in `start..end`.
fn narrow(b: &mut Builder, array: &Large, accesses: &[Access], [start, end]: [Value; 2]) {
    let zero = b.index(0);
    let rows = b.index(array.rows);
    let mut first = rows;
    let mut last = zero;
    for access in accesses {
        let mut shift = zero;
        for (symbols, coefficient) in access.shift.terms() {
            let factors: Values = symbols.iter().map(|&symbol| b.as_index(symbol)).collect();
            let product = b.product(factors);
            let term = b.binary_int(arith::MULI, product, coefficient);
            shift = b.add(shift, term);
        }
        let [low, high] = [start, end].map(|bound| b.binary(arith::ADDI, bound, shift));
        (first, last) = (
            b.binary(arith::MINSI, first, low),
            b.binary(arith::MAXSI, last, high),
        );
    }
    // An access under a condition may never reach the rows beyond the array.
    let first = b.binary(arith::MAXSI, first, zero);
    let last = b.binary(arith::MINSI, last, rows);
    let count = b.sub(last, first);
    let count = b.binary(arith::MAXSI, count, zero);
    let window = view_of_rows(b, array.memref, first, count);
    for &Access { op, .. } in accesses {
        let mut indices = Values::from(b.operand_group(op, "indices"));
        indices[0] = Builder::before(b, op).sub(indices[0], first);
        b.set_operand_group(op, "indices", &indices);
        b.set_operand_group(op, "memref", &[window]);
    }
}

fn view_of_rows(b: &mut Builder, source: Value, first: Value, count: Value) -> Value {
    let ty = b.ty(source).as_memref().expect("it is large");
    let strides = ty.strided().expect("it has rows").strides;
    let shape: Vec<Option<i64>> = [None]
        .into_iter()
        .chain(ty.shape[1..].iter().copied())
        .collect();
    let view = NewOp::new(memref::SUBVIEW)
        .groups(&[
            ("source", &[source]),
            ("offsets", &[first]),
            ("sizes", &[count]),
        ])
        .attr(
            "static_offsets",
            Attr::i64_array(shape.iter().map(|size| size.map_or(DYNAMIC, |_| 0))),
        )
        .attr(
            "static_sizes",
            Attr::i64_array(shape.iter().map(|size| size.unwrap_or(DYNAMIC))),
        )
        .attr("static_strides", Attr::i64_array(vec![1; shape.len()]));
    let layout = Some(Attr::Strided(
        StridedLayout {
            strides,
            offset: None,
        }
        .into(),
    ));
    b.value(view.result(Type::new(TypeKind::MemRef(MemRefType {
        shape: shape.into(),
        layout,
        ..ty.clone()
    }))))
}
