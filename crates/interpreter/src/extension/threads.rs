//! Replicated regions, the loops that their units share, and reductions across threads.
//!
//! Inside a replicated region, each unit takes every n-th iteration of a loop that is marked with
//! the region's dimensions.

use gangplank_abi::host::{Instruction, Reg};
use gangplank_frontend::dialects::{acc, gangplank};
use gangplank_frontend::enums::AllReduceOperation;
use gangplank_frontend::{Op, Value};
use gangplank_host_compiler::slot::{Slot, flatten};
use gangplank_host_compiler::{Combine, Compiled, Exit, Iterations};

use super::{Compiler, Reference};
use crate::check::instrument;
use crate::position::Dims;
use crate::trap::{Action, Fork, Scope, Traps};

/// The dimensions along which replicated units combine their parts of a loop's reductions.
fn reduced_dims(c: &Compiler, op: Op) -> Dims {
    let dims = Dims::of(c.par_dims(op, acc::PAR_DIMS));
    if c.ir.attr(op, gangplank::PER_BLOCK).is_some() {
        dims.and(Dims::THREADS)
    } else {
        dims
    }
}

/// Leaves the running unit only its own iterations of the loop `op`.
pub fn share_iterations(c: &mut Compiler, op: Op, iterations: &Iterations) {
    let dims = Dims::of(c.par_dims(op, acc::PAR_DIMS));
    if dims == Dims::NONE {
        return;
    }
    let reduced = reduced_dims(c, op);
    let &Iterations {
        current,
        stride,
        remaining,
        has_sum,
        ..
    } = iterations;
    c.compute(move |cx| {
        let position = &cx.local.position;
        let (rank, sharers) = position.rank_in(dims.and(position.sharing));
        // Only the first unit starts from the initial values, so that they count once.
        let is_first = position.rank_in(reduced.and(position.sharing)).0 == 0;
        cx[current] = rank;
        cx[stride] = sharers;
        cx[has_sum] = is_first.into();
        cx[remaining] = cx[remaining].saturating_sub(rank).div_ceil(sharers);
    });
}

/// After the loop `op`, its units combine their results and wait for each other.
pub fn join_iterations(
    c: &mut Compiler,
    op: Op,
    has_sum: Reg,
    combine: Combine<Reference>,
) -> Compiled {
    let sums = c.results(op);
    let dims = Dims::of(c.par_dims(op, acc::PAR_DIMS));
    let reduced = reduced_dims(c, op);
    if reduced != Dims::NONE && !sums.is_empty() {
        reduce_across(c, Scope::Sharing(reduced), &sums, has_sum, combine)?;
    }
    if dims != Dims::NONE && c.ir.attr(op, gangplank::NOWAIT).is_none() {
        c.collective(Scope::Sharing(dims.and(Dims::THREADS)), Action::Meet);
    }
    Ok(())
}

/// Leaves in every thread's `sums` the combination, in order of rank, of those for which
/// `has_sum` is set.
pub fn reduce_across(
    c: &mut Compiler,
    scope: Scope,
    sums: &[Slot],
    has_sum: Reg,
    combine: Combine<Reference>,
) -> Compiled {
    let gather = Action::Gather {
        values: flatten(sums),
        present: has_sum,
    };
    c.collective(scope, gather);
    let values: Vec<_> = sums.iter().map(|sum| c.temporary(sum.ty)).collect();
    let regs = flatten(&values);
    let has_more = c.register();
    let start = c.label_here();
    c.compute(move |cx| {
        cx[has_more] = u64::from(!cx.local.inbox.is_empty());
        for &reg in &regs {
            cx[reg] = cx.local.inbox.pop().unwrap_or(0);
        }
    });
    c.when(has_more, |c| {
        c.accumulate(sums, has_sum, &values, combine)
            .map(|()| c.emit(Instruction::Jump(start)))
    })?;
    c.collective(scope, Action::Broadcast(flatten(sums)));
    Ok(())
}

