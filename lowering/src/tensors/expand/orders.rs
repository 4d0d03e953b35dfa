//! Sorts, scans and Fourier transforms. No thread could compute one of their elements by itself in
//! little time, so each is a series of *passes*. A pass is a generated tensor, and the host repeats
//! it with other distances between the elements that it combines.

use gangplank_frontend::dialects::arith;
use gangplank_frontend::enums::{FloatPredicate, IntPredicate};
use gangplank_frontend::{Builder, Ir, Mapping, Op, Type, Value, Values};

use super::{require_equal, require_sizes, stated_or};
use crate::tensors::generate::{Generate, read, size, sizes};
use crate::transforms::combiner::Combiner;

/// The terms that one pass of a scan combines.
const RADIX: i64 = 16;

/// The lines of a tensor along one dimension.
struct Lines {
    op: Op,
    sizes: Values,
    along: usize,
}

impl Lines {
    fn of(b: &mut Builder, op: Op, tensor: Value) -> Self {
        let along: i64 = b.get(op, "dimension").expect("the row requires it");
        Self {
            op,
            sizes: sizes(b, tensor),
            along: along as usize,
        }
    }

    fn length(&self) -> Value {
        self.sizes[self.along]
    }

    /// The position at `place` in the same line.
    fn at(&self, position: &[Value], place: Value) -> Values {
        let mut moved = Values::from(position);
        moved[self.along] = place;
        moved
    }

    /// What tells one line from another.
    fn across(&self, position: &[Value]) -> Vec<Value> {
        [&position[..self.along], &position[self.along + 1..]].concat()
    }

    /// `compute` gets a position, and the place in its line.
    fn generate(
        &self,
        b: &mut Builder,
        element: Type,
        compute: impl FnOnce(&mut Builder, &[Value], Value) -> Value,
    ) -> Value {
        let shape: Vec<_> = self.sizes.iter().map(|&it| b.constant_int(it)).collect();
        let ty = Type::tensor(&shape, element);
        Generate::tensor(b, self.op, &self.sizes, ty, |b, position| {
            compute(b, position, position[self.along])
        })
    }

    /// A result of the op, whose elements `compute` gives.
    fn result(
        &self,
        b: &mut Builder,
        number: usize,
        sizes: &[Value],
        compute: impl FnOnce(&mut Builder, &[Value]) -> Value,
    ) -> Value {
        let ty = b.ty(b.result_at(self.op, number));
        let sizes = stated_or(b, self.op, ty, sizes);
        Generate::tensor(b, self.op, &sizes, ty, compute)
    }

    /// For each place of a sorted line, the place that its element comes from. `precedes` gets two
    /// positions, and is a strict order. Elements that it doesn't tell apart keep their order.
    ///
    /// This is a *bitonic* sort, which merges runs of 1, 2, 4 and so on. Each pass exchanges pairs
    /// that are out of order, so whatever `precedes` says, no element is lost.
    fn sorted(
        &self,
        b: &mut Builder,
        precedes: impl Fn(&mut Builder, &[Value], &[Value]) -> Value,
    ) -> Value {
        let exchange = |b: &mut Builder, order: Value, bits: Value| {
            self.generate(b, Type::I32, |b, position, own| {
                let partner = b.xor(own, bits);
                let exists = b.cmpi(IntPredicate::Ult, partner, self.length());
                let partner = b.select(exists, partner, own);
                let is_low = b.cmpi(IntPredicate::Ult, own, partner);
                let [own, other] = [own, partner].map(|it| read(b, order, &self.at(position, it)));
                let low = b.select(is_low, own, other);
                let high = b.select(is_low, other, own);
                let [first, second] = [low, high].map(|it| self.at(position, b.as_index(it)));
                let is_right = precedes(b, &first, &second);
                let is_wrong = precedes(b, &second, &first);
                let was_later = b.cmpi(IntPredicate::Ugt, low, high);
                let may_swap = b.not(is_right);
                let has_cause = b.or(is_wrong, was_later);
                let swaps = b.and(may_swap, has_cause);
                b.select(swaps, other, own)
            })
        };
        let unsorted = self.generate(b, Type::I32, |b, _, place| {
            b.cast(arith::INDEX_CAST, place, Type::I32)
        });
        let one = b.index(1);
        b.do_while(&[unsorted, one, one], |b, state| {
            let &[order, run, distance] = state else {
                unreachable!("three values are carried")
            };
            // A merge first pairs the elements of two runs from their ends inwards.
            let merged = b.add(run, run);
            let mirror = b.sub(merged, one);
            let is_first = b.cmpi(IntPredicate::Eq, distance, run);
            let bits = b.select(is_first, mirror, distance);
            let order = exchange(b, order, bits);

            let is_last = b.cmpi(IntPredicate::Eq, distance, one);
            let half = b.binary(arith::SHRUI, distance, one);
            let [run, distance] = [run, half].map(|it| b.select(is_last, merged, it));
            let goes_on = b.cmpi(IntPredicate::Ult, run, self.length());
            (goes_on, Values::from(&[order, run, distance][..]))
        })[0]
    }

