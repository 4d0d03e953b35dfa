//! `form-compute-regions`: puts the outermost parallel loops of host code in `acc.compute_region`s,
//! one for each run of neighbouring loops.
//!
//! ```mlir
//! scf.forall (%i) in (8) {
//!   memref.store %v, %x[%i] : memref<8xf32>
//! }
//! ```
//!
//! A compute region runs on the device, and names all that it takes from the host:
//!
//! ```mlir
//! acc.compute_region ins(%y = %x, %w = %v) : (memref<8xf32>, f32) {
//!   scf.forall (%i) in (8) {
//!     memref.store %w, %y[%i] : memref<8xf32>
//!   }
//!   acc.yield
//! }
//! ```

mod neighbours;

use gangplank_frontend::diagnostic::Remark;
use gangplank_frontend::dialects::{acc, affine};
use gangplank_frontend::ir::SymbolTable;
use gangplank_frontend::{Attr, Ir, Mapping, Op, Position, Result, Traits};

use self::neighbours::Run;
use super::{is_device_loop, is_parallel, region};
use crate::analysis::device_code::{ORIGIN, find_in_host};
use crate::transforms::inline::inline_calls;
use crate::transforms::{capture, lower_affine};
use crate::{Anchor, Pass, PassContext};

pub static PASS: Pass = Pass::new(
    "form-compute-regions",
    "Offloads the outermost parallel loops of host code",
    Anchor::Module,
    run,
);

fn run(ir: &mut Ir, module: Op, context: &mut PassContext) -> Result<()> {
    // Calls are inlined first, or a function that device code calls would bring a compute region of
    // its own along.
    let mut symbols = SymbolTable::default();
    let is_offloaded = |op| is_device_loop(ir, op) || ir.has(op, Traits::LAUNCH);
    for op in find_in_host(ir, module, &is_offloaded) {
        inline_calls(ir, op, &mut symbols)?;
        // Some of its results may be the host's to make, such as a memref.
        if ir.kind(op) == affine::PARALLEL && ir.results(op).len() != 0 {
            lower_affine::lower(ir, op)?;
        }
    }
    for op in find_in_host(ir, module, &|op| is_device_loop(ir, op)) {
        // The loop may have joined the run of an earlier one.
        if ir.parent_op(op).map(|parent| ir.kind(parent)) != Some(acc::COMPUTE_REGION) {
            let run = Run::starting_at(ir, op);
            describe(ir, &run, &mut context.remarks);
            wrap(ir, &run);
        }
    }
    Ok(())
}

/// Says where each loop runs, from the outermost parallel one inwards.
fn describe(ir: &mut Ir, run: &Run, remarks: &mut Vec<Remark>) {
    for &op in &run.loops {
        let loc = ir.loc(op);
        let message = "loop is parallel, and runs on the device";
        let (fact, neighbour) = match ir.remove_attr(op, ORIGIN) {
            Some(Attr::String(name)) => (format!("'{name}' runs on the device"), "op"),
            _ => (message.to_owned(), "loop"),
        };
        remarks.push(if loc == ir.loc(run.loops[0]) {
            Remark::new(loc, fact)
        } else {
            let message = format!("{fact} in one offload with the {neighbour}");
            Remark::new(loc, message).pointing_at(ir.loc(run.loops[0]))
        });
        // The loops that one op of the source has become share its place.
        for inner in ir.collect(op, |it| ir.has(it, Traits::LOOP) && ir.loc(it) != loc) {
            let message = if is_parallel(ir, inner) {
                message
            } else {
                "loop runs in order in each thread of the device"
            };
            remarks.push(Remark::new(ir.loc(inner), message.into()));
        }
    }
}

fn wrap(ir: &mut Ir, run: &Run) {
    let first = run.loops[0];
    for &op in &run.independent {
        ir.place(op, Position::Before(first));
    }
    let region = region::create(ir, first);
    let body = ir.body(region);
    let mut copies = Mapping::default();
    for &op in &run.dependent {
        if run.loops.contains(&op) {
            ir.place(op, Position::End(body));
        } else if run.arithmetic.contains(&op) {
            ir.clone_op(op, &mut copies, Position::End(body));
        }
    }
    // The host keeps the arithmetic whose results it uses too.
    let last_first = run.dependent.iter().rev();
    for &op in last_first.filter(|op| run.arithmetic.contains(op)) {
        for result in ir.results(op) {
            ir.replace_uses_inside(result, copies.get(result), region);
        }
        if ir.results(op).all(|result| !ir.is_used(result)) {
            ir.erase(op);
        }
    }

    let region = region::finish(ir, region);
    capture::close_region(ir, region);
}
