//! `linalg.softmax`, as two reductions and an elementwise op. Fusion makes them one nest again.

use gangplank_frontend::dialects::{arith, bufferization, math};
use gangplank_frontend::{Attr, Builder, NewOp, Op, OpKind, Type, Value};

use super::{buffers, require_sizes};
use crate::tensors::generate::{Generate, end_with_reduction, open_parallel, read, sizes};

/// What the two reductions of a row start from.
pub(super) struct Start {
    pub(super) greatest: f64,
    pub(super) sum: f64,
}

/// Gives the result, if the op has one.
pub(super) fn expand(b: &mut Builder, op: Op) -> Option<Value> {
    let output = b.named_operand(op, "output");
    let input = buffers::as_tensor(b, b.named_operand(op, "input"));
    let dimension = b.get::<i64>(op, "dimension").expect("the row requires it") as usize;
    let all_sizes = sizes(b, output);
    require_sizes(b, op, input, &all_sizes);
    let start = Start {
        greatest: f64::NEG_INFINITY,
        sum: 0.0,
    };
    let shape = b.ty(output).shape().expect("it is ranked");
    let ty = Type::tensor(&shape, b.ty(input).element());
    let result = along(b, op, input, ty, &all_sizes, dimension, &start);
    if b.ty(output).is_tensor() {
        return Some(result);
    }
    let write = NewOp::new(bufferization::MATERIALIZE_IN_DESTINATION).operands(&[result, output]);
    b.insert(write.attr("writable", Attr::Unit));
    None
}

/// The greatest element of each row, the sum of the exponentials below it, and their quotients.
pub(super) fn along(
    b: &mut Builder,
    op: Op,
    input: Value,
    ty: Type,
    all_sizes: &[Value],
    along: usize,
    start: &Start,
) -> Value {
    let row_of = |position: &[Value]| [&position[..along], &position[along + 1..]].concat();
    let element = ty.element();
    let shape = ty.shape().expect("it is ranked");
    let row_type = Type::tensor(&[&shape[..along], &shape[along + 1..]].concat(), element);

    type Term<'a> = &'a dyn Fn(&mut Builder, &[Value]) -> Value;
    let per_row = |b: &mut Builder, kind: OpKind, first: f64, term: Term| {
        Generate::tensor(b, op, &row_of(all_sizes), row_type, |b, row| {
            let first = b.float(first, element);
            let (parallel, index) = open_parallel(b, &all_sizes[along..=along], &[first]);
            let body = b.body(parallel.0);
            let mut inside = b.at_end(body);
            let term = term(
                &mut inside,
                &[&row[..along], &index, &row[along..]].concat(),
            );
            end_with_reduction(&mut inside, &[term], |b, _, pair| b.op(kind, pair, element));
            b.result(parallel.0)
        })
    };
    let greatest = per_row(b, arith::MAXNUMF, start.greatest, &|b, position| {
        read(b, input, position)
    });
    let power = |b: &mut Builder, position: &[Value]| {
        let own = read(b, input, position);
        let greatest = read(b, greatest, &row_of(position));
        let below = b.binary(arith::SUBF, own, greatest);
        b.unary(math::EXP, below)
    };
    let sums = per_row(b, arith::ADDF, start.sum, &power);
    Generate::tensor(b, op, all_sizes, ty, |b, position| {
        let own = power(b, position);
        let sum = read(b, sums, &row_of(position));
        b.binary(arith::DIVF, own, sum)
    })
}
