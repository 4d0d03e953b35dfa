//! The rules of `arith`, some of which `math` and `index` use too.

use crate::dialects::arith;
use crate::types::Signedness;
use crate::verify::Check;
use crate::{Result, Type, TypeKind};

fn have_same_shape(a: Type, b: Type) -> bool {
    a.with_element(b.element()) == b
}

pub(crate) fn constant(c: &Check) -> Result<()> {
    let ty = c.ty("result");
    c.require(
        !matches!(
            ty.kind(),
            TypeKind::Int(_, Signedness::Signed | Signedness::Unsigned)
        ),
        "integer return type must be signless",
    )?;
    c.require(
        ty.any_bits().is_some() || ty == Type::INDEX || ty.shape().is_some(),
        "value must be an integer, float, or elements attribute",
    )
}

pub(crate) fn same_shapes(c: &Check) -> Result<()> {
    let result = c.ir.ty(c.ir.result(c.op));
    c.require(
        c.types(c.operands()).all(|ty| have_same_shape(ty, result)),
        "requires the same shape for all operands and results",
    )
}

pub(crate) fn select(c: &Check) -> Result<()> {
    let condition = c.ty("condition");
    let lanes = c.ty("result").with_element(Type::I1);
    c.require(
        condition == Type::I1 || condition == lanes,
        "needs a condition of type 'i1', or of the shape of its result",
    )
}

pub(crate) fn cast(c: &Check) -> Result<()> {
    let from = c.ir.ty(c.operands()[0]);
    let to = c.ir.ty(c.ir.result(c.op));
    let old = from.element();
    let new = to.element();
    let (fits, rule) = match c.kind() {
        arith::EXTSI | arith::EXTUI | arith::EXTF | arith::SCALING_EXTF => {
            (old.any_bits() < new.any_bits(), "the result must be wider")
        }
        arith::TRUNCI | arith::TRUNCF | arith::SCALING_TRUNCF => (
            old.any_bits() > new.any_bits(),
            "the result must be narrower",
        ),
        arith::BITCAST => (
            old.any_bits().is_some() && old.any_bits() == new.any_bits(),
            "both must have the same width",
        ),
        arith::SITOFP | arith::UITOFP | arith::FPTOSI | arith::FPTOUI => (true, ""),
        // The rest are the casts to and from `index`, of either dialect.
        _ => {
            let integers = old.is_int_or_index() && new.is_int_or_index();
            (
                integers && (old == Type::INDEX) != (new == Type::INDEX),
                "one must be 'index' and the other an integer",
            )
        }
    };
    c.require(
        have_same_shape(from, to),
        format_args!("cannot cast '{from}' to '{to}': both must have the same shape"),
    )?;
    c.require(fits, format_args!("cannot cast '{from}' to '{to}': {rule}"))
}
