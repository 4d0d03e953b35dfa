//! The code of a staged nest: a loop over blocks, around what each of their threads does.

use gangplank_frontend::dialects::{acc, arith, gangplank, gpu, scf};
use gangplank_frontend::enums::{IntPredicate, ParDim};
use gangplank_frontend::{Attr, Builder, Ir, Mapping, NewOp, Op, Traits, Type, Value, Values};

use super::{Plan, Staged, address_slice};
use crate::analysis::dims::Dims;
use crate::schedule::nest::Nest;
use crate::schedule::storage::allocate_tile;
use crate::schedule::tile::jam::{Jam, Step};

impl Plan {
    pub(super) fn emit(&self, ir: &mut Ir, nest: Nest) -> scf::Parallel {
        let old = nest.parallel;
        let old_counters = nest.parallel.induction_variables(ir);
        let mut bounds = old.bounds(ir);
        let mut b = Builder::before(ir, old.0);
        for side in &self.sides {
            bounds[side.position][2] = b.index(side.extent());
        }
        let blocks = scf::Parallel::create(&mut b, &bounds, &[]);
        let dims = Dims::of(&b, old.0).blocks().attr();
        b.set_attr(blocks.0, acc::PAR_DIMS, dims);
        let origins = blocks.induction_variables(&b);
        let body = b.body(blocks.0);
        let mut b = b.at_end(body);
        let dims = Attr::ParDims([ParDim::ThreadY, ParDim::ThreadX][2 - self.sides.len()..].into());
        let threads = b.insert(
            NewOp::new(gangplank::REPLICATE)
                .attr("dims", dims)
                .regions(1),
        );
        b.insert(NewOp::new(scf::REDUCE));
        let (body, arguments) = b.open_region(threads, 0, &vec![Type::INDEX; 2 * self.sides.len()]);
        let mut b = b.at_end(body);

        let mut shared = Mapping::default();
        shared.extend(old_counters.iter().copied(), origins.iter().copied());
        let ids: Values = arguments[..self.sides.len()]
            .iter()
            .rev()
            .copied()
            .collect();
        let lasts = self
            .sides
            .iter()
            .map(|side| b.binary_int(arith::SUBI, bounds[side.position][1], 1))
            .collect();
        let block = Block {
            plan: self,
            nest,
            counters: old_counters,
            shared,
            ids,
            lasts,
        };
        let steps: Vec<_> = (0..self.sides.len())
            .map(|side| block.steps(&mut b, side))
            .collect();
        let mut jam = Jam::new(&mut b, old, &block.shared, &steps);
        for op in b
            .children(old.0)
            .filter(|&op| !b.has(op, Traits::TERMINATOR))
            .collect::<Vec<_>>()
        {
            match self.loops.iter().find(|staged| staged.0 == op) {
                Some((_, loads)) => block.strips(&mut b, &mut jam, op, loads),
                None => jam.ops(&mut b, &[op]),
            }
        }
        b.statement(gangplank::YIELD, &[]);
        blocks
    }
}

/// What one block's code is built from.
struct Block<'a> {
    plan: &'a Plan,
    /// The original.
    nest: Nest,
    counters: Values,
    /// From those counters to the block's first iteration.
    shared: Mapping,
    /// By side: the thread's id, and the last iteration of the loop.
    ids: Values,
    lasts: Values,
}

