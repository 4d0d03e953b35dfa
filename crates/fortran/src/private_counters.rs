//! A `private` scalar that its construct only reads, such as the counter of a loop around it.
//!
//! The standards leave the copy undefined. Other compilers give it the variable's value, and real
//! codes rely on that.

use gangplank_frontend::dialects::acc;
use gangplank_frontend::dialects::omp::{self, BlockArgumentClause, BlockArguments};
use gangplank_frontend::enums::omp::DataSharing;
use gangplank_frontend::{Ir, Op, Value};

use crate::fir::{self, FirType, Types};
use crate::target_sharing::private_pairs;

/// Has the code use the variable itself.
pub fn keep_values(ir: &mut Ir, module: Op, types: &Types) {
    let is_number = |ir: &Ir, value| {
        let ty = types.of(ir.ty(value));
        !ty.is_box() && matches!(ty.target(), Some(FirType::Number(_) | FirType::Logical(_)))
    };
    // A `target` can't name what is outside it.
    let is_open = |ir: &Ir, op| BlockArguments::of(ir, op).is_some() && ir.kind(op) != omp::TARGET;
    for op in ir.collect(module, |op| ir.kind(op) == acc::PRIVATE || is_open(ir, op)) {
        let pairs = match ir.kind(op) {
            acc::PRIVATE => vec![(ir.operand(op, 0), ir.result(op))],
            _ => private_pairs(ir, module, op, DataSharing::Private),
        };
        for (variable, copy) in pairs {
            let declares: Vec<Op> = ir
                .users(copy)
                .filter(|&user| ir.kind(user) == fir::DECLARE)
                .collect();
            let is_kept = |&declare: &Op| {
                is_only_read(ir, ir.result(declare), counts_around(ir, op, variable))
            };
            if !is_number(ir, variable) || declares.is_empty() || !declares.iter().all(is_kept) {
                continue;
            }
            declares
                .into_iter()
                .for_each(|declare| ir.replace(declare, &[variable]));
            if ir.kind(op) == acc::PRIVATE {
                remove_item(ir, op);
            }
        }
    }
}

/// A procedure may not change a counter that it is passed.
fn is_only_read(ir: &Ir, copy: Value, is_counter: bool) -> bool {
    let is_private_item = |user| {
        let pairs = |arguments: BlockArguments| arguments.pairs(ir, BlockArgumentClause::Private);
        ir.kind(user) == acc::PRIVATE
            || BlockArguments::of(ir, user).is_some_and(|it| pairs(it).any(|it| it.0 == copy))
    };
    ir.users(copy).all(|user| match ir.kind(user) {
        fir::LOAD => true,
        fir::CALL => is_counter,
        _ => is_private_item(user),
    })
}

/// Whether `variable` is that of a loop around `op`.
fn counts_around(ir: &Ir, op: Op, variable: Value) -> bool {
    let loop_of = |store| {
        let stored = ir.operand(store, 0);
        let stored = ir
            .defined_by(stored, fir::CONVERT)
            .map_or(stored, |convert| ir.operand(convert, 0));
        ir.block_owner(
            ir.defining_block(stored)
                .filter(|_| ir.defining_op(stored).is_none())?,
        )
    };
    let stores = ir
        .users(variable)
        .filter(|&user| ir.kind(user) == fir::STORE);
    let is_loop = |owner| matches!(ir.kind(owner), fir::DO_LOOP | acc::LOOP | omp::LOOP_NEST);
    stores
        .filter_map(loop_of)
        .any(|owner| is_loop(owner) && ir.is_inside(op, owner))
}

fn remove_item(ir: &mut Ir, item: Op) {
    let variable = ir.operand(item, 0);
    let copy = ir.result(item);
    for owner in ir
        .users(copy)
        .filter(|&user| ir.regions(user).len() != 0)
        .collect::<Vec<_>>()
    {
        let others: Vec<Value> = ir
            .operand_group(owner, "privateOperands")
            .iter()
            .copied()
            .filter(|&other| other != copy)
            .collect();
        ir.set_operand_group(owner, "privateOperands", &others);
    }
    ir.replace(item, &[variable]);
}
