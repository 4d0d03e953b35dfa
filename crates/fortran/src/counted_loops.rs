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
use gangplank_frontend::{Attr, Block, Builder, Ir, Op, Position, Value, Values};

use crate::fir;

pub fn restore(ir: &mut Ir, module: Op) {
    for op in ir.collect(module, |op| {
        ir.kind(op) == acc::LOOP && ir.attr(op, "unstructured").is_some()
    }) {
        restore_levels(ir, op);
    }
}

/// Restores as many loops as the `acc.loop` collapses or tiles.
pub fn restore_levels(ir: &mut Ir, op: Op) {
    let counts = ir
        .attr(op, "collapse")
        .and_then(Attr::as_array)
        .unwrap_or_default();
    let collapsed = counts.iter().filter_map(Attr::as_int).max().unwrap_or(1) as usize;
    let wanted = collapsed.max(ir.operand_group(op, "tileOperands").len());
    let mut controls: [Values; 3] = Default::default();
    while controls[0].len() < wanted
        && let Some(level) = Level::find(ir, op)
    {
        controls
            .iter_mut()
            .zip(level.restore(ir, op))
            .for_each(|(list, bound)| list.push(bound));
    }
    let rank = controls[0].len();
    if rank > 0 {
        for (field, values) in ["lowerbound", "upperbound", "step"]
            .into_iter()
            .zip(controls)
        {
            ir.set_operand_group(op, field, &values);
        }
        ir.set_attr(
            op,
            "inclusiveUpperbound",
            Attr::DenseArray(gangplank_frontend::Type::I1, vec![1; rank].into()),
        );
        ir.remove_attr(op, "unstructured");
    }
}

/// The blocks of a counted loop.
pub struct Cycle {
    pub preheader: Block,
    pub header: Block,
    pub body: Block,
    pub latch: Block,
    pub exit: Block,
    /// The stores in the latch: of the trip count, and of the variable.
    pub advance: [Op; 2],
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
        let advance: [Op; 2] = *stores(ir, latch).collect::<Vec<_>>().last_chunk()?;
        let only_jumps = [preheader, latch]
            .iter()
            .all(|&block| ir.kind(ir.terminator(block)) == cf::BR);
        (is_counted && only_jumps && ir.operand(advance[0], 1) == ir.operand(load, 0)).then_some(
            Self {
                preheader,
                header,
                body,
                latch,
                exit,
                advance,
            },
        )
    }
}

/// In the order of the text.
fn predecessors(ir: &Ir, block: Block) -> impl Iterator<Item = Block> {
    let blocks = ir
        .parent_region(block)
        .map(|region| ir.blocks(region))
        .unwrap_or_default();
    blocks
        .iter()
        .copied()
        .filter(move |&from| ir.successors(ir.terminator(from)).contains(&block))
}

fn stores(ir: &Ir, block: Block) -> impl Iterator<Item = Op> {
    ir.ops(block).filter(|&op| ir.kind(op) == fir::STORE)
}

/// The outermost loop among the blocks of an `acc.loop`, which does nothing else.
struct Level {
    header: Block,
    body: Block,
    latch: Block,
    exit: Block,
    /// The stores before the loop: of the trip count, and of the variable.
    start: [Op; 2],
    /// The same in the latch.
    advance: [Op; 2],
    step: Value,
    /// The ops of the entry block that work out the bounds.
    hoisted: Vec<Op>,
}

