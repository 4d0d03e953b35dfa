//! Bringing every thread of the block to collectives that only some would reach.
//!
//! Emulation needs barriers, which all threads must pass together. So divergent control flow around
//! such a collective becomes a mask: every thread goes through both branches, and around a loop
//! until none wants to, while the code between the collectives runs only where the mask is set.

use gangplank_frontend::dialects::{arith, gpu, scf, ub};
use gangplank_frontend::enums::{AllReduceOperation, IntPredicate};
use gangplank_frontend::{
    Attr, Block, Builder, Ir, NewOp, Op, Position, Result, Traits, Type, Value, Values,
};
use rustc_hash::{FxHashMap, FxHashSet};

use super::uniformity::divergent_ops;

/// For each collective that was under divergent control flow: whether the thread would have reached
/// it.
pub(super) type Masks = FxHashMap<Op, Value>;

pub(super) fn run(ir: &mut Ir, kernel: Op, collectives: &[Op]) -> Result<Masks> {
    let mut holders = FxHashSet::default();
    for &collective in collectives {
        for op in ir
            .ancestors(collective)
            .take_while(|&op| op != kernel && holders.insert(op))
        {
            if !matches!(ir.kind(op), scf::IF | scf::FOR | scf::WHILE) {
                let error = ir.op_error(
                    collective,
                    format_args!(
                        "needs a barrier, which can't go inside '{}'",
                        ir.kind(op).name()
                    ),
                );
                return Err(error.with_note(
                    ir.loc(op),
                    "only scf.if, scf.for and scf.while may be around it",
                ));
            }
        }
    }
    let collectives = collectives.iter().copied().collect();
    let divergent = divergent_ops(ir, kernel);
    let mut converger = Converger {
        collectives,
        holders,
        divergent,
        masks: Masks::default(),
    };
    converger.uniform_block(ir, ir.body(kernel));
    Ok(converger.masks)
}

struct Converger {
    collectives: FxHashSet<Op>,
    /// The ops around them.
    holders: FxHashSet<Op>,
    divergent: FxHashSet<Op>,
    masks: Masks,
}

impl Converger {
    fn uniform_block(&mut self, ir: &mut Ir, block: Block) {
        for op in ir
            .ops(block)
            .filter(|op| self.holders.contains(op))
            .collect::<Vec<_>>()
        {
            if self.divergent.contains(&op) {
                let everyone = Builder::before(ir, op).bool(true);
                self.flatten(ir, op, everyone);
                continue;
            }
            for inner in ir
                .regions(op)
                .filter_map(|region| ir.entry(region))
                .collect::<Vec<_>>()
            {
                self.uniform_block(ir, inner);
            }
        }
    }

    /// Moves the ops of `block` to the builder's position under `mask`, and gives what it yields.
    fn masked_block(
        &mut self,
        b: &mut Builder,
        block: Block,
        arguments: &[Value],
        mask: Value,
    ) -> Values {
        let mut plain = Vec::new();
        for op in b.ops(block).collect::<Vec<_>>() {
            // Views and allocas do no harm, and a memref can't come out of an `scf.if`.
            let is_harmless = b.regions(op).len() == 0
                && (b.has(op, Traits::PURE) || b.has(op, Traits::ALLOCATES))
                && b.results(op).any(|result| b.ty(result).is_memref());
            if self.collectives.contains(&op) {
                self.masks.insert(op, mask);
            } else if !self.holders.contains(&op) && !is_harmless && !b.has(op, Traits::TERMINATOR)
            {
                plain.push(op);
                continue;
            }
            guard(b, &std::mem::take(&mut plain), mask);
            if self.holders.contains(&op) {
                self.flatten(b, op, mask);
            }
        }
        let position = b.position;
        b.inline_block(block, arguments, position)
    }

    fn flatten(&mut self, ir: &mut Ir, op: Op, mask: Value) {
        let b = &mut Builder::before(ir, op);
        let results = match b.kind(op) {
            scf::IF => self.both_branches(b, op, mask),
            scf::FOR => self.counted_loop(b, op, mask),
            _ => self.while_loop(b, op, mask),
        };
        ir.replace(op, &results);
    }

    fn both_branches(&mut self, b: &mut Builder, op: Op, mask: Value) -> Values {
        let condition = b.operand(op, 0);
        let then = b.body(op);
        let otherwise = b.entry(b.region(op, 1));
        let then_mask = narrowed(b, mask, condition);
        let then = self.masked_block(b, then, &[], then_mask);
        let Some(otherwise) = otherwise else {
            return then;
        };
        let else_mask = b.binary(arith::XORI, mask, then_mask);
        let otherwise = self.masked_block(b, otherwise, &[], else_mask);
        choose(b, then_mask, &then, &otherwise)
    }

