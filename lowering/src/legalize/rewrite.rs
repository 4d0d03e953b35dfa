//! Replacing ops by other ops on the same types.

use gangplank_frontend::dialects::{arith, math, scf};
use gangplank_frontend::enums::{FastMath, IntPredicate};
use gangplank_frontend::{Block, Builder, Ir, NewOp, Op, Position, Result, Type, Value, Values};
use smallvec::smallvec;

/// What takes the place of an op's results, or `None` to leave the op alone.
pub(super) type Replacement = Result<Option<Values>>;

pub(super) fn replaced_by(value: Value) -> Replacement {
    Ok(Some(smallvec![value]))
}

/// Offers each op inside `root` to `expand`, and then the ops that it made and the routines that it
/// linked.
pub(super) fn expand_ops(
    ir: &mut Ir,
    root: Op,
    expand: &mut impl FnMut(&mut Builder, Op) -> Replacement,
) -> Result<()> {
    for block in blocks_of(ir, root) {
        let mut done: Option<Op> = None;
        while let Some(op) = done.map_or(ir.first_op(block), |done| ir.next_op(done)) {
            match expand(&mut Builder::before(ir, op), op)? {
                Some(values) => ir.replace(op, &values),
                None => {
                    expand_ops(ir, op, expand)?;
                    done = Some(op);
                }
            }
        }
    }
    Ok(())
}

pub(super) fn blocks_of(ir: &Ir, op: Op) -> smallvec::SmallVec<[Block; 2]> {
    ir.regions(op)
        .flat_map(|region| ir.blocks(region))
        .copied()
        .collect()
}

/// Whether any operand or result of `op` has a type that is `wanted`.
pub(super) fn touches(ir: &Ir, op: Op, wanted: impl Fn(Type) -> bool) -> bool {
    ir.operands(op)
        .iter()
        .copied()
        .chain(ir.results(op))
        .any(|value| wanted(ir.ty(value)))
}

pub(super) fn allows(ir: &Ir, op: Op, flags: FastMath) -> bool {
    ir.get::<FastMath>(op, "fastmath")
        .is_some_and(|granted| granted.contains(flags))
}

/// An op like `op`, on other operands and with other types for its results.
pub(super) fn redo(
    b: &mut Builder,
    op: Op,
    operands: &[Value],
    retype: impl Fn(Type) -> Type,
) -> Values {
    let mut new = NewOp::new(b.kind(op)).operands(operands).attrs(b.attrs(op));
    new.results = b.results(op).map(|result| retype(b.ty(result))).collect();
    let new = b.insert(new);
    b.results(new).collect()
}

/// A multiply-add that may round once or twice.
pub(super) fn multiply_add(b: &mut Builder, operands: &[Value]) -> Value {
    let ty = b.ty(operands[0]);
    b.value(
        NewOp::new(math::FMA)
            .operands(operands)
            .attr("fastmath", FastMath::CONTRACT)
            .result(ty),
    )
}

/// Turns an `scf.for` into an `scf.while`, in which the induction variable is a value like any
/// other.
pub(super) fn for_to_while(b: &mut Builder, op: Op) -> Values {
    let operands = Values::from(b.operands(op));
    let upper = operands[1];
    let step = operands[2];
    let initial = [&operands[..1], &operands[3..]].concat();
    let types = b.types(&initial);
    let less = if b.attr(op, "unsignedCmp").is_some() {
        IntPredicate::Ult
    } else {
        IntPredicate::Slt
    };
    let new = b.insert(
        NewOp::new(scf::WHILE)
            .operands(&initial)
            .results(&types)
            .regions(2),
    );

    let (before, carried) = b.open_region(new, 0, &types);
    let mut test = b.at_end(before);
    let again = test.cmpi(less, carried[0], upper);
    test.insert(
        NewOp::new(scf::CONDITION)
            .operands(&[again])
            .operands(&carried),
    );

    let (after, carried) = b.open_region(new, 1, &types);
    let body = b.body(op);
    let yielded = b.inline_block(body, &carried, Position::End(after));
    let mut end = b.at_end(after);
    let next = end.binary(arith::ADDI, carried[0], step);
    end.insert(NewOp::new(scf::YIELD).operands(&[next]).operands(&yielded));
    b.results(new).skip(1).collect()
}
