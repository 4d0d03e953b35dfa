//! Ops whose operands are all constant.

use gangplank_frontend::attr::truncate;
use gangplank_frontend::dialects::affine;
use gangplank_frontend::eval::evaluator;
use gangplank_frontend::{Attr, Op, Type, Value, Values};
use smallvec::SmallVec;

use super::Rewriter;

/// Folds an op of `arith`, `math` or `index`, lane by lane. One that is undefined stays, to fail if
/// it ever runs.
pub(super) fn scalars(r: &mut Rewriter, op: Op) -> Option<()> {
    if !r.operands(op).iter().all(|&operand| r.is_constant(operand)) {
        return None;
    }
    let folded: SmallVec<[(Attr, Type); 2]> = (0..r.results(op).len())
        .map(|number| result(r, op, number))
        .collect::<Option<_>>()?;
    let values: Values = folded
        .into_iter()
        .map(|(value, ty)| r.pooled(op, value, ty))
        .collect();
    r.replace(op, &values);
    Some(())
}

fn result(r: &Rewriter, op: Op, number: usize) -> Option<(Attr, Type)> {
    let evaluator = evaluator(r, op, number, r.index_bits)?;
    let ty = r.ty(r.result_at(op, number));
    let mut operands: [(&[u64], u32); 3] = [(&[0], 64); 3];
    for (slot, &operand) in operands.iter_mut().zip(r.operands(op)) {
        *slot = (lanes(r.constant(operand)?)?, r.width(r.ty(operand))?);
    }
    let lane = |lane: usize| {
        let [a, b, c] = operands.map(|(lanes, width)| truncate(lanes[lane % lanes.len()], width));
        Some(r.stored(evaluator.apply(a, b, c)?, ty))
    };
    if ty.as_vector().is_none() {
        return Some((Attr::Scalar(lane(0)?, ty), ty));
    }
    let mut bits: Vec<u64> = (0..operands.iter().map(|operand| operand.0.len()).max()?)
        .map(lane)
        .collect::<Option<_>>()?;
    if bits.iter().all(|&lane| lane == bits[0]) {
        bits.truncate(1);
    }
    Some((Attr::Dense(ty, bits.into()), ty))
}

pub(super) fn lanes(constant: &Attr) -> Option<&[u64]> {
    match constant {
        Attr::Scalar(bits, _) => Some(std::slice::from_ref(bits)),
        Attr::Dense(_, lanes) if !lanes.is_empty() => Some(lanes),
        _ => None,
    }
}

pub(super) fn affine(r: &mut Rewriter, op: Op) -> Option<Value> {
    let choose = match r.kind(op) {
        affine::APPLY | affine::MIN => i64::min,
        affine::MAX => i64::max,
        _ => return None,
    };
    let map = r.attr(op, "map")?.as_affine_map()?;
    let operands: SmallVec<[i64; 4]> = r
        .operands(op)
        .iter()
        .map(|&operand| r.signed(operand))
        .collect::<Option<_>>()?;
    let (dims, symbols) = operands.split_at(map.dims as usize);
    let value = map
        .results
        .iter()
        .map(|expr| expr.evaluate(dims, symbols))
        .reduce(|a, b| Some(choose(a?, b?)))??;
    r.result_splat(op, value as u64)
}
