//! Laying out the blocks of a region as nested `scf.if`s and do-while loops.
//!
//! A branch only records where control goes `next`. Blocks follow in topological order, each inside
//! the code of the block that dominates it, and under a test of `next` unless nothing else can be
//! next at that point.

use std::collections::BTreeSet;

use gangplank_frontend::attr::sign_extend;
use gangplank_frontend::dialects::cf;
use gangplank_frontend::enums::IntPredicate;
use gangplank_frontend::{
    Attr, Block, Builder, Ir, Op, Position, Region, Result, Type, Value, Values,
};

use super::level::Level;
use super::{Slots, open_if};
use crate::analysis::cfg::Cfg;

/// Below this depth blocks follow each other, each under its own test, so a long run of early exits
/// stays shallow.
const MAX_IF_DEPTH: usize = 24;
const MAX_LOOP_DEPTH: usize = 64;

/// The blocks that may be next, by number.
type Targets = BTreeSet<usize>;
/// The nodes of a level that are ready to be laid out.
type Queue = BTreeSet<usize>;

#[derive(Clone, Copy)]
struct Place {
    position: Position,
    ifs: usize,
    loops: usize,
}

impl Place {
    fn in_branch(self, position: Position) -> Self {
        Self {
            position,
            ifs: self.ifs + 1,
            ..self
        }
    }
}

struct Structurer<'a> {
    ir: &'a mut Ir,
    cfg: &'a Cfg,
    slots: &'a Slots,
    next: Value,
    /// Each block's number as a constant.
    numbers: Values,
}

/// Leaves `region` with its entry block alone. `exit` is its last block, and the only one that
/// leaves it.
pub(super) fn run(ir: &mut Ir, region: Region, exit: Block, slots: &mut Slots) -> Result<()> {
    let cfg = Cfg::new(ir, region);
    let next = slots.add(ir, region, Type::I32);
    let entry = cfg.blocks[0];
    let first_branch = ir.terminator(cfg.blocks[0]);
    let mut b = Builder::before(ir, first_branch);
    let numbers = (0..cfg.blocks.len())
        .map(|number| b.int(number as i64, Type::I32))
        .collect();
    let blocks: Vec<usize> = (0..cfg.blocks.len() - 1).collect();
    let place = Place {
        position: Position::Before(first_branch),
        ifs: 0,
        loops: 0,
    };
    Structurer {
        ir,
        cfg: &cfg,
        slots,
        next,
        numbers,
    }
    .level(&blocks, &[0], place)?;
    ir.erase(first_branch);
    while let Some(op) = ir.first_op(exit) {
        ir.place(op, Position::End(entry));
    }
    for &block in &ir.take_blocks(region)[1..] {
        ir.clear_block(block);
    }
    ir.append_block(region, entry);
    Ok(())
}

