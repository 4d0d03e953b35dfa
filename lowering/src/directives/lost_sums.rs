//! Warns of a sum or a flag in a `firstprivate` scalar that nothing reads. The standards throw it
//! away with the copy.

use gangplank_frontend::diagnostic::Remark;
use gangplank_frontend::dialects::{Dialect, arith, memref, scf};
use gangplank_frontend::{Ir, Op, Value};
use indexmap::IndexSet;

use super::nest::{DirectiveNest, Mode};
use super::variables::{is_firstprivate, update_from};
use crate::transforms::combiner::Combiner;

pub(super) fn find(ir: &Ir, nest: &DirectiveNest, dialect: Dialect) -> Vec<Remark> {
    let stores = ir.collect(nest.scope, |op| ir.kind(op) == memref::STORE);
    let variables = stores.iter().map(|&store| memref::Access(store).memref(ir));
    let copies: IndexSet<Value> = variables.filter(|&it| is_firstprivate(ir, it)).collect();
    let warning = |variable| {
        lost_sum(ir, nest, dialect, variable).or_else(|| lost_flag(ir, nest, dialect, variable))
    };
    copies.into_iter().filter_map(warning).collect()
}

/// Finds a flag that is only set, as in `if (a(i) < 0) failed = .true.`
fn lost_flag(ir: &Ir, nest: &DirectiveNest, dialect: Dialect, variable: Value) -> Option<Remark> {
    let users = ir.collect(nest.scope, |op| ir.operands(op).contains(&variable));
    let is_constant = |value| {
        let widened = ir
            .defined_by(value, arith::EXTUI)
            .map(|widening| ir.operand(widening, 0));
        ir.constant_int(widened.unwrap_or(value)).is_some()
    };
    let is_conditional = |&&store: &&Op| ir.parent_op(store).map(|op| ir.kind(op)) == Some(scf::IF);
    // The first store fills the copy. A variable that gets computed values after that is only an
    // unused temporary.
    let sets_constant = |&user: &Op| {
        ir.kind(user) == memref::STORE && memref::Access(user).stored(ir).is_some_and(is_constant)
    };
    let later = users.get(1..)?;
    if !later.iter().all(sets_constant) {
        return None;
    }
    let store = *later.iter().find(is_conditional)?;
    let name = nest.name_of(ir, variable)?;
    let clause = copy_clause(dialect, &name);
    let message =
        format!("`{name}` is firstprivate, so what is assigned to it is lost; add `{clause}`");
    Some(Remark::warning(ir.loc(store), message))
}

fn copy_clause(dialect: Dialect, item: &str) -> String {
    if dialect == Dialect::Omp {
        format!("map(tofrom: {item})")
    } else {
        format!("copy({item})")
    }
}

fn lost_sum(ir: &Ir, nest: &DirectiveNest, dialect: Dialect, variable: Value) -> Option<Remark> {
    let reads = ir.collect(nest.scope, |op| {
        ir.operands(op).contains(&variable) && ir.kind(op) != memref::STORE
    });
    let update = |&op: &Op| (ir.kind(op) == memref::LOAD).then(|| update_from(ir, op, variable))?;
    let combiners: Vec<Combiner> = reads.iter().map(update).collect::<Option<_>>()?;
    let combiner = *combiners.first()?;
    // One that a loop also sets afresh is a temporary.
    let is_in_loop = |&op: &Op| ir.ancestors(op).any(|it| nest.loops.contains_key(&it));
    if ir.users(variable).filter(is_in_loop).count() > 2 * reads.len() {
        return None;
    }
    let around = || ir.ancestors(reads[0]);
    let is_reduced = around()
        .flat_map(|op| nest.reductions(op))
        .any(|reduction| reduction.variable == variable);
    let is_parallel = around().any(|op| nest.mode(op) == Some(Mode::Independent));
    let name = nest.name_of(ir, variable);
    let item = name.as_deref().unwrap_or("...");
    let clause = if is_parallel && !is_reduced {
        format!("reduction({}:{item})", operator(combiner))
    } else {
        copy_clause(dialect, item)
    };
    let subject = name.map_or("this scalar".into(), |name| format!("`{name}`"));
    let message =
        format!("{subject} is firstprivate, so what is accumulated in it is lost; add `{clause}`");
    Some(Remark::warning(ir.loc(reads[0]), message))
}

/// The operator of a `reduction` clause, as Fortran spells it.
fn operator(combiner: Combiner) -> &'static str {
    use Combiner::*;
    match combiner {
        AddI | AddF => "+",
        MulI | MulF => "*",
        And => "iand",
        Or => "ior",
        Xor => "ieor",
        MinSi | MinUi | MinNumF | MinimumF => "min",
        MaxSi | MaxUi | MaxNumF | MaximumF => "max",
    }
}
