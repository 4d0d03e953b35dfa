//! `cache-rows`: has a thread that goes over one row several times keep it in private memory after the first.
//!
//! On a software driver that memory is many times as quick as a buffer. A GPU has caches for this, and no such memory.

use gangplank_abi::DeviceClass;
use gangplank_frontend::dialects::{memref, scf};
use gangplank_frontend::enums::IntPredicate;
use gangplank_frontend::ir::Effects;
use gangplank_frontend::op_def::Access;
use gangplank_frontend::{Builder, Ir, Op, Result, Value};
use indexmap::IndexSet;

use super::dims::Dims;
use super::host::Fold;
use super::nest::{Nest, allocate_tile, rewrite_nests};
use crate::analysis::address::{Addresses, Meeting, memrefs_meet};
use crate::{Anchor, Pass, PassContext};

pub static PASS: Pass =
    Pass::new("cache-rows", "Keeps a row that a thread reads again in private memory", Anchor::Module, run);

const LONGEST_ROW: i64 = 4096;
/// Each access is compared with every other.
const MAX_OPS: usize = 400;

fn run(ir: &mut Ir, module: Op, context: &mut PassContext) -> Result<()> {
    if context.target.device.class == DeviceClass::Cpu {
        rewrite_nests(ir, module, |ir, mut nest| cache(ir, &mut nest).into_iter().chain([nest]).collect());
    }
    Ok(())
}

/// Loads of the same elements, in loops with the same bounds.
struct Row {
    first: Op,
    later: Vec<Op>,
    apart: IndexSet<[Value; 2]>,
}

fn cache(ir: &mut Ir, nest: &mut Nest) -> Option<Nest> {
    let op = nest.parallel.0;
    let suits = Dims::of(ir, op).contains(Dims::THREAD_X | Dims::BLOCK_X)
        && !nest.is_fallback(ir)
        && !ir.effects(op).intersects(Effects::UNKNOWN | Effects::CONVERGES);
    let row = suits.then(|| Row::find(ir, *nest))??;
    let bounds = bounds_around(ir, row.first);
    let (length, apart) = (nest.trips(ir, bounds)?, nest.apart(ir, row.apart));
    let mut b = nest.host(ir);
    let fits = b.compare_int(IntPredicate::Sle, length, LONGEST_ROW);
    let (condition, capacity) = (b.all([fits, apart]), b.constant_int(length).map_or(LONGEST_ROW, |it| it.max(1)));
    let version = nest.split_off(ir, condition)?;

    let Row { first, later, .. } = Row::find(ir, version).expect("a copy has the same row");
    let (value, first_loop) = (ir.result(first), ir.parent_op(first)?);
    let element = ir.ty(value);
    let kept = allocate_tile(&mut Builder::before(ir, first_loop), capacity, element, false);
    for load in [first].into_iter().chain(later) {
        let (counter, [lower, ..]) = (ir.arguments(ir.parent_block(load)?)[0], bounds_around(ir, load));
        let mut b = Builder::before(ir, load);
        let position = b.sub(counter, lower);
        let position = b.as_index(position);
        if load == first {
            b.position = b.after(load);
            b.store(value, kept, &[position]);
        } else {
            b.set_operands(load, &[kept, position]);
        }
    }
    Some(version)
}

fn bounds_around(ir: &Ir, load: Op) -> [Value; 3] {
    let for_op = ir.parent_op(load).expect("the load is in a loop");
    [0, 1, 2].map(|at| ir.operand(for_op, at))
}

impl Row {
    fn find(ir: &Ir, nest: Nest) -> Option<Self> {
        let counts = |&op: &Op| {
            ir.kind(op) == scf::FOR
                && ir.constant_int(ir.operand(op, 2)) == Some(1)
                && ir.attr(op, "unsignedCmp").is_none()
                && nest.knows(ir, &ir.operands(op)[..2])
        };
        let (loops, ops) =
            (ir.children(nest.parallel.0).filter(counts).collect::<Vec<_>>(), ir.collect(nest.parallel.0, |_| true));
        (loops.len() > 1 && ops.len() <= MAX_OPS).then_some(())?;
        let (mut addresses, counter) = (Addresses::inside(nest.parallel.0), |op| ir.arguments(ir.body(op))[0]);
        loops[1..].iter().for_each(|&op| addresses.equate(counter(op), counter(loops[0])));
        let is_scalar_load = |&op: &Op| ir.kind(op) == memref::LOAD && ir.ty(ir.result(op)).to_scalar(64).is_some();
        let loads = loops.iter().flat_map(|&op| ir.children(op)).filter(is_scalar_load);
        let loads: Vec<_> = loads.filter_map(|op| Some((op, addresses.of(ir, op)?))).collect();
        let is_alike = |a: Value, b: Value| a == b || ir.constant(a).is_some_and(|a| ir.constant(b) == Some(a));
        loads.iter().enumerate().find_map(|(at, (first, address))| {
            let repeats = |(op, other): &&(Op, _)| {
                other == address
                    && ir.parent_op(*op) != ir.parent_op(*first)
                    && bounds_around(ir, *op).into_iter().zip(bounds_around(ir, *first)).all(|(a, b)| is_alike(a, b))
            };
            let later: Vec<Op> = loads[at..].iter().filter(repeats).map(|load| load.0).collect();
            let written = ops.iter().flat_map(|&op| ir.accesses(op)).filter(|access| access.0 != Access::Read);
            let mut apart = IndexSet::new();
            for (_, memref) in written {
                match memrefs_meet(ir, address.memref, memref) {
                    Meeting::Never => {}
                    Meeting::IfOverlapping(pair) if nest.knows(ir, &pair) => _ = apart.insert(pair),
                    _ => return None,
                }
            }
            (!later.is_empty()).then_some(Self { first: *first, later, apart })
        })
    }
}
