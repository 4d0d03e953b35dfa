//! Generates the dense loop nests that scheduling rewrites: stencils, products, reductions and
//! histograms, with sizes that do and don't fill tiles, rows that are and aren't aligned, arguments
//! that alias, views, and calls. All arithmetic is exact.

use fastrand::Rng;

use crate::draft::Draft;

const TRIP_COUNTS: [usize; 16] = [0, 1, 3, 4, 5, 8, 8, 12, 16, 17, 20, 32, 37, 64, 70, 132];
const LONG_TRIP_COUNTS: [usize; 4] = [1024, 1030, 8192, 9001];
const MOST_ITERATIONS: usize = 40_000;

#[derive(Clone, Copy)]
struct Loop {
    lower: usize,
    trips: usize,
    step: usize,
}

/// The counters whose sum it is.
type Subscript = Vec<usize>;

struct Array {
    subscripts: Vec<Subscript>,
    sizes: Vec<usize>,
    /// Whether the nest sees it as one row.
    is_flat: bool,
    /// The array whose memory it shares.
    alias_of: Option<usize>,
    /// If the nest is given a strided view: where that starts in the memory, and how far apart its
    /// elements are.
    window: Option<(usize, usize)>,
}

struct Generator {
    draft: Draft,
    element: &'static str,
    /// The parallel ones first.
    loops: Vec<Loop>,
    parallel: usize,
    arrays: Vec<Array>,
    /// The values of the function's `index` arguments, which the compiler can't see.
    hidden: Vec<usize>,
    is_static: bool,
    /// The functions that the nests call.
    callees: String,
}

/// A program that prints a checksum of each array, and what its nests give.
pub fn generate(seed: u64) -> String {
    let mut rng = Rng::with_seed(seed);
    let element = rng
        .choice(["i32", "i32", "i32", "i32", "i64", "i16"])
        .unwrap();
    let is_static = rng.u8(..5) == 0;
    let (loops, arrays, hidden, callees) = Default::default();
    let mut g = Generator {
        draft: Draft::new(rng),
        element,
        loops,
        parallel: 0,
        arrays,
        hidden,
        is_static,
        callees,
    };
    g.choose_loops();
    let bounds: Vec<_> = g
        .loops
        .clone()
        .into_iter()
        .map(|each| g.bounds(each))
        .collect();
    let mut carried = g.draft.define(format!("arith.constant 7 : {element}"));
    for _ in 0..g.draft.pick(&[1, 1, 1, 2, 3]) {
        carried = g.nest(&bounds, &carried);
    }
    g.program(&carried)
}

impl Generator {
    fn constant(&mut self, value: usize) -> String {
        self.draft.define(format!("arith.constant {value} : index"))
    }

    fn size(&mut self, value: usize) -> String {
        if self.is_static {
            return self.constant(value);
        }
        self.hidden.push(value);
        format!("%n{}", self.hidden.len() - 1)
    }

    fn arith(&mut self, op: &str, lhs: &str, rhs: &str) -> String {
        self.draft
            .define(format!("arith.{op} {lhs}, {rhs} : {}", self.element))
    }

    fn choose_loops(&mut self) {
        self.parallel = self.draft.pick(&[1, 1, 2, 2, 2, 3]);
        let inner = self.draft.pick(&[0, 0, 1, 1, 1, 2]);
        let is_round = self.draft.chance(60);
        let window = self.draft.pick(&[3, 5, 2]);
        let long = self.draft.chance(25).then_some(self.parallel + inner - 1);
        let mut room = MOST_ITERATIONS;
        for at in (0..self.parallel + inner).rev() {
            let fitting = TRIP_COUNTS
                .iter()
                .filter(|&&trips| trips <= room && (trips % 4 == 0 || !is_round));
            let fitting: Vec<usize> = fitting
                .copied()
                .filter(|&trips| trips > 0 || self.draft.rng.u8(..4) == 0)
                .collect();
            let trips = match at {
                _ if long == Some(at) => self.draft.pick(&LONG_TRIP_COUNTS),
                _ if inner == 2 && at >= self.parallel => window,
                _ => self.draft.rng.choice(fitting).unwrap_or(1),
            };
            room = (room / trips.max(1)).max(1);
            let lower = self.draft.pick(&[0, 0, 0, 0, 0, 1, 2, 4]);
            let step = if self.draft.chance(4) { 2 } else { 1 };
            self.loops.insert(0, Loop { lower, trips, step });
        }
    }

