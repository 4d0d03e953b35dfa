//! The verifier. Everything after it indexes freely, so it is what stands between bad input and a
//! panic.
//!
//! It checks each op against its row first, with dominance and symbols. Then come the rules of
//! single ops, which can rely on every op having the parts that its row gives it. Those rules are
//! beside the rows, in the `rules` module of each dialect.

mod annotations;
mod check;
mod row;
mod structure;

pub use self::check::{Check, Types};
use self::structure::Walker;
use crate::{Ir, Op, Result};

/// The checks of one kind of op that its row can't express.
pub type Rule = fn(&Check) -> Result<()>;

/// Checks `op` and all inside it, and gives the first fault. The ops around `op` are taken to be
/// sound.
pub fn verify(ir: &Ir, op: Op) -> Result<()> {
    let mut walker = Walker::new(ir, op);
    walker.operation(op)?;
    let symbols = Default::default();
    walker.with_rules.into_iter().try_for_each(|(op, rule)| {
        rule(&Check {
            ir,
            op,
            symbols: &symbols,
        })
    })
}

/// Checks the ops in `module` that only Fortran has against their rows.
pub fn verify_fir(ir: &Ir, module: Op) -> Result<()> {
    ir.collect(module, |op| ir.kind(op).dialect().is_for_fortran())
        .into_iter()
        .try_for_each(|op| row::check(ir, op))
}

pub(crate) fn all_distinct<T: Eq + std::hash::Hash>(items: impl IntoIterator<Item = T>) -> bool {
    let mut seen = rustc_hash::FxHashSet::default();
    items.into_iter().all(|item| seen.insert(item))
}
