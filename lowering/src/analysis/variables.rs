//! What a piece of code does with a variable.
//!
//! A *variable* is a memref together with its views, and a *scalar* is a variable of rank 0. The
//! questions here follow names only. Whether two variables share memory is for the
//! [alias analysis](super::alias) to say.

use gangplank_frontend::dialects::memref;
use gangplank_frontend::op_def::AccessKind;
use gangplank_frontend::{Ir, Op, Traits, Value};
use indexmap::IndexSet;

pub(crate) fn is_scalar(ir: &Ir, variable: Value) -> bool {
    ir.ty(variable).as_memref().is_some_and(|ty| ty.rank() == 0)
}

/// Whether `op` only computes its results from its operands. It may still fail, as a division does.
pub(crate) fn is_pure(ir: &Ir, op: Op) -> bool {
    ir.regions(op).len() == 0 && ir.own_effects(op).is_pure()
}

/// `memref`, then what it is a view of, and so on.
fn sources(ir: &Ir, memref: Value) -> impl Iterator<Item = Value> {
    std::iter::successors(Some(memref), |&view| {
        let op = ir.defining_op(view)?;
        ir.has(op, Traits::VIEW).then(|| ir.operand(op, 0))
    })
}

/// The memory behind `memref`, as the construct in `scope` gets or allocates it.
pub(crate) fn base(ir: &Ir, scope: Op, memref: Value) -> Value {
    sources(ir, memref)
        .find(|&source| !ir.is_defined_inside(source, scope))
        .unwrap_or_else(|| ir.view_root(memref))
}

pub(crate) fn is_view_of(ir: &Ir, memref: Value, variable: Value) -> bool {
    sources(ir, memref).any(|source| source == variable)
}

/// Whether `op` itself may change `variable`. One that takes it without saying what for may.
pub(crate) fn changes(ir: &Ir, op: Op, variable: Value) -> bool {
    let is_read = |operand| {
        ir.accesses(op)
            .all(|(access, memref)| memref != operand || access == AccessKind::Read)
    };
    let is_harmless =
        |operand| ir.has(op, Traits::KNOWN_EFFECTS) && is_read(operand) && !hands_on(ir, op);
    ir.operands(op)
        .iter()
        .any(|&operand| is_view_of(ir, operand, variable) && !is_harmless(operand))
}

/// Whether a memref that `op` takes may come out under a name that can't be traced back.
fn hands_on(ir: &Ir, op: Op) -> bool {
    ir.has(op, Traits::TERMINATOR)
        || !ir.has(op, Traits::VIEW) && ir.results(op).any(|result| ir.ty(result).is_memref())
}

pub(crate) fn writes(ir: &Ir, owner: Op, variable: Value) -> bool {
    ir.any_inside(owner, |op| changes(ir, op, variable))
}

/// The memory from outside `owner` that it may write: scalars as it names them, and arrays whole.
pub(crate) fn written(ir: &Ir, scope: Op, owner: Op) -> IndexSet<Value> {
    let is_written = |&value: &Value| ir.ty(value).is_memref() && writes(ir, owner, value);
    let whole = |value| match value {
        scalar if is_scalar(ir, scalar) => scalar,
        array => base(ir, scope, array),
    };
    let captures = ir.captures(owner).into_iter();
    captures.filter(is_written).map(whole).collect()
}

/// Whether `variable` is memory that code inside `owner` has allocated.
pub(crate) fn is_local(ir: &Ir, variable: Value, owner: Op) -> bool {
    let root = ir.view_root(variable);
    ir.defining_op(root)
        .is_some_and(|op| ir.has(op, Traits::ALLOCATES) && ir.is_inside(op, owner))
}

/// The ops inside the loop `op` that take `variable`, unless it has another name there too.
pub(crate) fn users_by_one_name(ir: &Ir, scope: Op, op: Op, variable: Value) -> Option<Vec<Op>> {
    let root = base(ir, scope, variable);
    let is_other_name = |other| other != variable && base(ir, scope, other) == root;
    if ir.captures(op).into_iter().any(is_other_name) {
        return None;
    }
    let uses = ir.uses_inside(variable, op);
    Some(uses.iter().map(|found| found.op).collect())
}

/// The [users of `variable`](users_by_one_name), if they are all loads and stores.
pub(crate) fn plain_accesses(ir: &Ir, scope: Op, op: Op, variable: Value) -> Option<Vec<Op>> {
    let users = users_by_one_name(ir, scope, op, variable)?;
    users.iter().all(|&op| is_plain(ir, op)).then_some(users)
}

pub(crate) fn is_plain(ir: &Ir, op: Op) -> bool {
    matches!(ir.kind(op), memref::LOAD | memref::STORE)
}