    fn bounds(&mut self, Loop { lower, trips, step }: Loop) -> [String; 3] {
        let start = if self.draft.chance(85) {
            self.constant(lower)
        } else {
            self.size(lower)
        };
        [start, self.size(lower + trips * step), self.constant(step)]
    }

    fn array(&mut self, subscripts: Vec<Subscript>) -> usize {
        let padding = self.draft.pick(&[4, 4, 4, 4, 1]);
        let end = |&counter: &usize| {
            self.loops[counter].lower + self.loops[counter].trips * self.loops[counter].step
        };
        let size = |subscript: &Subscript| {
            (subscript.iter().map(end).sum::<usize>() + 3).next_multiple_of(padding)
        };
        let sizes = subscripts.iter().map(size).collect();
        let is_flat = self.draft.chance(15);
        let window = self
            .draft
            .chance(15)
            .then(|| (self.draft.pick(&[0, 1, 4, 7]), self.draft.pick(&[1, 1, 2])));
        self.arrays.push(Array {
            subscripts,
            sizes,
            is_flat,
            alias_of: None,
            window,
        });
        self.arrays.len() - 1
    }

    /// An array that each parallel iteration has an element of.
    fn output(&mut self) -> usize {
        let mut subscripts: Vec<Subscript> =
            (0..self.parallel).map(|counter| vec![counter]).collect();
        if self.draft.chance(20) {
            self.draft.rng.shuffle(&mut subscripts);
        }
        self.array(subscripts)
    }

    fn input(&mut self) -> usize {
        let parallel = self.parallel;
        let all = self.loops.len();
        let mut subscripts: Vec<Subscript> = (0..all).map(|counter| vec![counter]).collect();
        if all > parallel && self.draft.chance(if all - parallel == 2 { 60 } else { 10 }) {
            for (counter, window) in (0..parallel).rev().zip((parallel..all).rev()) {
                subscripts[counter].push(window);
            }
            subscripts.truncate(parallel);
        } else if all > 1 && self.draft.chance(if all > parallel { 75 } else { 25 }) {
            subscripts.remove(self.draft.rng.usize(..parallel));
        }
        if self.draft.chance(40) {
            self.draft.rng.shuffle(&mut subscripts);
        }
        self.array(subscripts)
    }

    fn type_of(&self, array: usize) -> String {
        let Array {
            sizes,
            is_flat,
            window,
            ..
        } = &self.arrays[array];
        let rank = if *is_flat { 1 } else { sizes.len() };
        let layout =
            window.map(|_| format!(", strided<[{}], offset: ?>", vec!["?"; rank].join(", ")));
        format!(
            "memref<{}{}{}>",
            "?x".repeat(rank),
            self.element,
            layout.unwrap_or_default()
        )
    }

    /// The element of the array for this iteration, moved by up to `reach` along each dimension.
    fn place(&mut self, array: usize, reach: usize) -> String {
        let mut indices = self.indices(array, reach);
        let ty = self.type_of(array);
        let rank = indices.len();
        if rank == 1 || !self.draft.chance(10) {
            return format!("%a{array}[{}] : {ty}", indices.join(", "));
        }
        // By way of a view of its row.
        let column = indices.remove(rank - 1);
        let ones = "1, ".repeat(rank - 1);
        let stride = if self.arrays[array].window.is_some() {
            "?"
        } else {
            "1"
        };
        let row_type = format!("memref<?x{}, strided<[{stride}], offset: ?>>", self.element);
        let row = format!(
            "[{}, 0] [{ones}%a{array}_{}] [{ones}1]",
            indices.join(", "),
            rank - 1
        );
        let row = self.draft.define(format!(
            "memref.subview %a{array}{row} : {ty} to {row_type}"
        ));
        format!("{row}[{column}] : {row_type}")
    }

    fn indices(&mut self, array: usize, reach: usize) -> Vec<String> {
        let mut indices = Vec::new();
        for subscript in self.arrays[array].subscripts.clone() {
            let shift = self.draft.rng.usize(..=reach);
            let shift = self.constant(shift);
            let add = |sum, counter| {
                self.draft
                    .define(format!("arith.addi {sum}, %i{counter} : index"))
            };
            indices.push(subscript.into_iter().fold(shift, add));
        }
        if self.arrays[array].is_flat {
            let mut flat = indices.remove(0);
            for (index, dimension) in std::mem::take(&mut indices).into_iter().zip(1..) {
                let start = self
                    .draft
                    .define(format!("arith.muli {flat}, %a{array}_{dimension} : index"));
                flat = self
                    .draft
                    .define(format!("arith.addi {start}, {index} : index"));
            }
            indices.push(flat);
        }
        indices
    }

