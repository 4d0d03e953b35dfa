//! Matrices without matrix units.
//!
//! The 32 lanes of a subgroup stand in a grid of 8 x 4. A lane has every eighth row and every
//! fourth column of an accumulator. Of a left factor it has the same rows whole, and of a right one
//! the same columns. So it has all that its part of a product needs, and lanes exchange nothing.
//! What a lane has of a matrix is its *fragment*, a vector in row-major order.

use gangplank_frontend::dialects::gpu::{MatrixRole, MatrixType};
use gangplank_frontend::dialects::memref::Access;
use gangplank_frontend::dialects::{arith, gangplank, gpu};
use gangplank_frontend::enums::{Axis, IntPredicate, MmaElementwise, ShuffleMode};
use gangplank_frontend::types::Signedness;
use gangplank_frontend::{Attr, Builder, Ir, NewOp, Op, Traits, Type, TypeKind, Value, Values};
use rustc_hash::{FxHashMap, FxHashSet};

use super::super::rewrite::{array, blocks_of, multiply_add};
use super::{Place, accessed_matrix};

/// The lanes down and across an accumulator.
const GRID: [u32; 2] = [8, 4];
const LANES: i64 = (GRID[0] * GRID[1]) as i64;

/// The lanes among which the rows of a matrix are dealt out, and the same for its columns.
fn sharing(matrix: MatrixType) -> [u32; 2] {
    match matrix.role {
        MatrixRole::A => [GRID[0], 1],
        MatrixRole::B => [1, GRID[1]],
        MatrixRole::C => GRID,
    }
}

fn fragment_shape(matrix: MatrixType) -> [u32; 2] {
    let [down, across] = sharing(matrix);
    [matrix.rows.div_ceil(down), matrix.columns.div_ceil(across)]
}

fn fragment_type(ty: Type) -> Type {
    let Some(matrix) = ty.as_matrix() else {
        return ty;
    };
    let [rows, columns] = fragment_shape(matrix);
    Type::vector((rows * columns) as usize, matrix.element.signless())
}

/// Replaces the matrices in `root`, which is a function or holds some.
pub(super) fn inside(ir: &mut Ir, root: Op) {
    let mut ops = ir.collect(root, |_| true);
    ops.push(root);
    let mut emulator = Emulator {
        matrices: FxHashMap::default(),
        contested: contested_stores(ir, &ops),
    };
    for &op in &ops {
        let blocks = blocks_of(ir, op).into_iter();
        let arguments = blocks.flat_map(|block| ir.arguments(block)).copied();
        for value in ir.results(op).chain(arguments).collect::<Values>() {
            if let Some(matrix) = ir.ty(value).as_matrix() {
                emulator.matrices.insert(value, matrix);
                ir.set_type(value, fragment_type(matrix.into()));
            }
        }
        if ir.has(op, Traits::FUNCTION) {
            let old = ir.function_type(op);
            let convert = |types: &[Type]| types.iter().copied().map(fragment_type).collect();
            let new = Type::function(convert(&old.inputs), convert(&old.results));
            ir.set_attr(op, "function_type", Attr::Type(new));
        }
    }
    for op in ops {
        emulator.replace(&mut Builder::before(ir, op), op);
    }
}

/// The stores to memory from which some matrix is loaded in another layout, so that one lane may
/// read what another writes.
fn contested_stores(ir: &Ir, ops: &[Op]) -> FxHashSet<Op> {
    let of_kind = |kind| ops.iter().copied().filter(move |&op| ir.kind(op) == kind);
    let array = |op| ir.view_root(Access(op).memref(ir));
    let layout = |op| {
        let place = (Access(op).memref(ir), Access(op).indices(ir));
        (accessed_matrix(ir, op), place, ir.attrs(op))
    };
    let is_contested = |&store: &Op| {
        of_kind(gpu::SUBGROUP_MMA_LOAD_MATRIX)
            .any(|load| array(load) == array(store) && layout(load) != layout(store))
    };
    let stores = of_kind(gpu::SUBGROUP_MMA_STORE_MATRIX);
    stores.filter(is_contested).collect()
}

struct Emulator {
    /// The type that each fragment had.
    matrices: FxHashMap<Value, MatrixType>,
    contested: FxHashSet<Op>,
}

