//! The code of a staged nest: a loop over blocks, around what each of their threads does.

use gangplank_frontend::dialects::{acc, arith, gangplank, gpu, scf};
use gangplank_frontend::enums::{IntPredicate, ParDim};
use gangplank_frontend::{Attr, Builder, Ir, Mapping, NewOp, Op, Traits, Type, Value, Values};

use super::{Plan, Side, Staged, address_slice};
use crate::analysis::dims::Dims;
use crate::schedule::nest::Nest;
use crate::schedule::storage::allocate_tile;
use crate::schedule::tile::jam::{Jam, Step};

impl Plan {
    pub(super) fn emit(&self, ir: &mut Ir, nest: Nest) -> scf::Parallel {
        let old = nest.parallel;
        let old_variables = nest.parallel.induction_variables(ir);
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
        let threads = NewOp::new(gangplank::REPLICATE).attr("dims", dims);
        let threads = b.insert(threads.regions(1));
        b.statement(scf::REDUCE, &[]);
        let (body, arguments) = b.open_region(threads, 0, &vec![Type::INDEX; 2 * self.sides.len()]);
        let mut b = b.at_end(body);

        let mut shared = Mapping::default();
        shared.extend(old_variables.iter().copied(), origins.iter().copied());
        let ids = arguments.into_iter().take(self.sides.len()).rev().collect();
        let last = |side: &Side| b.binary_int(arith::SUBI, bounds[side.position][1], 1);
        let lasts = self.sides.iter().map(last).collect();
        let block = StagedBlock {
            plan: self,
            nest,
            variables: old_variables,
            shared,
            ids,
            lasts,
        };
        let steps: Vec<_> = (0..self.sides.len())
            .map(|side| block.steps(&mut b, side))
            .collect();
        let mut jam = Jam::new(&mut b, old, &block.shared, &steps);
        let ops = b
            .children(old.0)
            .filter(|&op| !b.has(op, Traits::TERMINATOR));
        for op in ops.collect::<Vec<_>>() {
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
struct StagedBlock<'a> {
    plan: &'a Plan,
    /// The nest as it was.
    nest: Nest,
    variables: Values,
    /// Maps the nest's induction variables to the block's first iteration.
    shared: Mapping,
    /// The thread's id along each side.
    ids: Values,
    /// The last iteration along each side.
    lasts: Values,
}

impl StagedBlock<'_> {
    fn variable(&self, side: usize) -> Value {
        self.variables[self.plan.sides[side].position]
    }

    /// Where in the block the thread's iteration with this number lies.
    fn offset(&self, b: &mut Builder, side: usize, number: i64) -> Value {
        let skipped = b.index(number * self.plan.sides[side].threads);
        b.add(self.ids[side], skipped)
    }

    fn step(&self, b: &mut Builder, side: usize, offset: Value) -> Step {
        let wanted = b.add(self.shared.get(self.variable(side)), offset);
        let owned = b.cmpi(IntPredicate::Sle, wanted, self.lasts[side]);
        Step {
            variable: b.binary(arith::MINSI, wanted, self.lasts[side]),
            owned: Some(owned),
        }
    }

    fn steps(&self, b: &mut Builder, side: usize) -> (Value, Vec<Step>) {
        let step = |number| {
            let offset = self.offset(b, side, number);
            self.step(b, side, offset)
        };
        let steps = (0..self.plan.sides[side].each).map(step).collect();
        (self.variable(side), steps)
    }

    /// Emits `for_op` as whole strips that read from tiles, and then the iterations that are left
    /// as they were.
    fn strips(&self, b: &mut Builder, jam: &mut Jam, for_op: Op, loads: &[Staged]) {
        b.loc = b.loc(for_op);
        let body = b.body(for_op);
        let [lower, upper, _] = scf::For(for_op).bounds(b);
        let variable = scf::For(for_op).induction_variable(b);
        let results: Values = b.results(for_op).collect();
        let variance = jam.variance(results.iter().copied());
        let tiles: Values = loads.iter().map(|staged| self.tile(b, staged)).collect();
        let ops: Vec<Op> = b
            .ops(body)
            .filter(|&op| !b.has(op, Traits::TERMINATOR))
            .collect();

        let mut host = self.nest.host(b);
        let count = host.sub(upper, lower);
        let count = host.binary_int(arith::MAXSI, count, 0);
        let whole = host.binary_int(arith::ANDI, count, -self.plan.strip);
        let end = host.add(lower, whole);
        let [zero, one, strip] = [0, 1, self.plan.strip].map(|constant| b.index(constant));

        let initial = jam.spread(scf::For(for_op).initial(b), variance);
        let mut iteration = |b: &mut Builder, at, row: Option<Value>, carried: &[Value]| {
            jam.bind_for_all(variable, at);
            jam.bind(scf::For(for_op).carried(b), carried, variance);
            let mut ops = ops.clone();
            if let Some(row) = row {
                for (staged, &tile) in loads.iter().zip(&tiles) {
                    self.read(b, jam, staged, tile, row);
                    ops.retain(|&op| op != staged.load);
                }
            }
            jam.ops(b, &ops);
            jam.spread(b.yielded(body), variance)
        };
        let carried = b.for_loop([lower, end, strip], &initial, |b, first, carried| {
            // The first barrier waits for the readers of the last strip, the second for the copy.
            b.statement(gpu::BARRIER, &[]);
            for (staged, &tile) in loads.iter().zip(&tiles) {
                self.fill(b, staged, tile, variable, first);
            }
            b.statement(gpu::BARRIER, &[]);
            b.for_loop([zero, strip, one], carried, |b, row, carried| {
                let at = b.add(first, row);
                iteration(b, at, Some(row), carried)
            })
        });
        let last = b.for_loop([end, upper, one], &carried, |b, at, carried| {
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

    /// Copies the strip that starts where the loop's `variable` is `first`.
    fn fill(&self, b: &mut Builder, staged: &Staged, tile: Value, variable: Value, first: Value) {
        let sides = &self.plan.sides;
        let strip = self.plan.strip;
        let mut thread = b.index(0);
        for (&id, side) in self.ids.iter().zip(sides).rev() {
            let start = b.binary_int(arith::MULI, thread, side.threads);
            thread = b.add(start, id);
        }
        let extent = sides[staged.side].extent();
        let len = b.index(strip * extent);
        let threads = b.index(sides.iter().map(|side| side.threads).product());
        let ops =
            address_slice(b, self.nest, staged.load, variable).expect("the load can be staged");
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
            let step = self.step(b, staged.side, offset);
            mapping.insert(self.variable(staged.side), step.variable);
            mapping.insert(variable, b.add(first, row));
            for &op in &ops {
                b.copy(op, &mut mapping);
            }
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
