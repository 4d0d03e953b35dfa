//! The kernel of a product on matrix units.
//!
//! A block has 2 x 2 subgroups, and each of those usually keeps 2 x 2 accumulators. The block goes through
//! the depth in *strips*, which it first copies to workgroup memory.

use gangplank_abi::{MatrixShape, Target};
use gangplank_frontend::dialects::gpu::{MatrixRole, MatrixType, SIZE_FIELDS};
use gangplank_frontend::dialects::{arith, gpu};
use gangplank_frontend::enums::IntPredicate;
use gangplank_frontend::{Attr, Builder, Ir, Mapping, NewOp, Op, Position, Type, Value, Values};

use super::product::{Factor, Product, Sizes};
use crate::schedule::nest::Nest;
use crate::schedule::parameters::Parameters;
use crate::schedule::storage::allocate_tile;

/// Along each side of a block's tile.
const SUBGROUPS: i64 = 2;
/// The usual accumulators along a side and steps in a strip, and the most of either.
const USUAL: i64 = 2;
const MOST: i64 = 4;
/// The elements that follow each line of a strip. Lines then start in different banks, and still
/// at multiples of 16 bytes.
const PADDING: i64 = 8;

#[derive(PartialEq)]
pub(super) struct Tiling {
    /// The rows and columns of an accumulator.
    unit: [i64; 2],
    unit_depth: i64,
    /// The accumulators down a subgroup's part of the tile, and across it.
    accumulators: [i64; 2],
    /// The products on the units that one accumulator takes from a strip.
    steps: i64,
    threads: i64,
    /// Whether the driver may make more subgroups of those threads than there is work for.
    has_spare_subgroups: bool,
}

impl Tiling {
    /// `None` if the target has no room for such a block. A `tuned` tile of 4 x 4 stands for the
    /// usual accumulators.
    pub fn choose(shape: &MatrixShape, target: &Target, tuned: Parameters) -> Option<Self> {
        let count = |tuned: u32, each: u32| i64::from(tuned / each.max(1)).clamp(1, MOST);
        let (least, greatest) = target.matrix_subgroup_sizes();
        let tiling = Self {
            unit: [shape.m.into(), shape.n.into()],
            unit_depth: shape.k.into(),
            accumulators: tuned
                .tile
                .map_or([USUAL; 2], |[x, y]| [count(y, 2), count(x, 2)]),
            steps: tuned.strip.map_or(USUAL, |strip| count(strip, shape.k)),
            threads: SUBGROUPS * SUBGROUPS * i64::from(greatest),
            has_spare_subgroups: least < greatest,
        };
        let limits = &target.env.limits;
        let most_threads =
            limits.max_compute_workgroup_size[0].min(limits.max_compute_workgroup_invocations);
        let [rows, columns] = [0, 1].map(|side| tiling.side(side));
        let depth = tiling.depth();
        let strips = (rows + columns + 2 * PADDING) * (depth + PADDING);
        let divides = |count: i64| count % tiling.threads == 0;
        let fits = [shape.m, shape.n, shape.k]
            .iter()
            .all(|size| [8, 16].contains(size))
            && tiling.threads <= most_threads.into()
            && 2 * strips + 4 * rows * columns <= limits.max_compute_shared_memory_size.into()
            && divides(rows * depth)
            && divides(columns * depth);
        fits.then_some(tiling)
    }

    /// The rows of a block's tile, or its columns.
    fn side(&self, side: usize) -> i64 {
        SUBGROUPS * self.accumulators[side] * self.unit[side]
    }

    fn depth(&self) -> i64 {
        self.steps * self.unit_depth
    }

    fn matrix(&self, role: MatrixRole) -> Type {
        let [m, n] = self.unit;
        let (rows, columns, element) = match role {
            MatrixRole::A => (m, self.unit_depth, Type::F16),
            MatrixRole::B => (self.unit_depth, n, Type::F16),
            MatrixRole::C => (m, n, Type::F32),
        };
        Type::from(MatrixType {
            rows: rows as u32,
            columns: columns as u32,
            element,
            role,
        })
    }

