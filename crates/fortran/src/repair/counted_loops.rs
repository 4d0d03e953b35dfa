//! Gives OpenACC loops their induction variables back.
//!
//! Where the body of a loop has any branch, such as a `select case`, flang writes the loop itself
//! as branches too:
//!
//! ```text
//! entry:   trips = ...; variable = first
//! header:  if trips > 0 then body else exit
//! latch:   trips -= 1; variable += step; go to header
//! ```
//!
//! Nothing could share that among threads.

use gangplank_frontend::dialects::{acc, arith, cf};
use gangplank_frontend::{Attr, Block, Builder, Ir, Op, Position, Type, Value, Values};

use crate::fir;

pub fn restore(ir: &mut Ir, module: Op) {
    let is_branches = |op| ir.kind(op) == acc::LOOP && ir.attr(op, "unstructured").is_some();
    for op in ir.collect(module, is_branches) {
        restore_levels(ir, op);
    }
}

/// Restores as many loops as the `acc.loop` collapses or tiles.
pub fn restore_levels(ir: &mut Ir, op: Op) {
    let counts = fir::list(ir, op, "collapse");
    let collapsed = counts.iter().filter_map(Attr::as_int).max().unwrap_or(1) as usize;
    let wanted = collapsed.max(ir.operand_group(op, "tileOperands").len());
    let mut levels = Vec::new();
    while levels.len() < wanted
        && let Some(level) = Level::find(ir, op)
    {
        levels.push(level.restore(ir, op));
    }
    if levels.is_empty() {
        return;
    }
    for (part, field) in ["lowerbound", "upperbound", "step"].iter().enumerate() {
        let values: Values = levels.iter().map(|bounds| bounds[part]).collect();
        ir.set_operand_group(op, field, &values);
    }
    let inclusive = Attr::DenseArray(Type::I1, vec![1; levels.len()].into());
    ir.set_attr(op, "inclusiveUpperbound", inclusive);
    ir.remove_attr(op, "unstructured");
}

/// A store of the remaining trip count, and one of the DO variable.
#[derive(Clone, Copy)]
pub struct Stores {
    pub trips: Op,
    pub variable: Op,
}

/// The blocks of a counted loop.
pub struct Cycle {
    pub preheader: Block,
    pub header: Block,
    pub body: Block,
    pub latch: Block,
    pub exit: Block,
    /// The stores in the latch.
    pub advance: Stores,
}

impl Cycle {
    pub fn at(ir: &Ir, header: Block) -> Option<Self> {
        let [load, test, branch] = ir.ops(header).take(4).collect::<Vec<_>>()[..] else {
            return None;
        };
        let is_counted = ir.kind(load) == fir::LOAD
            && ir.kind(test) == arith::CMPI
            && ir.kind(branch) == cf::COND_BR;
        let &[body, exit] = ir.successors(branch) else {
            return None;
        };
        let [preheader, latch] = predecessors(ir, header).collect::<Vec<_>>()[..] else {
            return None;
        };
        let [trips, variable] = *stores(ir, latch).collect::<Vec<_>>().last_chunk()?;
        let only_jumps = [preheader, latch]
            .iter()
            .all(|&block| ir.kind(ir.terminator(block)) == cf::BR);
        let counts_down = ir.operands(load) == [fir::stored_to(ir, trips)];
        (is_counted && only_jumps && counts_down).then_some(Self {
            preheader,
            header,
            body,
            latch,
            exit,
            advance: Stores { trips, variable },
        })
    }
}

/// They come in the order of the text.
fn predecessors(ir: &Ir, block: Block) -> impl Iterator<Item = Block> {
    let region = ir.parent_region(block).expect("a block is in a region");
    let blocks = ir.blocks(region).iter().copied();
    blocks.filter(move |&from| ir.successors(ir.terminator(from)).contains(&block))
}

fn stores(ir: &Ir, block: Block) -> impl Iterator<Item = Op> {
    ir.ops(block).filter(|&op| ir.kind(op) == fir::STORE)
}

/// The outermost loop among the blocks of an `acc.loop`, which does nothing else.
struct Level {
    cycle: Cycle,
    /// The stores before the loop.
    start: Stores,
    step: Value,
    /// The ops of the entry block that work out the bounds.
    hoisted: Vec<Op>,
}

