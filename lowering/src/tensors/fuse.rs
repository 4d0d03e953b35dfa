//! `fuse-tensors`: computes the elements of a tensor where they are read, so that the tensor needs
//! no memory and no launch.
//!
//! ```mlir
//! %squares = gangplank.generate "linalg.square" [%n] {
//! ^bb0(%i: index):
//!   %xi = tensor.extract %x[%i] : tensor<?xf32>
//!   %square = arith.mulf %xi, %xi : f32
//!   ...
//! %roots = gangplank.generate "linalg.sqrt" [%n] {
//! ^bb0(%j: index):
//!   %read = tensor.extract %squares[%j] : tensor<?xf32>
//!   %root = math.sqrt %read : f32
//! ```
//!
//! becomes
//!
//! ```mlir
//! %roots = gangplank.generate "linalg.sqrt" [%n] {
//! ^bb0(%j: index):
//!   %xj = tensor.extract %x[%j] : tensor<?xf32>
//!   %square = arith.mulf %xj, %xj : f32
//!   %root = math.sqrt %square : f32
//! ```
//!
//! The tensor's op is the *producer*, each `tensor.extract` of it is a [*site*](site), and the op
//! around a site is its *consumer*. Fusion is just inlining, so it is always right. It may repeat
//! work, though, and the [`policy`] says when it pays.
//!
//! The pass goes from the last producer to the first. So when it comes to one, its consumers have
//! already been joined: a softmax's three readers of its input are one op by then. A reduction that
//! is read at the same place for a whole row, as a softmax's sum is, is inlined like any other.
//! Bufferization computes it once for the row.

mod policy;
mod reshape;
mod scalars;
mod site;

use gangplank_frontend::diagnostic::Remark;
use gangplank_frontend::dialects::scf;
use gangplank_frontend::{Attr, Builder, Ir, Mapping, Op, Position, Result, Values};

use self::policy::{Policy, TOO_MANY_BUFFERS, Verdict};
use self::site::{Site, Uses};
use super::forms::Forms;
use super::generate::{Generate, origin};
use super::remarks;
use crate::transforms::{canonicalize, cse, dce};
use crate::{Anchor, Pass, PassContext};

pub static PASS: Pass = Pass::new(
    "fuse-tensors",
    "Computes the elements of tensors where they are read",
    Anchor::Module,
    run,
);

fn run(ir: &mut Ir, module: Op, context: &mut PassContext) -> Result<()> {
    let remarks = &mut context.remarks;
    for function in super::functions(ir, module) {
        let mut forms = Forms::inside(ir, function);
        // A fill costs nothing anywhere, and would count as a buffer until it was gone.
        for fill in Generate::all_inside(ir, function) {
            if ir.results(fill.0).len() == 1 && fill.is_fill(ir) {
                let uses = Uses::of(ir, &mut forms, fill);
                remarks.extend(describe(ir, fill, &uses));
                inline_everywhere(ir, fill, &uses);
            }
        }
        scalars::sink_reads(ir, function, remarks);
        remarks::note_removed(ir, function, remarks, |ir| {
            for generate in Generate::all_inside(ir, function).into_iter().rev() {
                tidy(ir, generate);
            }
            dce::run_on(ir, function);
        });

        let producers = Generate::all_inside(ir, function);
        let policy = Policy::new(ir, &producers);
        // A producer that has too many sources may have fewer once its own producers are in it.
        let mut pending = producers;
        for is_last_try in [false, true] {
            for producer in std::mem::take(&mut pending).into_iter().rev() {
                if ir.is_erased(producer.0) {
                    continue;
                }
                match fuse(ir, &mut forms, &policy, producer, remarks) {
                    Ok(()) => {}
                    Err(TOO_MANY_BUFFERS) if !is_last_try => pending.insert(0, producer),
                    Err(reason) => {
                        let fact = format!("is not fused into what reads it: {reason}");
                        remarks.push(remarks::about(ir, producer.0, &fact));
                    }
                }
            }
        }
        remarks::note_removed(ir, function, remarks, |ir| {
            dce::run_on(ir, function);
        });
    }
    Ok(())
}

