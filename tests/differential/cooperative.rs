//! Generates the nests in which a GPU's schedule has the threads of a block work together: products
//! of every layout, with arithmetic before and after, and several passes over a row. All arithmetic
//! is exact.

pub mod large;

use fastrand::Rng;

use crate::draft::Draft;

const ROUND_TRIPS: [usize; 6] = [4, 8, 16, 32, 36, 72];
const RAGGED_TRIPS: [usize; 8] = [1, 2, 3, 5, 17, 33, 35, 70];
const ROW_LENGTHS: [usize; 9] = [33, 64, 100, 197, 512, 515, 768, 1028, 4096];
const MOST_ITERATIONS: usize = 60_000;

struct Generator {
    draft: Draft,
    element: &'static str,
    is_static: bool,
    /// The first value of every loop, which subscripts take off again, as Fortran's do.
    lower: usize,
    /// The trip count of each counter.
    trips: Vec<usize>,
    /// The sizes of each array, and the array whose memory it has.
    arrays: Vec<(Vec<usize>, usize)>,
}

/// A program that prints a checksum of each array.
pub fn generate(seed: u64) -> String {
    let mut g = Generator::new(seed, &["i32", "i32", "i32", "i64", "i16"]);
    if seed % 4 == 1 {
        g.passes(&ROW_LENGTHS);
    } else {
        g.product(false);
    }
    g.program()
}