    /// Builds the launch before the region of `nest`.
    pub fn launch(&self, ir: &mut Ir, nest: Nest, product: &Product, sizes: Sizes) {
        let mut host = nest.host(ir);
        host.loc = host.loc(nest.parallel.0);
        let [zero, one, threads] = [0, 1, self.threads].map(|number| host.index(number));
        let down = host.binary_int(arith::CEILDIVSI, sizes.rows, self.side(0));
        let across = host.binary_int(arith::CEILDIVSI, sizes.columns, self.side(1));
        let across = host.select(nest.condition, across, zero);
        let counts = [across, down, sizes.batch, threads, one, one];
        let groups: Vec<(&str, &[Value])> = SIZE_FIELDS.into_iter().zip(counts.chunks(1)).collect();
        let launch = host.insert(NewOp::new(gpu::LAUNCH).groups(&groups).regions(1));
        let (body, ids) = host.open_region(launch, 0, &[Type::INDEX; 12]);
        let end = host.at_end(body).statement(gpu::TERMINATOR, &[]);

        let b = &mut host.at(Position::Before(end));
        let mut mapping = Mapping::default();
        let before: Vec<Op> = b.children(nest.region).collect();
        for op in before.into_iter().take_while(|&op| op != nest.parallel.0) {
            b.copy(op, &mut mapping);
        }
        let subgroup = b.value(NewOp::new(gpu::SUBGROUP_ID).result(Type::INDEX));
        let mut kernel = Kernel {
            tiling: self,
            nest,
            product,
            mapping,
            extents: [sizes.rows, sizes.columns],
            corner: [0, 1].map(|side| b.binary_int(arith::MULI, ids[1 - side], self.side(side))),
            thread: ids[3],
            subgroup,
        };
        let mut mapping = std::mem::take(&mut kernel.mapping);
        kernel.bind(b, &product.batch, ids[2], &mut mapping);
        kernel.mapping = mapping;
        let sums = kernel.multiply(b);
        kernel.finish(b, &sums);
    }
}

struct Kernel<'a> {
    tiling: &'a Tiling,
    nest: Nest,
    product: &'a Product,
    /// What the whole block has of the nest's values.
    mapping: Mapping,
    /// The rows and columns of the result.
    extents: [Value; 2],
    /// The first row and column of the block's tile.
    corner: [Value; 2],
    thread: Value,
    subgroup: Value,
}

/// One factor's strip in workgroup memory. Its lines run as the factor's do in its own memory.
struct Strip {
    array: Value,
    /// From one row of the left factor to the next, or one column of the right.
    side_step: i64,
    depth_step: i64,
}

impl Strip {
    fn index(&self, b: &mut Builder, along_side: Value, along_depth: Value) -> Value {
        let side = b.binary_int(arith::MULI, along_side, self.side_step);
        let depth = b.binary_int(arith::MULI, along_depth, self.depth_step);
        b.add(side, depth)
    }
}

