//! Matrices on matrix units. Each is cut into *tiles* of the shape that the units take.
//!
//! A kernel that never asks about its subgroup takes it to be a run of 32 threads, as on NVIDIA's
//! cards. Where subgroups are narrower, each of those in a run does the same work, and only the
//! first stores it.

use gangplank_abi::MatrixShape;
use gangplank_frontend::dialects::gpu::{MatrixRole, MatrixType};
use gangplank_frontend::dialects::{arith, gangplank, gpu, memref, scf};
use gangplank_frontend::enums::{AddressSpace, Axis, IntPredicate, MmaElementwise};
use gangplank_frontend::{Attr, Builder, Ir, NewOp, Op, Result, Traits, Type, Value, Values};

use super::super::expansion::{Parts, expand_types};
use super::super::rewrite::{Replacement, redo, touches};
use super::{Place, accessed_matrix, is_compiler_made};
use crate::analysis::dependents::dependents;
use crate::analysis::target::TargetInfo;

const USUAL_SUBGROUP: u32 = 32;

/// How one kernel uses the units.
pub(super) struct Plan {
    shape: MatrixShape,
    /// The length of a run of threads, if it may hold several subgroups that do the same.
    repeated_in: Option<u32>,
    checks_bounds: bool,
}

impl Plan {
    /// `None` if the units can't do all that the kernel does with matrices.
    pub(super) fn choose(ir: &Ir, kernel: Op, target: &TargetInfo) -> Option<Self> {
        let shapes = target.ask(|it| it.matrix_shapes());
        let is_matrix = |ty: Type| ty.as_matrix().is_some();
        let ops = ir.collect(kernel, |op| touches(ir, op, is_matrix));
        // Another collective might make the kernel's subgroups virtual.
        let is_collective = |op| {
            let kind = ir.kind(op);
            kind.has(Traits::CONVERGENT) && kind != gpu::BARRIER && !gpu::is_matrix_access(kind)
        };
        if ops.is_empty() || ir.any_inside(kernel, is_collective) {
            return None;
        }
        let takes_all = |shape: &&MatrixShape| ops.iter().all(|&op| takes(ir, op, shape, shapes));
        let fitting = shapes.iter().filter(takes_all);
        let &shape = fitting.max_by_key(|shape| shape.m * shape.n * shape.k)?;

        let (least, greatest) = target.ask(|it| it.matrix_subgroup_sizes());
        let asks = ir.any_inside(kernel, |op| ir.kind(op) == gpu::SUBGROUP_ID);
        let run = if asks {
            greatest
        } else {
            greatest.max(USUAL_SUBGROUP)
        };
        let known = ir.attr(kernel, gpu::KNOWN_BLOCK_SIZE);
        let &width = known.and_then(Attr::as_dense_array)?.first()?;
        if width % i64::from(run) != 0
            || !asks && run > USUAL_SUBGROUP && varies_along_x(ir, kernel, &ops)
        {
            return None;
        }
        Some(Self {
            shape,
            repeated_in: (!asks && least < run).then_some(run),
            checks_bounds: ir.attr(kernel, gangplank::CHECK_BOUNDS).is_some(),
        })
    }

    pub(super) fn apply(&self, ir: &mut Ir, kernel: Op) -> Result<()> {
        let split = |ty: Type| {
            let matrix = ty.as_matrix()?;
            let [down, across] = self.tiles(matrix);
            Some((tile_of(matrix, &self.shape).into(), down * across))
        };
        expand_types(ir, kernel, "matrices", &split, &mut |b, parts, op| {
            self.expand(b, parts, op)
        })
    }

    /// How many tiles a matrix has down and across. They are numbered in row-major order.
    fn tiles(&self, matrix: MatrixType) -> [usize; 2] {
        let tile = tile_of(matrix, &self.shape);
        [matrix.rows / tile.rows, matrix.columns / tile.columns].map(|count| count as usize)
    }

    fn expand(&self, b: &mut Builder, parts: &Parts, op: Op) -> Replacement {
        if gpu::is_matrix_access(b.kind(op)) {
            return Ok(Some(self.access(b, parts, op)));
        }
        let matrix = b.ty(b.result(op)).as_matrix().expect("`takes` has seen it");
        let tile = Type::from(tile_of(matrix, &self.shape));
        let [down, across] = self.tiles(matrix);
        let operands = Values::from(b.operands(op));
        let operands: Vec<&[Value]> = operands.iter().map(|it| parts.of(it)).collect();
        let mut tiles = Values::new();
        for number in 0..down * across {
            tiles.push(match (b.kind(op), &operands[..]) {
                (gpu::SUBGROUP_MMA_COMPUTE, &[lhs, rhs, sums]) => {
                    let depth = lhs.len() / down;
                    (0..depth).fold(sums[number], |sum, step| {
                        let lhs = lhs[number / across * depth + step];
                        let rhs = rhs[step * across + number % across];
                        b.op(gpu::SUBGROUP_MMA_COMPUTE, &[lhs, rhs, sum], tile)
                    })
                }
                _ => {
                    let own: Values = operands.iter().map(|it| it[number % it.len()]).collect();
                    redo(b, op, &own, |_| tile)[0]
                }
            });
        }
        Ok(Some(tiles))
    }

