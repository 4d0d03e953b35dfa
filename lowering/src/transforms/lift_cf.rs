//! `lift-cf-to-scf`: turns branches into `scf.if` and `scf.while`, as a shader requires. This is
//! *control-flow structuring*. It copies no code, so that threads still meet at each barrier.
//!
//! ```mlir
//!   cf.cond_br %is_negative, ^negate, ^join(%x : f32)
//! ^negate:
//!   %minus = arith.negf %x : f32
//!   cf.br ^join(%minus : f32)
//! ^join(%y: f32):
//! ```
//!
//! becomes
//!
//! ```mlir
//! %y = scf.if %is_negative -> (f32) {
//!   %minus = arith.negf %x : f32
//!   scf.yield %minus : f32
//! } else {
//!   scf.yield %x : f32
//! }
//! ```
//!
//! Values that cross blocks first go to stack slots, which leaves only control to structure.
//! Afterwards `mem2reg` brings them back.

mod level;
mod structure;
mod top_test;

use gangplank_frontend::dialects::{cf, func, gpu, memref, scf, ub};
use gangplank_frontend::enums::IntPredicate;
use gangplank_frontend::{
    Attr, Block, Builder, Ir, NewOp, Op, OpKind, Position, Region, Result, Traits, Type, Value,
    Values,
};
use rustc_hash::FxHashMap;

use super::carried::{erase_unreachable_blocks, has_plain_branches, is_plain_cfg};
use super::inline::splice_single_block;
use super::{ALL_CODE, canonicalize, dce, lower_affine, mem2reg};
use crate::analysis::OpSet;
use crate::analysis::device_code::device_code;
use crate::analysis::flow::is_carrier;
use crate::{Anchor, Pass, PassContext};

pub static PASS: Pass = Pass {
    options: &[ALL_CODE],
    ..Pass::new(
        "lift-cf-to-scf",
        "Leave only scf.for, scf.while and scf.if as the control flow of device code",
        Anchor::Any,
        run,
    )
};

const REPLACED: &[OpKind] = &[scf::EXECUTE_REGION, scf::INDEX_SWITCH, memref::ALLOCA_SCOPE];

fn run(ir: &mut Ir, op: Op, context: &mut PassContext) -> Result<()> {
    let has_work = |ops: &OpSet| ops.has_many_blocks() || ops.has_any(REPLACED);
    if !context.has_work(ir, op, has_work) {
        return Ok(());
    }
    let roots = if context.flag("all") {
        vec![op]
    } else {
        device_code(ir, op)
    };
    roots.into_iter().try_for_each(|root| run_on(ir, root))
}

/// Structures the regions of `op` and all inside them.
pub fn run_on(ir: &mut Ir, op: Op) -> Result<()> {
    let branches = |ir: &Ir, op| ir.regions(op).any(|region| is_plain_cfg(ir, region));
    let wanted = |ir: &Ir, op| REPLACED.contains(&ir.kind(op)) || branches(ir, op);
    if !branches(ir, op) && !ir.any_inside(op, |inner| wanted(ir, inner)) {
        return Ok(());
    }
    // Values that end up nested are no longer valid affine symbols.
    lower_affine::run_on(ir, op)?;
    let mut lifted = false;
    let inside = ir.collect(op, |inner| wanted(ir, inner));
    for owner in inside.into_iter().rev().chain([op]) {
        let never_returns = ir.kind(owner) == scf::EXECUTE_REGION && !is_carrier(ir, owner);
        for region in ir.regions(owner) {
            if (never_returns || ir.blocks(region).len() > 1) && has_plain_branches(ir, region) {
                lifted |= lift(ir, region)?;
            }
        }
        match ir.kind(owner) {
            _ if owner == op => {}
            scf::INDEX_SWITCH => switch_to_ifs(ir, owner),
            scf::EXECUTE_REGION | memref::ALLOCA_SCOPE => splice_single_block(ir, owner),
            _ => {}
        }
    }
    if lifted {
        dce::run_on(ir, op);
        canonicalize::run_on(ir, op);
        if top_test::run_on(ir, op) {
            canonicalize::run_on(ir, op);
            dce::run_on(ir, op);
        }
    }
    Ok(())
}

/// Structures `region`, and says whether it could. The blocks of an op that we know little of must
/// all end in one way.
fn lift(ir: &mut Ir, region: Region) -> Result<bool> {
    erase_unreachable_blocks(ir, region);
    let Some(exit) = unify_exits(ir, region) else {
        return Ok(false);
    };
    let mut slots = Slots::default();
    slots.demote(ir, region);
    structure::run(ir, region, exit, &mut slots)?;
    mem2reg::promote(ir, &slots.allocas);
    Ok(true)
}

/// Makes every block that leaves the region branch to a new last block, which does so for them.
fn unify_exits(ir: &mut Ir, region: Region) -> Option<Block> {
    let owner = ir.region_owner(region);
    let ends = ir.blocks(region).iter().map(|&block| ir.terminator(block));
    let exits: Vec<Op> = ends
        .filter(|&end| ir.successors(end).is_empty() && ir.kind(end) != ub::UNREACHABLE)
        .collect();
    let shape = |exit: Op| (ir.kind(exit), ir.types(ir.operands(exit)));
    let (kind, types) = match ir.kind(owner) {
        func::FUNC => (func::RETURN, ir.function_type(owner).results.clone()),
        gpu::FUNC => (gpu::RETURN, ir.function_type(owner).results.clone()),
        gpu::LAUNCH => (gpu::TERMINATOR, Vec::new()),
        scf::EXECUTE_REGION => (scf::YIELD, ir.result_types(owner)),
        _ => shape(*exits.first()?),
    };
    let is_plain = |&exit: &Op| shape(exit) == (kind, types.clone()) && ir.attrs(exit).is_empty();
    if !exits.iter().all(is_plain) {
        return None;
    }
    let block = ir.add_block(region, &types);
    let results = Values::from(ir.arguments(block));
    let loc = ir.loc(exits.last().copied().unwrap_or(owner));
    Builder::new(ir, Position::End(block), loc).statement(kind, &results);
    for exit in exits {
        ir.set_kind(exit, cf::BR);
        ir.set_successors(exit, &[block]);
    }
    Some(block)
}