impl Emulator {
    fn replace(&mut self, b: &mut Builder, op: Op) {
        let elements = match b.kind(op) {
            gpu::SUBGROUP_MMA_LOAD_MATRIX => self.load(b, op),
            gpu::SUBGROUP_MMA_COMPUTE => self.product(b, op),
            gpu::SUBGROUP_MMA_ELEMENTWISE => elementwise(b, op),
            gpu::SUBGROUP_MMA_CONSTANT_MATRIX => {
                let (element, count) = b.ty(b.result(op)).parts();
                let value = b.named_operand(op, "value");
                Values::from_elem(b.with_signedness(value, element), count)
            }
            gpu::SUBGROUP_MMA_INSERT_THREAD_LOCAL => insert(b, op),
            gpu::SUBGROUP_MMA_EXTRACT_THREAD_LOCAL => {
                let element = extract(b, op);
                return b.replace(op, &[element]);
            }
            gpu::SUBGROUP_MMA_STORE_MATRIX => {
                self.store(b, op);
                return b.erase(op);
            }
            _ => return,
        };
        let old = b.result(op);
        let ty = b.ty(old);
        let fragment = b.put_together(&elements, ty);
        self.matrices.insert(fragment, self.matrices[&old]);
        b.replace(op, &[fragment]);
    }

    fn load(&self, b: &mut Builder, op: Op) -> Values {
        let matrix = self.matrices[&b.result(op)];
        let place = Place::of(b, op);
        let mut elements = Values::new();
        for (index, _) in own_elements(b, matrix, &place) {
            let element = b.load(place.line, &[index]);
            elements.push(b.with_signedness(element, matrix.element.signless()));
        }
        elements
    }

    fn store(&self, b: &mut Builder, op: Op) {
        let fragment = b.named_operand(op, "src");
        let place = Place::of(b, op);
        let held = b.ty(place.line).element();
        let sizes = [Axis::X, Axis::Y, Axis::Z].map(|axis| {
            let size = NewOp::new(gpu::BLOCK_DIM).attr("dimension", axis);
            b.value(size.result(Type::INDEX))
        });
        let threads = b.product(sizes);
        let rest = b.binary_int(arith::ANDI, threads, LANES - 1);
        let is_whole = b.cmpi_int(IntPredicate::Eq, rest, 0);
        let message = "matrices are emulated here, which takes blocks of a multiple of 32 threads";
        b.assert_that(is_whole, message);
        if self.contested.contains(&op) {
            synchronize(b);
        }
        let places = own_elements(b, self.matrices[&fragment], &place);
        for (element, (index, exists)) in b.take_apart(fragment).into_iter().zip(places) {
            let element = b.with_signedness(element, held);
            b.when(exists, |b| _ = b.store(element, place.line, &[index]));
        }
        if self.contested.contains(&op) {
            synchronize(b);
        }
    }

    /// Narrow floats are summed in `f32`, as matrix units do.
    fn product(&self, b: &mut Builder, op: Op) -> Values {
        let operands: [Value; 3] = array(b.operands(op));
        let [lhs, _, sum] = operands.map(|operand| self.matrices[&operand]);
        let element = sum.element.signless();
        let is_narrow = element.is_float() && element.bits() < Some(32);
        let wide = if is_narrow { Type::F32 } else { element };
        let [left, right, mut totals] = operands.map(|operand| {
            let extend = match self.matrices[&operand].element.kind() {
                TypeKind::Float(_) => arith::EXTF,
                TypeKind::Int(_, Signedness::Unsigned) => arith::EXTUI,
                _ => arith::EXTSI,
            };
            let elements = b.take_apart(operand).into_iter();
            let elements: Values = elements.map(|it| b.cast(extend, it, wide)).collect();
            elements
        });
        let depth = lhs.columns as usize;
        let width = fragment_shape(sum)[1] as usize;
        for (number, total) in totals.iter_mut().enumerate() {
            for step in 0..depth {
                let x = left[number / width * depth + step];
                let y = right[step * width + number % width];
                *total = if wide.is_float() {
                    multiply_add(b, &[x, y, *total])
                } else {
                    let product = b.mul(x, y);
                    b.add(*total, product)
                };
            }
            *total = b.cast(arith::TRUNCF, *total, element);
        }
        totals
    }
}