impl Generator {
    fn new(seed: u64, elements: &[&'static str]) -> Self {
        let mut rng = Rng::with_seed(seed);
        Self {
            element: rng.choice(elements).unwrap(),
            is_static: rng.u8(..3) == 0,
            lower: rng.choice([0, 0, 1]).unwrap(),
            draft: Draft::new(rng),
            trips: Vec::new(),
            arrays: Vec::new(),
        }
    }

    fn arith(&mut self, op: &str, lhs: &str, rhs: &str, ty: &str) -> String {
        self.draft.define(format!("arith.{op} {lhs}, {rhs} : {ty}"))
    }

    fn counters(&mut self, count: usize) -> Vec<usize> {
        self.trips.extend(vec![1; count]);
        (self.trips.len() - count..self.trips.len()).collect()
    }

    fn array(&mut self, sizes: Vec<usize>) -> usize {
        self.arrays.push((sizes, self.arrays.len()));
        self.arrays.len() - 1
    }

    fn array_over(&mut self, counters: &[usize]) -> usize {
        self.array(counters.iter().map(|&it| self.trips[it]).collect())
    }

    fn type_of(&self, array: usize) -> String {
        let size = |size: &usize| {
            if self.is_static {
                format!("{size}x")
            } else {
                "?x".into()
            }
        };
        let sizes: String = self.arrays[array].0.iter().map(size).collect();
        format!("memref<{sizes}{}>", self.element)
    }

    fn subscripts(&mut self, counters: &[usize]) -> Vec<String> {
        let subscript = |it| self.arith("subi", &format!("%i{it}"), "%lower", "index");
        counters.iter().map(subscript).collect()
    }

    fn place(&mut self, array: usize, counters: &[usize]) -> String {
        let subscripts = self.subscripts(counters).join(", ");
        format!("%a{array}[{subscripts}] : {}", self.type_of(array))
    }

    fn load(&mut self, array: usize, counters: &[usize]) -> String {
        let place = self.place(array, counters);
        self.draft.define(format!("memref.load {place}"))
    }

    fn load_new(&mut self, counters: &[usize]) -> String {
        let array = self.array_over(counters);
        self.load(array, counters)
    }

    fn parallel_head(counters: &[usize]) -> String {
        let list =
            |text: fn(&usize) -> String| counters.iter().map(text).collect::<Vec<_>>().join(", ");
        format!(
            "scf.parallel ({}) = ({}) to ({}) step ({})",
            list(|it| format!("%i{it}")),
            list(|_| "%lower".into()),
            list(|it| format!("%n{it}")),
            list(|_| "%c1".into())
        )
    }

    /// Without `rows`, it is a matrix times a vector. One that is `for_units` has a single sum, of
    /// the kind that matrix units take.
    fn product(&mut self, for_units: bool) {
        let mut counts = [
            &[0, 0, 1][..],
            &[0, 1, 1, 1, 2],
            &[1, 1, 2],
            &[1, 1, 1, 2, 3],
        ];
        if for_units {
            counts[1] = &[1, 1, 2];
            counts[3] = &[1];
        }
        let [batch, rows, columns, steps] = counts.map(|counts| {
            let count = self.draft.pick(counts);
            self.counters(count)
        });
        let is_round = self.draft.chance(60);
        let mut room = MOST_ITERATIONS;
        let mut order: Vec<usize> = (0..self.trips.len()).rev().collect();
        order.sort_by_key(|it| {
            ![&steps, &columns, &rows]
                .iter()
                .any(|all| all.last() == Some(it))
        });
        for counter in order {
            let is_round = is_round || self.draft.chance(30);
            let choices = if is_round {
                &ROUND_TRIPS[..]
            } else {
                &RAGGED_TRIPS
            };
            let skipped = if for_units
                && [&rows, &columns]
                    .iter()
                    .any(|it| it.last() == Some(&counter))
            {
                choices.iter().filter(|&&trips| trips < 16).count()
            } else if steps.last() == Some(&counter) && steps.len() == 1 {
                3
            } else {
                0
            };
            let fitting = choices[skipped..].iter().filter(|&&trips| trips <= room);
            let fitting: Vec<usize> = fitting.copied().collect();
            self.trips[counter] = self.draft.rng.choice(fitting).unwrap_or(2);
            room = (room / self.trips[counter]).max(1);
        }
        if self.draft.chance(3) {
            self.trips[steps[0]] = 0;
        }

        let element = self.element;
        let parallel = [&batch[..], &rows, &columns].concat();
        let mut own = parallel.clone();
        if self.draft.chance(15) {
            self.draft.rng.shuffle(&mut own);
        }
        let output = self.array_over(&own);
        self.draft.line(Self::parallel_head(&parallel) + " {");
        let mut value = self.load(output, &own);
        let sides = [&rows, &columns].map(|side| [&batch[..], side].concat());
        if for_units {
            value = self.sum_for_units(&sides, steps[0], &value);
        } else {
            for _ in 0..self.draft.pick(&[1, 1, 1, 2]) {
                value = self.contraction(&sides, &steps, &value);
            }
        }
        if self.draft.chance(50) {
            let bias = self.load_new(&columns);
            value = self.arith("maxsi", &value, &bias, element);
            let residual = self.load_new(&own);
            value = self.arith("addi", &value, &residual, element);
        }
        let place = self.place(output, &own);
        self.draft.line(format!("memref.store {value}, {place} }}"));
    }

    /// Sums products in the elements' type, or products of small numbers in a float type.
    fn contraction(&mut self, sides: &[Vec<usize>; 2], steps: &[usize], from: &str) -> String {
        let element = self.element;
        let ty = self
            .draft
            .pick(&[element, element, element, "f32", "f16", "f64"]);
        let mut carried = from.to_owned();
        if ty != element {
            carried = self.draft.define(format!("arith.constant 0.0 : {ty}"));
        }
        let mut results = Vec::new();
        for step in steps {
            let inner = self.draft.name();
            results.push(self.draft.define(format!(
                "scf.for %i{step} = %lower to %n{step} step %c1 \
                 iter_args({inner} = {carried}) -> {ty} {{"
            )));
            carried = inner;
        }
        let [lhs, rhs] = [0, 1].map(|side| {
            let operand = self.operand(&sides[side], steps);
            if ty == element {
                return operand;
            }
            let small = self.arith("andi", &operand, "%one", element);
            self.draft
                .define(format!("arith.sitofp {small} : {element} to {ty}"))
        });
        // A difference can't be reordered, and so stays a sequential loop.
        let [times, minus] = if ty == element {
            ["muli", "subi"]
        } else {
            ["mulf", "subf"]
        };
        let mut term = self.arith(times, &lhs, &rhs, ty);
        if ty == element && self.draft.chance(15) {
            let counter = format!("arith.index_cast %i{} : index to {ty}", steps[0]);
            let counter = self.draft.define(counter);
            term = self.arith("xori", &term, &counter, ty);
        }
        let mut value = self.arith(minus, &term, &carried, ty);
        for result in results.into_iter().rev() {
            self.draft.line(format!("scf.yield {value} : {ty} }}"));
            value = result;
        }
        if ty == element {
            return value;
        }
        let whole = self
            .draft
            .define(format!("arith.fptosi {value} : {ty} to {element}"));
        self.arith("addi", &whole, from, element)
    }

    /// An element of a new array, which may be transposed, scaled, or a padded window.
    fn operand(&mut self, side: &[usize], steps: &[usize]) -> String {
        let element = self.element;
        if !side.is_empty() && self.draft.chance(25) {
            return self.window(side, steps);
        }
        let mut counters = if self.draft.chance(50) {
            [side, steps]
        } else {
            [steps, side]
        }
        .concat();
        if self.draft.chance(15) {
            self.draft.rng.shuffle(&mut counters);
        }
        let value = self.load_new(&counters);
        if side.is_empty() || !self.draft.chance(25) {
            return value;
        }
        let along = self.draft.pick(&[side, steps]);
        let scale = self.load_new(along);
        self.arith("muli", &value, &scale, element)
    }

    /// The last step slides along the last counter of the side, and reads 1 outside the array.
    fn window(&mut self, side: &[usize], steps: &[usize]) -> String {
        let element = self.element;
        let (&slide, others) = steps.split_last().unwrap();
        let counters = [others, side].concat();
        let array = self.array_over(&counters);
        let mut subscripts = self.subscripts(&counters);
        let last = subscripts.last_mut().unwrap();
        let moved = self.arith("addi", last, &format!("%i{slide}"), "index");
        *last = self.arith("subi", &moved, "%c2", "index");
        let size = format!("%n{}", side[side.len() - 1]);
        let size = self.arith("subi", &size, "%lower", "index");
        let is_inside = self
            .draft
            .define(format!("arith.cmpi ult, {last}, {size} : index"));
        let place = format!(
            "%a{array}[{}] : {}",
            subscripts.join(", "),
            self.type_of(array)
        );
        let value = self
            .draft
            .define(format!("scf.if {is_inside} -> {element} {{"));
        let loaded = self.draft.define(format!("memref.load {place}"));
        self.draft.line(format!(
            "scf.yield {loaded} : {element} }} else {{ scf.yield %one : {element} }}"
        ));
        value
    }

    /// Passes over a row, each of which may read what those before it have stored or reduced.
    fn passes(&mut self, lengths: &[usize]) {
        let element = self.element;
        let row = self.counters(1);
        let rank = self.draft.pick(&[1, 1, 1, 2]);
        let along = self.counters(rank);
        self.trips = vec![3; 1 + rank];
        self.trips[rank] = self.draft.pick(lengths);
        let all = [&row[..], &along].concat();
        let input = self.array_over(&all);
        let output = self.array_over(&all);
        if self.draft.chance(15) {
            self.arrays[output].1 = input;
        }
        self.draft.line(Self::parallel_head(&row) + " {");
        let mut known = self.load_new(&row);
        let passes = self.draft.pick(&[2, 3, 3, 4]);
        for pass in 1..=passes {
            let reduces = pass < passes && self.draft.chance(80);
            let stores = !reduces || self.draft.chance(30);
            let head = Self::parallel_head(&along);
            let result = if reduces {
                self.draft
                    .define(format!("{head} init ({known}) -> {element} {{"))
            } else {
                self.draft.line(head + " {");
                known.clone()
            };
            let loaded = self.load(input, &all);
            let mut value = self.arith("muli", &loaded, &known, element);
            let more = match self.draft.rng.u8(..6) {
                0 => self.load_new(&along),
                1 | 2 => self.load(output, &all),
                // Another thread may have stored this one.
                3 if !stores => self.load_first_column(output, &all),
                _ => loaded,
            };
            value = self.arith("subi", &value, &more, element);
            if stores {
                self.store_sometimes(&value, output, &all);
            }
            if reduces {
                self.close_reduction(&value);
            } else {
                self.draft.line("}");
            }
            known = result;
            if self.draft.chance(25) {
                let array = self.array_over(&row);
                let place = self.place(array, &row);
                self.draft.line(format!("memref.store {known}, {place}"));
            }
        }
        self.draft.line("}");
    }

    fn load_first_column(&mut self, array: usize, counters: &[usize]) -> String {
        let subscripts = self.subscripts(&counters[..counters.len() - 1]).join(", ");
        let ty = self.type_of(array);
        self.draft
            .define(format!("memref.load %a{array}[{subscripts}, %c2] : {ty}"))
    }

    fn store_sometimes(&mut self, value: &str, array: usize, counters: &[usize]) {
        let place = self.place(array, counters);
        if self.draft.chance(85) {
            return self.draft.line(format!("memref.store {value}, {place}"));
        }
        let holds = self
            .draft
            .define(format!("arith.cmpi ne, %i{}, %c2 : index", counters[1]));
        self.draft.line(format!(
            "scf.if {holds} {{ memref.store {value}, {place} }}"
        ));
    }

    fn close_reduction(&mut self, term: &str) {
        let element = self.element;
        let [lhs, rhs] = [self.draft.name(), self.draft.name()];
        self.draft.line(format!(
            "scf.reduce({term} : {element}) {{ ^bb0({lhs}: {element}, {rhs}: {element}):"
        ));
        let op = self.draft.pick(&["addi", "addi", "xori", "maxsi"]);
        let mut both = self.arith(op, &lhs, &rhs, element);
        // The compiler doesn't know this combiner, nor so its identity.
        if op == "addi" && self.draft.chance(30) {
            both = self.arith("addi", &both, "%one", element);
        }
        self.draft
            .line(format!("scf.reduce.return {both} : {element} }} }}"));
    }

    fn program(mut self) -> String {
        let element = self.element;
        let nest = std::mem::take(&mut self.draft.body);
        let mut constants = format!(
            "  %c1 = arith.constant 1 : index\n  %c2 = arith.constant 2 : index\n  \
             %one = arith.constant 1 : {element}\n  %lower = arith.constant {} : index\n",
            self.lower
        );
        // The name, type and value of each argument.
        let mut arguments = Vec::new();
        for (counter, trips) in self.trips.clone().into_iter().enumerate() {
            let upper = format!("arith.constant {} : index", self.lower + trips);
            if self.is_static {
                constants += &format!("  %n{counter} = {upper}\n");
            } else {
                arguments.push([
                    format!("%n{counter}"),
                    "index".into(),
                    self.draft.define(upper),
                ]);
            }
        }
        let mut checksums = String::new();
        let flat = format!("memref<?x{element}>");
        for (array, (sizes, owner)) in self.arrays.clone().into_iter().enumerate() {
            if owner == array {
                let len: usize = sizes.iter().product();
                let [len, seed] = [len, array]
                    .map(|it| self.draft.define(format!("arith.constant {it} : index")));
                self.draft.line(format!(
                    "%m{array} = func.call @filled({len}, {seed}) : (index, index) -> {flat}"
                ));
                checksums += &format!("  func.call @checksum(%m{array}) : ({flat}) -> ()\n");
            }
            let stride = |at: usize| sizes[at + 1..].iter().product::<usize>();
            let strides: Vec<usize> = (0..sizes.len()).map(stride).collect();
            let shape: String = sizes.iter().map(|size| format!("{size}x")).collect();
            let exact = format!("memref<{shape}{element}>");
            let view = self.draft.define(format!(
                "memref.reinterpret_cast %m{owner} to offset: [0], sizes: {sizes:?}, \
                 strides: {strides:?} : {flat} to {exact}"
            ));
            let ty = self.type_of(array);
            let view = self
                .draft
                .define(format!("memref.cast {view} : {exact} to {ty}"));
            arguments.push([format!("%a{array}"), ty, view]);
        }
        let list = |text: fn(&[String; 3]) -> String| {
            arguments.iter().map(text).collect::<Vec<_>>().join(", ")
        };
        format!(
            "func.func @nests({}) {{\n{constants}{nest}  return\n}}\n\
             func.func @main() {{\n{}  func.call @nests({}) : ({}) -> ()\n\
             {checksums}  return\n}}\n{}",
            list(|[name, ty, _]| format!("{name}: {ty}")),
            self.draft.body,
            list(|[.., value]| value.clone()),
            list(|[_, ty, _]| ty.clone()),
            include_str!("dense.mlir.in").replace("ELEMENT", element)
        )
    }
}