impl Level {
    fn find(ir: &Ir, op: Op) -> Option<Self> {
        let (entry, successors) = (ir.body(op), |block| ir.successors(ir.terminator(block)));
        let &[header] = successors(entry) else {
            return None;
        };
        let Cycle {
            body,
            latch,
            exit,
            advance,
            ..
        } = Cycle::at(ir, header)?;
        let is_alone = [body, exit]
            .iter()
            .all(|&block| predecessors(ir, block).eq([header]));
        let has_no_effect =
            |op| matches!(ir.kind(op), fir::LOAD | acc::YIELD) || ir.name(op).starts_with("arith.");
        (is_alone && successors(exit).is_empty() && ir.ops(exit).all(has_no_effect))
            .then_some(())?;

        let targets = advance.map(|store| ir.operand(store, 1));
        let initial = |target| {
            stores(ir, entry)
                .filter(|&store| ir.operand(store, 1) == target)
                .last()
        };
        let increment = ir.defined_by(ir.operand(advance[1], 0), arith::ADDI)?;
        let mut step = ir.operand(increment, 1);
        if let Some(reload) = ir
            .defined_by(step, fir::LOAD)
            .filter(|&reload| ir.parent_block(reload) == Some(latch))
        {
            step = ir.operand(initial(ir.operand(reload, 0))?, 0);
        }
        let start = [initial(targets[0])?, initial(targets[1])?];
        let mut hoisted = Vec::new();
        let bounds = [ir.operand(start[0], 0), ir.operand(start[1], 0), step];
        bounds
            .into_iter()
            .try_for_each(|bound| gather(ir, op, bound, &mut hoisted))?;
        Some(Self {
            header,
            body,
            latch,
            exit,
            start,
            advance,
            step,
            hoisted,
        })
    }

    /// Leaves the body in the `acc.loop`, and gives the first value, the last and the step.
    fn restore(self, ir: &mut Ir, op: Op) -> [Value; 3] {
        let entry = ir.body(op);
        let region = ir.region(op, 0);
        self.hoisted
            .iter()
            .for_each(|&inner| ir.place(inner, Position::Before(op)));
        let [trips, first] = self.start.map(|store| ir.operand(store, 0));
        let mut b = Builder::before(ir, op);
        let ty = b.ty(first);
        let trips = fir::convert(&mut b, trips, ty);
        let further = b.binary_int(arith::SUBI, trips, 1);
        let distance = b.mul(further, self.step);
        let last = b.add(first, distance);

        let variable = ir.add_argument(entry, ty);
        ir.set_operand(self.start[1], 0, variable);
        let mut end = ir.terminator(self.latch);
        Builder::before(ir, end).statement(acc::YIELD, &[]);
        for gone in [
            self.start[0],
            self.advance[0],
            self.advance[1],
            end,
            ir.terminator(entry),
        ] {
            ir.erase(gone);
        }
        end = ir.terminator(self.body);
        for inner in ir
            .ops(self.body)
            .filter(|&inner| inner != end)
            .chain([end])
            .collect::<Vec<_>>()
        {
            ir.place(inner, Position::End(entry));
        }
        for block in ir.take_blocks(region) {
            match [self.header, self.body, self.exit].contains(&block) {
                true => ir.clear_block(block),
                false => ir.append_block(region, block),
            }
        }
        [first, last, self.step]
    }
}

/// Adds the ops inside `owner` that give `value`, unless they depend on the iteration or on a
/// private variable.
fn gather(ir: &Ir, owner: Op, value: Value, found: &mut Vec<Op>) -> Option<()> {
    if !ir.is_defined_inside(value, owner) {
        return (!ir
            .defining_op(value)
            .is_some_and(|op| ir.kind(op) == acc::PRIVATE && ir.operands(owner).contains(&value)))
        .then_some(());
    }
    let op = ir
        .defining_op(value)
        .filter(|&op| ir.parent_block(op) == Some(ir.body(owner)) && ir.regions(op).len() == 0)?;
    let is_movable = crate::region::only_describes(ir, op)
        || matches!(ir.kind(op), fir::LOAD | fir::CONVERT | fir::NO_REASSOC)
        || ir.name(op).starts_with("arith.");
    is_movable.then_some(())?;
    if !found.contains(&op) {
        ir.operands(op)
            .iter()
            .try_for_each(|&operand| gather(ir, owner, operand, found))?;
        found.push(op);
    }
    Some(())
}
