//! `offload-copies`: has a kernel do each strided `memref.copy` of data that is on the device.
//!
//! ```mlir
//! memref.copy %b, %inner : memref<254x254xi32> to memref<254x254xi32, strided<[256, 1], ...>>
//! ```
//!
//! becomes
//!
//! ```mlir
//! acc.compute_region ins(%from = %b, %to = %inner) ...
//!   scf.parallel (%i, %j) = ...
//!     %element = memref.load %from[%i, %j] : memref<254x254xi32>
//!     memref.store %element, %to[%i, %j] ...
//! ```
//!
//! A device's own copy command moves one *run* of neighbouring elements. The runtime uses those for
//! a copy of a few runs, but would take many short ones through the host.

use gangplank_frontend::diagnostic::Remark;
use gangplank_frontend::dialects::{gangplank, memref, scf};
use gangplank_frontend::enums::IntPredicate;
use gangplank_frontend::types::MemRefType;
use gangplank_frontend::{
    Attr, Builder, Ir, Mapping, NewOp, Op, Position, Result, Type, Value, Values,
};

use super::plan::argument_type;
use super::region;
use super::residence::Residence;
use crate::analysis::alias::{self, AliasResult};
use crate::analysis::device_code::offloads;
use crate::transforms::capture;
use crate::{Anchor, Pass, PassContext};

pub static PASS: Pass = Pass::new(
    "offload-copies",
    "Makes kernels of the strided copies of device data",
    Anchor::Module,
    run,
);

/// The runtime gives each of this many runs a command, however short they are.
const FEW_RUNS: i64 = 64;

fn run(ir: &mut Ir, module: Op, context: &mut PassContext) -> Result<()> {
    // The host program of a module that has offloads is final.
    let has_copies = context.has_work(ir, module, |op_set| op_set.has_any(&[memref::COPY]));
    if !has_copies || !offloads(ir, module).is_empty() {
        return Ok(());
    }
    let residence = Residence::of(ir, module);
    for copy in residence.host_ops(ir, module, |op| ir.kind(op) == memref::COPY) {
        let loc = ir.loc(copy);
        let message = match objection(ir, copy, &residence) {
            Some(reason) => format!("copy is left to the runtime: {reason}"),
            None => {
                offload(ir, copy);
                "copy runs on the device, as a kernel".into()
            }
        };
        context.remarks.push(Remark::new(loc, message));
    }
    Ok(())
}

/// Why `copy` should not become a kernel.
fn objection(ir: &Ir, copy: Op, residence: &Residence) -> Option<&'static str> {
    let ends = ir.operands(copy);
    let runs = |&end: &Value| {
        let ty = ir.ty(end).as_memref()?;
        let can_pass = argument_type(ir.ty(end), 64).is_some() && ty.strided().is_some();
        can_pass.then(|| most_runs(ty))
    };
    let Some(runs) = ends.iter().map(runs).collect::<Option<Vec<i64>>>() else {
        return Some("a kernel can't take memrefs of its types");
    };
    if runs.iter().all(|&runs| runs <= FEW_RUNS) {
        Some("it moves a few whole runs of elements, on the side that has them")
    } else if !ends.iter().any(|&end| residence.is_resident(ir, end)) {
        Some("no device code writes its data")
    } else {
        residence.kept_on_host(ir, copy)
    }
}

/// At most how many runs a memref of this type has.
fn most_runs(ty: &MemRefType) -> i64 {
    let (Some(_), Some(layout)) = (&ty.layout, ty.strided()) else {
        return 1;
    };
    let mut dimensions = ty.shape.iter().zip(&layout.strides).rev().peekable();
    let mut length = Some(1i64);
    while let Some((size, _)) = dimensions
        .next_if(|&(&size, &stride)| size == Some(1) || stride.is_some() && stride == length)
    {
        length = length.zip(*size).and_then(|(a, b)| a.checked_mul(b));
    }
    let sizes = dimensions.map(|(size, _)| size.unwrap_or(i64::MAX));
    sizes.fold(1, i64::saturating_mul)
}

fn offload(ir: &mut Ir, copy: Op) {
    let &[source, target] = ir.operands(copy) else {
        unreachable!("a copy has two operands")
    };
    let mut b = Builder::before(ir, copy);
    let mut conditions = Values::new();
    // Where the sizes differ, the copy itself is left to say so.
    for (one, other) in b.sizes(source).into_iter().zip(b.sizes(target)) {
        conditions.push(b.cmpi(IntPredicate::Eq, one, other));
    }
    let is_within = b.view_root(source) == b.view_root(target);
    if !is_within && alias::of_memrefs(&b, source, target) != AliasResult::No {
        let overlap = b.op(gangplank::OVERLAP, &[source, target], Type::I1);
        conditions.push(b.not(overlap));
    }
    let launch = |b: &mut Builder| {
        if is_within {
            copy_through_buffer(b, source, target);
        } else {
            launch_copy(b, source, target);
        }
        Values::new()
    };
    let suits = b.all(conditions);
    if b.constant_int(suits) == Some(1) {
        launch(&mut b);
    } else {
        b.if_else(suits, &[], launch, |b| {
            b.copy(copy, &mut Mapping::default());
            Values::new()
        });
    }
    ir.erase(copy);
}

/// For two views of one buffer, such as the opposite edges of a grid, which may share elements.
fn copy_through_buffer(b: &mut Builder, source: Value, target: Value) {
    let ty = b.ty(source).as_memref().expect("it is ranked");
    let sizes = b.sizes(source).into_iter().zip(&ty.shape);
    let dynamic: Values = sizes.filter(|it| it.1.is_none()).map(|it| it.0).collect();
    let buffer = NewOp::new(memref::ALLOC).groups(&[("dynamicSizes", &dynamic)]);
    let buffer = b.value(buffer.result(Type::memref(&ty.shape, ty.element, None)));
    launch_copy(b, source, buffer);
    launch_copy(b, buffer, target);
    b.statement(memref::DEALLOC, &[buffer]);
}

fn launch_copy(b: &mut Builder, source: Value, target: Value) {
    let [zero, one] = [0, 1].map(|value| b.index(value));
    let sizes = b.sizes(target).into_iter();
    let bounds: Vec<scf::Bounds> = sizes.map(|size| [zero, size, one]).collect();
    let parallel = scf::Parallel::create(b, &bounds, &[]);
    let indices = parallel.induction_variables(b);
    let body = b.body(parallel.0);
    let mut inside = b.at_end(body);
    let element = inside.load(source, &indices);
    inside.store(element, target, &indices);
    inside.insert(NewOp::new(scf::REDUCE));

    let region = region::create(b, parallel.0);
    let end = Position::End(b.body(region));
    b.place(parallel.0, end);
    b.set_attr(region, region::NAME_SUFFIX, Attr::string("copy"));
    let region = region::finish(b, region);
    capture::close_region(b, region);
}
