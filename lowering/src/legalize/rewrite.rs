//! Replacing ops by other ops on the same types.

use gangplank_frontend::dialects::{math, scf};
use gangplank_frontend::enums::{FastMath, IntPredicate};
use gangplank_frontend::{
    Block, Builder, Ir, NewOp, Op, OpKind, Position, Result, Type, Value, Values,
};
use smallvec::smallvec;

/// What takes the place of an op's results, or `None` to leave the op alone.
pub(super) type Replacement = Result<Option<Values>>;

pub(super) fn replaced_by(value: Value) -> Replacement {
    Ok(Some(smallvec![value]))
}

/// Offers each op inside `root` to `expand`, and then the ops that it made.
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
                    if ir.regions(op).len() != 0 {
                        expand_ops(ir, op, expand)?;
                    }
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
    let mut values = ir.operands(op).iter().copied().chain(ir.results(op));
    values.any(|value| wanted(ir.ty(value)))
}

pub(super) fn fast_math(ir: &Ir, op: Op) -> FastMath {
    ir.get(op, "fastmath").unwrap_or(FastMath::empty())
}

pub(super) fn allows(ir: &Ir, op: Op, flags: FastMath) -> bool {
    fast_math(ir, op).contains(flags)
}

/// A float op whose result has the type of its operands.
pub(super) fn with_flags(
    b: &mut Builder,
    kind: OpKind,
    operands: &[Value],
    flags: FastMath,
) -> Value {
    let new = NewOp::new(kind).operands(operands).attr("fastmath", flags);
    b.value(new.result(b.ty(operands[0])))
}

/// Combines one or more `values` from the first to the last.
pub(super) fn fold(b: &mut Builder, kind: OpKind, values: &[Value]) -> Value {
    fold_keys(b, kind, values, |_, value| value)
}

/// The same for the `key` of each. A key is made just before its turn, and so soon frees its
/// register.
pub(super) fn fold_keys(
    b: &mut Builder,
    kind: OpKind,
    values: &[Value],
    key: impl Fn(&mut Builder, Value) -> Value,
) -> Value {
    let mut so_far = key(b, values[0]);
    for &value in &values[1..] {
        let next = key(b, value);
        so_far = b.binary(kind, so_far, next);
    }
    so_far
}

/// For naming values whose number is known, such as the operands of a verified op.
pub(super) fn array<const N: usize>(values: &[Value]) -> [Value; N] {
    values.try_into().expect("the number of values is known")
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
    with_flags(b, math::FMA, operands, FastMath::CONTRACT)
}

/// The type of the induction variable, if `op` is an `scf.for`.
pub(super) fn induction_type(ir: &Ir, op: Op) -> Option<Type> {
    (ir.kind(op) == scf::FOR).then(|| ir.ty(scf::For(op).induction_variable(ir)))
}

/// Turns an `scf.for` into an `scf.while`, in which the induction variable is a value like any
/// other.
pub(super) fn for_to_while(b: &mut Builder, op: Op) -> Values {
    let [lower, upper, step] = scf::For(op).bounds(b);
    let initial = [&[lower], scf::For(op).initial(b)].concat();
    let types = b.types(&initial);
    let less = if scf::For(op).is_unsigned(b) {
        IntPredicate::Ult
    } else {
        IntPredicate::Slt
    };
    let new = NewOp::new(scf::WHILE).operands(&initial).results(&types);
    let new = b.insert(new.regions(2));

    let (before, carried) = b.open_region(new, 0, &types);
    let mut test = b.at_end(before);
    let again = test.cmpi(less, carried[0], upper);
    test.statement(scf::CONDITION, &[&[again], &carried[..]].concat());

    let (after, carried) = b.open_region(new, 1, &types);
    let body = b.body(op);
    let yielded = b.inline_block(body, &carried, Position::End(after));
    let mut end = b.at_end(after);
    let next = end.add(carried[0], step);
    end.insert(NewOp::new(scf::YIELD).operands(&[next]).operands(&yielded));
    b.results(new).skip(1).collect()
}