    /// Calls a new function that loads the element.
    fn load_by_call(&mut self, array: usize, reach: usize) -> String {
        let indices = self.indices(array, reach);
        let ty = self.type_of(array);
        let element = self.element;
        let callee = format!("@load{}", self.draft.names);
        let names = &["%i", "%j", "%k", "%l", "%m"][..indices.len()];
        let parameters = names.join(": index, ");
        let subscripts = names.join(", ");
        self.callees += &format!(
            "func.func {callee}(%a: {ty}, {parameters}: index) -> {element} {{\n  \
             %v = memref.load %a[{subscripts}] : {ty}\n  return %v : {element}\n}}\n"
        );
        let types = ", index".repeat(indices.len());
        self.draft.define(format!(
            "func.call {callee}(%a{array}, {}) : ({ty}{types}) -> {element}",
            indices.join(", ")
        ))
    }

    fn load(&mut self, array: usize, reach: usize) -> String {
        if self.draft.chance(5) {
            return self.load_by_call(array, reach);
        }
        let place = self.place(array, reach);
        self.draft.define(format!("memref.load {place}"))
    }

    /// Mixes loads of new arrays, and of `own`, an array that only this iteration touches there.
    fn term(&mut self, own: Option<usize>, factor: &str) -> String {
        let mut term = factor.to_owned();
        for _ in 0..self.draft.pick(&[1, 2, 2, 3]) {
            let input = self.input();
            let loads = self.draft.pick(&[1, 1, 1, 3, 5]);
            let reach = if loads > 1 || self.draft.chance(15) {
                2
            } else {
                0
            };
            for _ in 0..loads {
                let loaded = self.load(input, reach);
                let op = self.draft.pick(&["addi", "muli", "xori", "subi"]);
                term = self.arith(op, &term, &loaded);
            }
        }
        if let Some(own) = own {
            let loaded = self.load(own, 0);
            term = self.arith("addi", &term, &loaded);
        }
        if self.draft.chance(10) {
            let index = self.draft.define(format!(
                "arith.index_castui {term} : {} to index",
                self.element
            ));
            let three = self.constant(3);
            let index = self
                .draft
                .define(format!("arith.remui {index}, {three} : index"));
            let table = self.array(vec![vec![]]);
            term = self.draft.define(format!(
                "memref.load %a{table}[{index}] : {}",
                self.type_of(table)
            ));
        }
        term
    }

    fn alias(&mut self, of: usize) -> usize {
        let Array {
            subscripts,
            sizes,
            is_flat,
            alias_of,
            window,
        } = &self.arrays[of];
        let subscripts = subscripts.clone();
        let sizes = sizes.clone();
        self.arrays.push(Array {
            subscripts,
            sizes,
            is_flat: *is_flat,
            alias_of: alias_of.or(Some(of)),
            window: *window,
        });
        self.arrays.len() - 1
    }

    /// Opens a parallel loop over these counters, which reduces if it has an `initial` value.
    fn open_parallel(
        &mut self,
        bounds: &[[String; 3]],
        first: usize,
        initial: Option<&str>,
    ) -> String {
        let counters: Vec<String> = (first..first + bounds.len())
            .map(|counter| format!("%i{counter}"))
            .collect();
        let [lower, upper, step] = [0, 1, 2].map(|part| {
            bounds
                .iter()
                .map(|it| &*it[part])
                .collect::<Vec<_>>()
                .join(", ")
        });
        let head = format!(
            "scf.parallel ({}) = ({lower}) to ({upper}) step ({step})",
            counters.join(", ")
        );
        match initial {
            Some(initial) => self
                .draft
                .define(format!("{head} init ({initial}) -> {} {{", self.element)),
            None => {
                self.draft.line(format!("{head} {{"));
                String::new()
            }
        }
    }

