//! The rules of `cf`.

use crate::verify::{Check, ensure};
use crate::{Attr, Result, Type, Value};

/// For any op whose last operand fields go with its successors.
pub(crate) fn branch(c: &Check) -> Result<()> {
    let ir = c.ir;
    (ir.successors(c.op).iter().enumerate()).try_for_each(|(index, &successor)| {
        passes(c, index, ir.successor_operands(c.op, index), successor)
    })
}

fn passes(c: &Check, index: usize, operands: &[Value], successor: crate::Block) -> Result<()> {
    c.expect_types(
        format_args!("operands for successor #{index}"),
        c.types(operands),
        c.types(c.ir.arguments(successor)),
    )
}

pub(crate) fn switch(c: &Check) -> Result<()> {
    let successors = c.ir.successors(c.op);
    let flag = c.ty("flag");
    let cases = successors.len() - 1;
    let sizes = c.ints("case_operand_segments");
    let mut operands = c.group("caseOperands");
    let values = c.attr("case_values").and_then(Attr::ty);
    ensure!(
        c,
        flag.bits() <= Some(64),
        "needs a flag of at most 64 bits"
    );
    ensure!(
        c,
        values.map_or(Some(0), Type::static_len) == Some(cases),
        "needs a value for each of its {cases} case(s)"
    );
    ensure!(
        c,
        values.is_none_or(|ty| ty.element() == flag),
        "needs its case values to be of type '{flag}'"
    );
    let segmented = sizes.len() == cases
        && sizes.iter().all(|&size| size >= 0)
        && sizes.iter().sum::<i64>() == operands.len() as i64;
    ensure!(
        c,
        segmented,
        "needs 'case_operand_segments' to share out its case operands"
    );
    passes(c, 0, c.group("defaultOperands"), successors[0])?;
    (1..=cases).try_for_each(|case| {
        passes(
            c,
            case,
            operands
                .split_off(..sizes[case - 1] as usize)
                .unwrap_or_default(),
            successors[case],
        )
    })
}
