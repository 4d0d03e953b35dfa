//! `dce`: dead-code elimination. It removes unused ops, unreachable blocks, and values that control
//! flow carries to no purpose.
//!
//! ```mlir
//! %unused = scf.for %i = %c0 to %n step %c1 iter_args(%sum = %a) -> (f32) {
//!   memref.store %a, %x[%i] : memref<?xf32>
//!   %next = arith.addf %sum, %a : f32    // feeds only itself
//!   scf.yield %next : f32
//! }
//! ```
//!
//! becomes
//!
//! ```mlir
//! scf.for %i = %c0 to %n step %c1 {
//!   memref.store %a, %x[%i] : memref<?xf32>
//! }
//! ```
//!
//! One backward sweep erases the ops that nothing uses. It cannot see a dead cycle such as this
//! one, so where there may be any, a *mark and sweep* follows, also called aggressive DCE.

use gangplank_frontend::dialects::scf;
use gangplank_frontend::ir::{Effects, SideTable};
use gangplank_frontend::{Block, Ir, Op, Region, Traits, Value};
use smallvec::SmallVec;

use super::carried::{
    erase_unreachable_blocks, is_plain_cfg, remove_block_arguments, retain_lanes,
};
use crate::analysis::flow::{channels, is_carrier};
use crate::{Anchor, Pass};

pub static PASS: Pass = Pass::new(
    "dce",
    "Remove dead ops, blocks, results and loop-carried values",
    Anchor::Any,
    |ir, op, context| {
        if !erase_dead_code(ir, op) {
            context.preserve_analyses();
        }
        Ok(())
    },
);

pub fn run_on(ir: &mut Ir, op: Op) {
    erase_dead_code(ir, op);
}

/// Says whether it changed anything.
pub(super) fn erase_dead_code(ir: &mut Ir, op: Op) -> bool {
    let mut sweep = Sweep::default();
    sweep.regions(ir, op);
    (sweep.carries && Liveness::prune(ir, op)) | sweep.changed
}

/// Whether `op` must stay even if nothing uses its results, leaving aside the ops inside it.
fn is_essential(ir: &Ir, op: Op) -> bool {
    ir.own_effects(op)
        .intersects(Effects::WRITES | Effects::UNKNOWN)
        || ir.has(op, Traits::SYMBOL)
}

/// Erases unused ops, last first. That finds everything but what only feeds itself or an unused
/// result.
#[derive(Default)]
struct Sweep {
    changed: bool,
    /// Whether there is work for [`Liveness`].
    carries: bool,
}

impl Sweep {
    /// Says whether anything essential is inside `op`.
    fn regions(&mut self, ir: &mut Ir, op: Op) -> bool {
        let mut essential = false;
        for region in ir.regions(op) {
            // Blocks that other branches join, such as SPIR-V's, have roles, whether or not they
            // can run.
            if is_plain_cfg(ir, region) {
                self.changed |= erase_unreachable_blocks(ir, region);
                self.carries = true;
            }
            for number in (0..ir.blocks(region).len()).rev() {
                essential |= self.block(ir, ir.blocks(region)[number]);
            }
        }
        essential
    }

    fn block(&mut self, ir: &mut Ir, block: Block) -> bool {
        let mut any_essential = false;
        let mut next = ir.last_op(block);
        while let Some(op) = next {
            next = ir.previous_op(op);
            let essential = self.inside(ir, op) | is_essential(ir, op);
            any_essential |= essential;
            if !essential
                && !ir.has(op, Traits::TERMINATOR)
                && !ir.results(op).any(|result| ir.is_used(result))
            {
                ir.erase(op);
                self.changed = true;
            }
        }
        any_essential
    }

    fn inside(&mut self, ir: &mut Ir, op: Op) -> bool {
        if ir.regions(op).len() == 0 {
            return false;
        }
        if ir.has(op, Traits::ISOLATED) {
            self.changed |= erase_dead_code(ir, op);
            return true;
        }
        if is_carrier(ir, op) {
            // A dead value that is used at all leads on to a later or an outer result, and the last
            // of those is unused. Only an `scf.while` carries values that lead to no result.
            self.carries |=
                ir.kind(op) == scf::WHILE || ir.results(op).any(|result| !ir.is_used(result));
        }
        self.regions(ir, op)
    }
}

/// Takes everything for dead until something essential needs it.
#[derive(Default)]
struct Liveness {
    dead_ops: SideTable<Op, bool>,
    /// Each carried value that isn't known to be needed, with those that are needed if it is.
    dead_values: SideTable<Value, Option<SmallVec<[Value; 4]>>>,
    /// How many ops and values are dead.
    dead: usize,
    /// How many of an op's operands are its own business, where the rest are only carried.
    own_operands: SideTable<Op, Option<u32>>,
    needed_ops: Vec<Op>,
    needed_values: Vec<Value>,
}

