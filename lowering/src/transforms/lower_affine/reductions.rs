//! The results of an `affine.parallel`, as reductions of an `scf.parallel`.

use gangplank_frontend::dialects::{affine, memref, scf};
use gangplank_frontend::enums::{AtomicRmwKind, FromAttr};
use gangplank_frontend::{Builder, Ir, NewOp, Op, Position, Result, Type, Value, ValueDef, Values};

use crate::transforms::combiner::Combiner;

/// How one result comes about.
#[derive(Clone, Copy)]
enum Outcome {
    Combined(Combiner),
    /// An `assign` of this value from outside the loop.
    Invariant(Value),
    /// Any iteration's value would do for an `assign`. That of the last is what running in order
    /// gives.
    Last {
        cell: Value,
    },
}

pub(super) struct Reductions(Vec<(Outcome, Type)>);

impl Reductions {
    /// `b` builds before the loop `op`.
    pub(super) fn of(b: &mut Builder, op: Op) -> Result<Self> {
        let mut outcomes = Vec::new();
        for (number, result) in b.results(op).enumerate() {
            let ty = b.ty(result);
            let assigned = assigned(b, result);
            let outcome = match combiner(b, op, number) {
                Some(combiner) => Outcome::Combined(combiner),
                None if !b.is_defined_inside(assigned, op) && assigned != result => {
                    Outcome::Invariant(assigned)
                }
                None if ty.to_scalar(64).is_some() => {
                    let alloc = NewOp::new(memref::ALLOC).groups(&[]);
                    let cell = b.value(alloc.result(Type::memref(&[], ty, None)));
                    Outcome::Last { cell }
                }
                None => {
                    let error = b.op_error(
                        op,
                        format_args!("can't 'assign' a `{ty}` that an iteration makes"),
                    );
                    return Err(error.with_help("yield a number, or a value from outside the loop"));
                }
            };
            outcomes.push((outcome, ty));
        }
        Ok(Self(outcomes))
    }

    pub(super) fn initial_values(&self, b: &mut Builder) -> Values {
        let initial = |&(outcome, ty): &(Outcome, Type)| match outcome {
            Outcome::Combined(combiner) => Some(combiner.identity(b, ty.signless())),
            _ => None,
        };
        self.0.iter().filter_map(initial).collect()
    }

    /// Ends the body of `parallel` with an `scf.reduce` instead of its yield, and gives the old
    /// loop's results.
    pub(super) fn finish(&self, b: &mut Builder, parallel: Op) -> Values {
        let terminator = b.terminator(b.body(parallel));
        let yielded = Values::from(b.operands(terminator));
        let mut reduced = b.results(parallel);
        let mut combined = Vec::new();
        let mut results = Values::new();
        for (&(outcome, ty), value) in self.0.iter().zip(yielded) {
            let inside = &mut b.at(Position::Before(terminator));
            results.push(match outcome {
                Outcome::Combined(combiner) => {
                    combined.push((combiner, inside.with_signedness(value, ty.signless())));
                    b.with_signedness(reduced.next().expect("each combiner has a result"), ty)
                }
                Outcome::Invariant(value) => value,
                Outcome::Last { cell } => {
                    let is_last = inside.is_last_iteration(scf::Parallel(parallel));
                    inside.when(is_last, |b| _ = b.store(value, cell, &[]));
                    let last = b.load(cell, &[]);
                    b.statement(memref::DEALLOC, &[cell]);
                    last
                }
            });
        }
        reduce(&mut Builder::before(b, terminator), &combined);
        b.erase(terminator);
        results
    }
}

/// How result `number` of the loop is combined, unless it is only assigned.
fn combiner(ir: &Ir, parallel: Op, number: usize) -> Option<Combiner> {
    let kind = ir.attr(parallel, "reductions")?.as_array()?.get(number)?;
    Combiner::of_op(AtomicRmwKind::from_attr(kind)?.scalar_op()?)
}

/// What `value` is, through any loops that only `assign` it.
fn assigned(ir: &Ir, value: Value) -> Value {
    match ir.def(value) {
        ValueDef::Result(op, number)
            if ir.kind(op) == affine::PARALLEL && combiner(ir, op, number as usize).is_none() =>
        {
            let inner = assigned(ir, ir.yielded(ir.body(op))[number as usize]);
            if ir.is_defined_inside(inner, op) {
                value
            } else {
                inner
            }
        }
        _ => value,
    }
}

fn reduce(b: &mut Builder, combined: &[(Combiner, Value)]) {
    let values: Values = combined.iter().map(|pair| pair.1).collect();
    let reduce = b.insert(
        NewOp::new(scf::REDUCE)
            .operands(&values)
            .regions(values.len()),
    );
    for (number, &(combiner, value)) in combined.iter().enumerate() {
        let ty = b.ty(value);
        let (block, arguments) = b.open_region(reduce, number, &[ty, ty]);
        let mut b = b.at_end(block);
        let both = combiner.apply(&mut b, arguments[0], arguments[1]);
        b.statement(scf::REDUCE_RETURN, &[both]);
    }
}
