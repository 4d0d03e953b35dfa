//! `print-ranges`: shows the value range analysis, which finds what values an integer can take.
//!
//! The analysis is an *abstract interpretation*: it runs the program's arithmetic on sets of
//! numbers in place of numbers. It reads each value's definition as a `Formula`, and evaluates that
//! in one of three *domains*, or ways to describe a set:
//!
//! | Domain | An answer | Who asks |
//! |---|---|---|
//! | `Intervals` | from 0 to 63, at every launch | `narrow-index`: do 32 bits suffice? |
//! | `SymbolicRanges` | from 0 to `n - 1`, and both are reached | `check-bounds`: does it fit? |
//! | `prove_multiple` | a multiple of 4, if `n` is one | vector accesses: is it aligned? |
//!
//! Intervals cannot relate a subscript to the size of its array, since both are arguments. Symbolic
//! ranges can, but each costs an expression, so they are worked out only on demand. No domain
//! iterates to a fixed point: an induction variable is known from its loop's bounds, and any other
//! loop-carried value is unknown.
//!
//! ```mlir
//! scf.for %i = %c0 to %c8 step %c1 {
//!   %j = arith.muli %i, %c4 : index
//!   %k = arith.addi %j, %n : index    // %n is argument 0
//! }
//! ```
//!
//! The pass writes all three answers on each op, where they say more than the type does:
//!
//! ```mlir
//! %j = arith.muli %i, %c4 {gangplank.interval = "[0, 28]", gangplank.multiple_of = "4", ...}
//! %k = arith.addi %j, %n {gangplank.symbolic = "[argument(0), add(argument(0), 28)], tight"}
//! ```

mod formula;
mod intervals;
pub(crate) mod linear;
mod multiples;
mod symbolic;

use gangplank_abi::BinaryOp;
use gangplank_frontend::{Attr, Ir, Op, Result, Traits, Value};

use self::formula::Formula;
pub(crate) use self::intervals::Intervals;
pub(crate) use self::multiples::prove_multiple;
pub(crate) use self::symbolic::{Range, SymbolicRanges};
use crate::{Anchor, Pass, PassContext};

pub static PASS: Pass = Pass::new(
    "print-ranges",
    "Writes what is known of each integer's range on its op",
    Anchor::Module,
    print,
);

/// The greatest of the few constants among which a count is chosen, if it is such a choice. A count
/// is not negative, so a cast leaves it as it is. `known` may answer for values of other kinds.
pub(crate) fn upper_bound(
    ir: &Ir,
    count: Value,
    known: &impl Fn(Value) -> Option<i64>,
) -> Option<i64> {
    let bound = |value| upper_bound(ir, value, known);
    match Formula::of(ir, count) {
        Formula::Constant(constant) => Some(constant),
        Formula::Cast(source) | Formula::UnsignedCast(source) => bound(source),
        Formula::Choice(_, [a, b]) | Formula::Signed(BinaryOp::Max, [a, b]) => {
            Some(bound(a)?.max(bound(b)?))
        }
        Formula::Signed(BinaryOp::CeilDiv, [count, by]) => {
            BinaryOp::CeilDiv.apply(bound(count)?, ir.constant_int(by).filter(|&by| by > 0)?)
        }
        _ => known(count),
    }
}

fn print(ir: &mut Ir, module: Op, context: &mut PassContext) -> Result<()> {
    let mut answers = Vec::new();
    for function in ir.collect(module, |op| ir.has(op, Traits::FUNCTION)) {
        let intervals = Intervals::new(ir, function, context.target);
        let mut symbolic = SymbolicRanges::new(ir, function);
        let is_computed = |op| ir.results(op).len() == 1 && !ir.has(op, Traits::CONSTANT);
        for op in ir.collect(function, is_computed) {
            let value = ir.result(op);
            let interval = intervals.of(value);
            if interval != intervals::of_type(ir.ty(value)) {
                let text = format!("[{}, {}]", interval.low, interval.high);
                answers.push((op, "gangplank.interval", text));
            }
            let is_factor = |&n: &i64| prove_multiple(ir, value, n, &|_| false).is_some();
            if let Some(factor) = [16, 8, 4, 2].into_iter().find(is_factor) {
                answers.push((op, "gangplank.multiple_of", factor.to_string()));
            }
            if let Some(text) = symbolic.of(ir, value).describe() {
                answers.push((op, "gangplank.symbolic", text));
            }
        }
    }
    for (op, name, text) in answers {
        ir.set_attr(op, name, Attr::string(&text));
    }
    Ok(())
}
