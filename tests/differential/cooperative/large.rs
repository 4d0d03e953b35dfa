//! Generates the nests for a GPU's schedules that small sizes don't get: spread tiles, stepping
//! through planes, sweeps, batches of loads and of gathers, evenly divided rows, and matrix units.
//! Tuning's parameters ask for those that a launch would otherwise need millions of iterations for.

mod indirect;

use gangplank_lowering::schedule::parameters::Parameters;

use super::Generator;

/// So many seeds in a row have each kind of nest.
pub const KINDS: u64 = 13;

pub struct Nest {
    pub text: String,
    pub parameters: Parameters,
    pub is_for_units: bool,
    /// If the nest gets the schedule that it is meant for, its IR then has this text so many times.
    pub sign: Option<(&'static str, usize)>,
}

pub fn generate(seed: u64) -> Nest {
    let mut g = Generator::new(seed, &["i32", "i32", "i32", "i64"]);
    let mut parameters = Parameters::default();
    let kind = seed % KINDS;
    let mut sign = None;
    match kind {
        0 | 1 => {
            g.stream(kind as usize + 1);
            parameters.tile = Some([g.draft.pick(&[8, 16, 32]), 1]);
        }
        2 => {
            g.stencil();
            parameters.tile = Some([4, g.draft.pick(&[1, 2])]);
            parameters.strip = g.draft.pick(&[None, Some(4)]);
        }
        3 => {
            g.dot(0);
            parameters.strip = Some(g.draft.pick(&[2, 4]));
        }
        4 => g.dot(1),
        5 => g.passes(&[2048, 3072]),
        6 => g.product(true),
        7 => {
            g.product(true);
            parameters.tile = Some(g.draft.pick(&[[1, 1], [4, 1], [1, 4], [4, 8]]));
            parameters.strip = Some(g.draft.pick(&[8, 16, 32]));
        }
        8 => {
            g.sparse_rows();
            sign = Some(("gangplank.has_neighbours", 4));
        }
        9 => {
            g.histogram();
            sign = Some(("memref.atomic_rmw", 32));
        }
        10 => {
            g.convolution();
            // A sweep has eight rows, where a tile in lockstep has two.
            sign = Some(("vector.store", 8));
        }
        11 => g.passes(&[1800, 1924, 2044, 3000]),
        _ => {
            g.product(false);
            parameters.tile = Some([8, 8]);
            parameters.block = Some([8, 8]);
        }
    }
    Nest {
        text: g.program(),
        parameters,
        is_for_units: matches!(kind, 6 | 7),
        sign,
    }
}

impl Generator {
    /// A few loads and a store, which may be in place or transposed.
    fn stream(&mut self, rank: usize) {
        let all = self.counters(rank);
        self.trips = vec![8; rank];
        self.trips[rank - 1] = self.draft.pick(&[1024, 1032, 2348]);
        if rank == 1 {
            self.trips[0] += self.draft.pick(&[0, 1, 3]);
        }
        let output = self.array_over(&all);
        self.draft.line(Self::parallel_head(&all) + " {");
        let counter = format!("arith.index_cast %i0 : index to {}", self.element);
        let mut value = self.draft.define(counter);
        for _ in 0..self.draft.pick(&[1, 2, 3]) {
            let loaded = match self.draft.rng.u8(..4) {
                0 => self.load(output, &all),
                1 => self.load_new(&all[..1]),
                2 => self.load_new(&all.iter().rev().copied().collect::<Vec<_>>()),
                _ => self.load_new(&all),
            };
            value = self.arith("subi", &loaded, &value, self.element);
        }
        self.store_last(&value, output, &all);
    }

    fn store_last(&mut self, value: &str, array: usize, counters: &[usize]) {
        let place = self.place(array, counters);
        self.draft.line(format!("memref.store {value}, {place} }}"));
    }

    /// A star of seven points, and a few more of the cube around it.
    fn stencil(&mut self) {
        let all = self.counters(3);
        self.trips = [&[3, 16, 37], &[2, 3, 6], &[10, 14, 22]]
            .map(|choices| self.draft.pick(choices))
            .into();
        let sizes: Vec<usize> = self.trips.iter().map(|trips| trips + 2).collect();
        let input = self.array(sizes.clone());
        let output = self.array(sizes);
        self.draft.line(Self::parallel_head(&all) + " {");
        let mut points = vec![[1, 1, 1]];
        for axis in 0..3 {
            points.extend(
                [0, 2].map(|end| std::array::from_fn(|at| if at == axis { end } else { 1 })),
            );
        }
        for _ in 0..self.draft.pick(&[0, 1, 2]) {
            points.push([(); 3].map(|()| self.draft.rng.usize(..3)));
        }
        let mut value = "%one".to_owned();
        for point in points {
            let place = self.shifted_place(input, point);
            let loaded = self.draft.define(format!("memref.load {place}"));
            let op = self.draft.pick(&["subi", "xori"]);
            value = self.arith(op, &loaded, &value, self.element);
        }
        let place = self.shifted_place(output, [1, 1, 1]);
        self.draft.line(format!("memref.store {value}, {place} }}"));
    }