impl Structurer<'_> {
    fn branch_of(&self, block: usize) -> Op {
        self.ir.terminator(self.cfg.blocks[block])
    }

    fn builder(&mut self, block: usize, position: Position) -> Builder<'_> {
        let loc = self.ir.loc(self.branch_of(block));
        Builder::new(self.ir, position, loc)
    }

    fn is_next(&mut self, blocks: &[usize], position: Position) -> Value {
        let numbers: Values = blocks.iter().map(|&block| self.numbers[block]).collect();
        let slot = self.next;
        let mut b = self.builder(blocks[0], position);
        let next = b.load(slot, &[]);
        let test = |number| b.cmpi(IntPredicate::Eq, next, number);
        let tests: Values = numbers.into_iter().map(test).collect();
        let any = tests.into_iter().reduce(|any, test| b.or(any, test));
        any.expect("a node has an entry")
    }

    fn level(&mut self, blocks: &[usize], entries: &[usize], place: Place) -> Result<Targets> {
        let level = Level::new(&self.cfg.successors, blocks, entries);
        let queue = level.nodes[0].dominated.iter().copied().collect();
        self.sequence(&level, queue, entries.iter().copied().collect(), place)
    }

    /// Lays out `node`, which is sure to be next, and all that it dominates.
    fn subtree(&mut self, level: &Level, node: usize, place: Place) -> Result<Targets> {
        self.sequence(level, [node].into(), Targets::new(), place)
    }

    /// Lays out the nodes of `queue` and all that they dominate, given what may be next before, and
    /// says what may be after.
    fn sequence(
        &mut self,
        level: &Level,
        mut queue: Queue,
        mut targets: Targets,
        place: Place,
    ) -> Result<Targets> {
        while let Some(node) = queue.pop_first() {
            let entries = &level.nodes[node].entries;
            for entry in entries {
                targets.remove(entry);
            }
            if targets.is_empty() {
                targets = self.node(level, node, &mut queue, place)?;
                continue;
            }
            let condition = self.is_next(entries, place.position);
            let [inside] = open_if(&mut self.builder(entries[0], place.position), condition);
            targets.extend(if place.ifs < MAX_IF_DEPTH {
                self.subtree(level, node, place.in_branch(inside))?
            } else {
                self.node(level, node, &mut queue, place.in_branch(inside))?
            });
        }
        Ok(targets)
    }

    /// Lays out one node, and queues what it dominates and hasn't taken inside itself.
    fn node(
        &mut self,
        level: &Level,
        node: usize,
        queue: &mut Queue,
        place: Place,
    ) -> Result<Targets> {
        let node = &level.nodes[node];
        queue.extend(&node.dominated);
        match &node.loop_body {
            Some(blocks) => self.repeat(blocks, &node.entries, place),
            None => self.block(level, node.entries[0], queue, place),
        }
    }

    fn repeat(&mut self, blocks: &[usize], entries: &[usize], mut place: Place) -> Result<Targets> {
        if place.loops == MAX_LOOP_DEPTH {
            let message = format_args!("is in loops that nest more than {MAX_LOOP_DEPTH} deep");
            return Err(self.ir.op_error(self.branch_of(entries[0]), message));
        }
        let mut placeholder = None;
        self.builder(entries[0], place.position)
            .do_while(&[], |b, _| {
                (*placeholder.insert(b.bool(true)), Values::new())
            });
        let placeholder = placeholder
            .and_then(|value| self.ir.defining_op(value))
            .expect("the body was built");
        place.position = Position::Before(placeholder);
        place.loops += 1;
        let mut targets = self.level(blocks, entries, place)?;
        let again = self.is_next(entries, place.position);
        self.ir.replace(placeholder, &[again]);
        for entry in entries {
            targets.remove(entry);
        }
        Ok(targets)
    }

    fn block(
        &mut self,
        level: &Level,
        block: usize,
        queue: &mut Queue,
        place: Place,
    ) -> Result<Targets> {
        let branch = self.branch_of(block);
        while block != 0
            && let Some(op) = self.ir.first_op(self.cfg.blocks[block])
            && op != branch
        {
            self.ir.place(op, place.position);
        }
        let mut b = self.builder(block, place.position);
        let arms = match b.kind(branch) {
            cf::BR => return Ok([self.take_edge(block, 0, place.position)].into()),
            cf::COND_BR => {
                let condition = b.named_operand(branch, "condition");
                open_if::<2>(&mut b, condition).to_vec()
            }
            cf::SWITCH => open_cases(&mut b, branch),
            // What follows `ub.unreachable` is undefined, so leaving will do.
            _ => return Ok([self.go_to(block, self.cfg.blocks.len() - 1, place.position)].into()),
        };
        let mut targets = Targets::new();
        for (index, arm) in arms.into_iter().enumerate() {
            let target = self.take_edge(block, index, arm);
            match level.node_of.get(&target) {
                Some(&node)
                    if level.nodes[node].incoming_edges == 1 && place.ifs < MAX_IF_DEPTH =>
                {
                    queue.remove(&node);
                    targets.extend(self.subtree(level, node, place.in_branch(arm))?);
                }
                _ => _ = targets.insert(target),
            }
        }
        Ok(targets)
    }

    /// Passes the arguments along one edge out of `block`, and gives its target.
    fn take_edge(&mut self, block: usize, index: usize, position: Position) -> usize {
        let target = self.cfg.successors[block][index];
        let slots = self.slots;
        let passed = Values::from(self.ir.successor_operands(self.branch_of(block), index));
        let arguments = Values::from(self.ir.arguments(self.cfg.blocks[target]));
        for (value, argument) in passed.into_iter().zip(arguments) {
            self.builder(block, position)
                .store(value, slots.of_argument[&argument], &[]);
        }
        self.go_to(block, target, position)
    }

    fn go_to(&mut self, block: usize, target: usize, position: Position) -> usize {
        let number = self.numbers[target];
        let next = self.next;
        self.builder(block, position).store(number, next, &[]);
        target
    }
}

/// An `scf.if` for each successor of a `cf.switch`, one after the other. Of equal cases the first
/// counts.
fn open_cases(b: &mut Builder, switch: Op) -> Vec<Position> {
    let flag = b.named_operand(switch, "flag");
    let count = b.successors(switch).len() - 1;
    let width = b.ty(flag).bits().unwrap_or(64);
    let values = match b.attr(switch, "case_values") {
        Some(Attr::Dense(_, values)) => values.to_vec(),
        _ => Vec::new(),
    };
    let mut seen = BTreeSet::new();
    let mut any = b.bool(false);
    let mut arms = Vec::new();
    for &value in values.iter().cycle().take(count) {
        let matches = if seen.insert(value) {
            b.cmpi_int(IntPredicate::Eq, flag, sign_extend(value, width))
        } else {
            b.bool(false)
        };
        any = b.or(any, matches);
        arms.extend(open_if::<1>(b, matches));
    }
    let none = b.not(any);
    open_if::<1>(b, none).into_iter().chain(arms).collect()
}
