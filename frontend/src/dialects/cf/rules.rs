//! The rules of `cf`.

use crate::verify::Check;
use crate::{Attr, Result, Type, Value};

/// For any op whose last operand fields go with its successors.
pub(crate) fn branch(c: &Check) -> Result<()> {
    let ir = c.ir;
    for (index, &successor) in ir.successors(c.op).iter().enumerate() {
        passes(c, index, ir.successor_operands(c.op, index), successor)?;
    }
    Ok(())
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
    c.require(flag.bits() <= Some(64), "needs a flag of at most 64 bits")?;
    c.require(
        values.map_or(Some(0), Type::static_len) == Some(cases),
        format_args!("needs a value for each of its {cases} case(s)"),
    )?;
    c.require(
        values.is_none_or(|ty| ty.element() == flag),
        format_args!("needs its case values to be of type '{flag}'"),
    )?;
    let segmented = sizes.len() == cases
        && sizes.iter().all(|&size| size >= 0)
        && sizes.iter().sum::<i64>() == operands.len() as i64;
    c.require(
        segmented,
        "needs 'case_operand_segments' to share out its case operands",
    )?;
    passes(c, 0, c.group("defaultOperands"), successors[0])?;
    for (case, &size) in (1..).zip(sizes) {
        let own;
        (own, operands) = operands.split_at(size as usize);
        passes(c, case, own, successors[case])?;
    }
    Ok(())
}
