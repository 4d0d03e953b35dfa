//! `privatize-histograms`: has each block count in a table of its own, which it adds to the shared
//! one at the end.
//!
//! ```mlir
//! scf.parallel (%i) = (%c0) to (%n) step (%c1) {
//!   %key = memref.load %keys[%i] : memref<1048576xindex>
//!   memref.atomic_rmw addi %one, %table[%key] ...
//! }
//! ```
//!
//! becomes
//!
//! ```mlir
//! scf.parallel (%start) = (%c0) to (%n) step (%c4096) {  // over blocks
//!   %own = memref.alloca() ... #gpu.address_space<workgroup>>
//!   scf.parallel (%bin) = (%c0) to (%c256) step (%c1) {
//!     memref.store %zero, %own[%bin] ...
//!   scf.parallel (%k) = (%c0) to (%length) step (%c1) {
//!     %i = arith.addi %start, %k : index
//!     %key = memref.load %keys[%i] : memref<1048576xindex>
//!     memref.atomic_rmw addi %one, %own[%key] ...
//!   scf.parallel (%bin) = (%c0) to (%c256) step (%c1) {
//!     %count = memref.load %own[%bin] ...
//!     memref.atomic_rmw addi %count, %table[%bin] ...
//! ```
//!
//! This is *privatization*. Atomics on a small table spend their time waiting for each other. In
//! workgroup memory only one block's threads do. A software driver has room for a table in each
//! thread, which needs no atomics at all.

mod strips;

use gangplank_frontend::dialects::{acc, arith, memref, scf};
use gangplank_frontend::enums::{AtomicRmwKind, IntPredicate};
use gangplank_frontend::ir::Effects;
use gangplank_frontend::{Builder, Ir, Op, Position, Result, Type, Value, Values};
use indexmap::IndexSet;

use super::contiguity::fastest_first;
use super::host;
use super::loops::{has_loops, risks_loop_cap, rounds_per_iteration};
use super::nest::{Nest, rewrite_nests};
use super::software::{
    THREAD_TABLE_BINS, THREAD_TABLES, favours_private_arrays, iterations_to_repay,
};
use super::storage::allocate_tile;
use crate::analysis::alias;
use crate::analysis::dims::Dims;
use crate::analysis::target::{Profile, TargetInfo};
use crate::transforms::combiner::Combiner;
use crate::{Anchor, Pass, PassContext};

pub static PASS: Pass = Pass::new(
    "privatize-histograms",
    "Gives each block its own copy of a table of atomics",
    Anchor::Module,
    run,
);

const MAX_BINS: i64 = 4096;
/// A block must do this many iterations for each bin that it clears and adds up.
const ITERATIONS_PER_BIN: i64 = 8;
const FEWEST_ITERATIONS: i64 = 4096;
/// The most iterations for one table. Twice as many, and two passes over the bins, are still under
/// a driver's loop cap.
const MOST_ITERATIONS: i64 = 3 << 13;

fn run(ir: &mut Ir, module: Op, context: &mut PassContext) -> Result<()> {
    rewrite_nests(ir, module, |ir, mut nest| {
        let version = Table::of(ir, nest, context.target)
            .and_then(|table| table.privatize(ir, &mut nest, context.target));
        version.into_iter().chain([nest]).collect()
    });
    Ok(())
}

/// A memref that a nest only updates, always in the same way and without looking at what it held.
struct Table {
    memref: Value,
    kind: AtomicRmwKind,
    combiner: Combiner,
    apart: IndexSet<[Value; 2]>,
}