impl Kernel<'_> {
    /// Maps the induction variables of `dimensions` to iteration `number` of their joint loop.
    fn bind(&self, b: &mut Builder, dimensions: &[usize], number: Value, mapping: &mut Mapping) {
        let variables = self.nest.parallel.induction_variables(b);
        let bounds = self.nest.parallel.bounds(b);
        let mut rest = number;
        for (place, &dimension) in dimensions.iter().enumerate().rev() {
            let [lower, upper, _] = bounds[dimension].map(|bound| mapping.get(bound));
            let mut offset = rest;
            if place != 0 {
                let trips = b.sub(upper, lower);
                offset = b.binary(arith::REMUI, rest, trips);
                rest = b.binary(arith::DIVUI, rest, trips);
            }
            mapping.insert(variables[dimension], b.add(lower, offset));
        }
    }

    /// The first row in the block's tile of the subgroup's accumulator `number`, or its column.
    fn origin(&self, b: &mut Builder, side: usize, number: i64) -> Value {
        let place = b.binary_int(arith::DIVUI, self.subgroup, [SUBGROUPS, 1][side]);
        let place = b.binary_int(arith::REMUI, place, SUBGROUPS);
        let unit = self.tiling.unit[side];
        let first = b.binary_int(arith::MULI, place, self.tiling.accumulators[side] * unit);
        b.binary_int(arith::ADDI, first, number * unit)
    }

    /// Gives the subgroup's accumulators, in row-major order.
    fn multiply(&self, b: &mut Builder) -> Values {
        let tiling = self.tiling;
        let strips = [0, 1].map(|side| {
            let [width, depth] = [tiling.side(side), tiling.depth()];
            let (len, side_step, depth_step) = if self.product.factors[side].runs_along_depth {
                (width * (depth + PADDING), depth + PADDING, 1)
            } else {
                (depth * (width + PADDING), 1, width + PADDING)
            };
            Strip {
                array: allocate_tile(b, len, Type::F16, true),
                side_step,
                depth_step,
            }
        });
        let accumulator = tiling.matrix(MatrixRole::C);
        let zero = b.float(0.0, Type::F32);
        let zeros = b.op(gpu::SUBGROUP_MMA_CONSTANT_MATRIX, &[zero], accumulator);
        let [down, across] = tiling.accumulators;
        let initial = vec![zeros; (down * across) as usize];
        let [lower, upper, _] = self.product.sum.bounds(b).map(|it| self.mapping.get(it));
        let step = b.index(tiling.depth());
        b.for_loop([lower, upper, step], &initial, |b, start, sums| {
            // All loads are on their way while slower subgroups finish the strip before.
            let fetched = [0, 1].map(|side| self.fetch(b, side, &strips[side], [start, upper]));
            b.statement(gpu::BARRIER, &[]);
            for (strip, elements) in strips.iter().zip(fetched) {
                for (index, element) in elements {
                    b.store(element, strip.array, &[index]);
                }
            }
            b.statement(gpu::BARRIER, &[]);
            let mut sums = Values::from(sums);
            for step in 0..tiling.steps {
                let [left, right] = [0, 1].map(|side| self.operands(b, side, &strips[side], step));
                for (number, sum) in sums.iter_mut().enumerate() {
                    let operands = [
                        left[number / right.len()],
                        right[number % right.len()],
                        *sum,
                    ];
                    *sum = b.op(gpu::SUBGROUP_MMA_COMPUTE, &operands, accumulator);
                }
            }
            sums
        })
    }

    /// This thread's elements of the strip from `start` on, each with its index there.
    ///
    /// Past an edge, the thread computes the last element again, so that no load needs a branch.
    /// Past the end of the depth, it takes zero for it.
    fn fetch(
        &self,
        b: &mut Builder,
        side: usize,
        strip: &Strip,
        [start, end]: [Value; 2],
    ) -> Vec<(Value, Value)> {
        let factor: &Factor = &self.product.factors[side];
        let [width, depth] = [self.tiling.side(side), self.tiling.depth()];
        let line = if factor.runs_along_depth {
            depth
        } else {
            width
        };
        let last = b.binary_int(arith::SUBI, self.extents[side], 1);
        let deepest = b.binary_int(arith::SUBI, end, 1);
        let zero = b.float(0.0, Type::F16);
        let mut elements = Vec::new();
        for round in 0..width * depth / self.tiling.threads {
            let [outer, inner] = self.place_in_lines(b, round, line);
            let [along_side, along_depth] = match factor.runs_along_depth {
                true => [outer, inner],
                false => [inner, outer],
            };
            let number = b.add(self.corner[side], along_side);
            let number = b.binary(arith::MINSI, number, last);
            let step = b.add(start, along_depth);
            let exists = b.cmpi(IntPredicate::Slt, step, end);
            let step = b.binary(arith::MINSI, step, deepest);
            let mut mapping = self.mapping.clone();
            self.bind(b, &factor.dimensions, number, &mut mapping);
            mapping.insert(self.product.sum.induction_variable(b), step);
            for &op in &factor.slice {
                b.copy(op, &mut mapping);
            }
            let element = b.select(exists, mapping.get(factor.element), zero);
            elements.push((strip.index(b, along_side, along_depth), element));
        }
        elements
    }

    /// The line that this thread is at in a round, and its place there, as the block goes through
    /// lines of `len` elements. Both that and the block's size are powers of two.
    fn place_in_lines(&self, b: &mut Builder, round: i64, len: i64) -> [Value; 2] {
        let done = round * self.tiling.threads;
        let line = b.binary_int(arith::DIVUI, self.thread, len);
        let place = b.binary_int(arith::REMUI, self.thread, len);
        [
            b.binary_int(arith::ADDI, line, done / len),
            b.binary_int(arith::ADDI, place, done % len),
        ]
    }

    /// The matrices of one factor that the subgroup needs for one step.
    fn operands(&self, b: &mut Builder, side: usize, strip: &Strip, step: i64) -> Values {
        let ty = self.tiling.matrix(MatrixRole::ALL[side]);
        let along_depth = b.index(step * self.tiling.unit_depth);
        // A row of the left factor runs along the depth, and one of the right across it.
        let is_transposed = [strip.depth_step, strip.side_step][side] != 1;
        let lead = Attr::int(strip.side_step.max(strip.depth_step), Type::INDEX);
        let load = |number| {
            let along_side = self.origin(b, side, number);
            let index = strip.index(b, along_side, along_depth);
            let mut load = NewOp::new(gpu::SUBGROUP_MMA_LOAD_MATRIX)
                .operands(&[strip.array, index])
                .attr("leadDimension", lead.clone());
            if is_transposed {
                load = load.attr("transpose", Attr::Unit);
            }
            b.value(load.result(ty))
        };
        (0..self.tiling.accumulators[side]).map(load).collect()
    }

    /// Hands each sum to a thread, which runs the rest of its iteration.
    fn finish(&self, b: &mut Builder, sums: &[Value]) {
        let [height, width] = [0, 1].map(|side| self.tiling.side(side));
        let tile = allocate_tile(b, height * width, Type::F32, true);
        let [_, across] = self.tiling.accumulators;
        let mut has_work = b.bool(true);
        if self.tiling.has_spare_subgroups {
            has_work = b.cmpi_int(IntPredicate::Ult, self.subgroup, SUBGROUPS * SUBGROUPS);
        }
        b.when(has_work, |b| {
            for (number, &sum) in (0..).zip(sums) {
                let row = self.origin(b, 0, number / across);
                let column = self.origin(b, 1, number % across);
                let skipped = b.binary_int(arith::MULI, row, width);
                let index = b.add(skipped, column);
                let store =
                    NewOp::new(gpu::SUBGROUP_MMA_STORE_MATRIX).operands(&[sum, tile, index]);
                b.insert(store.attr("leadDimension", Attr::int(width, Type::INDEX)));
            }
        });
        b.statement(gpu::BARRIER, &[]);
        let [end, threads] = [height * width, self.tiling.threads].map(|it| b.index(it));
        b.for_loop([self.thread, end, threads], &[], |b, index, _| {
            let place = [arith::DIVUI, arith::REMUI].map(|kind| b.binary_int(kind, index, width));
            let numbers = [0, 1].map(|side| b.add(self.corner[side], place[side]));
            let inside = [0, 1].map(|it| b.cmpi(IntPredicate::Slt, numbers[it], self.extents[it]));
            let exists = b.all(inside);
            b.when(exists, |b| {
                let sum = b.load(tile, &[index]);
                self.iteration(b, numbers, sum);
            });
            Values::new()
        });
    }

    /// The body of the nest for one row and column, with `sum` in place of its loop.
    fn iteration(&self, b: &mut Builder, numbers: [Value; 2], sum: Value) {
        let mut mapping = self.mapping.clone();
        for (factor, number) in self.product.factors.iter().zip(numbers) {
            self.bind(b, &factor.dimensions, number, &mut mapping);
        }
        let mut ops: Vec<Op> = b.children(self.nest.parallel.0).collect();
        ops.pop();
        for op in ops {
            if op == self.product.sum.0 {
                let initial = mapping.get(self.product.sum.initial(b)[0]);
                let total = b.binary(arith::ADDF, initial, sum);
                mapping.insert(b.result(op), total);
            } else {
                b.copy(op, &mut mapping);
            }
        }
    }
}