    fn close_reduction(&mut self, term: &str) {
        let element = self.element;
        let lhs = self.draft.name();
        let rhs = self.draft.name();
        self.draft.line(format!(
            "scf.reduce({term} : {element}) {{ ^bb0({lhs}: {element}, {rhs}: {element}):"
        ));
        let op = self.draft.pick(&["addi", "addi", "xori", "maxsi"]);
        let both = self.arith(op, &lhs, &rhs);
        self.draft
            .line(format!("scf.reduce.return {both} : {element} }} }}"));
    }

    /// Gives what the next nest is to use: the result of this one, or else `carried`.
    fn nest(&mut self, bounds: &[[String; 3]], carried: &str) -> String {
        let (outer, inner) = bounds.split_at(self.parallel);
        // An array of an earlier nest, or one that shares its memory.
        let is_output = |array: &Array| {
            array.subscripts.iter().eq((0..outer.len())
                .map(|it| vec![it])
                .collect::<Vec<_>>()
                .iter())
        };
        let earlier = self
            .arrays
            .iter()
            .position(is_output)
            .filter(|_| self.draft.rng.bool());
        let output = self.output();
        let reduces = self.draft.chance(20);
        let own = match self.draft.rng.u8(..10) {
            0 => Some(self.alias(output)),
            1 => Some(self.output()),
            2 => earlier.map(|earlier| self.alias(earlier)),
            _ => earlier,
        };
        let result = self.open_parallel(outer, 0, reduces.then_some(carried));
        let place = self.place(output, 0);
        let row = self.input();
        let value = match self.draft.rng.u8(..4) {
            _ if inner.is_empty() => self.term(own, carried),
            0 => self.accumulate_in_memory(inner, &place, own, carried),
            1 => self.accumulate(inner, outer.len(), own, carried, carried),
            passes => (1..passes).fold(carried.to_owned(), |before, _| {
                // Two passes read the same row.
                let sum = self.open_parallel(inner, outer.len(), Some(carried));
                let term = self.term(own, &before);
                let element = self.load(row, 0);
                let term = self.arith("xori", &term, &element);
                self.close_reduction(&term);
                sum
            }),
        };
        self.finish_iteration(&value, &place);
        if let Some(earlier) = earlier.filter(|_| inner.is_empty() && self.draft.rng.u8(..4) == 0) {
            let place = self.place(earlier, 0);
            self.draft.line(format!("memref.store {value}, {place}"));
        }
        if !reduces {
            self.draft.line("}");
            return carried.into();
        }
        self.close_reduction(&value);
        self.arith("addi", &result, carried)
    }

    fn finish_iteration(&mut self, value: &str, place: &str) {
        let element = self.element;
        match self.draft.rng.u8(..10) {
            0 | 1 if element == "i32" => {
                let table = self.array(vec![vec![]]);
                let bin = self
                    .draft
                    .define(format!("arith.index_castui {value} : i32 to index"));
                let three = self.constant(3);
                let kind = self.draft.pick(&["addi", "addi", "maxs", "ori"]);
                let bin = self
                    .draft
                    .define(format!("arith.remui {bin}, {three} : index"));
                let ty = self.type_of(table);
                self.draft.define(format!(
                    "memref.atomic_rmw {kind} {value}, %a{table}[{bin}] : (i32, {ty}) -> i32"
                ));
            }
            2 => {
                let counter = self.draft.rng.usize(..self.parallel);
                let limit = self.size(6);
                let holds = self
                    .draft
                    .define(format!("arith.cmpi ne, %i{counter}, {limit} : index"));
                self.draft.line(format!(
                    "scf.if {holds} {{ memref.store {value}, {place} }}"
                ));
            }
            _ => self.draft.line(format!("memref.store {value}, {place}")),
        }
    }

    fn accumulate_in_memory(
        &mut self,
        inner: &[[String; 3]],
        place: &str,
        own: Option<usize>,
        factor: &str,
    ) -> String {
        if self.draft.chance(40) {
            self.draft.line(format!("memref.store {factor}, {place}"));
        }
        for ([lower, upper, step], counter) in inner.iter().zip(self.parallel..) {
            self.draft.line(format!(
                "scf.for %i{counter} = {lower} to {upper} step {step} {{"
            ));
        }
        let term = self.term(own, factor);
        let before = self.draft.define(format!("memref.load {place}"));
        let after = self.arith("subi", &term, &before);
        self.draft.line(format!(
            "memref.store {after}, {place} {}",
            "}".repeat(inner.len())
        ));
        self.draft.define(format!("memref.load {place}"))
    }