    fn access(&self, b: &mut Builder, parts: &Parts, op: Op) -> Values {
        let matrix = accessed_matrix(b, op);
        let tile = tile_of(matrix, &self.shape);
        let place = Place::of(b, op);
        let mut is_inside = b.bool(true);
        if self.checks_bounds && !is_compiler_made(b, op) {
            let reach = place.distance(matrix.rows - 1, matrix.columns - 1);
            let room = b.binary_int(arith::SUBI, place.len, reach);
            let room = b.binary_int(arith::MAXSI, room, 0);
            // A negative start is too large as well.
            is_inside = b.cmpi(IntPredicate::Ult, place.start, room);
            b.assert_that(is_inside, "a matrix reaches out of bounds");
        }
        let zero = b.index(0);
        let start = b.select(is_inside, place.start, zero);
        let mut indices = Values::new();
        for row in (0..matrix.rows).step_by(tile.rows as usize) {
            for column in (0..matrix.columns).step_by(tile.columns as usize) {
                indices.push(b.binary_int(arith::ADDI, start, place.distance(row, column)));
            }
        }
        if b.kind(op) == gpu::SUBGROUP_MMA_LOAD_MATRIX {
            let load = |index| redo(b, op, &[place.line, index], |_| tile.into())[0];
            return indices.into_iter().map(load).collect();
        }
        let mut stores = is_inside;
        if let Some(run) = self.repeated_in {
            let thread = b.thread_id(Axis::X);
            let rank = b.binary_int(arith::REMUI, thread, run.into());
            let size = b.value(NewOp::new(gpu::SUBGROUP_SIZE).result(Type::INDEX));
            let is_first = b.cmpi(IntPredicate::Ult, rank, size);
            stores = b.and(stores, is_first);
        }
        let tiles = parts.known(b.named_operand(op, "src"));
        b.when(stores, |b| {
            for (&tile, index) in tiles.iter().zip(indices) {
                redo(b, op, &[tile, place.line, index], |ty| ty);
            }
        });
        Values::new()
    }
}

fn tile_of(matrix: MatrixType, shape: &MatrixShape) -> MatrixType {
    let [rows, columns] = match matrix.role {
        MatrixRole::A => [shape.m, shape.k],
        MatrixRole::B => [shape.k, shape.n],
        MatrixRole::C => [shape.m, shape.n],
    };
    MatrixType {
        rows,
        columns,
        ..matrix
    }
}

/// Whether units of the sizes of `shape` can do `op`. `all` says which elements they take.
fn takes(ir: &Ir, op: Op, shape: &MatrixShape, all: &[MatrixShape]) -> bool {
    use MmaElementwise::*;
    let sizes = |shape: &MatrixShape| [shape.m, shape.n, shape.k];
    let alike = || all.iter().filter(|other| sizes(other) == sizes(shape));
    let scalar = |matrix: MatrixType| matrix.element.to_scalar(64);
    let is_unfit = |ty: Type| {
        ty.as_matrix().is_some_and(|matrix| {
            let tile = tile_of(matrix, shape);
            let element = |shape: &MatrixShape| match matrix.role {
                MatrixRole::C => shape.sum,
                _ => shape.factor,
            };
            matrix.rows % tile.rows != 0
                || matrix.columns % tile.columns != 0
                || ![Type::F16, Type::F32].contains(&matrix.element)
                || !alike().any(|shape| Some(element(shape)) == scalar(matrix))
        })
    };
    if touches(ir, op, is_unfit) {
        return false;
    }
    match ir.kind(op) {
        gpu::SUBGROUP_MMA_COMPUTE => {
            let operands = ir.operands(op).iter();
            let elements: Vec<_> = operands.map(|&it| scalar(ir.ty(it).as_matrix()?)).collect();
            alike().any(|it| elements == [it.factor, it.factor, it.sum].map(Some))
        }
        // A driver's quotients and extremes are not those of `arith`.
        gpu::SUBGROUP_MMA_ELEMENTWISE => {
            matches!(
                ir.get(op, "opType"),
                Some(Addf | Subf | Mulf | Negatef | Extf)
            )
        }
        gpu::SUBGROUP_MMA_STORE_MATRIX => super::lead_dimension(ir, op) != 0,
        gpu::SUBGROUP_MMA_LOAD_MATRIX | gpu::SUBGROUP_MMA_CONSTANT_MATRIX => true,
        kind => matches!(kind, scf::FOR | scf::IF | scf::YIELD),
    }
}

/// Whether any of `ops` may differ between two threads of one row of the block.
pub(super) fn varies_along_x(ir: &Ir, kernel: Op, ops: &[Op]) -> bool {
    let is_private = |&value: &Value| {
        let memref = ir.ty(value).as_memref();
        memref.is_some_and(|memref| memref.space != Some(AddressSpace::Workgroup.into()))
    };
    let is_own = |op| match ir.kind(op) {
        gpu::THREAD_ID | gpu::GLOBAL_ID => ir.get(op, "dimension") == Some(Axis::X),
        gpu::LANE_ID | memref::ATOMIC_RMW | memref::GENERIC_ATOMIC_RMW => true,
        memref::ALLOCA | memref::ALLOC => is_private(&ir.result(op)),
        _ => false,
    };
    let own = ir
        .collect(kernel, is_own)
        .into_iter()
        .map(|op| ir.result(op));
    let attributions = &ir.arguments(ir.body(kernel))[ir.function_type(kernel).inputs.len()..];
    let private = attributions.iter().copied().filter(is_private);
    let varying = dependents(ir, kernel, own.chain(private));
    let mut deciding = ops.iter().flat_map(|&op| ir.self_and_ancestors(op));
    deciding.any(|op| {
        // Threads may leave an `scf.while` in different rounds.
        ir.kind(op) == scf::WHILE || ir.operands(op).iter().any(|it| varying.contains(it))
    })
}