impl Level {
    fn find(ir: &Ir, op: Op) -> Option<Self> {
        let entry = ir.body(op);
        let successors = |block| ir.successors(ir.terminator(block));
        let &[header] = successors(entry) else {
            return None;
        };
        let cycle @ Cycle { body, exit, .. } = Cycle::at(ir, header)?;
        let follows_header = |block| predecessors(ir, block).eq([header]);
        let has_no_effect =
            |op| matches!(ir.kind(op), fir::LOAD | acc::YIELD) || ir.name(op).starts_with("arith.");
        let only_ends = successors(exit).is_empty() && ir.ops(exit).all(has_no_effect);
        if !(follows_header(body) && follows_header(exit) && only_ends) {
            return None;
        }

        let initial = |address| {
            let writes = |&store: &Op| fir::stored_to(ir, store) == address;
            stores(ir, entry).filter(writes).last()
        };
        let next = fir::stored_value(ir, cycle.advance.variable);
        let mut step = ir.named_operand(ir.defined_by(next, arith::ADDI)?, "rhs");
        if ir.defining_block(step) == Some(cycle.latch)
            && let Some(address) = fir::made_from(ir, step, fir::LOAD)
        {
            step = fir::stored_value(ir, initial(address)?);
        }
        let start = Stores {
            trips: initial(fir::stored_to(ir, cycle.advance.trips))?,
            variable: initial(fir::stored_to(ir, cycle.advance.variable))?,
        };
        let [trips, first] = [start.trips, start.variable].map(|op| fir::stored_value(ir, op));
        let mut hoisted = Vec::new();
        for bound in [trips, first, step] {
            gather(ir, op, bound, &mut hoisted)?;
        }
        Some(Self {
            cycle,
            start,
            step,
            hoisted,
        })
    }

    /// Leaves the body in the `acc.loop`, and gives the first value, the last and the step.
    fn restore(self, ir: &mut Ir, op: Op) -> [Value; 3] {
        let Self { cycle, start, .. } = self;
        let entry = ir.body(op);
        let region = ir.region(op, 0);
        for inner in self.hoisted {
            ir.place(inner, Position::Before(op));
        }
        let [trips, first] = [start.trips, start.variable].map(|op| fir::stored_value(ir, op));
        let mut b = Builder::before(ir, op);
        let ty = b.ty(first);
        let trips = fir::convert(&mut b, trips, ty);
        let further = b.binary_int(arith::SUBI, trips, 1);
        let distance = b.mul(further, self.step);
        let last = b.add(first, distance);

        let variable = ir.add_argument(entry, ty);
        ir.set_operand_group(start.variable, "value", &[variable]);
        let jumps = [cycle.latch, entry].map(|block| ir.terminator(block));
        Builder::before(ir, jumps[0]).statement(acc::YIELD, &[]);
        let counting = [start.trips, cycle.advance.trips, cycle.advance.variable];
        for gone in counting.into_iter().chain(jumps) {
            ir.erase(gone);
        }
        for inner in ir.ops(cycle.body).collect::<Vec<_>>() {
            ir.place(inner, Position::End(entry));
        }
        for block in ir.take_blocks(region) {
            if [cycle.header, cycle.body, cycle.exit].contains(&block) {
                ir.clear_block(block);
            } else {
                ir.append_block(region, block);
            }
        }
        [first, last, self.step]
    }
}

/// Adds the ops inside `owner` that give `value`, unless they depend on the iteration or on a
/// private variable.
fn gather(ir: &Ir, owner: Op, value: Value, found: &mut Vec<Op>) -> Option<()> {
    if !ir.is_defined_inside(value, owner) {
        let is_private =
            ir.defined_by(value, acc::PRIVATE).is_some() && ir.operands(owner).contains(&value);
        return if is_private { None } else { Some(()) };
    }
    let op = ir.defining_op(value)?;
    let is_movable = crate::region::only_describes(ir, op)
        || matches!(ir.kind(op), fir::LOAD | fir::CONVERT | fir::NO_REASSOC)
        || ir.name(op).starts_with("arith.");
    if !is_movable || ir.parent_block(op) != Some(ir.body(owner)) || ir.regions(op).len() != 0 {
        return None;
    }
    if !found.contains(&op) {
        for &operand in ir.operands(op) {
            gather(ir, owner, operand, found)?;
        }
        found.push(op);
    }
    Some(())
}
