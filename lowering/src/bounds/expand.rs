//! `expand-bounds-checks`: turns each `gangplank.in_bounds` into a comparison and selects.
//!
//! ```mlir
//! %j = gangplank.in_bounds %i in %c0 to %n origin %c0 ...
//! memref.store %v, %y[%j] : memref<?xf32>
//! ```
//!
//! A thread keeps its first failure in two variables, and reports it when it ends. So a check needs
//! no branch. Once `mem2reg` has made values of the variables, this is left:
//!
//! ```mlir
//! %ok = arith.cmpi ult, %i, %n : index           // a negative %i is too large as well
//! %culprit = arith.select %ok, ... : i32
//! %failed = arith.select %ok, %none, %one : i32  // the number of the check that failed
//! %j = arith.select %ok, %i, %c0 : index
//! memref.store %v, %y[%j] : memref<?xf32>
//! gangplank.report_subscript %failed, %culprit ...
//! ```

use gangplank_abi::Expr;
use gangplank_frontend::dialects::{arith, gangplank, scf};
use gangplank_frontend::enums::IntPredicate;
use gangplank_frontend::ir::Effects;
use gangplank_frontend::{Attr, Builder, Ir, NewOp, Op, Result, Type, Value};
use indexmap::IndexSet;

use super::launch;
use crate::analysis::device_code::kernels;
use crate::analysis::launch_expr::parameter;
use crate::{Anchor, Pass, PassContext};

pub static PASS: Pass = Pass::new(
    "expand-bounds-checks",
    "Turns the checks of subscripts into plain code",
    Anchor::GpuModule,
    run,
);

fn run(ir: &mut Ir, module: Op, _: &mut PassContext) -> Result<()> {
    for kernel in kernels(ir, module) {
        let checks = ir.collect(kernel, |op| ir.kind(op) == gangplank::IN_BOUNDS);
        if !checks.is_empty() {
            expand_all(ir, kernel, &checks);
        }
    }
    Ok(())
}

fn expand_all(ir: &mut Ir, kernel: Op, checks: &[Op]) {
    let start = ir.start(ir.body(kernel));
    let loc = ir.loc(kernel);
    let mut b = Builder::new(ir, start, loc);
    let variables = [(); 2].map(|()| {
        let variable = b.alloca(Type::memref(&[Some(1)], Type::I32, None));
        let zero = b.int(0, Type::I32);
        let first = b.index(0);
        b.store(zero, variable, &[first]);
        Variable(variable, first)
    });
    let mut faults = IndexSet::new();
    let mut searches = IndexSet::new();
    for &check in checks {
        searches.extend(ir.ancestors(check).filter(|&op| ir.kind(op) == scf::WHILE));
        let number = faults.insert_full(describe(ir, check)).0 as i64 + 1;
        let valid = expand(&mut Builder::before(ir, check), check, number, variables);
        ir.replace(check, &[valid]);
    }
    // A search that has run off its array would read the same element for ever. One with barriers
    // must keep its threads.
    searches.retain(|&search| !ir.effects(search).contains(Effects::CONVERGES));
    let [failed, _] = variables;
    for search in searches.into_iter().map(scf::While) {
        let end = ir.terminator(search.before(ir));
        let goes_on = search.condition(ir);
        let mut b = Builder::before(ir, end);
        let failure = failed.get(&mut b);
        let is_sound = b.cmpi_int(IntPredicate::Eq, failure, 0);
        let goes_on = b.and(goes_on, is_sound);
        b.set_operand_group(end, "condition", &[goes_on]);
    }
    let mut b = Builder::before(ir, ir.terminator(ir.body(kernel)));
    let found = variables.map(|variable| variable.get(&mut b));
    let report = NewOp::new(gangplank::REPORT_SUBSCRIPT).operands(&found);
    b.insert(report.attr("faults", Attr::Array(faults.into_iter().collect())));
}

/// A word of the thread's own, and its index.
#[derive(Clone, Copy)]
struct Variable(Value, Value);

impl Variable {
    fn get(self, b: &mut Builder) -> Value {
        b.load(self.0, &[self.1])
    }

    fn set_unless(self, b: &mut Builder, keeps: Value, value: Value) {
        let old = self.get(b);
        let new = b.select(keeps, old, value);
        b.store(new, self.0, &[self.1]);
    }
}

fn expand(b: &mut Builder, check: Op, number: i64, [failed, culprit]: [Variable; 2]) -> Value {
    let [index, first, end] = ["index", "first", "end"].map(|name| b.named_operand(check, name));
    let is_narrow = has_32_bits(b, index, 4);
    let ty = if is_narrow { Type::I32 } else { Type::INDEX };
    let [at, from, to] = [index, first, end].map(|value| b.cast(arith::INDEX_CAST, value, ty));
    // Below `first`, the difference is too large as an unsigned number.
    let distance = b.sub(at, from);
    let count = b.sub(to, from);
    let is_valid = b.cmpi(IntPredicate::Ult, distance, count);

    let earlier = failed.get(b);
    let has_failed = b.cmpi_int(IntPredicate::Ne, earlier, 0);
    let keeps = b.or(is_valid, has_failed);
    let mut shown = at;
    if !is_narrow {
        shown = b.binary_int(arith::MINSI, shown, i32::MAX.into());
        shown = b.binary_int(arith::MAXSI, shown, i32::MIN.into());
        shown = b.cast(arith::INDEX_CAST, shown, Type::I32);
    }
    let number = b.int(number, Type::I32);
    culprit.set_unless(b, keeps, shown);
    failed.set_unless(b, keeps, number);
    b.select(is_valid, index, first)
}

/// Whether `value` is a narrow integer plus values of the launch, as a subscript from an array of
/// `i32` is. Its low 32 bits then show whether it is valid.
fn has_32_bits(ir: &Ir, value: Value, depth: u32) -> bool {
    let Some(op) = ir.defining_op(value) else {
        return false;
    };
    let is_small = |term| match ir.constant_int(term) {
        Some(constant) => i32::try_from(constant).is_ok(),
        None => parameter(ir, term).is_some(),
    };
    match (ir.kind(op), ir.operands(op)) {
        _ if depth == 0 => false,
        (arith::INDEX_CAST | arith::INDEX_CASTUI | arith::EXTSI | arith::EXTUI, &[source]) => {
            ir.ty(source).bits().is_some_and(|bits| bits <= 32)
                || has_32_bits(ir, source, depth - 1)
        }
        (arith::ADDI | arith::SUBI, &[lhs, rhs]) => {
            is_small(rhs) && has_32_bits(ir, lhs, depth - 1)
                || is_small(lhs) && has_32_bits(ir, rhs, depth - 1)
        }
        _ => false,
    }
}

/// The subject of a check, and the limits for its message. An end of -1 is one that the host
/// doesn't know.
fn describe(ir: &Ir, check: Op) -> Attr {
    let limit = |name| {
        let value = ir.named_operand(check, name);
        let otherwise = Expr::Const(ir.constant_int(value).unwrap_or(-1));
        parameter(ir, value).cloned().unwrap_or(otherwise)
    };
    let subject = ir.attr(check, "subject").expect("the row requires it");
    launch::describe(subject.clone(), ["origin", "first", "end"].map(limit))
}
