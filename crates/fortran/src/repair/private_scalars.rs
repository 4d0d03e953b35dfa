//! A `private` scalar that its construct only reads, such as the DO variable of a loop around it.
//!
//! The standards leave the copy undefined. Other compilers give it the variable's value, and real
//! codes rely on that.

use gangplank_frontend::dialects::acc;
use gangplank_frontend::dialects::omp::{self, BlockArgumentClause, BlockArguments};
use gangplank_frontend::enums::omp::DataSharing;
use gangplank_frontend::{Ir, Op, Value, ValueDef};

use super::target_sharing::private_pairs;
use crate::fir::{self, Types};

/// Has the code use the variable itself.
pub fn keep_values(ir: &mut Ir, module: Op, types: &Types) {
    // A `target` can't name what is outside it.
    let is_open = |ir: &Ir, op| BlockArguments::of(ir, op).is_some() && ir.kind(op) != omp::TARGET;
    for op in ir.collect(module, |op| ir.kind(op) == acc::PRIVATE || is_open(ir, op)) {
        let pairs = match ir.kind(op) {
            acc::PRIVATE => vec![(ir.named_operand(op, "var"), ir.result(op))],
            _ => private_pairs(ir, module, op, DataSharing::Private),
        };
        for (variable, copy) in pairs {
            let is_number = types.of(ir.ty(variable)).is_address_of_scalar();
            let declares: Vec<Op> = fir::users(ir, copy, fir::DECLARE).collect();
            let is_kept = |&declare: &Op| {
                is_only_read(ir, ir.result(declare), counts_around(ir, op, variable))
            };
            if !is_number || declares.is_empty() || !declares.iter().all(is_kept) {
                continue;
            }
            for declare in declares {
                ir.replace(declare, &[variable]);
            }
            if ir.kind(op) == acc::PRIVATE {
                remove_item(ir, op);
            }
        }
    }
}

/// A procedure may not change a DO variable that it is passed.
fn is_only_read(ir: &Ir, copy: Value, is_do_variable: bool) -> bool {
    let is_private_item = |user| {
        let pairs = |arguments: BlockArguments| arguments.pairs(ir, BlockArgumentClause::Private);
        ir.kind(user) == acc::PRIVATE
            || BlockArguments::of(ir, user).is_some_and(|it| pairs(it).any(|it| it.0 == copy))
    };
    ir.users(copy).all(|user| match ir.kind(user) {
        fir::LOAD => true,
        fir::CALL => is_do_variable,
        _ => is_private_item(user),
    })
}

/// Whether `variable` is that of a loop around `op`.
fn counts_around(ir: &Ir, op: Op, variable: Value) -> bool {
    fir::users(ir, variable, fir::STORE).any(|store| {
        let stored = fir::stored_value(ir, store);
        let stored = fir::made_from(ir, stored, fir::CONVERT).unwrap_or(stored);
        let ValueDef::Argument(block, _) = ir.def(stored) else {
            return false;
        };
        let is_loop = |owner| matches!(ir.kind(owner), fir::DO_LOOP | acc::LOOP | omp::LOOP_NEST);
        ir.block_owner(block)
            .is_some_and(|owner| is_loop(owner) && ir.is_inside(op, owner))
    })
}

fn remove_item(ir: &mut Ir, item: Op) {
    let copy = ir.result(item);
    let owners = ir.users(copy).filter(|&user| ir.regions(user).len() != 0);
    for owner in owners.collect::<Vec<_>>() {
        let mut items = ir.operand_group(owner, "privateOperands").to_vec();
        items.retain(|&other| other != copy);
        ir.set_operand_group(owner, "privateOperands", &items);
    }
    ir.replace(item, &[ir.named_operand(item, "var")]);
}