impl Block<'_> {
    fn counter(&self, side: usize) -> Value {
        self.counters[self.plan.sides[side].position]
    }

    /// Where in the block the thread's iteration with this number lies.
    fn offset(&self, b: &mut Builder, side: usize, number: i64) -> Value {
        let skipped = b.index(number * self.plan.sides[side].threads);
        b.add(self.ids[side], skipped)
    }

    fn step(&self, b: &mut Builder, side: usize, offset: Value) -> Step {
        let wanted = b.add(self.shared.get(self.counter(side)), offset);
        let owned = b.cmpi(IntPredicate::Sle, wanted, self.lasts[side]);
        Step {
            counter: b.binary(arith::MINSI, wanted, self.lasts[side]),
            owned: Some(owned),
        }
    }

    fn steps(&self, b: &mut Builder, side: usize) -> (Value, Vec<Step>) {
        let step = |number| {
            let offset = self.offset(b, side, number);
            self.step(b, side, offset)
        };
        (
            self.counter(side),
            (0..self.plan.sides[side].each).map(step).collect(),
        )
    }

    /// Emits `for_op` as whole strips that read from tiles, and then the iterations that are left
    /// as they were.
    fn strips(&self, b: &mut Builder, jam: &mut Jam, for_op: Op, loads: &[Staged]) {
        b.loc = b.loc(for_op);
        let body = b.body(for_op);
        let operands = Values::from(b.operands(for_op));
        let (arguments, results) = (
            Values::from(b.arguments(body)),
            b.results(for_op).collect::<Values>(),
        );
        let variance = jam.variance(results.iter().copied());
        let tiles: Values = loads.iter().map(|staged| self.tile(b, staged)).collect();
        let ops: Vec<Op> = b
            .ops(body)
            .filter(|&op| !b.has(op, Traits::TERMINATOR))
            .collect();

        let mut host = self.nest.host(b);
        let count = host.sub(operands[1], operands[0]);
        let count = host.binary_int(arith::MAXSI, count, 0);
        let whole = host.binary_int(arith::ANDI, count, -self.plan.strip);
        let end = host.add(operands[0], whole);
        let [zero, one, strip] = [0, 1, self.plan.strip].map(|constant| b.index(constant));

        let initial = jam.spread(&operands[3..], variance);
        let mut iteration = |b: &mut Builder, counter, row: Option<Value>, carried: &[Value]| {
            jam.bind_for_all(arguments[0], counter);
            jam.bind(&arguments[1..], carried, variance);
            let staged = loads
                .iter()
                .zip(&tiles)
                .filter_map(|staged| Some((staged, row?)));
            staged.for_each(|((staged, &tile), row)| self.read(b, jam, staged, tile, row));
            let is_left = |op: &Op| row.is_none() || loads.iter().all(|staged| staged.load != *op);
            jam.ops(b, &ops.iter().copied().filter(is_left).collect::<Vec<_>>());
            jam.spread(b.operands(b.terminator(body)), variance)
        };
        let carried = b.for_loop([operands[0], end, strip], &initial, |b, first, carried| {
            b.statement(gpu::BARRIER, &[]);
            loads
                .iter()
                .zip(&tiles)
                .for_each(|(staged, &tile)| self.fill(b, staged, tile, arguments[0], first));
            b.statement(gpu::BARRIER, &[]);
            b.for_loop([zero, strip, one], carried, |b, row, carried| {
                let counter = b.add(first, row);
                iteration(b, counter, Some(row), carried)
            })
        });
        let last = b.for_loop([end, operands[1], one], &carried, |b, at, carried| {
            iteration(b, at, None, carried)
        });
        jam.bind(&results, &last, variance);
    }

    fn tile(&self, b: &mut Builder, staged: &Staged) -> Value {
        let element = b.ty(b.result(staged.load));
        allocate_tile(b, self.plan.strip * self.plan.pitch(staged), element, true)
    }

    fn index(&self, b: &mut Builder, staged: &Staged, row: Value, offset: Value) -> Value {
        let start = b.binary_int(arith::MULI, row, self.plan.pitch(staged));
        b.add(start, offset)
    }

    /// Copies the strip that starts where the loop's `counter` is `first`.
    fn fill(&self, b: &mut Builder, staged: &Staged, tile: Value, counter: Value, first: Value) {
        let sides = &self.plan.sides;
        let strip = self.plan.strip;
        let thread = self
            .ids
            .iter()
            .zip(sides)
            .rev()
            .fold(b.index(0), |outer, (&id, side)| {
                let start = b.binary_int(arith::MULI, outer, side.threads);
                b.add(start, id)
            });
        let extent = sides[staged.side].extent();
        let len = b.index(strip * extent);
        let threads = b.index(sides.iter().map(|side| side.threads).product());
        let ops =
            address_slice(b, self.nest, staged.load, counter).expect("the load can be staged");
        b.for_loop([thread, len, threads], &[], |b, number, _| {
            let inner = if staged.along_loop { strip } else { extent };
            let [fast, slow] =
                [arith::REMUI, arith::DIVUI].map(|kind| b.binary_int(kind, number, inner));
            let (row, offset) = if staged.along_loop {
                (fast, slow)
            } else {
                (slow, fast)
            };
            let mut mapping = self.shared.clone();
            mapping.insert(
                self.counter(staged.side),
                self.step(b, staged.side, offset).counter,
            );
            mapping.insert(counter, b.add(first, row));
            ops.iter().for_each(|&op| _ = b.copy(op, &mut mapping));
            b.loc = b.loc(staged.load);
            let index = self.index(b, staged, row, offset);
            let value = mapping.get(b.result(staged.load));
            b.store(value, tile, &[index]);
            Values::new()
        });
    }

    fn read(&self, b: &mut Builder, jam: &mut Jam, staged: &Staged, tile: Value, row: Value) {
        b.loc = b.loc(staged.load);
        let value = b.result(staged.load);
        let read = |number| {
            let offset = self.offset(b, staged.side, number);
            let index = self.index(b, staged, row, offset);
            b.load(tile, &[index])
        };
        let values: Values = (0..self.plan.sides[staged.side].each).map(read).collect();
        jam.bind(&[value], &values, jam.variance([value]));
    }
}