impl Table {
    fn of(ir: &Ir, nest: Nest, target: &TargetInfo) -> Option<Self> {
        let op = nest.parallel.0;
        let first = ir.find(op, &mut |inner| ir.kind(inner) == memref::ATOMIC_RMW)?;
        let table = memref::Access(first).memref(ir);
        let kind = ir.get(first, "kind")?;
        let is_update = |user| {
            ir.kind(user) == memref::ATOMIC_RMW
                && ir.get(user, "kind") == Some(kind)
                && !ir.is_used(ir.result(user))
        };
        let suits = Dims::of(ir, op).contains(Dims::THREAD_X | Dims::BLOCK_X)
            && nest.is_free(ir)
            && !nest.parallel.reduces(ir)
            && !(Effects::UNKNOWN | Effects::ALLOCATES).intersects(ir.effects(op))
            && !has_loops(ir, op)
            && !risks_loop_cap(ir, op, target)
            && ir.ty(table).element() == Type::I32
            && nest.knows(ir, &[table])
            && ir
                .users(table)
                .all(|user| !ir.is_inside(user, op) || is_update(user));
        if !suits {
            return None;
        }
        let ops = ir.collect(op, |_| true).into_iter();
        let others = ops
            .flat_map(|it| ir.accesses(it))
            .filter(|&(_, other)| other != table);
        let conflicts = others.map(|(_, other)| alias::of_memrefs(ir, table, other));
        let apart = nest.rule_out(ir, conflicts)?.into_iter().collect();
        Some(Self {
            memref: table,
            kind,
            combiner: combiner_of(kind)?,
            apart,
        })
    }

    fn privatize(&self, ir: &mut Ir, nest: &mut Nest, target: &TargetInfo) -> Option<Nest> {
        let slowest = *fastest_first(ir, nest.parallel).last()?;
        let total = nest.iterations(ir, nest.parallel)?;
        let rows = nest.trips(ir, nest.parallel.bounds(ir)[slowest])?;
        let apart = nest.apart(ir, self.apart.iter().copied());
        host::hoist(ir, nest.region, &[self.memref]);
        let most = MOST_ITERATIONS / rounds_per_iteration(ir, nest.parallel);
        let mut b = nest.host(ir);
        let sizes = b.sizes(self.memref);
        let bins = b.product(sizes.iter().copied());
        let by_thread = favours_private_arrays(target);
        let (room, tables) = if by_thread {
            (THREAD_TABLE_BINS, THREAD_TABLES)
        } else {
            // The other half of the workgroup memory is left for what legalization needs.
            let room = target.workgroup_bytes_up_to(8 * MAX_BINS) / 8;
            (room, Profile::of(target).histogram_tables)
        };
        let capacity = b
            .constant_int(bins)
            .map_or(room, |bins| bins.clamp(1, room.max(1)));
        let least = b.binary_int(arith::MULI, bins, ITERATIONS_PER_BIN);
        let least = b.binary_int(arith::MAXSI, least, FEWEST_ITERATIONS);
        let fits = b.cmpi_int(IntPredicate::Sle, bins, room);
        let pays = b.cmpi(IntPredicate::Sge, total, least);

        // Each table gets whole rows of the slowest induction variable.
        let each = b.binary_int(arith::DIVSI, total, tables);
        let each = b.binary(arith::MAXSI, each, least);
        let each = b.binary_int(arith::MINSI, each, most);
        let rows = b.binary_int(arith::MAXSI, rows, 1);
        let row = b.binary(arith::DIVSI, total, rows);
        let is_short = b.cmpi_int(IntPredicate::Sle, row, most);
        let row = b.binary_int(arith::MAXSI, row, 1);
        let rows_each = b.ceil_div(each, row);
        let repays =
            by_thread.then(|| b.cmpi_int(IntPredicate::Sge, total, iterations_to_repay(capacity)));
        let condition = b.all([apart, fits, pays, is_short].into_iter().chain(repays));

        let version = nest.split_off(ir, condition)?;
        let loops = if by_thread {
            vec![version.parallel]
        } else {
            strips::split_at_guard(ir, version)
        };
        let tables = strips::strip_mine(ir, version, &loops, slowest, rows_each, by_thread);
        let private = Private {
            bins,
            sizes,
            capacity,
        };
        self.count_privately(ir, tables, &loops, &private);
        let tables = version.with_loop(tables);
        // A strip is so short that a driver's loop cap is no reason for a larger block.
        let threads = if by_thread {
            target.ask(|it| it.env.limits.subgroup_size).into()
        } else {
            Profile::of(target).cooperative_block
        };
        tables.set_block(ir, [threads, 1]);
        Some(tables)
    }