    fn accumulate(
        &mut self,
        inner: &[[String; 3]],
        counter: usize,
        own: Option<usize>,
        factor: &str,
        from: &str,
    ) -> String {
        let Some(([lower, upper, step], deeper)) = inner.split_first() else {
            // Only some of these may be reordered.
            let term = self.term(own, factor);
            let op = self.draft.pick(&["addi", "subi", "maxui"]);
            return self.arith(op, &term, from);
        };
        let element = self.element;
        let before = self.draft.name();
        let head = format!(
            "scf.for %i{counter} = {lower} to {upper} step {step} iter_args({before} = {from})"
        );
        let result = self.draft.define(format!("{head} -> {element} {{"));
        let after = self.accumulate(deeper, counter + 1, own, factor, &before);
        self.draft.line(format!("scf.yield {after} : {element} }}"));
        result
    }

    fn program(mut self, result: &str) -> String {
        let element = self.element;
        let body = std::mem::take(&mut self.draft.body);
        let mut parameters = Vec::new();
        let mut arguments = Vec::new();
        for (number, value) in self.hidden.clone().into_iter().enumerate() {
            parameters.push((format!("%n{number}"), "index".to_owned()));
            arguments.push(self.constant(value));
        }
        for array in 0..self.arrays.len() {
            let Array {
                sizes,
                is_flat,
                alias_of,
                window,
                ..
            } = &self.arrays[array];
            let is_window = window.is_some();
            let (start, step) = window.unwrap_or((0, 1));
            let extents = sizes.clone();
            let is_flat = *is_flat;
            let owner = alias_of.unwrap_or(array);
            let sizes: Vec<String> = extents.iter().map(|&size| self.constant(size)).collect();
            parameters.extend(
                (0..sizes.len())
                    .map(|dimension| (format!("%a{array}_{dimension}"), "index".into())),
            );
            arguments.extend(sizes.clone());
            if owner == array {
                let (len, seed) = (
                    self.constant(start + step * extents.iter().product::<usize>()),
                    self.constant(array),
                );
                self.draft.line(format!(
                    "%m{array} = func.call @filled({len}, {seed}) : (index, index) -> \
                     memref<?x{element}>"
                ));
            }
            let view = if is_flat {
                vec![extents.iter().product()]
            } else {
                extents
            };
            let ty = self.type_of(array);
            let sizes: Vec<String> = view.iter().map(|&size| self.constant(size)).collect();
            let stride = |dimension: usize| step * view[dimension + 1..].iter().product::<usize>();
            let mut strides: Vec<String> = (0..view.len())
                .map(|dimension| self.constant(stride(dimension)))
                .collect();
            let mut offset = self.constant(start);
            if !is_window {
                (offset, strides[view.len() - 1]) = ("0".into(), "1".into());
            }
            let layout = format!(
                "offset: [{offset}], sizes: [{}], strides: [{}]",
                sizes.join(", "),
                strides.join(", ")
            );
            arguments.push(self.draft.define(format!(
                "memref.reinterpret_cast %m{owner} to {layout} : memref<?x{element}> to {ty}"
            )));
            parameters.push((format!("%a{array}"), ty));
        }
        let types: Vec<&str> = parameters.iter().map(|(_, ty)| &**ty).collect();
        let call = format!(
            "func.call @nests({}) : ({}) -> {element}",
            arguments.join(", "),
            types.join(", ")
        );
        let given = self.draft.define(call);
        self.draft.line(format!("vector.print {given} : {element}"));
        for array in (0..self.arrays.len())
            .filter(|&array| self.arrays[array].alias_of.is_none())
            .collect::<Vec<_>>()
        {
            self.draft.line(format!(
                "func.call @checksum(%m{array}) : (memref<?x{element}>) -> ()"
            ));
        }
        let parameters: Vec<String> = parameters
            .iter()
            .map(|(name, ty)| format!("{name}: {ty}"))
            .collect();
        let parameters = parameters.join(", ");
        let main = self.draft.body;
        let helpers = self.callees + &HELPERS.replace("ELEMENT", element);
        format!(
            "func.func @nests({parameters}) -> {element} {{\n\
             {body}  return {result} : {element}\n}}\n\
             func.func @main() {{\n{main}  return\n}}\n{helpers}"
        )
    }
}

const HELPERS: &str = include_str!("dense.mlir.in");