    fn counted_loop(&mut self, b: &mut Builder, op: Op, mask: Value) -> Values {
        let operands = Values::from(b.operands(op));
        let body = b.body(op);
        let below = if b.attr(op, "unsignedCmp").is_some() {
            IntPredicate::Ult
        } else {
            IntPredicate::Slt
        };
        let continues = |b: &mut Builder, active, counter| {
            let in_range = b.cmpi(below, counter, operands[1]);
            narrowed(b, active, in_range)
        };
        let enters = continues(b, mask, operands[0]);
        let results = repeat_while_any(
            b,
            enters,
            &[&operands[..1], &operands[3..]].concat(),
            |b, active, carried| {
                let yielded = self.masked_block(b, body, carried, active);
                let counter = b.add(carried[0], operands[2]);
                let next = choose(b, active, &[&[counter], &yielded[..]].concat(), carried);
                (continues(b, active, counter), next)
            },
        );
        results[1..].into()
    }

    /// Carries the loop's arguments, and beside them the results of the threads that have left.
    fn while_loop(&mut self, b: &mut Builder, op: Op, mask: Value) -> Values {
        let [before, after] = [0, 1].map(|number| b.blocks(b.region(op, number))[0]);
        let mut initial = Values::from(b.operands(op));
        let arguments = b.operands(op).len();
        initial.extend(poisons(b, op));
        let results = repeat_while_any(b, mask, &initial, |b, active, carried| {
            let tested = self.masked_block(b, before, &carried[..arguments], active);
            let continues = narrowed(b, active, tested[0]);
            let mut next = self.masked_block(b, after, &tested[1..], continues);
            next.extend(choose(b, active, &tested[1..], &carried[arguments..]));
            (continues, next)
        });
        results[arguments..].into()
    }
}

/// A select, since `condition` is poison where `mask` isn't set.
fn narrowed(b: &mut Builder, mask: Value, condition: Value) -> Value {
    if b.constant_int(mask) == Some(1) {
        condition
    } else {
        b.select(mask, condition, mask)
    }
}

fn choose(b: &mut Builder, condition: Value, then: &[Value], otherwise: &[Value]) -> Values {
    then.iter()
        .zip(otherwise)
        .map(|(&then, &otherwise)| b.select(condition, then, otherwise))
        .collect()
}

fn poisons(b: &mut Builder, op: Op) -> Values {
    let types: Vec<Type> = b.results(op).map(|result| b.ty(result)).collect();
    types
        .into_iter()
        .map(|ty| b.op(ub::POISON, &[], ty))
        .collect()
}

/// A loop that all threads leave together. `body` says whether this thread is active the next time,
/// and what it carries.
fn repeat_while_any(
    b: &mut Builder,
    active: Value,
    initial: &[Value],
    body: impl FnOnce(&mut Builder, Value, &[Value]) -> (Value, Values),
) -> Values {
    let results = b.do_while(&[&[active], initial].concat(), |b, carried| {
        let (active, mut next) = body(b, carried[0], &carried[1..]);
        next.insert(0, active);
        let any = NewOp::new(gpu::ALL_REDUCE)
            .operands(&[active])
            .attr("op", AllReduceOperation::Or)
            .attr("uniform", Attr::Unit);
        (b.value(any.result(Type::I1).regions(1)), next)
    });
    results[1..].into()
}

/// Puts a run of ops in an `scf.if`. What they define for later ops is poison where `mask` isn't
/// set.
fn guard(ir: &mut Ir, ops: &[Op], mask: Value) {
    let Some(&first) = ops.first() else { return };
    let members: FxHashSet<Op> = ops.iter().copied().collect();
    let is_later = |ir: &Ir, user: Op| {
        !std::iter::once(user)
            .chain(ir.ancestors(user))
            .any(|op| members.contains(&op))
    };
    let escaping: Values = ops
        .iter()
        .flat_map(|&op| ir.results(op))
        .filter(|&value| ir.users(value).any(|user| is_later(ir, user)))
        .collect();
    let b = &mut Builder::before(ir, first);
    let types = b.types(&escaping);
    let conditional = b.insert(
        NewOp::new(scf::IF)
            .operands(&[mask])
            .results(&types)
            .regions(2),
    );
    for (value, result) in escaping.iter().zip(b.results(conditional)) {
        b.replace_uses_if(*value, result, |ir, found| is_later(ir, found.op));
    }
    let [then, otherwise] = [0, 1].map(|number| b.open_region(conditional, number, &[]).0);
    ops.iter().for_each(|&op| b.place(op, Position::End(then)));
    b.at_end(then).statement(scf::YIELD, &escaping);
    let b = &mut b.at_end(otherwise);
    let poisons = poisons(b, conditional);
    b.statement(scf::YIELD, &poisons);
}
