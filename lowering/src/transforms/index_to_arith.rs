//! `convert-index-to-arith`: the index dialect says nothing that arith can't, so later passes know
//! only arith.
//!
//! ```mlir
//! %sum = index.add %i, %j
//! %fits = index.cmp ult(%sum, %n)
//! ```
//!
//! becomes
//!
//! ```mlir
//! %sum = arith.addi %i, %j : index
//! %fits = arith.cmpi ult, %sum, %n : index
//! ```

use gangplank_frontend::dialects::{Dialect, arith, index};
use gangplank_frontend::enums::IntPredicate;
use gangplank_frontend::{Attr, Builder, Ir, Op, OpKind, Result, layout};

use crate::{Anchor, Pass, PassContext};

pub static PASS: Pass = Pass::new(
    "convert-index-to-arith",
    "Rewrites the index dialect as arith",
    Anchor::Any,
    run,
);

fn run(ir: &mut Ir, root: Op, context: &mut PassContext) -> Result<()> {
    if context.has_work(ir, root, |op_set| op_set.has_dialect(Dialect::Index)) {
        run_on(ir, root);
    }
    Ok(())
}

pub(crate) fn run_on(ir: &mut Ir, root: Op) {
    for op in ir.collect(root, |op| ir.kind(op).dialect() == Dialect::Index) {
        let replacement = match (ir.kind(op), ir.operands(op)) {
            (index::CMP, &[lhs, rhs]) => {
                let Some(&Attr::Enum(_, case)) = ir.attr(op, "pred") else {
                    continue;
                };

                Builder::before(ir, op).cmpi(IntPredicate::ALL[case as usize], lhs, rhs)
            }
            (index::SIZEOF, _) => {
                let bits = layout::index_bits(ir, op);
                Builder::before(ir, op).index(bits.into())
            }
            (kind, _) => {
                ir.set_kind(op, counterpart(kind));
                continue;
            }
        };
        ir.replace(op, &[replacement]);
    }
}

fn counterpart(kind: OpKind) -> OpKind {
    match kind {
        index::CONSTANT | index::BOOL_CONSTANT => arith::CONSTANT,
        index::ADD => arith::ADDI,
        index::SUB => arith::SUBI,
        index::MUL => arith::MULI,
        index::DIVS => arith::DIVSI,
        index::DIVU => arith::DIVUI,
        index::CEILDIVS => arith::CEILDIVSI,
        index::CEILDIVU => arith::CEILDIVUI,
        index::FLOORDIVS => arith::FLOORDIVSI,
        index::REMS => arith::REMSI,
        index::REMU => arith::REMUI,
        index::MAXS => arith::MAXSI,
        index::MAXU => arith::MAXUI,
        index::MINS => arith::MINSI,
        index::MINU => arith::MINUI,
        index::SHL => arith::SHLI,
        index::SHRS => arith::SHRSI,
        index::SHRU => arith::SHRUI,
        index::AND => arith::ANDI,
        index::OR => arith::ORI,
        index::XOR => arith::XORI,
        index::CASTS => arith::INDEX_CAST,
        index::CASTU => arith::INDEX_CASTUI,
        other => other,
    }
}
