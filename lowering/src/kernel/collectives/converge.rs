//! Bringing every thread of the block to collectives that only some would reach.
//!
//! Emulation needs barriers, which all threads must pass together. So the divergent control flow
//! around such a collective is [predicated](predicate), and each run of ops between the collectives
//! goes into an `scf.if` on the predicate.

use gangplank_frontend::dialects::{scf, ub};
use gangplank_frontend::{Block, Builder, Ir, Op, Result, Traits, Value, Values};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::uniformity::Uniformity;
use crate::transforms::predicate;

/// For each collective that was under divergent control flow: whether the thread would have reached
/// it.
pub(super) type Predicates = FxHashMap<Op, Value>;

pub(super) fn run(ir: &mut Ir, kernel: Op, collectives: &[Op]) -> Result<Predicates> {
    let mut enclosing = FxHashSet::default();
    for &collective in collectives {
        for op in ir.ancestors(collective).take_while(|&op| op != kernel) {
            if !matches!(ir.kind(op), scf::IF | scf::FOR | scf::WHILE) {
                let name = ir.kind(op).name();
                let message = format!("needs a barrier, which can't go inside '{name}'");
                let note = "only scf.if, scf.for and scf.while may be around it";
                return Err(ir.op_error(collective, message).with_note(ir.loc(op), note));
            }
            enclosing.insert(op);
        }
    }
    let mut converger = Converger {
        collectives: collectives.iter().copied().collect(),
        enclosing,
        uniformity: Uniformity::of(ir, kernel),
        predicates: Predicates::default(),
    };
    converger.visit_uniform(ir, kernel);
    Ok(converger.predicates)
}

struct Converger {
    collectives: FxHashSet<Op>,
    /// The ops that have one of the collectives inside.
    enclosing: FxHashSet<Op>,
    uniformity: Uniformity,
    predicates: Predicates,
}

impl Converger {
    /// Looks for the outermost divergent ops inside `parent`, which all threads run alike.
    fn visit_uniform(&mut self, ir: &mut Ir, parent: Op) {
        let children = ir.children(parent).filter(|op| self.enclosing.contains(op));
        for op in children.collect::<Vec<_>>() {
            if self.uniformity.diverges(op) {
                let everyone = Builder::before(ir, op).bool(true);
                self.linearize(ir, op, everyone);
            } else {
                self.visit_uniform(ir, op);
            }
        }
    }

    fn linearize(&mut self, ir: &mut Ir, op: Op, on: Value) {
        let operands = Values::from(ir.operands(op));
        let b = &mut Builder::before(ir, op);
        let results = predicate::linearize(b, op, &operands, on, |b, block, arguments, on| {
            self.predicate_block(b, block, on);
            let position = b.position;
            b.inline_block(block, arguments, position)
        });
        ir.replace(op, &results);
    }

    /// Rewrites `block` so that all threads can go through it, with effects only where they're
    /// `on`.
    fn predicate_block(&mut self, ir: &mut Ir, block: Block, on: Value) {
        let mut run = Vec::new();
        for op in ir.ops(block).collect::<Vec<_>>() {
            // Views and allocas do no harm, and a memref can't come out of an `scf.if`.
            let is_harmless = ir.regions(op).len() == 0
                && (ir.has(op, Traits::PURE) || ir.has(op, Traits::ALLOCATES))
                && ir.results(op).any(|result| ir.ty(result).is_memref());
            let is_enclosing = self.enclosing.contains(&op);
            if self.collectives.contains(&op) {
                self.predicates.insert(op, on);
            } else if !is_enclosing && !is_harmless && !ir.has(op, Traits::TERMINATOR) {
                run.push(op);
                continue;
            }
            if !run.is_empty() {
                skip_when_off(ir, &std::mem::take(&mut run), on);
            }
            if is_enclosing {
                self.linearize(ir, op, on);
            }
        }
    }
}

/// Puts a run of ops in an `scf.if`. What they define for later ops is poison in a thread that is
/// off.
fn skip_when_off(ir: &mut Ir, ops: &[Op], on: Value) {
    let members: FxHashSet<Op> = ops.iter().copied().collect();
    let is_later = |user| !ir.self_and_ancestors(user).any(|op| members.contains(&op));
    let outputs: Values = ops
        .iter()
        .flat_map(|&op| ir.results(op))
        .filter(|&value| ir.users(value).any(is_later))
        .collect();
    predicate::enclose(ir, ops, on, &outputs, |b| {
        let types = b.types(&outputs).into_iter();
        types.map(|ty| b.op(ub::POISON, &[], ty)).collect()
    });
}