impl Liveness {
    fn prune(ir: &mut Ir, root: Op) -> bool {
        let mut liveness = Self::default();
        liveness.presume_dead(ir, root);
        liveness.need_terminators(ir, root);
        liveness.propagate(ir);
        if liveness.dead == 0 {
            return false;
        }
        liveness.erase(ir, root);
        true
    }

    fn presume_dead(&mut self, ir: &Ir, owner: Op) {
        for region in ir.regions(owner).filter(|&region| is_plain_cfg(ir, region)) {
            self.presume_branches_dead(ir, region);
        }
        for op in ir.children(owner) {
            self.dead_ops[op] = true;
            self.dead += 1;
            if is_essential(ir, op) || ir.has(op, Traits::ISOLATED) {
                self.needed_ops.push(op);
            }
            if ir.regions(op).len() != 0 && !ir.has(op, Traits::ISOLATED) {
                self.presume_channels_dead(ir, op);
                self.presume_dead(ir, op);
            }
        }
    }

    fn presume_channels_dead(&mut self, ir: &Ir, op: Op) {
        for channel in channels(ir, op) {
            for &(source, own) in &channel.sources {
                self.own_operands[source] = Some(own as u32);
            }
            for lane in 0..channel.lanes(ir) {
                for receiver in channel.receivers(ir, lane) {
                    self.sources_of(receiver)
                        .extend(channel.sent(ir, lane).chain(channel.receivers(ir, lane)));
                }
            }
        }
    }

    fn presume_branches_dead(&mut self, ir: &Ir, region: Region) {
        for branch in ir.blocks(region).iter().map(|&block| ir.terminator(block)) {
            let mut passed = 0;
            for (index, &target) in ir.successors(branch).iter().enumerate() {
                let values = ir.successor_operands(branch, index);
                for (&argument, &value) in ir.arguments(target).iter().zip(values) {
                    self.sources_of(argument).push(value);
                    passed += 1;
                }
            }
            self.own_operands[branch] = Some((ir.operands(branch).len() - passed) as u32);
        }
    }

    /// Takes a carried value for dead, and gives the list of what it needs otherwise.
    fn sources_of(&mut self, value: Value) -> &mut SmallVec<[Value; 4]> {
        self.dead += usize::from(self.dead_values[value].is_none());
        self.dead_values[value].get_or_insert_default()
    }

    fn need_terminators(&mut self, ir: &Ir, op: Op) {
        let last_ops = ir
            .regions(op)
            .flat_map(|region| ir.blocks(region))
            .filter_map(|&block| ir.last_op(block));
        self.needed_ops
            .extend(last_ops.filter(|&last| ir.has(last, Traits::TERMINATOR)));
    }

    fn propagate(&mut self, ir: &Ir) {
        loop {
            if let Some(value) = self.needed_values.pop() {
                self.needed_ops.extend(ir.defining_op(value));
                if self.dead_values[value].is_some() {
                    self.dead -= 1;
                    let sources = self.dead_values[value].take();
                    self.needed_values.extend(sources.into_iter().flatten());
                }
            } else if let Some(op) = self.needed_ops.pop() {
                if self.dead_ops[op] {
                    self.dead_ops[op] = false;
                    self.dead -= 1;
                    let operands = ir.operands(op);
                    let own = self.own_operands[op].map_or(operands.len(), |own| own as usize);
                    self.needed_values.extend(&operands[..own]);
                    self.needed_ops.extend(ir.parent_op(op));
                    self.need_terminators(ir, op);
                }
            } else {
                return;
            }
        }
    }

    fn erase(&self, ir: &mut Ir, owner: Op) {
        for mut op in ir.children(owner).collect::<Vec<_>>() {
            if self.dead_ops[op] {
                ir.erase(op);
                continue;
            }
            if ir.regions(op).len() == 0 || ir.has(op, Traits::ISOLATED) {
                continue;
            }
            self.erase(ir, op);
            for channel in channels(ir, op) {
                let is_live = |value| self.dead_values[value].is_none();
                let is_kept = |lane| channel.receivers(ir, lane).any(is_live);
                let kept: SmallVec<[bool; 16]> = (0..channel.lanes(ir)).map(is_kept).collect();
                if kept.contains(&false) {
                    op = retain_lanes(ir, op, &channel, &kept);
                }
            }
        }
        for region in ir.regions(owner) {
            if is_plain_cfg(ir, region) {
                remove_block_arguments(ir, region, |argument| self.dead_values[argument].is_some());
            }
        }
    }
}
