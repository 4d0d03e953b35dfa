//! The reductions of a loop, as one associative operation on tuples.
//!
//! Threads that have had no iteration need a neutral value. A combiner that we know has one. Any
//! other is paired with a flag that says whether there is a value yet.

use gangplank_frontend::dialects::{arith, gangplank, scf};
use gangplank_frontend::enums::FastMath;
use gangplank_frontend::{
    Attr, Block, Builder, Ir, Mapping, NewOp, Op, Position, Type, Value, Values,
};

use crate::analysis::dims::Dims;
use crate::transforms::combiner::Combiner;
use crate::transforms::predicate::placeholder;

/// On an `arith.addf`: it is the combiner of a loop's only reduction, and nothing else sees its
/// result. It adds its second operand to the terms before that.
pub(super) const CHAIN: &str = "gangplank.chain";

pub(super) struct Reducer {
    parts: Vec<Part>,
}

struct Part {
    ty: Type,
    body: Block,
    known: Option<Combiner>,
    /// Whether it is a float sum from a constant other than -0.0. The sign of a zero that is added
    /// to that doesn't show.
    hides_zero_sign: bool,
}

impl Reducer {
    pub(super) fn of(ir: &Ir, parallel: scf::Parallel) -> Self {
        let part = |(body, initial)| {
            let known = Combiner::of_block(ir, body);
            Part {
                ty: ir.ty(initial),
                body,
                known,
                hides_zero_sign: known == Some(Combiner::AddF) && is_not_minus_zero(ir, initial),
            }
        };
        let combiners = parallel.combiners(ir).into_iter();
        Self {
            parts: combiners.zip(parallel.initial(ir)).map(part).collect(),
        }
    }

    /// Whether tuples of the two can be combined with each other.
    pub(super) fn is_like(&self, ir: &Ir, other: &Self) -> bool {
        let alike = |(a, b): (&Part, &Part)| {
            (a.ty, a.known) == (b.ty, b.known)
                && (a.known.is_some() || are_copies(ir, a.body, b.body))
        };
        self.parts.len() == other.parts.len() && self.parts.iter().zip(&other.parts).all(alike)
    }

    /// Whether a term may be combined twice without changing the result, as in a maximum.
    pub(super) fn is_idempotent(&self) -> bool {
        let is_idempotent = |part: &Part| part.known.is_some_and(Combiner::is_idempotent);
        self.parts.iter().all(is_idempotent)
    }

    pub(super) fn types(&self) -> Vec<Type> {
        let types = |part: &Part| match part.known {
            Some(_) => vec![part.ty],
            None => vec![part.ty, Type::I1],
        };
        self.parts.iter().flat_map(types).collect()
    }

    pub(super) fn neutral(&self, b: &mut Builder) -> Values {
        let mut tuple = Values::new();
        for part in &self.parts {
            match part.known {
                Some(combiner) => tuple.push(combiner.identity(b, part.ty)),
                None => tuple.extend([placeholder(b, part.ty), b.bool(false)]),
            }
        }
        tuple
    }

    /// The tuple for one value per reduction.
    pub(super) fn lift(&self, b: &mut Builder, values: &[Value]) -> Values {
        let mut tuple = Values::new();
        for (part, &value) in self.parts.iter().zip(values) {
            tuple.push(value);
            if part.known.is_none() {
                tuple.push(b.bool(true));
            }
        }
        tuple
    }

    /// The loop's results, without flags, from its initial values and the tuple for all its
    /// iterations.
    pub(super) fn finish(
        &self,
        b: &mut Builder,
        initial: &[Value],
        tuple: &[Value],
        mapping: &mut Mapping,
    ) -> Values {
        let initial = self.lift(b, initial);
        let combined = self.combine(b, &initial, tuple, mapping);
        self.without_flags(combined)
    }

    /// The inverse of [`Self::lift`], for a tuple that at least one iteration has gone into.
    pub(super) fn without_flags(&self, mut tuple: Values) -> Values {
        for (at, part) in self.parts.iter().enumerate() {
            if part.known.is_none() {
                tuple.remove(at + 1);
            }
        }
        tuple
    }

    pub(super) fn combine(
        &self,
        b: &mut Builder,
        lhs: &[Value],
        rhs: &[Value],
        mapping: &mut Mapping,
    ) -> Values {
        let mut tuple = Values::new();
        for part in &self.parts {
            let x = lhs[tuple.len()];
            let y = rhs[tuple.len()];
            if let Some(combiner) = part.known {
                tuple.push(combiner.apply(b, x, y));
                continue;
            }
            let has_x = lhs[tuple.len() + 1];
            let has_y = rhs[tuple.len() + 1];
            let both = b.and(has_x, has_y);
            let either = |b: &mut Builder| Values::from_elem(b.select(has_x, x, y), 1);
            let combined = |b: &mut Builder| b.copy_block(part.body, &[x, y], mapping);
            tuple.extend(b.if_else(both, &[part.ty], combined, either));
            tuple.push(b.or(has_x, has_y));
        }
        tuple
    }

