//! Puts planned code in compute regions.
//!
//! Nothing orders the blocks of a launch. So a sequential loop or a branch that holds a loop over
//! blocks stays on the host, and launches the code inside it each time round.

use gangplank_frontend::dialects::{acc, arith, gangplank, memref};
use gangplank_frontend::enums::ParDim;
use gangplank_frontend::{Attr, Block, Builder, Ir, NewOp, Op, Position, Type, Value, Values};
use rustc_hash::FxHashSet;

use super::nest::DirectiveNest;
use crate::analysis::dims::Dims;
use crate::analysis::flow::is_carrier;
use crate::analysis::variables::is_pure;
use crate::transforms::capture::close_region;

/// The number of units along each dimension of the launch.
#[derive(Default)]
pub(super) struct Widths {
    /// Values of the host.
    requested: [Option<Value>; 7],
    /// The results of `acc.par_width` ops, which get their operands last.
    values: [Option<Value>; 7],
}

impl Widths {
    /// Makes room for `units`. A launch has one width for all its replicated regions, so the
    /// greatest wins.
    pub(super) fn request(&mut self, host: &mut Builder, dim: ParDim, units: Value) {
        let requested = &mut self.requested[dim as usize];
        *requested =
            Some(requested.map_or(units, |earlier| host.binary(arith::MAXSI, earlier, units)));
    }

    pub(super) fn take_hints(&mut self, nest: &DirectiveNest) {
        for (requested, hint) in self.requested.iter_mut().zip(nest.hints) {
            *requested = requested.or(hint);
        }
        if !nest.oversubscribed.contains(Dims::THREAD_X) {
            let threads = &mut self.requested[ParDim::ThreadX as usize];
            *threads = threads.or(nest.thread_limit);
        }
    }

    /// The width that the launch turns out to have.
    pub(super) fn value(&mut self, ir: &mut Ir, scope: Op, dim: ParDim) -> Value {
        *self.values[dim as usize].get_or_insert_with(|| {
            let new = NewOp::new(acc::PAR_WIDTH).attr("par_dim", dim);
            Builder::before(ir, scope).value(new.result(Type::INDEX))
        })
    }

    fn finish(mut self, ir: &mut Ir, scope: Op) -> Values {
        for dim in Dims::all().members() {
            let Some(requested) = self.requested[dim as usize] else {
                continue;
            };
            let width = self.value(ir, scope, dim);
            let op = ir.defining_op(width).expect("a width is a result");
            ir.place(op, Position::Before(scope));
            ir.set_operands(op, &[requested]);
            if Dims::THREADS.intersects(dim.into()) {
                ir.set_attr(op, gangplank::AT_MOST, Attr::Unit);
            }
        }
        self.values.into_iter().flatten().collect()
    }
}

pub(super) fn launch(ir: &mut Ir, scope: Op, widths: Widths, origin: &str) {
    let widths = widths.finish(ir, scope);
    let is_split = ir.children(scope).any(|op| stays_on_host(ir, op));
    Launcher {
        widths,
        origin,
        is_split,
    }
    .block(ir, ir.body(scope));
}

fn stays_on_host(ir: &Ir, op: Op) -> bool {
    is_carrier(ir, op) && !Dims::inside(ir, op).blocks().is_empty()
}

struct Launcher<'a> {
    widths: Values,
    origin: &'a str,
    /// Whether there are several regions, with host code between them.
    is_split: bool,
}

impl Launcher<'_> {
    fn block(&self, ir: &mut Ir, block: Block) {
        let exit = ir.terminator(block);
        let mut run = Vec::new();
        for op in ir.ops(block).filter(|&op| op != exit).collect::<Vec<_>>() {
            if stays_on_host(ir, op) {
                self.wrap(ir, std::mem::take(&mut run));
                for region in ir.regions(op) {
                    if let Some(body) = ir.entry(region) {
                        self.block(ir, body);
                    }
                }
            } else {
                run.push(op);
            }
        }
        self.wrap(ir, run);
    }

    /// Integer arithmetic is better done by the host, which can then size the grid with it. Between
    /// several regions, so is all that has no effect, and they share what is allocated.
    fn suits_host(&self, ir: &Ir, op: Op) -> bool {
        let is_integer = || ir.results(op).all(|result| ir.ty(result).is_int_or_index());
        if self.is_split {
            is_pure(ir, op) || ir.kind(op) == memref::ALLOCA
        } else {
            is_pure(ir, op) && is_integer()
        }
    }

    fn wrap(&self, ir: &mut Ir, mut run: Vec<Op>) {
        let Some(&last) = run.last() else { return };
        let end = ir.after(last);
        let mut on_device: FxHashSet<Value> = self.widths.iter().copied().collect();
        run.retain(|&op| {
            let needs_device = ir.operands(op).iter().any(|it| on_device.contains(it));
            let moves = needs_device || !self.suits_host(ir, op);
            if moves {
                on_device.extend(ir.results(op));
            }
            moves
        });
        // The region takes the location of its first loop.
        let first_loop = run.iter().find(|&&op| ir.regions(op).len() != 0);
        let Some(&first) = first_loop.or(run.first()) else {
            return;
        };

        let members: FxHashSet<Op> = run.iter().copied().collect();
        let is_outside =
            |ir: &Ir, user| !ir.self_and_ancestors(user).any(|op| members.contains(&op));
        let escapes = |&result: &Value| ir.users(result).any(|user| is_outside(ir, user));
        let results = run.iter().flat_map(|&op| ir.results(op));
        let results: Values = results.filter(escapes).collect();
        let mut b = Builder::before(ir, first);
        b.position = end;
        let new = NewOp::new(acc::COMPUTE_REGION)
            .groups(&[("launchArgs", &self.widths)])
            .results(&b.types(&results));
        let region = b.insert(new.attr("origin", Attr::string(self.origin)).regions(1));
        for (&inner, outer) in results.iter().zip(b.results(region)) {
            b.replace_uses_if(inner, outer, |ir, found| is_outside(ir, found.op));
        }
        let (body, arguments) = b.open_region(region, 0, &vec![Type::INDEX; self.widths.len()]);
        for op in run {
            b.place(op, Position::End(body));
        }
        b.at_end(body).statement(acc::YIELD, &results);
        for (&width, argument) in self.widths.iter().zip(arguments) {
            b.replace_uses_inside(width, argument, region);
        }
        close_region(ir, region);
    }
}