    /// Turns the updates in the `loops` inside `tables` to a private table, which is cleared before
    /// them and added to the shared one after them.
    fn count_privately(
        &self,
        ir: &mut Ir,
        tables: scf::Parallel,
        loops: &[scf::Parallel],
        private: &Private,
    ) {
        let counting = loops[0];
        let threads = Dims::of(ir, counting.0);
        let updates: Vec<Op> = ir
            .users(self.memref)
            .filter(|&user| ir.is_inside(user, tables.0))
            .collect();
        let mut b = Builder::before(ir, counting.0);
        let own = allocate_tile(&mut b, private.capacity, Type::I32, !threads.is_empty());
        let identity = self.combiner.identity(&mut b, Type::I32);
        private.for_each_bin(&mut b, threads, |b, bin| _ = b.store(identity, own, &[bin]));

        for update in updates {
            let mut b = Builder::before(ir, update);
            let access = memref::Access(update);
            let value = access.stored(&b).expect("an atomic has an operand");
            let subscripts = Values::from(access.indices(&b));
            let mut bin = b.index(0);
            for (subscript, &size) in subscripts.into_iter().zip(&private.sizes) {
                let start = b.mul(bin, size);
                bin = b.add(start, subscript);
            }
            if threads.is_empty() {
                let before = b.load(own, &[bin]);
                let after = self.combiner.apply(&mut b, before, value);
                b.store(after, own, &[bin]);
                b.erase(update);
            } else {
                access.set_place(&mut b, own, &[bin]);
            }
        }

        let after = Position::Before(ir.terminator(ir.body(tables.0)));
        let loc = ir.loc(counting.0);
        private.for_each_bin(&mut Builder::new(ir, after, loc), threads, |b, bin| {
            let count = b.load(own, &[bin]);
            let is_news = b.cmpi(IntPredicate::Ne, count, identity);
            b.when(is_news, |b| {
                let subscripts = private.subscripts(b, bin);
                b.atomic_rmw(self.kind, count, self.memref, &subscripts);
            });
        });
    }
}

/// The table of a block or a thread, which is flat.
struct Private {
    bins: Value,
    /// The sizes of the shared table.
    sizes: Values,
    capacity: i64,
}

impl Private {
    fn for_each_bin(&self, b: &mut Builder, threads: Dims, body: impl FnOnce(&mut Builder, Value)) {
        let bounds = [b.index(0), self.bins, b.index(1)];
        let parallel = scf::Parallel::create(b, &[bounds], &[]);
        b.set_attr(parallel.0, acc::PAR_DIMS, threads.attr());
        let bin = parallel.induction_variables(b)[0];
        let block = b.body(parallel.0);
        body(&mut b.at_end(block), bin);
        b.at_end(block).statement(scf::REDUCE, &[]);
    }

    fn subscripts(&self, b: &mut Builder, mut bin: Value) -> Values {
        let mut subscripts = Values::new();
        for &size in self.sizes.iter().skip(1).rev() {
            subscripts.insert(0, b.binary(arith::REMUI, bin, size));
            bin = b.binary(arith::DIVUI, bin, size);
        }
        subscripts.insert_many(0, self.sizes.first().map(|_| bin));
        subscripts
    }
}

fn combiner_of(kind: AtomicRmwKind) -> Option<Combiner> {
    Some(match kind {
        AtomicRmwKind::AddI => Combiner::AddI,
        AtomicRmwKind::AndI => Combiner::And,
        AtomicRmwKind::OrI => Combiner::Or,
        AtomicRmwKind::XorI => Combiner::Xor,
        AtomicRmwKind::MaxS => Combiner::MaxSi,
        AtomicRmwKind::MinS => Combiner::MinSi,
        AtomicRmwKind::MaxU => Combiner::MaxUi,
        AtomicRmwKind::MinU => Combiner::MinUi,
        _ => return None,
    })
}