    /// Combines one or more `tuples` pairwise, so that the steps don't all wait for each other.
    pub(super) fn combine_all(
        &self,
        b: &mut Builder,
        mut tuples: Vec<Values>,
        mapping: &mut Mapping,
    ) -> Values {
        while tuples.len() > 1 {
            let combine = |pair: &[Values]| match pair {
                [lhs, rhs] => self.combine(b, lhs, rhs, mapping),
                _ => pair[0].clone(),
            };
            tuples = tuples.chunks(2).map(combine).collect();
        }
        tuples.remove(0)
    }

    /// Combines the tuples of the threads along `dims`.
    pub(super) fn across(
        &self,
        b: &mut Builder,
        dims: Dims,
        tuple: &[Value],
        mapping: &mut Mapping,
    ) -> Values {
        all_reduce(b, dims, tuple, |b, lhs, rhs| {
            let combined = self.combine(b, lhs, rhs, mapping);
            let mut at = 0;
            for part in &self.parts {
                if part.hides_zero_sign {
                    let sum = b.defining_op(combined[at]).expect("it was just added");
                    b.set_attr(sum, "fastmath", FastMath::NSZ);
                }
                at += if part.known.is_some() { 1 } else { 2 };
            }
            combined
        })
    }

    /// Combines the `terms` of one iteration into `tuple`. If a tile has summed its products in a
    /// [chain](CHAIN), that starts from `tuple` instead, so that each addition has a product to be
    /// fused with.
    pub(super) fn accumulate(
        &self,
        b: &mut Builder,
        tuple: &[Value],
        terms: &[Value],
        mapping: &mut Mapping,
    ) -> Values {
        if let ([part], &[term]) = (&self.parts[..], terms)
            && part.known == Some(Combiner::AddF)
            && let Some(first) = first_link(b, term)
        {
            let flags: FastMath = b.get(first, "fastmath").unwrap_or(FastMath::empty());
            let sum = NewOp::new(arith::ADDF).operands(&[tuple[0], b.operand(first, 0)]);
            let sum = sum.attr("fastmath", flags).result(part.ty);
            let sum = b.at(Position::Before(first)).value(sum);
            b.set_operand(first, 0, sum);
            return terms.into();
        }
        let terms = self.lift(b, terms);
        self.combine(b, tuple, &terms, mapping)
    }
}

/// Whether two blocks with the same types of arguments have the same straight code.
fn are_copies(ir: &Ir, one: Block, other: Block) -> bool {
    let mut mapping = Mapping::default();
    let [from, to] = [one, other].map(|block| ir.arguments(block).iter().copied());
    mapping.extend(from, to);
    // Both end in a terminator, so a longer one differs there.
    for (a, b) in ir.ops(one).zip(ir.ops(other)) {
        let types = |op| ir.results(op).map(|result| ir.ty(result));
        let is_copy = ir.kind(a) == ir.kind(b)
            && ir.regions(a).len() == 0
            && ir.attrs(a) == ir.attrs(b)
            && types(a).eq(types(b))
            && mapping.get_all(ir.operands(a))[..] == *ir.operands(b);
        if !is_copy {
            return false;
        }
        mapping.extend(ir.results(a), ir.results(b));
    }
    true
}

/// The start of the [chain](CHAIN) that ends in `sum`.
fn first_link(ir: &Ir, sum: Value) -> Option<Op> {
    let link = |value| {
        let op = ir.defined_by(value, arith::ADDF)?;
        ir.attr(op, CHAIN).map(|_| op)
    };
    std::iter::successors(link(sum), |&op| link(ir.operand(op, 0))).last()
}

fn is_not_minus_zero(ir: &Ir, value: Value) -> bool {
    match (ir.constant(value), ir.ty(value).as_float()) {
        (Some(&Attr::Scalar(bits, _)), Some(format)) => bits != format.encode(-0.0),
        _ => false,
    }
}

/// A `gangplank.all_reduce`, unless there is nothing to combine.
pub(super) fn all_reduce(
    b: &mut Builder,
    dims: Dims,
    tuple: &[Value],
    combine: impl FnOnce(&mut Builder, &[Value], &[Value]) -> Values,
) -> Values {
    if dims.is_empty() || tuple.is_empty() {
        return tuple.into();
    }
    let types = b.types(tuple);
    let op = b.insert(
        NewOp::new(gangplank::ALL_REDUCE)
            .operands(tuple)
            .results(&types)
            .attr("dims", dims.attr())
            .regions(1),
    );
    let (body, arguments) = b.open_region(op, 0, &types.repeat(2));
    let (lhs, rhs) = arguments.split_at(tuple.len());
    let combined = combine(&mut b.at_end(body), lhs, rhs);
    b.at_end(body).statement(gangplank::YIELD, &combined);
    b.results(op).collect()
}