/// The stack slots that stand for values while a region is rearranged.
#[derive(Default)]
struct Slots {
    allocas: Vec<Op>,
    of_argument: FxHashMap<Value, Value>,
}

impl Slots {
    fn add(&mut self, ir: &mut Ir, region: Region, ty: Type) -> Value {
        let start = ir.start(ir.blocks(region)[0]);
        let loc = ir.loc(ir.region_owner(region));
        let slot = Builder::new(ir, start, loc).alloca(Type::memref(&[], ty, None));
        self.allocas.extend(ir.defining_op(slot));
        slot
    }

    /// Afterwards a block uses only its own values and the entry block's. The branches are yet to
    /// store the arguments.
    fn demote(&mut self, ir: &mut Ir, region: Region) {
        let blocks = ir.blocks(region).to_vec();
        let defined: Vec<Op> = blocks[1..]
            .iter()
            .flat_map(|&block| ir.ops(block))
            .collect();
        for &block in &blocks[1..] {
            for argument in Values::from(ir.arguments(block)) {
                let slot = self.add(ir, region, ir.ty(argument));
                self.of_argument.insert(argument, slot);
                reload(ir, region, argument, None, slot);
            }
        }
        for op in defined {
            if ir.has(op, Traits::CONSTANT) {
                ir.place(op, Position::Before(ir.terminator(blocks[0])));
                continue;
            }
            let home = ir.parent_block(op);
            for result in ir.results(op) {
                let is_elsewhere = |user| Some(block_in(ir, region, user)) != home;
                if ir.users(result).any(is_elsewhere) {
                    let slot = self.add(ir, region, ir.ty(result));
                    reload(ir, region, result, home, slot);
                    let after = ir.after(op);
                    let loc = ir.loc(op);
                    Builder::new(ir, after, loc).store(result, slot, &[]);
                }
            }
        }
    }
}

/// The block of `region` that `op` is in, at any depth.
fn block_in(ir: &Ir, region: Region, op: Op) -> Block {
    let around = ir.self_and_ancestors(op);
    around
        .filter_map(|op| ir.parent_block(op))
        .find(|&block| ir.parent_region(block) == Some(region))
        .expect("a value is used only inside its region")
}

/// Makes each block but `home` that uses `value` load it from `slot` first.
fn reload(ir: &mut Ir, region: Region, value: Value, home: Option<Block>, slot: Value) {
    let mut loads = FxHashMap::default();
    for found in ir.uses(value).collect::<Vec<_>>() {
        let block = block_in(ir, region, found.op);
        if Some(block) != home {
            let start = ir.start(block);
            let loc = ir.loc(found.op);
            let loaded = *loads
                .entry(block)
                .or_insert_with(|| Builder::new(ir, start, loc).load(slot, &[]));
            ir.set_operand(found.op, found.index, loaded);
        }
    }
}

/// Tests for the default first and then searches the cases by halves, so that many cases don't nest
/// deeply.
fn switch_to_ifs(ir: &mut Ir, switch: Op) {
    let values = ir.attr(switch, "cases").and_then(Attr::as_dense_array);
    let values = values.expect("the row requires it");
    let bodies = ir.regions(switch).map(|region| ir.blocks(region)[0]);
    let mut cases: Vec<(i64, Block)> = values.iter().copied().zip(bodies.skip(1)).collect();
    cases.sort_unstable();
    let flag = ir.named_operand(switch, "arg");
    let default = ir.body(switch);
    let types = ir.result_types(switch);
    let b = &mut Builder::before(ir, switch);
    let test = |case: &(i64, Block)| b.cmpi_int(IntPredicate::Eq, flag, case.0);
    let tests: Values = cases.iter().map(test).collect();
    let results = match tests.into_iter().reduce(|any, test| b.or(any, test)) {
        Some(any) => {
            let listed = |b: &mut Builder| search(b, flag, &cases, &types);
            b.if_else(any, &types, listed, |b| splice(b, default))
        }
        None => splice(b, default),
    };
    ir.replace(switch, &results);
}

fn search(b: &mut Builder, flag: Value, cases: &[(i64, Block)], types: &[Type]) -> Values {
    let (low, high) = cases.split_at(cases.len() / 2);
    if low.is_empty() {
        return splice(b, high[0].1);
    }
    let is_low = b.cmpi_int(IntPredicate::Slt, flag, high[0].0);
    b.if_else(
        is_low,
        types,
        |b| search(b, flag, low, types),
        |b| search(b, flag, high, types),
    )
}

fn splice(b: &mut Builder, block: Block) -> Values {
    let position = b.position;
    b.inline_block(block, &[], position)
}

/// An empty `scf.if` without results, and where the code of each of its branches goes.
fn open_if<const BRANCHES: usize>(b: &mut Builder, condition: Value) -> [Position; BRANCHES] {
    let op = b.insert(NewOp::new(scf::IF).operands(&[condition]).regions(2));
    std::array::from_fn(|number| {
        let (block, _) = b.open_region(op, number, &[]);
        Position::Before(b.at_end(block).statement(scf::YIELD, &[]))
    })
}
