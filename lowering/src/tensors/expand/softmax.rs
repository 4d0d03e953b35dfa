//! `linalg.softmax`, as two reductions and an elementwise op. Fusion makes them one nest again.

use gangplank_frontend::dialects::{arith, bufferization, math};
use gangplank_frontend::{Attr, Builder, NewOp, Op, OpKind, Type, Value};

use super::{buffers, require_equal};
use crate::tensors::generate::{Generate, end_with_reduction, open_parallel, read, sizes};

/// The greatest element of each row, the sum of the exponentials below it, and their quotients.
/// Gives the result, if the op has one.
pub(super) fn expand(b: &mut Builder, op: Op) -> Option<Value> {
    let output = b.named_operand(op, "output");
    let input = buffers::as_tensor(b, b.named_operand(op, "input"));
    let along = b.get::<i64>(op, "dimension").expect("the row requires it") as usize;
    let all_sizes = sizes(b, output);
    for (&one, other) in all_sizes.iter().zip(sizes(b, input)) {
        require_equal(b, op, one, other);
    }
    let row_of = |position: &[Value]| [&position[..along], &position[along + 1..]].concat();
    let element = b.ty(input).element();
    let shape = b.ty(output).shape().expect("it is ranked");
    let ty = Type::tensor(&shape, element);
    let row_type = Type::tensor(&[&shape[..along], &shape[along + 1..]].concat(), element);

    type Term<'a> = &'a dyn Fn(&mut Builder, &[Value]) -> Value;
    let per_row = |b: &mut Builder, kind: OpKind, first: f64, term: Term| {
        Generate::tensor(b, op, &row_of(&all_sizes), row_type, |b, row| {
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
    let greatest = per_row(b, arith::MAXNUMF, f64::NEG_INFINITY, &|b, position| {
        read(b, input, position)
    });
    let power = |b: &mut Builder, position: &[Value]| {
        let own = read(b, input, position);
        let greatest = read(b, greatest, &row_of(position));
        let below = b.binary(arith::SUBF, own, greatest);
        b.unary(math::EXP, below)
    };
    let sums = per_row(b, arith::ADDF, 0.0, &power);
    let result = Generate::tensor(b, op, &all_sizes, ty, |b, position| {
        let own = power(b, position);
        let sum = read(b, sums, &row_of(position));
        b.binary(arith::DIVF, own, sum)
    });
    if b.ty(output).is_tensor() {
        return Some(result);
    }
    let write = NewOp::new(bufferization::MATERIALIZE_IN_DESTINATION).operands(&[result, output]);
    b.insert(write.attr("writable", Attr::Unit));
    None
}
