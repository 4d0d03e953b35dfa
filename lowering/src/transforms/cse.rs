//! `cse`: common-subexpression elimination. An op that repeats an earlier one reuses its results.
//!
//! ```mlir
//! %a = memref.load %x[%i] : memref<?xf32>
//! %b = memref.load %x[%i] : memref<?xf32>
//! %sum = arith.addf %a, %b : f32
//! memref.store %sum, %y[%i] : memref<?xf32>
//! %c = memref.load %x[%i] : memref<?xf32>
//! ```
//!
//! A load is reused only if no write or barrier can have come between:
//!
//! ```mlir
//! %a = memref.load %x[%i] : memref<?xf32>
//! %sum = arith.addf %a, %a : f32
//! memref.store %sum, %y[%i] : memref<?xf32>
//! %c = memref.load %x[%i] : memref<?xf32>    // %y may be %x
//! ```
//!
//! The method is *dominator-based value numbering*: the pass walks the dominator tree with a hash
//! table of the ops that are *available*, because they are sure to have run.

use std::hash::{BuildHasher, Hash, Hasher};

use gangplank_frontend::dialects::scf;
use gangplank_frontend::ir::Effects;
use gangplank_frontend::op_def::AccessKind;
use gangplank_frontend::{Block, Ir, Op, Region, Traits, Value, Values};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHasher};
use smallvec::SmallVec;

use super::is_boundary;
use crate::analysis::alias::{Origin, origin};
use crate::analysis::dominance;
use crate::{Anchor, Pass};

pub static PASS: Pass = Pass::new(
    "cse",
    "Merge equal pure ops, and loads with no write between them",
    Anchor::Any,
    |ir, op, _| {
        run_on(ir, op);
        Ok(())
    },
);

pub fn run_on(ir: &mut Ir, op: Op) {
    let mut cse = Cse::default();
    for region in ir.regions(op) {
        cse.region(ir, region);
    }
}

/// An op that later ones may reuse while its scope is open.
#[derive(Clone, Copy)]
struct Available {
    op: Op,
    depth: u32,
    time: u32,
}

#[derive(Default)]
struct Cse {
    /// The ops by their hashes. Nothing is ever removed: an entry from a scope that has closed is
    /// overwritten instead.
    available: FxHashMap<u64, Available>,
    /// When each open scope began, outermost first.
    scopes: SmallVec<[u32; 8]>,
    /// Counts scopes and writes.
    clock: u32,
    /// When memory that the function allocates, and memory that it is given, may last have changed.
    local_written: u32,
    external_written: u32,
    last_load: u32,
}

impl Cse {
    fn tick(&mut self) -> u32 {
        self.clock += 1;
        self.clock
    }

    fn write(&mut self, origin: Origin) {
        let now = self.tick();
        if origin != Origin::External {
            self.local_written = now;
        }
        if origin != Origin::Local {
            self.external_written = now;
        }
    }

    fn last_write(&self, origin: Origin) -> u32 {
        match origin {
            Origin::Local => self.local_written,
            Origin::External => self.external_written,
            Origin::Unknown => self.local_written.max(self.external_written),
        }
    }

    fn note_writes(&mut self, ir: &Ir, op: Op, effects: Effects) {
        if effects.intersects(Effects::UNKNOWN | Effects::CONVERGES) {
            self.write(Origin::Unknown);
        } else if effects.contains(Effects::WRITES) {
            for (kind, memory) in ir.accesses(op) {
                if kind != AccessKind::Read {
                    self.write(origin(ir, memory));
                }
            }
        }
    }

    fn region(&mut self, ir: &mut Ir, region: Region) {
        let depth = self.scopes.len();
        match *ir.blocks(region) {
            [] => {}
            [block] => self.block(ir, block),
            _ => {
                for (block, dominators) in dominance::preorder(ir, region) {
                    self.scopes.truncate(depth + dominators);
                    self.write(Origin::Unknown);
                    self.block(ir, block);
                }
            }
        }
        self.scopes.truncate(depth);
    }

