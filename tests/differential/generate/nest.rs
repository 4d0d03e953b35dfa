//! Parallel loops, their reductions, and the code between them.

use super::memory::{Array, INTEGER_COMBINERS};
use super::text::{Value, defining, list, parameters, typed};
use super::{Generator, Unit};
use crate::types::Scalar::*;
use crate::types::Type;

/// From the innermost outwards.
pub const DIMS: [&str; 6] = [
    "thread_x", "thread_y", "thread_z", "block_x", "block_y", "block_z",
];
const TRIP_COUNTS: [usize; 13] = [0, 1, 2, 3, 3, 5, 5, 7, 13, 17, 37, 67, 257];
/// The iterations of a loop and of all those around it.
const MOST_UNITS: usize = 400;

struct Range {
    start: Value,
    end: Value,
    step: Value,
    most_trips: usize,
    counts_from_zero: bool,
}

impl Generator<'_> {
    pub(super) fn nest_statement(&mut self) {
        let may_nest = self.scope.depth < 6;
        match self.rng.u32(..100) {
            0..32 if may_nest => self.parallel_loop(None),
            32..44 if may_nest => self.shared_array(),
            44..60 if may_nest => self.control_flow(),
            60..72 => self.count_visit(),
            72..80 => self.memory_op(),
            80..88 => self.atomic(),
            _ => {
                let op = self.pick_word(INTEGER_COMBINERS);
                let ty = self.theme[0];
                let a = self.value(ty);
                let b = self.value(ty);
                let result = self.arith(op, a, b);
                self.keep(result);
            }
        }
    }

    /// A plain update of the unit's own element, which shows code that runs twice or not at all.
    fn count_visit(&mut self) {
        let array = self.own_output(self.theme[0], 1);
        let any = self.value(self.theme[0]);
        let old = self.load(&array, None);
        let odd = self.with_number("ori", any, 1.0);
        let new = self.arith("addi", old, odd);
        self.store(new, &array, None);
    }

    /// An array that one loop fills, for the code and loops after it to read.
    fn shared_array(&mut self) {
        let element = self.scalar_type();
        let len = self.trip_count(1).max(1);
        let array = if self.chance(70) {
            self.private_array(element, len)
        } else {
            self.own_output(element, len)
        };
        self.parallel_loop(Some(&array));
        self.scope.arrays.push(array.clone());
        let at = self.below(len);
        let read = self.load(&array, Some(at));
        self.keep(read);
        if self.chance(60) {
            self.parallel_loop(None);
        }
    }

    fn trip_count(&mut self, beside: usize) -> usize {
        let room = MOST_UNITS / (self.unit().count * beside);
        self.pick(&TRIP_COUNTS[..TRIP_COUNTS.partition_point(|&trips| trips <= room)])
    }

    fn range(&mut self, most_trips: usize, is_full: bool) -> Range {
        let trips = if is_full || self.chance(60) {
            self.index(most_trips)
        } else {
            self.below(most_trips + 1)
        };
        if self.chance(55) {
            return Range {
                start: self.index(0),
                end: trips,
                step: self.index(1),
                most_trips,
                counts_from_zero: true,
            };
        }
        let start = match self.pick(&[0i64, 1, -7, 0x7fff_fffd, 0xffff_fffe, -(1 << 40)]) {
            0 => self.below(9),
            start => self.constant(Index.into(), &[start as u64]),
        };
        // The last step may overshoot the end.
        let slack = self.below(3);
        let step = self.linear(slack, 1, 1);
        let overshoots = self.chance(50);
        let span = self.arith("muli", trips, step);
        let span = if overshoots {
            self.arith("subi", span, slack)
        } else {
            span
        };
        Range {
            start,
            end: self.arith("addi", start, span),
            step,
            most_trips,
            counts_from_zero: false,
        }
    }

    /// The attribute of a loop, and how many dimensions it leaves for loops inside it.
    fn dims(&mut self) -> (String, usize) {
        let free = self.scope.free_dims;
        if !self.chance(self.mapped_percent.unwrap_or(0)) {
            return (String::new(), free);
        }
        let lowest = self.rng.usize(..=free);
        let dims: Vec<usize> = (lowest..free)
            .rev()
            .filter(|&dim| dim == lowest || self.chance(35))
            .collect();
        let names = if dims.is_empty() {
            "sequential".into()
        } else {
            list(dims.iter().map(|&dim| DIMS[dim]))
        };
        let is_written = !self.is_upstream();
        (
            if is_written {
                format!(" {{acc.par_dims = #acc<par_dims[{names}]>}}")
            } else {
                String::new()
            },
            lowest,
        )
    }

    /// With `filled`, it has one iteration for each element of that array, and writes it.
    pub(super) fn parallel_loop(&mut self, filled: Option<&Array>) {
        let mut ranges = Vec::new();
        let mut trips = 1;
        for _ in 0..if filled.is_some() {
            1
        } else {
            self.pick(&[1, 1, 1, 1, 2, 2, 3])
        } {
            let most = filled.map_or_else(|| self.trip_count(trips), |array| array.len);
            ranges.push(self.range(most, filled.is_some()));
            trips *= most.max(1);
        }
        let reductions: Vec<_> = (0..self.pick(&[0, 0, 1, 1, 2]))
            .map(|_| self.reduction())
            .collect();
        let types: Vec<Type> = reductions.iter().map(|reduction| reduction.0).collect();
        let initial: Vec<_> = reductions
            .iter()
            .map(|&reduction| self.contribution(reduction))
            .collect();
        let counters = self.names(&vec![Index.into(); ranges.len()]);
        let results = self.names(&types);
        let (attribute, free_dims) = self.dims();

        let [starts, ends, steps] =
            [0, 1, 2].map(|part| list(ranges.iter().map(|r| [r.start, r.end, r.step][part])));
        let init = if types.is_empty() {
            String::new()
        } else {
            format!("init ({}) -> ({}) ", list(initial), list(&types))
        };
        let head = format!(
            "scf.parallel ({}) = ({starts}) to ({ends}) step ({steps}) {init}{{",
            list(&counters)
        );
        self.line(defining(&results) + &head);
        let body = |g: &mut Self| {
            let number = g.enter(&ranges, &counters);
            g.scope.free_dims = free_dims;
            g.statements(2);
            match filled {
                Some(array) => {
                    let value = g.value(array.element);
                    g.store(value, array, Some(number));
                }
                None if reductions.is_empty() => g.count_visit(),
                None => {}
            }
            reductions
                .iter()
                .map(|&reduction| g.contribution(reduction))
                .collect::<Vec<_>>()
        };
        self.scoped(body, |g, values| g.reduce(&reductions, &values));
        self.line(format!("}}{attribute}"));
        results.into_iter().for_each(|result| self.keep(result));
    }

    /// Makes the iteration the unit, and gives its number along the last range.
    fn enter(&mut self, ranges: &[Range], counters: &[Value]) -> Value {
        let Unit { mut id, mut count } = self.unit();
        let mut number = id;
        for (range, &counter) in ranges.iter().zip(counters) {
            number = counter;
            if !range.counts_from_zero {
                let distance = self.arith("subi", counter, range.start);
                number = self.arith("divui", distance, range.step);
            }
            let first = self.linear(id, range.most_trips, 0);
            (id, count) = (
                self.arith("addi", first, number),
                count * range.most_trips.max(1),
            );
        }
        self.scope.unit = Some(Unit { id, count });
        self.scope.values.extend(counters);
        self.scope
            .arrays
            .iter_mut()
            .for_each(|array| array.is_owned = false);
        let own = match self.rng.choice(self.scope.arrays.clone()) {
            Some(array) => {
                let next = self.linear(number, 1, 1);
                let at = self.with_number("remui", next, array.len as f64);
                self.load(&array, Some(at))
            }
            None => self.input(self.theme[0].into()),
        };
        self.scope.values.push(own);
        number
    }

    /// A type and a combiner that is associative and commutative on it.
    fn reduction(&mut self) -> (Type, &'static str) {
        let ty = self.scalar_type();
        let combiners = match ty {
            F32 | F64 => "addf addf maximumf minimumf",
            F16 | Bf16 => "maximumf minimumf",
            _ if self.chance(30) => "compare_and_select sum_and_product sum_and_one",
            _ => INTEGER_COMBINERS,
        };
        (ty.into(), self.pick_word(combiners))
    }

    fn contribution(&mut self, (ty, combiner): (Type, &str)) -> Value {
        let value = if combiner == "addf" {
            self.small_whole(ty)
        } else {
            self.value(ty)
        };
        // A product of many even numbers is zero, whichever are left out.
        if combiner == "muli" {
            self.with_number("ori", value, 1.0)
        } else {
            value
        }
    }

    fn reduce(&mut self, reductions: &[(Type, &str)], values: &[Value]) {
        for (number, &(ty, combiner)) in reductions.iter().enumerate() {
            let a = self.name(ty);
            let b = self.name(ty);
            let head = if number == 0 {
                format!("scf.reduce({})", typed(values))
            } else {
                ",".into()
            };
            self.line(format!("{head} {{ ^bb0({}):", parameters(&[a, b])));
            self.indent += 1;
            let combined = match combiner {
                "compare_and_select" => {
                    let is_greater = self.compare("sgt", a, b);
                    self.select(is_greater, a, b)
                }
                "sum_and_product" | "sum_and_one" => {
                    let extra = if combiner == "sum_and_one" {
                        self.number(ty, 1.0)
                    } else {
                        self.arith("muli", a, b)
                    };
                    let sum = self.arith("addi", a, b);
                    self.arith("addi", sum, extra)
                }
                _ => self.arith(combiner, a, b),
            };
            self.line(format!("scf.reduce.return {combined} : {ty}"));
            self.indent -= 1;
            self.line("}");
        }
    }
}