/// Inlines `producer` at all its sites or at none.
fn fuse(
    ir: &mut Ir,
    forms: &mut Forms,
    policy: &Policy,
    producer: Generate,
    remarks: &mut Vec<Remark>,
) -> Verdict {
    let uses = Uses::of(ir, forms, producer);
    if uses.sites.is_empty() {
        return Ok(());
    }
    policy.allows(ir, producer, &uses)?;
    let consumers = uses.consumers();
    // A launch is known by the op that does most of its work.
    if producer.has_loops(ir) && !consumers.is_empty() {
        for &consumer in &consumers {
            remarks.extend(fused_with(ir, consumer, producer));
            remarks.extend(fused_with(ir, producer, consumer));
            let name = Attr::string(origin(ir, producer.0));
            ir.set_attr(consumer.0, "origin", name);
            ir.set_loc(consumer.0, ir.loc(producer.0));
        }
    } else {
        remarks.extend(describe(ir, producer, &uses));
    }
    inline_everywhere(ir, producer, &uses);
    for consumer in consumers {
        tidy(ir, consumer);
    }
    Ok(())
}

fn describe(ir: &Ir, producer: Generate, uses: &Uses) -> Vec<Remark> {
    let consumers = uses.consumers().into_iter();
    let mut remarks: Vec<Remark> = consumers
        .filter_map(|consumer| fused_with(ir, producer, consumer))
        .collect();
    for site in uses.sites.iter().filter(|site| site.consumer.is_none()) {
        let fact = "is computed where its elements are read";
        remarks.push(remarks::about(ir, producer.0, fact).pointing_at(ir.loc(site.extract)));
        if !remarks::is_part(ir, site.extract) {
            let fact = format!("is fused with '{}'", origin(ir, producer.0));
            remarks.push(remarks::about(ir, site.extract, &fact).pointing_at(ir.loc(producer.0)));
        }
    }
    remarks
}

/// Nothing, if both are parts of one op of the source.
fn fused_with(ir: &Ir, one: Generate, other: Generate) -> Option<Remark> {
    if ir.loc(one.0) == ir.loc(other.0) {
        return None;
    }
    let fact = format!("is fused with '{}'", origin(ir, other.0));
    Some(remarks::about(ir, one.0, &fact).pointing_at(ir.loc(other.0)))
}

fn inline_everywhere(ir: &mut Ir, producer: Generate, uses: &Uses) {
    for site in &uses.sites {
        inline(ir, producer, site);
    }
    if !uses.is_needed_whole {
        for &reshape in uses.reshapes.iter().rev() {
            ir.erase(reshape);
        }
        ir.erase(producer.0);
    }
}

fn inline(ir: &mut Ir, producer: Generate, site: &Site) {
    let subscripts = Values::from(&ir.operands(site.extract)[1..]);
    let mut b = Builder::before(ir, site.extract);
    let position = site
        .regrouping
        .as_ref()
        .map(|it| it.apply(&mut b, &subscripts));
    let body = b.body(producer.0);
    let elements = b.copy_block(
        body,
        &position.unwrap_or(subscripts),
        &mut Mapping::default(),
    );
    ir.replace(site.extract, &[elements[site.result]]);
}

/// Leaves one site for each element that the body reads, outside the loops that don't change it.
fn tidy(ir: &mut Ir, generate: Generate) {
    canonicalize::run_on(ir, generate.0);
    let is_loop = |op| matches!(ir.kind(op), scf::FOR | scf::PARALLEL);
    for inner in ir.collect(generate.0, is_loop).into_iter().rev() {
        // A loop with bounds of its own may be what keeps a read from going astray.
        if site::extents(ir, generate, inner).is_none() {
            continue;
        }
        let body = ir.body(inner);
        for op in ir.ops(body).collect::<Vec<_>>() {
            let mut operands = ir.operands(op).iter();
            if ir.results(op).len() != 0
                && ir.regions(op).len() == 0
                && ir.effects(op).is_pure()
                && operands.all(|&operand| !ir.is_defined_inside(operand, inner))
            {
                ir.place(op, Position::Before(inner));
            }
        }
    }
    cse::run_on(ir, generate.0);
}