    /// Leaves the block's scope open.
    fn block(&mut self, ir: &mut Ir, block: Block) {
        let start = self.tick();
        self.scopes.push(start);
        let mut next = ir.first_op(block);
        while let Some(op) = next {
            next = ir.next_op(op);
            let effects = ir.own_effects(op);
            self.note_writes(ir, op, effects);
            if ir.regions(op).len() != 0 {
                self.nested(ir, op);
                self.note_writes(ir, op, effects);
            } else if ir.results(op).len() != 0
                && (Effects::READS | Effects::UNSPECULATABLE).contains(effects)
            {
                self.reuse_or_offer(ir, op, effects.contains(Effects::READS));
            }
        }
    }

    fn nested(&mut self, ir: &mut Ir, op: Op) {
        if is_boundary(ir, op) {
            run_on(ir, op);
            return self.write(Origin::Unknown);
        }
        // A combiner also runs where the values of an iteration are not to be had.
        if ir.kind(op) == scf::REDUCE && ir.effects(op).is_pure() {
            return run_on(ir, op);
        }
        // A region that runs again sees what it wrote the time before.
        let runs_once = matches!(ir.kind(op), scf::IF | scf::INDEX_SWITCH);
        if !runs_once
            && self.last_load >= self.local_written.min(self.external_written)
            && self.last_load != 0
        {
            ir.walk(op, &mut |inner| {
                self.note_writes(ir, inner, ir.own_effects(inner))
            });
        }
        for region in ir.regions(op) {
            self.region(ir, region);
        }
    }

    fn reuse_or_offer(&mut self, ir: &mut Ir, op: Op, reads: bool) {
        let hash = hash(ir, op);
        if let Some(&earlier) = self.available.get(&hash)
            && let Some(&scope_start) = self.scopes.get(earlier.depth as usize)
            && scope_start <= earlier.time
            && equivalent(ir, earlier.op, op)
            && ir
                .accesses(op)
                .all(|(_, memory)| self.last_write(origin(ir, memory)) <= earlier.time)
        {
            return ir.replace(op, &ir.results(earlier.op).collect::<Values>());
        }
        if reads {
            self.last_load = self.clock;
        }
        // The table is sized once for a typical kernel, to spare the steps of growing.
        if self.available.capacity() == 0 {
            self.available.reserve(56);
        }
        let depth = self.scopes.len() as u32 - 1;
        let time = self.clock;
        self.available.insert(hash, Available { op, depth, time });
    }
}

/// The operands, in one order for both spellings of a commutative op.
fn with_operands<T>(ir: &Ir, op: Op, read: impl FnOnce(&[Value]) -> T) -> T {
    match *ir.operands(op) {
        [a, b] if a > b && ir.has(op, Traits::COMMUTATIVE) => read(&[b, a]),
        ref operands => read(operands),
    }
}

fn hash(ir: &Ir, op: Op) -> u64 {
    let mut hasher = FxHasher::default();
    ir.kind(op).hash(&mut hasher);
    with_operands(ir, op, |operands| operands.hash(&mut hasher));
    ir.ty(ir.result(op)).hash(&mut hasher);
    // Attributes come in any order.
    hasher.write_u64(ir.attrs(op).iter().fold(0, |sum, attr| {
        FxBuildHasher.hash_one(attr).wrapping_add(sum)
    }));
    hasher.finish()
}

fn equivalent(ir: &Ir, a: Op, b: Op) -> bool {
    let types = |op| ir.results(op).map(|result| ir.ty(result));
    ir.kind(a) == ir.kind(b)
        && with_operands(ir, a, |a| with_operands(ir, b, |b| a == b))
        && types(a).eq(types(b))
        && ir.attrs(a).len() == ir.attrs(b).len()
        && ir
            .attrs(a)
            .iter()
            .all(|(name, value)| ir.attr(b, name) == Some(value))
}