    /// A filter of 3 x 3 or 5 x 5, which may be flipped. Its terms can't be reordered.
    fn convolution(&mut self) {
        let element = self.element;
        let own = self.counters(2);
        let taps = self.counters(2);
        let side = self.draft.pick(&[3, 5]);
        let rows = self.draft.pick(&[24, 29, 43]);
        let columns = self.draft.pick(&[24, 36]) - self.draft.pick(&[0, 0, 2]);
        self.trips = vec![rows, columns, side, side];
        let image = self.array(vec![rows + side - 1, columns.next_multiple_of(4) + 4]);
        let output = self.array(vec![rows, columns.next_multiple_of(4)]);
        let is_flipped = self.draft.chance(40);
        let [size, last] =
            [side, side - 1].map(|it| self.draft.define(format!("arith.constant {it} : index")));
        let zero = self.draft.define("arith.constant 0 : index".into());
        self.draft.line(Self::parallel_head(&own) + " {");
        let mut carried = self.load(output, &own);
        let mut results = Vec::new();
        for tap in &taps {
            let inner = self.draft.name();
            results.push(self.draft.define(format!(
                "scf.for %i{tap} = {zero} to {size} step %c1 \
                 iter_args({inner} = {carried}) -> {element} {{"
            )));
            carried = inner;
        }
        let mut subscripts = self.subscripts(&own);
        for (subscript, tap) in subscripts.iter_mut().zip(&taps) {
            let mut distance = format!("%i{tap}");
            if is_flipped {
                distance = self.arith("subi", &last, &distance, "index");
            }
            *subscript = self.arith("addi", subscript, &distance, "index");
        }
        let filter = self.array_over(&taps);
        let [pixel, weight] = [(image, subscripts.join(", ")), (filter, "%i2, %i3".into())].map(
            |(array, subscripts)| {
                let ty = self.type_of(array);
                self.draft
                    .define(format!("memref.load %a{array}[{subscripts}] : {ty}"))
            },
        );
        let term = self.arith("muli", &pixel, &weight, element);
        let mut value = self.arith("subi", &term, &carried, element);
        for result in results.into_iter().rev() {
            self.draft.line(format!("scf.yield {value} : {element} }}"));
            value = result;
        }
        self.store_last(&value, output, &own);
    }

    fn shifted_place(&mut self, array: usize, shifts: [usize; 3]) -> String {
        let mut subscripts = self.subscripts(&[0, 1, 2]);
        for (subscript, shift) in subscripts.iter_mut().zip(shifts) {
            if shift > 0 {
                *subscript = self.arith("addi", subscript, &format!("%c{shift}"), "index");
            }
        }
        format!(
            "%a{array}[{}] : {}",
            subscripts.join(", "),
            self.type_of(array)
        )
    }

    /// A whole number from -3 to 4, which any float type holds.
    fn small_float(&mut self, value: &str, ty: &str) -> String {
        let element = self.element;
        let [seven, three] = [7, 3].map(|it| {
            self.draft
                .define(format!("arith.constant {it} : {element}"))
        });
        let low = self.arith("andi", value, &seven, element);
        let small = self.arith("subi", &low, &three, element);
        self.draft
            .define(format!("arith.sitofp {small} : {element} to {ty}"))
    }

    /// Sums products of floats, over all of a vector, or over each row or column of a matrix.
    fn dot(&mut self, outer_rank: usize) {
        let element = self.element;
        let outer = self.counters(outer_rank);
        let along = self.counters(1);
        self.trips = vec![4; outer_rank + 1];
        self.trips[outer_rank] = self.draft.pick(&[4096, 5000, 7180]);
        let mut all = [&outer[..], &along].concat();
        if self.draft.chance(50) {
            all.reverse();
        }
        if outer_rank > 0 {
            self.draft.line(Self::parallel_head(&outer) + " {");
        }
        let start = self.draft.pick(&["0.0", "-0.0", "5.0"]);
        let start = self.draft.define(format!("arith.constant {start} : f32"));
        let head = Self::parallel_head(&along);
        let sum = self
            .draft
            .define(format!("{head} init ({start}) -> f32 {{"));
        let [lhs, rhs] = [(); 2].map(|()| {
            let loaded = self.load_new(&all);
            self.small_float(&loaded, "f32")
        });
        self.draft.line(format!(
            "%term = arith.mulf {lhs}, {rhs} fastmath<contract> : f32
             scf.reduce(%term : f32) {{ ^bb0(%lhs: f32, %rhs: f32):
               %both = arith.addf %lhs, %rhs fastmath<contract> : f32
               scf.reduce.return %both : f32 }} }}"
        ));
        let whole = self
            .draft
            .define(format!("arith.fptosi {sum} : f32 to {element}"));
        let output = self.array_over(&outer);
        let place = self.place(output, &outer);
        self.draft.line(format!("memref.store {whole}, {place}"));
        self.draft.line("}".repeat(outer_rank));
    }

    /// Sums products of `f16`s in `f32`, in any order. They are so small that all orders agree.
    pub(super) fn sum_for_units(
        &mut self,
        sides: &[Vec<usize>; 2],
        step: usize,
        from: &str,
    ) -> String {
        let element = self.element;
        let start = self.small_float(from, "f32");
        let sum = self.draft.define(format!(
            "scf.for %i{step} = %lower to %n{step} step %c1 iter_args(%so_far = {start}) -> f32 {{"
        ));
        let [lhs, rhs] = sides.each_ref().map(|side| {
            let operand = self.operand(side, &[step]);
            let half = self.small_float(&operand, "f16");
            self.draft.define(format!("arith.extf {half} : f16 to f32"))
        });
        self.draft.line(format!(
            "%product = arith.mulf {lhs}, {rhs} : f32
             %next = arith.addf %so_far, %product fastmath<reassoc> : f32
             scf.yield %next : f32 }}"
        ));
        self.draft
            .define(format!("arith.fptosi {sum} : f32 to {element}"))
    }
}