    /// The element of `source` that `order` puts at `position`.
    fn pick(&self, b: &mut Builder, source: Value, order: Value, position: &[Value]) -> Value {
        let place = read(b, order, position);
        let place = b.as_index(place);
        read(b, source, &self.at(position, place))
    }
}

fn apply_region(b: &mut Builder, op: Op, arguments: &[Value]) -> Value {
    let body = b.body(op);
    b.copy_block(body, arguments, &mut Mapping::default())[0]
}

fn only_compares_floats(ir: &Ir, op: Op) -> bool {
    let kinds: Vec<_> = ir.children(op).map(|inner| ir.kind(inner)).collect();
    matches!(kinds[..], [arith::CMPF, _])
}

/// Whether the region puts the elements of `tensors` at one position strictly before those at
/// another. The region itself may hold for equal ones too.
fn precedes(b: &mut Builder, op: Op, tensors: &[Value], one: &[Value], other: &[Value]) -> Value {
    // A NaN would compare as equal to everything, and so spoil the order of the rest. PyTorch and
    // JAX take it to be the greatest.
    let ranks_nan = only_compares_floats(b, op);
    let mut key = |tensor: Value, position: &[Value]| {
        let element = read(b, tensor, position);
        let ty = b.ty(element);
        if !ranks_nan || !ty.is_float() {
            return element;
        }
        let is_nan = b.cmpf(FloatPredicate::Uno, element, element);
        let infinity = b.float(f64::INFINITY, ty);
        b.select(is_nan, infinity, element)
    };
    let pairs = tensors.iter().map(|&it| [key(it, one), key(it, other)]);
    let pairs: Vec<[Value; 2]> = pairs.collect();
    let reversed: Vec<[Value; 2]> = pairs.iter().map(|&[a, b]| [b, a]).collect();
    let forwards = apply_region(b, op, pairs.as_flattened());
    let backwards = apply_region(b, op, reversed.as_flattened());
    let not_backwards = b.not(backwards);
    b.and(forwards, not_backwards)
}

pub(super) fn sort(b: &mut Builder, op: Op) -> Values {
    let count = b.results(op).len();
    let sources = Values::from(&b.operands(op)[..count]);
    let lines = Lines::of(b, op, sources[0]);
    for &source in &sources[1..] {
        require_sizes(b, op, source, &lines.sizes);
    }
    let order = lines.sorted(b, |b, one, other| precedes(b, op, &sources, one, other));
    let result = |(number, &source): (usize, &Value)| {
        lines.result(b, number, &lines.sizes, |b, position| {
            lines.pick(b, source, order, position)
        })
    };
    sources.iter().enumerate().map(result).collect()
}

/// The start of each sorted line, where the elements that the outputs hold take part too.
pub(super) fn top(b: &mut Builder, op: Op) -> Values {
    let inputs = Values::from(b.operand_group(op, "inputs"));
    let outputs = ["values", "indices"].map(|name| b.named_operand(op, name));
    let mut lines = Lines::of(b, op, inputs[0]);
    let given = lines.length();
    let wanted = size(b, outputs[0], lines.along);
    let kept = lines.at(&lines.sizes, wanted);
    for &input in &inputs {
        require_sizes(b, op, input, &lines.sizes);
    }
    for output in outputs {
        require_sizes(b, op, output, &kept);
    }
    lines.sizes[lines.along] = b.add(given, wanted);

    let [values, indices] = [0, 1].map(|number| {
        let element = b.ty(outputs[number]).element();
        lines.generate(b, element, |b, position, place| {
            let is_input = b.cmpi(IntPredicate::Ult, place, given);
            let of_input = |b: &mut Builder| match inputs.get(number) {
                Some(&input) => read(b, input, position),
                None => b.cast(arith::INDEX_CAST, place, element),
            };
            b.if_value(is_input, element, of_input, |b| {
                let place = b.sub(place, given);
                read(b, outputs[number], &lines.at(position, place))
            })
        })
    });
    let order = lines.sorted(b, |b, one, other| {
        let is_better = precedes(b, op, &[values], one, other);
        let is_worse = precedes(b, op, &[values], other, one);
        let [first, second] = [one, other].map(|position| read(b, indices, position));
        let is_earlier = b.cmpi(IntPredicate::Slt, first, second);
        let is_no_worse = b.not(is_worse);
        let wins_a_tie = b.and(is_no_worse, is_earlier);
        b.or(is_better, wins_a_tie)
    });
    let result = |(number, source)| {
        lines.result(b, number, &kept, |b, position| {
            lines.pick(b, source, order, position)
        })
    };
    let sources = [values, indices].into_iter();
    sources.enumerate().map(result).collect()
}

