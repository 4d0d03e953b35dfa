//! What the dependence analysis takes for granted, as a condition that the host tests: different
//! memrefs have no element in common, and nor have different subscripts into one.

use gangplank_frontend::dialects::{gangplank, memref};
use gangplank_frontend::enums::IntPredicate;
use gangplank_frontend::{Builder, Ir, NewOp, Type, Value, Values};

use super::trial::Trial;
use crate::analysis::alias::{self, AliasResult};
use crate::analysis::variables::writes;

pub(super) fn are_apart(ir: &mut Ir, trial: Trial) -> Value {
    let mut memrefs = ir.captures(trial.body);
    memrefs.retain(|&value| ir.ty(value).is_memref());
    let written: Vec<bool> = memrefs
        .iter()
        .map(|&it| writes(ir, trial.body, it))
        .collect();
    let mut b = trial.host(ir);
    let mut conditions = Values::new();
    for (at, &memref) in memrefs.iter().enumerate() {
        if written[at] {
            conditions.push(has_distinct_elements(&mut b, memref));
        }
        for (&other, &is_written) in memrefs[..at].iter().zip(&written) {
            if (written[at] || is_written)
                && alias::of_memrefs(&b, other, memref) != AliasResult::No
            {
                let overlap = b.op(gangplank::OVERLAP, &[other, memref], Type::I1);
                conditions.push(b.not(overlap));
            }
        }
    }
    b.all(conditions)
}

/// A stride of 0, or rows that start inside each other, would give one element several subscripts.
/// That can't be if, of any two dimensions, one steps over the whole of the other.
fn has_distinct_elements(b: &mut Builder, memref: Value) -> Value {
    let ty = b.ty(memref).as_memref().expect("it is ranked");
    if ty.layout.is_none() {
        return b.bool(true);
    }
    let base = Type::memref(&[], ty.element, ty.space.clone());
    let metadata = NewOp::new(memref::EXTRACT_STRIDED_METADATA)
        .operands(&[memref])
        .result(base)
        .results(&vec![Type::INDEX; 1 + 2 * ty.rank()]);
    let metadata = b.insert(metadata);
    let found = b.results(metadata).skip(2 + ty.rank());
    let stated = ty
        .strided()
        .expect("the nest has only such layouts")
        .strides;
    let stride = |(stated, found): (&Option<i64>, Value)| stated.map_or(found, |it| b.index(it));
    let strides: Values = stated.iter().zip(found).map(stride).collect();
    let sizes = b.sizes(memref);
    let mut conditions = Values::new();
    for one in 0..ty.rank() {
        conditions.push(b.cmpi_int(IntPredicate::Sgt, strides[one], 0));
        for other in 0..one {
            let steps_over = [[one, other], [other, one]].map(|[outer, inner]| {
                let span = b.mul(sizes[inner], strides[inner]);
                b.cmpi(IntPredicate::Sge, strides[outer], span)
            });
            conditions.push(b.any(steps_over));
        }
    }
    b.all(conditions)
}