/// An op whose results are its operands, reduced over `scope`.
pub fn all_reduce(c: &mut Compiler, op: Op, scope: Scope, combine: Combine<Reference>) -> Compiled {
    let sums = c.results(op);
    let values = c.operands(op);
    let has_sum = c.constant(1);
    c.assign(&sums, &values);
    reduce_across(c, scope, &sums, has_sum, combine)
}

pub fn all_reduce_by_kind(c: &mut Compiler, op: Op, scope: Scope) -> Compiled {
    let kind = c
        .get::<AllReduceOperation>(op, "op")
        .scalar_op(c.result(op).ty);
    all_reduce(c, op, scope, &|c, sums, values| {
        c.combine(Some(kind), sums[0], values[0])
    })
}

/// An op that reduces its operands over `dims`, and whose region combines them.
pub fn all_reduce_by_region(c: &mut Compiler, op: Op, dims: Dims) -> Compiled {
    all_reduce(c, op, Scope::Dims(dims), &|c, sums, values| {
        c.inline(c.ir.region(op, 0), &[sums, values].concat(), sums);
        Ok(())
    })
}

pub fn gangplank(c: &mut Compiler, op: Op) -> Compiled {
    let ir = c.ir;
    let dims = Dims::of(c.par_dims(op, "dims"));
    match ir.kind(op) {
        gangplank::DATA_ENTER | gangplank::DATA_EXIT | gangplank::DATA_UPDATE
            if instrument::is_checked(c) =>
        {
            instrument::watch_directive(c, op);
            Ok(())
        }
        gangplank::IS_ALIGNED => {
            let [memref] = c.leading_operands(op);
            let result = c.result(op).reg;
            let bytes = c.element(memref).bytes();
            c.compute(move |cx| cx[result] = cx.memref(memref).has_aligned_rows(bytes).into());
            Ok(())
        }
        gangplank::ALL_REDUCE => all_reduce_by_region(c, op, dims),
        gangplank::REPLICATE if dims != Dims::NONE => {
            let mut reduces_over_blocks = |inner| {
                let over = reduced_dims(c, inner).and(dims).and(Dims::BLOCKS);
                over != Dims::NONE && ir.results(inner).len() != 0
            };
            let blocks_together = ir.find(op, &mut reduces_over_blocks).is_some();
            let (body, arguments) = outline(c, op, &ir.captures(op));
            let limit = c.operands(op).first().map(|slot| slot.reg);
            c.fork(Fork {
                body,
                arguments,
                dims,
                limit,
                shares_loops: true,
                blocks_together,
            });
            Ok(())
        }
        _ => c.host_op(op),
    }
}

/// The function for the body of `op`, and the registers to pass it.
pub fn outline(c: &mut Compiler, op: Op, arguments: &[Value]) -> (usize, Box<[Reg]>) {
    (c.program.number(op), flatten(&c.slots(arguments)))
}

pub fn replicate_body(c: &mut Compiler, op: Op) -> Compiled {
    c.slots(&c.ir.captures(op));
    set_unit(c, op);
    c.region(c.ir.region(op, 0), Exit::Return);
    Ok(())
}

/// Sets the arguments of a replicated region: its unit's ids, then the widths.
fn set_unit(c: &mut Compiler, op: Op) {
    let Some(entry) = c.ir.entry(c.ir.region(op, 0)) else {
        return;
    };
    let dims = c.par_dims(op, "dims");
    let arguments = c.slots(c.ir.arguments(entry));
    for (number, (&dim, argument)) in dims.iter().chain(dims).zip(arguments).enumerate() {
        let is_width = number >= dims.len();
        c.compute(move |cx| {
            let position = &cx.local.position;
            let values = if is_width {
                position.widths
            } else {
                position.ids
            };
            cx[argument.reg] = Dims::number(dim).map_or(is_width.into(), |dim| values[dim].into());
        });
    }
}