/// For each element of this lane's fragment: its index in memory, and whether the matrix has it.
/// One past the matrix's edge gets the index of the last row or column.
fn own_elements(b: &mut Builder, matrix: MatrixType, place: &Place) -> Vec<(Value, Value)> {
    let lane = NewOp::new(gpu::LANE_ID).attr(gangplank::WIDE_SUBGROUP, Attr::Unit);
    let lane = b.value(lane.result(Type::INDEX));
    let lane_row = b.binary_int(arith::DIVUI, lane, GRID[1].into());
    let sizes = [matrix.rows, matrix.columns];
    let [rows, columns] = [(0, lane_row), (1, lane)].map(|(axis, coordinate)| {
        let lanes = sharing(matrix)[axis];
        let first = match lanes {
            1 => b.index(0),
            _ => b.binary_int(arith::REMUI, coordinate, lanes.into()),
        };
        let along = |skipped: u32| {
            let mut position = b.binary_int(arith::ADDI, first, skipped.into());
            let mut exists = b.bool(true);
            if skipped + lanes > sizes[axis] {
                let last = i64::from(sizes[axis] - 1);
                exists = b.cmpi_int(IntPredicate::Sle, position, last);
                position = b.binary_int(arith::MINSI, position, last);
            }
            (
                b.binary_int(arith::MULI, position, place.steps[axis]),
                exists,
            )
        };
        let skips = (0..sizes[axis]).step_by(lanes as usize);
        skips.map(along).collect::<Vec<_>>()
    });
    let mut elements = Vec::new();
    for (down, row_exists) in rows {
        let row = b.add(place.start, down);
        for &(across, column_exists) in &columns {
            elements.push((b.add(row, across), b.and(row_exists, column_exists)));
        }
    }
    elements
}

/// Has the lanes wait for each other. `lower-collectives` makes barriers of a shuffle wherever they
/// don't run in lockstep.
fn synchronize(b: &mut Builder) {
    let [zero, width] = [0, LANES].map(|number| b.int(number, Type::I32));
    let shuffle = NewOp::new(gpu::SHUFFLE).operands(&[zero, zero, width]);
    let shuffle = shuffle.attr("mode", ShuffleMode::Xor);
    b.insert(shuffle.results(&[Type::I32, Type::I1]));
}

fn elementwise(b: &mut Builder, op: Op) -> Values {
    use MmaElementwise::*;
    let mut operands = Values::from(b.operands(op));
    let ty = b.ty(b.result(op));
    let kind = match b.get(op, "opType").expect("the row requires it") {
        Addf => arith::ADDF,
        Subf => arith::SUBF,
        Mulf => arith::MULF,
        Divf => arith::DIVF,
        Maxf => arith::MAXIMUMF,
        Minf => arith::MINIMUMF,
        Negatef => arith::NEGF,
        Extf => arith::EXTF,
        Addi => arith::ADDI,
        Subi => arith::SUBI,
        Muli => arith::MULI,
        Divs => arith::DIVSI,
        Divu => arith::DIVUI,
        Negates => {
            let zeros = NewOp::new(arith::CONSTANT).attr("value", Attr::dense(ty, vec![0]));
            operands.insert(0, b.value(zeros.result(ty)));
            arith::SUBI
        }
    };
    let fragment = b.op(kind, &operands, ty);
    b.take_apart(fragment)
}

/// Whether a thread-local op is about element `number` of the fragment. As in MLIR's lowering to
/// SPIR-V, the first index counts through the whole of it.
fn is_chosen(b: &mut Builder, op: Op, number: usize) -> Value {
    let index = b.operand_group(op, "indices").first().copied();
    let index = index.unwrap_or_else(|| b.index(0));
    b.cmpi_int(IntPredicate::Eq, index, number as i64)
}

fn extract(b: &mut Builder, op: Op) -> Value {
    let fragment = b.named_operand(op, "matrix");
    let elements = b.take_apart(fragment);
    let mut found = elements[0];
    for (number, element) in elements.into_iter().enumerate().skip(1) {
        let is_this = is_chosen(b, op, number);
        found = b.select(is_this, element, found);
    }
    let ty = b.ty(b.result(op));
    b.with_signedness(found, ty)
}

fn insert(b: &mut Builder, op: Op) -> Values {
    let [value, fragment] = ["value", "matrix"].map(|name| b.named_operand(op, name));
    let ty = b.ty(value).signless();
    let value = b.with_signedness(value, ty);
    let mut elements = b.take_apart(fragment);
    for (number, element) in elements.iter_mut().enumerate() {
        let is_this = is_chosen(b, op, number);
        *element = b.select(is_this, value, *element);
    }
    elements
}
