//! Checks that `index` arithmetic doesn't wrap around, nor any that is marked `nsw` or `nuw`.

use gangplank_abi::host::{Int, get_all};
use gangplank_frontend::affine::{AffineExpr, AffineOp};
use gangplank_frontend::attr::sign_extend;
use gangplank_frontend::dialects::scf::For;
use gangplank_frontend::dialects::{Dialect, arith, gpu, index, scf};
use gangplank_frontend::enums::Overflow;
use gangplank_frontend::{Diagnostic, Ir, Loc, Op, OpKind, Traits, Type, Value};
use rustc_hash::FxHashSet;

use super::is_checked;
use crate::check::Severity;
use crate::check::mistakes::Topic;
use crate::context::Context;
use crate::extension::Compiler;
use crate::trap::Traps;

/// How it is written, and its exact result if that has at most 128 bits.
type Operation = (&'static str, fn(i128, i128) -> Option<i128>);

fn operation(kind: OpKind) -> Option<Operation> {
    Some(match kind {
        arith::ADDI | index::ADD => ("+", i128::checked_add),
        arith::SUBI | index::SUB => ("-", i128::checked_sub),
        arith::MULI | index::MUL => ("*", i128::checked_mul),
        arith::SHLI | index::SHL => ("<<", |a, b| a.checked_mul(1 << b.clamp(0, 64))),
        _ => return None,
    })
}

/// The values that a result may take, and how bad another is.
#[derive(Clone, Copy)]
struct Limit {
    loc: Loc,
    ty: Type,
    bits: u32,
    is_signed: bool,
    severity: Severity,
}

impl Limit {
    fn holds(self, value: i128) -> bool {
        let least = if self.is_signed {
            -1 << (self.bits - 1)
        } else {
            0
        };
        (least..least + (1 << self.bits)).contains(&value)
    }

    fn decode(self, word: u64) -> i128 {
        if self.is_signed {
            sign_extend(word, self.bits).into()
        } else {
            word.into()
        }
    }

    fn report(self, cx: &mut Context, what: impl FnOnce() -> String) {
        let Self { loc, ty, bits, .. } = self;
        let Some(checker) = &mut cx.world.checker else {
            return;
        };
        checker.report(Topic::Overflow, loc, self.severity, |checker| {
            let who = checker.name(cx.local.strand.task);
            let sign = if self.is_signed { "signed" } else { "unsigned" };
            let problem = format!("{who} computes {}, which doesn't fit", what());
            Diagnostic::new(
                loc,
                format!("`{ty}` overflow: {problem} {bits} {sign} bits"),
            )
        });
    }
}

/// The limit of an `index` that the op being compiled works out. It may wrap around on purpose,
/// as a hash does, so that is an error only if it reaches an address.
fn index_limit(c: &Compiler) -> Limit {
    let ir = c.ir;
    let op = c.current;
    let is_address = !ir.has(op, Traits::PURE) && !ir.has(op, Traits::PARTIAL)
        || ir.results(op).any(|result| reaches_address(ir, result));
    let severity = if is_address {
        Severity::Error
    } else {
        Severity::Warning
    };
    Limit {
        loc: c.loc,
        ty: Type::INDEX,
        bits: c.index_bits,
        is_signed: true,
        severity,
    }
}

/// Emits the check that goes before `op`, if it needs one.
pub fn check_overflow(c: &mut Compiler, op: Op) {
    if !is_checked(c) {
        return;
    }
    let ir = c.ir;
    let Some(ty) = ir.results(op).next().map(|result| ir.ty(result).element()) else {
        return;
    };
    if let Some(operation) = operation(ir.kind(op)) {
        let flags = ir.get(op, "overflowFlags").unwrap_or(Overflow::empty());
        let promised = |is_signed| Limit {
            loc: c.loc,
            ty,
            bits: c.bits(ty),
            is_signed,
            severity: Severity::Error,
        };
        let limits = [
            flags.contains(Overflow::NSW).then(|| promised(true)),
            flags.contains(Overflow::NUW).then(|| promised(false)),
            (flags.is_empty() && ty == Type::INDEX).then(|| index_limit(c)),
        ];
        for limit in limits.into_iter().flatten() {
            check_operation(c, op, operation, limit);
        }
    } else if matches!(ir.kind(op), arith::INDEX_CAST | index::CASTS) && ty == Type::INDEX {
        check_narrowing(c, op);
    }
}

fn check_operation(c: &mut Compiler, op: Op, (symbol, apply): Operation, limit: Limit) {
    let [lhs, rhs] = c.leading_operands(op);
    c.compute(move |cx| {
        for (a, b) in lhs.regs().zip(rhs.regs()) {
            let a = limit.decode(cx[a]);
            let b = limit.decode(cx[b]);
            if !apply(a, b).is_some_and(|exact| limit.holds(exact)) {
                limit.report(cx, || format!("{a} {symbol} {b}"));
            }
        }
    });
}

fn check_narrowing(c: &mut Compiler, op: Op) {
    let [source] = c.leading_operands(op);
    let bits = c.bits(source.ty);
    if bits <= c.index_bits {
        return;
    }
    let limit = index_limit(c);
    c.compute(move |cx| {
        for reg in source.regs() {
            let value = sign_extend(cx[reg], bits);
            if !limit.holds(value.into()) {
                limit.report(cx, || value.to_string());
            }
        }
    });
}

/// Before `exprs` are evaluated at `operands`, of which the first `dims` are dimensions.
pub fn check_affine_overflow(
    c: &mut Compiler,
    exprs: &[AffineExpr],
    operands: &[Int],
    dims: usize,
) {
    if !is_checked(c) {
        return;
    }
    let limit = index_limit(c);
    let exprs = exprs.to_vec();
    let operands = operands.to_vec();
    c.compute(move |cx| {
        let operands = get_all(&operands, cx);
        let (dims, symbols) = operands.split_at(dims);
        let overflow = |expr| first_overflow(expr, dims, symbols, limit);
        if let Some(what) = exprs.iter().find_map(overflow) {
            limit.report(cx, || what);
        }
    });
}

fn first_overflow(
    expr: &AffineExpr,
    dims: &[i64],
    symbols: &[i64],
    limit: Limit,
) -> Option<String> {
    let AffineExpr::Binary(op, sides) = expr else {
        return None;
    };
    let inner = |side| first_overflow(side, dims, symbols, limit);
    if let Some(earlier) = sides.iter().find_map(inner) {
        return Some(earlier);
    }
    let a = i128::from(sides[0].evaluate(dims, symbols)?);
    let b = i128::from(sides[1].evaluate(dims, symbols)?);
    match op {
        AffineOp::Add if !limit.holds(a + b) => Some(format!("{a} + {b}")),
        AffineOp::Mul if !limit.holds(a * b) => Some(format!("{a} * {b}")),
        _ => None,
    }
}

/// Whether `value` becomes a subscript, a size or a loop's bound in its function, without being
/// folded into a range.
fn reaches_address(ir: &Ir, value: Value) -> bool {
    let mut pending = vec![value];
    let mut seen = FxHashSet::default();
    while let Some(value) = pending.pop() {
        for found in ir.uses(value) {
            let op = found.op;
            let kind = ir.kind(found.op);

            let mut values = ir.operands(op).iter().copied().chain(ir.results(op));
            let has_memref = values.any(|it| ir.ty(it).is_memref());
            let onward: Vec<Value> = match kind {
                arith::REMUI | arith::REMSI | arith::ANDI | arith::SHRUI | arith::CMPI => continue,
                index::REMU | index::REMS | index::AND | index::SHRU | index::CMP => continue,
                scf::FOR if found.index >= For::FIRST_INITIAL => {
                    vec![For(op).carried(ir)[found.index - For::FIRST_INITIAL]]
                }
                scf::FOR | scf::PARALLEL | scf::FORALL | gpu::LAUNCH => return true,
                scf::YIELD => ir
                    .parent_op(op)
                    .into_iter()
                    .flat_map(|parent| carried_to(ir, parent, found.index))
                    .collect(),
                _ if found.index == 0 && ir.accesses(op).next().is_some() => continue,
                _ if ir.regions(op).len() != 0 && ir.has(op, Traits::LAUNCH) => {
                    Vec::from_iter(ir.arguments(ir.body(op)).get(found.index).copied())
                }
                _ if matches!(kind.dialect(), Dialect::Func | Dialect::Cf | Dialect::Scf)
                    || kind == gpu::LAUNCH_FUNC =>
                {
                    continue;
                }
                _ if has_memref => return true,
                _ => ir.results(op).collect(),
            };
            pending.extend(onward.into_iter().filter(|&next| seen.insert(next)));
        }
    }
    false
}

/// Where operand number `index` of a yield of `parent` goes.
fn carried_to(ir: &Ir, parent: Op, index: usize) -> impl Iterator<Item = Value> {
    let next_iteration = (ir.kind(parent) == scf::FOR).then(|| For(parent).carried(ir)[index]);
    ir.results(parent)
        .nth(index)
        .into_iter()
        .chain(next_iteration)
}
