//! `tm_tensor.attention`, as a softmax between two products.

use gangplank_frontend::dialects::{arith, math};
use gangplank_frontend::enums::FastMath;
use gangplank_frontend::{Attr, Builder, Op, Type, Value, Values};

use super::softmax::{self, Start};
use super::{require_sizes, stated_or};
use crate::tensors::generate::{Generate, for_each, read, size, sizes};

/// A row whose keys are all masked then gets weights of zero, as in PyTorch, and not NaNs.
const START: Start = Start {
    greatest: f32::MIN as f64,
    sum: f32::MIN_POSITIVE as f64,
};

pub(super) fn expand(b: &mut Builder, op: Op, ty: Type) -> Value {
    let inputs = Values::from(b.operand_group(op, "inputs"));
    let [query, key, value] = [0, 1, 2].map(|number| inputs[number]);
    let [batch, queries, depth] = sizes(b, query)[..] else {
        unreachable!("the verifier checks the rank")
    };
    let keys = size(b, key, 1);
    let width = size(b, value, 2);
    require_sizes(b, op, key, &[batch, keys, depth]);
    require_sizes(b, op, value, &[batch, keys, width]);
    let mask = inputs.get(3).copied();
    if let Some(mask) = mask {
        require_sizes(b, op, mask, &[batch, queries, keys]);
    }
    let wide = if ty.element() == Type::F64 {
        Type::F64
    } else {
        Type::F32
    };

    let all = [batch, queries, keys];
    let scores_type = Type::tensor(&all.map(|size| b.constant_int(size)), wide);
    let scores = Generate::tensor(b, op, &all, scores_type, |b, position| {
        let &[n, i, j] = position else {
            unreachable!("it has three sizes")
        };
        let product = dot(b, depth, wide, |k| [(query, [n, i, k]), (key, [n, j, k])]);
        let scale = scale(b, op, depth, wide);
        let score = b.binary(arith::MULF, product, scale);
        let Some(mask) = mask else { return score };
        let mask = read(b, mask, position);
        if b.ty(mask) == Type::I1 {
            let never = b.float(f64::NEG_INFINITY, wide);
            return b.select(mask, score, never);
        }
        let bias = convert(b, mask, wide);
        b.binary(arith::ADDF, score, bias)
    });
    let weights = softmax::along(b, op, scores, scores_type, &all, 2, &START);
    let own_sizes = stated_or(b, op, ty, &[batch, queries, width]);
    Generate::tensor(b, op, &own_sizes, ty, |b, position| {
        let &[n, i, j] = position else {
            unreachable!("it has three sizes")
        };
        let sum = dot(b, keys, wide, |k| {
            [(weights, [n, i, k]), (value, [n, k, j])]
        });
        convert(b, sum, ty.element())
    })
}

fn scale(b: &mut Builder, op: Op, depth: Value, ty: Type) -> Value {
    let usual = b.constant_int(depth).map(|it| (it as f64).sqrt().recip());
    if let Some(scale) = b.attr(op, "scale").and_then(Attr::as_float).or(usual) {
        return b.float(scale, ty);
    }
    let depth = b.cast(arith::INDEX_CAST, depth, Type::I32);
    let depth = b.cast(arith::SITOFP, depth, ty);
    b.unary(math::RSQRT, depth)
}

/// The sum, as a `ty`, of so many products of the elements that `factors` names.
fn dot(
    b: &mut Builder,
    count: Value,
    ty: Type,
    factors: impl Fn(Value) -> [(Value, [Value; 3]); 2],
) -> Value {
    let zero = b.float(0.0, ty);
    for_each(b, &[count], &[zero], &mut |b, step, sum| {
        let [lhs, rhs] = factors(step[0]).map(|(tensor, position)| {
            let element = read(b, tensor, &position);
            convert(b, element, ty)
        });
        let product = b.op(arith::MULF, &[lhs, rhs], ty);
        let sum = b.op(arith::ADDF, &[sum[0], product], ty);
        for value in [product, sum] {
            let op = b.defining_op(value).expect("it was just made");
            b.set_attr(op, "fastmath", FastMath::CONTRACT);
        }
        Values::from_elem(sum, 1)
    })[0]
}

fn convert(b: &mut Builder, float: Value, to: Type) -> Value {
    let kind = if b.ty(float).bits() < to.bits() {
        arith::EXTF
    } else {
        arith::TRUNCF
    };
    b.cast(kind, float, to)
}