/// After a pass at some distance, each element is the total of `RADIX` times so many that end at
/// it. That regroups the terms, so a region that may not allow it gets one pass with all of them.
pub(super) fn scan(b: &mut Builder, op: Op) -> Values {
    let &[input, _, first] = b.operands(op) else {
        unreachable!("the verifier counts them")
    };
    let lines = Lines::of(b, op, input);
    let length = lines.length();
    let element = b.ty(input).element();
    let across = lines.across(&lines.sizes);
    require_sizes(b, op, first, &across);
    let [zero, one] = [0, 1].map(|value| b.index(value));

    let is_inclusive = b.get(op, "inclusive") == Some(true);
    let terms = lines.generate(b, element, |b, position, place| {
        if is_inclusive {
            return read(b, input, position);
        }
        let is_first = b.cmpi(IntPredicate::Eq, place, zero);
        let start = |b: &mut Builder| read(b, first, &lines.across(position));
        b.if_value(is_first, element, start, |b| {
            let before = b.sub(place, one);
            read(b, input, &lines.at(position, before))
        })
    });
    let pass = |b: &mut Builder, terms: Value, distance: Value, radix: Value| {
        lines.generate(b, element, |b, position, place| {
            let term = |b: &mut Builder, place| read(b, terms, &lines.at(position, place));
            let earlier = b.binary(arith::DIVUI, place, distance);
            let most = b.sub(radix, one);
            let count = b.binary(arith::MINUI, earlier, most);
            let reach = b.mul(count, distance);
            let start = b.sub(place, reach);
            let first = term(b, start);
            b.for_loop([zero, count, one], &[first], |b, step, total| {
                let steps = b.add(step, one);
                let offset = b.mul(steps, distance);
                let place = b.add(start, offset);
                let next = term(b, place);
                Values::from_elem(apply_region(b, op, &[total[0], next]), 1)
            })[0]
        })
    };
    let is_short = b.constant_int(length).is_some_and(|it| it <= RADIX);
    let totals = if is_short || Combiner::of_block(b, b.body(op)).is_none() {
        pass(b, terms, one, length)
    } else {
        let radix = b.index(RADIX);
        b.do_while(&[terms, one], |b, state| {
            let totals = pass(b, state[0], state[1], radix);
            let distance = b.mul(state[1], radix);
            let goes_on = b.cmpi(IntPredicate::Ult, distance, length);
            (goes_on, Values::from(&[totals, distance][..]))
        })[0]
    };

    let all = lines.result(b, 0, &lines.sizes, |b, position| read(b, totals, position));
    let last = lines.result(b, 1, &across, |b, line| {
        let is_empty = b.cmpi(IntPredicate::Eq, length, zero);
        let of_none = |b: &mut Builder| read(b, first, line);
        b.if_value(is_empty, element, of_none, |b| {
            let mut position = line.to_vec();
            position.insert(lines.along, b.sub(length, one));
            read(b, totals, &position)
        })
    });
    Values::from(&[all, last][..])
}

/// One pass of a transform, whose importer has written out the others. Elements half a run apart
/// make a *butterfly*: the second is turned by a factor, and is then added to the first, and taken
/// from it.
pub(super) fn fourier_stage(b: &mut Builder, op: Op) -> Values {
    let &[stage, cosines, sines, real, imaginary] = b.operands(op) else {
        unreachable!("the verifier counts them")
    };
    let own_sizes = sizes(b, real);
    require_sizes(b, op, imaginary, &own_sizes);
    let one = b.index(1);
    let exponent = b.sub(stage, one);
    let stated = b.binary(arith::SHLI, one, exponent);
    let half = size(b, cosines, 0);
    require_equal(b, op, half, stated);

    let types = b.result_types(op);
    let generate = Generate::create(b, op, &own_sizes, &types, |b, position| {
        let (&place, row) = position.split_last().expect("the verifier wants a rank");
        let turn = b.binary(arith::REMUI, place, half);
        let own_half = b.and(place, half);
        let first = b.sub(place, own_half);
        let second = b.add(first, half);
        let [[ax, ay], [bx, by]] = [first, second]
            .map(|place| [real, imaginary].map(|part| read(b, part, &[row, &[place]].concat())));
        let [cos, sin] = [cosines, sines].map(|table| read(b, table, &[turn]));
        let [xx, yy, xy, yx] = [[cos, bx], [sin, by], [cos, by], [sin, bx]]
            .map(|[lhs, rhs]| b.binary(arith::MULF, lhs, rhs));
        let x = b.binary(arith::SUBF, xx, yy);
        let y = b.binary(arith::ADDF, xy, yx);
        let is_first = b.cmpi(IntPredicate::Eq, place, first);
        let part = |[own, turned]: [Value; 2]| {
            let sum = b.binary(arith::ADDF, own, turned);
            let difference = b.binary(arith::SUBF, own, turned);
            b.select(is_first, sum, difference)
        };
        [[ax, x], [ay, y]].into_iter().map(part).collect()
    });
    b.results(generate.0).collect()
}
