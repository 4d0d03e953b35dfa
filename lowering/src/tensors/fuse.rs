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
mod site;

use gangplank_frontend::diagnostic::Remark;
use gangplank_frontend::dialects::scf;
use gangplank_frontend::{Attr, Builder, Ir, Mapping, Op, Position, Result, Values};

use self::policy::Policy;
use self::site::{Site, Uses};
use super::forms::Forms;
use super::generate::Generate;
use crate::transforms::{canonicalize, cse, dce};
use crate::{Anchor, Pass, PassContext};

pub static PASS: Pass = Pass::new(
    "fuse-tensors",
    "Computes the elements of tensors where they are read",
    Anchor::Module,
    run,
);

fn run(ir: &mut Ir, module: Op, context: &mut PassContext) -> Result<()> {
    for function in super::functions(ir, module) {
        let mut forms = Forms::inside(ir, function);
        // A fill costs nothing anywhere, and would count as a buffer until it was gone.
        for fill in Generate::all_inside(ir, function) {
            if ir.results(fill.0).len() == 1 && fill.is_fill(ir) {
                for site in Uses::of(ir, &mut forms, fill).sites {
                    inline(ir, fill, &site);
                }
            }
        }
        for generate in Generate::all_inside(ir, function).into_iter().rev() {
            tidy(ir, generate);
        }
        dce::run_on(ir, function);

        let producers = Generate::all_inside(ir, function);
        let policy = Policy::new(ir, &producers);
        for &producer in producers.iter().rev() {
            if !ir.is_erased(producer.0) {
                let remark = fuse(ir, &mut forms, &policy, producer);
                context.remarks.extend(remark);
            }
        }
        dce::run_on(ir, function);
    }
    Ok(())
}

/// Inlines `producer` at all its sites or at none, and says which.
fn fuse(ir: &mut Ir, forms: &mut Forms, policy: &Policy, producer: Generate) -> Option<Remark> {
    let uses = Uses::of(ir, forms, producer);
    let origin = producer.origin(ir).to_owned();
    let loc = ir.loc(producer.0);
    if uses.sites.is_empty() {
        return None;
    }
    if let Err(reason) = policy.allows(ir, producer, &uses) {
        let message = format!("'{origin}' is not fused into what reads it: {reason}");
        return Some(Remark::new(loc, message));
    }

    let consumers = uses.consumers();
    let message = match consumers[..] {
        [] => format!("'{origin}' is computed where its elements are read"),
        [only] => format!("'{origin}' is fused with '{}'", only.origin(ir)),
        _ => format!("'{origin}' is fused with each of the ops that read it"),
    };
    for site in &uses.sites {
        inline(ir, producer, site);
    }
    for consumer in consumers {
        // A launch is known by the op that does most of its work.
        if producer.has_loops(ir) {
            ir.set_attr(consumer.0, "origin", Attr::string(&origin));
            ir.set_loc(consumer.0, loc);
        }
        tidy(ir, consumer);
    }
    for reshape in uses.reshapes {
        ir.erase(reshape);
    }
    ir.erase(producer.0);
    Some(Remark::new(loc, message))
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
